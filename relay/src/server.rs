//! Starting a relay and joining its parts.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::Context;
use feedex_cluster::{Cluster, Invitation};
use tokio::net::{TcpListener, TcpSocket, UdpSocket};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    Config,
    access::{Clients, Lists, Tokens},
    cluster::Membership,
    direct::Direct,
    directory::Directory,
    federation::{Calls, Driver, Federation, Network},
    http::{self, Renewal, Tls},
    keys::Keys,
    media::Media,
    monitor::Monitor,
    overlay::Overlay,
    poller::Poller,
    store::{Note, Store},
    stun,
};

/// Connections that may wait to be accepted. After a restart, every tab comes back at once.
const BACKLOG: u32 = 4096;
/// How long a relay that is stopping waits for the requests that it has begun.
const GRACE: Duration = Duration::from_secs(10);

/// A relay that has opened its data and its sockets.
pub struct Server {
    relay: Relay,
    url: String,
    address: SocketAddr,
    http: TcpListener,
    tls: Option<(Tls, Renewal)>,
    direct: Option<Direct>,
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
    pub(crate) clients: Arc<Clients>,
    pub(crate) tokens: Arc<Tokens>,
    pub(crate) monitor: Arc<Monitor>,
    /// The connections that a stop waits for, and what tells them of it.
    pub(crate) tasks: TaskTracker,
    pub(crate) stopping: CancellationToken,
}

impl Server {
    /// Opens the data folder and binds the sockets.
    pub async fn bind(mut config: Config) -> anyhow::Result<Self> {
        config.validate()?;
        let listen = config.listen;
        let http = listen_on(listen).with_context(|| format!("cannot listen on {listen}"))?;
        let stun = UdpSocket::bind(listen)
            .await
            .with_context(|| format!("cannot listen on {listen} (UDP)"))?;
        let address = http.local_addr()?;
        config.public_url = config.public_url.or_else(|| config.tls.url(address.port()));
        let url = config
            .public_url
            .as_ref()
            .map_or_else(|| format!("http://{address}/"), |url| url.to_string());

        let store = Store::open(&config.data)
            .with_context(|| format!("cannot open the data folder {}", config.data.display()))?;
        let noted = url.clone();
        store.write(move |db| db.put_note(Note::Url, &noted)).await?;
        Lists::new(&config.access).enforce(&store).await.context("cannot erase blocked feeds")?;
        let tls = config.tls.open(&config.data).context("cannot keep certificates")?;
        let direct = match config.direct.direct {
            true => Some(Direct::bind(&config.direct, listen.ip(), &store).await?),
            false => None,
        };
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
        let overlay =
            Arc::new(Overlay::new(keys.clone(), stun.local_addr()?.port(), config.turn.clone()));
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
        let access = &poller.config.access;
        let relay = Relay {
            clients: Arc::new(Clients::new(access)),
            tokens: Arc::new(Tokens::new(&store, access.invite_only)),
            store,
            overlay,
            poller,
            media,
            directory,
            cluster,
            monitor: Arc::default(),
            tasks: TaskTracker::new(),
            stopping: CancellationToken::new(),
        };
        Ok(Self { relay, url, address, http, tls, direct, stun, federation, peering, membership })
    }

    /// The reader's address.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// What other relays give to `--peer`, if this one has peers.
    pub fn peer_address(&self) -> Option<String> {
        self.peering.as_ref().map(|(_, network, _)| network.address().to_string())
    }

    /// The WebRTC-direct addresses that readers and widgets may be given.
    pub fn direct_addresses(&self) -> Vec<String> {
        self.direct.iter().flat_map(Direct::addresses).map(ToString::to_string).collect()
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
        self.run_until(std::future::pending()).await
    }

    /// Serves until `stop`. It then takes no new connection, closes every link, and finishes the
    /// requests that it has begun.
    pub async fn run_until(self, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
        let (relay, (tls, renewal)) = (&self.relay, self.tls.unzip());
        relay.poller.resume().await?;
        let router = http::router(relay);
        let serve = async {
            tokio::select! {
                never = http::listen(self.http, tls, relay, &router) => match never {},
                () = stop => {}
            }
            relay.stopping.cancel();
            relay.tasks.close();
            let _ = tokio::time::timeout(GRACE, relay.tasks.wait()).await;
        };
        let federate = async {
            let (driver, network, calls) = self.peering?;
            Some(tokio::select! {
                never = driver.run() => never,
                never = network.run(self.federation.clone(), calls) => never,
            })
        };
        let crawl = async { Some(self.membership?.run(relay, &self.federation).await) };
        let Config { retention, forget_after, .. } = relay.poller.config;
        tokio::select! {
            () = serve => Ok(()),
            never = relay.store.retain(retention, forget_after) => match never {},
            Some(never) = federate => match never {},
            never = relay.directory.run() => match never {},
            Some(never) = crawl => match never {},
            Some(never) = async { Some(self.direct?.run(relay, &router).await) } => match never {},
            Some(never) = async { Some(renewal?.run().await) } => match never {},
            never = stun::serve(self.stun) => match never {},
            never = relay.overlay.run() => match never {},
            never = relay.clients.run() => match never {},
            never = relay.tokens.run() => match never {},
            never = relay.monitor.run(relay) => match never {},
        }
    }
}

fn listen_on(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // Elsewhere it would let two relays share a port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}
