//! Searching for entries that only a few tabs still hold, and the relay does not.

use std::time::Duration;

use feedex_protocol::{Method, peer::Config};
use rand::{
    RngExt, SeedableRng,
    seq::{IndexedRandom, IteratorRandom},
};
use serde::Serialize;

use crate::{
    Rng, Sample, Workload, workload,
    world::{Network, Tab, World},
};

/// The time from one search to the next, and a wait that is longer than the last of them lasts.
const INTERVAL: Duration = Duration::from_millis(500);
const DRAIN: Duration = Duration::from_secs(10);

/// What to simulate.
#[derive(Debug, Clone, Copy)]
pub struct Scenario {
    /// The tabs and their feeds. Its duration is how long the mesh has had to grow.
    pub workload: Workload,
    /// How many of a feed's followers hold each entry.
    pub holders: usize,
    /// The searches for a rare entry, by each method. A tenth as many are for one common query.
    pub searches: usize,
    /// The entries that match that query.
    pub common_entries: usize,
}

impl Scenario {
    /// 1,000 tabs, of which 1% hold each entry. Most feeds have few followers, who tend to be
    /// neighbours, so a search that misses one holder is apt to miss them all.
    pub const RARE_FEEDS: Self = Self {
        workload: Workload {
            readers: 1000,
            duration: Duration::from_secs(3600),
            ..Workload::LONG_TAIL
        },
        holders: 10,
        searches: 200,
        common_entries: 100,
    };

    /// The same with tabs that have only just come, and have few neighbours.
    pub const YOUNG_MESH: Self = Self {
        workload: Workload { duration: Duration::from_secs(60), ..Self::RARE_FEEDS.workload },
        ..Self::RARE_FEEDS
    };
}

/// What came of a run. The methods take turns on one mesh.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Report {
    /// The asker visits each peer.
    pub iterative: Outcome,
    /// Each peer passes the query on.
    pub recursive: Outcome,
    /// Each tab's neighbours at the end.
    pub neighbours: Sample,
    /// Links that were cut, all of them honest.
    pub cuts: usize,
}

/// How one method did. Messages and bytes are for one search, over every link between tabs.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Outcome {
    /// The share of searches for a rare entry that found it.
    pub recall: f64,
    /// Seconds until those did.
    pub latency_s: Sample,
    /// The mean messages of such a search.
    pub messages: f64,
    /// Its mean bytes.
    pub bytes: f64,
    /// The mean messages of a search that many entries match, and that many tabs make.
    pub common_messages: f64,
    /// The mean entries that it found.
    pub common_found: f64,
}

/// Runs a scenario.
pub fn run(scenario: &Scenario, seed: u64) -> Report {
    let mut trial = Trial::new(scenario, seed);
    Report {
        iterative: trial.run(Method::Iterative),
        recursive: trial.run(Method::Recursive),
        neighbours: trial.world.tabs.iter().map(|tab| tab.neighbours() as f64).collect(),
        cuts: trial.world.cuts(),
    }
}

/// One search.
struct Sought {
    asker: usize,
    text: String,
    /// The entry, if only one matches.
    entry: Option<usize>,
}

struct Trial<'a> {
    scenario: &'a Scenario,
    world: World,
    rng: Rng,
    /// The feeds that have enough followers to hold an entry, with those followers.
    feeds: Vec<(usize, Vec<usize>)>,
    planted: usize,
}

impl<'a> Trial<'a> {
    fn new(scenario: &'a Scenario, seed: u64) -> Self {
        let (mut rng, workload) = (Rng::seed_from_u64(seed), &scenario.workload);
        let tab = |_| Tab::new(workload.choose_feeds(&mut rng), Config::FULL, &mut rng);
        let tabs: Vec<_> = (0..workload.readers).map(tab).collect();
        let mut feeds: Vec<_> = (0..workload.feeds).map(|feed| (feed, Vec::new())).collect();
        for (index, tab) in tabs.iter().enumerate() {
            tab.feeds.iter().for_each(|&feed| feeds[feed].1.push(index));
        }
        feeds.retain(|(_, followers)| followers.len() >= scenario.holders);

        let mut world = World::new(Network::new(seed), tabs, &[], Rng::from_rng(&mut rng));
        world.open_listed(workload.feeds);
        world.run_for(workload.duration);
        Self { scenario, world, rng, feeds, planted: 0 }
    }

    fn run(&mut self, method: Method) -> Outcome {
        let rare: Vec<_> = (0..self.scenario.searches).map(|_| self.plant_rare()).collect();
        let (started, traffic) = (self.world.now(), self.seek(&rare, method));
        let findings = std::mem::take(&mut self.world.findings);
        let latency = |(turn, sought): (u32, &Sought)| {
            let found =
                findings.iter().find(|f| (f.tab, Some(f.entry)) == (sought.asker, sought.entry))?;
            Some((found.at - (started + INTERVAL * turn)).as_secs_f64())
        };
        let latency_s: Sample = (0..).zip(&rare).filter_map(latency).collect();
        let common = self.plant_common();
        let common_traffic = self.seek(&common, method);
        Outcome {
            recall: latency_s.count() as f64 / rare.len() as f64,
            latency_s,
            messages: traffic.0,
            bytes: traffic.1,
            common_messages: common_traffic.0,
            common_found: self.world.findings.drain(..).count() as f64 / common.len() as f64,
        }
    }

    /// Makes the searches, and gives the mean messages and bytes of one.
    fn seek(&mut self, searches: &[Sought], method: Method) -> (f64, f64) {
        let before = self.world.mesh_traffic;
        for Sought { asker, text, .. } in searches {
            self.world.search(*asker, text, method);
            self.world.run_for(INTERVAL);
        }
        self.world.run_for(DRAIN);
        let (after, count) = (self.world.mesh_traffic, searches.len() as f64);
        let messages = after.search_messages - before.search_messages;
        (messages as f64 / count, (after.search_bytes - before.search_bytes) as f64 / count)
    }

    /// A search for one entry, by a tab that does not hold it.
    fn plant_rare(&mut self) -> Sought {
        let (entry, text) = (Some(self.planted), format!("rare {}", self.planted));
        let holders = self.plant(&text);
        let others = (0..self.world.tabs.len()).filter(|tab| !holders.contains(tab));
        Sought { asker: others.choose(&mut self.rng).expect("more tabs than holders"), text, entry }
    }

    fn plant_common(&mut self) -> Vec<Sought> {
        let (text, tabs) = (format!("common {}", self.planted), self.world.tabs.len());
        for _ in 0..self.scenario.common_entries {
            self.plant(&text);
        }
        let sought =
            |_| Sought { asker: self.rng.random_range(0..tabs), text: text.clone(), entry: None };
        (0..self.scenario.searches.div_ceil(10)).map(sought).collect()
    }

    /// Leaves an entry with some followers of one feed, and tells which.
    fn plant(&mut self, text: &str) -> Vec<usize> {
        let (feed, followers) = self.feeds.choose(&mut self.rng).expect("a feed with followers");
        let bundle = self.world.sign(workload::address(*feed).id(), workload::record(self.planted));
        self.planted += 1;
        let holders: Vec<_> =
            followers.sample(&mut self.rng, self.scenario.holders).copied().collect();
        for &holder in &holders {
            self.world.tabs[holder].archive.push((text.into(), bundle.clone()));
        }
        holders
    }
}
