//! One fetch of one feed: the request, and what its response means.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use feedex_fetch::{
    Client, HeaderMap, Options, Request, Response, StatusCode,
    header::{self, HeaderValue},
};
use feedex_ingest::Document;
use feedex_protocol::{FeedAddress, derive};
use tokio::sync::{Mutex as AsyncMutex, OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};
use url::Url;

use super::advice;
use crate::{Config, store::Validators};

/// Fetches under way at once, each of which may hold a whole document.
const CONCURRENCY: usize = 32;
const ACCEPT: &str = "application/atom+xml, application/rss+xml, application/feed+json, \
    application/xml;q=0.9, text/xml;q=0.9, application/json;q=0.9, */*;q=0.5";

pub(super) struct Fetcher {
    client: Client,
    contact: String,
    host_delay: Duration,
    /// The turn to fetch from each host, for as long as someone holds or awaits it.
    hosts: Mutex<HashMap<String, Weak<AsyncMutex<()>>>>,
    slots: Arc<Semaphore>,
}

/// How a fetch went.
pub(super) struct Fetched {
    /// An error's text is fit to show a reader, and holds nothing secret from the address.
    pub(super) found: Result<Found>,
    pub(super) status: Option<StatusCode>,
    pub(super) max_age: Option<Duration>,
    pub(super) retry_after: Option<Duration>,
    /// To hold until the document is stored, so that documents cannot pile up in memory.
    pub(super) slot: Option<OwnedSemaphorePermit>,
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
    pub(super) fn new(config: &Config, contact: &str) -> Result<Self> {
        let client = Client::new(Options {
            allow_private: config.allow_private,
            user_agent: user_agent(contact, 1),
            timeout: config.fetch_timeout,
            ..Options::default()
        });
        Ok(Self {
            client: client.context("--contact cannot be sent")?,
            contact: contact.into(),
            host_delay: config.host_delay,
            hosts: Mutex::default(),
            slots: Arc::new(Semaphore::new(CONCURRENCY)),
        })
    }

    pub(super) async fn fetch(
        &self,
        address: &FeedAddress,
        last: Validators,
        subscribers: usize,
    ) -> Fetched {
        let (response, slot) = match self.get(address, &last, subscribers).await {
            Ok(answer) => answer,
            Err(error) => {
                let (status, max_age, retry_after, slot) = Default::default();
                return Fetched { found: Err(error), status, max_age, retry_after, slot };
            }
        };
        let is_busy = matches!(response.status.as_u16(), 429 | 503);
        Fetched {
            status: Some(response.status),
            max_age: advice::max_age(&response.headers),
            retry_after: advice::retry_after(&response.headers).filter(|_| is_busy),
            found: self.interpret(address, response, last).await,
            slot: Some(slot),
        }
    }

    /// Sends a form to a hub.
    pub(super) async fn post(&self, url: Url, form: String) -> Result<StatusCode> {
        let host = url.host_str().unwrap_or_default().to_owned();
        Ok(self.politely(&host, self.client.post_form(url.into(), form)).await?.0.status)
    }

    pub(super) async fn parse(
        &self,
        body: Vec<u8>,
        base: Url,
        kind: Option<String>,
    ) -> Result<Document> {
        let parse = move || feedex_ingest::parse(&body, &base, kind.as_deref());
        Ok(tokio::task::spawn_blocking(parse).await??)
    }

    async fn get(
        &self,
        address: &FeedAddress,
        last: &Validators,
        subscribers: usize,
    ) -> Result<(Response, OwnedSemaphorePermit)> {
        let (url, agent) = (Url::parse(address.as_str())?, user_agent(&self.contact, subscribers));
        let mut headers = HeaderMap::new();
        for (name, value) in [
            (header::ACCEPT, Some(ACCEPT.as_bytes())),
            (header::USER_AGENT, Some(agent.as_bytes())),
            (header::IF_NONE_MATCH, last.etag.as_deref()),
            (header::IF_MODIFIED_SINCE, last.last_modified.as_deref()),
        ] {
            if let Some(value) = value {
                headers.insert(name, HeaderValue::from_bytes(value)?);
            }
        }
        let host = url.host_str().unwrap_or_default().to_owned();
        self.politely(&host, self.client.get(Request { url, headers })).await
    }

