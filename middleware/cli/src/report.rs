//! What commands print.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use serde_json::{Number, Value, json};

/// A command's answer, in both of its forms.
pub struct Report {
    pub text: String,
    pub json: Value,
    /// Why the command counts as failed although it has an answer.
    pub failure: Option<String>,
}

impl Report {
    pub fn new(text: impl Into<String>, json: Value) -> Self {
        Self { text: text.into(), json, failure: None }
    }

    /// A failure goes to standard error, and also into the JSON object as `error`.
    pub fn print(mut self, json: bool) -> ExitCode {
        if let Some(failure) = &self.failure {
            self.json["error"] = json!(failure);
        }
        let text = if json { self.json.to_string() } else { self.text };
        let unwritten = writeln!(io::stdout(), "{text}")
            .err()
            .filter(|error| error.kind() != io::ErrorKind::BrokenPipe)
            .map(|error| format!("cannot write to standard output: {error}"));
        unwritten
            .or(self.failure)
            .inspect(|failure| note(failure))
            .map_or(ExitCode::SUCCESS, |_| ExitCode::FAILURE)
    }
}

/// Ends a command that has no answer.
pub fn fail(error: &anyhow::Error, json: bool) -> ExitCode {
    let message = format!("{error:#}");
    if json {
        print_error(&message);
    }
    note(message);
    ExitCode::FAILURE
}

/// Prints the JSON object of a command that has no answer.
pub fn print_error(message: &str) {
    let _ = writeln!(io::stdout(), "{}", json!({"error": message}));
}

/// Tells the user something on standard error, if there is one.
pub fn note(message: impl Display) {
    let _ = writeln!(io::stderr(), "torusdrive: {message}");
}

/// Lines of labels and values, with the values in one column.
pub fn table(rows: &[(&str, String)]) -> String {
    let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    rows.iter().map(|(label, value)| format!("{label:width$}  {value}")).collect::<Vec<_>>().join("\n")
}

/// Adds the fields of one JSON object to another.
pub fn merge(into: &mut Value, other: Value) {
    if let (Value::Object(into), Value::Object(other)) = (into, other) {
        into.extend(other);
    }
}

/// An exact number in JSON: a number if a 64-bit integer or a double has the same digits, and otherwise a string.
pub fn number(value: impl Display) -> Value {
    let text = value.to_string();
    let digits = |text: &str| {
        if text.contains('.') {
            text.trim_end_matches('0').trim_end_matches('.').to_owned()
        } else {
            text.to_owned()
        }
    };
    let is_exact = |number: &Number| {
        number
            .as_f64()
            .is_some_and(|real| !number.is_f64() || (real.abs() < 1e15 && real.to_string() == digits(&text)))
    };
    text.parse().ok().filter(is_exact).map_or_else(|| json!(text), Value::Number)
}
