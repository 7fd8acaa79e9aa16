//! Orders one stage's operations and gives them registers.
//!
//! Bootstraps that do not depend on each other come together, so that a drive can run them in one pass over its keys.
//! For a board that batches, they come a batch at a time, so that it works on one while the next one's arguments are made.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use torusdrive_protocol::{DataId, Instruction};

use super::Code;
use crate::netlist::{Op, Selectors, Stage, TableId, Wire};

pub(super) struct Scheduler<'a> {
    code: &'a mut Code,
    stage: &'a Stage,
    /// The reads of each wire that are still to come.
    reads: Vec<usize>,
    homes: Vec<Option<DataId>>,
    /// Lower registers hold inputs or state, and are only read.
    first_temporary: u32,
    next: u32,
    free: BTreeSet<u32>,
}

impl<'a> Scheduler<'a> {
    pub fn new(code: &'a mut Code, stage: &'a Stage, first_temporary: u32) -> Self {
        let ops = stage.netlist.ops();
        let mut reads = vec![0; ops.len()];
        stage.results.iter().for_each(|wire| reads[wire.0] += 1);
        for index in (0..ops.len()).rev() {
            if reads[index] > 0 {
                ops[index].operands().iter().for_each(|wire| reads[wire.0] += 1);
            }
        }
        let homes = vec![None; ops.len()];
        Self { code, stage, reads, homes, first_temporary, next: first_temporary, free: BTreeSet::new() }
    }

    /// Says where the values are that exist before the stage.
    pub fn bind(&mut self, home: impl Fn(&Op) -> Option<DataId>) {
        self.homes = self.stage.netlist.ops().iter().map(home).collect();
    }

    /// Reads rows from columns of these widths. Unused samples are read too, to get past them.
    pub fn fetch(&mut self, rows: u32, widths: impl Iterator<Item = usize>) {
        let wanted: HashMap<&Op, usize> = self.live().into_iter().map(|(wire, op)| (op, wire.0)).collect();
        for (input, width) in widths.enumerate() {
            for (row, sample) in (0..rows).flat_map(|row| (0..width).map(move |sample| (row, sample))) {
                let register = self.allocate();
                self.emit(Instruction::Fetch(register, input as u32));
                match wanted.get(&Op::Input { input, row, sample }) {
                    Some(&index) => self.homes[index] = Some(register),
                    None => drop(self.free.insert(register.0)),
                }
            }
        }
    }

    /// Emits the stage, and says where its results are.
    pub fn run(&mut self) -> Vec<DataId> {
        let ops = self.stage.netlist.ops();
        let mut depths = vec![0; ops.len()];
        let mut layers = BTreeMap::<usize, Vec<Wire>>::new();
        for (wire, op) in self.live() {
            depths[wire.0] = op.operands().iter().map(|operand| depths[operand.0]).max().unwrap_or(0);
            if matches!(op, Op::Bootstrap(..) | Op::Extract(..) | Op::Lookup(..)) {
                depths[wire.0] += 1;
                layers.entry(depths[wire.0]).or_default().push(wire);
            }
        }
        for layer in layers.values() {
            let (mut bootstraps, mut lookups) = (Vec::new(), Vec::<(&[Selectors], Vec<_>)>::new());
            let mut rotations = BTreeMap::<(Wire, u32), Vec<_>>::new();
            for &wire in layer {
                match &ops[wire.0] {
                    Op::Extract(table, argument, coefficient) => {
                        rotations.entry((*argument, table.0)).or_default().push((wire, *coefficient));
                    }
                    Op::Bootstrap(table, argument) => {
                        let register = self.take(*argument);
                        self.homes[wire.0] = Some(register);
                        bootstraps.push(Instruction::Bootstrap(self.code.table(*table), register));
                        if Some(bootstraps.len()) == self.code.batch {
                            self.code.instructions.append(&mut bootstraps);
                        }
                    }
                    Op::Lookup(table, selectors) => {
                        match lookups.iter_mut().find(|(same, _)| same == selectors) {
                            Some((_, group)) => group.push((*table, wire)),
                            None => lookups.push((selectors, vec![(*table, wire)])),
                        }
                    }
                    _ => {}
                }
            }
            self.code.instructions.extend(bootstraps);
            rotations
                .into_iter()
                .for_each(|((argument, table), group)| self.rotate(TableId(table), argument, &group));
            lookups.into_iter().for_each(|(selectors, group)| self.look_up(selectors, &group));
        }
        self.stage.results.iter().map(|&wire| self.home(wire)).collect()
    }

