use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result, refuse};

const LARGEST_FILE: u64 = 256 << 20;

/// A text file's contents: UTF-8, or whatever its byte-order mark says.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(decode(&read_bytes(path)?).into_owned())
}

pub fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // A pipe does not tell its length.
    let length = File::open(path).and_then(|file| match file.metadata()?.len() {
        ..=LARGEST_FILE => Ok(file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64),
        length => Ok(length),
    });
    let length = length
        .map_err(|error| Error::Input(format!("{}: cannot be read: {error}", path.display())))?;
    if length > LARGEST_FILE {
        refuse!("{}: the file is over the limit of {} MiB", path.display(), LARGEST_FILE >> 20);
    }
    Ok(bytes)
}

/// Whether a name has this ending, in any letter case.
pub fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}
