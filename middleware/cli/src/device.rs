//! The options that choose a drive.

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use indicatif::HumanBytes;
use torusdrive::protocol::BLOCK_BYTES;
use torusdrive::store::{self, Format};
use torusdrive::transport::tcp::TcpOptions;
use torusdrive::{Address, Error, Options, Session, connect};

use crate::report::note;

pub const VOLATILE: &str = "volatile, so its contents are lost at power-off or a reboot";

#[derive(clap::Args)]
#[command(next_help_heading = "Drive")]
pub struct Device {
    /// The drive to use: emu (an emulator that this command starts), vfio-user:PATH, /dev/nvmeXnY, tcp:HOST:PORT,
    /// spdk:pcie:ADDRESS or spdk:tcp:HOST:PORT. Separate several with commas to use them as a pool [default:
    /// TORUSDRIVE_DEVICE, or else emu]
    #[arg(long)]
    device: Option<Address>,
    /// The secret with which this host authenticates to a tcp: drive [default: TORUSDRIVE_SECRET_FILE]
    #[arg(long, value_name = "FILE")]
    secret: Option<PathBuf>,
    /// The secret with which the drive must authenticate to this host [default: TORUSDRIVE_CONTROLLER_SECRET_FILE,
    /// or else none]
    #[arg(long, value_name = "FILE")]
    controller_secret: Option<PathBuf>,
    /// How much the emulator runs on the simulated RTL: the whole card with its firmware (soc), every transform
    /// (rtl), a sample of them as a check (lockstep), or none (native) [default: TORUSDRIVE_FIDELITY, or else lockstep]
    #[arg(long, value_parser = ["soc", "rtl", "lockstep", "native"])]
    fidelity: Option<String>,
    /// The board to emulate: paper, fast, unit, fhew, poseidon, hepu, card, stream, stream-16k, or a board file [default: paper; for
    /// ring programs, hepu or poseidon]
    #[arg(long, value_name = "NAME|FILE")]
    board: Option<PathBuf>,
    /// Keep NVMe and the SSD in the emulator, and run the engine on a card: the Verilated one (sim), or one that is
    /// bound to vfio-pci at this PCI address [default: TORUSDRIVE_CARD, or else none]
    #[arg(long, value_name = "sim|vfio:ADDRESS")]
    card: Option<String>,
    /// Keep the emulated drive's contents in this file [default: they are lost when the command ends]
    #[arg(long, value_name = "FILE")]
    image: Option<PathBuf>,
    /// The size of the emulated drive when it is created, such as 64M [default: 32G]
    #[arg(long)]
    size: Option<String>,
    /// The SIMD instructions that the emulator uses [default: the best that the CPU has]
    #[arg(long, value_parser = ["avx512", "avx2", "portable"])]
    simd: Option<String>,
    /// The number of threads that the emulator computes on [default: one for each core]
    #[arg(long)]
    threads: Option<u32>,
    /// Give the emulated drive per-block metadata. A new store then keeps its descriptors there
    #[arg(long)]
    metadata: bool,
    /// Inject a fault into the emulator: media-error, timeout or power-cut, as in timeout:op=write,nth=3
    /// (repeatable)
    #[arg(long, value_name = "KIND[:KEY=VALUE,...]")]
    fault: Vec<String>,
    /// Make the emulator delay each completion until the command's device time has passed
    #[arg(long)]
    pace: bool,
    /// Write a timeline of the emulator's commands to this file, for Perfetto
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write an FST waveform of the emulator's RTL to this file
    #[arg(long, value_name = "FILE")]
    waves: Option<PathBuf>,
    /// The waveform's first cycle, counted in the cycles that the RTL is simulated [default: 0]
    #[arg(long, value_name = "CYCLE", requires = "waves")]
    wave_start: Option<u64>,
    /// The number of cycles in the waveform, up to 1000000 [default: 10000]
    #[arg(long, value_name = "N", requires = "waves")]
    wave_cycles: Option<u64>,
}

