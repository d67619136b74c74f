//! Copies of the database, made and put back while a relay runs.

use std::{fs::File, path::Path};

use anyhow::{Context, Result, ensure};
use rusqlite::{
    Connection, OpenFlags,
    backup::{Backup, StepResult},
};
use tempfile::NamedTempFile;

use super::{Maintenance, connect, folder, migrate, version};

/// Writes the database in the folder `data`, as it is at one moment, to `file`. An earlier file of
/// that name is replaced only by a whole one.
pub fn back_up(data: &Path, file: &Path) -> Result<()> {
    let source = connect(&folder::existing(data)?)?;
    let file = std::path::absolute(file)?;
    let parent = file.parent().context("it is not a file's name")?;
    ensure!(
        parent.canonicalize()? != data.canonicalize()?,
        "a backup belongs outside the data folder"
    );
    let draft = NamedTempFile::new_in(parent)?;
    source.execute("VACUUM INTO ?", [draft.path().to_str().context("its path is not UTF-8")?])?;
    draft.as_file().sync_all()?;
    draft.persist(file)?;
    Ok(())
}

/// Puts a backup in place of the database in the folder `data`, in one transaction. A running relay
/// stops for that moment. Keys that have been replaced and tokens that have been made or revoked
/// since stay as they are.
pub fn restore(data: &Path, file: &Path) -> Result<()> {
    File::open(file)?;
    let backup = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    check(&backup).context("it is not a whole backup of a relay")?;
    let path = folder::create(data)?;
    let file = NamedTempFile::new_in(data)?;
    let mut draft = Connection::open(file.path())?;
    copy(&backup, &mut draft)?;
    migrate(&mut draft)?;

    let _maintenance = Maintenance::begin(data)?;
    let unreadable = || format!("{} is damaged; move it away first", path.display());
    let mut present = connect(&path).with_context(unreadable)?;
    migrate(&mut present).with_context(unreadable)?;
    draft.execute("ATTACH ? AS present", [path.to_str().context("--data is not UTF-8")?])?;
    draft.execute_batch(
        "REPLACE INTO keys SELECT * FROM present.keys k
            WHERE replaced > ifnull((SELECT replaced FROM main.keys WHERE name = k.name), 0);
         REPLACE INTO tokens SELECT * FROM present.tokens
            WHERE revoked OR digest NOT IN (SELECT digest FROM main.tokens);
         DETACH present;",
    )?;
    copy(&draft, &mut present)
}

fn check(backup: &Connection) -> Result<()> {
    let verdict: String = backup.pragma_query_value(None, "quick_check", |row| row.get(0))?;
    ensure!(verdict == "ok", "{verdict}");
    let is_ours = backup.table_exists(None, "keys")? && backup.table_exists(None, "bundles")?;
    ensure!(version(backup)? > 0 && is_ours, "it lacks a relay's tables");
    Ok(())
}

fn copy(from: &Connection, to: &mut Connection) -> Result<()> {
    let step = Backup::new(from, to)?.step(-1)?;
    ensure!(step == StepResult::Done, "another program is writing to the database");
    Ok(())
}
