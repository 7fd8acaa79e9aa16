//! `encrypt`: one number, or columns of a table.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use serde_json::{Value, json};
use torusdrive::protocol::Torus;
use torusdrive::{ColumnInfo, Domain, Encoding, Parameters, Plain, TableFile, Type, crypto, same_file};
use torusdrive_files::{Kind, Writer};
use torusdrive_table::{Decimal, DecimalMark, Options, Table, Unused, Usage};

use super::check_range;
use crate::blob::printable;
use crate::expression::domain;
use crate::keys::{Keys, name_of};
use crate::report::{Report, table};
use crate::table_options::{TableOptions, usage_json, usage_lines};

#[derive(clap::Args)]
pub struct Encrypt {
    /// A number, or a table of numbers: CSV, TSV or aligned with spaces, with or without a header
    #[arg(allow_hyphen_values = true, value_name = "NUMBER|TABLE")]
    input: PathBuf,
    /// The file to write. A single integer is written in tfhe-rs's own format (safe_serialize)
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The type to encrypt as: bool, shortint, u4 to u128, i4 to i128, or real(RANGE) [default: real(10) with the
    /// paper parameters, u8 with tfhe-rs]
    #[arg(long = "type", value_name = "TYPE", conflicts_with = "range")]
    ty: Option<Type>,
    /// Encrypt real numbers from -RANGE to RANGE. A wider range gives less precise results [default: 10]
    #[arg(long)]
    range: Option<f64>,
    /// Declare that the values lie in a narrower range than their type, such as 0..15, or int(0..15) for whole real
    /// numbers. The domain is public. A program that was compiled for a narrow domain accepts only inputs that
    /// declare one within it [default: the whole type]
    #[arg(long, value_name = "LEAST..MOST", allow_hyphen_values = true)]
    domain: Option<String>,
    /// The columns to encrypt, by name or by number from 1. Each may have its own type and domain, as in
    /// age:u8:0..120,3 [default: all]
    #[arg(long, visible_alias = "column", value_name = "COLUMN[:TYPE][:DOMAIN],...", value_delimiter = ',')]
    columns: Vec<String>,
    /// Leave out each row that has a missing value in these columns. The rows will then not line up with columns
    /// that another command encrypts
    #[arg(long)]
    drop_missing: bool,
    /// Encrypt only the first N complete rows [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    rows: Option<u64>,
    #[command(flatten)]
    keys: Keys,
    #[command(flatten)]
    reading: TableOptions,
}

/// What is to be encrypted.
#[derive(Default)]
struct Clear<'a> {
    /// Each column's name, what was asked for it, and its values.
    columns: Vec<(String, Asked<'a>, Vec<Plain>)>,
    /// Each row's line in the table. A lone number has none.
    lines: Vec<usize>,
    dropped: usize,
    usage: Usage,
}

/// What was asked for a column, apart from the options for all.
#[derive(Clone, Copy, Default)]
struct Asked<'a> {
    ty: Option<Type>,
    domain: Option<&'a str>,
}

