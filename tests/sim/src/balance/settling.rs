//! Plans the same work again and again from noisy measurements, to see whether hosts stay put.

use feedex_balance::{Policy, plan};
use rand::SeedableRng;
use rand_distr::{Distribution, Normal};

use super::Instance;
use crate::Rng;

/// The standard deviation of a measurement's error, as a share of the true distance.
const NOISE: f64 = 0.1;
const ROUNDS_TO_SETTLE: usize = 5;

/// What happened once the plan had had time to settle.
#[derive(Debug)]
pub struct Report {
    /// The share of the hosts that moved in each round.
    pub moved: Vec<f64>,
    /// Each host's owner at the end.
    pub owners: Vec<usize>,
}

/// Starts from random owners, lets `best` settle, and watches it for `rounds` more. Every distance
/// gets a new error in every round, which is harsher than an average over 50 files.
pub fn run(instance: &Instance, rounds: usize, seed: u64) -> Report {
    let mut rng = Rng::seed_from_u64(seed);
    let error = Normal::new(1.0, NOISE).expect("the deviation is finite");
    let robots = instance.robots();
    let mut owners = instance.plan(Policy::Random, seed);
    let mut moved = Vec::new();
    for _ in 0..ROUNDS_TO_SETTLE + rounds {
        let mut hosts = instance.hosts();
        for (host, &owner) in hosts.iter_mut().zip(&owners) {
            host.owner = Some(owner);
            host.measured.iter_mut().for_each(|(_, ms)| *ms *= error.sample(&mut rng));
        }
        let next = plan(Policy::Best, &robots, &hosts, seed).owners;
        let moves = owners.iter().zip(&next).filter(|(old, new)| old != new).count();
        moved.push(moves as f64 / hosts.len() as f64);
        owners = next;
    }
    Report { moved: moved.split_off(ROUNDS_TO_SETTLE), owners }
}
