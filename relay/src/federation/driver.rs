//! Drives the protocol's [`Peer`], with the linked relays as its neighbours.
//!
//! Relays say two things more than tabs do, with the messages that a relay has for its tabs. `Heads`
//! that tell what is current are a report of a good fetch, and a `Status` withdraws it.

use std::{collections::HashMap, convert::Infallible, sync::Arc};

use anyhow::Result;
use feedex_protocol::{
    Bundle, FeedAddress, FeedId, FeedKey, FeedStatus, Head, LinkId, Message, Peer, PublicKey,
    Timestamp,
    peer::{Config, Event},
};
use tokio::sync::{mpsc, oneshot, watch};
use tracing::{debug, error, warn};

use super::{
    cover::{Cover, Shared, Standing},
    link::Outbox,
};
use crate::{
    clock,
    keys::{self, Keys},
    overlay::Overlay,
    store::Store,
};

/// The operator chooses the neighbours, so the peer seeks none, cuts none and carries nothing.
const CONFIG: Config = Config { cuts_unhelpful: false, ..Config::RELAY_ONLY };

pub(super) enum Input {
    Follow(FeedAddress, watch::Sender<Cover>),
    Fetched { feed: FeedId, bundles: Vec<Bundle>, is_read: bool },
    Leave(FeedId),
    Keepers(HashMap<FeedId, PublicKey>),
    Opened(PublicKey, Outbox, oneshot::Sender<LinkId>),
    Received(LinkId, Vec<u8>),
    Closed(LinkId),
}

pub(crate) struct Driver {
    keys: Arc<Keys>,
    store: Store,
    overlay: Arc<Overlay>,
    inputs: mpsc::Receiver<Input>,
    peer: Peer,
    links: HashMap<LinkId, (PublicKey, Outbox)>,
    feeds: HashMap<FeedId, Shared>,
    keepers: HashMap<FeedId, PublicKey>,
    /// Feeds whose cover may have changed.
    stirred: Vec<FeedId>,
}

impl Driver {
    pub(super) fn new(
        keys: Arc<Keys>,
        store: Store,
        overlay: Arc<Overlay>,
        inputs: mpsc::Receiver<Input>,
    ) -> Self {
        let mut peer = Peer::new(clock::now(), keys.signing.clone(), CONFIG, rand::random());
        peer.set_trust(keys.trust());
        let (links, feeds, keepers, stirred) = Default::default();
        Self { keys, store, overlay, inputs, peer, links, feeds, keepers, stirred }
    }

    pub(crate) async fn run(mut self) -> Infallible {
        let mut renewal = tokio::time::interval(keys::RENEWAL);
        let mut roster = self.keys.roster.clone();
        loop {
            tokio::select! {
                // A new member is trusted before it is heard.
                biased;
                Ok(()) = roster.changed() => self.peer.set_trust(self.keys.trust()),
                _ = renewal.tick() => self.peer.set_trust(self.keys.trust()),
                () = clock::sleep_until(self.peer.poll_timeout()) => {
                    self.peer.handle_timeout(clock::now());
                }
                Some(input) = self.inputs.recv() => log_store(self.handle(input).await),
            }
            self.flush(Arrival::News).await;
            while let Some(feed) = self.stirred.pop() {
                log_store(self.settle(feed).await);
            }
        }
    }

    /// An error is the store's.
    async fn handle(&mut self, input: Input) -> Result<()> {
        let now = clock::now();
        match input {
            Input::Follow(address, cover) => self.follow(address, cover).await?,
            Input::Fetched { feed, bundles, is_read } => {
                self.publish(feed, &bundles, is_read).await?;
            }
            // A new task may have taken up the feed since the one that left.
            Input::Leave(feed) => {
                if self.feeds.get(&feed).is_some_and(|shared| shared.cover.is_closed()) {
                    self.feeds.remove(&feed);
                    self.peer.unsubscribe(now, feed);
                }
            }
            Input::Keepers(keepers) => {
                let has_changed = |feed: &&FeedId| keepers.get(feed) != self.keepers.get(feed);
                self.stirred.extend(self.feeds.keys().filter(has_changed));
                self.keepers = keepers;
            }
            Input::Opened(key, outbox, name) => {
                let link = self.peer.add_neighbour(now, key);
                self.links.insert(link, (key, outbox));
                let _ = name.send(link);
            }
            Input::Received(link, bytes) => match Message::decode(&bytes) {
                Ok(message) => self.receive(link, message).await?,
                Err(_) => self.peer.handle_bytes(now, link, &bytes),
            },
            Input::Closed(link) => self.close(link),
        }
        Ok(())
    }

