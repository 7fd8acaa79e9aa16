//! How a table or a query's answer leaves a command: decrypted, or as an encrypted file.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde_json::{Value, json};
use torusdrive::SecretKey;
use torusdrive::tables::{Cell, CompressedTable, Layout};
use torusdrive_files::{Kind, Writer};
use torusdrive_table::write_csv;

use crate::blob::printable;
use crate::device::Device;
use crate::keys::Keys;
use crate::report::{Report, number};

#[derive(clap::Args)]
pub struct Delivery {
    /// Write the rows to this file without decrypting them. The key's owner reads it with decrypt
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The format of that file [default: torusdrive]
    #[arg(long, requires = "output")]
    format: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// A compressed table, with the names and types of its columns
    Torusdrive,
    /// A CompressedCiphertextList, for safe_deserialize
    TfheRs,
}

/// A delivery that is known to be possible.
pub enum Destination<'a> {
    Screen(SecretKey),
    File(&'a Path, Format),
}

/// A decrypted table.
pub struct ClearTable {
    names: Vec<String>,
    columns: Vec<Vec<Cell>>,
}

impl Delivery {
    /// Checks all that it can before any long work.
    pub fn prepare(&self, keys: &Keys, device: &Device, layout: &Layout) -> anyhow::Result<Destination<'_>> {
        let Some(path) = &self.output else {
            let secret = keys.secret_if_owner(&layout.owner)?.context(
                "only the table's owner can decrypt; name the secret key with --keys, or give -o FILE and send that file to the owner",
            )?;
            return Ok(Destination::Screen(secret));
        };
        let (format, lists) = (self.format.unwrap_or(Format::Torusdrive), layout.lists().len());
        ensure!(
            path.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("csv")),
            "-o writes an encrypted file; for CSV, leave -o out and add > {}",
            path.display()
        );
        ensure!(
            format == Format::Torusdrive || lists == 1,
            "a tfhe-rs file holds one list, and these columns are {lists}; choose one with --columns, or get whole rows with `query 'SELECT * FROM …'`"
        );
        Writer::check(path, Kind::CompressedTable)?;
        device.check_spares(path, "the output").map(|()| Destination::File(path, format))
    }
}

impl Destination<'_> {
    /// It builds the values' JSON only if `as_json`, and otherwise only their CSV.
    pub fn deliver(&self, table: &CompressedTable, as_json: bool) -> anyhow::Result<Report> {
        match *self {
            Self::Screen(ref secret) => ClearTable::new(table, secret)?.report(as_json),
            Self::File(path, format) => {
                if format == Format::TfheRs { table.save_tfhe(0, path) } else { table.save(path) }?;
                let shown = path.display().to_string();
                Ok(Report::new(
                    format!("wrote {shown}"),
                    json!({"output": shown, "rows": table.layout().rows}),
                ))
            }
        }
    }
}

impl ClearTable {
    pub fn new(table: &CompressedTable, secret: &SecretKey) -> anyhow::Result<Self> {
        let names = table.layout().columns.iter().map(|column| column.name.clone()).collect();
        Ok(Self { names, columns: table.decrypt(secret)? })
    }

    pub fn report(&self, as_json: bool) -> anyhow::Result<Report> {
        let mut json = json!({"rows": self.columns[0].len()});
        if !as_json {
            // A text from a stranger must not steer the terminal.
            let csv = String::from_utf8(self.csv(if io::stdout().is_terminal() {
                printable
            } else {
                str::to_owned
            })?)?;
            return Ok(Report::new(csv.strip_suffix('\n').unwrap_or(&csv), json));
        }
        let columns = self.names.iter().zip(&self.columns);
        json["result"] = columns
            .map(|(name, cells)| (name.as_str(), cells.iter().map(to_json).collect::<Value>()))
            .collect();
        json["names"] = json!(self.names);
        Ok(Report::new("", json))
    }

    /// `show` gives the form of each name and text.
    pub fn csv(&self, show: fn(&str) -> String) -> anyhow::Result<Vec<u8>> {
        let names: Vec<_> = self.names.iter().map(|name| show(name)).collect();
        let rows = (0..self.columns[0].len())
            .map(|row| self.columns.iter().map(move |cells| show(&cells[row].to_string())));
        let mut bytes = Vec::new();
        write_csv(&mut bytes, &names, rows)?;
        Ok(bytes)
    }
}

fn to_json(cell: &Cell) -> Value {
    match cell {
        Cell::Null => Value::Null,
        Cell::Number(exact) => number(exact),
        Cell::Real(real) => json!(real),
        Cell::Text(text) => json!(text),
    }
}
