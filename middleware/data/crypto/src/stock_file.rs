//! A single integer in tfhe-rs's own file. Our trailer follows what tfhe-rs reads, with what its format has no room for.

use std::io::Read;
use std::path::Path;

use torusdrive_files::{Kind, Problem, kind_of, open_stock, stock_name, write_stock};
use torusdrive_protocol::{KeySet, KeyTag};
use torusdrive_tfhe_io::{Set, Value};
use xxhash_rust::xxh64::xxh64;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::parameters::stock_set;
use crate::{Column, ColumnInfo, Error, Metadata};

/// An `FheUint64` has 0.5 MB. This lets the widest of tfhe-rs's be read far enough to be named.
const MAX_VALUE_BYTES: u64 = 64 << 20;
/// It ends the file, and its last byte is the trailer's version.
const MAGIC: [u8; 8] = *b"TDRVVAL\x01";

/// The version that has the key set before it, which tfhe-rs's own bytes do not show if the noise is Gaussian.
const WITH_KEY_SET: u8 = 2;

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C, packed)]
struct Trailer {
    metadata: [u8; Metadata::BYTES],
    key_tag: u64,
    /// Of all the file's bytes before it.
    checksum: u64,
    magic: [u8; 8],
}

/// Whether tfhe-rs has this column's parameters.
pub fn can_hold(info: &ColumnInfo) -> bool {
    stock_set(info.key_set).is_some()
}

/// None unless the file has one of tfhe-rs's ciphertext types.
pub fn read(path: &Path) -> Result<Option<Column>, Error> {
    let Some(name) = stock_name(path).filter(|_| kind_of(path) == Some(Kind::Ciphertext)) else {
        return Ok(None);
    };
    let in_file = |problem| torusdrive_files::Error::new(path, problem);
    let (mut bytes, (file, length)) = (Vec::new(), open_stock(path, MAX_VALUE_BYTES)?);
    file.take(length).read_to_end(&mut bytes).map_err(|cause| in_file(cause.into()))?;
    let trailer = Trailer::read_from_suffix(&bytes).ok().map(|(_, trailer)| trailer);
    let trailer = trailer.filter(|trailer| trailer.magic[..7] == MAGIC[..7]);
    match trailer {
        Some(Trailer { magic, .. }) if magic != MAGIC && magic[7] != WITH_KEY_SET => {
            Err(in_file(Problem::Version(magic[7].into())))?
        }
        Some(ref found) if { found.checksum } != xxh64(&bytes[..bytes.len() - 16], 0) => {
            Err(in_file(Problem::Corrupt { offset: 0 }))?
        }
        _ => {}
    }
    let Some(value) = Value::read(&name, &mut &bytes[..], length) else { return Ok(None) };
    let value = Column::from_value(&value.map_err(|cause| Error::in_file(path, cause))?)?;
    let Some(Trailer { metadata, key_tag, magic, .. }) = trailer else { return Ok(Some(value)) };
    let before =
        bytes.len().checked_sub(size_of::<Trailer>() + KeySet::BYTES).filter(|_| magic[7] == WITH_KEY_SET);
    let stated = before.and_then(|start| KeySet::decode(&bytes[start..][..KeySet::BYTES]).ok());
    let key_set = stated.filter(|stated| stated.shares_samples(&value.key_set())).unwrap_or(value.key_set());
    let mut info = ColumnInfo::new(key_set, KeyTag(key_tag), value.ty(), 1)?;
    info.metadata =
        Metadata::decode(metadata, info.ty).map_err(|error| in_file(Problem::Invalid(error.to_string())))?;
    Column::new(info, value.into_bytes()).map(Some)
}

/// Writes the first row of a column of integers that such a file [can hold](can_hold).
pub fn write(path: &Path, column: &Column) -> Result<(), Error> {
    let (mut bytes, value) = (Vec::new(), column.values().and_then(|mut values| values.next()));
    value.expect("tfhe-rs has its type and parameters").write(&mut bytes)?;
    let states_key_set = stock_set(column.key_set()) == Some(Set::Gaussian);
    bytes.extend(states_key_set.then(|| column.key_set().encode()).into_iter().flatten());
    bytes.extend(column.info().metadata.encode());
    bytes.extend(column.key_tag().0.to_le_bytes());
    bytes.extend(xxh64(&bytes, 0).to_le_bytes());
    bytes.extend(&MAGIC[..7]);
    bytes.push(if states_key_set { WITH_KEY_SET } else { MAGIC[7] });
    Ok(write_stock(path, Kind::Ciphertext, |file| file.write_all(&bytes))?)
}
