//! A site that answers each path as it is told to, and logs every request.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, Mutex},
    time::Instant,
};

use axum::{
    Router,
    extract::State,
    http::{HeaderMap, HeaderName, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use tokio::{net::TcpListener, sync::watch};

use super::in_time;

#[derive(Clone)]
pub(crate) struct Publisher {
    pub(crate) port: u16,
    replies: Arc<Mutex<HashMap<String, Reply>>>,
    log: watch::Sender<Vec<Request>>,
}

/// One line of the log.
#[derive(Debug, Clone)]
pub(crate) struct Request {
    pub(crate) path: String,
    pub(crate) headers: HeaderMap,
    pub(crate) body: String,
    pub(crate) at: Instant,
    /// What it was answered with.
    pub(crate) status: StatusCode,
}

/// What a path answers. A request that repeats its `ETag` or `Last-Modified` gets a 304.
#[derive(Default, Clone)]
pub(crate) struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
    stalls: bool,
}

impl Publisher {
    pub(crate) async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let publisher = Self { port, replies: Arc::default(), log: watch::Sender::default() };
        let router = Router::new().fallback(answer).with_state(publisher.clone());
        tokio::spawn(axum::serve(listener, router).into_future());
        publisher
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// Answers `path` so from now on, and gives its address. Any other path is a 404.
    pub(crate) fn serve(&self, path: &str, reply: Reply) -> String {
        self.replies.lock().unwrap().insert(path.into(), reply);
        self.url(path)
    }

    /// Answers `path` so for the relay with this `User-Agent` alone.
    pub(crate) fn serve_to(&self, agent: &str, path: &str, reply: Reply) {
        self.serve(&format!("{agent} {path}"), reply);
    }

    /// Waits until the relay with this `User-Agent` has had `count` more answers for `path`.
    pub(crate) async fn polled_by(&self, agent: &str, path: &str, count: usize) {
        let polls = |log: &[Request]| log.iter().filter(|r| r.is_for(agent, path)).count();
        let (mut log, goal) = (self.log.subscribe(), polls(&self.log()) + count);
        let came = in_time(log.wait_for(|log| polls(log) >= goal)).await.is_some();
        assert!(came, "{agent} is not polling {path}");
    }

    /// Every request so far, oldest first.
    pub(crate) fn log(&self) -> Vec<Request> {
        self.log.borrow().clone()
    }

    /// Waits until `path` has had `count` requests in all, and gives those that it has had.
    pub(crate) async fn requests(&self, path: &str, count: usize) -> Vec<Request> {
        let mut log = self.log.subscribe();
        let enough = log.wait_for(|log| log.iter().filter(|r| r.path == path).count() >= count);
        let came = in_time(enough).await.is_some();
        assert!(came, "{path} never had {count} requests: {:#?}", self.log());
        self.log().into_iter().filter(|request| request.path == path).collect()
    }

    /// Waits until the relay has fetched `path` as it now is, and has dealt with the answer.
    pub(crate) async fn polled(&self, path: &str) {
        let so_far = self.requests(path, 0).await.len();
        self.requests(path, so_far + 2).await;
    }
}

impl Request {
    pub(crate) fn is_for(&self, agent: &str, path: &str) -> bool {
        self.path == path && contact(&self.headers) == agent
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }
}

impl Reply {
    pub(crate) fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::default() }
    }

    pub(crate) fn status(status: u16) -> Self {
        Self { status: status.try_into().unwrap(), ..Self::default() }
    }

    pub(crate) fn redirect(status: u16, to: &str) -> Self {
        Self::status(status).with_header("location", to)
    }

    /// A web page that names `feed`.
    pub(crate) fn page(feed: &str) -> Self {
        let link = format!("<link rel='alternate' type='application/rss+xml' href='{feed}'>");
        Self::ok(format!("<!doctype html><html><head>{link}</head><body>Home</body></html>"))
    }

    /// Takes the request and never answers.
    pub(crate) fn stall() -> Self {
        Self { stalls: true, ..Self::default() }
    }

    pub(crate) fn with_header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.insert(name, value.parse().unwrap());
        self
    }

    pub(crate) fn with_etag(self) -> Self {
        let mut hasher = DefaultHasher::new();
        self.body.hash(&mut hasher);
        self.with_header("etag", &format!("\"{:x}\"", hasher.finish()))
    }

    fn is_known_to(&self, request: &HeaderMap) -> bool {
        let repeats = |ours: HeaderName, theirs: HeaderName| {
            request.get(theirs).map(|value| self.headers.get(ours) == Some(value))
        };
        repeats(header::ETAG, header::IF_NONE_MATCH)
            .or(repeats(header::LAST_MODIFIED, header::IF_MODIFIED_SINCE))
            .unwrap_or(false)
    }
}

async fn answer(
    State(site): State<Publisher>,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let path = uri.path().to_owned();
    let agent = contact(&headers);
    let mut reply = {
        let replies = site.replies.lock().unwrap();
        let reply = replies.get(&format!("{agent} {path}")).or(replies.get(&path));
        reply.cloned().unwrap_or(Reply::status(404))
    };
    if reply.is_known_to(&headers) {
        reply = Reply { headers: reply.headers, ..Reply::status(304) };
    }
    let request = Request { path, headers, body, at: Instant::now(), status: reply.status };
    site.log.send_modify(|log| log.push(request));
    if reply.stalls {
        std::future::pending::<()>().await;
    }
    (reply.status, reply.headers, reply.body).into_response()
}

fn contact(headers: &HeaderMap) -> &str {
    let agent = headers.get(header::USER_AGENT).map_or("", |agent| agent.to_str().unwrap());
    agent.split(['+', ';']).nth(1).unwrap_or_default()
}
