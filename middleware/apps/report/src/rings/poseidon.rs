//! Poseidon-NDP's Tables V and VI, and what its data would cost on a way through the host.

use torusdrive::Parameters;
use torusdrive::Session;
use torusdrive::protocol::PORTABLE_EXTENT_BYTES;
use torusdrive_seal::{Circuit, Evaluator, Keys, Operand};
use torusdrive_workloads::Workload;

use super::{Cost, Fallible, gap, operators};
use crate::document::{Cell, Column, Table, Unit, significant};

/// The runs that are made. Each is whole extents of every column.
const ROWS: [usize; 2] = [4, 8];
/// The stages that the paper's core fuses.
const FUSION_DEGREE: f64 = 3.0;

/// What the paper prints for a workload.
struct Quoted {
    name: &'static str,
    /// HBLR's seconds, with the data in place and near the data.
    seconds: [f64; 2],
    /// Billions of modulo operations, without fusion and with it.
    reductions: [f64; 2],
    /// What our circuit does, where the paper gives no detail.
    method: &'static str,
}

/// In the order of [`Workload::ALL`].
const QUOTED: [Quoted; 4] = [
    Quoted {
        name: "LR (train)",
        seconds: [3.89, 5.79],
        reductions: [266.0, 102.0],
        method: "a row takes 4 products and 4 rotations",
    },
    Quoted {
        name: "LR (test)",
        seconds: [0.01248, 0.0302],
        reductions: [0.828, 0.276],
        method: "a row takes 4 rotations",
    },
    Quoted {
        name: "MNIST",
        seconds: [662.49, 1012.17],
        reductions: [31_900.0, 12_300.0],
        method: "its layers share rotations by baby and giant steps, so a digit takes 2 products and 30 rotations",
    },
    Quoted {
        name: "MatrixMult",
        seconds: [9.33, 11.75],
        reductions: [428.0, 165.0],
        method: "an entry takes 1 product and 7 rotations",
    },
];

/// A workload at the paper's size.
struct Scaled {
    quoted: &'static Quoted,
    cost: Cost,
    rows: f64,
    log_size: f64,
    /// What the drive reads from its columns.
    bytes: f64,
}

pub(super) fn tables(session: &mut Session) -> Fallible<Vec<Table>> {
    let mut all = Vec::new();
    for (workload, quoted) in Workload::ALL.into_iter().zip(&QUOTED) {
        let (circuit, (runs, rows)) = (workload.sample(1)?.circuit, workload.size());
        let [few, more] = measure(session, &circuit)?;
        let run = few + (more - few) * ((rows - ROWS[0]) as f64 / (ROWS[1] - ROWS[0]) as f64);
        let (tower, rows) = (circuit.context().tower(), (runs * rows) as f64);
        let row_bytes =
            8 * tower.size() * circuit.columns().iter().map(|form| form.residues()).sum::<usize>();
        all.push(Scaled {
            quoted,
            cost: run * runs as f64,
            rows,
            log_size: tower.log_size().into(),
            bytes: rows * row_bytes as f64,
        });
    }
    let scaled =
        format!("Ours are scaled up to the paper's sizes from runs of {} and {} rows.", ROWS[0], ROWS[1]);
    let tables = [times(&all), reductions(&all), paths(session, &all)?].map(|mut table| {
        table.notes.insert(0, scaled.clone());
        table
    });
    Ok([operators::table(session)?].into_iter().chain(tables).collect())
}

fn measure(session: &mut Session, circuit: &Circuit) -> Fallible<[Cost; 2]> {
    let context = circuit.context();
    let mut evaluator = Evaluator::new(session, circuit, &Keys::blank(context, circuit.switches()))?;
    for (input, &form) in circuit.inputs().iter().enumerate() {
        evaluator.set(input, &Operand::blank(context, form)?)?;
    }
    let [few, more] = ROWS.map(|rows| -> Fallible<_> {
        let mut columns = Vec::new();
        for (column, &form) in circuit.columns().iter().enumerate() {
            columns.push(evaluator.store_column(
                column,
                Session::SCRATCH,
                (0..rows).map(|_| Operand::blank(context, form)),
            )?);
        }
        Ok(Cost::of(&evaluator.run(&columns)?.counters))
    });
    Ok([few?, more?])
}

