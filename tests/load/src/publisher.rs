//! One site with all the feeds, which answers conditional requests.

use std::{
    net::SocketAddr,
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::Result;
use axum::{
    Router,
    extract::{Path, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use feedex_protocol::FeedAddress;
use rand::{RngExt, SeedableRng, distr::Alphabetic, rngs::StdRng};
use tokio::net::TcpListener;

use crate::tally::Tally;

/// Entries in a document.
const WINDOW: usize = 20;
/// Random words in an entry, which come to about 2 KB on the wire.
const WORDS: usize = 350;

pub(crate) struct Publisher {
    address: SocketAddr,
    /// The numbers of each feed's entries, oldest first.
    feeds: Vec<Mutex<Vec<usize>>>,
    tally: Arc<Tally>,
}

impl Publisher {
    /// Each feed starts with one entry.
    pub(crate) async fn start(feeds: usize, tally: Arc<Tally>) -> Result<Arc<Self>> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let feeds = (0..feeds).map(|feed| Mutex::new(vec![tally.publish(feed)])).collect();
        let publisher = Arc::new(Self { address: listener.local_addr()?, feeds, tally });
        let router = Router::new().route("/{feed}", get(serve)).with_state(publisher.clone());
        tokio::spawn(axum::serve(listener, router).into_future());
        Ok(publisher)
    }

    pub(crate) fn address(&self, feed: usize) -> FeedAddress {
        FeedAddress::from_url(&format!("http://{}/{feed}", self.address)).expect("it is a URL")
    }

    pub(crate) async fn run(self: Arc<Self>, rate: u32, seed: u64) {
        let mut rng = StdRng::seed_from_u64(seed);
        let mut clock = tokio::time::interval(Duration::from_secs(1) / rate);
        loop {
            clock.tick().await;
            let feed = rng.random_range(..self.feeds.len());
            self.feeds[feed].lock().expect("nothing panics").push(self.tally.publish(feed));
        }
    }
}

async fn serve(
    State(site): State<Arc<Publisher>>,
    Path(feed): Path<usize>,
    request: HeaderMap,
) -> Response {
    let entries = site.feeds[feed].lock().expect("nothing panics").clone();
    let etag = format!("\"{}\"", entries.len());
    if request.get(header::IF_NONE_MATCH).is_some_and(|held| *held == etag) {
        return StatusCode::NOT_MODIFIED.into_response();
    }
    let newest = entries.into_iter().rev().take(WINDOW).inspect(|&entry| site.tally.fetch(entry));
    let items: String = newest.map(item).collect();
    let rss = format!("<rss version='2.0'><channel><title>{feed}</title>{items}</channel></rss>");
    ([(header::ETAG, etag)], rss).into_response()
}

fn item(number: usize) -> String {
    let mut rng = StdRng::seed_from_u64(number as u64);
    let word = |_| String::from_iter((0..6).map(|_| char::from(rng.sample(Alphabetic))));
    let text = Vec::from_iter((0..WORDS).map(word)).join(" ");
    format!(
        "<item><guid isPermaLink='false'>{number}</guid><title>{number}</title>\
         <description>{text}</description></item>"
    )
}
