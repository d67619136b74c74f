//! Following, leaving and moving feeds.

use feedex_protocol::{
    FeedAddress, FeedId, FeedStatus, KeyId, Spans, Timestamp, limits, peer::TooManyFeeds,
};
use js_sys::{Array, Object, Reflect};
use wasm_bindgen::{JsCast, JsValue};

use super::{
    Arrival, BUNDLES, FEED_STORES, FEEDS, SUBSCRIPTIONS, Store, rows,
    transaction::{Transaction, row, under},
};
use crate::{
    browser,
    error::{Error, Result},
};

/// Addresses that may lead one to the next before any is a feed.
const MAX_HOPS: u32 = 4;

/// A subscription, as the node needs it.
pub(crate) struct Followed {
    pub(crate) address: FeedAddress,
    /// Differs if the reader has left the feed and come back.
    pub(crate) at: Timestamp,
    pub(crate) since: Timestamp,
    pub(crate) held: Vec<(KeyId, Spans)>,
    pub(crate) has_moved: bool,
}

/// How a new subscription has turned out.
pub(crate) enum Progress {
    Waiting,
    /// The relay has read the feed, or the reader has left it again.
    Settled,
    Failed(String),
    /// The subscription went to another feed, which the reader may have had already.
    Moved {
        to: String,
        merged: bool,
    },
}

impl Store {
    /// Tells whether the subscription is new.
    pub(crate) async fn subscribe(&self, address: &FeedAddress) -> Result<bool> {
        let transaction = self.write(&[SUBSCRIPTIONS, FEEDS])?;
        let feed = address.id().to_string().into();
        let earlier = transaction.subscription(&feed).await?;
        if earlier.address.is_some() {
            return Ok(false);
        }
        if transaction.store(FEEDS)?.count(None)?.await? as usize >= limits::FEEDS {
            return Err(Error::because(TooManyFeeds));
        }
        transaction.put(SUBSCRIPTIONS, &feed, &earlier.set(browser::wall(), Some(address)))?;
        transaction.put(FEEDS, &feed, &rows::Feed::default())?;
        transaction.commit().await.map(|()| true)
    }

    pub(crate) async fn unsubscribe(&self, feed: &str) -> Result<()> {
        let transaction = self.write(FEED_STORES)?;
        transaction.bury(feed, None).await?;
        transaction.commit().await
    }

    /// Wants all of a feed's past. The new stamp has the peer start on it afresh.
    pub(crate) async fn want_history(&self, feed: &str) -> Result<()> {
        let transaction = self.write(&[SUBSCRIPTIONS])?;
        let earlier = transaction.subscription(&feed.into()).await?;
        if earlier.address.is_some() {
            let wider = rows::Subscription { at: earlier.at + 1, since: 0, ..earlier };
            transaction.put(SUBSCRIPTIONS, &feed.into(), &wider)?;
        }
        transaction.commit().await
    }

    /// Moves each subscription whose feed has moved.
    pub(crate) async fn follow_moves(&self) -> Result<()> {
        let transaction = self.write(FEED_STORES)?;
        for (id, feed) in transaction.all(FEEDS, None).await? {
            let mut feed: rows::Feed = row(feed)?;
            if let Some(to) = feed.moved_to.take() {
                let to = FeedAddress::from_url(&to).map_err(Error::because)?;
                transaction.relocate(&row::<String>(id)?, feed, &to).await?;
            }
        }
        transaction.commit().await
    }

    pub(crate) async fn progress(&self, feed: &str) -> Result<Progress> {
        let transaction = self.read(&[SUBSCRIPTIONS, FEEDS])?;
        let subscription = transaction.subscription(&feed.into()).await?;
        if let Some(to) = subscription.moved_to {
            let merged =
                transaction.subscription(&to.as_str().into()).await?.since != subscription.since;
            return Ok(Progress::Moved { to, merged });
        }
        Ok(match transaction.feed(&feed.into()).await? {
            Some(rows::Feed { error: Some(cause), .. }) => Progress::Failed(cause),
            Some(rows::Feed { reported: false, .. }) => Progress::Waiting,
            _ => Progress::Settled,
        })
    }

