//! `compile`: a program, and what running it would take. It needs no keys.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use indicatif::DecimalBytes;
use serde_json::{Value, json};
use torusdrive::compiler::Options;
use torusdrive::protocol::{Capabilities, Torus};
use torusdrive::{
    Compiled, Domain, Encoding, Estimate, Network, Parameters, Plain, PoolEstimate, Type, connect,
};
use torusdrive_files::{Kind, Writer};

use super::source::{Declared, Source};
use super::{domain, merge, options_for, risks, to_json};
use crate::device::Device;
use crate::keys::warn_if_insecure;
use crate::report::{Report, table};
use crate::rounding::within;

#[derive(clap::Args)]
pub struct Compile {
    #[command(flatten)]
    source: Source,
    /// The program's inputs in order, each with its domain, such as x:u8, y:-10..10 or n:int(0..15). k:u16:0..15
    /// declares values from 0 to 15 that are encrypted as u16 [default: the names in the expression, from -10 to
    /// 10, or with tfhe-rs from 0 to 255]
    #[arg(value_name = "NAME[:TYPE]:DOMAIN")]
    inputs: Vec<String>,
    /// The program file to write
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The number of rows to estimate the cost for. A program with sum() accepts up to this many rows, and one with
    /// mean() exactly this many
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=Options::MAX_ROWS))]
    rows: Option<u64>,
    /// The inputs that have one value for all rows, such as a threshold. Only a program with sum() or mean() needs
    /// to know them
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    single: Vec<String>,
    /// The noise (σ) of real inputs that are another program's results, as compile or decrypt printed it [default:
    /// that of freshly encrypted inputs]
    #[arg(long, value_name = "SIGMA")]
    noise: Option<f64>,
    /// The parameter set: paper or tfhe-rs, or for tests the insecure small or tfhe-rs-small [default: tfhe-rs if
    /// an input has one of its types, or else paper]
    #[arg(long = "params", value_name = "NAME")]
    parameters: Option<Parameters>,
    /// Also estimate the time on a pool of N such drives
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    drives: Option<u64>,
    /// The network to model for the pool: each drive's link in Gb/s, the host's link in Gb/s, and the round trip in
    /// µs [default: 25,100,20]
    #[arg(long, value_name = "DRIVE,HOST,TRIP", requires = "drives")]
    network: Option<Network>,
    #[command(flatten)]
    device: Device,
}

impl Compile {
    pub fn run(self) -> anyhow::Result<Report> {
        let parameters = self.parameters.unwrap_or_else(|| self.source.usual_parameters(&self.inputs));
        warn_if_insecure(parameters);
        let (names, calls) = self.source.names(parameters.key_set().torus)?;
        let inputs = self.declared(names, parameters.key_set().torus)?;
        let mut options = Options::from(parameters);
        let calls = |function: &str| calls.iter().any(|name| name == function);
        ensure!(
            self.rows.is_some() || !(calls("sum") || calls("mean")),
            "a sum or a mean over rows needs --rows, because the number of rows sets the range of the result"
        );
        options.rows = self.rows.map(|rows| if calls("mean") { rows..=rows } else { 1..=rows });
        options.input_noise = self.noise.unwrap_or(0.0);
        let mut compiled = self.source.compile(&inputs, options.clone())?;

        if let Some(path) = &self.output {
            Writer::check(path, Kind::Program)?;
            self.device.check_spares(path, "the program")?;
        }
        self.device.require_image_exists()?;
        let (drive, rows) = (connect(&self.device.options()?)?, self.rows.unwrap_or(1));
        if let Some(options) = options_for(&drive, &options)? {
            compiled = self.source.compile(&inputs, options)?;
        }
        let estimate = Estimate::new(&drive, compiled.program(), rows)?;

        let (mut lines, mut json) = interface(&compiled, &inputs);
        lines.extend(self.source.conventions(&inputs, parameters.key_set().torus)?);
        for (more, fields) in
            [risks(&compiled, rows, compiled.close_calls()), costs(&estimate, rows, drive.capabilities())]
        {
            lines.extend(more);
            merge(&mut json, fields);
        }
        if let Some(drives) = self.drives {
            let pool = PoolEstimate::new(
                &drive,
                compiled.program(),
                rows,
                drives,
                self.network.unwrap_or_default(),
            )?;
            let (PoolEstimate { drives, key_seconds, data_seconds, compute_seconds, .. }, span) =
                (pool, pool.span_seconds());
            let parts = format!(
                "keys {key_seconds:.3} s, data {data_seconds:.3} s, computing {compute_seconds:.3} s"
            );
            lines.push(("pool", format!("{span:.3} s on {drives} drives, with a modelled network: {parts}")));
            json["pool"] = json!({
                "drives": drives, "span_seconds": span, "key_seconds": key_seconds, "data_seconds": data_seconds,
                "compute_seconds": compute_seconds,
            });
        }
        if let Some(path) = &self.output {
            compiled.program().save(path)?;
            lines.push(("wrote", path.display().to_string()));
            json["output"] = json!(path.display().to_string());
        }
        Ok(Report::new(table(&lines), json))
    }

