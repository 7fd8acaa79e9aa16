//! Compute on encrypted numbers on a torusdrive: an NVMe drive that runs programs on ciphertexts. This crate speaks
//! only NVMe to the drive, so your code does not depend on whether that is real or emulated.
//!
//! # A first job
//!
//! The client makes keys and encrypts two numbers. The drive gets only the evaluation key and the ciphertexts, and
//! multiplies them. The client then decrypts the result.
//!
//! ```
//! use torusdrive::{Encoding, KeyFolder, Options, Parameters, Program, Session, Trigger};
//!
//! let parameters = Parameters::SMALL;
//! let folder = tempfile::tempdir()?;
//! let (secret, evaluation) = KeyFolder::new(folder.path()).open_or_generate(parameters, |_, _| ())?;
//! let inputs = [secret.encrypt(3.0, Encoding::PAPER)?, secret.encrypt(-2.0, Encoding::PAPER)?];
//!
//! // This starts a private emulator, unless TORUSDRIVE_DEVICE names another drive.
//! let mut session = Session::open(&Options::from_env()?)?;
//! let keys = session.load_keys(&evaluation, |_, _| ())?;
//! let program = Program::multiply(parameters.key_set(), Encoding::PAPER)?;
//! let outcome = session.job(keys, &program)?.run(&inputs, Trigger::Read)?;
//!
//! // With these parameters, numbers are approximate.
//! assert!((secret.decrypt(&outcome.result)? + 6.0).abs() < 1.0);
//! println!("the hardware would take {} s", outcome.device_seconds);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The emulator is the program `torusdrive-emu`. This crate looks for it at `TORUSDRIVE_EMU`, then beside your program,
//! and then on `PATH`.
//!
//! **The examples use [`Parameters::SMALL`] and [`Parameters::TFHE_RS_SMALL`], which are quick and not secure.** For real
//! data, use [`Parameters::PAPER`] for approximate real numbers, or [`Parameters::TFHE_RS`] for exact integers.
//!
//! # Where to start
//!
//! Each of these has an example. Where one uses `secret` and `evaluation` without making them, they come from a
//! [`KeyFolder`], as above.
//!
//! | To do this | Start with |
//! |---|---|
//! | Run a tfhe-rs program, with one line changed | [`on_drive()`], [`OnDrive`] |
//! | Make keys, encrypt and decrypt | [`KeyFolder`], [`SecretKey`] |
//! | Use your own tfhe-rs keys and ciphertexts | [`EvaluationKey`], [`Column`] |
//! | Save and load encrypted tables | [`EncryptedTable`], [`TableFile`] |
//! | Compile arithmetic to a [`Program`] | [`Circuit`] |
//! | Write a program's instructions yourself | [`assemble`], [`disassemble`], [`ProgramBuilder`] |
//! | Run a program on a drive | [`Session`], [`Job`] |
//! | Compute on columns that stay on the drive | [`Session::store_column`], [`Job::scan_into`] |
//! | Store compressed tables, and query them in SQL | [`Session::put_table`], [`PreparedQuery`] |
//! | Share the rows among several drives | [`Pool`] |
//! | Compute on polynomials | [`ring`], [`Rings`] |
//! | Choose a drive, or set up an emulator | [`Options`], [`Emulator`] |
//! | Use blobs, or bare NVMe commands | [`Session::store`], [`connect()`] |
//! | Predict device time, or split it by unit | [`Session::estimate`], [`Share`] |
//! | Check that a drive keeps the protocol | [`selftest`] |
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `spdk` | On | Everything that talks to a drive. It builds SPDK. Without it, the crate still compiles programs, assembles, encrypts and decrypts |
//! | `criterion` | Off | `DeviceTime`, which makes criterion measure device time |