    /// Keeps what the relay said of a fetch, and if that is news, tells whether the subscriptions
    /// have changed.
    pub(crate) async fn set_status(
        &self,
        feed: FeedId,
        status: FeedStatus,
    ) -> Result<Option<bool>> {
        let transaction = self.write(FEED_STORES)?;
        let feed = feed.to_string();
        let Some(mut row) = transaction.feed(&feed.as_str().into()).await? else {
            return Ok(None);
        };
        let before = row.error.take();
        match status {
            FeedStatus::Elsewhere(address) if row.hops < MAX_HOPS => {
                transaction.relocate(&feed, row, &address).await?;
                return transaction.commit().await.map(|()| Some(true));
            }
            FeedStatus::Elsewhere(_) => {
                row.error = Some("The address leads from one place to another without end.".into())
            }
            FeedStatus::Failed(cause) => row.error = Some(cause),
            FeedStatus::Read => row.hops = 0,
        }
        // The relay repeats every feed's status at each connection.
        if std::mem::replace(&mut row.reported, true) && row.error == before {
            return Ok(None);
        }
        transaction.put(FEEDS, &feed.into(), &row)?;
        transaction.commit().await.map(|()| Some(false))
    }

    /// The `Feed`s of `api.d.ts`. There may be thousands, so their fields never enter the wasm.
    pub(crate) async fn feeds(&self) -> Result<Array> {
        let feeds = Array::new();
        for (id, subscription, feed) in self.joined().await? {
            Reflect::set(&feed, &"id".into(), &id)?;
            feeds.push(&Object::assign(feed.unchecked_ref(), subscription.unchecked_ref()));
        }
        Ok(feeds)
    }

    pub(crate) async fn followed(&self) -> Result<Vec<Followed>> {
        let followed = |(_, subscription, feed)| {
            let (subscription, feed): (rows::Subscription, rows::Feed) =
                (row(subscription)?, row(feed)?);
            let address = subscription.address.unwrap_or_default();
            Ok(Followed {
                address: FeedAddress::from_url(&address).map_err(Error::because)?,
                at: Timestamp(subscription.at),
                since: Timestamp(subscription.since),
                has_moved: feed.moved_to.is_some(),
                held: feed
                    .chains
                    .iter()
                    .filter_map(|c| Some((c.signer.parse().ok()?, c.spans())))
                    .collect(),
            })
        };
        self.joined().await?.into_iter().map(followed).collect()
    }

    /// The id, subscription and row of every followed feed. Both stores are in the order of the ids.
    async fn joined(&self) -> Result<Vec<(JsValue, JsValue, JsValue)>> {
        let transaction = self.read(&[SUBSCRIPTIONS, FEEDS])?;
        let mut feeds = transaction.all(FEEDS, None).await?.into_iter().peekable();
        let join = |(id, subscription)| {
            feeds.next_if(|(feed, _)| *feed == id).map(|(_, feed)| (id, subscription, feed))
        };
        Ok(transaction.all(SUBSCRIPTIONS, None).await?.into_iter().filter_map(join).collect())
    }
}

impl Transaction {
    pub(super) async fn subscription(&self, feed: &JsValue) -> Result<rows::Subscription> {
        Ok(self.get(SUBSCRIPTIONS, feed).await?.unwrap_or_default())
    }

    /// `None` unless the feed is followed.
    pub(super) async fn feed(&self, feed: &JsValue) -> Result<Option<rows::Feed>> {
        self.get(FEEDS, feed).await
    }

    /// Moves a subscription to another address, unless that is followed already.
    async fn relocate(&self, from: &str, old: rows::Feed, address: &FeedAddress) -> Result<()> {
        let to = address.id().to_string();
        let key = to.as_str().into();
        let target = self.subscription(&key).await?;
        if target.address.is_none() {
            let since = self.subscription(&from.into()).await?.since;
            let next = target.set(browser::wall(), Some(address));
            self.put(SUBSCRIPTIONS, &key, &rows::Subscription { since, ..next })?;
            let feed = rows::Feed { title: old.title, hops: old.hops + 1, ..Default::default() };
            self.put(FEEDS, &key, &feed)?;
        }
        self.bury(from, Some(to)).await
    }

    /// Leaves a tombstone in place of a subscription.
    async fn bury(&self, feed: &str, moved_to: Option<String>) -> Result<()> {
        let key = feed.into();
        let title = self.feed(&key).await?.unwrap_or_default().title;
        self.post(&Arrival::Left { feed, title: &title, to: moved_to.as_deref() })?;
        let earlier = self.subscription(&key).await?;
        let tombstone = rows::Subscription {
            moved_to,
            since: earlier.since,
            ..earlier.set(browser::wall(), None)
        };
        self.put(SUBSCRIPTIONS, &key, &tombstone)?;
        self.delete(BUNDLES, under(&key)?)?;
        self.delete(FEEDS, key)
    }
}
