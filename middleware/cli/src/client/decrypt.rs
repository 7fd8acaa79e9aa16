//! `decrypt`: a number, or a table as CSV.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde_json::{Value, json};
use torusdrive::{EncryptedTable, Plain, Type, same_file};
use torusdrive_files::Draft;
use torusdrive_table::write_csv;

use crate::blob::printable;
use crate::keys::Keys;
use crate::report::{Report, approximate, note};

#[derive(clap::Args)]
pub struct Decrypt {
    /// A ciphertext, ours or tfhe-rs's, or an encrypted table, which is printed as CSV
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
    ty: Type,
    values: Vec<Plain>,
}

impl Decrypt {
    pub fn run(self) -> anyhow::Result<Report> {
        let table = EncryptedTable::load(&self.file)?;
        let (secret, rows) = (self.keys.secret_for(table.key_set())?, table.rows());
        let mut columns = Vec::new();
        for (name, column) in table.into_columns() {
            let within = if name.is_empty() { String::new() } else { format!(", column {name:?}") };
            let place = format!("{}{within}", self.file.display());
            let values = secret.decrypt_column(&column).with_context(|| place.clone())?;
            let clear = Clear { name, ty: column.ty(), values };
            clear.note_wrapping(&place);
            columns.push(clear);
        }

        let (text, mut json) = match &columns[..] {
            [only] if rows == 1 => (only.text(0), only.single_json()),
            _ => {
                let shown = String::from_utf8(csv(&columns, printable)?)?;
                let result: Value = columns.iter().map(|one| (one.heading(), one.json())).collect();
                let types =
                    columns.iter().map(|one| json!({"name": one.heading(), "type": one.ty.to_string()}));
                (shown.trim_end().to_owned(), json!({"result": result, "columns": types.collect::<Value>()}))
            }
        };
        json["rows"] = json!(rows);
        let Some(path) = &self.output else { return Ok(Report::new(text, json)) };
        self.write(path, &csv(&columns, str::to_owned)?)?;
        json["output"] = json!(path.display().to_string());
        Ok(Report::new(format!("wrote {}", path.display()), json))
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
        match self.ty {
            Type::Real(encoding) => approximate(self.values[row].real(), encoding.range()),
            _ => self.values[row].to_string(),
        }
    }

    fn json(&self) -> Value {
        let number = |value: &Plain| match value {
            Plain::Integer(whole) => json!(whole),
            Plain::Real(real) => json!(real),
        };
        self.values.iter().map(number).collect()
    }

    fn single_json(&self) -> Value {
        let mut json = json!({"result": self.json()[0], "type": self.ty.to_string()});
        if let Type::Real(encoding) = self.ty {
            json["range"] = json!(encoding.range());
        }
        json
    }

    fn note_wrapping(&self, place: &str) {
        let Type::Real(encoding) = self.ty else { return };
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

/// `show` gives the form of a column's name.
fn csv(columns: &[Clear], show: fn(&str) -> String) -> anyhow::Result<Vec<u8>> {
    let names: Vec<_> = columns.iter().map(|column| show(column.heading())).collect();
    let rows = (0..columns[0].values.len()).map(|row| columns.iter().map(move |column| column.text(row)));
    let mut bytes = Vec::new();
    write_csv(&mut bytes, &names, rows)?;
    Ok(bytes)
}