    /// The inputs that are listed, and then the others that the expression uses.
    fn declared(&self, used: Vec<String>, torus: Torus) -> anyhow::Result<Vec<Declared>> {
        let encoding = self.source.range.map(Encoding::new).transpose()?;
        let usual = match (self.source.ty, encoding, torus) {
            (Some(ty), ..) => Domain::Typed(ty),
            (_, Some(encoding), Torus::Bits32) => Domain::Typed(Type::Real(encoding)),
            (_, Some(encoding), _) => domain::within(encoding.range(), torus)?,
            _ => domain::usual(torus),
        };
        let ty = encoding.filter(|_| torus == Torus::Bits32).map(Type::Real);
        let mut inputs = Vec::new();
        for argument in &self.inputs {
            let (name, before, after) = domain::split(argument)?;
            let hint = || {
                format!(
                    "the input {argument:.60} is not valid (compile takes domains such as x:0..15, and eval \
                     takes values)"
                )
            };
            ensure!(before.is_none() || after.is_none(), hint());
            let (own_type, text) = match before.or(after).and_then(|text| text.split_once(':')) {
                Some((ty, text)) => (Some(ty.parse().with_context(hint)?), Some(text.trim())),
                None => (None, before.or(after)),
            };
            let domain = text.map(|text| domain::parse(text, torus)).transpose().with_context(hint)?;
            let domain = domain.unwrap_or_else(|| usual.clone());
            let ty = match domain {
                Domain::Typed(_) => own_type,
                Domain::Bits => own_type.or(ty).or(Some(Type::Real(Encoding::BIT))),
                _ => own_type.or(ty),
            };
            inputs.push(Declared { name: name.to_owned(), ty, domain, is_single: false });
        }
        for name in used {
            if inputs.iter().all(|input| input.name != name) {
                inputs.push(Declared { name, domain: usual.clone(), ty: None, is_single: false });
            }
        }
        for name in &self.single {
            let input = inputs.iter_mut().find(|input| input.name == *name);
            input.with_context(|| format!("--single names {name:.40}, which is not an input"))?.is_single =
                true;
        }
        Ok(inputs)
    }
}

