//! Tables as people save them give the clean file's numbers, or a message.

use torusdrive_table::*;

const CLEAN: &str = "größe,y,name\n1.5,-20,a b\n?,3,c\n1234.25,4000,d\n";
const VALUES: &str = "1.5 1234.25 | -20 4000 | 1 dropped";

/// Options as a command line has them.
fn options(words: &str) -> Options {
    let (mut options, mut words) = (Options::default(), words.split_whitespace());
    while let Some(word) = words.next() {
        let mut value = || words.next().unwrap();
        match word {
            "--header" | "--no-header" => options.header = Some(word == "--header"),
            "--encoding" => options.encoding = value().parse().unwrap(),
            "--skip-lines" => options.skip = value().parse().unwrap(),
            "--keep-lines" => options.keep = value().parse().unwrap(),
            "--decimal-mark" => options.decimal_mark = Some(value().parse().unwrap()),
            _ => panic!("there is no option {word}"),
        }
    }
    options
}

fn select(bytes: impl AsRef<[u8]>, columns: &[&str], words: &str) -> Result<Selection, String> {
    let table = Table::from_bytes("t", bytes.as_ref().to_vec(), &options(words));
    table.and_then(|table| table.select(columns)).map_err(|error| error.to_string())
}

fn read_with(bytes: impl AsRef<[u8]>, columns: &[&str], words: &str) -> Result<String, String> {
    let chosen = select(bytes, columns, words)?;
    let show =
        |column: &Vec<Decimal>| column.iter().map(|value| format!("{value} ")).collect::<String>() + "| ";
    Ok(format!("{}{} dropped", chosen.columns.iter().map(show).collect::<String>(), chosen.dropped))
}

fn read(bytes: impl AsRef<[u8]>, columns: &[&str]) -> Result<String, String> {
    read_with(bytes, columns, "")
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

fn unused(chosen: &Selection) -> String {
    let parts: Vec<_> =
        chosen.usage.unused.iter().map(|(why, lines)| format!("{} {lines}", why.key())).collect();
    parts.join("; ")
}

#[track_caller]
fn assert_slope(bytes: impl AsRef<[u8]>, columns: [&str; 2], words: &str, expected: f64) -> Selection {
    let chosen = select(bytes, &columns, words).unwrap();
    let points = || chosen.columns[0].iter().zip(&chosen.columns[1]).map(|(x, y)| (x.to_f64(), y.to_f64()));
    let steps = || points().flat_map(|a| points().map(move |b| (a.0 - b.0, a.1 - b.1)));
    let slope = steps().map(|(x, y)| x * y).sum::<f64>() / steps().map(|(x, _)| x * x).sum::<f64>();
    assert!((slope / expected - 1.0).abs() < 1e-6, "the slope is {slope}, not {expected}");
    chosen
}

#[track_caller]
fn assert_asks(bytes: impl AsRef<[u8]>, columns: &[&str], words: &str, line: usize, remedy: &str) {
    let error = read_with(bytes, columns, words).unwrap_err();
    assert!(error.starts_with(&format!("t, line {line}: ")) && error.contains(remedy), "{error}");
}

#[test]
fn line_ends_and_encodings_with_a_mark_do_not_matter() {
    let marked = format!("\u{feff}{CLEAN}");
    let ends = ["\r\n", "\r", "\r\r\n", "\n\n \n,,\n"].map(|end| CLEAN.replace('\n', end).into_bytes());
    for bytes in ends {
        assert_eq!(read(&bytes, &["GRÖßE", "y"]).as_deref(), Ok(VALUES), "{bytes:?}");
    }
    for bytes in [utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes), marked.into_bytes()] {
        for words in ["", "--encoding windows-1251"] {
            assert_eq!(read_with(&bytes, &["GRÖßE", "y"], words).as_deref(), Ok(VALUES), "{bytes:?}");
        }
    }
}

