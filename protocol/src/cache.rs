//! The latest bundles, kept in memory so that passing one on never waits for the store.

use std::collections::VecDeque;

use litemap::LiteMap;

use crate::{Bundle, BundleRef};

#[derive(Debug)]
pub(crate) struct Cache {
    bundles: LiteMap<BundleRef, Bundle>,
    oldest_first: VecDeque<BundleRef>,
    bytes: usize,
    budget: usize,
}

impl Cache {
    pub(crate) fn new(budget: usize) -> Self {
        Self { bundles: LiteMap::new(), oldest_first: VecDeque::new(), bytes: 0, budget }
    }

    pub(crate) fn get(&self, bundle: &BundleRef) -> Option<&Bundle> {
        self.bundles.get(bundle)
    }

    pub(crate) fn insert(&mut self, bundle: &Bundle) {
        if self.bundles.insert(bundle.reference(), bundle.clone()).is_some() {
            return;
        }
        self.oldest_first.push_back(bundle.reference());
        self.bytes += bundle.size();
        while self.bytes > self.budget
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.bytes -= self.bundles.remove(&oldest).map_or(0, |bundle| bundle.size());
        }
    }
}
