//! `table` and `query`, as their owner, a drive's host and a querier use them.

use std::fs;
use std::process::Command;

use fastrand::Rng;
use serde_json::{Value, json};
use torusdrive_tests::{Emulator, Ran, User, parameters_on_64_bits, top};

const STAFF: &str =
    "name,age,pay,team,boss\nAnn,31,4200.50,ops,yes\n=Bob,45,5100,sales,no\n\"Cy, Jr\",27,-0.25,ops,no\n";
const COLUMNS: &str = "name:text(9),age:u8:0..120,pay:decimal(8,2),team:enum(ops|sales),boss:bool";

fn run_query(user: &User, sql: &str, more: &str) -> Ran {
    user.run_with(&Vec::from_iter(["query", sql].into_iter().chain(more.split(' '))), &[])
}

fn query(user: &User, sql: &str, more: &str) -> Value {
    let ran = run_query(user, sql, &format!("{more} --json"));
    assert_eq!(ran.status, 0, "{sql}: {}", ran.stderr);
    serde_json::from_slice(&ran.stdout).unwrap()
}

fn refused(user: &User, sql: &str, more: &str, cause: &str) {
    let ran = run_query(user, sql, more);
    assert!(
        ran.status == 1 && ran.stdout.is_empty() && ran.stderr.contains(cause),
        "{sql}: no {cause:?} in {ran:?}"
    );
}

/// A user whose own keys have stored `STAFF` in d.img.
fn owner() -> User {
    let user = User::default();
    fs::write(user.path("staff.csv"), STAFF).unwrap();
    user.json(&format!("table put staff.csv --columns {COLUMNS} --params tfhe-rs-small --image d.img"));
    user
}

/// `tests/full/queries.sh` repeats it at tfhe-rs's default parameters.
#[test]
fn the_owner_the_drive_and_the_querier_each_have_only_their_own_keys() {
    let (owner, querier, parameters) = (User::default(), User::default(), parameters_on_64_bits());
    let mut random = Rng::with_seed(1);
    let rows: Vec<_> = (0..1000).map(|_| (random.u64(18..70), random.u64(..200_000))).collect();
    let csv: String = rows.iter().map(|(age, pay)| format!("{age},{pay}\n")).collect();
    fs::write(owner.path("staff.csv"), format!("age,pay\n{csv}")).unwrap();
    let host = User::default();
    let image = host.path("d.img").display().to_string();
    let start = || Emulator::listen(&["--image", &image]);

    owner.json(&format!("keygen --tables --params {parameters} -o keys"));
    let drive = start();
    owner.json(&format!(
        "table put staff.csv --columns age:u8,pay:u32 --keys keys --device {}",
        drive.address()
    ));
    drop(drive);
    fs::copy(owner.path("keys/public.key"), querier.path("public.key")).unwrap();

    // The drive has restarted, so it has only what it stored.
    let (drive, sql) = (start(), "SELECT COUNT(*), SUM(pay) FROM staff WHERE age > :k");
    let options = format!("--keys public.key --device {}", drive.address());
    refused(&querier, sql, &format!("k=40 {options}"), "only the table's owner can decrypt");
    let (plan, cost) = (
        query(&querier, sql, &format!("--explain {options}")),
        query(&querier, sql, &format!("k=40 -o answer {options}")),
    );
    println!("{cost}");
    assert!(plan["bootstraps"] == cost["bootstraps"] && plan["program"] == cost["program"], "{plan} {cost}");
    querier.fails("decrypt answer --keys public.key", "only the table's owner can decrypt");
    assert!(!querier.path(".local").exists(), "the querier made keys");

    fs::copy(querier.path("answer"), owner.path("answer")).unwrap();
    let older: Vec<_> = rows.iter().filter(|(age, _)| *age > 40).map(|(_, pay)| *pay).collect();
    let expected = json!({"COUNT(*)": [older.len()], "SUM(pay)": [older.iter().sum::<u64>()]});
    assert_eq!(owner.json("decrypt answer --keys keys")["result"], expected);
}

