//! The library against a real emulator: restarts, several keys, and clients that come and go.

use std::sync::{Arc, Mutex};
use std::{fs, mem, thread};

use torusdrive::protocol::{Lba, ReleaseScope, Status};
use torusdrive::transport::Error as DriveError;
use torusdrive::{
    Encoding, Error, LoadedKeys, Program, ProgramBuilder, SecretKey, Session, TestVector, Trigger, store,
};
use torusdrive_tests::{Emulator, User, small_keys, tap};

fn assert_multiplies(session: &mut Session, keys: LoadedKeys, secret: &SecretKey) {
    let program = Program::multiply(keys.key_set, Encoding::PAPER).unwrap();
    let inputs = [-2.0, -4.0].map(|value| secret.encrypt(value, Encoding::PAPER).unwrap());
    let outcome = session.job(keys, &program).unwrap().run(&inputs, Trigger::Read).unwrap();
    assert!((secret.decrypt(&outcome.result).unwrap() - 8.0).abs() < 1.0);
}

#[test]
fn several_key_sets_stay_loaded_and_jobs_leave_nothing_behind() {
    let emulator = Emulator::start(&[]);
    let mut session = emulator.session();
    let users = [small_keys(), small_keys()];
    let loaded = users.each_ref().map(|(_, evaluation)| session.load_keys(evaluation, |_, _| ()).unwrap());
    for user in [0, 1, 0] {
        assert_multiplies(&mut session, loaded[user], &users[user].0);
    }
    assert_eq!(
        (session.store().list().unwrap().len(), session.drive().counters().unwrap().registers),
        (4, 4)
    );
    session.remove_keys(loaded[0]).unwrap();
    assert_eq!(
        (session.store().list().unwrap().len(), session.drive().counters().unwrap().registers),
        (2, 2)
    );
    assert_multiplies(&mut session, loaded[1], &users[1].0);
}

#[test]
fn stored_keys_survive_a_killed_emulator_and_are_not_uploaded_again() {
    let (user, (secret, evaluation)) = (User::default(), small_keys());
    let image = user.path("drive.img").display().to_string();
    let mut emulator = Emulator::start(&["--image", &image, "--size", "256M"]);
    let session = emulator.session();
    let mut uploaded = 0;
    session.load_keys(&evaluation, |done, _| uploaded = done).unwrap();
    assert_eq!(uploaded, secret.key_set().bkntt_bytes() + secret.key_set().ksk_bytes());
    emulator.kill();
    assert!(matches!(session.drive().counters(), Err(DriveError::Disconnected)));
    drop(session);

    let emulator = Emulator::start(&["--image", &image]);
    let mut session = emulator.session();
    let keys = session.load_keys(&evaluation, |_, _| panic!("the key crossed from the host")).unwrap();
    assert_multiplies(&mut session, keys, &secret);
}

#[test]
fn after_a_restart_only_extent_lists_cross_to_load_keys_and_a_kept_program() {
    const LOAD: u8 = 0x81;
    const QUERY: u8 = 0x8A;
    const FIND_CACHED: u8 = 0x96;
    let (secret, evaluation) = small_keys();
    let program = Program::multiply(secret.key_set(), Encoding::PAPER).unwrap();
    for layout in [&[][..], &["--metadata"]] {
        let user = User::default();
        let image = user.path("drive.img").display().to_string();
        let mut emulator = Emulator::start(&[&["--image", &image, "--size", "256M"], layout].concat());
        let session = emulator.session();
        let keys = session.load_keys(&evaluation, |_, _| ()).unwrap();
        (0..2).for_each(|_| session.keep_program(keys, &program).unwrap());
        emulator.kill();

        let (emulator, log) = (Emulator::start(&["--image", &image]), Arc::new(Mutex::new(Vec::new())));
        let drive = tap::tapped(emulator.drive(), {
            let log = Arc::clone(&log);
            move |command, bytes| {
                log.lock().unwrap().push((command.opcode, bytes));
                true
            }
        });
        let mut session = Session::on(drive, store::Format::Never).unwrap();
        let blobs: Vec<_> = session.stored_registers().unwrap().iter().map(|blob| blob.id).collect();
        let extents: usize = blobs.iter().map(|&blob| session.store().extents(blob).unwrap().len()).sum();
        assert_eq!((blobs.len(), session.store().list().unwrap().len()), (4, 4));
        // The bytes in extent lists, and those in any command but Load and the two that return a few bytes.
        let crossed = || {
            let log = mem::take(&mut *log.lock().unwrap());
            let sum = |wanted: fn(u8) -> bool| log.iter().filter(|c| wanted(c.0)).map(|c| c.1).sum::<usize>();
            (sum(|opcode| opcode == LOAD), sum(|opcode| ![LOAD, QUERY, FIND_CACHED].contains(&opcode)))
        };

        crossed();
        let keys = session.load_keys(&evaluation, |_, _| ()).unwrap();
        drop(session.job(keys, &program).unwrap());
        assert_eq!(crossed(), (16 * extents, 0));
        session.release(ReleaseScope::All).unwrap();
        session.load(&blobs).unwrap();
        assert_eq!(crossed(), (16 * extents, 0));
        assert_multiplies(&mut session, keys, &secret);
        assert_eq!(crossed().0, 0, "what is loaded was loaded again");
        session.remove_keys(keys).unwrap();
        assert_eq!(session.store().list().unwrap(), []);
    }
}