    async fn follow(&mut self, address: FeedAddress, cover: watch::Sender<Cover>) -> Result<()> {
        let feed = address.id();
        let held = self.store.read(move |db| db.held(feed)).await?;
        let followers = self.peer.neighbours().iter().filter(|relay| relay.follows(feed));
        let relays = followers.map(|relay| (relay.key(), Standing::Asked)).collect();
        let shared = Shared { address, held, is_read: false, is_untold: false, relays, cover };
        if subscribe(&mut self.peer, &shared) {
            self.feeds.insert(feed, shared);
            self.stirred.push(feed);
        }
        Ok(())
    }

    async fn publish(&mut self, feed: FeedId, bundles: &[Bundle], is_read: bool) -> Result<()> {
        let Some(shared) = self.feeds.get_mut(&feed) else {
            return Ok(());
        };
        shared.is_read = is_read;
        for bundle in bundles {
            shared.hold(bundle);
            self.peer.publish(clock::now(), bundle);
        }
        // A large change is not offered. Relays pull it a page at a time, on seeing the report.
        while bundles.len() > 1 && self.peer.poll_event().is_some() {}
        self.flush(Arrival::News).await;
        let followers = self.peer.neighbours().iter().filter(|relay| relay.follows(feed));
        self.report(followers.map(|relay| relay.link()).collect(), vec![feed]).await
    }

    async fn receive(&mut self, link: LinkId, message: Message) -> Result<()> {
        let Some(&(relay, _)) = self.links.get(&link) else {
            return Ok(());
        };
        let (mut arrival, mut joined) = (Arrival::News, Vec::new());
        match &message {
            // Relays introduce nobody.
            Message::Seek(_) | Message::Signal(_) => return Ok(()),
            Message::Status(feed, _) => {
                self.withdraw(relay, *feed);
                return Ok(());
            }
            Message::Interests { set, unset } => {
                debug!(joined = set.len(), left = unset.len(), "a relay named its feeds");
                unset.iter().for_each(|&feed| self.withdraw(relay, feed));
                joined.extend(set.iter().map(|&(feed, _)| feed));
            }
            Message::Heads(heads) if heads.first().is_some_and(|head| head.current.is_some()) => {
                self.note_report(relay, heads);
            }
            Message::History(..) => arrival = Arrival::History,
            _ => {}
        }
        self.peer.handle_message(clock::now(), link, message);
        self.flush(arrival).await;
        self.report(vec![link], joined).await
    }

    /// Tells `links` how our last fetch of each of `feeds` went.
    async fn report(&mut self, links: Vec<LinkId>, feeds: Vec<FeedId>) -> Result<()> {
        for feed in feeds.into_iter().filter(|_| !links.is_empty()) {
            let message = match self.feeds.get(&feed).map(|shared| shared.is_read) {
                Some(true) => Message::Heads(self.store.read(move |db| db.document(feed)).await?),
                // The reason is for our own readers.
                Some(false) => Message::Status(feed, FeedStatus::Failed(String::new())),
                None => continue,
            };
            links.iter().for_each(|&link| self.send(link, &message));
        }
        Ok(())
    }

    fn note_report(&mut self, relay: PublicKey, report: &[Head]) {
        let feed = report[0].chain.feed;
        if let Some(shared) = self.feeds.get_mut(&feed) {
            if report.iter().all(|h| h.chain.feed == feed && self.keys.certifies(h.chain.signer)) {
                shared.note_report(relay, report.to_vec());
            } else {
                shared.relays.insert(relay, Standing::Foreign);
            }
            self.stirred.push(feed);
        }
    }

