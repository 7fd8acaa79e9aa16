//! A column that stays on a drive. It is one blob, whose name and note say what it holds.

use torusdrive_crypto::{ColumnInfo, Metadata, Type};
use torusdrive_protocol::{DataId, KeyId, KeySet, KeyTag, Register, RegisterType};
use torusdrive_store::{BlobId, BlobInfo, NewBlob};

/// How the blobs' names start, with the version of their form. The control character sets them apart from users'.
const PREFIX: &str = "\u{1}column-1-";
/// The bytes of a key set that are not reserved. A KS32 set has one more.
const KEY_SET_BYTES: usize = 28;

/// A column on a drive.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StoredColumn {
    /// Its name, which no other column of the drive has.
    pub name: String,
    /// Its type, rows, parameters, key, domain and noise.
    pub info: ColumnInfo,
    /// The blob that holds it.
    pub blob: BlobId,
}

impl StoredColumn {
    /// The longest name.
    pub const MAX_NAME_BYTES: usize = 160;

    /// The column that a blob holds, if it holds one.
    pub fn of(blob: &BlobInfo) -> Option<Self> {
        let (hex, name) = blob.name.strip_prefix(PREFIX)?.split_once('-')?;
        let byte = |at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
        let mut bytes = (0..hex.len()).step_by(2).map(byte).collect::<Option<Vec<_>>>()?;
        bytes.extend([0; KeySet::BYTES - KEY_SET_BYTES]);
        let (ty, key_set) = bytes.split_first_chunk()?;
        let (ty, key_set) = (Type::decode(*ty).ok()?, KeySet::decode(key_set).ok()?);
        let mut info = ColumnInfo::new(key_set, blob.register?.key_tag, ty, 0).ok()?;
        info.rows = blob.size / info.row_bytes();
        // Release 0.1.0 wrote no note.
        if !blob.note.is_empty() {
            info.metadata = Metadata::decode(blob.note[..].try_into().ok()?, ty).ok()?;
        }
        (blob.written && blob.size == info.bytes()).then(|| Self {
            name: name.to_owned(),
            info,
            blob: blob.id,
        })
    }

    /// The blob that would hold such a column.
    pub(crate) fn new_blob(name: &str, info: &ColumnInfo) -> NewBlob {
        let used = KEY_SET_BYTES + usize::from(info.key_set.is_ks32);
        let shape = [&info.ty.encode()[..], &info.key_set.encode()[..used]].concat();
        let shape: String = shape.iter().map(|byte| format!("{byte:02x}")).collect();
        let blob = column_blob(&format!("{PREFIX}{shape}-{name}"), info.key_tag, info.bytes());
        blob.with_note(info.metadata.encode().to_vec())
    }
}

/// A blob that a scan can take as a column. Scans ignore its key id and data id.
pub(crate) fn column_blob(name: &str, key_tag: KeyTag, bytes: u64) -> NewBlob {
    let mut register = Register::new(RegisterType::ComputeOnRead, KeyId(0), DataId(0), bytes);
    register.key_tag = key_tag;
    NewBlob::for_register(name, register)
}
