//! Owners chosen without a look at any distance. Both draws depend on ids alone, so the order of
//! the robots and hosts makes no difference.

use crate::{Host, Robot};

/// The host's present owner, or else any robot with equal chance.
pub(crate) fn random(robots: &[Robot], host: &Host, seed: u64) -> usize {
    let key = mix(host.id) ^ mix(!seed);
    host.owner_among(robots.len()).unwrap_or_else(|| winner(robots, |robot| ticket(key, robot)))
}

/// Rendezvous hashing: a robot that comes or goes moves no hosts but its own.
pub(crate) fn hash(robots: &[Robot], host: &Host) -> usize {
    let kept = host.owner_among(robots.len()).filter(|_| host.is_pinned);
    // The logarithm makes each robot's chance proportional to its slots.
    kept.unwrap_or_else(|| winner(robots, |robot| ticket(host.id, robot).ln() / robot.capacity()))
}

fn winner(robots: &[Robot], score: impl Fn(&Robot) -> f64) -> usize {
    let scores = robots.iter().map(score).enumerate();
    scores.max_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a robot").0
}

/// A number that is uniform between 0 and 1.
fn ticket(key: u64, robot: &Robot) -> f64 {
    mix(mix(key).wrapping_add(mix(!robot.id))) as f64 / u64::MAX as f64
}

/// SplitMix64's output function. Unlike the standard hasher, it is the same in every release.
fn mix(x: u64) -> u64 {
    let x = x.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}
