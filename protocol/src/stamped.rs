//! A reader's own state, in a form in which two copies can be merged.

use crate::Timestamp;

/// A value and when it was set. A removal is a value too, so that it outlives a merge.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamped<T> {
    /// When the value was set.
    pub at: Timestamp,
    /// The value.
    pub value: T,
}

impl<T: Ord> Stamped<T> {
    /// The record that replaces this one. It is later even if the clock has gone back.
    pub fn set(&self, now: Timestamp, value: T) -> Self {
        Self { at: now.max(Timestamp(self.at.0.saturating_add(1))), value }
    }

    /// The later of two copies. A tie goes to the greater value, so the order does not matter.
    pub fn merge(self, other: Self) -> Self {
        self.max(other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removal_wins_a_merge_even_after_the_clock_went_back() {
        let added = Stamped { at: Timestamp(500), value: Some("feed") };
        let removed = added.set(Timestamp(100), None);
        assert_eq!(added.merge(removed).value, None);
        assert_eq!(removed.merge(added).value, None);
    }
}
