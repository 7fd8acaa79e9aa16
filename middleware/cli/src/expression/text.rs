//! An expression's text, from the command line or from a file, and its statements.

use std::path::Path;
use std::str::FromStr;

use anyhow::{anyhow, ensure};

use super::domain::is_name;

/// The characters that an error shows on each side of its place.
const CONTEXT: usize = 60;
/// Far more than a circuit's most operations take.
const MAX_FILE_BYTES: usize = 16 << 20;

#[derive(Clone)]
pub struct Text {
    /// As it was written.
    written: String,
    /// The same characters, with comments blank and a semicolon at the end of each statement.
    bare: String,
    file: Option<String>,
}

pub struct Statement<'a> {
    pub name: String,
    /// Whether it starts with `let`, and so is no output.
    pub is_local: bool,
    /// The number of characters before its formula.
    pub before: usize,
    pub formula: &'a str,
}

/// `@FILE` reads a file. No formula starts with that sign.
impl FromStr for Text {
    type Err = anyhow::Error;

    fn from_str(argument: &str) -> anyhow::Result<Self> {
        let Some(path) = argument.strip_prefix('@') else {
            return Ok(Self { written: argument.into(), bare: argument.into(), file: None });
        };
        let written = torusdrive_table::read_text(Path::new(path))?;
        ensure!(
            written.len() <= MAX_FILE_BYTES,
            "an expression's file may have up to {} MiB",
            MAX_FILE_BYTES >> 20
        );
        let (mut open, mut in_comment) = (Vec::new(), false);
        let bare = written.chars().zip(1..).map(|(one, column)| {
            in_comment = one != '\n' && (in_comment || one == '#');
            match one {
                _ if in_comment => return ' ',
                '\n' if open.is_empty() => return ';',
                '(' => open.push(column),
                ')' => _ = open.pop(),
                _ => {}
            }
            one
        });
        let text = Self { bare: bare.collect(), written, file: Some(path.into()) };
        match open.first() {
            Some(&column) => Err(text.point(column, &"this bracket is never closed")),
            None => Ok(text),
        }
    }
}

impl Text {
    /// A statement with no name is an output, which is named by its number among the outputs.
    pub fn statements(&self) -> anyhow::Result<Vec<Statement<'_>>> {
        let (mut statements, mut before, mut outputs) = (Vec::new(), 0, 0);
        for text in self.bare.split(';') {
            before += text.chars().count() + 1;
            if text.trim().is_empty() && !(self.bare.trim().is_empty() && self.file.is_none()) {
                continue;
            }
            let (head, rest) =
                text.split_once('=').filter(|(_, rest)| !rest.starts_with('=')).unwrap_or_default();
            let (name, is_local) = match head.split_whitespace().collect::<Vec<_>>()[..] {
                [name] if is_name(name) => (Some(name), false),
                [word, name] if word.eq_ignore_ascii_case("let") && is_name(name) => (Some(name), true),
                _ => (None, false),
            };
            let formula = if name.is_some() { rest } else { text };
            let before = before - 1 - formula.chars().count();
            // It could be meant to continue the line before it.
            if name.is_none() && self.file.is_some() && !statements.is_empty() {
                let start = before + text.chars().take_while(|one| one.is_whitespace()).count() + 1;
                return Err(self.point(
                    start,
                    &"this needs a name, as in `y = …`. To continue a line, put its formula in brackets",
                ));
            }
            outputs += usize::from(!is_local);
            let numbered = || if outputs == 1 { "result".to_owned() } else { format!("result{outputs}") };
            statements.push(Statement {
                name: name.map_or_else(numbered, str::to_owned),
                is_local,
                before,
                formula,
            });
        }
        ensure!(
            outputs > 0,
            "the expression has no output; give one a name without `let`, as in `y = x + 1`"
        );
        Ok(statements)
    }

    /// The error, with a pointer to the character that has this number, from 1.
    pub fn point(&self, column: usize, error: &dyn std::fmt::Display) -> anyhow::Error {
        let (mut text, mut column, mut error) = (&self.written[..], column, error.to_string());
        if let Some(file) = &self.file {
            let (reason, mut number) = (error.trim_start_matches(&format!("column {column}: ")), 1);
            while let Some((line, rest)) =
                text.split_once('\n').filter(|(line, _)| line.chars().count() + 1 < column)
            {
                (text, column, number) = (rest, column - line.chars().count() - 1, number + 1);
            }
            text = text.lines().next().unwrap_or_default();
            error = format!("{file}, line {number}, column {column}: {reason}");
        }
        let skipped = column.saturating_sub(CONTEXT + 1);
        let near = text.chars().skip(skipped).take(2 * CONTEXT);
        let near: String = near.map(|one| if one.is_control() { ' ' } else { one }).collect();
        anyhow!("{error}\n  {near}\n  {:>1$}", "^", column - skipped)
    }
}
