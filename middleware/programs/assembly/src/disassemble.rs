//! From a program to text that assembles to the same bytes.

use std::fmt::{self, Write};

use torusdrive_crypto::{Domain, Encoding, ErrorBound};
use torusdrive_program::ring::{Modulus, Tower};
use torusdrive_program::{Input, Output, Program, Scheme};
use torusdrive_protocol::{Instruction, KeySet};

use crate::cursor::{Cursor, numbered};
use crate::scale::Scale;
use crate::settings::key_set_text;
use crate::tabulate::Tabulator;

/// A line of data ends once it is this long.
const WIDTH: usize = 100;

/// A program's text. [`assemble`](crate::assemble) makes the same program of it, whatever its defaults are.
pub fn disassemble(program: &Program) -> String {
    let mut text = String::new();
    let written = match program.scheme() {
        Scheme::Tfhe(key_set) => write_tfhe(&mut text, program, *key_set),
        Scheme::Ring(tower) => write_ring(&mut text, program, tower),
    };
    written.expect("a string takes any text");
    text
}

fn write_ring(text: &mut String, program: &Program, tower: &Tower) -> fmt::Result {
    writeln!(text, ".ring {}", tower.size())?;
    for Modulus { value, root } in tower.moduli() {
        writeln!(text, ".modulus {value} root {root}")?;
    }
    for (register, residues) in program.ring_inputs() {
        writeln!(text, ".input r{register}: {residues}")?;
    }
    write_instructions(text, program)
}

fn write_instructions(text: &mut String, program: &Program) -> fmt::Result {
    let mut indent = "";
    for instruction in program.instructions() {
        indent = if *instruction == Instruction::End { "" } else { indent };
        writeln!(text, "{indent}{instruction}")?;
        indent = if matches!(instruction, Instruction::While(..)) { "    " } else { indent };
    }
    Ok(())
}

fn write_tfhe(text: &mut String, program: &Program, key_set: KeySet) -> fmt::Result {
    writeln!(text, ".params {}", key_set_text(key_set))?;
    if let Some(rows) = program.folds() {
        writeln!(text, ".fold {}..{}", rows.start(), rows.end())?;
    }
    let within = |domain: &Domain| match domain {
        Domain::Typed(_) => String::new(),
        _ => format!(" in {}", domain.show(key_set.torus)),
    };
    for Input { name, ty, register, domain, noise, is_single, .. } in program.inputs() {
        let noise = noise.map_or(String::new(), |deviation| format!(" noise {deviation}"));
        let place = match program.folds() {
            Some(_) => if *is_single { " once" } else { "" }.to_owned(),
            None => format!(" at r{register}"),
        };
        writeln!(text, ".input {}: {ty}{}{noise}{place}", spelling(name), within(domain))?;
    }
    for Output { name, ty, domain, error, .. } in program.outputs() {
        let error = error.map_or(String::new(), |ErrorBound { deviation, bound, window }| {
            format!(" noise {deviation} bound {bound} window {window}")
        });
        writeln!(text, ".output {}: {ty}{}{error}", spelling(name), within(domain))?;
    }

    // Data comes last, since it can be long. But tables are numbered as they are first named.
    let (mut tabulator, mut data) =
        (Tabulator::new(key_set, Scale::usual(key_set.torus, Encoding::PAPER)), Vec::new());
    let tables = program.tables().iter().zip(program.formulas());
    let directives: Vec<_> =
        tables.map(|(bytes, formula)| directive(&mut tabulator, bytes, formula)).collect();
    let last_formula = directives.iter().rposition(Option::is_some);
    for (id, (directive, formula)) in directives.iter().zip(program.formulas()).enumerate() {
        match directive {
            Some((kind, rest)) => writeln!(text, ".{kind} tv{id}{rest}")?,
            None if Some(id) < last_formula => writeln!(text, ".data tv{id} =")?,
            None => {}
        }
        data.extend(directive.is_none().then_some((id, formula)));
    }
    text.push('\n');
    write_instructions(text, program)?;
    for (id, formula) in data {
        if !formula.is_empty() {
            write!(text, "\n.data tv{id} {} =", quoted(formula))?;
        }
        write_words(text, key_set, id, &program.tables()[id])?;
    }
    Ok(())
}

/// The parts of a directive around the table's name, if it gives these bytes here. A formula that was tabulated with
/// another machine's sine may not.
fn directive<'a>(tabulator: &mut Tabulator, bytes: &[u8], formula: &'a str) -> Option<(&'a str, &'a str)> {
    let (kind, rest) = formula.split_once(' ').filter(|(kind, _)| Tabulator::KINDS.contains(kind))?;
    let again = tabulator.read(kind, &mut Cursor::new(1, rest)).ok()?;
    (again.bytes == bytes && again.definition == formula).then_some((kind, rest))
}

/// As runs of signed numbers, without the low bits that are 0 in all of them.
fn write_words(text: &mut String, key_set: KeySet, id: usize, bytes: &[u8]) -> fmt::Result {
    let unused = 64 - key_set.torus as u32;
    let signed =
        |word: &[u8]| word.iter().rfold(0, |all, &byte| all << 8 | i64::from(byte)) << unused >> unused;
    let words: Vec<_> = bytes.chunks(key_set.word_bytes() as usize).map(signed).collect();
    let shift = words.iter().fold(0, |all, word| all | word).trailing_zeros() % 64;
    let shifted = if shift == 0 { String::new() } else { format!(" << {shift}") };
    let mut end = 0;
    for run in words.chunk_by(PartialEq::eq) {
        if text.len() >= end {
            end = text.len() + WIDTH;
            write!(text, "\n.data tv{id}{shifted} =")?;
        }
        write!(text, " {}", run[0] >> shift)?;
        if run.len() > 1 {
            write!(text, "*{}", run.len())?;
        }
    }
    writeln!(text)
}

/// In quotes, unless it is a word that is no register's or column's number.
fn spelling(name: &str) -> String {
    let is_numbered = numbered(name, "r").or(numbered(name, "c")).is_some();
    if Cursor::new(1, name).word() == Some(name) && !is_numbered { name.to_owned() } else { quoted(name) }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}
