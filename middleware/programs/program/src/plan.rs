//! A run of a program as a drive sees it, in the same terms for every scheme.

use std::iter;
use std::ops::Range;

use torusdrive_crypto::Type;
use torusdrive_protocol::{Capabilities, Cycles, DataId, Instruction, Prices, Torus};

use crate::ring::{Basis, Shape};
use crate::stretch::{self, Stretch};
use crate::{Error, Packing, Program, Scheme, layers, pieces, single_rows};

/// The instructions, the columns and the result of a run. Where a method takes a number of rows, it answers for a run
/// on so many of the plan's rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The contents of the program register.
    pub code: Vec<Instruction>,
    /// Whether the code fetches from columns. If it does not, all its inputs are in registers.
    pub scans: bool,
    /// The rows in each column. Columns that a ring program does not take row by row count as one row.
    pub rows: u64,
    /// Whether runs on parts of the rows give the same result, one part after another.
    pub splits: bool,
    /// The samples in one row of each column.
    row_samples: Vec<u64>,
    /// Whether each column has one row that is used for all. It may be empty if none has.
    single: Vec<bool>,
    packing: Option<Packing>,
    sample_bytes: u64,
    /// In a ring program, what each instruction writes or emits.
    shapes: Vec<Option<Shape>>,
    stretches: Vec<Stretch>,
}

impl Program {
    /// Whether it can run on one row without a scan. A TFHE program can if it is of the platform paper's kind: from
    /// single samples to one.
    pub fn runs_on_registers(&self) -> bool {
        match self.scheme {
            Scheme::Tfhe(_) => {
                self.folds.is_none() && matches!(self.outputs(), [one] if matches!(one.ty, Type::Real(_)))
            }
            Scheme::Ring(_) => self.columns() == 0,
        }
    }

    /// Whether any input of one row can be used for every row, without being [marked](crate::Input::is_single).
    /// Its noise is then the same in each, while the bounds of a
    /// sum over rows, and of all real numbers, take the rows' noise to be independent.
    pub fn takes_single_rows(&self) -> bool {
        self.folds.is_none() && matches!(self.scheme, Scheme::Tfhe(key_set) if key_set.torus == Torus::Bits64)
    }

    /// The contents of the program register. For a scan, a plain program runs on each row, and column `i` holds its
    /// input `i`. Any other program is as it is.
    pub fn code(&self, scans: bool) -> Vec<Instruction> {
        let (mut code, row) = (self.scheme.preamble(), self.row_fetches(scans));
        let Some(first) = row.first().and_then(|fetch| fetch.writes().next()) else {
            code.extend(&self.instructions);
            return code;
        };
        code.push(Instruction::While(0, self.input_samples()[0] as u32));
        code.extend(row);
        code.extend(self.instructions.iter().filter_map(|&instruction| match instruction {
            Instruction::Return(sample) => Some(Instruction::Emit(sample)),
            Instruction::Stop => None,
            other => Some(other),
        }));
        // The next row's fetch overwrites this register.
        let depth = self.instructions.iter().map(|one| one.opcode().definition().stack).sum();
        code.extend((0..depth).map(|_: i64| Instruction::Pop(first)));
        code.extend([Instruction::End, Instruction::Stop]);
        code
    }

    /// The plan for so many rows that the host has. One row needs no scan if the program
    /// [runs on registers](Program::runs_on_registers).
    pub fn plan(&self, rows: u64) -> Result<Plan, Error> {
        if rows == 1 && self.runs_on_registers() { Ok(self.plan_of(false)) } else { self.plan_scan(rows) }
    }

    /// The plan for a scan of so many rows. A ring program's row is what one pass of its loops fetches.
    pub fn plan_scan(&self, rows: u64) -> Result<Plan, Error> {
        if let Scheme::Tfhe(_) = self.scheme {
            return Ok(Plan { rows, ..self.plan_of(true) });
        }
        let (stretches, count) = (stretch::stretches(&self.code(true)), self.scanned_columns());
        if rows != 1 && stretches.iter().all(|stretch| stretch.condition.is_none()) {
            return Err(Error::Invalid(format!("repeats nothing, so it runs on one row, not {rows}")));
        }
        if count > Self::MAX_OPERANDS {
            return Err(Error::Invalid(format!(
                "has {count} columns, and a run at most {}",
                Self::MAX_OPERANDS
            )));
        }
        let mut columns = vec![0u64; count];
        for stretch in stretches {
            let passes = if stretch.condition.is_some() { rows } else { 1 };
            for (column, samples) in stretch.fetches {
                let length = &mut columns[column as usize];
                *length = length.saturating_add(samples.saturating_mul(passes));
            }
        }
        self.plan_columns(&columns)
    }

