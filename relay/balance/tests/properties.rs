//! What must hold of every plan, tried on random clusters.

use std::collections::HashSet;

use feedex_balance::{Host, PROBE_PAGES, Plan, Policy, Robot, plan};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus as Rng};

const ODD_NUMBERS: [f64; 6] = [f64::NAN, f64::INFINITY, -1.0, 0.0, f64::MAX, f64::MIN_POSITIVE];

/// In every other cluster, some numbers are odd and some indices name no robot.
fn cluster(seed: u64) -> (Vec<Robot>, Vec<Host>) {
    let rng = &mut Rng::seed_from_u64(seed);
    let is_odd = seed % 2 == 1;
    let number = |rng: &mut Rng, most: f64| match is_odd && rng.random_bool(0.1) {
        true => ODD_NUMBERS[rng.random_range(0..ODD_NUMBERS.len())],
        false => rng.random_range(0.1..most),
    };
    let count = rng.random_range(1..8);
    let indices = 0..count + usize::from(is_odd);
    let robots = Vec::from_iter((0..count).map(|_| Robot {
        id: rng.random(),
        slots: rng.random_range(0..4),
        distances: (0..rng.random_range(0..10)).map(|_| Some(number(rng, 100.0))).collect(),
    }));
    let hosts = (0..rng.random_range(0..40)).map(|_| Host {
        id: rng.random(),
        kb: number(rng, 5000.0),
        pages: rng.random_range(0..200),
        owner: rng.random_bool(0.8).then(|| rng.random_range(indices.clone())),
        is_pinned: rng.random_bool(0.2),
        measured: (indices.clone())
            .filter_map(|robot| Some((robot, number(rng, 20.0))).filter(|_| rng.random_bool(0.3)))
            .collect(),
    });
    (robots, hosts.collect())
}

/// Checks each policy's plan for each cluster. The last argument names the case, to replay it.
fn for_each_plan(mut check: impl FnMut(Policy, &[Robot], &[Host], Plan, &str)) {
    for seed in 0..300 {
        let (robots, hosts) = cluster(seed);
        for policy in Policy::ALL {
            let case = format!("{policy} on seed {seed}");
            check(policy, &robots, &hosts, plan(policy, &robots, &hosts, 1), &case);
        }
    }
}

#[test]
fn every_host_gets_a_robot_and_pinned_hosts_keep_theirs() {
    for_each_plan(|_, robots, hosts, plan, case| {
        assert_eq!((plan.owners.len(), plan.costs.len()), (hosts.len(), robots.len()), "{case}");
        assert!(plan.costs.iter().all(|cost| cost.is_finite() && *cost >= 0.0), "{case}");
        for (host, owner) in hosts.iter().zip(plan.owners) {
            let pin = host.owner.filter(|&owner| host.is_pinned && owner < robots.len());
            assert!(owner < robots.len() && pin.is_none_or(|pin| pin == owner), "{case}");
        }
    });
}

#[test]
fn same_cluster_gets_the_same_plan() {
    for_each_plan(|policy, robots, hosts, first, case| {
        assert_eq!(plan(policy, robots, hosts, 1), first, "{case}");
    });
}

#[test]
fn probes_keep_to_their_budget() {
    let mut probes = 0;
    for_each_plan(|policy, _, hosts, plan, case| {
        let mut lent = HashSet::new();
        for &(index, robot) in &plan.probes {
            let host = &hosts[index];
            assert!(matches!(policy, Policy::Best | Policy::Tree), "{case}");
            assert!(lent.insert(index) && !host.is_pinned, "{case}");
            assert!(host.owner == Some(plan.owners[index]) && host.owner != Some(robot), "{case}");
            assert!(host.measured.iter().all(|&(by, _)| by != robot), "{case}");
            assert!(host.pages >= 10 * u64::from(PROBE_PAGES), "{case}");
            assert!(plan.probes.iter().filter(|probe| probe.1 == robot).count() <= 2, "{case}");
        }
        probes += lent.len();
    });
    assert!(probes > 300, "{probes}");
}

#[test]
fn no_robots_give_an_empty_plan() {
    for policy in Policy::ALL {
        assert_eq!(plan(policy, &[], &[Host::default()], 1), Plan::default());
    }
}
