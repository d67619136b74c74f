//! A balancing problem in which every distance is known, read from a file or drawn at random.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use feedex_balance::{Host, Policy, Robot};
use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, StandardNormal};
use serde::Deserialize;

use crate::Rng;

/// Robots, hosts and the distances between them.
#[derive(Debug, Clone, Deserialize)]
#[serde(expecting = "an object with host_kb and ms_per_kb")]
pub struct Instance {
    /// Each host's size.
    pub host_kb: Vec<f64>,
    /// The distance from each robot to each host.
    pub ms_per_kb: Vec<Vec<f64>>,
    /// The ping time from each robot to each other.
    pub robot_distance: Option<Vec<Vec<f64>>>,
    /// No assignment gives the busiest robot a lower cost than this.
    pub lower_bound_ms: Option<f64>,
}

impl Instance {
    /// Reads and checks a JSON file.
    pub fn read(path: &Path) -> Result<Self> {
        let parse = || Self::parse(&fs::read_to_string(path)?);
        parse().with_context(|| format!("cannot read {}", path.display()))
    }

    /// Parses and checks JSON, which may start with a byte order mark.
    pub fn parse(json: &str) -> Result<Self> {
        let json = json.trim_start_matches('\u{feff}');
        ensure!(!json.trim().is_empty(), "the file is empty");
        let instance: Self = serde_json::from_str(json).context("it is not an instance in JSON")?;
        let (robots, hosts) = (instance.ms_per_kb.len(), instance.host_kb.len());
        ensure!(hosts > 0, "host_kb has no hosts");
        ensure!(robots > 0, "ms_per_kb has no robots");
        check_row("host_kb", &instance.host_kb)?;
        check_table("ms_per_kb", &instance.ms_per_kb, hosts, "host")?;
        if let Some(pings) = &instance.robot_distance {
            let rows = pings.len();
            ensure!(
                rows == robots,
                "robot_distance needs a row for each robot: {robots}, not {rows}"
            );
            check_table("robot_distance", pings, robots, "robot")?;
        }
        ensure!(instance.lower_bound_ms.is_none_or(|ms| ms >= 0.0), "lower_bound_ms is negative");
        Ok(instance)
    }

    /// Scatters robots and hosts over a square. A distance grows with the gap between the two, times
    /// a factor for the robot's line and one for the route. Sizes and factors are log-normal.
    pub fn draw(robots: usize, hosts: usize, seed: u64) -> Self {
        let rng = &mut Rng::seed_from_u64(seed);
        let factor = |rng: &mut Rng, sigma: f64| {
            f64::exp(sigma * Distribution::<f64>::sample(&StandardNormal, rng))
        };
        let gap = |a: &[f64; 2], b: &[f64; 2]| 1.0 + 14.0 * f64::hypot(a[0] - b[0], a[1] - b[1]);
        let [robots, hosts] = [robots, hosts]
            .map(|count| Vec::<[f64; 2]>::from_iter((0..count).map(|_| rng.random())));
        let host_kb = hosts.iter().map(|_| 1000.0 * factor(rng, 1.0)).collect();
        let distances = |robot| {
            let line = factor(rng, 0.5);
            hosts.iter().map(|host| line * gap(robot, host) * factor(rng, 0.25)).collect()
        };
        let pings = |a| robots.iter().map(|b| gap(a, b)).collect();
        Self {
            host_kb,
            ms_per_kb: robots.iter().map(distances).collect(),
            robot_distance: Some(robots.iter().map(pings).collect()),
            lower_bound_ms: None,
        }
    }

    /// The robots, each with one slot.
    pub fn robots(&self) -> Vec<Robot> {
        let robot = |index: usize| {
            let pings = self.robot_distance.iter().flat_map(|pings| &pings[index]);
            Robot { id: index as u64, slots: 1, distances: pings.copied().map(Some).collect() }
        };
        (0..self.ms_per_kb.len()).map(robot).collect()
    }

    /// The hosts, with no owners, and with every distance measured.
    pub fn hosts(&self) -> Vec<Host> {
        let host = |(index, &kb): (usize, &f64)| Host {
            id: index as u64,
            kb,
            measured: self.ms_per_kb.iter().map(|row| row[index]).enumerate().collect(),
            ..Host::default()
        };
        self.host_kb.iter().enumerate().map(host).collect()
    }

    /// Each host's owner under `policy`.
    pub fn plan(&self, policy: Policy, seed: u64) -> Vec<usize> {
        feedex_balance::plan(policy, &self.robots(), &self.hosts(), seed).owners
    }

    /// Each robot's true cost in milliseconds, worked out without the planner.
    pub fn costs(&self, owners: &[usize]) -> Vec<f64> {
        let mut costs = vec![0.0; self.ms_per_kb.len()];
        for (host, &owner) in owners.iter().enumerate() {
            costs[owner] += self.host_kb[host] * self.ms_per_kb[owner][host];
        }
        costs
    }

    /// The busiest robot's cost.
    pub fn highest_cost(&self, owners: &[usize]) -> f64 {
        self.costs(owners).into_iter().fold(0.0, f64::max)
    }

    /// The busiest robot's cost as a multiple of the lower bound, if there is one.
    pub fn over_bound(&self, owners: &[usize]) -> Option<f64> {
        Some(self.highest_cost(owners) / self.lower_bound_ms.filter(|ms| *ms > 0.0)?)
    }
}

fn check_table(name: &str, rows: &[Vec<f64>], width: usize, column: &str) -> Result<()> {
    for (index, row) in rows.iter().enumerate() {
        let (name, found) = (format!("{name}[{index}]"), row.len());
        ensure!(found == width, "{name} needs a number for each {column}: {width}, not {found}");
        check_row(&name, row)?;
    }
    Ok(())
}

/// JSON has no NaN or infinity, so the parser has refused those already.
fn check_row(name: &str, row: &[f64]) -> Result<()> {
    for (index, &number) in row.iter().enumerate() {
        ensure!(number >= 0.0, "{name}[{index}] is negative: {number}");
    }
    Ok(())
}
