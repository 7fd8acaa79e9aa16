//! `torusdrive report`, and what `demo` says of its device time.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use torusdrive_report::Ratio;
use torusdrive_tests::User;

const QUICK: &str = "report --params small --fidelity native --samples 2 --runs runs";
const PAPER_BOARD: &str = include_str!("../../../systemc/boards/paper.toml");

/// A run of a drive that takes just what the paper prints, at 200 MHz and 59.18 W. A `return` takes 5,000 cycles,
/// and a command 10,000 more. `wall` has the milliseconds of each sample.
fn ideal_run(wall: &[u64]) -> Value {
    let samples = |instructions: u64, overhead: u64, bootstraps: u64| -> Value {
        let (cycles, ntt) = (instructions + overhead, 34_406_400 * bootstraps);
        let sample = |milliseconds: &u64| {
            json!({
                "result": 3.0, "wall_nanoseconds": milliseconds * 1_000_000, "command_cycles": cycles,
                "cycles": cycles, "instruction_cycles": instructions, "ntt_cycles": ntt,
                "inverse_ntt_cycles": ntt / 6, "multiply_cycles": 10_000_000 * bootstraps, "decompose_cycles": 0,
                "accumulator_cycles": 0, "key_switch_cycles": 0, "sample_cycles": 0, "transfer_cycles": 0,
                "firmware_cycles": 0, "fitted_cycles": 4_999_200 * bootstraps, "extrapolated_cycles": 0,
                "energy_microjoules": cycles * 5918 / 20_000, "rtl_transforms": 0, "late_commands": 0,
                "late_microseconds": 0,
            })
        };
        wall.iter().map(sample).collect()
    };
    let instruction = |cycles: u64, bootstraps| samples(5_000 + cycles, 10_000, bootstraps);
    json!({
        "format": "torusdrive-run", "version": 1, "name": "ideal", "recorded": "2025-01-01T00:00:00Z",
        "release": "0.1.0",
        "settings": {
            "device": "emu", "drive": "torusdrive", "board": "paper", "board_digest": "00000001",
            "paper_board": true, "clock_hz": 200_000_000, "butterflies": 32, "busy_milliwatts": 59_180,
            "idle_milliwatts": 42_230, "params": "paper", "transport": "vfio-user", "layout": "second half",
            "fidelity": "native", "paced": false, "traced": false, "threads": 2, "simd": "avx2", "guest": false,
            "cpu": "any",
        },
        "register_bytes": {
            "bkntt": 2_097_152_000u64, "ksk": 367_460_352, "compute_on_read": 3204, "compute_on_write": 3204,
        },
        "samples": {
            "return": instruction(0, 0), "bootstrap": instruction(49_992_000, 1), "homadd": instruction(24_800, 0),
            "homsub": instruction(24_800, 0), "homintmult": instruction(19_800, 0),
            "multiply": samples(100_078_000, 378_000, 2),
        },
    })
}

fn with(mut run: Value, changes: &[(&str, Value)]) -> Value {
    for (pointer, value) in changes {
        *run.pointer_mut(pointer).unwrap() = value.clone();
    }
    run
}

fn write(user: &User, name: &str, contents: impl ToString) {
    fs::write(user.path(name), contents.to_string()).unwrap();
}

fn read(user: &User, name: &str) -> String {
    fs::read_to_string(user.path(name)).unwrap()
}

fn show(run: Value) -> Value {
    let user = User::default();
    write(&user, "run.json", run);
    user.json("report --show run.json")
}

fn text(user: &User, line: &str) -> String {
    let ran = user.run_with(&line.split(' ').collect::<Vec<_>>(), &[]);
    assert_eq!(ran.status, 0, "{line}: {ran:?}");
    String::from_utf8(ran.stdout).unwrap()
}

fn row<'a>(report: &'a Value, table: &str, figure: &str) -> &'a Value {
    let rows = report["tables"][table]["rows"].as_array().unwrap();
    rows.iter().find(|row| row["figure"] == figure).unwrap_or_else(|| panic!("{table} has no {figure}"))
}

#[track_caller]
fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    assert!((found.as_f64().unwrap() / expected - 1.0).abs() <= tolerance, "{found} is not {expected}");
}

fn sum(parts: &Value) -> Value {
    json!(parts.as_object().unwrap().values().map(|part| part.as_f64().unwrap()).sum::<f64>())
}

