//! The fields that bypass feed-rs.
//!
//! It keeps neither raw links and dates, which identity needs, nor `xml:base`. It drops an
//! enclosure that sits beside a `media:content`, and a thumbnail that does not. It misreads
//! durations and some dates, and panics on some authors.

use std::rc::Rc;

use url::Url;

use super::{
    repair::unescape,
    scan::{Content, Tag},
};
use crate::{date, draft::File, identity::Source, link};

/// What was set aside from one entry, or from the feed itself.
#[derive(Default)]
pub(super) struct Notes {
    pub(super) source: Source,
    /// The base in force for `source.content`.
    pub(super) base: Option<Rc<Url>>,
    pub(super) guid_is_opaque: bool,
    pub(super) published: Vec<String>,
    pub(super) updated: Vec<String>,
    pub(super) authors: Vec<String>,
    pub(super) podcaster: Option<String>,
    pub(super) enclosures: Vec<File>,
    pub(super) duration: Option<u32>,
    pub(super) icon: Option<Url>,
    pub(super) image: Option<Url>,
    /// Stands in for content, where there is none.
    pub(super) blurb: Option<String>,
    pub(super) language: Option<String>,
}

impl Notes {
    /// Notes a field if it is of any use. Returns the length of the address in it, once resolved.
    pub(super) fn take(
        &mut self,
        name: &str,
        tag: &Tag<'_>,
        content: Content<'_>,
        base: &Url,
    ) -> usize {
        let text = || Some(content.text()).filter(|text| !text.is_empty());
        let mut length = 0;
        let mut url = || {
            let attribute = tag.attribute("url").or_else(|| tag.attribute("href"));
            let reference = match content.has_elements {
                true => content.child("url"),
                false => text(),
            };
            let url = link::resolve(base, &attribute.or(reference)?)?;
            length = url.as_str().len();
            Some(url)
        };
        match name {
            "guid" | "id" => {
                if let Some(guid) = text().filter(|_| name == "guid" || self.source.guid.is_empty())
                {
                    self.source.guid = guid;
                    self.guid_is_opaque = tag
                        .attribute("isPermaLink")
                        .is_some_and(|it| it.eq_ignore_ascii_case("false"));
                }
            }
            "pubdate" | "published" | "issued" | "dc:date" | "dc:issued" => {
                self.published.extend(text())
            }
            "updated" | "modified" | "dc:modified" => self.updated.extend(text()),
            "author" | "dc:creator" => {
                let name = match content.has_elements {
                    true => content.child("name").or_else(|| content.child("email")),
                    false => text(),
                };
                self.authors.extend(name.map(|name| unescape(&name).into_owned()));
            }
            "itunes:author" => self.podcaster = text(),
            "enclosure" => self.enclosures.extend(url().map(|url| File {
                url,
                mime_type: tag.attribute("type"),
                size: tag.attribute("length").and_then(|it| it.parse().ok()),
                duration: None,
            })),
            "itunes:duration" => self.duration = date::duration(&content.text()),
            "icon" => self.icon = url(),
            "image" | "logo" | "itunes:image" | "media:thumbnail" | "media:content"
                if self.image.is_none() =>
            {
                self.image = url();
            }
            "media:description" | "itunes:summary" | "dc:description" if self.blurb.is_none() => {
                self.blurb = text()
            }
            "language" | "dc:language" => self.language = text(),
            _ => {}
        }
        length
    }

    /// Notes a title, body or summary that is also passed to feed-rs.
    pub(super) fn take_text(&mut self, name: &str, text: String, base: &Rc<Url>) {
        if name == "title" {
            self.source.title = text;
        } else if name.starts_with("content") || self.base.is_none() {
            self.source.content = text;
            self.base = Some(base.clone());
        }
    }

    /// Whether a `media:content` is an image. One that says nothing of itself nearly always is.
    pub(super) fn is_picture(tag: &Tag<'_>) -> bool {
        let kind = tag.attribute("type").or_else(|| tag.attribute("medium"));
        kind.map_or(tag.attribute("duration").is_none(), |it| it.starts_with("image"))
    }
}
