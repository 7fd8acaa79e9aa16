//! The card with the streaming core, at narrow widths. `tests/full/stream.sh` repeats the first three tests on the boards
//! that ship.

use std::{env, fs};

use tempfile::TempDir;
use torusdrive::compiler::Options;
use torusdrive::protocol::Counters;
use torusdrive::{Circuit, KeyFolder, Parameters, Plain, Type};
use torusdrive_tests::{architect, parameters_on_64_bits};

use super::{assert_near, run, start};
use crate::exact::{self, Bootstraps};

/// For `small`. Its transforms have four passes.
const NARROW: &str = "data_movers.count = 2\ncore.parameters = { LogN = 11, Width = 8, Batch = 4 }";
/// For `tfhe-rs-small`. Its batch is no power of two, and two ports share each polynomial of the key.
const ODD: &str = "data_movers.count = 4\ncore.parameters = { LogN = 9, Width = 32, Batch = 3, Radix = 32 }";

struct Board {
    name: String,
    _folder: TempDir,
}

impl Board {
    fn new(changes: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("narrow.toml");
        fs::write(&file, format!("version = 5\nbase = 'stream'\nname = 'narrow'\n{changes}")).unwrap();
        Self { name: file.to_str().unwrap().to_owned(), _folder: folder }
    }

    /// That of `TORUSDRIVE_TEST_BOARD`, if there is one.
    fn under_test(changes: &str) -> Self {
        let own = Self::new(changes);
        Self { name: env::var("TORUSDRIVE_TEST_BOARD").unwrap_or(own.name), ..own }
    }

    fn with(&self, options: &str) -> String {
        format!("--board {} {options}", self.name)
    }

    /// The rows of a scan: `TORUSDRIVE_TEST_ROWS`, or else enough batches to fill every stage, and a part of one more.
    fn rows(&self) -> usize {
        let batch = start(&self.with("--fidelity native")).session().drive().capabilities().batch as usize;
        env::var("TORUSDRIVE_TEST_ROWS").map_or(5 * batch + 2, |rows| rows.parse().unwrap())
    }
}

/// The model must be within 5% of the card in drive mode.
fn assert_exact_and_modelled(board: &Board, bootstraps: Bootstraps) {
    let Bootstraps { evaluation, program, input, expected } = bootstraps;
    let input = [input];
    let checked = |options: &str| -> Counters {
        let (result, counters) = run(&board.with(options), &evaluation, &program, &input);
        assert!(result.bytes() == expected, "{options} differs from tfhe-rs");
        println!("{options}: {} rows equal tfhe-rs, in {} cycles", input[0].rows(), counters.compute_cycles);
        counters
    };
    let model = checked("--fidelity lockstep");
    assert!(model.lockstep_checks > 0);
    let work = |one: &Counters| (one.bootstraps, one.shared_bootstraps, one.cmuxes, one.transforms);
    let (drive, stalled) = std::thread::scope(|threads| {
        let stalled = threads.spawn(|| checked("--card sim --stalls 20"));
        (checked("--fidelity soc"), stalled.join().unwrap())
    });
    assert_eq!((work(&drive), work(&stalled)), (work(&model), work(&model)));
    assert_near("a scan of bootstraps", model.compute_cycles, drive.compute_cycles, 5.0);
}

#[test]
fn batches_on_32_bits_equal_tfhe_rs_in_every_word() {
    let board = Board::under_test(NARROW);
    assert_exact_and_modelled(&board, exact::on_32_bits(board.rows()));
}

#[test]
fn batches_on_64_bits_equal_tfhe_rs_in_every_word() {
    let (board, parameters) = (Board::under_test(ODD), parameters_on_64_bits());
    assert_exact_and_modelled(&board, exact::on_64_bits(parameters, board.rows() - 1));
}

