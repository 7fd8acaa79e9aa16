//! What the end-to-end tests share. They run the programs that `make` leaves in `build/bin`.

pub mod tap;

use std::env;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;

use serde_json::Value;
use tempfile::TempDir;
use torusdrive::transport::Drive;
use torusdrive::{EvaluationKey, KeyFolder, Options, Parameters, SecretKey, Session, connect, store};

/// The top folder of the project.
pub fn top() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned()
}

/// A user who shares the simulators of the RTL's own tests.
pub fn architect() -> User {
    let (user, shared) = (User::default(), top().join("build/cache/torusdrive/cores"));
    fs::create_dir_all(&shared).unwrap();
    fs::create_dir_all(user.path(".cache/torusdrive")).unwrap();
    symlink(shared, user.path(".cache/torusdrive/cores")).unwrap();
    user
}

/// The Python that has SEAL.
pub fn python() -> PathBuf {
    let path = top().join("build/lib/torusdrive/python/bin/python");
    assert!(path.is_file(), "{} is missing; `make seal` sets it up", path.display());
    path
}

/// A built program.
pub fn program(name: &str) -> PathBuf {
    let path = top().join("build/bin").join(name);
    assert!(path.is_file(), "{} is missing; `make test` builds it", path.display());
    path
}

/// A program of `examples/`, which Cargo builds with the tests.
pub fn example(name: &str) -> PathBuf {
    let path = env::current_exe().unwrap().with_file_name("../examples").join(name);
    assert!(path.is_file(), "{} is missing; `make test` builds it", path.display());
    path
}

/// The keys for tests that `make test-paper` repeats at full size: those of `TORUSDRIVE_PARAMS`, or `small`.
pub fn keys_under_test() -> (SecretKey, EvaluationKey) {
    match env::var("TORUSDRIVE_PARAMS").map_or(Parameters::SMALL, |name| name.parse().unwrap()) {
        Parameters::SMALL => small_keys(),
        other => KeyFolder::cached(other).unwrap().open_or_generate(other, |_, _| ()).unwrap(),
    }
}

/// `tfhe-rs` if `TORUSDRIVE_PARAMS` names it, as the long checks do, or else `tfhe-rs-small`.
pub fn parameters_on_64_bits() -> Parameters {
    let full = env::var("TORUSDRIVE_PARAMS")
        .is_ok_and(|name| name.parse::<Parameters>().unwrap() == Parameters::TFHE_RS);
    if full { Parameters::TFHE_RS } else { Parameters::TFHE_RS_SMALL }
}

/// New `small` keys. The evaluation key's file lives on, with no name, for as long as it is open.
pub fn small_keys() -> (SecretKey, EvaluationKey) {
    let folder = tempfile::tempdir().unwrap();
    KeyFolder::new(folder.path()).generate(Parameters::SMALL, false, |_, _| ()).unwrap()
}

/// The cycles that `soft-core.toml` gives a piece of the firmware's work, such as "command".
pub fn firmware_cost(work: &str) -> f64 {
    let board = fs::read_to_string(top().join("systemc/boards/soft-core.toml")).unwrap();
    let value = board.lines().find_map(|line| line.strip_prefix(&format!("{work}_cycles = ")));
    value.unwrap().replace('_', "").parse().unwrap()
}

/// A standalone `torusdrive-emu`, which clients can reach in turn.
pub struct Emulator {
    child: Child,
    folder: TempDir,
    /// What it said when it started.
    greeting: Vec<String>,
}

impl Emulator {
    /// Starts one with these options.
    pub fn start(options: &[&str]) -> Self {
        Self::spawn(options, tempfile::tempdir().unwrap(), Stdio::inherit())
    }

    /// Starts one whose standard error is kept for [`Emulator::wait`].
    pub fn start_with_log(options: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let log = File::create(folder.path().join("log")).unwrap();
        Self::spawn(options, folder, log.into())
    }

    /// Starts one that serves NVMe/TCP on a free port of loopback, and whose log is kept.
    pub fn listen(options: &[&str]) -> Self {
        Self::listen_on("0", options)
    }

    /// The same at this address.
    pub fn listen_on(address: &str, options: &[&str]) -> Self {
        Self::start_with_log(&[&["--listen", address], options].concat())
    }

