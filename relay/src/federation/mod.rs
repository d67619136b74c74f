//! Links to other relays, which exchange bundles as ordinary peers and spare each other's fetches.
//!
//! `swarm` keeps one libp2p stream open to each trusted relay, and `link` carries messages on it.
//! `driver` runs the protocol's `Peer` over those links. `cover` works out from the other relays'
//! reports whether a feed needs fetching here, and the feed's task learns that through its [`Share`].
//! The members of a cluster are linked in the same way, and `calls` carries their requests.

mod address;
mod calls;
mod cover;
mod driver;
mod link;
mod stream;
mod swarm;

use std::{collections::HashMap, sync::Arc, time::Duration};

use feedex_protocol::{Bundle, FeedAddress, FeedId, PublicKey};
use tokio::sync::{mpsc, watch};

pub use self::address::PeerAddress;
use self::driver::Input;
pub(crate) use self::{
    address::signing_key, calls::Calls, cover::Cover, driver::Driver, swarm::Network,
};
use crate::{keys::Keys, overlay::Overlay, store::Store};

/// Inputs that may wait for the driver. Links and feeds' tasks wait for room.
const INPUTS: usize = 64;
/// How long a new feed waits for another relay's copy before it is fetched here.
const CONSULTATION: Duration = Duration::from_secs(3);

/// The way in to the driver. The default is that of a relay with no peers.
#[derive(Default, Clone)]
pub(crate) struct Federation(Option<mpsc::Sender<Input>>);

/// One followed feed's part in the federation.
pub(crate) struct Share {
    federation: Federation,
    feed: FeedId,
    cover: watch::Receiver<Cover>,
}

impl Federation {
    pub(crate) fn new(keys: Arc<Keys>, store: Store, overlay: Arc<Overlay>) -> (Self, Driver) {
        let (sender, inputs) = mpsc::channel(INPUTS);
        (Self(Some(sender)), Driver::new(keys, store, overlay, inputs))
    }

    /// Exchanges a feed with the other relays, unless it has a password.
    pub(crate) async fn share(&self, address: &FeedAddress) -> Share {
        let federation = if address.is_private() { Self::default() } else { self.clone() };
        let (sender, cover) = watch::channel(Cover::default());
        federation.send(Input::Follow(address.clone(), sender)).await;
        let mut share = Share { federation, feed: address.id(), cover };
        // The driver answers with the first cover, or drops the sender if the feed stays here.
        let _ = share.cover.changed().await;
        share
    }

    /// Names the member of the cluster that fetches each feed. It replaces the last such list.
    pub(crate) async fn set_keepers(&self, keepers: HashMap<FeedId, PublicKey>) {
        self.send(Input::Keepers(keepers)).await;
    }

    async fn send(&self, input: Input) {
        if let Some(inputs) = &self.0 {
            // The driver ends only with the relay.
            let _ = inputs.send(input).await;
        }
    }
}

impl Share {
    pub(crate) fn cover(&mut self) -> Cover {
        self.cover.borrow_and_update().clone()
    }

    /// Whether the feed is exchanged at all.
    pub(crate) fn is_shared(&self) -> bool {
        self.cover.has_changed().is_ok()
    }

    /// Waits until [`cover`](Self::cover) has something new.
    pub(crate) async fn changed(&mut self) {
        if self.cover.changed().await.is_err() {
            std::future::pending().await
        }
    }

    /// Gives the relays that follow the feed a moment to supply it.
    pub(crate) async fn consult(&mut self) {
        let answered = self.cover.wait_for(|cover| cover.is_read || !cover.is_expected);
        let _ = tokio::time::timeout(CONSULTATION, answered).await;
    }

    /// Tells the other relays of a fetch, once its bundles are stored.
    pub(crate) async fn fetched(&self, bundles: Vec<Bundle>, is_read: bool) {
        self.federation.send(Input::Fetched { feed: self.feed, bundles, is_read }).await;
    }

    pub(crate) async fn leave(self) {
        drop(self.cover);
        self.federation.send(Input::Leave(self.feed)).await;
    }
}
