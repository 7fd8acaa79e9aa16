//! The process that times tfhe-rs.

use std::cell::RefCell;
use std::env;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use torusdrive::Parameters;

pub struct Peer {
    process: RefCell<(Child, BufReader<ChildStdout>)>,
    /// Whether it is the build of `tools/peer.sh`, and not the portable one inside this program.
    pub is_fair: bool,
}

impl Peer {
    /// Starts the program that `TORUSDRIVE_PEER` names, or else this one again.
    pub fn start() -> Result<Self> {
        let named = env::var_os("TORUSDRIVE_PEER").filter(|path| !path.is_empty());
        let program = named.clone().map_or_else(env::current_exe, |path| Ok(path.into()))?;
        let mut command = Command::new(&program);
        // This gives its keys huge pages, as the emulator's have.
        command.arg("--peer").env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = started.with_context(|| format!("starting the peer, {}", program.display()))?;
        let answers = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Self { process: RefCell::new((child, answers)), is_fair: named.is_some() })
    }

    /// The wall time for one piece of work. See [`torusdrive_peer::serve`].
    pub fn seconds(&self, work: &str, parameters: Parameters, threads: usize, count: usize) -> Result<f64> {
        let (child, answers) = &mut *self.process.borrow_mut();
        let request = format!("{work} {parameters} {threads} {count}\n");
        child
            .stdin
            .as_mut()
            .expect("it is piped")
            .write_all(request.as_bytes())
            .context("asking the peer")?;
        let mut answer = String::new();
        ensure!(answers.read_line(&mut answer)? > 0, "the peer ended while it timed {work}");
        answer.trim().parse().with_context(|| format!("the peer answered {answer:?}"))
    }
}

impl Drop for Peer {
    /// Waiting closes its input, at which it ends.
    fn drop(&mut self) {
        let _ = self.process.get_mut().0.wait();
    }
}
