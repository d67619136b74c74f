//! Where the sources and the built files are.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use feedex_toolchain::rust;

pub(crate) struct Workspace {
    pub(crate) root: PathBuf,
    pub(crate) target: PathBuf,
}

impl Workspace {
    pub(crate) fn locate() -> Result<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"))
            .parent()
            .context("xtask is outside a workspace")?;
        // This program is TARGET/debug/xtask, wherever cargo's settings put TARGET.
        let program = env::current_exe()?;
        let target = program.ancestors().nth(2).context("xtask is outside a target folder")?;
        Ok(Self { root: root.to_owned(), target: target.to_owned() })
    }

    pub(crate) fn cargo(&self, arguments: &[&str]) -> Command {
        let mut command = rust::cargo(&self.root);
        command.args(arguments);
        command
    }

    /// The `feedex` binary of `profile`, which is `debug` or `release`.
    pub(crate) fn feedex(&self, profile: &str) -> PathBuf {
        let name = format!("feedex{}", env::consts::EXE_SUFFIX);
        self.target.join(profile).join(name)
    }
}
