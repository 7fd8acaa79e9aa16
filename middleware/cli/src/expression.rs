//! `compile` and `eval`: the commands that take an expression.

mod compile;
pub mod domain;
mod eval;
mod source;
mod text;

use serde_json::{Value, json};
use torusdrive::compiler::CloseCall;
use torusdrive::compiler::Options;
use torusdrive::protocol::Feature;
use torusdrive::transport::Drive;
use torusdrive::{Compiled, Plain};

pub use self::compile::Compile;
pub use self::domain::number;
pub use self::eval::Eval;
use crate::report::{self, merge};
use crate::rounding::within;

/// A whole number keeps all of its digits.
pub fn to_json(value: Plain) -> Value {
    if let Plain::Real(real) = value { json!(real) } else { report::number(value) }
}

/// The rows and the JSON that say how likely a run is to be wrong.
fn risks(compiled: &Compiled, rows: u64, close_calls: &[CloseCall]) -> (Vec<(&'static str, String)>, Value) {
    let log2 = compiled.log2_failure(rows);
    let exact = compiled.accuracy().iter().all(|one| matches!(one.range.0, Plain::Integer(_)));
    let event = if exact { "a wrong result" } else { "an error above the bound" };
    let mut lines = vec![("failure", format!("{event} has a chance of at most 2^{log2:.1}, modelled"))];
    for CloseCall { place, window, .. } in close_calls {
        let window = within(*window, *window);
        lines.push((
            "close call",
            format!("the step at {place} can go either way within {window} of its edge"),
        ));
    }
    let calls =
        close_calls.iter().map(|call| json!({"place": call.place.to_string(), "window": call.window}));
    (
        lines,
        json!({"log2_failure": log2, "failure_probability": log2.exp2(), "close_calls": calls.collect::<Value>()}),
    )
}

/// The options for a drive, if its board can change the program: it batches, or has little room for a program.
fn options_for(drive: &Drive, options: &Options) -> anyhow::Result<Option<Options>> {
    let (board, key_set) = (drive.capabilities(), options.parameters.key_set());
    let is_usual = board.batch == 1 && board.max_program_bytes >= 1 << 20;
    if is_usual || !board.takes(&key_set) {
        return Ok(None);
    }
    let prices = board.has(Feature::Prices).then(|| drive.prices(&key_set)).transpose()?;
    Ok(Some(options.clone().for_board(board, prices)))
}
