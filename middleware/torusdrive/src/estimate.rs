//! What a run would take, from a board's prices.

use std::collections::HashSet;
use std::ops::Range;

use torusdrive_program::ring::Basis;
use torusdrive_program::{Plan, Program, Scheme};
use torusdrive_protocol::{
    BLOCK_BYTES, Cycles, DataId, Extent, Feature, Fidelity, Instruction, Link, MAX_CLUSTER_BYTES, Opcode,
    PORTABLE_EXTENT_BYTES, Prices, ProgramName, Register, RegisterType, ReleaseScope,
};
use torusdrive_transport::Drive;

use crate::requirements::{
    Command, Requirements, check_code, check_feature, extents, in_blocks, room_for_result, total,
};
use crate::session::load_from_host;
use crate::{Error, Session, rings};

/// The register in which a ring program is priced. No job uses it.
const PRICED: ProgramName = ProgramName { key_id: rings::KEY_ID, data_id: DataId(u32::MAX) };

/// What [`Job::run_columns`](crate::Job::run_columns) or [`Rings::scan`](crate::Rings::scan) would take on a board
/// that holds nothing else.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// Bootstraps, with circuit bootstraps.
    pub bootstraps: u64,
    /// The longest chain of them that wait for one another.
    pub layers: u64,
    /// Device time of the commands that compute.
    pub device_seconds: f64,
    /// Their energy, if the board knows its power.
    pub energy_joules: Option<f64>,
    /// Whether that power is valid for this board: that of the platform paper's, or one from a vendor's tools.
    pub energy_valid: bool,
    /// Whether the platform paper has no figure for this board, key set or program.
    pub extrapolated: bool,
    /// Whether samples would be paged out, whose time is not counted.
    pub pages: bool,
    /// The commands that compute: 1, unless the rows are too many for one scan, or the program is too long for one.
    pub commands: u64,
    /// The evaluation key, as it crosses to the drive once.
    pub key_upload_bytes: u64,
    /// Device time of that upload.
    pub key_upload_seconds: f64,
    /// The space that the key takes in the store.
    pub stored_key_bytes: u64,
    /// The space of the instructions and tables, at the least.
    pub stored_program_bytes: u64,
    /// The space of the input columns.
    pub stored_input_bytes: u64,
    /// The space of the results.
    pub stored_result_bytes: u64,
}

impl Session {
    /// What a run over so many rows would take, for a program of any scheme. It needs no keys and no data. It fails if
    /// the board could not run the program.
    ///
    /// # Example
    ///
    /// ```
    /// use torusdrive::{Encoding, Options, Parameters, Program, Session};
    ///
    /// let program = Program::multiply(Parameters::SMALL.key_set(), Encoding::PAPER)?;
    /// let estimate = Session::open(&Options::default())?.estimate(&program, 100)?;
    /// assert_eq!(estimate.bootstraps, 200);
    /// assert!(estimate.device_seconds > 0.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn estimate(&self, program: &Program, rows: u64) -> Result<Estimate, Error> {
        self.estimate_plan(program, program.plan(rows)?)
    }

    pub(crate) fn estimate_plan(&self, program: &Program, plan: Plan) -> Result<Estimate, Error> {
        let needs = Requirements::new(self.drive(), program, plan)?;
        let tariff = match program.scheme() {
            Scheme::Tfhe(_) => {
                Tariff::of_key_set(self.drive(), program)?.for_packs(self.drive(), &needs.plan)?
            }
            Scheme::Ring(_) => Tariff::of_ring_program(self, program, &needs.plan)?,
        };
        Estimate::priced(self.drive(), program, &needs, &tariff)
    }
}

impl Estimate {
    /// As [`Session::estimate`] for a TFHE program, which needs no store on the drive.
    pub fn new(drive: &Drive, program: &Program, rows: u64) -> Result<Self, Error> {
        let needs = Requirements::new(drive, program, program.plan(rows)?)?;
        Self::priced(drive, program, &needs, &Tariff::of_key_set(drive, program)?)
    }

