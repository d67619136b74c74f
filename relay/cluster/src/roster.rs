//! Who belongs to the cluster. Each member keeps a copy, to find and trust the others after a
//! restart although the manager is away.

use std::{
    collections::BTreeMap,
    fs,
    io::{ErrorKind, Write},
    path::Path,
};

use anyhow::{Context, Result};
use libp2p::{Multiaddr, PeerId};
use serde::{Deserialize, Serialize};
use url::Url;

/// Members of one cluster, each of which links to every other.
pub const MAX_MEMBERS: usize = 64;
const FILE: &str = "roster.json";

/// The members, by the keys that libp2p's handshake proves.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roster {
    /// Where each is found.
    pub members: BTreeMap<PeerId, Contact>,
    /// The key in the current [`Invitation`](crate::Invitation). Its holder may only ask to join.
    pub guest: Option<PeerId>,
}

/// Where a member is found.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contact {
    /// By other members. `None` for a relay that crawls alone.
    pub route: Option<Multiaddr>,
    /// By readers.
    pub url: Option<Url>,
}

impl Roster {
    pub(crate) fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            bytes => serde_json::from_slice(&bytes?)
                .with_context(|| format!("cannot read {}", path.display())),
        }
    }

    pub(crate) fn save(&self, folder: &Path) -> Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&serde_json::to_vec_pretty(self)?)?;
        file.as_file().sync_all()?;
        file.persist(folder.join(FILE))?;
        Ok(())
    }
}
