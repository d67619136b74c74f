//! Keeps the relay in step with the manager's word on who fetches which feeds, and which are listed.

use std::{collections::HashMap, convert::Infallible};

use anyhow::Result;
use feedex_cluster::{Cluster, Duties, Term};
use feedex_crawl::Host;
use feedex_protocol::FeedAddress;
use tokio::time::{Instant, sleep_until, timeout_at};
use tracing::{debug, error};
use url::Url;

use crate::{
    federation::{Federation, signing_key},
    server::Relay,
};

pub(super) struct Sharing<'a> {
    cluster: &'a Cluster,
    relay: &'a Relay,
    federation: &'a Federation,
    term: Term,
    /// When the last answer lapses.
    until: Option<Instant>,
    /// What the directory was last told.
    listed: Option<Vec<Url>>,
    found: Vec<Url>,
}

impl<'a> Sharing<'a> {
    pub(super) fn new(cluster: &'a Cluster, relay: &'a Relay, federation: &'a Federation) -> Self {
        let term = Term(relay.poller.config.cluster.lease);
        Self { cluster, relay, federation, term, until: None, listed: None, found: Vec::new() }
    }

    pub(super) async fn run(mut self) -> Infallible {
        loop {
            let asked = Instant::now();
            if let Err(error) = self.ask(asked).await {
                error!("cannot share the directory: {error:#}");
            }
            sleep_until(self.until.into_iter().fold(asked + self.term.round(), Ord::min)).await;
        }
    }

    /// Once the last answer is too old, this relay fetches for its own readers alone.
    async fn ask(&mut self, asked: Instant) -> Result<()> {
        let wants = self.relay.poller.wants(&self.relay.directory.own_listings().await?);
        let wanted: Vec<_> = wants.feeds.iter().map(|feed| feed.url.clone()).collect();
        let deadline = self.until.unwrap_or(asked + self.term.duty());
        if let Ok(Ok((duties, term))) = timeout_at(deadline, self.cluster.share_feeds(wants)).await
        {
            (self.term, self.until) = (term, Some(asked + term.duty()));
            self.take_up(&duties, &wanted).await;
            return self.update_directory(duties).await;
        }
        if self.until.take_if(|until| *until <= Instant::now()).is_some() {
            debug!("the manager is away, so this relay fetches its own readers' feeds");
            self.take_up(&Duties::default(), &wanted).await;
        }
        Ok(())
    }

    async fn take_up(&self, duties: &Duties, wanted: &[Url]) {
        let keepers: HashMap<_, _> = duties.keepers.iter().cloned().collect();
        let keeper = |url| Some((address(url)?.id(), signing_key(*keepers.get(&Host::of(url)?)?)?));
        let feeds = wanted.iter().chain(duties.feeds.iter().map(|feed| &feed.url));
        self.federation.set_keepers(feeds.filter_map(keeper).collect()).await;

        let feeds =
            duties.feeds.iter().filter_map(|feed| Some((address(&feed.url)?, feed.clone())));
        self.relay.poller.set_duties(feeds.collect(), &addresses(&duties.listed));
        for address in addresses(&duties.probes) {
            let poller = self.relay.poller.clone();
            tokio::spawn(async move { poller.probe(&address).await });
        }
    }

    async fn update_directory(&mut self, Duties { listed, found, .. }: Duties) -> Result<()> {
        if self.listed.as_ref() != Some(&listed) {
            self.relay.directory.set_shared(addresses(&listed)).await?;
            self.listed = Some(listed);
        }
        if self.found != found {
            self.relay.directory.add_found(addresses(&found)).await?;
            self.found = found;
        }
        Ok(())
    }
}

fn address(url: &Url) -> Option<FeedAddress> {
    FeedAddress::from_url(url.as_str()).ok().filter(|address| !address.is_private())
}

fn addresses(urls: &[Url]) -> Vec<FeedAddress> {
    urls.iter().filter_map(address).collect()
}
