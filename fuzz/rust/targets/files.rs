//! Every file goes to the parsers of all kinds, of which one at most may take it.

use crate::container::Specimen;
use crate::{data_files, key_files};

pub fn run(input: &[u8]) -> bool {
    let file = Specimen::new(input);
    let takers = key_files::takers(&file) + data_files::takers(&file);
    assert!(takers <= 1, "the file is of two kinds");
    takers == 1
}

pub fn seeds() -> Vec<Vec<u8>> {
    [key_files::seeds(), data_files::seeds()].concat()
}
