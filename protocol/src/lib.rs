//! The FeedEx overlay as a state machine with no I/O.

mod id;
mod record;
mod time;

pub use id::*;
pub use record::{Attachment, Entry, FeedInfo, Record};
pub use time::{Instant, Timestamp};
