//! The API that a widget sees. `api.d.ts` documents it.

use std::rc::Rc;

use js_sys::Function;
use wasm_bindgen::prelude::*;

use crate::{
    browser,
    error::{Error, Result},
    node::{self, Relays},
    tabs::{Status, Tabs},
};

/// A peer that lasts as long as its page and stores nothing.
#[wasm_bindgen(skip_typescript)]
pub struct Visitor(Rc<Tabs>);

#[wasm_bindgen]
#[expect(missing_docs, reason = "api.d.ts has them")]
impl Visitor {
    #[wasm_bindgen(skip_typescript)]
    pub fn open(relay: &JsValue, on_change: Function, dial: Option<Function>) -> Result<Visitor> {
        let tabs = Tabs::new(None, on_change, &Status::default())?;
        node::start(Relays::new(relay, dial), None, tabs.clone(), false);
        Ok(Self(tabs))
    }

    #[wasm_bindgen(skip_typescript)]
    pub fn follow(&self, address: &str) -> Result<()> {
        let address = browser::parse_address(address).map_err(Error::because)?;
        self.0.node.get().ok_or(Error::because("the peer has yet to start"))?.visit(address);
        Ok(())
    }

    #[wasm_bindgen(skip_typescript)]
    pub fn status(&self) -> JsValue {
        self.0.status()
    }
}
