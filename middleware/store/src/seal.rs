//! Layout 1: noticing that descriptors are lost, and writing them again.
//!
//! A copy of the namespace has the blocks' data but not their metadata. So closing a store leaves a *seal*, a digest
//! of all descriptors, in the metadata of the Blobstore's first block. Whatever writes that block removes the seal:
//! `dd`, and the Blobstore itself before its first change. A seal that outlives a copy has another store's digest.

use torusdrive_protocol::{BLOCK_BYTES, Descriptor, Lba, METADATA_BYTES, Status};
use xxhash_rust::xxh64::Xxh64;

use crate::Error;
use crate::area::Area;
use crate::entries::Entries;
use crate::extents::pieces;

const MAGIC: &[u8; 8] = b"TDRVSEAL";
const VERSION: u16 = 1;

/// Unless the seal is right, checks every descriptor and rewrites those that are wrong. Returns whether all are right.
///
/// A rewritten block keeps its data, and the seal comes only later, so a crash at any point does no harm.
pub(crate) fn restore_descriptors(area: &Area, entries: &Entries) -> Result<bool, Error> {
    let mut block = [0; BLOCK_BYTES];
    let found = area.drive.read_with_metadata(area.lba(0), &mut block)?;
    if found == seal(entries) {
        return Ok(true);
    }
    // The store that the old seal vouches for may be copied back, and is about to lose its descriptors.
    if found != [0; METADATA_BYTES] {
        area.drive.write(area.lba(0), &block)?;
        area.drive.flush()?;
    }
    let mut all_right = true;
    for (lba, descriptor) in descriptors(entries) {
        match area.drive.read_with_metadata(lba, &mut block) {
            Ok(found) if found == descriptor => {}
            Ok(_) => area.drive.write_with_metadata(lba, &block, &descriptor)?,
            // One bad block must not shut the user out of the other blobs.
            Err(error) if error.status() == Some(Status::UNRECOVERED_READ_ERROR) => all_right = false,
            Err(error) => return Err(error.into()),
        }
    }
    area.drive.flush()?;
    Ok(all_right)
}

/// Seals a store whose Blobstore is unloaded, and whose descriptors are durable.
pub(crate) fn set(area: &Area, entries: &Entries) -> Result<(), Error> {
    let (seal, mut block) = (seal(entries), [0; BLOCK_BYTES]);
    if area.drive.read_with_metadata(area.lba(0), &mut block)? != seal {
        area.drive.write_with_metadata(area.lba(0), &block, &seal)?;
        area.drive.flush()?;
    }
    Ok(())
}

fn descriptors(entries: &Entries) -> impl Iterator<Item = (Lba, [u8; Descriptor::BYTES])> {
    let written = entries.iter().filter(|entry| entry.info().written);
    written.filter_map(|entry| Some((entry, entry.info().register?))).flat_map(|(entry, register)| {
        pieces(&entry.extents, register.size).map(move |piece| (piece.lba, piece.descriptor(register)))
    })
}

fn seal(entries: &Entries) -> Vec<u8> {
    let mut digest = Xxh64::new(0);
    for (lba, descriptor) in descriptors(entries) {
        digest.update(&lba.0.to_le_bytes());
        digest.update(&descriptor);
    }
    let mut seal = [&MAGIC[..], &VERSION.to_le_bytes(), &[0; 6], &digest.digest().to_le_bytes()].concat();
    seal.resize(METADATA_BYTES, 0);
    seal
}
