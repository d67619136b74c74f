//! Small clusters in which the right plan can be seen by eye.

use feedex_balance::{Host, Policy, Robot, plan, tree};

/// Robots that stand along a line, at these ping times from its end.
fn robots_at(places: &[f64]) -> Vec<Robot> {
    let robot = |(id, here): (u64, &f64)| Robot {
        id,
        slots: 1,
        distances: places.iter().map(|there| Some((here - there).abs())).collect(),
    };
    (0..).zip(places).map(robot).collect()
}

fn robots(count: u32) -> Vec<Robot> {
    robots_at(&Vec::from_iter((0..count).map(f64::from)))
}

/// A host of 1,000 pages, measured by the first few robots.
fn host(owner: Option<usize>, ms_per_kb: &[f64]) -> Host {
    let measured = ms_per_kb.iter().copied().enumerate().collect();
    Host { id: 0, kb: 10_000.0, pages: 1000, owner, is_pinned: false, measured }
}

fn new_hosts(count: u64) -> Vec<Host> {
    (0..count).map(|id| Host { id, ..host(None, &[]) }).collect()
}

fn best(robots: &[Robot], hosts: &[Host]) -> Vec<usize> {
    plan(Policy::Best, robots, hosts, 1).owners
}

fn count(owners: &[usize], robot: usize) -> usize {
    owners.iter().filter(|&&owner| owner == robot).count()
}

#[test]
fn tree_joins_each_robot_to_its_nearest() {
    assert_eq!(tree(&robots_at(&[0.0, 10.0, 1.0, 4.0])), [(0, 2), (2, 3), (3, 1)]);
    assert_eq!(tree(&[]), []);
}

#[test]
fn tree_spans_robots_that_have_not_pinged_each_other() {
    let mut robots = robots(3);
    robots.iter_mut().for_each(|robot| robot.distances.clear());
    robots[2].distances = vec![None, Some(5.0)];
    assert_eq!(tree(&robots), [(0, 1), (1, 2)]);
}

#[test]
fn near_robot_beyond_a_far_neighbour_is_found_by_best_alone() {
    let hosts = [host(Some(0), &[5.0, 20.0, 1.0])];
    assert_eq!(plan(Policy::Tree, &robots(3), &hosts, 1).owners, [0]);
    assert_eq!(best(&robots(3), &hosts), [2]);
}

#[test]
fn levelling_passes_hosts_along_the_tree() {
    let hosts = vec![host(Some(0), &[1.0; 3]); 30];
    let owners = plan(Policy::Tree, &robots(3), &hosts, 1).owners;
    assert!((0..3).all(|robot| (8..=12).contains(&count(&owners, robot))), "{owners:?}");
}

#[test]
fn hosts_that_suit_each_others_robots_are_swapped() {
    let hosts = [host(Some(0), &[2.0, 1.0]), host(Some(1), &[1.0, 2.0])];
    assert_eq!(best(&robots(2), &hosts), [1, 0]);
}

#[test]
fn host_stays_unless_another_robot_is_much_nearer() {
    assert_eq!(best(&robots(2), &[host(Some(0), &[1.0, 0.9])]), [0]);
    assert_eq!(best(&robots(2), &[host(Some(0), &[1.0, 0.6])]), [1]);
}

#[test]
fn robot_that_has_run_dry_takes_work_unless_the_handover_would_take_longer() {
    let left = |kb| vec![Host { kb, ..host(Some(0), &[5.0]) }; 2];
    assert_eq!(count(&best(&robots(2), &left(1000.0)), 1), 1);
    assert_eq!(best(&robots(2), &left(20.0)), [0, 0]);
}

#[test]
fn huge_pinned_host_does_not_stop_other_robots_levelling() {
    let mut hosts = vec![host(Some(1), &[1.0; 3]); 10];
    hosts.push(Host { kb: 1e12, is_pinned: true, ..host(Some(0), &[1.0; 3]) });
    let owners = best(&robots(3), &hosts);
    assert!(count(&owners, 0) == 1 && count(&owners, 2) >= 4, "{owners:?}");
}

