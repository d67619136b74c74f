//! Keeping bundles, and what they say.

use feedex_protocol::{Bundle, ChainId, FeedAddress, FeedKey, Load, Number, Record, peer::Via};
use idb::KeyRange;
use js_sys::{Array, Uint8Array};
use wasm_bindgen::JsValue;

use super::{BUNDLES, FEEDS, LIBRARY, Store, rows};
use crate::error::{Error, Result};

impl Store {
    /// Keeps a verified bundle with its entries, all or nothing, and tells whether the
    /// subscriptions have changed.
    pub(crate) async fn keep(
        &self,
        address: &FeedAddress,
        bundle: &Bundle,
        via: Via,
    ) -> Result<bool> {
        let feed_key = FeedKey::new(address);
        // A record from a later release stays in its bundle, where that release can find it.
        let records: Vec<_> = bundle.records().flat_map(|sealed| feed_key.open(sealed)).collect();
        let (reference, fetched) = (bundle.reference(), bundle.header().fetched);
        let id = reference.chain.feed.to_string();

        let transaction = self.write(LIBRARY)?;
        let Some(mut feed) = transaction.feed(&id.as_str().into()).await? else {
            return Ok(false);
        };
        let bytes = Uint8Array::from(&bundle.to_bytes()[..]);
        transaction.put_raw(BUNDLES, &bundle_key(reference.chain, reference.number), &bytes)?;
        let signer = reference.chain.signer.to_string();
        let at = feed.chains.iter().position(|chain| chain.signer == signer).unwrap_or_else(|| {
            feed.chains.push(rows::Chain { signer, held: Vec::new() });
            feed.chains.len() - 1
        });
        feed.chains[at].insert(bundle.span());

        let mut moved = None;
        for record in records {
            match record {
                Record::Entry { entry, date } => {
                    feed.unread += transaction.put_entry(&id, *entry, date, fetched, via).await?;
                }
                // Bundles come in any order, and a feed that moved may since have moved back.
                _ if fetched.0 < feed.fetched => {}
                Record::Feed(info) => {
                    (feed.title, feed.home_page, feed.description) =
                        (info.title, info.home_page, info.description);
                    (feed.language, feed.icon, feed.fetched) =
                        (info.language, info.icon, fetched.0);
                }
                Record::Moved(to) => moved = Some(to).filter(|to| to != address),
            }
        }
        match &moved {
            Some(to) => transaction.relocate(&id, feed, to).await?,
            None => transaction.put(FEEDS, &id.into(), &feed)?,
        }
        transaction.commit().await.map(|()| moved.is_some())
    }

    pub(crate) async fn fill(&self, load: &mut Load) -> Result<()> {
        let (chain, span) = (load.chain(), load.span());
        let (after, upto) = (bundle_key(chain, span.after), bundle_key(chain, span.upto));
        // IndexedDB refuses a range that is empty, and a neighbour may well ask for one.
        let Ok(range) = KeyRange::bound(&after, &upto, Some(true), None) else {
            return Ok(());
        };
        let transaction = self.read(&[BUNDLES])?;
        let Some(mut cursor) = transaction.descend(BUNDLES, None, range.into()).await? else {
            return Ok(());
        };
        while let Some(bytes) = cursor.value()?
            && load.push(
                Bundle::from_bytes(&Uint8Array::from(bytes).to_vec()).map_err(Error::because)?,
            )
        {
            cursor.next(None).await?;
        }
        Ok(())
    }
}

fn bundle_key(chain: ChainId, number: Number) -> JsValue {
    Array::of3(
        &chain.feed.to_string().into(),
        &chain.signer.to_string().into(),
        &(number.0 as f64).into(),
    )
    .into()
}
