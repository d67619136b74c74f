//! The tokens that a private relay asks for.
//!
//! `feedex access` writes them to the store from another process, so each is looked up when it is
//! shown, and the revoked ones are read again every second to end the links that they opened.

use std::{collections::HashSet, convert::Infallible, sync::Arc, time::Duration};

use feedex_protocol::{FeedAddress, FeedId, derive};
use tokio::sync::watch;
use tracing::error;

use crate::store::{Digest, Store};

const REVOCATION: Duration = Duration::from_secs(1);

pub(crate) struct Tokens {
    /// `None` for an open relay, which ignores tokens.
    store: Option<Store>,
    revoked: watch::Sender<HashSet<Digest>>,
}

/// What a caller may do. The default is everything that a reader can.
#[derive(Default, Clone)]
pub(crate) struct Grant {
    token: Option<Digest>,
    /// The only feeds that a widget may read.
    pub(super) scope: Option<Arc<[FeedId]>>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Denial {
    #[error("This relay is private. Ask its operator for an invitation.")]
    Uninvited,
    #[error("This relay does not know that token, or has revoked it.")]
    Unknown,
    #[error(transparent)]
    Store(#[from] anyhow::Error),
}

/// Comparing digests takes a time that tells nothing of the token.
pub(crate) fn digest(token: &str) -> Digest {
    derive("feedex token", &[token.trim().as_bytes()])
}

impl Tokens {
    pub(crate) fn new(store: &Store, is_private: bool) -> Self {
        Self { store: is_private.then(|| store.clone()), revoked: watch::Sender::default() }
    }

    pub(crate) async fn grant(&self, token: Option<&str>) -> Result<Grant, Denial> {
        let Some(store) = &self.store else { return Ok(Grant::default()) };
        let digest = digest(token.ok_or(Denial::Uninvited)?);
        let token = store.read(move |db| db.token(digest)).await?.ok_or(Denial::Unknown)?;
        let scope = token.feeds.map(|feeds| feeds.iter().map(FeedAddress::id).collect());
        Ok(Grant { token: Some(digest), scope })
    }

    /// Waits until the grant's token is revoked.
    pub(crate) async fn revoked(&self, grant: &Grant) {
        match grant.token {
            Some(token) => {
                drop(self.revoked.subscribe().wait_for(|all| all.contains(&token)).await)
            }
            None => std::future::pending().await,
        }
    }

    pub(crate) async fn run(&self) -> Infallible {
        let Some(store) = &self.store else { return std::future::pending().await };
        loop {
            match store.read(|db| db.revoked_tokens()).await.map(HashSet::from_iter) {
                Ok(revoked) if revoked == *self.revoked.borrow() => {}
                Ok(revoked) => drop(self.revoked.send_replace(revoked)),
                Err(error) => error!("cannot read the revoked tokens: {error:#}"),
            }
            tokio::time::sleep(REVOCATION).await;
        }
    }
}
