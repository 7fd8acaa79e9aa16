//! Secret and evaluation key files. A key that opens is also put to work.

use std::io::Read;

use torusdrive_crypto::{Encoding, EvaluationKey, SecretKey};
use torusdrive_files::Kind;
use torusdrive_protocol::{FHEW_MODULUS, KeySet, NTT_MODULUS};
use zerocopy::IntoBytes;

use crate::container::{Specimen, seeds_of, write};

/// Making larger keys would take the fuzzer's time.
const MOST_GENERATED_BYTES: u64 = 16 << 10;

/// How many of these parsers take the file.
pub fn takers(file: &Specimen) -> usize {
    let secret = file.parsed(SecretKey::load(file.path())).map(|key| check_secret(file, &key));
    let public = file.parsed(EvaluationKey::open(file.path())).map(|key| check_evaluation(file, &key));
    secret.into_iter().chain(public).count()
}

fn check_secret(file: &Specimen, key: &SecretKey) {
    assert!(file.saved(|path| key.save(path).unwrap()) == file.bytes, "saving changed the key");

    let encoding = Encoding::PAPER;
    let error = key.decrypt(&key.encrypt(3.0, encoding).unwrap()).unwrap() - 3.0;
    let noise = f64::from_le_bytes(*file.payload().first_chunk().unwrap());
    assert!(error.abs() <= (10.0 * noise + 1e-9) * encoding.period(), "{error} with noise {noise}");

    if key.key_set().bkntt_bytes() + key.key_set().ksk_bytes() <= MOST_GENERATED_BYTES {
        match EvaluationKey::generate(key, file.beside("public"), |_, _| {}) {
            Ok(public) => assert_eq!((public.key_set(), public.key_tag()), (key.key_set(), key.key_tag())),
            Err(error) => assert!(key.key_set().polynomial_size() < 32, "{error}"),
        }
    }
}

fn check_evaluation(file: &Specimen, key: &EvaluationKey) {
    let (mut bkntt, mut ksk) = (Vec::new(), Vec::new());
    let read = key.bkntt().read_to_end(&mut bkntt).and(key.ksk().read_to_end(&mut ksk));
    assert_eq!(file.parsed(read).is_some(), file.is_sound());
    if !file.is_sound() {
        return;
    }
    let payload = file.payload();
    let (coefficients, rest) = payload.split_at(4 * key.key_set().bkntt_words() as usize);
    assert!(bkntt.len() as u64 == key.key_set().bkntt_bytes() && ksk == rest);

    // A polynomial's values at the roots of X^N + 1 add up to N times its constant, and BKNTT divides by N.
    let (size, fhew) = (key.key_set().polynomial_size(), key.key_set().is_fhew());
    let (p, width) = if fhew { (FHEW_MODULUS.into(), 4) } else { (i128::from(NTT_MODULUS), 8) };
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |high, &byte| high << 8 | i128::from(byte));
    for (values, coefficients) in bkntt.chunks(width * size).zip(coefficients.chunks(4 * size)).take(4) {
        let (sum, constant) = (values.chunks(width).map(number).sum::<i128>(), number(&coefficients[..4]));
        assert_eq!(sum % p, if fhew { constant } else { (constant as i32).into() }.rem_euclid(p));
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let set = KeySet::torus32(2, 1, 5, (8, 1), (4, 1));
    let bits: Vec<u32> = (0..34).map(|i| i % 3 % 2).collect();
    let secret = [[1e-6f64, 1e-8].as_bytes(), bits.as_bytes()].concat();
    let public: Vec<u8> = (0..set.bkntt_bytes() / 2 + set.ksk_bytes()).map(|i| (i * 37) as u8).collect();
    [(Kind::SecretKey, secret), (Kind::EvaluationKey, public)]
        .iter()
        .flat_map(|(kind, payload)| seeds_of(|path| write(path, *kind, set, payload)))
        .collect()
}
