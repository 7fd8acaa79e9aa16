//! `explore`: device time against area, over boards and their parameters. It needs no keys.

mod evaluator;
mod space;
mod vendor;

use std::path::PathBuf;

use serde_json::json;
use torusdrive::compiler::Options;
use torusdrive::program::{Gate, Input, Output, Parts};
use torusdrive::protocol::{DataId, Instruction, KeySet, Torus};
use torusdrive::{Encoding, Parameters, Program, Type};
use torusdrive_report::Document;

use self::evaluator::Evaluator;
use self::space::Axis;
use crate::assembly::check_parameters;
use crate::core_tool::ask;
use crate::program_file::{HepuTower, ProgramFile, board_for};
use crate::report::{Report, note};
use crate::table_options::TableOptions;

#[derive(clap::Args)]
pub struct Explore {
    /// The program to time: a program file, assembly text, or a built-in program (bootstrap, multiply, or a gate
    /// such as nand)
    #[arg(default_value = "bootstrap")]
    program: PathBuf,
    /// A board to start from (repeatable) [default: paper; for a ring program, hepu or poseidon]
    #[arg(long, value_name = "NAME|FILE")]
    board: Vec<String>,
    /// The values to try for a core's parameter, as in Lanes=4,8, or for a key of the board file, as in
    /// cache.bytes_per_second=1e11,2e11. Put BOARD: in front to vary only that board (repeatable)
    #[arg(long, value_name = "[BOARD:]KEY=VALUE,...")]
    vary: Vec<Axis>,
    /// A table of figures from a vendor's tools, which replace the estimates. It has a row for each design that they
    /// cover. Its columns are the keys of --vary, and any of clock_mhz, luts, registers, dsps, brams, urams, busy_watts
    /// and idle_watts (repeatable, for several boards)
    #[arg(long, value_name = "[BOARD:]FILE")]
    vendor: Vec<String>,
    /// The parameter sets to try. For example, unit-m1,unit compares key unrolling off and on [default: the
    /// program's own, or else paper]
    #[arg(long = "params", value_name = "NAME,...", value_delimiter = ',')]
    parameters: Vec<Parameters>,
    /// The number of rows to run the program on
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=Options::MAX_ROWS))]
    rows: u64,
    /// Reject a design that, with an NVMe bridge or controller, uses more than this share of any resource of an XCVU47P FPGA
    #[arg(long, value_name = "PERCENT", default_value_t = 80, value_parser = clap::value_parser!(u16).range(1..))]
    limit: u16,
    /// The folder for the CSV file, the plot, the HTML page and each design's board file. Give the same folder
    /// again to resume
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    #[command(flatten)]
    hepu: HepuTower,
    #[command(flatten)]
    table: TableOptions,
}

impl Explore {
    pub fn run(mut self) -> anyhow::Result<Report> {
        let programs = self.programs()?;
        if self.board.is_empty() {
            self.board.push(programs[0].tower().map_or("paper", board_for).to_owned());
        }
        let mut variants = space::variants(&self.board, &self.vary)?;
        for table in &self.vendor {
            vendor::apply(table, &self.table.get(), &self.board, &mut variants)?;
        }
        for board in &self.board {
            ask("board", board, &[], &[])?;
        }
        let mut evaluator = Evaluator::new(&self.output, self.rows, self.limit.into())?;
        let subject = format!(
            "{}, {} {}",
            self.program.display(),
            self.rows,
            if self.rows == 1 { "row" } else { "rows" }
        );
        let (page, total) = (self.output.join("explore.html"), variants.len() * programs.len());
        let (mut designs, mut document) = (Vec::new(), Document::of_designs(&subject, &[]));
        for (variant, program) in
            variants.iter().flat_map(|one| programs.iter().map(move |program| (one, program)))
        {
            note(format!(
                "design {} of {total}: {} {}",
                designs.len() + 1,
                variant.board,
                variant.settings()
            ));
            designs.push(evaluator.design(variant, program));
            document = Document::of_designs(&subject, &designs);
            document.export(&self.output)?;
            document.save_page(&page)?;
        }

        let mut json = document.to_json();
        json["resumed"] = json!(evaluator.resumed);
        json["page"] = json!(page.to_string_lossy());
        let resumed = if evaluator.resumed > 0 {
            format!("; {} designs were there already", evaluator.resumed)
        } else {
            String::new()
        };
        let text = format!(
            "{}\n\nwrote explore-designs.csv, explore-designs.svg and explore.html in {}{resumed}",
            document.to_text(),
            self.output.display()
        );
        let failure = designs.iter().all(|design| design.seconds.is_none()).then(|| {
            "no design fits the FPGA and runs the program; the table gives the reason for each".to_owned()
        });
        Ok(Report { text, json, failure })
    }

    /// The program for each of the parameter sets.
    fn programs(&self) -> anyhow::Result<Vec<Program>> {
        if self.parameters.is_empty() {
            return Ok(vec![self.program_for(Parameters::PAPER.key_set())?]);
        }
        let for_set = |&set: &Parameters| {
            let program = self.program_for(set.key_set())?;
            check_parameters(set, &program, &self.program).map(|()| program)
        };
        self.parameters.iter().map(for_set).collect()
    }

    fn program_for(&self, key_set: KeySet) -> anyhow::Result<Program> {
        let ty = if key_set.torus == Torus::Bits32 { Type::Real(Encoding::PAPER) } else { Type::Shortint };
        let built_in = self.program.to_str().filter(|_| !self.program.is_file());
        let program = match (built_in, built_in.and_then(Gate::named)) {
            (_, Some(gate)) => Program::gate(key_set, gate)?,
            (Some("multiply"), _) => Program::multiply(key_set, Encoding::PAPER)?,
            (Some("bootstrap"), _) => Program::from_parts(Parts {
                key_set,
                inputs: vec![Input::new("x", ty, DataId(0))],
                outputs: vec![Output::new("y", ty)],
                tables: vec![vec![0; key_set.test_vector_bytes() as usize]],
                instructions: vec![
                    Instruction::Bootstrap(DataId(0), DataId(0)),
                    Instruction::Return(DataId(0)),
                ],
                folds: None,
            })?,
            _ => return ProgramFile::open(&self.program, &self.hepu)?.program_for(key_set, ty),
        };
        self.hepu.refuse(&self.program).map(|()| program)
    }
}