#[test]
fn a_drive_with_the_papers_times_gives_the_papers_tables() {
    let report = show(ideal_run(&[100, 140]));
    for (table, figure, printed, tolerance, origin) in [
        ("table-8", "BKNTT", 2.10e9, 2e-3, "measured"),
        ("table-8", "KSK", 367e6, 2e-3, "measured"),
        ("table-8", "TLWE-CoW", 3.2e3, 2e-3, "measured"),
        ("table-11", "Bootstrap", 249.96e-3, 1e-9, "fitted"),
        ("table-11", "HomSub", 124e-6, 1e-9, "fitted"),
        ("table-12", "FPGA, device time", 0.250, 2e-4, "fitted"),
        ("table-13", "Computing time", 500.39e-3, 1e-9, "fitted"),
        ("table-13", "Total", 502.28e-3, 1e-9, "fitted"),
        ("table-13", "NVMe overhead", 1.89e-3, 1e-9, "fitted"),
        ("table-14", "FPGA alone, idle", 42.23, 1e-9, "quoted"),
        ("table-15", "FPGA alone", 14.80, 6e-4, "fitted"),
        ("table-15", "CPU and FPGA", 19.44, 3e-4, "fitted"),
        ("table-16", "CPU and FPGA", 2_153_316.0, 3e-4, "fitted"),
    ] {
        let row = row(&report, table, figure);
        assert_near(&row["paper"], printed, 1e-12);
        assert_near(&row["ours"], printed, tolerance);
        assert!(row["error_percent"].as_f64().unwrap().abs() <= 100.0 * tolerance, "{row}");
        assert_eq!(row["origin"], origin, "{row}");
    }
    // This drive's HomIntMult takes 99 µs, against 90.
    assert_near(&row(&report, "table-11", "HomIntMult")["error_percent"], 10.0, 1e-9);
    assert_near(&row(&report, "table-12", "This emulator, wall time")["ours"], 0.120, 1e-9);
    assert_near(&row(&report, "table-16", "Apple M1 (corrected)")["paper"], 3.6e6 / (0.086 * 142.91), 1e-5);
    assert_near(&row(&report, "table-17", "HBM")["joules"], 14.7926 * 25.27 / 52.11, 1e-5);
    assert_near(&row(&report, "figure-12", "multiply and add")["seconds"], 0.050, 1e-9);
    assert_near(&row(&report, "origins", "Bootstrap")["measured_on_rtl_percent"], 68.824, 1e-4);
    assert_near(&row(&report, "origins", "Bootstrap")["fitted_percent"], 10.0, 1e-9);
    let notes = report["notes"].to_string();
    assert!(notes.contains("Nothing here has run on an FPGA") && notes.contains("no evidence"), "{notes}");
    assert!(!notes.contains("does not hold"), "{notes}");
}

#[test]
fn other_parameters_or_boards_get_no_error_figure() {
    for (setting, value, has_energy) in [
        ("/settings/params", json!("small"), true),
        ("/settings/paper_board", json!(false), false),
        ("/settings/fidelity", json!("hardware"), true),
    ] {
        let report = show(with(ideal_run(&[1]), &[(setting, value)]));
        assert!(report["notes"][0].as_str().unwrap().contains("does not hold"), "{setting}");
        for table in 11..=16 {
            for row in report["tables"][format!("table-{table}")]["rows"].as_array().unwrap() {
                assert!(row["error_percent"].is_null() && row["origin"] != "fitted", "{setting}: {row}");
            }
        }
        assert_eq!(row(&report, "table-15", "FPGA alone")["ours"].is_number(), has_energy, "{setting}");
        assert_eq!(row(&report, "table-8", "KSK")["error_percent"].is_null(), setting == "/settings/params");
    }
}

#[test]
fn a_real_board_has_measured_figures_and_no_split() {
    let report = show(with(ideal_run(&[1]), &[("/settings/fidelity", json!("hardware"))]));
    assert_eq!(row(&report, "table-11", "Bootstrap")["origin"], "measured");
    assert_eq!(row(&report, "figure-12", "NTT")["origin"], "measured");
    assert!(report["tables"]["origins"].is_null() && row(&report, "table-17", "HBM")["joules"].is_null());
    assert!(!report["notes"].to_string().contains("Nothing here has run on an FPGA"));
}

