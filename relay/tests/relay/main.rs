//! The real `feedex` binary, between a loopback publisher and tabs on WebSockets.

mod api;
mod articles;
mod asking;
mod bounds;
mod crawling;
mod data;
mod federation;
mod guard;
mod hostile;
mod icons;
mod images;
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
