//! What a feed's task does with one fetch or one push.

use std::time::Duration;

use anyhow::Result;
use feedex_ingest::Document;
use feedex_protocol::{Bundle, ChainId, FeedAddress, FeedStatus, Timestamp};
use feedex_schedule::{Fetch, Pattern};
use tracing::{debug, info};

use super::{
    Command, Topic,
    changes::{Changes, Judge, Publication, Source},
    fetcher::{Fetched, Found, Standing},
    pace::SHORTEST,
    task::Task,
    websub::Push,
};
use crate::{
    clock,
    store::{Db, FeedRow, Lease, Listed, Validators},
};

impl Task {
    pub(super) async fn poll(&mut self) -> Result<()> {
        let source = if self.row.moved_to.is_some() { Source::Return } else { Source::Fetch };
        let validators = match source {
            Source::Return => Validators::default(),
            _ => self.row.validators.clone(),
        };
        let subscribers = self.poller.subscribers(self.feed);
        let is_sound = self.proven && self.row.failures == 0;
        let standing = if is_sound { Standing::Sound } else { Standing::Doubtful };
        self.is_stale = false;
        let (poller, address) = (&self.poller, &self.row.address);
        let Fetched { found, status, max_age, retry_after, place: _place } =
            match Topic::at(address) {
                Some(topic) => poller.read_topic(topic).await?,
                None => poller.fetcher.fetch(address, validators, subscribers, standing).await,
            };

        self.poller.overlay.meters.count_fetch(found.is_ok());
        let now = clock::wall();
        let mut row = FeedRow {
            fetched_at: now,
            http_status: status.map(|status| status.as_u16()),
            error: None,
            not_before: retry_after.map_or(Timestamp::default(), |wait| now + wait),
            ..self.row.clone()
        };
        let mut publication = Publication::default();
        match found {
            Ok(Found::Document(document, validators)) => {
                (row.validators, row.moved_to) = (validators, None);
                (row.max_age, row.ttl) =
                    (max_age.unwrap_or_default(), document.ttl.unwrap_or_default());
                let hub = document.hub.clone().zip(document.self_url.clone());
                publication = self.sign_document(*document, source).await?;
                self.meet_hub(hub, publication.new_entries());
            }
            // A 304 need not repeat what the stored response said.
            Ok(Found::Unchanged(validators)) => {
                (row.validators, row.max_age) = (validators, max_age.unwrap_or(row.max_age));
            }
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
                publication = self.sign(|db, chain, _| Changes::moved(db, chain, target)).await?;
            }
            Ok(Found::Page(_)) => {
                row.error = Some("The feed's address now leads to a web page.".into());
            }
            Err(error) => {
                debug!(host = row.address.host(), "a fetch failed: {error}");
                row.error = Some(sentence(&error));
            }
        }
        row.failures = if row.error.is_some() { row.failures.saturating_add(1) } else { 0 };

