//! The node's work on the store, done one job at a time so that each sees the last one's result.
//!
//! A feed's jobs keep their order, and feeds take turns, so a long history holds up no other feed.

use std::time::Duration;

use feedex_protocol::{Bundle, FeedId, FeedStatus, LinkId, Load, limits, peer::Via};
use gloo_timers::callback::Timeout;
use wasm_bindgen_futures::spawn_local;

use super::{Handle, Node};
use crate::{
    browser,
    error::{Error, Result},
    store::{Followed, Store},
    tabs::{CHOICES, LIBRARY},
};

/// Jobs that may wait: a status and a few bundles for every feed.
const MAX_JOBS: usize = 4 * limits::FEEDS;
/// How long after a failed write the peer fetches again what it could not keep.
const RECOVERY: Duration = Duration::from_secs(60);
/// How long after a link opens its neighbour is remembered, by when the shared feeds are known.
const REMEMBER_DELAY: Duration = Duration::from_secs(2);
/// How often a feed that has moved is checked for having caught up at its old address.
const MOVE_DELAY: Duration = Duration::from_secs(1);

pub(super) enum Job {
    ReadChoices,
    Keep(Bundle, Via),
    Load(LinkId, Load),
    SetStatus(FeedId, FeedStatus),
    RememberNeighbours,
    RememberSiblings(Vec<String>),
    FollowMoves,
}

