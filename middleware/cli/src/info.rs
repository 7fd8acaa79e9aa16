//! `info`.

use indicatif::HumanBytes;
use serde_json::{Map, Value, json};
use torusdrive::protocol::{BLOCK_BYTES, Capabilities, Cycles, Feature, Fidelity, Opcode};
use torusdrive::store::Format;
use torusdrive::{Parameters, Session, connect};

use crate::device::Device;
use crate::report::{Report, table};

const ABSENT: &str = "not on this board";

#[derive(clap::Args)]
pub struct Info {
    #[command(flatten)]
    device: Device,
}

impl Info {
    pub fn run(self) -> anyhow::Result<Report> {
        self.device.require_image_exists()?;
        let options = self.device.options()?;
        let drive = connect(&options)?;
        let (identity, board, counters) = (drive.identity(), drive.capabilities(), drive.counters()?);
        let bytes = identity.blocks.saturating_mul(BLOCK_BYTES as u64);
        let listed = Opcode::ALL.iter().filter(|&&opcode| board.runs(opcode as u16));
        let instructions: Vec<_> = listed.map(|opcode| opcode.definition().name).collect();
        let taken = |variant: fn(Parameters) -> Option<Parameters>| -> Vec<_> {
            let sets = Parameters::ALL.iter().copied().filter_map(variant);
            sets.filter(|set| board.takes(&set.key_set())).map(|set| set.to_string()).collect()
        };
        let (sets, lookup_sets) = (taken(Some), taken(Parameters::with_lookups));
        let features: Vec<_> =
            Feature::ALL.iter().filter(|&&f| board.has(f)).map(ToString::to_string).collect();
        let lookups = if lookup_sets.is_empty() {
            ABSENT.to_owned()
        } else {
            format!("with {}", lookup_sets.join(", "))
        };
        let scans = match board.has(Feature::Scan) {
            true => format!("of up to {} extents", drive.max_scan_extents()),
            false => ABSENT.to_owned(),
        };
        let (store_text, store_json, layout) = match Session::open_store(drive.clone(), Format::Never)
            .and_then(|store| Ok((store.space()?, store.layout())))
        {
            Ok((space, layout)) => (
                format!(
                    "{} blobs, {} free of {}, layout {} (descriptors in the {layout})",
                    space.blobs,
                    HumanBytes(space.free_bytes),
                    HumanBytes(space.total_bytes),
                    layout as u8
                ),
                json!({"blobs": space.blobs, "free_bytes": space.free_bytes, "total_bytes": space.total_bytes}),
                Some(layout as u8),
            ),
            Err(error) => (error.to_string(), json!({"error": error.to_string()}), None),
        };

        let format = if identity.has_metadata { "with" } else { "without" };
        let volatile = if board.volatile { format!("; {}", crate::device::VOLATILE) } else { String::new() };
        let [swap, paging] = match board.has(Feature::Paging) {
            true => [
                format!("{} used of {}", HumanBytes(counters.swap_used), HumanBytes(board.swap_bytes)),
                format!(
                    "{} page-ins and {} page-outs, in {:.6} s of device time",
                    counters.page_ins,
                    counters.page_outs,
                    Cycles(counters.paging_cycles).seconds(board.clock_hz)
                ),
            ],
            false => ["none", ABSENT].map(str::to_owned),
        };

        let watts = |milliwatts: u32| (milliwatts > 0).then(|| f64::from(milliwatts) / 1e3);
        let (busy, idle) = (watts(board.busy_milliwatts), watts(board.idle_milliwatts));
        let shown = |watts: Option<f64>| watts.map_or("not known".to_owned(), |watts| format!("{watts} W"));
        let emulated = board.fidelity != Fidelity::Hardware;
        let caveat = match (emulated, board.vendor_power) {
            (false, _) => "",
            (_, true) => "; from the vendor's tools",
            (_, false) => "; valid only for the paper's board",
        };
        let power = format!("busy {}, idle {}{caveat}", shown(busy), shown(idle));
        let runner = match board.fidelity {
            Fidelity::Hardware => board.kernels.clone(),
            Fidelity::Soc => "(the card, in simulation)".to_owned(),
            _ => format!("{}, threads {}", board.kernels, board.threads),
        };
        let pace = match board.paced {
            true => format!(
                "on; {} commands were late, by {:.3} ms of wall time",
                counters.late_commands,
                counters.late_microseconds as f64 / 1e3
            ),
            false => "off".to_owned(),
        };

        let text = table(&[
            ("device", options.address.to_string()),
            (
                "drive",
                format!("{}, serial {}, firmware {}", identity.model, identity.serial, identity.firmware),
            ),
            ("size", format!("{}, {format} per-block metadata{volatile}", HumanBytes(bytes))),
            ("store", store_text),
            ("board", describe_board(board)),
            ("power", power),
            ("fidelity", format!("{} {runner}", board.fidelity)),
            ("pace", pace),
            ("parameters", sets.join(", ")),
            ("look-ups", lookups),
            ("rings", board.rings.map_or(ABSENT.to_owned(), |limits| limits.to_string())),
            ("instructions", instructions.join(", ")),
            ("features", features.join(", ")),
            ("scans", scans),
            (
                "registers",
                format!(
                    "{} in {} of {}",
                    counters.registers,
                    HumanBytes(counters.memory_used),
                    HumanBytes(board.memory_bytes)
                ),
            ),
            ("swap", swap),
            ("paging", paging),
            ("work so far", format!("{} programs, {} bootstraps", counters.programs, counters.bootstraps)),
            ("device time", format!("{:.6} s", Cycles(counters.cycles).seconds(board.clock_hz))),
        ]);
        let counters: Map<_, _> =
            counters.named().into_iter().map(|(name, n)| (name.to_owned(), Value::from(n))).collect();
        let json = json!({
            "device": options.address.to_string(),
            "model": identity.model,
            "serial": identity.serial,
            "firmware": identity.firmware,
            "bytes": bytes,
            "metadata": identity.has_metadata,
            "volatile": board.volatile,
            "layout": layout,
            "store": store_json,
            "rings": board.rings.map(|limits| json!({
                "moduli": limits.moduli, "modulus_bits": limits.modulus_bits,
                "least_log_size": limits.least_log_size, "most_log_size": limits.most_log_size,
            })),
            "board": board.board,
            "board_digest": format!("{:08x}", board.board_digest),
            "paper_board": board.paper_board,
            "butterflies": board.butterflies,
            "batch": board.batch,
            "busy_watts": busy,
            "idle_watts": idle,
            "paced": board.paced,
            "threads": board.threads,
            "clock_hz": board.clock_hz,
            "clock_assumed": board.clock_is_assumed(),
            "memory_bytes": board.memory_bytes,
            "swap_bytes": board.swap_bytes,
            "stack_depth": board.stack_depth,
            "fidelity": board.fidelity.to_string(),
            "kernels": board.kernels,
            "params": sets,
            "lookup_params": lookup_sets,
            "features": features,
            "max_scan_extents": drive.max_scan_extents(),
            "instructions": instructions,
            "counters": counters,
        });
        Ok(Report::new(text, json))
    }
}

fn describe_board(board: &Capabilities) -> String {
    let mut text = format!("{}, {} MHz", board.board, board.clock_hz as f64 / 1e6);
    if board.clock_is_assumed() {
        text += " (assumed)";
    } else if board.vendor_clock {
        text += " (from the vendor's tools)";
    }
    if board.batch > 1 {
        text += &format!(", batches of {}", board.batch);
    }
    if board.butterflies > 0 {
        text += &format!(", {} butterflies", board.butterflies);
    }
    if board.fidelity != Fidelity::Hardware {
        let whose = if board.paper_board { "the paper's" } else { "not the paper's" };
        text += &format!(", digest {:08x} ({whose})", board.board_digest);
    }
    text
}
