//! The life of one followed feed: waiting until it is due, or until someone has a word for it.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use feedex_fetch::StatusCode;
use feedex_protocol::{FeedAddress, FeedId, FeedStatus, Message, Timestamp};
use tokio::sync::{mpsc, watch};
use tracing::error;

use super::{Command, Poller, Vitals};
use crate::{
    clock,
    federation::{Cover, Share},
    store::{FeedRow, Lease, Validators, Wish},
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
/// How long a reader's wish for a shorter interval holds, unless it is repeated.
const WISH: Duration = Duration::from_secs(3 * 24 * 3600);

pub(super) struct Task {
    pub(super) poller: Arc<Poller>,
    pub(super) feed: FeedId,
    pub(super) row: FeedRow,
    /// Whether the address has ever served a feed. Nothing is stored of one that has not.
    pub(super) proven: bool,
    /// Whether a hub has told of a change since the last fetch, without saying what it is.
    pub(super) is_stale: bool,
    pub(super) share: Share,
    pub(super) cover: Cover,
    pub(super) lease: watch::Sender<Option<Lease>>,
    vitals: watch::Sender<Vitals>,
    /// When another relay last fetched the feed in this one's place.
    relieved_at: Timestamp,
}

impl Task {
    pub(super) async fn run(
        poller: Arc<Poller>,
        address: FeedAddress,
        vitals: watch::Sender<Vitals>,
        lease: watch::Sender<Option<Lease>>,
        mut inbox: mpsc::Receiver<Command>,
    ) {
        let (feed, share) = (address.id(), poller.federation.share(&address).await);
        let (row, (cover, relieved_at)) =
            (FeedRow::new(address, clock::wall()), Default::default());
        let mut task = Self {
            poller,
            feed,
            row,
            proven: false,
            is_stale: false,
            share,
            cover,
            lease,
            vitals,
            relieved_at,
        };
        while let Err(error) = task.follow(&mut inbox).await {
            error!(host = task.row.address.host(), "the store failed: {error:#}");
            let cause = task.poller.store.fault().map(|it| format!(": {it}")).unwrap_or_default();
            task.report(FeedStatus::Failed(format!("The relay cannot store entries{cause}.")));
            task.share.fetched(Vec::new(), false).await;
            // Each retry may fetch again, and the publisher should not pay for our full disk.
            tokio::time::sleep(STORE_RETRY.max(task.poller.config.min_interval)).await;
        }
        task.share.leave().await;
    }

    /// Polls until nobody wants the feed. An error is the store's.
    async fn follow(&mut self, inbox: &mut mpsc::Receiver<Command>) -> Result<()> {
        self.load().await?;
        let mut grants = self.lease.subscribe();
        while let Some(wanted_at) = self.poller.keep(self.feed, self.linger()) {
            self.row.wanted_at = wanted_at;
            self.heed_cover().await?;
            self.tend_lease().await?;
            let (now, due) = (clock::wall(), self.due());
            if due.is_some_and(|due| due <= now) {
                // Boxed, because nearly all tasks are idle and this is most of their size.
                Box::pin(self.poll()).await?;
                continue;
            }
            self.update_vitals();
            let lease = self.row.lease.iter().flat_map(|lease| [lease.renew_at, lease.expires]);
            let longest = if self.proven { self.poller.config.max_interval } else { PROBATION };
            let next = lease
                .chain(due)
                .filter(|&at| at > now)
                .fold(now + longest.max(PROBATION), Ord::min);
            tokio::select! {
                Some(command) = inbox.recv() => Box::pin(self.obey(command)).await?,
                _ = grants.changed() => {}
                () = self.share.changed() => {}
                () = tokio::time::sleep(next - now) => {}
            }
        }
        let (feed, poller) = (self.feed, self.poller.clone());
        // Someone may have taken the feed up again meanwhile.
        let is_followed = move || poller.feeds().contains_key(&feed);
        self.poller.store.write(move |db| db.set_followed(feed, is_followed())).await
    }

    async fn load(&mut self) -> Result<()> {
        let feed = self.feed;
        let stored = self.poller.store.write(move |db| {
            db.set_followed(feed, true)?;
            db.feed(feed)?.map(|row| Ok((row, db.document(feed)?))).transpose()
        });
        let Some((row, heads)) = stored.await? else {
            self.share.consult().await;
            return Ok(());
        };
        (self.row, self.proven) = (row, true);
        self.lease.send_replace(self.row.lease.clone());
        // Of a feed that had lapsed, the fetch that is now due will tell.
        let (now, config) = (clock::wall(), &self.poller.config);
        let has_lapsed = now - self.row.fetched_at >= config.forget_after;
        if !(has_lapsed && self.due().is_some_and(|due| due <= now)) {
            self.report(self.outcome());
        }
        // Tabs decline what a former peer signed, so the document is fetched and signed anew.
        if !heads.iter().all(|head| self.poller.keys.certifies(head.chain.signer)) {
            self.row.validators = Validators::default();
            self.row.fetched_at = self.row.fetched_at - config.max_interval;
        }
        Ok(())
    }

    async fn obey(&mut self, command: Command) -> Result<()> {
        let (now, config) = (clock::wall(), &self.poller.config);
        let done = match command {
            Command::Revive => return self.poll().await,
            Command::Push(push) => return self.ingest_push(*push).await,
            Command::Matches(matches) => return self.ingest_matches(matches).await,
            Command::Refresh(asked, done) => {
                if self.row.may_refresh(config, asked) {
                    self.poll().await?;
                }
                done
            }
            Command::Wish(interval, done) => {
                let interval = interval.clamp(config.min_interval, config.max_interval);
                if self.row.wish.is_none_or(|wish| wish.until <= now || interval <= wish.interval) {
                    self.row.wish = Some(Wish { interval, until: now + WISH });
                    self.save().await?;
                }
                done
            }
        };
        self.update_vitals();
        let _ = done.send(self.vitals.borrow().clone());
        Ok(())
    }

    /// When to fetch next. A feed that has moved or is gone is kept only to tell its readers so.
    fn due(&self) -> Option<Timestamp> {
        let (now, row, config) = (clock::wall(), &self.row, &self.poller.config);
        if row.moved_to.is_some() || row.http_status == Some(StatusCode::GONE.as_u16()) {
            return None;
        }
        let mut due = row.fetched_at.max(self.relieved_at) + row.spacing(config, now);
        if let Some(relieved_at) = self.cover.relieved_at {
            let [silence, check] =
                [STANDBY_SILENCE, STANDBY_CHECK].map(|n| config.max_interval.saturating_mul(n));
            due = due.max(relieved_at + silence + config.fetch_timeout);
            // A cluster's members trust each other, and promise a host one visitor.
            if !self.cover.is_kept {
                due = due.min(row.fetched_at + check);
            }
        }
        if self.is_stale {
            due = due.min(row.fetched_at + config.min_interval);
        }
        // A last fetch that lies far in the future means that the clock has been put back.
        if row.fetched_at > now + config.max_interval {
            due = now;
        }
        Some(due.max(row.not_before))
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
            self.proven = true;
            self.save().await?;
        }
        if self.cover.is_read != before.is_read {
            self.report(self.outcome());
        }
        Ok(())
    }

    /// Stores what the hub has granted, and asks it again when that runs low.
    async fn tend_lease(&mut self) -> Result<()> {
        let is_wanted = self.poller.config.public_url.is_some() && self.due().is_some();
        let mut lease = None;
        self.lease.send_if_modified(|shared| {
            shared.take_if(|_| !is_wanted);
            if let Some(due) = shared.as_mut().filter(|lease| lease.renew_at <= clock::wall()) {
                due.renew_at = self.poller.request_lease(self.feed, due);
            }
            lease.clone_from(shared);
            false
        });
        if self.row.lease != lease {
            self.row.lease = lease;
            self.save().await?;
        }
        Ok(())
    }

    async fn save(&self) -> Result<()> {
        let Some(row) = self.proven.then(|| self.row.clone()) else { return Ok(()) };
        self.poller.store.write(move |db| db.put_feed(&row)).await
    }

    /// Our own failure is no concern of readers while another relay reads the feed for them.
    pub(super) fn outcome(&self) -> FeedStatus {
        let error = self.row.error.clone().filter(|_| !self.cover.is_read);
        error.map_or(FeedStatus::Read, FeedStatus::Failed)
    }

    /// How long to go on with nobody there. Every address gets one fetch, since the readers of a
    /// feed that has moved to it may all be away. A `Retry-After` must be remembered while it holds.
    fn linger(&self) -> Duration {
        let is_untried = self.row.fetched_at == Timestamp::default();
        match self.proven || is_untried || clock::wall() < self.row.not_before {
            true => self.poller.config.forget_after,
            false => Duration::ZERO,
        }
    }

    pub(super) fn report(&self, status: FeedStatus) {
        self.update_vitals();
        let is_news =
            |vitals: &mut Vitals| vitals.status.replace(status.clone()).as_ref() != Some(&status);
        if self.vitals.send_if_modified(is_news) {
            let message = Message::Status(self.feed, status);
            self.poller.overlay.drive(|hub| hub.broadcast(self.feed, &message));
        }
    }

    fn update_vitals(&self) {
        let row = &self.row;
        self.vitals.send_modify(|vitals| {
            *vitals = Vitals {
                status: vitals.status.take(),
                http_status: row.http_status,
                fetched_at: Some(row.fetched_at).filter(|&at| at != Timestamp::default()),
                due: self.due(),
                moved_to: row.moved_to.clone(),
                is_pushed: row.lease.as_ref().is_some_and(|lease| clock::wall() < lease.expires),
                is_shared: self.proven && self.share.is_shared(),
                wish: row.wish.filter(|wish| clock::wall() < wish.until).map(|wish| wish.interval),
            }
        });
    }
}
