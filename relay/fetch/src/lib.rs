//! The relay's guarded HTTP client.
