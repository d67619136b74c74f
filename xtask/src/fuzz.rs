//! `fuzz`: runs the target in `protocol/fuzz`, seeded with one message of each kind.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use feedex_toolchain::{answer, run};

use crate::workspace::Workspace;

pub(crate) const MANIFEST: &str = "protocol/fuzz/Cargo.toml";
const SEEDS: &str = "protocol/tests/protocol/version-1.hex";
/// What the target takes for the end of one message and the start of the next.
const SEPARATOR: &[u8] = b"||||";

pub(crate) fn fuzz(workspace: &Workspace, seconds: &str) -> Result<()> {
    // libFuzzer takes zero to mean for ever.
    let seconds: std::num::NonZeroU32 =
        seconds.parse().with_context(|| format!("`{seconds}` is not a number of seconds"))?;
    if answer(&mut workspace.cargo(&["fuzz", "--version"])).is_none() {
        run(&mut workspace.cargo(&["install", "--locked", "--debug", "cargo-fuzz"]))?;
    }
    let target = workspace.target.join("fuzz");
    let corpus = target.join("corpus");
    seed(&workspace.root.join(SEEDS), &corpus)?;
    // The protocol has no unsafe code, and a sanitiser would need a nightly toolchain.
    run(workspace
        .cargo(&["fuzz", "run", "--fuzz-dir", "protocol/fuzz", "--sanitizer", "none"])
        .args(["--codegen-units", "16", "--target-dir"])
        .args([&target, Path::new("wire"), &corpus])
        .args(["--", "-print_final_stats=1", "-timeout=30"])
        .arg(format!("-max_total_time={seconds}")))
}

/// Writes each message, and each followed by the next.
fn seed(hex: &Path, corpus: &Path) -> Result<()> {
    let lines = fs::read_to_string(hex)?;
    let messages: Vec<_> =
        lines.lines().map(base16ct::lower::decode_vec).collect::<Result<_, _>>()?;
    let pairs = messages.windows(2).map(|pair| pair.join(SEPARATOR));
    fs::create_dir_all(corpus)?;
    for (number, seed) in messages.iter().cloned().chain(pairs).enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed)?;
    }
    Ok(())
}
