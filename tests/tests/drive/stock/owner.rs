//! The owner of a `ClientKey`, who uses only tfhe-rs, and a server that has only her `CompressedServerKey`.

use std::fs::{self, File};
use std::io::BufReader;

use tfhe::named::Named;
use tfhe::safe_serialization::{safe_deserialize, safe_serialize};
use tfhe::shortint::parameters::{self as sets, CompressionParameters};
use tfhe::{ClientKey, CompressedServerKey, ConfigBuilder, Unversionize, Versionize};
use torusdrive::Parameters;
use torusdrive_tests::User;

pub struct Owner {
    pub key: ClientKey,
    pub server_key: CompressedServerKey,
    /// Its folder has `server.bin`.
    pub server: User,
}

/// Nothing of ours has a part in her configuration, unless it is the small one.
fn config(parameters: Parameters) -> (ConfigBuilder, CompressionParameters) {
    match parameters {
        Parameters::TFHE_RS => (ConfigBuilder::default(), sets::COMP_PARAM_MESSAGE_2_CARRY_2),
        Parameters::TFHE_RS_GAUSSIAN => (
            ConfigBuilder::with_custom_parameters(sets::PARAM_MESSAGE_2_CARRY_2_KS_PBS_GAUSSIAN_2M128),
            sets::COMP_PARAM_MESSAGE_2_CARRY_2_KS_PBS_GAUSSIAN_2M128,
        ),
        Parameters::TFHE_RS_KS32 => (
            ConfigBuilder::with_custom_parameters(sets::PARAM_MESSAGE_2_CARRY_2_KS32_PBS_TUNIFORM_2M128),
            sets::COMP_PARAM_MESSAGE_2_CARRY_2,
        ),
        small => {
            (ConfigBuilder::with_custom_parameters(small.tfhe().unwrap()), small.tfhe_compression().unwrap())
        }
    }
}

impl Owner {
    pub fn new(parameters: Parameters) -> Self {
        Self::of(config(parameters).0)
    }

    pub fn with_compression(parameters: Parameters) -> Self {
        let (config, compression) = config(parameters);
        Self::of(config.enable_compression(compression))
    }

    fn of(config: ConfigBuilder) -> Self {
        let key = ClientKey::generate(config);
        let owner = Self { server_key: CompressedServerKey::new(&key), key, server: User::default() };
        owner.send("server.bin", &owner.server_key);
        owner
    }

    pub fn send<T: serde::Serialize + Versionize + Named>(&self, name: &str, object: &T) {
        let mut bytes = Vec::new();
        safe_serialize(object, &mut bytes, 1 << 30).unwrap();
        fs::write(self.server.path(name), bytes).unwrap();
    }

    pub fn fetch<T: serde::de::DeserializeOwned + Unversionize + Named>(&self, name: &str) -> T {
        safe_deserialize(BufReader::new(File::open(self.server.path(name)).unwrap()), 1 << 30).unwrap()
    }
}
