//! Who gets in, and what each may have.
//!
//! `clients` limits each address, whoever is behind it. `tokens` knows who has been invited, and
//! which feeds a widget may read. `lists` says which feeds the relay carries for anyone. Every
//! transport turns a request into a [`Caller`], and nothing below asks which transport it was.

mod clients;
mod command;
mod lists;
mod options;
mod tokens;

use std::sync::Arc;

use feedex_protocol::{AddressError, FeedAddress, FeedId};
use tokio::sync::watch;
use url::Url;

pub(crate) use self::{
    clients::{Clients, Excess, Seat},
    lists::Lists,
    tokens::{Denial, Grant, Tokens, digest},
};
pub use self::{command::AccessCommand, options::AccessOptions};
use crate::poller::{Poller, Refusal, Vitals};

/// A client that has been let in.
#[derive(Clone)]
pub(crate) struct Caller {
    pub(crate) seat: Seat,
    pub(crate) grant: Grant,
}

impl Caller {
    pub(crate) fn is_widget(&self) -> bool {
        self.grant.scope.is_some()
    }

    /// A widget's token follows each of its feeds to wherever that has moved.
    pub(crate) fn may_read(&self, poller: &Poller, feed: FeedId) -> Result<(), Refusal> {
        let covers = |scope: &[FeedId]| scope.iter().any(|&it| poller.trail(it).contains(&feed));
        self.grant.scope.as_deref().is_none_or(covers).then_some(()).ok_or(Refusal::OutOfScope)
    }

    /// Checks the token and the operator's lists.
    pub(crate) fn may_name(&self, poller: &Poller, address: &FeedAddress) -> Result<(), Refusal> {
        self.may_read(poller, address.id())?;
        poller.lists.check(address)
    }

    /// Has the relay follow a feed. One that is new to it counts against this client.
    pub(crate) fn follow(
        &self,
        poller: &Arc<Poller>,
        address: FeedAddress,
    ) -> Result<watch::Receiver<Vitals>, Refusal> {
        self.may_name(poller, &address)?;
        if poller.follows(address.id()) {
            return poller.follow(address);
        }
        self.seat.add_feed(|| poller.follow(address)).ok_or(Refusal::OverShare)?
    }
}

/// Reads a feed's address as a person types it.
pub(crate) fn parse_address(input: &str) -> Result<FeedAddress, AddressError> {
    FeedAddress::from_input(input, |text| Url::parse(text).ok().map(String::from))
}
