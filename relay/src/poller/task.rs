//! The life of one followed feed.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use feedex_protocol::{Bundle, ChainId, FeedAddress, FeedId, FeedStatus, Message, Timestamp};
use tokio::sync::{Notify, watch};
use tracing::{debug, error, info};

use super::{
    LINGER, Poller,
    changes::{Changes, Judge, Publication},
    fetcher::Found,
};
use crate::{
    clock,
    federation::{Cover, Share},
    store::{Db, FeedRow, Validators},
};

/// How often an address that has never served a feed is checked for anyone still wanting it. Once
/// nobody does it is forgotten, so a reader who mends their site can try again at once.
const PROBATION: Duration = Duration::from_secs(2);
/// The least time to leave the store after it has failed.
const STORE_RETRY: Duration = Duration::from_secs(10);
/// While another relay polls, this one fetches only after so many of its longest intervals: with
/// no report from the other, and with no fetch of its own.
const STANDBY_SILENCE: u32 = 2;
const STANDBY_CHECK: u32 = 8;

pub(super) struct Task {
    poller: Arc<Poller>,
    feed: FeedId,
    row: FeedRow,
    /// Whether the address has ever served a feed. Nothing is stored of one that has not.
    proven: bool,
    status: watch::Sender<Option<FeedStatus>>,
    share: Share,
    cover: Cover,
    /// When another relay last fetched the feed in this one's place.
    relieved_at: Timestamp,
}

impl Task {
    pub(super) async fn run(
        poller: Arc<Poller>,
        address: FeedAddress,
        status: watch::Sender<Option<FeedStatus>>,
        wake: Arc<Notify>,
    ) {
        let row = FeedRow {
            wanted_at: clock::wall(),
            fetched_at: Default::default(),
            interval: poller.config.min_interval,
            error: None,
            validators: Validators::default(),
            moved_to: None,
            address,
        };
        let (feed, share) = (row.address.id(), poller.federation.share(&row.address).await);
        let (cover, relieved_at) = Default::default();
        let mut task = Self { poller, feed, row, proven: false, status, share, cover, relieved_at };
        while let Err(error) = task.follow(&wake).await {
            error!(host = task.row.address.host(), "the store failed: {error:#}");
            task.report(FeedStatus::Failed(sentence(
                &error.context("the relay cannot store entries"),
            )));
            task.share.fetched(Vec::new(), false).await;
            // Each retry may fetch again, and the publisher should not pay for our full disk.
            tokio::time::sleep(STORE_RETRY.max(task.poller.config.min_interval)).await;
        }
        task.share.leave().await;
    }

    /// Polls until nobody wants the feed. An error is the store's.
    async fn follow(&mut self, wake: &Notify) -> Result<()> {
        let feed = self.feed;
        if let Some(row) = self.poller.store.read(move |db| db.feed(feed)).await? {
            // Of a feed that had lapsed, the fetch that is now due will tell.
            let age = clock::wall() - row.fetched_at;
            if row.moved_to.is_some() || age < LINGER.max(row.interval) {
                self.report(row.error.clone().map_or(FeedStatus::Read, FeedStatus::Failed));
            }
            (self.row, self.proven) = (row, true);
            // Tabs decline what a former peer signed, so the document is fetched and signed anew.
            let heads = self.poller.store.read(move |db| db.document(feed)).await?;
            if !heads.iter().all(|head| self.poller.keys.certifies(head.chain.signer)) {
                self.row.validators = Validators::default();
                self.row.fetched_at = self.row.fetched_at - LINGER;
            }
        } else {
            self.share.consult().await;
        }
        let config = &self.poller.config;
        self.row.interval = self.row.interval.clamp(config.min_interval, config.max_interval);

        while let Some(wanted_at) = self.poller.keep(feed, self.linger()) {
            self.row.wanted_at = wanted_at;
            self.heed_cover().await?;
            let wait = self.wait();
            if !wait.is_zero() {
                let nap = if self.proven { wait } else { wait.min(PROBATION) };
                let is_due = tokio::select! {
                    () = wake.notified() => true,
                    () = self.share.changed() => false,
                    () = tokio::time::sleep(nap) => nap == wait && self.row.moved_to.is_none(),
                };
                if !is_due {
                    continue;
                }
            }
            self.poll().await?;
        }
        Ok(())
    }

    /// The time until the next fetch. It is capped, since the clock may have stepped back.
    fn wait(&self) -> Duration {
        let (row, config) = (&self.row, &self.poller.config);
        // A moved feed is kept only to tell its readers so.
        if row.moved_to.is_some() {
            return LINGER;
        }
        let due = row.fetched_at.max(self.relieved_at) + row.interval;
        let Some(relieved_at) = self.cover.relieved_at else {
            return (due - clock::wall()).min(row.interval);
        };
        let [silence, check] =
            [STANDBY_SILENCE, STANDBY_CHECK].map(|times| config.max_interval.saturating_mul(times));
        let due = due.max(relieved_at + silence + config.fetch_timeout).min(row.fetched_at + check);
        (due - clock::wall()).min(check)
    }

    /// Takes in what other relays have done for the feed.
    async fn heed_cover(&mut self) -> Result<()> {
        let before = std::mem::replace(&mut self.cover, self.share.cover());
        let min_interval = self.poller.config.min_interval;
        if let Some(at) = self.cover.relieved_at.filter(|&at| at != self.relieved_at) {
            // The store has moved on from our last fetch, so a takeover starts afresh.
            self.relieved_at = at;
            (self.row.interval, self.row.validators) = (min_interval, Validators::default());
        }
        if self.cover.is_read && !self.proven {
            (self.row.interval, self.row.fetched_at) = (min_interval, clock::wall());
            let row = self.row.clone();
            self.poller.store.write(move |db| db.put_feed(&row)).await?;
            self.proven = true;
        }
        if self.cover.is_read != before.is_read {
            self.report(self.outcome());
        }
        Ok(())
    }

