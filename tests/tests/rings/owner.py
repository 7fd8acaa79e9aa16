"""A user of SEAL who knows nothing of torusdrive. `make SCHEME` saves files, and `read FILE` prints four slots."""

import sys
from typing import Any

from tenseal import sealapi as seal


def open_context() -> tuple[Any, Any]:
    parameters = seal.EncryptionParameters(seal.SCHEME_TYPE.NONE)
    parameters.load("parms")
    context = seal.SEALContext(parameters, True, seal.SEC_LEVEL_TYPE.TC128)
    return context, (seal.CKKSEncoder if parameters.scheme() == seal.SCHEME_TYPE.CKKS else seal.BatchEncoder)(context)


def make(scheme: str) -> None:
    parameters = seal.EncryptionParameters(getattr(seal.SCHEME_TYPE, scheme))
    parameters.set_poly_modulus_degree(8192)
    if scheme == "BFV":
        parameters.set_coeff_modulus(seal.CoeffModulus.BFVDefault(8192, seal.SEC_LEVEL_TYPE.TC128))
        parameters.set_plain_modulus(seal.PlainModulus.Batching(8192, 20))
    else:
        parameters.set_coeff_modulus(seal.CoeffModulus.Create(8192, [60, 40, 40, 60]))
    parameters.save("parms")
    context, encoder = open_context()
    generator, public, relinearization, galois = (
        seal.KeyGenerator(context),
        seal.PublicKey(),
        seal.RelinKeys(),
        seal.GaloisKeys(),
    )
    generator.create_public_key(public)
    generator.create_relin_keys(relinearization)
    generator.create_galois_keys([3], galois)
    for name, key in ("secret", generator.secret_key()), ("relin", relinearization), ("galois", galois):
        key.save(name)
    for name, values in ("x", [2, 3, 4, 5, 6]), ("y", [10, 20, 30, 40, 50]):
        plain, ciphertext = seal.Plaintext(), seal.Ciphertext()
        encoder.encode(*([values] if scheme == "BFV" else [[float(value) for value in values], 2.0**40]), plain)
        seal.Encryptor(context, public).encrypt(plain, ciphertext)
        ciphertext.save(name)
    seal.Encryptor(context, generator.secret_key()).encrypt_symmetric(plain).save("seeded")


def read(name: str) -> None:
    context, encoder = open_context()
    secret, ciphertext, plain = seal.SecretKey(), seal.Ciphertext(), seal.Plaintext()
    secret.load(context, "secret")
    ciphertext.load(context, name)
    seal.Decryptor(context, secret).decrypt(ciphertext, plain)
    slots = encoder.decode_double(plain) if ciphertext.is_ntt_form() else encoder.decode_int64(plain)
    print([round(slot) for slot in slots[:4]])


{"make": make, "read": read}[sys.argv[1]](sys.argv[2])
