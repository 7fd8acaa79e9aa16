//! The columns that `run`'s arguments name.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use torusdrive::crypto::EncryptedTable;
use torusdrive::{Column, ColumnInfo, Plain, Program, Session, Source, StoredColumn, same_file};

use crate::blob::printable;
use crate::column;
use crate::device::Device;
use crate::expression::number;

/// Marks a column that is on the drive.
pub const STORED: &str = "stored:";

/// A column that could be one of the program's inputs.
pub struct Offer {
    /// Empty for a single value.
    pub name: String,
    /// The argument that would name it alone.
    pub label: String,
    place: Place,
}

enum Place {
    Host(Column, PathBuf),
    /// A number that was typed.
    Plain(Column),
    Drive(StoredColumn),
}

impl Offer {
    pub fn source(&self) -> Source<'_> {
        match &self.place {
            Place::Host(column, _) | Place::Plain(column) => Source::Host(column),
            Place::Drive(column) => Source::Stored(&column.name),
        }
    }

    /// The name by which it finds its input: its own, or for a single value that of its file, without the extension.
    pub fn known_as(&self) -> &str {
        match &self.place {
            Place::Host(_, file) if self.name.is_empty() => {
                file.file_stem().and_then(|stem| stem.to_str()).unwrap_or("")
            }
            _ => &self.name,
        }
    }

    pub fn is_encrypted(&self) -> bool {
        !matches!(self.place, Place::Plain(_))
    }

    pub fn is_in(&self, file: &Path) -> bool {
        matches!(&self.place, Place::Host(_, own) if same_file(own, file))
    }

    pub fn info(&self) -> &ColumnInfo {
        match &self.place {
            Place::Host(column, _) | Place::Plain(column) => column.info(),
            Place::Drive(column) => &column.info,
        }
    }
}

/// One argument.
pub struct Argument {
    /// The input that it says it is.
    pub input: Option<String>,
    /// At least one, and only one if it names an input.
    pub offers: Vec<Offer>,
}

/// The input and the value of an argument NAME=NUMBER, unless a file has that whole name. A file named 1 is `./1`.
pub fn plain(argument: &Path) -> Option<(&str, Plain)> {
    let (input, text) = argument.to_str()?.split_once('=')?;
    number(text).ok().filter(|_| !argument.exists()).map(|value| (input, value))
}

impl Argument {
    pub fn plain(program: &Program, name: &str, value: Plain) -> anyhow::Result<Self> {
        let input = program.inputs().iter().find(|input| input.name == name);
        let input = input.with_context(|| format!("the program has no input {}", printable(name)))?;
        let column = Column::plain(program.key_set()?, input.ty, &input.domain, value);
        let place = Place::Plain(column.with_context(|| format!("the input {}", printable(name)))?);
        let offer = Offer { name: name.to_owned(), label: format!("{value}, not encrypted"), place };
        Ok(Self { input: Some(name.to_owned()), offers: vec![offer] })
    }

    /// A file that exists is that file, whatever is in its name. `session` is opened when it is first needed.
    pub fn read(argument: &Path, device: &Device, session: &mut Option<Session>) -> anyhow::Result<Self> {
        let Some(text) = argument.to_str().filter(|_| !argument.exists()) else {
            return Ok(Self { input: None, offers: in_file(argument)? });
        };
        let (input, text) = match text.split_once('=') {
            Some((input, rest)) if !text.starts_with(STORED) && split_column(text).is_none() => {
                (Some(input), rest)
            }
            _ => (None, text),
        };
        let offers = match (Path::new(text).exists(), text.strip_prefix(STORED), split_column(text)) {
            (false, Some(name), _) => {
                let opened = session.take().map_or_else(|| column::open_for(device, name), Ok)?;
                let stored = session.insert(opened).column(name)?;
                vec![Offer { name: name.to_owned(), label: printable(text), place: Place::Drive(stored) }]
            }
            (false, _, Some((file, name))) => {
                vec![pick(in_file(file)?, name).with_context(|| file.display().to_string())?]
            }
            _ => in_file(Path::new(text))?,
        };
        if let Some(input) = input {
            ensure!(
                offers.len() == 1,
                "{text} has {} columns; choose one, as in {input}={}",
                offers.len(),
                offers[0].label
            );
        }
        Ok(Self { input: input.map(str::to_owned), offers })
    }
}

/// FILE:COLUMN, where both may have colons of their own.
fn split_column(text: &str) -> Option<(&Path, &str)> {
    let mut splits = text.rmatch_indices(':').map(|(at, _)| (Path::new(&text[..at]), &text[at + 1..]));
    splits.find(|(file, _)| file.is_file())
}

fn in_file(path: &Path) -> anyhow::Result<Vec<Offer>> {
    let offer = |(name, column): (String, Column)| {
        let colon = if name.is_empty() { "" } else { ":" };
        Offer {
            label: printable(&format!("{}{colon}{name}", path.display())),
            name,
            place: Place::Host(column, path.to_owned()),
        }
    };
    Ok(EncryptedTable::load(path)?.into_columns().into_iter().map(offer).collect())
}

/// The column with this name, or else this number from 1.
fn pick(mut offers: Vec<Offer>, wanted: &str) -> anyhow::Result<Offer> {
    let numbered =
        wanted.parse().ok().filter(|number| (1..=offers.len()).contains(number)).map(|n: usize| n - 1);
    match offers.iter().position(|offer| offer.name == wanted).or(numbered) {
        Some(index) => Ok(offers.swap_remove(index)),
        None => bail!("there is no column {wanted:?}, only {}", labels(&offers)),
    }
}

/// The first few.
pub fn labels<'a>(offers: impl IntoIterator<Item = &'a Offer>) -> String {
    const MOST: usize = 12;
    let mut labels: Vec<_> = offers.into_iter().take(MOST + 1).map(|offer| offer.label.as_str()).collect();
    if let Some(last) = labels.get_mut(MOST) {
        *last = "…";
    }
    labels.join(", ")
}