#[cfg(feature = "spdk")]
mod address;
#[cfg(feature = "spdk")]
mod connect;
#[cfg(feature = "criterion")]
mod device_time;
#[cfg(feature = "spdk")]
mod emulator;
#[cfg(feature = "spdk")]
mod error;
#[cfg(feature = "spdk")]
mod estimate;
#[cfg(feature = "spdk")]
mod job;
#[cfg(feature = "spdk")]
mod network;
#[cfg(feature = "spdk")]
mod on_drive;
#[cfg(feature = "spdk")]
mod pool;
#[cfg(feature = "spdk")]
mod query;
#[cfg(feature = "spdk")]
mod requirements;
#[cfg(feature = "spdk")]
mod rings;
mod same_file;
#[cfg(feature = "spdk")]
pub mod selftest;
#[cfg(feature = "spdk")]
mod session;
mod split;
#[cfg(feature = "spdk")]
mod stored_column;
#[cfg(feature = "spdk")]
mod stored_table;
mod warnings;

pub use same_file::same_file;
pub use split::Share;
pub use torusdrive_assembly as assembly;
pub use torusdrive_compiler::{self as compiler, Compiled, Domain};
pub use torusdrive_compressed as tables;
pub use torusdrive_crypto::{
    self as crypto, Ciphertext, ColumnInfo, Encoding, Parameters, Plain, PublicKey, TestVector, TfheValue,
    Type, tfhe,
};
pub use torusdrive_program as program;
pub use torusdrive_protocol as protocol;
pub use torusdrive_sql::{self as sql, Query};
pub use warnings::print_warnings;
#[cfg(feature = "spdk")]
pub use {
    address::Address,
    connect::{Options, connect},
    emulator::{Emulator, EmulatorOptions},
    error::Error,
    estimate::Estimate,
    job::{Job, Outcome, Source, TableOutcome, Trigger, check_inputs},
    network::Network,
    on_drive::{OnDrive, on_drive},
    pool::{Event, Pool, PoolEstimate, PoolOutcome},
    query::{PreparedQuery, QueryEstimate},
    rings::{RingSource, Rings},
    session::{KeyLifetime, LoadedKeys, Session},
    stored_column::StoredColumn,
    stored_table::StoredTable,
    torusdrive_spdk_nvme as spdk, torusdrive_store as store, torusdrive_transport as transport,
};
#[cfg(feature = "criterion")]
pub use {criterion, device_time::DeviceTime};

// The examples of other crates' entry points stand here, so that they show the paths that users write and compile into
// one test program. rustdoc puts each item's own documentation after them, under "Details".

/// Makes a pair of keys once, and opens it again later.
///
/// ```
/// use torusdrive::{KeyFolder, Parameters};
///
/// // `KeyFolder::cached(parameters)?` is the folder that the `torusdrive` command uses.
/// let place = tempfile::tempdir()?;
/// let folder = KeyFolder::new(place.path());
/// let (secret, _evaluation) = folder.open_or_generate(Parameters::SMALL, |_done, _total| ())?;
///
/// // A server needs only the evaluation key.
/// secret.check_pair(&folder.evaluation()?)?;
/// assert_eq!(folder.secret()?.key_tag(), secret.key_tag());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Details
///
pub use torusdrive_crypto::KeyFolder;

/// Encrypts and decrypts. It stays with the client, and a drive never gets it.
///
/// ```
/// use torusdrive::{Encoding, Parameters, SecretKey};
///
/// let secret = SecretKey::generate(Parameters::SMALL);
/// // This encoding holds real numbers from -10 to 10.
/// let ciphertext = secret.encrypt(2.5, Encoding::PAPER)?;
/// assert!((secret.decrypt(&ciphertext)? - 2.5).abs() < 0.1);
/// assert!(secret.encrypt(11.0, Encoding::PAPER).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Details
///
pub use torusdrive_crypto::SecretKey;

