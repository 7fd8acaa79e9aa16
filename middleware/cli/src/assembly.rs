//! `asm` and `disasm`.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use serde_json::{Value, json};
use torusdrive::assembly::Defaults;
use torusdrive::program::Scheme;
use torusdrive::protocol::KeySet;
use torusdrive::ring::Tower;
use torusdrive::{Parameters, Program, Type, disassemble, same_file};
use torusdrive_files::{kind_of, write_whole};
use torusdrive_table::Table;

use crate::keys::{name_of, warn_if_insecure};
use crate::program_file::{HepuTower, ProgramFile};
use crate::report::{Report, note, table};

#[derive(clap::Args)]
pub struct Asm {
    /// The assembly text, with one instruction on each line. A file whose name ends in .hepu is read as HEPU's
    /// language
    file: PathBuf,
    /// The program file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The parameter set: paper or tfhe-rs, or for tests the insecure small or tfhe-rs-small [default: the text's
    /// .params directive, or else paper]
    #[arg(long = "params", value_name = "NAME")]
    parameters: Option<Parameters>,
    #[command(flatten)]
    hepu: HepuTower,
}

#[derive(clap::Args)]
pub struct Disasm {
    /// The program file to read
    file: PathBuf,
    /// Write the text to this file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Asm {
    pub fn run(self) -> anyhow::Result<Report> {
        let (file, output) = (self.file.display(), self.output.display());
        ensure!(
            !same_file(&self.file, &self.output),
            "-o {output} would overwrite the text; choose another name"
        );
        if let Some(kind) = kind_of(&self.file) {
            bail!("{file}: this is {kind}, not assembly text");
        }
        let defaults = self.parameters.map_or_else(Defaults::default, Defaults::from);
        let program = ProgramFile::open(&self.file, &self.hepu)?.program(defaults)?;
        self.parameters.map(|chosen| check_parameters(chosen, &program, &self.file)).transpose()?;
        if let Scheme::Tfhe(key_set) = program.scheme() {
            Parameters::of(key_set).into_iter().for_each(warn_if_insecure);
        }
        program.save(&self.output)?;
        Ok(wrote(summary(&program), &self.output))
    }
}

impl Disasm {
    pub fn run(self) -> anyhow::Result<Report> {
        let program = Program::load(&self.file)?;
        let (text, report) = (disassemble(&program), summary(&program));
        if text.len() as u64 > Table::MAX_BYTES {
            note(format!("the text has over {} MiB, which is more than asm reads", Table::MAX_BYTES >> 20));
        }
        let Some(path) = &self.output else {
            let mut json = report.json;
            json["text"] = json!(text);
            return Ok(Report::new(text.trim_end(), json));
        };
        let shown = path.display();
        ensure!(!same_file(&self.file, path), "-o {shown} would overwrite the program; choose another name");
        write_whole(path, text.as_bytes())?;
        Ok(wrote(report, path))
    }
}

/// Fails unless the program in this file suits the parameters that `--params` names.
pub fn check_parameters(chosen: Parameters, program: &Program, path: &Path) -> anyhow::Result<()> {
    match (program.scheme(), path.display()) {
        (Scheme::Tfhe(key_set), _) if key_set.shares_secret(&chosen.key_set()) => Ok(()),
        (Scheme::Tfhe(key_set), file) => {
            bail!("parameter mismatch: --params is {chosen}, but {file} says {}", name_of(*key_set))
        }
        (Scheme::Ring(_), file) => bail!("--params is for TFHE, and {file} is a ring program"),
    }
}

fn summary(program: &Program) -> Report {
    match program.scheme() {
        Scheme::Tfhe(key_set) => tfhe_summary(program, *key_set),
        Scheme::Ring(tower) => ring_summary(program, tower),
    }
}

fn ring_summary(program: &Program, tower: &Tower) -> Report {
    let (size, count) = (tower.size(), program.instructions().len());
    let moduli: Vec<_> = tower.moduli().iter().map(|modulus| modulus.value.to_string()).collect();
    let inputs: Vec<_> =
        program.ring_inputs().iter().map(|(register, residues)| format!("r{register}: {residues}")).collect();
    let lines = [
        ("N", size.to_string()),
        ("moduli", moduli.join(", ")),
        ("inputs", inputs.join(", ")),
        ("instructions", count.to_string()),
    ];
    Report::new(
        table(&lines),
        json!({"ring": size, "moduli": moduli, "inputs": inputs, "instructions": count}),
    )
}

/// The names and types of the inputs, and of the outputs.
fn values(program: &Program) -> [Vec<(&str, Type)>; 2] {
    [
        program.inputs().iter().map(|input| (&*input.name, input.ty)).collect(),
        program.outputs().iter().map(|output| (&*output.name, output.ty)).collect(),
    ]
}

fn describe(program: &Program, key_set: KeySet) -> Value {
    let one = |(name, ty): (&str, Type)| json!({"name": name, "type": ty.to_string()});
    let [inputs, outputs] = values(program).map(|all| all.into_iter().map(one).collect::<Value>());
    json!({
        "params": name_of(key_set), "lookups": key_set.has_circuit_bootstrap(),
        "instructions": program.instructions().len(), "tables": program.tables().len(),
        "inputs": inputs, "outputs": outputs,
    })
}

fn tfhe_summary(program: &Program, key_set: KeySet) -> Report {
    let one = |(name, ty): (&str, Type)| format!("{name}: {ty}");
    let [inputs, outputs] =
        values(program).map(|all| all.into_iter().map(one).collect::<Vec<_>>().join(", "));
    let key = if key_set.has_circuit_bootstrap() { ", with the look-up key" } else { "" };
    let lines = [
        ("parameters", name_of(key_set) + key),
        ("inputs", inputs),
        ("outputs", outputs),
        ("instructions", program.instructions().len().to_string()),
        ("tables", program.tables().len().to_string()),
    ];
    Report::new(table(&lines), describe(program, key_set))
}

fn wrote(Report { text, mut json, .. }: Report, path: &Path) -> Report {
    json["output"] = json!(path.display().to_string());
    Report::new(format!("{text}\n{:12}  {}", "wrote", path.display()), json)
}