type Lines = Vec<(&'static str, String)>;

fn interface(compiled: &Compiled, declared: &[Declared]) -> (Lines, Value) {
    let (program, parameters) = (compiled.program(), compiled.parameters());
    let (mut lines, mut inputs, mut outputs) = (Lines::new(), Vec::new(), Vec::new());
    for (input, Declared { domain, .. }) in program.inputs().iter().zip(declared) {
        let mut how = match input.ty {
            Type::Real(encoding) => format!("--range {}", encoding.range()),
            other => format!("--type {other}"),
        };
        let torus = parameters.key_set().torus;
        if !input.domain.includes(&Domain::usual(input.ty)) {
            how += &format!(" --domain '{}'", input.domain.show(torus));
        }
        let domain = domain.show(torus);
        lines.push(("input", format!("{}: {domain}, encrypted with {how}", input.name)));
        inputs.push(json!({"name": input.name, "domain": domain, "type": input.ty.to_string()}));
    }
    for (output, accuracy) in program.outputs().iter().zip(compiled.accuracy()) {
        let ((least, most), bound) = (accuracy.range, accuracy.bound);
        let show = |value| within(value, bound);
        let error = match output.ty {
            Type::Real(encoding) => format!(
                "± {} (σ {}), with --range {}",
                show(Plain::Real(bound)),
                within(accuracy.deviation, accuracy.deviation),
                encoding.range()
            ),
            ty => format!("exact, as {ty}"),
        };
        lines.push(("output", format!("{}: {} to {}, {error}", output.name, show(least), show(most))));
        outputs.push(json!({
            "name": output.name, "type": output.ty.to_string(), "least": to_json(least), "most": to_json(most),
            "error_bound": bound, "sigma": accuracy.deviation,
        }));
    }
    let (instructions, tables) = (program.instructions().len(), program.tables().len());
    let lookups = program.key_set().is_ok_and(|key_set| key_set.has_circuit_bootstrap());
    let key = if lookups { " and their look-up key" } else { "" };
    lines.push((
        "program",
        format!("{instructions} instructions and {tables} tables, for the {parameters} parameters{key}"),
    ));
    let error_bound = compiled.accuracy().iter().map(|one| one.bound).fold(0.0, f64::max);
    let json = json!({
        "params": parameters.to_string(), "lookups": lookups, "instructions": instructions, "tables": tables,
        "inputs": inputs, "outputs": outputs, "error_bound": error_bound,
    });
    (lines, json)
}

fn costs(estimate: &Estimate, rows: u64, capabilities: &Capabilities) -> (Lines, Value) {
    let board = &capabilities.board;
    let clock = if capabilities.clock_is_assumed() { " at an assumed clock rate" } else { "" };
    let Estimate { bootstraps, layers, device_seconds, key_upload_bytes, key_upload_seconds, .. } = *estimate;
    let stored = [
        ("keys", estimate.stored_key_bytes),
        ("program", estimate.stored_program_bytes),
        ("inputs", estimate.stored_input_bytes),
        ("results", estimate.stored_result_bytes),
    ];
    let beyond = if estimate.extrapolated { ", beyond what the paper measured" } else { "" };
    let paging = if estimate.pages { ", without the paging that it would need" } else { "" };
    let validity =
        if estimate.energy_valid { "" } else { ", at a power that was not measured for this board" };
    let energy = |joules: f64| format!("{} J, modelled{validity}", within(joules, joules / 100.0));
    let lines = vec![
        ("bootstraps", format!("{bootstraps}, for {rows} {}", if rows == 1 { "row" } else { "rows" })),
        ("layers", format!("{layers}, the longest chain of dependent bootstraps")),
        (
            "device time",
            format!("{device_seconds:.4} s, modelled for the board \"{board}\"{clock}{beyond}{paging}"),
        ),
        ("energy", estimate.energy_joules.map_or("not known for this board".to_owned(), energy)),
        (
            "key upload",
            format!("{} in {key_upload_seconds:.3} s of device time, once", DecimalBytes(key_upload_bytes)),
        ),
        ("storage", stored.map(|(what, bytes)| format!("{what} {}", DecimalBytes(bytes))).join(", ")),
    ];
    let json = json!({
        "rows": rows, "board": board, "bootstraps": bootstraps, "layers": layers, "device_seconds": device_seconds,
        "clock_assumed": capabilities.clock_is_assumed(), "extrapolated": estimate.extrapolated, "pages": estimate.pages,
        "energy_joules": estimate.energy_joules, "energy_valid": estimate.energy_valid,
        "key_upload_bytes": key_upload_bytes, "key_upload_seconds": key_upload_seconds,
        "storage_bytes": stored.into_iter().collect::<Value>(),
    });
    (lines, json)
}
