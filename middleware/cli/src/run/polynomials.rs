//! A ring program's run, on text files of polynomials and on stored columns.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde_json::{Value, json};
use torusdrive::protocol::KeyTag;
use torusdrive::ring::{Numbers, Polynomial, Tower};
use torusdrive::store::BlobId;
use torusdrive::{Error, Network, Program, RingSource, Rings, Session, TableOutcome};
use torusdrive_table::read_text;

use super::inputs::STORED;
use crate::compute::Computed;
use crate::device::WritableDevice;
use crate::drives::{Drives, Spread};
use crate::program_file::board_for;

/// One argument, as it is read.
enum Argument {
    Text(PathBuf, Numbers),
    Stored { blob: BlobId, residues: u64 },
}

/// A column whose numbers are reduced by their moduli.
enum Column {
    Host(Vec<u64>),
    Stored(BlobId),
}

/// A ring program with inputs that suit it.
pub struct RingRun<'a> {
    program: &'a Program,
    tower: &'a Tower,
    device: &'a WritableDevice,
    /// The program's inputs from the lowest register, unless they are columns.
    registers: Vec<Vec<u64>>,
    columns: Vec<Column>,
    /// There is one already if some columns are stored.
    session: Option<Session>,
}

impl<'a> RingRun<'a> {
    /// A mistake in the files shows before a drive is started, unless the drive has some of the columns.
    pub fn new(
        path: &Path,
        program: &'a Program,
        arguments: &[PathBuf],
        device: &'a WritableDevice,
    ) -> anyhow::Result<Self> {
        let (inputs, columns) = (program.ring_inputs(), program.columns());
        let then = if columns == 0 { String::new() } else { format!(" and then {columns} columns") };
        ensure!(
            arguments.len() == inputs.len() + columns,
            "{} takes {} inputs{then}, not {}",
            path.display(),
            inputs.len(),
            arguments.len()
        );
        device.device.check_spares(path, "the program")?;
        let (registers, columns, session) = Default::default();
        let mut run = Self { program, tower: program.tower()?, device, registers, columns, session };
        let mut arguments = arguments.iter().map(|one| run.read(one)).collect::<anyhow::Result<Vec<_>>>()?;

        let has_several_rows = |(argument, &residues): (&Argument, &usize)| match argument {
            Argument::Text(_, numbers) => {
                numbers.residues() > residues && numbers.residues().is_multiple_of(residues)
            }
            Argument::Stored { .. } => true,
        };
        let inputs_are_columns =
            program.runs_on_registers() && arguments.iter().zip(inputs.values()).any(has_several_rows);
        let columns = arguments.split_off(if inputs_are_columns { 0 } else { inputs.len() });
        for (argument, &residues) in arguments.iter().zip(inputs.values()) {
            run.registers.push(register(run.tower, argument, residues)?);
        }
        run.columns = reduce_columns(program, &columns)?;
        Ok(run)
    }

    /// Gives all that the program emits. A pool shares out the rows, unless some columns are stored.
    pub fn compute(mut self, network: Network, explain: bool) -> anyhow::Result<Computed<Polynomial>> {
        let drives = match self.session.take() {
            Some(session) => Drives::One(session),
            None => Drives::open(self.device.options_on(board_for(self.tower))?, network)?,
        };
        let mut pool = match drives {
            Drives::One(session) => {
                return self.on(session, explain, |rings, columns| rings.scan(self.program, columns));
            }
            Drives::Pool(pool) => pool,
        };
        let registers: Vec<_> = self.registers.iter().map(Vec::as_slice).collect();
        let columns = self.columns.iter().filter_map(|column| match column {
            Column::Host(words) => Some(words.as_slice()),
            Column::Stored(_) => None,
        });
        let outcome = pool.run_polynomials(self.program, &registers, &Vec::from_iter(columns))?;
        let spread = Some(Spread::new(&pool, &outcome));
        Ok(Computed {
            outcome: outcome.table,
            board: outcome.board,
            key_set: None,
            layers: 0,
            explain,
            spread,
        })
    }

