//! The real clocks, in the protocol's terms.

use std::{
    sync::LazyLock,
    time::{self, SystemTime},
};

use feedex_protocol::{Instant, Timestamp};

static START: LazyLock<time::Instant> = LazyLock::new(time::Instant::now);

pub(crate) fn now() -> Instant {
    Instant::default() + START.elapsed()
}

pub(crate) fn wall() -> Timestamp {
    Timestamp::default() + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

pub(crate) async fn sleep_until(deadline: Instant) {
    tokio::time::sleep(deadline - now()).await;
}
