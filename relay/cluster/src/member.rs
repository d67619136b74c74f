//! The robot's side: report to the manager, and crawl what the answer allows.
//!
//! All leases hold for one term from when the report was *sent*, by this machine's monotonic
//! clock. So no delay, in the network or in either process, can make them outlast the manager's
//! reckoning. Once they have ended the robot begins a new *life*, and takes up none of them again.

use std::{
    collections::HashMap,
    convert::Infallible,
    time::{Instant, SystemTime},
};

use anyhow::{Context, Result, bail, ensure};
use feedex_balance::PROBE_PAGES;
use feedex_crawl::{Change, Host, Robot};
use futures_util::{StreamExt, stream::FuturesUnordered};
use libp2p::PeerId;
use tokio::time::{sleep, sleep_until};
use tracing::{debug, info, warn};

use crate::{
    Cluster, Term,
    message::{
        Answer, CHANGES, CHECKPOINT_HOSTS, Edition, Lease, MEMO_BYTES, Question, Report, Role,
        Welcome,
    },
};

/// While a host is changing hands, reports come this many times as often.
const HASTE: u32 = 4;

pub(crate) struct Member<'a> {
    cluster: &'a Cluster,
    robot: &'a Robot,
    /// The manager last heard from. No earlier one is obeyed.
    epoch: u64,
    life: u64,
    /// When the leases end.
    deadline: Option<Instant>,
    /// The tickets that the robot has been given, until the manager has had them back.
    adopted: HashMap<Host, u64>,
    declined: Vec<(Host, u64)>,
    /// How far into the ledger's changes each host's frontier is up to date.
    cursors: HashMap<Host, u64>,
}

/// The manager, as its welcome described it.
#[derive(Clone, Copy)]
pub(crate) struct Seat {
    pub(crate) manager: PeerId,
    pub(crate) term: Term,
    edition: Edition,
}

impl<'a> Member<'a> {
    pub(crate) fn new(cluster: &'a Cluster, robot: &'a Robot) -> Self {
        let life = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        let (adopted, declined, cursors) = Default::default();
        Self { cluster, robot, epoch: 0, life, deadline: None, adopted, declined, cursors }
    }

    pub(crate) async fn run(mut self) -> Infallible {
        loop {
            let Err(error) = self.follow_manager().await;
            debug!("looking for the manager: {error:#}");
            if let Err(error) = self.check_deadline().await {
                debug!("{error:#}");
            }
            sleep(self.cluster.term.beat() / HASTE).await;
        }
    }

    async fn follow_manager(&mut self) -> Result<Infallible> {
        let seat = self.find_manager().await?;
        loop {
            let began = Instant::now();
            let is_pressed = self.report(seat).await?;
            let pause = if is_pressed { seat.term.beat() / HASTE } else { seat.term.beat() };
            sleep(pause.saturating_sub(began.elapsed())).await;
        }
    }

    /// Keeps asking every member at once, so that a silent one delays nothing.
    async fn find_manager(&mut self) -> Result<Seat> {
        let (cluster, epoch) = (self.cluster, self.epoch);
        let court = |member| async move {
            loop {
                let hello = Question::Hello(Box::new(cluster.profile.clone()));
                match cluster.ask(member, hello, cluster.term.patience()).await {
                    Ok(Answer::Welcome(welcome)) if welcome.edition.epoch >= epoch => {
                        break (member, *welcome);
                    }
                    _ => sleep(cluster.term.beat()).await,
                }
            }
        };
        let mut roster = cluster.roster();
        let members = roster.borrow_and_update().members.keys().copied().collect::<Vec<_>>();
        let mut suits: FuturesUnordered<_> = members.into_iter().map(court).collect();
        let deadline = self.deadline.unwrap_or_else(Instant::now);
        tokio::select! {
            Some((manager, welcome)) = suits.next() => self.heed(manager, welcome).await,
            _ = roster.changed() => bail!("the members have changed"),
            () = sleep_until(deadline.into()), if self.deadline.is_some() => bail!("none is found"),
        }
    }

    async fn heed(&mut self, manager: PeerId, welcome: Welcome) -> Result<Seat> {
        let Welcome { edition, term, rules, roster } = welcome;
        if std::mem::replace(&mut self.epoch, edition.epoch) != edition.epoch {
            info!(%manager, epoch = edition.epoch, "found the manager");
        }
        if self.cluster.database().is_none() {
            self.cluster.set_roster(roster);
        }
        self.robot.set_rules(rules).await?;
        let seat = Seat { manager, term, edition };
        self.cluster.seat.send_replace(Some(seat));
        Ok(seat)
    }

