//! Runs a job's program over columns.

use std::ops::Range;
use std::time::{Duration, Instant};

use torusdrive_crypto::{Column, ColumnInfo};
use torusdrive_protocol::{Counters, Cycles, DataId, Instruction, ProgramName};
use torusdrive_store::{self as store, BlobId, NewBlob, Transfer};
use torusdrive_transport::Drive;

use super::parts::{Part, SCAN, SPLIT};
use super::sources::{Checked, Place};
use crate::demand::{Demand, column_bytes, total};
use crate::session::{Replacement, column_blob};
use crate::{Error, Job, Outcome, Session, Source, StoredColumn, Trigger};

/// A program's results over columns, and what the commands that computed them took.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TableOutcome<C = Column> {
    /// One for each of the program's outputs. A fold's have one row.
    pub results: Vec<C>,
    /// Device time: what the hardware takes from fetching those commands to completing them.
    pub device_seconds: f64,
    /// Wall time: what this host waited.
    pub wall_time: Duration,
    /// What the drive counted meanwhile.
    pub counters: Counters,
}

impl From<Outcome> for TableOutcome {
    fn from(Outcome { result, device_seconds, wall_time, counters }: Outcome) -> Self {
        Self { results: vec![Column::from(&result)], device_seconds, wall_time, counters }
    }
}

impl<C> TableOutcome<C> {
    /// Adds what another run took.
    pub fn add_cost<D>(&mut self, other: &TableOutcome<D>) {
        self.device_seconds += other.device_seconds;
        self.wall_time += other.wall_time;
        self.counters = other.counters.after(&self.counters);
    }

    /// The same cost, with other results.
    pub fn with_results<D>(&self, results: Vec<D>) -> TableOutcome<D> {
        TableOutcome {
            results,
            device_seconds: self.device_seconds,
            wall_time: self.wall_time,
            counters: self.counters,
        }
    }

    /// Adds the cost of a command that computes.
    pub(crate) fn measure<T>(
        &mut self,
        drive: &Drive,
        command: impl FnOnce() -> Result<(T, Cycles), store::Error>,
    ) -> Result<T, Error> {
        let before = drive.counters()?;
        let start = Instant::now();
        let (answer, cycles) = command()?;
        self.wall_time += start.elapsed();
        self.counters = drive.counters()?.since(&before).after(&self.counters);
        self.device_seconds += cycles.seconds(drive.capabilities().clock_hz);
        Ok(answer)
    }
}

impl<C> Default for TableOutcome<C> {
    fn default() -> Self {
        Self {
            results: Vec::new(),
            device_seconds: 0.0,
            wall_time: Duration::ZERO,
            counters: Counters::default(),
        }
    }
}