    fn priced(
        drive: &Drive,
        program: &Program,
        needs: &Requirements<'_>,
        tariff: &Tariff,
    ) -> Result<Self, Error> {
        let (board, plan, batch) = (drive.capabilities(), &needs.plan, needs.batch_rows()?);
        let (rows, mut bootstraps, mut device_seconds) = (plan.rows, 0u64, 0.0);
        for (rows, times) in [(batch, rows / batch), (rows % batch, u64::from(!rows.is_multiple_of(batch)))] {
            bootstraps = bootstraps.saturating_add(plan.bootstraps(rows).saturating_mul(times));
            for piece in &needs.pieces {
                let moving = match needs.command {
                    Command::ComputeOnRead => tariff.compute_on_read(program.scheme().sample_bytes()),
                    Command::ExecuteRead => tariff.execute_read(needs.result_bytes(rows)),
                    Command::Scan => tariff.scan(piece.column_bytes(rows), room_for_result(piece, rows)),
                };
                device_seconds += times as f64 * (moving + tariff.program(piece, rows));
            }
        }

        let keys = || program.scheme().keys().into_iter().map(|(_, bytes)| bytes);
        let pages = needs.pages(batch);
        let beyond_table_4 = plan.code.iter().any(|one| one.opcode() as u16 > Opcode::HomIntMult as u16);
        let emulated = board.fidelity != Fidelity::Hardware;
        Ok(Self {
            bootstraps,
            layers: plan.layers(),
            device_seconds,
            energy_joules: (board.busy_milliwatts > 0)
                .then(|| device_seconds * f64::from(board.busy_milliwatts) / 1e3),
            energy_valid: board.busy_milliwatts > 0 && board.power_is_valid(),
            extrapolated: tariff.prices.extrapolated || (emulated && (beyond_table_4 || pages)),
            pages,
            commands: rows.div_ceil(batch) * needs.pieces.len() as u64,
            key_upload_bytes: total(keys()),
            key_upload_seconds: keys().map(|bytes| tariff.upload(bytes)).sum(),
            stored_key_bytes: stored(keys()),
            stored_program_bytes: stored([needs.program_bytes]),
            stored_input_bytes: stored(plan.column_bytes(rows)),
            stored_result_bytes: stored([plan.result_bytes(rows)]),
        })
    }
}

/// Blobs take whole clusters.
fn stored(blobs: impl IntoIterator<Item = u64>) -> u64 {
    let cluster = u64::from(MAX_CLUSTER_BYTES);
    total(blobs.into_iter().map(|bytes| bytes.div_ceil(cluster).saturating_mul(cluster)))
}

/// The seconds of device time in each part of a command.
pub(crate) struct Tariff {
    prices: Prices,
    /// The places of instructions that were priced among a plan's own, and that no run has.
    added: Range<usize>,
    clock_hz: u64,
    batch: u32,
    /// Whether descriptors travel with their data.
    in_metadata: bool,
    max_transfer: u64,
}

impl Tariff {
    pub fn of_key_set(drive: &Drive, program: &Program) -> Result<Self, Error> {
        let Scheme::Tfhe(key_set) = program.scheme() else { return Err(Error::NeedsSession) };
        check_feature(drive.capabilities(), Feature::Prices)?;
        Ok(Self::new(drive, drive.prices(key_set)?, 0..0))
    }

    fn for_packs(self, drive: &Drive, plan: &Plan) -> Result<Self, Error> {
        let Some(packing) = plan.packing() else { return Ok(self) };
        Ok(Self { prices: self.prices.with_compression(&drive.prices(&packing.key_set)?), ..self })
    }

    /// The drive takes an input's shape from its loaded register. So that none need be loaded, it prices a copy of the
    /// code that first sets each input to a constant.
    fn of_ring_program(session: &Session, program: &Program, plan: &Plan) -> Result<Self, Error> {
        let (drive, moduli) = (session.drive(), program.tower()?.moduli().len());
        check_feature(drive.capabilities(), Feature::RingPrices)?;
        let constant =
            |(&to, &residues)| Instruction::RConst { to, value: 0, basis: Basis::first(residues).0 };
        let mut code = plan.code.clone();
        code.splice(moduli..moduli, program.ring_inputs().iter().map(constant));
        check_code(drive.capabilities(), &code)?;

        let bytes = Instruction::encode_all(&code);
        let register =
            Register::new(RegisterType::Program, PRICED.key_id, PRICED.data_id, bytes.len() as u64);
        load_from_host(session.store(), register, &bytes)?;
        let prices = drive.ring_prices(PRICED, code.len());
        session.release(ReleaseScope::Register(register.name))?;
        Ok(Self::new(drive, prices?, moduli..moduli + program.ring_inputs().len()))
    }

