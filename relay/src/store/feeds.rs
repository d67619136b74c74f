//! What the poller remembers of each feed across restarts.

use std::time::Duration;

use anyhow::Result;
use feedex_protocol::{FeedAddress, FeedId, Timestamp};
use rusqlite::{OptionalExtension, Row};

use super::Db;

#[derive(Debug, Clone)]
pub(crate) struct FeedRow {
    pub(crate) address: FeedAddress,
    /// When a tab or a request last wanted the feed.
    pub(crate) wanted_at: Timestamp,
    pub(crate) fetched_at: Timestamp,
    /// From the last fetch to the next.
    pub(crate) interval: Duration,
    pub(crate) error: Option<String>,
    pub(crate) validators: Validators,
    pub(crate) moved_to: Option<FeedAddress>,
}

/// What tells that a document has not changed since it was last ingested.
#[derive(Debug, Default, Clone)]
pub(crate) struct Validators {
    pub(crate) etag: Option<Vec<u8>>,
    pub(crate) last_modified: Option<Vec<u8>>,
    pub(crate) digest: Option<[u8; 32]>,
}

impl Db<'_> {
    pub(crate) fn feed(&self, feed: FeedId) -> Result<Option<FeedRow>> {
        let mut query = self.0.prepare_cached("SELECT * FROM feeds WHERE id = ?")?;
        query.query_row([feed.0], |row| Ok(feed_row(row))).optional()?.transpose()
    }

    pub(crate) fn feeds_wanted_since(&self, since: Timestamp) -> Result<Vec<FeedRow>> {
        let mut query = self.0.prepare("SELECT * FROM feeds WHERE wanted_at >= ?")?;
        query.query_and_then([since.0], feed_row)?.collect()
    }

    pub(crate) fn put_feed(&self, feed: &FeedRow) -> Result<()> {
        self.0
            .prepare_cached("REPLACE INTO feeds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
            .execute((
                feed.address.id().0,
                feed.address.as_str(),
                feed.wanted_at.0,
                feed.fetched_at.0,
                i64::try_from(feed.interval.as_millis())?,
                &feed.error,
                &feed.validators.etag,
                &feed.validators.last_modified,
                feed.validators.digest,
                feed.moved_to.as_ref().map(FeedAddress::as_str),
            ))?;
        Ok(())
    }
}

fn feed_row(row: &Row) -> Result<FeedRow> {
    let address = |text: String| FeedAddress::from_url(&text);
    Ok(FeedRow {
        address: address(row.get("address")?)?,
        wanted_at: Timestamp(row.get("wanted_at")?),
        fetched_at: Timestamp(row.get("fetched_at")?),
        interval: Duration::from_millis(row.get("interval")?),
        error: row.get("error")?,
        validators: Validators {
            etag: row.get("etag")?,
            last_modified: row.get("last_modified")?,
            digest: row.get("digest")?,
        },
        moved_to: row.get::<_, Option<_>>("moved_to")?.map(address).transpose()?,
    })
}
