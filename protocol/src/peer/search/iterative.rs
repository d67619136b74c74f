//! Iterative search: the asker visits each peer, and learns from its answer whom to visit next.
//!
//! A visit names the way to its peer, and those on the way only carry it. Each of the asker's
//! links has an equal share of the visits, so a neighbour that invents peers wastes only its own.

use super::{Peer, Trail};
use crate::{Instant, KeyId, LinkId, limits, query::Quota};

/// The records after which no more peers are visited.
const ENOUGH: usize = 24;
/// How many of those one link can supply. The peer cannot tell whether they match.
const ENOUGH_PER_LINK: usize = 8;

/// A peer that has been sent a visit.
#[derive(Debug)]
pub(super) struct Stop {
    peer: KeyId,
    link: LinkId,
    /// The way on from the neighbour at `link`.
    route: Vec<KeyId>,
}

impl Peer {
    pub(super) fn visit_neighbours(&mut self, now: Instant, trail: &mut Trail) {
        for at in 0..self.neighbours.len() {
            let (peer, link) = (self.neighbours[at].key.id(), self.neighbours[at].link);
            self.visit(now, trail, Stop { peer, link, route: Vec::new() });
        }
    }

    /// Visits the neighbours that an answer has named.
    pub(super) fn visit_beyond(
        &mut self,
        now: Instant,
        trail: &mut Trail,
        link: LinkId,
        visited: &[KeyId],
    ) {
        let [peer, neighbours @ ..] = visited else { return };
        let Some(stop) = trail.stops.iter().find(|s| s.peer == *peer && s.link == link) else {
            return;
        };
        if stop.route.len() + 1 >= limits::SEARCH_HOPS.into() || has_enough(trail) {
            return;
        }
        let (way, us) = (stop.route.clone(), self.key.public().id());
        let share = limits::SEARCH_VISITS / self.neighbours.len().max(1) as u16;
        for &peer in neighbours {
            if peer != us
                && trail.branch(link).is_some_and(|branch| branch.sent < share)
                && trail.stops.iter().all(|stop| stop.peer != peer)
            {
                let mut route = way.clone();
                route.push(peer);
                self.visit(now, trail, Stop { peer, link, route });
            }
        }
    }

    /// Carries a visit one link further, for an asker that has visited this peer.
    pub(super) fn pass_visit(
        &mut self,
        now: Instant,
        trail: &mut Trail,
        from: LinkId,
        next: KeyId,
        rest: &[KeyId],
    ) {
        if trail.came_by(from)
            && self.passes_on(trail)
            && rest.len() < trail.query.hops.into()
            && let Some(neighbour) = self.neighbours.iter_mut().find(|n| n.key.id() == next)
            && neighbour.visits.sent.admit(now)
        {
            let link = neighbour.link;
            self.ask(now, trail, link, 0, Some(rest.to_vec()));
        }
    }

    /// This peer, and the neighbours that a visitor can reach through it.
    pub(super) fn surroundings(&self, trail: &Trail) -> Vec<KeyId> {
        let mut peers = vec![self.key.public().id()];
        for neighbour in self.neighbours.iter().take(limits::NEIGHBOURS) {
            if self.passes_on(trail) && !trail.came_by(neighbour.link) {
                peers.push(neighbour.key.id());
            }
        }
        peers
    }

    fn visit(&mut self, now: Instant, trail: &mut Trail, stop: Stop) {
        if self.neighbour_mut(stop.link).is_some_and(|n| n.visits.sent.admit(now)) {
            self.ask(now, trail, stop.link, 0, Some(stop.route.clone()));
            trail.stops.push(stop);
        }
    }
}

fn has_enough(trail: &Trail) -> bool {
    let taken = |quota: &Quota| (limits::ANSWER_RECORDS - quota.records).min(ENOUGH_PER_LINK);
    trail.branches.iter().map(|branch| taken(&branch.quota)).sum::<usize>() >= ENOUGH
}
