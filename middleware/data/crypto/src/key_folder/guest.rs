//! In the guest of `torusdrive vm` the user's own keys and their cache are read-only, so the host makes what is missing.

use std::io::{self, BufRead, BufReader, Write};

use torusdrive_files::guest::{open_port, take_turn};
use torusdrive_protocol::CachedName;

use crate::{Error, Parameters};

pub(super) fn request_keys(parameters: Parameters) -> Result<(), Error> {
    request(parameters, "")
}

/// The host does nothing unless the name is that of its own key.
pub(crate) fn request_cached(parameters: Parameters, name: CachedName) -> Result<(), Error> {
    request(parameters, &format!(" {} {}", name.key, name.data_id.0))
}

/// The request is a line that starts with the parameters' name. The answer is a line too, which is empty unless the
/// host failed.
fn request(parameters: Parameters, rest: &str) -> Result<(), Error> {
    let lookups = if parameters.key_set().has_circuit_bootstrap() { "+lookups" } else { "" };
    let ask = || -> io::Result<String> {
        let _turn = take_turn()?;
        let mut port = open_port("keys")?;
        port.write_all(format!("{parameters}{lookups}{rest}\n").as_bytes())?;
        BufReader::new(port).lines().next().unwrap_or_else(|| Err(io::ErrorKind::UnexpectedEof.into()))
    };
    match ask().unwrap_or_else(|cause| cause.to_string()) {
        problem if problem.is_empty() => Ok(()),
        problem => Err(Error::Host(problem)),
    }
}
