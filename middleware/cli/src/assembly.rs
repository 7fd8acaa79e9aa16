//! `asm` and `disasm`.

use std::path::{Path, PathBuf};

use anyhow::{anyhow, ensure};
use serde_json::{Value, json};
use torusdrive::assembly::{Defaults, disassemble_ring, is_ring_text};
use torusdrive::protocol::KeySet;
use torusdrive::ring::RingProgram;
use torusdrive::{Parameters, Program, Type, assemble, disassemble, same_file};
use torusdrive_files::{kind_of, write_whole};
use torusdrive_table::{Table, read_text};

use crate::keys::{name_of, warn_if_insecure};
use crate::report::{Report, note, table};
use crate::ring::{self, HepuTower};

#[derive(clap::Args)]
pub struct Asm {
    /// Assembly text, one instruction a line. A name that ends in .hepu is in HEPU's language
    file: PathBuf,
    /// The program file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// paper or tfhe-rs; or small or tfhe-rs-small, which are not secure [default: the text's .params, or paper]
    #[arg(long = "params", value_name = "NAME")]
    parameters: Option<Parameters>,
    #[command(flatten)]
    hepu: HepuTower,
}

#[derive(clap::Args)]
pub struct Disasm {
    /// A program file
    file: PathBuf,
    /// The file for the text [default: standard output]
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
            anyhow::bail!("{file}: this is {kind}, not assembly text");
        }
        ensure!(!RingProgram::is_in(&self.file), "{file}: this is a ring program, not assembly text");
        let text = read_text(&self.file)?;
        if let Some(program) = ring::assemble(&self.file, &text, &self.hepu)? {
            ensure!(self.parameters.is_none(), "--params is for TFHE, and {file} is a ring program");
            program.save(&self.output)?;
            return Ok(wrote(ring::summary(&program), &self.output));
        }
        let program = read(&self.file, &text, self.parameters.unwrap_or(Parameters::PAPER).into())?;
        if let Some(chosen) = self.parameters.filter(|set| !set.key_set().shares_samples(&program.key_set()))
        {
            anyhow::bail!(
                "parameter mismatch: --params is {chosen}, but {file} says {}",
                name_of(program.key_set())
            );
        }
        Parameters::of(&program.key_set()).into_iter().for_each(warn_if_insecure);
        program.save(&self.output)?;
        Ok(wrote(summary(&program), &self.output))
    }
}

impl Disasm {
    pub fn run(self) -> anyhow::Result<Report> {
        let (text, report) = match RingProgram::is_in(&self.file) {
            true => RingProgram::load(&self.file)
                .map(|program| (disassemble_ring(&program), ring::summary(&program)))?,
            false => Program::load(&self.file).map(|program| (disassemble(&program), summary(&program)))?,
        };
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

/// Opens a program file, or assembles a text for inputs of this key set and type.
pub fn program_at(path: &Path, key_set: KeySet, ty: Type) -> anyhow::Result<Program> {
    if kind_of(path).is_some() {
        return Ok(Program::load(path)?);
    }
    let text =
        (!RingProgram::is_in(path)).then(|| read_text(path)).transpose()?.filter(|text| !is_ring_text(text));
    let text = text
        .ok_or_else(|| anyhow!("{} is a ring program, which `torusdrive ring run` takes", path.display()))?;
    let mut defaults = Defaults::from(key_set);
    if let Type::Real(encoding) = ty {
        defaults.encoding = encoding;
    }
    read(path, &text, defaults)
}

fn read(path: &Path, text: &str, defaults: Defaults) -> anyhow::Result<Program> {
    let file = path.display();
    let assembled = assemble(text, defaults).map_err(|error| anyhow!("{file}, {error}"))?;
    assembled.notes.iter().for_each(|text| note(format!("{file}: {text}")));
    Ok(assembled.program)
}

/// The names and types of the inputs, and of the outputs.
fn values(program: &Program) -> [Vec<(&str, Type)>; 2] {
    [
        program.inputs().iter().map(|input| (&*input.name, input.ty)).collect(),
        program.outputs().iter().map(|output| (&*output.name, output.ty)).collect(),
    ]
}

fn describe(program: &Program) -> Value {
    let one = |(name, ty): (&str, Type)| json!({"name": name, "type": ty.to_string()});
    let [inputs, outputs] = values(program).map(|all| all.into_iter().map(one).collect::<Value>());
    json!({
        "params": name_of(program.key_set()), "lookups": program.key_set().has_circuit_bootstrap(),
        "instructions": program.instructions().len(), "tables": program.tables().len(),
        "inputs": inputs, "outputs": outputs,
    })
}

fn summary(program: &Program) -> Report {
    let one = |(name, ty): (&str, Type)| format!("{name}: {ty}");
    let [inputs, outputs] =
        values(program).map(|all| all.into_iter().map(one).collect::<Vec<_>>().join(", "));
    let key = if program.key_set().has_circuit_bootstrap() { ", with the look-up key" } else { "" };
    let lines = [
        ("parameters", name_of(program.key_set()) + key),
        ("inputs", inputs),
        ("outputs", outputs),
        ("instructions", program.instructions().len().to_string()),
        ("tables", program.tables().len().to_string()),
    ];
    Report::new(table(&lines), describe(program))
}

fn wrote(Report { text, mut json, .. }: Report, path: &Path) -> Report {
    json["output"] = json!(path.display().to_string());
    Report::new(format!("{text}\n{:12}  {}", "wrote", path.display()), json)
}
