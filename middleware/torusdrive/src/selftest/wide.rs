//! Checks of the 64-bit torus. Each has keys of its own.

use anyhow::{Result, ensure};
use zerocopy::IntoBytes;

use super::rig::same;
use crate::compiler::Circuit;
use crate::crypto::reference::Reference64;
use crate::program::{Input, Output, Parts};
use crate::protocol::{Capabilities, DataId, Feature, Instruction};
use crate::{Column, EvaluationKey, LoadedKeys, Parameters, Plain, Program, SecretKey, Session, Type};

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
    let table: Vec<_> =
        (0..keys.key_set.test_vector_bytes() / 8).map(|i| i.wrapping_mul(0x9E37_79B9_7F4A_7C15)).collect();
    let input = secret.encrypt_column(Type::Shortint, &[Plain::Integer(2)])?;
    compare_bootstrap(session, keys, &Reference64::new(evaluation)?, input, &table)
}

/// `input` is one sample.
pub fn compare_bootstrap(
    session: &mut Session,
    keys: LoadedKeys,
    reference: &Reference64,
    input: Column,
    table: &[u64],
) -> Result<()> {
    let (key_set, r0) = (keys.key_set, DataId(0));
    let program = Program::from_parts(Parts {
        key_set,
        inputs: vec![Input::new("x", Type::Shortint, r0)],
        outputs: vec![Output::new("y", Type::Shortint)],
        tables: vec![table.as_bytes().to_vec()],
        instructions: vec![Instruction::Bootstrap(r0, r0), Instruction::Return(r0)],
        folds: None,
    })?;
    let words: Vec<_> = input.bytes().as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
    let expected = reference.bootstrap(&words, table)?;
    let outcome = session.job(keys, &program)?.run_columns(&[input])?;
    same("the bootstrap", outcome.results[0].bytes(), expected.as_bytes())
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
