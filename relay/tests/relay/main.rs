//! The real `feedex` binary, between a loopback publisher and tabs on WebSockets.

mod api;
mod data;
mod federation;
mod guard;
mod links;
mod moves;
mod options;
mod parse;
mod peers;
mod polling;
mod privacy;
mod rig;
