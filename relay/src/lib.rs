//! The FeedEx relay.
//!
//! The poller fetches each wanted feed and signs what is new into bundles. The store keeps them.
//! The overlay drives the protocol's hub, which gets them to tabs. HTTP and WebRTC-direct bring the
//! tabs in, and access says who may come.
//! The federation exchanges bundles with other relays. Media fetches images, icons and articles.
//! The directory lists public feeds and indexes their words.
//! In a cluster, the relay also runs a robot, and fetches its share of every member's feeds.

mod access;
mod clock;
mod cluster;
mod config;
mod direct;
mod directory;
mod export;
mod federation;
mod http;
mod keys;
mod link;
mod media;
mod meters;
mod monitor;
mod overlay;
mod poller;
mod server;
mod store;
mod stun;
mod turn;

pub use access::{AccessCommand, AccessOptions};
pub use cluster::{ClusterCommand, ClusterOptions};
pub use config::{Config, LogFormat};
pub use direct::DirectOptions;
pub use export::Export;
pub use federation::PeerAddress;
pub use http::TlsOptions;
pub use keys::{relay_id, replace_keys};
pub use server::Server;
pub use store::{Usher, back_up, restore};
pub use turn::TurnOptions;
