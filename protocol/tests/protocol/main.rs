//! The formats, and the state machines one message at a time. `tests/sim` runs them in crowds.

mod addresses;
mod bundles;
mod cast;
mod frames;
mod hub;
mod peer;
mod trust;
mod wire;
