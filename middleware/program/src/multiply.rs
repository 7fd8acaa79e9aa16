//! The platform paper's Table 5.

use torusdrive_crypto::{Encoding, TestVector};
use torusdrive_protocol::KeySet;

use crate::{Error, Program, ProgramBuilder};

impl Program {
    /// x·y = (x + y)²/4 - (x - y)²/4, in two bootstraps. x, y **and x·y** must lie in the encoding's range,
    /// which is at least 5. A drive cannot see whether they do.
    pub fn multiply(key_set: KeySet, encoding: Encoding) -> Result<Self, Error> {
        // With all three in range, |x ± y| is at most range + 1, which must stay clear of the bootstrap's limit.
        if encoding.range() < 5.0 {
            return Err(Error::Invalid(format!(
                "multiply needs a range of at least 5, not {}",
                encoding.range()
            )));
        }
        let mut program = ProgramBuilder::new(key_set);
        let tv = program.table(TestVector::wrapping(key_set, encoding, encoding, |z| z * z / 4.0)?);
        let r1 = program.register();
        let r2 = program.input("x", encoding);
        let r3 = program.input("y", encoding);
        program.mov(r1, r2).homadd(r1, r3).bootstrap(tv, r1);
        program.homsub(r2, r3).bootstrap(tv, r2).homsub(r1, r2);
        program.finish(r1)
    }
}
