//! `demo`.

use anyhow::Context;
use serde_json::json;
use torusdrive::{Encoding, Job, Program};

use crate::client::check_range;
use crate::compute::{Compute, Computed, Via};
use crate::report::{Report, approximate};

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
    /// The NVMe command that runs the program
    #[arg(long, default_value = "read")]
    via: Via,
    #[command(flatten)]
    how: Compute,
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
        let work = |job: &mut Job<'_>| job.run(&inputs, self.via.into()).map(Into::into);
        let computed: Computed = self.how.with_job(session, &evaluation, &program, 1, work)?;

        let result = secret.decrypt_column(&computed.outcome.results[0])?[0].real();
        let answer = format!("{x} · {y} ≈ {}  (exactly {})", approximate(result, self.range), x * y);
        let mut report = computed.report(vec![("x · y", answer)]);
        for (name, value) in [("x", x), ("y", y), ("result", result)] {
            report.json[name] = json!(value);
        }
        if (result - x * y).abs() > TOLERANCE * self.range {
            report.failure = Some(format!("the result is wrong by more than {}", TOLERANCE * self.range));
        }
        Ok(report)
    }
}
