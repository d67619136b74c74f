//! Finds the browsers that the tests drive, and installs one that is missing.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use feedex_toolchain::{answer, node, run};

use crate::setup::{apt_install, conda_install};
use crate::workspace::Workspace;

pub(crate) const BROWSERS: [Browser; 2] = [
    Browser {
        name: "chromium",
        setting: "FEEDEX_CHROMIUM",
        programs: &["chromium", "chromium-browser", "google-chrome"],
        debian: "chromium",
        conda: None,
    },
    Browser {
        name: "firefox",
        setting: "FEEDEX_FIREFOX",
        programs: &["firefox-esr", "firefox"],
        debian: "firefox-esr",
        conda: Some("firefox"),
    },
];

pub(crate) struct Browser {
    /// As Playwright calls it.
    name: &'static str,
    /// The variable that holds its path, from the user and for the tests.
    pub(crate) setting: &'static str,
    programs: &'static [&'static str],
    debian: &'static str,
    conda: Option<&'static str>,
}

impl Browser {
    /// The browser's program. The tests' npm packages must be installed already.
    pub(crate) fn provide(&self, workspace: &Workspace) -> Result<PathBuf> {
        if let Some(path) = env::var_os(self.setting).map(PathBuf::from) {
            ensure!(path.is_file(), "{} names no file: {path:?}", self.setting);
            return Ok(std::path::absolute(path)?);
        }
        if let Some(path) = self.find(workspace) {
            return Ok(path);
        }
        eprintln!("Installing {}", self.name);
        for install in [Self::by_apt, Self::by_playwright, Self::by_conda] {
            if let Err(error) = install(self, workspace) {
                eprintln!("{error:#}");
            } else if let Some(path) = self.find(workspace) {
                return Ok(path);
            }
        }
        bail!(
            "{} is missing. Install it (on Debian: sudo apt-get install {}), or set {} to its path",
            self.name,
            self.debian,
            self.setting
        )
    }

    fn find(&self, workspace: &Workspace) -> Option<PathBuf> {
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = env::split_paths(&path).chain([self.conda_prefix(workspace).join("bin")]);
        folders
            .flat_map(|folder| self.programs.iter().map(move |name| folder.join(name)))
            .find(|program| runs(program))
            .or_else(|| self.playwright_path(workspace).filter(|path| runs(path)))
    }

    fn playwright_path(&self, workspace: &Workspace) -> Option<PathBuf> {
        let path = format!("require('@playwright/test').{}.executablePath()", self.name);
        let mut node = Command::new("node");
        node.args(["--print", &path]);
        answer(node.current_dir(workspace.root.join("tests"))).map(PathBuf::from)
    }

    fn conda_prefix(&self, workspace: &Workspace) -> PathBuf {
        workspace.root.join(".tools").join(self.name)
    }

    fn by_apt(&self, _: &Workspace) -> Result<()> {
        apt_install(self.debian)
    }

    fn by_playwright(&self, workspace: &Workspace) -> Result<()> {
        run(node::script(&workspace.root.join("tests"), "playwright").args(["install", self.name]))
    }

    fn by_conda(&self, workspace: &Workspace) -> Result<()> {
        let package = self.conda.context("conda-forge does not have it")?;
        conda_install(&self.conda_prefix(workspace), &[package])
    }
}

/// Ubuntu ships placeholders that only say how to install a snap, so existing is not enough.
fn runs(program: &Path) -> bool {
    answer(Command::new(program).arg("--version")).is_some()
}