    /// The plan of a ring program over columns of so many residues. A plain program takes either no columns, and runs
    /// on its registers, or one column for each input.
    pub fn plan_columns(&self, columns: &[u64]) -> Result<Plan, Error> {
        self.tower()?;
        if columns.is_empty() && self.runs_on_registers() {
            return Ok(self.plan_of(false));
        }
        if columns.len() != self.scanned_columns() {
            return Err(Error::Invalid(format!(
                "takes {} columns, not {}",
                self.scanned_columns(),
                columns.len()
            )));
        }
        let plan = self.plan_of(true);
        let row_samples: Vec<_> = stretch::row_loop(&plan.code, &plan.stretches)
            .map_or(Vec::new(), |row_loop| row_loop.fetches.values().copied().collect());
        let rows = row_samples.first().map_or(0, |samples| columns[0] / samples);
        if row_samples.iter().map(|samples| samples.saturating_mul(rows)).eq(columns.iter().copied()) {
            return Ok(Plan { rows, row_samples, splits: true, ..plan });
        }
        if self.runs_on_registers() {
            return Err(Error::Invalid(format!(
                "takes rows of {row_samples:?} residues from its columns, which have {columns:?}; all need the same \
                 number of whole rows"
            )));
        }
        match stretch::overrun(&plan.code, &plan.stretches, columns, 1) {
            Some(place) => Err(Error::Instruction {
                number: place + 1 - self.scheme.preamble().len(),
                instruction: plan.code[place],
                reason: format!(
                    "goes past the end of its column, since the columns have {columns:?} residues"
                ),
            }),
            None => Ok(Plan { row_samples: columns.to_vec(), splits: false, ..plan }),
        }
    }

    /// The plan for one row. A ring program's has no columns yet.
    fn plan_of(&self, scans: bool) -> Plan {
        let (code, mut shapes) = (self.code(scans), Vec::new());
        if let Scheme::Ring(tower) = &self.scheme {
            shapes.resize(tower.moduli().len(), None);
            if !self.row_fetches(scans).is_empty() {
                shapes.push(None);
                shapes.extend(self.ring_inputs.values().map(|&residues| Some(tower.shape(residues))));
            }
            shapes.extend(&self.shapes);
        }
        Plan {
            scans,
            rows: 1,
            splits: self.folds.is_none(),
            row_samples: self.inputs.iter().map(|input| input.ty.samples() as u64).collect(),
            single: self.folds.iter().flat_map(|_| &self.inputs).map(|input| input.is_single).collect(),
            packing: None,
            sample_bytes: self.scheme.sample_bytes(),
            shapes,
            stretches: stretch::stretches(&code),
            code,
        }
    }

    fn scanned_columns(&self) -> usize {
        match self.columns() {
            0 => self.input_samples().len(),
            own => own,
        }
    }

    fn input_samples(&self) -> Vec<usize> {
        self.inputs.iter().map(|input| input.ty.samples()).chain(self.ring_inputs.values().copied()).collect()
    }

    /// The instructions that put one row into a plain program's registers, if it needs them.
    fn row_fetches(&self, scans: bool) -> Vec<Instruction> {
        if !scans || self.columns() > 0 {
            return Vec::new();
        }
        let samples = (0..).zip(&self.inputs).flat_map(|(column, input)| {
            input.registers().map(move |register| Instruction::Fetch(register, column))
        });
        let polynomials = (0..).zip(&self.ring_inputs).map(|(column, (&to, &residues))| {
            Instruction::RFetch { to, column, basis: Basis::first(residues).0 }
        });
        samples.chain(polynomials).collect()
    }
}

impl Plan {
    /// The same with code that [fits](Program::fit) a board.
    pub fn on(self, board: &Capabilities, program: &Program) -> Self {
        let code = program.fit(self.code, board);
        Self { stretches: stretch::stretches(&code), code, ..self }
    }

    /// The same for a scan in which these columns have one row, which is used for every row.
    pub fn with_single_rows(self, program: &Program, single: Vec<bool>) -> Result<Self, Error> {
        let other =
            single.iter().position(|single| !single).filter(|_| self.rows > 1 && single.contains(&true));
        let Some(other) = other.filter(|_| single != self.single) else { return Ok(self) };
        if !program.takes_single_rows() || single.len() != self.row_samples.len() {
            return Err(Error::Invalid("needs the same number of rows in each of its inputs".into()));
        }
        let code =
            single_rows::fetch_once(&self.code, &single, (other as u32, self.row_samples[other] as u32));
        Ok(Self { stretches: stretch::stretches(&code), code, single, ..self })
    }

    /// Whether each column has one row that is used for all. It may be empty if none has.
    pub fn single_rows(&self) -> &[bool] {
        &self.single
    }

