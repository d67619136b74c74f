//! Who follows what, what is published when, and how far apart the nodes are.

use std::time::Duration;

use rand::{
    Rng, RngExt, SeedableRng,
    rngs::StdRng,
    seq::{IndexedRandom, index},
};

pub(crate) const READERS: usize = 50;
/// The node that publishes. It is numbered after the readers.
pub(crate) const RELAY: usize = READERS;
pub(crate) const FEEDS: usize = 70;
const FOLLOWED: usize = 20;
/// Three hours' worth, when the feed of rank `k` publishes `500 / k` entries a day.
pub(crate) const ENTRIES: usize = 300;
const SEALED_BYTES: usize = 2000;
/// Time for links and meshes to form before the first entry. What is sent in it counts.
pub(crate) const WARM_UP: Duration = Duration::from_secs(15);

pub(crate) struct Workload {
    pub(crate) seed: u64,
    /// Each reader's feeds.
    pub(crate) follows: Vec<Vec<usize>>,
    /// Oldest first.
    pub(crate) entries: Vec<Entry>,
    /// For each node, the one-way delay to each node before it.
    delays: Vec<Vec<Duration>>,
}

pub(crate) struct Entry {
    /// From the start of the run.
    pub(crate) at: Duration,
    pub(crate) feed: usize,
    /// Random bytes, which is all that a sealed record is to those who carry it.
    pub(crate) sealed: Vec<u8>,
}

impl Workload {
    /// The entries fall at random within `period`, after the warm-up.
    pub(crate) fn new(seed: u64, period: Duration) -> Self {
        let mut rng = StdRng::seed_from_u64(seed);
        let follows =
            (0..READERS).map(|_| index::sample(&mut rng, FEEDS, FOLLOWED).into_vec()).collect();
        let feeds: Vec<_> = (0..FEEDS).collect();
        let mut entries: Vec<_> = (0..ENTRIES)
            .map(|_| {
                let feed = feeds.choose_weighted(&mut rng, |&feed| 1.0 / (feed + 1) as f64);
                let feed = *feed.expect("every weight is positive");
                let mut sealed = vec![0; SEALED_BYTES];
                rng.fill_bytes(&mut sealed);
                Entry { at: WARM_UP + period.mul_f64(rng.random()), feed, sealed }
            })
            .collect();
        entries.sort_by_key(|entry| entry.at);
        let mut delay = || Duration::from_millis(rng.random_range(10..=150));
        let delays = (0..=RELAY).map(|node| (0..node).map(|_| delay()).collect()).collect();
        Self { seed, follows, entries, delays }
    }

    pub(crate) fn followers(&self, feed: usize) -> impl Iterator<Item = usize> {
        (0..READERS).filter(move |&reader| self.follows[reader].contains(&feed))
    }

    pub(crate) fn delay(&self, a: usize, b: usize) -> Duration {
        self.delays[a.max(b)][a.min(b)]
    }
}
