//! Programs for plain tfhe-rs, which know nothing of a drive. Each uses the server key that its caller has set, and fails
//! unless its result decrypts to that of the same work in the clear.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use torusdrive_crypto::tfhe::prelude::*;
use torusdrive_crypto::tfhe::{self, ClientKey, FheAsciiString, FheUint8, FheUint64, FheUint128, ServerKey};

/// A program's name, and the program.
pub type Program = (&'static str, fn(&ClientKey) -> Result<()>);

/// All of them.
pub const PROGRAMS: [Program; 4] =
    [("transfer", transfer), ("u128", arithmetic), ("search", search), ("sort", sort)];

/// Sets the key on this thread and on those of its rayon pool.
pub fn set_everywhere(key: &ServerKey) {
    rayon::broadcast(|_| tfhe::set_server_key(key.clone()));
    tfhe::set_server_key(key.clone());
}

/// Moves an amount between two balances, unless the sender lacks it.
fn transfer(key: &ClientKey) -> Result<()> {
    for (amount, expected) in [(300u64, [700, 5_000_000_300]), (1001, [1000, 5_000_000_000])] {
        let [from, to, amount] = [1000, 5_000_000_000, amount].map(|value| FheUint64::encrypt(value, key));
        let (left, lacks) = (&from).overflowing_sub(&amount);
        let balances = [lacks.select(&from, &left), &to + amount * FheUint64::cast_from(!&lacks)];
        let found: [u64; 2] = balances.map(|balance| balance.decrypt(key));
        ensure!(found == expected, "the balances are {found:?}");
    }
    Ok(())
}

fn arithmetic(key: &ClientKey) -> Result<()> {
    let [a, b] = [0x9E37_79B9_7F4A_7C15_F39C_C060_5CED_C834_u128, 0xD1B5_4A32_D192_ED03_8CB9_2BA7_2F3D_8DD7];
    let [x, y] = [a, b].map(|value| FheUint128::encrypt(value, key));
    let found: u128 = ((&x + &y) * 1001u128 - (x.max(&y) >> 7u8)).decrypt(key);
    let expected = a.wrapping_add(b).wrapping_mul(1001).wrapping_sub(a.max(b) >> 7);
    ensure!(found == expected, "the result is {found}, not {expected}");
    Ok(())
}

fn search(key: &ClientKey) -> Result<()> {
    let (text, word) = ("the quick brown fox jumps", "fox");
    let (place, is_there) =
        FheAsciiString::try_encrypt(text, key)?.find(&FheAsciiString::try_encrypt(word, key)?);
    let found = is_there.decrypt(key).then(|| FheDecrypt::<u32>::decrypt(&place, key) as usize);
    ensure!(found == text.find(word), "the word is found at {found:?}");
    Ok(())
}

/// An odd-even transposition sort, whose pairs run in parallel.
fn sort(key: &ClientKey) -> Result<()> {
    let mut clear = [200u8, 3, 77, 3, 255, 0, 140, 19];
    let mut values = clear.map(|value| FheUint8::encrypt(value, key));
    for round in 0..values.len() {
        values[round % 2..].par_chunks_exact_mut(2).for_each(|pair| {
            (pair[0], pair[1]) = pair[0].gt(&pair[1]).flip(&pair[0], &pair[1]);
        });
    }
    clear.sort_unstable();
    let found: [u8; 8] = values.map(|value| value.decrypt(key));
    ensure!(found == clear, "the sorted values are {found:?}");
    Ok(())
}