    fn spawn(options: &[&str], folder: TempDir, log: Stdio) -> Self {
        let mut command = Command::new(program("torusdrive-emu"));
        if !options.contains(&"--listen") {
            command.arg("--socket").arg(folder.path().join("socket"));
        }
        command.arg("--exit-on-eof").args(options).env("XDG_CACHE_HOME", top().join("build/cache"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let lines = BufReader::new(child.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let lines = lines.skip_while(|line| line.starts_with("building a simulator"));
        let greeting = lines.take(if options.contains(&"--metrics") { 3 } else { 1 }).collect();
        let mut emulator = Self { child, folder, greeting };
        assert!(!emulator.greeting.is_empty(), "the emulator did not start: {:?}", emulator.wait());
        emulator
    }

    /// Its socket.
    pub fn socket(&self) -> PathBuf {
        self.folder.path().join("socket")
    }

    /// Its process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The value for `--device`.
    pub fn address(&self) -> String {
        let place = self.greeting[0].trim_start_matches("listening on ");
        if place.starts_with("tcp:") { place.to_owned() } else { format!("vfio-user:{place}") }
    }

    /// The host and port of its `--metrics`.
    pub fn metrics(&self) -> &str {
        self.greeting[2].split('/').nth(2).unwrap()
    }

    /// The options that reach it.
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.address = self.address().parse().unwrap();
        options
    }

    /// Connects.
    pub fn drive(&self) -> Drive {
        connect(&self.options()).unwrap()
    }

    /// Connects, and opens the store.
    pub fn session(&self) -> Session {
        Session::on(self.drive(), store::Format::IfBlank).unwrap()
    }

    /// A figure in KiB from the process's status, such as `VmRSS`.
    pub fn memory_kib(&self, name: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let line = status.lines().find(|line| line.starts_with(name)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    }

    /// The CPU time that it has used, in hundredths of a second.
    pub fn cpu_ticks(&self) -> u64 {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.child.id())).unwrap();
        stat.split(' ').skip(13).take(2).map(|field| field.parse::<u64>().unwrap()).sum()
    }

    /// Tells it to leave, unless it has. Returns how it ended, and its log if that was kept.
    pub fn wait(&mut self) -> (ExitStatus, String) {
        (self.child.wait().unwrap(), fs::read_to_string(self.folder.path().join("log")).unwrap_or_default())
    }

    /// Ends it as a crash would.
    pub fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        self.child.wait().unwrap();
    }
}

/// A user with an empty home folder, which is also their current folder.
pub struct User(TempDir);

/// How a command ended.
#[derive(Debug)]
pub struct Ran {
    /// Its exit status.
    pub status: i32,
    /// Its standard output.
    pub stdout: Vec<u8>,
    /// Its standard error.
    pub stderr: String,
}

impl Default for User {
    fn default() -> Self {
        Self(tempfile::tempdir().unwrap())
    }
}

impl User {
    /// A user who has the files that release 7287c03 wrote, with its images unpacked. `keys` is for `tfhe-rs-small`,
    /// and `small` has the secret key of the reals.
    pub fn of_the_release() -> Self {
        let (user, release) = (Self::default(), top().join("tests/7287c03"));
        let unpack = r#"cp -r "$0"/* . && zstd -dq *.zst && chmod u+w *.img"#;
        assert!(
            user.spawn(Path::new("sh"), &["-c", unpack, release.to_str().unwrap()]).wait().unwrap().success()
        );
        user
    }

    /// A file in the home folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Starts a program as this user, with pipes for its standard streams.
    pub fn spawn(&self, program: &Path, arguments: &[&str]) -> Child {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .env_clear()
            .env("HOME", self.0.path())
            .env("PATH", "/usr/bin:/bin")
            .current_dir(&self.0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Runs `torusdrive` with these arguments and this standard input.
    pub fn run_with(&self, arguments: &[&str], input: &[u8]) -> Ran {
        let mut child = self.spawn(&program("torusdrive"), arguments);
        let mut stdin = child.stdin.take().unwrap();
        let output = thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        Ran { status: output.status.code().expect("no signal ended it"), stdout: output.stdout, stderr }
    }

    /// Runs `torusdrive` with the words of `line` and `--json`, and expects success.
    pub fn json(&self, line: &str) -> Value {
        let ran = self.run_with(&line.split(' ').chain(["--json"]).collect::<Vec<_>>(), &[]);
        assert_eq!(ran.status, 0, "{line}: {}{}", ran.stderr, String::from_utf8_lossy(&ran.stdout));
        serde_json::from_slice(&ran.stdout).unwrap()
    }

    /// Runs `torusdrive` with the words of `line`, expects success, and gives its standard output.
    pub fn text(&self, line: &str) -> String {
        let ran = self.run_with(&line.split(' ').collect::<Vec<_>>(), &[]);
        assert_eq!(ran.status, 0, "{line}: {}", ran.stderr);
        String::from_utf8(ran.stdout).unwrap()
    }

    /// Runs `torusdrive` with the words of `line`, and expects a clean failure that mentions `cause`.
    pub fn fails(&self, line: &str, cause: &str) {
        let ran = self.run_with(&line.split(' ').collect::<Vec<_>>(), &[]);
        assert!(matches!(ran.status, 1 | 2) && ran.stdout.is_empty(), "{line}: {ran:?}");
        assert!(ran.stderr.contains(cause), "{line}: no {cause:?} in: {}", ran.stderr);
    }
}

/// Asserts that a command's JSON has this result, within the noise.
pub fn assert_result(json: &Value, expected: f64) {
    assert!((json["result"].as_f64().unwrap() - expected).abs() < 1.0, "{json} is not {expected}");
}