    fn withdraw(&mut self, relay: PublicKey, feed: FeedId) {
        if self.feeds.get_mut(&feed).and_then(|shared| shared.relays.remove(&relay)).is_some() {
            self.stirred.push(feed);
        }
    }

    /// Brings the store, the tabs and the feed's task up to date with what relays have sent.
    async fn settle(&mut self, feed: FeedId) -> Result<()> {
        let Some(shared) = self.feeds.get_mut(&feed) else {
            return Ok(());
        };
        for head in shared.count_reports() {
            self.store.write(move |db| db.accept_current(head)).await?;
        }
        if shared.is_untold && !shared.is_expected() {
            self.overlay.announce(feed, self.store.read(move |db| db.heads(&[feed])).await?);
            shared.is_untold = false;
        }
        shared.cover.send_replace(shared.assess(&self.keys, self.keepers.get(&feed).copied()));
        Ok(())
    }

    async fn flush(&mut self, arrival: Arrival) {
        while let Some(event) = self.peer.poll_event() {
            match event {
                Event::Send(link, message) => self.send(link, &message),
                Event::Close(link, reason) => {
                    debug!("dropped a relay that {reason}");
                    self.close(link);
                }
                Event::Store(bundle, _) => log_store(self.keep(bundle, arrival).await),
                Event::Load(link, load) => match self.store.read(|db| db.fill(load)).await {
                    Ok(load) => self.peer.handle_loaded(clock::now(), link, load),
                    Err(error) => {
                        log_store(Err(error));
                        self.close(link);
                    }
                },
                // The rest need a relay of one's own, or a signal.
                other => debug!("ignored {other:?}"),
            }
        }
    }

    /// Stores a bundle that the peer has verified, and only then lets tabs hear of it.
    async fn keep(&mut self, bundle: Bundle, arrival: Arrival) -> Result<()> {
        let feed = bundle.header().feed;
        let Some(shared) = self.feeds.get_mut(&feed) else {
            return Ok(());
        };
        let (key, stored) = (FeedKey::new(&shared.address), bundle.clone());
        if let Err(error) = self.store.write(move |db| db.adopt(&stored, &key)).await {
            // The peer counts the bundle as held. Starting over lets the next report bring it.
            subscribe(&mut self.peer, shared);
            return Err(error);
        }
        shared.hold(&bundle);
        match arrival {
            Arrival::News => self.overlay.publish(&bundle),
            Arrival::History => shared.is_untold = true,
        }
        if self.stirred.last() != Some(&feed) {
            self.stirred.push(feed);
        }
        Ok(())
    }

    fn send(&mut self, link: LinkId, message: &Message) {
        if self.links.get(&link).is_some_and(|(_, outbox)| outbox.push(message).is_err()) {
            debug!("dropped a relay that is not reading");
            self.close(link);
        }
    }

    fn close(&mut self, link: LinkId) {
        if let Some((relay, _)) = self.links.remove(&link) {
            self.peer.handle_closed(clock::now(), link);
            for (&feed, shared) in &mut self.feeds {
                self.stirred.extend(shared.relays.remove(&relay).map(|_| feed));
            }
        }
    }
}

/// How a bundle came. Tabs are sent news, but pull what they want of history.
#[derive(Clone, Copy)]
enum Arrival {
    News,
    History,
}

/// Has the peer follow a feed from what the store holds, and tells whether it had room.
fn subscribe(peer: &mut Peer, shared: &Shared) -> bool {
    let held = shared.held.clone().into_iter().collect();
    let result = peer.subscribe(clock::now(), shared.address.clone(), Timestamp::default(), held);
    if result.is_err() {
        warn!(host = shared.address.host(), "too many feeds to share this one with other relays");
    }
    result.is_ok()
}

fn log_store(result: Result<()>) {
    if let Err(error) = result {
        error!("the store failed: {error:#}");
    }
}
