//! Ways to misbehave. A bad tab runs the shipped peer, and tampers with what that sends.

use feedex_protocol::{Bundle, FeedAddress, Header, Interest, Message, SecretKey, Signed};
use rand::RngExt;
use serde::Serialize;

use crate::Rng;

/// How a tab treats its neighbours.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Conduct {
    /// As the protocol says.
    Honest,
    /// Offers nothing, and says that it lacks whatever it is asked for.
    FreeRider,
    /// Claims feeds that it does not keep, to draw neighbours. It serves those that it does keep.
    Liar,
    /// Offers, and never sends.
    Staller,
    /// Sends altered bodies, under the true signature or under one of its own making.
    Forger,
}

impl Conduct {
    /// Every kind but the honest one.
    pub const BAD: [Self; 4] = [Self::FreeRider, Self::Liar, Self::Staller, Self::Forger];

    /// What a chart calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Honest => "Is honest",
            Self::FreeRider => "Rides free",
            Self::Liar => "Lies about its set",
            Self::Staller => "Offers and never sends",
            Self::Forger => "Forges",
        }
    }

    /// What goes out in place of `message`. `claimed` are the feeds that a liar has made up.
    pub(super) fn tamper(
        self,
        mut message: Message,
        claimed: &[FeedAddress],
        rng: &mut Rng,
    ) -> Option<Message> {
        match (self, &mut message) {
            (Self::FreeRider, Message::Offer { .. } | Message::Heads(_))
            | (Self::Staller, Message::Bundle(_) | Message::History(..)) => return None,
            (Self::FreeRider, Message::Bundle(bundle)) => {
                return Some(Message::Missing(bundle.reference()));
            }
            (Self::FreeRider, Message::History(_, page)) => page.clear(),
            (Self::Liar, Message::Follow(addresses)) => addresses.extend_from_slice(claimed),
            (Self::Liar, Message::Interests { set, .. }) => {
                let own = Interest { hops: 0, carry: false };
                set.extend(claimed.iter().map(|address| (address.id(), own)));
            }
            (Self::Forger, Message::Bundle(bundle)) => forge(bundle, rng),
            (Self::Forger, Message::History(_, page)) => {
                page.iter_mut().for_each(|bundle| forge(bundle, rng));
            }
            _ => {}
        }
        Some(message)
    }
}

fn forge(bundle: &mut Bundle, rng: &mut Rng) {
    let mut records: Vec<_> = bundle.records().cloned().collect();
    records.iter_mut().for_each(|record| record.0.push(1));
    let mut header = bundle.signed_header().clone();
    if rng.random() {
        let digests = records.iter().map(|record| record.digest()).collect();
        let key = SecretKey::from_seed(rng.random());
        header = Signed::new(Header { digests, ..bundle.header().clone() }, &key);
    }
    *bundle = Bundle::from_parts(header, records.into_iter().map(Some).collect());
}
