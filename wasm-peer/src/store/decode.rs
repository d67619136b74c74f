//! Hands a stored JavaScript value to serde.
//!
//! `serde_wasm_bindgen::from_value` would do, but its errors quote the value at fault, and the code
//! that prints floats and escapes strings for them adds 12 KB to the peer.
//!
//! It reads what rows are made of: structs with named fields, lists, options, strings, numbers and
//! booleans.

use std::fmt;

use js_sys::{Array, Number, Reflect};
use serde::de::{
    self, Deserializer, IntoDeserializer, Visitor,
    value::{MapDeserializer, SeqDeserializer},
};
use wasm_bindgen::{JsCast, JsValue};

/// What `serde_wasm_bindgen::to_value` made of a row, or of a part of one.
pub(super) struct Stored(pub(super) JsValue);

/// A stored value does not have the shape of its row.
#[derive(Debug, thiserror::Error)]
#[error("this browser's storage holds something that the page cannot read")]
pub(super) struct Unreadable;

impl de::Error for Unreadable {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

impl<'de> Deserializer<'de> for Stored {
    type Error = Unreadable;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Unreadable> {
        let Self(value) = self;
        if let Some(text) = value.as_string() {
            visitor.visit_string(text)
        } else if let Some(number) = value.as_f64() {
            match Number::is_safe_integer(&value) {
                true => visitor.visit_i64(number as i64),
                false => visitor.visit_f64(number),
            }
        } else if let Some(flag) = value.as_bool() {
            visitor.visit_bool(flag)
        } else if let Some(items) = value.dyn_ref::<Array>() {
            visitor.visit_seq(SeqDeserializer::new(items.iter().map(Self)))
        } else {
            Err(Unreadable)
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Unreadable> {
        match self.0.is_null_or_undefined() {
            true => visitor.visit_none(),
            false => visitor.visit_some(self),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Unreadable> {
        if !self.0.is_object() {
            return Err(Unreadable);
        }
        visitor.visit_map(MapDeserializer::new(self.fields(fields)))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl Stored {
    /// Those of `names` that the object has, each with its value.
    fn fields(self, names: &'static [&'static str]) -> impl Iterator<Item = (&'static str, Self)> {
        names.iter().filter_map(move |&name| {
            let value = Reflect::get(&self.0, &name.into()).ok()?;
            (!value.is_undefined()).then_some((name, Self(value)))
        })
    }
}

impl IntoDeserializer<'_, Unreadable> for Stored {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
