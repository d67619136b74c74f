//! `/api/v1/link`: a tab's link over a WebSocket, with one message in each binary frame.

use std::time::Duration;

use anyhow::Result;
use axum::{
    Extension,
    body::Bytes,
    extract::{
        State, WebSocketUpgrade,
        ws::{self, CloseFrame, WebSocket, close_code, rejection::WebSocketUpgradeRejection},
    },
    response::Response,
};
use feedex_protocol::limits;

use super::Failure;
use crate::{
    access::Caller,
    link::{self, Socket},
    server::Relay,
};

/// Tabs say little, and the library's default of 128 KiB would be most of what each one costs.
const READ_BUFFER: usize = 2048;
/// How long a relay that is stopping tries to say so.
const FAREWELL: Duration = Duration::from_secs(1);

pub(super) async fn upgrade(
    State(relay): State<Relay>,
    Extension(caller): Extension<Caller>,
    request: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, Failure> {
    let task = relay.tasks.token();
    Ok(request
        .map_err(|rejection| Failure(rejection.status(), rejection.body_text()))?
        .read_buffer_size(READ_BUFFER)
        .max_frame_size(limits::REQUEST_BYTES)
        .max_message_size(limits::REQUEST_BYTES)
        .on_upgrade(async move |mut socket| {
            link::serve(&relay, &caller, &mut socket).await;
            if relay.stopping.is_cancelled() {
                let frame = CloseFrame { code: close_code::AWAY, reason: "".into() };
                let farewell = WebSocket::send(&mut socket, ws::Message::Close(Some(frame)));
                let _ = tokio::time::timeout(FAREWELL, farewell).await;
            }
            drop(task);
        }))
}

impl Socket for WebSocket {
    async fn send(&mut self, message: Vec<u8>) -> Result<()> {
        Ok(WebSocket::send(self, message.into()).await?)
    }

    async fn receive(&mut self) -> Result<Option<Bytes>> {
        loop {
            match self.recv().await.transpose()? {
                Some(ws::Message::Binary(bytes)) => return Ok(Some(bytes)),
                Some(ws::Message::Ping(_) | ws::Message::Pong(_)) => {}
                Some(ws::Message::Text(_) | ws::Message::Close(_)) | None => return Ok(None),
            }
        }
    }
}
