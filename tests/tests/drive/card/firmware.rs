//! The firmware's time on the soft core, against the costs in `soft-core.toml` and against the card's model.

use torusdrive::program::{Input, Output, Parts};
use torusdrive::protocol::Instruction::{self, HomAdd, HomIntMult, Move, Return};
use torusdrive::protocol::{Counters, DataId, KeyId, ReleaseScope};
use torusdrive::{Ciphertext, Column, Encoding, LoadedKeys, Program, Session, Trigger, Type};
use torusdrive_tests::{Emulator, firmware_cost, small_keys};

use super::{DRIVE, MODEL, assert_near, start};

const X: DataId = DataId(0);
const Y: DataId = DataId(1);
const TYPE: Type = Type::Real(Encoding::PAPER);
/// How many more rows, instructions or inputs the longer of two commands has.
const MORE: usize = 10;

/// The card and its model, with the same keys.
struct Pair {
    sample: Ciphertext,
    drives: [(Session, LoadedKeys, Emulator); 2],
}

impl Pair {
    fn new() -> Self {
        let (secret, evaluation) = small_keys();
        let drives = [DRIVE, MODEL].map(|options| {
            let emulator = start(options);
            let session = emulator.session();
            let keys = session.load_keys(&evaluation, |_, _| ()).unwrap();
            (session, keys, emulator)
        });
        Self { sample: secret.encrypt(1.0, Encoding::PAPER).unwrap(), drives }
    }

    fn program(&self, inputs: usize, code: &[Instruction]) -> Program {
        let inputs = (0..inputs as u32).map(|id| Input::new(format!("x{id}"), TYPE, DataId(id))).collect();
        let (outputs, instructions) = (vec![Output::new("y", TYPE)], [code, &[Return(X)]].concat());
        let key_set = self.drives[0].1.key_set;
        Program::from_parts(Parts { key_set, inputs, outputs, tables: vec![], instructions, folds: None })
            .unwrap()
    }

    /// One Execute, which loads each input from an extent.
    fn execute(&mut self, inputs: usize, code: &[Instruction]) -> [Counters; 2] {
        let (program, inputs) = (self.program(inputs, code), vec![self.sample.clone(); inputs]);
        self.drives.each_mut().map(|(session, keys, _)| {
            session.job(*keys, &program).unwrap().run(&inputs, Trigger::Execute).unwrap().counters
        })
    }

    /// One scan, which runs the code on each row of two columns.
    fn scan(&mut self, rows: usize, code: &[Instruction]) -> [Counters; 2] {
        let (program, bytes) = (self.program(2, code), Column::from(&self.sample).bytes().repeat(rows));
        let column =
            Column::from_bytes(self.drives[0].1.key_set, self.sample.key_tag(), TYPE, bytes).unwrap();
        self.drives.each_mut().map(|(session, keys, _)| {
            session
                .job(*keys, &program)
                .unwrap()
                .run_columns(&[column.clone(), column.clone()])
                .unwrap()
                .counters
        })
    }

    /// The firmware's cycles for one more row of a scan.
    fn row(&mut self, code: &[Instruction]) -> f64 {
        (firmware(self.scan(2 + MORE, code)) - firmware(self.scan(2, code))) / MORE as f64
    }

    /// The same for one more of this instruction in each row.
    fn instruction(&mut self, one: Instruction) -> f64 {
        (self.row(&[one; 1 + MORE]) - self.row(&[one])) / MORE as f64
    }
}

/// All of the card's cycles that are not its hardware's.
fn firmware([card, model]: [Counters; 2]) -> f64 {
    let ordinary_io = (model.commands - 1) as f64 * firmware_cost("command");
    let hardware = model.compute_cycles as f64 - (model.firmware_cycles as f64 - ordinary_io);
    card.compute_cycles as f64 - hardware
}

#[test]
fn the_boards_have_the_costs_that_the_soft_core_has() {
    let mut pair = Pair::new();
    let command = pair.drives[0].0.drive().release(ReleaseScope::KeySet(KeyId(u32::MAX))).unwrap().0 as f64;
    let [add, multiply, moving] =
        [HomAdd(X, Y), HomIntMult(X, 3), Move(X, Y)].map(|one| pair.instruction(one));
    let operand = add - multiply;
    // Each row has a `while` and an `end`. Its two fetches and its emit are the same work as a move.
    let decode = (pair.row(&[]) - 3.0 * moving) / 2.0;
    let (module, transfer) = (multiply - decode - 2.0 * operand, moving - decode - 2.0 * operand);
    let mut longer =
        |rows| firmware(pair.scan(rows, &[Move(X, Y); 1 + MORE])) - firmware(pair.scan(rows, &[Move(X, Y)]));
    let check = longer(2) / MORE as f64 - 2.0 * moving;
    let spread: Vec<_> = (2..2 + 4 * MORE as u32).map(|id| Move(DataId(id), Y)).collect();
    let same = firmware(pair.execute(2, &[Move(DataId(2), Y); 4 * MORE]));
    let copy = (firmware(pair.execute(2, &spread)) - same) / (4 * MORE - 1) as f64;
    // An input takes four transfers: its descriptor, its data, and the checksum of each.
    let shortest = firmware(pair.execute(1, &[]));
    let input = (firmware(pair.execute(1 + MORE, &[])) - shortest) / MORE as f64;
    // The other transfers are of the superblock and its checksum, the list, the program and the result.
    // The program writes a register, since a run's first working copy also sets up the paged area.
    let writing = firmware(pair.execute(1, &[Move(Y, X)]));
    let run = writing - command - input - 5.0 * transfer - copy - 2.0 * (check + moving);

    let measured = [
        ("command", command),
        ("extent", input - 4.0 * transfer - 2.0 * copy),
        ("check", check),
        ("copy", copy),
        ("run", run),
        ("decode", decode),
        ("operand", operand),
        ("module", module),
        ("transfer", transfer),
    ];
    let table = measured.map(|(work, cycles)| format!("{work}_cycles = {cycles:.0}\n")).concat();
    println!("{table}");
    // Another version of the compiler gives other code, and the small costs are differences of large ones.
    let stale =
        measured.iter().any(|&(work, cycles)| (cycles - firmware_cost(work)).abs() > 1_500.0 + 0.15 * cycles);
    assert!(!stale, "soft-core.toml should now have:\n{table}");
}

#[test]
fn the_model_is_near_the_card_where_the_firmware_takes_most_of_the_time() {
    let mut pair = Pair::new();
    let [card, model] = pair.execute(2, &[HomAdd(X, Y)]);
    assert_near("a command with one HomAdd", model.compute_cycles, card.compute_cycles, 10.0);
    let [card, model] = pair.execute(2, &[HomAdd(X, Y); 20]);
    assert_near("20 HomAdds alone", model.instruction_cycles, card.instruction_cycles, 10.0);
    for rows in [2, 100] {
        let [card, model] = pair.scan(rows, &[HomAdd(X, Y)]);
        assert_near(&format!("a scan of {rows} rows"), model.compute_cycles, card.compute_cycles, 10.0);
    }
}
