//! What the threads of a run wrote. It is packed only when it is stored, which most runs never are.

use super::codec;
use super::error::Malformed;
use super::tokens::Cursor;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::borrow::Cow;
use std::sync::Arc;

/// What one thread wrote.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Stream {
    pub process: u32,
    #[serde(with = "serde_bytes")]
    pub names: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub events: Vec<u8>,
}

impl Stream {
    /// The names that are whole.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let mut cursor = Cursor::new(&self.names, 0);
        std::iter::from_fn(move || std::str::from_utf8(cursor.counted().ok()?).ok())
    }
}

#[derive(Clone, Debug)]
pub(super) enum Streams {
    Plain(Arc<Vec<Stream>>),
    Packed(Vec<u8>),
}

impl Streams {
    pub fn plain(&self) -> Result<Arc<Vec<Stream>>, Malformed> {
        match self {
            Streams::Plain(streams) => Ok(streams.clone()),
            Streams::Packed(bytes) => codec::decode(&codec::decompress(bytes)?).map(Arc::new),
        }
    }

    fn packed(&self) -> Cow<'_, [u8]> {
        match self {
            Streams::Plain(streams) => codec::compress(&codec::encode(&**streams)).into(),
            Streams::Packed(bytes) => bytes.into(),
        }
    }
}

impl PartialEq for Streams {
    fn eq(&self, other: &Streams) -> bool {
        self.packed() == other.packed()
    }
}

impl Serialize for Streams {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.packed())
    }
}

impl<'de> Deserialize<'de> for Streams {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Streams, D::Error> {
        serde_bytes::deserialize(deserializer).map(Streams::Packed)
    }
}
