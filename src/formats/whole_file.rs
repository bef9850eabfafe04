//! Files that are written whole or not at all.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::{Error, Result};

static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A file or a folder `NAME.XXXXXX.part`, which is removed when this is dropped.
#[derive(Debug)]
pub struct Draft(PathBuf);

impl Draft {
    /// Has `make` create one beside `path`.
    pub fn beside<T>(
        path: &Path,
        make: impl FnMut(&Path) -> io::Result<T>,
    ) -> io::Result<(T, Self)> {
        let (folder, mut live) = (path.parent().unwrap_or(path), Self::live());
        folder.metadata()?;
        // A name may be as long as the file system allows.
        let name = path.file_name().filter(|name| name.len() < 200).unwrap_or("draft".as_ref());
        let prefix = OsString::from_iter([name, ".".as_ref()]);
        let mut builder = tempfile::Builder::new();
        let made =
            builder.prefix(&prefix).suffix(".part").disable_cleanup(true).make_in(folder, make)?;
        let (made, name) = made.into_parts();
        live.push(name.to_path_buf());
        Ok((made, Self(name.to_path_buf())))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// All of this process, for a program that ends without dropping them. None is made while this is held.
    pub fn live() -> MutexGuard<'static, Vec<PathBuf>> {
        DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn remove(path: &Path) {
        _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path));
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        Self::remove(&self.0);
        Self::live().retain(|path| *path != self.0);
    }
}

/// A file that takes its name only once it is complete, so a failure leaves the old one as it was.
#[derive(Debug)]
pub struct WholeFile {
    path: PathBuf,
    file: File,
    /// None for a pipe or a device, which cannot be replaced.
    draft: Option<Draft>,
    /// The first write that failed. What follows it would be torn, even if the disk has room again.
    failed: Option<String>,
}

/// A file that is written where it is. Standard output is one even if it goes to a file.
fn open_stream(path: &Path) -> Option<io::Result<File>> {
    #[cfg(unix)]
    if path == Path::new("/dev/stdout") {
        return Some(std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned().map(File::from));
    }
    (path.exists() && !path.is_file()).then(|| File::create(path))
}

impl WholeFile {
    /// Starts the file. Nothing changes at `path` until [`finish`](Self::finish).
    pub fn create(path: &Path) -> Result<Self> {
        let open = || {
            if let Some(stream) = open_stream(path) {
                return Ok(Self { path: path.into(), file: stream?, draft: None, failed: None });
            }
            let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            let (file, draft) = Draft::beside(&path, |name| File::create_new(name))?;
            if let Ok(old) = path.metadata() {
                // Some file systems have no permissions.
                _ = file.set_permissions(old.permissions());
            }
            Ok(Self { path, file, draft: Some(draft), failed: None })
        };
        open().map_err(|error: io::Error| Error::Input(unwritten(path, error)))
    }

    /// Where the file will be, as an absolute path unless it is a stream.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The error for a failed write to this file.
    pub(crate) fn failure(&self, error: impl std::fmt::Display) -> Error {
        Error::Output(unwritten(&self.path, error))
    }

    /// Writes the whole file through a buffer, and puts it in place.
    pub fn fill(mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut buffer = BufWriter::new(&mut self);
        let written = write(&mut buffer).and_then(|()| buffer.flush());
        drop(buffer);
        written.map_err(|error| self.failure(error))?;
        self.finish()
    }

    /// Puts the file in place, unless a write to it has failed.
    pub fn finish(self) -> Result<()> {
        if let Some(cause) = &self.failed {
            return Err(self.failure(cause));
        }
        let Some(draft) = &self.draft else { return Ok(()) };
        self.file
            .sync_all()
            .and_then(|()| std::fs::rename(draft.path(), &self.path))
            .map_err(|error| self.failure(error))
    }
}

pub fn unwritten(path: &Path, cause: impl std::fmt::Display) -> String {
    format!("{}: cannot be written: {cause}", path.display())
}

impl Write for WholeFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect_err(|error| {
            if error.kind() != io::ErrorKind::Interrupted {
                self.failed.get_or_insert_with(|| error.to_string());
            }
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_with_a_failed_write_does_not_replace_the_old_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("rows.csv");
        std::fs::write(&path, "good").unwrap();
        let mut whole = WholeFile::create(&path).unwrap();
        let working = std::mem::replace(&mut whole.file, File::open(&path).unwrap());
        assert!(whole.write_all(b"lost").is_err());
        whole.file = working;
        whole.write_all(b"torn").unwrap();
        assert!(whole.finish().is_err());
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "good");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
