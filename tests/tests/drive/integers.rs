//! Exact integers on a drive. `tests/full/integers.sh` runs these at tfhe-rs's size.

#[path = "../../../middleware/programs/compiler/tests/compiling/exact_integers/oracle.rs"]
mod oracle;
#[path = "../../../middleware/programs/compiler/tests/compiling/exact_integers/random.rs"]
mod random;

use tfhe::prelude::*;
use tfhe::{CompressedServerKey, FheInt8, FheUint8};
use torusdrive::assembly::assemble;
use torusdrive::compiler::{BlockNoise, Options, Value};
use torusdrive::{Circuit, Domain, Parameters, SecretKey, Type};

use self::random::{Generator, sample};
use crate::blocks::{Rig, assert_deviation, by_size, parameters, rigs};

#[test]
fn seeded_random_expressions_are_exact() {
    let mut rig = Rig::new(parameters());
    for seed in 0..by_size(40, 8) {
        let circuit = Circuit::new();
        // No function of 8 bits or fewer needs look-ups.
        let generator = Generator::new(&circuit, seed, [8, 8, 4, 16][seed as usize % 4], by_size(3, 1), 6);
        let outputs = &generator.made[6..];
        outputs.iter().enumerate().for_each(|(index, known)| circuit.output(&index.to_string(), known.value));
        let compiled = circuit.compile(parameters()).unwrap();
        for (known, found) in outputs.iter().zip(rig.run(compiled.program(), &generator.inputs)) {
            assert_eq!(found, known.rows, "seed {seed}: {} on {:?}", known.text, generator.inputs);
        }
    }
}

#[test]
fn thirteen_plus_seven_in_4_bits_wraps_or_widens_and_is_never_negated() {
    let mut rig = Rig::new(parameters());
    for (domain, expected) in [(Type::Uint(4).into(), 20 % 16), (Domain::Integers(0..=15), 20)] {
        let circuit = Circuit::new();
        circuit.output("sum", circuit.input("x", domain.clone()) + circuit.input("y", domain));
        assert_eq!(
            rig.run(circuit.compile(parameters()).unwrap().program(), &[vec![13], vec![7]]),
            [[expected]]
        );
    }
}

#[test]
fn a_regressions_sums_are_exact() {
    let circuit = Circuit::new();
    let [x, y] = [("x", 255), ("y", 511)].map(|(name, most)| circuit.input(name, Domain::Integers(0..=most)));
    for (name, value) in [("x", x), ("y", y), ("xy", x * y), ("xx", x * x)] {
        circuit.output(name, value.sum());
    }
    let compiled = circuit.compile(Options::from(parameters()).for_rows(1..=392)).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let rows = (0..by_size(43, 3)).map(|_| (sample(&mut random, 0, 255), sample(&mut random, 0, 511)));
    let (xs, ys): (Vec<_>, Vec<_>) = rows.unzip();
    let dot = |a: &[i128], b: &[i128]| a.iter().zip(b).map(|(a, b)| a * b).sum::<i128>();
    let expected = [xs.iter().sum(), ys.iter().sum(), dot(&xs, &ys), dot(&xs, &xs)];
    assert_eq!(Rig::new(parameters()).run(compiled.program(), &[xs, ys]).concat(), expected);
}

#[test]
fn division_by_zero_overflow_and_long_shifts_give_what_tfhe_rs_gives() {
    let circuit = Circuit::new();
    let (x, y) = (circuit.input("x", Type::Int(8)), circuit.input("y", Type::Int(8)));
    let (u, v) = (x.cast(Type::Uint(8)), y.cast(Type::Uint(8)));
    let outputs = [x / y, x % y, x.abs(), x >> v, x >> 9, u / v, u % v, u << v, u << 8];
    outputs.into_iter().enumerate().for_each(|(index, value)| circuit.output(&index.to_string(), value));
    let rows: [(i8, i8); 4] = [(-128, -1), (-77, 0), (100, 0), (-91, 8)];
    let columns = [rows.map(|row| row.0.into()).into(), rows.map(|row| row.1.into()).into()];
    // These rules do not depend on the key's size.
    let small = Parameters::TFHE_RS_SMALL;
    let found = Rig::new(small).run(circuit.compile(small).unwrap().program(), &columns);

    let secret = SecretKey::generate(small);
    let client = secret.client_key().unwrap();
    tfhe::set_server_key(CompressedServerKey::new(client).decompress());
    for (row, (x, y)) in rows.into_iter().enumerate() {
        let [u, v] = [x, y].map(|value| FheUint8::encrypt(value.cast_unsigned(), client));
        let [x, y] = [x, y].map(|value| FheInt8::encrypt(value, client));
        let signed = [&x / &y, &x % &y, x.abs(), &x >> &v, &x >> 9u8]
            .map(|one| FheDecrypt::<i8>::decrypt(&one, client));
        let unsigned =
            [&u / &v, &u % &v, &u << &v, &u << 8u8].map(|one| FheDecrypt::<u8>::decrypt(&one, client));
        let expected = [&signed.map(i128::from)[..], &unsigned.map(i128::from)].concat();
        assert_eq!(found.iter().map(|column| column[row]).collect::<Vec<_>>(), expected, "{:?}", rows[row]);
    }
}

#[test]
fn a_bootstraps_noise_is_as_predicted() {
    let circuit = Circuit::new();
    circuit.output("and", circuit.input("x", Type::Uint(64)) & circuit.input("y", Type::Uint(64)));
    let compiled = circuit.compile(parameters()).unwrap();
    let mut random = fastrand::Rng::with_seed(2);
    let columns = [(); 2].map(|()| (0..by_size(2, 8)).map(|_| random.u64(..).into()).collect());
    let errors = rigs(parameters()).flat_map(|mut rig| rig.errors(compiled.program(), &columns, 1.0 / 32.0));
    assert_deviation("a bootstrap", BlockNoise::new(parameters()).bootstrap(), &errors.collect::<Vec<_>>());
}

#[test]
fn two_results_of_one_blind_rotation_have_uncorrelated_noise() {
    let set = parameters().key_set();
    let text = format!(
        ".input x\n.table same(z) = z\nblindrotate same, x\nextract r1, 0\nextract r2, {}\nhomadd r1, r2\nreturn r1",
        set.polynomial_size() / 2
    );
    let program = assemble(&text, parameters()).unwrap().program;
    let column = [(0..by_size(64, 256)).map(|row| row % 4).collect()];
    let errors = rigs(parameters()).flat_map(|mut rig| rig.errors(&program, &column, 1.0 / 32.0));
    let predicted = BlockNoise::new(parameters()).bootstrap() * 2f64.sqrt();
    assert_deviation("the sum of two extractions", predicted, &errors.collect::<Vec<_>>());
}
