//! Whether another relay's fetches can stand in for ours.
//!
//! After each good fetch a relay *reports* the bundles that hold the publisher's document. A report
//! counts once all of those are stored here. So a relay that cannot reach the publisher, or that
//! leans on a signer whom we do not trust, never keeps us from fetching.

use std::collections::HashMap;

use feedex_protocol::{
    Bundle, FeedAddress, FeedId, Head, KeyId, PublicKey, Span, Spans, Timestamp, derive,
};
use tokio::sync::watch;

use crate::{clock, keys::Keys};

/// What the linked relays do for one feed.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub(crate) struct Cover {
    /// Whether a report, or the bundles that one names, should be on the way.
    pub(super) is_expected: bool,
    /// Whether the store has the document as another relay last read it.
    pub(crate) is_read: bool,
    /// The last such reading by a relay that outranks this one for the feed.
    pub(crate) relieved_at: Option<Timestamp>,
    /// Whether a cluster has given the feed to one member, which alone outranks the others.
    pub(crate) is_kept: bool,
    /// The relays whose last fetch succeeded, whether or not their reports count.
    pub(crate) readers: Vec<KeyId>,
}

/// A feed that is exchanged with other relays.
pub(super) struct Shared {
    pub(super) address: FeedAddress,
    pub(super) held: HashMap<KeyId, Spans>,
    /// Whether our own last fetch succeeded.
    pub(super) is_read: bool,
    /// Whether history has come of which tabs have not heard.
    pub(super) is_untold: bool,
    pub(super) relays: HashMap<PublicKey, Standing>,
    pub(super) cover: watch::Sender<Cover>,
}

/// What a linked relay has said of a feed.
pub(super) enum Standing {
    /// It follows the feed, and has yet to answer our joining.
    Asked,
    /// It reads the feed, but names a signer whom we do not trust.
    Foreign,
    Reading {
        /// Its latest report, until the bundles are here.
        awaited: Option<Vec<Head>>,
        /// When a report of its last came to count.
        read_at: Option<Timestamp>,
    },
}

impl Shared {
    pub(super) fn hold(&mut self, bundle: &Bundle) {
        self.held.entry(bundle.reference().chain.signer).or_default().insert(bundle.span());
    }

    pub(super) fn note_report(&mut self, relay: PublicKey, report: Vec<Head>) {
        let read_at = self.relays.get(&relay).and_then(Standing::read_at);
        self.relays.insert(relay, Standing::Reading { awaited: Some(report), read_at });
    }

    /// Counts the reports whose bundles have all come, and gives each one's word on its own chain.
    pub(super) fn count_reports(&mut self) -> Vec<Head> {
        let is_held = |head: &Head| {
            let span = Span { after: head.current.unwrap_or_default(), ..head.held };
            self.held.get(&head.chain.signer).is_some_and(|held| held.last_gap(span).is_none())
        };
        let mut heads = Vec::new();
        for (relay, standing) in &mut self.relays {
            if let Standing::Reading { awaited, read_at } = standing
                && let Some(report) = awaited.take_if(|report| report.iter().all(is_held))
            {
                *read_at = Some(clock::wall());
                heads.extend(report.into_iter().find(|head| head.chain.signer == relay.id()));
            }
        }
        heads
    }

    pub(super) fn is_expected(&self) -> bool {
        (self.relays.values())
            .any(|s| matches!(s, Standing::Asked | Standing::Reading { awaited: Some(_), .. }))
    }

    /// This relay's cover. While a feed has no keeper, each member fetches it for itself.
    pub(super) fn assess(&self, keys: &Keys, keeper: Option<PublicKey>) -> Cover {
        let (feed, own, members) = (self.address.id(), keys.signing.public(), keys.members());
        let seniors = self.relays.iter().filter(|&(&key, _)| match keeper {
            Some(keeper) => key == keeper,
            None => !members.contains(&key) && rank(feed, key) > rank(feed, own),
        });
        let readers = self.relays.iter().filter(|(_, s)| !matches!(s, Standing::Asked));
        Cover {
            is_expected: self.is_expected(),
            is_read: self.relays.values().any(|standing| standing.read_at().is_some()),
            relieved_at: seniors.filter_map(|(_, standing)| standing.read_at()).max(),
            is_kept: keeper.is_some(),
            readers: readers.map(|(key, _)| key.id()).collect(),
        }
    }
}

impl Standing {
    fn read_at(&self) -> Option<Timestamp> {
        match self {
            Self::Reading { read_at, .. } => *read_at,
            Self::Asked | Self::Foreign => None,
        }
    }
}

/// A rendezvous hash: every relay gets the same order, and each comes first for its share of feeds.
fn rank(feed: FeedId, relay: PublicKey) -> [u8; 16] {
    derive("feedex poller rank", &[&feed.0, &relay.0])
}
