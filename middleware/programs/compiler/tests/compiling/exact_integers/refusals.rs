//! Circuits that have no exact program.

use torusdrive_compiler::{Error, Place};

use super::folds::over;
use super::*;

#[test]
fn a_fault_is_refused_with_its_cause_and_its_column() {
    let (byte, short) = (Domain::from(Type::Uint(8)), Domain::from(Type::Int(16)));
    let (small, huge) = (Domain::Integers(-3..=300), Domain::Integers(0..=1 << 100));
    let cases = [
        ([&byte, &short], "x + y", 3, "mixes u8 and i16: write i16(x)"),
        ([&short, &byte], "x + y", 3, "write i16(y)"),
        ([&byte, &byte], "x + i8(y)", 3, "write i16(x) and i16(…)"),
        ([&byte, &byte], "u128(x) + i8(y)", 9, "no type holds both"),
        ([&byte, &byte], "x ** 2 + x ^ 2", 12, "write xor(a, b) for exclusive or, or a ** b for a power"),
        ([&small, &small], "x & !y", 3, "as in !u8(y)"),
        ([&byte, &small], "x * y", 3, "from -3 to 300, which the other's type, u8, cannot hold"),
        ([&byte, &byte], "x < 256", 3, "is 256"),
        ([&byte, &byte], "x / 0", 3, "the divisor is 0"),
        ([&byte, &byte], "x * 0.5", 5, "0.5 is not a whole number"),
        ([&byte, &byte], "x ** y", 3, "an exponent must be a constant"),
        ([&byte, &short], "x << y", 3, "must not be negative"),
        ([&byte, &byte], "1 + ln(x)", 5, "the function is -inf at 0"),
        ([&byte, &byte], "exp(x)", 1, "exact only below 2^53"),
        ([&byte, &byte], "sqrt(2) * x", 1, "not a whole number"),
        ([&byte, &byte], "within(x, 300, 400)", 1, "never from 300 to 400"),
        ([&small, &small], "x % y", 3, "may be 0"),
        ([&huge, &huge], "1 + x * y", 7, "over 128 bits"),
        ([&huge, &huge], "x ^ 1000000", 3, "over 128 bits"),
        ([&huge, &huge], "1 << x", 3, "over 128 bits"),
        ([&huge, &huge], "x + 2^200 * 2^200", 11, "over 128 bits"),
        ([&huge, &huge], "sqrt(x)", 1, "only 65536 values"),
        ([&huge, &huge], "sum(x)", 1, "over 128 bits"),
    ];
    for (domains, formula, column, cause) in cases {
        let refusal = circuit(&domains.map(Domain::clone), &[formula]).compile(over(1..=1 << 30)).err();
        let error = refusal.unwrap_or_else(|| panic!("{formula} compiles"));
        assert!(error.to_string().contains(cause), "{formula}: {error}");
        assert_eq!(error.place(), Some(Place::Formula { index: 0, column }), "{formula}: {error}");
    }
}

#[test]
fn an_input_that_no_block_can_hold_is_refused() {
    let refusal = |domain, ty: Option<Type>| {
        let circuit = Circuit::new();
        let x =
            if let Some(ty) = ty { circuit.input_as("x", domain, ty) } else { circuit.input("x", domain) };
        circuit.output("x", x);
        circuit.compile(PARAMETERS).err().unwrap().to_string()
    };
    assert!(refusal(Domain::Reals(0.0..=1.0), None).contains("x is a real number"));
    assert!(refusal(Domain::Integers(0..=256), Some(Type::Uint(8))).contains("u8, cannot hold"));
}

#[test]
fn a_huge_circuit_is_refused_and_a_long_sum_is_not() {
    let chain = |length, step: for<'c> fn(Value<'c>, Value<'c>) -> Value<'c>| {
        let circuit = Circuit::new();
        let x = circuit.input("x", Type::Uint(64));
        circuit.output("result", (0..length).fold(x, |so_far, _| step(so_far, x)));
        circuit.compile(PARAMETERS)
    };
    let refusal = chain(1000, |a, b| a * b).err().unwrap();
    assert!(matches!(&refusal, Error::Invalid { reason, .. } if reason.contains("split it")), "{refusal}");
    assert_eq!(run(&chain(9_999, |a, b| a + b).unwrap(), &[vec![7]]), [[70_000]]);
}
