//! Approximate real numbers on the 32-bit torus.

use std::ops::RangeInclusive;

use torusdrive_crypto::Plain;

use crate::compiled::Lowered;
use crate::graph::Graph;
use crate::{CloseCall, Error, Options};

pub(crate) struct Reading {
    pub close_calls: Vec<CloseCall>,
    pub offsets: Vec<f64>,
}

impl Reading {
    pub fn close_calls_for(&self, _: &[Vec<Plain>]) -> Vec<CloseCall> {
        self.close_calls.clone()
    }
}

pub(crate) fn lower(_: &Graph, _: &Options, _: Option<RangeInclusive<u64>>) -> Result<Lowered, Error> {
    Err(Error::Circuit("cannot be compiled for real numbers yet".to_owned()))
}
