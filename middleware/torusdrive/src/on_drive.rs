//! A tfhe-rs `ServerKey` whose bootstraps run on a drive.

mod gatherer;
mod pattern;
mod runner;

use std::sync::Arc;

use torusdrive_protocol::{Counters, Cycles};
use torusdrive_transport::Drive;

use self::gatherer::Gatherer;
use self::runner::Runner;
use crate::tfhe::{CompressedServerKey, ServerKey};
use crate::{Error, EvaluationKey, Options, Session};

/// A key for tfhe-rs's `set_server_key`, whose bootstraps run on the drive that `TORUSDRIVE_DEVICE` names, or else on a
/// private emulator. [`OnDrive`] also gives the cost, and has the details.
///
/// # Example
///
/// ```
/// use torusdrive::tfhe::prelude::*;
/// use torusdrive::tfhe::{ClientKey, CompressedServerKey, ConfigBuilder, FheUint8, set_server_key};
/// # let small = torusdrive::Parameters::TFHE_RS_SMALL.tfhe().unwrap();
/// # let client_key = ClientKey::generate(ConfigBuilder::with_custom_parameters(small));
///
/// set_server_key(torusdrive::on_drive(&CompressedServerKey::new(&client_key))?);
///
/// let product = FheUint8::encrypt(6u8, &client_key) * FheUint8::encrypt(7u8, &client_key);
/// assert_eq!(FheDecrypt::<u8>::decrypt(&product, &client_key), 42);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn on_drive(key: &CompressedServerKey) -> Result<ServerKey, Error> {
    Ok(OnDrive::open(key, &Options::from_env()?)?.server_key())
}

/// A drive that does the bootstraps of ordinary tfhe-rs code. The host still does the additions between them.
///
/// The drive stays in use until this and every clone of its [key](OnDrive::server_key) have been dropped.
///
/// # Panics
///
/// tfhe-rs's operators cannot return an error. So if the drive fails, the operator panics with the cause, and so does
/// every later one.
///
/// # Example
///
/// ```
/// use torusdrive::tfhe::prelude::*;
/// use torusdrive::tfhe::{ClientKey, CompressedServerKey, ConfigBuilder, FheUint8, set_server_key};
/// use torusdrive::{OnDrive, Options};
/// # let small = torusdrive::Parameters::TFHE_RS_SMALL.tfhe().unwrap();
/// # let client_key = ClientKey::generate(ConfigBuilder::with_custom_parameters(small));
///
/// let on_drive = OnDrive::open(&CompressedServerKey::new(&client_key), &Options::default())?;
/// set_server_key(on_drive.server_key());
///
/// let _ = FheUint8::encrypt(6u8, &client_key) & FheUint8::encrypt(7u8, &client_key);
/// assert_eq!(on_drive.bootstraps()?, 4);
/// println!("the hardware would take {} s", on_drive.device_seconds()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct OnDrive {
    key: ServerKey,
    drive: Drive,
    at_start: Counters,
}

impl OnDrive {
    /// Connects to a drive, and loads the key for as long as it is in use.
    pub fn open(key: &CompressedServerKey, options: &Options) -> Result<Self, Error> {
        let evaluation = EvaluationKey::import(key)?;
        let session = Session::open(options)?;
        let drive = session.drive().clone();
        let gatherer = Gatherer::start(Runner::new(session, &evaluation)?);
        let at_start = drive.counters()?;
        Ok(Self { key: pattern::replace(key.decompress(), Arc::new(gatherer)), drive, at_start })
    }

    /// The key to give to `set_server_key`, on any number of threads.
    pub fn server_key(&self) -> ServerKey {
        self.key.clone()
    }

    /// The blind rotations so far.
    pub fn bootstraps(&self) -> Result<u64, Error> {
        Ok(self.counters()?.bootstraps)
    }

    /// The device time so far, with moving the samples but not the key.
    pub fn device_seconds(&self) -> Result<f64, Error> {
        Ok(Cycles(self.counters()?.cycles).seconds(self.drive.capabilities().clock_hz))
    }

    /// All that the drive has counted since the key was loaded.
    pub fn counters(&self) -> Result<Counters, Error> {
        Ok(self.drive.counters()?.since(&self.at_start))
    }

    /// The drive, as the criterion measurement `DeviceTime` takes it.
    pub fn drive(&self) -> &Drive {
        &self.drive
    }
}
