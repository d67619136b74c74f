//! What stands in for the store in a widget's page: the latest bundles, in memory.

use feedex_protocol::{Bundle, FeedAddress};

use super::{Handle, Job, Node, jobs::position};
use crate::browser;

/// Bytes of bundles that are kept for neighbours to catch up from.
const SHELF_BYTES: usize = 4 << 20;

impl Handle {
    /// Follows a feed for the rest of the page's life.
    pub(crate) fn visit(&self, address: FeedAddress) {
        self.with(|node| {
            let (feed, now) = (address.id(), browser::wall());
            if let Err(at) = node.followed.binary_search_by_key(&feed, |(feed, ..)| *feed)
                && node.peer.subscribe(browser::now(), address.clone(), now, Vec::new()).is_ok()
            {
                node.followed.insert(at, (feed, address, now));
            }
        });
    }
}

impl Node {
    pub(super) fn shelve(&mut self, job: Job) {
        match job {
            Job::Keep(bundle, via) => {
                if let Some(at) = position(&self.followed, bundle.header().feed) {
                    self.show(None, &self.followed[at].1, &bundle, via);
                }
                // Newest first.
                let number = bundle.reference().number;
                let at = self.shelf.partition_point(|other| other.reference().number > number);
                self.shelf.insert(at, bundle);
                while self.shelf.iter().map(Bundle::size).sum::<usize>() > SHELF_BYTES {
                    self.shelf.pop();
                }
            }
            Job::Load(link, mut load) => {
                let (chain, span) = (load.chain(), load.span());
                for bundle in &self.shelf {
                    let it = bundle.reference();
                    let is_wanted =
                        it.chain == chain && span.after < it.number && it.number <= span.upto;
                    if is_wanted && !load.push(bundle.clone()) {
                        break;
                    }
                }
                self.peer.handle_loaded(browser::now(), link, load);
            }
            _ => {}
        }
    }
}
