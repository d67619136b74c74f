//! Why a document could not be read, in words for a reader.

use crate::limit;

/// The document cannot be read. Displays as a short clause that quotes no address.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It holds nothing but white space.
    #[error("the document is empty")]
    Empty,
    /// It is HTML, in which [`discover`](crate::discover) may find a feed.
    #[error("this is a web page, not a feed")]
    WebPage,
    /// It is some other kind of document.
    #[error("this is not a feed (RSS, Atom or JSON Feed)")]
    NotAFeed,
    /// It ends before its outermost element or object does.
    #[error("the feed is cut short")]
    CutShort,
    /// It has this fault, which repair does not mend.
    #[error("the feed is malformed: {0}")]
    Malformed(String),
    /// Its XML, its JSON or an entry's HTML is nested too deeply.
    #[error("the feed is nested too deeply (over {} levels)", limit::DEPTH)]
    TooDeep,
    /// It would take too much memory to read.
    #[error("the feed is too large (over {limit} {unit})")]
    TooLarge {
        /// The most that is allowed.
        limit: usize,
        /// What was counted.
        unit: &'static str,
    },
    /// A parser panicked on it.
    #[error("the feed could not be read because of a fault in the parser")]
    Panicked,
}
