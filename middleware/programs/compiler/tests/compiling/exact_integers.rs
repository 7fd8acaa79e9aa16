//! The back end for exact integers, on a machine that runs its programs in the clear.

mod costs;
mod folds;
mod machine;
mod oracle;
mod random;
mod refusals;
mod shallow;

use std::slice;

use fastrand::Rng;
use torusdrive_compiler::{Circuit, Compiled, Domain, Options, Value};
use torusdrive_crypto::{Parameters, Plain, Type};

use self::oracle::{OPERATORS, wrap};
use self::random::{Generator, Known, sample};

const PARAMETERS: Parameters = Parameters::TFHE_RS_SMALL;
const NARROW: [Type; 3] = [Type::Shortint, Type::Uint(4), Type::Int(4)];

/// A circuit of formulas in x, y and z, or in as many of them as have domains.
fn circuit(domains: &[Domain], formulas: &[&str]) -> Circuit {
    let circuit = Circuit::new();
    ["x", "y", "z"]
        .into_iter()
        .zip(domains)
        .for_each(|(name, domain)| _ = circuit.input(name, domain.clone()));
    formulas.iter().for_each(|formula| circuit.output(formula, circuit.parse(formula).unwrap()));
    circuit
}

/// Runs a program, and checks its outputs against the ranges that it promised.
fn run(compiled: &Compiled, columns: &[Vec<i128>]) -> Vec<Vec<i128>> {
    let outputs = machine::run(compiled.program(), columns);
    for ((column, accuracy), output) in
        outputs.iter().zip(compiled.accuracy()).zip(compiled.program().outputs())
    {
        assert!(
            column.iter().all(|&value| output.domain.holds(Plain::Integer(value))),
            "{column:?}: {output:?}"
        );
        let range = accuracy.range.0.integer().unwrap()..=accuracy.range.1.integer().unwrap();
        assert!(column.iter().all(|value| range.contains(value)), "{column:?} is not in {range:?}");
    }
    outputs
}

fn check_outputs(circuit: &Circuit, inputs: &[Vec<i128>], outputs: &[Known], options: Options, seed: u64) {
    outputs.iter().enumerate().for_each(|(index, known)| circuit.output(&index.to_string(), known.value));
    let texts = || outputs.iter().map(|known| &known.text).collect::<Vec<_>>();
    let compiled =
        circuit.compile(options).unwrap_or_else(|error| panic!("seed {seed}: {error}: {:#?}", texts()));
    for ((known, found), output) in
        outputs.iter().zip(run(&compiled, inputs)).zip(compiled.program().outputs())
    {
        assert_eq!(found, known.rows, "seed {seed}: {} on {inputs:?}", known.text);
        assert_eq!(known.ty.unwrap_or(output.ty), output.ty, "seed {seed}: {}", known.text);
    }
}

/// `TORUSDRIVE_SEEDS` multiplies the number of random circuits.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..usual * std::env::var("TORUSDRIVE_SEEDS").map_or(1, |times| times.parse().unwrap())
}

#[test]
fn random_expressions_agree_with_rusts_integers() {
    for seed in seeds(600) {
        let widest = if seed % 40 == 0 { 64 } else { [4, 8, 8, 16][seed as usize % 4] };
        let circuit = Circuit::new();
        let generator = Generator::new(&circuit, seed, widest, 6, 8);
        check_outputs(&circuit, &generator.inputs, &generator.made[8..], PARAMETERS.into(), seed);
    }
}

#[test]
fn literals_and_values_around_powers_of_two_are_exact() {
    let mut random = Rng::with_seed(64);
    let around = (0..=66).chain(124..=126).flat_map(|bits| [-1, 0, 1].map(|step| (1i128 << bits) + step));
    for edge in around.flat_map(|edge| [edge, -edge]) {
        let domain = edge.min(0)..=edge.max(0);
        let xs = vec![edge, 0, random.i128(domain.clone())];
        let cases: [(String, &dyn Fn(i128) -> i128); 5] = [
            ("x + 1".to_owned(), &|x| x + 1),
            ("x - 1".to_owned(), &|x| x - 1),
            (format!("x - ({edge})"), &|x| x - edge),
            (format!("x == ({edge})"), &|x| (x == edge).into()),
            (format!("(x != 0) * ({edge})"), &|x| i128::from(x != 0) * edge),
        ];
        for (formula, clear) in cases {
            let expected: Vec<_> = xs.iter().copied().map(clear).collect();
            let compiled =
                circuit(&[Domain::Integers(domain.clone())], &[&formula]).compile(PARAMETERS).unwrap();
            assert_eq!(run(&compiled, slice::from_ref(&xs)), [expected], "{formula}");
        }
    }
}

