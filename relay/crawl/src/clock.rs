//! Wall time, which dates visits and records. Delays and deadlines never use it.

use std::time::{Duration, SystemTime};

/// Milliseconds since 1970.
pub(crate) fn now() -> u64 {
    millis(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

/// Cuts a span off at some thousands of years, so that a sum of two is still a date.
pub(crate) fn millis(span: Duration) -> u64 {
    span.as_millis().min(LATEST.into()) as u64
}

pub(crate) const LATEST: u64 = 100_000_000_000_000;

pub(crate) fn timestamp(at: u64) -> jiff::Timestamp {
    jiff::Timestamp::from_millisecond(at.min(LATEST) as i64).expect("it is before the year 9999")
}
