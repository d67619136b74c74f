//! How the API says no.

use axum::{
    Json,
    extract::rejection::FormRejection,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use feedex_directory::QueryError;
use tracing::error;

use crate::poller::Refusal;

/// A status and a sentence, sent as `{"error": …}`.
pub(super) struct Failure(pub(super) StatusCode, pub(super) String);

impl Failure {
    pub(super) fn bad_request(cause: impl ToString) -> Self {
        Self(StatusCode::BAD_REQUEST, cause.to_string())
    }

    pub(super) fn internal(cause: impl std::fmt::Display) -> Self {
        error!("cannot answer a request: {cause:#}");
        Self(StatusCode::INTERNAL_SERVER_ERROR, "The relay could not read its store.".into())
    }
}

impl From<FormRejection> for Failure {
    fn from(rejection: FormRejection) -> Self {
        Self::bad_request(rejection.body_text())
    }
}

impl From<QueryError> for Failure {
    fn from(error: QueryError) -> Self {
        Self::bad_request(error)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self(StatusCode::TOO_MANY_REQUESTS, refusal.to_string())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.0, Json(serde_json::json!({ "error": self.1 }))).into_response()
    }
}
