//! `table put`, `append`, `get`, `ls` and `rm`.

pub mod delivery;
mod rows;

use std::num::NonZeroU64;

use anyhow::ensure;
use serde_json::{Value, json};
use torusdrive::tables::TableColumn;
use torusdrive::{Error, Session, StoredTable};

use self::delivery::Delivery;
use self::rows::Rows;
use crate::blob::printable;
use crate::column::open;
use crate::device::{Device, WritableDevice};
use crate::keys::Keys;
use crate::report::{Report, table};

#[derive(clap::Subcommand)]
pub enum Table {
    /// Encrypt a CSV file and store it as a table, or store encrypted files as one
    ///
    /// The drive also gets the keys to compute on the table, so that nobody has to bring them for a query.
    Put(Put),
    /// Add rows at the end of a table
    ///
    /// The owner's public key is enough. Either all of the rows are added or none is, even if the power fails.
    Append {
        /// The name of the table
        name: String,
        #[command(flatten)]
        rows: Rows,
        #[command(flatten)]
        keys: Keys,
        #[command(flatten)]
        device: Device,
    },
    /// Decrypt a table and print it as CSV, or copy it to a file while it stays encrypted
    Get {
        /// The name of the table
        name: String,
        /// The columns to get [default: all]
        #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
        columns: Vec<String>,
        /// Get only the first N rows
        #[arg(long, value_name = "N")]
        rows: Option<NonZeroU64>,
        #[command(flatten)]
        delivery: Delivery,
        #[command(flatten)]
        keys: Keys,
        #[command(flatten)]
        device: Device,
    },
    /// List the stored tables and their columns
    Ls {
        #[command(flatten)]
        device: Device,
    },
    /// Delete stored tables
    Rm {
        /// The names of the tables
        #[arg(required = true)]
        names: Vec<String>,
        #[command(flatten)]
        device: Device,
    },
}

#[derive(clap::Args)]
pub struct Put {
    /// The name of the table [default: that of the first file, without its extension, and with _ for each
    /// sign that SQL would need quotes for]
    #[arg(long)]
    name: Option<String>,
    /// The columns to store, with their types: bool, u4 to u128, i4 to i128, decimal(DIGITS,PLACES), text(BYTES) or
    /// enum(A|B|…). A number may have a range, as in age:u8:0..120, which makes queries quicker. Names, types and
    /// ranges are public [default: those that encrypted files state]
    #[arg(long, value_name = "NAME:TYPE,...")]
    columns: Vec<String>,
    /// Replace a table of the same name, once the new one is whole
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    rows: Rows,
    #[command(flatten)]
    keys: Keys,
    #[command(flatten)]
    device: WritableDevice,
}

impl Table {
    /// A table can be long, so `get` builds its JSON only if `as_json`, and otherwise only its CSV.
    pub fn run(self, as_json: bool) -> anyhow::Result<Report> {
        match self {
            Self::Put(put) => put.run(),
            Self::Append { name, rows, keys, device } => {
                let session = open_for(&device, &name)?;
                let layout = session.table(&name)?.layout;
                keys.accept_owner(&layout.owner)?;
                let read = rows.read(layout.columns)?;
                let account = read.account();
                keys.restore(&session, &layout.owner)?;
                let longer =
                    read.with_new_rows(&keys, &layout.owner, |rows| session.append_rows(&name, rows))?;
                let added = longer.layout.rows - layout.rows;
                let mut report =
                    stored(&longer, [vec![("added", added.to_string())], account.0].concat(), account.1);
                report.json["added"] = json!(added);
                Ok(report)
            }
            Self::Get { name, columns, rows, delivery, keys, device } => {
                let session = open_for(&device, &name)?;
                let found = session.table(&name)?;
                keys.accept_owner(&found.layout.owner)?;
                let table = session
                    .read_table(&name, &Vec::from_iter(columns.iter().map(String::as_str)))?
                    .truncated(rows.unwrap_or(NonZeroU64::MAX));
                let mut report =
                    delivery.prepare(&keys, &device, table.layout())?.deliver(&table, as_json)?;
                report.json["stored_bytes"] = json!(found.stored_bytes);
                Ok(report)
            }
            Self::Ls { device } => {
                Ok(listing(&open(&device)?.map_or(Ok(Vec::new()), |session| session.tables())?))
            }
            Self::Rm { mut names, device } => {
                names.sort_by_key(|name| name.to_ascii_lowercase());
                names.dedup_by_key(|name| name.to_ascii_lowercase());
                open_for(&device, &names[0])?
                    .remove_tables(&Vec::from_iter(names.iter().map(String::as_str)))?;
                Ok(Report::new(format!("deleted {}", names.join(", ")), json!({"deleted": names})))
            }
        }
    }
}

