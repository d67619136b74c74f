//! The balancing policies on the instances in `instances/`, and the `balance` command.

use std::{
    path::{Path, PathBuf},
    process::{Command, Output},
};

use feedex_balance::Policy;
use feedex_sim::balance::{Instance, crawl, settling};
use serde_json::Value;

const SMALL: [&str; 2] = ["7-robots-103-hosts-0", "7-robots-103-hosts-1"];
const ALL: [&str; 3] = [SMALL[0], SMALL[1], "20-robots-1000-hosts-0"];

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("instances/{name}.json"))
}

fn instance(name: &str) -> Instance {
    Instance::read(&path(name)).unwrap()
}

fn balance(name: &str, options: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_feedex-sim"));
    command.arg("balance").arg(path(name)).args(options).output().unwrap()
}

#[test]
fn best_is_within_a_tenth_of_the_bound_and_tree_lies_between_it_and_chance() {
    for name in ALL {
        let instance = instance(name);
        let ratios =
            Policy::ALL.map(|policy| instance.over_bound(&instance.plan(policy, 1)).unwrap());
        let [best, tree, hash, random] = ratios;
        assert!((1.0..=1.10).contains(&best), "{name}: {ratios:?}");
        assert!(best < tree && tree < hash.min(random), "{name}: {ratios:?}");
    }
}

#[test]
fn noisy_measurements_move_few_hosts_once_a_good_plan_has_settled() {
    for name in ALL {
        let instance = instance(name);
        let report = settling::run(&instance, 20, 1);
        assert!(report.moved.iter().all(|&share| share < 0.05), "{name}: {:?}", report.moved);
        assert!(instance.over_bound(&report.owners).unwrap() < 1.25, "{name}");
    }
}

#[test]
fn best_learns_the_distances_and_crawls_twice_as_fast_as_random() {
    for name in SMALL {
        let pinged = instance(name);
        // Robots on one machine learn nothing from pinging each other.
        let unpinged = Instance { robot_distance: None, ..pinged.clone() };
        for (instance, seed) in [(&pinged, 1), (&pinged, 2), (&unpinged, 3)] {
            let [best, random] =
                [Policy::Best, Policy::Random].map(|policy| crawl::run(instance, policy, seed));
            assert!(2 * best.time < random.time, "{name}, seed {seed}: {best:?} {random:?}");
            assert!(best.probed > 0 && best.most_probed <= 0.1, "{name}, seed {seed}: {best:?}");
            assert_eq!((random.handovers, random.probed), (0, 0));
        }
    }
}

#[test]
fn malformed_instance_is_refused_with_the_place_of_its_fault() {
    for (json, fault) in [
        (" \n", "the file is empty"),
        ("7", "expected an object with host_kb and ms_per_kb"),
        (r#"{"host_kb": [1]}"#, "missing field `ms_per_kb`"),
        (r#"{"host_kb": [], "ms_per_kb": [[]]}"#, "host_kb has no hosts"),
        (r#"{"host_kb": [1], "ms_per_kb": []}"#, "ms_per_kb has no robots"),
        (r#"{"host_kb": [1, -2], "ms_per_kb": [[1, 1]]}"#, "host_kb[1] is negative"),
        (r#"{"host_kb": [1], "ms_per_kb": [[1], [-1]]}"#, "ms_per_kb[1][0] is negative"),
        (r#"{"host_kb": [1, 2], "ms_per_kb": [[1, 1], [1]]}"#, "ms_per_kb[1] needs a number"),
        (r#"{"host_kb": [NaN], "ms_per_kb": [[1]]}"#, "line 1 column 14"),
        (r#"{"host_kb": [1e999], "ms_per_kb": [[1]]}"#, "number out of range"),
        (r#"{"host_kb": [1], "ms_per_kb": [[1]], "robot_distance": []}"#, "a row for each robot"),
    ] {
        let error = format!("{:#}", Instance::parse(json).unwrap_err());
        assert!(error.contains(fault), "{json}: {error}");
    }
}

#[test]
fn byte_order_mark_is_passed_over() {
    let instance = Instance::parse("\u{feff}{\"host_kb\": [1], \"ms_per_kb\": [[9], [1]]}");
    assert_eq!(instance.unwrap().plan(Policy::Best, 1), [1]);
}

#[test]
fn command_prints_the_owners_as_json_or_the_robots_as_a_table() {
    for policy in Policy::ALL {
        let output = balance(SMALL[0], &["--policy", &policy.to_string(), "--json"]);
        let printed: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(printed["owner"], Value::from(instance(SMALL[0]).plan(policy, 1)));
    }
    let table = String::from_utf8(balance(SMALL[0], &[]).stdout).unwrap();
    assert!(table.contains("Under best") && table.contains("times the lower bound"), "{table}");
}

#[test]
fn command_names_the_file_that_it_cannot_read() {
    let output = balance("absent", &["--json"]);
    assert!(!output.status.success() && output.stdout.is_empty());
    assert!(String::from_utf8(output.stderr).unwrap().contains("absent.json"));
}
