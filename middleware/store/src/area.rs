//! The namespace's data area, as the Blobstore's device.

use std::ops::Range;

use torusdrive_protocol::{Lba, Superblock};
use torusdrive_spdk::BlockDevice;
use torusdrive_transport::{Drive, Error};

#[derive(Clone)]
pub(crate) struct Area {
    pub drive: Drive,
    pub superblock: Superblock,
}

impl Area {
    /// Where a block of the Blobstore is in the namespace.
    pub fn lba(&self, block: u64) -> Lba {
        Lba(self.superblock.data_start.0 + block)
    }
}

impl BlockDevice for Area {
    type Error = Error;

    fn blocks(&self) -> u64 {
        self.superblock.descriptor_start.0 - self.superblock.data_start.0
    }

    fn read(&mut self, first: u64, buffer: &mut [u8]) -> Result<(), Error> {
        self.drive.read(self.lba(first), buffer)
    }

    fn write(&mut self, first: u64, data: &[u8]) -> Result<(), Error> {
        self.drive.write(self.lba(first), data)
    }

    fn write_zeroes(&mut self, blocks: Range<u64>) -> Result<(), Error> {
        self.drive.write_zeroes(self.lba(blocks.start), blocks.end - blocks.start)
    }

    /// Clears the descriptors as well as the data, which also gives an image file's space back.
    fn discard(&mut self, blocks: Range<u64>) -> Result<(), Error> {
        self.drive
            .write_zeroes(self.superblock.descriptor_of(self.lba(blocks.start)), blocks.end - blocks.start)?;
        self.write_zeroes(blocks)
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.drive.flush()
    }
}