#[test]
fn every_operator_is_right_for_all_values_of_the_narrow_types() {
    for (ty, operator) in
        NARROW.into_iter().flat_map(|ty| OPERATORS.iter().map(move |operator| (ty, operator)))
    {
        let other = if operator.shifts() { Type::Uint(4) } else { ty };
        let (lefts, rights) = (ty.integers().unwrap(), other.integers().unwrap());
        let result = Some(if operator.compares() { Type::Bool } else { ty });
        let (xs, ys): (Vec<_>, Vec<_>) = lefts.flat_map(|x| rights.clone().map(move |y| (x, y))).unzip();
        // Both encrypted, and then each constant on either side.
        let sides =
            rights.clone().flat_map(|known| [(None, Some(known)), (Some(wrap(known, Some(ty))), None)]);
        for (left, right) in sides.chain([(None, None)]) {
            let circuit = Circuit::new();
            let side = |name, ty, known: Option<i128>| {
                let input = circuit.input(name, ty);
                known.map_or(input, |known| circuit.constant(known).cast(ty))
            };
            circuit.output("result", (operator.build)(side("x", ty, left), side("y", other, right)));
            let clear = |(&x, &y)| wrap((operator.clear)(left.unwrap_or(x), right.unwrap_or(y)), result);
            let expected: Vec<_> = xs.iter().zip(&ys).map(clear).collect();
            let found = run(&circuit.compile(PARAMETERS).unwrap(), &[xs.clone(), ys.clone()]);
            assert_eq!(found, [expected], "{left:?} {} {right:?} in {ty}", operator.name);
        }
    }
}

#[test]
fn rotations_shifts_and_bit_counts_agree_with_rusts() {
    macro_rules! check {
        ($($native:ty: $ty:expr),*) => {$({
            let formulas = ["rotate_left(x, y)", "rotate_right(x, y)", "rotate_left(x, 1)", "rotate_right(x, 70)", "count_ones(x)", "x << y", "x >> y"];
            let compiled = circuit(&[$ty.into(), Type::Uint(8).into()], &formulas).compile(PARAMETERS).unwrap();
            let mut random = Rng::with_seed(5);
            for y in (0..=66).chain([128, 255]) {
                let x = sample(&mut random, <$native>::MIN.into(), <$native>::MAX.into()) as $native;
                let rotated = [x.rotate_left(y), x.rotate_right(y), x.rotate_left(1), x.rotate_right(70)].map(i128::from);
                let others = [x.count_ones().into(), x.unbounded_shl(y).into(), x.unbounded_shr(y).into()];
                let found = run(&compiled, &[vec![x.into()], vec![y.into()]]).concat();
                assert_eq!(found, [&rotated[..], &others].concat(), "{x} and {y} in {}", $ty);
            }
        })*};
    }
    check!(u8: Type::Uint(8), i8: Type::Int(8), u32: Type::Uint(32), i32: Type::Int(32), u64: Type::Uint(64));
}

#[test]
fn overflow_flags_and_counts_of_zeros_agree_with_rusts() {
    macro_rules! check {
        ($($native:ty: $ty:expr),*) => {$({
            let formulas = ["overflows(x + y)", "overflows(x - y)", "overflows(x * y)", "overflows(x * 3)", "overflows(x * x + y)", "leading_zeros(x)", "trailing_zeros(x)"];
            let compiled = circuit(&[$ty.into(), $ty.into()], &formulas).compile(PARAMETERS).unwrap();
            let mut random = Rng::with_seed(6);
            let mut any = || {
                let value = sample(&mut random, <$native>::MIN.into(), <$native>::MAX.into()) as $native;
                let by = random.u32(..<$native>::BITS);
                [value, value >> by, value << by][random.usize(..3)]
            };
            for (x, y) in (0..200).map(|_| (any(), any())) {
                let flags = [x.overflowing_add(y), x.overflowing_sub(y), x.overflowing_mul(y), x.overflowing_mul(3), x.wrapping_mul(x).overflowing_add(y)];
                let expected = flags.map(|(_, flag)| u32::from(flag)).into_iter().chain([x.leading_zeros(), x.trailing_zeros()]);
                let found = run(&compiled, &[vec![x.into()], vec![y.into()]]).concat();
                assert_eq!(found, expected.map(i128::from).collect::<Vec<_>>(), "{x} and {y} in {}", $ty);
            }
        })*};
    }
    check!(u8: Type::Uint(8), i8: Type::Int(8), u16: Type::Uint(16), i32: Type::Int(32), u64: Type::Uint(64), i64: Type::Int(64));
    for (formula, cause) in
        [("overflows(x + 1)", "on a type"), ("overflows(x)", "a sum"), ("leading_zeros(x)", "u32(x)")]
    {
        let circuit = circuit(&[Domain::Integers(0..=9)], &[]);
        let compiled = circuit.parse(formula).and_then(|value| {
            circuit.output("y", value);
            circuit.compile(PARAMETERS)
        });
        assert!(compiled.map(drop).unwrap_err().to_string().contains(cause), "{formula}");
    }
}