    /// Makes one report and acts on the answer. Tells whether there is more to say soon.
    async fn report(&mut self, seat: Seat) -> Result<bool> {
        let (mut changes, journal) = self.robot.changes(CHANGES).await?;
        changes.iter_mut().for_each(lighten);
        let has_backlog = changes.len() == CHANGES;
        let report = Report {
            edition: seat.edition,
            life: self.life,
            changes,
            costs: self.robot.take_costs().await?,
            declined: std::mem::take(&mut self.declined),
            pings: self.cluster.pings(),
        };
        let sent = Instant::now();
        let answer = self.cluster.ask(seat.manager, Question::Report(report), seat.term.patience());
        let Answer::Grant(grant) = answer.await? else { bail!("it gave no leases") };
        ensure!(grant.epoch == self.epoch, "its leases are of another epoch");
        self.robot.acknowledge(journal).await?;
        grant.rejected.iter().for_each(|why| warn!("the manager rejected a cost for {why}"));

        // In this order, a pause at any point is noticed.
        self.robot.work_until(sent + seat.term.0).await?;
        self.check_deadline().await?;
        self.deadline = Some(sent + seat.term.0);
        Ok(self.obey(seat, grant.leases).await? || has_backlog)
    }

    /// Begins a new life if the leases have ended.
    async fn check_deadline(&mut self) -> Result<()> {
        let now = Instant::now();
        if self.deadline.take_if(|deadline| *deadline <= now).is_none() {
            return Ok(());
        }
        warn!("the leases have ended, so the crawl pauses until the manager grants more");
        self.life += 1;
        self.adopted.clear();
        self.robot.work_until(now).await?;
        bail!("the leases ended first")
    }

    /// Tells whether a host is changing hands.
    async fn obey(&mut self, seat: Seat, leases: Vec<Lease>) -> Result<bool> {
        let leases: HashMap<_, _> = leases.into_iter().map(|l| (l.host.clone(), l)).collect();
        let is_over = |host: &Host, ticket: &mut u64| {
            leases.get(host).is_none_or(|lease| lease.ticket != *ticket)
        };
        let over: Vec<_> = self.adopted.extract_if(is_over).collect();
        // These were given back, unless the ledger has been restored from a backup.
        for (host, _) in over {
            self.robot.release(host).await?;
        }
        let mut behind = Vec::new();
        for Lease { host, ticket, news, role } in leases.values() {
            let (is_adopted, cursor) = (self.adopted.contains_key(host), self.cursors.get(host));
            match role {
                Role::Recalled if is_adopted => self.robot.release(host.clone()).await?,
                Role::Recalled => self.declined.push((host.clone(), *ticket)),
                _ if is_adopted && cursor >= Some(news) => {}
                _ => behind.push((host.clone(), cursor.copied().unwrap_or_default())),
            }
        }
        let is_pressed = !behind.is_empty() || leases.values().any(|l| l.role != Role::Own);
        if !behind.is_empty() {
            behind.truncate(CHECKPOINT_HOSTS);
            self.catch_up(seat, behind, &leases).await?;
        }
        Ok(is_pressed)
    }

    /// Takes in the frontiers of hosts, and begins on those that are then whole.
    async fn catch_up(
        &mut self,
        seat: Seat,
        behind: Vec<(Host, u64)>,
        leases: &HashMap<Host, Lease>,
    ) -> Result<()> {
        let answer =
            self.cluster.ask(seat.manager, Question::Checkpoints(behind), seat.term.patience());
        let Answer::Checkpoints(checkpoints) = answer.await? else { bail!("it gave no pages") };
        for checkpoint in checkpoints {
            let lease = leases.get(&checkpoint.host).context("it gave another host's pages")?;
            self.robot.merge(checkpoint.pages).await?;
            self.cursors.insert(checkpoint.host.clone(), checkpoint.cursor);
            if let Some(manners) = checkpoint.manners
                && self.adopted.insert(checkpoint.host.clone(), lease.ticket).is_none()
            {
                let probe = (lease.role == Role::Probe).then_some(PROBE_PAGES);
                self.robot.adopt(checkpoint.host, lease.ticket, manners, probe).await?;
            }
        }
        Ok(())
    }
}

fn lighten(change: &mut Change) {
    if let Change::Host { manners, .. } | Change::Released { manners, .. } = change
        && manners.memo.len() > MEMO_BYTES
    {
        manners.memo.clear();
    }
}