#[test]
fn a_stored_u64_takes_under_a_kilobyte_in_a_table_of_1000_rows() {
    let user = User::default();
    let csv: String = (0..1000).map(|row| format!("{}\n", u64::MAX - row * row)).collect();
    fs::write(user.path("t.csv"), format!("v\n{csv}")).unwrap();
    let stored = user.json("table put t.csv --columns v:u64 --image d.img");
    println!("{stored}");
    assert!(
        stored["params"] == "tfhe-rs" && stored["stored_bytes"].as_u64().unwrap() <= 1000 * 1000,
        "{stored}"
    );
    assert_eq!(user.text("table get t --image d.img"), format!("v\n{csv}"));
}

#[test]
fn a_table_comes_back_with_its_texts_as_texts_and_its_numbers_exact() {
    let user = owner();
    let csv =
        "name,age,pay,team,boss\nAnn,31,4200.5,ops,1\n'=Bob,45,5100,sales,0\n\"Cy, Jr\",27,-0.25,ops,0\n";
    assert_eq!(user.text("table get staff --image d.img"), csv);
    user.json("table get STAFF --columns name,pay -o copy --image d.img");
    let expected = json!({"name": ["Ann", "=Bob", "Cy, Jr"], "pay": [4200.5, 5100, -0.25]});
    assert_eq!(user.json("decrypt copy -o copy.csv")["result"], expected);
    user.json("table put copy --image d.img");
    assert_eq!(user.json("table append copy copy --image d.img")["rows"], 6);
    let found = query(
        &user,
        "SELECT SUM(pay) * 100000000000000001 AS big, AVG(pay) AS mean, MIN(pay) AS none FROM copy WHERE name = :n",
        "n=Ann --image d.img",
    );
    assert_eq!(
        found["result"],
        json!({"big": ["840100000000000008401"], "mean": [4200.5], "none": [4200.5]})
    );
    assert_eq!(
        query(&user, "SELECT MAX(pay) AS m FROM copy WHERE name = :n", "n=Al --image d.img")["result"],
        json!({"m": [null]})
    );

    assert_eq!(
        query(&user, "SELECT age + :n AS age FROM staff", "n=2 --into later --image d.img")["rows"],
        3
    );
    assert_eq!(user.text("table get later --image d.img"), "age\n33\n47\n29\n");
    user.fails("table rm later nothing --image d.img", "nothing");
    user.json("table rm later copy --image d.img");
    let tables = user.json("table ls --image d.img")["tables"].take();
    assert!(
        tables.as_array().unwrap().len() == 1 && tables[0]["columns"][1]["type"] == "u8:0..120",
        "{tables}"
    );
}

#[test]
fn a_table_from_encrypt_keeps_its_types_and_domains() {
    let user = owner();
    user.json("encrypt staff.csv --columns age:u8:0..120 --params tfhe-rs-small -o ages.table");
    assert_eq!(
        user.json("table put ages.table --image d.img")["columns"],
        json!([{"name": "age", "type": "u8:0..120"}])
    );
    assert_eq!(
        query(&user, "SELECT SUM(age) AS s FROM ages", "--image d.img")["result"],
        json!({"s": [103]})
    );
    user.fails(
        "table put ages.table --name young --columns age:u8:0..40 --image d.img",
        "row 2, column \"age\"",
    );
    user.json(&format!("encrypt {} --type u128 --params tfhe-rs-small -o big.ct", 1u128 << 90));
    user.fails("table put big.ct --image d.img", "needs a range");
    assert_eq!(user.json("table put big.ct --columns v:u128:0..1e30 --image d.img")["rows"], 1);
}

#[test]
fn encrypted_rows_that_could_be_out_of_range_need_the_secret_key_or_the_users_word() {
    let user = User::default();
    fs::write(user.path("t.csv"), "age\n1\n2\n").unwrap();
    user.json("keygen --tables --params tfhe-rs-small -o k");
    user.json("table put t.csv --columns age:u8:0..100 --keys k --image d.img");
    for (name, value) in [("old", "200"), ("young", "20"), ("declared", "30 --domain 0..50")] {
        user.json(&format!("encrypt {value} --type u8 --keys k -o {name}"));
    }
    let append = |more: &str| format!("table append t {more} --image d.img");
    user.fails(&append("old --keys k"), "is not one of u8:0..100");
    user.fails(&append("young --keys k/public.key"), "--unchecked");
    for more in ["young --keys k", "declared --keys k/public.key", "old --keys k/public.key --unchecked"] {
        user.json(&append(more));
    }
    user.fails("table get t --keys k --image d.img", "row 5");
    user.json("table get t --rows 4 -o good --image d.img");
    user.json("table put good --name t --replace --keys k --image d.img");
    user.json(&append("t.csv --keys k"));
    assert_eq!(user.text("table get t --keys k --image d.img"), "age\n1\n2\n20\n30\n1\n2\n");
}

