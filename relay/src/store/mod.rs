//! The data folder: one SQLite database, with one connection that writes and one that reads.
//!
//! All that comes of one fetch is written in one transaction, before any tab hears of it. So a
//! relay that is killed at any moment has either all of a fetch or none.

mod activity;
mod bundles;
mod entries;
mod feeds;
mod listings;
mod media;
mod retention;
mod search;

use std::{
    fs::{DirBuilder, File},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, TransactionBehavior};
use tokio::sync::{Mutex, Notify};

pub(crate) use self::{
    entries::Known,
    feeds::{FeedRow, Lease, Validators, Wish},
    listings::Ground,
    media::Icon,
    search::Listed,
};

/// Each runs once, in order. A released one never changes.
const MIGRATIONS: &[&str] =
    &[include_str!("migrations/1.sql"), feedex_directory::SCHEMA, include_str!("migrations/3.sql")];

#[derive(Clone)]
pub(crate) struct Store {
    writer: Arc<Mutex<Connection>>,
    reader: Arc<Mutex<Connection>>,
    written: Arc<Notify>,
    /// Two relays on one folder would sign different bundles with one key.
    _lock: Arc<File>,
}

/// A transaction. The other modules here add its queries.
pub(crate) struct Db<'a>(&'a Connection);

impl Store {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let path = create(folder)?;
        let lock = File::create(folder.join("lock"))?;
        lock.try_lock().context("another relay is using it")?;
        let mut writer = connect(&path)?;
        migrate(&mut writer)?;
        Ok(Self {
            writer: Arc::new(Mutex::new(writer)),
            reader: Arc::new(Mutex::new(connect(&path)?)),
            written: Arc::default(),
            _lock: Arc::new(lock),
        })
    }

    /// [`Db::seed`] for a folder that a relay may be using, and that is therefore not upgraded.
    pub(crate) fn seed_in(folder: &Path, name: &str) -> Result<[u8; 32]> {
        let mut connection = connect(&create(folder)?)?;
        if version(&connection)? == 0 {
            migrate(&mut connection)?;
        }
        Db(&connection).seed(name)
    }

    pub(crate) async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        transact(&self.reader, TransactionBehavior::Deferred, work).await
    }

    pub(crate) async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        transact(&self.writer, TransactionBehavior::Immediate, work)
            .await
            .inspect(|_| self.written.notify_one())
    }

    /// Waits for a write since this last returned. There may be only one caller.
    pub(crate) async fn written(&self) {
        self.written.notified().await;
    }
}

impl Db<'_> {
    /// The seed of the named key, which is made if there is none.
    pub(crate) fn seed(&self, name: &str) -> Result<[u8; 32]> {
        self.0.execute(
            "INSERT OR IGNORE INTO keys VALUES (?, ?)",
            (name, rand::random::<[u8; 32]>()),
        )?;
        Ok(self.0.query_row("SELECT seed FROM keys WHERE name = ?", [name], |row| row.get(0))?)
    }
}

async fn transact<T: Send + 'static>(
    connection: &Arc<Mutex<Connection>>,
    behavior: TransactionBehavior,
    work: impl FnOnce(&Db) -> Result<T> + Send + 'static,
) -> Result<T> {
    let mut connection = connection.clone().lock_owned().await;
    tokio::task::spawn_blocking(move || {
        let transaction = connection.transaction_with_behavior(behavior)?;
        let result = work(&Db(&transaction))?;
        transaction.commit()?;
        Ok(result)
    })
    .await?
}

/// Makes the folder and the database's file, if they are missing, and gives the file's path.
fn create(folder: &Path) -> Result<PathBuf> {
    let mut builder = DirBuilder::new();
    let mut file = File::options();
    // The database holds keys, and addresses with secrets in them. The folder may exist
    // already, so the file is private too, and SQLite gives its journal the same mode.
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    }
    builder.recursive(true).create(folder)?;
    let path = folder.join("feedex.sqlite");
    file.append(true).create(true).open(&path)?;
    Ok(path)
}

fn connect(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path)?;
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")?;
    connection.set_prepared_statement_cache_capacity(64);
    Ok(connection)
}

fn version(connection: &Connection) -> Result<u32> {
    Ok(connection.pragma_query_value(None, "user_version", |row| row.get(0))?)
}

fn migrate(connection: &mut Connection) -> Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let version = version(&transaction)?;
    ensure!(
        version as usize <= MIGRATIONS.len(),
        "a later release wrote it (format {version}, and this one reads up to {})",
        MIGRATIONS.len()
    );
    for (version, sql) in (1_u32..).zip(MIGRATIONS).skip(version as usize) {
        transaction.execute_batch(sql)?;
        transaction.pragma_update(None, "user_version", version)?;
    }
    Ok(transaction.commit()?)
}
