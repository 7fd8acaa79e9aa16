//! `query`: SQL over a stored table.

use std::io::{self, Write};

use anyhow::{Context, anyhow, bail, ensure};
use serde_json::{Value, json};
use torusdrive::protocol::Capabilities;
use torusdrive::tables::{Cell, ColumnType, CompressedTable, Encryptor};
use torusdrive::{Error, Network, PreparedQuery, QueryEstimate, Session, StoredTable, TableOutcome};

use crate::blob::printable;
use crate::compute::{Computed, LONG_RUN, key_lifetime, with_progress};
use crate::device::Device;
use crate::drives::{Drives, Spread};
use crate::keys::Keys;
use crate::report::{Report, merge, note, table};
use crate::table::delivery::Delivery;
use crate::table::{check_free, describe};

#[derive(clap::Args)]
pub struct Query {
    /// One SELECT over one table, such as 'SELECT COUNT(*) FROM staff WHERE age > :k'. The drive can see every
    /// constant in it, so write a private value as :NAME
    sql: String,
    /// The value of each :NAME, which is sent encrypted. It takes the type of the column that it is compared or
    /// combined with, unless you give one, as in k:u16=300
    #[arg(value_name = "NAME[:TYPE]=VALUE")]
    values: Vec<String>,
    /// Show what the query would cost, and do not run it. This needs no keys and no values
    #[arg(long, conflicts_with = "output")]
    explain: bool,
    /// Store the answer on the drive, as a table with this name. The query must give a value for every row
    #[arg(long, value_name = "TABLE", conflicts_with = "output")]
    into: Option<String>,
    /// Let --into replace a table of the same name, even the query's own
    #[arg(long, requires = "into")]
    replace: bool,
    /// The network to model for a pool of drives: each drive's link in Gb/s, the host's link in Gb/s, and the round
    /// trip in µs [default: 25,100,20]
    #[arg(long, value_name = "DRIVE,HOST,TRIP")]
    network: Option<Network>,
    #[command(flatten)]
    delivery: Delivery,
    #[command(flatten)]
    keys: Keys,
    #[command(flatten)]
    device: Device,
}

/// A parameter as it was typed.
struct Given<'a> {
    name: &'a str,
    ty: Option<ColumnType>,
    text: Option<&'a str>,
}

impl Query {
    /// An answer can be long, so this builds its JSON only if `as_json`, and otherwise only its CSV.
    pub fn run(self, as_json: bool) -> anyhow::Result<Report> {
        let (query, given) = (torusdrive::Query::parse(&self.sql)?, self.given()?);
        self.into.iter().try_for_each(|name| StoredTable::check_name(name))?;
        self.device.require_lasting().and_then(|()| self.device.require_image_exists())?;
        let types: Vec<_> =
            given.iter().filter_map(|one| Some((one.name.to_owned(), one.ty.clone()?))).collect();
        let mut drives = Drives::open(self.device.options()?, self.network.unwrap_or_default())?;
        let prepared = match (&mut drives, &self.into) {
            (Drives::Pool(pool), None) => pool.prepare_query(&query, &types),
            (drives, None) => drives.home_of(query.table())?.prepare_query(&query, &types),
            (drives, Some(_)) => drives.home_of(query.table())?.prepare_table(&query, &types),
        }?;
        let (home, owner, estimate) =
            (drives.home_of(query.table())?, &prepared.table().layout.owner, prepared.estimate()?);
        self.keys.accept_owner(owner)?;
        if self.explain {
            return explain(home, &prepared, estimate);
        }
        let values = read_values(&given, &prepared)?;
        let key = (!values.is_empty()).then(|| self.keys.encryptor(owner)).transpose()?;
        let work = Work { prepared: &prepared, key: key.as_ref(), values: &values, estimate };
        if let Some(name) = &self.into {
            check_free(home, name, self.replace)?;
            self.keys.restore(home, owner)?;
            return work.store(home, name);
        }
        let destination = self.delivery.prepare(&self.keys, &self.device, &prepared.compiled().answer)?;
        self.keys.restore(home, owner)?;
        let computed = work.answer(drives)?;
        let (mut report, cost) =
            (destination.deliver(&computed.outcome.results[0], as_json)?, work.report(&computed, Vec::new()));
        // Standard output is the answer, and nothing else.
        if !as_json {
            let _ = writeln!(io::stderr(), "{}", cost.text);
        }
        merge(&mut report.json, cost.json);
        Ok(report)
    }

    fn given(&self) -> anyhow::Result<Vec<Given<'_>>> {
        let mut all = Vec::<Given>::new();
        for argument in &self.values {
            let (left, text) =
                argument.split_once('=').map_or((&**argument, None), |(left, text)| (left, Some(text)));
            let left = left.trim().trim_start_matches(':');
            let (name, ty) = left.split_once(':').map_or((left, None), |(name, ty)| (name, Some(ty)));
            ensure!(all.iter().all(|other| other.name != name), "the parameter {name:.40} is given twice");
            let ty = ty.map(str::parse).transpose().with_context(|| format!("the parameter {name:.40}"))?;
            all.push(Given { name, ty, text });
        }
        Ok(all)
    }
}

