//! Builds a program for max(2x - y, 0), and saves it for `torusdrive run`. It needs no keys and no drive.
//!
//! Usage: `save_program FILE [PARAMETERS]`

use torusdrive::{Encoding, Parameters, ProgramBuilder, TestVector};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("usage: save_program FILE [paper|small]")?;
    let key_set = arguments.next().map_or(Ok(Parameters::PAPER), |name| name.parse())?.key_set();

    let encoding = Encoding::PAPER;
    let mut program = ProgramBuilder::new(key_set);
    let (x, y) = (program.input("x", encoding), program.input("y", encoding));
    let relu = program.table(TestVector::new(key_set, encoding, encoding, |z| z.max(0.0))?);
    // 2x - y must lie in the encoding's range when it is bootstrapped.
    program.homintmult(x, 2).homsub(x, y).bootstrap(relu, x);
    Ok(program.finish(x)?.save(path)?)
}
