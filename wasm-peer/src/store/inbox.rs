//! What has arrived for the page's library, in order, until the page says that it has filed it.

use feedex_protocol::{Entry, Timestamp, peer::Via};
use idb::KeyRange;
use js_sys::Array;

use super::{
    INBOX, Store,
    rows::{Arrival, Attachment},
    transaction::Transaction,
};
use crate::error::Result;

impl Store {
    /// The oldest arrivals, each as an array of its number and itself.
    pub(crate) async fn arrivals(&self, limit: u32) -> Result<Array> {
        let range = KeyRange::lower_bound(&self.dismissed.get().into(), None)?;
        let arrivals = self.read(&[INBOX])?.all(INBOX, Some((range, limit))).await?;
        Ok(arrivals.iter().map(|(number, arrival)| Array::of2(number, arrival)).collect())
    }

    pub(crate) async fn dismiss(&self, upto: f64) -> Result<()> {
        let transaction = self.write(&[INBOX])?;
        let from = self.dismissed.get().min(upto);
        transaction.delete(INBOX, KeyRange::bound(&from.into(), &upto.into(), None, None)?)?;
        transaction.commit().await.map(|()| self.dismissed.set(upto))
    }
}

impl Transaction {
    pub(super) fn post(&self, arrival: &Arrival) -> Result<()> {
        self.store(INBOX)?.put(&serde_wasm_bindgen::to_value(arrival)?, None)?;
        Ok(())
    }

    pub(super) fn post_entry(
        &self,
        feed: &str,
        entry: &Entry,
        date: Timestamp,
        fetched: Timestamp,
        via: Via,
    ) -> Result<()> {
        let attachments = entry.attachments.iter().map(|file| Attachment {
            url: &file.url,
            mime_type: &file.mime_type,
            size: file.size.map(|size| size as f64),
            duration: file.duration,
        });
        self.post(&Arrival::Entry {
            feed,
            id: &entry.id.to_string(),
            fingerprint: &entry.fingerprint.to_string(),
            title: &entry.title,
            excerpt: &entry.excerpt,
            url: entry.url.as_deref(),
            image: entry.image.as_deref(),
            authors: &entry.authors,
            date: date.0 as f64,
            fetched: fetched.0 as f64,
            via: match via {
                Via::Relay => "relay",
                Via::Neighbour => "neighbour",
            },
            html: &entry.content_html,
            attachments: attachments.collect(),
        })
    }
}
