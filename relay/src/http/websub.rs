//! `/api/v1/websub/FEED/TOKEN`: where a feed's hub confirms a subscription and pushes to it.

use std::time::Duration;

use axum::{
    body::Body,
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode, header},
    response::IntoResponse,
};
use feedex_protocol::FeedId;
use serde::Deserialize;
use tokio::sync::Semaphore;

use crate::{server::Relay, store::Lease};

/// Anyone can run a hub, so pushes are bounded as fetches are.
const BODY_BYTES: usize = 16 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
static PUSHES: Semaphore = Semaphore::const_new(4);

#[derive(Deserialize)]
pub(super) struct Intent {
    #[serde(rename = "hub.mode")]
    mode: String,
    #[serde(rename = "hub.topic")]
    topic: String,
    #[serde(rename = "hub.challenge")]
    challenge: Option<String>,
    #[serde(rename = "hub.lease_seconds")]
    lease_seconds: Option<u64>,
}

pub(super) async fn verify(
    State(relay): State<Relay>,
    Path(callback): Path<(String, String)>,
    Query(intent): Query<Intent>,
) -> Result<impl IntoResponse, StatusCode> {
    let (feed, _) = (find(&relay, callback))
        .filter(|(_, lease)| lease.topic.as_str() == intent.topic)
        .ok_or(StatusCode::NOT_FOUND)?;
    let (granted, challenge) = match (intent.mode.as_str(), intent.lease_seconds, intent.challenge)
    {
        ("subscribe", Some(seconds), Some(challenge)) => (Some(seconds), challenge),
        ("denied", ..) => (None, String::new()),
        _ => return Err(StatusCode::NOT_FOUND),
    };
    relay.poller.grant(feed, granted.map(Duration::from_secs));
    // The challenge is a stranger's text on the reader's origin.
    Ok(([(header::X_CONTENT_TYPE_OPTIONS, "nosniff")], challenge))
}

pub(super) async fn push(
    State(relay): State<Relay>,
    Path(callback): Path<(String, String)>,
    headers: HeaderMap,
    body: Body,
) -> Result<StatusCode, StatusCode> {
    let (feed, lease) = find(&relay, callback).ok_or(StatusCode::GONE)?;
    let receive = async { (PUSHES.acquire().await, axum::body::to_bytes(body, BODY_BYTES).await) };
    let (_turn, body) =
        tokio::time::timeout(BODY_TIMEOUT, receive).await.or(Err(StatusCode::REQUEST_TIMEOUT))?;
    let body = body.or(Err(StatusCode::PAYLOAD_TOO_LARGE))?;
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
    // The specification has a bad signature acknowledged like a good one, and ignored.
    if text("x-hub-signature").is_some_and(|signature| lease.vouches_for(&body, signature)) {
        let kind = text("content-type").map(str::to_owned);
        relay.poller.push(feed, lease.topic, body.into(), kind).await;
    }
    Ok(StatusCode::ACCEPTED)
}

fn find(relay: &Relay, (feed, token): (String, String)) -> Option<(FeedId, Lease)> {
    let feed = feed.parse().ok()?;
    Some((feed, relay.poller.lease(feed, token.parse().ok()?)?))
}
