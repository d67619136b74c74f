//! Reaches a relay by libp2p's WebRTC-direct, for a page that cannot by WebSocket.
//!
//! It is a module of its own, since libp2p is as large as the peer and few pages need it.
//! `api.d.ts` documents what the page sees.

mod dial;
mod requests;
mod tunnel;

pub use self::{dial::check, tunnel::Tunnel};
