//! The calls that move data or run the engine. The blocking and the non-blocking form share them.

use std::cmp::Ordering;
use std::io::{self, Read, Write};
use std::path::Path;

use torusdrive_protocol::{BLOCK_BYTES, Cycles, Extent, Mode, ProgramName, Register};

use crate::area::Area;
use crate::catalog::Catalog;
use crate::entries::Entry;
use crate::extents::pieces;
use crate::transfer::describe;
use crate::{BlobId, Error, NewBlob, Transfer, checksums, files};

/// The extents of some blobs, each with its blob's checksum if the drive is to check those.
#[derive(Default)]
struct Inputs {
    extents: Vec<Extent>,
    checksums: Vec<u32>,
}

impl Catalog {
    pub fn put(
        &mut self,
        blob: NewBlob,
        source: impl Read,
        how: Transfer,
    ) -> Result<(BlobId, Cycles), Error> {
        self.create_filled(blob, |area: &Area, entry: &Entry| how.write(area, entry, source))
    }

    pub fn write(&mut self, id: BlobId, data: &[u8], how: Transfer) -> Result<Cycles, Error> {
        self.check_size(id, data.len() as u64)?;
        self.write_from(id, data, how)
    }

    pub fn load_through(&self, id: BlobId, register: Register, data: &[u8]) -> Result<Cycles, Error> {
        let (entry, size) = (self.get(id)?, register.size);
        if entry.info().written || entry.info().register.is_none() || entry.info().size < size {
            return Err(Error::NoPassage { id, size });
        }
        let mut record = entry.record.clone();
        (record.info.size, record.info.register) = (size, Some(register));
        let needed = pieces(&entry.extents, size).take_while(|piece| piece.bytes > 0);
        let extents =
            needed.map(|piece| Extent { lba: piece.lba, blocks: piece.bytes.div_ceil(BLOCK_BYTES) as u32 });
        let passing = Entry { record, copy: entry.copy, extents: extents.collect() };
        let program = ProgramName { key_id: register.name.key_id, ..ProgramName::default() };
        Ok(Transfer::intercepted(program).write(&self.area, &passing, data)?.0)
    }

    pub fn write_file(&mut self, id: BlobId, path: &Path, how: Transfer) -> Result<Cycles, Error> {
        files::read(path, |file, size| {
            size.map_or(Ok(()), |size| self.check_size(id, size))?;
            self.write_from(id, file, how)
        })
    }

    pub fn write_from(&mut self, id: BlobId, source: impl Read, how: Transfer) -> Result<Cycles, Error> {
        how.check(&self.area, self.get(id)?)?;
        self.refill(id, |area: &Area, entry: &Entry| how.write(area, entry, source))
    }

    pub fn read(&self, id: BlobId, how: Transfer) -> Result<(Vec<u8>, Cycles), Error> {
        let mut data = Vec::new();
        data.try_reserve_exact(self.get_written(id)?.info().size as usize)
            .map_err(|_| Error::Destination(io::ErrorKind::OutOfMemory.into()))?;
        let cycles = self.read_to(id, &mut data, how)?;
        Ok((data, cycles))
    }

    pub fn read_file(&self, id: BlobId, path: &Path, how: Transfer) -> Result<Cycles, Error> {
        let entry = self.get_written(id)?;
        // What has gone into a pipe cannot be taken back.
        if files::is_stream(path) {
            checksums::verify(&self.area, entry)?;
        }
        files::replace(path, |file| how.read(&self.area, entry, file))
    }

    pub fn read_to(&self, id: BlobId, destination: impl Write, how: Transfer) -> Result<Cycles, Error> {
        how.read(&self.area, self.get_written(id)?, destination)
    }

    pub fn load_register(&self, id: BlobId) -> Result<Cycles, Error> {
        let Inputs { extents, checksums } = self.inputs(&[id])?;
        self.area.drive.load(&extents, &checksums).map_err(|error| self.blame(&[id], error.into()))
    }

    pub fn execute(
        &mut self,
        program: ProgramName,
        inputs: &[BlobId],
        output: BlobId,
    ) -> Result<Cycles, Error> {
        let list = self.inputs(inputs)?;
        let (extents, limit) = (
            list.extents.len() + self.get(output)?.extents.len(),
            self.area.drive.capabilities().max_list_extents,
        );
        if extents > limit as usize {
            return Err(Error::TooManyExtents { extents, limit });
        }
        let outcome = self.refill(output, |area: &Area, entry: &Entry| {
            let outputs = result_extents(area, entry)?;
            let cycles = area.drive.execute(Mode::Once, program, &list.extents, &list.checksums, outputs)?;
            Ok((cycles, checksums::of_result(area, entry)?))
        });
        outcome.map_err(|error| self.blame(inputs, error))
    }

    pub fn scan(
        &mut self,
        program: ProgramName,
        columns: &[BlobId],
        output: NewBlob,
    ) -> Result<(BlobId, Cycles), Error> {
        let list = self.inputs(columns)?;
        let outcome = self.create_filled(output, |area: &Area, entry: &Entry| {
            let (extents, limit) = (list.extents.len() + entry.extents.len(), area.drive.max_scan_extents());
            if extents > limit as usize {
                return Err(Error::ScanTooLong { extents, limit });
            }
            let cycles = area.drive.execute(
                Mode::Scan,
                program,
                &list.extents,
                &list.checksums,
                result_extents(area, entry)?,
            )?;
            Ok((cycles, checksums::of_result(area, entry)?))
        });
        outcome.map_err(|error| self.blame(columns, error))
    }

    fn inputs(&self, ids: &[BlobId]) -> Result<Inputs, Error> {
        self.area.require_descriptors()?;
        let mut inputs = Inputs::default();
        for &id in ids {
            let entry = self.get_written(id)?;
            entry.info().register.ok_or(Error::NoRegister(id))?;
            inputs.extents.extend(&entry.extents);
            if let Some(checksum) = checksums::for_drive(&self.area, entry)? {
                inputs.checksums.resize(inputs.extents.len(), checksum);
            }
        }
        Ok(inputs)
    }

    fn blame(&self, inputs: &[BlobId], error: Error) -> Error {
        let Error::Drive(error) = error else { return error };
        let inputs: Vec<_> = inputs.iter().filter_map(|&id| self.entries.get(id)).collect();
        checksums::blame(&self.area, &inputs, error)
    }

    /// Refuses a source of a known, wrong size before any of it is moved.
    fn check_size(&self, id: BlobId, found: u64) -> Result<(), Error> {
        let size = self.get(id)?.info().size;
        match found.cmp(&size) {
            Ordering::Less => Err(Error::SourceShort { size, found }),
            Ordering::Equal => Ok(()),
            Ordering::Greater => Err(Error::SourceLong { size }),
        }
    }
}

/// Readies a blob for a program's result, which brings no descriptors.
fn result_extents<'a>(area: &Area, entry: &'a Entry) -> Result<&'a [Extent], Error> {
    if entry.info().size == 0 {
        return Err(Error::EmptyOutput(entry.info().id));
    }
    pieces(&entry.extents, entry.info().size).try_for_each(|piece| describe(area, entry, piece))?;
    Ok(&entry.extents)
}
