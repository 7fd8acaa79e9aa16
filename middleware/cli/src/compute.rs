//! `demo` and `run`: the commands that compute on a drive.

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, ensure};
use serde_json::json;
use torusdrive::protocol::{Capabilities, Fidelity, Instruction};
use torusdrive::{Ciphertext, Encoding, EvaluationKey, Outcome, Program, Trigger};
use torusdrive_files::{Kind, Writer};

use crate::client::check_range;
use crate::device::WritableDevice;
use crate::explain::Explanation;
use crate::keys::{Keys, name_of};
use crate::progress;
use crate::report::{Report, approximate, note, table};

/// The error that the platform paper accepts in a product, as a part of the range.
const TOLERANCE: f64 = 0.3;

#[derive(clap::Args)]
pub struct Demo {
    /// The first number [default: 3]
    #[arg(requires = "y", allow_hyphen_values = true)]
    x: Option<f64>,
    /// The second number [default: -2]
    #[arg(allow_hyphen_values = true)]
    y: Option<f64>,
    /// The largest magnitude of X, Y and their product. Noise grows with it
    #[arg(long, default_value_t = Encoding::PAPER.range())]
    range: f64,
    #[command(flatten)]
    how: How,
}

impl Demo {
    pub fn run(self) -> anyhow::Result<Report> {
        let (x, y) = self.x.zip(self.y).unwrap_or((3.0, -2.0));
        let encoding = Encoding::new(self.range)?;
        for (name, value) in [("x", x), ("y", y), ("x·y", x * y)] {
            check_range(encoding, value).context(name)?;
        }
        // A drive that cannot be used should say so before keys are made.
        let session = self.how.device.session()?;
        let (secret, evaluation) = self.how.keys.both()?;
        let program = Program::multiply(secret.key_set(), encoding)?;
        let inputs = [secret.encrypt(x, encoding)?, secret.encrypt(y, encoding)?];
        let (outcome, board) = self.how.compute(session, &evaluation, &program, &inputs)?;

        let result = secret.decrypt(&outcome.result)?;
        let answer = format!("{x} · {y} ≈ {}  (exactly {})", approximate(result, self.range), x * y);
        let mut report = describe(("x · y", answer), &outcome, &board, self.how.explain);
        for (name, value) in [("x", x), ("y", y), ("result", result)] {
            report.json[name] = json!(value);
        }
        if (result - x * y).abs() > TOLERANCE * self.range {
            report.failure = Some(format!("the result is wrong by more than {}", TOLERANCE * self.range));
        }
        Ok(report)
    }
}

#[derive(clap::Args)]
pub struct Run {
    /// A program file, or `multiply` for the built-in product of two inputs
    program: PathBuf,
    /// Ciphertext files, one for each of the program's inputs
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// The ciphertext file for the result
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    how: How,
}

