//! `/api/v1/feed`: any feed's newest entries, as JSON Feed or Atom.

use axum::{
    Extension, Form,
    extract::{State, rejection::FormRejection},
    http::StatusCode,
    response::Response,
};
use feedex_protocol::{Entry, FeedAddress, FeedInfo, FeedStatus, Timestamp};
use serde::Deserialize;

use super::{
    Failure,
    syndication::{Document, Format, Held},
};
use crate::{
    access::{Caller, parse_address},
    poller::Vitals,
    server::Relay,
};

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 500;

#[derive(Deserialize)]
pub(super) struct Params {
    url: String,
    limit: Option<usize>,
    format: Option<Format>,
}

/// `Form` reads the query of a GET and the body of a POST.
pub(super) async fn get(
    State(relay): State<Relay>,
    Extension(caller): Extension<Caller>,
    held: Held,
    params: Result<Form<Params>, FormRejection>,
) -> Result<Response, Failure> {
    let Form(params) = params?;
    let limit = params.limit.unwrap_or(DEFAULT_LIMIT);
    if !(1..=MAX_LIMIT).contains(&limit) {
        return Err(Failure::bad_request(format!("limit must be from 1 to {MAX_LIMIT}")));
    }
    let (address, vitals) = resolve(&relay, &caller, parse_address(&params.url)?).await?;
    let (info, entries) = newest(&relay, &address, &vitals, limit).await?;
    let feed_url = (!address.is_private()).then(|| address.as_str());
    let document = Document { name: &address.pass().to_string(), feed_url, info, entries };
    Ok(document.reply(params.format.unwrap_or(Format::Json), &held))
}

/// Follows `address` to its feed, and waits until that has been fetched once.
pub(super) async fn resolve(
    relay: &Relay,
    caller: &Caller,
    address: FeedAddress,
) -> Result<(FeedAddress, Vitals), Failure> {
    let _followed = caller.follow(&relay.poller, address.clone())?;
    let cause = "The address leads from one place to another without end.";
    relay.poller.resolve(address).await?.ok_or(Failure(StatusCode::BAD_GATEWAY, cause.into()))
}

pub(super) async fn newest(
    relay: &Relay,
    address: &FeedAddress,
    vitals: &Vitals,
    limit: usize,
) -> Result<(FeedInfo, Vec<(Entry, Timestamp)>), Failure> {
    let wanted = address.clone();
    let stored = relay.store.read(move |db| db.newest(&wanted, limit)).await;
    let stored = stored.map_err(Failure::internal)?;
    match (stored.info, &vitals.status) {
        // What was read before is still worth having while the publisher is down.
        (Some(info), _) => Ok((info, stored.entries)),
        (_, Some(FeedStatus::Failed(cause))) => {
            Err(Failure(StatusCode::BAD_GATEWAY, cause.clone()))
        }
        _ => Err(Failure::internal("a feed that was read has no description")),
    }
}
