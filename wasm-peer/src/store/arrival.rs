//! The form in which an entry reaches the page, through the inbox or from a search.

use feedex_protocol::{Bundle, Entry, Timestamp, peer::Via};
use serde::Serialize;

/// The `Arrival` of `api.d.ts`. It is stored, keyed by a rising number.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
#[allow(clippy::large_enum_variant, reason = "each is serialised at once, and never kept")]
pub(crate) enum Arrival<'a> {
    Entry {
        feed: String,
        id: String,
        fingerprint: String,
        title: &'a str,
        excerpt: &'a str,
        url: Option<&'a str>,
        image: Option<&'a str>,
        authors: &'a [String],
        date: f64,
        fetched: f64,
        via: &'a str,
        origin: Option<Origin<'a>>,
        proof: Option<String>,
        html: &'a str,
        attachments: Vec<Attachment<'a>>,
    },
    Left {
        feed: &'a str,
        title: &'a str,
        to: Option<&'a str>,
    },
}

#[derive(Serialize)]
pub(crate) struct Origin<'a> {
    pub(crate) title: &'a str,
    pub(crate) address: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Attachment<'a> {
    url: &'a str,
    mime_type: &'a str,
    size: Option<f64>,
    duration: Option<u32>,
}

impl<'a> Arrival<'a> {
    /// An entry of `bundle`. A topic's entry has an origin of its own.
    pub(crate) fn entry(
        bundle: &Bundle,
        entry: &'a Entry,
        date: Timestamp,
        via: Via,
        origin: Option<Origin<'a>>,
        proof: Option<String>,
    ) -> Self {
        let attachments = entry.attachments.iter().map(|file| Attachment {
            url: &file.url,
            mime_type: &file.mime_type,
            size: file.size.map(|size| size as f64),
            duration: file.duration,
        });
        let source = entry.source.as_ref();
        let source = source.map(|it| Origin { title: &it.title, address: it.address.as_str() });
        Self::Entry {
            feed: bundle.header().feed.to_string(),
            id: entry.id.to_string(),
            fingerprint: entry.fingerprint.to_string(),
            title: &entry.title,
            excerpt: &entry.excerpt,
            url: entry.url.as_deref(),
            image: entry.image.as_deref(),
            authors: &entry.authors,
            date: date.0 as f64,
            fetched: bundle.header().fetched.0 as f64,
            via: match via {
                Via::Relay => "relay",
                Via::Neighbour => "neighbour",
            },
            origin: origin.or(source),
            proof,
            html: &entry.content_html,
            attachments: attachments.collect(),
        }
    }
}
