//! Makes an entry's HTML safe to show.
//!
//! One pass over the tokens does the editing: links, embeds, tracking pixels, length and depth.
//! Then ammonia builds the only tree, from input that is now cheap to parse, and has the last word
//! on what is safe.

mod rewrite;
mod tags;
mod writer;

use std::sync::LazyLock;

use html5gum::{DefaultEmitter, Emitter, ForwardingEmitter, StartTag, Token, Tokenizer};
use url::Url;

pub(crate) use self::tags::{breaks_line, is_allowed};
use crate::{Error, limit};

static SANITISER: LazyLock<ammonia::Builder<'static>> = LazyLock::new(|| {
    let mut builder = ammonia::Builder::empty();
    builder
        .generic_attributes(tags::GENERIC_ATTRIBUTES.into())
        .url_schemes(["http", "https", "mailto"].into())
        .url_relative(ammonia::UrlRelative::Deny)
        .link_rel(Some(writer::LINK_REL));
    for name in tags::allowed() {
        builder.add_tags([name]).add_tag_attributes(name, tags::attributes(name));
    }
    builder
});

/// Well-formed HTML of bounded size that runs nothing, with every address absolute.
pub(crate) fn sanitise(html: &str, base: &Url) -> Result<String, Error> {
    let rewritten = rewrite::rewrite(html, base)?;
    Ok(match rewritten.trim_ascii() {
        markup if markup.contains('<') => SANITISER.clean(markup).to_string(),
        text => text.to_owned(),
    })
}

/// The tokens of `html`, less whatever lies within scripts, styles and the like.
pub(crate) fn visible_tokens(html: &str) -> impl Iterator<Item = Token> {
    let html = &html[..html.floor_char_boundary(limit::MARKUP)];
    let mut tokenizer = Tokenizer::new_with_emitter(html, Quiet::default());
    let mut hidden_by = None;
    std::iter::from_fn(move || {
        loop {
            let Ok(token) = tokenizer.next()?;
            match (&token, &hidden_by) {
                (Token::EndTag(tag), Some(name)) if tag.name == *name => hidden_by = None,
                (_, Some(_)) => {}
                (Token::StartTag(tag), None)
                    if tags::hides_content(&tag.name) && !tag.self_closing =>
                {
                    if let Some(state) = html5gum::naive_next_state(&tag.name) {
                        tokenizer.set_state(state);
                    }
                    hidden_by = Some(tag.name.clone());
                    return Some(token);
                }
                _ => return Some(token),
            }
        }
    })
}

/// Reports no parse errors, of which the tokenizer would queue one for each control character.
#[derive(Default)]
struct Quiet(DefaultEmitter);

impl ForwardingEmitter for Quiet {
    type Token = Token;

    fn inner(&mut self) -> &mut impl Emitter<Token = Token> {
        &mut self.0
    }

    fn should_emit_errors(&mut self) -> bool {
        false
    }
}

pub(crate) fn attribute<'a>(tag: &'a StartTag<()>, name: &str) -> Option<&'a str> {
    str::from_utf8(tag.attributes.get(name.as_bytes())?).ok()
}
