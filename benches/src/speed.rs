//! The speed table: private emulators, key generation and whole commands beside their peers, with a target for each
//! ratio.

mod commands;
mod floor;
mod peer;
mod ported;
mod rig;
mod rounds;
mod rows;
mod table;
mod wide;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use regex::Regex;
use torusdrive::Parameters;

use self::peer::Peer;
use self::rig::Rig;
use self::table::{GROUP, Row, Table};
use self::wide::Operation;
use crate::harness::NoMatch;

/// What the targets give each side, whatever this machine has.
const THREADS: usize = 2;

/// What a row is measured with.
struct Bench<'a> {
    parameters: Parameters,
    /// The parameters of the rows on the 64-bit torus.
    wide: Parameters,
    peer: Peer,
    folder: &'a Path,
}

impl Bench<'_> {
    /// An emulator takes gigabytes, so each row has its own, which ends before the next starts.
    fn rig(&self, threads: usize, fidelity: Option<&str>) -> Result<Rig> {
        Rig::start(self.parameters, threads, fidelity)
    }
}

type Measure = fn(&Bench) -> Result<Vec<Row>>;

const ROWS: [(&str, Measure); 15] = [
    ("keygen", rows::key_generation),
    ("latency", rows::latency),
    ("one-thread", rows::one_thread),
    ("throughput", rows::throughput),
    ("lockstep", rows::lockstep),
    ("rtl", rows::rtl),
    ("64-bit", wide::alone),
    ("64-bit-batch", wide::in_a_batch),
    ("u64-add", |bench| wide::operation(bench, Operation::Add)),
    ("u64-compare", |bench| wide::operation(bench, Operation::Compare)),
    ("u64-multiply", |bench| wide::operation(bench, Operation::Multiply)),
    ("demo", commands::demo),
    ("demo-guest", commands::demo_in_the_guest),
    ("eval", commands::eval),
    // Last, since its emulator lasts as long as the threads that have its key.
    ("on-drive", ported::rows),
];

/// Measures the rows whose names match `filter`, prints them, and writes them as JSON in `folder`.
pub fn run(parameters: Parameters, filter: &str, folder: &Path) -> Result<()> {
    let filter = Regex::new(filter).context("the filter is not a regular expression")?;
    let id = |name| format!("{GROUP}/{name}");
    let picked: Vec<_> = ROWS.iter().filter(|(name, _)| filter.is_match(&id(*name))).collect();
    if picked.is_empty() {
        return Err(NoMatch { ids: ROWS.map(|(name, _)| id(name)).into() }.into());
    }
    rayon::ThreadPoolBuilder::new().num_threads(THREADS).build_global()?;
    fs::create_dir_all(folder).with_context(|| format!("making {}", folder.display()))?;
    let wide = if parameters.is_secure() { Parameters::TFHE_RS } else { Parameters::TFHE_RS_SMALL };
    let bench = Bench { parameters, wide, peer: Peer::start()?, folder };
    let mut table = Table::new(parameters, folder, picked.len() == ROWS.len(), bench.peer.is_fair);
    for (name, measure) in picked {
        eprintln!("Measuring {}", id(name));
        table.add(measure(&bench)?)?;
    }
    table.print();
    Ok(())
}
