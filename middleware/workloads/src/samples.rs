//! Labelled rows, from a user's table.

use std::path::Path;

use torusdrive_table::Table;

use crate::Error;

/// Rows of features, each with its class.
#[derive(Clone, Debug, PartialEq)]
pub struct Samples {
    /// The features of each row.
    pub rows: Vec<Vec<f64>>,
    /// The class of each row, from 0.
    pub labels: Vec<usize>,
}

impl Samples {
    /// Reads a table whose labels are the numbers below `classes`. They are in the column `label`, which is a name or
    /// a number from 1. Without that they are in the one named "label", or else in the last. All other columns are
    /// features. It also gives the number of rows that lack a value, and are left out.
    pub fn read(path: &Path, label: Option<&str>, classes: usize) -> Result<(Self, usize), Error> {
        let table = Table::read(path)?;
        let names = table.names();
        let own = match label {
            Some(label) => table.position(label)?,
            None => {
                names.iter().position(|name| name.eq_ignore_ascii_case("label")).unwrap_or(names.len() - 1)
            }
        };
        let mut chosen = table.select_all()?;
        let labels = chosen.columns.remove(own);
        let refuse = |reason: String| {
            Error::Invalid(format!(
                "{}: the labels, {:?}, {reason}; --label picks another column",
                path.display(),
                names[own]
            ))
        };
        let class = |(label, line): (&torusdrive_table::Decimal, _)| {
            let class = (0..classes).find(|&class| class as f64 == label.to_f64());
            class.ok_or_else(|| refuse(format!("must be 0 to {}, but line {line} has {label}", classes - 1)))
        };
        let labels = labels.iter().zip(&chosen.lines).map(class).collect::<Result<Vec<_>, _>>()?;
        if labels.iter().all(|&label| label == labels[0]) {
            return Err(refuse("are all the same".into()));
        }
        let rows = (0..labels.len())
            .map(|row| chosen.columns.iter().map(|column| column[row].to_f64()).collect())
            .collect();
        Ok((Self { rows, labels }, chosen.dropped))
    }

    /// Shuffles the rows in a fixed way, and takes up to `training` of them, and `testing` others.
    pub fn split(self, training: usize, testing: usize) -> Result<[Self; 2], Error> {
        let count = self.rows.len();
        if testing == 0 || training == 0 || testing >= count {
            return Err(Error::Invalid(format!(
                "{count} rows cannot give {testing} to test on and some to train on"
            )));
        }
        let mut pairs: Vec<_> = self.rows.into_iter().zip(self.labels).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut pairs);
        let tested = pairs.split_off(count - testing);
        pairs.truncate(training);
        Ok([pairs, tested].map(|pairs| {
            let (rows, labels) = pairs.into_iter().unzip();
            Self { rows, labels }
        }))
    }

    /// The percentage of rows whose label is the one predicted.
    pub fn accuracy(&self, predicted: &[usize]) -> f64 {
        100.0 * self.labels.iter().zip(predicted).filter(|(label, guess)| label == guess).count() as f64
            / self.labels.len() as f64
    }

    /// The number of features, if there are rows, and all have the same number and a label below `classes`.
    pub(crate) fn features(&self, classes: usize) -> Result<usize, Error> {
        let features =
            self.rows.first().map(Vec::len).filter(|&count| self.rows.iter().all(|row| row.len() == count));
        let labelled =
            self.labels.len() == self.rows.len() && self.labels.iter().all(|&label| label < classes);
        features
            .filter(|_| labelled)
            .ok_or_else(|| Error::Invalid("there must be rows of one length, each with a label".into()))
    }
}
