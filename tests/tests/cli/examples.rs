//! The programs in `examples/`, run as a new user would run them, and the tutorial that quotes them.

use std::path::Path;

use torusdrive_tests::{User, architect, assert_result, example, program, python};

const BEFORE: &str = include_str!("../../../examples/port_before.rs");
const LINE: &str = include_str!("../../../examples/port_line.rs");
const AFTER: &str = include_str!("../../../examples/port_after.rs");

/// An example's standard output.
fn run(user: &User, name: &str, arguments: &[&str]) -> String {
    let example = example(name);
    let emulator = format!("TORUSDRIVE_EMU={}", program("torusdrive-emu").display());
    let python = format!("TORUSDRIVE_PYTHON={}", python().display());
    let line = [&[&emulator, &python, example.to_str().unwrap()], arguments].concat();
    let output = user.spawn(Path::new("env"), &line).wait_with_output().unwrap();
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn numbers(line: &str) -> Vec<f64> {
    line.split([' ', ',', ':']).filter_map(|word| word.parse().ok()).collect()
}

#[test]
fn the_ported_program_prints_what_the_original_does() {
    let due = format!("due: {}", 17 * 12 - 17 * 12 / 8);
    for name in ["port_before", "port_line", "port_after"] {
        assert_eq!(run(&User::default(), name, &[]).lines().last(), Some(&*due), "{name}");
    }
}

#[test]
fn the_port_keeps_its_operators_and_the_tutorial_quotes_it() {
    let body = |source: &'static str| {
        let function = source.lines().skip_while(|line| !line.starts_with("fn amount_due")).skip(1);
        function.take_while(|line| *line != "}").collect::<Vec<_>>()
    };
    assert!(!body(BEFORE).is_empty() && body(BEFORE) == body(AFTER));
    // The first line is a comment.
    assert_eq!(BEFORE.lines().zip(LINE.lines()).skip(1).filter(|(a, b)| a != b).count(), 1);

    let blocks = include_str!("../../../docs/guides/porting.md").split("```rust\n").skip(1);
    let quoted: Vec<_> = blocks.flat_map(|block| block.lines().take_while(|line| *line != "```")).collect();
    assert!(!quoted.is_empty());
    for line in quoted {
        assert!(
            [BEFORE, LINE, AFTER].iter().any(|example| example.contains(line.trim())),
            "no example has: {line}"
        );
    }
}

#[test]
fn the_examples_on_real_numbers_are_right() {
    let user = User::default();
    let product = run(&user, "multiply", &[]);
    assert!((numbers(&product)[2] + 6.0).abs() < 1.0, "{product}");

    let printed = run(&user, "expression", &[]);
    let rows: Vec<[f64; 4]> = printed.lines().filter_map(|line| numbers(line).try_into().ok()).collect();
    assert_eq!(rows.len(), 3, "{printed}");
    for [x, y, z, bound] in rows {
        assert!((z - (x * y).max(0.0) - x.tanh()).abs() <= bound && bound < 4.0, "{printed}");
    }

    run(&user, "save_program", &["relu", "small"]);
    user.json("encrypt 3 -o x.ct --params small");
    user.json("encrypt 1 -o y.ct --params small");
    user.json("run relu x.ct y.ct -o z.ct");
    assert_result(&user.json("decrypt z.ct"), 5.0);
}

#[test]
fn the_examples_on_seal_are_right() {
    let user = architect();
    let slots = run(&user, "ckks", &[]);
    assert!(slots.starts_with("[2.500, 1.000, 5.500, -3.000], in "), "{slots}");
    assert_eq!(
        run(&user, "workloads", &[]),
        "product: [[19, 22], [43, 50]]\nclasses: [1, 0, 1, 0]\ndigits: [1, 7]\n"
    );
}
