//! The WebSocket to the relay, which is opened again whenever it ends.
//!
//! While the page's own relay is away, the others of its cluster are tried in turn.

use std::time::Duration;

use feedex_protocol::LinkId;
use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
use web_sys::{BinaryType, Url, WebSocket};

use super::{Job, Node, Traffic, payload};
use crate::browser;

/// The wait before the first retry and the longest. Each is shortened at random by up to half, so
/// that a restarted relay is not met by all its tabs at once.
const FIRST_RETRY: Duration = Duration::from_millis(500);
const LAST_RETRY: Duration = Duration::from_secs(20);

pub(super) struct Socket {
    /// The page's own relay, then its siblings.
    urls: Vec<String>,
    /// Which of them is in use or is tried next.
    turn: usize,
    /// A second socket that looks for the page's own relay, and the wait for the next look.
    scout: Option<(WebSocket, EventListener)>,
    homing: Option<Timeout>,
    open: Option<Open>,
    retry: Option<Timeout>,
    backoff: Duration,
    /// Where the relay's host answers STUN.
    pub(super) stun: Option<String>,
    pub(super) traffic: Traffic,
}

struct Open {
    link: LinkId,
    socket: WebSocket,
    _listeners: [EventListener; 2],
}

impl Drop for Open {
    fn drop(&mut self) {
        let _ = self.socket.close();
    }
}

impl Socket {
    pub(super) fn new(url: String, mut siblings: Vec<String>) -> Self {
        siblings.insert(0, url);
        Self {
            urls: siblings,
            turn: 0,
            scout: None,
            homing: None,
            open: None,
            retry: None,
            backoff: FIRST_RETRY,
            stun: None,
            traffic: Traffic::default(),
        }
    }

    pub(super) fn is(&self, link: LinkId) -> bool {
        self.open.as_ref().is_some_and(|open| open.link == link)
    }

    /// A failure shows as a `close` event.
    pub(super) fn send(&mut self, message: &[u8]) {
        if let Some(open) = &self.open {
            self.traffic.sent += message.len() as f64;
            let _ = open.socket.send_with_u8_array(message);
        }
    }

    fn url(&self) -> &str {
        &self.urls[self.turn]
    }
}

impl Node {
    pub(super) fn welcomed(&mut self, stun_port: Option<u16>) {
        self.socket.backoff = FIRST_RETRY;
        self.socket.stun = Url::new(self.socket.url())
            .ok()
            .zip(stun_port)
            .map(|(url, port)| format!("stun:{}:{port}", url.hostname()));
        self.look_homeward();
    }

    /// Only the page's own relay says where else to go.
    pub(super) fn set_siblings(&mut self, mut siblings: Vec<String>) {
        if self.socket.turn > 0 {
            return;
        }
        self.socket.urls.truncate(1);
        // Its tabs then spread over them all.
        let first = (js_sys::Math::random() * siblings.len() as f64) as usize;
        self.socket.urls.extend(siblings.split_off(first));
        self.socket.urls.extend(siblings);
        self.enqueue(Job::RememberSiblings(self.socket.urls[1..].to_vec()));
    }

    /// Images and full text come only from the page's own relay, so a tab goes back to it.
    fn look_homeward(&mut self) {
        if let Some((scout, _)) = self.socket.scout.take() {
            let _ = scout.close();
        }
        self.socket.homing = (self.socket.turn > 0).then(|| {
            self.handle.after(LAST_RETRY, |node| {
                node.look_homeward();
                let Ok(scout) = WebSocket::new(&node.socket.urls[0]) else { return };
                let on_open = node.handle.listen(&scout, "open", |node, _| {
                    (node.socket.turn, node.socket.open) = (0, None);
                    node.connect();
                });
                node.socket.scout = Some((scout, on_open));
            })
        });
    }

    pub(super) fn connect(&mut self) {
        self.socket.retry = None;
        let Ok(socket) = WebSocket::new(self.socket.url()) else {
            return self.reconnect_later();
        };
        socket.set_binary_type(BinaryType::Arraybuffer);
        let link = self.peer.add_relay(browser::now());
        let on_message = self.handle.listen(&socket, "message", move |node, event| {
            let message = payload(event);
            node.socket.traffic.received += message.len() as f64;
            node.receive(link, &message);
        });
        let on_close = self.handle.listen(&socket, "close", move |node, _| node.lose_link(link));
        self.socket.open = Some(Open { link, socket, _listeners: [on_message, on_close] });
    }

    pub(super) fn connect_if_waiting(&mut self) {
        if self.socket.retry.is_some() {
            self.connect();
        }
    }

    pub(super) fn reconnect_later(&mut self) {
        let backoff = self.socket.backoff;
        let wait = backoff / 1024 * (512.0 + 512.0 * js_sys::Math::random()) as u32;
        self.socket.open = None;
        self.socket.turn = (self.socket.turn + 1) % self.socket.urls.len();
        if self.socket.turn == 0 {
            self.socket.backoff = LAST_RETRY.min(backoff * 2);
        }
        self.socket.retry = Some(self.handle.after(wait, Self::connect));
    }
}
