//! One drive's work for a pool.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use torusdrive_crypto::{Column, EvaluationKey};
use torusdrive_program::Program;
use torusdrive_protocol::Cycles;
use torusdrive_transport::Traffic;

use super::{Event, is_the_drives, plan};
use crate::{Address, Error, Estimate, Session, TableOutcome, check_inputs};

pub(super) struct Work<'a> {
    key: &'a EvaluationKey,
    program: &'a Program,
    columns: &'a [&'a Column],
    pub parts: Vec<Range<u64>>,
    pub scratch_keys: bool,
    done: AtomicU64,
}

impl<'a> Work<'a> {
    pub fn new(
        key: &'a EvaluationKey,
        program: &'a Program,
        columns: &'a [&'a Column],
        parts: u64,
    ) -> Result<Self, Error> {
        check_inputs(program, key.key_tag(), &Vec::from_iter(columns.iter().map(|column| column.info())))?;
        Ok(Self {
            key,
            program,
            columns,
            parts: plan::cut(columns[0].rows() as u64, parts),
            scratch_keys: false,
            done: AtomicU64::new(0),
        })
    }

    fn inputs(&self, part: usize) -> Result<Vec<Column>, Error> {
        let rows = &self.parts[part];
        let cut = |column: &&Column| {
            let at = |row| row as usize * (column.bytes().len() / column.rows());
            like(column, column.bytes()[at(rows.start)..at(rows.end)].to_vec())
        };
        self.columns.iter().map(cut).collect()
    }

    pub fn join(&self, parts: Vec<Vec<Column>>) -> Result<Vec<Column>, Error> {
        let bytes =
            |output: usize| parts.iter().map(|part| part[output].bytes()).collect::<Vec<_>>().concat();
        parts[0].iter().enumerate().map(|(output, first)| like(first, bytes(output))).collect()
    }
}

fn like(column: &Column, bytes: Vec<u8>) -> Result<Column, Error> {
    Ok(Column::new(column.info().clone(), bytes)?)
}

/// What a drive has done in one round, up to its last finished part.
pub(super) struct Shift {
    /// Each result is a part's number and columns.
    pub computing: TableOutcome<(usize, Vec<Column>)>,
    /// Of all its commands.
    pub device_seconds: f64,
    pub traffic: Traffic,
    pub failure: Option<Error>,
}

pub(super) struct Member {
    /// It tells apart drives of one address, as private emulators are.
    pub place: usize,
    pub address: Address,
    pub session: Session,
}

impl Member {
    pub fn new(place: usize, address: Address, session: Session) -> Self {
        Self { place, address, session }
    }

    /// The device time of a part. A board that gives none counts as taking a second.
    pub fn cost(&self, work: &Work<'_>) -> f64 {
        let estimate = Estimate::new(self.session.drive(), work.program, work.parts[0].end);
        estimate.map_or(1.0, |estimate| estimate.device_seconds)
    }

    pub fn run(&mut self, work: &Work<'_>, parts: &[usize], listener: &(dyn Fn(Event<'_>) + Sync)) -> Shift {
        let mut shift = Shift {
            computing: TableOutcome::default(),
            device_seconds: 0.0,
            traffic: Traffic::default(),
            failure: None,
        };
        if !parts.is_empty() {
            shift.failure = self.try_run(work, parts, listener, &mut shift).err();
        }
        if let Some(error) = shift.failure.as_ref().filter(|error| is_the_drives(error)) {
            listener(Event::Lost(&self.address, error));
        }
        shift
    }

    fn try_run(
        &mut self,
        work: &Work<'_>,
        parts: &[usize],
        listener: &(dyn Fn(Event<'_>) + Sync),
        shift: &mut Shift,
    ) -> Result<(), Error> {
        self.session.check_program(work.program, work.parts[0].end)?;
        let drive = self.session.drive().clone();
        let (counters, traffic) = (drive.counters()?, drive.traffic());
        let keys = match work.scratch_keys {
            true => self.session.load_scratch_keys(work.key)?,
            false => self.session.load_keys(work.key, |_, _| ())?,
        };
        let mut job = self.session.job(keys, work.program)?;
        for &part in parts {
            let outcome = job.run_columns(&work.inputs(part)?)?;
            let cycles = Cycles(drive.counters()?.since(&counters).cycles);
            shift.device_seconds = cycles.seconds(drive.capabilities().clock_hz);
            shift.traffic = drive.traffic().since(&traffic);
            let all = &mut shift.computing;
            all.device_seconds += outcome.device_seconds;
            all.wall_time += outcome.wall_time;
            all.counters = outcome.counters.after(&all.counters);
            all.results.push((part, outcome.results));
            listener(Event::Done(work.done.fetch_add(1, Ordering::Relaxed) + 1, work.parts.len() as u64));
        }
        Ok(())
    }
}
