//! The readers of what people type: assembly, formulas and tables.

use torusdrive_assembly::{assemble, disassemble};
use torusdrive_crypto::Parameters;
use torusdrive_formula::Formula;
use torusdrive_table::{DecimalMark, Options, Table, decode_text, write_csv};

pub fn assembly(input: &[u8]) -> bool {
    let Ok(text) = decode_text("text", input.to_vec()) else { return false };
    match assemble(&text, Parameters::SMALL) {
        Ok(assembled) => {
            let again = assemble(&disassemble(&assembled.program), Parameters::PAPER).unwrap();
            assert!(again.program == assembled.program, "the disassembly is another program");
            true
        }
        Err(error) => {
            let line = text.split('\n').nth(error.line - 1).expect("the error is beyond the last line");
            assert!(error.column <= line.chars().count() + 1, "{error}");
            assert!(!error.to_string().contains(|c: char| c.is_control() && c != '\n'), "{error:?}");
            false
        }
    }
}

pub fn assembly_seeds() -> Vec<Vec<u8>> {
    let count = concat!(".params tfhe-rs-small\n", include_str!("../../../examples/count.asm"));
    let lookup = ".params tfhe-rs-small\n.input \"a\": u8 in 1..9 at r2, b: u4\n.output y: bool\n.selectors s\n\
                  .lookup t(x: bits(2)): bits(3) = x\n.data d \"f\" << 3 = 0*511 -0x7\n\
                  circuitbootstrap s, b[1], 0, 2\nlookup t, r1, 2\nemit r1\nstop";
    let bare = "1: push r1 ; a\n2. pop r₂\nbootstrap tv, r2\nhomaddconst r2, -1.5 as real(20)\nreturn r2";
    [include_str!("../../../examples/multiply.asm"), count, lookup, bare].map(Vec::from).into()
}

pub fn formula(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let value =
        Formula::parse(&text).and_then(|formula| formula.evaluate(&|name| (name == "x").then_some(3.0)));
    value
        .inspect_err(|error| assert!((1..=text.chars().count() + 1).contains(&error.column), "{error}"))
        .is_ok()
}

pub fn formula_seeds() -> Vec<Vec<u8>> {
    ["max(x*2.5e1, 0) + 0x1f % 7", "x ≥ 1 && !x ? −x² : clamp(x << 2, pi, 1_000)"].map(Vec::from).into()
}

pub fn table(input: &[u8]) -> bool {
    let first_column = |bytes: Vec<u8>, options| Table::from_bytes("table", bytes, &options)?.select(&["1"]);
    let Ok(chosen) = first_column(input.to_vec(), Options::default()) else { return false };
    let (usage, lines) = (&chosen.usage, decode_text("table", input.to_vec()).unwrap().lines().count());
    let unused = || usage.unused.values().chain([&usage.header]);
    assert!(chosen.lines.len() + unused().map(|lines| lines.count()).sum::<usize>() <= lines, "{usage:?}");
    assert!(!chosen.lines.iter().any(|&line| unused().any(|lines| lines.contains(line))), "{usage:?}");
    assert!(chosen.lines.is_sorted() && chosen.lines.len() == chosen.columns[0].len());
    let mut written = Vec::new();
    write_csv(&mut written, &["x", "y"], chosen.columns[0].iter().map(|value| [value; 2])).unwrap();
    // Without its label or its neighbours, a row may look like a total.
    let options = Options {
        decimal_mark: Some(DecimalMark::Point),
        keep: std::iter::once(1..=usize::MAX).collect(),
        ..Options::default()
    };
    assert_eq!(
        first_column(written, options).unwrap().columns,
        chosen.columns,
        "the numbers changed in a file of ours"
    );
    true
}

pub fn table_seeds() -> Vec<Vec<u8>> {
    let texts =
        ["Title\n\nx,y\n1.5,\"a, b\"\n?,c\n-2e3,d\n", "sep=;\r\na;b\r\n1.234,5;7\r\n", "# x y\n1  2\n3\t4\n"];
    texts.map(Vec::from).into()
}