#[test]
fn the_card_and_its_model_get_the_same_shallow_circuit_and_the_right_product() {
    let (board, parameters) = (Board::under_test(ODD), parameters_on_64_bits());
    let (ty, x, y) = match parameters.is_secure() {
        true => (Type::Uint(64), 0x9E37_79B9_7F4A_7C15_u64, 0xD1B5_4A32_D192_ED03_u64),
        false => (Type::Uint(16), 0x7C15, 0xED03),
    };
    let folder = tempfile::tempdir().unwrap();
    let (secret, evaluation) = KeyFolder::new(folder.path()).generate(parameters, false, |_, _| ()).unwrap();
    let inputs = [x, y].map(|value| secret.encrypt_column(ty, &[Plain::from(value)]).unwrap());
    let product = x.wrapping_mul(y) & (u64::MAX >> (64 - 2 * ty.samples()));
    let circuit = Circuit::new();
    circuit.output("product", circuit.input("x", ty) * circuit.input("y", ty));

    let [(modelled, model), (counted, card)] = ["--fidelity native", "--fidelity soc"].map(|options| {
        let options = board.with(options);
        let emulator = start(&options);
        let drive = emulator.session();
        let prices = drive.drive().prices(&parameters.key_set()).ok();
        let compiled = circuit
            .compile(Options::from(parameters).for_board(drive.drive().capabilities(), prices))
            .unwrap();
        assert!(compiled.layers(1) < circuit.compile(parameters).unwrap().layers(1));
        let (result, counters) = run(&options, &evaluation, compiled.program(), &inputs);
        assert_eq!(secret.decrypt_column(&result).unwrap(), [Plain::from(product)], "{options}");
        (compiled.program().instructions().to_vec(), counters.compute_cycles)
    });
    assert!(modelled == counted);
    assert_near("a product", model, card, 5.0);
}

#[test]
fn the_firmware_serves_a_row_of_a_scan_in_less_time_than_the_widest_core_takes() {
    // A `tfhe-rs` bootstrap has 918 CMuxes, and each takes 32 cycles on the board `stream`.
    const CORE_CYCLES: u64 = 918 * 32;
    const MORE: usize = 30;
    // With so small a set, the unit waits for the firmware.
    let board = Board::new(ODD);
    let options = board.with("--fidelity soc");
    let [short, long] = [MORE, 2 * MORE].map(|rows| {
        let Bootstraps { evaluation, program, input, .. } =
            exact::on_64_bits(Parameters::TFHE_RS_SMALL, rows);
        run(&options, &evaluation, &program, &[input]).1.compute_cycles
    });
    let row = (long - short) / MORE as u64;
    println!("one more row takes {row} cycles");
    assert!(row < CORE_CYCLES);
}

#[test]
fn selftest_passes_on_the_card() {
    let board = Board::new(NARROW);
    let json = architect().json(&format!("selftest {}", board.with("--fidelity soc")));
    assert!(json["passed"] == true && json["checks"].as_array().unwrap().len() > 30, "{json}");
}

#[test]
fn a_key_set_or_a_design_that_cannot_run_is_refused_by_name() {
    let user = architect();
    let narrow = Board::new(NARROW);
    for options in ["--fidelity native", "--fidelity soc"] {
        user.fails(
            &format!("eval x+1 x:u4=1 --params tfhe-rs-small {}", narrow.with(options)),
            "tfhe-rs-small",
        );
    }
    user.fails(
        "eval f(x) x:u16=300 --function f(z)=sin(z) --params tfhe-rs --board stream --fidelity native",
        "does not list look-ups, which a function of more than 8 bits needs",
    );
    for (changes, cause) in [
        ("core.parameters.Width = 48", "Width = 48, but stream_core needs a power of two from 4 to 256"),
        ("core.parameters.Batch = 17", "Batch = 17"),
        ("core.parameters.Width = 16", "data_movers.count is 8, which needs a Width of 64 to 256"),
        ("data_movers.count = 3", "must be 2, 4 or 8"),
        ("module_processor.batch = 2", "module_processor.batch must be 8"),
        ("module_processor.queue_depth = 65", "at most 64"),
    ] {
        let board = Board::new(changes);
        user.fails(&format!("info --board {}", board.name), cause);
    }
}
