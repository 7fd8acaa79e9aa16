//! tfhe-rs's keys and files on the command line, good and bad.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use tfhe::prelude::*;
use tfhe::shortint::parameters::{
    CarryModulus, ClassicPBSParameters, DecompositionLevelCount, ModulusSwitchType,
};
use tfhe::{ClientKey, CompressedServerKey, ConfigBuilder, FheInt8, FheUint8, FheUint16};
use torusdrive::Parameters;

use super::owner::Owner;

const SMALL: Parameters = Parameters::TFHE_RS_SMALL;

#[test]
fn her_client_key_encrypts_and_decrypts_what_tfhe_rs_does() {
    let owner = Owner::new(SMALL);
    owner.send("client.bin", &owner.key);
    owner.send("x", &FheInt8::encrypt(-77i8, &owner.key));
    let json = owner.server.json("decrypt x --keys client.bin");
    assert!(json["result"] == -77 && json["type"] == "i8", "{json}");
    owner.server.json("encrypt 54321 --type FheUint16 -o y --keys client.bin");
    assert_eq!(FheDecrypt::<u16>::decrypt(&owner.fetch::<FheUint16>("y"), &owner.key), 54_321);
    owner.server.json("encrypt 1844674407370955161.5e1 --type u64 -o y --keys client.bin");
    assert_eq!(owner.server.json("decrypt y --keys client.bin")["result"], u64::MAX);

    // Her own files have no fingerprint, so only the blocks show a wrong key: all 32 are clean with a chance of 2^-96.
    owner.send("y", &tfhe::FheUint64::encrypt(u64::MAX, &owner.key));
    owner.send("other.bin", &Owner::new(SMALL).key);
    owner.server.fails("decrypt y --keys other.bin", "does not decrypt");
    owner.server.fails("keygen --import other.bin --import server.bin -o keys", "not a pair");
    for line in ["encrypt 1 -o client.bin", "decrypt y -o client.bin", "encrypt 1 -o server.bin"] {
        owner.server.fails(&format!("{line} --keys client.bin"), "would be lost");
    }
    owner.server.fails("blob put client.bin", "never reach a drive");
}

#[test]
fn tfhe_rs_computes_with_the_keys_of_keygen() {
    let owner = Owner::new(SMALL);
    let (user, read) = (&owner.server, |name| fs::read(owner.server.path(name)).unwrap());
    user.json("keygen --params tfhe-rs-small -o keys");
    assert_eq!(fs::metadata(user.path("keys/client.key")).unwrap().permissions().mode() & 0o777, 0o600);
    user.json("encrypt 200 -o x --keys keys");
    tfhe::set_server_key(owner.fetch::<CompressedServerKey>("keys/server.key").decompress());
    let sum =
        owner.fetch::<FheUint8>("x") + FheUint8::encrypt(100u8, &owner.fetch::<ClientKey>("keys/client.key"));
    owner.send("sum", &sum);
    assert_eq!(user.json("decrypt sum --keys keys")["result"], 44);

    let before = ["keys/client.key", "keys/server.key"].map(read);
    user.fails("keygen -o keys", "--force");
    assert_eq!(user.json("keygen --lookups -o keys")["lookup_key"], "keys/lookups.key");
    assert!(before == ["keys/client.key", "keys/server.key"].map(read));
    user.json("keygen --params tfhe-rs-small -o keys --force");
    assert!(!user.path("keys/lookups.key").exists(), "the old secret's look-up key is left");
    user.fails("decrypt sum --keys keys", "key mismatch");
    user.fails("keygen --params small --lookups -o reals", "no look-up key");
}

#[test]
fn a_server_key_imports_alone_and_whole() {
    let Owner { server, .. } = Owner::new(SMALL);
    let json = server.json("keygen --import server.bin -o keys");
    assert!(json["params"] == "tfhe-rs-small" && json["secret_key"].is_null(), "{json}");
    let key = fs::read(server.path("server.bin")).unwrap();
    assert!(fs::read(server.path("keys/server.key")).unwrap() == key);
    server.fails("keygen --import server.bin -o keys", "already holds keys");
    server.fails("keygen --import server.bin --lookups -o more", "secret key");
    server.json("keygen --import server.bin -o alone");
    server.fails("keygen --lookups -o alone", "without its secret key");
    assert!(!server.path("more").exists());

    let mut random = fastrand::Rng::with_seed(1);
    for length in (0..8).map(|_| random.usize(100..key.len())) {
        fs::write(server.path("cut"), &key[..length]).unwrap();
        server.fails("keygen --import cut -o more", "damaged");
    }
}

#[test]
fn unsupported_keys_and_types_are_named() {
    let owner = Owner::new(SMALL);
    let other = ClientKey::generate(ConfigBuilder::with_custom_parameters(ClassicPBSParameters {
        carry_modulus: CarryModulus(8),
        ks_level: DecompositionLevelCount(3),
        modulus_switch_noise_reduction_params: ModulusSwitchType::Standard,
        ..SMALL.tfhe().unwrap()
    }));
    owner.send("other-client", &other);
    owner.send("other-server", &CompressedServerKey::new(&other));
    let named =
        "carry modulus 8 (not 4), key-switch levels 3 (not 4), modulus switch Standard (not CenteredMean)";
    for file in ["other-client", "other-server"] {
        owner.server.fails(&format!("keygen --import {file} -o keys"), named);
    }
    let noisy = ClassicPBSParameters {
        lwe_noise_distribution: tfhe::shortint::parameters::DynamicDistribution::new_t_uniform(40),
        ..SMALL.tfhe().unwrap()
    };
    owner.send("noisy", &ClientKey::generate(ConfigBuilder::with_custom_parameters(noisy)));
    owner.server.fails(
        "keygen --import noisy -o keys",
        "parameters: LWE noise TUniform with bound 2^40 (not TUniform with bound 2^45). The",
    );
    owner.send("fourier", &owner.server_key.decompress());
    owner.server.fails("keygen --import fourier -o keys", "CompressedServerKey::new");

    owner.send("client.bin", &owner.key);
    owner.send("carries", &FheUint8::encrypt(1u8, &other));
    owner.server.fails("decrypt carries --keys client.bin", "carry modulus 8 (not 4)");
    owner.send("wide", &tfhe::FheUint256::encrypt(1u128, &owner.key));
    owner.server.fails("decrypt wide --keys client.bin", "no FheUint256");
    owner.server.fails("decrypt server.bin --keys client.bin", "CompressedServerKey");
}
