//! Finds the PostgreSQL server that the cluster's tests start, and installs one if there is none.

use std::env;
use std::fs;
use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::setup::{apt_install, conda_install};
use crate::workspace::Workspace;

pub(crate) const SETTING: &str = "FEEDEX_POSTGRES";
const PROGRAMS: [&str; 3] = ["initdb", "postgres", "psql"];

/// The folder that holds all of [`PROGRAMS`].
pub(crate) fn programs(workspace: &Workspace) -> Result<PathBuf> {
    let prefix = workspace.root.join(".tools/postgres");
    let find = || {
        let path = env::var_os(SETTING).or_else(|| env::var_os("PATH")).unwrap_or_default();
        // Debian keeps the server's programs off the path.
        let debian = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let installs = debian.map(|version| version.path()).chain([prefix.clone()]);
        (env::split_paths(&path).chain(installs.map(|install| install.join("bin"))))
            .find(|folder| PROGRAMS.iter().all(|name| folder.join(name).is_file()))
    };
    if find().is_none() {
        eprintln!("Installing PostgreSQL");
        let installed =
            apt_install("postgresql").or_else(|_| conda_install(&prefix, &["postgresql"]));
        installed.unwrap_or_else(|error| eprintln!("{error:#}"));
    }
    match find() {
        Some(folder) => Ok(folder),
        None => bail!(
            "PostgreSQL is missing. Install it (on Debian: sudo apt-get install postgresql), \
             or set {SETTING} to the folder that holds initdb"
        ),
    }
}
