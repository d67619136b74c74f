//! The paths between nodes: their delay, their loss, and which of them are closed.

use std::{ops::RangeInclusive, time::Duration};

use rand::{RngExt, SeedableRng};

use super::Node;
use crate::Rng;

/// The least time after which TCP and SCTP send a lost packet again.
const RETRANSMISSION: Duration = Duration::from_millis(200);

pub(crate) struct Network {
    /// The range of one-way delays, in milliseconds. Each pair has its own.
    pub(crate) delay: RangeInclusive<u64>,
    /// The share of messages that are lost. Links are reliable, so each is sent again, late.
    pub(crate) loss: f64,
    /// The share of pairs of tabs that cannot connect.
    pub(crate) blocked: f64,
    pub(crate) seed: u64,
}

/// What holds between two nodes for a whole run.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub(super) delay: Duration,
    pub(super) is_blocked: bool,
}

impl Network {
    pub(crate) fn new(seed: u64) -> Self {
        Self { delay: 10..=150, loss: 0.0, blocked: 0.0, seed }
    }

    pub(super) fn path(&self, a: Node, b: Node) -> Path {
        let index = |node| match node {
            Node::Relay => 0,
            Node::Tab(tab) => tab as u64 + 1,
        };
        let pair = index(a).min(index(b)) << 20 | index(a).max(index(b));
        let mut rng = Rng::seed_from_u64(self.seed.rotate_left(40) ^ pair);
        Path {
            delay: Duration::from_millis(rng.random_range(self.delay.clone())),
            is_blocked: rng.random_bool(self.blocked),
        }
    }

    /// How long one message takes.
    pub(super) fn transit(&self, path: Path, rng: &mut Rng) -> Duration {
        let (mut time, mut timeout) = (path.delay, RETRANSMISSION + path.delay * 2);
        while self.loss > 0.0 && rng.random_bool(self.loss) {
            time += timeout;
            timeout *= 2;
        }
        time
    }
}
