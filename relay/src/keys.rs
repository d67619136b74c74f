//! The relay's keys. Tabs trust the root, and the root certifies the key that signs bundles, so
//! that the signing key can be replaced and other signers added.

use std::time::Duration;

use feedex_protocol::{Certificate, PublicKey, SecretKey, Signed, Welcome};

use crate::{clock, store::Store};

/// How long a certificate holds: how long a tab goes on without its relay, or trusts a leaked key.
const VALIDITY: Duration = Duration::from_secs(7 * 24 * 3600);
/// How often connected tabs get fresh certificates.
pub(crate) const RENEWAL: Duration = Duration::from_secs(24 * 3600);

pub(crate) struct Keys {
    pub(crate) root: SecretKey,
    pub(crate) signing: SecretKey,
}

impl Keys {
    /// Reads the keys, which are made on the first start.
    pub(crate) async fn load(store: &Store) -> anyhow::Result<Self> {
        let key = async |name| store.write(move |db| db.seed(name)).await.map(SecretKey::from_seed);
        Ok(Self { root: key("root").await?, signing: key("signing").await? })
    }

    /// A welcome with a fresh certificate.
    pub(crate) fn welcome(&self, stun_port: u16) -> Welcome {
        let time = clock::wall();
        let certify = |signer: PublicKey| {
            Signed::new(
                Certificate { root: self.root.public(), signer, expires: time + VALIDITY },
                &self.root,
            )
        };
        Welcome {
            time,
            certificates: vec![certify(self.signing.public())],
            stun_port: Some(stun_port),
        }
    }
}
