//! The original method. Robots are joined in a minimum spanning tree, and the busier of two
//! neighbours hands hosts to the other until they are level.
//!
//! It stops as soon as neighbours are level, however far each is from the hosts that it holds.

use crate::{
    Robot,
    assignment::{Assignment, Costs},
    ping,
};

/// Neighbours are level when the lighter load is this share of the heavier.
const LEVEL: f64 = 0.99;
/// Bounds the time that planning takes. The next round goes on from where this one stopped.
const MOST_SWEEPS: usize = 200;

/// The edges of the robots' minimum spanning tree, by Prim's algorithm from robot 0. Each is the
/// index of a robot already in the tree, then of the one that it adds. Robots with no ping time
/// between them are joined only as a last resort.
pub fn tree(robots: &[Robot]) -> Vec<(usize, usize)> {
    let length = |(a, b)| ping(robots, a, b).unwrap_or(f64::INFINITY);
    // The shortest edge from the tree to each robot outside it.
    let mut offers = Vec::from_iter((1..robots.len()).map(|robot| (0, robot)));
    let mut edges = Vec::with_capacity(offers.len());
    while let Some(shortest) =
        (0..offers.len()).min_by(|&a, &b| length(offers[a]).total_cmp(&length(offers[b])))
    {
        let (inside, added) = offers.remove(shortest);
        edges.push((inside, added));
        for offer in &mut offers {
            if length((added, offer.1)) < length(*offer) {
                offer.0 = added;
            }
        }
    }
    edges
}

/// Levels `owners` along `edges`.
pub(crate) fn assign(costs: &Costs, edges: &[(usize, usize)], owners: Vec<usize>) -> Vec<usize> {
    let mut assignment = Assignment::new(costs, owners);
    let mut holdings =
        assignment.holdings((0..costs.hosts()).filter(|&host| costs.is_movable(host)));
    for _ in 0..MOST_SWEEPS {
        let mut has_moved = false;
        for &(a, b) in edges {
            let loads = assignment.loads();
            let (from, to) = if loads[a] > loads[b] { (a, b) } else { (b, a) };
            let handed = hand_over(&mut assignment, &mut holdings[from], from, to);
            has_moved |= !handed.is_empty();
            holdings[to].extend(handed);
        }
        if !has_moved {
            break;
        }
    }
    assignment.into_owners()
}

/// Takes hosts out of `held` while that lowers the higher load, starting with those that suit the
/// neighbour best.
fn hand_over(
    assignment: &mut Assignment,
    held: &mut Vec<usize>,
    from: usize,
    to: usize,
) -> Vec<usize> {
    if assignment.loads()[to] >= LEVEL * assignment.loads()[from] {
        return Vec::new();
    }
    let costs = assignment.costs;
    // The bits of positive floats sort as their values do.
    held.sort_by_cached_key(|&host| (costs.of(host, to) / costs.of(host, from)).to_bits());
    let handed = held.extract_if(.., |&mut host| {
        let loads = assignment.loads();
        let helps = loads[to] + costs.of(host, to) < LEVEL * loads[from];
        if helps {
            assignment.give(host, to);
        }
        helps
    });
    handed.collect()
}
