//! Fetches images, icons and articles for readers, so that publishers see only the relay.
//!
//! A reader names a feed or an entry, and nothing is fetched that the store does not lead to.

mod article;
mod icon;
mod image;
mod lane;

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use axum::body::Bytes;
use feedex_fetch::{
    Client, HeaderMap, Options, Request, StatusCode,
    header::{self, HeaderValue},
};
use feedex_ingest::page;
use feedex_protocol::{EntryId, FeedAddress, FeedId};
use tokio::{
    sync::Semaphore,
    task::{JoinError, spawn_blocking},
};
use tracing::error;
use url::Url;

pub(crate) use self::image::Image;
use self::lane::{Lane, PATIENCE};
use crate::{poller::Poller, store::Store};

type Response = feedex_fetch::Response<Bytes>;

const PAGE_BYTES: usize = 4 << 20;
const ACCEPT_PAGE: &str = "text/html, application/xhtml+xml, */*;q=0.5";

pub(crate) struct Media {
    store: Store,
    poller: Arc<Poller>,
    client: Client,
    /// By the address with its password, so that one feed's password opens nothing for another.
    images: Lane<Url, Image>,
    icons: Lane<FeedId, Option<Bytes>>,
    articles: Lane<(FeedId, EntryId), Arc<str>>,
    /// A permit for each byte of an image that is cached or still being sent.
    image_memory: Arc<Semaphore>,
    /// Extraction cannot be interrupted, so it gets one thread.
    extractor: Arc<Semaphore>,
}

/// Why there is nothing to serve. Displays as a clause for a reader, which quotes no address.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum Error {
    #[error("the relay has no such {0}")]
    Unknown(&'static str),
    #[error("the entry has no link")]
    NoLink,
    #[error("the fetch failed: {0}")]
    Fetch(String),
    #[error("the fetch failed: the site answered {0}")]
    Status(StatusCode),
    #[error("the site sent something that is not an image")]
    NotAnImage,
    #[error(transparent)]
    Page(#[from] page::Error),
    #[error("the relay is too busy to fetch this just now")]
    Busy,
    #[error("the relay failed, and has logged why")]
    Internal,
}

impl From<anyhow::Error> for Error {
    fn from(cause: anyhow::Error) -> Self {
        error!("cannot serve an image, icon or article: {cause:#}");
        Self::Internal
    }
}

impl From<JoinError> for Error {
    fn from(cause: JoinError) -> Self {
        anyhow::Error::from(cause).into()
    }
}

impl Media {
    pub(crate) fn new(store: Store, poller: Arc<Poller>, contact: &str) -> anyhow::Result<Self> {
        let client = Client::new(Options {
            allow_private: poller.config.allow_private,
            user_agent: format!("FeedEx/{} (+{contact})", env!("CARGO_PKG_VERSION")),
            spool: poller.config.data.clone(),
            ..Options::default()
        })
        .map(|client| client.avoiding(poller.config.access.blocklist()));
        Ok(Self {
            store,
            poller,
            client: client.context("--contact cannot be sent")?,
            images: Lane::new(image::LIMITS, |image| image.bytes.len()),
            icons: Lane::new(icon::LIMITS, |icon| icon.as_ref().map_or(0, Bytes::len)),
            articles: Lane::new(article::LIMITS, |html| html.len()),
            image_memory: Arc::new(Semaphore::new(image::MEMORY)),
            extractor: Arc::new(Semaphore::new(1)),
        })
    }

    /// The feeds that a page names.
    pub(crate) async fn feeds_named_by(&self, url: Url) -> Result<Vec<FeedAddress>, Error> {
        let page = self.fetch_page(url, self.fetch_timeout()).await?;
        let named = spawn_blocking(move || feedex_ingest::discover(&page.body, &page.url)).await?;
        Ok(named.iter().filter_map(|url| FeedAddress::from_url(url.as_str()).ok()).collect())
    }

    fn fetch_timeout(&self) -> Duration {
        self.poller.config.fetch_timeout
    }

    /// A page takes its turn with the feeds of its host.
    async fn fetch_page(&self, url: Url, timeout: Duration) -> Result<Response, Error> {
        let host = url.host_str().unwrap_or_default().to_owned();
        let client = self.client.with_limits(timeout, PAGE_BYTES);
        let fetch = self.poller.politely(&host, client.get_bytes(request(url, ACCEPT_PAGE)));
        successful(tokio::time::timeout(PATIENCE + timeout, fetch).await.map_err(|_| Error::Busy)?)
    }
}

fn request(url: Url, accept: &'static str) -> Request {
    let headers = HeaderMap::from_iter([(header::ACCEPT, HeaderValue::from_static(accept))]);
    Request { url, headers }
}

fn successful(fetched: Result<Response, impl ToString>) -> Result<Response, Error> {
    match fetched {
        Ok(response) if response.status.is_success() => Ok(response),
        Ok(response) => Err(Error::Status(response.status)),
        Err(cause) => Err(Error::Fetch(cause.to_string())),
    }
}

fn content_type(response: &Response) -> Option<&str> {
    response.headers.get(header::CONTENT_TYPE)?.to_str().ok()
}

/// Adds the feed's password to an address on the feed's own origin.
fn with_password(mut url: Url, feed: &FeedAddress) -> Url {
    if feed.is_private()
        && let Ok(feed) = Url::parse(feed.as_str())
        && feed.origin() == url.origin()
    {
        // These fail only for an address with no host.
        let _ = (url.set_username(feed.username()), url.set_password(feed.password()));
    }
    url
}
