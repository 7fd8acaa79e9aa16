//! The client's cryptography: keys, encoding, encryption and test vectors. Keys, noise and randomness all come
//! from tfhe-rs. Nothing here talks to a drive.

mod bkntt;
mod ciphertext;
mod column;
mod column_info;
mod domain;
mod encoding;
mod error;
mod evaluation_key;
mod fhew;
mod generation;
mod interop;
mod key_cache;
mod key_folder;
mod key_pair;
mod metadata;
mod parameters;
pub mod reference;
mod secret_key;
mod stock_file;
mod table;
mod table_file;
mod tag;
mod test_vector;
mod types;

pub use ciphertext::Ciphertext;
pub use column::Column;
pub use column_info::ColumnInfo;
pub use domain::Domain;
pub use encoding::Encoding;
pub use error::Error;
pub use evaluation_key::EvaluationKey;
pub use key_cache::{CacheUsage, CachedKey, KeyCache};
pub use key_folder::KeyFolder;
pub use metadata::{ErrorBound, Metadata, Noise};
pub use parameters::Parameters;
pub use secret_key::SecretKey;
pub use table::EncryptedTable;
pub use table_file::TableFile;
pub use test_vector::TestVector;
pub use tfhe;
pub use torusdrive_tfhe_io::{self as tfhe_io, ClientKeySource, ServerKeySource, TfheValue};
pub use types::{Plain, Type};
