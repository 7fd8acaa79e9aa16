//! Poseidon-NDP's workloads at small sizes, on made-up data. `torusdrive ring` runs them on yours.

use torusdrive::{Address, Options, Session};
use torusdrive_workloads::{Model, Network, Runner, Samples, logistic, matrix, mnist};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut options = Options::from_env()?;
    options.emulator.board = (options.address == Address::Emulator).then(|| "hepu".into());
    let mut runner = Runner { session: &mut Session::open(&options)?, progress: &mut |_, _, _| () };

    let product =
        matrix::multiply(&mut runner, &vec![vec![1, 2], vec![3, 4]], &vec![vec![5, 6], vec![7, 8]])?;
    println!("product: {:?}", product.results);

    let rows = vec![vec![1.0, 0.5], vec![-1.0, 0.5], vec![2.0, -1.0], vec![-1.5, -1.0]];
    let samples = Samples { rows, labels: vec![1, 0, 1, 0] };
    let weights = logistic::train(&mut runner, &samples, 2)?.results;
    let scores = logistic::test(&mut runner, &samples.rows, &weights, Model::Secret)?.results;
    println!("classes: {:?}", logistic::classes(&scores));

    let stroke = |lit: fn(usize) -> bool| {
        (0..Network::PIXELS).map(|pixel| if lit(pixel) { 255.0 } else { 0.0 }).collect()
    };
    let images = [stroke(|pixel| pixel % 28 == 14), stroke(|pixel| pixel / 28 == 4)];
    let digits =
        Samples { rows: images.iter().cycle().take(1000).cloned().collect(), labels: [1, 7].repeat(500) };
    let scores = mnist::infer(&mut runner, &Network::train(&digits, 2)?, &images, Model::Secret)?.results;
    println!("digits: {:?}", scores.iter().map(|scores| Network::digit(scores)).collect::<Vec<_>>());
    Ok(())
}
