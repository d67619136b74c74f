//! Decides what becomes of each tag of an entry: kept, changed into a link, or dropped.

use std::borrow::Cow;

use html5gum::{StartTag, Token};
use url::Url;

use super::{
    attribute,
    tags::{self, Kind},
    visible_tokens,
    writer::Writer,
};
use crate::{Error, limit, link};

pub(super) fn rewrite(html: &str, base: &Url) -> Result<String, Error> {
    let mut writer = Writer::default();
    for token in visible_tokens(html) {
        match token {
            Token::String(text) => writer.text(&String::from_utf8_lossy(&text)),
            Token::StartTag(tag) => start(&tag, base, &mut writer),
            Token::EndTag(tag) => {
                if let Some((name, _)) = tags::lookup(&tag.name) {
                    writer.end(name);
                }
            }
            _ => {}
        }
        if writer.depth() > limit::DEPTH {
            return Err(Error::TooDeep);
        }
        if writer.is_full() {
            break;
        }
    }
    Ok(writer.finish(html.len() > limit::MARKUP))
}

fn start(tag: &StartTag<()>, base: &Url, writer: &mut Writer) {
    let address = |name| link::resolve(base, attribute(tag, name)?);
    let Some((name, kind)) = tags::lookup(&tag.name) else {
        if (tag.name == b"iframe" || tag.name == b"embed")
            && !is_invisible(tag)
            && let Some(url) = address("src").or_else(|| address("data-src"))
        {
            link_to_embed(url, writer);
        }
        return;
    };

    let image = match name {
        "img" => match image(tag, base) {
            Some(url) if !is_invisible(tag) && !link::is_beacon(&url) => Some(url),
            _ => return,
        },
        "source" if address("src").is_none() => return,
        _ => None,
    };
    let value = |key: &'static str| match key {
        "href" => attribute(tag, key)
            .filter(|href| href.starts_with("mailto:") && href.len() <= limit::URL)
            .map(Cow::from)
            .or_else(|| Some(link::untracked(address(key)?).into())),
        "src" | "poster" => Some(link::untracked(image.clone().or_else(|| address(key))?).into()),
        "controls" => Some("".into()),
        "preload" => Some("none".into()),
        _ => attribute(tag, key).filter(|it| it.len() <= limit::URL).map(Cow::from),
    };
    let keys = tags::attributes(name).iter().chain(&tags::GENERIC_ATTRIBUTES);
    writer.start(name, kind, keys.filter_map(|&key| Some((key, value(key)?))));
    if tag.self_closing && !tags::is_void(name) && attribute(tag, "href").is_none() {
        writer.end(name);
    }
}

/// Pages that load images lazily leave a placeholder in `src`.
fn image(tag: &StartTag<()>, base: &Url) -> Option<Url> {
    let sources = ["data-src", "data-lazy-src", "src"].map(|name| attribute(tag, name));
    let candidate = attribute(tag, "srcset").and_then(|set| set.split_whitespace().next());
    let mut sources = sources.into_iter().chain([candidate.map(|it| it.trim_end_matches(','))]);
    sources.find_map(|source| link::resolve(base, source?))
}

fn is_invisible(tag: &StartTag<()>) -> bool {
    let style = attribute(tag, "style").unwrap_or_default().replace(' ', "");
    let styled =
        |name: &str| style.split(';').find_map(|it| it.strip_prefix(name)?.strip_prefix(':'));
    let size =
        |name| attribute(tag, name).or_else(|| styled(name)).map(|it| it.trim_end_matches("px"));
    let sizes = [size("width"), size("height")];
    styled("display") == Some("none")
        || sizes != [None; 2] && sizes.iter().flatten().all(|&it| matches!(it, "0" | "1"))
}

fn link_to_embed(url: Url, writer: &mut Writer) {
    // These players refuse to play, or play bare, outside a frame.
    let page =
        match (url.host_str().map(|it| it.trim_start_matches("www.")), url.path().rsplit_once('/'))
        {
            (Some("youtube.com" | "youtube-nocookie.com"), Some(("/embed", id)))
                if id != "videoseries" =>
            {
                format!("https://www.youtube.com/watch?v={id}")
            }
            (Some("player.vimeo.com"), Some(("/video", id)))
                if url.query_pairs().all(|(key, _)| key != "h") =>
            {
                format!("https://vimeo.com/{id}")
            }
            _ => link::untracked(url),
        };
    writer.start("p", Kind::Block, []);
    writer.start("a", Kind::Inline, [("href", page.as_str().into())]);
    writer.text(&page);
    writer.end("p");
}
