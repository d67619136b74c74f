//! A token bucket.

use std::time::Duration;

use crate::Instant;

/// A sustained rate, and how far a burst may run ahead of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rate {
    /// Units earned in each `per`.
    pub amount: u64,
    /// The period in which `amount` is earned.
    pub per: Duration,
    /// Units that can be saved up.
    pub burst: u64,
}

/// Spending against a [`Rate`]. It starts full.
#[derive(Debug, Clone)]
pub struct Bucket {
    rate: Rate,
    spent: f64,
    at: Instant,
}

impl Bucket {
    /// A full bucket.
    pub fn new(rate: Rate) -> Self {
        Self { rate, spent: 0.0, at: Instant::default() }
    }

    /// Spends one unit if there is one.
    pub fn admit(&mut self, now: Instant) -> bool {
        let admitted = self.has_room(now);
        if admitted {
            self.spend(now, 1);
        }
        admitted
    }

    /// Whether a whole unit is left.
    pub fn has_room(&self, now: Instant) -> bool {
        self.room(now) > 0
    }

    /// The whole units that are left.
    pub fn room(&self, now: Instant) -> u64 {
        (self.rate.burst as f64 - self.spent_at(now)) as u64
    }

    /// Spends `units`, going into debt if need be.
    pub fn spend(&mut self, now: Instant, units: u64) {
        self.spent = self.spent_at(now) + units as f64;
        self.at = now;
    }

    fn spent_at(&self, now: Instant) -> f64 {
        let periods = now.0.saturating_sub(self.at.0) as f64 / self.rate.per.as_millis() as f64;
        (self.spent - periods * self.rate.amount as f64).max(0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn burst_is_admitted_and_then_only_the_rate() {
        let mut bucket = Bucket::new(Rate { amount: 2, per: Duration::from_secs(1), burst: 5 });
        let mut admitted = |at| (0..100).filter(|_| bucket.admit(Instant(at))).count();
        assert_eq!(admitted(0), 5);
        assert_eq!(admitted(1000), 2);
        assert_eq!(admitted(3_600_000), 5);
    }
}
