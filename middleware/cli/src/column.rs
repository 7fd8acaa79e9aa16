//! `column put`, `get`, `ls` and `rm`.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use serde_json::{Value, json};
use torusdrive::crypto::EncryptedTable;
use torusdrive::store::{self, Format};
use torusdrive::{Error, Session, StoredColumn};
use torusdrive_files::{Kind, Writer};

use crate::blob::{existing, printable};
use crate::device::{Device, WritableDevice};
use crate::keys::name_of;
use crate::report::Report;

#[derive(clap::Subcommand)]
pub enum Column {
    /// Store the columns of an encrypted table, or a ciphertext, for `run` to take as stored:NAME
    Put {
        file: PathBuf,
        /// The names to store them under, one for each [default: their own, or the file's]
        #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
        name: Vec<String>,
        /// Replace columns of the same names
        #[arg(long)]
        replace: bool,
        #[command(flatten)]
        device: WritableDevice,
    },
    /// Copy stored columns to an encrypted table
    Get {
        #[arg(required = true)]
        names: Vec<String>,
        /// The file to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        device: Device,
    },
    /// List the stored columns
    Ls {
        #[command(flatten)]
        device: Device,
    },
    /// Delete stored columns
    Rm {
        #[arg(required = true)]
        names: Vec<String>,
        #[command(flatten)]
        device: Device,
    },
}

impl Column {
    pub fn run(self) -> anyhow::Result<Report> {
        match self {
            Self::Put { file, name, replace, device } => put(&file, name, replace, &device),
            Self::Get { names, output, device } => {
                Writer::check(&output, Kind::Table)?;
                device.check_spares(&output, "the output")?;
                let (session, found) = find_all(&device, &names)?;
                let columns =
                    names.into_iter().map(|name| session.read_column(&name).map(|column| (name, column)));
                EncryptedTable::new(columns.collect::<Result<_, _>>()?)?.save(&output)?;
                Ok(listing(&format!("wrote {}\n", output.display()), &found))
            }
            Self::Ls { device } => {
                Ok(listing("", &open(&device)?.map_or(Ok(Vec::new()), |session| session.columns())?))
            }
            Self::Rm { mut names, device } => {
                names.sort();
                names.dedup();
                let (session, found) = find_all(&device, &names)?;
                names.iter().try_for_each(|name| session.remove_column(name).map(drop))?;
                Ok(listing("deleted\n", &found))
            }
        }
    }
}

fn put(
    path: &Path,
    mut names: Vec<String>,
    replace: bool,
    device: &WritableDevice,
) -> anyhow::Result<Report> {
    let table = EncryptedTable::load(path)?;
    if names.is_empty() {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        names.extend(
            table
                .columns()
                .iter()
                .map(|(name, _)| if name.is_empty() { stem.to_string() } else { name.clone() }),
        );
    }
    let count = table.columns().len();
    ensure!(
        names.len() == count,
        "{} has {count} columns, so --name takes that many, not {}",
        path.display(),
        names.len()
    );
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    StoredColumn::check_names(&names)?;
    device.device.check_spares(path, "the file to store")?;
    device.device.require_lasting()?;
    let session = device.session()?;
    check_free(&session, &names, replace)?;
    // A table is of little use in part.
    let store::Space { free_bytes: free, cluster_bytes, .. } = session.store().space()?;
    let sizes = table.columns().iter().map(|(_, column)| column.bytes().len() as u64);
    let needed = sizes.map(|bytes| bytes.next_multiple_of(cluster_bytes.into())).sum();
    ensure!(needed <= free, store::Error::Full { needed, free });
    let stored =
        names.iter().zip(table.columns()).map(|(name, (_, column))| session.store_column(name, column));
    Ok(listing("stored\n", &stored.collect::<Result<Vec<_>, _>>()?))
}

/// Before columns are stored under these names.
pub fn check_free(session: &Session, names: &[&str], replace: bool) -> anyhow::Result<()> {
    if let Some(taken) = session.columns()?.iter().find(|one| !replace && names.contains(&one.name.as_str()))
    {
        bail!("there is a column named {} already; give --replace or another name", taken.name);
    }
    Ok(())
}

/// Opens the store without ever formatting. A blank drive has none.
pub fn open(device: &Device) -> anyhow::Result<Option<Session>> {
    match Session::on(existing(device)?, Format::Never) {
        Err(Error::Store(store::Error::Blank)) => Ok(None),
        other => Ok(Some(other?)),
    }
}

pub fn find(session: Option<&Session>, name: &str) -> Result<StoredColumn, Error> {
    session.ok_or_else(|| Error::NoColumn(name.to_owned()))?.column(name)
}

/// There is at least one name.
fn find_all(device: &Device, names: &[String]) -> anyhow::Result<(Session, Vec<StoredColumn>)> {
    let session = open(device)?.ok_or_else(|| Error::NoColumn(names[0].clone()))?;
    let found = names.iter().map(|name| session.column(name)).collect::<Result<_, _>>()?;
    Ok((session, found))
}

fn listing(heading: &str, columns: &[StoredColumn]) -> Report {
    let mut text = format!("{heading}{:>9} {:>12}  {:<10} {:<14} NAME", "ROWS", "BYTES", "TYPE", "PARAMS");
    for column in columns {
        let (ty, params, name) = (column.ty.to_string(), name_of(column.key_set), printable(&column.name));
        text += &format!("\n{:>9} {:>12}  {ty:<10} {params:<14} {name}", column.rows, column.bytes());
    }
    Report::new(text, json!({"columns": columns.iter().map(describe).collect::<Vec<_>>()}))
}

pub fn describe(column: &StoredColumn) -> Value {
    json!({
        "name": column.name,
        "type": column.ty.to_string(),
        "rows": column.rows,
        "bytes": column.bytes(),
        "params": name_of(column.key_set),
        "key": format!("{:016x}", column.key_tag.0),
    })
}
