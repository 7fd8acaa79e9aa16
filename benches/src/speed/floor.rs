//! The memory floor: no bootstrap is faster than reading both keys once.

use std::hint::black_box;

use anyhow::Result;
use memmap2::{Advice, MmapMut};
use torusdrive::protocol::KeySet;
use torusdrive_peer::timed_on_threads;

const LINE_BYTES: usize = 64;
/// One stream leaves a core's bandwidth partly unused.
const STREAMS: usize = 8;

/// A buffer as large as BKNTT and KSK together.
pub struct Floor(MmapMut);

impl Floor {
    pub fn new(key_set: KeySet) -> Result<Self> {
        let mut buffer = MmapMut::map_anon(usize::try_from(key_set.bkntt_bytes() + key_set.ksk_bytes())?)?;
        // The emulator asks for huge pages too, and does without if there are none.
        let _ = buffer.advise(Advice::HugePage);
        // Untouched pages would all be the one page of zeros.
        buffer.fill(1);
        Ok(Self(buffer))
    }

    /// The seconds that these threads take to bring every cache line in once.
    pub fn seconds(&self, threads: usize) -> Result<f64> {
        let share = self.0.len() / threads;
        let read = |thread| Ok(black_box(touch(black_box(&self.0[thread * share..][..share]))));
        Ok(timed_on_threads(threads, 1, read)?.1 * threads as f64)
    }
}

fn touch(bytes: &[u8]) -> u8 {
    let lines = bytes.as_chunks::<LINE_BYTES>().0;
    let length = lines.len() / STREAMS;
    let streams: [_; STREAMS] = std::array::from_fn(|stream| &lines[stream * length..][..length]);
    (0..length).fold(0, |sum, line| streams.iter().fold(sum, |sum, stream| sum ^ stream[line][0]))
}
