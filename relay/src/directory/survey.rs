//! Checking the grounds on which feeds are listed.
//!
//! A reader's feed may have a secret in its address, and so may the page that it calls its home.
//! So only the root of a site, fetched with no password, can show that a feed is public.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use anyhow::Result;
use feedex_protocol::{FeedAddress, FeedId, FeedStatus};
use futures_util::{StreamExt, TryStreamExt, stream};
use url::Url;

use super::{Directory, endure};
use crate::{clock, store::Ground};

/// Between asking for a seeded feed, which keeps it followed, and asking again.
const REFOLLOW: Duration = Duration::from_secs(24 * 3600);
/// Between looks at one home page.
const RESURVEY: Duration = Duration::from_secs(7 * 24 * 3600);
/// Checks at once.
const CHECKS: usize = 16;

impl Directory {
    pub(super) async fn survey(&self) -> Infallible {
        let seeds = async {
            loop {
                endure(self.follow_seeds(Ground::Operator).await).await;
                endure(self.follow_seeds(Ground::Crawl).await).await;
                let _ = tokio::time::timeout(self.period(), self.proposed.notified()).await;
            }
        };
        let homes = async {
            loop {
                tokio::time::sleep(self.period()).await;
                endure(self.visit_homes().await).await;
            }
        };
        tokio::select! {
            never = seeds => never,
            never = homes => never,
        }
    }

    async fn follow_seeds(&self, ground: Ground) -> Result<()> {
        let since = clock::wall() - REFOLLOW.min(self.poller.config.forget_after / 2);
        let due = self.store.read(move |db| db.addresses(ground, since)).await?;
        let follow = |address: FeedAddress| async move {
            // One that the relay has no room for just now is tried in the next pass.
            let verdict = match self.poller.resolve(address.clone()).await {
                Ok(Some((feed, vitals))) => {
                    let is_read = vitals.status == Some(FeedStatus::Read) && !feed.is_private();
                    is_read.then(|| Some(feed.id()))
                }
                Ok(None) => None,
                Err(refusal) if refusal.is_final() => Some(None),
                Err(_) => return Ok(()),
            };
            self.note(ground, address, verdict).await
        };
        stream::iter(due).map(follow).buffer_unordered(CHECKS).try_collect().await
    }

    async fn visit_homes(&self) -> Result<()> {
        let now = clock::wall();
        let (wanted, checked) = (now - self.poller.config.forget_after, now - RESURVEY);
        let due = self.store.read(move |db| {
            let mut homes = HashMap::<_, Vec<_>>::new();
            for address in db.unsurveyed(wanted, checked)? {
                let home = db.description(address.id())?.and_then(|(_, info)| info.home_page);
                let home = Url::parse(home.as_deref().unwrap_or(address.as_str()));
                let root = home.and_then(|home| home.origin().ascii_serialization().parse::<Url>());
                homes.entry(root.ok()).or_default().push(address);
            }
            Ok(homes)
        });
        let visit = |(root, feeds)| self.visit_home(root, feeds);
        stream::iter(due.await?).map(visit).buffer_unordered(CHECKS).try_collect().await
    }

    async fn visit_home(&self, root: Option<Url>, feeds: Vec<FeedAddress>) -> Result<()> {
        let named = match root {
            Some(root) => self.media.feeds_named_by(root).await.ok(),
            None => None,
        };
        for address in feeds {
            let verdict =
                named.as_ref().map(|named| named.contains(&address).then(|| address.id()));
            self.note(Ground::Home, address, verdict).await?;
        }
        Ok(())
    }

    async fn note(
        &self,
        ground: Ground,
        address: FeedAddress,
        verdict: Option<Option<FeedId>>,
    ) -> Result<()> {
        self.store.write(move |db| db.note_check(ground, &address, verdict, clock::wall())).await?;
        self.checked.notify_one();
        Ok(())
    }
}
