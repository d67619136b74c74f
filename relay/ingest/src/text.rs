//! Plain text: got from HTML, turned into HTML, and held to one tidy line.

use std::sync::LazyLock;

use html5gum::Token;
use regex::Regex;

use crate::{html, limit};

/// One line of at most `limit` characters, ending in an ellipsis if it was cut.
pub(crate) fn line(text: &str, limit: usize) -> String {
    let mut line = Line::new(limit);
    line.push(text);
    line.text
}

/// The [`line`] that a reader would see in `html`. Reads no further than it needs to.
pub(crate) fn from_html(html: &str, limit: usize) -> String {
    let mut line = Line::new(limit);
    for token in html::visible_tokens(html) {
        match token {
            Token::String(text) => line.push(&String::from_utf8_lossy(&text)),
            Token::StartTag(tag) if html::breaks_line(&tag.name) => line.push(" "),
            Token::EndTag(tag) if html::breaks_line(&tag.name) => line.push(" "),
            _ => {}
        }
        if line.cut {
            break;
        }
    }
    line.text
}

/// The words that a reader would see in `html`, as far as they are searched.
pub fn plain_text(html: &str) -> String {
    from_html(html, limit::SEARCHED)
}

/// HTML that shows `text` as it is, line breaks included.
pub(crate) fn to_html(text: &str) -> String {
    let lines: Vec<_> = text.trim().lines().map(htmlize::escape_text).collect();
    lines.join("<br>")
}

/// Whether text of unstated type is surely HTML, and does not just name a tag as `The <p> tag` does.
pub(crate) fn has_markup(text: &str) -> bool {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)</[a-z][\w:-]*\s*>|<br\s*/?>|<[a-z]\w*\s+[\w:-]+\s*=|<!--").unwrap()
    });
    MARKUP.is_match(text)
}

/// Whether text holds any tag that an entry may use, which `Vec<T>` does not.
pub(crate) fn has_known_tag(text: &str) -> bool {
    let mut names = text.split('<').skip(1).filter_map(|it| it.split_once('>'));
    names.any(|(name, _)| {
        html::is_allowed(name.trim_end_matches([' ', '/']).to_ascii_lowercase().as_bytes())
    })
}

struct Line {
    text: String,
    room: usize,
    space: bool,
    cut: bool,
}

impl Line {
    fn new(room: usize) -> Self {
        Self { text: String::new(), room, space: false, cut: false }
    }

    fn push(&mut self, text: &str) {
        for c in text.chars() {
            // No-break and ideographic spaces within a line are the writer's choice.
            if c.is_whitespace() && (c.is_control() || c == ' ' || self.text.is_empty()) {
                self.space = !self.text.is_empty();
            } else if !c.is_control() {
                let Some(room) = self.room.checked_sub(1 + usize::from(self.space)) else {
                    self.text.pop();
                    self.text.push('…');
                    self.cut = true;
                    return;
                };
                self.text.extend(self.space.then_some(' '));
                self.text.push(c);
                (self.room, self.space) = (room, false);
            }
        }
    }
}
