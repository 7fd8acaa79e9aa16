//! Runs a job's program over columns.

use std::ops::Range;
use std::time::{Duration, Instant};

use torusdrive_crypto::{Column, Type};
use torusdrive_protocol::{Counters, Cycles, DataId, Instruction, ProgramName};
use torusdrive_store::{self as store, BlobId, Transfer};
use torusdrive_transport::Drive;

use super::parts::{Part, SCAN, SPLIT};
use super::sources::Checked;
use crate::demand::{Demand, column_bytes, total};
use crate::session::column_blob;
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
        let (sources, rows) = self.check_sources(sources)?;
        let on_host =
            sources.iter().map(|source| if let Checked::Host(bytes) = source { Some(*bytes) } else { None });
        let on_host: Option<Vec<_>> = on_host.collect();
        let demand = Demand::new(self.store.drive(), self.program, rows, on_host.is_some())?;
        let batch =
            if on_host.is_some() { demand.batch_rows()? } else { demand.check_at_once().map(|()| rows)? };
        if let Some(samples) = on_host.filter(|_| !demand.scans) {
            return self.run_samples(&samples, Trigger::Read).map(Into::into);
        }

        let (key_set, outputs) = (self.keys.key_set, self.program.outputs());
        let (mut outcome, mut columns) = (TableOutcome::default(), vec![Vec::new(); outputs.len()]);
        for first in (0..rows).step_by(batch as usize) {
            let rows = first..rows.min(first + batch);
            let (bytes, inputs) = (demand.result_bytes(rows.end - first), self.stage(&sources, rows)?);
            let blob = self.scan_once(&mut outcome, SCAN, &inputs, Session::SCRATCH, bytes)?;
            self.blobs.push((blob, None));
            let result = self.store.read(blob, Transfer::ordinary())?.0;
            let mut rest = &result[..];
            while !rest.is_empty() {
                for (output, column) in outputs.iter().zip(&mut columns) {
                    let value;
                    (value, rest) = rest.split_at(column_bytes(&key_set, output.ty, 1) as usize);
                    column.extend_from_slice(value);
                }
            }
        }
        self.discard_samples()?;
        for (output, bytes) in outputs.iter().zip(columns) {
            outcome.results.push(Column::from_bytes(key_set, self.keys.key_tag, output.ty, bytes)?);
        }
        Ok(outcome)
    }

    /// As [`Job::scan`], but the results stay on the drive, as stored columns of these names. They replace others of
    /// those names, inputs too, once all are whole. With several outputs, a further scan for each picks it out.
    pub fn scan_into(
        &mut self,
        sources: &[Source<'_>],
        names: &[&str],
    ) -> Result<TableOutcome<StoredColumn>, Error> {
        let (key_set, outputs) = (self.keys.key_set, self.program.outputs());
        if names.len() != outputs.len() {
            return Err(Error::OutputCount { expected: outputs.len(), found: names.len() });
        }
        StoredColumn::check_names(names)?;
        let (sources, rows) = self.check_sources(sources)?;
        let demand = Demand::new(self.store.drive(), self.program, rows, false)?;
        demand.check_at_once()?;
        let (inputs, bytes) = (self.stage(&sources, 0..rows)?, demand.result_bytes(rows));
        let named = outputs.iter().zip(names);
        let named: Vec<_> =
            named.map(|(o, name)| (o.ty, StoredColumn::blob_name(name, o.ty, key_set))).collect();

        let mut outcome = TableOutcome::default();
        let made = match &named[..] {
            [(_, name)] => vec![self.scan_once(&mut outcome, SCAN, &inputs, name, bytes)?],
            _ => self.scan_and_split(&mut outcome, &inputs, &named, bytes)?,
        };
        self.discard_samples()?;
        outcome.results = made
            .into_iter()
            .map(|blob| StoredColumn::supersede(self.store, blob))
            .collect::<Result<_, _>>()?;
        Ok(outcome)
    }

    /// A scan's result has each row's outputs side by side, and a column is one output's rows.
    fn scan_and_split<C>(
        &mut self,
        outcome: &mut TableOutcome<C>,
        inputs: &[BlobId],
        outputs: &[(Type, String)],
        bytes: u64,
    ) -> Result<Vec<BlobId>, Error> {
        // Finding the drive full afterwards would waste the whole computation.
        let store::Space { free_bytes: free, cluster_bytes, .. } = self.store.space()?;
        let needed = total([bytes, bytes, outputs.len() as u64 * u64::from(cluster_bytes)]);
        if needed > free {
            return Err(store::Error::Full { needed, free }.into());
        }
        let joined = self.scan_once(outcome, SCAN, inputs, Session::SCRATCH, bytes)?;
        self.blobs.push((joined, None));

        let (width, mut start) = (outputs.iter().map(|(ty, _)| ty.samples()).sum(), 0);
        let first_made = self.blobs.len();
        let mut made = Vec::new();
        for (ty, name) in outputs {
            let part = Part::code(self.keys, SPLIT, &picking(start..start + ty.samples(), width));
            self.put_register(part.register, &part.bytes, self.intercepted())?;
            let blob =
                self.scan_once(outcome, SPLIT, &[joined], name, bytes / width as u64 * ty.samples() as u64);
            self.discard_from(first_made)?;
            match blob {
                Ok(blob) => made.push(blob),
                Err(error) => {
                    made.into_iter().for_each(|blob| drop(self.store.delete(blob)));
                    return Err(error);
                }
            }
            start += ty.samples();
        }
        Ok(made)
    }

    /// Readies the drive for a scan of these rows, and gives the columns' blobs.
    fn stage(&mut self, sources: &[Checked<'_>], rows: Range<u64>) -> Result<Vec<BlobId>, Error> {
        self.discard_samples()?;
        self.load_scan()?;
        let mut blobs = Vec::new();
        for (input, source) in self.program.inputs().iter().zip(sources) {
            blobs.push(match *source {
                Checked::Stored(blob) => blob,
                Checked::Host(bytes) => {
                    let at = |row| column_bytes(&self.keys.key_set, input.ty, row) as usize;
                    let bytes = &bytes[at(rows.start)..at(rows.end)];
                    let blob = column_blob(Session::SCRATCH, self.keys.key_tag, bytes.len() as u64);
                    let (blob, _) = self.store.put(blob, bytes, Transfer::ordinary())?;
                    self.blobs.push((blob, None));
                    blob
                }
            });
        }
        Ok(blobs)
    }

    /// Makes a blob of this name and size from a scan, and adds the scan's cost to `outcome`.
    fn scan_once<C>(
        &self,
        outcome: &mut TableOutcome<C>,
        data_id: DataId,
        inputs: &[BlobId],
        name: &str,
        bytes: u64,
    ) -> Result<BlobId, Error> {
        let (program, output) =
            (ProgramName { data_id, ..self.name() }, column_blob(name, self.keys.key_tag, bytes));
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
