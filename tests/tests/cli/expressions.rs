//! `eval` and `compile`, as a user types them.

use serde_json::{Value, json};
use torusdrive_tests::User;

fn assert_within_bound(json: &Value, expected: f64, most_bound: f64) {
    let [result, bound] = ["result", "error_bound"].map(|field| json[field].as_f64().unwrap());
    assert!(
        (result - expected).abs() <= bound && bound <= most_bound,
        "{json} is not {expected} ± {most_bound}"
    );
}

#[test]
fn eval_gives_reals_within_their_bound() {
    let user = User::default();
    for (line, expected, most_bound) in [
        ("max(x*y,0)+1 x=3 y=-2", 1.0, 0.5),
        ("max(x*y,0)+1 x=3 y=2.0", 7.0, 0.5),
        ("x/y x=7 y=2", 3.5, 0.5),
        ("-x×y÷4 x=−1.5 y=1000", 375.0, 50.0),
        ("x+y x=13 y=7", 20.0, 0.1),
        ("f(x)+pi x:0..2=1.5 --function f(z)=z^3", 3.375 + std::f64::consts::PI, 0.3),
        ("mean(x*y) x=1,2,3 y=2", 4.0, 1.0),
        ("x<y?x:y x=1e-9 y=-2e-9", -2e-9, 1e-9),
    ] {
        let json = user.json(&format!("eval {line} --params small"));
        assert_within_bound(&json, expected, most_bound);
        assert!(
            ["bootstraps", "rtl_transforms", "device_seconds", "wall_seconds"]
                .iter()
                .all(|field| json[field].is_number())
        );
    }
}

#[test]
fn eval_gives_integers_exactly_and_wraps_only_in_a_type() {
    let user = User::default();
    for (line, expected) in [
        ("max(x*y,0)+1 x=3 y=-2", json!(1)),
        ("x*y+1 x=200 y=3", json!(601)),
        ("x*y+1 x=200 y=3 --type u8", json!(200u8.wrapping_mul(3) + 1)),
        ("x+y x=13 y=7", json!(20)),
        ("x/y x=-7 y=2", json!(-7 / 2)),
        ("x+1 x=18446744073709551614 --type u64", json!(u64::MAX)),
        ("sum(!x) x=1,0,0,-2", json!(2)),
        ("!x x:u8=1", json!(!1u8)),
        ("f(x) x=29 --function f(z)=z/100*100", json!(29)),
        ("x-y x=1,5,9 y=4", json!([-3, 1, 5])),
        ("s=sum(x*y);t=s+sum(x) x=1,2,3 y=4,5,6", json!({"s": 32, "t": 38})),
    ] {
        let json = user.json(&format!("eval {line} --params tfhe-rs-small"));
        assert_eq!((&json["result"], &json["error_bound"]), (&expected, &json!(0.0)), "{line}");
    }
}

#[test]
fn a_close_call_widens_the_bound() {
    let user = User::default();
    let [close, far] = ["0.5", "0.9"].map(|y| user.json(&format!("eval x<y x=0.5 y={y} --params small")));
    assert!(close["error_bound"].as_f64().unwrap() >= 1.0 && close["close_calls"][0].is_object(), "{close}");
    assert_within_bound(&far, 1.0, 0.1);
}

#[test]
fn bad_expressions_and_inputs_are_named() {
    let user = User::default();
    for (line, cause) in [
        ("x+*y x=1 y=2", "column 3"),
        ("x+y x=1", "y has no value"),
        ("x x", "has no value"),
        ("x x=1 x=2", "given twice"),
        ("x x=one", "\"one\" is not a number"),
        ("x x=nan", "not a number"),
        ("x x:0..5=6", "its domain, 0..5, does not hold"),
        ("x+y x=1,2 y=1,2,3", "x has 2 values"),
        ("1+x/y x=1 y=0", "column 4: this could overflow"),
        ("x 3=x", "does not start with a name"),
    ] {
        user.fails(&format!("eval {line} --params small"), cause);
    }
    user.fails("eval x x=1.5 --params tfhe-rs-small", "holds integers");
    user.fails("eval x x:u8=256 --params tfhe-rs-small", "does not hold");
    user.fails(&format!("eval {}x x=1 --params small", "(".repeat(50_000)), "deep");
    user.fails("compile sum(x)", "needs --rows");
    user.fails("compile x+y x=3", "compile takes domains");
}

