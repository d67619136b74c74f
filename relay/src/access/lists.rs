//! The feeds that the operator has allowed or blocked.

use anyhow::Result;
use feedex_fetch::Places;
use feedex_protocol::FeedAddress;
use tracing::info;
use url::Url;

use super::AccessOptions;
use crate::{
    poller::{Refusal, Topic},
    store::{Db, Store},
};

#[derive(Clone)]
pub(crate) struct Lists {
    allowed: Places,
    blocked: Places,
}

impl Lists {
    pub(crate) fn new(options: &AccessOptions) -> Self {
        let allowed = Places::new(&options.allow_host, &options.allow_feed);
        Self { allowed, blocked: options.blocklist() }
    }

    /// A topic holds only entries of feeds that have passed already.
    pub(crate) fn check(&self, address: &FeedAddress) -> Result<(), Refusal> {
        if self.is_empty() || Topic::at(address).is_some() {
            return Ok(());
        }
        match Url::parse(address.as_str()) {
            Ok(url) if self.blocked.contains(&url) => Err(Refusal::Blocked),
            Ok(url) if self.allowed.is_empty() || self.allowed.contains(&url) => Ok(()),
            _ => Err(Refusal::NotAllowed),
        }
    }

    /// Erases the feeds that are blocked, and stops following those that are not allowed.
    pub(crate) async fn enforce(self, store: &Store) -> Result<()> {
        if !self.is_empty() {
            store.erase(move |db| self.sift(db)).await?;
        }
        Ok(())
    }

    fn sift(&self, db: &Db) -> Result<()> {
        let (addresses, mut was_listed) = (db.feed_addresses()?, false);
        for address in &addresses {
            match self.check(address) {
                Ok(()) => {}
                Err(Refusal::Blocked) => {
                    info!(host = address.host(), "erasing a blocked feed");
                    was_listed |= db.is_listed(address.id())?;
                    db.purge(address.id())?;
                }
                Err(_) => {
                    db.set_followed(address.id(), false)?;
                    db.unlist(address.id())?;
                }
            }
        }
        // Topics hold copies of listed entries, and each is made again when it is next wanted.
        let mut topics = addresses.iter().filter(|it| was_listed && Topic::at(it).is_some());
        topics.try_for_each(|topic| db.purge(topic.id()))
    }

    fn is_empty(&self) -> bool {
        self.allowed.is_empty() && self.blocked.is_empty()
    }
}
