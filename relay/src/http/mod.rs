//! The relay's routes.

mod analysis;
mod archive;
mod assets;
mod directory;
mod failure;
mod feed;
mod link;
mod media;
mod refresh;
mod websub;

use axum::{
    Router,
    middleware::map_response,
    routing::{get, post},
};

use self::failure::Failure;
use crate::server::Relay;

pub(crate) fn router(relay: Relay) -> Router {
    let media = Router::new()
        .route("/api/v1/image", get(media::image))
        .route("/api/v1/icon", get(media::icon))
        .route("/api/v1/article", post(media::article))
        .route_layer(map_response(media::confine));
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/api/v1/feed", get(feed::get).post(feed::get))
        .route("/api/v1/analysis", get(analysis::get).post(analysis::get))
        .route("/api/v1/refresh", post(refresh::post))
        .route("/api/v1/directory", get(directory::search).post(directory::search))
        .route("/api/v1/recommendations", post(directory::recommend))
        .route("/api/v1/entries", post(directory::entries))
        .route("/api/v1/topic", get(directory::topic))
        .route("/api/v1/websub/{feed}/{token}", get(websub::verify).post(websub::push))
        .route("/api/v1/link", get(link::upgrade))
        .route("/api/v1/archive", get(archive::list))
        .route("/api/v1/archive/{robot}/{name}", get(archive::download))
        .merge(media)
        .fallback(get(assets::get))
        .with_state(relay)
}