    /// Makes a request once it is its host's turn and there is a slot for it.
    pub(super) async fn politely(
        &self,
        host: &str,
        request: impl Future<Output = Result<Response, feedex_fetch::Error>>,
    ) -> Result<(Response, OwnedSemaphorePermit)> {
        let turn = self.turn(host).await;
        let slot = self.slots.clone().acquire_owned().await?;
        let response = request.await;
        if let Some(turn) = turn {
            let delay = self.host_delay;
            tokio::spawn(async move {
                tokio::time::sleep(delay).await;
                drop(turn);
            });
        }
        Ok((response?, slot))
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

    async fn interpret(
        &self,
        address: &FeedAddress,
        response: Response,
        last: Validators,
    ) -> Result<Found> {
        // A feed with a password stays where it is, since the new address would not have the password.
        let moved = (response.permanent_url.as_ref())
            .and_then(|url| FeedAddress::from_url(url.as_str()).ok())
            .filter(|target| target != address && !address.is_private());
        let value = |name| response.headers.get(name).map(|value| value.as_bytes().to_vec());
        let (etag, last_modified) = (value(header::ETAG), value(header::LAST_MODIFIED));
        let found = match response.status {
            StatusCode::NOT_MODIFIED if last.digest.is_some() => Found::Unchanged(Validators {
                etag: etag.or(last.etag),
                last_modified: last_modified.or(last.last_modified),
                digest: last.digest,
            }),
            StatusCode::GONE => bail!("the publisher has removed this feed for good (410 Gone)"),
            status if !status.is_success() => bail!("the site answered {status}"),
            _ => {
                let (address, new) =
                    (address.clone(), Validators { etag, last_modified, digest: None });
                tokio::task::spawn_blocking(move || read(&address, &response, &last, new)).await??
            }
        };
        Ok(moved.filter(|_| !matches!(found, Found::Page(_))).map_or(found, Found::Moved))
    }
}

/// Names the subscribers in the form that publishers' statistics look for.
fn user_agent(contact: &str, subscribers: usize) -> String {
    format!("FeedEx/{} (+{contact}; {} subscribers)", env!("CARGO_PKG_VERSION"), subscribers.max(1))
}

fn read(
    address: &FeedAddress,
    response: &Response,
    last: &Validators,
    mut new: Validators,
) -> Result<Found> {
    let Response { headers, body, url, .. } = response;
    new.digest = Some(derive("feedex document", &[body]));
    if new.digest == last.digest {
        return Ok(Found::Unchanged(new));
    }
    let kind = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    match feedex_ingest::parse(body, url, kind) {
        Ok(mut document) => {
            document.hub = advice::link(headers, url, "hub").or(document.hub);
            document.self_url = advice::link(headers, url, "self").or(document.self_url);
            Ok(Found::Document(Box::new(document), new))
        }
        Err(feedex_ingest::Error::WebPage) => feedex_ingest::discover(body, url)
            .into_iter()
            .filter_map(|feed| FeedAddress::from_url(with_credentials(feed, address).as_str()).ok())
            .find(|feed| feed != address)
            .map(Found::Page)
            .context("the address is a web page that names no feed"),
        Err(error) => Err(error.into()),
    }
}

/// A password that opened a page goes with its feed, if that is on the same origin.
fn with_credentials(mut feed: Url, page: &FeedAddress) -> Url {
    if let Some(page) = Url::parse(page.as_str()).ok().filter(|page| page.origin() == feed.origin())
    {
        // These fail only for an address with no host.
        let _ = (feed.set_username(page.username()), feed.set_password(page.password()));
    }
    feed
}