#[test]
fn a_run_is_saved_listed_and_shown_again() {
    let user = User::default();
    let made = user.json("report --params small --samples 3 -o page.html --export out");
    let name = made["name"].as_str().unwrap();
    assert!(name.starts_with("lockstep-paper-small-vfio-user-"), "{name}");
    assert!(user.path(&format!(".local/share/torusdrive/runs/{name}.json")).is_file());
    for (workload, expected) in [("bootstrap", -3.0), ("homsub", 5.0), ("multiply", -6.0)] {
        assert_eq!(made["samples"][workload].as_array().unwrap().len(), 3);
        assert_near(&made["samples"][workload][2]["result"], expected, 0.3);
    }
    // n = 64 keys of 2·3 × 2 polynomials of 2,048 words; and 64 + 1 words.
    assert_eq!(row(&made, "table-8", "BKNTT")["ours"], 64 * 12 * 2048 * 8);
    assert_eq!(row(&made, "table-8", "TLWE-CoR")["ours"], 260);
    let demo = user.json("demo --params small --via write");
    assert_near(&row(&made, "table-13", "Total")["ours"], demo["device_seconds"].as_f64().unwrap(), 1e-9);

    let page = read(&user, "page.html");
    assert_eq!(page.matches("<svg").count(), 2);
    for outside in ["<script", "<link", "<img", "href=", "src=", "url(", "@import"] {
        assert!(!page.contains(outside), "{outside}");
    }
    assert_eq!(read(&user, &format!("out/{name}-table-11.csv")).lines().count(), 5);
    assert!(read(&user, &format!("out/{name}-figure-12.svg")).contains("key switch"));

    assert_eq!(user.json("report --list")["tables"]["runs"]["rows"][0]["name"], name);
    assert_eq!(user.json(&format!("report --show {name} -o again.html"))["tables"], made["tables"]);
    assert_eq!(read(&user, "again.html"), page);
    user.fails("report --show nothing", "there is no run \"nothing\"");
    user.fails("report --list --fidelity native", "cannot be used with");
}

#[test]
fn only_a_run_of_the_same_settings_takes_anothers_place() {
    let user = User::default();
    write(&user, "slow.toml", PAPER_BOARD.replace("200_000_000", "100_000_000"));
    let [first, again, slow] =
        ["", "", " --board slow.toml"].map(|more| user.json(&format!("{QUICK}{more}")));
    assert!(first["name"] == again["name"] && first["name"] != slow["name"]);
    assert_eq!(user.json("report --list --runs runs")["tables"]["runs"]["rows"].as_array().unwrap().len(), 2);
    // The file still calls its board "paper".
    assert!(row(&slow, "table-15", "FPGA alone")["ours"].is_null());

    user.json(&format!("{QUICK} --name mine"));
    let saved = read(&user, "runs/mine.json");
    user.fails(&format!("{QUICK} --name mine --board slow.toml"), "clock_hz 200000000, not 100000000");
    user.fails(&format!("{QUICK} -o runs/mine.json"), "is not an HTML page");
    user.fails(&format!("{QUICK} -o runs/mine.json --overwrite"), "a saved run");
    user.fails(&format!("{QUICK} --trace runs/mine.json"), "a saved run");
    user.fails(&format!("{QUICK} --board slow.toml -o slow.toml --overwrite"), "the board's file");
    assert_eq!(read(&user, "runs/mine.json"), saved);
    user.json(&format!("{QUICK} --name mine --board slow.toml --replace"));

    let both = user.json(&format!("report --runs runs --compare {} mine", first["name"].as_str().unwrap()));
    assert_eq!(row(&both, "device-time", "Bootstrap")["interval"], "exact");
    assert_near(&row(&both, "device-time", "Bootstrap")["ratio"], 2.0, 0.1);
}

#[test]
fn a_name_cannot_leave_the_folder() {
    let user = User::default();
    for name in ["../x", "/x", "..", "a\\b", "a\nb", "x.json", &"n".repeat(101)] {
        user.fails(&format!("{QUICK} --name {name}"), "cannot name a run");
        write(&user, "run.json", with(ideal_run(&[1]), &[("/name", json!(name))]));
        user.fails("report --show run.json --export out", "cannot name a run");
    }
    assert_eq!(fs::read_dir(user.path("")).unwrap().count(), 1);
}