/// The key with which a drive computes. A [`KeyFolder`] makes one, or you can import your own from tfhe-rs.
///
/// Here tfhe-rs makes the keys, encrypts and decrypts, and the drive takes the place of its server.
///
/// ```
/// use torusdrive::tfhe::prelude::*;
/// use torusdrive::tfhe::{ClientKey, CompressedServerKey, ConfigBuilder, FheUint8};
/// use torusdrive::{Circuit, Column, EvaluationKey, Options, Parameters, Session, Type};
///
/// // `ConfigBuilder::default()` goes with `Parameters::TFHE_RS`.
/// let parameters = Parameters::TFHE_RS_SMALL;
/// let client_key = ClientKey::generate(ConfigBuilder::with_custom_parameters(parameters.tfhe().unwrap()));
/// let evaluation = EvaluationKey::import(&CompressedServerKey::new(&client_key))?;
/// let input = Column::from_tfhe(&[FheUint8::encrypt(250u8, &client_key)])?;
///
/// let circuit = Circuit::new();
/// circuit.output("y", circuit.input("x", Type::Uint(8)) + 10u8);
/// let compiled = circuit.compile(parameters)?;
///
/// let mut session = Session::open(&Options::default())?;
/// let keys = session.load_keys(&evaluation, |_, _| ())?;
/// let outcome = session.job(keys, compiled.program())?.run_columns(&[input])?;
///
/// let y: u8 = outcome.results[0].to_tfhe::<FheUint8>()?[0].decrypt(&client_key);
/// assert_eq!(y, 4); // It wraps, as in tfhe-rs.
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Details
///
pub use torusdrive_crypto::EvaluationKey;

/// Encrypted values, as [`Job::run_columns`] takes and returns them.
///
/// ```
/// use torusdrive::{Parameters, Plain, SecretKey, Type};
///
/// let secret = SecretKey::generate(Parameters::TFHE_RS_SMALL);
/// let ages = [31, 45, 27].map(Plain::Integer);
/// let column = secret.encrypt_column(Type::Uint(8), &ages)?;
/// assert_eq!(column.rows(), 3);
/// assert_eq!(secret.decrypt_column(&column)?, ages);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Details
///
pub use torusdrive_crypto::Column;

/// Named columns in memory, which can be saved as one file.
///
/// ```
/// use torusdrive::{EncryptedTable, Parameters, Plain, SecretKey, Type};
///
/// let secret = SecretKey::generate(Parameters::TFHE_RS_SMALL);
/// let ages = secret.encrypt_column(Type::Uint(8), &[31, 45].map(Plain::Integer))?;
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("people.table");
/// EncryptedTable::new(vec![("age".into(), ages.clone())])?.save(&path)?;
///
/// assert_eq!(EncryptedTable::load(&path)?.columns(), [("age".into(), ages)]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Details
///
pub use torusdrive_crypto::EncryptedTable;

/// Streams an encrypted table from its file, for example to a drive.
///
/// ```
/// use torusdrive::{Options, Session, TableFile};
/// # use torusdrive::{EncryptedTable, Parameters, Plain, SecretKey, Type};
/// # let secret = SecretKey::generate(Parameters::TFHE_RS_SMALL);
/// # let ages = secret.encrypt_column(Type::Uint(8), &[31, 45].map(Plain::Integer))?;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("people.table");
/// # EncryptedTable::new(vec![("age".into(), ages)])?.save(&path)?;
///
/// // This file has a column of two ages.
/// let file = TableFile::open(&path)?;
/// let columns: Vec<_> = file.columns.iter().map(|(name, info)| (name.as_str(), info)).collect();
///
/// let session = Session::open(&Options::default())?;
/// session.store_columns(&columns, file.samples)?;
/// assert_eq!(session.column("age")?.info.rows, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Details
///
pub use torusdrive_crypto::TableFile;

/// Compiles arithmetic on encrypted numbers to a [`Program`]. Compiling needs no keys and no drive.
///
/// [`Job`] shows how to run the program.
///
/// ```
/// use torusdrive::{Circuit, Domain, Parameters};
///
/// let circuit = Circuit::new();
/// let x = circuit.input("x", Domain::Reals(-4.0..=4.0));
/// let y = circuit.input("y", Domain::Reals(-4.0..=4.0));
/// circuit.output("z", (x * y).max(0));
///
/// let compiled = circuit.compile(Parameters::PAPER)?;
/// println!("{} bootstraps for each row", compiled.bootstraps(1));
/// // Real numbers are approximate, and the compiler bounds each output's error.
/// assert!(compiled.accuracy()[0].bound < 3.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Details
///
pub use torusdrive_compiler::Circuit;