impl Put {
    fn run(self) -> anyhow::Result<Report> {
        let name = self.name.unwrap_or_else(|| self.rows.usual_name());
        StoredTable::check_name(&name)?;
        self.device.device.require_lasting()?;
        self.rows
            .files
            .iter()
            .try_for_each(|path| self.device.device.check_spares(path, "the file to store"))?;
        // Keys can take a while to make, so the rows are checked first.
        let read = self.rows.read(rows::declared(&self.columns)?)?;
        let (key, account) = (self.keys.for_tables(read.usual_parameters())?, read.account());
        let owner = key.table_owner().ok_or(Error::NoCompression)?;
        let session = self.device.lasting_session()?;
        check_free(&session, &name, self.replace)?;
        let table = read.with_new_rows(&self.keys, &owner, |rows| session.put_table(&name, &key, rows))?;
        Ok(stored(&table, account.0, account.1))
    }
}

/// Before a table is stored under this name.
pub fn check_free(session: &Session, name: &str, replace: bool) -> anyhow::Result<()> {
    ensure!(
        replace || !session.has_table(name)?,
        "there is a table named {name} already; give --replace or another name"
    );
    Ok(())
}

/// Opens the store without ever formatting, for a command that needs the table of this name.
fn open_for(device: &Device, name: &str) -> anyhow::Result<Session> {
    Ok(open(device)?.ok_or_else(|| Error::NoTable(name.to_owned()))?)
}

fn stored(found: &StoredTable, more: Vec<(&str, String)>, mut json: Value) -> Report {
    let StoredTable { name, layout, stored_bytes, .. } = found;
    let mut lines = vec![
        ("table", format!("{name}, with {} parameters", layout.owner.parameters())),
        ("columns", signature(&layout.columns)),
        ("rows", layout.rows.to_string()),
        ("stored", format!("{stored_bytes} bytes, without the keys")),
    ];
    lines.extend(more);
    crate::report::merge(&mut json, describe(found));
    Report::new(table(&lines), json)
}

fn listing(tables: &[StoredTable]) -> Report {
    let mut text = format!("{:>9} {:>12}  {:<16} NAME AND COLUMNS", "ROWS", "BYTES", "PARAMS");
    for StoredTable { name, layout, stored_bytes, .. } in tables {
        let (rows, params) = (layout.rows, layout.owner.parameters().to_string());
        text += &format!(
            "\n{rows:>9} {stored_bytes:>12}  {params:<16} {}  {}",
            printable(name),
            signature(&layout.columns)
        );
    }
    Report::new(text, json!({"tables": tables.iter().map(describe).collect::<Value>()}))
}

/// As `--columns` takes them.
fn signature(columns: &[TableColumn]) -> String {
    printable(
        &columns.iter().map(|column| format!("{}:{}", column.name, column.ty)).collect::<Vec<_>>().join(","),
    )
}

pub fn describe(StoredTable { name, layout, stored_bytes, .. }: &StoredTable) -> Value {
    let column = |column: &TableColumn| json!({"name": column.name, "type": column.ty.to_string()});
    json!({
        "name": name, "rows": layout.rows, "stored_bytes": stored_bytes,
        "columns": layout.columns.iter().map(column).collect::<Value>(),
        "params": layout.owner.parameters().to_string(), "key": format!("{:016x}", layout.owner.fingerprint().0),
    })
}
