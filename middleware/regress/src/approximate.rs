//! The platform paper's method, on approximate numbers: the sums, the division and the intercept are all on the drive.

use torusdrive_compiler::{self as compiler, Circuit, Compiled, Domain, Options};
use torusdrive_crypto::{Parameters, Plain};

use crate::{Axis, Error, Fit, Line, Points, Regression};

/// A frame leaves a column's mean within this of 0, and its mean square from [`LEAST_SQUARE`] to 1.
const MOST_MEAN: f64 = 1.0 / 16.0;
const LEAST_SQUARE: f64 = 0.7;
/// What the program may be told of the least mean square. A tight promise gives the sum a large scale, but the noise of
/// many rows can outgrow it.
const PROMISED_SQUARES: [f64; 3] = [LEAST_SQUARE, 0.5, 0.3];

pub(crate) fn plan(points: &Points, parameters: Parameters) -> Result<Regression, Error> {
    let rows = points.rows() as u64;
    let [(x, xs), (y, ys)] = [points.x(), points.y()].map(Frame::around);
    let attempts =
        PROMISED_SQUARES.map(|square| compile([domain(&xs), domain(&ys)], square, rows, parameters));
    let compiled =
        attempts.into_iter().flatten().min_by(|a, b| a.accuracy()[0].bound.total_cmp(&b.accuracy()[0].bound));
    let compiled = compiled.ok_or_else(|| {
        Error::Unsuitable(format!(
            "the sums of these {rows} rows would drown in noise; take fewer with --rows, or use --params tfhe-rs"
        ))
    })?;
    Ok(Regression {
        program: compiled.program().clone(),
        parameters,
        parts: 1,
        inputs: [xs, ys].map(|values| values.into_iter().map(Plain::Real).collect()).into(),
        method: "the host centres and scales the data, and the drive computes the sums, the division and the intercept, \
                 approximately"
            .to_owned(),
        notes: Vec::new(),
        finish: Box::new(move |outputs| {
            let [slope, height] = [0, 1].map(|index| compiled.decode(index, outputs[index]).real());
            let [slope_bound, height_bound] = [0, 1].map(|index| compiled.accuracy()[index].bound);
            let (slope, slope_bound) = (slope * y.unit / x.unit, slope_bound * y.unit / x.unit);
            Ok(Fit {
                line: Line { slope, intercept: y.origin + y.unit * height - slope * x.origin },
                slope_bound,
                intercept_bound: y.unit * height_bound + slope_bound * x.origin.abs(),
            })
        }),
    })
}

/// The steps of the paper's Table 20. Each promise follows from the frames, by Cauchy-Schwarz.
fn compile(
    [x, y]: [Domain; 2],
    least_square: f64,
    rows: u64,
    parameters: Parameters,
) -> Result<Compiled, compiler::Error> {
    let (circuit, count) = (Circuit::new(), rows as f64);
    let (x, y) = (circuit.input("x", x), circuit.input("y", y));
    let [mean_x, mean_y, mean_xy, mean_xx] = [
        (x, -MOST_MEAN, MOST_MEAN),
        (y, -MOST_MEAN, MOST_MEAN),
        (x * y, -1.0, 1.0),
        (x * x, least_square, 1.0),
    ]
    .map(|(term, least, most)| term.sum().within(least * count, most * count) / count);
    let covariance = (mean_xy - mean_x * mean_y).within(-1, 1);
    let steepest = (LEAST_SQUARE - MOST_MEAN * MOST_MEAN).sqrt().recip();
    let slope = (covariance / (mean_xx - mean_x * mean_x)).within(-steepest, steepest);
    circuit.output("slope", slope);
    circuit.output("intercept", mean_y - slope * mean_x);
    circuit.compile(Options::from(parameters).with_own_encodings().for_rows(rows..=rows))
}

/// A column's origin and unit, which stay on the host. They are rough, so the drive still has to find the means and the
/// variance.
#[derive(Clone, Copy)]
struct Frame {
    origin: f64,
    /// 0 for a column that has only one value.
    unit: f64,
}

impl Frame {
    /// With the column's values in it.
    fn around(axis: &Axis) -> (Self, Vec<f64>) {
        let root_mean_square = |centre: f64| {
            let squares = axis.offsets().iter().map(|offset| ((offset - centre) / axis.span()).powi(2));
            axis.span() * (squares.sum::<f64>() / axis.offsets().len() as f64).sqrt()
        };
        if axis.span() == 0.0 {
            return (Self { origin: axis.least(), unit: 0.0 }, axis.offsets().to_vec());
        }
        let grain = (MOST_MEAN * root_mean_square(axis.mean_offset())).log2().floor().exp2();
        let centre = (axis.mean_offset() / grain).round() * grain;
        let unit = ((4.0 * root_mean_square(centre).log2()).ceil() / 4.0).exp2();
        let values = axis.offsets().iter().map(|offset| (offset - centre) / unit);
        (Self { origin: axis.least() + centre, unit }, values.collect())
    }
}

/// It is public, so its ends are rounded to halves.
fn domain(values: &[f64]) -> Domain {
    let (least, most) =
        values.iter().fold((-1f64, 1f64), |(least, most), &value| (least.min(value), most.max(value)));
    Domain::Reals((2.0 * least).floor() / 2.0..=(2.0 * most).ceil() / 2.0)
}