#[test]
fn a_kept_program_and_another_take_turns_in_the_same_registers() {
    let (emulator, (secret, evaluation)) = (Emulator::start(&[]), small_keys());
    let mut session = emulator.session();
    let keys = session.load_keys(&evaluation, |_, _| ()).unwrap();
    // They differ only in the contents of their test vector.
    let programs = [1.0, -1.0, 0.0].map(|sign| {
        let mut builder = ProgramBuilder::new(keys.key_set);
        let x = builder.input("x", Encoding::PAPER);
        let table = TestVector::new(keys.key_set, Encoding::PAPER, Encoding::PAPER, |z| sign * z);
        let table = builder.table(table.unwrap());
        builder.bootstrap(table, x);
        (builder.finish(x).unwrap(), sign * 5.0)
    });
    programs[..2].iter().for_each(|(program, _)| session.keep_program(keys, program).unwrap());
    let input = [secret.encrypt(5.0, Encoding::PAPER).unwrap()];
    for (program, expected) in [0, 1, 2, 0].map(|index| &programs[index]) {
        let outcome = session.job(keys, program).unwrap().run(&input, Trigger::Read).unwrap();
        assert!((secret.decrypt(&outcome.result).unwrap() - expected).abs() < 1.0);
    }
}

#[test]
fn a_key_that_does_not_fit_the_board_is_refused_before_any_of_it_moves() {
    let (user, [(secret, first), (_, second)]) = (User::default(), [small_keys(), small_keys()]);
    let key_set = secret.key_set();
    let needed: u64 =
        [key_set.bkntt_bytes(), key_set.ksk_bytes()].iter().map(|n| n.next_multiple_of(4096)).sum();
    let with_memory = |bytes: u64| {
        let board = include_str!("../../../systemc/boards/paper.toml")
            .replace("\nbytes = 17_179_869_184", &format!("\nbytes = {bytes}"));
        fs::write(user.path("board.toml"), board).unwrap();
        Emulator::start(&["--board", user.path("board.toml").to_str().unwrap()])
    };
    let assert_refused = |error: Error, room: u64, advice: &str| {
        let message = error.to_string();
        let figures = format!("{needed} bytes are needed, and it has room for {room} ");
        assert!(message.contains(&figures) && message.contains(advice), "{message}");
        assert_eq!(error.status(), Some(Status::OUT_OF_MEMORY));
    };
    let unsent = |_, _| panic!("a part of the key was sent");

    // Each time there is room for BKNTT, but not for the KSK too.
    let emulator = with_memory(needed - 4096);
    assert_refused(
        emulator.session().load_keys(&first, unsent).unwrap_err(),
        needed - 4096,
        "a larger board",
    );

    let emulator = with_memory(2 * needed - 4096);
    let mut session = emulator.session();
    let keys = session.load_keys(&first, |_, _| ()).unwrap();
    assert_refused(session.load_keys(&second, unsent).unwrap_err(), needed - 4096, "`torusdrive release`");
    assert_eq!(session.load_keys(&first, unsent).unwrap(), keys);
    let blobs: Vec<_> = session.store().list().unwrap().iter().map(|blob| blob.id).collect();
    assert_eq!(blobs.len(), 2);
    assert_multiplies(&mut session, keys, &secret);

    session.release_keys(keys).unwrap();
    session.load_keys(&second, |_, _| ()).unwrap();
    assert_refused(session.load(&blobs).unwrap_err(), needed - 4096, "`torusdrive release`");
}

#[test]
fn a_full_drive_refuses_keys_and_keeps_no_part_of_them() {
    // The larger drive has room for BKNTT, but not for the KSK too.
    for size in ["16M", "30M"] {
        let emulator = Emulator::start(&["--size", size]);
        let session = emulator.session();
        let mut uploaded = 0;
        let error = session.load_keys(&small_keys().1, |done, _| uploaded = done).unwrap_err();
        assert!(matches!(error, Error::Store(store::Error::Full { .. })), "{error}");
        assert_eq!(uploaded > 0, size == "30M");
        assert_eq!(
            (session.store().list().unwrap().len(), session.drive().counters().unwrap().registers),
            (0, 0)
        );
    }
}

