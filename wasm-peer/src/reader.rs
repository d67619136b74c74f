//! The API that the page sees. `api.d.ts` documents it.

use std::{cell::Cell, rc::Rc};

use feedex_protocol::{Method, Peer, SearchId, Timestamp};
use gloo_timers::callback::Timeout;
use js_sys::Function;
use wasm_bindgen::prelude::*;

use crate::{
    browser,
    error::{Error, Result},
    node::{self, Relays},
    store::{Progress, Store},
    tabs::{CHOICES, Status, Tabs},
};

#[wasm_bindgen(typescript_custom_section)]
const API: &str = include_str!("api.d.ts");

/// Milliseconds that subscribing waits for a link to the relay, before it goes on without.
const CONNECT_GRACE: u32 = 3000;

/// This tab's handle on the peer and the store.
#[wasm_bindgen(skip_typescript)]
pub struct Reader {
    store: Rc<Store>,
    tabs: Rc<Tabs>,
    relays: Rc<Relays>,
}

#[wasm_bindgen]
#[expect(missing_docs, reason = "api.d.ts has them")]
impl Reader {
    #[wasm_bindgen(skip_typescript)]
    pub async fn open(
        relay: JsValue,
        on_change: Function,
        dial: Option<Function>,
    ) -> Result<Reader> {
        let store = Rc::new(Store::open().await?);
        let relay_only = store.relay_only().await?;
        let tabs = Tabs::join(
            on_change,
            &Status { relay_only, webrtc: browser::has_webrtc(), ..Status::default() },
        )?;
        let relays = Relays::new(&relay, dial);
        let reader = Self { store: store.clone(), tabs: tabs.clone(), relays: relays.clone() };
        Tabs::await_turn(move |exclusive| node::start(relays, Some(store), tabs, exclusive));
        Ok(reader)
    }

    #[wasm_bindgen(skip_typescript, js_name = setRelays)]
    pub fn set_relays(&self, relays: &JsValue) {
        self.relays.set(relays);
        if let Some(node) = self.tabs.node.get() {
            node.change_relays();
        }
    }

    #[wasm_bindgen(skip_typescript)]
    pub fn identify(&self, address: &str) -> Result<String> {
        Ok(browser::parse_address(address).map_err(Error::because)?.id().to_string())
    }

    #[wasm_bindgen(skip_typescript)]
    pub async fn follow(&self, address: String) -> Result<bool> {
        let address = browser::parse_address(&address).map_err(Error::because)?;
        self.store.subscribe(&address).await.inspect(|_| self.tabs.post(CHOICES))
    }

    #[wasm_bindgen(skip_typescript)]
    pub async fn subscribe(&self, address: String) -> Result<String> {
        let mut feed = self.identify(&address)?;
        if !self.follow(address).await? {
            return Ok(feed);
        }

        let is_patient = Rc::new(Cell::new(true));
        let (patience, tabs) = (is_patient.clone(), self.tabs.clone());
        let _grace = Timeout::new(CONNECT_GRACE, move || {
            patience.set(false);
            tabs.wake();
        });
        let mut is_new = true;
        loop {
            let note = self.tabs.next_note();
            match self.store.progress(&feed).await? {
                Progress::Waiting if is_patient.get() || self.tabs.is_connected() => {
                    let _ = note.await;
                }
                Progress::Moved { to, merged } => (feed, is_new) = (to, is_new && !merged),
                Progress::Failed(cause) if is_new => {
                    self.unsubscribe(feed).await?;
                    return Err(Error(cause));
                }
                _ => return Ok(feed),
            }
        }
    }

    #[wasm_bindgen(skip_typescript)]
    pub async fn unsubscribe(&self, feed: String) -> Result<()> {
        self.store.unsubscribe(&feed).await?;
        self.tabs.post(CHOICES);
        Ok(())
    }

    #[wasm_bindgen(skip_typescript)]
    pub async fn feeds(&self) -> Result<JsValue> {
        Ok(self.store.feeds().await?.into())
    }

    #[wasm_bindgen(skip_typescript)]
    pub async fn arrivals(&self, limit: u32) -> Result<JsValue> {
        Ok(self.store.arrivals(limit).await?.into())
    }

    #[wasm_bindgen(skip_typescript)]
    pub async fn dismiss(&self, upto: f64) -> Result<()> {
        self.store.dismiss(upto).await
    }

    #[wasm_bindgen(skip_typescript)]
    pub async fn prune(&self, before: f64) -> Result<()> {
        self.store.prune(before).await
    }

    #[wasm_bindgen(skip_typescript)]
    pub fn status(&self) -> JsValue {
        self.tabs.status()
    }

    #[wasm_bindgen(skip_typescript, js_name = setRelayOnly)]
    pub async fn set_relay_only(&self, relay_only: bool) -> Result<()> {
        self.store.set_relay_only(relay_only).await?;
        self.tabs.post(CHOICES);
        Ok(())
    }

    #[wasm_bindgen(skip_typescript, js_name = loadHistory)]
    pub async fn load_history(&self, feed: String) -> Result<()> {
        self.store.want_history(&feed).await.inspect(|()| self.tabs.post(CHOICES))
    }

    #[wasm_bindgen(skip_typescript)]
    pub fn search(&self, text: &str, method: Option<String>) -> Result<Option<String>> {
        let method = match method.as_deref() {
            Some("iterative") => Method::Iterative,
            Some("recursive") => Method::Recursive,
            _ => Method::default(),
        };
        let search = self.with_peer(|peer| peer.search(browser::now(), text, method));
        Ok(search.transpose().map_err(Error::because)?.map(|search| search.0.to_string()))
    }

    #[wasm_bindgen(skip_typescript)]
    pub async fn answer(&self, search: String, proofs: Vec<String>, limit: usize) -> Result<()> {
        let mut bundles = Vec::new();
        for proof in proofs {
            if bundles.len() < limit {
                bundles.extend(self.store.prove(&proof).await?);
            }
        }
        if let Ok(search) = search.parse().map(SearchId) {
            self.with_peer(|peer| peer.handle_found(browser::now(), search, bundles));
        }
        Ok(())
    }

    #[wasm_bindgen(skip_typescript)]
    pub fn vote(&self, entry: &str, at: Option<f64>) {
        let ids = entry.split_once('/');
        if let Some((feed, entry)) = ids.and_then(|(a, b)| a.parse().ok().zip(b.parse().ok())) {
            self.with_peer(|peer| match at {
                Some(at) => peer.vote(browser::now(), feed, entry, Timestamp(at as i64)),
                None => peer.unvote(browser::now(), feed, entry),
            });
        }
    }

    #[wasm_bindgen(skip_typescript)]
    pub fn nearby(&self) -> Result<JsValue> {
        Ok(serde_wasm_bindgen::to_value(&self.tabs.node.get().and_then(node::Handle::nearby))?)
    }

    /// `None` unless this tab runs the peer.
    fn with_peer<T>(&self, input: impl FnOnce(&mut Peer) -> T) -> Option<T> {
        self.tabs.node.get()?.with_peer(input)
    }
}
