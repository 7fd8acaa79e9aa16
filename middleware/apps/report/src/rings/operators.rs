//! Poseidon-NDP's Table IV.

use torusdrive::Session;
use torusdrive::protocol::{Counters, KeyTag, Opcode, RingOp};
use torusdrive::ring::{Basis, Builder, Tower};

use super::{Fallible, gap};
use crate::document::{Cell, Column, Table, grouped};

const LOG_SIZE: u8 = 12;
/// The streams whose difference gives the cost of a residue.
const RESIDUES: [usize; 2] = [8, 16];

/// The paper's name and its rates for LBHR and HBLR, with our instruction and the counter of its core's cycles.
type Row = (&'static str, [f64; 2], RingOp, fn(&Counters) -> u64);
const ROWS: [Row; 4] = [
    ("NTT", [1_171_874.0, 2_343_749.0], RingOp::RNtt, |counters| counters.ntt_cycles),
    ("INTT", [1_171_874.0, 2_343_749.0], RingOp::RIntt, |counters| counters.ntt_cycles),
    ("ModMult", [9_375_000.0; 2], RingOp::RMul, |counters| counters.rtl_cycles),
    ("ModAdd", [9_375_000.0; 2], RingOp::RAdd, |counters| counters.rtl_cycles),
];

pub(super) fn table(session: &mut Session) -> Fallible<Table> {
    let columns = [
        Column::new("operation", "Operation"),
        Column::new("paper_lbhr", "Paper, LBHR"),
        Column::new("paper_hblr", "Paper, HBLR"),
        Column::new("core_rate", "Our core"),
        Column::new("ratio", "Ratio to HBLR"),
        Column::new("instruction_rate", "With its transfers"),
    ];
    let mut table = Table::new("poseidon-operators", "Poseidon-NDP's Table IV: operations a second", &columns).note(
        "N = 4096. The paper's rates are its cores' alone. Ours are from what each further residue adds to an instruction: \
         in the core, and then with its way from main memory and back, and for INTT the product with 1/N.",
    );
    let clock_hz = session.drive().capabilities().clock_hz as f64;
    let tower = Tower::new(LOG_SIZE, &Tower::primes(LOG_SIZE, &[40; RESIDUES[1]], &[])?)?;
    let mut rings = session.rings(&tower, KeyTag(0))?;
    for (name, [lbhr, hblr], op, core_cycles) in ROWS {
        let mut counters = Vec::new();
        for residues in RESIDUES {
            let mut run = |op: Option<RingOp>| -> Fallible<Counters> {
                let mut builder = Builder::new(tower.clone());
                let zero = builder.constant(0, Basis::first(residues))?;
                op.map(|op| {
                    builder.make(op, &vec![&zero; Opcode::from(op).definition().operands.len() - 1], &[])
                })
                .transpose()?;
                Ok(rings.run(&builder.finish()?, &[])?.counters)
            };
            counters.push(run(Some(op))?.since(&run(None)?));
        }
        let added = counters[1].since(&counters[0]);
        let [core, whole] = [core_cycles(&added), added.instruction_cycles]
            .map(|cycles| (RESIDUES[1] - RESIDUES[0]) as f64 * clock_hz / cycles as f64);
        let rate = |rate| Cell::Number(rate, grouped(rate));
        table.rows.push(vec![
            Cell::text(name),
            rate(lbhr),
            rate(hblr),
            rate(core),
            Cell::ratio(core, hblr),
            rate(whole),
        ]);
        table.notes.extend(gap(name, core, hblr, || {
            format!(
                "this core takes {:.0} cycles at {:.0} MHz, and the paper's HBLR {:.0} at 300",
                clock_hz / core,
                clock_hz / 1e6,
                3e8 / hblr
            )
        }));
    }
    Ok(table)
}
