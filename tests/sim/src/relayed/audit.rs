//! Checks what tabs store against what the relay signed, without asking the protocol.

use std::collections::BTreeSet;

use feedex_protocol::{Bundle, Instant, Message, peer::Via};

use super::{Cuts, DEADLINE, Report};
use crate::{
    Conduct, workload,
    world::{Delivery, Tab, World},
};

#[derive(Default)]
pub(super) struct Audit {
    subscribers: Vec<Vec<usize>>,
    /// Each entry's bundle, and when it was ingested.
    originals: Vec<(Bundle, Instant)>,
    accounts: Vec<Account>,
    live: Vec<f64>,
    catch_up: Vec<f64>,
    deliveries: usize,
    by_neighbours: usize,
    doubled: usize,
    forgeries: usize,
    pushing: u64,
    progress: Vec<(f64, u64, u64)>,
}

#[derive(Default)]
struct Account {
    is_honest: bool,
    /// The entries that the tab has yet to store.
    owed: BTreeSet<usize>,
    /// Since when it has been open and able to reach the relay.
    reachable: Option<Instant>,
    /// The bytes that pushing would have sent it.
    pushing: u64,
}

impl Audit {
    pub(super) fn new(feeds: usize, tabs: &[Tab]) -> Self {
        let mut audit = Self { subscribers: vec![Vec::new(); feeds], ..Self::default() };
        for (index, tab) in tabs.iter().enumerate() {
            tab.feeds.iter().for_each(|&feed| audit.subscribers[feed].push(index));
            let is_honest = tab.conduct == Conduct::Honest;
            audit.accounts.push(Account { is_honest, ..Account::default() });
        }
        audit
    }

    /// Entries must be ingested in the order of their numbers.
    pub(super) fn ingest(&mut self, at: Instant, feed: usize, bundle: Bundle, world: &World) {
        let bytes = Message::Bundle(bundle.clone()).encoded_len() as u64;
        for &tab in &self.subscribers[feed] {
            let account = &mut self.accounts[tab];
            account.pushing += bytes;
            self.pushing += bytes;
            if account.is_honest {
                account.owed.insert(self.originals.len());
            }
        }
        self.originals.push((bundle, at));
        self.progress.push((at.0 as f64 / 3_600_000.0, world.relay_traffic.bytes(), self.pushing));
    }

    pub(super) fn deliver(&mut self, Delivery { at, tab, bundle, via }: Delivery) {
        let account = &mut self.accounts[tab];
        let Some(entry) = bundle.records().next().filter(|_| account.is_honest) else {
            return;
        };
        let entry = workload::entry_of(entry);
        self.deliveries += 1;
        self.by_neighbours += usize::from(via == Via::Neighbour);
        if bundle != self.originals[entry].0 {
            self.forgeries += 1;
        } else if !account.owed.remove(&entry) {
            self.doubled += 1;
        } else if let Some(since) = account.reachable {
            self.time(entry, since, at);
        }
    }

    pub(super) fn update_reach(&mut self, now: Instant, tabs: &[Tab]) {
        for (index, tab) in tabs.iter().enumerate() {
            let account = &mut self.accounts[index];
            if tab.can_reach_relay() {
                account.reachable.get_or_insert(now);
            } else if let Some(since) = account.reachable.take() {
                // What is overdue when a tab leaves counts as late, however soon it comes next time.
                for entry in account.owed.clone() {
                    if now - since.max(self.originals[entry].1) >= DEADLINE {
                        self.time(entry, since, now);
                    }
                }
            }
        }
    }

    fn time(&mut self, entry: usize, reachable: Instant, now: Instant) {
        let ingested = self.originals[entry].1;
        let delays = if reachable <= ingested { &mut self.live } else { &mut self.catch_up };
        delays.push((now - reachable.max(ingested)).as_secs_f64());
    }

    pub(super) fn report(self, world: &World, cuts: Cuts) -> Report {
        let honest = || self.accounts.iter().zip(&world.tabs).filter(|(a, _)| a.is_honest);
        let ratio =
            |(account, tab): (&Account, &Tab)| tab.downloaded as f64 / account.pushing as f64;
        Report {
            deliveries: self.deliveries,
            by_neighbours: self.by_neighbours as f64 / self.deliveries as f64,
            missing: self.accounts.iter().map(|account| account.owed.len()).sum(),
            doubled: self.doubled,
            forgeries_accepted: self.forgeries,
            relay: world.relay_traffic,
            mesh: world.mesh_traffic,
            pushing_bytes: self.pushing,
            relay_saving: 1.0 - world.relay_traffic.bytes() as f64 / self.pushing as f64,
            download_ratio: honest().map(ratio).collect(),
            neighbours: honest().map(|(_, tab)| tab.neighbours() as f64).collect(),
            live_delay_s: self.live.into_iter().collect(),
            catch_up_delay_s: self.catch_up.into_iter().collect(),
            cuts,
            progress: self.progress,
        }
    }
}
