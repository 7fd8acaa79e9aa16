//! From a plan to a program.

mod scheduler;

use std::collections::HashMap;
use std::iter;
use std::ops::RangeInclusive;

use torusdrive_crypto::Type;
use torusdrive_program::{Input, Output, Parts, Program};
use torusdrive_protocol::{DataId, Instruction, KeySet};

use self::scheduler::Scheduler;
use crate::Error;
use crate::graph::Graph;
use crate::netlist::{Op, Plan, Stage, TableId};

/// The instructions so far, and the tables that they use.
#[derive(Default)]
struct Code {
    instructions: Vec<Instruction>,
    tables: HashMap<TableId, DataId>,
    /// The bootstraps that the board starts together, if it is known to batch them.
    batch: Option<usize>,
}

impl Code {
    fn table(&mut self, id: TableId) -> DataId {
        let next = DataId(self.tables.len() as u32);
        *self.tables.entry(id).or_insert(next)
    }
}

/// Registers from 1 up hold the inputs of a plain program, or the state of a fold and its inputs of one row.
/// Temporary values follow them.
pub(crate) fn program(
    plan: Plan,
    graph: &Graph,
    key_set: KeySet,
    outputs: Vec<Output>,
    folds: Option<RangeInclusive<u64>>,
    batch: Option<usize>,
) -> Result<Program, Error> {
    let mut inputs = Vec::new();
    let mut next = 1;
    for (declared, &ty) in graph.inputs.iter().zip(&plan.inputs) {
        let mut input = Input::new(&declared.name, ty, DataId(next));
        input.domain = declared.domain.clone();
        input.noise = matches!(ty, Type::Real(_)).then_some(declared.noise);
        input.is_single = declared.is_single;
        inputs.push(input);
        next += ty.samples() as u32;
    }

    let mut code = Code { batch, ..Code::default() };
    if let Some((_, first)) = plan.loops.first() {
        next = first.results.len() as u32 + 1;
        let start = plan.start.iter().copied().chain(iter::repeat(0));
        code.instructions
            .extend((1..next).zip(start).map(|(register, word)| Instruction::Const(DataId(register), word)));
        for (column, input) in (0..).zip(&mut inputs).filter(|(_, input)| input.is_single) {
            input.register = DataId(next);
            next += input.ty.samples() as u32;
            code.instructions.extend(input.registers().map(|register| Instruction::Fetch(register, column)));
        }
    }
    for (rows, body) in &plan.loops {
        emit_loop(&mut code, &inputs, *rows, body, next);
    }

    let mut scheduler = Scheduler::new(&mut code, &plan.last, next);
    scheduler.bind(|op| home(op, &inputs));
    let results = scheduler.run();
    if let Some((&last, others)) = results.split_last() {
        code.instructions.extend(others.iter().copied().map(Instruction::Emit));
        code.instructions.push(Instruction::Return(last));
    }

    let mut contents = plan.tables.into_map();
    let mut tables = vec![Vec::new(); code.tables.len()];
    for (id, register) in code.tables {
        tables[register.0 as usize] = contents.remove(&id).unwrap_or_default();
    }
    Ok(Program::from_parts(Parts {
        key_set,
        inputs,
        outputs,
        tables,
        instructions: code.instructions,
        folds,
    })?)
}

/// Where a value is before its stage. A loop then fetches its rows to other registers.
fn home(op: &Op, inputs: &[Input]) -> Option<DataId> {
    match *op {
        Op::Input { input, sample, .. } => Some(DataId(inputs[input].register.0 + sample as u32)),
        Op::State(index) => Some(DataId(index as u32 + 1)),
        _ => None,
    }
}

fn emit_loop(code: &mut Code, inputs: &[Input], rows: u32, body: &Stage, first_free: u32) {
    let widths: Vec<_> =
        inputs.iter().map(|input| if input.is_single { 0 } else { input.ty.samples() }).collect();
    let column = widths.iter().position(|&width| width > 0).expect("some input has every row");
    code.instructions.push(Instruction::While(column as u32, rows * widths[column] as u32));
    let mut scheduler = Scheduler::new(code, body, first_free);
    scheduler.bind(|op| home(op, inputs));
    scheduler.fetch(rows, widths.into_iter());
    let results = scheduler.run_to_temporaries();
    for (state, result) in (1..).map(DataId).zip(results) {
        code.instructions.push(Instruction::Move(state, result));
    }
    code.instructions.push(Instruction::End);
}
