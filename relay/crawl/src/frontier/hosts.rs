//! What is kept of each host, so that one that is not being crawled takes no memory.

use anyhow::Result;

use super::Frontier;
use crate::{Host, Page};

/// Counts of a host's pages.
#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct Tally {
    pub(crate) known: u64,
    pub(crate) visited: u64,
    /// Those whose latest visit made a request.
    pub(crate) requested: u64,
}

impl Frontier {
    pub(crate) fn tally(&self, host: &Host) -> Result<Tally> {
        let sql = "SELECT known, visited, requested FROM hosts WHERE host = ?";
        let row = self.row(sql, [host.as_str()], |row| row.try_into())?;
        let (known, visited, requested) = row.unwrap_or_default();
        Ok(Tally { known, visited, requested })
    }

    /// Keeps the tally in step with a page that changes.
    pub(super) fn count(&self, host: &Host, old: Option<&Page>, new: &Page) -> Result<()> {
        let counts = |page: Option<&Page>| {
            let visit = page.and_then(|page| page.visit.as_ref());
            let requested = visit.is_some_and(|visit| visit.outcome.was_requested());
            [page.is_some(), visit.is_some(), requested].map(i8::from)
        };
        let (old, new) = (counts(old), counts(Some(new)));
        let sql = "INSERT INTO hosts (host, known, visited, requested) VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT DO UPDATE
                   SET known = known + ?2, visited = visited + ?3, requested = requested + ?4";
        self.run(sql, (host.as_str(), new[0] - old[0], new[1] - old[1], new[2] - old[2])).map(drop)
    }

    pub(crate) fn memo(&self, host: &Host) -> Result<Vec<u8>> {
        let sql = "SELECT memo FROM memos WHERE host = ?";
        Ok(self.row(sql, [host.as_str()], |row| row.get(0))?.unwrap_or_default())
    }

    pub(crate) fn set_memo(&self, host: &Host, memo: &[u8]) -> Result<()> {
        self.run("REPLACE INTO memos VALUES (?, ?)", (host.as_str(), memo)).map(drop)
    }

    pub(crate) fn has_released(&self, host: &Host, ticket: u64) -> Result<bool> {
        let sql = "SELECT 1 FROM hosts WHERE host = ? AND released_ticket = ?";
        Ok(self.row(sql, (host.as_str(), ticket.cast_signed()), |_| Ok(()))?.is_some())
    }

    pub(crate) fn set_released(&self, host: &Host, ticket: u64) -> Result<()> {
        let sql = "INSERT INTO hosts (host, released_ticket) VALUES (?1, ?2)
                   ON CONFLICT DO UPDATE SET released_ticket = ?2";
        self.run(sql, (host.as_str(), ticket.cast_signed())).map(drop)
    }

    /// The first `limit` hosts whose names sort after `after`.
    pub(crate) fn hosts(&self, after: Option<&Host>, limit: usize) -> Result<Vec<Host>> {
        let sql = "SELECT host FROM hosts WHERE host > ? ORDER BY host LIMIT ?";
        self.list(sql, (after.map_or("", Host::as_str), limit))
    }

    pub(crate) fn waiting_hosts(&self, limit: usize) -> Result<Vec<Host>> {
        self.list("SELECT host FROM hosts WHERE waiting LIMIT ?", [limit])
    }

    pub(crate) fn set_waiting(&self, host: &Host, waiting: bool) -> Result<()> {
        let sql = "UPDATE hosts SET waiting = ?2 WHERE host = ?1 AND waiting != ?2";
        self.run(sql, (host.as_str(), waiting)).map(drop)
    }

    fn list(&self, sql: &str, params: impl rusqlite::Params) -> Result<Vec<Host>> {
        let mut statement = self.db.prepare_cached(sql)?;
        statement.query_and_then(params, |row| row.get_ref(0)?.as_str()?.parse())?.collect()
    }
}
