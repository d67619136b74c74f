//! Starting a relay and joining its parts.

use std::{net::SocketAddr, sync::Arc};

use anyhow::Context;
use axum::serve::ListenerExt;
use feedex_cluster::{Cluster, Invitation};
use tokio::net::{TcpListener, UdpSocket};

use crate::{
    Config,
    cluster::Membership,
    directory::Directory,
    federation::{Calls, Driver, Federation, Network},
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
    federation: Federation,
    /// `None` for a relay with no peers and no cluster.
    peering: Option<(Driver, Network, Calls)>,
    membership: Option<Membership>,
}

/// The parts that requests reach.
#[derive(Clone)]
pub(crate) struct Relay {
    pub(crate) store: Store,
    pub(crate) overlay: Arc<Overlay>,
    pub(crate) poller: Arc<Poller>,
    pub(crate) media: Arc<Media>,
    pub(crate) directory: Arc<Directory>,
    pub(crate) cluster: Option<Arc<Cluster>>,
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
        let mut keys = Keys::load(&store, &config.peer).await?;
        let contact = config.contact.clone().unwrap_or_else(|| url.clone());
        let has_peers = !config.peer.is_empty() || config.cluster.is_shared();
        let peers = has_peers.then(|| Network::reserve(config.peer_socket()?)).transpose()?;
        let (mut membership, mut calls) = (None, Calls::default());
        if config.cluster.has_robot() {
            let member;
            (member, calls) =
                Membership::open(&config, keys.id(), &contact, address, peers).await?;
            keys.roster = member.cluster.roster();
            membership = Some(member);
        }
        let keys = Arc::new(keys);
        let overlay = Arc::new(Overlay::new(keys.clone(), stun.local_addr()?.port()));
        let (mut federation, mut peering) = (Federation::default(), None);
        if let Some(peers) = peers {
            let network = Network::bind(&keys, peers, &config.peer)?;
            let driver;
            (federation, driver) = Federation::new(keys.clone(), store.clone(), overlay.clone());
            peering = Some((driver, network, calls));
        }
        let poller = Arc::new(Poller::new(
            config,
            &contact,
            keys.clone(),
            store.clone(),
            overlay.clone(),
            federation.clone(),
        )?);
        let media = Arc::new(Media::new(store.clone(), poller.clone(), &contact)?);
        let cluster = membership.as_ref().map(|membership| membership.cluster.clone());
        let directory =
            Directory::open(store.clone(), keys, overlay.clone(), poller.clone(), media.clone());
        let directory = Arc::new(directory.await?);
        let relay = Relay { store, overlay, poller, media, directory, cluster };
        Ok(Self { relay, url, address, http, stun, federation, peering, membership })
    }

    /// The reader's address.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// What other relays give to `--peer`, if this one has peers.
    pub fn peer_address(&self) -> Option<String> {
        self.peering.as_ref().map(|(_, network, _)| network.address().to_string())
    }

    /// What other relays give to `--join`, if this one has started a cluster that none has joined.
    pub async fn first_invitation(&self) -> anyhow::Result<Option<Invitation>> {
        let Some(cluster) = &self.relay.cluster else { return Ok(None) };
        cluster.first_invitation().await.context("cannot open the cluster's ledger")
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
            let (driver, network, calls) = self.peering?;
            Some(tokio::select! {
                never = driver.run() => never,
                never = network.run(self.federation.clone(), calls) => never,
            })
        };
        let crawl = async { Some(self.membership?.run(&self.relay, &self.federation).await) };
        let Config { retention, forget_after, .. } = self.relay.poller.config;
        tokio::select! {
            never = self.relay.store.retain(retention, forget_after) => match never {},
            Some(never) = federate => match never {},
            never = self.relay.directory.run() => match never {},
            Some(never) = crawl => match never {},
            result = axum::serve(listener, http::router(self.relay.clone())) => Ok(result?),
            never = stun::serve(self.stun) => match never {},
            never = self.relay.overlay.run() => match never {},
        }
    }
}
