//! `asm` and `disasm`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use serde_json::{Value, json};
use torusdrive::assembly::Defaults;
use torusdrive::protocol::KeySet;
use torusdrive::{Parameters, Program, Type, assemble, disassemble, same_file};
use torusdrive_files::{Draft, check_replaceable, kind_of};
use torusdrive_table::{Table, read_text};

use crate::keys::{name_of, warn_if_insecure};
use crate::report::{Report, note, table};

#[derive(clap::Args)]
pub struct Asm {
    /// Assembly text, one instruction a line
    file: PathBuf,
    /// The program file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// paper or tfhe-rs; or small or tfhe-rs-small, which are not secure [default: the text's .params, or paper]
    #[arg(long = "params", value_name = "NAME")]
    parameters: Option<Parameters>,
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
        let program = read(&self.file, self.parameters.unwrap_or(Parameters::PAPER).into())?;
        if let Some(chosen) = self.parameters.filter(|set| !set.key_set().shares_samples(&program.key_set()))
        {
            anyhow::bail!(
                "parameter mismatch: --params is {chosen}, but {file} says {}",
                name_of(program.key_set())
            );
        }
        Parameters::of(&program.key_set()).into_iter().for_each(warn_if_insecure);
        program.save(&self.output)?;
        Ok(summary(&program, &self.output))
    }
}

impl Disasm {
    pub fn run(self) -> anyhow::Result<Report> {
        let program = Program::load(&self.file)?;
        let text = disassemble(&program);
        if text.len() as u64 > Table::MAX_BYTES {
            note(format!("the text has over {} MiB, which is more than asm reads", Table::MAX_BYTES >> 20));
        }
        let Some(path) = &self.output else {
            let mut json = describe(&program);
            json["text"] = json!(text);
            return Ok(Report::new(text.trim_end(), json));
        };
        let shown = path.display();
        ensure!(!same_file(&self.file, path), "-o {shown} would overwrite the program; choose another name");
        ensure!(!path.exists() || path.is_file(), "{shown} is not a regular file, so it cannot be replaced");
        check_replaceable(path, None)?;
        let write = |draft: Draft| draft.file().write_all(text.as_bytes()).and_then(|()| draft.publish());
        Draft::create(path, 0o666).and_then(write).with_context(|| format!("cannot write {shown}"))?;
        Ok(summary(&program, path))
    }
}

/// Opens a program file, or assembles a text for inputs of this key set and type.
pub fn program_at(path: &Path, key_set: KeySet, ty: Type) -> anyhow::Result<Program> {
    if kind_of(path).is_some() {
        return Ok(Program::load(path)?);
    }
    let mut defaults = Defaults::from(key_set);
    if let Type::Real(encoding) = ty {
        defaults.encoding = encoding;
    }
    read(path, defaults)
}

fn read(path: &Path, defaults: Defaults) -> anyhow::Result<Program> {
    let file = path.display();
    let assembled = assemble(&read_text(path)?, defaults).map_err(|error| anyhow!("{file}, {error}"))?;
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

fn summary(program: &Program, written: &Path) -> Report {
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
        ("wrote", written.display().to_string()),
    ];
    let mut json = describe(program);
    json["output"] = json!(written.display().to_string());
    Report::new(table(&lines), json)
}
