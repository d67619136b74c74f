//! Entries, and the reader's marks on them.

use feedex_protocol::{Entry, Stamped, Timestamp, peer::Via};
use js_sys::{Array, Object};
use serde::Deserialize;
use wasm_bindgen::{JsCast, JsValue};

use super::{
    CONTENTS, ENTRIES, FEEDS, MARKS, Store, rows,
    transaction::{Transaction, key, row, under},
};
use crate::{browser, error::Result};

const READ: &str = "read";

/// The `EntryQuery` of `api.d.ts`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct EntryQuery {
    feed: Option<String>,
    unread_only: Option<bool>,
    limit: u32,
}

impl Store {
    pub(crate) async fn entries(&self, query: EntryQuery) -> Result<Array> {
        let (mut index, prefix) = (String::new(), Array::new());
        if let Some(feed) = query.feed {
            index += "feed,";
            prefix.push(&feed.into());
        }
        if query.unread_only == Some(true) {
            index += "unread,";
            prefix.push(&1.into());
        }
        index += "date";

        let entries = Array::new();
        let transaction = self.read(&[ENTRIES])?;
        if let Some(mut cursor) =
            transaction.descend(ENTRIES, Some(&index), under(&prefix)?).await?
        {
            while entries.length() < query.limit
                && let Some(entry) = cursor.value()?
            {
                entries.push(&entry);
                cursor.next(None).await?;
            }
        }
        Ok(entries)
    }

    pub(crate) async fn entry(&self, feed: &str, id: &str) -> Result<JsValue> {
        let (transaction, key) = (self.read(&[ENTRIES, CONTENTS])?, key(&[feed, id]));
        let parts = transaction
            .get_raw(ENTRIES, &key)
            .await?
            .zip(transaction.get_raw(CONTENTS, &key).await?);
        Ok(parts
            .map(|(entry, content)| Object::assign(entry.unchecked_ref(), content.unchecked_ref()))
            .into())
    }

    pub(crate) async fn mark_read(&self, feed: &str, id: &str, read: bool) -> Result<()> {
        let transaction = self.write(&[MARKS, ENTRIES, FEEDS])?;
        let (entry_key, mark_key) = (key(&[feed, id]), key(&[feed, id, READ]));
        let rows::Mark { at, value } = transaction.get(MARKS, &mark_key).await?.unwrap_or_default();
        let mark = Stamped { at: Timestamp(at), value }.set(browser::wall(), read);
        transaction.put(MARKS, &mark_key, &rows::Mark { at: mark.at.0, value: mark.value })?;

        let entry = transaction.get::<rows::Entry>(ENTRIES, &entry_key).await?;
        if let Some((entry, mut counts)) = entry.zip(transaction.feed(&feed.into()).await?) {
            counts.unread = (counts.unread + u32::from(!read)).saturating_sub(entry.unread);
            transaction.put(FEEDS, &feed.into(), &counts)?;
            transaction.put(
                ENTRIES,
                &entry_key,
                &rows::Entry { read, unread: (!read).into(), ..entry },
            )?;
        }
        transaction.commit().await
    }
}

impl Transaction {
    /// Keeps an entry unless a later version is here, and tells how many unread entries that adds.
    pub(super) async fn put_entry(
        &self,
        feed: &str,
        entry: Entry,
        date: Timestamp,
        fetched: Timestamp,
        via: Via,
    ) -> Result<u32> {
        let (id, fingerprint) = (entry.id.to_string(), entry.fingerprint.to_string());
        let stored = match self.get_raw(ENTRIES, &key(&[feed, &id])).await? {
            Some(stored) => Some(stored),
            None => {
                self.store(ENTRIES)?
                    .index("feed,fingerprint")?
                    .get(key(&[feed, &fingerprint]))?
                    .await?
            }
        };
        let stored: Option<rows::Entry> = stored.map(row).transpose()?;
        let is_new = stored.is_none();
        let (id, date, via, read) = match stored {
            Some(stored) if stored.fetched > fetched.0 => return Ok(0),
            Some(stored) => (stored.id, stored.date, stored.via, stored.read),
            None => {
                let mark: rows::Mark =
                    self.get(MARKS, &key(&[feed, &id, READ])).await?.unwrap_or_default();
                let via = match via {
                    Via::Relay => "relay",
                    Via::Neighbour => "neighbour",
                };
                (id, date.0, via.into(), mark.value)
            }
        };

        let entry_key = key(&[feed, &id]);
        let Entry { title, excerpt, url, image, authors, content_html: html, attachments, .. } =
            entry;
        let attachments = attachments.into_iter().map(|file| rows::Attachment {
            url: file.url,
            mime_type: file.mime_type,
            size: file.size.map(|size| size as f64),
            duration: file.duration,
        });
        self.put(
            CONTENTS,
            &entry_key,
            &rows::Content { html, attachments: attachments.collect() },
        )?;
        let (feed, fetched, unread) = (feed.into(), fetched.0, (!read).into());
        let row = rows::Entry {
            feed,
            id,
            fingerprint,
            title,
            excerpt,
            url,
            image,
            authors,
            date,
            fetched,
            via,
            read,
            unread,
        };
        self.put(ENTRIES, &entry_key, &row)?;
        Ok(if is_new { unread } else { 0 })
    }
}
