//! Gives each element one spelling, however its namespace was declared, misspelt or forgotten.

use std::collections::HashMap;

use super::scan::Tag;

/// A telling part of each namespace's address, and its usual prefix. The formats' own have none.
const NAMESPACES: &[(&str, &str)] = &[
    ("/modules/content", "content"),
    ("purl.org/dc/", "dc"),
    ("yahoo.com/mrss", "media"),
    ("rssboard.org/media-rss", "media"),
    ("itunes.com/", "itunes"),
    ("/2005/atom", "atom"),
    ("purl.org/atom", "atom"),
    ("purl.org/rss/1.0", ""),
    ("22-rdf-syntax", "rdf"),
];

/// The prefixes declared so far. Feeds do not reuse one for two meanings, so scope is ignored.
#[derive(Default)]
pub(super) struct Names<'a> {
    prefixes: HashMap<&'a str, &'static str>,
}

impl<'a> Names<'a> {
    /// The element's name in lower case, with its namespace's usual prefix.
    pub(super) fn of(&mut self, tag: &Tag<'a>) -> String {
        let mut default = "";
        for (key, value) in tag.attributes() {
            match (key.strip_prefix("xmlns:"), key) {
                (Some(prefix), _) => {
                    self.prefixes.extend(usual_prefix(&value).map(|it| (prefix, it)))
                }
                (_, "xmlns") => default = usual_prefix(&value).unwrap_or_default(),
                _ => {}
            }
        }
        let name = match tag.name.split_once(':') {
            Some((prefix, local)) => (self.prefixes.get(prefix).copied().unwrap_or(prefix), local),
            None => (default, tag.name),
        };
        match name {
            // RSS borrows Atom's elements, and means the same by them.
            ("" | "atom" | "rdf", local) => local.to_ascii_lowercase(),
            (prefix, local) => format!("{prefix}:{local}").to_ascii_lowercase(),
        }
    }
}

fn usual_prefix(namespace: &str) -> Option<&'static str> {
    let namespace = namespace.to_ascii_lowercase();
    let known = NAMESPACES.iter().find(|(part, _)| namespace.contains(part));
    known.map(|&(_, prefix)| prefix)
}
