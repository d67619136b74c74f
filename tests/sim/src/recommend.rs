//! Recommending feeds to readers in interest groups, each of whom has one subscription hidden.

use std::cmp::Reverse;

use feedex_protocol::peer::Config;
use rand::{RngExt, SeedableRng};
use serde::Serialize;

use crate::{
    Popularity, Rng, Workload, workload,
    world::{Network, Tab, World},
};

/// The suggestions that a reader looks at.
const TOP: usize = 10;

/// What to simulate. Within each set of feeds, readers choose by Zipf's law.
#[derive(Debug, Clone, Copy)]
pub struct Scenario {
    /// How many tabs there are.
    pub readers: usize,
    /// How many groups they are dealt into.
    pub groups: usize,
    /// The feeds of each group.
    pub group_feeds: usize,
    /// The feeds that interest every group alike.
    pub general_feeds: usize,
    /// How many of its group's feeds a reader follows.
    pub group_follows: usize,
    /// How many of the general ones.
    pub general_follows: usize,
}

impl Scenario {
    /// 1,000 readers in 20 groups, who take two thirds of their feeds from their group's.
    pub const GROUPS: Self = Self {
        readers: 1000,
        groups: 20,
        group_feeds: 100,
        general_feeds: 500,
        group_follows: 14,
        general_follows: 7,
    };

    fn choose_feeds(&self, reader: usize, rng: &mut Rng) -> Vec<usize> {
        let mut choose = |feeds, follows| {
            let popularity = Popularity::Zipf;
            Workload { feeds, follows, popularity, ..Workload::BENCHMARK }.choose_feeds(rng)
        };
        let first = self.general_feeds + reader % self.groups * self.group_feeds;
        let mut feeds = choose(self.general_feeds, self.general_follows);
        feeds.extend(choose(self.group_feeds, self.group_follows).iter().map(|feed| first + feed));
        feeds
    }
}

/// The shares of readers whose hidden subscription is among ten suggestions.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Report {
    /// When the hub makes them.
    pub recommended: f64,
    /// When they are the feeds with most followers, less the reader's own.
    pub by_popularity: f64,
}

/// Runs a scenario.
pub fn run(scenario: &Scenario, seed: u64) -> Report {
    let mut rng = Rng::seed_from_u64(seed);
    let feeds = scenario.general_feeds + scenario.groups * scenario.group_feeds;
    let (mut tabs, mut hidden, mut followers) = (Vec::new(), Vec::new(), vec![0; feeds]);
    for reader in 0..scenario.readers {
        let mut follows = scenario.choose_feeds(reader, &mut rng);
        hidden.push(follows.swap_remove(rng.random_range(0..follows.len())));
        follows.iter().for_each(|&feed| followers[feed] += 1);
        tabs.push(Tab::new(follows, Config::FULL, &mut rng));
    }
    let mut popular: Vec<_> = (0..feeds).collect();
    popular.sort_by_key(|&feed| Reverse(followers[feed]));
    let mut world = World::new(Network::new(seed), tabs, &[], rng);
    world.open_listed(feeds);

    let (mut recommended, mut by_popularity) = (0, 0);
    let id = |feed: usize| workload::address(feed).id();
    for (reader, hidden) in hidden.into_iter().enumerate() {
        let own = world.tabs[reader].feeds.clone();
        let suggested = world.recommend(&own.iter().copied().map(id).collect::<Vec<_>>());
        recommended += suggested.iter().take(TOP).filter(|s| s.feed == id(hidden)).count();
        let others = popular.iter().filter(|feed| !own.contains(feed));
        by_popularity += others.take(TOP).filter(|&&feed| feed == hidden).count();
    }
    let share = |count: usize| count as f64 / scenario.readers as f64;
    Report { recommended: share(recommended), by_popularity: share(by_popularity) }
}