#[test]
fn any_other_encoding_must_be_named() {
    let cyrillic = b"\xe2\xe5\xf1,\xf6\xe5\xed\xe0\n1,10\n2,20\n3,30\n4,41\n";
    assert_asks(cyrillic, &["вес", "цена"], "", 1, "--encoding");
    assert_slope(cyrillic, ["вес", "цена"], "--encoding cp1251", 10.3);
    let mixed = ["Größe,Preis,ort\r1,10,a\r2,20,b\r3,30,c\r4,41,K".as_bytes(), b"\xf6ln\r"].concat();
    assert_asks(&mixed, &["Größe", "Preis"], "", 5, "--encoding");
    let unmarked = utf16("x,y\n1,2\n3,8\n", u16::to_le_bytes);
    assert_asks(&unmarked, &["1"], "", 1, "--encoding");
    assert_slope(&unmarked, ["x", "y"], "--encoding utf-16le", 3.0);
    let error = decode_text("t", mixed).unwrap_err().to_string();
    assert!(error.contains("line 5") && !error.contains("--encoding"), "{error}");
}

#[test]
fn a_mark_that_could_stand_between_thousands_is_never_guessed() {
    let german =
        utf16("\u{feff}Menge\tPreis\r\n1\t950\r\n2\t1.900\r\n3\t2.850\r\n4\t3.800\r\n", u16::to_le_bytes);
    assert_asks(&german, &["1", "2"], "", 3, "--decimal-mark comma");
    assert_slope(&german, ["1", "2"], "--decimal-mark comma", 950.0);
    for text in [
        "x\ty\n1\t1.925\n",
        "x y\n1 1.925\n",
        "x,y\n2,1.925\n1,950\n",
        "x,y\n0.5,1.900\n1,95\n",
        "x;y\n0,5;1,900\n1;950\n",
    ] {
        assert_asks(text, &["y"], "", 2, "--decimal-mark point");
    }
    for (text, words, expected) in [
        ("x,y\n1,1.925\n2,3\n", "", "1.925 3 | 0 dropped"),
        ("x\ty\n0.5\t1.925\n", "", "1.925 | 0 dropped"),
        ("x\ty\n0.5\t1,900\n1\t950\n", "", "1900 950 | 0 dropped"),
        ("x\ty\n1\t1.925\n", "--decimal-mark point", "1.925 | 0 dropped"),
        ("1 234,5\n2 345,6\n", "--decimal-mark point", "5 6 | 0 dropped"),
        ("1 234,5\n2 345,6\n", "--decimal-mark comma", "234.5 345.6 | 0 dropped"),
        ("1,\"2,5\"\n3,4\n", "--decimal-mark comma", "2.5 4 | 0 dropped"),
    ] {
        assert_eq!(read_with(text, &["2"], words).as_deref(), Ok(expected), "{text}");
    }
    assert_eq!(read_with("1,5\n2,25\n", &["1"], "--decimal-mark comma").unwrap(), "1.5 2.25 | 0 dropped");
    assert_asks("x;y\n1;2.5\n", &["y"], "--decimal-mark comma", 2, "not a number with this --decimal-mark");
}

#[test]
fn a_row_that_sums_others_is_refused_wherever_it_stands_and_whatever_it_is_called() {
    let rows = ["a,1,10\n", "b,2,20\n", "c,3,30\n", "d,4,41\n"];
    for total in ["Totale,10,101\n", "Total,10,101\n", "合計,2.5,101\n"] {
        for at in 0..=rows.len() {
            let (text, line) =
                (format!("item,x,y\n{}{total}{}", rows[..at].concat(), rows[at..].concat()), at + 2);
            assert_asks(&text, &["x", "y"], "", line, &format!("--skip-lines {line} "));
            let chosen = assert_slope(&text, ["x", "y"], &format!("--skip-lines {line}"), 10.3);
            assert_eq!(unused(&chosen), format!("skipped {line}"));
            assert_eq!(select(&text, &["x", "y"], &format!("--keep-lines {line}")).unwrap().lines.len(), 5);
        }
    }
    assert_asks("x,y\n1,10\n2,20\n4,30\n7,60\n", &["x", "y"], "", 5, "--keep-lines 5");
    assert_asks("k,x,y\na,1,10\nb,,20\nc,3,30\nd,5,1\nΣ,9,61\n", &["x", "y"], "", 6, "total");
    assert_asks("k,x\na,10.33\nb,20.33\nc,30.33\nalle,61.00\n", &["x"], "", 5, "total");
    assert_asks("k,x\na,5\nb,7\nc,9\nNord,21\nd,8\ne,9\nf,10\nSüd,27\n", &["x"], "", 5, "--skip-lines 5,9 ");
    for data in ["x,y\n1,5\n2,3\n3,8\n6,1\n", "x,y\n1,1\n2,2\n3,3\n", "x,y\n1,0\n-1,0\n2,0\n-2,0\n0,0\n"] {
        assert!(read(data, &["x", "y"]).is_ok(), "{data}");
    }
}

