//! Every program survives its file, and its text.

use std::collections::HashSet;
use std::fs;

use torusdrive_assembly::{assemble, disassemble};
use torusdrive_compiler::{Circuit, Domain, Options};
use torusdrive_crypto::{Parameters, Type};
use torusdrive_program::Program;
use torusdrive_protocol::{Instruction, Opcode, ProgramKind};

use crate::{TABLE_5, program, random};

/// Returns the text.
fn assert_survives(program: &Program) -> String {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = ["first", "second"].map(|name| folder.path().join(name));
    program.save(&first).unwrap();
    let opened = Program::load(&first).unwrap();
    let text = disassemble(&opened);
    assert!(opened == *program, "the file differs from\n{text:.2000}");
    let again = assemble(&text, Parameters::PAPER).unwrap_or_else(|error| panic!("{error}"));
    again.program.save(&second).unwrap();
    assert!(fs::read(first).unwrap() == fs::read(second).unwrap(), "the bytes differ for\n{text:.2000}");
    text
}

#[test]
fn seeded_programs_with_every_instruction_survive() {
    let (mut random, mut opcodes) = (fastrand::Rng::with_seed(1), HashSet::new());
    for _ in 0..200 {
        let program = random::program(&mut random);
        opcodes.extend(program.instructions().iter().map(Instruction::opcode));
        assert_survives(&program);
    }
    // Only a plan has these.
    opcodes.extend([Opcode::Packed, Opcode::Unpack, Opcode::Pack]);
    assert_eq!(opcodes.len(), Opcode::all_in(ProgramKind::Tfhe).count());
}

#[test]
fn the_compilers_programs_survive_on_both_tori() {
    let mut random = fastrand::Rng::with_seed(2);
    let reals = (Parameters::SMALL, Domain::Reals(-1.0..=1.5));
    for (parameters, domain) in [reals, (Parameters::TFHE_RS_SMALL, Domain::Typed(Type::Int(8)))] {
        for form in ["x * y + K", "max(x, y) - K * x", "abs(x - K) + y", "sum(x + K * y)"] {
            let circuit = Circuit::new();
            _ = ["x", "y"].map(|name| circuit.input(name, domain.clone()));
            circuit.output("z", circuit.parse(&form.replace('K', &random.u8(1..4).to_string())).unwrap());
            assert_survives(circuit.compile(Options::from(parameters).for_rows(1..=9)).unwrap().program());
        }
    }
}

#[test]
fn a_random_16_bit_function_survives_in_under_three_bytes_an_entry() {
    let (mut random, circuit) = (fastrand::Rng::with_seed(3), Circuit::new());
    let table: Vec<_> = (0..=u16::MAX).map(|_| random.u16(..)).collect();
    circuit.output("entry", circuit.input("x", Type::Uint(16)).lookup(table));
    let text = assert_survives(circuit.compile(Parameters::TFHE_RS).unwrap().program());
    // Each of the result's eight blocks has a table.
    assert!(text.len() < 3 * (8 << 16) && text.contains("lookup tv"), "{}", text.len());
}

#[test]
fn formulas_come_back_as_formulas_and_tables_keep_their_order() {
    assert!(assert_survives(&program(TABLE_5)).contains(".table tv0(z: real(10)): real(10) = z^2/4\n"));
    let mixed =
        ".params tfhe-rs-small\n.data a = 7*1024\n.selectors b\n.lookup c(n) = n\t% 3 # why\nreturn r1";
    let text = assert_survives(&program(mixed));
    assert!(text.contains(".selectors tv1\n.lookup tv2(n: bits(4)): bits(2) = n % 3\n"), "{text}");
}
