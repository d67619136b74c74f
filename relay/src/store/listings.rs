//! Which feeds are listed, and on what grounds. Triggers keep the index in step with that.

use std::collections::HashSet;

use anyhow::Result;
use feedex_protocol::{FeedAddress, FeedId, Timestamp};

use super::Db;

/// What shows a feed to be public.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ground {
    /// It is in the operator's OPML.
    Operator,
    /// A page that the robots crawled names it.
    Crawl,
    /// Its site's home page names it.
    Home,
    /// Another member has one of those grounds.
    Cluster,
}

impl Ground {
    fn name(self) -> &'static str {
        match self {
            Self::Operator => "operator",
            Self::Crawl => "crawl",
            Self::Home => "home",
            Self::Cluster => "cluster",
        }
    }
}

impl Db<'_> {
    /// Adds addresses that are to be checked, while there are fewer than `limit` on that ground.
    pub(crate) fn propose(
        &self,
        ground: Ground,
        addresses: &[FeedAddress],
        limit: usize,
    ) -> Result<()> {
        let mut room = limit.saturating_sub(self.addresses(ground, Timestamp(i64::MAX))?.len());
        let mut insert =
            self.0.prepare_cached("INSERT OR IGNORE INTO grounds (kind, address) VALUES (?, ?)")?;
        for address in addresses.iter().filter(|address| !address.is_private()) {
            if room > 0 {
                room -= insert.execute((ground.name(), address.as_str()))?;
            }
        }
        Ok(())
    }

    /// Withdraws a ground from all but these addresses.
    pub(crate) fn retain_grounds(&self, ground: Ground, kept: &[FeedAddress]) -> Result<()> {
        let kept: HashSet<_> = kept.iter().map(FeedAddress::as_str).collect();
        let mut delete =
            self.0.prepare_cached("DELETE FROM grounds WHERE kind = ? AND address = ?")?;
        for address in self.addresses(ground, Timestamp(i64::MAX))? {
            if !kept.contains(address.as_str()) {
                delete.execute((ground.name(), address.as_str()))?;
            }
        }
        Ok(())
    }

    /// The addresses on a ground that were last checked before `time`.
    pub(crate) fn addresses(&self, ground: Ground, time: Timestamp) -> Result<Vec<FeedAddress>> {
        let select = "SELECT address FROM grounds WHERE kind = ? AND checked < ?";
        self.address_list(select, (ground.name(), time.0))
    }

    /// The feeds wanted here since `wanted`, whose home pages were not looked at since `checked`.
    pub(crate) fn unsurveyed(
        &self,
        wanted: Timestamp,
        checked: Timestamp,
    ) -> Result<Vec<FeedAddress>> {
        let select = "SELECT address FROM feeds WHERE followed AND wanted_at > ? AND NOT EXISTS
            (SELECT * FROM grounds WHERE kind = 'home' AND address = feeds.address AND checked >= ?)";
        let mut addresses = self.address_list(select, (wanted.0, checked.0))?;
        addresses.retain(|address| !address.is_private());
        Ok(addresses)
    }

    /// Notes a check. `verdict` is `None` if it told nothing, and else the feed to list, if any.
    pub(crate) fn note_check(
        &self,
        ground: Ground,
        address: &FeedAddress,
        verdict: Option<Option<FeedId>>,
        time: Timestamp,
    ) -> Result<()> {
        let mut put = self.0.prepare_cached(
            "INSERT INTO grounds VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO UPDATE SET feed = iif(?5, ?3, feed), checked = ?4",
        )?;
        let feed = verdict.flatten().map(|feed| feed.0);
        put.execute((ground.name(), address.as_str(), feed, time.0, verdict.is_some()))?;
        Ok(())
    }

    /// Lists the feeds that have a ground and have been read, and no others. Gives them all.
    pub(crate) fn settle_listings(&self) -> Result<Vec<FeedAddress>> {
        self.0.execute_batch(
            "DELETE FROM grounds WHERE kind = 'home' AND address NOT IN (SELECT address FROM feeds);
             DELETE FROM listings WHERE feed NOT IN (SELECT feed FROM grounds WHERE feed NOT NULL);
             INSERT INTO listings SELECT DISTINCT feed FROM grounds JOIN descriptions USING (feed)
                WHERE feed IN (SELECT id FROM feeds) AND feed NOT IN listings;",
        )?;
        self.address_list("SELECT address FROM listings JOIN feeds ON id = feed", ())
    }

    /// The feeds that this relay lists on no other member's word.
    pub(crate) fn own_listings(&self) -> Result<HashSet<FeedId>> {
        let select = "SELECT feed FROM grounds WHERE kind != 'cluster' AND feed IN listings";
        let mut query = self.0.prepare_cached(select)?;
        Ok(query.query_map((), |row| row.get(0).map(FeedId))?.collect::<Result<_, _>>()?)
    }

    pub(crate) fn unlist(&self, feed: FeedId) -> Result<()> {
        self.0.execute("DELETE FROM grounds WHERE feed = ?", [feed.0])?;
        self.0.execute("DELETE FROM listings WHERE feed = ?", [feed.0])?;
        Ok(())
    }

    pub(crate) fn is_listed(&self, feed: FeedId) -> Result<bool> {
        Ok(self.0.prepare_cached("SELECT * FROM listings WHERE feed = ?")?.exists([feed.0])?)
    }

    pub(super) fn address_list(
        &self,
        select: &str,
        values: impl rusqlite::Params,
    ) -> Result<Vec<FeedAddress>> {
        let address = |row: &rusqlite::Row| Ok(FeedAddress::from_url(row.get_ref(0)?.as_str()?)?);
        self.0.prepare_cached(select)?.query_and_then(values, address)?.collect()
    }
}