#[test]
fn a_line_that_starts_with_a_hash_is_a_row_if_it_has_a_rows_shape() {
    let text = "# stock,1,2\nitem,x,y\na,1,10\n# of bolts,2,99\nc,3,30\n# a remark\nd,4,41\n";
    let chosen = assert_slope(text, ["x", "y"], "", 2.4);
    assert_eq!((chosen.usage.hash_rows.named(), unused(&chosen)), ("line 4".into(), "comment 1,6".into()));
    assert_asks("k,n\na,1\n# exported, 2020\n", &["n"], "", 3, "--skip-lines 3 or --keep-lines 3");
    assert_asks("# year,2020\na,1\n", &["2"], "", 1, "comment or a row");
    assert_eq!(unused(&select("k,n\n1,1\n#2,5\n3,7\n", &["n"], "").unwrap()), "comment 3");
    assert_eq!(read_with("k,n\n1,1\n#2,5\n3,7\n", &["n"], "--keep-lines 3").unwrap(), "1 5 7 | 0 dropped");
}

#[test]
fn rows_of_text_below_the_header_are_neither_lost_nor_taken_as_the_header() {
    let text = "site,dose,lead\nA,ND,ND\nB,ND,ND\nC,ND,ND\nD,1,4\nE,2,9\nF,4,7\nG,5,12\n";
    assert_asks(text, &["dose", "lead"], "", 2, "--skip-lines 2");
    assert_eq!(unused(&assert_slope(text, ["dose", "lead"], "--skip-lines 2-4", 1.4)), "skipped 2-4");
    let text = "name,score\nAda,absent\nBo,4\nCy,9\nDi,7\n";
    assert_asks(text, &["2"], "", 1, "--header");
    assert_asks(text, &["2"], "--header", 2, "--skip-lines 2");
    assert_eq!(select(text, &["2"], "--skip-lines 2").unwrap().names, ["score"]);
    for text in
        ["score\nabsent\n4\n", ",a,b\nAda,absent,ill\nBo,4,5\n", "Ada,absent,5\nBo,absent,ill\nCy,1,2\n"]
    {
        assert_asks(text, &["1"], "", 1, "could be the header");
    }
    assert_asks("score\nabsent\n4\n", &["score"], "", 2, "--skip-lines 2");
    assert_eq!(read("Ada,\nBo,4\n", &["2"]).unwrap(), "4 | 1 dropped");
}

#[test]
fn numbers_can_be_names() {
    let text = "0,1\n5,10\n6,20\n7,30\n8,41\n";
    let usage = select(text, &["1", "2"], "").unwrap().usage;
    assert_eq!((usage.header.count(), usage.first_row), (0, 1));
    assert_eq!(assert_slope(text, ["1", "2"], "--header", 10.3).usage.header.named(), "line 1");
    assert_slope(text, ["0", "1"], "--header", 10.3);
    assert_asks(",0,1\n0,5,10\n1,6,20\n", &["2", "3"], "", 1, "--header or --no-header");
    assert_eq!(read_with("0,1,2\n5,6,7\n", &["3"], "--no-header").unwrap(), "2 7 | 0 dropped");
    assert_asks("0,1,3\n5,6\n7,8\n", &["1"], "--header", 1, "3 cells");
    assert!(read_with("1,2\n", &["2"], "--header").unwrap_err().contains("no row below the header"));

    let text = "dose,3,2,1\n1,10,5,7\n2,20,5,9\n3,30,6,2\n";
    assert_asks(text, &["dose", "3"], "", 1, "column3 for the first, or name=3");
    assert_slope(text, ["dose", "name=3"], "", 10.0);
    assert_slope(text, ["dose", "column3"], "", 0.5);
}