#[test]
fn names_stay_text_in_html_svg_and_csv() {
    let user = User::default();
    let changes = [
        ("/name", json!("<i>&")),
        ("/settings/board", json!("\"><i>")),
        ("/settings/device", json!("=1+1")),
        ("/settings/cpu", json!(" @a;=b,\"c\"")),
    ];
    write(&user, "odd.json", with(ideal_run(&[1, 2]), &changes));
    write(&user, "plain.json", ideal_run(&[1, 2]));
    user.json("report --show odd.json -o one.html --export out");
    user.json("report --compare plain.json odd.json -o two.html --export out");
    write(&user, "bench.json", with(bench_run("bench", &[("<i>", 1.0)]), &changes));
    user.json("bench --show bench.json -o three.html");
    user.json("bench --compare bench.json bench.json -o four.html");
    for file in [
        "one.html",
        "two.html",
        "three.html",
        "four.html",
        "out/<i>&-figure-12.svg",
        "out/ideal-vs-<i>&-wall-time.svg",
    ] {
        let markup = read(&user, file);
        assert!(!markup.contains("<i>") && markup.contains("&lt;i&gt;"), "{file}");
    }
    let csv = read(&user, "out/<i>&-settings.csv");
    assert!(csv.contains("device,'=1+1\n") && csv.contains("\"' @a;'=b,\"\"c\"\"\"\n"), "{csv}");
    assert!(read(&user, "out/<i>&-table-8.csv").contains(",2100000000,2097152000,-0.1356"));
}

#[test]
fn the_reader_takes_a_bom_and_crlf_and_names_what_is_wrong() {
    let (user, run) = (User::default(), ideal_run(&[7, 8]));
    write(&user, "run.json", format!("\u{feff}{run:#}\n").replace('\n', "\r\n"));
    assert_eq!(user.json("report --show run.json")["samples"], run["samples"]);

    for (pointer, value, cause) in [
        ("/version", json!(3), "format version 3"),
        ("/version", json!("1"), "its version is"),
        ("/format", json!("other"), "its format is not"),
        ("/samples/homadd", json!([]), "samples.homadd has 0 samples"),
        ("/samples/homadd", json!([run["samples"]["homadd"][0]]), "samples.return has 2"),
        ("/samples/homsub/1/wall_nanoseconds", json!(-5), "samples.homsub[1].wall_nanoseconds"),
        ("/samples/homsub/1/wall_nanoseconds", json!(0), "samples.homsub[1]: wall_nanoseconds is 0"),
        ("/samples/return/0/cycles", json!(null), "samples.return[0].cycles"),
        ("/samples/return/0/fitted_cycles", json!(u64::MAX), "fitted_cycles"),
        ("/settings/clock_hz", json!(0), "settings.clock_hz"),
        ("/settings/fidelity", json!("exact"), "settings.fidelity"),
        ("/settings/board", json!("\u{1b}[2J"), "settings.board"),
    ] {
        write(&user, "run.json", with(run.clone(), &[(pointer, value)]));
        user.fails("report --show run.json", cause);
    }
    let whole = run.to_string();
    for (contents, cause) in [
        (whole.replace(":8000000", ":NaN"), "samples.bootstrap[1].wall_nanoseconds"),
        (whole[..whole.len() / 2].to_owned(), "EOF"),
        (whole.clone() + &" ".repeat(16 << 20), "larger than 16 MiB"),
    ] {
        write(&user, "run.json", contents);
        user.fails("report --show run.json", cause);
    }
    assert!(text(&user, "report --list --runs .").contains("run.json: this is not a valid run"));
}

