//! An evaluation key that also has the compression keys, which tables need.

use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use tfhe::named::Named;
use tfhe::{CompressedServerKey, ServerKey};
use torusdrive_files::{Kind, open_stock, stock_name, write_stock};
use torusdrive_protocol::DataId;
use torusdrive_tfhe_io::{self as tfhe_io, CompressionKeys, Expanded};
use zerocopy::IntoBytes;

use super::{MAX_SERVER_KEY_BYTES, Stock};
use crate::bkntt::Transformed;
use crate::{Error, EvaluationKey, SecretKey, TableOwner};

impl EvaluationKey {
    /// Makes a `CompressedServerKey` with compression keys, and writes it as tfhe-rs does.
    pub fn generate_for_tables(secret: &SecretKey, path: impl AsRef<Path>) -> Result<Self, Error> {
        let client = secret.table_client()?;
        write_stock(path.as_ref(), Kind::EvaluationKey, |file| {
            client.write_table_key(secret.key_tag().0, file)
        })?;
        Self::open_for_tables(path)
    }

    /// Reads such a key's file. A key without compression keys is [`Error::NoTableKey`].
    pub fn open_for_tables(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let (file, bytes) = open_stock(path, MAX_SERVER_KEY_BYTES)?;
        let read = match stock_name(path).as_deref() {
            Some(CompressedServerKey::NAME) => CompressionKeys::read(&mut BufReader::new(file), bytes),
            Some(ServerKey::NAME) => Err(tfhe_io::Error::Fourier),
            _ => Err(tfhe_io::Error::NoCompression),
        };
        read.map(Self::with_compression).map_err(|cause| match cause {
            tfhe_io::Error::NoCompression => Error::NoTableKey(path.into()),
            _ => Error::in_file(path, cause),
        })
    }

    /// What its tables record of it, if it is a key for tables.
    pub fn table_owner(&self) -> Option<TableOwner> {
        TableOwner::new(self.key_set, self.key_tag, self.compression.as_ref()?.zeros.as_bytes().to_vec()).ok()
    }

    /// It is empty unless this is a key for tables.
    pub(super) fn compression_register(&self, data_id: DataId) -> Box<dyn Read + Send> {
        let Some((keys, owner)) = self.compression.as_ref().zip(self.table_owner()) else {
            return Box::new(io::empty());
        };
        let (set, reader) = (owner.compression(), |words: &[u64]| Cursor::new(words.as_bytes().to_vec()));
        match data_id {
            DataId::UNPACKNTT => Box::new(Transformed::new(reader(&keys.unpack), set, set.bkntt_words())),
            _ => Box::new(reader(&keys.pack)),
        }
    }

    fn with_compression((key, compression): (Expanded, CompressionKeys)) -> Self {
        Self { compression: Some(compression.into()), ..Self::of_stock(Stock::new(key), None) }
    }
}
