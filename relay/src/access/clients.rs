//! What each address may take: connections, bytes and new feeds.

use std::{
    collections::HashMap,
    convert::Infallible,
    net::IpAddr,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use feedex_protocol::{Bucket, Rate};
use ipnet::{IpNet, Ipv6Net};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tracing::info;

use super::AccessOptions;
use crate::clock;

/// Open files that are left for fetches, the store and other relays, unless that is over a quarter.
const OTHER_FILES: u64 = 2048;
/// Clients that are remembered while they have no connection.
const REMEMBERED: usize = 100_000;
const SWEEP: Duration = Duration::from_secs(60);
const MINUTES_AT_ONCE: u64 = 5;

pub(crate) struct Clients {
    proxies: Vec<IpNet>,
    unlimited: Vec<IpNet>,
    connections: u32,
    bytes: Rate,
    feeds: Rate,
    capacity: usize,
    places: Arc<Semaphore>,
    accounts: Mutex<HashMap<IpAddr, Arc<Account>>>,
    refusals: Arc<AtomicU64>,
}

/// The map holds one reference to it, and each [`Visit`] another.
struct Account {
    bytes: Mutex<Bucket>,
    feeds: Mutex<Bucket>,
    refusals: Arc<AtomicU64>,
}

/// What the clones of a seat share, so that they count once.
struct Visit(Arc<Account>);

/// One connection of one client. It counts until every clone has been dropped.
#[derive(Clone)]
pub(crate) struct Seat {
    /// `None` for a client without limits.
    visit: Option<Arc<Visit>>,
    place: Arc<OwnedSemaphorePermit>,
    is_proxy: bool,
}

/// Why a client is turned away for now.
#[derive(Debug, Clone, Copy, thiserror::Error)]
pub(crate) enum Excess {
    #[error("The relay has as many connections as it can hold.")]
    Full,
    #[error("Your address has too many connections to the relay.")]
    Connections,
    #[error("Your address has taken too much from the relay. Try again in a minute.")]
    Bytes,
}

impl Clients {
    pub(crate) fn new(options: &AccessOptions) -> Self {
        let files = rlimit::increase_nofile_limit(u64::MAX).unwrap_or(u64::MAX);
        let wanted = options.max_connections.into();
        let capacity = (files - OTHER_FILES.min(files / 4)).min(wanted);
        if capacity < wanted {
            info!(connections = capacity, files, "the limit on open files caps connections");
        }
        let (minute, week) = (Duration::from_secs(60), Duration::from_secs(7 * 24 * 3600));
        let bytes = u64::from(options.client_megabytes) * 1_000_000;
        let feeds = options.client_feeds.into();
        Self {
            proxies: options.trusted_proxy.clone(),
            unlimited: options.unlimited.clone(),
            connections: options.client_connections,
            bytes: Rate { amount: bytes, per: minute, burst: MINUTES_AT_ONCE * bytes },
            feeds: Rate { amount: feeds, per: week, burst: feeds },
            capacity: capacity as usize,
            places: Arc::new(Semaphore::new(capacity as usize)),
            accounts: Mutex::default(),
            refusals: Arc::default(),
        }
    }

    /// Admits a new connection.
    pub(crate) fn seat(&self, from: IpAddr) -> Result<Seat, Excess> {
        let place = self.places.clone().try_acquire_owned();
        let place = Arc::new(place.map_err(|_| refuse(&self.refusals, Excess::Full))?);
        let is_proxy = holds(&self.proxies, from);
        let visit = if is_proxy { None } else { self.visit(from)? };
        Ok(Seat { visit, place, is_proxy })
    }

    /// Admits one request on a proxy's connection. `hops` are the addresses that it came through,
    /// in order, of which only those that a trusted proxy added can be believed.
    pub(crate) fn forwarded<E: From<Excess>>(
        &self,
        proxy: &Seat,
        hops: impl DoubleEndedIterator<Item = Result<IpAddr, E>>,
    ) -> Result<Seat, E> {
        let client = hops.rev().find(|hop| !matches!(hop, Ok(ip) if holds(&self.proxies, *ip)));
        let visit = client.transpose()?.map_or(Ok(None), |client| self.visit(client))?;
        Ok(Seat { visit, place: proxy.place.clone(), is_proxy: false })
    }

    pub(crate) fn connections(&self) -> usize {
        self.capacity - self.places.available_permits()
    }

    /// How often a limit has turned a client away.
    pub(crate) fn refusals(&self) -> u64 {
        self.refusals.load(Ordering::Relaxed)
    }

    /// Forgets the clients that have left and owe nothing.
    pub(crate) async fn run(&self) -> Infallible {
        loop {
            tokio::time::sleep(SWEEP).await;
            let (now, mut accounts) = (clock::now(), lock(&self.accounts));
            let has_room = accounts.len() <= self.capacity + REMEMBERED;
            accounts.retain(|_, account| {
                let owes = lock(&account.bytes).room(now) < self.bytes.burst
                    || lock(&account.feeds).room(now) < self.feeds.burst;
                Arc::strong_count(account) > 1 || (owes && has_room)
            });
        }
    }

    fn visit(&self, from: IpAddr) -> Result<Option<Arc<Visit>>, Excess> {
        if holds(&self.unlimited, from) {
            return Ok(None);
        }
        // One subscriber commonly has a whole /64.
        let client = match from.to_canonical() {
            IpAddr::V6(ip) => Ipv6Net::new_assert(ip, 64).network().into(),
            ip => ip,
        };
        let mut accounts = lock(&self.accounts);
        let account = accounts.entry(client).or_insert_with(|| {
            let [bytes, feeds] = [self.bytes, self.feeds].map(|rate| Mutex::new(Bucket::new(rate)));
            Arc::new(Account { bytes, feeds, refusals: self.refusals.clone() })
        });
        if Arc::strong_count(account) > self.connections as usize {
            return Err(refuse(&self.refusals, Excess::Connections));
        }
        Ok(Some(Arc::new(Visit(account.clone()))))
    }
}

impl Seat {
    /// Whether its requests are other clients'.
    pub(crate) fn is_proxy(&self) -> bool {
        self.is_proxy
    }

    /// Spends `bytes` if the client has any left, so that nothing is too large ever to be had.
    pub(crate) fn spend(&self, bytes: usize) -> Result<(), Excess> {
        let Some(Visit(account)) = self.visit.as_deref() else { return Ok(()) };
        if !lock(&account.bytes).has_room(clock::now()) {
            return Err(refuse(&account.refusals, Excess::Bytes));
        }
        self.charge(bytes);
        Ok(())
    }

    /// Spends `bytes` on work that has been done already.
    pub(crate) fn charge(&self, bytes: usize) {
        if let Some(Visit(account)) = self.visit.as_deref() {
            lock(&account.bytes).spend(clock::now(), bytes as u64);
        }
    }

    /// Runs `follow` unless the client has had its share of new feeds, and counts a success.
    pub(super) fn add_feed<T, E>(
        &self,
        follow: impl FnOnce() -> Result<T, E>,
    ) -> Option<Result<T, E>> {
        let Some(Visit(account)) = self.visit.as_deref() else { return Some(follow()) };
        let (now, mut feeds) = (clock::now(), lock(&account.feeds));
        feeds.has_room(now).then(|| follow().inspect(|_| feeds.spend(now, 1)))
    }
}

fn holds(networks: &[IpNet], ip: IpAddr) -> bool {
    networks.iter().any(|network| network.contains(&ip.to_canonical()))
}

fn refuse(refusals: &AtomicU64, excess: Excess) -> Excess {
    refusals.fetch_add(1, Ordering::Relaxed);
    excess
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under this lock")
}
