//! Expressions in files, programs that are too long for one scan, and inputs of one row.

use std::fmt::Write;
use std::fs;
use std::process::Command;

use serde_json::json;
use torusdrive_tests::{Emulator, User};

const SMALL: &str = "--params tfhe-rs-small";

/// SHA-256 of one padded block, w0 to w15, as FIPS 180-4 defines it.
fn sha_256() -> String {
    let primes: Vec<_> = (2..312u32).filter(|&n| (2..n).all(|d| n % d != 0)).map(f64::from).collect();
    let fraction = |root: f64| (root.fract() * 2f64.powi(32)) as u32;
    let mix = |x: &str, [a, b, c]: [u32; 3], last: &str| {
        let last = if last == ">>" { format!("{x} >> {c}") } else { format!("rotate_right({x}, {c})") };
        format!("xor(xor(rotate_right({x}, {a}), rotate_right({x}, {b})), {last})")
    };
    let (mut text, state) =
        ("# The message schedule.\n".to_owned(), ["a", "b", "c", "d", "e", "f", "g", "h"]);
    for t in 16..64 {
        let [far, near] = [15, 2].map(|back| format!("w{}", t - back));
        let (far, near) = (mix(&far, [7, 18, 3], ">>"), mix(&near, [17, 19, 10], ">>"));
        writeln!(text, "let w{t} = (w{} + {far}\n  + w{} + {near})", t - 16, t - 7).unwrap();
    }
    let start: Vec<_> = primes.iter().map(|prime| fraction(prime.sqrt())).collect();
    state.iter().zip(&start).for_each(|(name, word)| writeln!(text, "let {name} = u32({word})").unwrap());
    for (t, prime) in primes.iter().enumerate() {
        let (of_e, of_a, k) = (mix("e", [6, 11, 25], ""), mix("a", [2, 13, 22], ""), fraction(prime.cbrt()));
        writeln!(text, "let t1 = h + {of_e} + xor(g, e & xor(f, g)) + {k} + w{t}  # round {t}").unwrap();
        writeln!(text, "let t2 = {of_a} + xor(b, xor(a, b) & xor(b, c))").unwrap();
        text += "let h = g; let g = f; let f = e; let e = d + t1; let d = c; let c = b; let b = a; let a = t1 + t2\n";
    }
    for (index, (name, word)) in state.iter().zip(&start).enumerate() {
        writeln!(text, "h{index} = {name} + {word}").unwrap();
    }
    text
}

#[test]
fn a_sha_256_block_from_a_file_equals_sha256sum() {
    let (user, message) = (User::default(), b"torusdrive computes on encrypted data");
    fs::write(user.path("sha256.txt"), sha_256()).unwrap();
    fs::write(user.path("message"), message).unwrap();
    let expected = Command::new("sha256sum").arg(user.path("message")).output().unwrap().stdout;

    let mut block = [0; 64];
    block[..=message.len()].copy_from_slice(&[&message[..], &[0x80]].concat());
    block[56..].copy_from_slice(&(8 * message.len() as u64).to_be_bytes());
    let words = block.as_chunks().0.iter().map(|&word| u32::from_be_bytes(word).to_string());
    let names: Vec<_> = (0..16).map(|index| format!("w{index}")).collect();
    fs::write(
        user.path("block.csv"),
        format!("{}\n{}\n", names.join(","), words.collect::<Vec<_>>().join(",")),
    )
    .unwrap();

    let planned = user.json(&format!("compile @sha256.txt --type u32 {SMALL} -o sha256.program"));
    assert!(fs::metadata(user.path("sha256.program")).unwrap().len() > 1 << 20);
    user.json(&format!("encrypt block.csv --type u32 {SMALL} -o block.table"));
    let ran = user.json("run sha256.program block.table -o digest.table");
    let digest = &user.json("decrypt digest.table")["result"];
    let digest: String =
        (0..8).map(|index| format!("{:08x}", digest[format!("h{index}")][0].as_u64().unwrap())).collect();
    assert_eq!(digest.as_bytes(), &expected[..64]);
    println!("{} bootstraps in {} layers", ran["bootstraps"], ran["layers"]);
    assert_eq!(planned["bootstraps"], ran["bootstraps"]);
    assert!(
        (planned["device_seconds"].as_f64().unwrap() / ran["device_seconds"].as_f64().unwrap() - 1.0).abs()
            < 0.01
    );
}

#[test]
fn a_program_gives_the_same_words_in_any_number_of_pieces() {
    let user = User::default();
    fs::write(user.path("t.csv"), "x,y\n200,3\n7,0\n31,255\n").unwrap();
    user.json(&format!("encrypt t.csv {SMALL} -o t.table"));
    // It has look-ups and extractions, inside which no cut may fall.
    user.json(&format!("compile s=x+y;p=x*y/(s|1);r=sqrt(u16(x)*u16(y)) --type u8 {SMALL} -o f.program"));
    let mut results = Vec::new();
    for bytes in [1 << 20, 4096, 2500] {
        fs::write(
            user.path("b.toml"),
            format!("version = 5\nbase = 'paper'\nname = 'b'\nlimits.max_program_bytes = {bytes}"),
        )
        .unwrap();
        user.json("run f.program t.table -o r.table --board b.toml");
        results.push(fs::read(user.path("r.table")).unwrap());
        user.json("run f.program t.table --store s,p,r --replace --image d.img --board b.toml");
        user.json("column get s p r -o r.table --image d.img");
        assert_eq!(
            user.json("decrypt r.table")["result"],
            json!({"s": [203, 7, 30], "p": [0, 0, 7], "r": [24, 0, 88]})
        );
    }
    assert!(results.iter().all(|result| *result == results[0]));
    fs::write(user.path("b.toml"), "version = 5\nbase = 'paper'\nname = 'b'\nlimits.max_program_bytes = 400")
        .unwrap();
    user.fails("run f.program t.table -o r.table --board b.toml", "too many values");
}

