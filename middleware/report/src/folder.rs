//! Runs, kept by name.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, io};

use crate::document::{Cell, Column, Table};
use crate::run::check_name;
use crate::settings::printable;
use crate::{Document, Error, Run, Settings, output};

/// A folder that holds each run as `NAME.json`.
#[derive(Clone, Debug)]
pub struct RunFolder(PathBuf);

impl RunFolder {
    /// The folder need not exist yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// `torusdrive/runs` in this user's XDG data folder.
    pub fn of_user() -> Result<Self, Error> {
        let variable = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let data = variable("XDG_DATA_HOME").or_else(|| Some(variable("HOME")?.join(".local/share")));
        Ok(Self(data.ok_or(Error::NoFolder)?.join("torusdrive/runs")))
    }

    /// Makes the folder, if it does not exist.
    pub fn create(&self) -> Result<(), Error> {
        fs::create_dir_all(&self.0).map_err(Error::io(&self.0))
    }

    /// The file for a run of this name.
    pub fn path_of(&self, name: &str) -> Result<PathBuf, Error> {
        check_name(name).map(|()| self.0.join(format!("{name}.json")))
    }

    /// Fails if [`RunFolder::save`] would. Call it before long work.
    pub fn prepare(&self, name: &str, settings: &Settings, replace: bool) -> Result<(), Error> {
        let path = self.path_of(name)?;
        self.create()?;
        output::draft(&path)?;
        if replace || !path.exists() {
            return Ok(());
        }
        let what = match Run::load(&path) {
            Ok(old) if old.settings() == settings => return Ok(()),
            Ok(old) => {
                let changes = old.settings().differences(settings).into_iter();
                let changes: Vec<_> =
                    changes.map(|(name, old, new)| format!("{name} {old}, not {new}")).collect();
                format!("a run of other settings ({})", changes.join("; "))
            }
            Err(error) => format!("a file that cannot be read ({error})"),
        };
        Err(Error::Taken { name: name.to_owned(), what })
    }

    /// Saves a run, and returns its file. It takes the place of a run of other settings only with `replace`.
    pub fn save(&self, run: &Run, replace: bool) -> Result<PathBuf, Error> {
        let path = self.path_of(run.name())?;
        self.create()?;
        // Two drives may finish under one name at once. Where folders have no locks, the check still comes late.
        let _turn = File::open(&self.0).and_then(|folder| folder.lock().map(|()| folder));
        self.prepare(run.name(), run.settings(), replace)?;
        output::write(&path, &format!("{:#}\n", run.to_json())).map(|()| path)
    }

    /// Reads the run of this name, or else the file of this name.
    pub fn find(&self, name_or_file: &Path) -> Result<Run, Error> {
        match name_or_file.to_str().filter(|name| check_name(name).is_ok()) {
            Some(name) if self.path_of(name)?.exists() => self.load(name),
            Some(name) if !name_or_file.exists() => {
                Err(Error::NoRun { name: name.to_owned(), folder: self.0.clone() })
            }
            _ => Run::load(name_or_file),
        }
    }

    /// Lists the runs by name. A file that cannot be read becomes a note.
    pub fn list(&self) -> Result<Document, Error> {
        let columns = ["name", "recorded", "fidelity", "board", "params", "transport", "samples"];
        let title = printable(&format!("Runs in {}", self.0.display()));
        let mut table = Table::new("runs", "", &columns.map(|key| Column::new(key, key)));
        for name in self.names().map_err(Error::io(&self.0))? {
            match self.load(&name) {
                Ok(run) => {
                    let Settings { fidelity, board, params, transport, .. } = run.settings();
                    let texts = [&name, &run.0.recorded, fidelity, board, params, transport];
                    table.rows.push(
                        texts.map(Cell::text).into_iter().chain([Cell::count(run.sample_count())]).collect(),
                    );
                }
                Err(error) => table.notes.push(printable(&error.to_string())),
            }
        }
        let notes = if table.rows.is_empty() { vec!["There are none.".to_owned()] } else { Vec::new() };
        Ok(Document { name: "list".to_owned(), title, notes, tables: vec![table] })
    }

    /// A file that was copied or renamed goes by its new name.
    fn load(&self, name: &str) -> Result<Run, Error> {
        let mut run = Run::load(&self.path_of(name)?)?;
        name.clone_into(&mut run.0.name);
        Ok(run)
    }

    fn names(&self) -> io::Result<Vec<String>> {
        let entries = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            other => other?.collect::<Result<Vec<_>, _>>()?,
        };
        let name_of = |entry: &fs::DirEntry| {
            let name = entry.file_name().to_str()?.strip_suffix(".json")?.to_owned();
            (check_name(&name).is_ok() && entry.path().is_file()).then_some(name)
        };
        let mut names: Vec<_> = entries.iter().filter_map(name_of).collect();
        names.sort();
        Ok(names)
    }
}
