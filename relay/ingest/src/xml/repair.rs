//! Rewrites a faulty feed as flat, well-formed XML that feed-rs reads correctly.
//!
//! Only known fields are passed on, with every text as HTML and every address absolute. What
//! feed-rs would lose, misread or panic on is set aside in [`Notes`], one for each entry.

use std::rc::Rc;

use quick_xml::escape::{escape, minimal_escape};
use url::Url;

use super::{
    names::Names,
    notes::Notes,
    scan::{Content, Scanner, Tag, TagKind, unescape},
};
use crate::{Error, html, limit, link, text};

const RSS: [&str; 2] = [
    r#"<rss version="2.0" xmlns:atom="http://www.w3.org/2005/Atom"
        xmlns:content="http://purl.org/rss/1.0/modules/content/"
        xmlns:media="http://search.yahoo.com/mrss/"><channel>"#,
    "</channel></rss>",
];
const ATOM: [&str; 2] = [
    r#"<feed xmlns:atom="http://www.w3.org/2005/Atom" xmlns:media="http://search.yahoo.com/mrss/">"#,
    "</feed>",
];

#[derive(Default)]
pub(super) struct Repaired {
    pub(super) xml: String,
    pub(super) feed: Notes,
    pub(super) entries: Vec<Notes>,
    atom: bool,
    in_entry: bool,
}

/// An element whose children are fields.
struct Container<'a> {
    name: &'a str,
    is_entry: bool,
    base: Rc<Url>,
}

pub(super) fn repair(document: &str, base: &Url) -> Result<Repaired, Error> {
    let (mut scanner, mut names) = (Scanner::new(document), Names::default());
    let (root, atom) = find_root(&mut scanner, &mut names)?;
    let [head, tail] = if atom { ATOM } else { RSS };
    let mut out = Repaired { xml: head.to_owned(), atom, ..Repaired::default() };
    out.feed.language = root.attribute("xml:lang");

    let base = rebase(&root, &Rc::new(base.clone()));
    let mut open = vec![Container { name: root.name, is_entry: false, base }];
    let (mut items, mut fields, mut output) = (limit::ITEMS, limit::FIELDS, limit::OUTPUT);
    let mut is_feed = false;
    while let Some(parent) = open.last() {
        let tag = scanner.tag().ok_or(Error::CutShort)?;
        if tag.kind == TagKind::End {
            let closed = open.iter().rposition(|it| it.name.eq_ignore_ascii_case(tag.name));
            out.close(&mut open, closed);
            continue;
        }

        let (name, base) = (names.of(&tag), rebase(&tag, &parent.base));
        let is_entry = matches!(name.as_str(), "item" | "entry");
        is_feed |= is_entry || name == "channel" || atom && matches!(name.as_str(), "title" | "id");
        fields.spend(1)?;
        let written = out.xml.len();
        if is_entry {
            items.spend(1)?;
            let unclosed = open.iter().position(|it| it.is_entry);
            out.close(&mut open, unclosed);
            out.start_entry(&tag);
        }
        if is_entry || matches!(name.as_str(), "channel" | "items" | "media:group") {
            let depth = open.len();
            open.push(Container { name: tag.name, is_entry, base });
            out.close(&mut open, (tag.kind == TagKind::Empty).then_some(depth));
        } else if has_only_attributes(&name, &tag) {
            // Whether or not it is closed, and so that a `media:content`'s children are seen.
            output.spend(out.field(&name, &tag, Content::default(), &base))?;
        } else {
            output.spend(out.field(&name, &tag, scanner.content(&tag)?, &base))?;
        }
        output.spend(out.xml.len() - written)?;
        if open.len() > limit::DEPTH {
            return Err(Error::TooDeep);
        }
    }
    if out.entries.is_empty() && has_entries(document) {
        return Err(Error::Malformed("its entries are inside an unknown element".into()));
    }
    out.xml.push_str(tail);
    is_feed.then_some(out).ok_or(Error::NotAFeed)
}

/// The root, and whether it is Atom's. Server warnings may come before it.
fn find_root<'a>(
    scanner: &mut Scanner<'a>,
    names: &mut Names<'a>,
) -> Result<(Tag<'a>, bool), Error> {
    let mut verdict = Error::NotAFeed;
    for tag in std::iter::from_fn(|| scanner.tag()).take(100) {
        match (names.of(&tag).as_str(), tag.kind) {
            ("rss" | "rdf", TagKind::Start) => return Ok((tag, false)),
            ("feed", TagKind::Start) => return Ok((tag, true)),
            ("opml" | "svg" | "urlset", _) => return Err(Error::NotAFeed),
            ("html" | "head" | "body" | "meta", _) => return Err(Error::WebPage),
            (name, _) if html::breaks_line(name.as_bytes()) => verdict = Error::WebPage,
            _ => {}
        }
    }
    Err(verdict)
}

fn has_entries(document: &str) -> bool {
    let mut scanner = Scanner::new(document);
    std::iter::from_fn(|| scanner.tag()).any(|tag| matches!(tag.name, "item" | "entry"))
}

