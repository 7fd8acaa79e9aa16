//! SQL, from its text to its programs.

use torusdrive_compressed::{ColumnType, Layout, TableColumn};
use torusdrive_crypto::{Parameters, TableOwner};
use torusdrive_protocol::KeyTag;
use torusdrive_sql::{Options, Query};

/// Its numbers are narrow, so that a query compiles quickly.
pub fn example_layout() -> Layout {
    let owner = TableOwner::new(Parameters::TFHE_RS_SMALL.key_set(), KeyTag(7), vec![0; 56]).unwrap();
    let types = [
        ("a", "u4"),
        ("b", "i8:-2..1"),
        ("d", "decimal(2,1)"),
        ("e", "enum(x|y)"),
        ("f", "bool"),
        ("s", "text(1)"),
    ];
    Layout::new(owner, 3, types.map(|(name, ty)| TableColumn::new(name, ty.parse().unwrap())).into()).unwrap()
}

/// A first line that is a type is that of the parameter `k`.
pub fn run(input: &[u8]) -> bool {
    let (text, mut options) = (String::from_utf8_lossy(input), Options::default());
    let typed = text.split_once('\n').and_then(|(ty, sql)| Some((ty.parse::<ColumnType>().ok()?, sql)));
    let sql = typed.as_ref().map_or(&*text, |(_, sql)| sql);
    options.types.extend(typed.iter().map(|(ty, _)| ("k".to_owned(), ty.clone())));
    let Ok(query) = Query::parse(sql) else { return false };
    options.parts = if input.len().is_multiple_of(2) { vec![2, 1] } else { Vec::new() };
    let Ok(compiled) = query.compile(&example_layout(), &options) else { return false };
    assert_eq!(Layout::decode(&compiled.answer.encode()).unwrap(), compiled.answer);
    for step in compiled.scans.iter().chain(&compiled.joins).chain(&compiled.last) {
        assert_eq!(step.sources.len(), step.compiled.program().inputs().len());
    }
    true
}

pub fn seeds() -> Vec<Vec<u8>> {
    [
        "SELECT COUNT(*), SUM(a) AS \"all\" FROM t WHERE a > :k AND NOT f;",
        "decimal(2,1):0..1\nselect e, avg(d * :k), max(s) from t group by 1 having min(b) is not null order by e",
        "SELECT *, t.a % b, IIF(f, 'é', s), d / 2 FROM t WHERE e IN ('x', NULL) OR b BETWEEN -1 AND 1e0 LIMIT 1",
        "SELECT CASE b WHEN 1 THEN ABS(-a) END, COALESCE(a / b, 0) /* no */ FROM [t] AS u -- more",
    ]
    .map(Vec::from)
    .into()
}