    /// As `run`, with no result left in a lower register, so that those can then be set in any order.
    pub fn run_to_temporaries(mut self) -> Vec<DataId> {
        let results = self.run().into_iter();
        results.map(|home| if home.0 < self.first_temporary { self.copy(home) } else { home }).collect()
    }

    fn live(&self) -> Vec<(Wire, &'a Op)> {
        let ops = self.stage.netlist.ops().iter().enumerate();
        ops.filter(|&(index, _)| self.reads[index] > 0).map(|(index, op)| (Wire(index), op)).collect()
    }

    fn rotate(&mut self, table: TableId, argument: Wire, extractions: &[(Wire, u32)]) {
        let (sample, table) = (self.home(argument), self.code.table(table));
        self.emit(Instruction::BlindRotate(table, sample));
        for &(wire, coefficient) in extractions {
            self.release(argument);
            let register = self.allocate();
            self.emit(Instruction::Extract(register, coefficient));
            self.homes[wire.0] = Some(register);
        }
    }

    fn look_up(&mut self, selectors: &[Selectors], group: &[(TableId, Wire)]) {
        let samples: Vec<_> = selectors.iter().map(|one| self.home(one.sample)).collect();
        let mut bits = 0;
        for (one, sample) in selectors.iter().zip(samples) {
            let table = self.code.table(one.table);
            self.emit(Instruction::CircuitBootstrap { table, sample, first: bits, count: one.count });
            bits += one.count;
        }
        for &(table, wire) in group {
            selectors.iter().for_each(|one| self.release(one.sample));
            let (table, sample) = (self.code.table(table), self.allocate());
            self.emit(Instruction::Lookup { table, sample, bits });
            self.homes[wire.0] = Some(sample);
        }
    }

    /// Where a wire is. A linear one is computed when it is first needed.
    fn home(&mut self, wire: Wire) -> DataId {
        let register = match (self.homes[wire.0], &self.stage.netlist.ops()[wire.0]) {
            (Some(register), _) => register,
            (None, Op::Linear(terms, constant)) => self.combine(terms, *constant),
            (None, op) => unreachable!("{op:?} is read before it is scheduled"),
        };
        *self.homes[wire.0].insert(register)
    }

    fn combine(&mut self, terms: &[(Wire, i64)], constant: u64) -> DataId {
        let mut terms = terms.to_vec();
        terms.sort_by_key(|&(_, factor)| matches!(factor, 1 | -1).then_some(-factor));
        let Some((&(first, factor), others)) = terms.split_first() else {
            let register = self.allocate();
            self.emit(Instruction::Const(register, constant));
            return register;
        };
        let sum = self.multiple(first, factor);
        for &(wire, factor) in others {
            if factor.unsigned_abs() == 1 {
                let term = self.home(wire);
                self.emit(if factor > 0 {
                    Instruction::HomAdd(sum, term)
                } else {
                    Instruction::HomSub(sum, term)
                });
                self.release(wire);
            } else {
                let term = self.multiple(wire, factor);
                self.emit(Instruction::HomAdd(sum, term));
                self.free.insert(term.0);
            }
        }
        if constant != 0 {
            self.emit(Instruction::HomAddConst(sum, constant));
        }
        sum
    }

    fn multiple(&mut self, wire: Wire, factor: i64) -> DataId {
        let register = self.take(wire);
        if factor != 1 {
            self.emit(Instruction::HomIntMult(register, factor));
        }
        register
    }

    /// Reads a wire into a register that the caller may overwrite: its own, if nothing else will read that.
    fn take(&mut self, wire: Wire) -> DataId {
        let home = self.home(wire);
        self.reads[wire.0] -= 1;
        if self.reads[wire.0] == 0 && home.0 >= self.first_temporary { home } else { self.copy(home) }
    }

    fn release(&mut self, wire: Wire) {
        self.reads[wire.0] -= 1;
        let spent =
            self.homes[wire.0].filter(|home| self.reads[wire.0] == 0 && home.0 >= self.first_temporary);
        self.free.extend(spent.map(|home| home.0));
    }

    fn copy(&mut self, from: DataId) -> DataId {
        let to = self.allocate();
        self.emit(Instruction::Move(to, from));
        to
    }

    fn allocate(&mut self) -> DataId {
        DataId(self.free.pop_first().unwrap_or_else(|| {
            self.next += 1;
            self.next - 1
        }))
    }

    fn emit(&mut self, instruction: Instruction) {
        self.code.instructions.push(instruction);
    }
}
