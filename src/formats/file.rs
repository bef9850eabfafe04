use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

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
    File::open(path)
        .and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::Input(format!("{}: cannot be read: {error}", path.display())))?;
    if bytes.len() as u64 > LARGEST_FILE {
        refuse!("{}: the file is over the limit of {} MiB", path.display(), LARGEST_FILE >> 20);
    }
    Ok(bytes)
}

/// Whether a name has this ending, in any letter case.
pub fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

/// A file that takes its name only once it is complete, so a failure leaves the old one as it was.
#[derive(Debug)]
pub struct WholeFile {
    path: PathBuf,
    file: File,
    /// None for a pipe or a device, which cannot be replaced.
    draft: Option<TempPath>,
}

impl WholeFile {
    /// Starts the file. Nothing changes at `path` until [`finish`](Self::finish).
    pub fn create(path: &Path) -> Result<Self> {
        let open = || {
            if path.exists() && !path.is_file() {
                return Ok(Self { path: path.into(), file: File::create(path)?, draft: None });
            }
            let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            let folder = path.parent().unwrap_or(&path);
            folder.metadata()?;
            let (file, draft) = tempfile::Builder::new()
                .make_in(folder, |name| File::create_new(name))?
                .into_parts();
            Ok(Self { path, file, draft: Some(draft) })
        };
        open().map_err(|error: std::io::Error| {
            Error::Input(format!("{}: cannot be written: {error}", path.display()))
        })
    }

    /// The error for a failed write to this file.
    pub(crate) fn failure(&self, error: impl std::fmt::Display) -> Error {
        Error::Output(format!("{}: cannot be written: {error}", self.path.display()))
    }

    /// Writes the whole file through a buffer, and puts it in place.
    pub fn fill(mut self, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
        let mut buffer = BufWriter::new(&mut self);
        let written = write(&mut buffer).and_then(|()| buffer.flush());
        drop(buffer);
        written.map_err(|error| self.failure(error))?;
        self.finish()
    }

    /// Puts the file in place.
    pub fn finish(mut self) -> Result<()> {
        let Some(draft) = self.draft.take() else { return Ok(()) };
        self.file
            .sync_all()
            .and_then(|()| Ok(draft.persist(&self.path)?))
            .map_err(|error| self.failure(error))
    }
}

impl Write for WholeFile {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.file.flush()
    }
}
