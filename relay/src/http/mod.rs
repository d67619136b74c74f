//! The relay's routes.

mod assets;
mod feed;
mod link;

use axum::{Router, routing::get};

use crate::server::Relay;

pub(crate) fn router(relay: Relay) -> Router {
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/api/v1/feed", get(feed::get).post(feed::get))
        .route("/api/v1/link", get(link::upgrade))
        .fallback(get(assets::get))
        .with_state(relay)
}
