//! Installs the third-party Python programs that tests and benchmarks run.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use feedex_toolchain::run;

use crate::workspace::Workspace;

/// A Python that has the packages of `tests/NAME/requirements.txt`.
pub(crate) fn provide(workspace: &Workspace, name: &str) -> Result<PathBuf> {
    let requirements = workspace.root.join("tests").join(name).join("requirements.txt");
    let folder = workspace.root.join(".tools").join(name);
    let python = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    let (wanted, installed) = (fs::read(&requirements)?, folder.join("installed.txt"));
    if !fs::read(&installed).is_ok_and(|installed| installed == wanted) {
        run(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&folder))
            .context("the tests need Python 3 with venv (on Debian: python3-venv)")?;
        run(Command::new(&python)
            .args(["-m", "pip", "install", "--quiet", "-r"])
            .arg(requirements))?;
        fs::write(installed, wanted)?;
    }
    Ok(python)
}
