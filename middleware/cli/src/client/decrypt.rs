//! `decrypt`: a number, or a table as CSV.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde_json::{Value, json};
use torusdrive::crypto::{ErrorBound, Noise};
use torusdrive::tables::CompressedTable;
use torusdrive::{ColumnInfo, Domain, Plain, TableFile, Type, same_file};
use torusdrive_files::{Draft, Kind, kind_of};
use torusdrive_table::write_csv;

use crate::blob::printable;
use crate::expression::to_json;
use crate::keys::Keys;
use crate::report::{Report, note};
use crate::rounding::{rounded, rounded_up};
use crate::table::delivery::ClearTable;

#[derive(clap::Args)]
pub struct Decrypt {
    /// A ciphertext from torusdrive or tfhe-rs, an encrypted table, or the answer of a query. A table is printed as CSV
    file: PathBuf,
    /// Write the values to this CSV file
    #[arg(short, long, value_name = "FILE.csv")]
    output: Option<PathBuf>,
    #[command(flatten)]
    keys: Keys,
}

/// A decrypted column. A single value's name is empty.
struct Clear {
    name: String,
    info: ColumnInfo,
    error: Option<ErrorBound>,
    /// The decimals to print, if the values are reals.
    decimals: Option<i32>,
    values: Vec<Plain>,
}

impl Decrypt {
    /// A table can be long, so this builds its JSON only if `as_json`, and otherwise only its CSV.
    pub fn run(self, as_json: bool) -> anyhow::Result<Report> {
        if kind_of(&self.file) == Some(Kind::CompressedTable) {
            return self.run_compressed(as_json);
        }
        let TableFile { columns: heads, mut samples, .. } = TableFile::open(&self.file)?;
        let (file, rows) = (self.file.display(), heads[0].1.rows);
        let secret = self.keys.secret_for(&heads[0].1).with_context(|| file.to_string())?;
        let mut columns = Vec::new();
        for (name, info) in heads {
            let within = if name.is_empty() { String::new() } else { format!(", column {name:?}") };
            let values =
                secret.decrypt_from(&info, &mut samples).with_context(|| format!("{file}{within}"))?;
            let error = secret.error_bound(&info);
            let clear = Clear { name, error, decimals: true_decimals(&info, error), info, values };
            clear.note_wrapping(&format!("{file}{within}"));
            columns.push(clear);
        }

        let mut json = if as_json { describe_all(&columns, rows) } else { Value::Null };
        let accuracies = columns.iter().filter_map(|one| Some((printable(one.heading()), one.accuracy()?)));
        let text = match (&self.output, &columns[..]) {
            (None, [only]) if rows == 1 => {
                [only.text(0)].into_iter().chain(only.accuracy()).collect::<Vec<_>>().join(" ")
            }
            // Standard output is CSV, and nothing else.
            (None, _) => {
                accuracies.for_each(|(name, accuracy)| note(format!("{name}: {accuracy}")));
                let csv = if as_json { Vec::new() } else { csv(&columns, printable)? };
                String::from_utf8(csv)?.trim_end().to_owned()
            }
            (Some(path), _) => {
                self.write(path, &csv(&columns, str::to_owned)?)?;
                json["output"] = json!(path.display().to_string());
                let lines: String =
                    accuracies.map(|(name, accuracy)| format!("\n{name}: {accuracy}")).collect();
                format!("wrote {}{lines}", path.display())
            }
        };
        Ok(Report::new(text, json))
    }

    fn run_compressed(&self, as_json: bool) -> anyhow::Result<Report> {
        let (table, file) = (CompressedTable::load(&self.file)?, || self.file.display().to_string());
        let owner = &table.layout().owner;
        self.keys.accept_owner(owner)?;
        let secret = self.keys.secret_if_owner(owner).with_context(file)?.with_context(|| {
            format!("{}: only the table's owner can decrypt this; name the secret key with --keys, or send the file to the owner", file())
        })?;
        let clear = ClearTable::new(&table, &secret).with_context(file)?;
        let mut report = clear.report(as_json)?;
        if let Some(path) = &self.output {
            self.write(path, &clear.csv(str::to_owned)?)?;
            report.text = format!("wrote {}", path.display());
            report.json["output"] = json!(path.display().to_string());
        }
        Ok(report)
    }

    fn write(&self, path: &Path, csv: &[u8]) -> anyhow::Result<()> {
        let shown = path.display();
        ensure!(!same_file(path, &self.file), "the output would overwrite {shown}; choose another name");
        ensure!(path.is_file() || !path.exists(), "{shown} is not a regular file, so it cannot be replaced");
        let write = |draft: Draft| draft.file().write_all(csv).and_then(|()| draft.publish());
        Draft::create(path, 0o600).and_then(write).with_context(|| format!("cannot write {shown}"))
    }
}

