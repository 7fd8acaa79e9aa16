//! `encrypt`: one number, or columns of a table.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use serde_json::{Value, json};
use torusdrive::protocol::Torus;
use torusdrive::{Encoding, EncryptedTable, Parameters, Plain, Type, same_file};
use torusdrive_files::{Kind, Writer};
use torusdrive_table::{Decimal, DecimalMark, Options, Table, Unused, Usage};

use super::check_range;
use crate::blob::printable;
use crate::keys::{Keys, name_of};
use crate::report::{Report, table};
use crate::table_options::{TableOptions, usage_json, usage_lines};

#[derive(clap::Args)]
pub struct Encrypt {
    /// A number, or a table of numbers: CSV, TSV or aligned with spaces, with or without a header
    #[arg(allow_hyphen_values = true, value_name = "NUMBER|TABLE")]
    input: PathBuf,
    /// The file to write. One integer is written as tfhe-rs's safe_serialize writes it
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// bool, shortint, u4 to u64, i4 to i64, or real(RANGE) [default: with paper, real(10); with tfhe-rs, u8]
    #[arg(long = "type", value_name = "TYPE", conflicts_with = "range")]
    ty: Option<Type>,
    /// The largest magnitude that real numbers will have. Noise grows with it [default: 10]
    #[arg(long)]
    range: Option<f64>,
    /// The table's columns, each by its name or its number from 1, and perhaps its own type, as in age:u8,3
    /// [default: all]
    #[arg(long, visible_alias = "column", value_name = "COLUMN[:TYPE],...", value_delimiter = ',')]
    columns: Vec<String>,
    /// Leave out each row that lacks a value in one of these columns. The result then lines up with no column that is
    /// encrypted apart from it
    #[arg(long)]
    drop_missing: bool,
    /// Take only the first N complete rows [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    rows: Option<u64>,
    #[command(flatten)]
    keys: Keys,
    #[command(flatten)]
    reading: TableOptions,
}

/// What is to be encrypted.
#[derive(Default)]
struct Clear {
    /// Each column's name, the type that was asked for it, and its values.
    columns: Vec<(String, Option<Type>, Vec<Plain>)>,
    /// Each row's line in the table. A lone number has none.
    lines: Vec<usize>,
    dropped: usize,
    usage: Usage,
}

impl Encrypt {
    pub fn run(self) -> anyhow::Result<Report> {
        let usual = self.range.map(Encoding::new).transpose()?.map(Type::Real).or(self.ty);
        let clear = self.read(usual)?;
        Writer::check(&self.output, Kind::Ciphertext)?;
        let exact = clear.columns.iter().any(|(_, ty, _)| ty.is_some_and(|ty| ty.torus() == Torus::Bits64));
        let default = if exact { Parameters::TFHE_RS } else { Parameters::PAPER };

        // Keys can take a while to make, so the values are checked first.
        let torus = self.keys.torus_or(default)?;
        let mut types = Vec::new();
        for (name, ty, values) in &clear.columns {
            let ty = ty.unwrap_or_else(|| usual_type(torus));
            for (row, &value) in values.iter().enumerate() {
                check(ty, value).map_err(|error| match clear.lines.get(row) {
                    Some(line) => {
                        error.context(format!("{}, line {line}, column {name:?}", self.input.display()))
                    }
                    None => error,
                })?;
            }
            types.push(ty);
        }
        let secret = self.keys.for_encrypting(default)?;
        let columns = clear.columns.iter().zip(&types).map(|((name, _, values), &ty)| {
            secret.encrypt_column(ty, values).map(|column| (name.clone(), column))
        });
        let encrypted = EncryptedTable::new(columns.collect::<Result<_, _>>()?)?;
        encrypted.save(&self.output)?;
        Ok(self.report(&encrypted, &clear))
    }

    /// What reads as a number is one, so a table of such a name needs `./` before it.
    fn read(&self, usual: Option<Type>) -> anyhow::Result<Clear> {
        let Some(value) = self.input.to_str().and_then(number) else {
            ensure!(self.input.exists(), "{} is neither a number nor a file", self.input.display());
            return self.read_table(&self.input, usual);
        };
        ensure!(
            self.columns.is_empty() && self.rows.is_none(),
            "--columns and --rows are for a table, not a number"
        );
        Ok(Clear { columns: vec![(String::new(), usual, vec![value])], ..Clear::default() })
    }

