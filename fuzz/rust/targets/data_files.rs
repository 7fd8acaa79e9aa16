//! Files of ciphertexts, programs and compressed tables.

use torusdrive_assembly::{Defaults, assemble, disassemble};
use torusdrive_compressed::CompressedTable;
use torusdrive_crypto::{Ciphertext, Encoding, TestVector};
use torusdrive_program::{Program, ProgramBuilder};
use torusdrive_protocol::{Instruction, KeySet, KeyTag};

use crate::container::{Specimen, payload_of, seeds_of};
use crate::queries::example_layout;

/// How many of these parsers take the file.
pub fn takers(file: &Specimen) -> usize {
    let ciphertext = file.parsed(Ciphertext::load(file.path())).map(|found| check_ciphertext(file, &found));
    let program = file.parsed(Program::load(file.path())).map(|found| check_program(file, &found));
    let table = file.parsed(CompressedTable::load(file.path())).map(|found| check_table(file, &found));
    ciphertext.into_iter().chain(program).chain(table).count()
}

fn check_table(file: &Specimen, table: &CompressedTable) {
    file.saved(|path| table.save(path).unwrap());
    assert!(CompressedTable::load(file.beside("copy")).unwrap() == *table, "saving changed the table");
    (0..table.lists().len()).for_each(|list| drop(table.to_tfhe(list).unwrap()));
}

fn check_ciphertext(file: &Specimen, ciphertext: &Ciphertext) {
    // Version 1 is saved as version 2.
    let copy = file.saved(|path| ciphertext.save(path).unwrap());
    assert!(copy == file.bytes || file.bytes[8] == 1, "saving changed the ciphertext");
    let again = Ciphertext::load(file.beside("copy")).unwrap();
    assert!(again == *ciphertext && again.info() == ciphertext.info());
    assert!(ciphertext.encoding().decode(ciphertext.words()[0]).is_finite());
}

fn check_program(file: &Specimen, program: &Program) {
    // The header may differ, since a program's key tag is ignored.
    let copy = file.saved(|path| program.save(path).unwrap());
    // Earlier layouts are saved in the third.
    let is_earlier = program.key_set().is_ok() && !file.payload().starts_with(&[0, 0, 0, 0, 3]);
    let is_same = payload_of(&copy) == file.payload() || is_earlier;
    assert!(file.is_sound() && is_same, "saving changed the program");
    assert_eq!(&assemble(&disassemble(program), Defaults::default()).unwrap().program, program);
    assert_eq!(&Program::load(file.beside("copy")).unwrap(), program);

    let (last, body) = program.instructions().split_last().unwrap();
    assert!(matches!(last, Instruction::Return(_) | Instruction::Stop));
    let mut depth = 0usize;
    for instruction in body {
        match *instruction {
            Instruction::Return(_) | Instruction::Stop => panic!("a return or stop is not last"),
            Instruction::Push(_) => depth += 1,
            Instruction::Pop(_) => depth = depth.checked_sub(1).expect("the stack underflows"),
            Instruction::Bootstrap(table, _) => assert!((table.0 as usize) < program.tables().len()),
            _ => {}
        }
    }
}

/// It has each of the paper's instructions.
pub fn example_program() -> Program {
    let (set, wide) = (KeySet::torus32(3, 1, 1, (8, 2), (4, 3)), Encoding::new(100.0).unwrap());
    let mut program = ProgramBuilder::new(set);
    let square = program.table(TestVector::new(set, Encoding::PAPER, wide, |x| x * x).unwrap());
    let (x, y, z) = (program.input("x", Encoding::PAPER), program.input("é", wide), program.register());
    program.push(x).bootstrap(square, x).homadd(x, y).pop(z).homintmult(z, -3).mov(z, x).homsub(z, y);
    program.finish(z).unwrap()
}

pub fn seeds() -> Vec<Vec<u8>> {
    let program = example_program();
    let sample =
        Ciphertext::from_words(program.key_set().unwrap(), KeyTag(7), Encoding::PAPER, vec![1, 2, 3, 4]);
    let text = ".fold 1..9\n.input x: i4 in -3..3\n.table f(z: bits(1)) = z\nfetch r1, x\nemit r1\nstop\n.output y: bool";
    let fold = assemble(text, KeySet::torus64(3, 1, 1, (8, 2), (4, 3))).unwrap().program;
    let ring = assemble(include_str!("../../../examples/ring.asm"), Defaults::default()).unwrap().program;
    let programs = [program, fold, ring].map(|program| seeds_of(|path| program.save(path).unwrap()));
    let layout = example_layout();
    let lists =
        layout.lists().iter().map(|list| vec![0; layout.packed_bytes(list, layout.rows) as usize]).collect();
    let table = CompressedTable::new(layout, lists).unwrap();
    [
        programs.concat(),
        seeds_of(|path| table.save(path).unwrap()).into(),
        seeds_of(|path| sample.unwrap().save(path).unwrap()).into(),
    ]
    .concat()
}
