//! Runs a compiled query over a stored table, segment by segment.

mod estimate;

use std::borrow::Cow;

use torusdrive_compressed::{Cell, ColumnType, CompressedTable, Encryptor};
use torusdrive_crypto::Column;
use torusdrive_program::{Packing, Plan, Program};
use torusdrive_protocol::Feature;
use torusdrive_sql::{self as sql, CompiledQuery, Source, Step};

pub use self::estimate::QueryEstimate;
use crate::job::{Owner, Place, split_rows};
use crate::session::Pending;
use crate::stored_table::segment_rows;
use crate::{Error, Job, Query, Session, StoredTable, TableOutcome};

/// A query that is compiled for one stored table, as that table is now. It runs with any values of its parameters.
///
/// # Example
///
/// The owner stores a table. Someone who has only the public key asks a question, and the owner decrypts the answer.
///
/// ```
/// use torusdrive::tables::{Cell, Decimal, Encryptor, NewRows, TableColumn};
/// use torusdrive::{KeyFolder, Options, Parameters, PublicKey, Query, Session};
///
/// let place = tempfile::tempdir()?;
/// let folder = KeyFolder::new(place.path());
/// let (secret, _) = folder.generate(Parameters::TFHE_RS_SMALL, false, |_, _| ())?;
/// let (key, number) = (folder.for_tables()?, |value| Cell::Number(Decimal::new(value, 0)));
///
/// let session = Session::open(&Options::default())?;
/// let (owner, columns) = (key.table_owner().unwrap(), vec![TableColumn::new("age", "u8".parse()?)]);
/// let encryptor = Encryptor::Secret(folder.secret()?);
/// let rows = NewRows::encrypt(&encryptor, &owner, columns, &[[31, 45, 27].map(number).into()])?;
/// session.put_table("staff", &key, rows)?;
///
/// let public = Encryptor::Public(PublicKey::open(folder.public_path())?);
/// let query = session.prepare_query(&Query::parse("SELECT COUNT(*) FROM staff WHERE age > :k")?, &[])?;
/// let answer = session.query(&query, Some(&public), &[("k", number(30))])?.results.remove(0);
///
/// assert_eq!(answer.decrypt(&secret)?, [[number(2)]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct PreparedQuery {
    table: StoredTable,
    compiled: CompiledQuery,
    /// For each segment, the rows of each part that is scanned by itself.
    parts: Vec<Vec<u64>>,
}

/// The samples of each field of each parameter.
pub(crate) type Arguments = Vec<Vec<Column>>;

impl PreparedQuery {
    pub(crate) fn new(
        session: &Session,
        table: StoredTable,
        query: &Query,
        types: &[(String, ColumnType)],
        parts: Vec<Vec<u64>>,
        as_table: bool,
    ) -> Result<Self, Error> {
        let (drive, board) = (session.drive(), session.drive().capabilities());
        let prices =
            board.has(Feature::Prices).then(|| drive.prices(&table.layout.owner.parameters().key_set()));
        let mut options = sql::Options::default();
        (options.types, options.parts, options.as_table) = (types.to_vec(), parts.concat(), as_table);
        options.board = Some((board.clone(), prices.transpose()?));
        Ok(Self { compiled: query.compile(&table.layout, &options)?, table, parts })
    }

    /// Its table.
    pub fn table(&self) -> &StoredTable {
        &self.table
    }

    /// Its programs, the types of its parameters, and the layout of its answer.
    pub fn compiled(&self) -> &CompiledQuery {
        &self.compiled
    }

    pub(crate) fn encrypt(
        &self,
        key: Option<&Encryptor>,
        values: &[(&str, Cell)],
    ) -> Result<Arguments, Error> {
        let (parameters, refuse) = (&self.compiled.parameters, |name: &str, reason: String| {
            Error::Parameter { name: name.to_owned(), reason }
        });
        if let Some((name, _)) =
            values.iter().find(|(name, _)| parameters.iter().all(|(known, _)| known != name))
        {
            return Err(refuse(name, "the query does not have it".to_owned()));
        }
        key.into_iter().try_for_each(|key| key.check_owner(&self.table.layout.owner))?;
        let encrypt = |(name, ty): &(String, ColumnType)| {
            let given = values.iter().find(|(given, _)| given == name).zip(key);
            let ((_, value), key) = given
                .ok_or_else(|| refuse(name, "it needs a value, and a key to encrypt that".to_owned()))?;
            let fields =
                ty.fields().into_iter().zip(ty.encode(value).map_err(|reason| refuse(name, reason))?);
            fields.map(|(field, value)| Ok(key.encrypt(&field, value)?)).collect()
        };
        parameters.iter().map(encrypt).collect()
    }

