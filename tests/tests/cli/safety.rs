//! With default settings, no command gives a wrong answer, or loses or leaks the user's data.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::json;
use torusdrive_tests::{Emulator, User, assert_result, top};

fn mode(user: &User, name: &str) -> u32 {
    fs::metadata(user.path(name)).unwrap().permissions().mode() & 0o777
}

#[test]
fn an_output_replaces_only_a_file_of_its_own_kind() {
    let user = User::default();
    fs::write(user.path("in.csv"), "x\n1\n2\n").unwrap();
    user.json("encrypt in.csv -o in.table --params small");
    user.json("compile x --params small -o in.program");
    user.json("disasm in.program -o in.asm");
    user.json("blob put in.csv --image d.img --size 16M");
    user.json("column put in.table --image d.img");
    user.json("secret -o hosts.secret");
    fs::write(user.path("notes"), "mine").unwrap();
    let commands = [
        ("encrypt in.csv --params small", "a.table"),
        ("column get x --image d.img", "b.table"),
        ("run in.program in.table", "c.table"),
        ("compile x --params small", "a.program"),
        ("asm in.asm", "b.program"),
        ("disasm in.program", "a.asm"),
        ("decrypt in.table", "a.csv"),
        ("report --list", "a.html"),
        ("blob get in.csv --image d.img", "a.blob"),
    ];
    commands.iter().for_each(|(command, own)| drop(user.json(&format!("{command} -o {own}"))));
    let kind = |name: &'static str| Path::new(name).extension();
    for (command, own) in commands {
        for other in commands.map(|(_, file)| file).into_iter().chain(["notes", "hosts.secret"]) {
            let (line, before) = (format!("{command} -o {other}"), fs::read(user.path(other)).unwrap());
            if kind(own) != kind(other) || own == "a.blob" {
                user.fails(&line, "would be lost");
                assert!(fs::read(user.path(other)).unwrap() == before, "{line}");
            } else if own == other {
                user.json(&line);
            }
        }
        user.fails(&format!("{command} -o hosts.secret --overwrite"), "a host's secret");
    }
    user.json("decrypt in.table -o notes --overwrite");
    assert!(fs::read_to_string(user.path("notes")).unwrap().starts_with("x\n"));
}

#[test]
fn an_output_keeps_its_mode_respects_a_read_only_file_and_is_private_once_decrypted() {
    let user = User::default();
    user.json("encrypt 1 -o x.ct --params small");
    user.json("decrypt x.ct -o x.csv");
    assert_eq!(mode(&user, "x.csv"), 0o600);
    for (line, file) in [("encrypt 2 -o x.ct --params small", "x.ct"), ("decrypt x.ct -o x.csv", "x.csv")] {
        fs::set_permissions(user.path(file), Permissions::from_mode(0o444)).unwrap();
        let before = fs::read(user.path(file)).unwrap();
        user.fails(&format!("{line} --overwrite"), "read-only");
        assert!(fs::read(user.path(file)).unwrap() == before);
        fs::set_permissions(user.path(file), Permissions::from_mode(0o660)).unwrap();
        user.json(line);
        assert!(fs::read(user.path(file)).unwrap() != before && mode(&user, file) == 0o660);
    }
}

#[test]
fn a_temporary_drive_stores_nothing() {
    let user = User::default();
    user.json("encrypt 1 -o x.ct --params small");
    for line in [
        "blob put x.ct",
        "column put x.ct",
        "run multiply x.ct x.ct --store z",
        "demo --params small --keep-program",
    ] {
        user.fails(line, "this drive is temporary");
    }
}

#[test]
fn a_name_with_a_formula_after_a_semicolon_stays_text() {
    let user = User::default();
    fs::write(user.path("in.csv"), "x,\"a;=1+1\"\n1,2\n3,4\n").unwrap();
    user.json("encrypt in.csv -o t --type u8 --params tfhe-rs-small");
    user.json("decrypt t -o out.csv");
    assert_eq!(fs::read_to_string(user.path("out.csv")).unwrap(), "x,a;'=1+1\n1,2\n3,4\n");
}

#[test]
fn keys_that_the_release_cached_move_to_the_data_folder_also_across_file_systems() {
    let elsewhere = tempfile::tempdir_in("/dev/shm").unwrap();
    for cache in [None, Some(elsewhere.path())] {
        let (user, release) = (User::default(), top().join("tests/7287c03/keys"));
        cache.inspect(|cache| symlink(cache, user.path(".cache")).unwrap());
        let old = user.path(".cache/torusdrive/keys/tfhe-rs-small");
        fs::create_dir_all(&old).unwrap();
        for name in ["client.key", "server.key"] {
            fs::copy(release.join(name), old.join(name)).unwrap();
        }
        user.json(&format!("encrypt 7 -o x --type u8 --keys {}", old.display()));
        assert_result(&user.json("decrypt x"), 7.0);
        assert!(!user.path(".cache/torusdrive/keys").exists());
        let moved = user.path(".local/share/torusdrive/keys/tfhe-rs-small");
        for name in ["client.key", "server.key"] {
            assert!(fs::read(moved.join(name)).unwrap() == fs::read(release.join(name)).unwrap());
        }
        assert_eq!(mode(&user, ".local/share/torusdrive/keys"), 0o700);

        // A later key in the old place is another one, and neither may be lost.
        user.json(&format!("keygen --params tfhe-rs-small -o {}", old.display()));
        assert_result(&user.json("decrypt x"), 7.0);
        assert!(!old.exists() && moved.with_extension("from-cache-1").join("client.key").exists());
    }
}

const EXACT: &str = "--params tfhe-rs-small";