impl Device {
    pub fn options(&self) -> anyhow::Result<Options> {
        let mut options = match Options::from_env() {
            Err(_) if self.device.is_some() => Options::default(),
            other => other?,
        };
        options.address = self.device.clone().unwrap_or(options.address);
        let tcp = TcpOptions::from_env();
        options.tcp = tcp.clone();
        options.tcp.secret = self.secret.clone().or(tcp.secret);
        options.tcp.controller_secret = self.controller_secret.clone().or(tcp.controller_secret);
        // Each of these two options overrides both variables, since most pairs of their values conflict.
        if self.fidelity.is_some() || self.card.is_some() {
            (options.emulator.fidelity, options.emulator.card) = (self.fidelity.clone(), self.card.clone());
        }
        options.emulator.board = self.board.clone();
        options.emulator.image = self.image.clone();
        options.emulator.size = self.size.clone();
        options.emulator.simd = self.simd.clone();
        options.emulator.threads = self.threads;
        options.emulator.metadata = self.metadata;
        options.emulator.faults = self.fault.clone();
        options.emulator.pace = self.pace;
        options.emulator.trace = self.trace.clone();
        options.emulator.waves = self.waves.clone();
        options.emulator.wave_start = self.wave_start;
        options.emulator.wave_cycles = self.wave_cycles;
        Ok(options)
    }

    /// Fails if the trace or the waves would overwrite a file of the command's own.
    pub fn check_spares(&self, path: &Path, what: &str) -> anyhow::Result<()> {
        Ok(self.options()?.emulator.check_spares(path, what)?)
    }

    /// Whether the drive's contents end with this command.
    pub fn is_temporary(&self) -> bool {
        self.options().is_ok_and(|options| options.address == Address::Emulator) && self.image.is_none()
    }

    /// For commands that store something, which a temporary drive would lose.
    pub fn require_lasting(&self) -> anyhow::Result<()> {
        let emulator = self.options()?.emulator;
        let is_drive_mode = emulator.fidelity.as_deref() == Some("soc") && emulator.card.is_none();
        let card = if is_drive_mode { "--card sim " } else { "" };
        anyhow::ensure!(
            !self.is_temporary(),
            "this drive is temporary, so it would lose what is stored on it; give {card}--image FILE or --device"
        );
        Ok(())
    }

    /// For commands that only look, where a mistyped name should not make a new drive.
    pub fn require_image_exists(&self) -> anyhow::Result<()> {
        match &self.image {
            Some(image) if !image.exists() => {
                Err(anyhow!("there is no image {}; check the name in --image", image.display()))
            }
            _ => Ok(()),
        }
    }
}

/// A drive that the command may write to.
#[derive(clap::Args)]
pub struct WritableDevice {
    #[command(flatten)]
    pub device: Device,
    /// Format the drive even if it holds other data, or a store that cannot be repaired. That data is erased
    #[arg(long)]
    pub force: bool,
}

impl WritableDevice {
    pub fn options(&self) -> anyhow::Result<Options> {
        let mut options = self.device.options()?;
        options.format = if self.force { Format::Force } else { Format::IfBlank };
        Ok(options)
    }

    /// Private emulators get `board`, unless the user has named one or a card.
    pub fn options_on(&self, board: &str) -> anyhow::Result<Options> {
        let mut options = self.options()?;
        let is_emulated = options.address.members().iter().all(|&member| *member == Address::Emulator);
        if is_emulated
            && options.emulator.card.is_none()
            && options.emulator.fidelity.as_deref() != Some("soc")
        {
            options.emulator.board.get_or_insert_with(|| board.into());
        }
        Ok(options)
    }

    pub fn session_on(&self, board: &str) -> anyhow::Result<Session> {
        open(&self.options_on(board)?).map_err(explain_force)
    }

    pub fn session(&self) -> anyhow::Result<Session> {
        open(&self.options()?).map_err(explain_force)
    }

    /// For commands that store the user's data.
    pub fn lasting_session(&self) -> anyhow::Result<Session> {
        self.device.require_lasting()?;
        let session = self.session()?;
        if session.drive().capabilities().volatile {
            note(format!("this drive is {VOLATILE}; keep your own copy"));
        }
        Ok(session)
    }
}

/// Opens a session, and says so if it has to read a whole drive first.
fn open(options: &Options) -> Result<Session, Error> {
    let drive = connect(options)?;
    if options.format == Format::IfBlank && !drive.is_known_blank()? {
        match Session::on(drive.clone(), Format::Never) {
            Err(Error::Store(store::Error::Blank)) => note(format!(
                "this drive looks blank, so all {} of it are read once to make sure; --force skips that",
                HumanBytes(drive.identity().blocks.saturating_mul(BLOCK_BYTES as u64))
            )),
            other => return other,
        }
    }
    Session::on(drive, options.format)
}

pub fn explain_force(error: Error) -> anyhow::Error {
    match error {
        Error::Store(store::Error::Foreign { .. } | store::Error::Damaged { .. }) => {
            anyhow!("{error}. To do that, give --force")
        }
        _ => error.into(),
    }
}
