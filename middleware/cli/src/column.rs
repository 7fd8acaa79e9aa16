//! `column put`, `get`, `ls` and `rm`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde_json::{Value, json};
use torusdrive::store::{self, Format, Transfer};
use torusdrive::{Error, Session, StoredColumn, TableFile};
use torusdrive_files::{Kind, Writer};

use crate::blob::{existing, printable};
use crate::device::{Device, WritableDevice};
use crate::keys::{Keys, name_of};
use crate::report::Report;

#[derive(clap::Subcommand)]
pub enum Column {
    /// Store an encrypted table's columns, or one ciphertext
    ///
    /// `run` can then take each column as stored:NAME. A file that tfhe-rs wrote does not say which key it belongs
    /// to; give --keys to record that.
    Put {
        /// An encrypted table or a ciphertext
        file: PathBuf,
        /// The names to store the columns under, one for each [default: their own names, or else the file's name]
        #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
        name: Vec<String>,
        /// Replace stored columns of the same names. Either all are replaced or none is
        #[arg(long)]
        replace: bool,
        #[command(flatten)]
        keys: Keys,
        #[command(flatten)]
        device: WritableDevice,
    },
    /// Copy stored columns to a file, as an encrypted table
    Get {
        /// The names of the columns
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
        /// The names of the columns
        #[arg(required = true)]
        names: Vec<String>,
        #[command(flatten)]
        device: Device,
    },
}

impl Column {
    pub fn run(self) -> anyhow::Result<Report> {
        match self {
            Self::Put { file, name, replace, keys, device } => put(&file, name, replace, &keys, &device),
            Self::Get { names, output, device } => {
                Writer::check(&output, Kind::Table)?;
                device.check_spares(&output, "the output")?;
                let session = open_for(&device, &names[0])?;
                let found = session.columns_named(&borrowed(&names))?;
                let columns: Vec<_> = found.iter().map(|one| (one.name.clone(), one.info.clone())).collect();
                TableFile::write(&output, &columns, |index, file| {
                    let read = session.store().read_to(found[index].blob, file, Transfer::ordinary());
                    read.map(drop).map_err(Error::from)
                })?;
                Ok(listing(&format!("wrote {}\n", output.display()), &found))
            }
            Self::Ls { device } => {
                Ok(listing("", &open(&device)?.map_or(Ok(Vec::new()), |session| session.columns())?))
            }
            Self::Rm { mut names, device } => {
                names.sort();
                names.dedup();
                Ok(listing("deleted\n", &open_for(&device, &names[0])?.remove_columns(&borrowed(&names))?))
            }
        }
    }
}

fn borrowed(names: &[String]) -> Vec<&str> {
    names.iter().map(String::as_str).collect()
}

fn put(
    path: &Path,
    mut names: Vec<String>,
    replace: bool,
    keys: &Keys,
    device: &WritableDevice,
) -> anyhow::Result<Report> {
    let TableFile { mut columns, samples, .. } = TableFile::open(path)?;
    if names.is_empty() {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        names.extend(
            columns.iter().map(|(name, _)| if name.is_empty() { stem.to_string() } else { name.clone() }),
        );
    }
    let (count, names) = (columns.len(), borrowed(&names));
    ensure!(
        names.len() == count,
        "{} has {count} columns, so --name takes that many names, not {}",
        path.display(),
        names.len()
    );
    StoredColumn::check_names(&names)?;
    if let Some((key_set, key_tag)) = keys.given_tag(columns[0].1.key_set)? {
        let recorded = columns.iter_mut().try_for_each(|(_, info)| info.record_key(key_set, key_tag));
        recorded.with_context(|| path.display().to_string())?;
    }
    device.device.check_spares(path, "the file to store")?;
    let session = device.lasting_session()?;
    check_free(&session, &names, replace)?;
    let columns: Vec<_> = names.into_iter().zip(columns.iter().map(|(_, info)| info)).collect();
    Ok(listing("stored\n", &session.store_columns(&columns, samples)?))
}

/// Before columns are stored under these names.
pub fn check_free(session: &Session, names: &[&str], replace: bool) -> anyhow::Result<()> {
    // Of all blobs that a scan can take by name, only those that a ring program stored have a note.
    if let Some(name) =
        names.iter().find(|name| session.ring_column(name).is_ok_and(|blob| !blob.note.is_empty()))
    {
        bail!("a ring column is named {name} already; give another name");
    }
    let names: HashSet<_> = names.iter().copied().filter(|_| !replace).collect();
    if let Some(taken) = session.columns()?.iter().find(|one| names.contains(one.name.as_str())) {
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

/// The same, for a command that needs the column of this name.
pub fn open_for(device: &Device, name: &str) -> anyhow::Result<Session> {
    Ok(open(device)?.ok_or_else(|| Error::NoColumn(name.to_owned()))?)
}

fn listing(heading: &str, columns: &[StoredColumn]) -> Report {
    let mut text = format!(
        "{heading}{:>9} {:>12}  {:<10} {:<14} {:<14} NAME",
        "ROWS", "BYTES", "TYPE", "DOMAIN", "PARAMS"
    );
    for StoredColumn { name, info, .. } in columns {
        let (ty, params, name) = (info.ty.to_string(), name_of(info.key_set), printable(name));
        let (rows, bytes, domain) = (info.rows, info.bytes(), info.metadata.domain.show(info.key_set.torus));
        text += &format!("\n{rows:>9} {bytes:>12}  {ty:<10} {domain:<14} {params:<14} {name}");
    }
    Report::new(text, json!({"columns": columns.iter().map(describe).collect::<Vec<_>>()}))
}

pub fn describe(StoredColumn { name, info, .. }: &StoredColumn) -> Value {
    let key = if info.key_tag.0 == 0 { info.metadata.server_key } else { info.key_tag };
    json!({
        "name": name,
        "type": info.ty.to_string(),
        "domain": info.metadata.domain.show(info.key_set.torus),
        "rows": info.rows,
        "bytes": info.bytes(),
        "params": name_of(info.key_set),
        "key": format!("{:016x}", key.0),
    })
}
