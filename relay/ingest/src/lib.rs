//! Turns a fetched document into clean entries.
