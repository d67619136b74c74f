//! `test`, `lint` and `bench`.

use std::process::Command;

use anyhow::{Result, bail};
use feedex_toolchain::rust::{self, WASM_TARGET};
use feedex_toolchain::{answer, node, run};

use crate::browsers::BROWSERS;
use crate::workspace::Workspace;
use crate::{fuzz, hub, setup};

type Benchmark = fn(&Workspace) -> Result<()>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("size", |workspace| bench_in_browser(workspace, "size")),
    ("library", |workspace| bench_in_browser(workspace, "library")),
    ("simulator", bench_simulator),
    ("balance", bench_balance),
    ("picture", |workspace| bench_in_browser(workspace, "picture")),
    ("fetching", bench_fetching),
    ("gossipsub", |workspace| {
        run(&mut workspace.cargo(&["run", "--locked", "--package", "feedex-gossipsub"]))
    }),
    ("browsers", |workspace| bench_in_browser(workspace, "browsers")),
    ("neighbours", |workspace| bench_in_browser(workspace, "neighbours")),
];

pub(crate) fn test(workspace: &Workspace) -> Result<()> {
    setup::prepare(workspace)?;
    let browser_tests = playwright(workspace, "browser", &[])?;
    // Building may download, which the private network does not allow.
    run(&mut workspace.cargo(&["build", "--locked", "--workspace", "--bins", "--tests"]))?;
    let rust_tests = workspace.cargo(&["test", "--locked", "--workspace"]);
    run_privately(workspace, rust_tests)?;
    run_privately(workspace, browser_tests)
}

pub(crate) fn test_in_browsers(workspace: &Workspace, filter: &[&str]) -> Result<()> {
    setup::build_relay(workspace, &[])?;
    run_privately(workspace, playwright(workspace, "browser", filter)?)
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
        .args(["--target", WASM_TARGET, "--", "--deny", "warnings"]))
}

pub(crate) fn bench(workspace: &Workspace, wanted: Option<&str>) -> Result<()> {
    let names: Vec<_> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = wanted.filter(|name| !names.contains(name)) {
        bail!("`{unknown}` is not one of the benchmarks: {}", names.join(", "));
    }
    BENCHMARKS
        .iter()
        .filter(|(name, _)| wanted.is_none_or(|wanted| wanted == *name))
        .try_for_each(|(_, benchmark)| benchmark(workspace))
}

fn bench_simulator(workspace: &Workspace) -> Result<()> {
    run(workspace.cargo(&["run", "--locked", "--release", "--package", "feedex-sim"]).args([
        "--",
        "survey",
        "--charts",
        "docs/images",
    ]))
}

fn bench_balance(workspace: &Workspace) -> Result<()> {
    let instances = ["7-robots-103-hosts-0", "7-robots-103-hosts-1", "20-robots-1000-hosts-0"];
    run(workspace
        .cargo(&["run", "--locked", "--release", "--package", "feedex-sim"])
        .args(["--", "balance-survey"])
        .args(instances.map(|name| format!("tests/sim/instances/{name}.json"))))
}

fn bench_fetching(workspace: &Workspace) -> Result<()> {
    setup::build_relay(workspace, &["--release"])?;
    let mut command = playwright(workspace, "bench", &["fetching"])?;
    command.env("FEEDEX_BINARY", workspace.feedex("release"));
    run_privately(workspace, command)
}

/// Every profile embeds the same reader, so the quicker build will do.
fn bench_in_browser(workspace: &Workspace, name: &str) -> Result<()> {
    setup::build_relay(workspace, &[])?;
    run_privately(workspace, playwright(workspace, "bench", &[name])?)
}

/// The command that runs one of Playwright's projects, once all that it needs is installed.
fn playwright(workspace: &Workspace, project: &str, filter: &[&str]) -> Result<Command> {
    let tests = workspace.root.join("tests");
    node::install_packages(&tests)?;
    let mut command = node::script(&tests, "playwright");
    command.args(["test", &format!("--project={project}")]);
    command.args(filter);
    command.env("FEEDEX_BINARY", workspace.feedex("debug"));
    if project == "browser" {
        command.env("FEEDEX_PYTHON", hub::python(workspace)?);
    }
    for browser in BROWSERS {
        command.env(browser.setting, browser.provide(workspace)?);
    }
    Ok(command)
}

/// Runs `command` where it can reach no other machine, if the system allows that.
fn run_privately(workspace: &Workspace, mut command: Command) -> Result<()> {
    let script = workspace.root.join("tests/in-netns");
    if answer(Command::new(&script).arg("true")).is_none() {
        eprintln!("No private network can be made here, so this runs on the ordinary one");
        return run(&mut command);
    }
    let mut private = Command::new(script);
    private.arg(command.get_program()).args(command.get_args());
    // Lets a test name real addresses, which nothing there can reach.
    private.env("FEEDEX_PRIVATE_NETWORK", "true");
    private.current_dir(command.get_current_dir().unwrap_or(&workspace.root));
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => private.env(name, value),
            None => private.env_remove(name),
        };
    }
    run(&mut private)
}
