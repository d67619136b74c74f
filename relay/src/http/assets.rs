//! The embedded pages and the widget.

use axum::{
    http::{HeaderMap, HeaderValue, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};

pub(super) async fn get(uri: Uri, request: HeaderMap) -> Response {
    let page = if uri.path().ends_with('/') { "index.html" } else { "" };
    let path = [uri.path().strip_prefix('/').unwrap_or("*"), page].concat();
    let Some(asset) = feedex_web::asset(&path) else {
        return (StatusCode::NOT_FOUND, "Not found\n").into_response();
    };
    let encoded = [("br", asset.brotli), ("gzip", asset.gzip)]
        .into_iter()
        .find_map(|(name, bytes)| Some((name, bytes.filter(|_| accepts(&request, name))?)));
    let caching = match path.as_str() {
        _ if asset.immutable => "public, max-age=31536000, immutable",
        // Every visit to every site that embeds it would otherwise ask.
        "widget.js" => "public, max-age=3600",
        _ => "no-cache",
    };
    let headers = [
        (header::CONTENT_TYPE, asset.content_type),
        (header::CACHE_CONTROL, caching),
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
