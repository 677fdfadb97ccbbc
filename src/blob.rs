//! Bytes that know their hash, so that they are cheap to clone, compare and use in a key.

use bytes::Bytes;

/// The hash is serialised too, so that what a worker made is never hashed again.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Blob {
    hash: blake3::Hash,
    bytes: Bytes,
}

impl Blob {
    pub fn new(bytes: impl Into<Bytes>) -> Blob {
        let bytes = bytes.into();
        Blob { hash: blake3::hash(&bytes), bytes }
    }

    pub fn hash(&self) -> blake3::Hash {
        self.hash
    }

    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }
}

impl PartialEq for Blob {
    fn eq(&self, other: &Blob) -> bool {
        self.hash == other.hash
    }
}

impl Eq for Blob {}

/// A hash of this build and of everything in `inputs`.
pub fn key(inputs: &impl serde::Serialize) -> blake3::Hash {
    blake3::hash(&encode(&(crate::BUILD, inputs)))
}

pub fn encode(value: &impl serde::Serialize) -> Vec<u8> {
    // Most values fit in this, and so are not moved as they grow.
    postcard::serialize_with_flavor(value, Vec::with_capacity(256)).expect("our types are all serialisable")
}