#[test]
fn released_keys_are_named_as_missing() {
    let (emulator, (secret, evaluation)) = (Emulator::start(&[]), small_keys());
    let mut session = emulator.session();
    let keys = session.load_keys(&evaluation, |_, _| ()).unwrap();
    session.release_keys(keys).unwrap();
    let program = Program::multiply(keys.key_set, Encoding::PAPER).unwrap();
    let inputs = [1.0, 1.0].map(|value| secret.encrypt(value, Encoding::PAPER).unwrap());
    let error = session.job(keys, &program).unwrap().run(&inputs, Trigger::Write).unwrap_err();
    assert_eq!(error.status(), Some(Status::MISSING_REGISTER));
    assert!(error.to_string().contains("BKNTT"), "{error}");
}

#[test]
fn the_drive_answers_while_it_computes_and_a_client_notices_when_it_dies() {
    let (mut emulator, (secret, evaluation)) = (Emulator::start(&["--fidelity", "rtl"]), small_keys());
    let mut session = emulator.session();
    let (drive, keys) = (session.drive().clone(), session.load_keys(&evaluation, |_, _| ()).unwrap());
    let mut builder = ProgramBuilder::new(keys.key_set);
    let x = builder.input("x", Encoding::PAPER);
    let table =
        builder.table(TestVector::new(keys.key_set, Encoding::PAPER, Encoding::PAPER, |z| z).unwrap());
    for _ in 0..10_000 {
        builder.bootstrap(table, x);
    }
    let program = builder.finish(x).unwrap();
    let mut job = session.job(keys, &program).unwrap();
    job.store_inputs(&[secret.encrypt(1.0, Encoding::PAPER).unwrap()]).unwrap();

    thread::scope(|scope| {
        let run = scope.spawn(|| job.compute_on_read());
        while drive.counters().unwrap().cmuxes == 0 && !run.is_finished() {
            thread::yield_now();
        }
        let mut block = [0; 4096];
        drive.read(Default::default(), &mut block).unwrap();
        assert!(block.starts_with(b"TORUSDRV") && !run.is_finished());
        emulator.kill();
        assert!(run.join().unwrap().unwrap_err().to_string().contains("connection to the drive was lost"));
    });
}

#[test]
fn an_idle_emulator_is_small_and_sleeps() {
    let (emulator, (secret, evaluation)) = (Emulator::start(&[]), small_keys());
    let mut session = emulator.session();
    let keys = session.load_keys(&evaluation, |_, _| ()).unwrap();
    assert_multiplies(&mut session, keys, &secret);
    session.remove_keys(keys).unwrap();
    let before = emulator.cpu_ticks();
    thread::sleep(std::time::Duration::from_secs(3));
    assert!(emulator.cpu_ticks() - before < 3, "it takes 1% of a core or more");
    assert!(emulator.memory_kib("VmRSS") * 1024 < 100_000_000);
}

#[test]
fn a_damaged_stored_key_is_uploaded_again() {
    let (emulator, (secret, evaluation)) = (Emulator::start(&[]), small_keys());
    let mut session = emulator.session();
    session.release_keys(session.load_keys(&evaluation, |_, _| ()).unwrap()).unwrap();
    let extent = session.store().extents(session.store().list().unwrap()[0].id).unwrap()[3];
    session.drive().write(Lba(extent.lba.0 + session.drive().identity().blocks / 2), &[1; 4096]).unwrap();
    let keys = session.load_keys(&evaluation, |_, _| ()).unwrap();
    assert_multiplies(&mut session, keys, &secret);
    assert_eq!(session.store().list().unwrap().len(), 2);
}

#[test]
fn keys_load_through_small_commands_in_the_estimated_device_time() {
    let (secret, evaluation) = small_keys();
    let program = Program::multiply(secret.key_set(), Encoding::PAPER).unwrap();
    let inputs = [3.0, -2.0].map(|value| secret.encrypt(value, Encoding::PAPER).unwrap());
    for (options, limit) in [(&[][..], 256 << 10), (&[], 128 << 10), (&["--metadata"], 32 << 10)] {
        let emulator = Emulator::start(options);
        let drive = tap::tapped_within(limit, emulator.drive(), |_, _| true);
        let mut session = Session::on(drive.clone(), Default::default()).unwrap();
        let before = drive.counters().unwrap();
        let keys = session.load_keys(&evaluation, |_, _| ()).unwrap();
        let seconds = drive.counters().unwrap().since(&before).cycles as f64 / before.clock_hz as f64;
        let estimate = torusdrive::Estimate::new(&drive, &program, 1).unwrap().key_upload_seconds;
        assert!((estimate / seconds - 1.0).abs() < 0.05, "{estimate} s for {seconds} s, within {limit}");
        let product = session.job(keys, &program).unwrap().run(&inputs, Trigger::Read).unwrap().result;
        assert!((secret.decrypt(&product).unwrap() + 6.0).abs() < 1.0);
    }
}
