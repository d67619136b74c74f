//! The `balance` command, which plans one instance, and `balance-survey`, which holds the policies
//! to their targets.

use std::{
    io::{Write, stdout},
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Result, ensure};
use feedex_balance::{Policy, plan};
use feedex_sim::balance::{Instance, crawl, settling};
use serde_json::json;

const SEEDS: u64 = 5;
const SETTLED_ROUNDS: usize = 50;
/// A simulated crawl looks at every host for every page, so a large one would take minutes.
const MOST_HOSTS_CRAWLED: usize = 200;

pub(crate) fn assign(file: &Path, policy: Policy, seed: u64, json: bool) -> Result<()> {
    let instance = Instance::read(file)?;
    let (owners, mut out) = (instance.plan(policy, seed), stdout().lock());
    if json {
        return Ok(writeln!(out, "{}", json!({ "owner": owners }))?);
    }
    writeln!(out, "robot{:>10}{:>14}{:>14}", "hosts", "KB", "cost, ms")?;
    for (robot, cost) in instance.costs(&owners).into_iter().enumerate() {
        let held = owners.iter().zip(&instance.host_kb).filter(|(owner, _)| **owner == robot);
        let (hosts, kb) = held.fold((0, 0.0), |(hosts, total), (_, kb)| (hosts + 1, total + kb));
        writeln!(out, "{robot:>5}{hosts:>10}{kb:>14.0}{cost:>14.0}")?;
    }
    write!(
        out,
        "\nUnder {policy}, the busiest robot takes {:.0} ms",
        instance.highest_cost(&owners)
    )?;
    if let Some(ratio) = instance.over_bound(&owners) {
        write!(out, ", {ratio:.3} times the lower bound")?;
    }
    Ok(writeln!(out, ".")?)
}

pub(crate) fn survey(files: &[PathBuf], seed: u64) -> Result<()> {
    let seeds = Vec::from_iter((0..SEEDS).map(|step| seed.wrapping_add(step)));
    let mut survey = Survey { out: stdout().lock(), seeds, missed: Vec::new() };
    for file in files {
        let instance = Instance::read(file)?;
        writeln!(survey.out, "{}", file.display())?;
        survey.bounds(&instance)?;
        survey.noise(&instance)?;
        if instance.host_kb.len() <= MOST_HOSTS_CRAWLED {
            survey.crawls(&instance)?;
        }
    }
    survey.scale()?;
    ensure!(survey.missed.is_empty(), "targets missed: {}", survey.missed.join("; "));
    Ok(())
}

struct Survey<W> {
    out: W,
    seeds: Vec<u64>,
    missed: Vec<String>,
}

impl<W: Write> Survey<W> {
    fn bounds(&mut self, instance: &Instance) -> Result<()> {
        for policy in Policy::ALL {
            let ratios = self
                .seeds
                .iter()
                .filter_map(|&seed| instance.over_bound(&instance.plan(policy, seed)));
            self.row(&format!("{policy}: over the bound"), ratios.collect(), |ratio| {
                policy != Policy::Best || ratio <= 1.10
            })?;
        }
        Ok(())
    }

    fn noise(&mut self, instance: &Instance) -> Result<()> {
        let reports = self.on_each_seed(|seed| settling::run(instance, SETTLED_ROUNDS, seed));
        let means =
            each(&reports, |run| 100.0 * run.moved.iter().sum::<f64>() / SETTLED_ROUNDS as f64);
        self.row("noise: % moved a round", means, |_| true)?;
        let worst = each(&reports, |run| 100.0 * run.moved.iter().copied().fold(0.0, f64::max));
        self.row("noise: % moved in the worst round", worst, |moved| moved < 5.0)?;
        let ratios = reports.iter().filter_map(|run| instance.over_bound(&run.owners));
        self.row("noise: over the bound", ratios.collect(), |_| true)
    }

    fn crawls(&mut self, instance: &Instance) -> Result<()> {
        let crawls = |policy| self.on_each_seed(|seed| crawl::run(instance, policy, seed));
        let [best, tree, random] = [Policy::Best, Policy::Tree, Policy::Random].map(crawls);
        for (policy, reports) in [("best", &best), ("tree", &tree), ("random", &random)] {
            let times = each(reports, |run| run.time.as_secs_f64());
            self.row(&format!("crawl: seconds under {policy}"), times, |_| true)?;
        }
        let gains =
            best.iter().zip(&random).map(|(best, random)| random.time.div_duration_f64(best.time));
        self.row("crawl: random over best", gains.collect(), |gain| gain >= 2.0)?;
        self.row("crawl: best's handovers", each(&best, |run| run.handovers as f64), |_| true)?;
        let probed = each(&best, |run| 100.0 * run.probed as f64 / run.pages as f64);
        self.row("crawl: % of pages that best probed", probed, |share| share <= 10.0)
    }

    /// Times a first plan, and a later one that starts from random owners.
    fn scale(&mut self) -> Result<()> {
        writeln!(self.out, "100,000 hosts on 50 robots")?;
        let instance = Instance::draw(50, 100_000, self.seeds[0]);
        let (robots, new) = (instance.robots(), instance.hosts());
        let mut owned = new.clone();
        for (host, owner) in owned.iter_mut().zip(instance.plan(Policy::Random, self.seeds[0])) {
            host.owner = Some(owner);
        }
        let mut sparse = owned.clone();
        for host in &mut sparse {
            host.measured.retain(|&(robot, _)| host.owner == Some(robot));
            host.pages = (host.kb / 10.0) as u64;
        }
        for (case, hosts) in
            [("no owners", new), ("random owners", owned), ("only owners measured", sparse)]
        {
            for policy in Policy::ALL {
                let start = Instant::now();
                plan(policy, &robots, &hosts, self.seeds[0]);
                let seconds = vec![start.elapsed().as_secs_f64()];
                self.row(&format!("{policy}: seconds, {case}"), seconds, |seconds| seconds < 60.0)?;
            }
        }
        Ok(())
    }

    fn on_each_seed<T>(&self, run: impl Fn(u64) -> T) -> Vec<T> {
        self.seeds.iter().copied().map(run).collect()
    }

    fn row(&mut self, name: &str, figures: Vec<f64>, is_met: impl Fn(f64) -> bool) -> Result<()> {
        let cells = String::from_iter(figures.iter().map(|figure| format!("{figure:>10.3}")));
        if !figures.into_iter().all(is_met) {
            self.missed.push(name.to_owned());
        }
        Ok(writeln!(self.out, "  {name:<40}{cells}")?)
    }
}

fn each<T>(reports: &[T], figure: impl Fn(&T) -> f64) -> Vec<f64> {
    reports.iter().map(figure).collect()
}