fn times(all: &[Scaled]) -> Table {
    let columns = [
        Column::new("workload", "Workload"),
        Column::new("paper_seconds", "Paper, NDP"),
        Column::new("device_seconds", "Ours"),
        Column::new("ratio", "Ratio"),
        Column::new("paper_theoretical_seconds", "Paper, theoretical"),
        Column::new("core_seconds", "Our core alone"),
        Column::new("core_ratio", "Its ratio"),
    ];
    let mut table =
        Table::new("poseidon-workloads", "Poseidon-NDP's Table V: whole workloads, with HBLR", &columns);
    for one @ Scaled { quoted: Quoted { name, seconds: [theoretical, near], .. }, cost, .. } in all {
        let beside =
            |ours, paper| [Unit::Seconds.cell(paper), Unit::Seconds.cell(ours), Cell::ratio(ours, paper)];
        table.rows.push(
            [&[Cell::text(name)][..], &beside(cost.whole, *near), &beside(cost.core, *theoretical)].concat(),
        );
        let work = format!(
            "it does {} the paper's transforms (Table VI)",
            Cell::ratio(one.reductions()[0], one.quoted.reductions[0]).shown()
        );
        table.notes.extend(gap(name, cost.whole, *near, || format!("{work}, and {}", cost.shares())));
        table.notes.extend(gap(&format!("{name} on the core alone"), cost.core, *theoretical, || {
            let [ours, theirs] =
                [(cost.core, 1.0), (*theoretical, one.quoted.reductions[0] / one.reductions()[0])]
                    .map(|(seconds, share)| Unit::Seconds.cell(seconds / cost.transforms / share));
            format!("{work}, and has {} of core time for each against {}", ours.shown(), theirs.shown())
        }));
    }
    table.note(
        "The firmware has the costs measured on our soft core, which make each instruction cost far more than its \
         arithmetic. Poseidon-NDP gives no cost of control; a board file can lower those of [firmware]. Our core's time \
         includes filling its pipeline for each stream of a few residues, and the word-wise steps, which do not overlap transforms.",
    )
}

impl Scaled {
    /// In billions: as the paper counts them, one for each word in each stage or group of fused stages.
    fn reductions(&self) -> [f64; 2] {
        [self.log_size, (self.log_size / FUSION_DEGREE).ceil()]
            .map(|stages| self.cost.transforms * self.log_size.exp2() * stages / 1e9)
    }
}

fn reductions(all: &[Scaled]) -> Table {
    let columns = [
        Column::new("workload", "Workload"),
        Column::new("paper_unfused", "Paper, unfused"),
        Column::new("unfused", "Ours"),
        Column::new("paper_fused", "Paper, fused"),
        Column::new("fused", "Ours"),
        Column::new("ratio", "Ratio"),
    ];
    let mut table = Table::new("poseidon-reductions", "Poseidon-NDP's Table VI: billions of modulo operations", &columns)
        .note("Ours are derived from the transforms that the drive counted: N for each stage, or for each three that are fused.");
    for one @ Scaled { quoted, cost, rows, .. } in all {
        let (ours, paper) = (one.reductions(), quoted.reductions);
        let counts =
            [paper[0], ours[0], paper[1], ours[1]].map(|count| Cell::Number(count, significant(count, 3)));
        table
            .rows
            .push([&[Cell::text(quoted.name)][..], &counts, &[Cell::ratio(ours[0], paper[0])]].concat());
        table.notes.extend(gap(quoted.name, ours[0], paper[0], || {
            let each = cost.transforms / rows;
            let theirs = each * paper[0] / ours[0];
            format!("the paper does not give its circuit, but its count implies {theirs:.0} transforms for each; in ours {}, which is {each:.0}", quoted.method)
        }));
    }
    table
}

fn paths(session: &Session, all: &[Scaled]) -> Fallible<Table> {
    let columns = [
        Column::new("workload", "Workload"),
        Column::new("bytes", "Streamed"),
        Column::new("near_transfer_seconds", "Its time, near the data"),
        Column::new("host_transfer_seconds", "Through the host"),
        Column::new("near_seconds", "Whole, near the data"),
        Column::new("host_seconds", "Through the host"),
        Column::new("ratio", "Ratio"),
    ];
    let mut table = Table::new("poseidon-paths", "Stored ciphertexts: near the data, and through the host", &columns).note(
        "Near the data is the scan that ran. Through the host is worked out from the board's prices, and was not run: each \
         extent also crosses the host's link out and back, in two more commands, with nothing overlapped.",
    );
    // The links' prices are the same for any key set.
    let (prices, clock_hz) =
        (session.drive().prices(&Parameters::SMALL.key_set())?, session.drive().capabilities().clock_hz);
    let command = prices.command.seconds(clock_hz) - prices.descriptor.seconds(clock_hz);
    for Scaled { quoted, cost, bytes, .. } in all {
        let extents = (bytes / PORTABLE_EXTENT_BYTES as f64).ceil();
        let [near, crossing] =
            [prices.ssd, prices.host].map(|link| link.seconds(extents as u64, *bytes as u64, clock_hz));
        let extra = 2.0 * (crossing + extents * command);
        let times =
            [near, near + extra, cost.whole, cost.whole + extra].map(|seconds| Unit::Seconds.cell(seconds));
        table.rows.push(
            [
                &[Cell::text(quoted.name), Unit::Bytes.cell(*bytes)][..],
                &times,
                &[Cell::ratio(cost.whole + extra, cost.whole)],
            ]
            .concat(),
        );
    }
    Ok(table)
}
