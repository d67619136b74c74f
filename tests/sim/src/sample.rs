//! Measurements, for their quantiles.

use serde::{Serialize, Serializer, ser::SerializeMap};

/// Values in ascending order. It is written as its count and a few quantiles.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Sample(Vec<f64>);

impl Sample {
    /// How many values there are.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The value that `share` of them do not exceed, or NaN if there are none.
    pub fn quantile(&self, share: f64) -> f64 {
        let rank = (share * self.0.len() as f64).ceil() as usize;
        self.0.get(rank.saturating_sub(1)).copied().unwrap_or(f64::NAN)
    }

    /// The share of values under `limit`, or NaN if there are none.
    pub fn share_under(&self, limit: f64) -> f64 {
        self.0.partition_point(|&value| value < limit) as f64 / self.0.len() as f64
    }
}

impl FromIterator<f64> for Sample {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut values: Vec<_> = values.into_iter().collect();
        values.sort_unstable_by(f64::total_cmp);
        Self(values)
    }
}

impl Serialize for Sample {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("count", &self.count())?;
        for (name, share) in [("p50", 0.5), ("p95", 0.95), ("p99", 0.99)] {
            map.serialize_entry(name, &self.quantile(share))?;
        }
        map.end()
    }
}