        if self.proven || row.error.is_none() {
            let bundles;
            (row, bundles) = self.commit(row, publication).await?;
            self.proven = true;
            self.announce(&bundles).await?;
            self.share.fetched(bundles, row.error.is_none() && row.moved_to.is_none()).await;
        }
        self.row = row;
        self.report(self.outcome());
        Ok(())
    }

    /// Ingests a document that the hub has vouched for. A body that is none only says to look.
    pub(super) async fn ingest_push(&mut self, push: Push) -> Result<()> {
        let Some((parsed, _place)) = self.poller.open_push(push).await else { return Ok(()) };
        let Ok(document) = parsed else {
            self.is_stale = true;
            return Ok(());
        };
        self.ingest_news(document).await
    }

    pub(super) async fn ingest_matches(&self, matches: Vec<Listed>) -> Result<()> {
        let Some(Ok(topic)) = Topic::at(&self.row.address) else { return Ok(()) };
        self.ingest_news(topic.document(matches)).await
    }

    async fn ingest_news(&self, document: Document) -> Result<()> {
        let publication = self.sign_document(document, Source::Push).await?;
        let address = self.row.address.clone();
        let write = move |db: &Db| publication.store(db, &address).map(|()| publication.bundles);
        let bundles = self.poller.store.write(write).await?;
        self.announce(&bundles).await?;
        self.share.fetched(bundles, self.row.error.is_none()).await;
        Ok(())
    }

    /// Stores all that a fetch gave, with the interval that the policy draws from it.
    async fn commit(
        &self,
        mut row: FeedRow,
        publication: Publication,
    ) -> Result<(FeedRow, Vec<Bundle>)> {
        let (policy, bounds) = (self.poller.config.policy, self.poller.config.interval_bounds());
        let interval = self.proven.then_some(row.interval.max(SHORTEST));
        let write = move |db: &Db| {
            publication.store(db, &row.address)?;
            if row.error.is_none() {
                let (at, activity) = (row.fetched_at, db.activity(row.address.id())?);
                let (entries, new) = (activity.in_document, publication.new_entries());
                let pattern = &Pattern::learn(at, &activity.dates);
                row.interval =
                    policy.interval(Fetch { at, interval, entries, new, pattern }, bounds);
            }
            db.put_feed(&row).map(|()| (row, publication.bundles))
        };
        self.poller.store.write(write).await
    }

    /// Keeps the lease in step with the hub and topic that the document names.
    fn meet_hub(&self, named: Option<(url::Url, url::Url)>, unpushed: usize) {
        let named = named.filter(|_| !self.row.address.is_private());
        self.lease.send_modify(|lease| match (lease.as_mut(), named) {
            (Some(held), Some((hub, topic))) if held.hub == hub && held.topic == topic => {
                // A hub that let an entry slip is not relied on again until it renews the lease.
                if unpushed > 0 {
                    held.expires = Timestamp::default();
                }
            }
            (_, named) => *lease = named.map(|(hub, topic)| Lease::new(hub, topic)),
        });
    }

    async fn sign_document(&self, document: Document, source: Source) -> Result<Publication> {
        let judge = Judge { keys: self.poller.keys.clone(), cover: self.cover.clone() };
        self.sign(move |db, chain, at| Changes::between(db, chain, document, at, source, &judge))
            .await
    }

    /// Finds the changes, and seals and signs them outside any transaction.
    async fn sign(
        &self,
        find: impl FnOnce(&Db, ChainId, Timestamp) -> Result<Changes> + Send + 'static,
    ) -> Result<Publication> {
        let (keys, address) = (self.poller.keys.clone(), self.row.address.clone());
        let chain = ChainId { feed: self.feed, signer: keys.signing.public().id() };
        let read = self.poller.store.read(move |db| {
            // The later fetch wins an edit, so this must not follow a clock that steps back.
            let last = Timestamp::default() + Duration::from_millis(db.last_number(chain)?.0 + 1);
            let fetched = clock::wall().max(last);
            Ok((find(db, chain, fetched)?, fetched))
        });
        let (changes, fetched) = read.await?;
        tokio::task::spawn_blocking(move || changes.sign(&keys.signing, &address, fetched)).await?
    }

    /// Follows an address that another leads to. If it had itself moved, it has moved back.
    async fn revive(&self, target: &FeedAddress) -> Result<()> {
        let feed = target.id();
        let row = self.poller.store.read(move |db| db.feed(feed)).await?;
        // If it is refused now, the first reader to arrive asks again.
        if self.proven || row.is_some() {
            let _ = self.poller.follow(target.clone());
        }
        if let Some(commands) = row.and_then(|row| row.moved_to).and(self.poller.commands(feed)) {
            let _ = commands.try_send(Command::Revive);
        }
        Ok(())
    }

    async fn announce(&self, bundles: &[Bundle]) -> Result<()> {
        let (feed, overlay) = (self.feed, &self.poller.overlay);
        match bundles {
            [] => {}
            [bundle] => overlay.publish(bundle),
            // Tabs pull a large change a page at a time, so that it holds up nothing else.
            _ => {
                let heads = self.poller.store.read(move |db| db.heads(&[feed])).await?;
                overlay.announce(feed, heads);
            }
        }
        Ok(())
    }
}

fn sentence(error: &anyhow::Error) -> String {
    let mut text = format!("{error}.");
    text.get_mut(..1).map(str::make_ascii_uppercase);
    text
}
