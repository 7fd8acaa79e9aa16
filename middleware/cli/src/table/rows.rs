//! The rows that `table put` and `table append` read: a table in the clear, or encrypted files.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use serde_json::{Value, json};
use torusdrive::crypto::TableOwner;
use torusdrive::tables::{Cell, Check, ColumnType, Field, NewRows, RowFiles, TableColumn};
use torusdrive::{Error, Parameters};
use torusdrive_files::{kind_of, stock_name};
use torusdrive_table::{Selection, Table, Unused, Usage};

use crate::keys::Keys;
use crate::table_options::{TableOptions, usage_json, usage_lines};

#[derive(clap::Args)]
pub struct Rows {
    /// A CSV file, or encrypted files that have the columns between them: tables from encrypt or table get, and
    /// tfhe-rs's integers, compressed lists and compact lists
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Leave out each row of a CSV file that lacks a value, since a table has no NULL
    #[arg(long)]
    drop_missing: bool,
    /// Take encrypted rows that no key at hand can check, although their files do not show that they have the
    /// table's key and lie in its ranges. If they do not, queries will give wrong answers
    #[arg(long)]
    unchecked: bool,
    #[command(flatten)]
    reading: TableOptions,
}

/// Rows that have been read and checked as far as that needs no key.
pub struct Read {
    columns: Vec<TableColumn>,
    values: Values,
    unchecked: bool,
}

enum Values {
    Clear { cells: Vec<Vec<Cell>>, dropped: usize, usage: Usage },
    Encrypted(RowFiles),
}

/// The columns of `--columns`. A type may have commas in its brackets.
pub fn declared(lists: &[String]) -> anyhow::Result<Vec<TableColumn>> {
    let mut depth = 0;
    let mut ends_one = |c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    };
    let column = |text: &str| {
        // A name may have colons, so the type starts at the first one from which the rest is a type.
        let mut splits = text
            .match_indices(':')
            .map(|(at, _)| Ok(TableColumn::new(text[..at].trim(), text[at + 1..].parse()?)));
        let first: anyhow::Result<_> =
            splits.next().unwrap_or_else(|| Err(anyhow!("a column needs a type, as in age:u8")));
        first
            .or_else(|error| splits.find(Result::is_ok).unwrap_or(Err(error)))
            .with_context(|| format!("--columns {text:.60}"))
    };
    let texts: Vec<_> = lists.iter().flat_map(|list| list.split(&mut ends_one).collect::<Vec<_>>()).collect();
    texts.into_iter().map(column).collect()
}

/// The enum's own text for one that differs only in its case, if there is just one.
fn as_declared<'a>(ty: &'a ColumnType, text: &'a str) -> &'a str {
    let ColumnType::Enum(labels) = ty else { return text };
    if labels.iter().any(|label| label == text) {
        return text;
    }
    let alike: Vec<_> = labels.iter().filter(|label| label.to_lowercase() == text.to_lowercase()).collect();
    if let [only] = alike[..] { only } else { text }
}

impl Rows {
    pub fn usual_name(&self) -> String {
        self.files[0]
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .replace(|c: char| !c.is_alphanumeric(), "_")
    }

    /// Without `columns`, the files must state their own.
    pub fn read(&self, columns: Vec<TableColumn>) -> anyhow::Result<Read> {
        match &self.files[..] {
            [only] if kind_of(only).is_none() && stock_name(only).is_none() => self.read_clear(only, columns),
            all => {
                let values = Values::Encrypted(RowFiles::open(all, &columns)?);
                Ok(Read { columns, values, unchecked: self.unchecked })
            }
        }
    }

