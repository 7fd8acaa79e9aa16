//! The types of a table's columns, and how their values become integers.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use torusdrive_crypto::{Domain, Type};
use torusdrive_table::Decimal;

use crate::{Error, require};

/// The bytes of a text in one field.
const CHUNK: usize = 8;
const TYPES: &str =
    "the types are bool, u4 to u128, i4 to i128, decimal(DIGITS,PLACES), text(BYTES) and enum(A|B|…)";

/// What a column holds. All of it is public.
#[derive(Clone, Debug, PartialEq)]
pub enum ColumnType {
    /// An integer, a boolean or a fixed-point decimal.
    Number {
        /// The value times 10^`places`.
        field: Field,
        /// The digits after the point.
        places: u32,
    },
    /// UTF-8 of up to so many bytes. Each field has eight, with the first as the most significant, and zeros at the end.
    Text(usize),
    /// One of these texts, which are in rising order. It is stored as its index.
    Enum(Vec<String>),
}

/// One encrypted integer of each row.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// How it is encrypted.
    pub ty: Type,
    /// The values that it can have.
    pub range: RangeInclusive<i128>,
}

/// A value in the clear.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// Only an answer has these.
    Null,
    /// A boolean is 0 or 1.
    Number(Decimal),
    /// An average or another quotient in an answer.
    Real(f64),
    /// Of a text or an enum.
    Text(String),
}

impl Field {
    /// That of a `bool`.
    pub const FLAG: Self = Self { ty: Type::Bool, range: 0..=1 };

    /// With the narrowest type of at least 8 bits.
    pub fn holding(range: RangeInclusive<i128>) -> Self {
        Self { ty: Type::holding(*range.start(), *range.end()).expect("128 bits hold any range"), range }
    }

    /// Its range.
    pub fn domain(&self) -> Domain {
        Domain::Integers(self.range.clone())
    }
}

impl ColumnType {
    /// The most bytes in a text.
    pub const MAX_TEXT_BYTES: usize = 64;
    /// The most texts in an enum.
    pub const MAX_LABELS: usize = 256;
    /// The most digits in a decimal.
    pub const MAX_DIGITS: u32 = 38;

    /// All the values of one of tfhe-rs's types.
    pub fn of(ty: Type) -> Result<Self, Error> {
        Self::within(ty, &Domain::Typed(ty))
    }

    /// Those of them in a domain.
    pub fn within(ty: Type, domain: &Domain) -> Result<Self, Error> {
        let ends = domain.bounds().and_then(|(least, most)| least.integer().zip(most.integer()));
        match ends.filter(|_| ty.shape().is_some()) {
            Some((least, most)) => Ok(Self::Number { field: Field { ty, range: least..=most }, places: 0 }),
            None if ty.shape().is_none() => Err(Error::Invalid(format!("a table cannot hold {ty}; {TYPES}"))),
            None => Err(Error::Invalid(format!(
                "a table's numbers must be below 2^127, so {ty} needs a range, as in {ty}:0..1e30"
            ))),
        }
    }

    /// The integers that hold one value.
    pub fn fields(&self) -> Vec<Field> {
        match self {
            Self::Number { field, .. } => vec![field.clone()],
            Self::Text(bytes) => {
                let chunk = |start: usize| Field::holding(0..=(1 << (8 * CHUNK.min(bytes - start))) - 1);
                (0..*bytes).step_by(CHUNK).map(chunk).collect()
            }
            Self::Enum(labels) => vec![Field::holding(0..=labels.len() as i128 - 1)],
        }
    }

    /// Reads a value as a user writes it. It does not check the value's size.
    pub fn read(&self, text: &str) -> Result<Cell, String> {
        let Self::Number { field, .. } = self else { return Ok(Cell::Text(text.to_owned())) };
        let truth = [["false", "f", "no", "n"], ["true", "t", "yes", "y"]].iter().position(|words| {
            field.ty == Type::Bool && words.iter().any(|word| word.eq_ignore_ascii_case(text.trim()))
        });
        let number = truth.map(|truth| Decimal::new(truth as i128, 0)).or_else(|| Decimal::parse(text));
        number.map(Cell::Number).ok_or_else(|| format!("\"{text:.40}\" is not a value of {self}"))
    }

