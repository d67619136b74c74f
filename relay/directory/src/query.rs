//! Queries: words that must all appear, "phrases" in quotes, and -words that must not.
//!
//! Nothing else is an operator. What reaches FTS5 is only letters, digits and spaces, in quotes.

use std::{str::FromStr, sync::LazyLock};

use regex::Regex;

use crate::words::tokenise;

const MAX_CHARS: usize = 200;

/// Phrases, each as its tokens with single spaces between.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Query {
    pub(crate) wanted: Vec<String>,
    pub(crate) unwanted: Vec<String>,
}

/// Why some text is no query.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum QueryError {
    /// It has no letter or digit, or only excludes.
    #[error("a query needs a word to look for")]
    Empty,
    /// It is longer than any that a person types.
    #[error("a query may have at most {MAX_CHARS} characters")]
    TooLong,
}

impl FromStr for Query {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self, QueryError> {
        static CLAUSE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"(-?)(?:["“”„]([^"“”]*)["“”]?|(\S+))"#).unwrap());
        if text.chars().nth(MAX_CHARS).is_some() {
            return Err(QueryError::TooLong);
        }
        let (mut wanted, mut unwanted) = (Vec::new(), Vec::new());
        for (_, [minus, words]) in CLAUSE.captures_iter(text).map(|clause| clause.extract()) {
            let list = if minus.is_empty() { &mut wanted } else { &mut unwanted };
            list.extend(Some(tokenise(words)).filter(|phrase| !phrase.is_empty()));
        }
        if wanted.is_empty() { Err(QueryError::Empty) } else { Ok(Self { wanted, unwanted }) }
    }
}

impl Query {
    /// In FTS5's syntax. With `is_typing`, the last word may be the start of one.
    pub(crate) fn to_fts(&self, is_typing: bool) -> String {
        let quote = |phrase: &String| format!("\"{phrase}\"");
        let wanted = Vec::from_iter(self.wanted.iter().map(quote)).join(" AND ");
        let unwanted = self.unwanted.iter().map(|phrase| format!(" NOT {}", quote(phrase)));
        format!("({wanted}{}){}", if is_typing { "*" } else { "" }, String::from_iter(unwanted))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_of_other_engines_are_text() {
        let fts = |text: &str| text.parse().map(|query: Query| query.to_fts(false));
        assert_eq!(fts(r#"rust -game “a b”"#).unwrap(), r#"("rust" AND "a b") NOT "game""#);
        assert_eq!(fts(r#"title:x* OR (y"#).unwrap(), r#"("title x" AND "or" AND "y")"#);
        for empty in ["", " * ", "-rust", "\"\"", "-"] {
            assert_eq!(fts(empty), Err(QueryError::Empty));
        }
        assert_eq!(fts(&"é".repeat(MAX_CHARS + 1)), Err(QueryError::TooLong));
    }
}
