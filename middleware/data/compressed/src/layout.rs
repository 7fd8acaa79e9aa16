//! All that is public about a compressed table, and its form in files and on drives.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use torusdrive_crypto::{Parameters, TableOwner};
use torusdrive_protocol::KeyTag;

use crate::{Cell, ColumnType, Error, Field, require};

const VERSION: u32 = 1;

/// A column of a table, or of a query's answer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TableColumn {
    /// Its name.
    pub name: String,
    /// Its type.
    pub ty: ColumnType,
    /// In an answer, a number that follows each value, and by which the value is divided when it is decrypted. A divisor
    /// of 0 gives `NULL`.
    pub divisor: Option<ColumnType>,
    /// In an answer, whether a flag follows those, which is 0 for `NULL`.
    pub is_nullable: bool,
}

/// A table's key, its size and its columns.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Layout {
    /// Whose it is.
    pub owner: TableOwner,
    /// Its rows, with any that are filtered out.
    pub rows: u64,
    /// Its columns.
    pub columns: Vec<TableColumn>,
    /// An answer has one list, of whole rows. Any other table has a list for each field.
    pub is_answer: bool,
    /// In an answer, whether each row starts with a flag, which is 0 if the row is left out.
    pub is_filtered: bool,
}

impl TableColumn {
    /// With no divisor and no `NULL`.
    pub fn new(name: impl Into<String>, ty: ColumnType) -> Self {
        Self { name: name.into(), ty, divisor: None, is_nullable: false }
    }

    /// The integers that hold one of its values.
    pub fn fields(&self) -> Vec<Field> {
        let numbers = [&self.ty].into_iter().chain(&self.divisor).flat_map(ColumnType::fields);
        numbers.chain(self.is_nullable.then_some(Field::FLAG)).collect()
    }

    /// The value with these fields, if there is one.
    pub(crate) fn decode(&self, values: &[i128]) -> Option<Cell> {
        if self.is_nullable && values.last() == Some(&0) {
            return Some(Cell::Null);
        }
        let Some(divisor) = &self.divisor else { return self.ty.decode(values) };
        match (self.ty.decode(values)?, divisor.decode(&values[1..])?) {
            _ if values[1] == 0 => Some(Cell::Null),
            (Cell::Number(above), Cell::Number(below)) => {
                Some(Cell::Real(above.to_f64() / below.to_f64() + 0.0))
            }
            _ => None,
        }
    }
}

impl Layout {
    /// The most columns.
    pub const MAX_COLUMNS: usize = 1024;
    /// The most rows.
    pub const MAX_ROWS: u64 = 1 << 40;
    /// The most bytes of its encoded form.
    pub const MAX_BYTES: usize = 16 << 20;

    /// That of a table.
    pub fn new(owner: TableOwner, rows: u64, columns: Vec<TableColumn>) -> Result<Self, Error> {
        Self { owner, rows, columns, is_answer: false, is_filtered: false }.checked()
    }

    /// That of a query's answer.
    pub fn of_answer(
        owner: TableOwner,
        rows: u64,
        columns: Vec<TableColumn>,
        is_filtered: bool,
    ) -> Result<Self, Error> {
        Self { owner, rows, columns, is_answer: true, is_filtered }.checked()
    }

    /// The integers of a row, in order.
    pub fn fields(&self) -> Vec<Field> {
        self.is_filtered
            .then_some(Field::FLAG)
            .into_iter()
            .chain(self.columns.iter().flat_map(TableColumn::fields))
            .collect()
    }

    /// The fields of each list.
    pub fn lists(&self) -> Vec<Vec<Field>> {
        if self.is_answer {
            vec![self.fields()]
        } else {
            self.fields().into_iter().map(|field| vec![field]).collect()
        }
    }

    /// The bytes of the packs of so many rows of a list.
    pub fn packed_bytes(&self, list: &[Field], rows: u64) -> u64 {
        self.owner
            .compression()
            .packed_bytes(rows * list.iter().map(|field| field.ty.samples() as u64).sum::<u64>())
    }

    /// The column that has this name in any case, with the index of its first field.
    pub fn find(&self, name: &str) -> Result<(&TableColumn, usize), Error> {
        let index =
            self.columns.iter().position(|column| column.name.eq_ignore_ascii_case(name)).ok_or_else(
                || {
                    let names: Vec<_> =
                        self.columns.iter().take(20).map(|column| format!("{:?}", column.name)).collect();
                    Error::Invalid(format!(
                        "the table has no column {name:?}, only {}; in SQL, a text has single quotes",
                        names.join(", ")
                    ))
                },
            )?;
        let before: usize = self.columns[..index].iter().map(|column| column.fields().len()).sum();
        Ok((&self.columns[index], usize::from(self.is_filtered) + before))
    }