/// What a drive runs. A [`Circuit`], a [`ProgramBuilder`] or [`assemble`] makes one, and a few are built in.
///
/// `torusdrive run` takes the file that [`Program::save`] writes.
///
/// ```
/// use torusdrive::{Encoding, Parameters, Program};
///
/// let program = Program::multiply(Parameters::SMALL.key_set(), Encoding::PAPER)?;
/// assert_eq!(program.inputs().len(), 2);
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("multiply.program");
/// program.save(&path)?;
/// assert_eq!(Program::load(&path)?, program);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Details
///
pub use torusdrive_program::Program;

/// Writes a program one instruction at a time.
///
/// This one computes max(x - y, 0). Its [`TestVector`] is the table of the function that the bootstrap applies.
///
/// ```
/// use torusdrive::{Encoding, Options, Parameters, ProgramBuilder, Session, TestVector, Trigger};
/// # let folder = tempfile::tempdir()?;
/// # let (secret, evaluation) = torusdrive::KeyFolder::new(folder.path()).generate(Parameters::SMALL, false, |_, _| ())?;
///
/// let (key_set, encoding) = (Parameters::SMALL.key_set(), Encoding::PAPER);
/// let mut builder = ProgramBuilder::new(key_set);
/// let (x, y) = (builder.input("x", encoding), builder.input("y", encoding));
/// let relu = builder.table(TestVector::new(key_set, encoding, encoding, |z| z.max(0.0))?);
/// builder.homsub(x, y).bootstrap(relu, x);
/// let program = builder.finish(x)?;
///
/// let mut session = Session::open(&Options::default())?;
/// let keys = session.load_keys(&evaluation, |_, _| ())?;
/// let inputs = [secret.encrypt(1.0, encoding)?, secret.encrypt(4.0, encoding)?];
/// let outcome = session.job(keys, &program)?.run(&inputs, Trigger::Read)?;
/// assert!(secret.decrypt(&outcome.result)?.abs() < 0.5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Details
///
pub use torusdrive_program::ProgramBuilder;

/// Makes a [`Program`] from assembly text.
///
/// ```
/// use torusdrive::{Parameters, assemble};
///
/// let text = "
///     .input x
///     .table relu(z) = max(z, 0)
///     bootstrap relu, x
///     return x
/// ";
/// let program = assemble(text, Parameters::SMALL)?.program;
/// assert_eq!(program.instructions().len(), 2);
///
/// let error = assemble("frobnicate x", Parameters::SMALL).unwrap_err();
/// assert!(error.to_string().contains("frobnicate"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Details
///
pub use torusdrive_assembly::assemble;

/// Shows any [`Program`] as assembly text.
///
/// ```
/// use torusdrive::{Encoding, Parameters, Program, assemble, disassemble};
///
/// let program = Program::multiply(Parameters::SMALL.key_set(), Encoding::PAPER)?;
/// let text = disassemble(&program);
/// assert!(text.contains("bootstrap"));
/// assert_eq!(assemble(&text, Parameters::SMALL)?.program, program);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Details
///
pub use torusdrive_assembly::disassemble;

/// Programs on polynomials, which a [`ring::Builder`] makes and [`Rings`] runs.
///
/// ```
/// use torusdrive::protocol::RingOp;
/// use torusdrive::ring::{Builder, Tower};
///
/// // Polynomials of 2^9 coefficients, modulo two primes of 40 bits.
/// let tower = Tower::new(9, &Tower::primes(9, &[40, 40], &[])?)?;
/// let mut builder = Builder::new(tower);
/// let (a, b) = (builder.input(0, 2), builder.input(1, 2));
/// let sum = builder.combine(RingOp::RAdd, &a, &b)?;
/// builder.emit(&sum)?;
///
/// let program = builder.finish()?;
/// assert_eq!(program.ring_inputs().len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Details
///
pub use torusdrive_program::ring;