    /// Blobs' ids are used again, so a table that has changed could be mistaken for the old one.
    pub(crate) fn check_current(&self, session: &Session) -> Result<(), Error> {
        let name = &self.table.name;
        (session.table(name)? == self.table).then_some(()).ok_or_else(|| Error::TableChanged(name.clone()))
    }

    /// `scan` runs a plan in so many parts, and gives their results one after another.
    pub(crate) fn run(
        &self,
        arguments: &Arguments,
        mut scan: impl FnMut(&Program, Plan, &[Place<'_>], u64) -> Result<Vec<u8>, Error>,
    ) -> Result<CompressedTable, Error> {
        let CompiledQuery { scans, joins, last, answer, .. } = &self.compiled;
        CompressedTable::check_size(answer)?;
        let mut results = vec![Vec::new(); scans.len()];
        for (step, result) in scans.iter().zip(&mut results) {
            for (segment, parts) in self.parts.iter().enumerate() {
                let (plan, places) =
                    (self.plan(step, parts.iter().sum())?, self.places(step, segment, arguments, &[]));
                result.extend(scan(step.compiled.program(), plan, &places, parts.len() as u64)?);
            }
        }
        if let Some(last) = last {
            let mut totals: Vec<_> = scans
                .iter()
                .zip(&results)
                .flat_map(|(step, result)| outputs_of(step.compiled.program(), result))
                .collect();
            let mut on_totals = |step: &Step, totals: &[Vec<u8>]| {
                scan(
                    step.compiled.program(),
                    self.plan(step, rows_of_totals(step))?,
                    &self.places(step, 0, arguments, totals),
                    1,
                )
            };
            if !joins.is_empty() {
                let join = |step: &Step| Ok(outputs_of(step.compiled.program(), &on_totals(step, &totals)?));
                totals = joins.iter().map(join).collect::<Result<Vec<_>, Error>>()?.concat();
            }
            results = vec![on_totals(last, &totals)?];
        }
        Ok(CompressedTable::new(answer.clone(), results)?)
    }

    /// The table's fields are packed, and so is the answer. Parameters and totals are not.
    fn plan(&self, step: &Step, rows: u64) -> Result<Plan, Error> {
        let (program, sources) = (step.compiled.program(), step.sources.iter());
        let single = sources.clone().map(|source| matches!(source, Source::Parameter(..))).collect();
        let columns: Vec<_> = sources.map(|source| matches!(source, Source::Field(_))).collect();
        let result = self.compiled.last.as_ref().is_none_or(|last| std::ptr::eq(last, step));
        let packing = Packing { key_set: self.table.layout.owner.compression(), columns, result };
        Ok(program.plan_scan(rows)?.with_single_rows(program, single)?.with_packing(packing))
    }

    fn places<'a>(
        &self,
        step: &Step,
        segment: usize,
        arguments: &'a Arguments,
        totals: &'a [Vec<u8>],
    ) -> Vec<Place<'a>> {
        let place = |source: &Source| match *source {
            Source::Field(field) => Place::Stored(self.table.segments[segment][field]),
            Source::Parameter(parameter, field) => Place::Host(arguments[parameter][field].bytes()),
            Source::Total(total) => Place::Host(&totals[total]),
        };
        step.sources.iter().map(place).collect()
    }
}

/// The rows that a join or the last step takes.
fn rows_of_totals(step: &Step) -> u64 {
    step.compiled.program().folds().map_or(1, |rows| *rows.end())
}

/// Each output, from a result that has each row's outputs side by side.
fn outputs_of(program: &Program, result: &[u8]) -> Vec<Vec<u8>> {
    let widths: Vec<_> = program
        .outputs()
        .iter()
        .map(|output| output.ty.samples() * program.scheme().sample_bytes() as usize)
        .collect();
    split_rows(&widths, result)
}

