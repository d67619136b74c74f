//! When a feed is due: the policy's interval, bent by what its publisher and its readers have
//! asked, within the operator's bounds.

use std::time::Duration;

use feedex_protocol::Timestamp;

use crate::{Config, store::FeedRow};

/// Keeps `--min-interval 0s` from meaning a busy loop.
pub(super) const SHORTEST: Duration = Duration::from_millis(100);

impl FeedRow {
    /// The time from one fetch to the next, but for any `Retry-After`.
    pub(super) fn spacing(&self, config: &Config, now: Timestamp) -> Duration {
        let (min, max) = config.interval_bounds().into_inner();
        let is_pushed = self.lease.as_ref().is_some_and(|lease| now < lease.expires);
        let mut spacing = if is_pushed { max } else { self.interval };
        if let Some(wish) = self.wish.filter(|wish| now < wish.until) {
            spacing = spacing.min(wish.interval);
        }
        let back_off = match self.failures {
            0 => Duration::ZERO,
            failures => min.max(SHORTEST).saturating_mul(2_u32.saturating_pow(failures)),
        };
        spacing.max(back_off).max(self.max_age).max(self.ttl).clamp(min, max).max(SHORTEST)
    }

    /// Whether a reader's request for a fetch, made at `asked`, calls for one.
    pub(super) fn may_refresh(&self, config: &Config, asked: Timestamp) -> bool {
        self.moved_to.is_none()
            && self.fetched_at + config.min_interval < asked
            && self.not_before <= asked
    }
}
