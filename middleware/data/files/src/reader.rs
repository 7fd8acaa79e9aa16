//! Reads a file's payload, a checked frame at a time.

use std::cmp::Ordering;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use torusdrive_protocol::KeySet;
use zerocopy::{FromBytes, IntoBytes};
use zeroize::Zeroizing;

use crate::header::Found;
use crate::{CHECKSUM_BYTES, Error, FRAME_BYTES, Header, Kind, Problem, frame_checksum, header};

/// A place in an open file's payload. Clones read the same file, each from its own place.
#[derive(Clone)]
pub struct Reader {
    file: Arc<File>,
    path: PathBuf,
    header: Header,
    version: u16,
    header_checksum: u64,
    position: u64,
    /// The frame `frame_index`, without its checksum. It may hold a secret key.
    frame: Zeroizing<Vec<u8>>,
    frame_index: Option<u64>,
}

impl Reader {
    /// Opens a file, and checks its header, kind and length.
    pub fn open(path: &Path, expected: Kind) -> Result<Self, Error> {
        let open = || {
            let (file, start @ Found { header, .. }) = open_any(path, expected)?;
            if header.kind != expected {
                return Err(Problem::WrongKind { expected, found: header.kind });
            }
            let (expected, found) = (header.file_bytes(), file.metadata()?.len());
            match found.cmp(&expected) {
                Ordering::Less => Err(Problem::Truncated { expected, found }),
                Ordering::Greater => Err(Problem::TooLong { expected, found }),
                Ordering::Equal => Ok((Arc::new(file), start)),
            }
        };
        let (file, Found { header, version, checksum }) =
            open().map_err(|problem| Error::new(path, problem))?;
        // Reserved once, since growing would leave copies that are never wiped.
        let frame = Vec::with_capacity((header.payload_bytes.min(FRAME_BYTES) + CHECKSUM_BYTES) as usize);
        Ok(Self {
            file,
            path: path.to_owned(),
            header,
            version,
            header_checksum: checksum,
            position: 0,
            frame: frame.into(),
            frame_index: None,
        })
    }

    /// What the file says of itself.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The parameters that it is for. It fails for a ring program, which has none.
    pub fn key_set(&self) -> Result<KeySet, Error> {
        self.header.key_set.ok_or_else(|| self.invalid("it has no key set"))
    }

    /// The open file.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// The version of its format.
    pub fn version(&self) -> u16 {
        self.version
    }

    /// Bytes of payload that are left.
    pub fn remaining(&self) -> u64 {
        self.header.payload_bytes - self.position
    }

    /// Fails unless exactly `bytes` bytes are left.
    pub fn expect_remaining(&self, bytes: u64) -> Result<(), Error> {
        match self.remaining() {
            found if found == bytes => Ok(()),
            found => Err(self.invalid(format!("it has {found} bytes of contents where {bytes} belong"))),
        }
    }

    /// Passes over some of the payload without reading it.
    pub fn skip(&mut self, bytes: u64) {
        self.position += bytes.min(self.remaining());
    }

    /// Reads one little-endian number.
    pub fn number<T: FromBytes + IntoBytes>(&mut self) -> Result<T, Error> {
        let mut value = T::new_zeroed();
        self.fill(value.as_mut_bytes()).map(|()| value)
    }

    /// Fills all of `buffer`.
    pub fn fill(&mut self, mut buffer: &mut [u8]) -> Result<(), Error> {
        if buffer.len() as u64 > self.remaining() {
            return Err(self.invalid("its contents end early"));
        }
        while !buffer.is_empty() {
            self.load_frame().map_err(|problem| Error::new(&self.path, problem))?;
            let available = &self.frame[(self.position % FRAME_BYTES) as usize..];
            let (now, later) = buffer.split_at_mut(available.len().min(buffer.len()));
            now.copy_from_slice(&available[..now.len()]);
            self.position += now.len() as u64;
            buffer = later;
        }
        Ok(())
    }

    /// An error that says why this file's contents are not valid.
    pub fn invalid(&self, reason: impl ToString) -> Error {
        Error::new(&self.path, Problem::Invalid(reason.to_string()))
    }

    fn load_frame(&mut self) -> Result<(), Problem> {
        let index = self.position / FRAME_BYTES;
        if self.frame_index == Some(index) {
            return Ok(());
        }
        self.frame_index = None;
        let bytes = (self.header.payload_bytes - index * FRAME_BYTES).min(FRAME_BYTES) as usize;
        let offset = header::BYTES as u64 + index * (FRAME_BYTES + CHECKSUM_BYTES);
        self.frame.resize(bytes + CHECKSUM_BYTES as usize, 0);
        self.file.read_exact_at(&mut self.frame, offset)?;
        if self.frame[bytes..] != frame_checksum(&self.frame[..bytes], self.header_checksum, index) {
            return Err(Problem::Corrupt { offset });
        }
        self.frame.truncate(bytes);
        self.frame_index = Some(index);
        Ok(())
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.remaining().min(buffer.len() as u64) as usize;
        self.fill(&mut buffer[..bytes]).map(|()| bytes).map_err(io::Error::other)
    }
}

fn open_any(path: &Path, expected: Kind) -> Result<(File, Found), Problem> {
    // Opening a pipe could wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other(format!("this is not a regular file; {expected} was expected")).into());
    }
    let file = File::open(path)?;
    let mut start = Vec::new();
    (&file).take(header::BYTES as u64).read_to_end(&mut start)?;
    Ok((file, Header::decode(&start, expected)?))
}
