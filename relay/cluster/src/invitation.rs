//! Joining a cluster with one command.
//!
//! An invitation is a secret key that the members let in. A newcomer connects under that key once,
//! to name its own. So a stranger is turned away at the handshake, before it can send anything.

use std::{fmt, str::FromStr};

use anyhow::{Context, Result, bail};
use futures_util::StreamExt;
use libp2p::{
    Multiaddr, PeerId, SwarmBuilder,
    identity::{Keypair, PublicKey},
    multiaddr::Protocol,
    noise,
    request_response::{Event, Message},
    swarm::SwarmEvent,
    tcp, yamux,
};

use crate::{
    Contact, Request, Roster,
    message::{Answer, Question},
    wire,
};

const FORM: &str = "expected SECRET@/ip4/IP/tcp/PORT/p2p/ID, as `feedex cluster invite` prints it";

/// The right to join a cluster, and a member through which to do so.
#[derive(Clone)]
pub struct Invitation {
    pub(crate) secret: Secret,
    pub(crate) member: PeerId,
    pub(crate) route: Multiaddr,
}

#[derive(Clone, Copy)]
pub(crate) struct Secret([u8; 32]);

impl Invitation {
    /// Has `newcomer` put on the roster, and gives that.
    pub(crate) async fn redeem(&self, newcomer: PeerId, contact: Contact) -> Result<Roster> {
        let mut swarm = SwarmBuilder::with_existing_identity(self.secret.key())
            .with_tokio()
            .with_tcp(tcp::Config::default(), noise::Config::new, yamux::Config::default)?
            .with_dns()?
            .with_behaviour(|_| wire::behaviour())?
            .build();
        let (request, routes) = (Request(Question::Join(newcomer, contact)), [self.route.clone()]);
        swarm.behaviour_mut().send_request_with_addresses(&self.member, request, routes.into());
        let mut is_reached = false;
        loop {
            match swarm.select_next_some().await {
                SwarmEvent::ConnectionEstablished { .. } => is_reached = true,
                SwarmEvent::Behaviour(Event::Message {
                    message: Message::Response { response, .. },
                    ..
                }) => match response.0? {
                    Answer::Joined(roster) => return Ok(roster),
                    _ => bail!("the member answered another question"),
                },
                SwarmEvent::Behaviour(Event::OutboundFailure { .. }) if is_reached => {
                    bail!("the member hung up; the invitation may be wrong or withdrawn")
                }
                SwarmEvent::Behaviour(Event::OutboundFailure { .. }) => {
                    bail!("no relay with the invitation's id answers at {}", self.route)
                }
                _ => {}
            }
        }
    }
}

impl FromStr for Invitation {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (secret, route) = text.trim().split_once('@').context(FORM)?;
        let mut route: Multiaddr = route.parse().context(FORM)?;
        let Some(Protocol::P2p(member)) = route.pop() else { bail!(FORM) };
        // Some ids that are cut short are still ids, though of no key.
        PublicKey::try_decode_protobuf(member.as_ref().digest()).context(FORM)?;
        Ok(Self { secret: secret.parse().context(FORM)?, member, route })
    }
}

impl fmt::Display for Invitation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}@{}/p2p/{}", self.secret.to_hex(), self.route, self.member)
    }
}

impl fmt::Debug for Invitation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Invitation({})", self.route)
    }
}

impl Secret {
    pub(crate) fn random() -> Self {
        Self(rand::random())
    }

    pub(crate) fn guest(self) -> PeerId {
        self.key().public().to_peer_id()
    }

    pub(crate) fn to_hex(self) -> String {
        base16ct::lower::encode_string(&self.0)
    }

    fn key(self) -> Keypair {
        Keypair::ed25519_from_bytes(self.0).expect("any 32 bytes are a key")
    }
}

impl FromStr for Secret {
    type Err = anyhow::Error;

    fn from_str(hex: &str) -> Result<Self> {
        let bytes = base16ct::mixed::decode_vec(hex).ok().and_then(|bytes| bytes.try_into().ok());
        bytes.map(Self).context("the secret is not 64 hexadecimal digits")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invitation_is_read_whole_or_refused() {
        let (secret, route) = (Secret::random(), "/dns/a.example/tcp/9080".parse().unwrap());
        let text = Invitation { secret, member: secret.guest(), route }.to_string();
        assert_eq!(format!(" {text}\n").parse::<Invitation>().unwrap().to_string(), text);
        for cut in 1..text.len() {
            assert!(text[..cut].parse::<Invitation>().is_err(), "{}", &text[..cut]);
            assert!(text[cut..].parse::<Invitation>().is_err(), "{}", &text[cut..]);
        }
    }
}
