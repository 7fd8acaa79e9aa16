//! `eval`: compiles, encrypts, runs and decrypts.

use anyhow::{Context, bail, ensure};
use serde_json::{Value, json};
use torusdrive::compiler::Options;
use torusdrive::protocol::Torus;
use torusdrive::{Address, Compiled, Domain, Encoding, Plain};

use super::domain::Fit;
use super::source::{Declared, Source};
use super::{domain, merge, options_for, risks, to_json};
use crate::compute::Compute;
use crate::report::Report;
use crate::rounding::within;

#[derive(clap::Args)]
pub struct Eval {
    #[command(flatten)]
    source: Source,
    /// The inputs and their values, such as x=3, x:u8=200 or y:-10..10=2.5. z=1,2,3 gives a value for each of three
    /// rows
    #[arg(value_name = "NAME[:DOMAIN]=VALUE")]
    inputs: Vec<String>,
    #[command(flatten)]
    how: Compute,
}

/// An input as it was typed.
struct Given<'a> {
    name: &'a str,
    domain: Option<Domain>,
    values: Vec<Plain>,
}

impl Eval {
    pub fn run(self) -> anyhow::Result<Report> {
        let parameters = self.how.keys.parameters_or(self.source.usual_parameters(&self.inputs))?;
        let torus = parameters.key_set().torus;
        let given = self.given(torus)?;
        let rows = given.first().map_or(1, |input| input.values.len()) as u64;
        let options = Options::from(parameters).with_own_encodings().for_rows(rows..=rows);
        let (mut compiled, declared) = self.compile(&given, &options)?;
        let clear: Vec<_> = given.into_iter().map(|input| input.values).collect();
        let kept = compiled.check_promises(&clear).map_err(|error| self.source.explain(error));
        kept.context("these values break a promise that within() makes")?;

        let mut drives = self.how.drives()?;
        if let Some(options) = options_for(drives.first()?, &options)? {
            compiled = self.source.compile(&declared, options)?;
        }
        let program = compiled.program();
        drives.check(program, rows)?;
        let (secret, evaluation) = self.how.keys.both_for(compiled.parameters())?;
        let columns = program
            .inputs()
            .iter()
            .zip(&clear)
            .map(|(input, values)| secret.encrypt_within(input.ty, &input.domain, values));
        let computed = self.how.run_columns(
            drives,
            &evaluation,
            program,
            &columns.collect::<Result<Vec<_>, _>>()?,
            1,
        )?;

        let close_calls = compiled.close_calls_for(&clear);
        let (mut lines, mut outputs) = (Vec::new(), Vec::new());
        for (index, (output, accuracy)) in program.outputs().iter().zip(compiled.accuracy()).enumerate() {
            let values = secret.decrypt_column(&computed.outcome.results[index])?;
            let values: Vec<_> = values.into_iter().map(|value| compiled.decode(index, value)).collect();
            // After a close call, a result can be anywhere in its range.
            let width =
                if close_calls.is_empty() { 0.0 } else { accuracy.range.1.real() - accuracy.range.0.real() };
            let bound = accuracy.bound + width;
            let shown: Vec<_> = values.iter().map(|&value| within(value, accuracy.bound)).collect();
            let error = match torus {
                Torus::Bits32 => format!(" ± {}", within(bound, accuracy.bound)),
                _ => format!(", exact, as {}", output.ty),
            };
            lines.push((output.name.as_str(), shown.join(", ") + &error));
            let result = match values[..] {
                [only] => to_json(only),
                _ => values.into_iter().map(to_json).collect(),
            };
            outputs.push(json!({"name": output.name, "result": result, "error_bound": bound, "sigma": accuracy.deviation}));
        }
        let domains = || declared.iter().map(|input| (input.name.as_str(), input.domain.show(torus)));
        lines.push((
            "domains",
            domains().map(|(name, domain)| format!("{name}:{domain}")).collect::<Vec<_>>().join(" "),
        ));
        lines.extend(self.source.conventions(&declared, torus)?);
        let (more, chances) = risks(&compiled, rows, &close_calls);
        lines.extend(more);

        let mut report = computed.report(lines);
        merge(&mut report.json, chances);
        merge(&mut report.json, summary(outputs));
        merge(&mut report.json, json!({"rows": rows, "domains": domains().collect::<Value>()}));
        Ok(report)
    }

