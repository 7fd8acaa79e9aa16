//! `report`: the platform paper's evaluation, and its saved runs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use serde_json::{Value, json};
use torusdrive::protocol::Fidelity;
use torusdrive::same_file;
use torusdrive_report::{Document, Error, RingPaper, Run, RunFolder, Settings, check_output};
use torusdrive_vm::agent::in_guest;

use crate::device::WritableDevice;
use crate::keys::Keys;
use crate::progress;
use crate::report::Report;
use crate::sweeps::Paper;

/// A guest's home folder is in its RAM, but its current folder is the host's.
const GUEST_RUNS: &str = "torusdrive-runs";

/// The options that only a new run uses.
const MEASURING: [&str; 18] = [
    "name",
    "replace",
    "samples",
    "parameters",
    "path",
    "device",
    "fidelity",
    "board",
    "image",
    "size",
    "simd",
    "threads",
    "metadata",
    "fault",
    "pace",
    "trace",
    "waves",
    "force",
];

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("saved").args(["list", "show", "compare", "sweeps"]).conflicts_with_all(MEASURING))]
pub struct Evaluation {
    /// The name to save the run by [default: made from its settings]
    #[arg(long)]
    name: Option<String>,
    /// Replace a saved run of this name even if its settings differ
    #[arg(long)]
    replace: bool,
    /// How often to run each program [default: 10, or 2 at fidelity rtl]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u16).range(1..=Run::MAX_SAMPLES as i64))]
    samples: Option<u16>,
    /// The HTML page to write [default: for a new run, NAME.html beside it]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write each table as CSV and each plot as SVG in this folder
    #[arg(long, value_name = "FOLDER")]
    export: Option<PathBuf>,
    /// Where runs are saved [default: ~/.local/share/torusdrive/runs, or in a guest ./torusdrive-runs]
    #[arg(long, value_name = "FOLDER")]
    runs: Option<PathBuf>,
    /// List the saved runs
    #[arg(long)]
    list: bool,
    /// Show a saved run again, with no drive
    #[arg(long, value_name = "NAME|FILE")]
    show: Option<PathBuf>,
    /// Give the ratios of B's figures to A's; each is a run's name or file
    #[arg(long, num_args = 2, value_names = ["A", "B"], action = clap::ArgAction::Set)]
    compare: Vec<PathBuf>,
    /// Sweep the RTL as UNIT's Figures 3 and 4 and Poseidon-NDP's Figure 12 do, with no drive [default: both]
    #[arg(long, value_name = "PAPER", num_args = 0..=2, default_missing_values = ["unit", "poseidon"], action = clap::ArgAction::Set)]
    sweeps: Vec<Paper>,
    /// Set device time beside HEPU's Tables 4 and 5 and Poseidon-NDP's Tables IV to VI [default: both]
    #[arg(long, value_name = "PAPER", num_args = 0..=2, value_parser = ["hepu", "poseidon"], default_missing_values = ["hepu", "poseidon"],
          action = clap::ArgAction::Set, conflicts_with_all = ["saved", "name", "replace", "samples", "parameters", "path", "runs"])]
    rings: Vec<String>,
    #[command(flatten)]
    keys: Keys,
    #[command(flatten)]
    device: WritableDevice,
}

impl Evaluation {
    pub fn run(self) -> anyhow::Result<Report> {
        let page = self.output.as_deref();
        if !self.sweeps.is_empty() {
            page.map(check_output).transpose()?;
            let points =
                self.sweeps.iter().map(|paper| paper.points()).collect::<anyhow::Result<Vec<_>>>()?;
            let document = Document::of_sweeps(&points.concat());
            return self.publish(&document, document.to_json(), page, None);
        }
        if !self.rings.is_empty() {
            page.map(|page| self.check_page(page)).transpose()?;
            let known = [(RingPaper::Hepu, "hepu"), (RingPaper::Poseidon, "poseidon")];
            let papers =
                known.into_iter().filter(|(_, board)| self.rings.iter().any(|wanted| wanted == board));
            let document = Document::of_rings(
                papers.map(|(paper, board)| anyhow::Ok((paper, self.device.session_on(board)?))),
            )?;
            return self.publish(&document, document.to_json(), page, None);
        }
        let folder = match &self.runs {
            Some(path) => RunFolder::new(path),
            None if in_guest() => RunFolder::new(GUEST_RUNS),
            None => RunFolder::of_user().map_err(|error| anyhow!("{error} (--runs)"))?,
        };
        if let Some(wanted) = &self.show {
            let run = folder.find(wanted)?;
            return self.publish(&Document::of_run(&run), run.to_json(), page, None);
        }
        let document = match &self.compare[..] {
            [a, b] => Document::of_comparison(&folder.find(a)?, &folder.find(b)?),
            _ if self.list => folder.list()?,
            _ => return self.measure(&folder),
        };
        self.publish(&document, document.to_json(), page, None)
    }

