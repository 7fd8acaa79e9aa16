//! Turns a file's bytes into text.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::{Error, Fault, Table};

/// Bytes 80h to 9Fh of Windows-1252. The others are their own code points.
const WINDOWS_1252: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";
/// How ZIP files (xlsx, ods), old Excel files, gzip files and torusdrive's own files start.
const NOT_TEXT: [&[u8]; 4] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"\x89TORUS"];

/// Reads a text file of at most [`Table::MAX_BYTES`], as [`decode_text`] does.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let (name, mut bytes) = (path.display().to_string(), Vec::new());
    let read = File::open(path).and_then(|file| file.take(Table::MAX_BYTES + 1).read_to_end(&mut bytes));
    read.map_err(|error| Fault(None, error.to_string()).in_file(&name))?;
    decode_text(&name, bytes)
}

/// Decodes UTF-8, UTF-16 or else Windows-1252. The text has no byte-order mark, and its lines end in LF.
/// Errors call it `source`.
pub fn decode_text(source: &str, bytes: Vec<u8>) -> Result<String, Error> {
    let text = decode(bytes).map_err(|reason| Fault(None, reason).in_file(source))?;
    let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\u{1a}', '\0']);
    // CR CR LF is what a CSV writer leaves in a text-mode file on Windows.
    Ok(text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n"))
}

fn decode(bytes: Vec<u8>) -> Result<String, String> {
    if bytes.len() as u64 > Table::MAX_BYTES {
        return Err(format!("this file has over {} MiB; split it", Table::MAX_BYTES >> 20));
    }
    let unit: fn([u8; 2]) -> u16 = match bytes[..] {
        _ if NOT_TEXT.iter().any(|start| bytes.starts_with(start)) => {
            return Err("this is not a text file; unpack it, or save a workbook as CSV".to_owned());
        }
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            return Err("this is UTF-32; save it as UTF-8".into());
        }
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => u16::from_be_bytes,
        _ => return Ok(String::from_utf8(bytes).unwrap_or_else(|error| windows_1252(error.as_bytes()))),
    };
    let (pairs, odd) = bytes.as_chunks();
    let text = char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>();
    text.ok()
        .filter(|_| odd.is_empty())
        .ok_or_else(|| "this UTF-16 text is damaged; save it again".to_owned())
}

fn windows_1252(bytes: &[u8]) -> String {
    let special: Vec<_> = WINDOWS_1252.chars().collect();
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).iter();
    bytes
        .map(|&byte| special.get(usize::from(byte.wrapping_sub(0x80))).copied().unwrap_or(byte.into()))
        .collect()
}