impl Job<'_> {
    /// Runs a plain program on each row of these columns, one for each input, or a fold over all their rows.
    ///
    /// That is one scan, or for a plain program as many as the board's limits call for. One row of a program that
    /// [`Job::run`] takes is one Compute-on-Read, which needs only the platform paper's instructions.
    pub fn run_columns(&mut self, columns: &[Column]) -> Result<TableOutcome, Error> {
        self.scan(&columns.iter().map(Source::Host).collect::<Vec<_>>())
    }

    /// As [`Job::run_columns`], where any input may be a stored column, of which nothing crosses to the host.
    /// Stored columns must fit one scan.
    pub fn scan(&mut self, sources: &[Source<'_>]) -> Result<TableOutcome, Error> {
        let Checked { places, rows, results } = self.check_sources(sources)?;
        let on_host =
            places.iter().map(|place| if let Place::Host(bytes) = place { Some(*bytes) } else { None });
        let on_host: Option<Vec<_>> = on_host.collect();
        let demand = Demand::new(self.store.drive(), self.program, rows, on_host.is_some())?;
        let batch =
            if on_host.is_some() { demand.batch_rows()? } else { demand.check_at_once().map(|()| rows)? };
        if let Some(samples) = on_host.filter(|_| !demand.scans) {
            return self.run_samples(&samples, &results[0], Trigger::Read).map(Into::into);
        }

        let (mut outcome, mut columns) = (TableOutcome::default(), vec![Vec::new(); results.len()]);
        for first in (0..rows).step_by(batch as usize) {
            let rows = first..rows.min(first + batch);
            let (bytes, inputs) = (demand.result_bytes(rows.end - first), self.stage(&places, rows)?);
            let blob = self.scan_once(&mut outcome, SCAN, &inputs, self.scratch(bytes))?;
            self.blobs.push((blob, None));
            let result = self.store.read(blob, Transfer::ordinary())?.0;
            let mut rest = &result[..];
            while !rest.is_empty() {
                for (info, column) in results.iter().zip(&mut columns) {
                    let value;
                    (value, rest) = rest.split_at(info.row_bytes() as usize);
                    column.extend_from_slice(value);
                }
            }
        }
        self.discard_samples()?;
        for (info, bytes) in results.into_iter().zip(columns) {
            outcome.results.push(Column::new(info, bytes)?);
        }
        Ok(outcome)
    }

    /// As [`Job::scan`], but the results stay on the drive, as stored columns of these names. They replace others of
    /// those names, inputs too, all together or not at all. With several outputs, a further scan for each picks it out.
    pub fn scan_into(
        &mut self,
        sources: &[Source<'_>],
        names: &[&str],
    ) -> Result<TableOutcome<StoredColumn>, Error> {
        let outputs = self.program.outputs().len();
        if names.len() != outputs {
            return Err(Error::OutputCount { expected: outputs, found: names.len() });
        }
        StoredColumn::check_names(names)?;
        let Checked { places, rows, results } = self.check_sources(sources)?;
        Demand::new(self.store.drive(), self.program, rows, false)?.check_at_once()?;
        let inputs = self.stage(&places, 0..rows)?;

        let (mut outcome, mut made) = (TableOutcome::default(), Replacement::new(self.store));
        match (names, &results[..]) {
            ([name], [info]) => {
                made.add(name, info, |blob| self.scan_once(&mut outcome, SCAN, &inputs, blob))?
            }
            _ => self.scan_and_split(&mut outcome, &inputs, names, &results, &mut made)?,
        }
        self.discard_samples()?;
        outcome.results = made.commit()?;
        Ok(outcome)
    }

    /// A scan's result has each row's outputs side by side, and a column is one output's rows.
    fn scan_and_split<C>(
        &mut self,
        outcome: &mut TableOutcome<C>,
        inputs: &[BlobId],
        names: &[&str],
        results: &[ColumnInfo],
        made: &mut Replacement<'_>,
    ) -> Result<(), Error> {
        // Finding the drive full afterwards would waste the whole computation.
        let bytes = total(results.iter().map(ColumnInfo::bytes));
        made.check_room(results.iter().map(ColumnInfo::bytes).chain([bytes]))?;
        let joined = self.scan_once(outcome, SCAN, inputs, self.scratch(bytes))?;
        self.blobs.push((joined, None));

        let (width, mut start) = (results.iter().map(|info| info.ty.samples()).sum(), 0);
        let first_part = self.blobs.len();
        for (name, info) in names.iter().zip(results) {
            let part = Part::code(self.keys, SPLIT, &picking(start..start + info.ty.samples(), width));
            self.put_register(part.register, &part.bytes, self.intercepted())?;
            made.add(name, info, |blob| self.scan_once(outcome, SPLIT, &[joined], blob))?;
            self.discard_from(first_part)?;
            start += info.ty.samples();
        }
        Ok(())
    }

    /// A column that lasts no longer than the job.
    fn scratch(&self, bytes: u64) -> NewBlob {
        column_blob(Session::SCRATCH, self.keys.key_tag, bytes)
    }

    /// Readies the drive for a scan of these rows, and gives the columns' blobs.
    fn stage(&mut self, places: &[Place<'_>], rows: Range<u64>) -> Result<Vec<BlobId>, Error> {
        self.discard_samples()?;
        self.load_scan()?;
        let mut blobs = Vec::new();
        for (input, source) in self.program.inputs().iter().zip(places) {
            blobs.push(match *source {
                Place::Stored(blob) => blob,
                Place::Host(bytes) => {
                    let at = |row| column_bytes(&self.keys.key_set, input.ty, row) as usize;
                    let bytes = &bytes[at(rows.start)..at(rows.end)];
                    let (blob, _) =
                        self.store.put(self.scratch(bytes.len() as u64), bytes, Transfer::ordinary())?;
                    self.blobs.push((blob, None));
                    blob
                }
            });
        }
        Ok(blobs)
    }

    /// Makes a blob from a scan, and adds the scan's cost to `outcome`.
    fn scan_once<C>(
        &self,
        outcome: &mut TableOutcome<C>,
        data_id: DataId,
        inputs: &[BlobId],
        output: NewBlob,
    ) -> Result<BlobId, Error> {
        let program = ProgramName { data_id, ..self.name() };
        outcome.measure(self.store.drive(), || self.store.scan(program, inputs, output))
    }
}

/// The scan that keeps these samples of each `width`.
fn picking(kept: Range<usize>, width: usize) -> Vec<Instruction> {
    use Instruction::{Emit, End, Fetch, Stop, While};
    let mut code = vec![While(0, width as u32)];
    for sample in 0..width {
        code.push(Fetch(DataId(0), 0));
        code.extend(kept.contains(&sample).then_some(Emit(DataId(0))));
    }
    code.extend([End, Stop]);
    code
}
