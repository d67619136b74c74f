//! The ways of sharing out hosts, and their names.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// A way of sharing out hosts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Policy {
    /// Moves and swaps hosts between any two robots, for a real gain only.
    #[default]
    Best,
    /// The original method: a random start, then levelling between neighbours in Prim's tree.
    Tree,
    /// Rendezvous hashing, in proportion to the robots' slots. It measures nothing.
    Hash,
    /// A random owner, which a host keeps for as long as that robot is there.
    Random,
}

/// A name that no [`Policy`] has.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not one of the policies: best, tree, hash, random")]
pub struct UnknownPolicy(String);

impl Policy {
    /// Every policy, the default first.
    pub const ALL: [Self; 4] = [Self::Best, Self::Tree, Self::Hash, Self::Random];

    fn name(self) -> &'static str {
        match self {
            Self::Best => "best",
            Self::Tree => "tree",
            Self::Hash => "hash",
            Self::Random => "random",
        }
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Policy {
    type Err = UnknownPolicy;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL.into_iter().find(|policy| policy.name() == name);
        known.ok_or_else(|| UnknownPolicy(name.to_owned()))
    }
}
