//! Searches and votes, between the peer and the page. The page has the index and judges matches.

use feedex_protocol::{Bundle, FeedAddress, FeedKey, Peer, Record, SearchId, peer::Via};
use serde::Serialize;

use super::{Handle, Node};
use crate::{
    browser,
    store::{Arrival, Origin},
};

/// The `Discovery` and the `Arrived` of `api.d.ts`.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(super) enum Discovery<'a> {
    Asked { search: String, text: &'a str },
    Hit { search: String, entry: &'a Arrival<'a>, pass: String },
    Ended { search: String },
    Nearby,
    Arrived { entry: &'a Arrival<'a> },
}

/// The `Nearby` of `api.d.ts`.
#[derive(Serialize)]
pub(crate) struct Nearby {
    listed: Vec<String>,
    popular: Vec<Popular>,
}

#[derive(Serialize)]
struct Popular {
    feed: String,
    id: String,
    voters: u32,
}

impl Handle {
    pub(crate) fn with_peer<T>(&self, input: impl FnOnce(&mut Peer) -> T) -> Option<T> {
        self.with(|node| input(&mut node.peer))
    }

    pub(crate) fn nearby(&self) -> Option<Nearby> {
        self.with_peer(|peer| {
            let popular = peer.popular(browser::now()).into_iter().map(|it| Popular {
                feed: it.feed.to_string(),
                id: it.entry.to_string(),
                voters: it.voters,
            });
            let listed = peer.listed_feeds().map(|feed| feed.to_string());
            Nearby { listed: listed.collect(), popular: popular.collect() }
        })
    }
}

impl Node {
    pub(super) fn discover(&self, discovery: &Discovery) {
        if let Ok(discovery) = serde_wasm_bindgen::to_value(discovery) {
            self.tabs.discover(&discovery);
        }
    }

    /// Hands the page a bundle's entries, as the hits of a search or else as arrivals.
    pub(super) fn show(
        &self,
        search: Option<SearchId>,
        address: &FeedAddress,
        bundle: &Bundle,
        via: Via,
    ) {
        let key = FeedKey::new(address);
        for record in bundle.records().flat_map(|sealed| key.open(sealed)) {
            if let Record::Entry { entry, date } = record {
                let origin =
                    search.map(|_| Origin { title: address.host(), address: address.as_str() });
                let entry = &Arrival::entry(bundle, &entry, date, via, origin, None);
                self.discover(&match search {
                    Some(search) => Discovery::Hit {
                        search: search.0.to_string(),
                        entry,
                        pass: address.pass().to_string(),
                    },
                    None => Discovery::Arrived { entry },
                });
            }
        }
    }
}
