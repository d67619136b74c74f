//! The relay's keys. Tabs trust the root, and the root certifies the keys that sign bundles: this
//! relay's, and those of the relays that it federates with.

use std::{path::Path, time::Duration};

use anyhow::{Context, Result, ensure};
use feedex_protocol::{
    Certificate, KeyId, PublicKey, SecretKey, Signed, Timestamp, Trust, Welcome,
};
use libp2p::{PeerId, identity::Keypair};

use crate::{PeerAddress, clock, store::Store};

/// How long a certificate holds: how long a tab goes on without its relay, or trusts a leaked key.
const VALIDITY: Duration = Duration::from_secs(7 * 24 * 3600);
/// How often connected tabs get fresh certificates.
pub(crate) const RENEWAL: Duration = Duration::from_secs(24 * 3600);
const SIGNING: &str = "signing";

pub(crate) struct Keys {
    pub(crate) root: SecretKey,
    pub(crate) signing: SecretKey,
    /// The signing key again, as libp2p takes it.
    pub(crate) identity: Keypair,
    signers: Vec<PublicKey>,
}

/// The id by which other relays name the one in the folder `data`, which need not have run yet.
pub fn relay_id(data: &Path) -> Result<PeerId> {
    let seed = Store::seed_in(data, SIGNING)
        .with_context(|| format!("cannot open the data folder {}", data.display()))?;
    Ok(Keypair::ed25519_from_bytes(seed)?.public().to_peer_id())
}

impl Keys {
    /// Reads the keys, which are made on the first start.
    pub(crate) async fn load(store: &Store, peers: &[PeerAddress]) -> Result<Self> {
        let (root, seed) = store.write(|db| Ok((db.seed("root")?, db.seed(SIGNING)?))).await?;
        let signing = SecretKey::from_seed(seed);
        let mut signers = vec![signing.public()];
        for peer in peers {
            ensure!(peer.key != signing.public(), "--peer names this relay itself ({})", peer.id);
            if !signers.contains(&peer.key) {
                signers.push(peer.key);
            }
        }
        let identity = Keypair::ed25519_from_bytes(seed)?;
        Ok(Self { root: SecretKey::from_seed(root), signing, identity, signers })
    }

    /// Whether tabs accept this signer's bundles.
    pub(crate) fn certifies(&self, signer: KeyId) -> bool {
        self.signers.iter().any(|key| key.id() == signer)
    }

    /// A welcome with fresh certificates.
    pub(crate) fn welcome(&self, stun_port: u16) -> Welcome {
        let time = clock::wall();
        Welcome { time, certificates: self.certificates(time), stun_port: Some(stun_port) }
    }

    /// The trust that such a welcome gives.
    pub(crate) fn trust(&self) -> Trust {
        let time = clock::wall();
        Trust::new(clock::now(), time, self.root.public(), &self.certificates(time))
    }

    fn certificates(&self, time: Timestamp) -> Vec<Signed<Certificate>> {
        let (root, expires) = (self.root.public(), time + VALIDITY);
        let certify = |&signer| Signed::new(Certificate { root, signer, expires }, &self.root);
        self.signers.iter().map(certify).collect()
    }
}
