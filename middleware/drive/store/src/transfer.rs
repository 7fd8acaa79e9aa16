//! Moving a blob's bytes, an extent at a time.

use std::io::{self, Read, Write};

use crc32fast::Hasher;
use torusdrive_protocol::{
    BLOCK_BYTES, CachedExtent, CachedName, Cycles, Descriptor, Extent, Layout, ProgramName, RegisterType,
};

use crate::area::Area;
use crate::entries::Entry;
use crate::extents::{Piece, pieces};
use crate::{Error, checksums};

/// How far a read or write has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The bytes moved so far.
    pub done: u64,
    /// The blob's size.
    pub total: u64,
}

/// How a read or write is done.
pub struct Transfer<'a> {
    program: Option<ProgramName>,
    progress: Option<Box<dyn FnMut(Progress) + Send + 'a>>,
}

/// The commands that move one extent.
enum Route {
    Intercepted(ProgramName),
    Ordinary { then_load: Option<Extent> },
}

impl<'a> Transfer<'a> {
    /// With ordinary commands, which never touch the engine. It reports 0 cycles.
    pub fn ordinary() -> Self {
        Self { program: None, progress: None }
    }

    /// With intercepted commands, which load the blob's register. `program` runs on a read of a
    /// Compute-on-Read sample and on a write of a Compute-on-Write sample, and is otherwise ignored.
    pub fn intercepted(program: ProgramName) -> Self {
        Self { program: Some(program), progress: None }
    }

    /// Calls `callback` after each extent.
    pub fn with_progress(self, callback: impl FnMut(Progress) + Send + 'a) -> Self {
        Self { progress: Some(Box::new(callback)), ..self }
    }

    /// Returns the device time, and the checksum of what was stored.
    pub(crate) fn write(
        mut self,
        area: &Area,
        entry: &Entry,
        mut source: impl Read,
    ) -> Result<(Cycles, u32), Error> {
        self.check(area, entry)?;
        let size = entry.info().size;
        if size == 0 {
            expect_end(&mut source, size)?;
        }
        let (mut buffer, mut cycles, mut hasher) = (Vec::new(), Cycles(0), Hasher::new());
        for piece in pieces(&entry.extents, size) {
            buffer.resize(piece.padded, 0);
            let (contents, padding) = buffer.split_at_mut(piece.bytes);
            padding.fill(0);
            let found = piece.offset + read_fully(&mut source, contents)? as u64;
            if found < piece.end() {
                return Err(Error::SourceShort { size, found });
            }
            // The last extent may complete a register, so a bad source must show first.
            if found == size {
                expect_end(&mut source, size)?;
            }
            hasher.update(&buffer);
            if area.superblock.layout == Layout::SecondHalf {
                describe(area, entry, piece)?;
            }
            let register = entry.info().register.filter(|_| area.uses_metadata());
            let descriptor = register.map(|register| piece.descriptor(register));
            let metadata = descriptor.as_ref().map_or(&[][..], |descriptor| descriptor);
            cycles += match self.route(area, entry, piece, RegisterType::ComputeOnWrite)? {
                Route::Intercepted(program) => {
                    area.drive.write_intercepted_with_metadata(piece.lba, &buffer, metadata, program)?
                }
                Route::Ordinary { then_load } => {
                    area.drive.write_with_metadata(piece.lba, &buffer, metadata)?;
                    area.drive.load(then_load.as_slice(), &[])?
                }
            };
            self.report(piece, size);
        }
        let computed = self.computes(entry, RegisterType::ComputeOnWrite);
        Ok((cycles, if computed { checksums::of_result(area, entry)? } else { hasher.finalize() }))
    }

    /// Damage shows before the last extent reaches `sink`, and before the register is loaded.
    pub(crate) fn read(mut self, area: &Area, entry: &Entry, mut sink: impl Write) -> Result<Cycles, Error> {
        self.check(area, entry)?;
        let size = entry.info().size;
        let expected = if self.program.is_some() { checksums::for_drive(area, entry)? } else { None };
        let (mut buffer, mut cycles, mut hasher) = (Vec::new(), Cycles(0), Hasher::new());
        for piece in pieces(&entry.extents, size) {
            buffer.resize(piece.padded, 0);
            let outcome = match self.route(area, entry, piece, RegisterType::ComputeOnRead)? {
                Route::Intercepted(program) => {
                    area.drive.read_intercepted_checked(piece.lba, &mut buffer, program, expected)
                }
                Route::Ordinary { then_load } => {
                    area.drive.read(piece.lba, &mut buffer)?;
                    area.drive.load(then_load.as_slice(), expected.as_slice())
                }
            };
            cycles += outcome.map_err(|error| checksums::blame(area, &[entry], error))?;
            hasher.update(&buffer);
            if piece.end() == size && !self.computes(entry, RegisterType::ComputeOnRead) {
                checksums::compare(entry, hasher.clone().finalize())?;
            }
            sink.write_all(&buffer[..piece.bytes]).map_err(Error::Destination)?;
            self.report(piece, size);
        }
        sink.flush().map_err(Error::Destination)?;
        Ok(cycles)
    }

