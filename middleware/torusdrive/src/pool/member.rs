//! One drive's work for a pool.

use torusdrive_protocol::{Cycles, KeyTag, Status};
use torusdrive_transport::Traffic;

use super::Event;
use super::work::{Setup, Work};
use crate::requirements::Requirements;
use crate::{Address, Error, Job, Session, TableOutcome};

type Listener<'a> = &'a (dyn Fn(Event<'_>) + Sync);

/// What a drive has done in one round, up to its last finished part.
#[derive(Default)]
pub(super) struct Shift {
    /// Each result is a part's number and bytes.
    pub computing: TableOutcome<(usize, Vec<u8>)>,
    /// Of all its commands.
    pub device_seconds: f64,
    pub traffic: Traffic,
    /// If it has failed, what [`lose`] made of that.
    pub loss: Option<Result<String, Error>>,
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
        let estimate = work.plan_of(0).and_then(|plan| self.session.estimate_plan(work.program, plan));
        estimate.map_or(1.0, |estimate| estimate.device_seconds)
    }

    pub fn run(&mut self, work: &Work<'_>, parts: &[usize], listener: Listener<'_>) -> Shift {
        let mut shift = Shift::default();
        if !parts.is_empty() {
            let failure = self.try_run(work, parts, listener, &mut shift).err();
            shift.loss = failure.map(|error| lose(&self.address, error, listener));
        }
        shift
    }

    fn try_run(
        &mut self,
        work: &Work<'_>,
        parts: &[usize],
        listener: Listener<'_>,
        shift: &mut Shift,
    ) -> Result<(), Error> {
        let (drive, program) = (self.session.drive().clone(), work.program);
        // A board that cannot run the program gets no keys.
        Requirements::new(&drive, program, work.plan_of(0)?)?.batch_rows()?;
        let (counters, traffic) = (drive.counters()?, drive.traffic());
        let mut run_parts = |job: &mut Job<'_>| {
            for &part in parts {
                let outcome = job.compute(work.plan_of(part)?, &work.columns_of(part))?;
                let cycles = Cycles(drive.counters()?.since(&counters).cycles);
                shift.device_seconds = cycles.seconds(drive.capabilities().clock_hz);
                shift.traffic = drive.traffic().since(&traffic);
                shift.computing.add_cost(&outcome);
                shift.computing.results.push((part, outcome.results));
                listener(Event::Done(work.finish_part(), work.parts.len() as u64));
            }
            Ok(())
        };
        match work.setup {
            Setup::Key(key, lifetime) => {
                let keys = self.session.load_keys_for(key, lifetime, |_, _| ())?;
                run_parts(&mut self.session.job(keys, program)?)
            }
            Setup::Table(owner, copy, lifetime) => {
                copy.into_iter().try_for_each(|copy| self.session.store_table_keys(owner, copy, lifetime))?;
                let keys = self.session.load_table_keys(owner)?;
                run_parts(&mut self.session.job(keys, program)?)
            }
            Setup::Registers(inputs) => {
                let mut rings = self.session.rings(program.tower()?, KeyTag(0))?;
                rings.set_inputs(program, inputs)?;
                run_parts(rings.job(program, &work.plan)?)
            }
        }
    }
}

/// If another drive might do better, this tells the listener that the drive is lost, and describes the loss. Any other
/// error ends the run, and a lockstep mismatch must not pass unseen.
pub(super) fn lose(address: &Address, error: Error, listener: Listener<'_>) -> Result<String, Error> {
    use Error::{BeyondBoard, Drive, Spdk, Store, TooManyRows, Unsupported};
    let is_the_drives = matches!(
        error,
        Drive(_) | Spdk(_) | Store(_) | Unsupported { .. } | BeyondBoard { .. } | TooManyRows { .. }
    );
    if !is_the_drives || error.status() == Some(Status::LOCKSTEP_MISMATCH) {
        return Err(error);
    }
    listener(Event::Lost(address, &error));
    Ok(format!("{address:#}: {error}"))
}