#[test]
fn a_comparison_gives_intervals_and_flags_settings() {
    let user = User::default();
    write(&user, "a.json", ideal_run(&[1, 2, 4]));
    let changes = [("/settings/threads", json!(4)), ("/settings/clock_hz", json!(400_000_000))];
    write(&user, "b.json", with(ideal_run(&[16, 32, 64]), &changes));
    write(&user, "once.json", ideal_run(&[3]));

    // In powers of 2: the means differ by 4, with a standard error of √(2/3), and t(4) = 2.7764.
    let report = user.json("report --compare a.json b.json");
    let wall = row(&report, "wall-time", "Bootstrap");
    for (key, expected) in [("a", 0.002), ("ratio", 16.0), ("low", 3.3243), ("high", 77.009)] {
        assert_near(&wall[key], expected, 1e-4);
    }
    assert_eq!(wall["verdict"], "higher");
    for key in ["ratio", "low", "high"] {
        assert_near(&row(&report, "device-time", "HomAdd")[key], 0.5, 1e-12);
    }
    let differences = json!([
        {"setting": "clock_hz", "a": "200000000", "b": "400000000"},
        {"setting": "threads", "a": "2", "b": "4"},
    ]);
    assert_eq!(report["tables"]["differences"]["rows"], differences);
    let shown = text(&user, "report --compare a.json b.json");
    for words in ["The settings differ: clock_hz, threads", "Welch", "3.324 to 77.01"] {
        assert!(shown.contains(words), "{shown}");
    }

    let same = user.json("report --compare a.json a.json");
    assert_eq!(row(&same, "device-time", "Bootstrap")["verdict"], "the same");
    assert_eq!(row(&same, "wall-time", "Bootstrap")["verdict"], "within the noise");
    let once = user.json("report --compare a.json once.json -o once.html");
    assert_near(&row(&once, "wall-time", "Return")["ratio"], 1.5, 1e-12);
    assert!(row(&once, "wall-time", "Return")["low"].is_null());
}

/// The run of `bench` that has one benchmark for each device time, in seconds.
fn bench_run(name: &str, benchmarks: &[(&str, f64)]) -> Value {
    let mut run = with(ideal_run(&[1]), &[("/version", json!(2)), ("/name", json!(name))]);
    let entry = |&(id, seconds): &(&str, f64)| json!({"id": id, "samples": {"wall": [1, 2], "device": [seconds, seconds]}});
    run["benchmarks"] = benchmarks.iter().map(entry).collect();
    run
}

/// The page that shows one run, or compares two.
fn page_of(runs: &[&Value]) -> String {
    let user = User::default();
    runs.iter().zip(["a.json", "b.json"]).for_each(|(run, file)| write(&user, file, run));
    let form = if runs.len() == 1 { "--show a.json" } else { "--compare a.json b.json" };
    user.json(&format!("report {form} -o page.html"));
    read(&user, "page.html").replace("&quot;", "\"")
}

#[test]
fn a_page_opens_with_its_result_and_a_plot() {
    let paper = ideal_run(&[100, 140]);
    let small = with(paper.clone(), &[("/settings/params", json!("small"))]);
    let faster = with(paper.clone(), &[("/settings/clock_hz", json!(220_000_000))]);
    let vm = bench_run("vm", &[("bootstrap", 0.2), ("homadd", 0.002)]);
    let board = bench_run("board", &[("bootstrap", 0.05), ("homadd", 0.002)]);
    let board = with(board, &[("/settings/fidelity", json!("hardware"))]);
    for (runs, result) in [
        (&[&paper][..], "A bootstrap takes 250 ms of modelled device time, against 250 ms in the paper."),
        (&[&small], "A bootstrap takes 250 ms of modelled device time."),
        (&[&board], "The benchmark \"bootstrap\" takes 50 ms of measured device time."),
        (&[&paper, &paper], "B is exactly as fast as A"),
        (&[&paper, &faster], "B takes 9.1% less time than A: 227 ms of modelled device time against 250 ms."),
        (&[&paper, &ideal_run(&[1])], "B takes 250 ms of modelled device time against 250 ms for A."),
        (
            &[&vm, &board],
            "B takes 0.25 times as long as A: 50 ms of measured device time against 200 ms modelled.",
        ),
        (&[&board, &vm], "B takes 4 times as long as A"),
        (&[&vm, &board], "B's device time is lower in 1 benchmark and the same in 1."),
    ] {
        let page = page_of(runs);
        let places = [result, "<svg", "Caveats and method", "<table"].map(|part| page.find(part));
        assert!(places[0].is_some() && places.is_sorted(), "{result} {places:?}: {page}");
    }
}

