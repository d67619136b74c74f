//! `test` and `lint`.

use std::process::Command;

use anyhow::Result;
use feedex_toolchain::rust::{self, WASM_TARGET};
use feedex_toolchain::{node, run};

use crate::playwright::{playwright, run_privately};
use crate::workspace::Workspace;
use crate::{fuzz, postgres, python, setup};

pub(crate) fn test(workspace: &Workspace) -> Result<()> {
    setup::prepare(workspace)?;
    let browser_tests = browser_tests(workspace, &[])?;
    // Building may download, which the private network does not allow.
    run(&mut workspace.cargo(&["build", "--locked", "--workspace", "--bins", "--tests"]))?;
    let rust_tests = workspace.cargo(&["test", "--locked", "--workspace"]);
    run_privately(workspace, rust_tests)?;
    run_privately(workspace, browser_tests)
}

pub(crate) fn test_in_browsers(workspace: &Workspace, filter: &[&str]) -> Result<()> {
    setup::build_relay(workspace, &[])?;
    run_privately(workspace, browser_tests(workspace, filter)?)
}

pub(crate) fn lint(workspace: &Workspace) -> Result<()> {
    setup::prepare(workspace)?;
    run(&mut workspace.cargo(&["fmt", "--all", "--check"]))?;
    run(&mut node::script(&workspace.root.join("web"), "lint"))?;
    run(workspace
        .cargo(&["clippy", "--locked", "--workspace", "--all-targets"])
        .args(["--", "--deny", "warnings"]))?;
    run(&mut workspace.cargo(&["fmt", "--manifest-path", fuzz::MANIFEST, "--check"]))?;
    // Without its default feature, libFuzzer's C++ is not compiled.
    run(workspace
        .cargo(&["clippy", "--locked", "--manifest-path", fuzz::MANIFEST, "--no-default-features"])
        .arg("--target-dir")
        .arg(&workspace.target)
        .args(["--", "--deny", "warnings"]))?;
    run(rust::wasm_cargo(&workspace.root, &workspace.target)?
        .args(["clippy", "--locked", "--package", "feedex-wasm-peer"])
        .args(["--package", "feedex-wasm-direct"])
        .args(["--target", WASM_TARGET, "--", "--deny", "warnings"]))
}

fn browser_tests(workspace: &Workspace, filter: &[&str]) -> Result<Command> {
    let mut command = playwright(workspace, "browser", filter)?;
    command.env("FEEDEX_PYTHON", python::provide(workspace, "hub")?);
    command.env("FEEDEX_SCHEMATHESIS", python::provide(workspace, "schemathesis")?);
    command.env("FEEDEX_WARCIO", python::provide(workspace, "warcio")?);
    command.env(postgres::SETTING, postgres::programs(workspace)?);
    Ok(command)
}
