//! The real `feedex` binary, between a loopback publisher and tabs on WebSockets.

mod api;
mod asking;
mod bounds;
mod data;
mod federation;
mod guard;
mod links;
mod manners;
mod moves;
mod options;
mod parse;
mod peers;
mod polling;
mod privacy;
mod rig;
mod websub;
