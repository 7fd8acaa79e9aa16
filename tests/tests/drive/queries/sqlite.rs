//! SQLite's answers, through Python's module for it.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use torusdrive::tables::{Cell, ColumnType, TableColumn};

const SCRIPT: &str = r#"
import json, sqlite3, sys
names, columns, queries = json.load(sys.stdin)
base = sqlite3.connect(":memory:")
base.execute(f"CREATE TABLE t ({','.join(names)})")
base.executemany(f"INSERT INTO t VALUES ({','.join('?' * len(names))})", zip(*columns))
json.dump([base.execute(sql, values).fetchall() for sql, values in queries], sys.stdout)
"#;

#[derive(Clone, Debug)]
pub struct Asked {
    pub sql: String,
    pub parameters: Vec<(String, ColumnType, Cell)>,
}

impl Asked {
    pub fn types(&self) -> Vec<(String, ColumnType)> {
        self.parameters.iter().map(|(name, ty, _)| (name.clone(), ty.clone())).collect()
    }

    pub fn values(&self) -> Vec<(&str, Cell)> {
        self.parameters.iter().map(|(name, _, value)| (name.as_str(), value.clone())).collect()
    }
}

/// A decimal is one of SQLite's reals.
fn to_json(ty: &ColumnType, cell: &Cell) -> Value {
    match (ty, cell) {
        (ColumnType::Number { places: 0, .. }, _) => json!(cell.to_string().parse::<i64>().unwrap()),
        (_, Cell::Number(number)) => json!(number.to_f64()),
        _ => json!(cell.to_string()),
    }
}

/// The rows of each query's answer, over a table `t`.
pub fn sqlite(columns: &[TableColumn], cells: &[Vec<Cell>], queries: &[Asked]) -> Vec<Vec<Vec<Value>>> {
    let names: Vec<_> = columns.iter().map(|column| &column.name).collect();
    let cells: Value = columns
        .iter()
        .zip(cells)
        .map(|(column, cells)| Value::from_iter(cells.iter().map(|cell| to_json(&column.ty, cell))))
        .collect();
    let values = |asked: &Asked| {
        Value::from_iter(asked.parameters.iter().map(|(name, ty, value)| (name, to_json(ty, value))))
    };
    let queries: Value = queries.iter().map(|asked| json!([asked.sql, values(asked)])).collect();
    let mut child = Command::new("python3")
        .args(["-c", SCRIPT])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(json!([names, cells, queries]).to_string().as_bytes()).unwrap();
    serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap()
}

/// Integers and texts must be equal. SQLite rounds its reals, so those may differ in their last digits.
pub fn assert_agrees(columns: &[Vec<Cell>], expected: &[Vec<Value>], context: &str) {
    let agrees = |cell: &Cell, value: &Value| match (cell, value) {
        (Cell::Null, _) => value.is_null(),
        (Cell::Text(text), _) => value == text.as_str(),
        (_, Value::Number(real)) if real.is_f64() => {
            let (found, real) = (cell.to_string().parse::<f64>().unwrap(), real.as_f64().unwrap());
            (found - real).abs() <= 1e-14 * real.abs()
        }
        _ => value.as_i64().is_some_and(|whole| cell.to_string().parse() == Ok(whole)),
    };
    let same_row = |(row, values): (usize, &Vec<Value>)| {
        values.len() == columns.len()
            && columns.iter().zip(values).all(|(column, value)| agrees(&column[row], value))
    };
    assert!(
        columns[0].len() == expected.len() && expected.iter().enumerate().all(same_row),
        "{context}\nour columns: {:?}\nSQLite's rows: {}",
        Vec::from_iter(columns.iter().map(|column| Vec::from_iter(column.iter().map(Cell::to_string)))),
        json!(expected)
    );
}
