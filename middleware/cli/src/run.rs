//! `run`: a program, on encrypted files and stored columns.

mod inputs;
mod matching;
pub mod polynomials;
mod programs;

use std::path::PathBuf;

use anyhow::{Context, anyhow, bail, ensure};
use serde_json::json;
use torusdrive::crypto::{self, EncryptedTable};
use torusdrive::protocol::KeyTag;
use torusdrive::{Ciphertext, Error, Job, Program, Source, StoredColumn, check_inputs, same_file};
use torusdrive_files::{Kind, Writer, kind_of, write_whole};

use self::inputs::Argument;
use self::polynomials::RingRun;
use crate::column;
use crate::compute::{Compute, Computed, Via};
use crate::keys::name_of;
use crate::outputs::{OVERWRITE_HELP, Output};
use crate::program_file::{HepuTower, ProgramFile};
use crate::report::Report;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("results").required(true).args(["output", "store"])))]
pub struct Run {
    /// The program: a program file, assembly text, or the name of a built-in program of two inputs. multiply gives
    /// the product. table5 is the platform paper's product, which must itself lie in the inputs' range. The gates
    /// and, or, xor, nand, nor and xnor take 1 and -1, encrypted with --range 1.6
    program: PathBuf,
    /// The inputs: FILE (a ciphertext or an encrypted table), FILE:COLUMN, or stored:COLUMN for a column on the
    /// drive. They are matched to the program's inputs by name, or else in order. Write NAME=FILE to choose the
    /// input yourself, or NAME=NUMBER for a value that is not encrypted. A ring program takes text files and stored columns in order, as `ring run` does
    inputs: Vec<PathBuf>,
    /// Write the results to this file: a ciphertext for one value, or else an encrypted table. A ring program
    /// writes text
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[arg(long, requires = "output", help = OVERWRITE_HELP)]
    overwrite: bool,
    /// Store the results on the drive as columns with these names, one for each output. A ring program stores one
    /// column
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', conflicts_with = "via")]
    store: Vec<String>,
    /// Let --store replace columns of the same names. Either all are replaced or none is
    #[arg(long, conflicts_with = "output")]
    replace: bool,
    /// Accept a tfhe-rs server key other than the one that the inputs record. Use this only if both were made from
    /// the same client key
    #[arg(long)]
    same_secret: bool,
    /// The NVMe command that runs the program, when each input is a single real number [default: read]
    #[arg(long)]
    via: Option<Via>,
    #[command(flatten)]
    hepu: HepuTower,
    #[command(flatten)]
    how: Compute,
}

impl Run {
    pub fn run(self) -> anyhow::Result<Report> {
        let device = &self.how.device;
        if let Some(output) = &self.output {
            Writer::check(output, Kind::Ciphertext)?;
            device.device.check_spares(output, "the result")?;
        } else {
            device.device.require_lasting()?;
        }
        let names: Vec<_> = self.store.iter().map(String::as_str).collect();
        StoredColumn::check_names(&names)?;
        let file = match programs::is_built_in(&self.program) {
            true => self.hepu.refuse(&self.program).map(|()| None)?,
            false => Some(ProgramFile::open(&self.program, &self.hepu)?),
        };
        if let Some(program) = file.as_ref().and_then(ProgramFile::ring) {
            return self.run_ring(program);
        }
        let plain: Vec<_> = self.inputs.iter().filter_map(|text| inputs::plain(text)).collect();
        ensure!(
            self.inputs.len() > plain.len(),
            "name the encrypted inputs after {}",
            self.program.display()
        );
        if let Some(output) = &self.output {
            Output::Encrypted.check(output, self.overwrite)?;
        }
        // A mistake in the files should show before a drive is started, unless the drive has some of the inputs.
        let mut session = None;
        let encrypted = self.inputs.iter().filter(|text| inputs::plain(text).is_none());
        let arguments = encrypted.map(|text| Argument::read(text, &device.device, &mut session));
        let mut arguments = arguments.collect::<anyhow::Result<Vec<_>>>()?;
        if let Some(output) = &self.output {
            let is_input =
                arguments.iter().flat_map(|argument| &argument.offers).any(|offer| offer.is_in(output));
            let lost = if is_input { "an input" } else { "the program" };
            let spares = !is_input && !same_file(output, &self.program);
            ensure!(spares, "-o {} would overwrite {lost}; choose another name", output.display());
        }
        let (program, offers) = programs::find(&self.program, file, &mut arguments, &plain)?;
        let input_names: Vec<_> = program.inputs().iter().map(|input| input.name.as_str()).collect();
        let is_compiled = kind_of(&self.program) == Some(Kind::Program);
        let inputs: Vec<_> = offers.iter().map(|offer| (offer.label.as_str(), offer.info())).collect();
        let (key_set, rows) =
            (program.key_set()?, inputs.iter().map(|(_, info)| info.rows).max().unwrap_or(0));
        let infos: Vec<_> = inputs.iter().map(|&(_, info)| info).collect();
        // This needs no key, so it comes before the slow search for one.
        check_inputs(&program, KeyTag(0), &infos).map_err(|error| match error {
            Error::InputKey { name, cause } => {
                let label =
                    input_names.iter().position(|&one| one == name).map_or(&*name, |place| inputs[place].0);
                match cause {
                    crypto::Error::KeySetMismatch { expected, found } => {
                        let (found, wanted) = (name_of(found), name_of(expected));
                        anyhow!(
                            "{label}: parameter mismatch: it is for {found}, and the program for {wanted}"
                        )
                    }
                    other => anyhow!("{label}: {other}"),
                }
            }
            Error::InputType { .. } | Error::InputEncoding { .. } | Error::Program(_) if is_compiled => {
                anyhow!(
                    "{error}. To compile a program for these inputs, give {}",
                    programs::declaration(&input_names, &infos)
                )
            }
            _ => error.into(),
        })?;
        let sources: Vec<_> = offers.iter().map(|offer| offer.source()).collect();
        let singles = self.via.map(|via| singles(&program, &sources).map(|all| (via, all))).transpose()?;
        if !names.is_empty() {
            let (expected, found) = (program.outputs().len(), names.len());
            ensure!(expected == found, Error::OutputCount { expected, found });
        }
        if let Some(session) = &session {
            session.check_scan(&program, rows)?;
        }
        let keyed =
            offers.iter().zip(&inputs).filter_map(|(offer, &input)| offer.is_encrypted().then_some(input));
        let evaluation = self.how.keys.evaluation_for(key_set, &Vec::from_iter(keyed), self.same_secret)?;

        let pairs = || program.inputs().iter().zip(&offers);
        let each: Vec<_> =
            pairs().map(|(input, offer)| format!("{} = {}", input.name, offer.label)).collect();
        let mut lines = vec![("inputs", each.join(", ")), ("rows", rows.to_string())];
        let mut report = if let Some(output) = &self.output {
            let computed = self.compute(session, &evaluation, &program, &sources, singles, rows)?;
            let shown = output.display().to_string();
            lines.push(("result", shown.clone()));
            let mut report = computed.report(lines);
            report.json["result"] = json!(shown);
            let names = program.outputs().iter().map(|output| output.name.clone());
            EncryptedTable::new(names.zip(computed.outcome.results).collect())?.save(output)?;
            report
        } else {
            let session = session.map_or_else(|| device.session(), Ok)?;
            column::check_free(&session, &names, self.replace)?;
            session.check_scan(&program, rows)?;
            let computed = self
                .how
                .with_job(session, &evaluation, &program, rows, |job| job.scan_into(&sources, &names))?;
            let stored: Vec<_> = names.iter().map(|name| format!("{}{name}", inputs::STORED)).collect();
            lines.push(("result", stored.join(", ")));
            let mut report = computed.report(lines);
            report.json["result"] = json!(stored.join(" "));
            report.json["columns"] = computed.outcome.results.iter().map(column::describe).collect();
            report
        };
        report.json["rows"] = json!(rows);
        report.json["inputs"] =
            pairs().map(|(input, offer)| (input.name.clone(), offer.label.clone())).collect();
        Ok(report)
    }

