//! What a run would take, from a board's prices.

use torusdrive_program::Program;
use torusdrive_protocol::{
    BLOCK_BYTES, Cycles, Extent, Feature, Fidelity, Instruction, Link, MAX_CLUSTER_BYTES,
    PORTABLE_EXTENT_BYTES, Prices,
};
use torusdrive_transport::Drive;

use crate::demand::{Demand, check_feature, extents, in_blocks, total};
use crate::pool::usual_parts;
use crate::session::key_sizes;
use crate::{Error, Network};

/// What [`Job::run_columns`](crate::Job::run_columns) would take on a board that holds nothing else.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// Bootstraps, with circuit bootstraps.
    pub bootstraps: u64,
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
    /// The commands that compute: 1, unless the rows are too many for one scan.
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

impl Estimate {
    /// Asks the drive for its prices, and needs no keys. It fails if the board could not run the program.
    pub fn new(drive: &Drive, program: &Program, rows: u64) -> Result<Self, Error> {
        let (board, key_set) = (drive.capabilities(), program.key_set());
        let demand = Demand::new(drive, program, rows, true)?;
        let batch = demand.batch_rows()?;
        let tariff = Tariff::new(drive, program)?;

        let (mut bootstraps, mut device_seconds) = (0u64, 0.0);
        for (rows, times) in [(batch, rows / batch), (rows % batch, u64::from(!rows.is_multiple_of(batch)))] {
            let (executed, moving) = match demand.scans {
                true => {
                    (program.executed(rows), tariff.scan(demand.input_bytes(rows), demand.result_bytes(rows)))
                }
                false => (
                    program.instructions().iter().map(|&one| (one, 1)).collect(),
                    tariff.compute_on_read(key_set.sample_bytes()),
                ),
            };
            let rotations = executed.iter().filter(|(one, _)| {
                matches!(one, Instruction::Bootstrap(..) | Instruction::CircuitBootstrap { .. })
            });
            bootstraps = total(rotations.map(|(_, count)| count.saturating_mul(times)).chain([bootstraps]));
            device_seconds += times as f64 * (moving + tariff.program(&executed));
        }

        let keys = || key_sizes(&key_set).map(|(_, bytes)| bytes);
        let pages = demand.pages(batch);
        let beyond_table_4 = demand.scans || program.instructions().iter().any(|one| one.opcode() > 7);
        let emulated = board.fidelity != Fidelity::Hardware;
        Ok(Self {
            bootstraps,
            device_seconds,
            energy_joules: (board.busy_milliwatts > 0)
                .then(|| device_seconds * f64::from(board.busy_milliwatts) / 1e3),
            energy_valid: board.busy_milliwatts > 0 && board.power_is_valid(),
            extrapolated: tariff.prices.extrapolated || (emulated && (beyond_table_4 || pages)),
            pages,
            commands: rows.div_ceil(batch),
            key_upload_bytes: total(keys()),
            key_upload_seconds: keys().map(|bytes| tariff.upload(bytes)).sum(),
            stored_key_bytes: stored(keys()),
            stored_program_bytes: stored([demand.program_bytes]),
            stored_input_bytes: stored(demand.input_bytes(rows)),
            stored_result_bytes: stored([demand.result_bytes(rows)]),
        })
    }
}

/// The device time of the busiest drive in a [`Pool`](crate::Pool) of equal ones that hold no keys yet.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PoolEstimate {
    /// The drives that get work. A fold keeps to one.
    pub drives: u64,
    /// Loading its keys, with the network.
    pub key_seconds: f64,
    /// Storing its inputs and reading its results, likewise. The store's own records are left out.
    pub data_seconds: f64,
    /// The commands that compute.
    pub compute_seconds: f64,
}

