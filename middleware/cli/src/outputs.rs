//! Keeps each command's output from replacing a file of another kind.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::{Arg, ArgAction, ArgMatches, Command};
use torusdrive_files::{Kind, check_replaceable, kind_of, read_start};

const OVERWRITE: &str = "overwrite";
pub const OVERWRITE_HELP: &str =
    "Let the output replace a file of another kind. Keys, secrets and drive images are never replaced";
/// A residue's line of numbers is longer than this.
const START_BYTES: u64 = 256;

/// What a command writes.
#[derive(Clone, Copy)]
pub enum Output {
    Encrypted,
    Polynomials,
    Program,
    Assembly,
    Csv,
    Page,
    Plot,
    /// A blob may hold anything, so no file is known to be of its kind.
    Blob,
}

/// Each command that writes a file, with the id of the option that names the file. `ring seal` has a stricter check
/// of its own, `run` checks its output when it knows its program, and `secret` and `keygen` replace nothing.
const OUTPUTS: [(&[&str], &str, Output); 12] = [
    (&["table", "get"], "output", Output::Encrypted),
    (&["query"], "output", Output::Encrypted),
    (&["encrypt"], "output", Output::Encrypted),
    (&["column", "get"], "output", Output::Encrypted),
    (&["compile"], "output", Output::Program),
    (&["asm"], "output", Output::Program),
    (&["disasm"], "output", Output::Assembly),
    (&["decrypt"], "output", Output::Csv),
    (&["report"], "output", Output::Page),
    (&["bench"], "output", Output::Page),
    (&["regress"], "plot", Output::Plot),
    (&["blob", "get"], "output", Output::Blob),
];

impl Output {
    /// Fails if writing to `path` would replace a file of another kind, unless `overwrite` allows that.
    pub fn check(self, path: &Path, overwrite: bool) -> anyhow::Result<()> {
        check_replaceable(path, None)?;
        let holds_data = path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
        ensure!(
            !holds_data || self.is_in(path) || overwrite,
            "{} {}, and would be lost; choose another name, or give --overwrite",
            path.display(),
            self.stranger()
        );
        Ok(())
    }

    /// Whether the file at `path` is of this kind. Plain text does not say what it is, so its name has to.
    fn is_in(self, path: &Path) -> bool {
        let is_named = |wanted| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted));
        let start = read_start(path, START_BYTES).unwrap_or_default();
        match (self, kind_of(path)) {
            (Self::Encrypted, Some(Kind::Ciphertext | Kind::Table | Kind::CompressedTable))
            | (Self::Program, Some(Kind::Program)) => true,
            (Self::Assembly, None) => is_named("asm"),
            (Self::Csv, None) => is_named("csv"),
            (Self::Page, None) => start.starts_with(b"<!DOCTYPE html>"),
            (Self::Plot, None) => start.starts_with(b"<svg"),
            (Self::Polynomials, None) => {
                start.len() as u64 == START_BYTES
                    && start.iter().all(|&byte| byte == b' ' || byte.is_ascii_digit())
            }
            _ => false,
        }
    }

    fn stranger(self) -> &'static str {
        match self {
            Self::Encrypted => "does not hold encrypted data",
            Self::Polynomials => "does not hold polynomials",
            Self::Program => "is not a program",
            Self::Assembly => "is not an .asm file",
            Self::Csv => "is not a .csv file",
            Self::Page => "is not an HTML page",
            Self::Plot => "is not an SVG plot",
            Self::Blob => "exists already",
        }
    }
}

/// Gives `--overwrite` to each command that writes a file.
pub fn add_option(all: Command) -> Command {
    fn add(command: Command, names: &[&str], id: &'static str) -> Command {
        match names {
            [name, rest @ ..] => command.mut_subcommand(name, |inner| add(inner, rest, id)),
            [] => {
                let option = Arg::new(OVERWRITE).long(OVERWRITE).action(ArgAction::SetTrue).requires(id);
                command.arg(option.help(OVERWRITE_HELP).help_heading(None))
            }
        }
    }
    OUTPUTS.iter().fold(all, |all, (names, id, _)| add(all, names, id))
}

/// Fails if the command's output would replace a file of another kind, and the user has not allowed that.
pub fn check(all: &ArgMatches) -> anyhow::Result<()> {
    for (names, id, output) in OUTPUTS {
        let Some(given) = names.iter().try_fold(all, |outer, name| outer.subcommand_matches(name)) else {
            continue;
        };
        let Some(path) = given.get_one::<PathBuf>(id) else { continue };
        output.check(path, given.get_flag(OVERWRITE))?;
    }
    Ok(())
}
