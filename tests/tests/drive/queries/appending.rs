//! Rows that are added to a table, also when the power fails.

use std::fs;

use fastrand::Rng;
use torusdrive::Session;
use torusdrive::store::Format;
use torusdrive::tables::{Cell, TableColumn};
use torusdrive_tests::Emulator;

use super::random::{cell, columns, rows};
use super::{Owner, native};

fn joined(old: &[Vec<Cell>], new: &[Vec<Cell>]) -> Vec<Vec<Cell>> {
    old.iter().zip(new).map(|(old, new)| [&old[..], new].concat()).collect()
}

#[test]
fn rows_that_either_key_appends_follow_the_old_ones() {
    let (owner, emulator, mut random) = (Owner::new(), native(), Rng::with_seed(4));
    let (session, mut all) = (emulator.session(), rows(&mut random, 1));
    session.put_table("t", &owner.key, owner.rows(false, &columns(), &all)).unwrap();
    for (turn, count) in [1, 2, 4, 8, 3, 17].into_iter().enumerate() {
        let new = rows(&mut random, count);
        session.append_rows("t", owner.rows(turn % 2 == 0, &columns(), &new)).unwrap();
        all = joined(&all, &new);
        assert_eq!(owner.read(&session, "t"), all);
    }
    let error = session.append_rows("t", Owner::new().rows(false, &columns(), &all)).unwrap_err();
    assert!(error.to_string().contains("not for the key"), "{error}");
}

/// It cuts the power at each command of an append in turn. The rows fill the last segment and start another.
#[test]
fn a_power_cut_during_an_append_leaves_the_old_table_or_the_new() {
    let (owner, folder, mut random) = (Owner::new(), tempfile::tempdir().unwrap(), Rng::with_seed(5));
    let columns = ["bool", "u8"].map(|ty| TableColumn::new(ty, ty.parse().unwrap()));
    let [old, new] = [2045, 6].map(|count| {
        columns.each_ref().map(|column| Vec::from_iter((0..count).map(|_| cell(&mut random, &column.ty))))
    });
    let [image, copy] = ["image", "copy"].map(|name| folder.path().join(name));
    let start = |more: &[&str]| {
        let usual = ["--image", image.to_str().unwrap(), "--size", "32M", "--fidelity", "native"];
        Emulator::start_with_log(&[&usual, more].concat())
    };
    let free = |session: &Session| session.store().space().unwrap().free_bytes;
    let room = {
        let emulator = start(&[]);
        let session = emulator.session();
        let table = session.put_table("t", &owner.key, owner.rows(false, &columns, &old)).unwrap();
        free(&session) + table.stored_bytes
    };
    fs::copy(&image, &copy).unwrap();
    let (tables, mut seen) = ([old.to_vec(), joined(&old, &new)], [0; 2]);
    for nth in 1.. {
        fs::copy(&copy, &image).unwrap();
        // With a seed a random half of the unflushed blocks is lost, and without one all are.
        let seed = if nth % 3 == 0 { String::new() } else { format!(",seed={nth}") };
        let mut emulator = start(&["--fault", &format!("power-cut:nth={nth}{seed}")]);
        let append = |session: Session| session.append_rows("t", owner.rows(nth % 2 == 0, &columns, &new));
        let appended = torusdrive::connect(&emulator.options())
            .and_then(|drive| Session::on(drive, Format::Never))
            .and_then(append);
        if emulator.wait().0.success() {
            appended.unwrap();
            break;
        }
        let emulator = start(&[]);
        let session = emulator.session();
        let found = owner.read(&session, "t");
        let which = tables
            .iter()
            .position(|table| *table == found)
            .unwrap_or_else(|| panic!("cut {nth} left a third table"));
        assert!(which == 1 || appended.is_err(), "cut {nth} lost rows that had been acknowledged");
        assert_eq!(
            free(&session) + session.table("t").unwrap().stored_bytes,
            room,
            "cut {nth} left blobs behind"
        );
        seen[which] += 1;
    }
    println!("{} power cuts left the old table, and {} the new", seen[0], seen[1]);
    assert!(seen[0] > 10 && seen[1] > 0, "{seen:?}");
}