    /// Leaves all that the program emits on the drive, as one column.
    pub fn store(mut self, name: &str, replace: bool, explain: bool) -> anyhow::Result<Computed<BlobId>> {
        let session = self.take_session()?;
        if session.ring_column(name).is_ok() {
            ensure!(replace, "there is a column named {name} already; give --replace or another name");
        } else {
            ensure!(
                session.store().find(name)?.is_none() && session.column(name).is_err(),
                "a blob or a TFHE column is named {name} already; give another name"
            );
        }
        self.on(session, explain, |rings, columns| rings.scan_into(self.program, columns, name))
    }

    fn on<C>(
        &self,
        mut session: Session,
        explain: bool,
        work: impl FnOnce(&mut Rings<'_>, &[RingSource<'_>]) -> Result<TableOutcome<C>, Error>,
    ) -> anyhow::Result<Computed<C>> {
        let board = session.drive().capabilities().clone();
        let mut rings = session.rings(self.tower, KeyTag(0))?;
        rings.set_inputs(self.program, &self.registers)?;
        let sources = self.columns.iter().map(|column| match column {
            Column::Host(words) => RingSource::Host(words),
            Column::Stored(blob) => RingSource::Stored(*blob),
        });
        let outcome = work(&mut rings, &Vec::from_iter(sources))?;
        Ok(Computed { outcome, board, key_set: None, layers: 0, explain, spread: None })
    }

    /// A file that exists is that file, whatever is in its name.
    fn read(&mut self, argument: &Path) -> anyhow::Result<Argument> {
        if let Some(name) =
            argument.to_str().filter(|_| !argument.exists()).and_then(|text| text.strip_prefix(STORED))
        {
            self.device.device.require_image_exists()?;
            let session = self.take_session()?;
            let blob = self.session.insert(session).ring_column(name)?;
            let (each, size) = (self.program.scheme().sample_bytes(), self.tower.size());
            ensure!(
                blob.size.is_multiple_of(each),
                "the column {name} has a smaller N than the program's {size}"
            );
            return Ok(Argument::Stored { blob: blob.id, residues: blob.size / each });
        }
        self.device.device.check_spares(argument, "an input")?;
        let numbers = Numbers::parse(read_text(argument)?, self.tower.size());
        Ok(Argument::Text(argument.to_owned(), numbers.with_context(|| argument.display().to_string())?))
    }

    fn take_session(&mut self) -> anyhow::Result<Session> {
        self.session.take().map_or_else(|| self.device.session_on(board_for(self.tower)), Ok)
    }
}

fn register(tower: &Tower, argument: &Argument, residues: usize) -> anyhow::Result<Vec<u64>> {
    let Argument::Text(path, numbers) = argument else {
        bail!(
            "this program has columns of its own, so its inputs must be files, and come before the columns"
        );
    };
    let (file, found) = (path.display(), numbers.residues());
    ensure!(found == residues, "{file} has numbers for {found} moduli, but its input has {residues}");
    numbers.reduce(tower.moduli_of(tower.shape(residues))).with_context(|| file.to_string())
}

/// A residue's modulus is the one with which the program fetches it, so every residue of a text must be fetched.
fn reduce_columns(program: &Program, columns: &[Argument]) -> anyhow::Result<Vec<Column>> {
    let lengths = columns.iter().map(|column| match column {
        Argument::Text(_, numbers) => numbers.residues() as u64,
        Argument::Stored { residues, .. } => *residues,
    });
    let (tower, plan) = (program.tower()?, program.plan_columns(&Vec::from_iter(lengths))?);
    let reduce = |(number, column): (u32, &Argument)| match column {
        Argument::Stored { blob, .. } => Ok(Column::Stored(*blob)),
        Argument::Text(path, numbers) => {
            let moduli: Vec<_> = plan.fetched(number).flat_map(|shape| tower.moduli_of(shape)).collect();
            let (file, found, fetched) = (path.display(), numbers.residues(), moduli.len());
            ensure!(
                found == fetched,
                "{file} has {found} residues, but the program would fetch only {fetched} of them"
            );
            Ok(Column::Host(numbers.reduce(moduli.into_iter()).with_context(|| file.to_string())?))
        }
    };
    (0..).zip(columns).map(reduce).collect()
}

/// A line for each residue, and a blank one between polynomials. An input file may have this form.
pub fn as_text(results: &[Polynomial]) -> String {
    results.iter().map(Polynomial::to_string).collect::<Vec<_>>().join("\n\n")
}

pub fn as_json(results: &[Polynomial]) -> Value {
    results.iter().map(|result| json!(result.residues().collect::<Vec<_>>())).collect()
}
