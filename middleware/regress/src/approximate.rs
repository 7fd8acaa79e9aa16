//! The platform paper's method, on approximate numbers.

use torusdrive_crypto::Parameters;

use crate::{Error, Points, Regression};

pub(crate) fn plan(_: &Points, parameters: Parameters) -> Result<Regression, Error> {
    Err(Error::Unsuitable(format!("it has no program for the {parameters} parameters")))
}
