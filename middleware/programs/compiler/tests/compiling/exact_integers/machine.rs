//! Runs a program in the clear, as `docs/reference/protocol.md` says, and checks what tfhe-rs's parameters ask of each block.

use std::collections::{BTreeMap, HashMap};

use torusdrive_crypto::Type;
use torusdrive_program::Program;
use torusdrive_protocol::{DataId, Instruction};

const UNIT: u64 = 1 << 59;

/// A phase without its noise, and that noise's factor for each source, all of which have one bootstrap's deviation.
#[derive(Clone, Default)]
struct Sample {
    phase: u64,
    noise: BTreeMap<usize, i64>,
    from_lookup: bool,
}

impl Sample {
    fn plus(&self, other: &Self, factor: i64) -> Self {
        assert!(!self.from_lookup && !other.from_lookup, "a look-up's result is used before it is cleaned");
        let mut sum = self.clone();
        sum.phase = sum.phase.wrapping_add(other.phase.wrapping_mul(factor.cast_unsigned()));
        other.noise.iter().for_each(|(&source, more)| *sum.noise.entry(source).or_default() += factor * more);
        sum
    }

    fn variance(&self) -> i64 {
        self.noise.values().map(|factor| factor * factor).sum()
    }
}

struct Machine<'p> {
    program: &'p Program,
    registers: HashMap<DataId, Sample>,
    selectors: usize,
    /// The test vector and the argument of the last `blindrotate`.
    accumulator: Option<(DataId, Sample)>,
    sources: usize,
}

impl Machine<'_> {
    fn fresh(&mut self, phase: u64) -> Sample {
        self.sources += 1;
        Sample { phase, noise: [(self.sources, 1)].into(), from_lookup: false }
    }

    fn word(&self, table: DataId, index: usize) -> u64 {
        u64::from_le_bytes(self.program.tables()[table.0 as usize][8 * index..][..8].try_into().unwrap())
    }

    /// A coefficient after a blind rotation, which must be the same for the most noise that the margin allows.
    fn rotate(&self, table: DataId, sample: &Sample, coefficient: usize) -> u64 {
        let unit = if sample.from_lookup { 4 * UNIT } else { UNIT };
        assert!(
            sample.phase.is_multiple_of(unit) && sample.phase < 1 << 63,
            "{:x} is no block",
            sample.phase
        );
        assert!(sample.variance() <= 25, "a bootstrap's argument has a variance of {}", sample.variance());
        let size = self.program.key_set().unwrap().polynomial_size();
        let [low, high] = [(unit / 2).wrapping_neg(), unit / 2 - 1].map(|noise| {
            // Centring takes off half a step, so the modulus switch rounds down.
            let step = (sample.phase.wrapping_add(noise) >> (63 - size.ilog2())) as usize + coefficient;
            let word = self.word(table, size + step % size);
            if step / size % 2 == 1 { word.wrapping_neg() } else { word }
        });
        assert_eq!(low, high, "a box is not centred on its argument");
        low
    }

    fn step(&mut self, instruction: Instruction) {
        use Instruction::*;
        let at = |register| &self.registers[&register];
        let (register, sample) = match instruction {
            Move(to, from) => (to, at(from).clone()),
            HomAdd(to, other) => (to, at(to).plus(at(other), 1)),
            HomSub(to, other) => (to, at(to).plus(at(other), -1)),
            HomIntMult(to, factor) => (to, Sample::default().plus(at(to), factor)),
            Const(to, phase) => (to, Sample { phase, ..Sample::default() }),
            HomAddConst(to, phase) => (to, at(to).plus(&Sample { phase, ..Sample::default() }, 1)),
            Bootstrap(table, to) => (to, self.fresh(self.rotate(table, at(to), 0))),
            BlindRotate(table, sample) => return self.accumulator = Some((table, at(sample).clone())),
            Extract(to, coefficient) => {
                let (table, argument) = self.accumulator.as_ref().unwrap();
                (to, self.fresh(self.rotate(*table, argument, coefficient as usize)))
            }
            Lookup { table, sample, bits } => {
                let phase = self.word(table, self.selectors % (1 << bits));
                (sample, Sample { phase, noise: BTreeMap::new(), from_lookup: true })
            }
            CircuitBootstrap { table, sample, first, count } => {
                return self.make_selectors(table, &at(sample).clone(), first.into(), count.into());
            }
            other => panic!("the compiler has no use for {other}"),
        };
        self.registers.insert(register, sample);
    }

    fn make_selectors(&mut self, table: DataId, sample: &Sample, first: usize, count: usize) {
        let set = self.program.key_set().unwrap();
        let (levels, base_log) = (usize::from(set.circuit_levels), usize::from(set.circuit_base_log));
        let stride = set.polynomial_size() / (count * levels).next_power_of_two();
        for index in 0..count {
            let read = |level| self.rotate(table, sample, (index * levels + level) * stride);
            let bit = u64::from(read(0) != 0);
            assert!((0..levels).all(|level| read(level) == bit << (64 - (levels - level) * base_log)));
            self.selectors = self.selectors & !(1 << (first + index)) | (bit as usize) << (first + index);
        }
    }
}

/// A column for each output, from a column for each input.
pub fn run(program: &Program, columns: &[Vec<i128>]) -> Vec<Vec<i128>> {
    let blocks = |(input, column): (&torusdrive_program::Input, &Vec<i128>)| {
        let of = |value: i128| (0..input.ty.samples()).map(move |place| (value >> (2 * place)) as u64 & 3);
        column.iter().flat_map(|&value| of(value)).collect::<Vec<_>>().into_iter()
    };
    let mut columns: Vec<_> = program.inputs().iter().zip(columns).map(blocks).collect();
    let mut machine =
        Machine { program, registers: HashMap::new(), selectors: 0, accumulator: None, sources: 0 };
    let (code, mut results) = (program.code(true), Vec::new());
    let (mut next, mut top) = (0, 0);
    while let Some(&instruction) = code.get(next) {
        next += 1;
        match instruction {
            Instruction::While(column, count) if columns[column as usize].len() >= count as usize => {
                top = next - 1
            }
            Instruction::While(..) => {
                next += 1 + code[next..].iter().position(|&one| one == Instruction::End).unwrap()
            }
            Instruction::End => next = top,
            Instruction::Fetch(register, column) => {
                let sample = machine.fresh(columns[column as usize].next().unwrap() * UNIT);
                machine.registers.insert(register, sample);
            }
            Instruction::Emit(register) | Instruction::Return(register) => {
                let sample = &machine.registers[&register];
                assert!(sample.variance() <= 1 && !sample.from_lookup, "an output is noisy");
                assert!(
                    sample.phase.is_multiple_of(UNIT) && sample.phase < 4 * UNIT,
                    "an output has carries"
                );
                results.push(i128::from(sample.phase / UNIT));
            }
            Instruction::Stop => {}
            other => machine.step(other),
        }
    }
    assert!(columns.iter().all(|column| column.len() == 0), "some rows were not read");
    decode(program, &results)
}

fn decode(program: &Program, mut blocks: &[i128]) -> Vec<Vec<i128>> {
    let mut outputs = vec![Vec::new(); program.outputs().len()];
    while !blocks.is_empty() {
        for (output, column) in program.outputs().iter().zip(&mut outputs) {
            let own = blocks.split_off(..output.ty.samples()).unwrap();
            let value = own.iter().rev().fold(0, |upper: i128, block| upper << 2 | block);
            column.push(match output.ty {
                Type::Int(bits) => value << (128 - bits) >> (128 - bits),
                _ => value,
            });
        }
    }
    outputs
}