    fn measure(&self, folder: &RunFolder) -> anyhow::Result<Report> {
        // Whatever can be refused is refused before keys are made, which may take a minute.
        let options = self.device.device.options()?;
        let named = self.name.as_deref().map(|name| folder.path_of(name)).transpose()?;
        named.iter().try_for_each(|file| self.device.device.check_spares(file, "the saved run"))?;
        for recording in options.emulator.trace.iter().chain(&options.emulator.waves) {
            ensure!(
                !recording.is_file() || Run::load(recording).is_err(),
                "{} holds a saved run, which would be lost; choose another name",
                recording.display()
            );
        }
        folder.create()?;
        if let Some(export) = &self.export {
            fs::create_dir_all(export).with_context(|| export.display().to_string())?;
        }
        if let Some(page) = &self.output {
            self.check_page(page)?;
        }
        let mut session = self.device.session()?;
        let (secret, evaluation) = self.keys.both()?;

        let settings = Settings::of(&session, &options, secret.key_set(), in_guest());
        let name = self.name.clone().unwrap_or_else(|| settings.default_name());
        let file = folder.path_of(&name)?;
        folder.prepare(&name, &settings, self.replace).map_err(with_flag)?;
        let page = self.output.clone().unwrap_or_else(|| file.with_extension("html"));
        self.check_page(&page)?;
        ensure!(!same_file(&page, &file), "-o names the run's own file; choose another name for the page");

        let slow = session.drive().capabilities().fidelity == Fidelity::Rtl;
        let samples = self.samples.map_or(if slow { 2 } else { 10 }, usize::from);
        let keys = session.load_keys(&evaluation, progress::show("loading keys"))?;
        let run = Run::measure(
            &name,
            settings,
            &mut session,
            (keys, &secret),
            samples,
            progress::show("measuring"),
        )?;
        folder.save(&run, self.replace).map_err(with_flag)?;
        self.publish(&Document::of_run(&run), run.to_json(), Some(&page), Some(&file))
    }

    fn check_page(&self, page: &Path) -> anyhow::Result<()> {
        let emulator = self.device.device.options()?.emulator;
        emulator.check_spares(page, "the page")?;
        for (path, what) in [(emulator.image, "the drive's image"), (emulator.board, "the board's file")] {
            let clash = path.is_some_and(|path| same_file(&path, page));
            ensure!(!clash, "the page {} would overwrite {what}; choose another name", page.display());
        }
        Ok(check_output(page)?)
    }

    /// Writes the page and the exports, and adds their names to the answer.
    fn publish(
        &self,
        document: &Document,
        mut json: Value,
        page: Option<&Path>,
        saved: Option<&Path>,
    ) -> anyhow::Result<Report> {
        let mut written = Vec::new();
        if let Some(saved) = saved {
            written.push(format!("saved the run as {}", saved.display()));
            json["file"] = json!(saved.to_string_lossy());
        }
        if let Some(folder) = &self.export {
            let files = document.export(folder)?;
            written.push(format!("wrote {} CSV and SVG files in {}", files.len(), folder.display()));
            json["exported"] = files.iter().map(|file| file.to_string_lossy()).collect();
        }
        if let Some(page) = page {
            document.save_page(page)?;
            written.push(format!("wrote the page {}", page.display()));
            json["page"] = json!(page.to_string_lossy());
        }
        Ok(Report::new(format!("{}\n\n{}", document.to_text(), written.join("\n")).trim_end(), json))
    }
}

fn with_flag(error: Error) -> anyhow::Error {
    match error {
        Error::Taken { .. } => anyhow!("{error} (--replace)"),
        _ => error.into(),
    }
}
