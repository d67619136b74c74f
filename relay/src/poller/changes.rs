//! From a document to the bundles that tell what is new in it.

use std::{collections::HashMap, time::Duration};

use anyhow::Result;
use feedex_ingest::Document;
use feedex_protocol::{
    Bundle, ChainId, EntryId, FeedAddress, FeedKey, Number, Record, SecretKey, Timestamp,
};

use crate::store::Db;

/// What one fetch adds to a feed's chain.
#[derive(Default)]
pub(super) struct Changes {
    /// Oldest first, so that a reader, who gets the newest bundle first, starts with the news.
    records: Vec<Record>,
    /// The entries of the document, if there was one.
    current: Option<Vec<EntryId>>,
    previous: Number,
}

/// [`Changes`], sealed and signed.
#[derive(Default)]
pub(super) struct Publication {
    pub(super) bundles: Vec<Bundle>,
    changes: Changes,
}

impl Changes {
    /// Compares a document with the store. `restate` adds the description even if it is unchanged.
    pub(super) fn between(
        db: &Db,
        chain: ChainId,
        mut document: Document,
        fetched: Timestamp,
        restate: bool,
    ) -> Result<Self> {
        let feed = chain.feed;
        let mut stored = HashMap::new();
        for entry in &document.entries {
            stored
                .extend(db.entry_with(feed, entry.fingerprint)?.map(|id| (entry.fingerprint, id)));
        }
        feedex_ingest::reconcile(&mut document.entries, |fingerprint| {
            stored.get(fingerprint).copied()
        });
        let current = document.entries.iter().map(|entry| entry.id).collect();

        let mut records = Vec::new();
        let mut oldest_kept = Number(u64::MAX);
        for (position, entry) in document.entries.into_iter().enumerate().rev() {
            let date = match db.known_entry(feed, entry.id)? {
                Some(known) if known.digest == entry.digest() => {
                    oldest_kept = oldest_kept.min(known.number);
                    continue;
                }
                Some(known) => known.date,
                // The position keeps entries that have no date in the document's order.
                None => (entry.published.filter(|&published| published <= fetched))
                    .unwrap_or(fetched - Duration::from_millis(position as u64)),
            };
            records.push(Record::Entry { entry: Box::new(entry), date });
        }

        // A new subscriber gets every bundle since the description's. Saying it again, once its
        // bundle holds nothing else that is current, spares them the feed's whole past.
        let is_fresh = db.known_description(feed)?.is_some_and(|known| {
            known.digest == document.info.digest()
                && (records.is_empty() || known.number >= oldest_kept)
        });
        if restate || !is_fresh {
            records.push(Record::Feed(document.info));
        }
        Ok(Self { records, current: Some(current), previous: db.last_number(chain)? })
    }

    pub(super) fn moved(db: &Db, chain: ChainId, to: FeedAddress) -> Result<Self> {
        Ok(Self {
            records: vec![Record::Moved(to)],
            current: None,
            previous: db.last_number(chain)?,
        })
    }

    pub(super) fn sign(
        self,
        key: &SecretKey,
        address: &FeedAddress,
        fetched: Timestamp,
    ) -> Result<Publication> {
        let feed_key = FeedKey::new(address);
        let sealed = self.records.iter().map(|record| feed_key.seal(record, &mut rand::rng()));
        let bundles = Bundle::pack(
            key,
            address.id(),
            fetched,
            self.previous,
            sealed.collect::<Result<_, _>>()?,
        );
        Ok(Publication { bundles, changes: self })
    }
}

impl Publication {
    pub(super) fn store(&self, db: &Db, address: &FeedAddress) -> Result<()> {
        let mut records = self.changes.records.iter();
        for bundle in &self.bundles {
            db.ingest(bundle, records.by_ref().take(bundle.records().count()).enumerate())?;
        }
        match &self.changes.current {
            Some(current) => db.set_current(address.id(), current),
            None => Ok(()),
        }
    }
}
