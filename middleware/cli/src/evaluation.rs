//! `report`: the platform paper's evaluation with its saved runs, and the comparisons with other published figures.

use torusdrive::{Address, Parameters, Session};
use torusdrive_report::{Document, RingPaper, Run, SavedRun, Scope};

use crate::device::{WritableDevice, explain_force};
use crate::keys::Keys;
use crate::progress;
use crate::report::Report;
use crate::saved::{MEASURING, SavedRuns};
use crate::sweeps::Paper;

/// The boards that `--peers` runs, unless the user names a board or a drive.
const PEER_BOARDS: [&str; 5] = ["paper", "fast", "card", "stream", "stream-16k"];

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("saved").args(["list", "show", "compare", "sweeps"]).conflicts_with_all(MEASURING).conflicts_with("samples"))]
pub struct Evaluation {
    #[command(flatten)]
    runs: SavedRuns,
    /// The number of times to run each program [default: 10, or 2 with --fidelity rtl or soc]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u16).range(1..=Run::MAX_SAMPLES as i64))]
    samples: Option<u16>,
    /// Repeat the RTL sweeps of the UNIT paper (Figures 3 and 4) or the Poseidon-NDP paper (Figure 12). This needs
    /// no drive [default: both]
    #[arg(long, value_name = "PAPER", num_args = 0..=2, default_missing_values = ["unit", "poseidon"], action = clap::ArgAction::Set)]
    sweeps: Vec<Paper>,
    /// Compare device times with the HEPU paper (Tables 4 and 5) or the Poseidon-NDP paper (Tables IV to VI)
    /// [default: both]
    #[arg(long, value_name = "PAPER", num_args = 0..=2, value_parser = ["hepu", "poseidon"], default_missing_values = ["hepu", "poseidon"],
          action = clap::ArgAction::Set, conflicts_with_all = ["saved", "name", "replace", "samples", "parameters", "path", "runs"])]
    rings: Vec<String>,
    /// Compare our boards with the published times of Zama's HPU, of tfhe-rs on a CPU and on H100 GPUs, and of the
    /// platform paper. This needs no keys. --board picks one board, and --params one parameter set [default: the boards
    /// paper, fast, card, stream and stream-16k at native fidelity, with the parameters tfhe-rs and paper]
    #[arg(long, conflicts_with_all = ["saved", "rings", "name", "replace", "samples", "path", "runs"])]
    peers: bool,
    #[command(flatten)]
    keys: Keys,
    #[command(flatten)]
    device: WritableDevice,
}

impl Evaluation {
    pub fn run(self) -> anyhow::Result<Report> {
        if !self.sweeps.is_empty() {
            self.runs.check_outputs(&self.device.device)?;
            let points =
                self.sweeps.iter().map(|paper| paper.points()).collect::<anyhow::Result<Vec<_>>>()?;
            return self.runs.publish(&Document::of_sweeps(&points.concat()));
        }
        if !self.rings.is_empty() {
            self.runs.check_outputs(&self.device.device)?;
            let known = [(RingPaper::Hepu, "hepu"), (RingPaper::Poseidon, "poseidon")];
            let papers =
                known.into_iter().filter(|(_, board)| self.rings.iter().any(|wanted| wanted == board));
            let document = Document::of_rings(
                papers.map(|(paper, board)| anyhow::Ok((paper, self.device.session_on(board)?))),
            )?;
            return self.runs.publish(&document);
        }
        if self.peers {
            return self.compare_with_peers();
        }
        self.runs.look_up().unwrap_or_else(|| self.measure())
    }

    fn compare_with_peers(&self) -> anyhow::Result<Report> {
        self.runs.check_outputs(&self.device.device)?;
        let sets =
            self.keys.parameters()?.map_or(vec![Parameters::TFHE_RS, Parameters::PAPER], |set| vec![set]);
        let drives = PEER_BOARDS.iter().map(|board| self.device.options_on(board));
        let mut drives = drives.collect::<anyhow::Result<Vec<_>>>()?;
        // A board or a drive that the user has named takes the place of all five.
        drives.dedup_by(|a, b| a.emulator.board == b.emulator.board);
        let (total, mut progress) = (drives.len() as u64, progress::show("measuring"));
        let sessions = (0..).zip(drives).map(move |(done, mut options)| {
            progress(done, total);
            if options.address != Address::Emulator || options.emulator.card.is_some() {
                return self.device.session();
            }
            // The other fidelities take longer to give the same device time.
            options.emulator.fidelity.get_or_insert_with(|| "native".to_owned());
            Session::open(&options).map_err(explain_force)
        });
        self.runs.publish(&Document::of_peers(&sets, sessions)?)
    }

    fn measure(&self) -> anyhow::Result<Report> {
        // Whatever can be refused is refused before keys are made, which may take a minute.
        self.runs.check_before_measuring(&self.device.device)?;
        let mut session = self.device.session()?;
        let key_set = self.keys.key_set_for_reals()?;
        session.check_key_set(key_set)?;
        let (name, settings) =
            self.runs.reserve(&self.device.device, &session, key_set, &Scope::Evaluation)?;
        let (secret, evaluation) = self.keys.both()?;

        let slow = session.drive().capabilities().fidelity.is_all_rtl();
        let samples = self.samples.map_or(if slow { 2 } else { 10 }, usize::from);
        let keys = session.load_keys(&evaluation, progress::show("loading keys"))?;
        let progress = progress::show("measuring");
        let run = Run::measure(&name, settings, &mut session, (keys, &secret), samples, progress)?;
        let run = SavedRun::Evaluation(run);
        self.runs.save(&run, None)?;
        self.runs.announce(&name, &run)
    }
}
