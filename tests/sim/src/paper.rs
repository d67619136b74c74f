//! The experiment of the FeedEx paper: every node fetches its own feeds at one fixed interval.
//!
//! Here each node signs what it fetches, and one root vouches for them all. The relay only
//! introduces them, so nothing catches an entry that the mesh drops.

use std::time::Duration;

use feedex_protocol::{Instant, peer::Config};
use rand::{RngExt, SeedableRng};
use serde::Serialize;

use crate::{
    Rng, Workload,
    workload::{self, DOCUMENT_ENTRIES, Entry},
    world::{Delivery, Network, Tab, World},
};

/// The paper's nodes, feeds and hours.
pub const WORKLOAD: Workload =
    Workload { readers: 189, duration: Duration::from_secs(22 * 3600), ..Workload::BENCHMARK };

/// How long the last fetch has to spread.
const DRAIN: Duration = Duration::from_secs(60);

/// The same fetches, shared in three ways.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Report {
    /// Not at all.
    pub standalone: Reach,
    /// Through the overlay.
    pub exchange: Exchange,
    /// With every subscriber, at once and for nothing.
    pub instant: Reach,
}

/// How well entries reached their subscribers.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Reach {
    /// Seconds from publication to a subscriber, over the entries that got there.
    pub mean_lag_s: f64,
    /// The share that got there.
    pub coverage: f64,
}

/// What the overlay achieved, and what it cost.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Exchange {
    /// What it achieved.
    #[serde(flatten)]
    pub reach: Reach,
    /// Copies of an entry that travelled, for each that a subscriber did not have.
    pub copies_per_delivery: f64,
    /// Entries that some node fetched and a subscriber lacks, once for each such subscriber.
    pub missing: usize,
    /// Offers that a node receives in a minute: the paper's `check_did`.
    pub offers_per_minute: f64,
    /// Bundles that a node receives in a minute: the paper's `put_entries`.
    pub bundles_per_minute: f64,
}

/// When each node first had each entry.
struct Arrivals(Vec<Vec<Option<Instant>>>);

impl Arrivals {
    fn new(nodes: usize, entries: usize) -> Self {
        Self(vec![vec![None; entries]; nodes])
    }

    /// Tells whether the entry was new to the node.
    fn note(&mut self, node: usize, entry: usize, at: Instant) -> bool {
        let is_new = self.0[node][entry].is_none();
        self.0[node][entry].get_or_insert(at);
        is_new
    }

    /// Tells how many entries were new.
    fn note_all(&mut self, deliveries: Vec<Delivery>) -> usize {
        let mut new = 0;
        for Delivery { at, tab, bundle, .. } in deliveries {
            new += bundle.records().filter(|r| self.note(tab, workload::entry_of(r), at)).count();
        }
        new
    }

    fn count(&self) -> usize {
        self.0.iter().flatten().flatten().count()
    }

    fn reach(&self, entries: &[Entry], possible: usize) -> Reach {
        let pairs = self.0.iter().flat_map(|node| node.iter().zip(entries));
        let lag: Duration = pairs.filter_map(|(at, entry)| Some((*at)? - entry.published)).sum();
        let count = self.count() as f64;
        Reach { mean_lag_s: lag.as_secs_f64() / count, coverage: count / possible as f64 }
    }
}

/// Runs the experiment. Each node fetches each of its feeds at a phase of its own.
pub fn run(workload: &Workload, interval: Duration, seed: u64) -> Report {
    let mut rng = Rng::seed_from_u64(seed);
    let entries = workload.entries(&mut rng);
    let mut published = vec![Vec::new(); workload.feeds];
    entries.iter().enumerate().for_each(|(index, entry)| published[entry.feed].push(index));

    let (mut nodes, mut fetches) = (Vec::new(), Vec::new());
    let mut subscribers = vec![Vec::new(); workload.feeds];
    for node in 0..workload.readers {
        let feeds = workload.choose_feeds(&mut rng);
        for &feed in &feeds {
            subscribers[feed].push(node);
            let first = Instant::default() + interval.mul_f64(rng.random());
            let times = std::iter::successors(Some(first), |&at| Some(at + interval));
            fetches.extend(times.take_while(|&at| at < workload.end()).map(|at| (at, node, feed)));
        }
        nodes.push(Tab::new(feeds, Config::FULL, &mut rng));
    }
    fetches.sort_unstable();

    let signers: Vec<_> = nodes.iter().map(Tab::key).collect();
    let mut world = World::new(Network::new(seed), nodes, &signers, rng);
    (0..workload.readers).for_each(|node| world.open_tab(node));

    let [mut standalone, mut exchange, mut instant] =
        std::array::from_fn(|_| Arrivals::new(workload.readers, entries.len()));
    let mut delivered = 0;
    for (at, node, feed) in fetches {
        delivered += exchange.note_all(world.run_until(at));
        let so_far = published[feed].partition_point(|&entry| entries[entry].published <= at);
        let mut records = Vec::new();
        for &entry in &published[feed][so_far.saturating_sub(DOCUMENT_ENTRIES)..so_far] {
            standalone.note(node, entry, at);
            if instant.note(node, entry, at) {
                subscribers[feed].iter().for_each(|&other| _ = instant.note(other, entry, at));
            }
            if exchange.note(node, entry, at) {
                records.push(workload::record(entry));
            }
        }
        world.publish(node, workload::address(feed).id(), records);
    }
    delivered += exchange.note_all(world.run_until(workload.end() + DRAIN));

    let possible = entries.iter().map(|entry| subscribers[entry.feed].len()).sum();
    let node_minutes = workload.readers as f64 * workload.duration.as_secs_f64() / 60.0;
    let traffic = world.mesh_traffic;
    Report {
        standalone: standalone.reach(&entries, possible),
        exchange: Exchange {
            reach: exchange.reach(&entries, possible),
            copies_per_delivery: traffic.entries as f64 / delivered as f64,
            missing: instant.count() - exchange.count(),
            offers_per_minute: traffic.offers as f64 / node_minutes,
            bundles_per_minute: traffic.bundles as f64 / node_minutes,
        },
        instant: instant.reach(&entries, possible),
    }
}
