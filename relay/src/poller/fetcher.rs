//! One fetch of one feed: the request, and what its response means.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use feedex_fetch::{
    Client, HeaderMap, Options, Request, Response, StatusCode,
    header::{self, HeaderValue},
};
use feedex_ingest::Document;
use feedex_protocol::{FeedAddress, derive};
use tokio::sync::{Mutex as AsyncMutex, OwnedMutexGuard, Semaphore};
use url::Url;

use crate::{Config, store::Validators};

/// Fetches under way at once, each of which may hold a whole document.
const CONCURRENCY: usize = 32;
const ACCEPT: &str = "application/atom+xml, application/rss+xml, application/feed+json, \
    application/xml;q=0.9, text/xml;q=0.9, application/json;q=0.9, */*;q=0.5";

pub(super) struct Fetcher {
    client: Client,
    host_delay: Duration,
    /// The turn to fetch from each host, for as long as someone holds or awaits it.
    hosts: Mutex<HashMap<String, Weak<AsyncMutex<()>>>>,
    slots: Semaphore,
}

/// What a fetch found.
pub(super) enum Found {
    Unchanged(Validators),
    Document(Box<Document>, Validators),
    /// A web page that names this feed.
    Page(FeedAddress),
    /// A feed, by way of a permanent redirect to this address.
    Moved(FeedAddress),
}

impl Fetcher {
    pub(super) fn new(config: &Config) -> anyhow::Result<Self> {
        let contact =
            config.public_url.as_ref().map(|url| format!(" (+{url})")).unwrap_or_default();
        let client = Client::new(Options {
            allow_private: config.allow_private,
            user_agent: format!("FeedEx/{}{contact}", env!("CARGO_PKG_VERSION")),
            timeout: config.fetch_timeout,
            ..Options::default()
        })?;
        Ok(Self {
            client,
            host_delay: config.host_delay,
            hosts: Mutex::default(),
            slots: Semaphore::new(CONCURRENCY),
        })
    }

    /// An error's text is fit to show a reader, and holds nothing secret from the address.
    pub(super) async fn fetch(
        &self,
        address: &FeedAddress,
        last: Validators,
    ) -> anyhow::Result<Found> {
        let url = Url::parse(address.as_str())?;
        let mut headers =
            HeaderMap::from_iter([(header::ACCEPT, HeaderValue::from_static(ACCEPT))]);
        for (name, value) in
            [(header::IF_NONE_MATCH, &last.etag), (header::IF_MODIFIED_SINCE, &last.last_modified)]
        {
            if let Some(value) = value {
                headers.insert(name, HeaderValue::from_bytes(value)?);
            }
        }

        let turn = self.turn(url.host_str().unwrap_or_default()).await;
        let _slot = self.slots.acquire().await?;
        let response = self.client.get(Request { url, headers }).await;
        if let Some(turn) = turn {
            let delay = self.host_delay;
            tokio::spawn(async move {
                tokio::time::sleep(delay).await;
                drop(turn);
            });
        }
        let (address, response) = (address.clone(), response?);
        tokio::task::spawn_blocking(move || interpret(&address, &response, last)).await?
    }

    async fn turn(&self, host: &str) -> Option<OwnedMutexGuard<()>> {
        if self.host_delay.is_zero() {
            return None;
        }
        let turn = {
            let mut hosts = self.hosts.lock().expect("nothing panics under this lock");
            hosts.get(host).and_then(Weak::upgrade).unwrap_or_else(|| {
                let turn = Arc::default();
                hosts.retain(|_, turn| turn.strong_count() > 0);
                hosts.insert(host.to_owned(), Arc::downgrade(&turn));
                turn
            })
        };
        Some(turn.lock_owned().await)
    }
}

fn interpret(
    address: &FeedAddress,
    response: &Response,
    last: Validators,
) -> anyhow::Result<Found> {
    // A feed with a password stays where it is, since the new address would not have the password.
    let moved = (response.permanent_url.as_ref())
        .and_then(|url| FeedAddress::from_url(url.as_str()).ok())
        .filter(|target| target != address && !address.is_private());
    if response.status == StatusCode::NOT_MODIFIED && last.digest.is_some() {
        return Ok(moved.map_or(Found::Unchanged(last), Found::Moved));
    }
    anyhow::ensure!(response.status.is_success(), "the site answered {}", response.status);

    let value = |name| response.headers.get(name).map(|value| value.as_bytes().to_vec());
    let validators = Validators {
        etag: value(header::ETAG),
        last_modified: value(header::LAST_MODIFIED),
        digest: Some(derive("feedex document", &[&response.body])),
    };
    if validators.digest == last.digest {
        return Ok(moved.map_or(Found::Unchanged(validators), Found::Moved));
    }
    let content_type =
        response.headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    match feedex_ingest::parse(&response.body, &response.url, content_type) {
        Ok(document) => {
            Ok(moved.map_or(Found::Document(Box::new(document), validators), Found::Moved))
        }
        Err(feedex_ingest::Error::WebPage) => {
            feedex_ingest::discover(&response.body, &response.url)
                .iter()
                .find_map(|url| {
                    FeedAddress::from_url(url.as_str()).ok().filter(|feed| feed != address)
                })
                .map(Found::Page)
                .ok_or_else(|| anyhow::anyhow!("the address is a web page that names no feed"))
        }
        Err(error) => Err(error.into()),
    }
}
