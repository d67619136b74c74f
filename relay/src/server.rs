//! Starting a relay and joining its parts.

use std::{net::SocketAddr, sync::Arc};

use anyhow::Context;
use axum::serve::ListenerExt;
use tokio::net::{TcpListener, UdpSocket};

use crate::{
    Config,
    federation::{Driver, Federation, Network},
    http,
    keys::Keys,
    media::Media,
    overlay::Overlay,
    poller::Poller,
    store::Store,
    stun,
};

/// A relay that has opened its data and its sockets.
pub struct Server {
    relay: Relay,
    url: String,
    address: SocketAddr,
    http: TcpListener,
    stun: UdpSocket,
    /// `None` for a relay with no peers.
    peering: Option<(Federation, Driver, Network)>,
}

/// The parts that requests reach.
#[derive(Clone)]
pub(crate) struct Relay {
    pub(crate) store: Store,
    pub(crate) overlay: Arc<Overlay>,
    pub(crate) poller: Arc<Poller>,
    pub(crate) media: Arc<Media>,
}

impl Server {
    /// Opens the data folder and binds the sockets.
    pub async fn bind(config: Config) -> anyhow::Result<Self> {
        config.validate()?;
        let listen = config.listen;
        let http = TcpListener::bind(listen)
            .await
            .with_context(|| format!("cannot listen on {listen}"))?;
        let stun = UdpSocket::bind(listen)
            .await
            .with_context(|| format!("cannot listen on {listen} (UDP)"))?;
        let address = http.local_addr()?;
        let url = config
            .public_url
            .as_ref()
            .map_or_else(|| format!("http://{address}/"), |url| url.to_string());

        let store = Store::open(&config.data)
            .with_context(|| format!("cannot open the data folder {}", config.data.display()))?;
        let keys = Arc::new(Keys::load(&store, &config.peer).await?);
        let overlay = Arc::new(Overlay::new(keys.clone(), stun.local_addr()?.port()));
        let (mut federation, mut peering) = (Federation::default(), None);
        if !config.peer.is_empty() {
            let network =
                Network::bind(keys.identity.clone(), config.peer_socket()?, &config.peer)?;
            let driver;
            (federation, driver) = Federation::new(keys.clone(), store.clone(), overlay.clone());
            peering = Some((federation.clone(), driver, network));
        }
        let contact = config.contact.clone().unwrap_or_else(|| url.clone());
        let poller = Arc::new(Poller::new(
            config,
            &contact,
            keys,
            store.clone(),
            overlay.clone(),
            federation,
        )?);
        let media = Arc::new(Media::new(store.clone(), poller.clone(), &contact)?);
        let relay = Relay { store, overlay, poller, media };
        Ok(Self { relay, url, address, http, stun, peering })
    }

    /// The reader's address.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// What other relays give to `--peer`, if this one has peers.
    pub fn peer_address(&self) -> Option<String> {
        self.peering.as_ref().map(|(.., network)| network.address().to_string())
    }

    /// The address on which HTTP is served.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// Serves until an error stops it.
    pub async fn run(self) -> anyhow::Result<()> {
        self.relay.poller.resume().await?;
        // A notice is a few dozen bytes, and must not wait for the acknowledgement of the last.
        let listener = self.http.tap_io(|stream| drop(stream.set_nodelay(true)));
        let federate = async {
            let (federation, driver, network) = self.peering?;
            Some(tokio::select! {
                never = driver.run() => never,
                never = network.run(federation) => never,
            })
        };
        let Config { retention, forget_after, .. } = self.relay.poller.config;
        tokio::select! {
            never = self.relay.store.retain(retention, forget_after) => match never {},
            Some(never) = federate => match never {},
            result = axum::serve(listener, http::router(self.relay.clone())) => Ok(result?),
            never = stun::serve(self.stun) => match never {},
            never = self.relay.overlay.run() => match never {},
        }
    }
}
