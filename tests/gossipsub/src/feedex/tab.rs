//! Drives a [`Peer`] as a tab does, with a [`Framer`] on each data channel.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use feedex_protocol::{
    Framer, LinkId, Peer,
    peer::{Config, Event},
};
use tokio::time::sleep_until;

use super::{
    EPOCH, Store, address, key,
    network::{Packet, Port},
};
use crate::workload::{READERS, RELAY};

const DESCRIPTION_BYTES: usize = 2000;

struct Tab {
    port: Port,
    peer: Peer,
    relay: LinkId,
    channels: HashMap<LinkId, Channel>,
    store: Store,
}

struct Channel {
    /// The other end, and its name for the link.
    node: usize,
    link: LinkId,
    framer: Framer,
}

pub(super) async fn run(port: Port) -> Result<()> {
    let (workload, now) = (&port.trial.workload, port.now());
    let seed = workload.seed * READERS as u64 + port.node as u64;
    let mut peer = Peer::new(now, key(workload.seed, port.node), Config::FULL, seed);
    for &feed in &workload.follows[port.node] {
        peer.subscribe(now, address(feed), EPOCH, Vec::new())?;
    }
    let relay = peer.add_relay(now);
    let mut tab = Tab { port, peer, relay, channels: HashMap::new(), store: Store::default() };
    loop {
        while let Some(event) = tab.peer.poll_event() {
            tab.carry_out(event)?;
        }
        tab.port.trial.tally().degrees[tab.port.node] = tab.peer.neighbours().len();
        let timeout = tab.port.deadline(tab.peer.poll_timeout());
        tokio::select! {
            (_, packet) = tab.port.receive() => tab.receive(packet)?,
            () = sleep_until(timeout) => tab.peer.handle_timeout(tab.port.now()),
        }
    }
}

impl Tab {
    fn carry_out(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Send(link, message) if link == self.relay => {
                self.port.send(RELAY, Packet::Message(self.port.encode(&message)))?;
            }
            Event::Send(link, message) => {
                if let Some(channel) = self.channels.get_mut(&link) {
                    channel.framer.send(self.port.encode(&message))?;
                    channel.flush(&self.port)?;
                }
            }
            Event::Close(link, reason) if link == self.relay => bail!("the relay {reason}"),
            Event::Close(link, reason) => {
                if reason.is_cut() {
                    eprintln!("A peer cut an honest neighbour that {reason}");
                }
                if let Some(channel) = self.channels.remove(&link) {
                    self.port.send(channel.node, Packet::Closed(channel.link))?;
                }
            }
            Event::Store(bundle, _) => {
                bundle.records().for_each(|r| self.port.trial.deliver(self.port.node, &r.0));
                self.store.insert(bundle);
            }
            Event::Load(link, load) => {
                self.peer.handle_loaded(self.port.now(), link, self.store.fill(load));
            }
            Event::CreateOffer(link) => self.describe(link),
            Event::CreateAnswer(link, offer) => {
                self.channels.insert(link, Channel::to(&offer)?);
                self.describe(link);
            }
            Event::AcceptAnswer(link, answer) => {
                let channel = Channel::to(&answer)?;
                self.port.send(channel.node, Packet::Open(channel.link))?;
                self.channels.insert(link, channel);
            }
            Event::Connected { .. } | Event::Siblings(_) | Event::Status(..) | Event::Turn(_) => {}
            // No feed is listed, and nobody searches or votes.
            Event::Listings
            | Event::Search(..)
            | Event::Hit(..)
            | Event::SearchEnded(_)
            | Event::Votes => {}
        }
        Ok(())
    }

    fn receive(&mut self, packet: Packet) -> Result<()> {
        let now = self.port.now();
        match packet {
            Packet::Message(bytes) => self.peer.handle_bytes(now, self.relay, &bytes),
            Packet::Frame(link, frame) => {
                if let Some(channel) = self.channels.get_mut(&link) {
                    if let Some(bytes) = channel.framer.handle_frame(&frame)? {
                        self.peer.handle_bytes(now, link, &bytes);
                    }
                    channel.flush(&self.port)?;
                }
            }
            Packet::Open(link) => {
                if let Some(channel) = self.channels.get(&link) {
                    self.port.send(channel.node, Packet::Opened(channel.link))?;
                    self.peer.handle_open(now, link);
                }
            }
            Packet::Opened(link) => self.peer.handle_open(now, link),
            Packet::Closed(link) => {
                self.channels.remove(&link);
                self.peer.handle_closed(now, link);
            }
        }
        Ok(())
    }

    /// A description says where this end is, and is padded to the size of a real one.
    fn describe(&mut self, link: LinkId) {
        let place = format!("{} {}", self.port.node, link.0);
        self.peer.handle_description(self.port.now(), link, format!("{place:DESCRIPTION_BYTES$}"));
    }
}

impl Channel {
    fn to(description: &str) -> Result<Self> {
        let (node, link) = description.trim_end().split_once(' ').context("a bad description")?;
        Ok(Self { node: node.parse()?, link: LinkId(link.parse()?), framer: Framer::default() })
    }

    fn flush(&mut self, port: &Port) -> Result<()> {
        while let Some(frame) = self.framer.poll_frame() {
            port.send(self.node, Packet::Frame(self.link, frame))?;
        }
        Ok(())
    }
}
