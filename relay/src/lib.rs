//! The FeedEx relay.
//!
//! The poller fetches each wanted feed and signs what is new into bundles. The store keeps them.
//! The overlay drives the protocol's hub, which gets them to tabs. HTTP brings the tabs in.
//! The federation exchanges bundles with other relays. Media fetches images, icons and articles.
//! The directory lists public feeds and indexes their words.
//! In a cluster, the relay also runs a robot, and fetches its share of every member's feeds.

mod clock;
mod cluster;
mod config;
mod directory;
mod federation;
mod http;
mod keys;
mod media;
mod overlay;
mod poller;
mod server;
mod store;
mod stun;

pub use cluster::{ClusterCommand, ClusterOptions};
pub use config::Config;
pub use federation::PeerAddress;
pub use keys::relay_id;
pub use server::Server;
