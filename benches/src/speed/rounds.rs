//! Timing that holds up on a machine whose speed drifts.

use anyhow::Result;

/// Our figure, and the one that it is divided by, from about the same moment.
#[derive(Clone, Copy)]
pub struct Round {
    pub ours: f64,
    pub peer: f64,
}

/// Measures the peer, then ours and the peer in turn. Each of ours is set against the mean of its two neighbours,
/// which cancels a steady drift.
pub fn interleave(
    rounds: usize,
    mut ours: impl FnMut() -> Result<f64>,
    mut peer: impl FnMut() -> Result<f64>,
) -> Result<Vec<Round>> {
    let mut before = peer()?;
    (0..rounds)
        .map(|_| {
            let (ours, after) = (ours()?, peer()?);
            Ok(Round { ours, peer: std::mem::replace(&mut before, after).midpoint(after) })
        })
        .collect()
}

/// Of at least one value.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
