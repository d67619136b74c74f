//! `/operator/status`: all that the operator's page shows.

use axum::{Json, extract::State, http::header, response::IntoResponse};
use serde_json::json;

use crate::{
    monitor::{self, Sample},
    server::Relay,
};

pub(super) async fn status(State(relay): State<Relay>) -> impl IntoResponse {
    let cluster = match &relay.cluster {
        None => None,
        Some(cluster) => Some(match cluster.overview().await {
            Ok(robots) => json!({ "robots": robots }),
            Err(error) => json!({ "robots": [], "error": format!("{error:#}") }),
        }),
    };
    let mut samples = relay.monitor.history();
    samples.push(Sample::take(&relay));
    let status = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "store_error": relay.store.fault(),
        "samples": samples,
        "failing": monitor::failing(&relay),
        "cluster": cluster,
    });
    ([(header::CACHE_CONTROL, "no-store")], Json(status))
}
