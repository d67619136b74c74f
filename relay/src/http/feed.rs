//! `/api/v1/feed`: any feed's newest entries as JSON Feed.

use axum::{
    Form, Json,
    extract::{State, rejection::FormRejection},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use feedex_protocol::{FeedAddress, FeedStatus};
use serde::Deserialize;
use url::Url;

use super::Failure;
use crate::{poller::Vitals, server::Relay};

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 500;

#[derive(Deserialize)]
pub(super) struct Params {
    url: String,
    limit: Option<usize>,
}

/// `Form` reads the query of a GET and the body of a POST.
pub(super) async fn get(
    State(relay): State<Relay>,
    params: Result<Form<Params>, FormRejection>,
) -> Result<Response, Failure> {
    let Form(params) = params?;
    let limit = params.limit.unwrap_or(DEFAULT_LIMIT);
    if !(1..=MAX_LIMIT).contains(&limit) {
        return Err(Failure::bad_request(format!("limit must be from 1 to {MAX_LIMIT}")));
    }
    let (address, vitals) = resolve(&relay, parse_address(&params.url)?).await?;
    let wanted = address.clone();
    let stored = relay.store.read(move |db| db.newest(&wanted, limit)).await;
    let stored = stored.map_err(Failure::internal)?;
    match (stored.info, vitals.status) {
        // What was read before is still worth having while the publisher is down.
        (Some(info), _) => {
            let feed_url = (!address.is_private()).then(|| address.as_str());
            let feed = feedex_ingest::json_feed(&info, &stored.entries, feed_url);
            Ok(([(header::CONTENT_TYPE, "application/feed+json")], Json(feed)).into_response())
        }
        (_, Some(FeedStatus::Failed(cause))) => Err(Failure(StatusCode::BAD_GATEWAY, cause)),
        _ => Err(Failure::internal("a feed that was read has no description")),
    }
}

pub(super) fn parse_address(input: &str) -> Result<FeedAddress, Failure> {
    let whatwg = |text: &str| Url::parse(text).ok().map(String::from);
    FeedAddress::from_input(input, whatwg).map_err(Failure::bad_request)
}

pub(super) async fn resolve(
    relay: &Relay,
    address: FeedAddress,
) -> Result<(FeedAddress, Vitals), Failure> {
    let cause = "The address leads from one place to another without end.";
    relay.poller.resolve(address).await?.ok_or(Failure(StatusCode::BAD_GATEWAY, cause.into()))
}
