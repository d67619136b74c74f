//! Telling the neighbours that help from those that only take, from local knowledge alone.
//!
//! The deficit with a neighbour is what we have contributed to it less what it has contributed to
//! us. An honest neighbour runs one up too, if we always hear first. So past an allowance we hold
//! our offers back, which lets it offer first, and cut it only if it still does not.
//!
//! But a link carries only a few deliveries an hour, too few to tell a free rider from bad luck
//! for most of a day. So a peer also checks on each neighbour now and then, by asking for a bundle
//! that the neighbour's own set says it must have. A failed check or an unanswered want is a fault.

use std::time::Duration;

use rand::seq::IndexedRandom;

use super::Peer;
use crate::{CloseReason, FeedId, Instant, LinkId, Message};

/// What is left of a score after one tick: a half-life of six hours.
const DECAY: f32 = 0.998_557;
/// The deficit that any neighbour may run up, which gives a newcomer its start.
const ALLOWANCE: f32 = 24.0;
/// The offers that are held back from a neighbour in deficit before it is cut.
const CHANCES: u8 = 8;
/// The faults that any neighbour may have, and the further share for each contribution.
const FAULTS: f32 = 1.5;
const FAULTS_PER_CONTRIBUTION: f32 = 0.1;
/// The age of a link at its first check. Most honest neighbours are spared it by delivering.
const FIRST_CHECK: Duration = Duration::from_secs(20 * 60);
/// How long a neighbour in good standing is left alone.
const RECHECK: Duration = Duration::from_secs(8 * 3600);
/// The time for a bundle, or a new subscription's history, to have reached any honest subscriber.
const SETTLE: Duration = Duration::from_secs(60);
/// What an answer to a search counts for, and the most that answers can add up to. A peer cannot
/// tell whether an answer matches, so junk must not buy much.
const ANSWER: f32 = 0.25;
const ANSWERS: f32 = 4.0;

/// The account with one neighbour. Every score decays.
#[derive(Debug)]
pub(super) struct Ledger {
    pub(super) given: f32,
    pub(super) taken: f32,
    /// The parts of those that are for answers to searches.
    answers_given: f32,
    answers_taken: f32,
    /// The part of the deficit that its offers have excused.
    excused: f32,
    /// Offers held back since its last.
    withheld: u8,
    faults: f32,
    check_at: Instant,
    /// The shared feeds in which it has shown some bundle. A liar has none of those it made up.
    shown: Vec<FeedId>,
}

impl Ledger {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            given: 0.0,
            taken: 0.0,
            answers_given: 0.0,
            answers_taken: 0.0,
            excused: 0.0,
            withheld: 0,
            faults: 0.0,
            check_at: now + FIRST_CHECK,
            shown: Vec::new(),
        }
    }

    /// Puts off the next check, so that the neighbour can fetch a feed that it has just taken up.
    /// A neighbour that is due or at fault gets no such grace, or it could put checks off for ever.
    pub(super) fn allow_catch_up(&mut self, now: Instant) {
        if self.faults == 0.0 && now < self.check_at {
            self.check_at = self.check_at.max(now + SETTLE);
        }
    }

    /// An offer shows a will to help, even from a neighbour that others beat to it.
    pub(super) fn note_offer(&mut self) {
        self.excused += if self.withheld > 0 { ALLOWANCE } else { 1.0 };
        self.withheld = 0;
    }

    pub(super) fn note_answer_given(&mut self) {
        self.given += count_answer(&mut self.answers_given);
    }

    pub(super) fn note_answer_taken(&mut self) {
        self.taken += count_answer(&mut self.answers_taken);
    }

    /// Tells whether to hold back an offer, to see if the neighbour makes it to us.
    pub(super) fn withholds(&mut self) -> bool {
        let is_in_deficit = self.given - self.taken > ALLOWANCE + self.excused;
        self.withheld = self.withheld.saturating_add(is_in_deficit.into());
        is_in_deficit
    }

    fn is_unhelpful(&self) -> bool {
        self.withheld > CHANCES || self.faults > FAULTS + FAULTS_PER_CONTRIBUTION * self.taken
    }
}

/// Adds an answer to `total`, and gives what it counted for.
fn count_answer(total: &mut f32) -> f32 {
    let worth = ANSWER.min(ANSWERS - *total);
    *total += worth;
    worth
}