impl Encrypt {
    pub fn run(self) -> anyhow::Result<Report> {
        let usual = self.range.map(Encoding::new).transpose()?.map(Type::Real).or(self.ty);
        let clear = self.read()?;
        Writer::check(&self.output, Kind::Ciphertext)?;
        let mut types = clear.columns.iter().filter_map(|(_, asked, _)| asked.ty.or(usual));
        let exact = types.any(|ty| ty.torus() == Torus::Bits64);
        let default = if exact { Parameters::TFHE_RS } else { Parameters::PAPER };

        // Keys can take a while to make, so the values are checked first.
        let key_set = self.keys.key_set_or(default)?;
        let torus = key_set.torus;
        let mut shapes = Vec::new();
        for (name, asked, values) in &clear.columns {
            let domain =
                asked.domain.or(self.domain.as_deref()).map(|text| domain::parse(text, torus)).transpose()?;
            let ty = asked.ty.or(usual).map_or_else(|| usual_type(torus, domain.as_ref()), Ok)?;
            let domain = domain.unwrap_or(Domain::usual(ty));
            ensure!(
                Domain::Typed(ty).includes(&domain),
                "{ty} cannot hold the domain {}; choose a wider type or a narrower domain",
                domain.show(torus)
            );
            for (row, &value) in values.iter().enumerate() {
                check(ty, &domain, value).map_err(|error| match clear.lines.get(row) {
                    Some(line) => {
                        error.context(format!("{}, line {line}, column {name:?}", self.input.display()))
                    }
                    None => error,
                })?;
            }
            ensure!(ty.torus() == torus, crypto::Error::WrongTorus { ty, key_set });
            shapes.push((ty, domain));
        }
        let secret = self.keys.for_encrypting(default)?;
        let columns = clear.columns.iter().zip(shapes).map(|((name, _, values), (ty, domain))| {
            secret.describe(ty, &domain, values.len() as u64).map(|info| (name.clone(), info))
        });
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        TableFile::write(&self.output, &columns, |index, file| {
            secret.encrypt_to(&columns[index].1, &clear.columns[index].2, file)
        })?;
        Ok(self.report(&columns, &clear))
    }

    /// What reads as a number is one, so a table of such a name needs `./` before it.
    fn read(&self) -> anyhow::Result<Clear<'_>> {
        let Some(value) = self.input.to_str().and_then(number) else {
            ensure!(self.input.exists(), "{} is neither a number nor a file", self.input.display());
            return self.read_table(&self.input);
        };
        ensure!(
            self.columns.is_empty() && self.rows.is_none(),
            "--columns and --rows are for a table, not a number"
        );
        Ok(Clear { columns: vec![(String::new(), Asked::default(), vec![value])], ..Clear::default() })
    }

    fn read_table(&self, path: &Path) -> anyhow::Result<Clear<'_>> {
        let file = path.display();
        ensure!(!same_file(path, &self.output), "the output would overwrite {file}; choose another name");
        let table = Table::read(path, &self.reading.get())?;
        let (mut selection, asked) = if self.columns.is_empty() {
            let hint = |error| anyhow!("{error}. All columns were read; --columns picks some");
            (table.select_all(None, &[]).map_err(hint)?.0, Vec::new())
        } else {
            let names = table.names().map(|name| name.to_ascii_lowercase()).collect();
            let (wanted, asked): (Vec<_>, Vec<_>) =
                self.columns.iter().map(|text| split_column(text, &names)).collect::<Result<_, _>>()?;
            (table.select(&wanted)?, asked)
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
                "{file}, {}: a value is missing. Rows are paired by position, so leaving this row out would \
                 shift these columns against any that you encrypt separately. Fill the value in, or encrypt \
                 all the columns that belong together in one command with --drop-missing",
                missing.named()
            );
        }
        let asked = |index: usize| asked.get(index).copied().unwrap_or_default();
        let columns = selection.names.into_iter().zip(&selection.columns).enumerate();
        let columns =
            columns.map(|(index, (name, values))| (name, asked(index), values.iter().map(plain).collect()));
        Ok(Clear {
            columns: columns.collect(),
            lines: selection.lines,
            dropped: selection.dropped,
            usage: selection.usage,
        })
    }

    fn report(&self, columns: &[(String, ColumnInfo)], clear: &Clear<'_>) -> Report {
        let (output, first) = (self.output.display().to_string(), &columns[0].1);
        let (rows, torus) = (first.rows, first.key_set.torus);
        let shape = |info: &ColumnInfo| match &info.metadata.domain {
            Domain::Typed(ty) => ty.to_string(),
            domain => format!("{} in {}", info.ty, domain.show(torus)),
        };
        let mut json = json!({"output": output, "params": name_of(first.key_set), "rows": rows});
        if clear.lines.is_empty() {
            json["type"] = json!(first.ty.to_string());
            json["domain"] = json!(first.metadata.domain.show(torus));
            if let Type::Real(encoding) = first.ty {
                json["range"] = json!(encoding.range());
            }
            return Report::new(format!("wrote {output}, as {}", shape(first)), json);
        }
        json["dropped"] = json!(clear.dropped);
        json["lines"] = usage_json(&clear.usage);
        let describe = |(name, info): &(String, ColumnInfo)| json!({"name": name, "type": info.ty.to_string(), "domain": info.metadata.domain.show(torus)});
        json["columns"] = columns.iter().map(describe).collect::<Value>();
        let columns: Vec<_> =
            columns.iter().map(|(name, info)| format!("{}: {}", printable(name), shape(info))).collect();
        let rows = format!("{rows}; {} dropped from the file for a missing value", clear.dropped);
        let mut lines = vec![("wrote", output), ("columns", columns.join(", ")), ("rows", rows)];
        lines.extend(usage_lines(&clear.usage));
        Report::new(table(&lines), json)
    }
}