#[test]
fn the_secret_key_is_enough_to_give_a_drive_back_the_keys_of_a_table() {
    let user = owner();
    let (own, sql) =
        (user.path(".local/share/torusdrive/keys/tfhe-rs-small"), "SELECT SUM(age) AS s FROM staff");
    fs::remove_file(own.join("tables.key")).unwrap();
    fs::copy(own.join("public.key"), user.path("public.key")).unwrap();
    for blob in user.json("blob ls --image d.img")["blobs"].as_array().unwrap() {
        if ["ksk-", "unpackntt-"].iter().any(|start| blob["name"].as_str().unwrap().starts_with(start)) {
            user.json(&format!("blob rm {} --image d.img", blob["name"].as_str().unwrap()));
        }
    }
    refused(&user, sql, "-o a --keys public.key --image d.img", "no longer has the keys");
    assert_eq!(query(&user, sql, "--image d.img")["result"], json!({"s": [103]}));
    query(&user, sql, "-o a --keys public.key --image d.img");
    assert_eq!(user.text("decrypt a"), "s\n103\n");
}

#[test]
fn a_file_of_texts_keeps_every_row_however_it_was_saved() {
    let user = owner();
    let put = |text: &str, more: &str| {
        fs::write(user.path("my-t.csv"), text).unwrap();
        format!(
            "table put my-t.csv --columns id:text(8),city:text(8) --params tfhe-rs-small --replace --image d.img{more}"
        )
    };
    let expected =
        json!({"id": ["#1", "(none)", "+39 06", "'=x"], "city": ["Room 1", "(none)", "a\nb", "10115"]});
    for (text, more) in [
        ("id,city\n#1,Room 1\n(none),(none)\n+39 06,\"a\nb\"\n''=x,10115\n", ""),
        (
            "\u{feff}Our city\r\n\r\nCity;ID\r\nRoom 1;#1\r\n# a remark\r\n(none);(none)\r\n\"a\nb\";+39 06\r\n10115;''=x",
            "",
        ),
        ("#1\tRoom 1\n(none)\t(none)\n+39 06\t\"a\nb\"\n''=x\t10115\n", " --no-header"),
    ] {
        user.json(&put(text, more));
        assert_eq!(user.json("table get my_t --image d.img")["result"], expected, "{text}");
    }
    user.json(&put(&user.text("table get my_t --image d.img"), ""));
    assert_eq!(user.json("table get my_t --image d.img")["result"], expected);
    user.fails(&put("id,city\na,b\nCy\n", ""), "line 3");
    user.fails(&put("id,town\na,b\n", ""), "no line has all the names id, city");
}

#[test]
fn rows_that_do_not_suit_a_table_are_named_and_change_nothing() {
    let user = owner();
    user.json("keygen --tables --params tfhe-rs-small -o other");
    let before = user.text("table get staff --image d.img");
    for (row, cause) in [
        ("Di,121,1,ops,no", "line 3, column \"age\": 121 is outside u8:0..120"),
        ("Di,1,0.125,ops,no", "more decimal places"),
        ("Di,1,1,hr,no", "\"hr\" is not a value of enum(ops|sales)"),
        ("Di,1,1,ops,maybe", "\"maybe\" is not a value of bool"),
        ("Desdemonas,1,1,ops,no", "10 bytes"),
        ("Di,,1,ops,no", "line 3: a value is missing"),
        ("Di,1,1,,no", "line 3: a value is missing"),
    ] {
        fs::write(user.path("new.csv"), format!("name,age,pay,team,boss\nEd,50,7,OPS,No\n{row}\n")).unwrap();
        user.fails("table append staff new.csv --image d.img", cause);
    }
    for keys in ["other", "other/public.key"] {
        user.fails(&format!("table append staff staff.csv --keys {keys} --image d.img"), "another");
        refused(
            &user,
            "SELECT age > :k FROM staff",
            &format!("k=1 -o a --keys {keys} --image d.img"),
            "another",
        );
    }
    user.fails("table put staff.csv --image d.img", "give each column to store a type");
    user.fails("table put staff.csv --columns age:u8 --params tfhe-rs-small --image d.img", "--replace");
    user.fails(
        "table put staff.csv --columns age:u8 --params paper --name t --image d.img",
        "exact integers",
    );
    user.fails("table get staff -o staff.csv --image d.img", "would be lost");
    assert_eq!(user.text("table get staff --image d.img"), before);
    assert_eq!(user.json("table append staff new.csv --drop-missing --image d.img")["added"], 1);
}