    /// The same for a TFHE scan, some of whose data are compressed. It comes after [`Plan::with_single_rows`].
    pub fn with_packing(self, packing: Packing) -> Self {
        let code = packing.apply(&self.code, self.row_samples.iter().map(|samples| samples * self.rows));
        Self { stretches: stretch::stretches(&code), code, packing: Some(packing), ..self }
    }

    /// Which of its data are compressed, if any are.
    pub fn packing(&self) -> Option<&Packing> {
        self.packing.as_ref()
    }

    /// A part of its rows must start at a multiple of this, where a pack starts.
    pub fn row_step(&self) -> u64 {
        self.packing.as_ref().map_or(1, |packing| packing.key_set.pack_samples())
    }

    /// The same for another number of rows, if it is a TFHE scan.
    pub fn with_rows(&self, rows: u64) -> Self {
        let counted = |&instruction| match instruction {
            Instruction::Packed(column, _) => {
                Instruction::Packed(column, self.row_samples[column as usize] * rows)
            }
            other => other,
        };
        Self { rows, code: self.code.iter().map(counted).collect(), ..self.clone() }
    }

    /// Scans that together do this one's work, and whose code has at most so many bytes. Each after the first has the
    /// result of the one before as its only column. Only a TFHE scan can be cut.
    pub fn cut(&self, bytes: usize) -> Option<Vec<Self>> {
        let is_row_by_row = self
            .passes(self.rows)
            .all(|(stretch, passes)| stretch.condition.is_none() || passes == self.rows);
        let pieces = match self.splits {
            _ if !self.scans || !self.shapes.is_empty() => None,
            true => pieces::cut(&self.code, bytes),
            false => pieces::cut_fold(&self.code, bytes, is_row_by_row),
        }?;
        let plan = |pieces::Piece { code, taken, runs_once }| {
            let (row_samples, single) = match taken {
                Some(samples) => (vec![samples], vec![runs_once]),
                None => (self.row_samples.clone(), self.single.clone()),
            };
            let packing = self.packing.clone().map(|packing| Packing {
                columns: if taken.is_some() { vec![false] } else { packing.columns },
                result: code.iter().any(|one| matches!(one, Instruction::Pack(_))),
                ..packing
            });
            let stretches = stretch::stretches(&code);
            Self { stretches, code, row_samples, single, packing, shapes: Vec::new(), ..*self }
        };
        Some(pieces.into_iter().map(plan).collect())
    }

    /// The bytes in each column. A TFHE program that does not scan has each input here, as a column of one row.
    pub fn column_bytes(&self, rows: u64) -> impl Iterator<Item = u64> {
        self.column_parts(0..rows).map(|part| part.end)
    }

    /// Where each column has the bytes of these rows.
    pub fn column_parts(&self, rows: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        self.row_samples.iter().enumerate().map(move |(column, samples)| {
            let rows = if self.single.get(column) == Some(&true) { 0..1 } else { rows.clone() };
            let packing = self.packing.as_ref().filter(|packing| packing.columns[column]);
            let bytes = |rows: u64| match (packing, samples.saturating_mul(rows)) {
                (Some(packing), samples) => packing.key_set.packed_bytes(samples),
                (None, samples) => samples.saturating_mul(self.sample_bytes),
            };
            bytes(rows.start)..bytes(rows.end)
        })
    }

    /// The bytes of the result.
    pub fn result_bytes(&self, rows: u64) -> u64 {
        let emitted = self.executed(rows).enumerate().filter(|(_, (instruction, _))| instruction.emits());
        if let Some(packing) = self.packing.as_ref().filter(|packing| packing.result) {
            return packing
                .key_set
                .packed_bytes(emitted.map(|(_, (_, times))| times).fold(0, u64::saturating_add));
        }
        emitted
            .map(|(place, (_, times))| times.saturating_mul(self.bytes_at(place)))
            .fold(0, u64::saturating_add)
    }

    /// Each register that an instruction writes, with the bytes that it gets.
    pub fn written(&self) -> impl Iterator<Item = (DataId, u64)> {
        self.code.iter().enumerate().flat_map(move |(place, instruction)| {
            instruction.writes().map(move |register| (register, self.bytes_at(place)))
        })
    }

    /// Each instruction of the code, with how often it runs. A `while` runs once more than its loop does.
    pub fn executed(&self, rows: u64) -> impl Iterator<Item = (Instruction, u64)> {
        self.passes(rows).flat_map(|(stretch, passes)| {
            self.code[stretch.span.clone()].iter().map(move |&instruction| {
                (instruction, passes.saturating_add(matches!(instruction, Instruction::While(..)).into()))
            })
        })
    }