/// Read as a table's cell is, since an `f64` would round a long integer that is written as 1.0 or 1e3 is.
fn number(text: &str) -> Option<Plain> {
    let text = text.trim().replace('−', "-");
    if let Ok(whole) = text.parse::<u128>().map(Plain::from).or(text.parse().map(Plain::Integer)) {
        return Some(whole);
    }
    let real = text.parse().ok()?;
    let options = Options { decimal_mark: Some(DecimalMark::Point), ..Options::default() };
    let cell = Table::from_bytes("", text.into_bytes(), &options).and_then(|table| table.select(&["1"]));
    Some(cell.map_or(Plain::Real(real), |cell| plain(&cell.columns[0][0])))
}

fn plain(value: &Decimal) -> Plain {
    value.scaled(0).map_or_else(|| Plain::Real(value.to_f64()), Plain::Integer)
}

/// `COLUMN[:TYPE][:DOMAIN]`, where a column's name may have colons of its own.
fn split_column<'a>(text: &'a str, names: &HashSet<String>) -> anyhow::Result<(&'a str, Asked<'a>)> {
    let split =
        |text: &'a str| text.rsplit_once(':').filter(|_| !names.contains(&text.trim().to_ascii_lowercase()));
    let (rest, domain) = match split(text) {
        Some((rest, domain)) if domain.contains("..") || domain == "bits" => (rest, Some(domain)),
        _ => (text, None),
    };
    let Some((name, ty)) = split(rest) else { return Ok((rest, Asked { ty: None, domain })) };
    Ok((name, Asked { ty: Some(ty.parse().with_context(|| format!("--columns {text}"))?), domain }))
}

/// A ciphertext shows its type, so this must not depend on the values. For a domain, it is the one that `compile` picks.
fn usual_type(torus: Torus, domain: Option<&Domain>) -> anyhow::Result<Type> {
    match (torus, domain, domain.and_then(Domain::bounds)) {
        (_, Some(&Domain::Typed(ty)), _) => Ok(ty),
        (_, Some(Domain::Bits), _) => Ok(Type::Real(Encoding::BIT)),
        (Torus::Bits32, _, Some((least, most))) if least != most => {
            Ok(Type::Real(Encoding::new(least.real().abs().max(most.real().abs()))?))
        }
        (Torus::Bits32, ..) => Ok(Type::Real(Encoding::PAPER)),
        (_, _, Some((Plain::Integer(least), Plain::Integer(most)))) => {
            Ok(Type::holding(least, most).unwrap_or(Type::Int(128)))
        }
        _ => Ok(Type::Uint(8)),
    }
}

fn check(ty: Type, domain: &Domain, value: Plain) -> anyhow::Result<()> {
    match (ty, value) {
        (Type::Real(encoding), _) => check_range(encoding, value.real())?,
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
        })?,
    }
    Ok(domain.check(ty, value)?)
}
