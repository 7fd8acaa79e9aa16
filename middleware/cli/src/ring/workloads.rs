//! `ring matrix`, `ring logistic` and `ring mnist`. Each sets the drive's answer beside the cleartext's.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::json;
use torusdrive::protocol::Capabilities;
use torusdrive_workloads::{Error, Network, Reading, Runner, Samples, logistic, matrix, mnist};

use super::with_cost;
use crate::device::WritableDevice;
use crate::progress;
use crate::report::{Report, note};

/// Passes over the training digits.
const NETWORK_EPOCHS: usize = 5;

#[derive(clap::Args)]
pub struct Matrix {
    /// The rows and the columns of each matrix, whose entries are seeded random numbers
    #[arg(long = "rows", value_name = "COUNT", default_value_t = matrix::SIZE as u16, value_parser = clap::value_parser!(u16).range(1..=matrix::MAX_SIZE as i64))]
    rows: u16,
    #[command(flatten)]
    device: WritableDevice,
}

#[derive(clap::Args)]
struct Labelled {
    /// A table of numbers, with a row for each sample
    file: PathBuf,
    /// The column of the labels, by name or by number from 1 [default: the one named label, or the last]
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// Columns that are neither features nor the labels
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    ignore: Vec<String>,
}

#[derive(clap::Args)]
pub struct Logistic {
    #[command(flatten)]
    table: Labelled,
    /// The most rows to train on. Labels are 0 and 1
    #[arg(long, value_name = "ROWS", default_value_t = logistic::TRAINING_ROWS)]
    train: usize,
    /// The other rows to test on
    #[arg(long, value_name = "ROWS", default_value_t = logistic::TESTING_ROWS)]
    test: usize,
    /// Steps of gradient descent, up to 50
    #[arg(long, default_value_t = logistic::EPOCHS as u16, value_parser = clap::value_parser!(u16).range(1..=50))]
    epochs: u16,
    #[command(flatten)]
    device: WritableDevice,
}

#[derive(clap::Args)]
pub struct Mnist {
    #[command(flatten)]
    table: Labelled,
    /// The digits to classify, of 784 pixels each. The network is trained on the others, in the clear
    #[arg(long, value_name = "COUNT", default_value_t = 100)]
    digits: usize,
    #[command(flatten)]
    device: WritableDevice,
}

impl Labelled {
    fn read(&self, classes: usize, device: &WritableDevice) -> anyhow::Result<Reading> {
        device.device.check_spares(&self.file, "the table")?;
        let ignored: Vec<_> = self.ignore.iter().map(String::as_str).collect();
        let reading = Samples::read(&self.file, self.label.as_deref(), &ignored, classes)?;
        reading.notes.iter().for_each(note);
        Ok(reading)
    }
}

fn on_drive<T>(
    device: &WritableDevice,
    work: impl FnOnce(&mut Runner) -> Result<T, Error>,
) -> anyhow::Result<(Capabilities, T)> {
    let (mut session, mut bars) = (device.session_on("poseidon")?, HashMap::new());
    let board = session.drive().capabilities().clone();
    let mut show = |label, done, total| {
        bars.retain(|&shown, _| shown == label);
        bars.entry(label).or_insert_with(|| progress::show(label))(done, total);
    };
    Ok((board, work(&mut Runner { session: &mut session, python: None, progress: &mut show })?))
}