    /// The values of its fields, or why it cannot hold this one.
    pub fn encode(&self, cell: &Cell) -> Result<Vec<i128>, String> {
        match (self, cell) {
            (Self::Number { places, .. }, Cell::Number(number)) if number.places() > *places => {
                Err(format!("{number} has more decimal places than {self}"))
            }
            (Self::Number { field, places }, Cell::Number(number)) => {
                let scaled = number.scaled(*places).filter(|scaled| field.range.contains(scaled));
                scaled.map(|scaled| vec![scaled]).ok_or_else(|| format!("{number} is outside {self}"))
            }
            (Self::Text(_), Cell::Text(text)) if text.contains('\0') => {
                Err("a text cannot have a zero byte".to_owned())
            }
            (Self::Text(most), Cell::Text(text)) if text.len() > *most => {
                Err(format!("the text has {} bytes, which is more than {self}", text.len()))
            }
            (Self::Text(most), Cell::Text(text)) => {
                let mut bytes = text.clone().into_bytes();
                bytes.resize(*most, 0);
                Ok(bytes
                    .chunks(CHUNK)
                    .map(|chunk| chunk.iter().fold(0, |upper, &byte| upper << 8 | i128::from(byte)))
                    .collect())
            }
            (Self::Enum(labels), Cell::Text(text)) if labels.contains(text) => {
                Ok(vec![labels.partition_point(|label| label < text) as i128])
            }
            _ => Err(format!("\"{:.40}\" is not a value of {self}", cell.to_string())),
        }
    }

    /// The reverse, or None if no value has these fields.
    pub fn decode(&self, values: &[i128]) -> Option<Cell> {
        self.fields().iter().zip(values).all(|(field, value)| field.range.contains(value)).then_some(())?;
        Some(match self {
            Self::Number { places, .. } => Cell::Number(Decimal::new(values[0], *places)),
            Self::Text(most) => {
                let chunk = |(start, value): (usize, &i128)| {
                    value.to_be_bytes()[16 - CHUNK.min(most - start)..].to_vec()
                };
                let bytes: Vec<_> = (0..*most).step_by(CHUNK).zip(values).flat_map(chunk).collect();
                Cell::Text(String::from_utf8(bytes).ok()?.trim_end_matches('\0').to_owned())
            }
            Self::Enum(labels) => Cell::Text(labels[values[0] as usize].clone()),
        })
    }

    /// Fails unless its sizes are possible.
    pub(crate) fn check(&self) -> Result<(), Error> {
        match self {
            Self::Number { field: Field { ty, range }, places } => {
                let all =
                    ty.integers().filter(|all| all.contains(range.start()) && all.contains(range.end()));
                require(all.is_some() && !range.is_empty(), || {
                    format!("{}..{} is not a range of {ty}", range.start(), range.end())
                })?;
                require(*places <= Self::MAX_DIGITS, || {
                    format!("a decimal has at most {} places", Self::MAX_DIGITS)
                })
            }
            Self::Text(bytes) => require((1..=Self::MAX_TEXT_BYTES).contains(bytes), || {
                format!("a text has 1 to {} bytes", Self::MAX_TEXT_BYTES)
            }),
            Self::Enum(labels) => require(
                (1..=Self::MAX_LABELS).contains(&labels.len()) && labels.is_sorted_by(|a, b| a < b),
                || format!("an enum has 1 to {} texts, which all differ", Self::MAX_LABELS),
            ),
        }
    }

