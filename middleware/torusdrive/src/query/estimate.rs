//! What a query would take.

use torusdrive_protocol::Instruction;
use torusdrive_sql::Step;
use torusdrive_store::serial_of;

use super::rows_of_totals;
use crate::{Error, PreparedQuery, Session};

/// The cost of a [`PreparedQuery`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct QueryEstimate {
    /// All bootstraps, with one for each block that is unpacked.
    pub bootstraps: u64,
    /// Those that unpack.
    pub unpacked: u64,
    /// The longest chain of bootstraps that wait for one another. Scans count one after another.
    pub layers: u64,
    /// The scans.
    pub scans: u64,
    /// log2 of a bound on the chance that noise changes the answer.
    pub log2_failure: f64,
    /// The XXH64 of all instructions and tables that the drive gets.
    pub digest: u64,
}

impl PreparedQuery {
    /// Its cost on any board.
    pub fn estimate(&self) -> Result<QueryEstimate, Error> {
        let (mut estimate, mut failure) = (QueryEstimate::default(), 0.0);
        for (step, rows) in self.scans() {
            let (plan, compiled) = (self.plan(step, rows)?, &step.compiled);
            let unpacked = plan
                .executed(rows)
                .filter(|(one, _)| matches!(one, Instruction::Unpack(..)))
                .map(|(_, times)| times)
                .sum::<u64>();
            estimate.bootstraps += plan.bootstraps(rows);
            estimate.unpacked += unpacked;
            estimate.layers += plan.layers();
            estimate.scans += 1;
            // tfhe-rs states at most 2^-128 for a block that is packed and unpacked.
            failure += compiled.log2_failure(rows).exp2() + unpacked as f64 * 2f64.powi(-128);
            let code = [
                &estimate.digest.to_le_bytes()[..],
                &Instruction::encode_all(&plan.code),
                &compiled.program().tables().concat(),
            ];
            estimate.digest = serial_of(&code.concat());
        }
        let answer = &self.compiled.answer;
        let packed =
            answer.rows as f64 * answer.fields().iter().map(|field| field.ty.samples()).sum::<usize>() as f64;
        Ok(QueryEstimate { log2_failure: (failure + packed * 2f64.powi(-128)).log2(), ..estimate })
    }

    /// Each scan's step and rows.
    fn scans(&self) -> impl Iterator<Item = (&Step, u64)> {
        let scans = self
            .compiled
            .scans
            .iter()
            .flat_map(|step| self.parts.iter().flatten().map(move |&rows| (step, rows)));
        scans.chain(
            self.compiled.joins.iter().chain(&self.compiled.last).map(|step| (step, rows_of_totals(step))),
        )
    }
}

impl Session {
    /// The device time of a query's scans, one after another on this board. It needs no keys.
    pub fn estimate_query(&self, query: &PreparedQuery) -> Result<f64, Error> {
        let seconds = |(step, rows): (&Step, u64)| {
            Ok(self.estimate_plan(step.compiled.program(), query.plan(step, rows)?)?.device_seconds)
        };
        query.scans().map(seconds).sum()
    }
}
