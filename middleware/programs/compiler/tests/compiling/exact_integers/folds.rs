//! Sums over rows.

use super::*;

pub const REGRESSION: [&str; 4] = ["sum(x)", "sum(y)", "sum(x * y)", "sum(x * x)"];

pub fn over(rows: std::ops::RangeInclusive<u64>) -> Options {
    Options::from(PARAMETERS).for_rows(rows)
}

#[test]
fn sums_of_random_expressions_agree_with_rusts_integers() {
    for seed in seeds(120) {
        let rows = Rng::with_seed(seed).u64(1..=70);
        let circuit = Circuit::new();
        let generator = Generator::new(&circuit, seed, [4, 8][seed as usize % 2], rows as usize, 3);
        let sums = generator.made[3..].iter().map(|known| {
            let ty = known.wraps_in().filter(|ty| seed % 4 < 2 && matches!(ty, Type::Uint(_) | Type::Int(_)));
            let value = ty.map_or(known.value.sum(), |ty| known.value.sum().cast(ty));
            Known { value, ty, rows: vec![wrap(known.rows.iter().sum(), ty)], ..known.clone() }
        });
        let options = over(if seed % 3 == 0 { 1..=1000 } else { rows..=rows });
        check_outputs(&circuit, &generator.inputs, &sums.collect::<Vec<_>>(), options, seed);
    }
}

#[test]
fn sums_of_products_are_right_up_to_the_last_row_at_the_ends_of_the_ranges() {
    let mut random = Rng::with_seed(2);
    let formulas = [&REGRESSION[..], &["sum(y ^ 2) - sum(x < y) * sum(1)"]].concat();
    for (xs, ys) in [((0, 255), (0, 511)), ((-100, 27), (-9, 300)), ((-700, -650), (5, 6))] {
        let domains = [xs, ys].map(|(least, most)| Domain::Integers(least..=most));
        let compiled = circuit(&domains, &formulas).compile(over(1..=107)).unwrap();
        let mut mixed = |(least, most), rows| (0..rows).map(|_| sample(&mut random, least, most)).collect();
        let mut tables: Vec<[Vec<_>; 2]> = [1, 43, 107].map(|rows| [mixed(xs, rows), mixed(ys, rows)]).into();
        tables.extend([(xs.0, ys.0), (xs.0, ys.1), (xs.1, ys.1)].map(|(x, y)| [vec![x; 107], vec![y; 107]]));
        for table in tables {
            let sum = |f: fn(i128, i128) -> i128| {
                table[0].iter().zip(&table[1]).map(|(&x, &y)| f(x, y)).sum::<i128>()
            };
            let last = sum(|_, y| y * y) - sum(|x, y| (x < y).into()) * sum(|_, _| 1);
            let expected = [sum(|x, _| x), sum(|_, y| y), sum(|x, y| x * y), sum(|x, _| x * x), last];
            assert_eq!(run(&compiled, &table).concat(), expected, "{xs:?} and {ys:?}");
        }
    }
}

#[test]
fn a_cast_sum_wraps_and_a_mean_rounds_towards_zero() {
    let domains = [Type::Int(16).into(), Domain::Integers(-50..=9)];
    let compiled = circuit(&domains, &["i16(sum(x * x))", "mean(y)"]).compile(over(100..=100)).unwrap();
    let (xs, ys): (Vec<i16>, Vec<i128>) =
        (0..100).map(|row| (327 * row - 16_000, i128::from(row) % 57 - 50)).unzip();
    let squares = xs.iter().fold(0i16, |sum, &x| sum.wrapping_add(x.wrapping_mul(x)));
    let expected = [squares.into(), ys.iter().sum::<i128>() / 100];
    assert_eq!(run(&compiled, &[xs.into_iter().map(i128::from).collect(), ys]).concat(), expected);
}

#[test]
fn a_mean_does_not_wrap_in_its_columns_type() {
    let domains = [Type::Uint(8).into(), Type::Int(8).into()];
    let compiled = circuit(&domains, &["mean(x)", "mean(y)", "mean(x * x)"]).compile(over(3..=3)).unwrap();
    let square = 200u8.wrapping_mul(200).into();
    assert_eq!(run(&compiled, &[vec![200; 3], vec![-100, -101, -102]]).concat(), [200, -101, square]);
}

#[test]
fn a_sum_widens_and_a_cast_lets_one_of_64_bits_wrap() {
    let domains = [Type::Uint(8).into(), Type::Uint(64).into()];
    let compiled = circuit(&domains, &["sum(x)", "u8(sum(x))", "u64(sum(y))"]).compile(over(1..=2)).unwrap();
    assert_eq!(run(&compiled, &[vec![200, 100], vec![u64::MAX.into(), 3]]).concat(), [300, 44, 2]);
}

#[test]
fn extremes_and_first_matches_agree_with_rusts_iterators() {
    for seed in seeds(40) {
        let mut random = Rng::with_seed(seed);
        let (least, rows) = (random.i128(-300..300), random.usize(1..12));
        let most = least + random.i128(1..2000);
        let circuit = Circuit::new();
        let (x, y) =
            (circuit.input("x", Domain::Integers(least..=most)), circuit.input("y", Domain::Integers(0..=7)));
        for (name, value) in
            [("least", x.least()), ("greatest", (x - y).greatest()), ("first", x.first_where(y.eq(3)))]
        {
            circuit.output(name, value);
        }
        let table = [(least, most), (0, 7)]
            .map(|(least, most)| Vec::from_iter((0..rows).map(|_| sample(&mut random, least, most))));
        let pairs = || table[0].iter().zip(&table[1]);
        let first = pairs().find(|&(_, &y)| y == 3).map_or(0, |(&x, _)| x);
        let expected = [*table[0].iter().min().unwrap(), pairs().map(|(x, y)| x - y).max().unwrap(), first];
        assert_eq!(run(&circuit.compile(over(1..=12)).unwrap(), &table).concat(), expected, "seed {seed}");
    }
}