#[test]
fn the_row_names_that_r_writes_are_no_column() {
    let text = "\"dose\" \"gain\"\n\"1\" 10 7\n\"2\" 20 12\n\"3\" 40 19\n\"4\" 80 41\n";
    for text in [text.to_owned(), text.replace(' ', "\t"), text.replace(' ', ",")] {
        assert_slope(&text, ["dose", "gain"], "", 0.4826087);
        assert_slope(&text, ["1", "2"], "", 0.4826087);
        assert_asks(text.replace('"', ""), &["1", "2"], "", 1, "--skip-lines 1");
    }
}

#[test]
fn a_sign_may_stand_apart_from_its_digits() {
    let text = "district;people;change\nA;1 675;-  23\nB;2 100;  40\nC;950;-   5\nD;3 020;  12\n";
    assert_slope(text, ["people", "change"], "", 0.01360006);
}

#[test]
fn each_line_that_is_not_used_is_named_with_its_reason() {
    let text =
        "Trial\n\nx,y,z\n(m),(s),\n1,2,a\n,3,\"b\nc\"\n# no\n4,5,d\n6,7,\"e\nf\"\n,,\n8,9,g\nThe end\n";
    let mut chosen = select(text, &["x", "y"], "--skip-lines 13").unwrap();
    chosen.truncate(2);
    assert_eq!(
        (chosen.usage.header.to_string(), &chosen.lines[..], chosen.dropped),
        ("3".into(), &[5, 9][..], 1)
    );
    assert_eq!(
        unused(&chosen),
        "missing 6-7; skipped 13; title 1; units 4; comment 8; footnote 14; blank 2,12; spare 10-11"
    );
    assert!(read_with(text, &["x"], "--skip-lines 15").unwrap_err().contains("the last line is 14"));
    let gaps = "a,b\n1,10\n,20\n3,\n4,40\n";
    assert_eq!(
        ["a", "b"].map(|name| unused(&select(gaps, &[name], "").unwrap())),
        ["missing 3", "missing 4"]
    );
    assert_eq!(unused(&select("a\n1\n\n3\n\n", &["a"], "").unwrap()), "missing 3; blank 5");
}

#[test]
fn line_numbers_are_merged_and_checked() {
    let lines: Lines = "9,2-4,1,3".parse().unwrap();
    assert_eq!((lines.named(), lines.count()), ("lines 1-4,9".into(), 5));
    assert!(["", "0", "3-2", "1,", "x"].iter().all(|text| text.parse::<Lines>().is_err()));
    assert!((1..=25).map(|n| 2 * n..=2 * n).collect::<Lines>().to_string().ends_with(",40 and 5 more"));
}