    fn new(drive: &Drive, prices: Prices, added: Range<usize>) -> Self {
        let board = drive.capabilities();
        Self {
            prices,
            added,
            clock_hz: board.clock_hz,
            batch: board.batch,
            in_metadata: drive.identity().has_metadata && board.has(Feature::Metadata),
            max_transfer: drive.max_transfer() as u64,
        }
    }

    fn program(&self, plan: &Plan, rows: u64) -> f64 {
        let places = (0..).filter(|place| !self.added.contains(place));
        let instructions = plan.cycles(rows, self.batch, &self.prices, places) / self.clock_hz as f64;
        let copies: HashSet<_> = plan.written().map(|(register, _)| register).collect();
        let emits = plan.code.iter().any(|one| matches!(one, Instruction::Emit(_)));
        self.times(1, self.prices.command + self.prices.run)
            + self.times(copies.len() as u64 + u64::from(emits), self.prices.copy)
            + self.times(plan.code.len() as u64, self.prices.check)
            + instructions
    }

    fn compute_on_read(&self, sample_bytes: u64) -> f64 {
        let Prices { descriptor, extent, ssd, host, .. } = self.prices;
        self.times((!self.in_metadata).into(), descriptor)
            + self.times(1, extent)
            + self.register()
            + self.blob(ssd, sample_bytes)
            + self.blob(host, sample_bytes)
    }

    /// The price of a command includes a read of the superblock, which Execute Read does not make.
    fn execute_read(&self, result: u64) -> f64 {
        self.prices.host.seconds(1, result, self.clock_hz) - self.times(1, self.prices.descriptor)
    }

    /// A scan reads every descriptor before it starts, which takes a block in either layout.
    fn scan(&self, inputs: impl Iterator<Item = u64>, result: u64) -> f64 {
        let Prices { descriptor, extent, ssd, host, .. } = self.prices;
        let listed = |bytes| host.seconds(0, extents(bytes) * Extent::BYTES as u64, self.clock_hz);
        let moved = |bytes| listed(bytes) + self.blob(ssd, bytes);
        let reads: f64 =
            inputs.map(|bytes| self.times(extents(bytes), descriptor + extent) + moved(bytes)).sum();
        self.times(1, host.latency) + reads + moved(result)
    }

    /// An intercepted Write for each extent, and in layout 0 an ordinary one before it, for its descriptor. An extent
    /// that no command can carry takes several ordinary Writes and a Load instead.
    pub fn upload(&self, bytes: u64) -> f64 {
        let Prices { command, descriptor, ssd, host, .. } = self.prices;
        let link = |link: Link, transfers, bytes| link.seconds(transfers, bytes, self.clock_hz);
        // The price of a command includes a read of the superblock, which an ordinary Write does not make. Its data
        // streams through both links at once.
        let mut through = if host.bytes_per_second < ssd.bytes_per_second { host } else { ssd };
        through.latency = host.latency + ssd.latency;
        let writes = |count, bytes| {
            self.times(count, command) - self.times(count, descriptor) + link(through, count, bytes)
        };
        let extent = |bytes: u64| {
            let describing = match self.in_metadata {
                true => 0.0,
                false => writes(1, BLOCK_BYTES as u64) + self.times(1, descriptor),
            };
            let moving = match bytes.div_ceil(self.max_transfer) {
                0 => return 0.0,
                1 => link(host, 1, bytes),
                parts => writes(parts, bytes) + link(host, 1, Extent::BYTES as u64),
            };
            describing + moving + self.times(1, command + self.prices.extent) + link(ssd, 1, bytes)
        };
        let (bytes, whole) = (in_blocks(bytes), PORTABLE_EXTENT_BYTES as u64);
        (bytes / whole) as f64 * extent(whole) + extent(bytes % whole) + self.register()
    }

    /// Making a register, and freeing the one that it replaces.
    fn register(&self) -> f64 {
        self.times(2, self.prices.copy)
    }

    fn blob(&self, link: Link, bytes: u64) -> f64 {
        link.seconds(extents(bytes), in_blocks(bytes), self.clock_hz)
    }

    fn times(&self, count: u64, each: Cycles) -> f64 {
        count as f64 * each.seconds(self.clock_hz)
    }
}
