//! Search, votes and recommendations in miniature.

use std::time::Duration;

use feedex_sim::{Pace, Workload, recommend, search, votes};

const SMALL: Workload = Workload {
    readers: 50,
    feeds: 20,
    follows: 4,
    pace: Pace::Flat(500.0),
    duration: Duration::from_secs(120),
    ..Workload::BENCHMARK
};

#[test]
fn both_methods_find_what_one_tab_holds_and_the_default_is_faster() {
    let scenario =
        search::Scenario { workload: SMALL, holders: 1, searches: 20, common_entries: 10 };
    let search::Report { iterative, recursive, cuts, .. } = search::run(&scenario, 1);
    assert!(iterative.recall >= 0.95 && recursive.recall >= 0.95, "{iterative:?} {recursive:?}");
    assert!(recursive.latency_s.quantile(0.5) < iterative.latency_s.quantile(0.5));
    assert_eq!(cuts, 0);
}

#[test]
fn hundred_fake_voters_behind_one_link_count_as_one_honest_voter() {
    let report = votes::run(&SMALL, 1);
    assert!(report.reached > 50 && report.liked_first > 0.5, "{report:?}");
    assert_eq!((report.most_fake_voters, report.stuffed_ahead), (1, 0));
}

#[test]
fn recommendations_recover_a_hidden_feed_twice_as_often_as_popularity() {
    let scenario = recommend::Scenario {
        readers: 100,
        groups: 10,
        group_feeds: 20,
        general_feeds: 50,
        group_follows: 6,
        general_follows: 2,
    };
    let report = recommend::run(&scenario, 1);
    assert!(report.recommended >= 2.0 * report.by_popularity, "{report:?}");
}
