//! `/api/v1/feed`: any feed's newest entries as JSON Feed.

use axum::{
    Form, Json,
    extract::{State, rejection::FormRejection},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use feedex_protocol::{FeedAddress, FeedStatus};
use serde::Deserialize;
use tracing::error;
use url::Url;

use crate::server::Relay;

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 500;
/// A site's address may redirect, name a feed, and that feed may have moved.
const MAX_HOPS: usize = 4;

#[derive(Deserialize)]
pub(super) struct Params {
    url: String,
    limit: Option<usize>,
}

/// A status and a sentence, sent as `{"error": …}`.
pub(super) struct Failure(StatusCode, String);

/// `Form` reads the query of a GET and the body of a POST.
pub(super) async fn get(
    State(relay): State<Relay>,
    params: Result<Form<Params>, FormRejection>,
) -> Result<Response, Failure> {
    let Form(params) = params.map_err(|rejection| bad_request(rejection.body_text()))?;
    let limit = params.limit.unwrap_or(DEFAULT_LIMIT);
    if !(1..=MAX_LIMIT).contains(&limit) {
        return Err(bad_request(format!("limit must be from 1 to {MAX_LIMIT}")));
    }
    let whatwg = |text: &str| Url::parse(text).ok().map(String::from);
    let mut address = FeedAddress::from_input(&params.url, whatwg).map_err(bad_request)?;

    for _ in 0..MAX_HOPS {
        let mut statuses = relay.poller.follow(address.clone());
        let status = statuses.wait_for(Option::is_some).await.map_err(internal)?.clone();
        if let Some(FeedStatus::Elsewhere(next)) = status {
            address = next;
            continue;
        }
        let wanted = address.clone();
        let stored =
            relay.store.read(move |db| db.newest(&wanted, limit)).await.map_err(internal)?;
        match (stored.moved, stored.info, status) {
            (Some(next), ..) => address = next,
            // What was read before is still worth having while the publisher is down.
            (_, Some(info), _) => {
                let feed_url = (!address.is_private()).then(|| address.as_str());
                let feed = feedex_ingest::json_feed(&info, &stored.entries, feed_url);
                return Ok(
                    ([(header::CONTENT_TYPE, "application/feed+json")], Json(feed)).into_response()
                );
            }
            (.., Some(FeedStatus::Failed(cause))) => {
                return Err(Failure(StatusCode::BAD_GATEWAY, cause));
            }
            _ => return Err(internal("a feed that was read has no description")),
        }
    }
    Err(Failure(
        StatusCode::BAD_GATEWAY,
        "The address leads from one place to another without end.".into(),
    ))
}

fn bad_request(cause: impl ToString) -> Failure {
    Failure(StatusCode::BAD_REQUEST, cause.to_string())
}

fn internal(cause: impl std::fmt::Display) -> Failure {
    error!("cannot serve a feed: {cause:#}");
    Failure(StatusCode::INTERNAL_SERVER_ERROR, "The relay could not read its store.".into())
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.0, Json(serde_json::json!({ "error": self.1 }))).into_response()
    }
}
