//! Which rows go to which drive.

use std::ops::Range;

const PARTS_FOR_EACH_DRIVE: u64 = 4;

pub(super) fn usual_parts(rows: u64, drives: u64) -> u64 {
    rows.min(drives.saturating_mul(PARTS_FOR_EACH_DRIVE)).max(1)
}

/// Each part starts at a multiple of `step`.
pub(super) fn cut(rows: u64, parts: u64, step: u64) -> Vec<Range<u64>> {
    let steps = rows.div_ceil(step);
    let parts = parts.clamp(1, steps);
    let start = |part: u64| rows.min((steps / parts * part + part.min(steps % parts)) * step);
    (0..parts).map(|part| start(part)..start(part + 1)).collect()
}

/// Gives each part to the drive that would finish it first. `costs` are each drive's for one part.
pub(super) fn share_out(parts: &[usize], costs: &[f64]) -> Vec<Vec<usize>> {
    let mut shares = vec![Vec::new(); costs.len()];
    for &part in parts {
        let finish = |drive: &usize| (shares[*drive].len() + 1) as f64 * costs[*drive];
        let first = (0..costs.len()).min_by(|a, b| finish(a).total_cmp(&finish(b)));
        shares[first.expect("there is a drive")].push(part);
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_cover_the_rows_in_order_and_differ_by_at_most_one() {
        for (rows, parts) in (1..40).flat_map(|rows| (0..45).map(move |parts| (rows, parts))) {
            let cut = cut(rows, parts, 1);
            let mut lengths = cut.iter().map(|part| part.end - part.start);
            assert!(lengths.all(|length| length > 0 && length.abs_diff(rows / cut.len() as u64) <= 1));
            assert!(cut.into_iter().flatten().eq(0..rows));
        }
    }

    #[test]
    fn a_faster_board_gets_more() {
        let shares = share_out(&Vec::from_iter(0..12), &[4.0, 1.0, 4.0]);
        assert_eq!(shares.iter().map(Vec::len).collect::<Vec<_>>(), [2, 8, 2]);
    }
}
