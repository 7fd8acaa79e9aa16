//! A user of unmodified tfhe-rs, whose files a drive computes on. `tests/full/stock.sh` repeats `arithmetic` at
//! tfhe-rs's default parameters.

mod arithmetic;
mod fingerprints;
mod keys;
mod lists;
mod owner;
mod tables;
