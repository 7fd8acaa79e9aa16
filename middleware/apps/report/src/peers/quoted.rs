//! The published figures. `docs/reference/report.md` names the file that each comes from.

use super::Kind::{self, Latency, Throughput};
use super::Work::{self, Add, Bootstrap, Compare, Multiply, PaperBootstrap};
use crate::document::{Cell, Column, Table};

/// A machine, and where its figures are published.
pub(super) struct Source {
    peer: &'static str,
    machine: &'static str,
    published: &'static str,
    /// The clock that it ran at, if that is known.
    pub clock_hz: Option<f64>,
    note: &'static str,
}

pub(super) struct Quoted {
    pub work: Work,
    pub source: &'static Source,
    pub name: &'static str,
    pub kind: Kind,
    pub seconds: f64,
}

const TFHE_RS_DOCS: &str = "zama-ai/tfhe-rs at 11a245d8 (1.7.0), benchmarks";

const HPU: Source = Source {
    peer: "HPU",
    machine: "one AMD Alveo V80",
    published: TFHE_RS_DOCS,
    clock_hz: Some(400e6),
    note: "The HPU's benchmark pages state no clock. We take 400 MHz from the script with which they turn a trace's \
           cycles into the bootstrap's time, and use it for the integer times too. The HPU's parameters have n = 879, \
           where ours have 918.",
};
const CPU: Source = Source {
    peer: "CPU",
    machine: "AWS hpc8a.96xlarge, two 96-core AMD EPYC 9R45",
    published: TFHE_RS_DOCS,
    clock_hz: None,
    note: "The CPU and the H100 have no cycles, because the clocks that they really ran at are not published.",
};
const GPU: Source = Source {
    peer: "H100",
    machine: "NVIDIA H100, and eight of them (SXM5) for integers",
    published: TFHE_RS_DOCS,
    clock_hz: None,
    note: "A multi-bit bootstrap takes four key bits in each step, with other parameters and a larger key. Ours and the \
           HPU's take one.",
};
const PAPER: Source = Source {
    peer: "Platform paper",
    machine: "HiTech Global HTG-937, with an XCVU47P",
    published: "Ohba et al., Table 11",
    clock_hz: Some(200e6),
    note: "The platform paper states its clock of 200 MHz.",
};

/// The first figure for each work is the one that ratios refer to. Those of tfhe-rs are for blocks of 4 bits, TUniform
/// noise and a failure probability of 2^-128.
pub(super) const FIGURES: [Quoted; 16] = [
    // This is 14,167 bootstraps a second.
    quote(Bootstrap, &HPU, "HPU, batches of 12", Throughput, 70.6e-6),
    quote(Bootstrap, &HPU, "HPU, a whole batch of 12", Latency, 847e-6),
    quote(Bootstrap, &CPU, "CPU", Latency, 7.28e-3),
    quote(Bootstrap, &CPU, "CPU, multi-bit", Latency, 4.57e-3),
    quote(Bootstrap, &GPU, "H100", Latency, 4.31e-3),
    quote(Bootstrap, &GPU, "H100, multi-bit", Latency, 1.13e-3),
    quote(Add, &HPU, "HPU", Latency, 8.48e-3),
    quote(Add, &CPU, "CPU, 192 cores", Latency, 61.3e-3),
    quote(Add, &GPU, "8 H100s, multi-bit", Latency, 9.52e-3),
    quote(Compare, &HPU, "HPU", Latency, 7.05e-3),
    quote(Compare, &CPU, "CPU, 192 cores", Latency, 49.7e-3),
    quote(Compare, &GPU, "8 H100s, multi-bit", Latency, 9.08e-3),
    quote(Multiply, &HPU, "HPU", Latency, 121e-3),
    quote(Multiply, &CPU, "CPU, 192 cores", Latency, 262e-3),
    quote(Multiply, &GPU, "8 H100s, multi-bit", Latency, 31.9e-3),
    quote(PaperBootstrap, &PAPER, "The paper's FPGA", Latency, 249.96e-3),
];

const fn quote(work: Work, source: &'static Source, name: &'static str, kind: Kind, seconds: f64) -> Quoted {
    Quoted { work, source, name, kind, seconds }
}

pub(super) fn sources() -> Table {
    let columns =
        [Column::new("peer", "Peer"), Column::new("machine", "Machine"), Column::new("source", "Source")];
    let mut table = Table::new("sources", "Where the quoted figures come from", &columns).note(
        "The figures from tfhe-rs are for blocks of 4 bits, TUniform noise and a failure probability of 2^-128.",
    );
    for source in [HPU, CPU, GPU, PAPER] {
        table.rows.push([source.peer, source.machine, source.published].map(Cell::text).into());
        table.notes.push(source.note.to_owned());
    }
    table
}