    fn run_ring(&self, program: &Program) -> anyhow::Result<Report> {
        let (how, path) = (&self.how, self.program.display());
        let names_keys = !how.keys.paths().is_empty() || how.keys.parameters()?.is_some() || self.same_secret;
        ensure!(
            self.via.is_none() && !how.keep_program && !names_keys,
            "--via, --keep-program, --params, --keys and --same-secret are for TFHE, and {path} is a ring program"
        );
        if let Some(output) = &self.output {
            let lost = self.inputs.iter().chain([&self.program]).find(|file| same_file(file, output));
            ensure!(
                lost.is_none(),
                "-o {} would overwrite an input or the program; choose another name",
                output.display()
            );
            Output::Polynomials.check(output, self.overwrite)?;
        }
        let run = RingRun::new(&self.program, program, &self.inputs, &how.device)?;
        let (mut report, result);
        match (&self.output, &self.store[..]) {
            (Some(output), _) => {
                let computed = run.compute(how.network(), how.explain)?;
                write_whole(output, (polynomials::as_text(&computed.outcome.results) + "\n").as_bytes())?;
                result = output.display().to_string();
                report = computed.report(vec![("result", result.clone())]);
            }
            (None, [name]) => {
                result = format!("{}{name}", inputs::STORED);
                report = run.store(name, self.replace, how.explain)?.report(vec![("result", result.clone())]);
            }
            (None, names) => {
                bail!("a ring program stores one column, so --store takes one name, not {}", names.len())
            }
        }
        report.json["result"] = json!(result);
        Ok(report)
    }

    fn compute(
        &self,
        session: Option<torusdrive::Session>,
        evaluation: &torusdrive::EvaluationKey,
        program: &Program,
        sources: &[Source<'_>],
        singles: Option<(Via, Vec<Ciphertext>)>,
        rows: u64,
    ) -> anyhow::Result<Computed> {
        let Some((via, inputs)) = singles else {
            // There is a session already if some inputs are stored.
            if let Some(session) = session {
                return self.how.with_job(session, evaluation, program, rows, |job| job.scan(sources));
            }
            let columns = sources
                .iter()
                .filter_map(|source| if let Source::Host(column) = source { Some(*column) } else { None });
            return self.how.run_columns(self.how.drives()?, evaluation, program, columns, 1);
        };
        let work = |job: &mut Job<'_>| job.run(&inputs, via.into()).map(Into::into);
        self.how.with_job(self.how.drives()?.into_session()?, evaluation, program, rows, work)
    }
}

/// The inputs of a run with `--via`.
fn singles(program: &Program, sources: &[Source<'_>]) -> anyhow::Result<Vec<Ciphertext>> {
    let single = |source: &Source<'_>| match source {
        Source::Host(column) if column.rows() == 1 => column.ciphertexts().ok()?.pop(),
        _ => None,
    };
    let inputs: Option<Vec<_>> = sources.iter().map(single).collect();
    let inputs = inputs
        .context("--via is for files of single real numbers; leave it out to run these inputs as a scan")?;
    ensure!(program.runs_on_registers(), "{}, by leaving out --via", Error::NeedsColumns);
    Ok(inputs)
}