    /// As `docs/reference/formats.md` specifies it.
    pub fn encode(&self) -> Vec<u8> {
        let column = |column: &TableColumn| RawColumn {
            name: column.name.clone(),
            ty: (&column.ty).into(),
            divisor: column.divisor.as_ref().map(RawType::from),
            nullable: column.is_nullable,
        };
        let raw = Raw {
            version: VERSION,
            params: self.owner.parameters().to_string(),
            key: self.owner.fingerprint().0,
            zeros: BASE64_STANDARD.encode(self.owner.zeros()),
            rows: self.rows,
            answer: self.is_answer,
            filtered: self.is_filtered,
            columns: self.columns.iter().map(column).collect(),
        };
        serde_json::to_vec(&raw).expect("it has only strings as keys")
    }

    /// Reads and checks that form.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let damaged = |error: &dyn std::error::Error| {
            Error::Invalid(format!("the table's description is damaged: {error}"))
        };
        let Version { version } = serde_json::from_slice(bytes).map_err(|error| damaged(&error))?;
        require(version == VERSION, || {
            format!("the table has version {version}, which is from a later release")
        })?;
        let raw: Raw = serde_json::from_slice(bytes).map_err(|error| damaged(&error))?;
        let zeros = BASE64_STANDARD.decode(raw.zeros).map_err(|error| damaged(&error))?;
        let owner = TableOwner::new(raw.params.parse::<Parameters>()?.key_set(), KeyTag(raw.key), zeros)?;
        let column = |RawColumn { name, ty, divisor, nullable }| {
            Ok(TableColumn {
                name,
                ty: ty.read()?,
                divisor: divisor.map(RawType::read).transpose()?,
                is_nullable: nullable,
            })
        };
        let columns = raw.columns.into_iter().map(column).collect::<Result<_, Error>>()?;
        Self { owner, rows: raw.rows, columns, is_answer: raw.answer, is_filtered: raw.filtered }.checked()
    }

    pub(crate) fn checked(self) -> Result<Self, Error> {
        let (rows, count) = (self.rows, self.columns.len());
        require((1..=Self::MAX_ROWS).contains(&rows), || format!("a table has 1 to 2^40 rows, not {rows}"))?;
        require((1..=Self::MAX_COLUMNS).contains(&count), || {
            format!("a table has 1 to {} columns, not {count}", Self::MAX_COLUMNS)
        })?;
        let mut names = HashSet::new();
        for TableColumn { name, ty, divisor, is_nullable } in &self.columns {
            require(names.insert(name.to_ascii_lowercase()), || {
                format!("two columns are named {name:?}, apart from their case")
            })?;
            [ty].into_iter().chain(divisor).try_for_each(ColumnType::check)?;
            let are_numbers =
                [ty].into_iter().chain(divisor).all(|ty| matches!(ty, ColumnType::Number { .. }));
            require(divisor.is_none() || are_numbers, || format!("the column {name:?} divides a text"))?;
            let is_plain = divisor.is_none() && !is_nullable && !self.is_filtered;
            require(is_plain || self.is_answer, || {
                format!("the column {name:?} could only be part of an answer")
            })?;
        }
        require(self.encode().len() <= Self::MAX_BYTES, || {
            "the columns' names and types have over 16 MiB".to_owned()
        })?;
        Ok(self)
    }
}

#[derive(Deserialize)]
struct Version {
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Raw {
    version: u32,
    params: String,
    key: u64,
    zeros: String,
    rows: u64,
    answer: bool,
    filtered: bool,
    columns: Vec<RawColumn>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct RawColumn {
    name: String,
    #[serde(rename = "type")]
    ty: RawType,
    divisor: Option<RawType>,
    nullable: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum RawType {
    Number { stored: String, least: i128, most: i128, places: u32 },
    Text(usize),
    Enum(Vec<String>),
}

impl From<&ColumnType> for RawType {
    fn from(ty: &ColumnType) -> Self {
        match ty.clone() {
            ColumnType::Number { field: Field { ty, range }, places } => {
                Self::Number { stored: ty.to_string(), least: *range.start(), most: *range.end(), places }
            }
            ColumnType::Text(bytes) => Self::Text(bytes),
            ColumnType::Enum(labels) => Self::Enum(labels),
        }
    }
}

impl RawType {
    fn read(self) -> Result<ColumnType, Error> {
        Ok(match self {
            Self::Number { stored, least, most, places } => {
                ColumnType::Number { field: Field { ty: stored.parse()?, range: least..=most }, places }
            }
            Self::Text(bytes) => ColumnType::Text(bytes),
            Self::Enum(labels) => ColumnType::Enum(labels),
        })
    }
}
