//! The kinds of file.

use std::fmt;

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// The key that encrypts and decrypts. Only its owner may read the file.
    SecretKey = 1,
    /// The public keys that a drive computes with.
    EvaluationKey = 2,
    /// One encrypted number.
    Ciphertext = 3,
    /// A program, with any test vectors.
    Program = 4,
    /// Named columns of encrypted values.
    Table = 5,
    /// A table or a query's answer, in tfhe-rs's compressed form.
    CompressedTable = 6,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            [
                "a secret key",
                "an evaluation key",
                "a ciphertext",
                "a program",
                "an encrypted table",
                "a compressed table",
            ][*self as usize - 1],
        )
    }
}
