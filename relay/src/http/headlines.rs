//! `/api/v1/headlines`: what a widget shows of several feeds, at once or when that next changes.

use std::time::Duration;

use axum::{
    Extension, Form, Json,
    extract::{State, rejection::FormRejection},
};
use feedex_ingest::page;
use feedex_protocol::{Entry, FeedAddress, Timestamp};
use futures_util::future::{join_all, select_all};
use serde_json::{Value, json};
use tokio::{sync::watch, time::Instant};

use super::{
    Failure,
    feed::{newest, resolve},
    syndication::version,
};
use crate::{
    access::{Caller, parse_address},
    poller::Topic,
    server::Relay,
};

const SOURCES: usize = 10;
const DEFAULT_LIMIT: usize = 5;
const MAX_LIMIT: usize = 50;
/// How long a request is held. It is under the minute after which proxies give up on one.
const HOLD: Duration = Duration::from_secs(45);

struct Params {
    sources: Vec<FeedAddress>,
    limit: usize,
    /// The version that the caller has.
    after: Option<String>,
}

/// One source as it stands.
struct Source {
    feed: Value,
    entries: Vec<(Timestamp, Value)>,
    changes: watch::Receiver<()>,
}

pub(super) async fn post(
    State(relay): State<Relay>,
    Extension(caller): Extension<Caller>,
    form: Result<Form<Vec<(String, String)>>, FormRejection>,
) -> Result<Json<Value>, Failure> {
    let Params { sources, limit, after } = Params::new(form?.0)?;
    let deadline = Instant::now() + HOLD;
    loop {
        let reads = sources.iter().map(|address| read(&relay, &caller, address.clone(), limit));
        let (mut answer, mut watches) = merge(join_all(reads).await, limit)?;
        let version = version(answer.to_string().as_bytes());
        let is_news = after.as_ref() != Some(&version);
        answer["version"] = version.into();
        let change = select_all(watches.iter_mut().map(|watch| Box::pin(watch.changed())));
        tokio::select! {
            _ = change, if !is_news => continue,
            () = tokio::time::sleep_until(deadline), if !is_news => {}
            () = relay.stopping.cancelled(), if !is_news => {}
            else => {}
        }
        return Ok(Json(answer));
    }
}

impl Params {
    fn new(fields: Vec<(String, String)>) -> Result<Self, Failure> {
        let mut params = Self { sources: Vec::new(), limit: DEFAULT_LIMIT, after: None };
        for (name, value) in fields {
            match name.as_str() {
                "url" => params.sources.push(parse_address(&value)?),
                "topic" => params.sources.push(Topic::new(&value)?.address()?),
                "limit" => params.limit = value.parse().unwrap_or_default(),
                "after" => params.after = Some(value),
                _ => return Err(Failure::bad_request(format!("unknown parameter {name:?}"))),
            }
        }
        if !(1..=SOURCES).contains(&params.sources.len()) {
            return Err(Failure::bad_request(format!("give from 1 to {SOURCES} feeds and topics")));
        }
        if !(1..=MAX_LIMIT).contains(&params.limit) {
            return Err(Failure::bad_request(format!("limit must be from 1 to {MAX_LIMIT}")));
        }
        Ok(params)
    }
}

async fn read(
    relay: &Relay,
    caller: &Caller,
    address: FeedAddress,
    limit: usize,
) -> Result<Source, Failure> {
    let (address, vitals) = resolve(relay, caller, address).await?;
    let changes = relay.overlay.watch(address.id());
    let (info, entries) = newest(relay, &address, &vitals, limit).await?;
    let id = address.id().to_string();
    let headline = |(entry, date): (Entry, Timestamp)| {
        let Entry { title, excerpt, url, image, source, .. } = entry;
        let image = image.or_else(|| page::images(&entry.content_html).next().map(String::from));
        let origin = source.map(|source| json!({ "title": source.title }));
        let headline = json!({
            "feed": id, "id": entry.id.to_string(), "title": title, "excerpt": excerpt,
            "url": url, "image": image, "date": date.0, "origin": origin,
        });
        (date, headline)
    };
    let entries = entries.into_iter().map(headline).collect();
    let title = if info.title.is_empty() { address.host() } else { &info.title };
    let pass = address.pass().to_string();
    let feed = json!({ "id": id, "address": address.as_str(), "pass": pass, "title": title });
    Ok(Source { feed, entries, changes })
}

/// A source that fails is named in `errors`, unless they all do.
fn merge(
    sources: Vec<Result<Source, Failure>>,
    limit: usize,
) -> Result<(Value, Vec<watch::Receiver<()>>), Failure> {
    let (mut feeds, mut entries, mut watches) = (Vec::new(), Vec::new(), Vec::new());
    let mut failures = Vec::new();
    for source in sources {
        match source {
            Ok(source) if feeds.contains(&source.feed) => {}
            Ok(source) => {
                feeds.push(source.feed);
                entries.extend(source.entries);
                watches.push(source.changes);
            }
            Err(failure) => failures.push(failure),
        }
    }
    if feeds.is_empty() {
        return Err(failures.swap_remove(0));
    }
    entries.sort_by_key(|&(date, _)| std::cmp::Reverse(date));
    let entries = Value::from_iter(entries.into_iter().take(limit).map(|(_, entry)| entry));
    let errors = Value::from_iter(failures.into_iter().map(|Failure(_, cause)| cause));
    Ok((json!({ "feeds": feeds, "entries": entries, "errors": errors }), watches))
}
