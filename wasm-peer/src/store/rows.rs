//! The stored formats. A field may be added with a default; any other change needs a migration.
//!
//! Ids are hexadecimal, and times are milliseconds since the epoch.

use feedex_protocol::{FeedAddress, Number, Span, Spans, Stamped, Timestamp};
use serde::{Deserialize, Serialize};

/// The reader's choice to follow a feed, keyed by the feed's id.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Subscription {
    pub(super) at: i64,
    /// Absent in a tombstone.
    pub(super) address: Option<String>,
    pub(super) pass: Option<String>,
    /// Every entry fetched since then is wanted. It is earlier than `at` if the feed has moved.
    pub(super) since: i64,
    /// In a tombstone, the feed that took this one's place.
    pub(super) moved_to: Option<String>,
}

impl Subscription {
    /// The record that replaces this one.
    pub(super) fn set(&self, now: Timestamp, address: Option<&FeedAddress>) -> Self {
        let at = Stamped { at: Timestamp(self.at), value: () }.set(now, ()).at.0;
        let pass = address.map(|address| address.pass().to_string());
        Self { at, address: address.map(|it| it.as_str().into()), pass, since: at, moved_to: None }
    }
}

/// What is known of a followed feed, keyed by its id.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Feed {
    pub(super) title: String,
    pub(super) home_page: Option<String>,
    pub(super) description: Option<String>,
    pub(super) language: Option<String>,
    /// Where the publisher has moved it. The subscription follows once this chain is complete.
    pub(super) moved_to: Option<String>,
    /// When the fields above were fetched.
    pub(super) fetched: i64,
    /// Whether the relay has said how a fetch went.
    pub(super) reported: bool,
    pub(super) error: Option<String>,
    /// Addresses that led here, one to the next, since a fetch last succeeded.
    pub(super) hops: u32,
    pub(super) chains: Vec<Chain>,
}

/// The numbers that one signer's stored bundles account for.
#[derive(Serialize, Deserialize)]
pub(super) struct Chain {
    pub(super) signer: String,
    /// Each span's `after` and `upto` in turn.
    pub(super) held: Vec<f64>,
}

impl Chain {
    pub(super) fn spans(&self) -> Spans {
        let span = |&[after, upto]: &[f64; 2]| Span {
            after: Number(after as u64),
            upto: Number(upto as u64),
        };
        self.held.as_chunks().0.iter().map(span).collect()
    }

    pub(super) fn insert(&mut self, span: Span) {
        let mut spans = self.spans();
        spans.insert(span);
        self.held =
            spans.iter().flat_map(|span| [span.after.0 as f64, span.upto.0 as f64]).collect();
    }
}