/// The paper's `w^-h` with `w` = 2: a delivery counts most when the receiver wants it for itself.
pub(super) fn weight(hops: u8) -> f32 {
    0.5_f32.powi(hops.into())
}

impl Peer {
    /// Sends the answer to a neighbour's request, and counts any delivery in it.
    pub(super) fn reply(&mut self, now: Instant, link: LinkId, reply: Message) {
        let delivered = match &reply {
            Message::Bundle(bundle) => Some(bundle.header().feed),
            Message::History(chain, page) if !page.is_empty() => Some(chain.feed),
            _ => None,
        };
        if let Some((feed, neighbour)) = delivered.zip(self.neighbour_mut(link)) {
            let share = match reply {
                // A newcomer has no way to repay a whole history, so it counts for little.
                Message::History(..) => 1.0 / ALLOWANCE,
                _ => 1.0,
            };
            neighbour.ledger.given += share * neighbour.hops(feed).map_or(1.0, weight);
        }
        self.send(now, link, reply);
    }

    /// Counts a delivery of `feed` by a neighbour.
    pub(super) fn credit(&mut self, link: LinkId, feed: FeedId) {
        let hops = u8::from(!self.subscriptions.contains_key(&feed));
        if let Some(neighbour) = self.neighbour_mut(link) {
            neighbour.ledger.taken += weight(hops);
        }
        self.note_shown(link, feed);
    }

    /// Notes that a neighbour has named a bundle of `feed` as one that it has.
    pub(super) fn note_shown(&mut self, link: LinkId, feed: FeedId) {
        if self.shares(feed)
            && let Some(neighbour) = self.neighbour_mut(link)
            && let Err(at) = neighbour.ledger.shown.binary_search(&feed)
        {
            neighbour.ledger.shown.insert(at, feed);
        }
    }

    /// Counts a broken promise against a neighbour.
    pub(super) fn fault(&mut self, now: Instant, link: LinkId) {
        if let Some(neighbour) = self.neighbour_mut(link) {
            neighbour.ledger.faults += 1.0;
            neighbour.ledger.check_at = now;
            self.cut_if_unhelpful(now, link);
        }
    }

    pub(super) fn conclude_check(
        &mut self,
        now: Instant,
        link: LinkId,
        feed: FeedId,
        passed: bool,
    ) {
        if passed { self.credit(link, feed) } else { self.fault(now, link) }
    }

    /// Runs once a tick for each neighbour.
    pub(super) fn review(&mut self, now: Instant, link: LinkId) {
        let Some(neighbour) = self.neighbour_mut(link) else {
            return;
        };
        let ledger = &mut neighbour.ledger;
        for score in [
            &mut ledger.given,
            &mut ledger.taken,
            &mut ledger.answers_given,
            &mut ledger.answers_taken,
            &mut ledger.excused,
            &mut ledger.faults,
        ] {
            *score *= DECAY;
        }
        if ledger.check_at <= now && self.config.cuts_unhelpful {
            self.check(now, link);
        }
        self.cut_if_unhelpful(now, link);
    }

    fn check(&mut self, now: Instant, link: LinkId) {
        let Some(neighbour) = self.neighbour(link) else {
            return;
        };
        let ledger = &neighbour.ledger;
        let before = Instant(now.0.saturating_sub(SETTLE.as_millis() as u64));
        let heads: Vec<_> =
            neighbour.shared_feeds().filter_map(|f| self.settled_head(f, before)).collect();
        let mut unshown = heads.clone();
        unshown.retain(|(chain, _)| ledger.shown.binary_search(&chain.feed).is_err());
        let has_served = ledger.taken - ledger.answers_taken >= weight(2) + ledger.faults;
        let targets = match (unshown.is_empty(), has_served) {
            (true, true) => {
                return self.neighbour_mut(link).map_or((), |n| n.ledger.check_at = now + RECHECK);
            }
            (true, false) => heads,
            (false, _) => unshown,
        };
        if let Some(&(chain, number)) = targets.choose(&mut self.rng) {
            self.send_check(now, link, chain, number);
        }
    }

    fn cut_if_unhelpful(&mut self, now: Instant, link: LinkId) {
        if self.config.cuts_unhelpful
            && self.neighbour(link).is_some_and(|n| n.ledger.is_unhelpful())
        {
            self.close(now, link, CloseReason::Unhelpful);
        }
    }
}
