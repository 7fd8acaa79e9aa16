//! The calls that move data or run the engine. The blocking and the non-blocking form share them.

use std::cmp::Ordering;
use std::io::{self, Read, Write};
use std::path::Path;

use torusdrive_protocol::{Cycles, Extent, ProgramName};

use crate::catalog::Catalog;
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
        self.area.require_descriptors()?;
        let mut list = Vec::new();
        for &id in inputs {
            list.extend_from_slice(self.register_extents(id)?);
        }
        if self.get(output)?.info().size == 0 {
            return Err(Error::EmptyOutput(output));
        }
        self.refill(output, |area, entry| {
            let (extents, limit) =
                (list.len() + entry.extents.len(), area.drive.capabilities().max_list_extents);
            if extents > limit as usize {
                return Err(Error::TooManyExtents { extents, limit });
            }
            pieces(&entry.extents, entry.info().size).try_for_each(|piece| describe(area, entry, piece))?;
            Ok(area.drive.execute(program, &list, &entry.extents)?)
        })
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
