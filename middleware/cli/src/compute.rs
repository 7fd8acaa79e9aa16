//! What the commands that compute on a drive share: their options, the run, and the report of its cost.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use serde_json::json;
use torusdrive::protocol::{Capabilities, Cycles, Instruction, KeySet};
use torusdrive::transport::Drive;
use torusdrive::{
    Column, Error, Estimate, EvaluationKey, Job, Network, Program, Session, Source, TableOutcome, Trigger,
};

use crate::device::WritableDevice;
use crate::drives::{Drives, Spread};
use crate::explain::Explanation;
use crate::keys::{Keys, name_of};
use crate::progress;
use crate::report::{Report, note, table};

/// A run of this many bootstraps is announced.
const LONG_RUN: u64 = 64;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Via {
    /// Compute-on-Read
    Read,
    /// Compute-on-Write
    Write,
    /// The Execute command
    Execute,
}

impl From<Via> for Trigger {
    fn from(via: Via) -> Self {
        match via {
            Via::Read => Self::Read,
            Via::Write => Self::Write,
            Via::Execute => Self::Execute,
        }
    }
}

#[derive(clap::Args)]
pub struct Compute {
    /// Keep the program on the drive, as the keys are, so that later runs need not send it
    #[arg(long)]
    keep_program: bool,
    /// Keep the keys on the drive only until its store is next opened [default: if TORUSDRIVE_SCRATCH_KEYS is 1]
    #[arg(long, conflicts_with = "keep_program")]
    scratch_keys: bool,
    /// Split the device time by origin and by unit, and show the energy
    #[arg(long)]
    explain: bool,
    /// For a pool's device time: a drive's link in Gb/s, the host's, and a round trip in µs [default: 25,100,20]
    #[arg(long, value_name = "DRIVE,HOST,TRIP")]
    network: Option<Network>,
    #[command(flatten)]
    pub keys: Keys,
    #[command(flatten)]
    pub device: WritableDevice,
}

impl Compute {
    fn has_scratch_keys(&self) -> bool {
        self.scratch_keys || std::env::var_os("TORUSDRIVE_SCRATCH_KEYS").is_some_and(|value| value == "1")
    }

    pub fn drives(&self) -> anyhow::Result<Drives> {
        Drives::open(&self.device, self.network.unwrap_or_default())
    }

    /// Loads the key, and runs a program over columns, one for each input. A pool cuts a fold's rows into
    /// `fold_parts`, each of which gives a row of the results.
    pub fn run_columns<'a>(
        &self,
        drives: Drives,
        evaluation: &EvaluationKey,
        program: &Program,
        columns: impl IntoIterator<Item = &'a Column>,
        fold_parts: u64,
    ) -> anyhow::Result<Computed> {
        let columns = Vec::from_iter(columns);
        let rows = columns.first().map_or(0, |column| column.rows()) as u64;
        let mut pool = match drives {
            Drives::One(session) => {
                let sources: Vec<_> = columns.into_iter().map(Source::Host).collect();
                return self.with_job(session, evaluation, program, rows, |job| job.scan(&sources));
            }
            Drives::Pool(pool) => pool,
        };
        anyhow::ensure!(!self.keep_program, "--keep-program takes one drive, not a pool");
        let parts = if program.folds().is_some() { fold_parts } else { pool.parts_for(rows) };
        pool.scratch_keys = self.has_scratch_keys();
        let outcome = pool.run_columns(evaluation, program, &columns, parts)?;
        let (spread, key_set) = (Some(Spread::new(&pool, &outcome)), evaluation.key_set());
        Ok(Computed { outcome: outcome.table, board: outcome.board, key_set, explain: self.explain, spread })
    }

    /// Loads the key and the program, and shows the progress of `work`, which runs it over this many rows.
    pub fn with_job<C>(
        &self,
        mut session: Session,
        evaluation: &EvaluationKey,
        program: &Program,
        rows: u64,
        work: impl FnOnce(&mut Job<'_>) -> Result<TableOutcome<C>, Error>,
    ) -> anyhow::Result<Computed<C>> {
        if self.keep_program {
            self.device.device.require_lasting()?;
        }
        session.check_program(program, rows)?;
        let (drive, (bootstraps, cmuxes)) = (session.drive().clone(), workload(program, rows));
        if bootstraps >= LONG_RUN {
            announce(&drive, program, rows, bootstraps);
        }
        let keys = match self.has_scratch_keys() {
            true => session.load_scratch_keys(evaluation)?,
            false => session.load_keys(evaluation, progress::show("loading keys"))?,
        };
        if self.keep_program {
            session.keep_program(keys, program)?;
        }
        let mut job = session.job(keys, program)?;

        let before = drive.counters()?;
        let outcome = thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            let (drive, mut show) = (&drive, progress::show("computing"));
            scope.spawn(move || {
                while ended.recv_timeout(Duration::from_millis(500)) == Err(RecvTimeoutError::Timeout)
                    && let Ok(now) = drive.counters()
                {
                    show(now.since(&before).cmuxes.min(cmuxes), cmuxes);
                }
            });
            work(&mut job)
        })?;
        Ok(Computed {
            outcome,
            board: drive.capabilities().clone(),
            key_set: keys.key_set,
            explain: self.explain,
            spread: None,
        })
    }
}

/// A run's bootstraps, and the CMuxes in them and in its look-ups.
fn workload(program: &Program, rows: u64) -> (u64, u64) {
    let (steps, ring_bits) = (program.key_set().steps(), program.key_set().log_polynomial_size);
    program.executed(rows).into_iter().fold((0, 0), |(bootstraps, cmuxes), (instruction, times)| {
        let (rotations, each) = match instruction {
            Instruction::Bootstrap(..) | Instruction::CircuitBootstrap { .. } => (times, steps),
            Instruction::Lookup { bits, .. } => {
                (0, (1 << bits.saturating_sub(ring_bits)) - 1 + u64::from(bits.min(ring_bits)))
            }
            _ => (0, 0),
        };
        (rotations.saturating_add(bootstraps), times.saturating_mul(each).saturating_add(cmuxes))
    })
}

/// A board need not have prices.
fn announce(drive: &Drive, program: &Program, rows: u64, bootstraps: u64) {
    let time = Estimate::new(drive, program, rows).map_or(String::new(), |estimate| {
        format!(", and about {:.3} s of device time", estimate.device_seconds)
    });
    note(format!("this takes {bootstraps} bootstraps{time}"));
}

/// A finished run.
pub struct Computed<C = Column> {
    pub outcome: TableOutcome<C>,
    board: Capabilities,
    key_set: KeySet,
    explain: bool,
    spread: Option<Spread>,
}

impl<C> Computed<C> {
    /// The command's own rows, and then the run's cost. The caller adds its answer to the JSON.
    pub fn report(&self, mut rows: Vec<(&str, String)>) -> Report {
        let (board, counters, params) = (&self.board, &self.outcome.counters, name_of(self.key_set));
        let mut explanation = Explanation::new(board, &self.outcome);
        // A pool's counters are those of all its drives.
        if self.spread.is_some() {
            explanation.explained_seconds = Cycles(counters.compute_cycles).seconds(board.clock_hz);
        }
        rows.push(("bootstraps", format!("{}, with {params} parameters", counters.bootstraps)));
        rows.extend(explanation.times());
        rows.extend(self.spread.iter().flat_map(Spread::rows));
        rows.extend(explanation.remarks(self.explain));
        let mut json = json!({"params": params});
        explanation.add_to(&mut json);
        let mut report = Report::new(table(&rows), json);
        self.spread.iter().for_each(|spread| spread.add_to(&mut report));
        report
    }
}
