//! What the poller remembers of each feed across restarts.

use std::time::Duration;

use anyhow::Result;
use feedex_protocol::{FeedAddress, FeedId, Timestamp};
use rusqlite::{OptionalExtension, Row, params};
use url::Url;

use super::Db;

/// `migrations/1.sql` says what each field means.
#[derive(Clone)]
pub(crate) struct FeedRow {
    pub(crate) address: FeedAddress,
    pub(crate) wanted_at: Timestamp,
    pub(crate) fetched_at: Timestamp,
    pub(crate) interval: Duration,
    pub(crate) http_status: Option<u16>,
    pub(crate) error: Option<String>,
    pub(crate) failures: u32,
    pub(crate) not_before: Timestamp,
    pub(crate) max_age: Duration,
    pub(crate) ttl: Duration,
    pub(crate) wish: Option<Wish>,
    pub(crate) validators: Validators,
    pub(crate) moved_to: Option<FeedAddress>,
    pub(crate) lease: Option<Lease>,
}

/// What tells that a document has not changed since it was last ingested.
#[derive(Debug, Default, Clone)]
pub(crate) struct Validators {
    pub(crate) etag: Option<Vec<u8>>,
    pub(crate) last_modified: Option<Vec<u8>>,
    pub(crate) digest: Option<[u8; 32]>,
}

/// The shortest interval that a reader has asked for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Wish {
    pub(crate) interval: Duration,
    pub(crate) until: Timestamp,
}

/// A subscription at a WebSub hub.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Lease {
    pub(crate) hub: Url,
    pub(crate) topic: Url,
    /// The callback's token and the hub's secret both derive from it.
    pub(crate) seed: [u8; 32],
    pub(crate) expires: Timestamp,
    pub(crate) renew_at: Timestamp,
}

impl FeedRow {
    /// A feed that has yet to be fetched.
    pub(crate) fn new(address: FeedAddress, wanted_at: Timestamp) -> Self {
        Self {
            address,
            wanted_at,
            fetched_at: Timestamp::default(),
            interval: Duration::ZERO,
            http_status: None,
            error: None,
            failures: 0,
            not_before: Timestamp::default(),
            max_age: Duration::ZERO,
            ttl: Duration::ZERO,
            wish: None,
            validators: Validators::default(),
            moved_to: None,
            lease: None,
        }
    }
}

impl Db<'_> {
    pub(crate) fn feed(&self, feed: FeedId) -> Result<Option<FeedRow>> {
        let mut query = self.0.prepare_cached("SELECT * FROM feeds WHERE id = ?")?;
        query.query_row([feed.0], |row| Ok(feed_row(row))).optional()?.transpose()
    }

    /// The feeds whose tasks were running, each with when it was last wanted.
    pub(crate) fn followed(&self) -> Result<Vec<(FeedAddress, Timestamp)>> {
        let mut query = self.0.prepare("SELECT address, wanted_at FROM feeds WHERE followed")?;
        let feed = |row: &Row| -> Result<_> {
            Ok((FeedAddress::from_url(row.get_ref(0)?.as_str()?)?, Timestamp(row.get(1)?)))
        };
        query.query_and_then((), feed)?.collect()
    }

    /// Every stored feed, followed or not.
    pub(crate) fn feed_addresses(&self) -> Result<Vec<FeedAddress>> {
        self.address_list("SELECT address FROM feeds", ())
    }

    /// Notes whether a feed has a task. Only one that has none may be pruned whole.
    pub(crate) fn set_followed(&self, feed: FeedId, followed: bool) -> Result<()> {
        let mut update = self
            .0
            .prepare_cached("UPDATE feeds SET followed = ?2 WHERE id = ?1 AND followed != ?2")?;
        update.execute((feed.0, followed))?;
        Ok(())
    }

    pub(crate) fn put_feed(&self, feed: &FeedRow) -> Result<()> {
        let millis = |duration: Duration| i64::try_from(duration.as_millis()).unwrap_or(i64::MAX);
        let lease = feed.lease.as_ref();
        let mut replace = self.0.prepare_cached(
            "REPLACE INTO feeds VALUES (?, ?, TRUE, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        replace.execute(params![
            feed.address.id().0,
            feed.address.as_str(),
            feed.wanted_at.0,
            feed.fetched_at.0,
            millis(feed.interval),
            feed.http_status,
            feed.error,
            feed.failures,
            feed.not_before.0,
            millis(feed.max_age),
            millis(feed.ttl),
            feed.wish.map(|wish| millis(wish.interval)),
            feed.wish.map(|wish| wish.until.0),
            feed.validators.etag,
            feed.validators.last_modified,
            feed.validators.digest,
            feed.moved_to.as_ref().map(FeedAddress::as_str),
            lease.map(|lease| lease.hub.as_str()),
            lease.map(|lease| lease.topic.as_str()),
            lease.map(|lease| lease.seed),
            lease.map(|lease| lease.expires.0),
            lease.map(|lease| lease.renew_at.0),
        ])?;
        Ok(())
    }
}

fn feed_row(row: &Row) -> Result<FeedRow> {
    let address = |text: String| FeedAddress::from_url(&text);
    let time = |name| row.get(name).map(Timestamp);
    let duration = |name| row.get(name).map(Duration::from_millis);
    let lease = |seed| -> Result<_> {
        let url = |name| -> Result<Url> { Ok(row.get_ref(name)?.as_str()?.parse()?) };
        let (expires, renew_at) = (time("lease_expires")?, time("lease_renew_at")?);
        Ok(Lease { hub: url("hub")?, topic: url("topic")?, seed, expires, renew_at })
    };
    let wish = |until| duration("wish").map(|interval| Wish { interval, until: Timestamp(until) });
    Ok(FeedRow {
        address: address(row.get("address")?)?,
        wanted_at: time("wanted_at")?,
        fetched_at: time("fetched_at")?,
        interval: duration("interval")?,
        http_status: row.get("http_status")?,
        error: row.get("error")?,
        failures: row.get("failures")?,
        not_before: time("not_before")?,
        max_age: duration("max_age")?,
        ttl: duration("ttl")?,
        wish: row.get::<_, Option<_>>("wish_until")?.map(wish).transpose()?,
        validators: Validators {
            etag: row.get("etag")?,
            last_modified: row.get("last_modified")?,
            digest: row.get("digest")?,
        },
        moved_to: row.get::<_, Option<_>>("moved_to")?.map(address).transpose()?,
        lease: row.get::<_, Option<_>>("lease_seed")?.map(lease).transpose()?,
    })
}
