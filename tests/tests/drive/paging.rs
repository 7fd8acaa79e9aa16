//! Paging, through the emulator, on boards with little memory.

use std::fs;

use torusdrive::Parameters;
use torusdrive::protocol::{
    Command, Counters, DataId, Descriptor, Extent, Instruction, KeyId, Lba, Mode, ProgramName, Register,
    RegisterType, ReleaseScope, Status,
};
use torusdrive::transport::{Data, Drive, Error, Queue};
use torusdrive_tests::{Emulator, User, assert_result};
use zerocopy::IntoBytes;

const BLOCK: usize = 4096;
const SAMPLES: u32 = 10_000;
const ROOM_FOR_ALL: &str = "bytes = 1_073_741_824";
const ROOM_FOR_100: &str = "bytes = 1_073_741_824\npaged_bytes = 409_600";
/// The `small` keys take a little under 15 MiB.
const ROOM_FOR_ONE_KEY_SET: &str = "bytes = 20_971_520";

/// Writes the paper's board, with other lines for its main memory's size, as the user's `board.toml`.
fn write_board(user: &User, memory: &str) -> String {
    let paper = include_str!("../../../systemc/boards/paper.toml");
    let size = paper.lines().find(|line| line.starts_with("bytes = ")).unwrap();
    let path = user.path("board.toml");
    fs::write(&path, paper.replacen(size, memory, 1)).unwrap();
    path.to_str().unwrap().to_owned()
}

/// Uses a blank drive with no store, so descriptors are in the second half.
struct Host {
    drive: Drive,
    next: u64,
    _emulator: Emulator,
}

impl Host {
    fn start(memory: &str) -> Self {
        let user = User::default();
        let board = write_board(&user, memory);
        let emulator = Emulator::start(&["--board", &board, "--size", "128M", "--fidelity", "native"]);
        Self { drive: emulator.drive(), next: 1, _emulator: emulator }
    }

    /// Puts registers on the SSD, and gives their extents.
    fn stage(&mut self, registers: &[(Register, &[u8])]) -> Vec<Extent> {
        const EXTENT: usize = 256 << 10;
        let (mut data, mut descriptors, mut extents) = (Vec::new(), Vec::new(), Vec::new());
        for &(register, bytes) in registers {
            for (index, part) in bytes.chunks(EXTENT).enumerate() {
                let lba = Lba(self.next + (data.len() / BLOCK) as u64);
                extents.push(Extent { lba, blocks: part.len().div_ceil(BLOCK) as u32 });
                let offset = (index * EXTENT) as u64;
                descriptors.extend(Descriptor { register, offset, extent_size: part.len() as u32 }.encode());
                data.extend(part);
                data.resize(data.len().next_multiple_of(BLOCK), 0);
                descriptors.resize(data.len(), 0);
            }
        }
        self.drive.write(Lba(self.next), &data).unwrap();
        self.drive.write(Lba(self.next + self.drive.identity().blocks / 2), &descriptors).unwrap();
        self.next += (data.len() / BLOCK) as u64;
        extents
    }

    /// Keys of zeros, which serve a program that does not bootstrap.
    fn stage_keys(&mut self, key_id: KeyId) -> Vec<Extent> {
        let key_set = Parameters::SMALL.key_set();
        let zeros = vec![0; key_set.bkntt_bytes() as usize];
        self.stage(&[(1, key_set.bkntt_bytes()), (2, key_set.ksk_bytes())].map(|(data_id, size)| {
            let mut register = Register::new(RegisterType::Key, key_id, DataId(data_id), size);
            register.key_set = Some(key_set);
            (register, &zeros[..size as usize])
        }))
    }

    /// Loads keys, seeded samples and a program that writes each sample and sums them. Gives that sum.
    fn load_weighted_sum(&mut self, count: u32) -> Vec<u32> {
        let mut random = fastrand::Rng::with_seed(1);
        let words = Parameters::SMALL.key_set().lwe_dimension as usize + 1;
        let samples: Vec<Vec<u32>> =
            (0..count).map(|_| (0..words).map(|_| random.u32(..)).collect()).collect();
        let weight = |id: u32| 2 * id + 3;
        let program: Vec<_> = (0..count)
            .map(|id| Instruction::HomIntMult(DataId(id), weight(id).into()))
            .chain((1..count).map(|id| Instruction::HomAdd(DataId(0), DataId(id))))
            .chain([Instruction::Return(DataId(0))])
            .collect();
        let program = Instruction::encode_all(&program);

        let named = |kind, id, bytes: &[u8]| Register::new(kind, KeyId(0), DataId(id), bytes.len() as u64);
        let mut registers = vec![(named(RegisterType::Program, 0, &program), &program[..])];
        for (id, sample) in (0..).zip(&samples) {
            registers.push((named(RegisterType::ComputeOnRead, id, sample.as_bytes()), sample.as_bytes()));
        }
        let extents = [self.stage(&registers), self.stage_keys(KeyId(0))].concat();
        self.drive.load(&extents, &[]).unwrap();

        let mut sum = vec![0u32; words];
        for (id, sample) in (0..).zip(&samples) {
            for (total, word) in sum.iter_mut().zip(sample) {
                *total = total.wrapping_add(word.wrapping_mul(weight(id)));
            }
        }
        sum
    }

