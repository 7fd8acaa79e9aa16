//! The calls that move data or run the engine. The blocking and the non-blocking form share them.

use std::cmp::Ordering;
use std::io::{self, Read, Write};
use std::path::Path;

use torusdrive_protocol::{Cycles, Extent, ProgramName};

use crate::area::Area;
use crate::catalog::Catalog;
use crate::entries::Entry;
use crate::extents::pieces;
use crate::transfer::describe;
use crate::{BlobId, Error, NewBlob, Transfer, files};

impl Catalog {
    pub fn put(
        &mut self,
        blob: NewBlob,
        source: impl Read,
        how: Transfer,
    ) -> Result<(BlobId, Cycles), Error> {
        self.create_filled(blob, |area, entry| how.write(area, entry, source))
    }

    pub fn write(&mut self, id: BlobId, data: &[u8], how: Transfer) -> Result<Cycles, Error> {
        self.check_size(id, data.len() as u64)?;
        self.write_from(id, data, how)
    }

    pub fn write_file(&mut self, id: BlobId, path: &Path, how: Transfer) -> Result<Cycles, Error> {
        files::read(path, |file, size| {
            size.map_or(Ok(()), |size| self.check_size(id, size))?;
            self.write_from(id, file, how)
        })
    }

    pub fn write_from(&mut self, id: BlobId, source: impl Read, how: Transfer) -> Result<Cycles, Error> {
        self.refill(id, |area, entry| how.write(area, entry, source))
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
        files::replace(path, |file| how.read(&self.area, entry, file))
    }

    pub fn read_to(&self, id: BlobId, destination: impl Write, how: Transfer) -> Result<Cycles, Error> {
        how.read(&self.area, self.get_written(id)?, destination)
    }

    pub fn load_register(&self, id: BlobId) -> Result<Cycles, Error> {
        self.area.require_descriptors()?;
        Ok(self.area.drive.load(self.register_extents(id)?)?)
    }

    pub fn execute(
        &mut self,
        program: ProgramName,
        inputs: &[BlobId],
        output: BlobId,
    ) -> Result<Cycles, Error> {
        let list = self.input_list(inputs)?;
        self.refill(output, |area, entry| {
            let (extents, limit) =
                (list.len() + entry.extents.len(), area.drive.capabilities().max_list_extents);
            if extents > limit as usize {
                return Err(Error::TooManyExtents { extents, limit });
            }
            Ok(area.drive.execute(program, &list, result_extents(area, entry)?)?)
        })
    }

    pub fn scan(
        &mut self,
        program: ProgramName,
        columns: &[BlobId],
        output: NewBlob,
    ) -> Result<(BlobId, Cycles), Error> {
        let list = self.input_list(columns)?;
        self.create_filled(output, |area, entry| {
            let (extents, limit) = (list.len() + entry.extents.len(), area.drive.max_scan_extents());
            if extents > limit as usize {
                return Err(Error::ScanTooLong { extents, limit });
            }
            Ok(area.drive.scan(program, &list, result_extents(area, entry)?)?)
        })
    }

    fn input_list(&self, inputs: &[BlobId]) -> Result<Vec<Extent>, Error> {
        self.area.require_descriptors()?;
        let lists = inputs.iter().map(|&id| self.register_extents(id));
        Ok(lists.collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn register_extents(&self, id: BlobId) -> Result<&[Extent], Error> {
        let entry = self.get_written(id)?;
        entry.info().register.map(|_| &entry.extents[..]).ok_or(Error::NoRegister(id))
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