#[test]
fn random_tables_give_their_numbers_and_account_for_each_line_once() {
    for seed in 0..2000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (separator, mark) =
            [(",", "."), (";", ","), ("\t", "."), ("\t", ","), ("  ", ".")][random.usize(..5)];
        let (mut lines, mut values, mut reasons) = (Vec::new(), [Vec::new(), Vec::new()], Vec::new());
        let mut add = |line: String, reason: Option<Unused>| {
            lines.push(line);
            reasons.extend(reason.map(|reason| (lines.len(), reason)));
        };
        if random.bool() {
            add("Measurements".into(), Some(Unused::Title));
        }
        let has_header = random.bool();
        if has_header {
            add(["item", "x", "y"].join(separator), None);
        }
        for row in 0..random.usize(3..12) {
            let pair = [(); 2].map(|()| Decimal::new(random.i128(-999_999..999_999) * 10 + 1, 2));
            let [x, y] = pair.map(|value| value.to_string().replace('.', mark));
            match if row < 2 { 9 } else { random.u8(..10) } {
                0 => add(String::new(), Some(Unused::Blank)),
                1 => add("# checked".into(), Some(Unused::Comment)),
                2 => add(["a", "NA", &y].join(separator), Some(Unused::Missing)),
                3 => add(["a", "broken", &y, "5"].join(separator), Some(Unused::Skipped)),
                kind => {
                    add([if kind == 4 { "#7" } else { "b" }, &x, &y].join(separator), None);
                    values.iter_mut().zip(pair).for_each(|(column, value)| column.push(value));
                }
            }
        }
        if random.bool() {
            add("Unaudited".into(), Some(Unused::Footnote));
        }
        let end = ["\n", "\r\n", "\r"][random.usize(..3)];
        let text = lines.join(end) + end;
        let skip =
            reasons.iter().filter(|(_, reason)| *reason == Unused::Skipped).map(|&(line, _)| line..=line);
        let options = Options { skip: skip.collect(), ..Options::default() };
        let chosen =
            Table::from_bytes("t", text.clone().into(), &options).and_then(|table| table.select(&["2", "3"]));
        let chosen = chosen.unwrap_or_else(|error| panic!("seed {seed}: {error}: {text:?}"));
        let mut found = Vec::new();
        for (&reason, lines) in &chosen.usage.unused {
            found.extend(lines.ranges().iter().cloned().flatten().map(|line| (line, reason)));
        }
        found.sort();
        assert_eq!((&chosen.columns[..], &found), (&values[..], &reasons), "seed {seed}: {text:?}");
        assert_eq!(chosen.usage.header.count(), usize::from(has_header), "seed {seed}: {text:?}");
    }
}

#[test]
fn forms_with_a_header_give_the_clean_result_by_name_and_by_number() {
    for text in [
        "x;y;name\n1,5;-20;a, b\nNA;3;c, e\n1.234,25;4.000;d, f",
        "sep=|\nx|y\n1.5|−20\n|3\n1234.25|4e3\n",
        "x\ty\tname\n1,5\t-20\ta 1 2\n\t3\tc 1 2\n1\u{a0}234,25\t4 000\td 1 2\n",
        " X , Y , name\n 1.50 , -20. , \"a, \"\"b\"\"\nc\"\nnull,3,c\n\"1,234.25\",\"4,000\",d\n",
        "x y\n  1.5   -20\n NaN 3\n# a \"remark\n1234.25\t+4000\n",
        "x   y\n--- ---\n1,5 -20\n? 3\n1234,25 4000\n",
        "x\t\ty\n1.5\t\t-20\n?\t\t3\n1234.25\t4000\n",
        "# made by a script\n# x y\n1.5 -20\nnan 3\n1234.25 4000\n",
        "Cars of 1970 to 1982\nRows:,3\nSource:,a survey\n\nx,y\n1.5,-20\n#N/A,3\n1234.25,4000\n\nFrom a survey\n",
        "x,y,z\n$,-,\n1.5,-20,a\n?,3,b\n1234.25,4000,c\n",
        "x y name\n1.5 -20 ford torino 500\n? 3 vw\n1234.25 4000 \"a b\" c\n",
        "Title,,\nx,y,z\n?,3,\n1.5,-20,\n1234.25,4000,\n",
        "```\nx,y\n1.5,-20,\n,3,\n1234.25,4000,\n```\n",
    ] {
        assert_eq!(read(text, &["x", "Y"]).as_deref(), Ok(VALUES), "{text}");
        assert_eq!(read(text, &["1", "2"]).as_deref(), Ok(VALUES), "{text}");
    }
}

#[test]
fn a_name_settles_which_of_several_lines_is_the_header() {
    for (text, line) in [
        ("x,y\nkg,m\n1.5,-20\n?,3\n1234.25,4000\n", 1),
        ("x,y\nkg,kg\n1.5,-20\n?,3\n1234.25,4000\n", 1),
        ("Cars, 1970 to 1982\n\nx,y\n1.5,-20\n?,3\n1234.25,4000\n", 1),
        ("My data\nx y\n(m) (kg)\n1.5 -20\n? 3\n1234.25 4000\n", 1),
        ("Title,,\nsize,,other\nx,y,z\n?,3,\n1.5,-20,\n1234.25,4000,\n", 2),
    ] {
        assert_eq!(read(text, &["x", "Y"]).as_deref(), Ok(VALUES), "{text}");
        assert_asks(text, &["1", "2"], "", line, "--header");
    }
}

