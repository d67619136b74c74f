//! libp2p-gossipsub at its defaults: a swarm for each reader, a topic for each feed, and one more
//! swarm that publishes and subscribes to nothing.

mod meter;
mod topology;

use std::{
    collections::HashMap,
    io,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use anyhow::{Error, Result, bail};
use libp2p::{
    Multiaddr, PeerId, Swarm, Transport,
    core::{muxing::StreamMuxerBox, transport::MemoryTransport, upgrade::Version},
    futures::StreamExt,
    gossipsub::{
        Behaviour, Config, DataTransform, Event, IdentTopic, IdentityTransform, Message,
        MessageAuthenticity, RawMessage, TopicHash,
    },
    identity::Keypair,
    multiaddr::Protocol,
    plaintext,
    swarm::{self, SwarmEvent},
    yamux,
};
use tokio::task::JoinSet;
pub(crate) use topology::Reach;

use crate::{
    trial::{Tally, Trial},
    workload::{RELAY, Workload},
};

type Node = Swarm<Behaviour<CountCopies>>;

/// The memory transport's ports are shared by the whole process.
static NEXT_PORT: AtomicU64 = AtomicU64::new(1);

/// Runs the workload with `links` links between readers.
pub(crate) async fn run(workload: Arc<Workload>, links: usize, reach: Reach) -> Result<Tally> {
    let graph = topology::graph(&workload, links, reach);
    let trial = Trial::begin(workload);
    let keys: Vec<_> = graph.iter().map(|_| Keypair::generate_ed25519()).collect();
    let numbers = Arc::new(keys.iter().map(|key| key.public().to_peer_id()).zip(0..).collect());
    let first_port = NEXT_PORT.fetch_add(keys.len() as u64, Ordering::Relaxed);
    let address = |node: usize| Multiaddr::from(Protocol::Memory(first_port + node as u64));

    let mut swarms = Vec::new();
    for (node, key) in keys.iter().enumerate() {
        let mut swarm = swarm(&trial, node, key, Arc::clone(&numbers))?;
        swarm.listen_on(address(node))?;
        for &feed in trial.workload.follows.get(node).into_iter().flatten() {
            swarm.behaviour_mut().subscribe(&topic(feed))?;
        }
        swarms.push(swarm);
    }
    let publisher = *swarms[RELAY].local_peer_id();
    let mut nodes = JoinSet::new();
    for (node, mut swarm) in swarms.into_iter().enumerate() {
        // Each node dials about half of its links, since a mesh wants some that are outbound.
        let dials = |&&other: &&usize| (node < other) == (node + other).is_multiple_of(2);
        for &other in graph[node].iter().filter(dials) {
            swarm.dial(address(other))?;
        }
        nodes.spawn(drive(trial.clone(), node, swarm, publisher));
    }
    trial.finish(nodes).await
}

fn swarm(
    trial: &Arc<Trial>,
    node: usize,
    key: &Keypair,
    numbers: Arc<HashMap<PeerId, usize>>,
) -> Result<Node> {
    let behaviour = Behaviour::new_with_transform(
        MessageAuthenticity::Signed(key.clone()),
        Config::default(),
        CountCopies(trial.clone()),
    );
    let trial = trial.clone();
    let transport = MemoryTransport::default()
        .upgrade(Version::V1)
        .authenticate(plaintext::Config::new(key))
        .multiplex(yamux::Config::default())
        .map(move |(peer, muxer), _| {
            let delay = trial.workload.delay(node, numbers[&peer]);
            let metered = meter::Connection { inner: StreamMuxerBox::new(muxer), trial, delay };
            (peer, StreamMuxerBox::new(metered))
        })
        .boxed();
    // By default a link that is in no mesh closes, and none of the publisher's is in one.
    let config = swarm::Config::with_tokio_executor()
        .with_idle_connection_timeout(Duration::from_secs(86_400));
    Ok(Swarm::new(transport, behaviour.map_err(Error::msg)?, key.public().to_peer_id(), config))
}

async fn drive(trial: Arc<Trial>, node: usize, mut swarm: Node, publisher: PeerId) -> Result<()> {
    let mut published = 0;
    loop {
        tokio::select! {
            event = swarm.select_next_some() => match event {
                SwarmEvent::Behaviour(Event::Message { message, .. }) => {
                    trial.deliver(node, &message.data);
                }
                SwarmEvent::ConnectionEstablished { peer_id, .. }
                    if node != RELAY && peer_id != publisher =>
                {
                    trial.tally().degrees[node] += 1;
                }
                SwarmEvent::OutgoingConnectionError { error, .. } => bail!("no link: {error}"),
                SwarmEvent::ConnectionClosed { cause, .. } => bail!("a link closed: {cause:?}"),
                _ => {}
            },
            () = trial.entry_due(published), if node == RELAY => {
                let entry = &trial.workload.entries[published];
                published += 1;
                swarm.behaviour_mut().publish(topic(entry.feed), entry.sealed.clone())?;
            }
        }
    }
}

/// As short as a name can be, since every message carries it.
fn topic(feed: usize) -> IdentTopic {
    IdentTopic::new(feed.to_string())
}

/// Changes nothing. Gossipsub calls a transform for each copy, before it drops duplicates.
struct CountCopies(Arc<Trial>);

impl DataTransform for CountCopies {
    fn inbound_transform(&self, message: RawMessage) -> io::Result<Message> {
        self.0.tally().copies += 1;
        IdentityTransform.inbound_transform(message)
    }

    fn outbound_transform(&self, topic: &TopicHash, data: Vec<u8>) -> io::Result<Vec<u8>> {
        IdentityTransform.outbound_transform(topic, data)
    }
}
