//! Where an evaluation key's coefficients are, and reading one part of them.

use std::io::{self, Read};
use std::sync::Arc;

use torusdrive_files::Reader;
use torusdrive_protocol::KeySet;
use zerocopy::IntoBytes;

use super::stock::Stock;

/// The parts of a key, in the order of its file.
#[derive(Clone, Copy)]
pub enum Part {
    Bootstrap,
    Keyswitch,
    Private,
}

impl Part {
    pub const ALL: [Self; 3] = [Self::Bootstrap, Self::Keyswitch, Self::Private];

    /// Its size as coefficients.
    pub fn bytes(self, key_set: KeySet) -> u64 {
        match self {
            Self::Bootstrap => key_set.bkntt_words() * key_set.word_bytes(),
            Self::Keyswitch => key_set.ksk_bytes(),
            Self::Private => key_set.prvkskntt_bytes(),
        }
    }
}

#[derive(Clone)]
pub enum Contents {
    File(Reader),
    Stock(Arc<Stock>),
}

impl Contents {
    /// From the byte `start` of the part on.
    pub fn part(&self, part: Part, key_set: KeySet, start: u64) -> PartReader {
        let mut contents = self.clone();
        if let Self::File(file) = &mut contents {
            file.skip(
                Part::ALL[..part as usize].iter().map(|earlier| earlier.bytes(key_set)).sum::<u64>() + start,
            );
        }
        PartReader { contents, part, left: (part.bytes(key_set) - start) as usize }
    }
}

pub struct PartReader {
    contents: Contents,
    part: Part,
    left: usize,
}

impl PartReader {
    /// Fills as much of `buffer` as the part has bytes left for, and says how much that is.
    pub fn fill(&mut self, buffer: &mut [u8]) -> Result<usize, torusdrive_files::Error> {
        let count = buffer.len().min(self.left);
        match &mut self.contents {
            Contents::File(file) => file.fill(&mut buffer[..count])?,
            Contents::Stock(key) => {
                let key = key.words()?;
                let all = [&key.bootstrap[..], &key.keyswitch, &[]][self.part as usize].as_bytes();
                buffer[..count].copy_from_slice(&all[all.len() - self.left..][..count]);
            }
        }
        self.left -= count;
        Ok(count)
    }
}

impl Read for PartReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill(buffer).map_err(io::Error::other)
    }
}
