//! Fetches each wanted feed, once however many follow it.
//!
//! Every followed feed has one task, which alone fetches it and signs its bundles.

mod advice;
mod changes;
mod fetcher;
mod lanes;
mod pace;
mod poll;
mod task;
mod websub;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use feedex_protocol::{Bucket, FeedAddress, FeedId, FeedStatus, Rate, Timestamp};
use tokio::sync::{Semaphore, mpsc, oneshot, watch};

use self::{
    fetcher::{Fetcher, Standing},
    task::Task,
    websub::Push,
};
use crate::{
    Config, clock,
    federation::Federation,
    keys::Keys,
    overlay::Overlay,
    store::{Lease, Store},
};

/// Feeds that one relay follows at once.
const MAX_FEEDS: usize = 100_000;
/// The minutes' worth of new feeds that may come at once, as when a reader imports a list.
const NEW_FEEDS_BURST: u64 = 5;
/// Commands that may wait for one task. Further senders wait for room.
const COMMANDS: usize = 8;

pub(crate) struct Poller {
    pub(crate) config: Config,
    keys: Arc<Keys>,
    store: Store,
    overlay: Arc<Overlay>,
    federation: Federation,
    fetcher: Fetcher,
    pushes: Arc<Semaphore>,
    feeds: Mutex<HashMap<FeedId, Followed>>,
    new_feeds: Mutex<Bucket>,
}

/// The handle on a feed's task.
struct Followed {
    wanted_at: Timestamp,
    vitals: watch::Sender<Vitals>,
    lease: watch::Sender<Option<Lease>>,
    commands: mpsc::Sender<Command>,
}

/// How the fetching of a feed is going.
#[derive(Debug, Default, Clone)]
pub(crate) struct Vitals {
    /// `None` until there has been a fetch.
    pub(crate) status: Option<FeedStatus>,
    pub(crate) http_status: Option<u16>,
    pub(crate) fetched_at: Option<Timestamp>,
    /// `None` for a feed that has moved or is gone.
    pub(crate) due: Option<Timestamp>,
    pub(crate) moved_to: Option<FeedAddress>,
    pub(crate) is_pushed: bool,
}

enum Command {
    /// Fetch now, although the feed had moved.
    Revive,
    /// Fetch now, unless a fetch is too near this time.
    Refresh(Timestamp, oneshot::Sender<Vitals>),
    /// Fetch at least this often, for a while.
    Wish(Duration, oneshot::Sender<Vitals>),
    Push(Box<Push>),
}

/// Why the relay will not take up a feed just now.
#[derive(Debug, Clone, Copy, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("The relay already follows as many feeds as it can ({MAX_FEEDS}).")]
    Full,
    #[error("The relay is being given new feeds too quickly. It will take more in a minute.")]
    TooFast,
}

impl Poller {
    pub(crate) fn new(
        config: Config,
        contact: &str,
        keys: Arc<Keys>,
        store: Store,
        overlay: Arc<Overlay>,
        federation: Federation,
    ) -> anyhow::Result<Self> {
        let fetcher = Fetcher::new(&config, contact)?;
        let amount = config.new_feeds_per_minute.into();
        let rate = Rate { amount, per: Duration::from_secs(60), burst: NEW_FEEDS_BURST * amount };
        let (feeds, new_feeds) = (Mutex::default(), Mutex::new(Bucket::new(rate)));
        let pushes = Arc::new(Semaphore::new(websub::PUSHES));
        Ok(Self { config, keys, store, overlay, federation, fetcher, pushes, feeds, new_feeds })
    }

    /// Takes up the feeds that were followed before a restart.
    pub(crate) async fn resume(self: &Arc<Self>) -> anyhow::Result<()> {
        for (address, wanted_at) in self.store.read(|db| db.followed()).await? {
            self.feeds().insert(address.id(), self.start(address, wanted_at));
        }
        Ok(())
    }

    /// Follows a feed, if it is not followed already, and gives a watch on it.
    pub(crate) fn follow(
        self: &Arc<Self>,
        address: FeedAddress,
    ) -> Result<watch::Receiver<Vitals>, Refusal> {
        let (feed, mut feeds) = (address.id(), self.feeds());
        if !feeds.contains_key(&feed) {
            if feeds.len() >= MAX_FEEDS {
                return Err(Refusal::Full);
            }
            if !self.new_feeds.lock().expect("nothing panics under this lock").admit(clock::now()) {
                return Err(Refusal::TooFast);
            }
        }
        let followed = feeds.entry(feed).or_insert_with(|| self.start(address, clock::wall()));
        followed.wanted_at = clock::wall();
        Ok(followed.vitals.subscribe())
    }

    /// Has a followed feed fetched, unless it was within `--min-interval` before `asked`.
    pub(crate) async fn refresh(&self, feed: FeedId, asked: Timestamp) -> Option<Vitals> {
        let (done, vitals) = oneshot::channel();
        self.command(feed, Command::Refresh(asked, done)).await;
        vitals.await.ok()
    }

    /// Has a followed feed fetched at least this often, as far as the bounds and its publisher allow.
    pub(crate) async fn wish(&self, feed: FeedId, interval: Duration) -> Option<Vitals> {
        let (done, vitals) = oneshot::channel();
        self.command(feed, Command::Wish(interval, done)).await;
        vitals.await.ok()
    }

    /// Makes a request that is not for a feed, in its turn among those that are.
    pub(crate) async fn politely<T>(
        &self,
        host: &str,
        request: impl Future<Output = Result<T, feedex_fetch::Error>>,
    ) -> anyhow::Result<T> {
        Ok(self.fetcher.politely(host, Standing::Doubtful, request).await?.0)
    }

    fn start(self: &Arc<Self>, address: FeedAddress, wanted_at: Timestamp) -> Followed {
        let (commands, inbox) = mpsc::channel(COMMANDS);
        let (vitals, lease) = (watch::Sender::default(), watch::Sender::default());
        tokio::spawn(Task::run(self.clone(), address, vitals.clone(), lease.clone(), inbox));
        Followed { wanted_at, vitals, lease, commands }
    }

    /// When the feed was last wanted or, if that was more than `linger` ago, forgets it.
    fn keep(&self, feed: FeedId, linger: Duration) -> Option<Timestamp> {
        let now = clock::wall();
        let mut feeds = self.feeds();
        let followed = feeds.get_mut(&feed)?;
        if self.overlay.followers(feed) > 0 || followed.vitals.receiver_count() > 0 {
            followed.wanted_at = now;
        } else if followed.wanted_at + linger <= now {
            feeds.remove(&feed);
            return None;
        }
        Some(followed.wanted_at)
    }

    fn commands(&self, feed: FeedId) -> Option<mpsc::Sender<Command>> {
        self.feeds().get(&feed).map(|followed| followed.commands.clone())
    }

    /// A feed that is not followed ignores it.
    async fn command(&self, feed: FeedId, command: Command) {
        if let Some(commands) = self.commands(feed) {
            let _ = commands.send(command).await;
        }
    }

    fn feeds(&self) -> MutexGuard<'_, HashMap<FeedId, Followed>> {
        self.feeds.lock().expect("nothing panics under this lock")
    }
}
