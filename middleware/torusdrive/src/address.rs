//! Where a drive is.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use crate::Error;
use crate::spdk::PciAddress;

/// Where a drive is, as `--device` and `TORUSDRIVE_DEVICE` give it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Address {
    /// `emu`: a private emulator, which ends with its last user.
    #[default]
    Emulator,
    /// `vfio-user:PATH`: a controller behind this socket.
    VfioUser(PathBuf),
    /// `/dev/nvmeXnY`: a namespace under Linux's driver.
    Linux(PathBuf),
    /// `spdk:pcie:ADDRESS`: a PCIe function under SPDK's driver.
    SpdkPcie(PciAddress),
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if let Some(address) = text.strip_prefix("spdk:pcie:") {
            return Ok(Self::SpdkPcie(address.parse()?));
        }
        match text.strip_prefix("vfio-user:") {
            Some(path) if !path.is_empty() => Ok(Self::VfioUser(path.into())),
            _ if text == "emu" => Ok(Self::Emulator),
            _ if text.starts_with('/') => Ok(Self::Linux(text.into())),
            _ => Err(Error::Address(text.to_owned())),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Emulator => f.write_str("emu"),
            Self::VfioUser(path) => write!(f, "vfio-user:{}", path.display()),
            Self::Linux(path) => path.display().fmt(f),
            Self::SpdkPcie(address) => write!(f, "spdk:pcie:{address}"),
        }
    }
}
