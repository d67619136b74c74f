//! `/healthz` and `/metrics`: what a monitoring system asks.

use axum::{
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
};
use prometheus::{IntCounter, IntCounterVec, IntGauge, Opts, Registry, TEXT_FORMAT, TextEncoder};

use super::Failure;
use crate::{monitor::Sample, server::Relay};

pub(super) async fn health(State(relay): State<Relay>) -> impl IntoResponse {
    match relay.store.fault() {
        None => (StatusCode::OK, "ok\n".into()),
        Some(fault) => (StatusCode::SERVICE_UNAVAILABLE, format!("cannot store: {fault}\n")),
    }
}

pub(super) async fn get(State(relay): State<Relay>) -> Result<impl IntoResponse, Failure> {
    let text = encode(&Sample::take(&relay), relay.store.fault().is_some());
    Ok(([(header::CONTENT_TYPE, TEXT_FORMAT)], text.map_err(Failure::internal)?))
}

fn encode(now: &Sample, is_store_failing: bool) -> prometheus::Result<String> {
    let (registry, meters) = (Registry::new_custom(Some("feedex".into()), None)?, now.meters);
    for (name, help, value) in [
        ("connections", "Open connections from clients.", now.connections),
        ("peers", "Tabs that are linked to the relay.", now.peers),
        ("meshed_peers", "Tabs that have a neighbour.", now.meshed),
        ("feeds", "Feeds that the relay follows.", now.feeds),
        ("failing_feeds", "Feeds whose last fetch failed.", now.failing),
        ("store_failing", "Whether the disk refused the last write.", is_store_failing.into()),
    ] {
        let gauge = IntGauge::new(name, help)?;
        gauge.set(value as i64);
        registry.register(Box::new(gauge))?;
    }
    for (name, help, value) in [
        ("fetches_total", "Fetches of feeds.", meters.fetches),
        ("failed_fetches_total", "Fetches of feeds that failed.", meters.failed_fetches),
        ("refusals_total", "Refusals for too many connections or bytes.", now.refusals),
        ("push_bytes_total", "What pushing each bundle to each tab would send.", meters.pushing),
    ] {
        let counter = IntCounter::new(name, help)?;
        counter.inc_by(value);
        registry.register(Box::new(counter))?;
    }
    let sent = IntCounterVec::new(Opts::new("sent_bytes_total", "Bytes sent to tabs."), &["kind"])?;
    for (kind, bytes) in [
        ("bundles", meters.bundles),
        ("notices", meters.notices),
        ("introductions", meters.introductions),
        ("history", meters.history),
        ("other", meters.other),
    ] {
        sent.with_label_values(&[kind]).inc_by(bytes);
    }
    registry.register(Box::new(sent))?;
    TextEncoder::new().encode_to_string(&registry.gather())
}