#[test]
fn a_page_states_each_caveat_once() {
    let changes = [
        ("/settings/params", json!("small")),
        ("/settings/paper_board", json!(false)),
        ("/samples/bootstrap/0/extrapolated_cycles", json!(1)),
    ];
    let (paper, other) = (ideal_run(&[1, 2]), with(ideal_run(&[1, 2]), &changes));
    let bench = with(bench_run("vm", &[("bootstrap", 0.2)]), &changes);
    let [fpga, energy, clock] = ["run on an FPGA", "valid only for", "clock rate is assumed"];
    for (runs, caveats) in [
        (&[&paper][..], &[fpga, energy, clock, "evidence"][..]),
        (&[&other], &[fpga, energy, clock, "evidence", "extrapolated", "does not hold"]),
        (&[&other, &other], &[fpga, energy, clock, "extrapolated", "Welch"]),
        (&[&bench], &[fpga, clock]),
        (&[&bench, &bench], &[fpga, clock, "Welch"]),
    ] {
        let page = page_of(runs);
        for caveat in caveats {
            assert_eq!(page.matches(caveat).count(), 1, "{caveat}: {page}");
        }
    }
    let mut timed = paper.clone();
    timed["settings"]["vendor_clock"] = json!(true);
    assert!(page_of(&[&timed, &other]).contains("In B, the board's clock rate is assumed"));
}

#[test]
fn intervals_use_the_printed_values_of_students_t() {
    for (freedom, t) in [(1, 12.706), (2, 4.303), (3, 3.182), (9, 2.262), (30, 2.042), (120, 1.980)] {
        // One logarithm of 1 among zeros has a standard error of 1/count, which is also their mean.
        let mut varying = vec![1.0; freedom];
        varying.push(std::f64::consts::E);
        let (_, high) = Ratio::of(&[1.0, 1.0], &varying).unwrap().interval.unwrap();
        assert_near(&json!(high.ln() * varying.len() as f64 - 1.0), t, 3e-4);
    }
    assert_eq!(Ratio::of(&[0.1; 7], &[0.1; 3]).unwrap().interval, Some((1.0, 1.0)));
    for nonsense in [&[][..], &[1.0, 0.0], &[-1.0], &[f64::NAN], &[f64::INFINITY]] {
        assert_eq!(Ratio::of(nonsense, &[1.0, 2.0]), None);
    }
}

