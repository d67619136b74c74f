//! What has arrived for the page's library, in order, until the page says that it has filed it.

use idb::KeyRange;
use js_sys::Array;

use super::{Arrival, INBOX, Store, transaction::Transaction};
use crate::error::Result;

impl Store {
    /// The oldest arrivals, each as an array of its number and itself.
    pub(crate) async fn arrivals(&self, limit: u32) -> Result<Array> {
        let range = KeyRange::lower_bound(&self.dismissed.get().into(), None)?;
        let arrivals = self.read(&[INBOX])?.all(INBOX, Some((range, limit))).await?;
        Ok(arrivals.iter().map(|(number, arrival)| Array::of2(number, arrival)).collect())
    }

    pub(crate) async fn dismiss(&self, upto: f64) -> Result<()> {
        let transaction = self.write(&[INBOX])?;
        let from = self.dismissed.get().min(upto);
        transaction.delete(INBOX, KeyRange::bound(&from.into(), &upto.into(), None, None)?)?;
        transaction.commit().await.map(|()| self.dismissed.set(upto))
    }
}

impl Transaction {
    pub(super) fn post(&self, arrival: &Arrival) -> Result<()> {
        self.store(INBOX)?.put(&serde_wasm_bindgen::to_value(arrival)?, None)?;
        Ok(())
    }
}