#[test]
fn compile_needs_no_keys_and_its_estimate_grows_with_the_rows() {
    let user = User::default();
    let [one, many] =
        [1, 1_000_000].map(|rows| user.json(&format!("compile x*y x:u8 y:u8 --rows {rows} --board paper")));
    assert!(!user.path(".local/share/torusdrive/keys").exists());
    assert_eq!((&one["params"], &one["key_upload_bytes"]), (&json!("tfhe-rs"), &many["key_upload_bytes"]));
    for field in ["/bootstraps", "/device_seconds", "/energy_joules", "/storage_bytes/inputs"] {
        let [one, many] = [&one, &many].map(|json| json.pointer(field).unwrap().as_f64().unwrap());
        assert!((0.2..=1.001).contains(&(many / one / 1e6)), "{field}: {one} and {many}");
    }
}

#[test]
fn a_compiled_program_runs_as_it_was_estimated() {
    let user = User::default();
    let compiled = user.json("compile abs(x-y)*y -o f.program --params small");
    user.json("encrypt 3 -o x.ct --params small");
    user.json("encrypt -2 -o y.ct --params small");
    let ran = user.json("run f.program x.ct y.ct -o z.ct");
    user.fails("run f.program x.ct y.ct -o ./y.ct", "would overwrite an input");
    user.fails("run f.program x=x.ct y=y.ct:1 -o y.ct", "would overwrite an input");
    user.fails("run f.program x.ct y.ct -o f.program --overwrite", "would overwrite the program");
    let decrypted = user.json("decrypt z.ct");
    assert_eq!(decrypted["error_bound"], compiled["error_bound"]);
    assert_within_bound(&decrypted, -10.0, 20.0);
    assert_eq!(ran["bootstraps"], compiled["bootstraps"]);
    let [ran, estimated] = [ran, compiled].map(|json| json["device_seconds"].as_f64().unwrap());
    assert!((estimated / ran - 1.0).abs() <= 0.05, "{estimated} against {ran}");
}

#[test]
fn integers_of_128_bits_agree_with_rusts() {
    let (user, x, y) = (User::default(), u128::MAX - 12_345, (1u128 << 100) + 77);
    let unsigned = user.json(&format!(
        "eval s=x+y;p=x*y;q=x/y;l=x<y;r=rotate_left(x,67) x:u128={x} y:u128={y} --params tfhe-rs-small"
    ));
    let [sum, product, rotated] =
        [x.wrapping_add(y), x.wrapping_mul(y), x.rotate_left(67)].map(|value| value.to_string());
    assert_eq!(
        unsigned["result"],
        json!({"s": sum, "p": product, "q": (x / y) as u64, "l": 0, "r": rotated})
    );
    let signed = user.json(&format!("eval x-y x:i128={} y:i128=1 --params tfhe-rs-small", i128::MIN));
    assert_eq!(signed["result"], i128::MAX.to_string());
    let widened = user.json(&format!("eval x*x x={} --params tfhe-rs-small", u64::MAX));
    assert_eq!(widened["result"], u128::from(u64::MAX).pow(2).to_string());
    user.json(&format!("encrypt {x} --type u128 --params tfhe-rs-small -o x.ct"));
    assert_eq!(user.text("decrypt x.ct").trim(), x.to_string());
}

#[test]
fn a_fold_takes_one_value_for_all_rows_only_if_it_was_compiled_for_that() {
    let user = User::default();
    let csv: String = (0..100).map(|row| format!("{}\n", row % 16)).collect();
    std::fs::write(user.path("t.csv"), format!("x\n{csv}")).unwrap();
    user.json("encrypt t.csv --params tfhe-rs-small -o t.table");
    user.json("encrypt 11 --params tfhe-rs-small -o k.ct");
    let compile = "compile sum(k+(x>k)) x:0..255 k:0..255 --rows 100 --params tfhe-rs-small -o f.program";
    user.json(compile);
    user.fails("run f.program t.table k.ct -o y.ct", "--single");
    user.json(&format!("{compile} --single k"));
    user.json("run f.program t.table k.ct -o y.ct");
    assert_eq!(user.json("decrypt y.ct")["result"], 1100 + 6 * 4);
}
