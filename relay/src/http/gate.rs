//! What a request must pass: its client's limits, and then whichever token its route asks for.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use axum::{
    Extension,
    body::{Body, HttpBody, to_bytes},
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use url::form_urlencoded;

use super::Failure;
use crate::{
    access::{Caller, Seat, digest},
    server::Relay,
};

/// Bytes that each request counts for beside its own, since even a short one is work.
const REQUEST_COST: usize = 8 * 1024;
const FORM_BYTES: usize = 2 << 20;
/// How long a form may take to arrive.
const FORM_TIMEOUT: Duration = Duration::from_secs(30);

/// Finds the client behind any trusted proxy, and counts the exchange against it.
pub(super) async fn meter(
    State(relay): State<Relay>,
    Extension(mut seat): Extension<Seat>,
    mut request: Request,
    next: Next,
) -> Result<Response, Failure> {
    if seat.is_proxy() {
        let lists = request.headers().get_all("x-forwarded-for").iter();
        let hops = lists.flat_map(|list| list.as_bytes().split(|&byte| byte == b',')).map(hop);
        seat = relay.clients.forwarded(&seat, hops)?;
        request.extensions_mut().insert(seat.clone());
    }
    seat.spend(REQUEST_COST)?;
    let response = next.run(request).await;
    seat.charge(response.body().size_hint().lower() as usize);
    Ok(response)
}

/// Lets in a reader or a widget, once its form has come.
pub(super) async fn admit(
    State(relay): State<Relay>,
    Extension(seat): Extension<Seat>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let (mut head, body) = request.into_parts();
    // A WebSocket or an image can carry no header.
    let mut query = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
    let token = query.find(|(name, _)| name == "token").map(|(_, token)| token.into_owned());
    let grant = relay.tokens.grant(token.or_else(|| secret(&head.headers)).as_deref()).await?;

    let late = || Failure(StatusCode::REQUEST_TIMEOUT, "The form came too slowly.".into());
    let large = format!("The form is cut short, or over {FORM_BYTES} bytes.");
    let form = (tokio::time::timeout(FORM_TIMEOUT, to_bytes(body, FORM_BYTES)).await)
        .map_err(|_| late())?
        .map_err(|_| Failure::bad_request(large))?;
    seat.charge(form.len());
    head.extensions.insert(Caller { seat, grant });
    Ok(next.run(Request::from_parts(head, Body::from(form))).await)
}

/// Keeps out a widget.
pub(super) async fn readers_only(
    Extension(caller): Extension<Caller>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    match caller.is_widget() {
        true => Err(Failure(StatusCode::FORBIDDEN, "The token can only read its feeds.".into())),
        false => Ok(next.run(request).await),
    }
}

pub(super) async fn operator(State(relay): State<Relay>, request: Request, next: Next) -> Response {
    let cause = match &relay.poller.config.access.operator_token {
        Some(token) if bears(request.headers(), token) => return next.run(request).await,
        Some(_) => "Give the operator's token as the password, with any user name.",
        None => "The relay was started without --operator-token.",
    };
    let challenge = [(header::WWW_AUTHENTICATE, r#"Basic realm="FeedEx operator""#)];
    (challenge, Failure(StatusCode::UNAUTHORIZED, cause.into())).into_response()
}

/// Whether the request's `Authorization` holds `token`.
pub(super) fn bears(headers: &HeaderMap, token: &str) -> bool {
    secret(headers).is_some_and(|given| digest(&given) == digest(token))
}

/// A bearer token, or the password of Basic authentication.
fn secret(headers: &HeaderMap) -> Option<String> {
    let (scheme, value) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("basic") {
        let login = String::from_utf8(BASE64_STANDARD.decode(value.trim()).ok()?).ok()?;
        return Some(login.split_once(':')?.1.into());
    }
    scheme.eq_ignore_ascii_case("bearer").then(|| value.into())
}

/// Some proxies add the port.
fn hop(text: &[u8]) -> Result<IpAddr, Failure> {
    let text = str::from_utf8(text).unwrap_or_default().trim();
    (text.parse().or_else(|_| text.parse::<SocketAddr>().map(|address| address.ip())))
        .map_err(|_| Failure::bad_request("X-Forwarded-For is not a list of IP addresses."))
}
