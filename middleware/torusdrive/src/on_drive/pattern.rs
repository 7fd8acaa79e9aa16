//! tfhe-rs's hook for another executor, which it calls an atomic pattern.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::{fmt, iter};

use super::gatherer::Gatherer;
use crate::tfhe::core_crypto::prelude::{LweDimension, MsDecompressionType};
use crate::tfhe::shortint::atomic_pattern::{
    AtomicPattern, AtomicPatternKind, AtomicPatternMut, AtomicPatternServerKey,
};
use crate::tfhe::shortint::ciphertext::CompressedModulusSwitchedCiphertext;
use crate::tfhe::shortint::server_key::{LookupTableOwned, LookupTableSize, ManyLookupTableOwned};
use crate::tfhe::shortint::{Ciphertext, CiphertextModulus, EncryptionKeyChoice};
use crate::tfhe::{ServerKey, integer};

/// The same key with its look-ups on a drive. Its optional parts, such as compression keys, stay on the host.
pub fn replace(key: ServerKey, drive: Arc<Gatherer>) -> ServerKey {
    let (
        integer,
        casting,
        packing,
        unpacking,
        squashing,
        squashed_packing,
        randomizing,
        oprf,
        transciphering,
        tag,
    ) = key.into_raw_parts();
    let mut shortint = integer.into_raw_parts();
    let host = Arc::new(shortint.atomic_pattern);
    shortint.atomic_pattern = AtomicPatternServerKey::Dynamic(Box::new(Pattern { drive, host }));
    let integer = integer::ServerKey::from_raw_parts(shortint);
    ServerKey::from_raw_parts(
        integer,
        casting,
        packing,
        unpacking,
        squashing,
        squashed_packing,
        randomizing,
        oprf,
        transciphering,
        tag,
    )
}

#[derive(Clone)]
struct Pattern {
    drive: Arc<Gatherer>,
    /// It knows the sizes, and does the two halves of a bootstrap that tfhe-rs's modulus-switched ciphertexts lie between.
    host: Arc<AtomicPatternServerKey>,
}

impl AtomicPattern for Pattern {
    fn apply_lookup_table_assign(&self, block: &mut Ciphertext, table: &LookupTableOwned) {
        let samples = self.drive.extract(block.ct.as_ref(), table.acc.as_ref(), &[0]);
        block.ct.as_mut().copy_from_slice(&samples);
    }

    fn apply_many_lookup_table(&self, block: &Ciphertext, table: &ManyLookupTableOwned) -> Vec<Ciphertext> {
        let coefficients: Vec<_> =
            (0..table.function_count()).map(|index| index * table.sample_extraction_stride).collect();
        let samples = self.drive.extract(block.ct.as_ref(), table.acc.as_ref(), &coefficients);
        let result = |(sample, &degree)| {
            let mut result = block.clone();
            result.ct.as_mut().copy_from_slice(sample);
            result.degree = degree;
            result
        };
        iter::zip(samples.chunks(block.ct.lwe_size().0), &table.per_function_output_degree)
            .map(result)
            .collect()
    }

    fn switch_modulus_and_compress(&self, block: &Ciphertext) -> CompressedModulusSwitchedCiphertext {
        self.host.switch_modulus_and_compress(block)
    }

    fn decompress_and_apply_lookup_table(
        &self,
        block: &CompressedModulusSwitchedCiphertext,
        table: &LookupTableOwned,
    ) -> Ciphertext {
        self.host.decompress_and_apply_lookup_table(block, table)
    }

    fn ciphertext_lwe_dimension_for_key(&self, key: EncryptionKeyChoice) -> LweDimension {
        self.host.ciphertext_lwe_dimension_for_key(key)
    }

    fn ciphertext_modulus_for_key(&self, key: EncryptionKeyChoice) -> CiphertextModulus {
        self.host.ciphertext_modulus_for_key(key)
    }

    fn ciphertext_decompression_method(&self) -> MsDecompressionType {
        self.host.ciphertext_decompression_method()
    }

    fn lookup_table_size(&self) -> LookupTableSize {
        self.host.lookup_table_size()
    }

    fn kind(&self) -> AtomicPatternKind {
        self.host.kind()
    }

    fn deterministic_execution(&self) -> bool {
        true
    }
}

impl AtomicPatternMut for Pattern {
    /// A drive's words never vary.
    fn set_deterministic_execution(&mut self, _: bool) {}
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.drive, &other.drive)
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("OnDrive")
    }
}

// A caller holds nothing of the drive's while it can panic.
impl UnwindSafe for Pattern {}
impl RefUnwindSafe for Pattern {}
