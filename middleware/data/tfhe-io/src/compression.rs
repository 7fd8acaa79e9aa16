//! The keys that compress blocks into packs, and that take them out again.

use std::io::{Read, Write};

use sha3::Shake256;
use sha3::digest::{ExtendableOutput, Update};
use tfhe::conformance::ParameterSetConformant;
use tfhe::core_crypto::prelude::*;
use tfhe::integer::compression_keys::CompressionPrivateKeys;
use tfhe::safe_serialization::{safe_deserialize, safe_serialize};
use tfhe::shortint::list_compression;
use tfhe::shortint::parameters::list_compression::ClassicCompressionParameters;
use tfhe::shortint::parameters::{
    COMP_PARAM_MESSAGE_2_CARRY_2, COMP_PARAM_MESSAGE_2_CARRY_2_KS_PBS_GAUSSIAN_2M128, CompressionParameters,
};
use tfhe::{ClientKey, CompressedServerKey};

use crate::packs::packed;
use crate::server::{checked_seed, words_of};
use crate::{Client, Error, Expanded, Set, deserialized, tag_of, written};

const OTHER_PARAMETERS: &str = "compression parameters other than tfhe-rs's own for this set";

impl Set {
    /// tfhe-rs's parameters for compression. The small set's have packs of 8 blocks.
    pub const fn compression(self) -> ClassicCompressionParameters {
        let all = match self {
            Self::Gaussian => COMP_PARAM_MESSAGE_2_CARRY_2_KS_PBS_GAUSSIAN_2M128,
            _ => COMP_PARAM_MESSAGE_2_CARRY_2,
        };
        let CompressionParameters::Classic(classic) = all else { panic!("both sets are classic") };
        match self {
            Self::Small => ClassicCompressionParameters {
                packing_ks_polynomial_size: PolynomialSize(8),
                lwe_per_glwe: LweCiphertextCount(8),
                storage_log_modulus: CiphertextModulusLog(10),
                ..classic
            },
            _ => classic,
        }
    }
}

/// A server key's compression keys, with their masks drawn from their seeds.
pub struct CompressionKeys {
    /// The coefficients of the bootstrapping key that unpacks, in tfhe-rs's order.
    pub unpack: Vec<u64>,
    /// The packing key-switching key, likewise.
    pub pack: Vec<u64>,
    /// A full pack of zeros, which only the right secret key decrypts as that.
    pub zeros: Vec<u64>,
}

impl CompressionKeys {
    /// Reads a safe-serialized `CompressedServerKey` of at most `limit` bytes, which must have such keys.
    pub fn read(from: &mut dyn Read, limit: u64) -> Result<(Expanded, Self), Error> {
        Self::split(deserialized(|| safe_deserialize(from, limit))?)
    }

    /// Checks a server key, and gives its words and those of its compression keys.
    pub fn split(key: CompressedServerKey) -> Result<(Expanded, Self), Error> {
        let (_, _, Some(pack), Some(unpack), ..) = key.clone().into_raw_parts() else {
            return Err(Error::NoCompression);
        };
        let (whole, pack, unpack) =
            (Expanded::from_high_level(key)?, pack.into_raw_parts(), unpack.into_raw_parts());
        let wanted = (whole.set.pattern(), CompressionParameters::Classic(whole.set.compression())).into();
        if !deserialized(|| Ok(pack.is_conformant(&wanted) && unpack.is_conformant(&wanted)))? {
            return Err(Error::Unsupported(OTHER_PARAMETERS.into()));
        }
        let pack = checked_seed(&pack, &pack.packing_key_switching_key.compression_seed())?.decompress();
        let pack = pack.packing_key_switching_key;
        // The first row has one key bit, far below a block's last bit.
        let first = pack.as_glwe_ciphertext_list();
        let zeros = packed(&first.get(0), whole.set, whole.set.pack_blocks());
        let unpack = words_of(&unpack.into_raw_parts().0)?;
        Ok((whole, Self { unpack, pack: pack.into_container(), zeros }))
    }
}

impl Client {
    /// Makes a `CompressedServerKey` with compression keys and this tag, and writes it by safe serialization.
    pub fn write_table_key(&self, tag: u64, to: &mut dyn Write) -> Result<(), Error> {
        let compression = Some(CompressionPrivateKeys::from_raw_parts(self.compression_key()?));
        let (integer, tag) = (self.integer().clone(), tag_of(tag));
        let key = ClientKey::from_raw_parts(integer, None, compression, None, None, None, None, None, tag);
        written(safe_serialize(&CompressedServerKey::new(&key), to, u64::MAX))
    }

    /// The secret key that packs are under. A `ClientKey` without one gets one that follows from its ring key, so that
    /// there is still only one secret to keep.
    pub(crate) fn compression_key(&self) -> Result<list_compression::CompressionPrivateKeys, Error> {
        let wanted = self.set().compression();
        let (size, params) = (wanted.packing_ks_polynomial_size, CompressionParameters::Classic(wanted));
        let mut bytes = vec![0; wanted.packing_ks_glwe_dimension.0 * size.0];
        let Some(own) = self.key().clone().into_raw_parts().2.map(CompressionPrivateKeys::into_raw_parts)
        else {
            let ring: Vec<_> = self.ring_bits().iter().map(|&bit| bit as u8).collect();
            Shake256::default()
                .chain(b"torusdrive compression key")
                .chain(ring)
                .finalize_xof_into(&mut bytes);
            let bits = bytes.into_iter().map(|byte| u64::from(byte & 1)).collect();
            let post_packing_ks_key = GlweSecretKey::from_container(bits, size);
            return Ok(list_compression::CompressionPrivateKeys { post_packing_ks_key, params });
        };
        let key = &own.post_packing_ks_key;
        match own.params == params && key.polynomial_size() == size && key.as_ref().len() == bytes.len() {
            true => Ok(own),
            false => Err(Error::Unsupported(OTHER_PARAMETERS.into())),
        }
    }
}