#[test]
fn intervals_cover_the_true_ratio_95_times_in_100() {
    let mut random = fastrand::Rng::with_seed(11);
    let mut draw = |count: usize, median: f64, spread: f64| -> Vec<f64> {
        let normal = |_| (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
        (0..count).map(normal).map(|z| median * (spread * z).exp()).collect()
    };
    for (a, b) in [((10, 0.2), (10, 0.2)), ((5, 0.5), (20, 0.05)), ((4, 0.0), (6, 0.3))] {
        let covers = |_: &u32| {
            let ratio = Ratio::of(&draw(a.0, 2.0, a.1), &draw(b.0, 3.0, b.1)).unwrap();
            ratio.interval.is_some_and(|(low, high)| (low..=high).contains(&1.5))
        };
        // 3σ of 4,000 trials is 41.
        let covered = (0..4000).filter(covers).count();
        assert!((3750..=3850).contains(&covered), "{a:?} {b:?}: {covered}");
    }
}

#[test]
fn a_result_explains_its_time_and_says_when_it_is_extrapolated() {
    let user = User::default();
    let demo = user.json("demo --params small");
    let seconds = demo["device_seconds"].as_f64().unwrap();
    assert_near(&sum(&demo["split"]["by_origin"]), seconds, 1e-9);
    assert_near(&sum(&demo["split"]["by_unit"]), seconds, 1e-9);
    assert!(demo["split"]["by_origin"].as_object().unwrap().values().all(|part| part.as_f64() > Some(0.0)));
    assert_near(&demo["energy_joules"], 59.18 * seconds, 1e-3);
    assert!(demo["extrapolated"] == true && demo["energy_valid"] == true && demo["paced"] == false);

    let plain = text(&user, "demo --params small");
    assert!(plain.contains("beyond the paper's board") && !plain.contains("fitted"), "{plain}");
    let explained = text(&user, "demo --params small --explain");
    for words in ["measured on RTL", "fitted", "key switch", "valid only for the paper's board"] {
        assert!(explained.contains(words), "{explained}");
    }
}

#[test]
fn a_paced_emulator_takes_device_time_or_says_that_it_was_late() {
    let user = User::default();
    write(&user, "slow.toml", PAPER_BOARD.replace("200_000_000", "5_000_000"));
    let slow = user.json("demo --params small --fidelity native --pace --board slow.toml");
    assert!(slow["wall_seconds"].as_f64() >= slow["device_seconds"].as_f64(), "{slow}");
    assert!(slow["paced"] == true && slow["energy_valid"] == false, "{slow}");
    // No host simulates the RTL at 200 MHz.
    assert!(text(&user, "demo --params small --fidelity rtl --pace").contains("could not keep"));

    let info = user.json("info --pace --threads 1");
    for (key, value) in [("paced", json!(true)), ("threads", json!(1)), ("idle_watts", json!(42.23))] {
        assert_eq!(info[key], value);
    }
}

#[test]
fn a_trace_or_waves_never_overwrite_the_commands_files() {
    let user = User::default();
    user.json("demo --params small --image drive.img --size 256M --trace trace --waves waves.fst");
    for file in ["trace", "waves.fst"] {
        assert!(fs::metadata(user.path(file)).unwrap().len() > 0, "{file}");
    }
    user.json("encrypt 2 --params small -o x.ct");
    write(&user, "board.toml", PAPER_BOARD);
    symlink("new.img", user.path("link")).unwrap();
    let before = fs::read(user.path("x.ct")).unwrap();
    for (line, what) in [
        ("info --image drive.img --trace ./drive.img", "the drive's image"),
        ("info --waves drive.img", "a drive's image"),
        ("demo --params small --image new.img --waves link", "the drive's image"),
        ("vm --image new.img --trace new.img", "the drive's image"),
        ("vm --disk board.toml --trace board.toml", "the guest's disk"),
        ("info --board board.toml --trace board.toml", "the board's file"),
        ("info --trace same --waves same", "the trace"),
        ("run multiply x.ct x.ct -o z.ct --trace x.ct", "a ciphertext"),
        ("run multiply x.ct x.ct -o z.ct --waves z.ct", "the result"),
        ("blob put board.toml --image drive.img --trace board.toml", "the file to store"),
    ] {
        user.fails(line, &format!("would overwrite {what}"));
    }
    assert!(fs::read(user.path("x.ct")).unwrap() == before && read(&user, "board.toml") == PAPER_BOARD);
    assert!(!user.path("new.img").exists());
    user.fails("info --device vfio-user:socket --pace", "--pace sets up a new emulator");
}

#[test]
fn peers_stand_beside_a_board_with_their_kinds_cycles_and_origins() {
    let user = User::default();
    let report = user.json("report --peers --board paper --params tfhe-rs-small -o peers.html --export out");
    let rows = |id: &str| report["tables"][id]["rows"].as_array().unwrap();
    let number = |row: &Value, key: &str| row[key].as_f64().unwrap();

    let hpu = &rows("bootstrap")[0];
    assert_eq!((&hpu["kind"], &hpu["cycles"]), (&json!("throughput"), &json!(28_240)));
    assert_eq!(hpu["origin"], "quoted, measured on hardware");
    // A latency is never divided by a throughput.
    assert!(rows("bootstrap").iter().all(|row| row["kind"] == "throughput" || row["ratio"].is_null()));
    assert!((number(&rows("multiply")[1], "ratio") - 262.0 / 121.0).abs() < 1e-9);

    for (id, count) in [("bootstrap", 1024.0), ("add", 1.0), ("compare", 1.0), ("multiply", 1.0)] {
        let ours = rows(id).last().unwrap();
        assert_eq!(ours["origin"], "fitted, at an assumed clock");
        assert!(
            (number(ours, "seconds") * 200e6 * count - number(ours, "compute_cycles")).abs() < 1.0,
            "{id}"
        );
        // Each of a bootstrap's 16 CMuxes transforms two polynomials there and back.
        assert_eq!(number(ours, "transforms"), number(ours, "bootstraps") * 16.0 * 4.0, "{id}");
        assert!(ours["ratio"].is_null(), "{id} has other parameters than its peers");
        assert!(read(&user, &format!("out/peers-{id}.svg")).contains("at an assumed clock"));
    }
    assert_eq!(rows("bootstrap").last().unwrap()["bootstraps"], 1024);
    assert!(read(&user, "peers.html").contains("Alveo V80"));
}

#[test]
fn a_board_that_does_not_take_the_peers_parameters_gets_a_note() {
    let user = User::default();
    let table = &user.json("report --peers --board paper --params fhew-small")["tables"]["paper-bootstrap"];
    assert_eq!(table["rows"].as_array().unwrap().len(), 1);
    assert!(table["notes"].to_string().contains("does not take the parameters fhew-small"), "{table}");
}
