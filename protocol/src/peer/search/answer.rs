//! Answers: made from the store, verified at every hop, and passed back along the trail.

use super::{Peer, Trail};
use crate::{
    Answer, Bundle, CloseReason, Hit, Instant, KeyId, LinkId, Message, SearchId, limits,
    peer::{Event, Verdict, Via},
};

impl Peer {
    /// Takes the store's answer to an [`Event::Search`]: bundles pruned to the records that match,
    /// best first. Those of unlisted feeds are dropped, and so is what does not fit an answer.
    pub fn handle_found(&mut self, now: Instant, search: SearchId, bundles: Vec<Bundle>) {
        let is_asked = |trail: &Trail| trail.search == search && trail.back.is_some();
        let Some(at) = self.searches.trails.iter().position(is_asked) else {
            return;
        };
        let mut hits = Vec::new();
        for bundle in bundles {
            if let Some(listing) = self.listing(now, bundle.header().feed) {
                hits.push(Hit { listing: listing.clone(), bundle });
            }
        }
        let mut trail = self.searches.trails.remove(at);
        self.answer(now, &mut trail, hits);
        self.keep_trail(trail);
    }

    pub(in crate::peer) fn on_answer(
        &mut self,
        now: Instant,
        link: LinkId,
        answer: Answer,
    ) -> Verdict {
        if answer.visited.len() > limits::NEIGHBOURS + 1 {
            return Err(CloseReason::Malformed);
        }
        let Some(at) = self.searches.position(answer.query) else {
            return Ok(());
        };
        let mut trail = self.searches.trails.remove(at);
        let verdict = self.take_answer(now, &mut trail, link, answer);
        self.keep_trail(trail);
        verdict
    }

    /// Sends this peer's own hits and, to a visitor that still waits, its neighbours.
    pub(super) fn answer(&mut self, now: Instant, trail: &mut Trail, hits: Vec<Hit>) {
        let visited = trail.report_at.take().map_or(Vec::new(), |_| self.surroundings(trail));
        self.pass_back(now, trail, hits, visited);
    }

    pub(super) fn pass_back(
        &mut self,
        now: Instant,
        trail: &mut Trail,
        found: Vec<Hit>,
        visited: Vec<KeyId>,
    ) {
        let Some((link, quota)) = &mut trail.back else { return };
        let Some(neighbour) = self.neighbour_mut(*link) else { return };
        let mut hits = Vec::new();
        for hit in found {
            if neighbour.answer_bytes.has_room(now)
                && let Some(hit) = quota.take(hit, &mut trail.seen)
            {
                neighbour.answer_bytes.spend(now, hit.bundle.size() as u64);
                hits.push(hit);
            }
        }
        if !hits.is_empty() {
            neighbour.ledger.note_answer_given();
        } else if visited.is_empty() {
            return;
        }
        self.send(now, *link, Message::Answer(Answer { query: trail.id, hits, visited }));
    }

    fn take_answer(
        &mut self,
        now: Instant,
        trail: &mut Trail,
        link: LinkId,
        Answer { hits, mut visited, .. }: Answer,
    ) -> Verdict {
        let Some(branch) = trail.branches.iter_mut().find(|branch| branch.link == link) else {
            return Ok(());
        };
        let via = if self.is_relay(link) { Via::Relay } else { Via::Neighbour };
        // A flood has no last answer, and a visit only one.
        let is_last = via == Via::Relay || (trail.query.route.is_some() && !visited.is_empty());
        if is_last && branch.open > 0 {
            branch.open -= 1;
        } else {
            visited.clear();
        }

        // A forwarder leaves it to `pass_back` to say what has been seen.
        let mut in_this_answer = Vec::new();
        let seen = if trail.back.is_none() { &mut trail.seen } else { &mut in_this_answer };
        let mut taken = Vec::new();
        for hit in hits {
            let Some(checks) = branch.checks.checked_sub(1) else { break };
            branch.checks = checks;
            if self.admit_hit(now, &hit)?
                && let Some(hit) = branch.quota.take(hit, seen)
            {
                if trail.back.is_some() && trail.query.route.is_none() {
                    let text = &trail.query.text;
                    self.searches.recent.insert(now, text, link, branch.reach, hit.clone());
                }
                taken.push(hit);
            }
        }
        if let Some(neighbour) = self.neighbour_mut(link).filter(|_| !taken.is_empty()) {
            neighbour.ledger.note_answer_taken();
        }

        if trail.back.is_some() {
            self.pass_back(now, trail, taken, visited);
        } else {
            for Hit { listing, bundle } in taken {
                let address = listing.unverified().address.clone();
                self.events.push_back(Event::Hit(trail.search, address, bundle, via));
            }
            self.visit_beyond(now, trail, link, &visited);
        }
        Ok(())
    }

    /// Checks a hit. One with an unknown signer or a lapsed listing is declined, since an honest
    /// peer may see those differently. Anything else that is wrong ends the link.
    fn admit_hit(&self, now: Instant, Hit { listing, bundle }: &Hit) -> Result<bool, CloseReason> {
        let listing = listing.verify().ok_or(CloseReason::Forged)?;
        if !bundle.is_genuine() || listing.address.id() != bundle.header().feed {
            return Err(CloseReason::Forged);
        }
        Ok(self.trust.upholds(now, listing) && self.trust.trusts(now, bundle.header().signer))
    }
}
