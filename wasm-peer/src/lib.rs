//! The peer in a tab.
