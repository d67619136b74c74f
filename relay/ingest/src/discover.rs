//! Finds the feeds that a web page names.

use std::collections::HashSet;

use html5gum::{StartTag, Token};
use url::Url;

use crate::{charset, html, limit, link};

/// Best first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    /// A `<link>` with a feed's media type.
    Declared,
    /// A `<link>` to XML or JSON, which need not be a feed.
    Likely,
    /// An `<a>` whose address looks like a feed's.
    Linked,
}

/// The feeds that the page at `base` names, best first and comment feeds last.
///
/// Ordinary links that look like feeds count only if the page declares none.
pub fn discover(html: &[u8], base: &Url) -> Vec<Url> {
    let page = charset::decode(html, None);
    let mut base = link::without_secrets(base);
    let tags = html::visible_tokens(&page).filter_map(|token| match token {
        Token::StartTag(tag) => Some(tag),
        _ => None,
    });
    let candidates = tags.filter_map(|tag| {
        let url = link::resolve(&base, html::attribute(&tag, "href")?)?;
        if tag.name == b"base" {
            base = url;
            return None;
        }
        let evidence = evidence(&tag, &url)?;
        let words = format!("{} {}", lower(&tag, "title"), url.path());
        let mut words = words.split(|c: char| !c.is_alphabetic());
        let comments = words.any(|word| word == "comments")
            || url.query().is_some_and(|it| it.contains("comments"));
        Some((comments, evidence, url))
    });
    let mut feeds: Vec<_> = candidates.take(1000).collect();
    if feeds.iter().any(|feed| matches!(feed, (false, Evidence::Declared, _))) {
        feeds.retain(|(_, evidence, _)| *evidence != Evidence::Linked);
    }
    feeds.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));

    let mut seen = HashSet::new();
    let urls = feeds.into_iter().map(|(.., url)| url);
    urls.filter(|url| seen.insert(url.clone())).take(limit::LIST).collect()
}

fn evidence(tag: &StartTag<()>, url: &Url) -> Option<Evidence> {
    if tag.name == b"a" {
        return looks_like_feed(url).then_some(Evidence::Linked);
    }
    let rel = lower(tag, "rel");
    let has_rel = |name| rel.split_whitespace().any(|rel| rel == name);
    if tag.name != b"link" || !(has_rel("alternate") || has_rel("feed")) {
        return None;
    }
    match lower(tag, "type").split(';').next()?.trim() {
        "application/rss+xml" | "application/atom+xml" | "application/feed+json" => {
            Some(Evidence::Declared)
        }
        // WordPress announces its API in the same way as a JSON Feed 1.0.
        "application/json" if url.as_str().contains("/wp-json/") => None,
        "application/json" | "application/rdf+xml" | "application/xml" | "text/xml" => {
            Some(Evidence::Likely)
        }
        _ => has_rel("feed").then_some(Evidence::Likely),
    }
}

fn looks_like_feed(url: &Url) -> bool {
    let name = url.path().trim_end_matches('/').rsplit('/').next();
    let name = name.unwrap_or_default().to_ascii_lowercase();
    matches!(
        name.rsplit_once('.').unwrap_or((&name, "")),
        (_, "rss" | "atom")
            | ("feed" | "rss" | "atom", "" | "xml" | "json")
            | ("index", "xml" | "rdf")
    )
}

fn lower(tag: &StartTag<()>, name: &str) -> String {
    html::attribute(tag, name).unwrap_or_default().to_lowercase()
}