#[test]
fn sql_that_a_drive_cannot_run_is_named() {
    let user = owner();
    for (sql, cause) in [
        ("DELETE FROM staff", "DELETE"),
        ("SELECT * FROM staff JOIN t", "JOIN"),
        ("SELECT (SELECT 1) FROM staff", "subquery"),
        ("SELECT DISTINCT age FROM staff", "DISTINCT"),
        ("SELECT age FROM staff ORDER BY age", "ORDER BY"),
        ("SELECT age FROM staff LIMIT 2", "LIMIT 2"),
        ("SELECT age FROM staff WHERE name LIKE 'A%'", "LIKE"),
        ("SELECT SUM(age) OVER () FROM staff", "OVER"),
        ("SELECT UPPER(name) FROM staff", "UPPER"),
        ("SELECT COUNT(*) FROM staff GROUP BY pay", "GROUP BY over more than 256"),
        ("SELECT name, COUNT(*) FROM staff", "must be in GROUP BY"),
        ("SELECT age ISNULL FROM staff", "ISNULL"),
        ("SELECT age * 10k FROM staff", "10k is not a number"),
        ("SELECT age FROM staff GROUP BY TRUE", "must be in GROUP BY"),
        ("SELECT pay * :k, age / :k FROM staff", "give it a type"),
        ("SELECT wage FROM staff", "no column \"wage\""),
        ("SELECT age FROM stuff", "stuff"),
        ("SELECT age FROM staff WHERE", "not SQL"),
        ("SELECT age FROM staff WHERE age > :k", "add k=VALUE"),
    ] {
        refused(&user, sql, "--image d.img", cause);
    }
    refused(&user, "SELECT age > :k FROM staff", "k=256 --image d.img", "k:TYPE=VALUE");
    refused(&user, "SELECT age / :k FROM staff", "k=2.0 --image d.img", "not an integer");
    refused(&user, "SELECT age FROM staff", "k=1 --image d.img", "no parameter :k");
    refused(&user, "SELECT age FROM staff WHERE boss", "--into t --image d.img", "a value for every row");
}

/// The files hold `STAFF` under the release's key, which has no compression secret of its own. The image lacks the keys.
#[test]
fn tables_and_answers_of_version_1_open_whole() {
    let (user, stored) = (User::of_the_release(), top().join("tests/tables-1"));
    let unpacked = Command::new("zstd")
        .args(["-dqo".into(), user.path("d.img"), stored.join("tables.img.zst")])
        .status();
    assert!(unpacked.unwrap().success());
    let decrypt = |name: &str| user.text(&format!("decrypt {} --keys keys", stored.join(name).display()));
    let csv = "name,age,pay,team,boss\nAnn,31,4200.5,ops,1\nBob,45,5100,sales,0\n\"Cy, Jr\",27,-0.25,ops,0\n";
    assert_eq!(decrypt("staff.table"), csv);
    assert_eq!(user.text("table get staff --keys keys --image d.img"), csv);
    assert_eq!(decrypt("answer.table"), "team,mean,oldest\nops,2100.125,31\n");
    let found = query(&user, "SELECT SUM(age) AS s FROM staff", "--keys keys --image d.img");
    assert_eq!(found["result"], json!({"s": [103]}));
}
