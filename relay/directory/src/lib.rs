//! Finding entries and feeds by their words.
//!
//! Text becomes [`Words`] in one way, which the reader's own search follows too. A [`Query`] can
//! then be put to the past, in the SQLite [`Index`], or to each new entry, among the [`Topics`].

mod index;
mod query;
mod topics;
mod words;

pub use index::{Index, SCHEMA};
pub use query::{Query, QueryError};
pub use topics::Topics;
pub use words::Words;
