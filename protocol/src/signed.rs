//! Ed25519 signatures over encoded statements.
//!
//! A signed statement keeps the bytes that were signed, so a peer can check and forward one that
//! holds fields from a later release.

use std::fmt;

use ed25519_dalek::{Signer, SigningKey, VerifyingKey};
use minicbor::{Decode, Decoder, Encode, Encoder, decode, encode};

use crate::{PublicKey, Signature, wire::to_cbor};

/// An Ed25519 private key.
#[derive(Clone)]
pub struct SecretKey(SigningKey);

impl SecretKey {
    /// The key for a seed, which must come from a secure source of randomness.
    pub fn from_seed(seed: [u8; 32]) -> Self {
        Self(SigningKey::from_bytes(&seed))
    }

    /// The public half.
    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key().to_bytes())
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SecretKey({:?})", self.public())
    }
}

/// Something that can be signed, and that names who signs it.
pub trait Statement: Encode<()> + for<'b> Decode<'b, ()> {
    /// Signed along with the statement, so that one kind cannot pass for another.
    const PURPOSE: &'static str;

    /// The key that must have signed it.
    fn author(&self) -> PublicKey;
}

/// A statement with a signature that is not yet known to be good.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Signed<T> {
    statement: T,
    bytes: Vec<u8>,
    signature: Signature,
}

impl<T: Statement> Signed<T> {
    /// Signs `statement` with its author's key.
    pub fn new(statement: T, key: &SecretKey) -> Self {
        let bytes = to_cbor(&statement);
        let signature = Signature(key.0.sign(&preimage(T::PURPOSE, &bytes)).to_bytes());
        Self { statement, bytes, signature }
    }

    /// The statement, if its author signed it. Whether to believe the author is up to the caller.
    pub fn verify(&self) -> Option<&T> {
        let preimage = preimage(T::PURPOSE, &self.bytes);
        verify(self.statement.author(), &preimage, &self.signature).then_some(&self.statement)
    }

    /// What the statement claims.
    pub fn unverified(&self) -> &T {
        &self.statement
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

fn preimage(purpose: &str, bytes: &[u8]) -> Vec<u8> {
    [purpose.as_bytes(), &[0], bytes].concat()
}

fn verify(key: PublicKey, preimage: &[u8], signature: &Signature) -> bool {
    let signature = ed25519_dalek::Signature::from_bytes(&signature.0);
    VerifyingKey::from_bytes(&key.0)
        .is_ok_and(|key| key.verify_strict(preimage, &signature).is_ok())
}

impl<C, T> Encode<C> for Signed<T> {
    fn encode<W: encode::Write>(
        &self,
        e: &mut Encoder<W>,
        _: &mut C,
    ) -> Result<(), encode::Error<W::Error>> {
        e.array(2)?.bytes(&self.bytes)?.encode(self.signature)?.ok()
    }
}

impl<'b, C, T: Statement> Decode<'b, C> for Signed<T> {
    fn decode(d: &mut Decoder<'b>, _: &mut C) -> Result<Self, decode::Error> {
        if d.array()? != Some(2) {
            return Err(decode::Error::message("expected a statement and its signature"));
        }
        let bytes = d.bytes()?;
        Ok(Self {
            statement: minicbor::decode(bytes)?,
            bytes: bytes.to_vec(),
            signature: d.decode()?,
        })
    }
}