impl Job {
    fn feed(&self) -> Option<FeedId> {
        match self {
            Self::Keep(bundle, _) => Some(bundle.header().feed),
            Self::Load(_, load) => Some(load.chain().feed),
            Self::SetStatus(feed, _) => Some(*feed),
            Self::ReadChoices
            | Self::RememberNeighbours
            | Self::RememberSiblings(_)
            | Self::FollowMoves => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Jobs {
    /// Each job with its round, in the order of the rounds. A feed has one job in a round.
    queue: Vec<(u32, Job)>,
    /// The round of the job that was last begun.
    round: u32,
    is_running: bool,
    /// The last failure, and the timer that will recover from it.
    failure: Option<(String, Timeout)>,
    remember: Option<Timeout>,
    moves: Option<Timeout>,
}

impl Jobs {
    fn push(&mut self, job: Job) {
        let feed = job.feed();
        let earlier = self.queue.iter().rfind(|(_, other)| other.feed() == feed);
        let round = earlier.map_or(self.round, |(round, _)| *round) + 1;
        let at = self.queue.iter().take_while(|(other, _)| *other <= round).count();
        self.queue.insert(at, (round, job));
    }

    pub(super) fn error(&self) -> Option<String> {
        self.failure.as_ref().map(|(error, _)| error.clone())
    }
}

impl Node {
    pub(super) fn enqueue(&mut self, job: Job) {
        let Some(store) = self.store.clone() else { return self.shelve(job) };
        match job {
            Job::ReadChoices
                if self.jobs.queue.iter().any(|(_, job)| matches!(job, Job::ReadChoices)) =>
            {
                return;
            }
            _ if self.jobs.queue.len() >= MAX_JOBS => {
                return self.fail(Error::because("this browser's storage cannot keep up"));
            }
            job => self.jobs.push(job),
        }
        if !std::mem::replace(&mut self.jobs.is_running, true) {
            spawn_local(work(self.handle.clone(), store));
        }
    }

    pub(super) fn remember_neighbours_soon(&mut self) {
        let timeout =
            self.handle.after(REMEMBER_DELAY, |node| node.enqueue(Job::RememberNeighbours));
        self.jobs.remember = Some(timeout);
    }

    /// History comes newest first, so news of a move comes before the entries that preceded it.
    fn follow_moves_soon(&mut self) {
        let timeout = self.handle.after(MOVE_DELAY, |node| {
            match node.peer.is_connected() && !node.peer.is_repairing() && !node.jobs.is_running {
                true => node.enqueue(Job::FollowMoves),
                false => node.follow_moves_soon(),
            }
        });
        self.jobs.moves = Some(timeout);
    }

    fn next_job(&mut self) -> Option<Job> {
        self.jobs.is_running = !self.jobs.queue.is_empty();
        let (round, job) = self.jobs.is_running.then(|| self.jobs.queue.remove(0))?;
        self.jobs.round = round;
        Some(job)
    }

    /// The peer now believes that it holds what the store does not, so later it starts over.
    fn fail(&mut self, error: Error) {
        let recover = |node: &mut Self| {
            node.jobs.failure = None;
            node.followed.iter_mut().for_each(|(_, _, at)| *at = Default::default());
            node.enqueue(Job::ReadChoices);
        };
        let timer = self
            .jobs
            .failure
            .take()
            .map_or_else(|| self.handle.after(RECOVERY, recover), |(_, timer)| timer);
        self.jobs.failure = Some((error.0, timer));
        self.post_status();
    }

    /// Brings the peer into line with the store. Both lists are in the order of the feeds' ids.
    fn apply_choices(&mut self, relay_only: bool, subscriptions: Vec<Followed>) {
        let now = browser::now();
        self.relay_only = relay_only;
        self.configure();
        let next =
            subscriptions.iter().map(|s| (s.address.id(), s.address.clone(), s.at)).collect();
        let earlier = std::mem::replace(&mut self.followed, next);
        for (feed, ..) in &earlier {
            if position(&self.followed, *feed).is_none() {
                self.peer.unsubscribe(now, *feed);
            }
        }
        for Followed { address, at, since, held, has_moved } in subscriptions {
            if has_moved {
                self.follow_moves_soon();
            }
            if position(&earlier, address.id()).is_none_or(|was| earlier[was].2 != at) {
                // The store refuses a subscription past the limit, so the peer never has to.
                let _ = self.peer.subscribe(now, address, since, held);
            }
        }
        self.post_status();
    }
}

pub(super) fn position<A, B>(followed: &[(FeedId, A, B)], feed: FeedId) -> Option<usize> {
    followed.binary_search_by_key(&feed, |(feed, ..)| *feed).ok()
}

async fn work(handle: Handle, store: std::rc::Rc<Store>) {
    while let Some(job) = handle.with(Node::next_job).flatten() {
        if let Err(error) = run(&handle, &store, job).await {
            handle.with(|node| node.fail(error));
        }
    }
}

async fn run(handle: &Handle, store: &Store, job: Job) -> Result<()> {
    let post = |choices_changed| {
        handle.with(|node| node.tabs.post(if choices_changed { CHOICES } else { LIBRARY }))
    };
    match job {
        Job::ReadChoices => {
            // In this order, no feed is seen without the mode that was chosen before it.
            let (subscriptions, relay_only) = (store.followed().await?, store.relay_only().await?);
            handle.with(|node| node.apply_choices(relay_only, subscriptions));
        }
        Job::Keep(bundle, via) => {
            let address = |node: &mut Node| {
                Some(node.followed[position(&node.followed, bundle.header().feed)?].1.clone())
            };
            if let Some(address) = handle.with(address).flatten() {
                post(store.keep(&address, &bundle, via).await?);
            }
        }
        Job::Load(link, mut load) => {
            let filled = store.fill(&mut load).await;
            handle.with(|node| node.peer.handle_loaded(browser::now(), link, load));
            filled?;
        }
        Job::SetStatus(feed, status) => drop(store.set_status(feed, status).await?.map(post)),
        Job::FollowMoves => {
            store.follow_moves().await?;
            post(true);
        }
        Job::RememberSiblings(siblings) => store.set_siblings(siblings).await?,
        Job::RememberNeighbours => {
            let acquaintances = handle.with(|node| node.peer.acquaintances()).unwrap_or_default();
            store.set_acquaintances(&acquaintances).await?;
        }
    }
    Ok(())
}
