//! Fetches each wanted feed, once however many follow it.
//!
//! Every followed feed has one task, which alone fetches it and signs its bundles.

mod changes;
mod fetcher;
mod task;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use feedex_protocol::{FeedAddress, FeedId, FeedStatus, Timestamp};
use tokio::sync::{Notify, watch};

use self::{fetcher::Fetcher, task::Task};
use crate::{Config, clock, federation::Federation, keys::Keys, overlay::Overlay, store::Store};

/// How long a feed is followed after it was last wanted, so that a reader who is away misses nothing.
const LINGER: Duration = Duration::from_secs(30 * 24 * 3600);
/// Feeds that one relay follows at once.
const MAX_FEEDS: usize = 100_000;

pub(crate) struct Poller {
    config: Config,
    keys: Arc<Keys>,
    store: Store,
    overlay: Arc<Overlay>,
    federation: Federation,
    fetcher: Fetcher,
    feeds: Mutex<HashMap<FeedId, Followed>>,
}

/// The handle on a feed's task.
struct Followed {
    wanted_at: Timestamp,
    /// How the last fetch went, or `None` until there has been one.
    status: watch::Sender<Option<FeedStatus>>,
    wake: Arc<Notify>,
}

impl Poller {
    pub(crate) fn new(
        config: Config,
        keys: Arc<Keys>,
        store: Store,
        overlay: Arc<Overlay>,
        federation: Federation,
    ) -> anyhow::Result<Self> {
        let fetcher = Fetcher::new(&config)?;
        Ok(Self { config, keys, store, overlay, federation, fetcher, feeds: Mutex::default() })
    }

    /// Takes up the feeds that were followed before a restart.
    pub(crate) async fn resume(self: &Arc<Self>) -> anyhow::Result<()> {
        let since = clock::wall() - LINGER;
        for row in self.store.read(move |db| db.feeds_wanted_since(since)).await? {
            self.want(row.address, row.wanted_at);
        }
        Ok(())
    }

    /// Follows a feed, if it is not followed already, and gives a watch on its status.
    pub(crate) fn follow(
        self: &Arc<Self>,
        address: FeedAddress,
    ) -> watch::Receiver<Option<FeedStatus>> {
        self.want(address, clock::wall())
    }

    fn want(
        self: &Arc<Self>,
        address: FeedAddress,
        at: Timestamp,
    ) -> watch::Receiver<Option<FeedStatus>> {
        let mut feeds = self.feeds();
        if let Some(followed) = feeds.get_mut(&address.id()) {
            followed.wanted_at = at;
            return followed.status.subscribe();
        }
        if feeds.len() >= MAX_FEEDS {
            let refusal =
                format!("The relay already follows as many feeds as it can ({MAX_FEEDS}).");
            return watch::channel(Some(FeedStatus::Failed(refusal))).1;
        }
        let (status, statuses) = watch::channel(None);
        let wake = Arc::new(Notify::new());
        feeds.insert(
            address.id(),
            Followed { wanted_at: at, status: status.clone(), wake: wake.clone() },
        );
        tokio::spawn(Task::run(self.clone(), address, status, wake));
        statuses
    }

    /// When the feed was last wanted or, if that was more than `linger` ago, forgets it.
    fn keep(&self, feed: FeedId, linger: Duration) -> Option<Timestamp> {
        let now = clock::wall();
        let mut feeds = self.feeds();
        let followed = feeds.get_mut(&feed)?;
        if self.overlay.followers(feed) > 0 || followed.status.receiver_count() > 0 {
            followed.wanted_at = now;
        } else if followed.wanted_at + linger <= now {
            feeds.remove(&feed);
            return None;
        }
        Some(followed.wanted_at)
    }

    /// Has a feed's task fetch now, if there is one.
    fn wake(&self, feed: FeedId) {
        if let Some(followed) = self.feeds().get(&feed) {
            followed.wake.notify_one();
        }
    }

    fn feeds(&self) -> MutexGuard<'_, HashMap<FeedId, Followed>> {
        self.feeds.lock().expect("nothing panics under this lock")
    }
}
