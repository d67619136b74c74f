//! The sizes and rates that both ends of a link must agree on. `docs/limits.md` lists them.

use std::time::Duration;

use crate::bucket::Rate;

/// Bytes in a feed's address.
pub const ADDRESS_BYTES: usize = 2048;
/// Bytes in an opened record. It leaves room for a megabyte of content and its other fields.
pub const RECORD_BYTES: usize = 1536 * 1024;
/// Records in a bundle.
pub const BUNDLE_RECORDS: usize = 256;
/// Bytes at which a bundle or a page of history is full, unless it holds only one item.
pub const PAGE_BYTES: usize = 128 * 1024;
/// Bytes in a message to a peer.
pub const MESSAGE_BYTES: usize = 2 * 1024 * 1024;
/// Bytes in a message from a tab to its relay, which never holds a bundle.
pub const REQUEST_BYTES: usize = 256 * 1024;
/// Bytes that may wait to be sent on one link.
pub const QUEUE_BYTES: usize = 16 * 1024 * 1024;
/// Bytes in a session description.
pub const DESCRIPTION_BYTES: usize = 16 * 1024;
/// Feeds that one peer follows.
pub const FEEDS: usize = 5000;
/// Feeds in one subscription set, those carried for neighbours included.
pub const SET_FEEDS: usize = 2 * FEEDS;
/// Feeds named in one search for neighbours: one for each bit of a candidate's mask.
pub const SEEK_FEEDS: usize = u64::BITS as usize;
/// Candidates in one answer.
pub const CANDIDATES: usize = 6;
/// Neighbours that any peer reports.
pub const NEIGHBOURS: usize = 32;
/// Signers that one relay vouches for.
pub const SIGNERS: usize = 1024;
/// Requests from one link that may be waiting for the store.
pub const LOADS: usize = 1024;

/// Messages on one link. The burst lets a tab catch up on every feed at once.
pub(crate) const MESSAGE_RATE: Rate =
    Rate { amount: 1000, per: Duration::from_secs(1), burst: 4 * FEEDS as u64 };
/// Searches for neighbours and signals that one link may start, since each costs others work.
pub(crate) const SIGNAL_RATE: Rate = Rate { amount: 10, per: Duration::from_secs(1), burst: 200 };
