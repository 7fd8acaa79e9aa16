//! Messages between host and guest. A serial port has no end of file, and loses what is in flight at power-off,
//! so ends and acknowledgements are messages too.

use std::io::{self, Read, Write};

const MAX_BYTES: usize = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The agent runs. The host answers in kind.
    Ready,
    /// Some standard input, or its end if empty.
    Stdin,
    Stdout,
    Stderr,
    /// The command's exit status, in one byte. The host answers in kind.
    Exit,
}

/// Sends at most `MAX_BYTES` of `data`.
pub fn send(mut port: impl Write, kind: Kind, data: &[u8]) -> io::Result<()> {
    let data = &data[..data.len().min(MAX_BYTES)];
    port.write_all(&[&[kind as u8][..], &(data.len() as u16).to_le_bytes(), data].concat())
}

pub fn receive(mut port: impl Read) -> io::Result<(Kind, Vec<u8>)> {
    const KINDS: [Kind; 5] = [Kind::Ready, Kind::Stdin, Kind::Stdout, Kind::Stderr, Kind::Exit];
    let mut header = [0; 3];
    port.read_exact(&mut header)?;
    let kind = *KINDS.get(usize::from(header[0])).ok_or(io::ErrorKind::InvalidData)?;
    let mut data = vec![0; u16::from_le_bytes([header[1], header[2]]).into()];
    port.read_exact(&mut data).map(|()| (kind, data))
}

/// Gives `deliver` each piece of `source`, until it ends or fails.
pub fn pump(mut source: impl Read, mut deliver: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut buffer = vec![0; MAX_BYTES];
    loop {
        match source.read(&mut buffer) {
            Ok(bytes @ 1..) => deliver(&buffer[..bytes])?,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            _ => return Ok(()),
        }
    }
}
