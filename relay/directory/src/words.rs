//! From text to tokens, as `web/src/library/terms.ts` does it.
//!
//! In scripts that put no spaces between words each character is a token, so a word is a phrase.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

const UNSPACED: &str = r"\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}";

/// The tokens of a title and of the text below it, each with single spaces between.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Words {
    pub(crate) title: String,
    pub(crate) text: String,
}

impl Words {
    /// Folds case and accents, and drops all but letters and digits.
    pub fn new(title: &str, text: &str) -> Self {
        Self { title: tokenise(title), text: tokenise(text) }
    }

    pub(crate) fn parts(&self) -> [Vec<&str>; 2] {
        [&self.title, &self.text].map(|part| part.split_ascii_whitespace().collect())
    }
}

pub(crate) fn tokenise(text: &str) -> String {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"[{UNSPACED}]|[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]+")).unwrap()
    });
    let mut plain = String::with_capacity(text.len());
    for letter in text.nfkd().filter(|&c| !is_optional(c)).nfc().flat_map(char::to_lowercase) {
        match letter {
            'ß' => plain.push_str("ss"),
            'æ' => plain.push_str("ae"),
            'œ' => plain.push_str("oe"),
            'ø' => plain.push('o'),
            'ł' => plain.push('l'),
            'đ' => plain.push('d'),
            'ı' => plain.push('i'),
            'ς' => plain.push('σ'),
            other => plain.push(other),
        }
    }
    Vec::from_iter(TOKEN.find_iter(&plain).map(|token| token.as_str())).join(" ")
}

/// Accents, Hebrew points, Arabic vowels and soft hyphens. Other scripts' marks make the letter.
fn is_optional(mark: char) -> bool {
    matches!(mark, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}' | '\u{ad}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_accents_and_width_are_folded_and_unspaced_scripts_are_split() {
        assert_eq!(tokenise("Straße, CAFÉ & Ｒｕｓｔ 2.0!"), "strasse cafe rust 2 0");
        assert_eq!(tokenise("東京のRust会"), "東 京 の rust 会");
        assert_eq!(tokenise("ΟΔΟΣ οδός हिन्दी"), "οδοσ οδοσ हिन्दी");
    }
}
