//! One fetch of one feed: the request, and what its response means.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, Weak},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use feedex_balance::Sample;
use feedex_crawl::Host;
use feedex_fetch::{
    Body, Client, HeaderMap, Options, Request, Response, StatusCode,
    header::{self, HeaderValue},
};
use feedex_ingest::Document;
use feedex_protocol::{FeedAddress, derive};
use tokio::sync::{Mutex as AsyncMutex, OwnedMutexGuard, Semaphore, SemaphorePermit};
use url::Url;

use super::{
    advice,
    lanes::{Lanes, Place},
};
use crate::{Config, store::Validators};

/// Requests that are under way, or whose bodies wait for a lane.
const SLOTS: usize = 256;
/// Of those, the ones to a [`Standing::Doubtful`] address.
const DOUBTFUL_SLOTS: usize = 192;
const ACCEPT: &str = "application/atom+xml, application/rss+xml, application/feed+json, \
    application/xml;q=0.9, text/xml;q=0.9, application/json;q=0.9, */*;q=0.5";

pub(super) struct Fetcher {
    client: Client,
    contact: String,
    host_delay: Duration,
    /// The turn to fetch from each host, for as long as someone holds or awaits it.
    hosts: Mutex<HashMap<String, Weak<AsyncMutex<()>>>>,
    slots: Semaphore,
    doubtful_slots: Semaphore,
    lanes: Lanes,
    options: Options,
    /// What whole documents have cost, until a cluster's manager is told. `None` outside one.
    samples: Option<Mutex<HashMap<Host, Sample>>>,
}

/// However many doubtful addresses stall, some slots are left for the sound ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    /// It served a feed when it was last fetched.
    Sound,
    Doubtful,
}

type Slot<'a> = (SemaphorePermit<'a>, Option<SemaphorePermit<'a>>);

/// How a fetch went.
pub(super) struct Fetched {
    /// An error's text is fit to show a reader, and holds nothing secret from the address.
    pub(super) found: Result<Found>,
    pub(super) status: Option<StatusCode>,
    pub(super) max_age: Option<Duration>,
    pub(super) retry_after: Option<Duration>,
    pub(super) place: Option<Place>,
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
        let options = Options {
            allow_private: config.allow_private,
            user_agent: user_agent(contact, 1),
            timeout: config.fetch_timeout,
            spool: config.data.clone(),
            ..Options::default()
        };
        Ok(Self {
            client: (Client::new(options.clone()).context("--contact cannot be sent")?)
                .avoiding(config.access.blocklist()),
            contact: contact.into(),
            host_delay: config.host_delay,
            hosts: Mutex::default(),
            slots: Semaphore::new(SLOTS),
            doubtful_slots: Semaphore::new(DOUBTFUL_SLOTS),
            lanes: Lanes::new(options.max_body),
            options,
            samples: config.cluster.is_shared().then(Mutex::default),
        })
    }

    pub(super) async fn fetch(
        &self,
        address: &FeedAddress,
        last: Validators,
        subscribers: usize,
        standing: Standing,
    ) -> Fetched {
        let (response, _slot) = match self.get(address, &last, subscribers, standing).await {
            Ok(answer) => answer,
            Err(error) => {
                let (status, max_age, retry_after, place) = Default::default();
                return Fetched { found: Err(error), status, max_age, retry_after, place };
            }
        };
        let (is_busy, mut place) = (matches!(response.status.as_u16(), 429 | 503), None);
        Fetched {
            status: Some(response.status),
            max_age: advice::max_age(&response.headers),
            retry_after: advice::retry_after(&response.headers).filter(|_| is_busy),
            found: self.interpret(address, response, last, &mut place).await,
            place,
        }
    }

    /// Sends a form to a hub.
    pub(super) async fn post(&self, url: Url, form: String) -> Result<StatusCode> {
        let host = url.host_str().unwrap_or_default().to_owned();
        let request = self.client.post_form(url.into(), form);
        Ok(self.politely(&host, Standing::Doubtful, request).await?.0.status)
    }

    /// Fetches a feed only to learn what that costs.
    pub(super) async fn probe(&self, address: &FeedAddress) {
        let _ = self.get(address, &Validators::default(), 1, Standing::Doubtful).await;
    }

    pub(super) fn take_samples(&self) -> Vec<(Host, Sample)> {
        self.samples().map(|mut samples| samples.drain().collect()).unwrap_or_default()
    }

    /// The limits on a fetch, which hold for a push too.
    pub(super) fn options(&self) -> &Options {
        &self.options
    }

    pub(super) async fn open(&self, body: Body) -> Result<(Vec<u8>, Place)> {
        self.lanes.open(body).await
    }

    async fn get(
        &self,
        address: &FeedAddress,
        last: &Validators,
        subscribers: usize,
        standing: Standing,
    ) -> Result<(Response, Slot<'_>)> {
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
        let request = async {
            let (began, measured) = (Instant::now(), Host::of(&url));
            let response = self.client.get(Request { url, headers }).await?;
            if let Some((mut samples, host)) = self.samples().zip(measured)
                && response.status == StatusCode::OK
            {
                let sample = samples.entry(host).or_default();
                sample.fetches += 1;
                sample.bytes += response.body.sent_length() as u64;
                sample.time += began.elapsed();
            }
            Ok(response)
        };
        self.politely(&host, standing, request).await
    }

    fn samples(&self) -> Option<MutexGuard<'_, HashMap<Host, Sample>>> {
        Some(self.samples.as_ref()?.lock().expect("nothing panics under this lock"))
    }

    /// Makes a request once it is its host's turn and there is a slot for it.
    pub(super) async fn politely<T>(
        &self,
        host: &str,
        standing: Standing,
        request: impl Future<Output = Result<T, feedex_fetch::Error>>,
    ) -> Result<(T, Slot<'_>)> {
        let turn = self.turn(host).await;
        let doubtful = match standing {
            Standing::Sound => None,
            Standing::Doubtful => Some(self.doubtful_slots.acquire().await?),
        };
        let slot = (self.slots.acquire().await?, doubtful);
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
        place: &mut Option<Place>,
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
                let Response { headers, url, body, .. } = response;
                let (body, held) = self.open(body).await?;
                *place = Some(held);
                let read = move || read(&address, &url, &headers, &body, &last, new);
                tokio::task::spawn_blocking(read).await??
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
    url: &Url,
    headers: &HeaderMap,
    body: &[u8],
    last: &Validators,
    mut new: Validators,
) -> Result<Found> {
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
