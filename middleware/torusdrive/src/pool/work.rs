//! A run that is cut into parts.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use torusdrive_crypto::{EvaluationKey, TableOwner};
use torusdrive_program::{Plan, Program};

use super::shares;
use crate::job::Place;
use crate::session::KeyCopy;
use crate::{Error, KeyLifetime};

/// What a drive needs before its first part.
#[derive(Clone, Copy)]
pub(super) enum Setup<'a> {
    Key(&'a EvaluationKey, KeyLifetime),
    /// A table's keys, with a copy of them unless every drive has them.
    Table(&'a TableOwner, Option<&'a KeyCopy>, KeyLifetime),
    /// A ring program's inputs, from the lowest register.
    Registers(&'a [&'a [u64]]),
}

pub(super) struct Work<'a> {
    pub program: &'a Program,
    pub setup: Setup<'a>,
    /// For all the rows.
    pub plan: Plan,
    columns: Vec<&'a [u8]>,
    pub parts: Vec<Range<u64>>,
    done: AtomicU64,
}

impl<'a> Work<'a> {
    /// The columns must be those of the plan.
    pub fn new(
        program: &'a Program,
        setup: Setup<'a>,
        plan: Plan,
        columns: Vec<&'a [u8]>,
        parts: u64,
    ) -> Self {
        Self {
            program,
            setup,
            parts: shares::cut(plan.rows, parts, plan.row_step()),
            plan,
            columns,
            done: AtomicU64::new(0),
        }
    }

    pub fn plan_of(&self, part: usize) -> Result<Plan, Error> {
        let rows = self.parts[part].end - self.parts[part].start;
        Ok(match self.setup {
            _ if rows == self.plan.rows => self.plan.clone(),
            Setup::Key(..) if self.program.runs_on_registers() => self.program.plan(rows)?,
            Setup::Key(..) | Setup::Table(..) => self.plan.with_rows(rows),
            Setup::Registers(_) => self.program.plan_scan(rows)?,
        })
    }

    pub fn columns_of(&self, part: usize) -> Vec<Place<'a>> {
        let cut = |(column, bytes): (&&'a [u8], Range<u64>)| {
            Place::Host(&column[bytes.start as usize..bytes.end as usize])
        };
        self.columns.iter().zip(self.plan.column_parts(self.parts[part].clone())).map(cut).collect()
    }

    /// Counts a finished part, and gives how many there are now.
    pub fn finish_part(&self) -> u64 {
        self.done.fetch_add(1, Ordering::Relaxed) + 1
    }
}
