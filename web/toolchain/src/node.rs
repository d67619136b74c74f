//! Checks Node and npm, and keeps a folder's npm packages in step with its lock file.

use std::fs;
use std::io;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{answer, run};

const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };

const SUPPLY: &str = "Install Node.js with npm from https://nodejs.org, or with one of:\n\n    \
    nvm install 22\n    \
    micromamba install -c conda-forge nodejs=22\n";

/// Installs the packages of `folder`, unless those of its present lock file are already there.
pub fn install_packages(folder: &Path) -> Result<()> {
    check_node()?;
    let lock = fs::read(folder.join("package-lock.json"))?;
    let installed = folder.join("node_modules/.installed-lock.json");
    if fs::read(&installed).is_ok_and(|installed| installed == lock) {
        return Ok(());
    }
    answer(Command::new(NPM).arg("--version"))
        .with_context(|| format!("npm is missing. {SUPPLY}"))?;
    run(npm(folder).args(["ci", "--include=dev", "--no-audit", "--no-fund"]))?;
    Ok(fs::write(installed, lock)?)
}

/// Runs the script `name` of the package in `folder`. Further arguments go to the script.
pub fn script(folder: &Path, name: &str) -> Command {
    let mut command = npm(folder);
    command.args(["run", "--silent", name, "--"]);
    command
}

fn npm(folder: &Path) -> Command {
    let mut command = Command::new(NPM);
    // Cargo reads a build script's standard output as instructions, and hides it on failure.
    command.current_dir(folder).stdout(io::stderr());
    command
}

fn check_node() -> Result<()> {
    let version = answer(Command::new("node").arg("--version"))
        .with_context(|| format!("Node.js is missing. {SUPPLY}"))?;
    ensure!(
        runs_vite(&version),
        "Node.js {version} is too old: the reader needs 20.19, or 22.12 or newer. {SUPPLY}"
    );
    Ok(())
}

fn runs_vite(version: &str) -> bool {
    let mut numbers = version.trim_start_matches('v').split('.').map(str::parse::<u32>);
    matches!(
        (numbers.next(), numbers.next()),
        (Some(Ok(20)), Some(Ok(19..))) | (Some(Ok(22)), Some(Ok(12..))) | (Some(Ok(23..)), _)
    )
}

#[cfg(test)]
mod tests {
    use super::runs_vite;

    #[test]
    fn node_is_accepted_only_where_vite_supports_it() {
        for version in ["v20.19.0", "v22.12.0", "v24.0.1"] {
            assert!(runs_vite(version), "{version}");
        }
        for version in ["v18.20.4", "v20.18.3", "v21.7.3", "v22.11.0", ""] {
            assert!(!runs_vite(version), "{version}");
        }
    }
}