impl PoolEstimate {
    /// For so many drives like this one.
    pub fn new(
        drive: &Drive,
        program: &Program,
        rows: u64,
        drives: u64,
        network: Network,
    ) -> Result<Self, Error> {
        let parts = if program.folds().is_some() { 1 } else { usual_parts(rows, drives) };
        let drives = drives.clamp(1, parts);
        let tariff = Tariff::new(drive, program)?;
        let sending = |bytes| tariff.upload(bytes) + network.seconds(drives, 2 * extents(bytes), bytes);
        let key_seconds = key_sizes(&program.key_set()).map(|(_, bytes)| sending(bytes)).sum();
        let mut estimate = Self { drives, key_seconds, data_seconds: 0.0, compute_seconds: 0.0 };
        // Parts go round in turn, and the longer ones come first.
        for part in (0..parts).step_by(drives as usize) {
            let rows = rows / parts + u64::from(part < rows % parts);
            let demand = Demand::new(drive, program, rows, true)?;
            estimate.data_seconds +=
                demand.input_bytes(rows).chain([demand.result_bytes(rows)]).map(sending).sum::<f64>();
            estimate.compute_seconds += Estimate::new(drive, program, rows)?.device_seconds;
        }
        Ok(estimate)
    }

    /// From the first command to the last completion.
    pub fn span_seconds(&self) -> f64 {
        self.key_seconds + self.data_seconds + self.compute_seconds
    }
}

/// Blobs take whole clusters.
fn stored(blobs: impl IntoIterator<Item = u64>) -> u64 {
    let cluster = u64::from(MAX_CLUSTER_BYTES);
    total(blobs.into_iter().map(|bytes| bytes.div_ceil(cluster).saturating_mul(cluster)))
}

/// The seconds of device time in each part of a command.
struct Tariff {
    prices: Prices,
    clock_hz: u64,
    /// Whether descriptors travel with their data.
    in_metadata: bool,
    max_transfer: u64,
}

impl Tariff {
    fn new(drive: &Drive, program: &Program) -> Result<Self, Error> {
        let board = drive.capabilities();
        check_feature(board, Feature::Prices)?;
        Ok(Self {
            prices: drive.prices(&program.key_set())?,
            clock_hz: board.clock_hz,
            in_metadata: drive.identity().has_metadata && board.has(Feature::Metadata),
            max_transfer: drive.max_transfer() as u64,
        })
    }

    fn program(&self, executed: &[(Instruction, u64)]) -> f64 {
        let instructions = executed.iter().map(|(one, times)| self.times(*times, self.prices.of(one)));
        self.times(1, self.prices.command + self.prices.run) + instructions.sum::<f64>()
    }

    fn compute_on_read(&self, sample_bytes: u64) -> f64 {
        let Prices { descriptor, ssd, host, .. } = self.prices;
        self.times((!self.in_metadata).into(), descriptor)
            + self.blob(ssd, sample_bytes)
            + self.blob(host, sample_bytes)
    }

    /// A scan reads every descriptor before it starts, which takes a block in either layout.
    fn scan(&self, inputs: impl Iterator<Item = u64>, result: u64) -> f64 {
        let Prices { descriptor, ssd, host, .. } = self.prices;
        let listed = |bytes| host.seconds(0, extents(bytes) * Extent::BYTES as u64, self.clock_hz);
        let moved = |bytes| listed(bytes) + self.blob(ssd, bytes);
        let reads: f64 = inputs.map(|bytes| self.times(extents(bytes), descriptor) + moved(bytes)).sum();
        self.times(1, host.latency) + reads + moved(result)
    }

    /// An intercepted Write for each extent, and in layout 0 an ordinary one before it, for its descriptor. An extent
    /// that no command can carry takes several ordinary Writes and a Load instead.
    fn upload(&self, bytes: u64) -> f64 {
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
            describing + moving + self.times(1, command) + link(ssd, 1, bytes)
        };
        let (bytes, whole) = (in_blocks(bytes), PORTABLE_EXTENT_BYTES as u64);
        (bytes / whole) as f64 * extent(whole) + extent(bytes % whole)
    }

    fn blob(&self, link: Link, bytes: u64) -> f64 {
        link.seconds(extents(bytes), in_blocks(bytes), self.clock_hz)
    }

    fn times(&self, count: u64, each: Cycles) -> f64 {
        count as f64 * each.seconds(self.clock_hz)
    }
}
