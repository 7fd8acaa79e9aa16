//! Programs for plain tfhe-rs, with their bootstraps on a drive and on the CPU.

use anyhow::{Context, Result};
use torusdrive::OnDrive;
use torusdrive::tfhe::{ClientKey, CompressedServerKey, ConfigBuilder};
use torusdrive_peer::{PROGRAMS, set_everywhere, timed};

use super::rig::private_options;
use super::rounds::interleave;
use super::table::{Row, Target};
use super::{Bench, THREADS};

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let client = ClientKey::generate(ConfigBuilder::with_custom_parameters(
        bench.wide.tfhe().context("no 64-bit set")?,
    ));
    let on_drive = OnDrive::open(&CompressedServerKey::new(&client), &private_options(THREADS, None)?)?;
    set_everywhere(&on_drive.server_key());
    let mut rows = Vec::new();
    for (name, run) in PROGRAMS {
        const ROUNDS: u64 = 3;
        let before = on_drive.counters()?;
        let ours = || {
            let (done, seconds) = timed(|| run(&client));
            done.map(|()| seconds)
        };
        let rounds = interleave(ROUNDS as usize, ours, || bench.peer.seconds(name, bench.wide, THREADS, 1))?;
        let counters = on_drive.counters()?.since(&before);
        let (bootstraps, batch) = (counters.bootstraps / ROUNDS, counters.mean_batch().unwrap_or_default());
        let row = Row::new(
            format!("on-drive-{name}"),
            "A tfhe-rs program, 2 threads",
            "the same on the CPU",
            rounds,
        );
        rows.push(
            row.target(Target::AtMost(1.5))
                .note(format!("it has {bootstraps} bootstraps, in batches of {batch:.1}")),
        );
    }
    Ok(rows)
}
