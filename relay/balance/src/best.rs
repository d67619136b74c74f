//! The default policy. It plans twice, once placing only the hosts that have no owner and once free
//! to move any, and takes the second plan only if that is clearly better.

use crate::{
    assignment::{Assignment, Costs},
    search,
};

/// The share of a load that a new plan must save. Measurements that are off by 10% make the load of
/// a robot with 15 hosts seem off by about 4%.
const REAL_GAIN: f64 = 0.05;

pub(crate) fn assign(costs: &Costs) -> Vec<usize> {
    let hosts = 0..costs.hosts();
    let start = |host| costs.incumbent(host).unwrap_or_else(|| nearest(costs, host));
    let mut kept = Assignment::new(costs, hosts.clone().map(start).collect());
    let new = Vec::from_iter(hosts.clone().filter(|&host| costs.incumbent(host).is_none()));
    search::improve(&mut kept, &new);

    let movable = Vec::from_iter(hosts.filter(|&host| costs.is_movable(host)));
    if movable.len() == new.len() {
        return kept.into_owners();
    }
    let mut moved = kept.clone();
    search::improve(&mut moved, &movable);
    if is_real_gain(kept.loads(), moved.loads()) { moved } else { kept }.into_owners()
}

fn nearest(costs: &Costs, host: usize) -> usize {
    costs.row(host).enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a robot").0
}

/// Compares the highest loads, then the next highest, and so on, until two clearly differ. A robot
/// that cannot be helped thus does not keep the others from helping each other.
fn is_real_gain(before: &[f64], after: &[f64]) -> bool {
    let [before, after] = [before, after].map(|loads| {
        let mut loads = loads.to_vec();
        loads.sort_by(|a, b| b.total_cmp(a));
        loads
    });
    (before.into_iter().zip(after))
        .find(|(before, after)| (before - after).abs() > REAL_GAIN * before)
        .is_some_and(|(before, after)| after < before)
}
