//! The survey's rows for search, votes and recommendations.

use anyhow::Result;
use feedex_sim::{
    recommend,
    search::{self, Outcome, Scenario},
    votes,
};

use super::{Survey, Target};

pub(super) fn search(survey: &mut Survey) -> Result<()> {
    for (mesh, scenario) in [("an hour", Scenario::RARE_FEEDS), ("a minute", Scenario::YOUNG_MESH)]
    {
        let reports = survey.on_each_seed(|seed| search::run(&scenario, seed));
        println!(" after {mesh}");
        survey.row("median neighbours", &reports, Target::None, |r| r.neighbours.quantile(0.5));
        survey.row("links cut", &reports, Target::AtMost(0.0), |r| r.cuts as f64);
        let (iterative, recursive): (Vec<_>, Vec<_>) =
            reports.into_iter().map(|report| (report.iterative, report.recursive)).unzip();
        for (method, outcomes) in [("iterative", iterative), ("recursive", recursive)] {
            println!(" {method}, after {mesh}");
            let mut row = |name, target, figure: fn(&Outcome) -> f64| {
                survey.row(name, &outcomes, target, figure);
            };
            row("recall, %", Target::AtLeast(95.0), |o| 100.0 * o.recall);
            row("median latency, s", Target::None, |o| o.latency_s.quantile(0.5));
            row("latency at quantile 0.95, s", Target::None, |o| o.latency_s.quantile(0.95));
            row("messages", Target::None, |o| o.messages);
            row("KB", Target::None, |o| o.bytes / 1e3);
            row("common query: messages", Target::None, |o| o.common_messages);
            row("common query: entries found", Target::None, |o| o.common_found);
        }
    }
    Ok(())
}

pub(super) fn votes(survey: &mut Survey) -> Result<()> {
    let reports = survey.on_each_seed(|seed| votes::run(&votes::WORKLOAD, seed));
    let mut row = |name, target, figure: fn(&votes::Report) -> f64| {
        survey.row(name, &reports, target, figure);
    };
    row("rankings that an honest vote reached", Target::AtLeast(1.0), |r| r.reached as f64);
    row("stuffed score over honest", Target::AtMost(1.0), |r| r.stuffed_over_honest);
    row("rankings with the stuffed entry ahead", Target::AtMost(0.0), |r| r.stuffed_ahead as f64);
    row("most fake voters counted", Target::AtMost(1.0), |r| r.most_fake_voters.into());
    row("tabs that rank the liked entry first, %", Target::None, |r| 100.0 * r.liked_first);
    Ok(())
}

pub(super) fn recommend(survey: &mut Survey) -> Result<()> {
    let reports = survey.on_each_seed(|seed| recommend::run(&recommend::Scenario::GROUPS, seed));
    let mut row = |name, target, figure: fn(&recommend::Report) -> f64| {
        survey.row(name, &reports, target, figure);
    };
    row("recovered by recommendations, %", Target::None, |r| 100.0 * r.recommended);
    row("recovered by popularity, %", Target::None, |r| 100.0 * r.by_popularity);
    row("times as often", Target::AtLeast(2.0), |r| r.recommended / r.by_popularity);
    Ok(())
}
