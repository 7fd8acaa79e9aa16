//! The Rust fuzz targets, behind libFuzzer's interface. `docs/internals/testing.md` says how to run them.

mod container;
mod data_files;
mod files;
mod key_files;
mod queries;
mod ring_files;
mod texts;
mod wire;

use std::ffi::c_int;
use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs, process, slice};

struct Target {
    name: &'static str,
    /// Panics on a fault. Otherwise tells whether the parser took the input.
    run: fn(&[u8]) -> bool,
    seeds: fn() -> Vec<Vec<u8>>,
}

static TARGETS: [Target; 7] = [
    Target { name: "query", run: queries::run, seeds: queries::seeds },
    Target { name: "files", run: files::run, seeds: files::seeds },
    Target { name: "assembly", run: texts::assembly, seeds: texts::assembly_seeds },
    Target { name: "formula", run: texts::formula, seeds: texts::formula_seeds },
    Target { name: "table", run: texts::table, seeds: texts::table_seeds },
    Target { name: "ring-files", run: ring_files::run, seeds: ring_files::seeds },
    Target { name: "wire", run: wire::run, seeds: wire::seeds },
];

/// The program's name chooses it, so that each target is a program, as those in C++ are.
static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let program = env::current_exe().unwrap();
    TARGETS.iter().find(|target| program.ends_with(target.name)).expect("no target has this program's name")
});

/// With `TORUSDRIVE_FUZZ_SEEDS` set, writes the seeds in that folder and exits.
#[unsafe(no_mangle)]
pub extern "C" fn LLVMFuzzerInitialize(_argc: *mut c_int, _argv: *mut *mut *mut u8) -> c_int {
    let Some(folder) = env::var_os("TORUSDRIVE_FUZZ_SEEDS") else { return 0 };
    for (index, seed) in (TARGET.seeds)().iter().enumerate() {
        assert!((TARGET.run)(seed), "seed {index} is refused, so the target would test little");
        fs::write(Path::new(&folder).join(format!("seed-{index}")), seed).unwrap();
    }
    process::exit(0)
}

/// Runs one input.
///
/// # Safety
///
/// `data` must point to `bytes` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn LLVMFuzzerTestOneInput(data: *const u8, bytes: usize) -> c_int {
    // SAFETY: the caller promises it, and libFuzzer's pointer is not null even for an empty input.
    (TARGET.run)(unsafe { slice::from_raw_parts(data, bytes) });
    0
}
