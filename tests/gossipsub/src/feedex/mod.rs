//! FeedEx: one hub and a peer for each reader, as tasks that share nothing but encoded bytes.

mod network;
mod relay;
mod tab;

use std::{collections::BTreeMap, sync::Arc};

use anyhow::Result;
use feedex_protocol::{Bundle, FeedAddress, FeedId, Load, Number, SecretKey, Timestamp};
use tokio::task::JoinSet;

use crate::{
    trial::{Tally, Trial},
    workload::{RELAY, Workload},
};

/// The wall clock at the start of a run.
const EPOCH: Timestamp = Timestamp(1_800_000_000_000);

pub(crate) async fn run(workload: Arc<Workload>) -> Result<Tally> {
    let trial = Trial::begin(workload);
    let mut nodes = JoinSet::new();
    for port in network::ports(&trial) {
        match port.node {
            RELAY => nodes.spawn(relay::run(port)),
            _ => nodes.spawn(tab::run(port)),
        };
    }
    trial.finish(nodes).await
}

fn address(feed: usize) -> FeedAddress {
    FeedAddress::from_url(&format!("https://site-{feed}.example.org/feed.xml"))
        .expect("the address is canonical")
}

fn key(seed: u64, node: usize) -> SecretKey {
    let parts: [&[u8]; 2] = [&seed.to_be_bytes(), &node.to_be_bytes()];
    SecretKey::from_seed(feedex_protocol::derive("benchmark key", &parts))
}

/// A node's bundles, by feed and number. There is only one signer.
#[derive(Default)]
struct Store(BTreeMap<(FeedId, Number), Bundle>);

impl Store {
    fn insert(&mut self, bundle: Bundle) {
        self.0.insert((bundle.header().feed, bundle.header().number), bundle);
    }

    /// Oldest first.
    fn chain(&self, feed: FeedId) -> impl DoubleEndedIterator<Item = &Bundle> {
        self.0.range((feed, Number(0))..=(feed, Number(u64::MAX))).map(|(_, bundle)| bundle)
    }

    fn fill(&self, mut load: Load) -> Load {
        let span = load.span();
        for bundle in self.chain(load.chain().feed).rev() {
            if span.contains(bundle.header().number) && !load.push(bundle.clone()) {
                break;
            }
        }
        load
    }
}
