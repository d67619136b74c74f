//! The relay's routes.

mod analysis;
mod assets;
mod failure;
mod feed;
mod link;
mod refresh;
mod websub;

use axum::{
    Router,
    routing::{get, post},
};

use self::failure::Failure;
use crate::server::Relay;

pub(crate) fn router(relay: Relay) -> Router {
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/api/v1/feed", get(feed::get).post(feed::get))
        .route("/api/v1/analysis", get(analysis::get).post(analysis::get))
        .route("/api/v1/refresh", post(refresh::post))
        .route("/api/v1/websub/{feed}/{token}", get(websub::verify).post(websub::push))
        .route("/api/v1/link", get(link::upgrade))
        .fallback(get(assets::get))
        .with_state(relay)
}