fn rebase(tag: &Tag<'_>, base: &Rc<Url>) -> Rc<Url> {
    let own = tag.attribute("xml:base").and_then(|own| link::resolve(base, &own));
    own.map_or_else(|| base.clone(), Rc::new)
}

fn has_only_attributes(name: &str, tag: &Tag<'_>) -> bool {
    matches!(name, "link" | "enclosure" | "itunes:image" | "media:content" | "media:thumbnail")
        && tag.attributes().any(|(key, _)| matches!(key, "href" | "url"))
}

impl Repaired {
    fn start_entry(&mut self, tag: &Tag<'_>) {
        self.xml.push_str(if self.atom { "<entry>" } else { "<item>" });
        self.in_entry = true;
        self.entries.push(Notes::default());
        self.notes().source.guid = tag.attribute("rdf:about").unwrap_or_default();
    }

    fn close(&mut self, open: &mut Vec<Container<'_>>, depth: Option<usize>) {
        if depth.is_some_and(|depth| open.drain(depth..).any(|it| it.is_entry)) {
            self.xml.push_str(if self.atom { "</entry>" } else { "</item>" });
            self.in_entry = false;
        }
    }

    fn notes(&mut self) -> &mut Notes {
        match self.entries.last_mut() {
            Some(entry) if self.in_entry => entry,
            _ => &mut self.feed,
        }
    }

    /// Returns the bytes of addresses that it set aside.
    fn field(&mut self, name: &str, tag: &Tag<'_>, content: Content<'_>, base: &Rc<Url>) -> usize {
        let [body, summary] = match (self.atom, self.in_entry) {
            (true, true) => ["content", "summary"],
            (true, false) => ["content", "subtitle"],
            (false, _) => ["content:encoded", "description"],
        };
        match name {
            "title" => self.text("title", tag, content, base),
            "content" | "content:encoded" => self.text(body, tag, content, base),
            "description" | "summary" | "subtitle" | "tagline" => {
                self.text(summary, tag, content, base)
            }
            "link" => self.link(tag, content, base),
            "ttl" => self.write(name, &[], &content.text()),
            "media:content" if !Notes::is_picture(tag) => {
                let url = tag.attribute("url").and_then(|url| link::resolve(base, &url));
                let [kind, size, duration] =
                    ["type", "fileSize", "duration"].map(|key| (key, tag.attribute(key)));
                self.write(name, &[("url", url.map(Into::into)), kind, size, duration], "");
            }
            _ => return self.notes().take(name, tag, content, base),
        }
        0
    }

    fn text(&mut self, name: &str, tag: &Tag<'_>, content: Content<'_>, base: &Rc<Url>) {
        let text = content.text();
        let kind = tag.attribute("type").unwrap_or_default().to_ascii_lowercase();
        let html = match kind.as_str() {
            _ if text.is_empty() => return,
            "text" | "text/plain" => text::to_html(&text),
            "xhtml" | "application/xhtml+xml" if content.has_elements => content.markup(),
            _ if kind.contains("html") => text.clone(),
            _ if kind.contains('/') && !kind.starts_with("text/") => return,
            // Atom's default type is text, and in a title that is believed.
            _ if self.atom && name == "title" && !content.has_elements => text::to_html(&text),
            _ => untyped_to_html(&text),
        };
        self.write(name, &[("type", Some("html".into()))], &html);
        self.notes().take_text(name, text, base);
    }

    fn link(&mut self, tag: &Tag<'_>, content: Content<'_>, base: &Url) {
        let href = tag.attribute("href").unwrap_or_else(|| content.text());
        let rel = tag.attribute("rel").filter(|rel| !rel.is_empty());
        let rel = rel.map_or("alternate".into(), |rel| rel.to_ascii_lowercase());
        let is_page = rel == "alternate";
        let url = link::resolve(base, &href).map(String::from);
        if is_page && self.notes().source.link.is_empty() {
            self.notes().source.link = href;
        }
        match url {
            None => {}
            Some(url) if is_page && !self.atom => self.write("link", &[], &url),
            url => {
                let [kind, length] = ["type", "length"].map(|key| (key, tag.attribute(key)));
                self.write("atom:link", &[("href", url), ("rel", Some(rel)), kind, length], "");
            }
        }
    }

    fn write(&mut self, name: &str, attributes: &[(&str, Option<String>)], text: &str) {
        self.xml.extend(["<", name]);
        for (key, value) in attributes {
            if let Some(value) = value {
                self.xml.extend([" ", key, "=\"", &escape(value), "\""]);
            }
        }
        // CDATA spares feed-rs from unescaping each tag.
        match text.contains("]]>") {
            true => self.xml.extend([">", &minimal_escape(text)]),
            false => self.xml.extend(["><![CDATA[", text, "]]>"]),
        }
        self.xml.extend(["</", name, ">"]);
    }
}

/// RSS does not say whether a text is HTML. One with no elements may still have HTML's entities.
pub(super) fn untyped_to_html(text: &str) -> String {
    match text::has_markup(text) {
        true => text.to_owned(),
        false => text::to_html(&unescape(text)),
    }
}