#[test]
fn dead_robots_hosts_are_shared_out_and_no_other_moves() {
    let owners = [Some(0), Some(1), None];
    let hosts = Vec::from_iter((0..30).map(|index| host(owners[index % 3], &[1.0; 2])));
    let owners = best(&robots(2), &hosts);
    assert_eq!(count(&owners, 0), 15);
    assert!(hosts.iter().zip(owners).all(|(host, new)| host.owner.is_none_or(|old| old == new)));
}

#[test]
fn robot_that_joins_a_level_cluster_gets_its_share_within_a_few_rounds() {
    let mut hosts = Vec::from_iter((0..140).map(|index| host(Some(index % 7), &[1.0; 7])));
    let mut owners = Vec::new();
    for _ in 0..5 {
        owners = best(&robots(8), &hosts);
        hosts.iter_mut().zip(&owners).for_each(|(host, &owner)| host.owner = Some(owner));
    }
    assert!(count(&owners, 7) >= 12, "{owners:?}");
}

#[test]
fn hosts_are_shared_in_proportion_to_slots() {
    let mut robots = robots(2);
    robots[1].slots = 3;
    for policy in [Policy::Best, Policy::Tree, Policy::Hash] {
        let owners = plan(policy, &robots, &new_hosts(1000), 1).owners;
        assert!((220..=280).contains(&count(&owners, 0)), "{policy}: {}", count(&owners, 0));
    }
}

#[test]
fn hosts_of_unknown_size_are_spread_out() {
    let owners = best(&robots(4), &vec![Host::default(); 20]);
    assert!((0..4).all(|robot| count(&owners, robot) == 5), "{owners:?}");
}

#[test]
fn robot_that_leaves_moves_no_hashed_hosts_but_its_own() {
    let (robots, hosts) = (robots(5), new_hosts(500));
    let before = plan(Policy::Hash, &robots, &hosts, 1).owners;
    let after = plan(Policy::Hash, &robots[1..], &hosts, 2).owners;
    assert!(count(&before, 0) > 70);
    assert!(before.into_iter().zip(after).all(|(old, new)| old == 0 || old == new + 1));
}

#[test]
fn random_owners_depend_on_the_seed_and_then_stay() {
    let (robots, mut hosts) = (robots(4), new_hosts(400));
    let first = plan(Policy::Random, &robots, &hosts, 1).owners;
    assert!((0..4).all(|robot| (70..=130).contains(&count(&first, robot))));
    assert_ne!(plan(Policy::Random, &robots, &hosts, 2).owners, first);
    hosts.iter_mut().zip(&first).for_each(|(host, &owner)| host.owner = Some(owner));
    assert_eq!(plan(Policy::Random, &robots, &hosts, 2).owners, first);
}

#[test]
fn unmeasured_robot_is_judged_by_the_one_beside_it() {
    // Robots 2 and 3 stand beside 0 and 1, which are busy.
    let robots = robots_at(&[0.0, 100.0, 1.0, 101.0]);
    let busy = |robot| Host { kb: 1e7, is_pinned: true, ..host(Some(robot), &[3.0, 3.0]) };
    let hosts = [host(None, &[9.0, 1.0]), host(None, &[1.0, 9.0]), busy(0), busy(1)];
    assert_eq!(best(&robots, &hosts), [3, 2, 0, 1]);
}

#[test]
fn probe_goes_to_the_host_with_most_to_gain() {
    let hosts = [1e3, 1e5, 1e4, 1e3].map(|kb| Host { kb, ..host(Some(0), &[5.0]) });
    let busy = Host { kb: 1e6, measured: vec![(1, 5.0)], is_pinned: true, ..host(Some(1), &[]) };
    let hosts = [&hosts[..], &[busy]].concat();
    assert_eq!(plan(Policy::Best, &robots(2), &hosts, 1).probes, [(1, 1), (2, 1)]);
}

#[test]
fn policy_is_known_by_its_name() {
    for policy in Policy::ALL {
        assert_eq!(policy.to_string().parse(), Ok(policy));
    }
    let error = "fastest".parse::<Policy>().unwrap_err().to_string();
    assert_eq!(error, "`fastest` is not one of the policies: best, tree, hash, random");
}