    /// Reads a number's type without a range. It gives the integer type (None for a decimal), the decimal places, and
    /// the widest range that the type allows.
    fn read_number(name: &str) -> Result<(Option<Type>, u32, RangeInclusive<i128>), Error> {
        let unknown = || Error::Invalid(format!("there is no type \"{name:.40}\"; {TYPES}"));
        let Some(sizes) = inside(name, "decimal") else {
            let ty: Type = name.parse().map_err(|_| unknown())?;
            return Ok((Some(ty), 0, ty.integers().ok_or_else(unknown)?));
        };
        let sizes = sizes
            .split_once(',')
            .and_then(|(all, places)| all.trim().parse().ok().zip(places.trim().parse().ok()));
        let (digits, places) = sizes
            .filter(|&(all, places)| (1..=Self::MAX_DIGITS).contains(&all) && places <= all)
            .ok_or_else(|| {
                Error::Invalid(format!(
                    "a decimal has up to {} digits, some of them after the point, as in decimal(9,2)",
                    Self::MAX_DIGITS
                ))
            })?;
        Ok((None, places, 1 - 10i128.pow(digits)..=10i128.pow(digits) - 1))
    }
}

/// What stands in the brackets of `NAME(…)`.
fn inside<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (start, rest) = text.split_once('(')?;
    rest.strip_suffix(')').filter(|_| start.trim().eq_ignore_ascii_case(name))
}

/// Reads `TYPE` or `TYPE:LEAST..MOST`.
impl FromStr for ColumnType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let read = if let Some(labels) = inside(text, "enum") {
            let mut labels: Vec<_> = labels.split('|').map(|label| label.trim().to_owned()).collect();
            labels.sort();
            Self::Enum(labels)
        } else if let Some(bytes) = inside(text, "text") {
            Self::Text(bytes.trim().parse().unwrap_or(0))
        } else {
            let (name, ends) =
                text.split_once(':').map_or((text, None), |(name, ends)| (name.trim(), Some(ends)));
            let (ty, places, all) = Self::read_number(name)?;
            let end = |end| Decimal::parse(end)?.scaled(places).filter(|end| all.contains(end));
            let range = match (ends, ty) {
                (None, Some(ty)) => return Self::of(ty),
                (None, None) => Some(all.clone()),
                (Some(ends), _) => {
                    ends.split_once("..").and_then(|(least, most)| Some(end(least)?..=end(most)?))
                }
            };
            let wrong = || {
                Error::Invalid(format!(
                    "\"{:.60}\" is not a range of {name}, such as 0..9",
                    ends.unwrap_or_default()
                ))
            };
            let range = range.filter(|range| !range.is_empty()).ok_or_else(wrong)?;
            Self::Number { field: ty.map_or(Field::holding(range.clone()), |ty| Field { ty, range }), places }
        };
        read.check().map(|()| read)
    }
}

impl fmt::Display for ColumnType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Field { ty, range }, places) = match self {
            Self::Number { field, places } => (field, *places),
            Self::Text(bytes) => return write!(f, "text({bytes})"),
            Self::Enum(labels) => return write!(f, "enum({})", labels.join("|")),
        };
        let is_whole = if places == 0 {
            write!(f, "{ty}")?;
            ty.bounds() == Domain::Integers(range.clone()).bounds()
        } else {
            let digits = range
                .start()
                .unsigned_abs()
                .max(range.end().unsigned_abs())
                .to_string()
                .len()
                .max(places as usize);
            write!(f, "decimal({digits},{places})")?;
            range.end().to_string() == "9".repeat(digits) && *range.start() == -range.end()
        };
        let [least, most] = [range.start(), range.end()].map(|&end| Decimal::new(end, places));
        if is_whole { Ok(()) } else { write!(f, ":{least}..{most}") }
    }
}

/// `NULL` is empty.
impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => Ok(()),
            Self::Number(number) => number.fmt(f),
            Self::Real(real) => real.fmt(f),
            Self::Text(text) => f.write_str(text),
        }
    }
}
