//! Random programs, which use all that a program can hold.

use fastrand::Rng;
use torusdrive_crypto::{Domain, Encoding, ErrorBound, Parameters, Type};
use torusdrive_program::{Input, Output, Parts, Program};
use torusdrive_protocol::{DataId, Instruction, KeySet, Torus};

const NAMES: [&str; 14] = [
    "x",
    "",
    "r1",
    "R_7",
    "c1",
    "tv",
    "at",
    "in",
    "a b",
    "\"#;\"\"",
    " $`",
    "größe₁",
    "2x",
    "\u{2028}\u{feff}",
];
/// None of these gives a random table, so each must come back as a remark on its data.
const FORMULAS: [&str; 5] = ["", "", "table (z: real(10)): real(10) = z", "selectors ", "\"a\" # b"];

fn pick<T: Copy>(random: &mut Rng, all: &[T]) -> T {
    all[random.usize(..all.len())]
}

fn ty(random: &mut Rng, torus: Torus) -> Type {
    let width = pick(random, &Type::WIDTHS);
    match torus {
        Torus::Bits32 => Type::Real(Encoding::new(10f64.powf(random.f64() * 198.0 - 99.0)).unwrap()),
        _ => pick(random, &[Type::Bool, Type::Shortint, Type::Uint(width), Type::Int(width)]),
    }
}

fn table(random: &mut Rng, key_set: KeySet, bytes: u64) -> Vec<u8> {
    let (width, longest, shift) =
        (key_set.word_bytes() as usize, pick(random, &[1, 9, 999]), random.u32(..70));
    let mut table = Vec::new();
    while table.len() < bytes as usize {
        let word = random.u64(..).unbounded_shl(shift).to_le_bytes();
        table.extend(word[..width].repeat(random.usize(1..=longest)));
    }
    table[..bytes as usize].to_vec()
}

pub fn program(random: &mut Rng) -> Program {
    use Instruction::*;
    let wide = KeySet::torus64(5, 2, 4, (9, 2), (3, 4));
    let lookups = [
        wide.with_circuit_bootstrap((7, 3), (8, 2)),
        Parameters::TFHE_RS_SMALL.with_lookups().unwrap().key_set(),
    ];
    let others = [KeySet::torus32(3, 1, 1, (8, 2), (4, 3)), Parameters::SMALL.key_set(), wide];
    let key_set = pick(random, &[&lookups[..], &others].concat());
    let folds = random.bool().then(|| random.u64(..3)..=pick(random, &[3, u64::MAX]));
    let mut names = NAMES;
    random.shuffle(&mut names);

    let (mut inputs, mut body, mut filled) = (Vec::new(), Vec::new(), Vec::new());
    for (index, &name) in (0..random.u32(1..5)).zip(&names) {
        let ty = ty(random, key_set.torus);
        let last = u32::MAX - 64 * index - (ty.samples() as u32 - 1);
        let mut input = Input::new(name, ty, DataId(pick(random, &[64 * index, last])));
        (input.domain, input.noise) = (domain(random, ty), error(random, ty).map(|error| error.deviation));
        filled.extend(input.registers());
        if folds.is_some() {
            body.extend(input.registers().map(|register| Fetch(register, index)));
        }
        inputs.push(input);
    }
    let bits = random.u8(1..=12);
    let mut tables = [key_set.test_vector_bytes(); 2].map(|bytes| table(random, key_set, bytes)).to_vec();
    for _ in 0..random.usize(..12) {
        let (a, b, tv) = (pick(random, &filled), pick(random, &filled), DataId(random.u32(..2)));
        let (any, factor) = (random.u64(..), pick(random, &[i64::MIN, -1, i64::MAX]));
        let single = [Move(a, b), Bootstrap(tv, a), HomAdd(a, b), HomSub(a, b), HomIntMult(a, factor)];
        body.extend([
            Push(a),
            pick(random, &single),
            pick(random, &[Const(a, any), HomAddConst(a, any)]),
            Pop(b),
        ]);
    }
    if key_set.torus == Torus::Bits64 {
        let coefficient = random.u32(..key_set.polynomial_size() as u32);
        body.extend([BlindRotate(DataId(1), filled[0]), Extract(filled[0], coefficient)]);
    }
    if key_set.has_circuit_bootstrap() {
        let (table_id, sample) = (DataId(0), filled[0]);
        body.extend([0, 4, 8, 12].map(|first| CircuitBootstrap { table: table_id, sample, first, count: 4 }));
        body.push(Lookup { table: DataId(2), sample, bits });
        tables.push(table(random, key_set, key_set.lookup_table_bytes(bits)));
    }
    if folds.is_some() {
        let start = filled.iter().map(|&register| Const(register, 0));
        body = start.chain([While(0, inputs[0].ty.samples() as u32)]).chain(body).chain([End]).collect();
    }
    random.shuffle(&mut names);
    let outputs: Vec<_> = names[..random.usize(1..4)]
        .iter()
        .map(|&name| {
            let mut output = Output::new(name, ty(random, key_set.torus));
            (output.domain, output.error) = (domain(random, output.ty), error(random, output.ty));
            output
        })
        .collect();
    body.extend(outputs.iter().flat_map(|output| vec![Emit(filled[0]); output.ty.samples()]));
    if random.bool() {
        body.push(Stop);
    } else {
        *body.last_mut().unwrap() = Return(filled[0]);
    }
    let formulas = tables.iter().map(|_| pick(random, &FORMULAS).to_owned()).collect();
    let parts = Parts { key_set, inputs, outputs, tables, instructions: body, folds };
    Program::from_parts(parts).unwrap().with_formulas(formulas).unwrap()
}

fn domain(random: &mut Rng, ty: Type) -> Domain {
    match (ty.integers(), random.u8(..4)) {
        (_, 0) => Domain::Typed(ty),
        (Some(all), _) => Domain::Integers(*all.start()..=random.i128(all)),
        (None, 1) => Domain::Bits,
        (None, 2) => Domain::Integers(random.i128(-9..=0)..=random.i128(0..)),
        (None, _) => Domain::Reals(pick(random, &[-0.0, -1e300, -5e-324])..=random.f64()),
    }
}

fn error(random: &mut Rng, ty: Type) -> Option<ErrorBound> {
    let [deviation, bound, window] = [(); 3].map(|()| random.f64() * pick(random, &[0.0, 1.0, 1e-30]));
    (ty.integers().is_none() && random.bool()).then_some(ErrorBound { deviation, bound, window })
}
