//! A tab's link to the relay, over a WebSocket with one message in each binary frame.

use std::{collections::HashMap, time::Duration};

use axum::{
    extract::{
        State, WebSocketUpgrade,
        ws::{self, WebSocket},
    },
    response::Response,
};
use feedex_protocol::{FeedAddress, FeedId, FeedStatus, LinkId, Message, limits};
use tokio::{sync::mpsc, time::Instant};
use tracing::{debug, error};

use crate::{clock, overlay::Errand, server::Relay, store::Db};

/// How long a tab may leave one message unread.
const SEND_TIMEOUT: Duration = Duration::from_secs(60);
/// How long after the relay has refused some of a tab's feeds it tries them again.
const RETRY: Duration = Duration::from_secs(10);
/// Entries in the answer to a search.
const HITS: usize = 20;
/// Tabs say little, and the library's default of 128 KiB would be most of what each one costs.
const READ_BUFFER: usize = 2048;

pub(super) async fn upgrade(State(relay): State<Relay>, request: WebSocketUpgrade) -> Response {
    request
        .read_buffer_size(READ_BUFFER)
        .max_frame_size(limits::REQUEST_BYTES)
        .max_message_size(limits::REQUEST_BYTES)
        .on_upgrade(async move |socket| {
            let (link, outbox) = relay.overlay.add_tab();
            let tab = Tab {
                relay: &relay,
                link,
                socket,
                refused: HashMap::new(),
                retry_at: Instant::now(),
            };
            if let Err(error) = tab.serve(outbox).await {
                debug!(link = link.0, "a link failed: {error:#}");
            }
            relay.overlay.remove_tab(link);
        })
}

struct Tab<'a> {
    relay: &'a Relay,
    link: LinkId,
    socket: WebSocket,
    refused: HashMap<FeedId, FeedAddress>,
    retry_at: Instant,
}

impl Tab<'_> {
    async fn serve(mut self, mut outbox: mpsc::Receiver<Message>) -> anyhow::Result<()> {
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
                frame = self.socket.recv() => match frame.transpose()? {
                    Some(ws::Message::Binary(bytes)) => self.receive(&bytes).await?,
                    Some(ws::Message::Ping(_) | ws::Message::Pong(_)) => {}
                    Some(ws::Message::Text(_) | ws::Message::Close(_)) | None => return Ok(()),
                },
            }
        }
    }

    async fn send(&mut self, message: Message) -> anyhow::Result<()> {
        Ok(tokio::time::timeout(SEND_TIMEOUT, self.socket.send(message.encode().into())).await??)
    }

    async fn receive(&mut self, bytes: &[u8]) -> anyhow::Result<()> {
        let Self { relay, link, .. } = *self;
        for errand in relay.overlay.drive(|hub| hub.handle_bytes(clock::now(), link, bytes)) {
            match errand {
                Errand::Follow(addresses) => self.follow(addresses).await?,
                Errand::Load(load) => {
                    let load = relay.store.read(|db| db.fill(load)).await.inspect_err(log_store)?;
                    relay.overlay.drive(|hub| hub.handle_loaded(link, load));
                }
                Errand::Search(id, text) => {
                    // The page has refused such text already, and told the reader why.
                    let find = move |db: &Db| {
                        text.parse().map_or(Ok(Vec::new()), |query| db.find_proofs(&query, HITS))
                    };
                    let found = relay.store.read(find).await.inspect_err(log_store)?;
                    relay.overlay.drive(|hub| hub.handle_found(link, id, found));
                }
            }
        }
        Ok(())
    }

    async fn retry(&mut self) -> anyhow::Result<()> {
        let relay = self.relay;
        self.refused.retain(|&feed, _| relay.overlay.followers(feed) > 0);
        let admitted = self.refused.extract_if(|_, feed| relay.poller.follow(feed.clone()).is_ok());
        let taken: Vec<_> = admitted.map(|(_, address)| address).collect();
        self.retry_at = Instant::now() + RETRY;
        if taken.is_empty() { Ok(()) } else { self.follow(taken).await }
    }

    async fn follow(&mut self, addresses: Vec<FeedAddress>) -> anyhow::Result<()> {
        let mut statuses = Vec::new();
        let mut feeds = Vec::new();
        for address in addresses {
            let feed = address.id();
            let status = match self.relay.poller.follow(address.clone()) {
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
