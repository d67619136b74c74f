//! A tab's link to the relay, over any transport that carries whole messages.

use std::{collections::HashMap, time::Duration};

use anyhow::Result;
use axum::body::Bytes;
use feedex_protocol::{FeedAddress, FeedId, FeedStatus, LinkId, Message, limits};
use tokio::{sync::mpsc, time::Instant};
use tracing::{debug, error};

use crate::{access::Caller, clock, overlay::Errand, server::Relay, store::Db};

/// How long a tab may leave one message unread.
pub(crate) const SEND_TIMEOUT: Duration = Duration::from_secs(60);
/// How long after the relay has refused some of a tab's feeds it tries them again.
const RETRY: Duration = Duration::from_secs(10);
/// Entries in the answer to a search.
const HITS: usize = 20;
/// Bytes that each message from a tab counts for beside its own, since even a short one is work.
const MESSAGE_COST: usize = 256;

/// A WebSocket, or the link's share of a tunnel.
pub(crate) trait Socket {
    async fn send(&mut self, message: Vec<u8>) -> Result<()>;
    /// `None` once the tab has closed it. Dropping the future loses nothing.
    async fn receive(&mut self) -> Result<Option<Bytes>>;
}

/// Serves a tab until it leaves, is cut or loses its token, or the relay stops.
pub(crate) async fn serve(relay: &Relay, caller: &Caller, socket: &mut impl Socket) {
    let (link, outbox) = relay.overlay.add_tab();
    let _member = Member(relay, link);
    let tab =
        Tab { relay, caller, link, socket, refused: HashMap::new(), retry_at: Instant::now() };
    tokio::select! {
        result = tab.serve(outbox) => {
            if let Err(error) = result {
                debug!(link = link.0, "a link failed: {error:#}");
            }
        }
        () = relay.tokens.revoked(&caller.grant) => {}
        () = relay.stopping.cancelled() => {}
    }
}

/// Takes a tab out of the overlay, also when its transport drops the future that serves it.
struct Member<'a>(&'a Relay, LinkId);

impl Drop for Member<'_> {
    fn drop(&mut self) {
        self.0.overlay.remove_tab(self.1);
    }
}

struct Tab<'a, S> {
    relay: &'a Relay,
    caller: &'a Caller,
    link: LinkId,
    socket: &'a mut S,
    refused: HashMap<FeedId, FeedAddress>,
    retry_at: Instant,
}

impl<S: Socket> Tab<'_, S> {
    async fn serve(mut self, mut outbox: mpsc::Receiver<Message>) -> Result<()> {
        loop {
            tokio::select! {
                // Sending first means that a tab gets no further answer until it has read the last.
                biased;
                message = outbox.recv() => match message {
                    Some(message) => self.send(message).await?,
                    None => return Ok(()),
                },
                () = tokio::time::sleep_until(self.retry_at), if !self.refused.is_empty() => {
                    self.retry().await?;
                }
                bytes = self.socket.receive() => match bytes? {
                    Some(bytes) => self.receive(&bytes).await?,
                    None => return Ok(()),
                },
            }
        }
    }

    async fn send(&mut self, message: Message) -> Result<()> {
        let bytes = message.encode();
        self.caller.seat.spend(bytes.len())?;
        self.relay.overlay.meters.count_sent(&message, bytes.len());
        tokio::time::timeout(SEND_TIMEOUT, self.socket.send(bytes)).await?
    }

    async fn receive(&mut self, bytes: &[u8]) -> Result<()> {
        let Self { relay, caller, link, .. } = *self;
        caller.seat.spend(bytes.len() + MESSAGE_COST)?;
        // The hub gives a feed to whoever follows it, so it never hears of a forbidden one.
        let (now, mut message) = (clock::now(), Message::decode(bytes));
        let mut forbidden = Vec::new();
        if let Ok(Message::Follow(addresses)) = &mut message {
            addresses.retain(|address| {
                let verdict = caller.may_name(&relay.poller, address);
                verdict.inspect_err(|&refusal| forbidden.push((address.id(), refusal))).is_ok()
            });
        }
        let errands = relay.overlay.drive(|hub| match message {
            Ok(message) if bytes.len() <= limits::REQUEST_BYTES => {
                hub.handle_message(now, link, message);
            }
            _ => hub.handle_bytes(now, link, bytes),
        });
        for errand in errands {
            match errand {
                Errand::Follow(addresses) => {
                    for (feed, refusal) in forbidden.drain(..) {
                        let status = FeedStatus::Failed(refusal.to_string());
                        self.send(Message::Status(feed, status)).await?;
                    }
                    self.follow(addresses).await?;
                }
                Errand::Load(load) => {
                    let load = relay.store.read(|db| db.fill(load)).await.inspect_err(log_store)?;
                    relay.overlay.drive(|hub| hub.handle_loaded(link, load));
                }
                Errand::Search(id, text) => {
                    // The page has refused bad text already, and told the reader why.
                    let query = text.parse().ok().filter(|_| !caller.is_widget());
                    let find = move |db: &Db| {
                        query.map_or(Ok(Vec::new()), |query| db.find_proofs(&query, HITS))
                    };
                    let found = relay.store.read(find).await.inspect_err(log_store)?;
                    relay.overlay.drive(|hub| hub.handle_found(link, id, found));
                }
            }
        }
        Ok(())
    }

    async fn retry(&mut self) -> Result<()> {
        let Self { relay, caller, .. } = *self;
        self.refused.retain(|&feed, _| relay.overlay.followers(feed) > 0);
        let admitted =
            self.refused.extract_if(|_, feed| caller.follow(&relay.poller, feed.clone()).is_ok());
        let taken: Vec<_> = admitted.map(|(_, address)| address).collect();
        self.retry_at = Instant::now() + RETRY;
        if taken.is_empty() { Ok(()) } else { self.follow(taken).await }
    }

    async fn follow(&mut self, addresses: Vec<FeedAddress>) -> Result<()> {
        let mut statuses = Vec::new();
        let mut feeds = Vec::new();
        for address in addresses {
            let feed = address.id();
            let status = match self.caller.follow(&self.relay.poller, address.clone()) {
                Ok(vitals) => vitals.borrow().status.clone(),
                Err(refusal) => {
                    if self.refused.len() < limits::FEEDS {
                        self.refused.insert(feed, address);
                    }
                    self.retry_at = Instant::now() + RETRY;
                    Some(FeedStatus::Failed(refusal.to_string()))
                }
            };
            statuses.extend(status.map(|status| Message::Status(feed, status)));
            feeds.push(feed);
        }
        // A fetch that ends during the read is announced through the outbox, and so after these.
        let heads =
            self.relay.store.read(move |db| db.heads(&feeds)).await.inspect_err(log_store)?;
        for message in [Message::Heads(heads)].into_iter().chain(statuses) {
            self.send(message).await?;
        }
        Ok(())
    }
}

fn log_store(error: &anyhow::Error) {
    error!("cannot read the store: {error:#}");
}
