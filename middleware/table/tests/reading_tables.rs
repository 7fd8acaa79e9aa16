//! Tables as people save them give the clean file's numbers, or a message.

use torusdrive_table::*;

const CLEAN: &str = "größe,y,name\n1.5,-20,a b\n?,3,c\n1234.25,4000,d\n";
const VALUES: &str = "1.5 1234.25 | -20 4000 | 1 dropped";

fn read(bytes: impl AsRef<[u8]>, columns: &[&str]) -> Result<String, String> {
    let table = Table::from_bytes("t", bytes.as_ref().to_vec());
    let chosen = table.and_then(|table| table.select(columns)).map_err(|error| error.to_string())?;
    let show =
        |column: &Vec<Decimal>| column.iter().map(|value| format!("{value} ")).collect::<String>() + "| ";
    Ok(format!("{}{} dropped", chosen.columns.iter().map(show).collect::<String>(), chosen.dropped))
}

#[test]
fn encodings_and_line_ends_do_not_matter() {
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    let marked = format!("\u{feff}{CLEAN}");
    let ends = ["\r\n", "\r", "\r\r\n", "\n\n \n,,\n"].map(|end| CLEAN.replace('\n', end).into_bytes());
    let encodings = [
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(CLEAN, u16::to_le_bytes),
        CLEAN.chars().map(|c| c as u8).collect(),
        marked.into_bytes(),
    ];
    for bytes in ends.iter().chain(&encodings) {
        assert_eq!(read(bytes, &["GRÖßE", "y"]).as_deref(), Ok(VALUES), "{bytes:?}");
    }
    assert_eq!(decode_text("t", b"\x80\x96\x9f\xe9".to_vec()).unwrap(), "€–Ÿé");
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
        "Cars, 1970 to 1982\nRows:,3\nSource:,a survey\n\nx,y\n1.5,-20\n#N/A,3\n1234.25,4000\n\nFrom a survey\n",
        "x,y\nkg,m\n1.5,-20\n?,3\n1234.25,4000\n",
        "x,y\nkg,kg\n1.5,-20\n?,3\n1234.25,4000\n",
        "x,y,z\n$,-,\n1.5,-20,a\n?,3,b\n1234.25,4000,c\n",
        "x y name\n1.5 -20 ford torino 500\n? 3 vw\n1234.25 4000 \"a b\" c\n",
        "My data\nx y\n(m) (kg)\n1.5 -20\n? 3\n1234.25 4000\n",
        "Title,,\nsize,,other\nx,y,z\n?,3,\n1.5,-20,\n1234.25,4000,\n",
        "```\nx,y\n1.5,-20,\n,3,\n1234.25,4000,\n```\n",
    ] {
        assert_eq!(read(text, &["x", "Y"]).as_deref(), Ok(VALUES), "{text}");
        assert_eq!(read(text, &["1", "2"]).as_deref(), Ok(VALUES), "{text}");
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
        ("x\ty\n1.234\t1\n", "x", "1.234 | 0 dropped"),
        ("land,2019,2020\na,1,2\nb,3,4\n", "2020", "2 4 | 0 dropped"),
        ("tag,n\n#a,1\nb,2\n#c,3\n# no,9\n", "n", "1 2 3 | 0 dropped"),
        ("#a,1\nb,2\n", "2", "1 2 | 0 dropped"),
        ("#,n\n1,5\n2,6\n", "n", "5 6 | 0 dropped"),
        ("grade,n\naverage,1\ngood,2\naverage,3\n", "n", "1 2 3 | 0 dropped"),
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
        ("PK\x03\x04", "1", "not a text file"),
        ("x,y\n1,2\n", "z", "no column \"z\": line 1 names \"x\", \"y\""),
        ("1,2\n", "0", "no header; a number from 1 to 2"),
        ("x,x\n1,2\n", "x", "columns 1 and 2 are both"),
        ("x,y\n?,2\n", "x", "all 1 rows have a missing value in x"),
        ("x,y\nabout 5,2\n3,4\n5,6\n", "x", "line 2: column \"x\" has \"about 5\", which is not a number"),
        ("x,y\n1,2\n#DIV/0!,4\n", "x", "line 3: column \"x\" has \"#DIV/0!\""),
        ("x,y\n1,\"a\nb\"\ninf,c\n", "x", "line 4"),
        ("x,y\n1e99,1\n", "x", "over 38 digits"),
        ("abc,2\n3,4\n5,6\n", "2", "line 1: this line has both text and numbers"),
        ("about 1,2\n3,4\n5,6\n", "2", "line 1: this line has both"),
        ("dose\n<5\n1\n2\n", "dose", "line 2: column \"dose\" has \"<5\""),
        ("x,y\n$5,$6\n3,4\n", "1", "line 2: column \"x\" has \"$5\""),
        ("1 234,5\n2 345,6\n", "1", "line 1: commas or blanks"),
        ("1 2 a b\n3 4 c\nd 5 e\n", "2", "line 3: the other rows have 2 numbers"),
        ("inf\n3\n4\n", "1", "line 1"),
        ("land,2019,2020\na,1,2\nb,3,4\n", "2", "line 1: this line has both"),
        ("x;y\n1,234;5\n", "x", "could be 1234 or 1.234"),
        ("x;y\n1.234;5\n", "x", "could be 1.234 or 1234"),
        ("x\ty\n1.234\t5,5\n", "x", "could be"),
        ("x,y\n1,2\n3,4\n5,5,6\n", "x", "line 4: this row has 3 cells"),
        ("1 2\n3 4 5\n6 7 8\n", "1", "line 1: this row has 2 cells"),
        ("x,y\n1,2\nmore\n3,4\n", "x", "line 3"),
        ("x,y\n1,a\n2,\"b\n3,c\n", "x", "line 3: a quote is never closed"),
        ("x,y\n1,a\n2,\"b\n3,\"c\"\n", "x", "line 3: a quote is not closed"),
        ("name,n\na,1\nb,2\nTotal:,3\n", "n", "line 4: the last row"),
    ] {
        let error = read(text, &[column]).expect_err(text);
        assert!(error.contains(message), "{text}: {error}");
    }
    assert!(read("1,".repeat(20_000), &["1"]).unwrap_err().contains("over 16384 cells"));
}

#[test]
fn decimals_are_exact() {
    let text = "x\n0.1\n-12.3400\n1.5e-3\n18446744073709551615\n-0.0\n2.5E+3\n";
    let chosen = Table::from_bytes("t", text.into()).unwrap().select(&["x"]).unwrap();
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
