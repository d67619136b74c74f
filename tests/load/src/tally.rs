//! What has been published, and who has had it.

use std::{
    collections::HashSet,
    mem,
    sync::{Mutex, MutexGuard},
    time::{Duration, Instant},
};

use feedex_protocol::peer::Via;

pub(crate) struct Tally(Mutex<State>);

#[derive(Default)]
struct State {
    /// By the number that is each one's title.
    entries: Vec<Published>,
    /// By feed.
    followers: Vec<usize>,
    linked: usize,
    doubled: usize,
    window: Window,
}

struct Published {
    feed: usize,
    fetched: Option<Instant>,
    holders: HashSet<usize>,
}

/// What has happened since the last one was taken.
#[derive(Default)]
pub(crate) struct Window {
    pub(crate) drops: usize,
    delays: Vec<Duration>,
    by_neighbours: usize,
}

pub(crate) struct Report {
    pub(crate) entries: usize,
    pub(crate) deliveries: usize,
    pub(crate) lost: usize,
    pub(crate) doubled: usize,
}

impl Tally {
    pub(crate) fn new(feeds: usize) -> Self {
        Self(Mutex::new(State { followers: vec![0; feeds], ..State::default() }))
    }

    /// A new client is owed every entry of its feeds, old and new.
    pub(crate) fn follow(&self, feeds: &[usize]) {
        let mut state = self.lock();
        feeds.iter().for_each(|&feed| state.followers[feed] += 1);
    }

    /// Gives the entry's number.
    pub(crate) fn publish(&self, feed: usize) -> usize {
        let mut state = self.lock();
        state.entries.push(Published { feed, fetched: None, holders: HashSet::new() });
        state.entries.len() - 1
    }

    pub(crate) fn fetch(&self, entry: usize) {
        self.lock().entries[entry].fetched.get_or_insert_with(Instant::now);
    }

    pub(crate) fn deliver(&self, entry: usize, client: usize, via: Via) {
        let State { entries, doubled, window, .. } = &mut *self.lock();
        *doubled += usize::from(!entries[entry].holders.insert(client));
        window.delays.extend(entries[entry].fetched.map(|fetched| fetched.elapsed()));
        window.by_neighbours += usize::from(via == Via::Neighbour);
    }

    pub(crate) fn link(&self) {
        self.lock().linked += 1;
    }

    pub(crate) fn unlink(&self) {
        let mut state = self.lock();
        state.linked -= 1;
        state.window.drops += 1;
    }

    /// Clients that the relay has welcomed, and that have not seen it go.
    pub(crate) fn linked(&self) -> usize {
        self.lock().linked
    }

    pub(crate) fn published(&self) -> usize {
        self.lock().entries.len()
    }

    /// The deliveries of the first `entries` that have yet to happen.
    pub(crate) fn owed(&self, entries: usize) -> usize {
        let state = self.lock();
        let owed = |entry: &Published| state.followers[entry.feed] - entry.holders.len();
        state.entries[..entries].iter().map(owed).sum()
    }

    pub(crate) fn take_window(&self) -> Window {
        let mut window = mem::take(&mut self.lock().window);
        window.delays.sort_unstable();
        window
    }

    pub(crate) fn report(&self) -> Report {
        let entries = self.published();
        let (lost, state) = (self.owed(entries), self.lock());
        let deliveries = state.entries.iter().map(|entry| entry.holders.len()).sum();
        Report { entries, deliveries, lost, doubled: state.doubled }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("nothing panics under this lock")
    }
}

impl Window {
    pub(crate) fn percentile(&self, rank: usize) -> Duration {
        self.delays.get(self.delays.len() * rank / 100).copied().unwrap_or_default()
    }

    pub(crate) fn neighbour_share(&self) -> f64 {
        self.by_neighbours as f64 / self.delays.len() as f64
    }
}
