//! Drives a [`Hub`] as a relay does, with the workload in place of a poller.

use std::{collections::HashMap, time::Duration};

use anyhow::{Result, bail};
use feedex_protocol::{
    Bundle, Certificate, FeedId, FeedStatus, Head, Hub, Message, Nonce, Number, Sealed, Signed,
    Span, Welcome, hub::Event,
};
use tokio::time::sleep_until;

use super::{
    EPOCH, Store, address, key,
    network::{Packet, Port},
};
use crate::workload::{READERS, RELAY};

pub(super) async fn run(mut port: Port) -> Result<()> {
    let trial = port.trial.clone();
    let seed = trial.workload.seed;
    let (root, signer) = (key(seed, RELAY), key(seed, RELAY + 1));
    let expires = EPOCH + Duration::from_secs(7 * 86_400);
    let certificate = Certificate { root: root.public(), signer: signer.public(), expires };
    let certificates = vec![Signed::new(certificate, &root)];
    let welcome = Welcome { time: EPOCH, certificates, stun_port: Some(3478), siblings: None };

    let mut hub = Hub::new(port.now(), root.public(), welcome, seed);
    let links: Vec<_> =
        (0..READERS).map(|reader| hub.add_tab(port.now(), Nonce([reader as u8; 16]))).collect();
    let readers: HashMap<_, _> = links.iter().copied().zip(0..).collect();
    let mut store = Store::default();
    let mut published = 0;
    loop {
        let send =
            |link, message| port.send(readers[&link], Packet::Message(port.encode(&message)));
        while let Some(event) = hub.poll_event() {
            match event {
                Event::Send(link, message) => send(link, message)?,
                Event::Close(_, reason) => bail!("the relay dropped a tab that {reason}"),
                Event::Load(link, load) => hub.handle_loaded(link, store.fill(load)),
                Event::Search(..) => bail!("no tab searches"),
                Event::Follow(link, addresses) => {
                    let feeds = || addresses.iter().map(|address| address.id());
                    send(link, Message::Heads(feeds().filter_map(|f| head(&store, f)).collect()))?;
                    feeds().try_for_each(|f| send(link, Message::Status(f, FeedStatus::Read)))?;
                }
            }
        }
        let timeout = port.deadline(hub.poll_timeout());
        tokio::select! {
            (from, packet) = port.receive() => {
                if let Packet::Message(bytes) = packet {
                    hub.handle_bytes(port.now(), links[from], &bytes);
                }
            }
            () = sleep_until(timeout) => hub.handle_timeout(port.now()),
            () = trial.entry_due(published) => {
                let entry = &trial.workload.entries[published];
                published += 1;
                let feed = address(entry.feed).id();
                let previous = head(&store, feed).map_or(Number(0), |head| head.held.upto);
                let records = vec![Sealed(entry.sealed.clone())];
                for bundle in Bundle::pack(&signer, feed, EPOCH + entry.at, previous, records) {
                    hub.publish(&bundle);
                    store.insert(bundle);
                }
            }
        }
    }
}

fn head(store: &Store, feed: FeedId) -> Option<Head> {
    let newest = store.chain(feed).next_back()?.reference();
    Some(Head { chain: newest.chain, held: Span::through(newest.number), current: Some(Number(0)) })
}
