//! What tfhe-rs is timed on. Every result is decrypted and checked.

use anyhow::{Context, Result, bail, ensure};
use torusdrive_crypto::reference::{Method, Reference, generate_share_of_keys};
use torusdrive_crypto::tfhe::prelude::{FheDecrypt, FheEncrypt, FheOrd};
use torusdrive_crypto::tfhe::shortint::ClassicPBSParameters;
use torusdrive_crypto::tfhe::{self, ClientKey, ConfigBuilder, FheUint64, shortint};
use torusdrive_crypto::{Encoding, KeyFolder, Parameters, SecretKey, TestVector};

use crate::{PROGRAMS, Program, set_everywhere, timed, timed_on_threads};

/// The operands of the rows on whole integers.
pub const OPERANDS: [u64; 2] = [0x9E37_79B9_7F4A_7C15, 0xD1B5_4A32_D192_ED03];

/// From a request's threads and count to the seconds for one piece of work.
pub type Timer = Box<dyn Fn(usize, usize) -> Result<f64>>;

pub fn prepare(work: &str, parameters: Parameters) -> Result<Timer> {
    let stock = || parameters.tfhe().with_context(|| format!("{work} needs tfhe-rs's own parameters"));
    let [a, b] = OPERANDS;
    let timer = match work {
        "keygen" => return Ok(key_generation(parameters)),
        "bootstrap" if parameters.tfhe().is_none() => bootstrap_on_32_bits(parameters)?,
        "bootstrap" => bootstrap_on_64_bits(stock()?),
        "add" => operation(stock()?, |a, b| a + b, |sum, key| sum.decrypt(key), a.wrapping_add(b)),
        "multiply" => {
            operation(stock()?, |a, b| a * b, |product, key| product.decrypt(key), a.wrapping_mul(b))
        }
        "compare" => operation(stock()?, |a, b| a.lt(b), |less, key| less.decrypt(key), a < b),
        _ => match PROGRAMS.into_iter().find(|(name, _)| *name == work) {
            Some(found) => program(stock()?, found),
            None => bail!("there is no work \"{work}\""),
        },
    };
    // The first time has costs that no later one has.
    timer(1, 1).map(|_| timer)
}

fn key_generation(parameters: Parameters) -> Timer {
    let secret = SecretKey::generate(parameters);
    Box::new(move |_, shares| {
        let (done, seconds) = timed(|| generate_share_of_keys(&secret, shares));
        Ok(done.map(|()| seconds * shares as f64)?)
    })
}

/// With the user's own keys, which the drive has too.
fn bootstrap_on_32_bits(parameters: Parameters) -> Result<Timer> {
    const INPUT: f64 = 9.0;
    let (secret, evaluation) = KeyFolder::cached(parameters)?.open_or_generate(parameters, |_, _| ())?;
    let reference = Reference::new(&evaluation, Method::Fft)?;
    let table = TestVector::new(secret.key_set(), Encoding::PAPER, Encoding::PAPER, |x| x / 2.0)?;
    let input = secret.encrypt(INPUT, Encoding::PAPER)?;
    Ok(Box::new(move |threads, each| {
        let (results, seconds) =
            timed_on_threads(threads, each, |_| Ok(reference.bootstrap(&input, &table)?))?;
        for result in results.concat() {
            let found = secret.decrypt(&result)?;
            ensure!((found - INPUT / 2.0).abs() < 1.0, "tfhe-rs gave {found} for half of {INPUT}");
        }
        Ok(seconds)
    }))
}

fn bootstrap_on_64_bits(parameters: ClassicPBSParameters) -> Timer {
    let (client, server) = shortint::gen_keys(parameters);
    let (input, table) = (client.encrypt(1), server.generate_lookup_table(|x| (x + 2) % 4));
    Box::new(move |threads, each| {
        let (results, seconds) =
            timed_on_threads(threads, each, |_| Ok(server.apply_lookup_table(&input, &table)))?;
        ensure!(
            results.concat().iter().all(|result| client.decrypt(result) == 3),
            "tfhe-rs's look-up is wrong"
        );
        Ok(seconds)
    })
}

fn program(parameters: ClassicPBSParameters, (_, run): Program) -> Timer {
    let (client, server) = tfhe::generate_keys(ConfigBuilder::with_custom_parameters(parameters));
    set_everywhere(&server);
    Box::new(move |_, each| Ok(timed_on_threads(1, each, |_| run(&client))?.1))
}

/// Through the high-level API, which chooses its circuit by the size of the rayon pool.
fn operation<Encrypted: Send + 'static, Clear: PartialEq + 'static>(
    parameters: ClassicPBSParameters,
    operate: fn(&FheUint64, &FheUint64) -> Encrypted,
    decrypt: fn(&Encrypted, &ClientKey) -> Clear,
    expected: Clear,
) -> Timer {
    let (client, server) = tfhe::generate_keys(ConfigBuilder::with_custom_parameters(parameters));
    let [a, b] = OPERANDS.map(|operand| FheUint64::encrypt(operand, &client));
    tfhe::set_server_key(server);
    Box::new(move |_, each| {
        let (results, seconds) = timed_on_threads(1, each, |_| Ok(operate(&a, &b)))?;
        ensure!(
            results[0].iter().all(|result| decrypt(result, &client) == expected),
            "tfhe-rs's result is wrong"
        );
        Ok(seconds)
    })
}
