//! The feeds that an OPML file names. Exports are often not well formed, so only tags are read.

use html5gum::Token;

use crate::{charset, html, limit};

/// Why a file gave no list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum OpmlError {
    /// It has no `opml` element.
    #[error("it is not OPML")]
    NotOpml,
    /// That element does not end.
    #[error("it is cut short")]
    CutShort,
    /// It is too large to be read whole.
    #[error("it is larger than {} MB", limit::MARKUP / 1_000_000)]
    TooLarge,
}

/// Each outline's `xmlUrl`, as it is written, in order.
pub fn opml(bytes: &[u8]) -> Result<Vec<String>, OpmlError> {
    let text = charset::decode(bytes, None);
    if text.len() > limit::MARKUP {
        return Err(OpmlError::TooLarge);
    }
    let (mut addresses, mut fault) = (Vec::new(), OpmlError::NotOpml);
    for token in html::visible_tokens(&text) {
        match token {
            Token::StartTag(tag) if tag.name == b"opml" => fault = OpmlError::CutShort,
            Token::StartTag(tag) if tag.name == b"outline" => {
                let address = html::attribute(&tag, "xmlurl").map(str::trim);
                addresses.extend(address.filter(|it| !it.is_empty()).map(String::from));
            }
            Token::EndTag(tag) if tag.name == b"opml" => return Ok(addresses),
            _ => {}
        }
    }
    Err(fault)
}