    fn assert_runs_to(&self, expected: &[u32]) {
        let mut result = vec![0u32; expected.len()];
        self.drive.execute_read(ProgramName::default(), result.as_mut_bytes()).unwrap();
        assert_eq!(result, expected);
    }

    fn counters(&self) -> Counters {
        self.drive.counters().unwrap()
    }
}

#[test]
fn memory_for_100_samples_gives_the_same_bytes_as_room_for_10_000() {
    let [roomy, cramped] = [ROOM_FOR_ALL, ROOM_FOR_100].map(|memory| {
        let mut host = Host::start(memory);
        let sum = host.load_weighted_sum(SAMPLES);
        host.assert_runs_to(&sum);
        let counters = host.counters();
        host.drive.release(ReleaseScope::All).unwrap();
        assert_eq!((host.counters().memory_used, host.counters().swap_used), (0, 0));
        counters
    });
    assert_eq!((roomy.page_ins, roomy.page_outs, roomy.paging_cycles, roomy.swap_used), (0, 0, 0, 0));
    // Each sample and each working copy goes out once and comes back once, but for those that stay.
    let about_twice = 2 * u64::from(SAMPLES) - 200..=2 * u64::from(SAMPLES) + 200;
    assert!(
        about_twice.contains(&cramped.page_ins) && about_twice.contains(&cramped.page_outs),
        "{cramped:?}"
    );
    assert!(cramped.swap_used >= u64::from(SAMPLES - 100) * BLOCK as u64);
    assert!(cramped.compute_cycles > roomy.compute_cycles);
    assert_eq!(cramped.cycles - roomy.cycles, cramped.paging_cycles);
}

#[test]
fn no_host_can_reach_the_swap_area() {
    let mut host = Host::start(ROOM_FOR_100);
    let sum = host.load_weighted_sum(1000);
    assert_eq!(host.counters().swap_used, 900 * BLOCK as u64);
    let blocks = host.drive.identity().blocks;

    host.drive.write(Lba(0), &vec![0xA5; blocks as usize * BLOCK]).unwrap();
    host.assert_runs_to(&sum);
    host.drive.write_zeroes(Lba(0), blocks).unwrap();
    host.assert_runs_to(&sum);

    let beyond = Extent { lba: Lba(blocks), blocks: 1 };
    let submit = |command, data| host.drive.transport().submit(Queue::Io, &command, data).unwrap().status;
    let (mut plain, mut intercepted) = ([0; BLOCK], [0; BLOCK]);
    for status in [
        submit(Command::read(beyond), Data::FromDrive(&mut plain)),
        submit(Command::read(beyond).intercepted(ProgramName::default()), Data::FromDrive(&mut intercepted)),
        submit(Command::write(beyond), Data::ToDrive(&[0xA5; BLOCK])),
        host.drive
            .execute(Mode::Once, ProgramName::default(), &[], &[], &[beyond])
            .unwrap_err()
            .status()
            .unwrap(),
    ] {
        assert_eq!(status, Status::LBA_OUT_OF_RANGE);
    }
    host.assert_runs_to(&sum);
}

#[test]
fn a_second_key_set_is_refused_until_the_first_is_released() {
    let mut host = Host::start(ROOM_FOR_ONE_KEY_SET);
    // The samples come first, so the keys must evict some of them.
    let sum = host.load_weighted_sum(2000);
    assert!(host.counters().page_outs > 0);
    let second = host.stage_keys(KeyId(1));

    let error = host.drive.load(&second[..1], &[]).unwrap_err();
    let Error::Refused { status: Status::OUT_OF_MEMORY, detail, .. } = &error else { panic!("{error}") };
    let need = format!("BKNTT of key set 1: it needs {} bytes", Parameters::SMALL.key_set().bkntt_bytes());
    assert!([&need[..], "of its 20971520", "Release"].iter().all(|part| detail.contains(part)), "{detail}");
    host.assert_runs_to(&sum);

    host.drive.release(ReleaseScope::KeySet(KeyId(0))).unwrap();
    host.drive.load(&second, &[]).unwrap();
    assert_eq!(host.counters().registers, 2);
}

#[test]
fn the_demo_runs_with_memory_for_two_samples_and_names_a_key_that_cannot_fit() {
    const DEMO: &str = "demo 3 -2 --params small --board board.toml";
    let user = User::default();
    write_board(&user, "bytes = 20_971_520\npaged_bytes = 8192");
    assert_result(&user.json(DEMO), -6.0);
    write_board(&user, "bytes = 8_388_608");
    user.fails(DEMO, "memory with its keys, and the board \"paper\" has room for 8388608; use a smaller");
}
