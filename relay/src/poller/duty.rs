//! The poller's part in a cluster: what its readers want, and what it fetches for those of others.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use feedex_cluster::{Wanted, Wants};
use feedex_protocol::{FeedAddress, FeedId, Timestamp};
use tokio::sync::oneshot;

use super::{Command, Followed, MAX_FEEDS, Poller};
use crate::clock;

impl Followed {
    pub(super) fn is_for_others(&self) -> bool {
        self.subscribers_elsewhere.is_some() || self.is_listed_elsewhere
    }
}

impl Poller {
    /// The feeds of this relay's own readers that another could fetch, and what fetches have cost.
    /// `listed` are those that it lists on its own grounds.
    pub(crate) fn wants(&self, listed: &HashSet<FeedId>) -> Wants {
        let since = clock::wall() - self.config.forget_after;
        let wanted = |(&feed, followed): (_, &Followed)| {
            let (vitals, subscribers) = (followed.vitals.borrow(), self.overlay.followers(feed));
            let is_wanted = subscribers > 0 || followed.wanted_at > since;
            let is_shared = vitals.is_shared && vitals.due.is_some();
            if !(is_shared && (is_wanted || followed.is_listed_elsewhere)) {
                return None;
            }
            let url = followed.address.as_str().parse().ok()?;
            let is_listed = is_wanted && listed.contains(&feed);
            Some(Wanted { url, subscribers: subscribers as u32, wish: vitals.wish, is_listed })
        };
        let feeds = self.feeds().iter().filter_map(wanted).collect();
        Wants { feeds, samples: self.fetcher.take_samples() }
    }

    /// Follows feeds for other members, and those that they list, in place of any earlier ones.
    pub(crate) fn set_duties(
        self: &Arc<Self>,
        duties: Vec<(FeedAddress, Wanted)>,
        listed: &[FeedAddress],
    ) {
        let mut duties: HashMap<_, _> =
            duties.into_iter().map(|duty| (duty.0.id(), duty)).collect();
        let mut feeds = self.feeds();
        for address in duties.values().map(|(address, _)| address).chain(listed) {
            if feeds.len() < MAX_FEEDS && self.lists.check(address).is_ok() {
                let never = Timestamp::default();
                feeds.entry(address.id()).or_insert_with(|| self.start(address.clone(), never));
            }
        }
        let listed: HashSet<_> = listed.iter().map(FeedAddress::id).collect();
        for (feed, followed) in feeds.iter_mut() {
            followed.is_listed_elsewhere = listed.contains(feed);
            let duty = duties.remove(feed).map(|(_, wanted)| wanted);
            followed.subscribers_elsewhere = duty.as_ref().map(|duty| duty.subscribers);
            let granted = followed.vitals.borrow().wish;
            let wish = duty.and_then(|duty| duty.wish);
            if let Some(wish) = wish.filter(|&wish| granted.is_none_or(|granted| wish < granted)) {
                // A task that is busy now is asked again in the next round.
                let _ = followed.commands.try_send(Command::Wish(wish, oneshot::channel().0));
            }
        }
    }

    /// Fetches a feed once, to measure the distance to its host.
    pub(crate) async fn probe(&self, address: &FeedAddress) {
        self.fetcher.probe(address).await;
    }

    /// The readers for whom a feed is fetched.
    pub(super) fn subscribers(&self, feed: FeedId) -> usize {
        let elsewhere = self.feeds().get(&feed).and_then(|followed| followed.subscribers_elsewhere);
        self.overlay.followers(feed) + elsewhere.unwrap_or_default() as usize
    }
}
