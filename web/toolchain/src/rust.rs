//! Finds a Rust toolchain that can build for the browser.
//!
//! The running toolchain comes first. Where rustup cannot give it the wasm target, `xtask` puts a
//! second one in `.tools/rust`, which is used for wasm alone.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};

use crate::answer;

/// The target that the peer is built for.
pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

/// The conda-forge packages that make up a toolchain with the wasm target.
pub const CONDA_PACKAGES: [&str; 2] = ["rust=1.96.0", "rust-std-wasm32-unknown-unknown=1.96.0"];

/// Settings that an outer cargo hands down for the host, and that are wrong for wasm.
const HOST_SETTINGS: [&str; 6] = [
    "CARGO_ENCODED_RUSTFLAGS",
    "CLIPPY_ARGS",
    "RUSTC",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUSTC_WRAPPER",
    "RUSTFLAGS",
];

/// Where the second toolchain goes.
pub fn spare_toolchain(workspace: &Path) -> PathBuf {
    workspace.join(".tools/rust")
}

/// The running toolchain's cargo, started in `workspace`.
pub fn cargo(workspace: &Path) -> Command {
    let program = env::var_os("CARGO").unwrap_or_else(|| "cargo".into());
    nested_cargo(program, workspace)
}

/// A cargo that has the wasm target, and that builds in a folder of its own under `target`.
///
/// The folder is separate because an outer cargo holds the lock on its own while this one runs.
pub fn wasm_cargo(workspace: &Path, target: &Path) -> Result<Command> {
    let spare = spare_toolchain(workspace).join("bin");
    let mut command = if has_wasm_target(Path::new("rustc")) {
        cargo(workspace)
    } else if has_wasm_target(&spare.join("rustc")) {
        let mut command = nested_cargo(spare.join("cargo").into(), workspace);
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = [spare].into_iter().chain(env::split_paths(&inherited));
        command.env("PATH", env::join_paths(path)?);
        command
    } else {
        bail!(
            "Rust's {WASM_TARGET} target is missing. Add it with:\n\n    \
             rustup target add {WASM_TARGET}\n\n\
             Where rustup cannot, take a toolchain from conda-forge:\n\n    \
             micromamba create -y -p ~/rust-wasm -c conda-forge {}\n    \
             export PATH=~/rust-wasm/bin:$PATH\n",
            CONDA_PACKAGES.join(" ")
        );
    };
    for name in HOST_SETTINGS {
        command.env_remove(name);
    }
    command.env("CARGO_TARGET_DIR", wasm_folder(target));
    command.env("CARGO_BUILD_BUILD_DIR", wasm_folder(target));
    Ok(command)
}

/// The target folder of [`wasm_cargo`].
pub fn wasm_folder(target: &Path) -> PathBuf {
    target.join("wasm-peer")
}

fn nested_cargo(program: OsString, workspace: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(workspace);
    // Some build scripts watch these, and would rerun whenever the calling package differs.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(&name);
        }
    }
    command
}

fn has_wasm_target(rustc: &Path) -> bool {
    answer(Command::new(rustc).args(["--print", "target-libdir", "--target", WASM_TARGET]))
        .is_some_and(|folder| Path::new(&folder).is_dir())
}
