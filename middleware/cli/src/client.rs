//! `keygen`, `encrypt` and `decrypt`: the commands of the secret key's owner. They need no drive.

mod decrypt;
mod encrypt;
mod keygen;

use anyhow::anyhow;
use torusdrive::Encoding;

pub use self::decrypt::Decrypt;
pub use self::encrypt::Encrypt;
pub use self::keygen::Keygen;

pub fn check_range(encoding: Encoding, value: f64) -> anyhow::Result<()> {
    encoding.encode(value).map(drop).map_err(|error| anyhow!("{error}; --range widens it"))
}
