//! The peer's IndexedDB database. `docs/architecture.md` lists what is in it.

mod arrival;
mod bundles;
mod decode;
mod inbox;
mod rows;
mod settings;
mod subscriptions;
mod transaction;

use std::cell::Cell;

use idb::{Database, DatabaseEvent, Factory, ObjectStoreParams};

pub(crate) use self::{
    arrival::{Arrival, Origin},
    subscriptions::{Followed, Progress},
};
use crate::error::{Error, Result};

const NAME: &str = "feedex";

const SETTINGS: &str = "settings";
const SUBSCRIPTIONS: &str = "subscriptions";
const FEEDS: &str = "feeds";
const BUNDLES: &str = "bundles";
const INBOX: &str = "inbox";

/// Every store that holds something of a feed.
const FEED_STORES: &[&str] = &[SUBSCRIPTIONS, FEEDS, BUNDLES, INBOX];

type Migration = fn(&Database) -> Result<(), idb::Error>;

/// Each runs once, in order, and the database's version is their count. A released one never changes.
const MIGRATIONS: &[Migration] = &[create_stores];

pub(crate) struct Store {
    database: Database,
    /// The last arrival that this tab dismissed. Chromium is slow to pass over deleted keys.
    dismissed: Cell<f64>,
}

impl Store {
    pub(crate) async fn open() -> Result<Self> {
        let mut request = Factory::new()?.open(NAME, Some(MIGRATIONS.len() as u32))?;
        request.on_upgrade_needed(|event| {
            let migrate = || {
                let database = event.database()?;
                MIGRATIONS
                    .iter()
                    .skip(event.old_version()? as usize)
                    .try_for_each(|step| step(&database))
            };
            // Throwing aborts the upgrade, which leaves the database as it was.
            if let Err(error) = migrate() {
                wasm_bindgen::throw_val(Error::from(error).into());
            }
        });
        let mut database = request.await?;
        // Gives way to a tab with a later release, whose upgrade would otherwise wait for ever.
        database.on_version_change(|event| drop(event.database().map(|database| database.close())));
        Ok(Self { database, dismissed: Cell::default() })
    }
}

fn create_stores(database: &Database) -> Result<(), idb::Error> {
    for name in [SETTINGS, SUBSCRIPTIONS, FEEDS, BUNDLES] {
        database.create_object_store(name, Default::default())?;
    }
    let mut numbered = ObjectStoreParams::new();
    numbered.auto_increment(true);
    database.create_object_store(INBOX, numbered)?;
    Ok(())
}
