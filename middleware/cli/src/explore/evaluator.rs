//! Finds a design's area, clock rate and device time, and keeps them so that an exploration can resume.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use torusdrive::program::Scheme;
use torusdrive::protocol::Instruction;
use torusdrive::{Estimate, Options, Program, Session};
use torusdrive_report::{Area, Design, save_text};

use super::space::Variant;
use crate::core_tool::{self, ask};
use crate::keys::name_of;

pub struct Evaluator {
    folder: PathBuf,
    rows: u64,
    limit_percent: f64,
    /// Has taken in the program that holds the RTL and the model, so that no other release's figure is reused.
    hasher: DefaultHasher,
    /// Designs whose figures were found in the folder.
    pub resumed: usize,
}

impl Evaluator {
    pub fn new(folder: &Path, rows: u64, limit_percent: f64) -> anyhow::Result<Self> {
        for inner in ["boards", "points"].map(|name| folder.join(name)) {
            fs::create_dir_all(&inner).with_context(|| inner.display().to_string())?;
        }
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), fs::read(core_tool::path()).ok(), rows).hash(&mut hasher);
        Ok(Self { folder: folder.to_owned(), rows, limit_percent, hasher, resumed: 0 })
    }

    /// A design that cannot be built, does not fit or cannot run the program has the reason in it.
    pub fn design(&mut self, variant: &Variant, program: &Program) -> Design {
        let parameters = match program.scheme() {
            Scheme::Tfhe(key_set) => name_of(*key_set),
            Scheme::Ring(tower) => format!("N = {}, {} moduli", tower.size(), tower.moduli().len()),
        };
        let mut design = Design::new(&variant.board, &variant.settings(), &parameters);
        design.reason = self.fill(&mut design, variant, program).err().map(|error| format!("{error:#}"));
        design
    }

    fn fill(&mut self, design: &mut Design, variant: &Variant, program: &Program) -> anyhow::Result<()> {
        let mut lines = variant.lines();
        let board = ask("board", &variant.board, &lines, &[])?;
        let point = self.point_of(&board, program);
        // A user's core may include any file, and only the cache of simulators and estimates follows those.
        let saved = fs::read(&point).ok().filter(|_| board["users_core"] == false);
        let saved = saved.and_then(|bytes| serde_json::from_slice(&bytes).ok()).filter(Value::is_object);
        self.resumed += usize::from(saved.is_some());
        let mut saved = saved.unwrap_or_else(|| json!({}));

        design.vendor_area = board["vendor_area"].is_object();
        design.vendor_clock = board["vendor_clock"] == true;
        if !(design.vendor_area && design.vendor_clock) && path_of(&saved["synthesis"]).is_none() {
            let file = NamedTempFile::with_suffix(".toml")?;
            fs::write(&file, text_of(&board))?;
            saved["synthesis"] = ask("synth", file.path(), &[], &[])?;
        }
        save_text(&point, &saved.to_string())?;
        let area = if design.vendor_area { &board["vendor_area"] } else { &saved["synthesis"] };
        let area = design.area.insert(Area::of_json(area).context("the estimate has no area")?);
        area.is_card = board["design"] != "";
        let area = *area;
        design.path = path_of(&saved["synthesis"]);

        // The clock goes into the design's board file, since memories and links do not slow down with it.
        let board_hz = board["clock_hz"].as_u64().unwrap_or_default();
        let clock_hz = *design.clock_hz.insert(design.allowed_clock(board_hz));
        let board = if clock_hz == board_hz {
            board
        } else {
            lines.push(format!("clock_hz = {clock_hz}"));
            ask("board", &variant.board, &lines, &[])?
        };
        let mut hasher = DefaultHasher::new();
        text_of(&board).hash(&mut hasher);
        let file = self.folder.join(design.file.insert(format!("boards/{:016x}.toml", hasher.finish())));
        save_text(&file, text_of(&board))?;
        if let Some(reason) = area.misfit(self.limit_percent) {
            bail!(reason);
        }

        if !saved["seconds"].as_f64().is_some_and(|seconds| seconds > 0.0) {
            let estimate = self.time(&file, program)?;
            saved["seconds"] = json!(estimate.device_seconds);
            saved["joules"] = json!(estimate.energy_joules.filter(|_| estimate.energy_valid));
            save_text(&point, &saved.to_string())?;
        }
        (design.seconds, design.joules) = (saved["seconds"].as_f64(), saved["joules"].as_f64());
        Ok(())
    }

    /// The file that keeps a design's figures.
    fn point_of(&self, board: &Value, program: &Program) -> PathBuf {
        let mut hasher = self.hasher.clone();
        let types: Vec<_> = program.inputs().iter().map(|input| input.ty.encode()).collect();
        let results: Vec<_> = program.outputs().iter().map(|output| output.ty.encode()).collect();
        let code = Instruction::encode_all(program.instructions());
        (text_of(board), program.scheme(), program.folds(), code, types, results, program.ring_inputs())
            .hash(&mut hasher);
        self.folder.join(format!("points/{:016x}.json", hasher.finish()))
    }

    fn time(&self, board: &Path, program: &Program) -> anyhow::Result<Estimate> {
        let mut options = Options::default();
        options.emulator.board = Some(board.to_owned());
        options.emulator.fidelity = Some("native".to_owned());
        let estimate = Session::open(&options)?.estimate(program, self.rows)?;
        if estimate.pages {
            bail!("the program's samples do not fit the board's memory, and paging has no estimate");
        }
        Ok(estimate)
    }
}

fn text_of(board: &Value) -> &str {
    board["text"].as_str().unwrap_or_default()
}

/// In yardsticks.
fn path_of(synthesis: &Value) -> Option<f64> {
    Some(synthesis["path_ns"].as_f64()? / synthesis["yardstick_ns"].as_f64()?)
}
