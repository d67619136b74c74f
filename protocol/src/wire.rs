//! The envelope of everything sent or stored: a version byte, then CBOR.
//!
//! Fields and variants are numbered. A decoder skips fields that it does not know and reports a
//! variant that it does not know as [`WireError::Unknown`], so both can be added within a version.

use std::convert::Infallible;

use minicbor::{Decode, Decoder, Encode, encode::Write};

use crate::limits;

/// The version that this release writes and reads.
pub const VERSION: u8 = 1;

/// Why some bytes could not be decoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum WireError {
    /// They are over [`limits::MESSAGE_BYTES`].
    #[error("larger than {} bytes", limits::MESSAGE_BYTES)]
    TooLarge,
    /// They begin with another version.
    #[error("format version {0}, where {VERSION} was expected")]
    Version(u8),
    /// They are of a kind that a later release added, and are safe to ignore.
    #[error("of an unknown kind")]
    Unknown,
    /// They are not what they should be.
    #[error("malformed")]
    Malformed,
}

pub(crate) fn encode(value: &impl Encode<()>) -> Vec<u8> {
    let mut bytes = vec![VERSION];
    write(value, &mut bytes);
    bytes
}

pub(crate) fn encoded_len(value: &impl Encode<()>) -> usize {
    let mut counter = Counter(1);
    write(value, &mut counter);
    counter.0
}

pub(crate) fn decode<'b, T: Decode<'b, ()>>(bytes: &'b [u8]) -> Result<T, WireError> {
    if bytes.len() > limits::MESSAGE_BYTES {
        return Err(WireError::TooLarge);
    }
    let (&version, cbor) = bytes.split_first().ok_or(WireError::Malformed)?;
    if version != VERSION {
        return Err(WireError::Version(version));
    }
    let mut decoder = Decoder::new(cbor);
    match decoder.decode() {
        Ok(value) if decoder.position() == cbor.len() => Ok(value),
        Err(error) if error.is_unknown_variant() => Err(WireError::Unknown),
        _ => Err(WireError::Malformed),
    }
}

/// CBOR with no version byte, for what travels inside an envelope.
pub(crate) fn to_cbor(value: &impl Encode<()>) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(value, &mut bytes);
    bytes
}

fn write(value: &impl Encode<()>, out: &mut impl Write<Error = Infallible>) {
    assert!(minicbor::encode(value, out).is_ok(), "no encoder of ours fails of itself");
}

struct Counter(usize);

impl Write for Counter {
    type Error = Infallible;

    fn write_all(&mut self, bytes: &[u8]) -> Result<(), Infallible> {
        self.0 += bytes.len();
        Ok(())
    }
}
