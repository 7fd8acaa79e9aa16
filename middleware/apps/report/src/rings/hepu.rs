//! HEPU's Tables 4 and 5.

use torusdrive::Session;
use torusdrive_hepu::{Hepu, tower};

use super::{Cost, Fallible, gap};
use crate::document::{Cell, Column, Table, Unit};

/// The paper does not say how many it timed. This many allow its depth of 13.
const MODULI: usize = 14;
/// N, and the paper's milliseconds for CRT and for CompEvalMult on its FPGA.
const QUOTED: [(usize, [Option<f64>; 2]); 4] = [
    (512, [Some(0.239), Some(3.7)]),
    (1024, [None, Some(8.7)]),
    (2048, [Some(0.399), Some(15.5)]),
    (16384, [Some(1.457), Some(105.0)]),
];
const COLUMNS: [Column; 6] = [
    Column::new("size", "N"),
    Column::new("paper_seconds", "Paper"),
    Column::new("device_seconds", "Ours"),
    Column::new("ratio", "Ratio"),
    Column::new("core_seconds", "Our core alone"),
    Column::new("core_ratio", "Its ratio"),
];

pub(super) fn tables(session: &mut Session) -> Fallible<Vec<Table>> {
    let method = format!(
        "Ours include sending the operands and getting the result, as the paper says that its CRT times do. Ours have \
         {MODULI} moduli; the paper does not give its number. Our core alone leaves out the transfers and the driver, so it \
         is below the paper's times by as much as those take there."
    );
    let mut tables = [
        Table::new("hepu-crt", "HEPU's Table 4: CRT", &COLUMNS).note(&method),
        Table::new("hepu-multiply", "HEPU's Table 5: CompEvalMult", &COLUMNS).note(&method),
    ];
    let drive = session.drive().clone();
    for (size, quoted) in QUOTED {
        let mut hepu = Hepu::new(session, &tower(size, MODULI)?)?;
        let zeros = "0 ".repeat(MODULI * size);
        hepu.send(&format!("LOAD Hint {zeros}"))?;
        let messages = [format!("CRT {zeros}"), format!("CEM {zeros} | {zeros}")];
        for ((table, message), paper) in tables.iter_mut().zip(messages).zip(quoted) {
            // The first time also loads the program.
            hepu.send(&message)?;
            let before = drive.counters()?;
            hepu.send(&message)?;
            let cost = Cost::of(&drive.counters()?.since(&before));
            let paper = paper.map(|milliseconds| milliseconds / 1e3);
            let beside =
                |ours| [Unit::Seconds.cell(ours), paper.map(|paper| Cell::ratio(ours, paper)).into()];
            let start = [Cell::count(size), paper.map(|paper| Unit::Seconds.cell(paper)).into()];
            table.rows.push([start, beside(cost.whole), beside(cost.core)].concat());
            table.notes.extend(
                paper.and_then(|paper| gap(&format!("N = {size}"), cost.whole, paper, || cause(cost, paper))),
            );
        }
    }
    Ok(tables.into())
}

fn cause(cost: Cost, paper: f64) -> String {
    let why = match cost.whole > paper {
        true => {
            "Our board's firmware runs on a soft core, which takes its time over each command, and each operand becomes a blob on the SSD as it loads"
        }
        false => {
            "HEPU's driver does each step from software, and every step's operands cross PCIe Gen1 both ways; ours stay in the board's memory"
        }
    };
    format!("{}. {why}", cost.shares())
}