    /// Whether a program runs, which is so for an intercepted transfer of a register of the type that is `computing`.
    fn computes(&self, entry: &Entry, computing: RegisterType) -> bool {
        self.program.is_some()
            && entry.info().register.is_some_and(|register| register.name.kind == computing)
    }

    /// An intercepted command must be a whole extent. Where no command can carry one, Load has the same effect,
    /// except on a register of the type that is `computing`.
    fn route(
        &self,
        area: &Area,
        entry: &Entry,
        piece: Piece,
        computing: RegisterType,
    ) -> Result<Route, Error> {
        let limit = area.drive.max_transfer();
        match self.program {
            None => Ok(Route::Ordinary { then_load: None }),
            Some(program) if piece.padded <= limit => Ok(Route::Intercepted(program)),
            _ if self.computes(entry, computing) => {
                Err(Error::SampleTooLarge { size: entry.info().size, limit })
            }
            _ => {
                let extent = Extent { lba: piece.lba, blocks: (piece.padded / BLOCK_BYTES) as u32 };
                Ok(Route::Ordinary { then_load: Some(extent) })
            }
        }
    }

    pub(crate) fn check(&self, area: &Area, entry: &Entry) -> Result<(), Error> {
        match (self.program, entry.info().register) {
            (Some(_), None) => Err(Error::NoRegister(entry.info().id)),
            (Some(_), Some(_)) => area.require_descriptors(),
            (None, _) => Ok(()),
        }
    }

    fn report(&mut self, piece: Piece, total: u64) {
        if let Some(callback) = &mut self.progress {
            callback(Progress { done: piece.end(), total });
        }
    }
}

/// Has the drive itself make the commands of an intercepted write.
pub(crate) fn write_cached(
    area: &Area,
    entry: &Entry,
    name: CachedName,
    mut progress: impl FnMut(u64),
) -> Result<Cycles, Error> {
    const EXTENTS_AT_ONCE: usize = 512;
    let register = entry.info().register.ok_or(Error::NoRegister(entry.info().id))?;
    area.require_descriptors()?;
    let listed = |piece: &Piece| CachedExtent {
        lba: piece.lba,
        descriptor_lba: (!area.uses_metadata()).then(|| area.superblock.descriptor_of(piece.lba)),
        descriptor: piece.descriptor(register),
    };
    let mut cycles = Cycles(0);
    for some in pieces(&entry.extents, register.size).collect::<Vec<_>>().chunks(EXTENTS_AT_ONCE) {
        cycles += area.drive.write_cached(name, &some.iter().map(listed).collect::<Vec<_>>())?;
        progress(some[some.len() - 1].end());
    }
    Ok(cycles)
}

/// Writes an extent's descriptor ahead of its data, unless the blob has no register.
pub(crate) fn describe(area: &Area, entry: &Entry, piece: Piece) -> Result<(), Error> {
    let Some(register) = entry.info().register else { return Ok(()) };
    let (descriptor, mut block) = (piece.descriptor(register), [0; BLOCK_BYTES]);
    if area.superblock.layout == Layout::Metadata {
        return Ok(area.drive.write_with_metadata(piece.lba, &block, &descriptor)?);
    }
    block[..Descriptor::BYTES].copy_from_slice(&descriptor);
    Ok(area.drive.write(area.superblock.descriptor_of(piece.lba), &block)?)
}

/// Like `read_exact`, but says how many bytes there were.
fn read_fully(source: &mut impl Read, buffer: &mut [u8]) -> Result<usize, Error> {
    let mut filled = 0;
    while filled < buffer.len() {
        match source.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(bytes) => filled += bytes,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(Error::Source(error)),
        }
    }
    Ok(filled)
}

fn expect_end(source: &mut impl Read, size: u64) -> Result<(), Error> {
    if read_fully(source, &mut [0])? == 0 { Ok(()) } else { Err(Error::SourceLong { size }) }
}