#[test]
fn a_fold_gives_the_same_words_in_any_number_of_pieces() {
    let (user, rows) = (User::default(), [(200u32, 3u32), (7, 0), (31, 255), (90, 91), (255, 254)]);
    let csv: String = rows.iter().map(|(x, y)| format!("{x},{y}\n")).collect();
    fs::write(user.path("t.csv"), format!("x,y\n{csv}")).unwrap();
    user.json(&format!("encrypt t.csv {SMALL} -o t.table"));
    user.json(&format!("encrypt 9 {SMALL} -o k.bin"));
    let board = |bytes: u32| {
        fs::write(
            user.path("b.toml"),
            format!("version = 5\nbase = 'paper'\nname = 'b'\nlimits.max_program_bytes = {bytes}"),
        )
        .unwrap()
    };
    // Both the work on a row and the work on the totals are long, and both use k.
    let formula = "a=sum(sqrt(x*y)*k/(y+1));q=a*k/(sum(x>k)+1)";
    board(4096);
    let cost =
        user.json(&format!("compile {formula} --single k --rows 5 --board b.toml {SMALL} -o f.program"));
    let a: u32 = rows.iter().map(|(x, y)| (x * y).isqrt() * 9 / (y + 1)).sum();
    let mut results = Vec::new();
    for bytes in [1 << 20, 30_000, 8192, 4096] {
        board(bytes);
        let ran = user.json("run f.program t.table k.bin -o r.table --board b.toml");
        assert_eq!(user.json("decrypt r.table")["result"], json!({"a": [a], "q": [a * 9 / 5]}), "{bytes}");
        assert_eq!(ran["bootstraps"], cost["bootstraps"]);
        results.push(fs::read(user.path("r.table")).unwrap());
    }
    assert!(results.iter().all(|result| *result == results[0]));

    user.json(&format!("table put t.csv --columns x:u8,y:u8 {SMALL} --image d.img"));
    let answer = user
        .json("query SELECT\tSUM(x*y*:k/(y+1))/MAX(x)\tAS\tq\tFROM\tt k:u8=9 --image d.img --board b.toml");
    assert_eq!(answer["result"]["q"][0], rows.iter().map(|(x, y)| x * y * 9 / (y + 1)).sum::<u32>() / 255);
}

#[test]
fn an_input_of_one_row_or_a_plain_number_is_used_for_every_row() {
    let (user, drives) = (User::default(), [(); 2].map(|()| Emulator::start(&[])));
    fs::write(user.path("t.csv"), "age,pay\n30,10\n50,20\n41,40\n40,80\n90,160\n").unwrap();
    user.json(&format!("encrypt t.csv {SMALL} -o t.table"));
    user.json(&format!("encrypt 40 --type u8 {SMALL} -o k.bin"));
    user.json(&format!("compile k<age?pay:k --type u8 {SMALL} -o map.program"));
    user.json(&format!("compile sum(k<age?pay:0) --type u8 --rows 9 {SMALL} -o fold.program"));
    let pool = format!(" --device {},{}", drives[0].address(), drives[1].address());
    for (k, drive) in [("k.bin", ""), ("k=40", ""), ("k.bin", &pool)] {
        assert_eq!(user.json(&format!("run map.program t.table {k} -o r.table{drive}"))["rows"], 5);
        assert_eq!(
            user.json("decrypt r.table")["result"],
            json!({"result": [40, 20, 40, 40, 160]}),
            "{k}{drive}"
        );
    }
    // Its noise would add up over the rows faster than the bounds allow for.
    user.fails("run fold.program t.table k.bin -o r.out", "--single k");
    user.fails("run map.program t.table k=256 -o r.out", "the input k");
    user.fails("run map.program t.table j=1 -o r.out", "no input j");

    user.json("encrypt 2.5 --params small -o x.ct");
    user.json("compile x-k --params small -o real.program");
    fs::write(user.path("x.csv"), "x\n1\n2\n").unwrap();
    user.json("encrypt x.csv --params small -o x.table");
    user.fails("run real.program x.table k=-4 -o r.ct", "only with exact integers");
    user.json("run real.program x.ct k=-4 -o r.ct");
    assert!((user.json("decrypt r.ct")["result"].as_f64().unwrap() - 6.5).abs() < 0.5);
}

#[test]
fn a_file_may_be_saved_in_any_usual_way_and_its_faults_have_lines() {
    let (user, clean) = (User::default(), "# Twice the gap.\nlet d = (x\n  - y)\n\nz = d + d  # u8\n");
    let eval = format!("eval @f.txt x:u8=9 y:u8=2 {SMALL}");
    let utf_16: Vec<_> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [clean.into(), format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(), utf_16] {
        fs::write(user.path("f.txt"), bytes).unwrap();
        assert_eq!(user.json(&eval)["result"], 14);
    }
    for (text, cause) in [
        ("let d = x\n- y\nz = d", "f.txt, line 2, column 1: this needs a name"),
        ("let d = x\nz = d + f(y)", "f.txt, line 2, column 9: there is no function f"),
        ("let d = x\nlet e = (d + 1\nz = e", "f.txt, line 2, column 9: this bracket is never closed"),
        ("let d = x + y", "no output"),
        ("# nothing", "no output"),
    ] {
        fs::write(user.path("f.txt"), text).unwrap();
        user.fails(&eval, cause);
    }
    user.fails(&eval.replace("f.txt", "missing"), "missing");
}
