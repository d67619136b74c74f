//! The embedded reader.

use axum::{
    http::{HeaderMap, HeaderValue, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};

pub(super) async fn get(uri: Uri, request: HeaderMap) -> Response {
    let path = uri.path().strip_prefix('/').filter(|path| !path.is_empty()).unwrap_or("index.html");
    let Some(asset) = feedex_web::asset(path) else {
        return (StatusCode::NOT_FOUND, "Not found\n").into_response();
    };
    let encoded = [("br", asset.brotli), ("gzip", asset.gzip)]
        .into_iter()
        .find_map(|(name, bytes)| Some((name, bytes.filter(|_| accepts(&request, name))?)));
    let headers = [
        (header::CONTENT_TYPE, asset.content_type),
        (
            header::CACHE_CONTROL,
            if asset.immutable { "public, max-age=31536000, immutable" } else { "no-cache" },
        ),
        (header::VARY, "Accept-Encoding"),
        (header::CONTENT_SECURITY_POLICY, feedex_web::CONTENT_SECURITY_POLICY),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    match encoded {
        Some((name, bytes)) => (headers, [(header::CONTENT_ENCODING, name)], bytes).into_response(),
        None => (headers, asset.bytes).into_response(),
    }
}

fn accepts(request: &HeaderMap, encoding: &str) -> bool {
    let values = request.get_all(header::ACCEPT_ENCODING).iter().flat_map(HeaderValue::to_str);
    values.flat_map(|value| value.split(',')).any(|item| {
        let (name, weight) = item.split_once(';').unwrap_or((item, "q=1"));
        name.trim() == encoding && weight.trim().trim_start_matches("q=").parse() != Ok(0.0)
    })
}