#[test]
fn the_ends_of_a_signed_type_wrap_as_rusts_do() {
    let formulas = ["x / y", "x % y", "abs(x)", "-x", "x ** 1001", "u64(x)", "i8(x >> 60)"];
    let compiled =
        circuit(&[Type::Int(64).into(), Type::Int(64).into()], &formulas).compile(PARAMETERS).unwrap();
    for (x, y) in [(i64::MIN, -1), (i64::MIN, i64::MIN), (i64::MAX, i64::MIN), (-3, 2)] {
        let signed =
            [x.wrapping_div(y), x.wrapping_rem(y), x.wrapping_abs(), x.wrapping_neg(), x.wrapping_pow(1001)];
        let expected = signed.map(i128::from).into_iter().chain([(x as u64).into(), (x >> 60).into()]);
        assert_eq!(run(&compiled, &[vec![x.into()], vec![y.into()]]).concat(), expected.collect::<Vec<_>>());
    }
}

#[test]
fn a_function_is_right_for_any_range_and_needs_lookups_only_past_8_bits() {
    let mut random = Rng::with_seed(1);
    let counts = [1, 2, 4, 5, 16, 17, 64, 65, 256, 257, 1024, 5000, 65_536];
    for (count, least) in
        counts.into_iter().flat_map(|count| [0, -count / 2, 1003, -70_001].map(|at| (count, at)))
    {
        let most = 1 << random.u32(..20);
        let table: Vec<_> = (0..count).map(|_| random.i128(-most / 2..=most)).collect();
        let circuit = Circuit::new();
        let x = circuit.input("x", Domain::Integers(least..=least + count - 1));
        let entries = table.clone();
        let f = move |x: f64| entries[(x as i128 - least) as usize] as f64;
        // The fraction is cut towards 0.
        circuit.output("f", x.map(move |x| f(x) + 0.75f64.copysign(f(x))));
        let compiled = circuit.compile(PARAMETERS).unwrap();
        assert_eq!(
            compiled.parameters(),
            if count > 256 { PARAMETERS.with_lookups().unwrap() } else { PARAMETERS }
        );
        let index = |row| if count <= 256 { row } else { sample(&mut random, 0, count - 1) };
        let rows = (0..count.min(256)).map(index).map(|index| (least + index, table[index as usize]));
        let (xs, expected): (Vec<_>, Vec<_>) = rows.unzip();
        assert_eq!(run(&compiled, &[xs]), [expected], "{count} values from {least}");
    }
}

#[test]
fn integers_get_the_narrowest_types_and_their_bounds() {
    let circuit =
        circuit(&[Domain::Integers(0..=511), Domain::Integers(-128..=127)], &["x * x", "x - y", "x < y"]);
    circuit.output("z", circuit.input_as("z", Domain::Integers(1..=3), Type::Uint(32)) * 85);
    let compiled = circuit.compile(PARAMETERS).unwrap();
    let inputs = compiled.program().inputs().iter();
    let inputs: Vec<_> =
        inputs.map(|input| format!("{} in {}", input.ty, input.domain.show(input.ty.torus()))).collect();
    assert_eq!(inputs, ["u16 in 0..511", "i8 in i8", "u32 in 1..3"]);
    let outputs: Vec<_> = compiled.program().outputs().iter().map(|output| output.ty).collect();
    assert_eq!(outputs, [Type::Uint(32), Type::Int(16), Type::Bool, Type::Uint(8)]);
    assert_eq!(run(&compiled, &[vec![511], vec![-128], vec![3]]).concat(), [261_121, 639, 0, 255]);
}

#[test]
fn a_complemented_constant_takes_the_type_beside_it() {
    let domains = [Type::Uint(8).into(), Type::Int(16).into()];
    let formulas =
        ["x & !4", "!4 | x", "x == !0", "xor(x, !(1 << 7))", "y & !4", "u16(x) + !4", "max(x, !200)"];
    let compiled = circuit(&domains, &formulas).compile(PARAMETERS).unwrap();
    for (x, y) in [(255u8, -1i16), (6, 300)] {
        let expected: [i128; 7] = [
            (x & !4).into(),
            (!4 | x).into(),
            (x == !0).into(),
            (x ^ !(1 << 7)).into(),
            (y & !4).into(),
            u16::from(x).wrapping_add(!4).into(),
            x.max(!200).into(),
        ];
        assert_eq!(run(&compiled, &[vec![x.into()], vec![y.into()]]).concat(), expected);
    }
    let ranged = circuit(&[Domain::Integers(0..=1000)], &["x & !4"]).compile(PARAMETERS).unwrap();
    assert_eq!(run(&ranged, &[vec![999]]), [[999 & !4]]);
}
