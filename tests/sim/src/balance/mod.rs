//! Experiments on the policies that share out hosts among robots.
//!
//! An [`Instance`] holds the true distances. [`Instance::plan`] shows them all to the planner,
//! [`settling`] shows them with noise, and in a [`crawl`] the robots must find them out.

pub mod crawl;
mod instance;
pub mod settling;

pub use instance::Instance;
