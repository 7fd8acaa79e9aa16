//! Runs a TFHE program over typed columns.

use std::ops::Range;

use torusdrive_crypto::{Column, ColumnInfo};
use torusdrive_protocol::{DataId, Instruction};
use torusdrive_store::BlobId;

use super::Place;
use super::parts::{Part, SPLIT};
use super::sources::Checked;
use crate::requirements::total;
use crate::session::Replacement;
use crate::{Error, Job, Source, StoredColumn, TableOutcome};

impl Job<'_> {
    /// Runs a plain program on each row of these columns, one for each input, or a fold over all their rows. Some programs
    /// [take a column of one row](crate::Program::takes_single_rows) for every row.
    ///
    /// That is one scan, or for a plain program as many as the board's limits call for. One row of a program that
    /// [`Job::run`] takes is one Compute-on-Read, which needs only the platform paper's instructions.
    pub fn run_columns(&mut self, columns: &[Column]) -> Result<TableOutcome, Error> {
        self.scan(&columns.iter().map(Source::Host).collect::<Vec<_>>())
    }

    /// As [`Job::run_columns`], where any input may be a stored column, of which nothing crosses to the host.
    /// Stored columns must fit one scan.
    pub fn scan(&mut self, sources: &[Source<'_>]) -> Result<TableOutcome, Error> {
        let Checked { places, rows, single, results } = self.check_sources(sources)?;
        let on_host = places.iter().all(|place| matches!(place, Place::Host(_)));
        let plan = if on_host { self.program.plan(rows) } else { self.program.plan_scan(rows) }?;
        self.discard_samples()?;
        self.result = results.first().cloned();
        self.compute(plan.with_single_rows(&self.program, single)?, &places)?
            .decode(|result| columns_of(results, result))
    }

    /// As [`Job::scan`], but the results stay on the drive, as stored columns of these names. They replace others of
    /// those names, inputs too, all together or not at all. With several outputs, a further scan for each picks it out.
    ///
    /// # Example
    ///
    /// This updates a stored column, without moving it to the host.
    ///
    /// ```
    /// use torusdrive::{Circuit, Options, Parameters, Plain, Session, Source, Type};
    /// # let folder = tempfile::tempdir()?;
    /// # let (secret, evaluation) = torusdrive::KeyFolder::new(folder.path()).generate(Parameters::TFHE_RS_SMALL, false, |_, _| ())?;
    ///
    /// let mut session = Session::open(&Options::default())?;
    /// session.store_column("age", &secret.encrypt_column(Type::Uint(8), &[17, 45].map(Plain::Integer))?)?;
    ///
    /// let circuit = Circuit::new();
    /// circuit.output("next", circuit.input("age", Type::Uint(8)) + 1u8);
    /// let compiled = circuit.compile(Parameters::TFHE_RS_SMALL)?;
    ///
    /// let keys = session.load_keys(&evaluation, |_, _| ())?;
    /// session.job(keys, compiled.program())?.scan_into(&[Source::Stored("age")], &["age"])?;
    /// assert_eq!(secret.decrypt_column(&session.read_column("age")?)?, [18, 46].map(Plain::Integer));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn scan_into(
        &mut self,
        sources: &[Source<'_>],
        names: &[&str],
    ) -> Result<TableOutcome<StoredColumn>, Error> {
        let outputs = self.program.outputs().len();
        if names.len() != outputs {
            return Err(Error::OutputCount { expected: outputs, found: names.len() });
        }
        StoredColumn::check_names(names)?;
        let Checked { places, rows, single, results } = self.check_sources(sources)?;
        let (mut outcome, plan) =
            (TableOutcome::default(), self.program.plan_scan(rows)?.with_single_rows(&self.program, single)?);
        let (code, inputs) = self.stage_whole(&mut outcome, plan, &places)?;

        let mut made = Replacement::new(self.store);
        match (names, &results[..]) {
            ([name], [info]) => {
                made.add(name, info, |blob| self.scan_once(&mut outcome, code, &inputs, blob))?
            }
            _ => self.scan_and_split(&mut outcome, (code, &inputs), names, &results, &mut made)?,
        }
        self.discard_samples()?;
        outcome.results = made.commit()?;
        Ok(outcome)
    }

    /// A scan's result has each row's outputs side by side, and a column is one output's rows.
    fn scan_and_split<C>(
        &mut self,
        outcome: &mut TableOutcome<C>,
        (code, inputs): (DataId, &[BlobId]),
        names: &[&str],
        results: &[ColumnInfo],
        made: &mut Replacement<'_>,
    ) -> Result<(), Error> {
        // Finding the drive full afterwards would waste the whole computation.
        let bytes = total(results.iter().map(ColumnInfo::bytes));
        made.blobs.check_room(results.iter().map(ColumnInfo::bytes).chain([bytes]))?;
        let joined = self.scan_once(outcome, code, inputs, self.scratch(bytes))?;
        self.blobs.push((joined, None));

        let (width, mut start) = (results.iter().map(|info| info.ty.samples()).sum(), 0);
        let first_part = self.blobs.len();
        for (name, info) in names.iter().zip(results) {
            let part = Part::code(self.owner, SPLIT, &picking(start..start + info.ty.samples(), width));
            self.put_register(part.register, &part.bytes, self.intercepted())?;
            made.add(name, info, |blob| self.scan_once(outcome, SPLIT, &[joined], blob))?;
            self.discard_from(first_part)?;
            start += info.ty.samples();
        }
        Ok(())
    }
}

/// A result has each row's outputs side by side. This gives a column for each output.
pub(crate) fn columns_of(outputs: Vec<ColumnInfo>, result: Vec<u8>) -> Result<Vec<Column>, Error> {
    if let [only] = &outputs[..] {
        return Ok(vec![Column::new(only.clone(), result)?]);
    }
    let widths: Vec<_> = outputs.iter().map(|info| info.row_bytes() as usize).collect();
    outputs
        .into_iter()
        .zip(split_rows(&widths, &result))
        .map(|(info, bytes)| Ok(Column::new(info, bytes)?))
        .collect()
}

/// Each output's bytes, from rows that have outputs of these sizes side by side.
pub(crate) fn split_rows(widths: &[usize], rows: &[u8]) -> Vec<Vec<u8>> {
    let (mut start, whole) = (0, widths.iter().sum());
    let column = |width: &usize| {
        start += width;
        Vec::from_iter(rows.chunks_exact(whole).map(|row| &row[start - width..start])).concat()
    };
    widths.iter().map(column).collect()
}

/// The scan that keeps these samples of each `width`.
fn picking(kept: Range<usize>, width: usize) -> Vec<Instruction> {
    use Instruction::{Emit, End, Fetch, Stop, While};
    let mut code = vec![While(0, width as u32)];
    for sample in 0..width {
        code.push(Fetch(DataId(0), 0));
        code.extend(kept.contains(&sample).then_some(Emit(DataId(0))));
    }
    code.extend([End, Stop]);
    code
}
