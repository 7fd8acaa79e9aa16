//! Times tfhe-rs for the speed table. It runs in a process of its own, so that it can be built for one CPU and with
//! link-time optimization, which the programs that we install cannot.

mod programs;
mod timing;
mod work;

use std::io;

use anyhow::{Result, bail};
pub use programs::{PROGRAMS, Program, set_everywhere};
use rayon::ThreadPoolBuilder;
pub use timing::{timed, timed_on_threads};
pub use work::OPERANDS;

/// Answers each line of standard input with a line that has the seconds for one piece of work.
///
/// A request is `WORK PARAMETERS THREADS COUNT`. Each thread does the work `COUNT` times, on a rayon pool of two
/// threads. For `keygen`, it does 1/`COUNT` of the work instead.
pub fn serve() -> Result<()> {
    ThreadPoolBuilder::new().num_threads(2).build_global()?;
    // Only the latest is kept, since one may hold gigabytes.
    let mut latest: Option<(String, work::Timer)> = None;
    for line in io::stdin().lines() {
        let line = line?;
        let [work, parameters, threads, count] = line.split(' ').collect::<Vec<_>>()[..] else {
            bail!("\"{line}\" is not WORK PARAMETERS THREADS COUNT");
        };
        let name = format!("{work} {parameters}");
        let timer = match latest.take().filter(|(same, _)| *same == name) {
            Some((_, timer)) => timer,
            None => work::prepare(work, parameters.parse()?)?,
        };
        println!("{}", timer(threads.parse()?, count.parse()?)?);
        latest = Some((name, timer));
    }
    Ok(())
}