impl Session {
    /// Compiles a query for its table on this drive. It needs no keys. `types` are those of parameters that are not to
    /// take the type of what they are compared or combined with.
    pub fn prepare_query(
        &self,
        query: &Query,
        types: &[(String, ColumnType)],
    ) -> Result<PreparedQuery, Error> {
        self.prepare(query, types, false)
    }

    /// The same for [`Session::query_into`]. The query must give a value for every row.
    pub fn prepare_table(
        &self,
        query: &Query,
        types: &[(String, ColumnType)],
    ) -> Result<PreparedQuery, Error> {
        self.prepare(query, types, true)
    }

    fn prepare(
        &self,
        query: &Query,
        types: &[(String, ColumnType)],
        as_table: bool,
    ) -> Result<PreparedQuery, Error> {
        let table = self.table(query.table())?;
        let parts = segment_rows(&table.layout).map(|rows| vec![rows]).collect();
        PreparedQuery::new(self, table, query, types, parts, as_table)
    }

    /// Encrypts the parameters' values with `key`, and runs the query with the keys that the drive holds. The one result
    /// is the encrypted answer.
    pub fn query(
        &self,
        query: &PreparedQuery,
        key: Option<&Encryptor>,
        values: &[(&str, Cell)],
    ) -> Result<TableOutcome<CompressedTable>, Error> {
        let (arguments, mut cost) = (self.admit(query, key, values)?, TableOutcome::<u8>::default());
        let answer = query.run(&arguments, |program, plan, places, _| {
            let outcome = self.table_job(query, program)?.compute(plan, places)?;
            cost.add_cost(&outcome);
            Ok(outcome.results)
        })?;
        Ok(cost.with_results(vec![answer]))
    }

    /// The same, but the drive packs the answer into a table of this name, and none of it reaches the host. It replaces
    /// any table of that name, even the query's own, once it is whole.
    pub fn query_into(
        &self,
        query: &PreparedQuery,
        key: Option<&Encryptor>,
        values: &[(&str, Cell)],
        name: &str,
    ) -> Result<TableOutcome<StoredTable>, Error> {
        let CompiledQuery { scans, answer: layout, .. } = &query.compiled;
        StoredTable::check_name(name)?;
        if layout.is_answer {
            return Err(sql::Error::Invalid("this query was not made by `prepare_table`".to_owned()).into());
        }
        let (arguments, mut cost, mut made) =
            (self.admit(query, key, values)?, TableOutcome::<u8>::default(), Pending::new(self.store()));
        made.check_room(layout.lists().iter().map(|list| layout.packed_bytes(list, layout.rows)))?;
        for (field, step) in scans.iter().enumerate() {
            let mut job = self.table_job(query, step.compiled.program())?;
            for (segment, rows) in segment_rows(layout).enumerate() {
                let (plan, places) = (query.plan(step, rows)?, query.places(step, segment, &arguments, &[]));
                made.add(
                    StoredTable::segment_blob(name, layout, (segment, field), plan.result_bytes(rows)),
                    |blob| {
                        let outcome = job.compute_into(plan, &places, blob)?;
                        cost.add_cost(&outcome);
                        Ok(outcome.results[0])
                    },
                )?;
            }
        }
        Ok(cost.with_results(vec![self.commit_table(made, name, layout, &self.table_blobs(name)?)?]))
    }

    fn admit(
        &self,
        query: &PreparedQuery,
        key: Option<&Encryptor>,
        values: &[(&str, Cell)],
    ) -> Result<Arguments, Error> {
        if query.parts.iter().any(|parts| parts.len() > 1) {
            return Err(sql::Error::Invalid("this query was prepared for a pool".to_owned()).into());
        }
        query.check_current(self).and_then(|()| query.encrypt(key, values))
    }

    fn table_job<'a>(&'a self, query: &PreparedQuery, program: &'a Program) -> Result<Job<'a>, Error> {
        let keys = self.load_table_keys(&query.table.layout.owner)?;
        Job::new(self.store(), Owner::of(keys, program)?, Cow::Borrowed(program))
    }
}
