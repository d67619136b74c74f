//! Failures, as sentences for the reader.

use wasm_bindgen::{JsCast, JsError, JsValue};
use web_sys::DomException;

/// Why a call failed. It reaches the page as an `Error`.
#[derive(Debug)]
pub struct Error(pub(crate) String);

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Makes a sentence of an error's clause.
    pub(crate) fn because(cause: impl std::fmt::Display) -> Self {
        let mut text = format!("{cause}.");
        text.get_mut(..1).map(str::make_ascii_uppercase);
        Self(text)
    }
}

impl From<JsValue> for Error {
    fn from(value: JsValue) -> Self {
        match value.dyn_ref::<DomException>() {
            Some(error) if error.name() == "QuotaExceededError" => {
                Self::because("this browser's storage is full, so new entries must wait")
            }
            _ => Self(js_sys::Object::from(value).to_string().into()),
        }
    }
}

impl From<idb::Error> for Error {
    fn from(error: idb::Error) -> Self {
        match error {
            idb::Error::DomException(error) => JsValue::from(error).into(),
            idb::Error::IndexedDbNotFound(_) | idb::Error::IndexedDbOpenFailed(_) => {
                Self::because("this browser does not let the page store anything")
            }
            // The rest are misuse, or a database that was closed under us.
            _ => Self::because("this browser's storage failed. Reload the page"),
        }
    }
}

impl From<serde_wasm_bindgen::Error> for Error {
    fn from(error: serde_wasm_bindgen::Error) -> Self {
        JsValue::from(error).into()
    }
}

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        JsError::new(&error.0).into()
    }
}
