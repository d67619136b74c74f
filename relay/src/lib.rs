//! The FeedEx relay.
//!
//! The poller fetches each wanted feed and signs what is new into bundles. The store keeps them.
//! The overlay drives the protocol's hub, which gets them to tabs. HTTP brings the tabs in.

mod clock;
mod config;
mod http;
mod keys;
mod overlay;
mod poller;
mod server;
mod store;
mod stun;

pub use config::Config;
pub use server::Server;