    /// The bootstraps that run, with the circuit bootstraps.
    pub fn bootstraps(&self, rows: u64) -> u64 {
        let counted =
            self.executed(rows).filter(|(instruction, _)| instruction.opcode().definition().bootstraps);
        counted.map(|(_, times)| times).fold(0, u64::saturating_add)
    }

    /// The longest chain of bootstraps that wait for one another. A fold's passes count one after another.
    pub fn layers(&self) -> u64 {
        self.rounds(self.rows, u64::MAX)
    }

    /// The cycles of the instructions, on a board that runs `batch` bootstraps in the time of one. `prices` has the
    /// instruction in each place of the code. With a batch it is an estimate, which takes one layer after another.
    pub fn cycles(&self, rows: u64, batch: u32, prices: &Prices, places: impl Iterator<Item = usize>) -> f64 {
        let (mut bootstrapping, mut others) = (0.0, 0.0);
        for ((instruction, times), place) in self.executed(rows).zip(places) {
            let sum =
                if instruction.opcode().definition().bootstraps { &mut bootstrapping } else { &mut others };
            *sum += times as f64 * prices.of(place, &instruction).0 as f64;
        }
        let count = self.bootstraps(rows);
        if count == 0 || (batch == 1 && prices.batch.is_none()) {
            return bootstrapping + others;
        }
        // A bootstrap that shares its time still takes the firmware's, which is about that of a move.
        let firmware = prices.of(0, &Instruction::Move(DataId(0), DataId(0))).0 as f64;
        let (lone, rounds) = (bootstrapping / count as f64, self.rounds(rows, batch.into()) as f64);
        let Some(Cycles(each)) = prices.batch else {
            return rounds * lone + (count as f64 - rounds) * firmware + others;
        };
        // The firmware works while the batches do.
        let streaming = (rounds * each as f64).max(others + count as f64 * firmware);
        streaming + self.drains(rows, batch) as f64 * (lone - each as f64).max(0.0)
    }

    /// The turns that a run takes in a pipeline of batches: one for each batch, and one more whenever it must drain. This
    /// ranks programs for a board that gives no prices.
    pub fn turns(&self, rows: u64, batch: u32) -> u64 {
        self.rounds(rows, batch.into()).saturating_add(self.drains(rows, batch))
    }

    /// Each layer waits for the one before to end, unless other rows fill the pipeline meanwhile.
    fn drains(&self, rows: u64, batch: u32) -> u64 {
        const STAGES: u64 = 4;
        if self.splits && rows >= STAGES * u64::from(batch) { 1 } else { self.rounds(rows, u64::MAX) }
    }

    /// How many batches of up to so many bootstraps a run takes.
    fn rounds(&self, rows: u64, batch: u64) -> u64 {
        let of_stretch = |(stretch, passes): (&Stretch, u64)| {
            let (together, in_turn) = if self.splits { (passes, 1) } else { (1, passes) };
            let widths = layers::widths(&self.code[stretch.span.clone()]).into_iter();
            widths
                .map(|width| width.saturating_mul(together).div_ceil(batch))
                .fold(0, u64::saturating_add)
                .saturating_mul(in_turn)
        };
        self.passes(rows).map(of_stretch).fold(0, u64::saturating_add)
    }

    /// The shapes of the polynomials that a ring program emits, in order.
    pub fn emitted(&self) -> impl Iterator<Item = Shape> {
        self.shapes_where(Instruction::emits)
    }

    /// The shapes of the polynomials that a ring program takes from this column, in order.
    pub fn fetched(&self, column: u32) -> impl Iterator<Item = Shape> {
        self.shapes_where(move |instruction| instruction.fetches() == Some(column))
    }

    fn shapes_where(&self, wanted: impl Fn(&Instruction) -> bool) -> impl Iterator<Item = Shape> {
        self.passes(self.rows).flat_map(move |(stretch, passes)| {
            let places = stretch.span.clone().filter(|&place| wanted(&self.code[place]));
            let shapes: Vec<_> = places.filter_map(|place| self.shape_at(place)).collect();
            let passes = if shapes.is_empty() { 0 } else { passes as usize };
            iter::repeat_n(shapes, passes).flatten()
        })
    }

    fn passes(&self, rows: u64) -> impl Iterator<Item = (&Stretch, u64)> {
        let passes = stretch::passes(&self.stretches, &self.row_samples, rows);
        self.stretches.iter().zip(passes.map(|(passes, _)| passes))
    }

    fn shape_at(&self, place: usize) -> Option<Shape> {
        self.shapes.get(place).copied().flatten()
    }

    fn bytes_at(&self, place: usize) -> u64 {
        self.shape_at(place).map_or(self.sample_bytes, Shape::bytes)
    }
}
