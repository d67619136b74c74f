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
/// Other relays that a tab turns to.
pub const SIBLINGS: usize = 64;
/// Requests from one link that may be waiting for the store.
pub const LOADS: usize = 1024;
/// Bytes in a query's text.
pub const QUERY_BYTES: usize = 800;
/// Links that a query may cross.
pub const SEARCH_HOPS: u8 = 6;
/// Copies that are made of a recursive query in all.
pub const SEARCH_REACH: u16 = 1000;
/// Peers that an iterative search visits.
pub const SEARCH_VISITS: u16 = 500;
/// Records that an asker takes from one link for one search.
pub const ANSWER_RECORDS: usize = 64;
/// Links that a vote may cross.
pub const VOTE_HOPS: u8 = 3;
/// Bytes in a vote, less its signature. It leaves room for fields from a later release.
pub const VOTE_BYTES: usize = 256;

/// Messages on one link. The burst lets a tab catch up on every feed at once.
pub(crate) const MESSAGE_RATE: Rate =
    Rate { amount: 1000, per: Duration::from_secs(1), burst: 4 * FEEDS as u64 };
/// Searches for neighbours and signals that one link may start, since each costs others work.
pub(crate) const SIGNAL_RATE: Rate = Rate { amount: 10, per: Duration::from_secs(1), burst: 200 };
/// Searches that a peer may start. It is under [`QUERY_RATE`], so they fit beside those passed on.
pub(crate) const SEARCH_RATE: Rate = Rate { amount: 1, per: Duration::from_secs(3), burst: 20 };
/// Recursive queries that a peer passes on over one link.
pub(crate) const QUERY_RATE: Rate = Rate { amount: 1, per: Duration::from_secs(2), burst: 30 };
/// Visits that a peer sends over one link. The burst is two whole searches.
pub(crate) const VISIT_RATE: Rate =
    Rate { amount: 10, per: Duration::from_secs(1), burst: 2 * SEARCH_VISITS as u64 };
/// Bytes of hits that a peer sends over one link.
pub(crate) const ANSWER_RATE: Rate =
    Rate { amount: 8 << 20, per: Duration::from_secs(3600), burst: 2 << 20 };
/// Votes that a peer sends over one link. The burst is what a new neighbour is sent at once.
pub(crate) const VOTE_RATE: Rate = Rate { amount: 1, per: Duration::from_secs(5), burst: 128 };