impl Clear {
    fn heading(&self) -> &str {
        if self.name.is_empty() { "result" } else { &self.name }
    }

    fn text(&self, row: usize) -> String {
        let value = self.values[row];
        self.decimals.map_or_else(|| value.to_string(), |decimals| rounded(value.real(), decimals))
    }

    /// How far the printed values of a real can be from the true ones.
    fn accuracy(&self) -> Option<String> {
        let (decimals, domain) = (self.decimals?, &self.info.metadata.domain);
        let Some(ErrorBound { deviation, bound, window }) = self.error else {
            return (*domain != Domain::Bits).then(|| match self.info.metadata.noise {
                Noise::Unbounded => "with no known error bound, since its program states none".to_owned(),
                _ => "with no known error bound, since it comes from data that records none".to_owned(),
            });
        };
        let rounding = if rounding_is_exact(domain, bound) { -bound } else { 0.5 * 10f64.powi(-decimals) };
        let mut text = format!("± {} (σ {})", rounded_up(bound + rounding), rounded_up(deviation));
        if window > 0.0 {
            text += &format!(
                ", unless a comparison or another step was within {} of its edge",
                rounded_up(window)
            );
        }
        Some(text)
    }

    fn json(&self) -> Value {
        self.values.iter().copied().map(to_json).collect()
    }

    /// Its type and its error as a JSON object, with one more field.
    fn describe(&self, field: &str, value: Value) -> Value {
        let (ColumnInfo { ty, metadata, .. }, error) = (&self.info, self.error);
        let mut json = json!({
            field: value, "type": ty.to_string(), "domain": metadata.domain.show(ty.torus()),
            "error_bound": error.map(|error| error.bound), "sigma": error.map(|error| error.deviation),
            "close_call_window": error.map(|error| error.window),
        });
        if let Type::Real(encoding) = ty {
            json["range"] = json!(encoding.range());
        }
        json
    }

    /// Only a program that states no error bound can let its result wrap.
    fn note_wrapping(&self, place: &str) {
        let (Type::Real(encoding), None) = (self.info.ty, self.error) else { return };
        let range = encoding.range();
        // Noise may carry a value at the very end of the range a little past it.
        if let Some(row) = self.values.iter().position(|value| value.real().abs() > 1.1 * range) {
            let value = self.text(row);
            note(format!(
                "{place}: {value} is outside the encoding's range, -{range} to {range}, so it may have wrapped"
            ));
        }
    }
}

/// Whether rounding to a whole number takes away all of an error with this bound.
fn rounding_is_exact(domain: &Domain, bound: f64) -> bool {
    domain.is_whole() && bound < 0.5
}

/// The decimals of a real that are true, so that its error is at most one unit in the last. If that would leave
/// under two digits of its range, it is rounded to its error's leading digit instead.
fn true_decimals(info: &ColumnInfo, error: Option<ErrorBound>) -> Option<i32> {
    let (Type::Real(encoding), domain) = (info.ty, &info.metadata.domain) else { return None };
    let bound = match error {
        // A gate's result is a bit, although its program states no error.
        _ if *domain == Domain::Bits => return Some(0),
        Some(error) if rounding_is_exact(domain, error.bound) => return Some(0),
        Some(error) => error.bound,
        None => encoding.range() / 100.0,
    };
    // A point of the torus has 32 bits.
    let digits = -bound.max(encoding.period() / 2f64.powi(32)).log10();
    Some(if digits.floor() + encoding.range().log10() < 2.0 { digits.ceil() } else { digits.floor() } as i32)
}

/// The values, their types and their errors as one JSON object.
fn describe_all(columns: &[Clear], rows: u64) -> Value {
    let mut json = match columns {
        [only] if rows == 1 => only.describe("result", only.json()[0].take()),
        _ => {
            let result: Value = columns.iter().map(|one| (one.heading(), one.json())).collect();
            let each: Value = columns.iter().map(|one| one.describe("name", json!(one.heading()))).collect();
            let bounds: Option<Vec<_>> = columns.iter().map(|one| Some(one.error?.bound)).collect();
            let greatest = bounds.map(|bounds| bounds.into_iter().fold(0.0, f64::max));
            json!({"result": result, "columns": each, "error_bound": greatest})
        }
    };
    json["rows"] = json!(rows);
    json
}

/// `show` gives the form of a column's name.
fn csv(columns: &[Clear], show: fn(&str) -> String) -> anyhow::Result<Vec<u8>> {
    let names: Vec<_> = columns.iter().map(|column| show(column.heading())).collect();
    let rows = (0..columns[0].values.len()).map(|row| columns.iter().map(move |column| column.text(row)));
    let mut bytes = Vec::new();
    write_csv(&mut bytes, &names, rows)?;
    Ok(bytes)
}
