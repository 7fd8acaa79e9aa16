//! Exact sums on the drive, and the last division on the host.

use torusdrive_compiler::{Circuit, Domain, Options};
use torusdrive_crypto::{Parameters, Plain};

use crate::{Axis, Error, Fit, Line, Points, Regression};

/// The most bits in a value: seven digits. A row's cost grows with the square of this.
const MAX_BITS: u32 = 24;

pub(crate) fn plan(points: &Points, parameters: Parameters, parts: u64) -> Result<Regression, Error> {
    let rows = points.rows() as u64;
    // A sum of products has to fit 64 bits.
    let most_bits = MAX_BITS.min((u64::BITS - rows.next_power_of_two().ilog2()) / 2);
    let [(x_grid, x_steps), (y_grid, y_steps)] =
        [points.x(), points.y()].map(|axis| Grid::under(axis, most_bits));

    let circuit = Circuit::new();
    let (x, y) = (circuit.input("x", x_grid.domain()), circuit.input("y", y_grid.domain()));
    for (name, term) in [("sum_x", x), ("sum_y", y), ("sum_xy", x * y), ("sum_xx", x * x)] {
        circuit.output(name, term.sum());
    }
    let compiled =
        circuit.compile(Options::from(parameters).for_rows(rows / parts..=rows.div_ceil(parts)))?;

    let rounded =
        [(points.x(), x_grid), (points.y(), y_grid)].into_iter().filter(|(_, grid)| grid.error > 0.0);
    let notes = rounded.map(|(axis, Grid { step, .. })| {
        format!(
            "{:?} has more digits than {most_bits} bits hold, so it is rounded to steps of {step:e}",
            axis.name()
        )
    });
    Ok(Regression {
        program: compiled.program().clone(),
        parameters: compiled.parameters(),
        parts,
        inputs: vec![x_steps, y_steps],
        method: match parts {
            1 => "the drive sums x, y, x·y and x·x exactly, and the host decrypts them and does the last division".to_owned(),
            _ => format!("the drives sum x, y, x·y and x·x exactly in {parts} parts, and the host decrypts and adds those and does the last division"),
        },
        notes: notes.collect(),
        finish: Box::new(move |sums| fit(x_grid, y_grid, rows, sums).ok_or(Error::BadResults)),
    })
}

/// Small integers that stand for a column's values. Only `bits` reaches the drive.
#[derive(Clone, Copy)]
struct Grid {
    /// What 0 stands for.
    least: f64,
    step: f64,
    bits: u32,
    /// How far rounding has moved a value, at most.
    error: f64,
}

impl Grid {
    /// The grid, and each value's steps.
    fn under(axis: &Axis, most_bits: u32) -> (Self, Vec<Plain>) {
        let most = (1u128 << most_bits) - 1;
        let (steps, step, error) = match &axis.whole {
            Some((steps, step)) if steps.iter().all(|&steps| steps <= most) => (steps.clone(), *step, 0.0),
            _ => {
                let exponent = (axis.span() / most as f64).log10().ceil();
                let step: f64 = format!("1e{exponent}").parse().unwrap_or(1.0);
                let steps = axis.offsets().iter().map(|offset| ((offset / step).round() as u128).min(most));
                (steps.collect(), step, step / 2.0)
            }
        };
        let bits = steps.iter().copied().fold(1, u128::max).ilog2() + 1;
        let steps = steps.into_iter().map(|steps| Plain::Integer(steps as i128));
        (Self { least: axis.least(), step, bits, error }, steps.collect())
    }

    /// Whole bits, so that the program does not show the greatest value.
    fn domain(&self) -> Domain {
        Domain::Integers(0..=(1 << self.bits) - 1)
    }
}

fn fit(x: Grid, y: Grid, rows: u64, sums: &[Plain]) -> Option<Fit> {
    let [Some(sum_x), Some(sum_y), Some(sum_xy), Some(sum_xx)] =
        <[_; 4]>::try_from(sums).ok()?.map(Plain::integer)
    else {
        return None;
    };
    // n² times the covariance or the variance, in integers, where nothing cancels.
    let moment =
        |products: i128, other| products.checked_mul(rows.into())?.checked_sub(sum_x.checked_mul(other)?);
    let (covariance, variance) =
        (moment(sum_xy, sum_y)?, moment(sum_xx, sum_x).filter(|&moment| moment > 0)?);
    let mean = |grid: Grid, sum: i128| grid.least + grid.step * sum as f64 / rows as f64;
    let slope = covariance as f64 / variance as f64 * y.step / x.step;
    let line = Line { slope, intercept: mean(y, sum_y) - slope * mean(x, sum_x) };

    // Moving each value by at most e moves a mean and a deviation by at most e. The rest is Cauchy-Schwarz.
    let x_deviation = (variance as f64).sqrt() * x.step / rows as f64;
    let y_deviation = y.step * 2f64.powi(y.bits as i32 - 1);
    let covariance_error = x.error * y_deviation + y.error * (x_deviation + x.error);
    let variance_error = x.error * (2.0 * x_deviation + x.error);
    let slope_bound = (covariance_error + slope.abs() * variance_error) / (x_deviation - x.error).powi(2);
    let intercept_bound = y.error + slope.abs() * x.error + slope_bound * (mean(x, sum_x).abs() + x.error);
    Some(Fit { line, slope_bound, intercept_bound })
}