#[test]
fn integers_of_every_size_are_right_and_wrap_only_in_a_named_type() {
    let user = User::default();
    for x in [1 << 50, (1 << 53) + 1, 1 << 63, i128::from(u64::MAX) - 1, i64::MIN.into()] {
        assert_eq!(user.json(&format!("eval x+1 x={x} {EXACT}"))["result"].to_string(), (x + 1).to_string());
    }
    user.fails(&format!("eval x+1 x:-2..{0}={0} {EXACT}", i128::MAX), "over 128 bits");
    user.fails(&format!("eval x+1 x={} {EXACT}", u128::MAX), "write x:u128=");
    assert_eq!(user.json(&format!("eval sum(x) x:u8=200,100 {EXACT}"))["result"], 300);
    assert_eq!(user.json(&format!("eval x&!4 x:u8=255 {EXACT}"))["result"], 251);
    for (line, expected) in [
        ("x+1 x=9007199254740993.0", 9_007_199_254_740_994i64),
        ("x+9007199254740993e0 x=0", 9_007_199_254_740_993),
        ("x-4.503599627370497e15 x=-2.0", -4_503_599_627_370_499),
        ("select(!1,x,7) x=1", 7),
        ("!1&&x x=1", 0),
        ("x&!4 x=255", 251),
        ("f(x) x:u8=201 --function f(z)=z**6%1000", 201i64.pow(6) % 1000),
    ] {
        assert_eq!(user.json(&format!("eval {line} {EXACT}"))["result"], expected, "{line}");
    }
    for (line, cause) in [
        ("x x=4503599627370497.5", "holds integers"),
        ("x+1.00000000000000001 x=1", "not a whole number"),
        ("f(x) x:u8=201 --function f(z)=z**9%1000", "exact only below 2^53"),
        ("!0+x x=1", "could mean two things"),
        ("x+y x:i16=1 y:u8=1", "write i16(y)"),
    ] {
        user.fails(&format!("eval {line} {EXACT}"), cause);
    }
    user.fails("eval x&!4 x:int(0..255)=255 --params small", "does not complement bits");
    user.fails(&format!("eval x^0x1b x:u8=5 {EXACT}"), "xor(a, b)");
    assert!(user.text(&format!("eval x+x x:u8=200 {EXACT}")).contains("arithmetic on u8 wraps"));

    fs::write(user.path("sales.csv"), "price,count\n20,15\n255,255\n").unwrap();
    user.json(&format!("encrypt sales.csv -o sales {EXACT}"));
    assert!(!user.text(&format!("compile price*count -o cost {EXACT}")).contains("wraps"));
    user.json("run cost sales -o costs");
    assert_eq!(user.json("decrypt costs")["result"]["result"], json!([300, 65_025]));
}

#[test]
fn eval_refuses_values_that_break_a_promise() {
    let user = User::default();
    for (expression, kept, result, broken) in [
        ("within(x,0,3)*y", "x=2 y=3", 6, "x=100 y=3"),
        ("within(x+y,0,9)", "x:u8=250 y:u8=10", 4, "x:u8=250 y:u8=1"),
        ("within(x/y+(x>y)+sqrt(x),0,9)", "x:0..99=9 y:1..9=3", 7, "x:0..99=81 y:1..9=9"),
        ("sum(within(x,0,3))", "x:0..99=1,3", 4, "x:0..99=1,4"),
        ("within(sum(x),0,7)", "x:0..99=3,4", 7, "x:0..99=4,4"),
    ] {
        assert_eq!(user.json(&format!("eval {expression} {kept} {EXACT}"))["result"], result, "{expression}");
        user.fails(&format!("eval {expression} {broken} {EXACT}"), "these values break a promise");
    }
    user.json("eval within(x*3,0,0.3) x:0..1=0.1 --params small");
    user.fails("eval within(x*3,0,0.3) x:0..1=0.11 --params small", "these values break a promise");
}

#[test]
fn e_is_an_input_on_integers_and_is_shown_as_a_constant_on_reals() {
    let user = User::default();
    assert_eq!(user.json(&format!("compile a*b+e {EXACT}"))["inputs"][2]["name"], "e");
    assert!(user.text("compile a+e --params small").contains("e is 2.718"));
}

#[test]
fn files_bind_to_the_inputs_of_their_names() {
    let user = User::default();
    for (name, value) in [("from", 1000), ("to", 77), ("amount", 5), ("other", 1)] {
        user.json(&format!("encrypt {value} --type u16 -o {name}.bin {EXACT}"));
    }
    user.json(&format!("compile a=from-amount;b=to+amount --type u16 -o t.program {EXACT}"));
    let said = user.text("run t.program from.bin to.bin amount.bin -o out");
    assert!(said.contains("from = from.bin, amount = amount.bin, to = to.bin"), "{said}");
    assert_eq!(user.json("decrypt out")["result"], json!({"a": [995], "b": [82]}));
    user.fails("run t.program from.bin to.bin other.bin -o out", "the input to is ambiguous");
}

#[test]
fn eval_guesses_no_domain_for_another_partys_drive() {
    let (user, emulator) = (User::default(), Emulator::start(&[]));
    let line = |values| format!("eval x*y {values} {EXACT} --device {}", emulator.address());
    let [small, large] = ["x=1 y=2", "x=200 y=99"].map(|values| user.json(&line(values)));
    assert_eq!((&small["domains"], &small["device_seconds"]), (&large["domains"], &large["device_seconds"]));
    assert_eq!(large["result"], 19_800);
    user.fails(&line("x=256 y=1"), "as in x:LEAST..MOST=256");
}
