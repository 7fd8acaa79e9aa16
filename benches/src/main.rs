//! `torusdrive-bench`: the benchmarks, with criterion's own options.

fn main() -> std::process::ExitCode {
    torusdrive_benches::main()
}
