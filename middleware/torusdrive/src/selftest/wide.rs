//! Checks of the 64-bit torus. Each has keys of its own.

use anyhow::{Result, ensure};
use zerocopy::IntoBytes;

use super::rig::same;
use crate::compiler::Circuit;
use crate::crypto::reference::Reference64;
use crate::program::{Input, Output, Parts};
use crate::protocol::{Capabilities, DataId, Feature, Instruction};
use crate::{Column, EvaluationKey, LoadedKeys, Parameters, Plain, Program, SecretKey, Session, Type};

const R0: DataId = DataId(0);

pub struct Check {
    pub name: &'static str,
    /// The set to test with, from a 64-bit one.
    pub variant: fn(Parameters) -> Parameters,
    opcodes: &'static [u16],
    pub run: fn(&mut Session, LoadedKeys, &SecretKey, &EvaluationKey) -> Result<()>,
}

pub const BOOTSTRAP: Check =
    Check { name: "a 64-bit bootstrap equals tfhe-rs's", variant: |set| set, opcodes: &[4], run: bootstrap };

pub const CHECKS: &[Check] = &[
    BOOTSTRAP,
    Check { name: "blindrotate and extract", variant: |set| set, opcodes: &[35, 36], run: extract },
    Check {
        name: "circuitbootstrap and lookup",
        variant: |set| set.with_lookups().unwrap_or(set),
        opcodes: &[15, 16],
        run: lookup,
    },
];

impl Check {
    pub fn suits(&self, board: &Capabilities, parameters: Parameters) -> bool {
        board.takes(&parameters.key_set())
            && board.has(Feature::Scan)
            && self.opcodes.iter().all(|&one| board.runs(one))
    }
}

fn bootstrap(
    session: &mut Session,
    keys: LoadedKeys,
    secret: &SecretKey,
    evaluation: &EvaluationKey,
) -> Result<()> {
    let input = secret.encrypt_column(Type::Shortint, &[Plain::Integer(2)])?;
    compare_bootstrap(session, keys, &Reference64::new(evaluation)?, input, &mixed_table(keys))
}

fn extract(
    session: &mut Session,
    keys: LoadedKeys,
    secret: &SecretKey,
    evaluation: &EvaluationKey,
) -> Result<()> {
    use Instruction::{BlindRotate, Extract, Return};
    let (table, input) = (mixed_table(keys), secret.encrypt_column(Type::Shortint, &[Plain::Integer(2)])?);
    let last = keys.key_set.polynomial_size() - 1;
    let expected = Reference64::new(evaluation)?.extract(&words(&input), &table, last)?;
    let code = vec![BlindRotate(R0, R0), Extract(R0, 1), Extract(R0, last as u32), Return(R0)];
    same("the extracted sample", run(session, keys, code, &table, input)?.bytes(), expected.as_bytes())
}

fn mixed_table(keys: LoadedKeys) -> Vec<u64> {
    (0..keys.key_set.test_vector_bytes() / 8).map(|i| i.wrapping_mul(0x9E37_79B9_7F4A_7C15)).collect()
}

/// `input` is one sample.
pub fn compare_bootstrap(
    session: &mut Session,
    keys: LoadedKeys,
    reference: &Reference64,
    input: Column,
    table: &[u64],
) -> Result<()> {
    let expected = reference.bootstrap(&words(&input), table)?;
    let code = vec![Instruction::Bootstrap(R0, R0), Instruction::Return(R0)];
    same("the bootstrap", run(session, keys, code, table, input)?.bytes(), expected.as_bytes())
}

fn words(column: &Column) -> Vec<u64> {
    column.bytes().as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()
}

/// Runs code that has one table, and takes and gives one sample.
fn run(
    session: &mut Session,
    keys: LoadedKeys,
    instructions: Vec<Instruction>,
    table: &[u64],
    input: Column,
) -> Result<Column> {
    let program = Program::from_parts(Parts {
        key_set: keys.key_set,
        inputs: vec![Input::new("x", Type::Shortint, R0)],
        outputs: vec![Output::new("y", Type::Shortint)],
        tables: vec![table.as_bytes().to_vec()],
        instructions,
        folds: None,
    })?;
    Ok(session.job(keys, &program)?.run_columns(&[input])?.results.remove(0))
}

fn lookup(session: &mut Session, keys: LoadedKeys, secret: &SecretKey, _: &EvaluationKey) -> Result<()> {
    const INDEX: u16 = 0xB46D;
    let entry = |index: u16| (u32::from(index).wrapping_mul(0x9E37_79B9) >> 24) as u8;
    let circuit = Circuit::new();
    circuit.output("y", circuit.input("x", Type::Uint(16)).lookup((0..=u16::MAX).map(entry)));
    let compiled = circuit.compile(Parameters::of(&keys.key_set).expect("the keys are of a named set"))?;
    let input = secret.encrypt_column(Type::Uint(16), &[INDEX.into()])?;
    let outcome = session.job(keys, compiled.program())?.run_columns(&[input])?;
    let (found, expected) = (secret.decrypt_column(&outcome.results[0])?[0], entry(INDEX));
    ensure!(found == expected.into(), "entry {INDEX} of a table decrypts to {found}, not {expected}");
    Ok(())
}
