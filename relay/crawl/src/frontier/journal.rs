//! What a robot has to tell: the changes that its cluster has yet to acknowledge, and feeds.

use std::path::Path;

use anyhow::Result;
use rusqlite::Connection;
use url::Url;

use super::{FILE, Frontier};
use crate::Change;

/// A batch ends with the change that takes it past this.
const BATCH_BYTES: usize = 1 << 20;

impl Frontier {
    pub(crate) fn journal(&self, change: &Change) -> Result<()> {
        self.run("INSERT INTO journal (change) VALUES (?)", [postcard::to_stdvec(change)?])
            .map(drop)
    }

    pub(crate) fn changes(&self, limit: usize) -> Result<(Vec<Change>, u64)> {
        let mut statement = self.db.prepare_cached("SELECT * FROM journal ORDER BY cursor")?;
        let mut rows = statement.query([])?;
        let (mut changes, mut cursor, mut bytes) = (Vec::new(), 0, 0);
        while changes.len() < limit
            && bytes < BATCH_BYTES
            && let Some(row) = rows.next()?
        {
            let change = row.get_ref(1)?.as_blob()?;
            changes.push(postcard::from_bytes(change)?);
            (cursor, bytes) = (row.get(0)?, bytes + change.len());
        }
        Ok((changes, cursor))
    }

    pub(crate) fn acknowledge(&self, cursor: u64) -> Result<()> {
        self.run("DELETE FROM journal WHERE cursor <= ?", [cursor.cast_signed()]).map(drop)
    }

    /// Says whether the feed is new.
    pub(crate) fn add_feed(&self, url: &Url, found_on: &Url) -> Result<bool> {
        let row = [url.as_str(), found_on.as_str()];
        Ok(self.run("INSERT OR IGNORE INTO feeds VALUES (?, ?)", row)? > 0)
    }

    pub(crate) fn feeds(&self, after: Option<&Url>, limit: usize) -> Result<Vec<Url>> {
        feeds(&self.db, after, limit)
    }
}

/// Up to `limit` of the feeds ever found in a data folder, whether or not a robot is running there.
pub fn feeds_in(folder: &Path, limit: usize) -> Result<Vec<Url>> {
    let path = folder.join(FILE);
    if path.exists() { feeds(&Connection::open(path)?, None, limit) } else { Ok(Vec::new()) }
}

fn feeds(db: &Connection, after: Option<&Url>, limit: usize) -> Result<Vec<Url>> {
    let mut select =
        db.prepare_cached("SELECT url FROM feeds WHERE url > ? ORDER BY url LIMIT ?")?;
    let params = (after.map_or("", Url::as_str), limit);
    select.query_and_then(params, |row| Ok(row.get_ref(0)?.as_str()?.parse()?))?.collect()
}
