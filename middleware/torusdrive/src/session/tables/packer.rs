//! Has a drive pack new blocks behind old ones.

use torusdrive_compressed::{Blocks, NewRows};
use torusdrive_crypto::TableOwner;
use torusdrive_program::Packing;
use torusdrive_protocol::{DataId, Instruction, ProgramName, Register, RegisterType};
use torusdrive_store::Transfer;

use crate::session::{Pending, load_from_host};
use crate::stored_column::column_blob;
use crate::{Error, LoadedKeys, Session};

/// The blocks in one scan, which are 64 MB as ordinary samples. It is a multiple of those in a pack.
const BATCH: u64 = 4096;
/// The program register. No job uses it.
const PROGRAM: DataId = DataId(u32::MAX);

pub(super) struct Packer<'a> {
    session: &'a Session,
    owner: &'a TableOwner,
    /// They are loaded when they are first needed.
    keys: Option<LoadedKeys>,
}

impl<'a> Packer<'a> {
    pub fn new(session: &'a Session, owner: &'a TableOwner) -> Self {
        Self { session, owner, keys: None }
    }

    /// The packs of some old rows of a field, and then of the new ones. A row has `width` blocks.
    pub fn extend(
        &mut self,
        (mut packs, old_rows): (Vec<u8>, u64),
        rows: &mut NewRows<'_>,
        field: usize,
        width: u64,
    ) -> Result<Vec<u8>, Error> {
        let (set, all) = (self.owner.compression(), rows.layout().rows * width);
        let (mut done, size) = (0, set.pack_samples());
        // Nothing can be added to a pack, so one that is not full is made anew.
        if let used @ 1.. = old_rows * width % size {
            let tail = Blocks::Packs(packs.split_off(packs.len() - set.packed_bytes(used) as usize), 0);
            done = all.min(size - used);
            packs.extend(self.pack(vec![(tail, used), (rows.take(field, 0..done)?, done)])?);
        }
        if let Some(ready) = rows.packs(field, done)? {
            return Ok([packs, ready].concat());
        }
        for first in (done..all).step_by(BATCH as usize) {
            let count = BATCH.min(all - first);
            packs.extend(self.pack(vec![(rows.take(field, first..first + count)?, count)])?);
        }
        Ok(packs)
    }

    /// The packs of some runs of blocks, each with its length, one after another.
    fn pack(&mut self, runs: Vec<(Blocks, u64)>) -> Result<Vec<u8>, Error> {
        use Instruction::{Emit, End, Fetch, Stop, While};
        let keys = *self.keys.insert(self.keys.map_or_else(|| self.session.load_table_keys(self.owner), Ok)?);
        let (store, wanted) = (self.session.store(), runs.iter().map(|(_, count)| count).sum());
        let (mut code, mut lengths, mut packed, mut columns) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (column, (blocks, count)) in (0..).zip(runs) {
            let (bytes, skipped) = match blocks {
                Blocks::Samples(bytes) => (bytes, None),
                Blocks::Packs(bytes, skipped) => (bytes, Some(skipped)),
            };
            code.extend((0..skipped.unwrap_or(0)).map(|_| Fetch(DataId(0), column)));
            code.extend([While(column, 1), Fetch(DataId(0), column), Emit(DataId(0)), End]);
            lengths.push(skipped.unwrap_or(0) + count);
            packed.push(skipped.is_some());
            columns.push(bytes);
        }
        code.push(Stop);
        let packing = Packing { key_set: self.owner.compression(), columns: packed, result: true };
        let code = Instruction::encode_all(&packing.apply(&code, lengths));
        for (kind, data_id, bytes) in [
            (RegisterType::TestVector, Packing::TABLE, packing.table()),
            (RegisterType::Program, PROGRAM, code),
        ] {
            load_from_host(store, Register::new(kind, keys.key_id, data_id, bytes.len() as u64), &bytes)?;
        }
        let scratch = |bytes| column_blob(Session::SCRATCH, keys.key_tag, bytes);
        let mut made = Pending::new(store);
        let put =
            |bytes: &Vec<u8>| made.add(scratch(bytes.len() as u64), |blob| self.session.put(blob, bytes));
        let inputs = columns.iter().map(put).collect::<Result<Vec<_>, _>>()?;
        let program = ProgramName { key_id: keys.key_id, data_id: PROGRAM };
        let output = made.add(scratch(packing.key_set.packed_bytes(wanted)), |blob| {
            Ok(store.scan(program, &inputs, blob)?.0)
        })?;
        Ok(store.read(output, Transfer::ordinary())?.0)
    }
}
