//! The `torusdrive` command.

mod assembly;
mod bench;
mod blob;
mod cache;
mod card;
mod client;
mod column;
mod completions;
mod compute;
mod core_tool;
mod cores;
mod demo;
mod device;
mod drives;
mod evaluation;
mod explain;
mod explore;
mod expression;
mod guest;
mod help;
mod info;
mod keys;
mod outputs;
mod program_file;
mod progress;
mod query;
mod registers;
mod regress;
mod report;
mod ring;
mod rounding;
mod run;
mod saved;
mod secret;
mod selftest;
mod sweeps;
mod table;
mod table_options;
mod vm;

use std::env;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use torusdrive::Emulator;
use torusdrive::transport::EndOnSignal;

use crate::report::{Report, fail, print_error};

/// Compute on encrypted data on an NVMe drive, real or emulated.
#[derive(Parser)]
#[command(name = "torusdrive", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object on standard output. If the command fails, the object has an "error" field
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Multiply two encrypted numbers on the drive
    ///
    /// The command makes keys on first use, encrypts X and Y, runs the program and decrypts the product. With a
    /// parameter set that is meant for gates, such as fhew, it computes the truth table of NAND instead.
    Demo(demo::Demo),
    /// Boot Linux in QEMU with an emulated drive attached
    ///
    /// The guest sees the drive as /dev/nvme0n1, and shares the current folder with the host.
    Vm(vm::Vm),
    /// Benchmark a drive, or compare two saved runs
    ///
    /// The benchmarks run under criterion, and each run is saved under a name.
    Bench(bench::Bench),
    /// Show a drive's capabilities, counters and free space
    Info(info::Info),
    /// Check that a drive implements the protocol correctly
    Selftest(selftest::Selftest),
    /// Make a secret key and an evaluation key, or import them
    ///
    /// The secret key encrypts and decrypts, and stays with the owner of the data. The evaluation key lets a drive
    /// compute on that data, and cannot decrypt it.
    Keygen(client::Keygen),
    /// Show or clear the cache of prepared keys
    ///
    /// An emulator starts quickly because it maps keys that an earlier command has prepared. The cache holds no secret
    /// key, and whatever is removed from it is made again when it is needed.
    Cache(cache::Cache),
    /// Make a secret for authenticating over NVMe/TCP
    ///
    /// Give the same file to the drive and to each of its hosts. This secret has nothing to do with the keys that
    /// encrypt data.
    Secret(secret::Secret),
    /// Encrypt a number, or the columns of a table, into a file
    Encrypt(client::Encrypt),
    /// Decrypt a number or a table
    Decrypt(client::Decrypt),
    /// Store, fetch, list and delete files (blobs) on a drive
    #[command(subcommand)]
    Blob(blob::Blob),
    /// Store, fetch, list and delete encrypted columns
    #[command(subcommand)]
    Column(column::Column),
    /// Store, extend, fetch, list and delete compressed tables
    #[command(subcommand)]
    Table(table::Table),
    /// Run SQL on a stored table, with parameters that stay encrypted
    ///
    /// The table's owner gets the answer as CSV. Anyone who has the owner's public key can also ask, and gets an
    /// encrypted answer that only the owner can read.
    Query(query::Query),
    /// Load stored keys and programs into the drive's memory
    ///
    /// The drive reads the blobs from its own SSD into its registers, so the host does not send them again.
    Load(registers::Load),
    /// Free the drive's memory, and keep what is stored
    ///
    /// The command frees registers. Their blobs stay on the SSD, and `load` brings them back.
    Release(registers::Release),
    /// Evaluate an expression on encrypted inputs
    ///
    /// The command compiles the expression, encrypts the inputs, runs the program on the drive and decrypts the
    /// result.
    Eval(expression::Eval),
    /// Compile an expression to a program, and estimate its cost
    ///
    /// Compiling needs no keys.
    Compile(expression::Compile),
    /// Assemble a program from assembly text
    Asm(assembly::Asm),
    /// Print a program file as assembly text
    Disasm(assembly::Disasm),
    /// Run a program on encrypted files or stored columns
    ///
    /// The command needs the evaluation key of the data's owner, but not the secret key.
    Run(run::Run),
    /// Fit a line to two columns of a table, under encryption
    Regress(regress::Regress),
    /// Compute on polynomials: ring programs, BFV, CKKS and LTV
    #[command(subcommand)]
    Ring(ring::Ring),
    /// Repeat the papers' measurements, and write a report
    ///
    /// By default the command repeats the evaluation of the platform paper (Ohba et al.), and saves it as a run. It
    /// can also list, show and compare saved runs.
    Report(evaluation::Evaluation),
    /// Check an RTL core, or estimate its area
    #[command(subcommand)]
    Core(cores::Core),
    /// Try many designs, and plot device time against area
    ///
    /// The command times one program on every combination of the values in --vary. It needs no keys.
    Explore(explore::Explore),
    /// Export the card as a vendor's project, or import that project's reports
    #[command(subcommand)]
    Card(card::Card),
    /// Print a script that makes a shell complete these commands
    Completions(completions::Completions),
}

