//! Fetches each wanted feed, once however many follow it.
//!
//! Every followed feed has one task, which alone fetches it and signs its bundles.

mod advice;
mod changes;
mod duty;
mod fetcher;
mod lanes;
mod pace;
mod poll;
mod task;
mod topic;
mod websub;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use feedex_directory::Topics;
use feedex_protocol::{Bucket, FeedAddress, FeedId, FeedStatus, Rate, Timestamp};
use tokio::sync::{Semaphore, mpsc, oneshot, watch};

pub(crate) use self::topic::Topic;
use self::{
    fetcher::{Fetcher, Standing},
    task::Task,
    websub::Push,
};
use crate::{
    Config,
    access::Lists,
    clock,
    federation::Federation,
    keys::Keys,
    overlay::Overlay,
    store::{Lease, Listed, Store},
};

/// Feeds that one relay follows at once.
const MAX_FEEDS: usize = 100_000;
/// The minutes' worth of new feeds that may come at once, as when a reader imports a list.
const NEW_FEEDS_BURST: u64 = 5;
/// A site's address may redirect, name a feed, and that feed may have moved.
const MAX_HOPS: usize = 4;
/// Commands that may wait for one task. Further senders wait for room.
const COMMANDS: usize = 8;

pub(crate) struct Poller {
    pub(crate) config: Config,
    pub(crate) lists: Lists,
    keys: Arc<Keys>,
    store: Store,
    overlay: Arc<Overlay>,
    federation: Federation,
    fetcher: Fetcher,
    pushes: Arc<Semaphore>,
    feeds: Mutex<HashMap<FeedId, Followed>>,
    topics: Mutex<Topics<FeedId>>,
    new_feeds: Mutex<Bucket>,
}

/// The handle on a feed's task.
struct Followed {
    address: FeedAddress,
    wanted_at: Timestamp,
    /// Its readers at other members, if it is fetched for them.
    subscribers_elsewhere: Option<u32>,
    /// Whether another member lists it, so that the directory here has it too.
    is_listed_elsewhere: bool,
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
    /// Whether another relay could fetch it in this one's place.
    is_shared: bool,
    wish: Option<Duration>,
}

impl Vitals {
    fn leads_to(&self) -> Option<&FeedAddress> {
        match &self.status {
            Some(FeedStatus::Elsewhere(next)) => Some(next),
            _ => self.moved_to.as_ref(),
        }
    }
}

enum Command {
    /// Fetch now, although the feed had moved.
    Revive,
    /// Fetch now, unless a fetch is too near this time.
    Refresh(Timestamp, oneshot::Sender<Vitals>),
    /// Fetch at least this often, for a while.
    Wish(Duration, oneshot::Sender<Vitals>),
    Push(Box<Push>),
    Matches(Vec<Listed>),
}

/// Why the relay will not take up a feed.
#[derive(Debug, Clone, Copy, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("The relay already follows as many feeds as it can ({MAX_FEEDS}).")]
    Full,
    #[error("The relay is being given new feeds too quickly. It will take more in a minute.")]
    TooFast,
    #[error("Your address has given the relay as many new feeds as it takes from one in a week.")]
    OverShare,
    #[error("The relay's operator has blocked this feed.")]
    Blocked,
    #[error("The relay carries only the feeds that its operator has allowed.")]
    NotAllowed,
    #[error("The token is not for this feed.")]
    OutOfScope,
}

impl Refusal {
    /// Whether only the operator can lift it.
    pub(crate) fn is_final(self) -> bool {
        matches!(self, Self::Blocked | Self::NotAllowed | Self::OutOfScope)
    }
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
        let ((feeds, topics), new_feeds) = (Default::default(), Mutex::new(Bucket::new(rate)));
        let pushes = Arc::new(Semaphore::new(websub::PUSHES));
        Ok(Self {
            lists: Lists::new(&config.access),
            config,
            keys,
            store,
            overlay,
            federation,
            fetcher,
            pushes,
            feeds,
            topics,
            new_feeds,
        })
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
            self.lists.check(&address)?;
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

    pub(crate) fn follows(&self, feed: FeedId) -> bool {
        self.feeds().contains_key(&feed)
    }

    /// A feed, and then each that it is known to lead to.
    pub(crate) fn trail(&self, feed: FeedId) -> Vec<FeedId> {
        let feeds = self.feeds();
        let next = |feed: &FeedId| Some(feeds.get(feed)?.vitals.borrow().leads_to()?.id());
        std::iter::successors(Some(feed), next).take(MAX_HOPS).collect()
    }

    /// Gives `look` the address and the vitals of each followed feed.
    pub(crate) fn survey(&self, mut look: impl FnMut(&FeedAddress, &Vitals)) {
        self.feeds().values().for_each(|feed| look(&feed.address, &feed.vitals.borrow()));
    }

    /// Follows `address` to the feed that it leads to, and waits until that has been fetched once.
    /// Gives `None` if it leads on without end.
    pub(crate) async fn resolve(
        self: &Arc<Self>,
        mut address: FeedAddress,
    ) -> Result<Option<(FeedAddress, Vitals)>, Refusal> {
        for _ in 0..MAX_HOPS {
            let mut watch = self.follow(address.clone())?;
            let vitals = watch.wait_for(|vitals| vitals.status.is_some()).await;
            let vitals = vitals.expect("a feed that is watched stays followed").clone();
            match vitals.leads_to() {
                Some(next) => address = next.clone(),
                None => return Ok(Some((address, vitals))),
            }
        }
        Ok(None)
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
        if let Some(Ok(topic)) = Topic::at(&address) {
            self.topics().insert(address.id(), topic.query);
        }
        let (commands, inbox) = mpsc::channel(COMMANDS);
        let (vitals, lease) = (watch::Sender::default(), watch::Sender::default());
        tokio::spawn(Task::run(
            self.clone(),
            address.clone(),
            vitals.clone(),
            lease.clone(),
            inbox,
        ));
        Followed {
            address,
            wanted_at,
            subscribers_elsewhere: None,
            is_listed_elsewhere: false,
            vitals,
            lease,
            commands,
        }
    }

    /// When the feed was last wanted or, if that was more than `linger` ago, forgets it.
    fn keep(&self, feed: FeedId, linger: Duration) -> Option<Timestamp> {
        let now = clock::wall();
        let mut feeds = self.feeds();
        let followed = feeds.get_mut(&feed)?;
        if self.overlay.followers(feed) > 0 || followed.vitals.receiver_count() > 0 {
            followed.wanted_at = now;
        } else if followed.wanted_at + linger <= now && !followed.is_for_others() {
            if let Some(Ok(topic)) = Topic::at(&followed.address) {
                self.topics().remove(feed, &topic.query);
            }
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

    fn topics(&self) -> MutexGuard<'_, Topics<FeedId>> {
        self.topics.lock().expect("nothing panics under this lock")
    }

    fn feeds(&self) -> MutexGuard<'_, HashMap<FeedId, Followed>> {
        self.feeds.lock().expect("nothing panics under this lock")
    }
}
