//! Random tables, and random queries over them. Decimals are whole quarters, which SQLite's reals hold exactly.

use fastrand::Rng;
use torusdrive::tables::{Cell, ColumnType, Decimal, TableColumn};

use super::sqlite::Asked;

const COLUMNS: [(&str, &str); 9] = [
    ("a", "u8"),
    ("b", "i8"),
    ("c", "u16:0..1000"),
    ("f", "bool"),
    ("g", "i4:-1..2"),
    ("d", "decimal(4,2)"),
    ("e", "enum(ops|a|Zoë)"),
    ("s", "text(3)"),
    ("l", "text(10)"),
];
const TEXTS: [&str; 9] = ["", "a", "ab", "é", "ops", "Zoë", "operator", "operators", "operator's"];

pub fn columns() -> Vec<TableColumn> {
    COLUMNS.map(|(name, ty)| TableColumn::new(name, ty.parse().unwrap())).into()
}

pub fn rows(random: &mut Rng, count: usize) -> Vec<Vec<Cell>> {
    columns().iter().map(|column| (0..count).map(|_| cell(random, &column.ty)).collect()).collect()
}

/// A number is often at an end of its range, or near 0.
pub fn cell(random: &mut Rng, ty: &ColumnType) -> Cell {
    match ty {
        ColumnType::Number { field, places } => {
            let (least, most) = field.range.clone().into_inner();
            let near_zero = random.i128(-2..=2).clamp(least, most);
            let value =
                [least, most, near_zero].get(random.usize(..6)).copied().unwrap_or(random.i128(least..=most));
            Cell::Number(Decimal::new(if *places == 2 { value / 25 * 25 } else { value }, *places))
        }
        ColumnType::Text(bytes) => Cell::Text(
            random
                .choice(Vec::from_iter(TEXTS.iter().filter(|text| text.len() <= *bytes)))
                .unwrap()
                .to_string(),
        ),
        ColumnType::Enum(labels) => Cell::Text(random.choice(labels).unwrap().clone()),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Integer,
    Decimal,
    Text,
}

pub struct Generator<'a> {
    random: &'a mut Rng,
    cells: &'a [Vec<Cell>],
    parameters: Vec<(String, ColumnType, Cell)>,
}

impl<'a> Generator<'a> {
    pub fn new(random: &'a mut Rng, cells: &'a [Vec<Cell>]) -> Self {
        Self { random, cells, parameters: Vec::new() }
    }