    /// All have the same number of rows: a single value stands for itself in each.
    fn given(&self, torus: Torus) -> anyhow::Result<Vec<Given<'_>>> {
        let range = self.source.range.map(Encoding::new).transpose()?.map(|encoding| encoding.range());
        let within = range.map(|range| domain::within(range, torus)).transpose()?;
        // A program shows its domains, so only one that stays on this machine may have them guessed from the values.
        let is_private = self.how.device.device.options()?.address == Address::Emulator;
        let usual =
            self.source.ty.map(Domain::Typed).or(within).or((!is_private).then(|| domain::usual(torus)));
        let mut given = Vec::<Given>::new();
        for argument in &self.inputs {
            let (name, domain, values) = domain::split(argument)?;
            let context = || format!("the input {name:.40}");
            let values = values.with_context(|| format!("{} has no value; write {name:.40}=3", context()))?;
            let values: Vec<_> =
                values.split(',').map(domain::number).collect::<Result<_, _>>().with_context(context)?;
            let domain = domain
                .map(|text| domain::parse(text, torus))
                .transpose()
                .with_context(context)?
                .or(usual.clone());
            for &value in &values {
                if torus != Torus::Bits32 && value.bits().is_none() {
                    bail!(
                        "{} is {value}, but tfhe-rs holds integers; scale it to a whole number, or use \
                         --params paper for real numbers",
                        context()
                    );
                }
                ensure!(
                    torus == Torus::Bits32 || domain.is_some() || !matches!(value, Plain::Huge(_)),
                    "{} is 2^127 or more, which only u128 holds; write {name:.40}:u128={value} if its arithmetic may wrap",
                    context()
                );
                if let Some(domain) = domain.as_ref().filter(|domain| !domain.holds(value)) {
                    bail!(
                        "{} is {value}, which its domain, {}, does not hold; declare one that does, as in {name:.40}:LEAST..MOST={value}",
                        context(),
                        domain.show(torus)
                    );
                }
            }
            ensure!(given.iter().all(|other| other.name != name), "{} is given twice", context());
            given.push(Given { name, domain, values });
        }
        if let Some(name) =
            self.source.names(torus)?.0.iter().find(|&name| given.iter().all(|input| input.name != name))
        {
            bail!("{name:.40} has no value; add {name:.40}=VALUE");
        }
        let rows = given.iter().map(|input| input.values.len()).max().unwrap_or(1);
        for Given { name, values, .. } in &mut given {
            let count = values.len();
            ensure!(
                count == 1 || count == rows,
                "{name:.40} has {count} values, but another input has {rows}; give each input one value, or \
                 one for each row"
            );
            values.resize(rows, values[0]);
        }
        Ok(given)
    }

    /// A domain is public, so one that shows more of the values is used only if the program needs it.
    fn compile(&self, given: &[Given], options: &Options) -> anyhow::Result<(Compiled, Vec<Declared>)> {
        let attempt = |fit| {
            let declare = |Given { name, domain, values }: &Given| {
                let guess = || domain::guess(values, options.parameters.key_set().torus, fit);
                Declared {
                    name: name.to_string(),
                    domain: domain.clone().unwrap_or_else(guess),
                    ty: None,
                    is_single: false,
                }
            };
            let declared: Vec<_> = given.iter().map(declare).collect();
            self.source.compile(&declared, options.clone()).map(|compiled| (compiled, declared))
        };
        let guesses = given.iter().any(|input| input.domain.is_none());
        if !guesses {
            return attempt(Fit::Size);
        }
        attempt(Fit::Size)
            .or_else(|_| attempt(Fit::Narrow))
            .or_else(|refusal| attempt(Fit::Tight).map_err(|_| refusal))
    }
}

/// `result` is the only output's, or an object of all of them, and `error_bound` is the greatest.
fn summary(outputs: Vec<Value>) -> Value {
    let greatest = |field| outputs.iter().filter_map(|output| output[field].as_f64()).fold(0.0, f64::max);
    let result = match &outputs[..] {
        [only] => only["result"].clone(),
        all => all
            .iter()
            .map(|output| (output["name"].as_str().unwrap_or_default(), output["result"].clone()))
            .collect(),
    };
    json!({"result": result, "error_bound": greatest("error_bound"), "sigma": greatest("sigma"), "outputs": outputs})
}
