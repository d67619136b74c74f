//! One system's run of one workload: its clock, and the count of what it sends and delivers.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use anyhow::{Result, bail};
use tokio::{
    task::JoinSet,
    time::{Instant, sleep, sleep_until},
};

use crate::workload::{READERS, WARM_UP, Workload};

/// How long after the last entry a delivery still counts.
const GRACE: Duration = Duration::from_secs(30);
/// How long counting goes on after the last delivery, for duplicates and gossip still to come.
const TAIL: Duration = Duration::from_secs(5);

pub(crate) struct Trial {
    pub(crate) workload: Arc<Workload>,
    pub(crate) start: Instant,
    /// Deliveries yet to be made, as a reader and the index of an entry.
    owed: Mutex<HashSet<(usize, usize)>>,
    tally: Mutex<Tally>,
}

#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub(crate) bytes: usize,
    /// Those of `bytes` that were sent before the first entry.
    pub(crate) set_up_bytes: usize,
    /// Times that an entry's body crossed a link.
    pub(crate) copies: usize,
    pub(crate) delivered: usize,
    pub(crate) missed: usize,
    pub(crate) slowest: Duration,
    /// For each reader, how many other readers it has a link to.
    pub(crate) degrees: Vec<usize>,
}

impl Tally {
    /// The links between readers.
    pub(crate) fn links(&self) -> usize {
        self.degrees.iter().sum::<usize>() / 2
    }
}

impl Trial {
    pub(crate) fn begin(workload: Arc<Workload>) -> Arc<Self> {
        let owed = (workload.entries.iter().enumerate())
            .flat_map(|(at, entry)| workload.followers(entry.feed).map(move |reader| (reader, at)))
            .collect();
        let tally = Mutex::new(Tally { degrees: vec![0; READERS], ..Tally::default() });
        Arc::new(Self { workload, start: Instant::now(), owed: Mutex::new(owed), tally })
    }

    pub(crate) fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().expect("counting does not panic")
    }

    /// Notes that a reader has an entry. It counts once, and only if every byte is right.
    pub(crate) fn deliver(&self, reader: usize, sealed: &[u8]) {
        let entries = &self.workload.entries;
        if let Some(at) = entries.iter().position(|entry| entry.sealed == sealed)
            && self.owed().remove(&(reader, at))
        {
            let mut tally = self.tally();
            tally.delivered += 1;
            tally.slowest = tally.slowest.max((self.start + entries[at].at).elapsed());
        }
    }

    /// Waits until the entry at this index is to be published, and for ever if there is none.
    pub(crate) async fn entry_due(&self, at: usize) {
        match self.workload.entries.get(at) {
            Some(entry) => sleep_until(self.start + entry.at).await,
            None => std::future::pending().await,
        }
    }

    /// Lets the nodes run to the end of the workload, then stops them.
    pub(crate) async fn finish(&self, mut nodes: JoinSet<Result<()>>) -> Result<Tally> {
        tokio::select! {
            tally = self.watch() => Ok(tally),
            Some(outcome) = nodes.join_next() => {
                outcome??;
                bail!("a node stopped early")
            }
        }
    }

    async fn watch(&self) -> Tally {
        sleep_until(self.start + WARM_UP).await;
        let set_up_bytes = self.tally().bytes;
        self.entry_due(self.workload.entries.len() - 1).await;
        let deadline = Instant::now() + GRACE;
        while !self.owed().is_empty() && Instant::now() < deadline {
            sleep(Duration::from_millis(100)).await;
        }
        sleep(TAIL).await;
        let missed = self.owed().len();
        Tally { set_up_bytes, missed, ..self.tally().clone() }
    }

    fn owed(&self) -> MutexGuard<'_, HashSet<(usize, usize)>> {
        self.owed.lock().expect("counting does not panic")
    }
}
