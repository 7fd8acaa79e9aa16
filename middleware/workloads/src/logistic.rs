//! Logistic regression with CKKS: training on encrypted rows and labels, and testing on encrypted rows.

use torusdrive::TableOutcome;
use torusdrive_seal::{Context, Scheme};

use crate::{Error, Runner, Samples, Task, dot, padded};

/// The paper's steps of gradient descent, each over all rows.
pub const EPOCHS: usize = 5;
/// The paper's rows for training.
pub const TRAINING_ROWS: usize = 780;
/// Its rows for testing.
pub const TESTING_ROWS: usize = 334;
/// The most features.
pub const MAX_FEATURES: usize = 255;

/// The coefficients of 1, z and z³ in a cubic that is near the sigmoid from -5 to 5.
const CUBIC: [f64; 3] = [0.5, 0.197, -0.004];

/// The cubic that stands for the sigmoid under encryption.
pub fn cubic(z: f64) -> f64 {
    CUBIC[0] + CUBIC[1] * z + CUBIC[2] * z.powi(3)
}

/// The sigmoid itself.
pub fn sigmoid(z: f64) -> f64 {
    1.0 / (1.0 + (-z).exp())
}

/// Gives each feature of both sets the mean 0 and the deviation 1 in the first, and cuts it off at ±4. That keeps
/// scores where the cubic holds.
pub fn standardize(training: &mut Samples, testing: &mut Samples) -> Result<(), Error> {
    let (features, count) = (training.features(2)?, training.rows.len() as f64);
    if testing.features(2)? != features || !(1..=MAX_FEATURES).contains(&features) {
        return Err(Error::Invalid(format!(
            "there are {features} features, but both sets need the same 1 to {MAX_FEATURES}"
        )));
    }
    for feature in 0..features {
        let mean = training.rows.iter().map(|row| row[feature]).sum::<f64>() / count;
        let deviation =
            (training.rows.iter().map(|row| (row[feature] - mean).powi(2)).sum::<f64>() / count).sqrt();
        for row in training.rows.iter_mut().chain(&mut testing.rows) {
            row[feature] =
                if deviation > 0.0 { ((row[feature] - mean) / deviation).clamp(-4.0, 4.0) } else { 0.0 };
        }
    }
    Ok(())
}

/// The same descent in the clear, with either curve. The last weight is the bias.
pub fn train_clear(samples: &Samples, epochs: usize, curve: fn(f64) -> f64) -> Result<Vec<f64>, Error> {
    let mut weights = vec![0.0; samples.features(2)? + 1];
    for _ in 0..epochs {
        let scores = clear_scores(&samples.rows, &weights);
        for ((row, &label), score) in samples.rows.iter().zip(&samples.labels).zip(scores) {
            let step = rate(samples) * (curve(score) - label as f64);
            weights.iter_mut().zip(slots(row)).for_each(|(weight, feature)| *weight -= step * feature);
        }
    }
    Ok(weights)
}

/// Each row's score in the clear.
pub fn clear_scores(rows: &[Vec<f64>], weights: &[f64]) -> Vec<f64> {
    rows.iter().map(|row| dot(&slots(row), weights)).collect()
}

/// The classes that scores stand for.
pub fn classes(scores: &[f64]) -> Vec<usize> {
    scores.iter().map(|&score| usize::from(score > 0.0)).collect()
}

/// Gives the weights. The rows are stored once, and the drive scans them in each epoch. There is no bootstrap, so
/// between epochs the key's owner decrypts the weights and encrypts them afresh.
pub fn train(runner: &mut Runner, samples: &Samples, epochs: usize) -> Result<TableOutcome<f64>, Error> {
    let start = vec![0.0; samples.features(2)? + 1];
    let task = training(samples, &start)?;
    let outcome =
        runner.load(&task)?.run_each(epochs, |done| padded(done.last().unwrap_or(&start).clone()))?;
    Ok(outcome.with_results(outcome.results.last().unwrap_or(&start).clone()))
}

/// Gives each encrypted row's score under plain weights.
pub fn test(runner: &mut Runner, rows: &[Vec<f64>], weights: &[f64]) -> Result<TableOutcome<f64>, Error> {
    let outcome = runner.load(&testing(rows, weights)?)?.run()?;
    Ok(outcome.with_results(outcome.results.concat()))
}

/// One epoch.
pub(crate) fn training(samples: &Samples, weights: &[f64]) -> Result<Task, Error> {
    let context = Context::new(Scheme::Ckks, 8192, &[40, 21, 21, 21, 21, 21, 21, 40])?;
    let (scale, period) = (2f64.powi(21), weights.len().next_power_of_two());
    let mut task = Task::new(&context, weights.len());
    let w = task.input(context.fresh(scale), padded(weights.to_vec()))?;
    let x = task.column(context.fresh(scale), samples.rows.iter().map(|row| slots(row)))?;
    let y = task.column(context.fresh(scale), samples.labels.iter().map(|&label| vec![label as f64]))?;

    // Rotating before the rescale makes the key switch's noise negligible.
    let terms = task.product(w, x)?;
    let z = task.fold(terms, 1, period)?;
    let z = task.circuit.rescale(z)?;
    let square = task.product(z, z)?;
    let square = task.circuit.rescale(square)?;
    let scaled = task.times(z, vec![CUBIC[2]], z.form().scale * scale)?;
    let scaled = task.circuit.rescale(scaled)?;
    let mut error = task.product(square, scaled)?;
    for (value, factor) in [(z, CUBIC[1]), (y, -1.0)] {
        let value = task.circuit.narrow(value, error.form().moduli)?;
        let term = task.times(value, vec![factor], error.form().scale)?;
        error = task.circuit.add(error, term)?;
    }
    let error = task.plus(error, vec![CUBIC[0]])?;
    let error = task.circuit.rescale(error)?;
    let x = task.circuit.narrow(x, error.form().moduli)?;
    let gradient = task.product(error, x)?;

    let sum = task.circuit.sum_rows(gradient)?;
    let step = task.times(sum, vec![rate(samples)], sum.form().scale * scale * 1024.0)?;
    let step = task.circuit.rescale(step)?;
    let w = task.circuit.narrow(w, step.form().moduli)?;
    let w = task.times(w, vec![1.0], step.form().scale)?;
    let next = task.circuit.subtract(w, step)?;
    task.circuit.output(next)?;
    Ok(task)
}

pub(crate) fn testing(rows: &[Vec<f64>], weights: &[f64]) -> Result<Task, Error> {
    if rows.iter().any(|row| row.len() + 1 != weights.len()) {
        return Err(Error::Invalid("there must be a weight for each feature, and a bias".into()));
    }
    let (context, scale) = (Context::new(Scheme::Ckks, 4096, &[40, 20, 40])?, 2f64.powi(20));
    let mut task = Task::new(&context, 1);
    let x = task.column(context.fresh(scale), rows.iter().map(|row| slots(row)))?;
    let terms = task.times(x, padded(weights.to_vec()), scale * scale)?;
    let score = task.fold(terms, 1, weights.len().next_power_of_two())?;
    let score = task.circuit.rescale(score)?;
    task.circuit.output(score)?;
    Ok(task)
}

/// What each row's gradient is multiplied by. Descent then converges even if all features are alike.
fn rate(samples: &Samples) -> f64 {
    (7.0 / samples.rows[0].len() as f64).min(1.0) / samples.rows.len() as f64
}

/// The features, and a 1 for the bias.
fn slots(row: &[f64]) -> Vec<f64> {
    padded(row.iter().copied().chain([1.0]))
}