impl Run {
    pub fn run(self) -> anyhow::Result<Report> {
        let inputs = self.inputs.iter().map(Ciphertext::load).collect::<Result<Vec<_>, _>>()?;
        let (key_set, encoding) = (inputs[0].key_set(), inputs[0].encoding());
        let program = if self.program.as_os_str() == "multiply" && !self.program.is_file() {
            let range = encoding.range();
            note(format!(
                "multiply is right only if the product lies in -{range} to {range}, which a drive cannot see"
            ));
            Program::multiply(key_set, encoding)?
        } else {
            Program::load(&self.program)?
        };
        let names: Vec<_> = program.inputs().iter().map(|input| input.name.as_str()).collect();
        ensure!(
            names.len() == inputs.len(),
            "the program takes {} inputs ({}), not {}",
            names.len(),
            names.join(", "),
            inputs.len()
        );

        let evaluation = self.how.keys.evaluation_for(key_set)?;
        for (input, path) in inputs.iter().zip(&self.inputs) {
            input
                .check_key(evaluation.key_set(), evaluation.key_tag())
                .with_context(|| path.display().to_string())?;
        }
        Writer::check(&self.output, Kind::Ciphertext)?;
        self.how.device.device.check_spares(&self.output, "the result")?;
        let (outcome, board) =
            self.how.compute(self.how.device.session()?, &evaluation, &program, &inputs)?;
        outcome.result.save(&self.output)?;

        let output = self.output.display().to_string();
        let mut report = describe(("result", output.clone()), &outcome, &board, self.how.explain);
        report.json["result"] = json!(output);
        Ok(report)
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Via {
    /// Compute-on-Read
    Read,
    /// Compute-on-Write
    Write,
    /// The Execute command
    Execute,
}

#[derive(clap::Args)]
struct How {
    /// The NVMe command that runs the program
    #[arg(long, default_value = "read")]
    via: Via,
    /// Keep the program on the drive, as the keys are, so that later runs need not send it
    #[arg(long)]
    keep_program: bool,
    /// Split the device time by origin and by unit, and show the energy
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    keys: Keys,
    #[command(flatten)]
    device: WritableDevice,
}

impl How {
    fn compute(
        &self,
        mut session: torusdrive::Session,
        evaluation: &EvaluationKey,
        program: &Program,
        inputs: &[Ciphertext],
    ) -> anyhow::Result<(Outcome, Capabilities)> {
        let trigger = match self.via {
            Via::Read => Trigger::Read,
            Via::Write => Trigger::Write,
            Via::Execute => Trigger::Execute,
        };
        let keys = session.load_keys(evaluation, progress::show("loading keys"))?;
        if self.keep_program {
            session.keep_program(keys, program)?;
        }
        let drive = session.drive().clone();
        let mut job = session.job(keys, program)?;

        let bootstraps =
            program.instructions().iter().filter(|i| matches!(i, Instruction::Bootstrap(..))).count();
        let total = bootstraps as u64 * u64::from(keys.key_set.lwe_dimension);
        let before = drive.counters()?;
        let outcome = thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            let (drive, mut show) = (&drive, progress::show("computing"));
            scope.spawn(move || {
                while ended.recv_timeout(Duration::from_millis(500)) == Err(RecvTimeoutError::Timeout)
                    && let Ok(now) = drive.counters()
                {
                    show(now.since(&before).cmuxes, total);
                }
            });
            job.run(inputs, trigger)
        })?;
        Ok((outcome, drive.capabilities().clone()))
    }
}

fn describe(answer: (&str, String), outcome: &Outcome, board: &Capabilities, explain: bool) -> Report {
    let Outcome { device_seconds, counters, .. } = *outcome;
    let (wall_seconds, params) = (outcome.wall_time.as_secs_f64(), name_of(outcome.result.key_set()));
    let source = if board.fidelity == Fidelity::Hardware { "counted by" } else { "modelled for" };
    let mut rows = vec![
        answer,
        ("bootstraps", format!("{}, with {params} parameters", counters.bootstraps)),
        (
            "transforms",
            format!(
                "{}, and {} ran on the RTL ({})",
                counters.transforms, counters.rtl_transforms, board.fidelity
            ),
        ),
        ("device time", format!("{:.3} ms, {source} the board \"{}\"", device_seconds * 1e3, board.board)),
        ("wall time", format!("{:.3} ms, measured", wall_seconds * 1e3)),
    ];
    let explanation = Explanation { outcome, board };
    rows.extend(explanation.caveats());
    if explain {
        rows.extend(explanation.details());
    }
    let mut json = json!({
        "bootstraps": counters.bootstraps,
        "rtl_transforms": counters.rtl_transforms,
        "device_seconds": device_seconds,
        "wall_seconds": wall_seconds,
        "params": params,
        "board": board.board,
        "fidelity": board.fidelity.to_string(),
    });
    explanation.add_to(&mut json);
    Report::new(table(&rows), json)
}