    /// Our own failure is no concern of readers while another relay reads the feed for them.
    fn outcome(&self) -> FeedStatus {
        let error = self.row.error.clone().filter(|_| !self.cover.is_read);
        error.map_or(FeedStatus::Read, FeedStatus::Failed)
    }

    /// How long to go on with nobody there. Every address gets one fetch, since the readers of a
    /// feed that has moved to it may all be away.
    fn linger(&self) -> Duration {
        let is_untried = self.row.fetched_at == Timestamp::default();
        if self.proven || is_untried { LINGER } else { Duration::ZERO }
    }

    async fn poll(&mut self) -> Result<()> {
        let was_moved = self.row.moved_to.is_some();
        let validators =
            if was_moved { Validators::default() } else { self.row.validators.clone() };
        let found = self.poller.fetcher.fetch(&self.row.address, validators).await;

        // The later fetch wins an edit, so this must not follow a clock that steps back.
        let fetched = clock::wall().max(self.row.fetched_at + Duration::from_millis(1));
        let chain = ChainId { feed: self.feed, signer: self.poller.keys.signing.public().id() };
        let mut row = FeedRow { fetched_at: fetched, error: None, ..self.row.clone() };
        let mut publication = Publication::default();
        match found {
            Ok(Found::Document(document, validators)) => {
                (row.validators, row.moved_to) = (validators, None);
                let judge = Judge { keys: self.poller.keys.clone(), cover: self.cover.clone() };
                publication = self
                    .sign(&row, move |db| {
                        Changes::between(db, chain, *document, fetched, was_moved, &judge)
                    })
                    .await?;
            }
            Ok(Found::Unchanged(validators)) => row.validators = validators,
            Ok(Found::Moved(target) | Found::Page(target)) if !self.proven => {
                self.revive(&target).await?;
                self.row = FeedRow { interval: self.poller.config.max_interval, ..row };
                self.report(FeedStatus::Elsewhere(target));
                return Ok(());
            }
            Ok(Found::Moved(target)) if row.moved_to.as_ref() == Some(&target) => {}
            Ok(Found::Moved(target)) => {
                info!(host = row.address.host(), to = target.host(), "a feed has moved");
                self.revive(&target).await?;
                row.moved_to = Some(target.clone());
                publication = self.sign(&row, move |db| Changes::moved(db, chain, target)).await?;
            }
            Ok(Found::Page(_)) => {
                row.error = Some("The feed's address now leads to a web page.".into())
            }
            Err(error) => {
                debug!(host = row.address.host(), "a fetch failed: {error}");
                row.error = Some(sentence(&error));
            }
        }

        let config = &self.poller.config;
        let interval =
            if publication.bundles.is_empty() { row.interval * 3 / 2 } else { row.interval / 2 };
        row.interval = interval
            .max(Duration::from_millis(100))
            .clamp(config.min_interval, config.max_interval);
        if self.proven || row.error.is_none() {
            let stored = row.clone();
            let write = move |db: &Db| {
                publication.store(db, &stored.address)?;
                db.put_feed(&stored).map(|()| publication.bundles)
            };
            let bundles = self.poller.store.write(write).await?;
            self.proven = true;
            self.announce(&bundles).await?;
            self.share.fetched(bundles, row.error.is_none() && row.moved_to.is_none()).await;
        }
        self.row = row;
        self.report(self.outcome());
        Ok(())
    }

    /// Finds the changes, and seals and signs them outside any transaction.
    async fn sign(
        &self,
        row: &FeedRow,
        find: impl FnOnce(&Db) -> Result<Changes> + Send + 'static,
    ) -> Result<Publication> {
        let changes = self.poller.store.read(find).await?;
        let (keys, address, fetched) =
            (self.poller.keys.clone(), row.address.clone(), row.fetched_at);
        tokio::task::spawn_blocking(move || changes.sign(&keys.signing, &address, fetched)).await?
    }

    /// Follows an address that another leads to. If it had itself moved, it has moved back.
    async fn revive(&self, target: &FeedAddress) -> Result<()> {
        let feed = target.id();
        let row = self.poller.store.read(move |db| db.feed(feed)).await?;
        if self.proven || row.is_some() {
            self.poller.follow(target.clone());
        }
        if row.is_some_and(|row| row.moved_to.is_some()) {
            self.poller.wake(feed);
        }
        Ok(())
    }

    async fn announce(&self, bundles: &[Bundle]) -> Result<()> {
        let (feed, overlay) = (self.feed, &self.poller.overlay);
        match bundles {
            [] => {}
            [bundle] => drop(overlay.drive(|hub| hub.publish(bundle))),
            // Tabs pull a large change a page at a time, so that it holds up nothing else.
            _ => {
                let heads =
                    Message::Heads(self.poller.store.read(move |db| db.heads(&[feed])).await?);
                overlay.drive(|hub| hub.broadcast(feed, &heads));
            }
        }
        Ok(())
    }

    fn report(&self, status: FeedStatus) {
        if self.status.send_replace(Some(status.clone())).as_ref() != Some(&status) {
            self.poller
                .overlay
                .drive(|hub| hub.broadcast(self.feed, &Message::Status(self.feed, status)));
        }
    }
}

fn sentence(error: &anyhow::Error) -> String {
    let mut text = format!("{error}.");
    text.get_mut(..1).map(str::make_ascii_uppercase);
    text
}