fn largest_gap(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

impl Matrix {
    pub fn run(self) -> anyhow::Result<Report> {
        let [a, b] = [1, 2].map(|seed| matrix::random(self.rows.into(), seed));
        let (board, outcome) = on_drive(&self.device, |runner| matrix::multiply(runner, &a, &b))?;
        let (found, wanted) = (outcome.results.concat(), matrix::clear_product(&a, &b).concat());
        let right = found.iter().zip(&wanted).filter(|(found, wanted)| found == wanted).count();
        let lines = [("product", format!("{right} of {} entries equal the cleartext's", wanted.len()))];
        let report =
            with_cost(&board, &outcome, &lines, json!({"result": outcome.results, "exact": found == wanted}));
        Ok(Report { failure: (found != wanted).then(|| "the drive's product is wrong".to_owned()), ..report })
    }
}

impl Logistic {
    pub fn run(self) -> anyhow::Result<Report> {
        let Reading { samples, features, .. } = self.table.read(2, &self.device)?;
        let [mut training, mut testing] = samples.split(self.train, self.test)?;
        logistic::standardize(&mut training, &mut testing)?;
        let (board, (trained, mut tested)) = on_drive(&self.device, |runner| {
            let trained = logistic::train(runner, &training, self.epochs.into())?;
            logistic::test(runner, &testing.rows, &trained.results).map(|tested| (trained, tested))
        })?;
        let by_cubic = logistic::train_clear(&training, self.epochs.into(), logistic::Curve::Cubic)?;
        let by_sigmoid = logistic::train_clear(&training, self.epochs.into(), logistic::Curve::Sigmoid)?;
        let [cubic, sigmoid] =
            [&by_cubic, &by_sigmoid].map(|weights| logistic::clear_scores(&testing.rows, weights));
        let [ours, cubic, sigmoid] =
            [&tested.results, &cubic, &sigmoid].map(|scores| testing.accuracy(&logistic::classes(scores)));
        let (gap, seconds) =
            (largest_gap(&trained.results, &by_cubic), [trained.device_seconds, tested.device_seconds]);
        let lines = [
            ("features", format!("{features:?}")),
            ("rows", format!("{} to train on, {} to test on", training.rows.len(), testing.rows.len())),
            (
                "accuracy",
                format!(
                    "{ours:.2}% encrypted; in the clear {cubic:.2}% with the same cubic, {sigmoid:.2}% with the sigmoid"
                ),
            ),
            (
                "weights",
                format!(
                    "{:.4?}, of standardized features and the bias, within {gap:.1e} of the cleartext's",
                    trained.results
                ),
            ),
            ("parts", format!("{:.6} s of device time to train, {:.6} s to test", seconds[0], seconds[1])),
        ];
        let json = json!({
            "result": trained.results, "features": features, "accuracy": ours, "clear_accuracy": sigmoid, "clear_cubic_accuracy": cubic,
            "weight_error": gap, "training_rows": training.rows.len(), "testing_rows": testing.rows.len(),
            "training_device_seconds": seconds[0], "testing_device_seconds": seconds[1],
        });
        tested.add_cost(&trained);
        Ok(with_cost(&board, &tested, &lines, json))
    }
}

impl Mnist {
    pub fn run(self) -> anyhow::Result<Report> {
        let [training, testing] =
            self.table.read(Network::CLASSES, &self.device)?.samples.split(usize::MAX, self.digits)?;
        let network = Network::train(&training, NETWORK_EPOCHS)?;
        let (board, outcome) =
            on_drive(&self.device, |runner| mnist::infer(runner, &network, &testing.rows))?;
        let scores: Vec<_> = testing.rows.iter().map(|image| network.scores(image)).collect();
        let [ours, clear] = [&outcome.results, &scores]
            .map(|all| all.iter().map(|scores| Network::digit(scores)).collect::<Vec<_>>());
        let agreeing = ours.iter().zip(&clear).filter(|(ours, clear)| ours == clear).count();
        let (accuracies, gap) = (
            [&ours, &clear].map(|digits| testing.accuracy(digits)),
            largest_gap(&outcome.results.concat(), &scores.concat()),
        );
        let lines = [
            (
                "digits",
                format!(
                    "{agreeing} of {} agree with the cleartext's, and scores are within {gap:.1e}",
                    ours.len()
                ),
            ),
            ("accuracy", format!("{:.1}% encrypted, {:.1}% in the clear", accuracies[0], accuracies[1])),
        ];
        let json = json!({"result": ours, "agreeing": agreeing, "score_error": gap, "accuracy": accuracies[0], "clear_accuracy": accuracies[1]});
        Ok(with_cost(&board, &outcome, &lines, json))
    }
}
