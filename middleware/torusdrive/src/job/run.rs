//! Carries out a plan of any scheme, from the bytes of its columns to the bytes of its result.

use std::ops::Range;

use torusdrive_program::{Packing, Plan};
use torusdrive_protocol::DataId;
use torusdrive_store::{self as store, BlobId, NewBlob, Transfer};

use super::parts::{PASSING, PROGRAM, Part, code_register};
use crate::requirements::{Command, Requirements, room_for_result};
use crate::stored_column::column_blob;
use crate::{Error, Job, Session, TableOutcome, Trigger};

/// Where the samples of a column are.
#[derive(Clone, Copy)]
pub(crate) enum Place<'a> {
    Host(&'a [u8]),
    Stored(BlobId),
}

impl Job<'_> {
    /// Runs the plan in as many commands as the board's limits call for. Stored columns must fit one.
    pub(crate) fn compute(&mut self, plan: Plan, places: &[Place<'_>]) -> Result<TableOutcome<u8>, Error> {
        let needs = Requirements::new(self.store.drive(), &self.program, plan)?;
        let on_host =
            places.iter().map(|place| if let Place::Host(bytes) = place { Some(*bytes) } else { None });
        let on_host: Option<Vec<_>> = on_host.collect();
        let batch = match on_host {
            Some(_) => needs.batch_rows()?,
            None => needs.check_at_once().map(|()| needs.plan.rows)?,
        };
        match (needs.command, on_host) {
            (Command::ComputeOnRead, Some(samples)) => self.run_samples(&samples, Trigger::Read),
            (Command::ExecuteRead, _) => self.execute_read(&needs),
            _ => self.scan_in_batches(&needs, places, batch),
        }
    }

    /// Runs the plan as one scan, whose result stays on the drive as this blob.
    pub(crate) fn compute_into(
        &mut self,
        plan: Plan,
        places: &[Place<'_>],
        output: NewBlob,
    ) -> Result<TableOutcome<BlobId>, Error> {
        let mut outcome = TableOutcome::default();
        let (code, inputs) = self.stage_whole(&mut outcome, plan, places)?;
        let blob = self.scan_once(&mut outcome, code, &inputs, output)?;
        outcome.results.push(blob);
        self.discard_samples().map(|()| outcome)
    }

    fn execute_read(&self, needs: &Requirements<'_>) -> Result<TableOutcome<u8>, Error> {
        let (drive, mut outcome) = (self.store.drive(), TableOutcome::default());
        let mut result = vec![0; needs.result_bytes(1) as usize];
        outcome.measure(drive, || {
            Ok(((), drive.execute_read(self.name(PROGRAM), &mut result).map_err(store::Error::from)?))
        })?;
        result.truncate(needs.plan.result_bytes(1) as usize);
        Ok(TableOutcome { results: result, ..outcome })
    }

    fn scan_in_batches(
        &mut self,
        needs: &Requirements<'_>,
        places: &[Place<'_>],
        batch: u64,
    ) -> Result<TableOutcome<u8>, Error> {
        let (plan, mut outcome) = (&needs.plan, TableOutcome::default());
        for first in (0..plan.rows).step_by(batch as usize) {
            let rows = batch.min(plan.rows - first);
            let (code, inputs) = self.stage(&mut outcome, needs, places, first..first + rows)?;
            let output = self.scratch(needs.result_bytes(rows));
            let blob = self.scan_once(&mut outcome, code, &inputs, output)?;
            self.blobs.push((blob, None));
            outcome.results.reserve(needs.result_bytes(rows) as usize);
            self.store.read_to(blob, &mut outcome.results, Transfer::ordinary())?;
        }
        outcome.results.truncate(plan.result_bytes(plan.rows) as usize);
        self.discard_samples().map(|()| outcome)
    }

    /// A column that lasts no longer than the job.
    pub(super) fn scratch(&self, bytes: u64) -> NewBlob {
        column_blob(Session::SCRATCH, self.owner.key_tag, bytes)
    }

    /// Readies the drive for the last scan of all the plan's rows, and gives that scan's program and columns.
    pub(super) fn stage_whole<C>(
        &mut self,
        outcome: &mut TableOutcome<C>,
        plan: Plan,
        places: &[Place<'_>],
    ) -> Result<(DataId, Vec<BlobId>), Error> {
        let needs = Requirements::new(self.store.drive(), &self.program, plan)?;
        needs.check_at_once()?;
        self.stage(outcome, &needs, places, 0..needs.plan.rows)
    }

    /// The same for some of the rows. It runs all the plan's pieces but the last.
    fn stage<C>(
        &mut self,
        outcome: &mut TableOutcome<C>,
        needs: &Requirements<'_>,
        places: &[Place<'_>],
        rows: Range<u64>,
    ) -> Result<(DataId, Vec<BlobId>), Error> {
        self.discard_samples()?;
        let plan = &needs.plan;
        let is_usual = needs.pieces.len() == 1
            && plan.packing().is_none()
            && (plan.single_rows().is_empty() || self.program.folds().is_some());
        if is_usual && plan.scans {
            self.load_scan()?;
        }
        let mut blobs = Vec::new();
        for (part, place) in plan.column_parts(rows.clone()).zip(places) {
            blobs.push(match *place {
                Place::Stored(blob) => blob,
                Place::Host(bytes) => {
                    let bytes = &bytes[part.start as usize..part.end as usize];
                    let (blob, _) =
                        self.store.put(self.scratch(bytes.len() as u64), bytes, Transfer::ordinary())?;
                    self.blobs.push((blob, None));
                    blob
                }
            });
        }
        if is_usual {
            return Ok((code_register(plan.scans), blobs));
        }
        if let Some(packing) = plan.packing() {
            let table = Part::table(self.owner, Packing::TABLE, packing.table());
            self.put_register(table.register, &table.bytes, self.intercepted())?;
        }
        for (number, piece) in (1..).zip(&needs.pieces) {
            let code = Part::code(self.owner, PASSING, &piece.with_rows(rows.end - rows.start).code);
            self.put_register(code.register, &code.bytes, self.intercepted())?;
            if number < needs.pieces.len() {
                let output = self.scratch(room_for_result(piece, rows.end - rows.start));
                blobs = vec![self.scan_once(outcome, PASSING, &blobs, output)?];
                let discarded = self.discard_samples();
                self.blobs.push((blobs[0], None));
                discarded?;
            }
        }
        Ok((PASSING, blobs))
    }

    /// Makes a blob from a scan by the program in this register, and adds the scan's cost to `outcome`.
    pub(super) fn scan_once<C>(
        &self,
        outcome: &mut TableOutcome<C>,
        code: DataId,
        inputs: &[BlobId],
        output: NewBlob,
    ) -> Result<BlobId, Error> {
        outcome.measure(self.store.drive(), || self.store.scan(self.name(code), inputs, output))
    }
}
