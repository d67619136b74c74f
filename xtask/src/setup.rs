//! Supplies what building the reader needs: the wasm target and the npm packages.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use feedex_toolchain::rust::{self, CONDA_PACKAGES, WASM_TARGET};
use feedex_toolchain::{answer, node, run};

use crate::workspace::Workspace;

/// Sets up what is missing, then builds the relay with cargo's further `options`.
pub(crate) fn build_relay(workspace: &Workspace, options: &[&str]) -> Result<()> {
    prepare(workspace)?;
    run(workspace.cargo(&["build", "--locked", "--package", "feedex-relay"]).args(options))
}

pub(crate) fn prepare(workspace: &Workspace) -> Result<()> {
    node::install_packages(&workspace.root.join("web"))?;
    let find_wasm_target = || rust::wasm_cargo(&workspace.root, &workspace.target).map(drop);
    if find_wasm_target().is_ok() {
        return Ok(());
    }
    eprintln!("Adding Rust's {WASM_TARGET} target");
    let mut rustup = Command::new("rustup");
    rustup.args(["target", "add", WASM_TARGET]);
    if run(&mut rustup).is_ok() && find_wasm_target().is_ok() {
        return Ok(());
    }
    eprintln!("rustup could not add it, so trying conda-forge");
    if let Err(error) = conda_install(&rust::spare_toolchain(&workspace.root), &CONDA_PACKAGES) {
        eprintln!("{error:#}");
    }
    find_wasm_target()
}

/// Installs one of Debian's packages.
pub(crate) fn apt_install(package: &str) -> Result<()> {
    let user = answer(Command::new("id").arg("-u"));
    ensure!(user.as_deref() == Some("0"), "apt-get needs root");
    run(Command::new("apt-get").arg("update"))?;
    run(Command::new("apt-get")
        .args(["install", "--yes", "--no-install-recommends", package])
        .env("DEBIAN_FRONTEND", "noninteractive"))
}

/// Installs conda-forge's `packages` under `prefix`.
pub(crate) fn conda_install(prefix: &Path, packages: &[&str]) -> Result<()> {
    let conda = ["micromamba", "mamba", "conda"]
        .into_iter()
        .find(|name| answer(Command::new(name).arg("--version")).is_some())
        .context("none of micromamba, mamba and conda is installed")?;
    run(Command::new(conda)
        .args(["create", "--yes", "--quiet", "--prefix"])
        .arg(prefix)
        .args(["--override-channels", "--channel", "conda-forge"])
        .args(packages))
}