/// The whole command line, as users see it.
fn parser() -> clap::Command {
    help::add(outputs::add_option(Cli::command()))
}

/// How a command that ran to its end answers.
enum Answer {
    Report(Report),
    /// The status of a guest, which has printed its own output.
    Status(ExitCode),
}

fn run(arguments: &ArgMatches) -> anyhow::Result<Answer> {
    let Cli { command, json } = Cli::from_arg_matches(arguments)?;
    outputs::check(arguments)?;
    let _signals = EndOnSignal::install()?;
    let report = match command {
        Command::Bench(command) => command.run(),
        Command::Demo(command) => command.run(),
        Command::Info(command) => command.run(),
        Command::Selftest(command) => command.run(),
        Command::Keygen(command) => command.run(),
        Command::Cache(command) => command.run(),
        Command::Secret(command) => command.run(),
        Command::Encrypt(command) => command.run(),
        Command::Decrypt(command) => command.run(json),
        Command::Blob(command) => command.run(),
        Command::Load(command) => command.run(),
        Command::Release(command) => command.run(),
        Command::Eval(command) => command.run(),
        Command::Compile(command) => command.run(),
        Command::Asm(command) => command.run(),
        Command::Disasm(command) => command.run(),
        Command::Run(command) => command.run(),
        Command::Regress(command) => command.run(),
        Command::Ring(command) => command.run(json),
        Command::Column(command) => command.run(),
        Command::Table(command) => command.run(json),
        Command::Query(command) => command.run(json),
        Command::Report(command) => command.run(),
        Command::Core(command) => command.run(),
        Command::Explore(command) => command.run(),
        Command::Card(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Vm(_) if json => anyhow::bail!(
            "vm prints what its command prints; put --json after the command, as in `torusdrive vm -- \
             torusdrive info --json`"
        ),
        Command::Vm(command) => return command.run().map(Answer::Status),
    };
    report.map(Answer::Report)
}

fn run_guest_agent() -> anyhow::Result<()> {
    let _signals = EndOnSignal::install()?;
    Ok(torusdrive_vm::agent::run()?)
}

/// Prints the help, the version or a usage error, and exits.
fn leave_parser(error: clap::Error) -> ! {
    // The parser gives no options after a failure. What follows `--` is not an option of ours.
    let json = env::args_os().skip(1).take_while(|word| word != "--").any(|word| word == "--json");
    if json && error.use_stderr() {
        let text = match error.kind() {
            ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
                "a subcommand is missing; --help lists them".to_owned()
            }
            _ => error.to_string(),
        };
        let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        print_error(&cause.lines().map(str::trim).collect::<Vec<_>>().join(" "));
    }
    error.exit()
}

fn main() -> ExitCode {
    torusdrive::print_warnings();
    // The agent stays out of the parser, because completion scripts would offer even a hidden command.
    if env::args_os().nth(1).is_some_and(|word| word == torusdrive_vm::agent::ARGUMENT) {
        return run_guest_agent().map_or_else(|error| fail(&error, false), |()| ExitCode::SUCCESS);
    }
    let arguments = parser().try_get_matches().unwrap_or_else(|error| leave_parser(error));
    let (json, answer) = (arguments.get_flag("json"), run(&arguments));
    // The emulators have ended by now, so it is known whether their traces and waveforms are whole.
    match (answer, Emulator::check_recordings()) {
        (Ok(Answer::Report(mut report)), recorded) => {
            report.failure = report.failure.or(recorded.err().map(|error| error.to_string()));
            report.print(json)
        }
        (Ok(Answer::Status(status)), Ok(())) => status,
        (Ok(Answer::Status(_)), Err(error)) => fail(&error.into(), json),
        (Err(error), _) => fail(&error, json),
    }
}
