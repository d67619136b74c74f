//! Topics: feeds that the relay makes itself, of the listed entries that match a query.
//!
//! A topic's task is like any other, but reads the index where that would fetch a document, and is
//! handed each new match as if a hub had pushed it.

use anyhow::Result;
use feedex_directory::{Query, QueryError, Words};
use feedex_ingest::Document;
use feedex_protocol::{
    AddressError, Entry, EntryId, FeedAddress, FeedId, FeedInfo, Fingerprint, derive,
};
use url::form_urlencoded;

use super::{
    Command, Poller,
    fetcher::{Fetched, Found},
};
use crate::store::{Listed, Validators};

/// No such host can exist. The user name keeps the topic, and so its query, out of the overlay.
const PREFIX: &str = "https://topic@feedex.invalid/?";
/// The latest matches, which stand for a publisher's document.
const WINDOW: usize = 50;

pub(crate) struct Topic {
    text: String,
    pub(super) query: Query,
}

impl Topic {
    pub(crate) fn new(text: &str) -> Result<Self, QueryError> {
        Ok(Self { text: text.trim().into(), query: text.parse()? })
    }

    /// `None` for any other feed's address.
    pub(crate) fn at(address: &FeedAddress) -> Option<Result<Self, QueryError>> {
        let mut fields = form_urlencoded::parse(address.as_str().strip_prefix(PREFIX)?.as_bytes());
        Some(Self::new(&fields.find(|(name, _)| name == "q").unwrap_or_default().1))
    }

    /// The address at which it is followed. The reader's page forms the same.
    pub(crate) fn address(&self) -> Result<FeedAddress, AddressError> {
        let words = Vec::from_iter(self.text.split_whitespace()).join(" ");
        let mut query = form_urlencoded::Serializer::new(String::new());
        FeedAddress::from_url(&format!("{PREFIX}{}", query.append_pair("q", &words).finish()))
    }

    pub(crate) fn info(&self) -> FeedInfo {
        let description = format!("Entries of listed feeds that match “{}”.", self.text);
        FeedInfo { title: self.text.clone(), description: Some(description), ..FeedInfo::default() }
    }

    pub(super) fn document(&self, matches: Vec<Listed>) -> Document {
        let entries = matches.into_iter().map(Listed::into_topic).collect();
        Document { info: self.info(), entries, ttl: None, hub: None, self_url: None }
    }
}

impl Listed {
    /// The entry as a topic has it, with ids that those of no other feed share.
    pub(crate) fn into_topic(self) -> Entry {
        let Self { source, entry, date } = self;
        let id = derive("feedex topic entry", &[&source.address.id().0, &entry.id.0]);
        let (id, fingerprint, source) = (EntryId(id), Fingerprint(id), Some(source));
        Entry { id, fingerprint, published: Some(date), source, ..entry }
    }
}

impl Poller {
    /// The latest entries that match.
    pub(crate) async fn matches(&self, topic: &Topic) -> Result<Vec<Listed>> {
        let query = topic.query.clone();
        self.store.read(move |db| db.find_entries(&query, WINDOW)).await
    }

    /// The followed topics that an entry with these words belongs to.
    pub(crate) fn topics_of(&self, words: &Words) -> Vec<FeedId> {
        self.topics().matching(words)
    }

    /// Gives a topic entries that have just been indexed, latest first.
    pub(crate) async fn push_matches(&self, topic: FeedId, matches: Vec<Listed>) {
        self.command(topic, Command::Matches(matches)).await;
    }

    /// An error is the store's.
    pub(super) async fn read_topic(&self, topic: Result<Topic, QueryError>) -> Result<Fetched> {
        let found = match topic {
            Ok(topic) => {
                let document = topic.document(self.matches(&topic).await?);
                Ok(Found::Document(Box::new(document), Validators::default()))
            }
            Err(error) => Err(error.into()),
        };
        Ok(Fetched { found, status: None, max_age: None, retry_after: None, place: None })
    }
}
