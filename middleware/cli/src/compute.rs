//! What the commands that compute on a drive share: their options, the run, and the report of its cost.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use serde_json::json;
use torusdrive::program::Plan;
use torusdrive::protocol::{Capabilities, Counters, Instruction, KeySet};
use torusdrive::transport::Drive;
use torusdrive::{
    Column, Error, Estimate, EvaluationKey, Job, KeyLifetime, Network, Program, Session, Source,
    TableOutcome, Trigger,
};

use crate::device::WritableDevice;
use crate::drives::{Drives, Spread};
use crate::explain::Explanation;
use crate::keys::Keys;
use crate::progress;
use crate::report::{Report, note};

/// A run of this many bootstraps is announced.
pub const LONG_RUN: u64 = 64;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Via {
    /// Compute-on-Read: reading the last input returns the result
    Read,
    /// Compute-on-Write: writing the last input stores the result
    Write,
    /// Execute: the drive reads the stored inputs, and stores the result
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
    /// Store the program on the drive, so that later runs need not send it again
    #[arg(long)]
    pub keep_program: bool,
    /// Do not store the keys for good: the drive drops them when its store is next opened.
    /// TORUSDRIVE_SCRATCH_KEYS=1 does the same
    #[arg(long, conflicts_with = "keep_program")]
    scratch_keys: bool,
    /// Show where the device time goes, where its figures come from, and the energy
    #[arg(long)]
    pub explain: bool,
    /// The network to model for a pool of drives: each drive's link in Gb/s, the host's link in Gb/s, and the round
    /// trip in µs [default: 25,100,20]
    #[arg(long, value_name = "DRIVE,HOST,TRIP")]
    network: Option<Network>,
    #[command(flatten)]
    pub keys: Keys,
    #[command(flatten)]
    pub device: WritableDevice,
}

impl Compute {
    pub fn network(&self) -> Network {
        self.network.unwrap_or_default()
    }

    pub fn drives(&self) -> anyhow::Result<Drives> {
        if self.keep_program {
            self.device.device.require_lasting()?;
        }
        Drives::open(self.device.options()?, self.network())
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
        let rows = columns.iter().map(|column| column.rows()).max().unwrap_or(0) as u64;
        let mut pool = match drives {
            Drives::One(session) => {
                let sources: Vec<_> = columns.into_iter().map(Source::Host).collect();
                return self.with_job(session, evaluation, program, rows, |job| job.scan(&sources));
            }
            Drives::Pool(pool) => pool,
        };
        anyhow::ensure!(!self.keep_program, "--keep-program takes one drive, not a pool");
        let parts = if program.folds().is_some() { fold_parts } else { pool.parts_for(rows) };
        pool.key_lifetime = key_lifetime(self.scratch_keys);
        let outcome = pool.run_columns(evaluation, program, &columns, parts)?;
        let (spread, key_set) = (Some(Spread::new(&pool, &outcome)), Some(evaluation.key_set()));
        let layers = program.plan(rows.div_ceil(parts))?.layers();
        Ok(Computed {
            outcome: outcome.table,
            board: outcome.board,
            key_set,
            layers,
            explain: self.explain,
            spread,
        })
    }

    /// Loads the key and the program, and shows the progress of `work`, which runs it over this many rows.
    /// It announces a long run, so the caller must have checked all that `work` could refuse.
    pub fn with_job<C>(
        &self,
        mut session: Session,
        evaluation: &EvaluationKey,
        program: &Program,
        rows: u64,
        work: impl FnOnce(&mut Job<'_>) -> Result<TableOutcome<C>, Error>,
    ) -> anyhow::Result<Computed<C>> {
        session.check_program(program, rows)?;
        let drive = session.drive().clone();
        let plan = program.plan(rows)?.on(drive.capabilities(), program);
        let (bootstraps, cmuxes) = (plan.bootstraps(rows), cmuxes(&plan, program.key_set()?));
        if bootstraps >= LONG_RUN {
            announce(&drive, program, rows, bootstraps);
        }
        let keys = session.load_keys_for(
            evaluation,
            key_lifetime(self.scratch_keys),
            progress::show("loading keys"),
        )?;
        if self.keep_program {
            session.keep_program(keys, program)?;
        }
        let mut job = session.job(keys, program)?;

        let outcome = with_progress(&drive, |counters| counters.cmuxes, cmuxes, || work(&mut job))?;
        Ok(Computed {
            outcome,
            board: drive.capabilities().clone(),
            key_set: Some(keys.key_set),
            layers: plan.layers(),
            explain: self.explain,
            spread: None,
        })
    }
}

/// How long a drive keeps the keys that a command sends it.
pub fn key_lifetime(scratch: bool) -> KeyLifetime {
    let by_default = std::env::var_os("TORUSDRIVE_SCRATCH_KEYS").is_some_and(|value| value == "1");
    if scratch || by_default { KeyLifetime::Scratch } else { KeyLifetime::Stored }
}

/// Shows how far one of the drive's counters has risen towards `total`, while `work` runs.
pub fn with_progress<T>(
    drive: &Drive,
    count: fn(&Counters) -> u64,
    total: u64,
    work: impl FnOnce() -> Result<T, Error>,
) -> anyhow::Result<T> {
    let before = drive.counters()?;
    thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        let mut show = progress::show("computing");
        scope.spawn(move || {
            while ended.recv_timeout(Duration::from_millis(500)) == Err(RecvTimeoutError::Timeout)
                && let Ok(now) = drive.counters()
            {
                show(count(&now.since(&before)).min(total), total);
            }
        });
        Ok(work()?)
    })
}

/// The CMuxes in a run's bootstraps and look-ups.
fn cmuxes(plan: &Plan, key_set: KeySet) -> u64 {
    let ring_bits = key_set.log_polynomial_size;
    let lookups = plan.executed(plan.rows).map(|(instruction, times)| match instruction {
        Instruction::Lookup { bits, .. } => {
            times.saturating_mul((1 << bits.saturating_sub(ring_bits)) - 1 + u64::from(bits.min(ring_bits)))
        }
        _ => 0,
    });
    lookups.fold(plan.bootstraps(plan.rows).saturating_mul(key_set.steps()), u64::saturating_add)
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
    pub board: Capabilities,
    /// A ring program has none.
    pub key_set: Option<KeySet>,
    pub layers: u64,
    pub explain: bool,
    pub spread: Option<Spread>,
}

impl<C> Computed<C> {
    /// The command's own rows, and then the run's cost. The caller adds its answer to the JSON.
    pub fn report(&self, rows: Vec<(&str, String)>) -> Report {
        let explanation = Explanation::new(&self.board, &self.outcome, self.key_set, self.spread.as_ref());
        explanation.report(rows, json!({"layers": self.layers}), self.explain)
    }
}
