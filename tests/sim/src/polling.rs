//! One relay polling many feeds, under each of its policies and at a fixed hour.

use std::time::Duration;

use feedex_protocol::{Instant, Timestamp};
use feedex_schedule::{Fetch, Pattern, Policy};
use rand::{RngExt, SeedableRng};
use serde::Serialize;

use crate::{Rng, Workload, workload::DOCUMENT_ENTRIES};

const HOUR: Duration = Duration::from_secs(3600);
/// As many feeds and days as the paper watched.
pub const WORKLOAD: Workload =
    Workload { feeds: 245, duration: Duration::from_secs(240 * 3600), ..Workload::BENCHMARK };
/// How long feeds have published before the relay first sees them, so that their documents are full.
const PAST: Duration = Duration::from_secs(20 * 24 * 3600);
/// The relay's default bounds.
const SHORTEST: Duration = Duration::from_secs(5 * 60);
const LONGEST: Duration = Duration::from_secs(4 * 3600);

/// The same entries, polled in three ways.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Report {
    /// Every feed once an hour.
    pub hourly: Outcome,
    /// By the paper's rule.
    pub freshness: Outcome,
    /// By the default policy.
    pub adaptive: Outcome,
}

/// What a way of polling cost and achieved, its time of learning included.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Outcome {
    /// Requests during the run.
    pub requests: usize,
    /// Seconds from publication to fetch, over the run's entries that were fetched.
    pub mean_lag_s: f64,
    /// The run's entries that left their document unfetched.
    pub lost: usize,
}

/// Runs the experiment. Each feed is first fetched at random within the first hour.
pub fn run(workload: &Workload, seed: u64) -> Report {
    let mut rng = Rng::seed_from_u64(seed);
    // Publishing goes on past the end, so that the run's last entries can roll off like any others.
    let whole = Workload { duration: PAST + workload.duration + LONGEST, ..*workload };
    let mut feeds = vec![Vec::new(); workload.feeds];
    for entry in whole.entries(&mut rng) {
        feeds[entry.feed].push(Timestamp::default() + (entry.published - Instant::default()));
    }
    let start = Timestamp::default() + PAST;
    let firsts: Vec<_> = feeds.iter().map(|_| start + HOUR.mul_f64(rng.random())).collect();

    let outcome = |policy: Option<Policy>| {
        let run = start..start + workload.duration;
        let (mut requests, mut lag, mut fetched) = (0, Duration::ZERO, 0);
        for (dates, &first) in feeds.iter().zip(&firsts) {
            let (mut at, mut interval, mut seen) = (first, None, 0);
            let mut known = Vec::new();
            loop {
                let published = dates.partition_point(|&date| date <= at);
                let document = published.saturating_sub(DOCUMENT_ENTRIES)..published;
                let new = &dates[document.start.max(seen)..published];
                for &date in new.iter().filter(|date| run.contains(date)) {
                    (lag, fetched) = (lag + (at - date), fetched + 1);
                }
                if at >= run.end {
                    break;
                }
                (requests, seen) = (requests + 1, published);
                known.splice(..0, new.iter().rev().copied());
                known.truncate(Pattern::DATES);
                let next = policy.map_or(HOUR, |policy| {
                    let (entries, new) = (document.len(), new.len());
                    let pattern = &Pattern::learn(at, &known);
                    policy
                        .interval(Fetch { at, interval, entries, new, pattern }, SHORTEST..=LONGEST)
                });
                (at, interval) = (at + next, Some(next));
            }
        }
        let published = feeds.iter().flatten().filter(|date| run.contains(date)).count();
        Outcome {
            requests,
            mean_lag_s: lag.as_secs_f64() / fetched as f64,
            lost: published - fetched,
        }
    };
    Report {
        hourly: outcome(None),
        freshness: outcome(Some(Policy::Freshness)),
        adaptive: outcome(Some(Policy::Adaptive)),
    }
}
