//! Runs ring programs on a drive.

use std::collections::BTreeMap;
use std::error;
use std::io::{self, Read};

use torusdrive_protocol::{Cycles, DataId, KeyId, KeyTag, ProgramName, Register, RegisterType, ReleaseScope};
use torusdrive_ring::{self as ring, Polynomial, RingProgram, Tower};
use torusdrive_store::{self as store, BlobId, NewBlob, Store, Transfer};
use zerocopy::IntoBytes;

use crate::demand::{check_instructions, within};
use crate::session::column_blob;
use crate::{Error, Session, TableOutcome};

/// What a ring program emitted, and what the command that ran it took.
pub type RingOutcome = TableOutcome<Polynomial>;

/// Ring programs need no keys, so one key id serves as the space of their registers.
const PROGRAM: ProgramName = ProgramName { key_id: KeyId(u32::from_be_bytes(*b"RING")), data_id: DataId(0) };

/// A longer result comes by a scan even where a command could carry it, so that transports agree on device time.
const MOST_READ_BYTES: usize = 1 << 20;

/// A drive's ring registers. Dropping it frees them, and deletes the columns that it stored as scratch.
pub struct Rings<'a> {
    store: &'a Store,
    tower: Tower,
    key_tag: KeyTag,
    /// The one that is loaded.
    program: Option<RingProgram>,
    /// The residues in each register that is loaded.
    loaded: BTreeMap<DataId, usize>,
    scratch: Vec<BlobId>,
}

impl<'a> Rings<'a> {
    pub(crate) fn new(store: &'a Store, tower: &Tower, key_tag: KeyTag) -> Result<Self, Error> {
        let board = store.drive().capabilities();
        let limits = board
            .rings
            .ok_or_else(|| Error::unsupported(board, "ring instructions; hepu and poseidon do".into()))?;
        let (moduli, size) = (tower.moduli().len(), tower.size());
        let bits = tower.moduli().iter().map(|modulus| modulus.value.ilog2() + 1).max().unwrap_or(0);
        let sizes = limits.least_log_size..=limits.most_log_size;
        if moduli > limits.moduli.into()
            || bits > limits.modulus_bits.into()
            || !sizes.contains(&tower.log_size())
        {
            let what = format!(
                "a tower of {moduli} moduli of up to {bits} bits, with N = {size}; it takes {limits}"
            );
            return Err(Error::unsupported(board, what));
        }
        let mut rings = Self {
            store,
            tower: tower.clone(),
            key_tag,
            program: None,
            loaded: BTreeMap::new(),
            scratch: Vec::new(),
        };
        rings.clear().map(|()| rings)
    }

    /// Frees the registers.
    pub fn clear(&mut self) -> Result<(), Error> {
        (self.program, self.loaded) = (None, BTreeMap::new());
        self.store.drive().release(ReleaseScope::KeySet(PROGRAM.key_id))?;
        Ok(())
    }

    /// Loads a register with N words for each of the tower's first moduli, and gives the device time.
    pub fn set(&mut self, register: DataId, words: &[u64]) -> Result<Cycles, Error> {
        let residues = self.residues_in(words.as_bytes().len() as u64)?;
        self.loaded.remove(&register);
        let cycles = self.put(RegisterType::ComputeOnRead, register, words.as_bytes())?;
        self.loaded.insert(register, residues as usize);
        Ok(cycles)
    }

    /// The registers that are loaded, with the residues in each.
    pub fn loaded(&self) -> &BTreeMap<DataId, usize> {
        &self.loaded
    }

    /// Stores `words` words on the drive's SSD as a column, from parts of any length. Unless its name is
    /// [`Session::SCRATCH`], the blob stays.
    pub fn store_column<E: Into<Box<dyn error::Error + Send + Sync>>>(
        &mut self,
        name: &str,
        words: u64,
        parts: impl Iterator<Item = Result<Vec<u64>, E>>,
    ) -> Result<BlobId, Error> {
        let bytes = words.saturating_mul(8);
        self.residues_in(bytes)?;
        let source = Parts { parts, part: Vec::new(), taken: 0 };
        let (blob, _) =
            self.store.put(column_blob(name, self.key_tag, bytes), source, Transfer::ordinary())?;
        self.scratch.extend((name == Session::SCRATCH).then_some(blob));
        Ok(blob)
    }

    /// The residues in a stored column.
    pub fn residues(&self, column: BlobId) -> Result<u64, Error> {
        self.residues_in(self.store.stat(column)?.size)
    }

