//! One fetch from start to end: connect, follow redirects, read the body, all under one deadline.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use reqwest::{StatusCode, header::HeaderMap, redirect};
use url::Url;

use crate::{Error, guard, route::Route};

/// What a [`Client`] may reach, and how much it may spend on one fetch.
#[derive(Debug, Clone)]
pub struct Options {
    /// Whether to fetch from loopback, private and other addresses outside the public internet.
    pub allow_private: bool,
    /// Sent with each request that has no `User-Agent` of its own.
    pub user_agent: String,
    /// The time allowed for one fetch, with all its redirects and its body.
    pub timeout: Duration,
    /// The size allowed for a body, in bytes after decompression.
    pub max_body: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            allow_private: false,
            user_agent: concat!("FeedEx/", env!("CARGO_PKG_VERSION")).to_owned(),
            timeout: Duration::from_secs(30),
            max_body: 16 << 20,
        }
    }
}

/// What to fetch.
#[derive(Clone)]
pub struct Request {
    /// Credentials in it are sent as Basic authentication, to its origin only.
    pub url: Url,
    /// Sent on each hop, but for `Authorization` and `Cookie`, which stay with the first origin.
    pub headers: HeaderMap,
}

impl From<Url> for Request {
    fn from(url: Url) -> Self {
        Self { url, headers: HeaderMap::new() }
    }
}

/// A whole answer, of any status.
#[derive(Debug, Clone)]
pub struct Response {
    /// The status of the last hop.
    pub status: StatusCode,
    /// The headers of the last hop.
    pub headers: HeaderMap,
    /// The address that answered, without credentials.
    pub url: Url,
    /// Where the leading run of 301 and 308 redirects ended: the address to ask next time. It
    /// keeps the request's credentials if the run stayed on one origin.
    pub permanent_url: Option<Url>,
    /// Decompressed.
    pub body: Bytes,
}

/// A guarded HTTP client. Clones share one pool of connections.
#[derive(Debug, Clone)]
pub struct Client {
    http: reqwest::Client,
    options: Arc<Options>,
}

impl Client {
    /// Loads the system's root certificates. Fails if the user agent is not a valid header value.
    pub fn new(options: Options) -> Result<Self, Error> {
        let http = reqwest::Client::builder()
            .tls_backend_preconfigured(tls_config())
            .user_agent(&options.user_agent)
            .dns_resolver(guard::Resolver { allow_private: options.allow_private })
            // A proxy would resolve names itself, out of the guard's sight.
            .no_proxy()
            .redirect(redirect::Policy::none())
            .build()
            .map_err(|_| Error::UserAgent)?;
        Ok(Self { http, options: Arc::new(options) })
    }

    /// A client on the same connections, with another [`Options::timeout`] and [`Options::max_body`].
    pub fn with_limits(&self, timeout: Duration, max_body: usize) -> Self {
        let options = Options { timeout, max_body, ..Options::clone(&self.options) };
        Self { options: Arc::new(options), ..self.clone() }
    }

    /// Fetches with `GET`, following redirects.
    pub async fn get(&self, request: Request) -> Result<Response, Error> {
        self.send(Route::new(request, None)).await
    }

    /// Sends an encoded form with `POST`, and again to wherever it is redirected.
    pub async fn post_form(&self, request: Request, form: String) -> Result<Response, Error> {
        self.send(Route::new(request, Some(form))).await
    }

    async fn send(&self, route: Route) -> Result<Response, Error> {
        let limit = self.options.timeout;
        tokio::time::timeout(limit, self.follow(route)).await.map_err(|_| Error::TimedOut(limit))?
    }

    async fn follow(&self, mut route: Route) -> Result<Response, Error> {
        loop {
            guard::check(route.url(), self.options.allow_private)?;
            let mut response = route.request(&self.http).send().await?;
            if !route.follow(response.status(), response.headers())? {
                let body = self.read_body(&mut response).await?;
                return Ok(Response {
                    status: response.status(),
                    headers: std::mem::take(response.headers_mut()),
                    url: route.url().clone(),
                    permanent_url: route.into_permanent_url(),
                    body,
                });
            }
        }
    }

    async fn read_body(&self, response: &mut reqwest::Response) -> Result<Bytes, Error> {
        let limit = self.options.max_body;
        if response.content_length() > Some(limit as u64) {
            return Err(Error::TooLarge(limit));
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if chunk.len() > limit - body.len() {
                return Err(Error::TooLarge(limit));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body.into())
    }
}

/// A system with no root certificates can still fetch over plain HTTP.
fn tls_config() -> rustls::ClientConfig {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds far faster than aws-lc"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let mut config = rustls::ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .expect("ring supports the default protocol versions")
        .with_root_certificates(roots)
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    config
}