    pub fn query(mut self) -> Asked {
        let filter =
            if self.random.u8(..4) == 0 { String::new() } else { format!(" WHERE {}", self.condition(2)) };
        let sql = match self.random.u8(..5) {
            0 => format!("SELECT {} FROM t{filter}", self.list(Self::item)),
            1 => format!("SELECT {} FROM t{filter} LIMIT 1", self.list(Self::item)),
            2 | 3 => format!("SELECT {} FROM t{filter}", self.list(Self::aggregate)),
            _ => {
                let keys = self.pick(&["f", "g", "e", "e, f", "a % 3", "b < 0", "IIF(f, 'yes', 'no')"]);
                let having = self.pick(&["", "", " HAVING COUNT(*) > 1", " HAVING SUM(b) < 0 OR MIN(g) = 2"]);
                format!(
                    "SELECT {keys}, {} FROM t{filter} GROUP BY {keys}{having} ORDER BY {keys}",
                    self.list(Self::aggregate)
                )
            }
        };
        Asked { sql, parameters: self.parameters }
    }

    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.random.usize(..all.len())]
    }

    fn kind(&mut self) -> Kind {
        self.pick(&[Kind::Integer, Kind::Integer, Kind::Integer, Kind::Decimal, Kind::Text])
    }

    fn list(&mut self, one: fn(&mut Self) -> String) -> String {
        (0..self.random.u8(1..=3)).map(|_| one(self)).collect::<Vec<_>>().join(", ")
    }

    fn item(&mut self) -> String {
        match (self.kind(), self.random.u8(..8)) {
            (_, 0) => format!("{} / {}", self.value(Kind::Decimal, 1), self.value(Kind::Integer, 0)),
            (kind, _) => self.value(kind, 2),
        }
    }

    fn aggregate(&mut self) -> String {
        let (kind, extreme) =
            (self.pick(&[Kind::Integer, Kind::Integer, Kind::Decimal]), self.pick(&["MIN", "MAX"]));
        match self.random.u8(..8) {
            0 => "COUNT(*)".to_owned(),
            1 => format!("{extreme}({})", self.pick(&["e", "s"])),
            2 => format!("{extreme}({}) - COUNT(*) * {}", self.value(kind, 0), self.parameter(4)),
            _ => format!("{}({})", self.pick(&["COUNT", "SUM", "SUM", "AVG", extreme]), self.value(kind, 1)),
        }
    }

    fn condition(&mut self, depth: u8) -> String {
        let (kind, lower, not) = (self.kind(), depth.saturating_sub(1), self.pick(&["", "NOT "]));
        let [x, y] = [lower, 0].map(|depth| move |this: &mut Self| this.value(kind, depth));
        match self.random.u8(if depth == 0 { 3..10 } else { 0..10 }) {
            0 | 1 => {
                format!("({} {} {})", self.condition(lower), self.pick(&["AND", "OR"]), self.condition(lower))
            }
            2 => format!("(NOT {})", self.condition(lower)),
            3 => format!("({} {not}BETWEEN {} AND {})", x(self), y(self), y(self)),
            4 => format!("({} {not}IN ({}, {}))", x(self), y(self), y(self)),
            5 if depth > 0 => format!("({} IS {not}NULL)", x(self)),
            5 => self.value(Kind::Integer, 0),
            _ => format!("({} {} {})", x(self), self.pick(&["=", "<>", "<", "<=", ">", ">="]), y(self)),
        }
    }

    fn value(&mut self, kind: Kind, depth: u8) -> String {
        if depth == 0 {
            return self.leaf(kind);
        }
        let x = |this: &mut Self| this.value(kind, depth - 1);
        match (self.random.u8(..14), kind) {
            (0, _) => format!("CASE WHEN {} THEN {} END", self.condition(depth - 1), x(self)),
            (1, _) => format!("IIF({}, {}, {})", self.condition(depth - 1), x(self), x(self)),
            (2, _) => format!("COALESCE({}, {})", x(self), x(self)),
            (3, _) => format!("{}({}, {})", self.pick(&["MIN", "MAX"]), x(self), x(self)),
            (4, _) => format!("CASE g WHEN 0 THEN {} WHEN 2 THEN NULL ELSE {} END", x(self), x(self)),
            (_, Kind::Text) => x(self),
            (5, _) => format!("{}({})", self.pick(&["ABS", "-"]), x(self)),
            (6 | 7, _) => format!("({} * {})", x(self), self.value(Kind::Integer, 0)),
            (8 | 9, Kind::Integer) => format!("({} {} {})", x(self), self.pick(&["/", "%"]), self.leaf(kind)),
            (10, Kind::Integer) => self.condition(depth - 1),
            _ => format!("({} {} {})", x(self), self.pick(&["+", "-"]), x(self)),
        }
    }

    /// A column, or a literal or a parameter like one.
    fn leaf(&mut self, kind: Kind) -> String {
        let column = self.random.usize([0..5, 5..6, 6..9][kind as usize].clone());
        match (self.random.u8(..5), kind) {
            (0, _) => self.parameter(column),
            (1, Kind::Integer) => format!("({})", self.like(column)),
            (1, Kind::Decimal) => format!("({:.2})", self.like(column).to_string().parse::<f64>().unwrap()),
            (1, Kind::Text) => format!("'{}'", self.like(column).to_string().replace('\'', "''")),
            _ => COLUMNS[column].0.to_owned(),
        }
    }

    fn parameter(&mut self, column: usize) -> String {
        let (name, value) = (format!("p{}", self.parameters.len()), self.like(column));
        self.parameters.push((name.clone(), columns().swap_remove(column).ty, value));
        format!(":{name}")
    }

    /// Half of the time, it is one of the column's own values.
    fn like(&mut self, column: usize) -> Cell {
        let own = self.random.choice(&self.cells[column]).unwrap().clone();
        if self.random.bool() { own } else { cell(self.random, &columns()[column].ty) }
    }
}
