//! `selftest`: checks a drive against `docs/protocol.md`, and leaves its blobs as they were.

mod commands;
mod faults;
mod instructions;
mod metadata;
mod rig;

use serde_json::json;
use torusdrive::Parameters;
use torusdrive::protocol::{Capabilities, Feature, Layout};

use self::rig::Rig;
use crate::device::WritableDevice;
use crate::report::{Report, table};
use crate::{keys, progress};

#[derive(clap::Args)]
pub struct Selftest {
    /// The parameters to test with. With paper, tfhe-rs's exact bootstrap takes minutes and 2 GB
    #[arg(long = "params", value_name = "NAME", default_value = "small")]
    parameters: Parameters,
    #[command(flatten)]
    device: WritableDevice,
}

/// What a board must list for a check to apply.
#[derive(Clone, Copy)]
enum Needs {
    Commands(Feature),
    Opcodes(&'static [u16]),
}

impl Needs {
    fn met_by(self, board: &Capabilities) -> bool {
        match self {
            Self::Commands(feature) => board.has(feature),
            Self::Opcodes(opcodes) => opcodes.iter().all(|&opcode| board.runs(opcode)),
        }
    }
}

type Check = (&'static str, Needs, fn(&Rig<'_>) -> anyhow::Result<()>);

impl Selftest {
    pub fn run(self) -> anyhow::Result<Report> {
        let session = self.device.session()?;
        let layout = session.store().layout();
        // Quick keys are made afresh and removed again. Others are the user's, and stay stored.
        let kept = self.parameters.is_secure();
        let (secret, evaluation) =
            if kept { keys::cached(self.parameters)? } else { rig::new_keys(self.parameters)? };
        let loaded = match kept {
            true => session.load_keys(&evaluation, progress::show("loading keys")),
            false => session.load_scratch_keys(&evaluation),
        };
        let mut results = vec![("key loading", loaded.as_ref().map(drop).map_err(ToString::to_string))];

        if let Ok(keys) = loaded {
            let rig = Rig::new(&session, keys, &secret, &evaluation)?;
            let of_layout = if layout == Layout::Metadata { metadata::CHECKS } else { &[] };
            let checks = [commands::CHECKS, instructions::CHECKS, faults::CHECKS, of_layout].concat();
            let mut show = progress::show("checking");
            for (done, &(name, needs, check)) in (0..).zip(&checks) {
                show(done, checks.len() as u64);
                let result = match needs.met_by(session.drive().capabilities()) {
                    true => check(&rig).and(rig.clear()).map_err(|error| format!("{error:#}")),
                    false => Err("the board does not list it".to_owned()),
                };
                results.push((name, result));
            }
            if !kept {
                results.push(("key removal", session.remove_keys(keys).map_err(|error| error.to_string())));
            }
        }

        let failed = results.iter().filter(|(_, result)| result.is_err()).count();
        let verdict = |result: &Result<(), String>| {
            result.as_ref().map_or_else(|why| format!("FAILED: {why}"), |()| "ok".to_owned())
        };
        let rows: Vec<_> = results.iter().map(|(name, result)| (*name, verdict(result))).collect();
        let checks: Vec<_> = results
            .iter()
            .map(|(name, r)| json!({"name": name, "passed": r.is_ok(), "error": r.as_ref().err()}))
            .collect();
        let text = format!(
            "{}\n{} of {} checks passed, in layout {}",
            table(&rows),
            results.len() - failed,
            results.len(),
            layout as u8
        );
        let mut report = Report::new(
            text,
            json!({"passed": failed == 0, "params": self.parameters.to_string(), "layout": layout as u8, "checks": checks}),
        );
        report.failure = (failed > 0).then(|| format!("{failed} checks failed"));
        Ok(report)
    }
}