    fn read_clear(&self, path: &Path, mut columns: Vec<TableColumn>) -> anyhow::Result<Read> {
        let file = path.display();
        ensure!(path.exists(), "there is no file {file}");
        // Types that were guessed from the values would tell the drive about those values.
        ensure!(
            !columns.is_empty(),
            "give each column to store a type, as in --columns 'age:u8,name:text(16)'"
        );
        let is_word =
            |ty: &ColumnType| !matches!(ty, ColumnType::Number { field, .. } if field.ty != Field::FLAG.ty);
        let words: Vec<_> = (0..columns.len()).filter(|&at| is_word(&columns[at].ty)).collect();
        let wanted: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
        let Selection { names, columns: numbers, texts, mut dropped, lines, usage, .. } =
            Table::read_named(path, &self.reading.get(), &wanted, &words)?;
        let missing = |place| {
            format!(
                "{file}, {place}: a value is missing, and a table has no NULL. Fill the value in, or give --drop-missing"
            )
        };
        if let Some(lines) = usage.unused.get(&Unused::Missing).filter(|_| !self.drop_missing) {
            bail!(missing(lines.named()));
        }
        let mut cells = vec![Vec::new(); columns.len()];
        for (row, line) in lines.iter().enumerate() {
            let is_blank =
                |&at: &usize| texts[at][row].is_empty() && !matches!(columns[at].ty, ColumnType::Text(_));
            if words.iter().any(is_blank) {
                ensure!(self.drop_missing, missing(format!("line {line}")));
                dropped += 1;
                continue;
            }
            for (at, TableColumn { ty, .. }) in columns.iter().enumerate() {
                let cell = texts[at]
                    .get(row)
                    .map_or(Ok(Cell::Number(numbers[at][row])), |text| ty.read(as_declared(ty, text)));
                let cell = cell.and_then(|cell| ty.encode(&cell).map(|_| cell));
                cells[at].push(
                    cell.map_err(|reason| anyhow!("{file}, line {line}, column {:?}: {reason}", names[at]))?,
                );
            }
        }
        ensure!(!cells[0].is_empty(), "{file}: every row has a missing value");
        // A column that was chosen by its number takes the file's name for it.
        for (column, name) in
            columns.iter_mut().zip(names).filter(|(column, name)| !column.name.eq_ignore_ascii_case(name))
        {
            column.name = name;
        }
        Ok(Read { columns, values: Values::Clear { cells, dropped, usage }, unchecked: false })
    }
}

impl Read {
    /// The parameters where no option names any.
    pub fn usual_parameters(&self) -> Parameters {
        let Values::Encrypted(files) = &self.values else { return Parameters::TFHE_RS };
        files.keys().first().and_then(|(key_set, _)| Parameters::of(key_set)).unwrap_or(Parameters::TFHE_RS)
    }

    /// What became of the lines of a CSV file, for a report.
    pub fn account(&self) -> (Vec<(&'static str, String)>, Value) {
        let Values::Clear { dropped, usage, .. } = &self.values else { return (Vec::new(), json!({})) };
        let mut lines = usage_lines(usage);
        lines.extend((*dropped > 0).then(|| ("dropped", format!("{dropped}, for a missing value"))));
        (lines, json!({"dropped": dropped, "lines": usage_json(usage)}))
    }

    /// Encrypts the rows if they are in the clear, and gives them to `store`.
    pub fn with_new_rows<T>(
        self,
        keys: &Keys,
        owner: &TableOwner,
        store: impl FnOnce(NewRows<'_>) -> Result<T, Error>,
    ) -> anyhow::Result<T> {
        Ok(match self.values {
            Values::Clear { cells, .. } => {
                store(NewRows::encrypt(&keys.encryptor(owner)?, owner, self.columns, &cells)?)
            }
            Values::Encrypted(files) => {
                let secret = keys.secret_if_owner(owner)?;
                let otherwise = if self.unchecked { Check::Trusted } else { Check::Files };
                if secret.is_none() && !self.unchecked {
                    keys.vouch_for(files.keys())?;
                }
                store(files.into_rows(
                    owner,
                    self.columns,
                    secret.as_ref().map_or(otherwise, Check::Secret),
                )?)
            }
        }?)
    }
}
