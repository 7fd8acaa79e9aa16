//! Queries on a pool. The table is on one of its drives, and the others get parts of it for the length of a scan.

use torusdrive_compressed::{Cell, ColumnType, CompressedTable, Encryptor};
use torusdrive_store::Transfer;

use super::work::{Setup, Work};
use super::{Pool, PoolOutcome, shares};
use crate::job::Place;
use crate::stored_table::segment_rows;
use crate::{Error, PreparedQuery, Query, Session, TableOutcome};

impl Pool {
    /// The drive that has this table. It opens all the drives.
    pub fn home_of(&mut self, table: &str) -> Result<&Session, Error> {
        self.recruit(usize::MAX)?;
        let mut homes = Vec::new();
        for member in &self.members {
            homes.extend(member.session.has_table(table)?.then_some(&member.session));
        }
        match homes[..] {
            [home] => Ok(home),
            [] => Err(Error::NoTable(table.to_owned())),
            _ => Err(Error::SeveralTables(table.to_owned())),
        }
    }

    /// As [`Session::prepare_query`], with parts for all the drives.
    pub fn prepare_query(
        &mut self,
        query: &Query,
        types: &[(String, ColumnType)],
    ) -> Result<PreparedQuery, Error> {
        let table = self.home_of(query.table())?.table(query.table())?;
        let step = table.layout.owner.compression().pack_samples();
        let parts = segment_rows(&table.layout).map(|rows| shares::cut(rows, self.parts_for(rows), step));
        let parts = parts.map(|parts| parts.iter().map(|part| part.end - part.start).collect()).collect();
        PreparedQuery::new(self.home_of(query.table())?, table, query, types, parts, false)
    }

    /// As [`Session::query`]. A drive that lacks the table's keys gets them from the table's own drive, through the host.
    pub fn query(
        &mut self,
        query: &PreparedQuery,
        key: Option<&Encryptor>,
        values: &[(&str, Cell)],
    ) -> Result<PoolOutcome<CompressedTable>, Error> {
        let (table, arguments) = (query.table(), query.encrypt(key, values)?);
        let owner = &table.layout.owner;
        query.check_current(self.home_of(&table.name)?)?;
        let is_shared =
            self.members.iter().all(|member| member.session.has_table_keys(owner).unwrap_or(false));
        let copy = (!is_shared).then(|| self.home_of(&table.name)?.read_table_keys(owner)).transpose()?;
        let mut whole: Option<PoolOutcome<u8>> = None;
        let answer = query.run(&arguments, |program, plan, places, parts| {
            let read = |place: &Place<'_>| match *place {
                Place::Host(bytes) => Ok(bytes.to_vec()),
                Place::Stored(blob) => {
                    Ok(self.home_of(&table.name)?.store().read(blob, Transfer::ordinary())?.0)
                }
            };
            let columns = places.iter().map(read).collect::<Result<Vec<_>, Error>>()?;
            let setup = Setup::Table(owner, copy.as_ref(), self.key_lifetime);
            let mut outcome = self.run(&Work::new(
                program,
                setup,
                plan,
                columns.iter().map(Vec::as_slice).collect(),
                parts,
            ))?;
            let result = std::mem::take(&mut outcome.table.results);
            match &mut whole {
                Some(whole) => {
                    whole.add(outcome, places.iter().any(|place| matches!(place, Place::Stored(_))))
                }
                None => whole = Some(outcome),
            }
            Ok(result)
        })?;
        whole.expect("a query has a scan").decode(|_| Ok(vec![answer]))
    }
}

impl PoolOutcome<u8> {
    /// Adds a later run. Its rows count only if they are the table's.
    fn add(&mut self, later: Self, counts_rows: bool) {
        TableOutcome::add_cost(&mut self.table, &later.table);
        self.span_seconds += later.span_seconds;
        for (address, rows) in later.rows.into_iter().filter(|_| counts_rows) {
            match self.rows.iter_mut().find(|(known, _)| *known == address) {
                Some((_, sum)) => *sum += rows,
                None => self.rows.push((address, rows)),
            }
        }
    }
}
