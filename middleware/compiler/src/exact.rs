//! Exact integers in tfhe-rs's blocks.

use std::ops::RangeInclusive;

use torusdrive_crypto::Parameters;

use crate::Error;
use crate::compiled::Lowered;
use crate::graph::Graph;

pub(crate) fn lower(_: &Graph, _: Parameters, _: Option<RangeInclusive<u64>>) -> Result<Lowered, Error> {
    Err(Error::Circuit("cannot be compiled for exact integers yet".to_owned()))
}
