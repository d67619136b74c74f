//! What the tests are built from. Everything listens on loopback, and ends when it is dropped.

mod feed;
mod http;
mod link;
mod member;
mod publisher;
mod relay;
mod tab;

use std::time::Duration;

use feedex_protocol::FeedAddress;

pub(crate) use self::{
    feed::Feed,
    link::{Link, new_key},
    member::Member,
    publisher::{Publisher, Reply},
    relay::{INTERVAL, Process, Relay, failure, feedex},
    tab::Tab,
};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(20);

/// The output of `future`, or `None` if it takes too long.
async fn in_time<T>(future: impl Future<Output = T>) -> Option<T> {
    tokio::time::timeout(PATIENCE, future).await.ok()
}

pub(crate) fn address(url: &str) -> FeedAddress {
    FeedAddress::from_url(url).unwrap()
}
