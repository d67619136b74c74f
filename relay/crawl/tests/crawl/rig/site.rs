//! A site that answers as it is told to, and logs every request.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use axum::{
    Router,
    extract::State,
    http::{HeaderMap, StatusCode, Uri},
    response::IntoResponse,
};
use feedex_crawl::Host;
use tokio::{net::TcpListener, sync::Semaphore};
use url::Url;

type Script = Box<dyn Fn(&str) -> Reply + Send>;

#[derive(Clone)]
pub(crate) struct Site {
    front: Url,
    state: Arc<Mutex<Scripted>>,
}

struct Scripted {
    /// Each but the last is given once.
    replies: HashMap<String, Vec<Reply>>,
    otherwise: Script,
    log: Vec<Request>,
}

#[derive(Debug, Clone)]
pub(crate) struct Request {
    /// With the query.
    pub(crate) path: String,
    pub(crate) headers: HeaderMap,
    pub(crate) at: Instant,
}

/// A request that repeats its `ETag` gets a 304.
#[derive(Default, Clone)]
pub(crate) struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
    gate: Option<Arc<Semaphore>>,
}

impl Site {
    pub(crate) async fn start() -> Self {
        Self::scripted(|_| Reply::status(404)).await
    }

    /// `otherwise` answers the paths that are given no reply of their own.
    pub(crate) async fn scripted(otherwise: impl Fn(&str) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let front = format!("http://{}/", listener.local_addr().unwrap()).parse().unwrap();
        let state =
            Scripted { replies: HashMap::new(), otherwise: Box::new(otherwise), log: Vec::new() };
        let site = Self { front, state: Arc::new(Mutex::new(state)) };
        let router = Router::new().fallback(answer).with_state(site.clone());
        tokio::spawn(axum::serve(listener, router).into_future());
        site.serve("/robots.txt", Reply::status(404));
        site
    }

    /// A front page that links to `/1` and so on, `pages` in all.
    pub(crate) async fn with_pages(pages: usize) -> Self {
        let site = Self::scripted(|_| Reply::html("A leaf")).await;
        site.serve("/", Reply::links((1..pages).map(|page| format!("/{page}"))));
        site
    }

    pub(crate) fn url(&self, path: &str) -> Url {
        self.front.join(path).unwrap()
    }

    pub(crate) fn host(&self) -> Host {
        Host::of(&self.front).unwrap()
    }

    pub(crate) fn serve(&self, path: &str, reply: Reply) {
        self.serve_in_turn(path, vec![reply]);
    }

    pub(crate) fn serve_in_turn(&self, path: &str, replies: Vec<Reply>) {
        self.state.lock().unwrap().replies.insert(path.into(), replies);
    }

    pub(crate) fn log(&self) -> Vec<Request> {
        self.state.lock().unwrap().log.clone()
    }

    pub(crate) fn paths(&self) -> Vec<String> {
        self.log().into_iter().map(|request| request.path).collect()
    }

    /// The paths but `/robots.txt`, sorted.
    pub(crate) fn pages(&self) -> Vec<String> {
        let mut pages = self.paths();
        pages.retain(|path| path != "/robots.txt");
        pages.sort();
        pages
    }

    pub(crate) fn shortest_gap(&self) -> Duration {
        self.log().windows(2).map(|pair| pair[1].at - pair[0].at).min().unwrap()
    }
}

impl Reply {
    pub(crate) fn ok(media: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::default() }.with("content-type", media)
    }

    pub(crate) fn text(body: impl Into<Vec<u8>>) -> Self {
        Self::ok("text/plain", body)
    }

    pub(crate) fn html(body: impl Into<Vec<u8>>) -> Self {
        Self::ok("text/html", body)
    }

    pub(crate) fn links(to: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let links = to.into_iter().map(|to| format!("<a href=\"{}\">More</a>", to.as_ref()));
        Self::html(links.collect::<String>())
    }

    pub(crate) fn status(status: u16) -> Self {
        Self { status: status.try_into().unwrap(), ..Self::default() }
    }

    pub(crate) fn redirect(to: impl AsRef<str>) -> Self {
        Self::status(301).with("location", to.as_ref())
    }

    pub(crate) fn with(mut self, name: &'static str, value: &str) -> Self {
        self.headers.append(name, value.parse().unwrap());
        self
    }

    /// Holds the answer back until `gate` has a permit.
    pub(crate) fn behind(self, gate: &Arc<Semaphore>) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }
}

async fn answer(State(site): State<Site>, uri: Uri, headers: HeaderMap) -> impl IntoResponse {
    let (path, etag) = (uri.to_string(), headers.get("if-none-match").cloned());
    let mut reply = {
        let mut state = site.state.lock().unwrap();
        state.log.push(Request { path: path.clone(), headers, at: Instant::now() });
        match state.replies.get_mut(&path) {
            Some(replies) if replies.len() > 1 => replies.remove(0),
            Some(replies) => replies[0].clone(),
            None => (state.otherwise)(&path),
        }
    };
    if let Some(gate) = &reply.gate {
        drop(gate.acquire().await);
    }
    if etag.is_some() && etag.as_ref() == reply.headers.get("etag") {
        (reply.status, reply.body) = (StatusCode::NOT_MODIFIED, Vec::new());
    }
    (reply.status, reply.headers, reply.body)
}
