//! The compiler's options.

use std::ops::RangeInclusive;

use torusdrive_crypto::Parameters;
use torusdrive_protocol::{Capabilities, Prices};

/// How to compile. [`Parameters`] convert to the defaults.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// They decide the arithmetic.
    pub parameters: Parameters,
    /// The numbers of rows that a circuit with sums must be right for.
    pub rows: Option<RangeInclusive<u64>>,
    /// Lets the compiler choose the encodings of real inputs and outputs for the least noise. Inputs must then be
    /// encrypted as the program says, and outputs read with [`Compiled::decode`](crate::Compiled::decode).
    pub own_encodings: bool,
    /// The deviation of the error in each real input, if it is not newly encrypted: the
    /// [deviation](crate::Accuracy::deviation) of the program that made it. A job refuses inputs that have more.
    pub input_noise: f64,
    pub(crate) board: Option<(Capabilities, Option<Prices>)>,
}

impl Options {
    /// The most rows in a sum.
    pub const MAX_ROWS: u64 = 1 << 32;

    /// Sets [`Options::rows`].
    pub fn for_rows(self, rows: RangeInclusive<u64>) -> Self {
        Self { rows: Some(rows), ..self }
    }

    /// Makes the exact circuit that is quickest on a board, for the most [rows](Options::rows) or else for one. It goes by
    /// the board's prices, or on a card, which may give none, by its batches. Without this, the compiler makes the circuit
    /// with the fewest bootstraps. It also sizes a fold's loops to the board's room for a program, which is otherwise
    /// taken to be 1 MiB.
    pub fn for_board(self, capabilities: &Capabilities, prices: impl Into<Option<Prices>>) -> Self {
        Self { board: Some((capabilities.clone(), prices.into())), ..self }
    }

    /// Sets [`Options::own_encodings`].
    pub fn with_own_encodings(self) -> Self {
        Self { own_encodings: true, ..self }
    }
}

impl From<Parameters> for Options {
    fn from(parameters: Parameters) -> Self {
        Self { parameters, rows: None, own_encodings: false, input_noise: 0.0, board: None }
    }
}