#[test]
fn forms_without_a_header_keep_their_first_row() {
    for text in [
        "1.5   -20  1\t\"a b\"\n?   3  1\t\"c\"\n1234.25   4000.  2\t\"d 'e'\"\n",
        "?,?\n1.5,-20\n1234.25,4000\n",
        "1,5;-20\n;3\n1234,25;4000\n",
        "1,5 -20,0\n? 3,0\n1234,25 4000,0\n",
        "A title\n\n1.5, -20\n?, 3\n1234.25, 4000\n",
    ] {
        assert_eq!(read(text, &["1", "column2"]).as_deref(), Ok(VALUES), "{text}");
    }
}

#[test]
fn lines_that_look_like_something_else_are_still_read() {
    for (text, column, expected) in [
        ("Preis netto\n1,5\n2,25\n", "preis_netto", "1.5 2.25 | 0 dropped"),
        ("1,5\n2,25\n", "2", "5 25 | 0 dropped"),
        (",529\n-1,2\n", "2", "529 2 | 0 dropped"),
        ("\t1\ta b\n2\t3\tc d\n", "2", "1 3 | 0 dropped"),
        ("89,1 5,93\n70,97 183,02\n", "2", "5.93 183.02 | 0 dropped"),
        ("a b\n-6 -7,59\n-4 491,7\n", "b", "-7.59 491.7 | 0 dropped"),
        ("a,b\nNA,x\n,y\n1,z\n", "a", "1 | 2 dropped"),
        ("NA,x\n1,z\n", "1", "1 | 1 dropped"),
        ("7\n", "1", "7 | 0 dropped"),
        ("land,2019,2020\na,1,2\nb,3,4\n", "2020", "2 4 | 0 dropped"),
        ("tag,n\n#a,1\nb,2\n#c,3\n# no\n", "n", "1 2 3 | 0 dropped"),
        ("#a,1\nb,2\n", "2", "1 2 | 0 dropped"),
        ("#,n\n1,5\n2,6\n", "n", "5 6 | 0 dropped"),
        ("grade,n\naverage,1\ngood,2\naverage,3\n", "n", "1 2 3 | 0 dropped"),
        ("GRÖSSE,n\n1,2\n", "Größe", "1 | 0 dropped"),
        ("a,A\n1,2\n", "A", "2 | 0 dropped"),
    ] {
        assert_eq!(read(text, &[column]).as_deref(), Ok(expected), "{text}");
    }
}