    /// Runs a program on the registers and these columns, of which nothing crosses to the host.
    pub fn run(&mut self, program: &RingProgram, columns: &[BlobId]) -> Result<RingOutcome, Error> {
        let lengths = columns.iter().map(|&column| self.residues(column)).collect::<Result<Vec<_>, _>>()?;
        let shapes = program.results(&lengths)?;
        self.load(program)?;
        // A command cannot be without data.
        let bytes = 8 * shapes.iter().map(|shape| shape.words()).sum::<usize>().max(1);
        let (drive, mut outcome) = (self.store.drive(), RingOutcome::default());
        within(
            drive.capabilities(),
            "bytes for its result",
            bytes as u64,
            drive.capabilities().memory_bytes,
        )?;
        let result = if columns.is_empty() && bytes <= drive.max_transfer().min(MOST_READ_BYTES) {
            let mut result = vec![0; bytes];
            outcome.measure(drive, || {
                Ok(((), drive.execute_read(PROGRAM, &mut result).map_err(store::Error::from)?))
            })?;
            result
        } else {
            let output = column_blob(Session::SCRATCH, self.key_tag, bytes as u64);
            let blob = outcome.measure(drive, || self.store.scan(PROGRAM, columns, output))?;
            let read = self.store.read(blob, Transfer::ordinary());
            self.store.delete(blob)?;
            read?.0
        };
        let mut words = result.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
        let next =
            |shape: ring::Shape| Polynomial { shape, words: words.by_ref().take(shape.words()).collect() };
        outcome.results = shapes.into_iter().map(next).collect();
        Ok(outcome)
    }

    fn load(&mut self, program: &RingProgram) -> Result<(), Error> {
        let board = self.store.drive().capabilities();
        if *program.tower() != self.tower {
            return Err(
                ring::Error::Invalid("the program is for another tower than the registers".into()).into()
            );
        }
        // The drive would go by the registers' sizes, and so give results of other shapes than the program's.
        for (register, &wanted) in program.inputs() {
            let found = self.loaded.get(register).copied().unwrap_or(0);
            if found != wanted {
                let reason = format!("the input r{register} needs {wanted} residues, but {found} are loaded");
                return Err(ring::Error::Invalid(reason).into());
            }
        }
        if self.program.as_ref() != Some(program) {
            let code = program.encode();
            check_instructions(board, program.instructions(), |one| one.op() as u16, code.len())?;
            self.program = None;
            self.put(RegisterType::Program, PROGRAM.data_id, &code)?;
            self.program = Some(program.clone());
        }
        Ok(())
    }

    fn put(&self, kind: RegisterType, data_id: DataId, bytes: &[u8]) -> Result<Cycles, Error> {
        let mut register = Register::new(kind, PROGRAM.key_id, data_id, bytes.len() as u64);
        // The serial keeps a part that a failed call left from being joined to these bytes.
        (register.key_tag, register.serial) = (self.key_tag, store::serial_of(bytes));
        let (blob, cycles) = self.store.put(
            NewBlob::for_register(Session::SCRATCH, register),
            bytes,
            Transfer::intercepted(PROGRAM),
        )?;
        Ok(self.store.delete(blob).map(|()| cycles)?)
    }

    fn residues_in(&self, bytes: u64) -> Result<u64, Error> {
        let each = 8 * self.tower.size() as u64;
        match bytes > 0 && bytes.is_multiple_of(each) {
            true => Ok(bytes / each),
            false => {
                Err(ring::Error::Invalid(format!("{bytes} bytes are not whole residues of {each}")).into())
            }
        }
    }
}

impl Drop for Rings<'_> {
    fn drop(&mut self) {
        // The next session removes whatever this cannot.
        let _ = self.clear();
        self.scratch.iter().for_each(|&blob| drop(self.store.delete(blob)));
    }
}

/// The bytes of the words of each part in turn.
struct Parts<I> {
    parts: I,
    part: Vec<u64>,
    taken: usize,
}

impl<E: Into<Box<dyn error::Error + Send + Sync>>, I: Iterator<Item = Result<Vec<u64>, E>>> Read
    for Parts<I>
{
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.taken == self.part.as_bytes().len() {
            let Some(next) = self.parts.next() else { return Ok(0) };
            (self.part, self.taken) = (next.map_err(io::Error::other)?, 0);
        }
        let count = (&self.part.as_bytes()[self.taken..]).read(buffer)?;
        self.taken += count;
        Ok(count)
    }
}
