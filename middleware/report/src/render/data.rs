//! JSON and CSV, for programs. Numbers keep all their digits, and have no prefix.

use serde_json::{Map, Value, json};

use crate::Document;
use crate::document::{Cell, Table};

impl Document {
    /// An object with `notes` and `tables`, and for a comparison of benchmarks, `benchmarks`.
    pub fn to_json(&self) -> Value {
        let tables: Map<_, _> = self.tables.iter().map(|table| (table.id.to_owned(), json(table))).collect();
        let mut json = self.summary.clone();
        json.extend([("notes".to_owned(), json!(self.notes)), ("tables".to_owned(), tables.into())]);
        json.into()
    }
}

fn json(table: &Table) -> Value {
    let value = |cell: &Cell| match cell {
        Cell::Empty => Value::Null,
        Cell::Text(text) => json!(text),
        Cell::Number(number, _) if number.fract() == 0.0 && number.abs() < 1e15 => json!(*number as i64),
        Cell::Number(number, _) => json!(number),
    };
    let object = |row: &Vec<Cell>| -> Map<_, _> {
        table.columns.iter().zip(row).map(|(column, cell)| (column.key.to_owned(), value(cell))).collect()
    };
    json!({"title": table.title, "notes": table.notes, "rows": table.rows.iter().map(object).collect::<Vec<_>>()})
}

pub(super) fn csv(table: &Table) -> String {
    let field = |cell: &Cell| match cell {
        Cell::Empty => String::new(),
        Cell::Text(text) => inert(text),
        Cell::Number(number, _) => number.to_string(),
    };
    let write = || -> Result<String, Box<dyn std::error::Error>> {
        // Unquoted, a semicolon would start a cell where a spreadsheet takes it for the separator.
        let mut writer =
            csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
        writer.write_record(table.columns.iter().map(|column| column.key))?;
        for row in &table.rows {
            writer.write_record(row.iter().map(field))?;
        }
        Ok(String::from_utf8(writer.into_inner()?)?)
    };
    write().expect("rows are as wide as their table, and memory takes any write")
}

/// A spreadsheet would run text that starts like a formula, even in quotes.
fn inert(text: &str) -> String {
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text.to_owned() }
}