/// The value of each of the query's parameters.
fn read_values<'a>(given: &[Given<'a>], prepared: &PreparedQuery) -> anyhow::Result<Vec<(&'a str, Cell)>> {
    let parameters = &prepared.compiled().parameters;
    if let Some(Given { name, .. }) =
        given.iter().find(|one| parameters.iter().all(|(name, _)| name != one.name))
    {
        bail!("the query has no parameter :{name:.40}");
    }
    let read = |(name, ty): &(String, ColumnType)| {
        let found = given.iter().find(|one| one.name == name).and_then(|one| Some((one, one.text?)));
        let (&Given { name, ty: ref stated, .. }, text) =
            found.with_context(|| format!("the parameter :{name} has no value; add {name}=VALUE"))?;
        // In SQL, 7 / 2.0 is not 7 / 2.
        let is_fraction =
            stated.is_none() && matches!(ty, ColumnType::Number { places: 0, .. }) && text.contains('.');
        let cell = if is_fraction { Err(format!("{text:.40} is not an integer")) } else { ty.read(text) };
        let cell = cell.and_then(|cell| ty.encode(&cell).map(|_| cell));
        let advice = || format!("to give it another type, write {name}:TYPE=VALUE");
        Ok((name, cell.map_err(|reason| anyhow!("the parameter :{name}: {reason}; {}", advice()))?))
    };
    parameters.iter().map(read).collect()
}

/// A query that is ready to run.
struct Work<'a> {
    prepared: &'a PreparedQuery,
    key: Option<&'a Encryptor>,
    values: &'a [(&'a str, Cell)],
    estimate: QueryEstimate,
}

impl Work<'_> {
    fn answer(&self, drives: Drives) -> anyhow::Result<Computed<CompressedTable>> {
        let Self { prepared, key, values, .. } = *self;
        let mut pool = match drives {
            Drives::One(session) => return self.on(&session, || session.query(prepared, key, values)),
            Drives::Pool(pool) => pool,
        };
        pool.key_lifetime = key_lifetime(false);
        let outcome = pool.query(prepared, key, values)?;
        let spread = Some(Spread::new(&pool, &outcome));
        Ok(Computed { spread, ..self.computed(outcome.table, outcome.board) })
    }

    fn store(&self, session: &Session, name: &str) -> anyhow::Result<Report> {
        let computed = self.on(session, || session.query_into(self.prepared, self.key, self.values, name))?;
        let stored = &computed.outcome.results[0];
        let line = format!("{name}, of {} rows in {} bytes", stored.layout.rows, stored.stored_bytes);
        let mut report = self.report(&computed, vec![("stored", line)]);
        merge(&mut report.json, describe(stored));
        Ok(report)
    }

    /// Announces a long run, and shows its progress.
    fn on<C>(
        &self,
        session: &Session,
        work: impl FnOnce() -> Result<TableOutcome<C>, Error>,
    ) -> anyhow::Result<Computed<C>> {
        let bootstraps = self.estimate.bootstraps;
        if bootstraps >= LONG_RUN {
            note(format!("this takes {bootstraps} bootstraps"));
        }
        let outcome = with_progress(session.drive(), |counters| counters.bootstraps, bootstraps, work)?;
        Ok(self.computed(outcome, session.drive().capabilities().clone()))
    }

    fn computed<C>(&self, outcome: TableOutcome<C>, board: Capabilities) -> Computed<C> {
        let key_set = Some(self.prepared.table().layout.owner.parameters().key_set());
        Computed { outcome, board, key_set, layers: self.estimate.layers, explain: false, spread: None }
    }

    fn report<C>(&self, computed: &Computed<C>, lines: Vec<(&str, String)>) -> Report {
        let mut report = computed.report(lines);
        report.json["program"] = json!(format!("{:016x}", self.estimate.digest));
        report.json["log2_failure"] = json!(self.estimate.log2_failure);
        report
    }
}

fn explain(session: &Session, prepared: &PreparedQuery, estimate: QueryEstimate) -> anyhow::Result<Report> {
    let QueryEstimate { bootstraps, unpacked, layers, scans, log2_failure, digest, .. } = estimate;
    let (StoredTable { name, layout, .. }, compiled) = (prepared.table(), prepared.compiled());
    let (answer, board, seconds) =
        (&compiled.answer, &session.drive().capabilities().board, session.estimate_query(prepared)?);
    let answer_bytes: u64 = answer.lists().iter().map(|list| answer.packed_bytes(list, answer.rows)).sum();
    let mut lines = vec![("table", format!("{name}, of {} rows", layout.rows))];
    lines.extend(
        compiled.parameters.iter().map(|(name, ty)| ("parameter", printable(&format!("{name}:{ty}")))),
    );
    lines.extend([
        ("bootstraps", format!("{bootstraps}, of which {unpacked} unpack stored blocks")),
        ("layers", format!("{layers}, the longest chain of dependent bootstraps")),
        ("device time", format!("{seconds:.4} s, modelled for one drive with the board \"{board}\"")),
        ("answer", format!("{answer_bytes} bytes, however many rows match")),
        ("failure", format!("a wrong result has a chance of at most 2^{log2_failure:.1}, modelled")),
        ("program", format!("{digest:016x}, in {scans} {}", if scans == 1 { "scan" } else { "scans" })),
    ]);
    let parameters = compiled.parameters.iter().map(|(name, ty)| (name.as_str(), ty.to_string()));
    let json = json!({
        "table": name, "rows": layout.rows, "params": layout.owner.parameters().to_string(), "board": board,
        "parameters": parameters.collect::<Value>(), "bootstraps": bootstraps, "unpacked": unpacked,
        "layers": layers, "scans": scans, "device_seconds": seconds, "answer_bytes": answer_bytes,
        "log2_failure": log2_failure, "program": format!("{digest:016x}"),
    });
    Ok(Report::new(table(&lines), json))
}