#[test]
fn what_is_wrong_or_ambiguous_is_named_with_its_line() {
    for (text, column, message) in [
        ("", "1", "t: this file is empty"),
        ("x,y\n", "x", "no row has a number"),
        ("PK\x03\x04\x14\0\x06", "1", "save it as CSV"),
        ("x,y\n1,2\n", "z", "no column \"z\": line 1 names \"x\", \"y\""),
        ("1,2\n", "0", "line 1 is read as a row, unless --header"),
        ("x,x\n1,2\n", "x", "columns 1 and 2 are both"),
        ("x,y\n?,2\n", "x", "all 1 rows have a missing value in x"),
        ("x,y\nabout 5,2\n3,4\n5,6\n", "x", "line 2: column \"x\" has \"about 5\", which is not a number"),
        ("x,y\n1,2\n#DIV/0!,4\n", "x", "line 3: column \"x\" has \"#DIV/0!\""),
        ("x,y\n1,\"a\nb\"\ninf,c\n", "x", "line 4"),
        ("x,y\n1e99,1\n", "x", "over 38 digits"),
        ("abc,2\n3,4\n5,6\n", "2", "line 1: this line could be the header or a row"),
        ("about 1,2\n3,4\n5,6\n", "2", "line 1: this line could be"),
        ("dose\n<5\n1\n2\n", "dose", "line 2: column \"dose\" has \"<5\""),
        ("x,y\n$5,$6\n3,4\n", "1", "line 2: column \"x\" has \"$5\""),
        ("1 234,5\n2 345,6\n", "1", "line 1: commas or blanks"),
        ("1 2 a b\n3 4 c\nd 5 e\n", "2", "line 3: the other rows have 2 numbers"),
        ("inf\n3\n4\n", "1", "line 1"),
        ("land,2019,2020\na,1,2\nb,3,4\n", "2", "line 1: this line could be"),
        ("x;y\n1,234;5\n", "x", "could be 1234 or 1.234"),
        ("x;y\n1.234;5\n", "x", "could be 1.234 or 1234"),
        ("x\ty\n1.234\t5,5\n", "x", "could be"),
        ("x,y\n1,2\n3,4\n5,5,6\n", "x", "line 4: this row has 3 cells"),
        ("1 2\n3 4 5\n6 7 8\n", "1", "line 1: this row has 2 cells"),
        ("x,y\n1,2\nmore\n3,4\n", "x", "line 3"),
        ("x,y\n1,a\n2,\"b\n3,c\n", "x", "line 3: a quote is never closed"),
        ("x,y\n1,a\n2,\"b\n3,\"c\"\n", "x", "line 3: a quote is not closed"),
        ("name,n\na,1\nb,2\nTotal:,3\n", "n", "line 4: this row looks like a total"),
    ] {
        let error = read(text, &[column]).expect_err(text);
        assert!(error.contains(message), "{text}: {error}");
    }
    assert!(read("1,".repeat(20_000), &["1"]).unwrap_err().contains("over 16384 cells"));
}

#[test]
fn decimals_are_exact() {
    let text = "x\n0.1\n-12.3400\n1.5e-3\n18446744073709551615\n-0.0\n2.5E+3\n";
    let chosen = select(text, &["x"], "").unwrap();
    let values = &chosen.columns[0];
    assert_eq!(chosen.lines, [2, 3, 4, 5, 6, 7]);
    assert!(values.iter().map(|value| value.places()).eq([1, 2, 4, 0, 0, 0]));
    assert!(values.iter().map(|value| value.to_f64()).eq([
        0.1,
        -12.34,
        0.0015,
        u64::MAX as f64,
        0.0,
        2500.0
    ]));
    assert_eq!([1, 2, 3, 60].map(|places| values[1].scaled(places)), [None, Some(-1234), Some(-12340), None]);
    assert_eq!(values[3].scaled(0), Some(u64::MAX.into()));
    assert_eq!(Decimal::new(-50, 3).to_string(), "-0.05");
}

#[test]
fn written_text_stays_text_and_reads_back() {
    let mut bytes = Vec::new();
    write_csv(&mut bytes, &["=1+1", "2020", "a,b"], [["-1.5", "2", "@x"], ["3", "4", "-y"]]).unwrap();
    assert_eq!(String::from_utf8_lossy(&bytes), "'=1+1,'2020,\"a,b\"\n-1.5,2,'@x\n3,4,'-y\n");
    assert_eq!(read(bytes, &["=1+1", "2020"]).as_deref(), Ok("-1.5 3 | 2 4 | 0 dropped"));
}

#[test]
fn texts_come_back_from_a_file_of_ours_as_they_were() {
    let (mut random, file) = (fastrand::Rng::with_seed(7), tempfile::NamedTempFile::new().unwrap());
    let mut text = || {
        String::from_iter(
            (0..random.usize(..6))
                .map(|_| random.choice("'\"=-@#;,\t\n a1".chars().collect::<Vec<_>>()).unwrap()),
        )
    };
    // The reader drops the blanks around a cell.
    let texts: Vec<_> = (0..2000).map(|_| text().trim().to_owned()).collect();
    write_csv(file.as_file(), &["text", "more"], texts.iter().map(|text| [text, "x"])).unwrap();
    assert_eq!(Table::read_named(file.path(), &Options::default(), &["text"], &[0]).unwrap().texts[0], texts);
}
