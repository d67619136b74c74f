//! Builds the reader: the peer with a nested cargo, its bindings with wasm-bindgen, and the page
//! with Vite. Doing it here is what lets a plain `cargo install` give a complete relay.

mod embed;

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use feedex_toolchain::rust::{self, WASM_TARGET};
use feedex_toolchain::{node, run};
use wasm_bindgen_cli_support::Bindgen;

const SOURCES: [&str; 12] = [
    "protocol/Cargo.toml",
    "protocol/src",
    "wasm-peer/Cargo.toml",
    "wasm-peer/src",
    "web/index.html",
    "web/lib.rs",
    "web/package-lock.json",
    "web/public",
    "web/src",
    "web/tsconfig.json",
    "web/tsconfig.worker.json",
    "web/vite.config.ts",
];

fn main() -> ExitCode {
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            for line in format!("{error:#}").lines() {
                println!("cargo::error={line}");
            }
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<()> {
    let web = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let workspace = web.parent().context("web/ is outside a workspace")?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for source in SOURCES {
        println!("cargo::rerun-if-changed=../{source}");
    }

    node::install_packages(&web)?;
    let wasm = compile_peer(workspace, target_folder(&out))?;

    let bindings = out.join("peer");
    Bindgen::new()
        .input_path(wasm)
        .out_name("peer")
        .web(true)?
        .omit_default_module_path(false)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(&bindings)?;

    let site = out.join("site");
    run(node::script(&web, "build")
        .arg("--outDir")
        .arg(&site)
        .env("FEEDEX_PEER", bindings.join("peer.js"))
        .env("NODE_ENV", "production"))?;
    Ok(fs::write(out.join("assets.rs"), embed::table(&site)?)?)
}

fn compile_peer(workspace: &Path, target: &Path) -> Result<PathBuf> {
    run(rust::wasm_cargo(workspace, target)?
        .args(["build", "--locked", "--package", "feedex-wasm-peer"])
        .args(["--profile", "wasm", "--target", WASM_TARGET]))?;
    Ok(rust::wasm_folder(target).join(WASM_TARGET).join("wasm/feedex_wasm_peer.wasm"))
}

/// The folder above `PROFILE/build/…/out`, so that every profile shares one build of the peer.
fn target_folder(out: &Path) -> &Path {
    let mut from_build = out.ancestors().skip_while(|dir| !dir.ends_with("build"));
    from_build.nth(2).unwrap_or(out)
}
