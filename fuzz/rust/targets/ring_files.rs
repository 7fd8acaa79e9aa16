//! The readers of ring programs in all three forms, of polynomials, and of SEAL's files. Each gets every input.

use std::sync::LazyLock;

use torusdrive_assembly::{assemble_hepu, assemble_ring, disassemble_ring};
use torusdrive_ring::{Polynomial, RingProgram};
use torusdrive_seal::{Context, Keys, Operand, Scheme};
use xxhash_rust::xxh64::xxh64;

const RING: &str = include_str!("../../../examples/ring.asm");
static CONTEXT: LazyLock<Context> = LazyLock::new(|| Context::new(Scheme::Ckks, 512, &[30, 30]).unwrap());

pub fn run(input: &[u8]) -> bool {
    let (text, tower) = (String::from_utf8_lossy(input), CONTEXT.tower());
    let sealed = [input, &xxh64(input, 0).to_le_bytes()].concat();
    let hepu = assemble_hepu(&text, tower, |_| 2).map(|assembled| assembled.program);
    let programs = [assemble_ring(&text).ok(), hepu.ok(), RingProgram::from_file_bytes(&sealed).ok()];
    for program in programs.iter().flatten() {
        assert!(
            assemble_ring(&disassemble_ring(program)).unwrap() == *program,
            "the disassembly is another program"
        );
        let _ = program.results(&vec![5; program.columns().min(8) as usize]);
    }
    // An input is shorter than an operand, whose last words are therefore zeros.
    let padded = |parts: usize, header: usize| {
        [input, &vec![0; (header + parts * 4096).saturating_sub(input.len())]].concat()
    };
    let operands =
        [Operand::plaintext(&CONTEXT, &padded(1, 88)), Operand::ciphertext(&CONTEXT, &padded(2, 113))];
    for operand in operands.iter().flatten() {
        let parse = if operand.form().parts == 1 { Operand::plaintext } else { Operand::ciphertext };
        assert_eq!(parse(&CONTEXT, &operand.to_seal(&CONTEXT)).unwrap(), *operand);
    }
    let others = [
        Polynomial::parse(tower, &text).is_ok(),
        Context::from_seal(input).is_ok(),
        Keys::default().add_relinearization(&CONTEXT, input).is_ok(),
    ];
    programs.iter().any(Option::is_some) || operands.iter().any(Result::is_ok) || others.contains(&true)
}

pub fn seeds() -> Vec<Vec<u8>> {
    let looping = ".ring 1024\n.modulus 12289 root 7, 20 bits\n.input x: 1\nwhile c0, 2\nrfetch r1, c0, q0 + q1\n\
                   rdigit r1, r1, 0, q0..q1\nrhalve r1, r1\nremit r1\nend\nstop";
    let file = assemble_ring(RING).unwrap().to_file_bytes();
    let operand = |form| Operand::blank(&CONTEXT, form).unwrap().to_seal(&CONTEXT)[..200].to_vec();
    let texts = [RING, looping, include_str!("../../../examples/algorithm1.hepu"), &"-1, 2 ".repeat(256)];
    let binaries = [
        file[..file.len() - 8].to_vec(),
        CONTEXT.to_seal(),
        operand(CONTEXT.fresh(2.0)),
        operand(CONTEXT.fresh(2.0).plain(2.0)),
    ];
    texts.map(Vec::from).into_iter().chain(binaries).collect()
}