    fn read_table(&self, path: &Path, usual: Option<Type>) -> anyhow::Result<Clear> {
        let file = path.display();
        ensure!(!same_file(path, &self.output), "the output would overwrite {file}; choose another name");
        let table = Table::read(path, &self.reading.get())?;
        let (mut selection, types) = if self.columns.is_empty() {
            let hint = |error| anyhow!("{error}. All columns were read; --columns picks some");
            (table.select_all(None, &[]).map_err(hint)?.0, Vec::new())
        } else {
            let (wanted, types): (Vec<_>, Vec<_>) =
                self.columns.iter().map(|text| split_type(text, &table)).collect::<Result<_, _>>()?;
            (table.select(&wanted)?, types)
        };
        let complete = selection.lines.len();
        let rows = self.rows.map_or(complete, |rows| rows as usize);
        ensure!(rows <= complete, "--rows is {rows}, but {file} has only {complete} complete rows");
        selection.truncate(rows);
        // Rows are paired by position, so a row that is dropped here would shift these columns against any others.
        if let Some(missing) = selection.usage.unused.get(&Unused::Missing).filter(|_| !self.drop_missing) {
            let first = *missing.ranges()[0].start();
            ensure!(
                self.rows.is_some() && first > selection.lines[rows - 1],
                "{file}, {}: a value is missing, and without such a row these columns would not line up with columns \
                 that are encrypted apart; fill the value in, or encrypt all the columns that belong together in one \
                 command with --drop-missing",
                missing.named()
            );
        }
        let ty = |index: usize| types.get(index).copied().flatten().or(usual);
        let columns = selection.names.into_iter().zip(&selection.columns).enumerate();
        let columns =
            columns.map(|(index, (name, values))| (name, ty(index), values.iter().map(plain).collect()));
        Ok(Clear {
            columns: columns.collect(),
            lines: selection.lines,
            dropped: selection.dropped,
            usage: selection.usage,
        })
    }

    fn report(&self, encrypted: &EncryptedTable, clear: &Clear) -> Report {
        let (output, rows) = (self.output.display().to_string(), encrypted.rows());
        let types = || encrypted.columns().iter().map(|(name, column)| (name, column.ty()));
        let mut json = json!({"output": output, "params": name_of(encrypted.key_set()), "rows": rows});
        if let (true, Some((_, ty))) = (clear.lines.is_empty(), types().next()) {
            json["type"] = json!(ty.to_string());
            if let Type::Real(encoding) = ty {
                json["range"] = json!(encoding.range());
            }
            return Report::new(format!("wrote {output}, as {ty}"), json);
        }
        json["dropped"] = json!(clear.dropped);
        json["lines"] = usage_json(&clear.usage);
        json["columns"] =
            types().map(|(name, ty)| json!({"name": name, "type": ty.to_string()})).collect::<Value>();
        let columns: Vec<_> = types().map(|(name, ty)| format!("{}: {ty}", printable(name))).collect();
        let rows = format!("{rows}; {} dropped from the file for a missing value", clear.dropped);
        let mut lines = vec![("wrote", output), ("columns", columns.join(", ")), ("rows", rows)];
        lines.extend(usage_lines(&clear.usage));
        Report::new(table(&lines), json)
    }
}

/// Read as a table's cell is, since an `f64` would round a long integer that is written as 1.0 or 1e3 is.
fn number(text: &str) -> Option<Plain> {
    let text = text.trim().replace('−', "-");
    let real = text.parse().ok()?;
    let options = Options { decimal_mark: Some(DecimalMark::Point), ..Options::default() };
    let cell = Table::from_bytes("", text.into_bytes(), &options).and_then(|table| table.select(&["1"]));
    Some(cell.map_or(Plain::Real(real), |cell| plain(&cell.columns[0][0])))
}

fn plain(value: &Decimal) -> Plain {
    value.scaled(0).map_or_else(|| Plain::Real(value.to_f64()), Plain::Integer)
}

/// `COLUMN[:TYPE]`, where a column's name may have colons of its own.
fn split_type<'a>(text: &'a str, table: &Table) -> anyhow::Result<(&'a str, Option<Type>)> {
    match text.rsplit_once(':').filter(|_| !table.names().any(|name| name.eq_ignore_ascii_case(text.trim())))
    {
        Some((name, ty)) => Ok((name, Some(ty.parse().with_context(|| format!("--columns {text}"))?))),
        None => Ok((text, None)),
    }
}

/// A ciphertext shows its type, so this must not depend on the values.
fn usual_type(torus: Torus) -> Type {
    if torus == Torus::Bits32 { Type::Real(Encoding::PAPER) } else { Type::Uint(8) }
}

fn check(ty: Type, value: Plain) -> anyhow::Result<()> {
    match (ty, value) {
        (Type::Real(encoding), _) => check_range(encoding, value.real()),
        // It had a fraction, even if the `f64` has lost that.
        (_, Plain::Real(real)) if real.is_nan() || real.abs() < 2f64.powi(64) => {
            bail!(
                "{real} is not a whole number, as {ty} needs; multiply by a power of 10 first, or use --params paper"
            )
        }
        _ => ty.check(value).map_err(|error| {
            let holding = value.integer().and_then(|value| Type::holding(value, value));
            let advice = holding.map(|wider| format!("; give a type that holds it, such as --type {wider}"));
            anyhow!("{error}{}", advice.unwrap_or_default())
        }),
    }
}
