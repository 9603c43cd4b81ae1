//! Atomic file writes for the whole crate.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::staged_file::{StagedFile, get_directory};

#[derive(Debug)]
pub struct WriteError {
    pub path: PathBuf,
    pub cause: io::Error,
}

/// Fails with `AlreadyExists` if `path` exists.
pub(crate) fn create_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_synced_temp_file(path, bytes)?.persist_new()
}

/// Like [`create_file`], and makes the file executable.
pub(crate) fn create_executable(path: &Path, text: &str) -> io::Result<()> {
    let file = write_synced_temp_file(path, text.as_bytes())?;
    #[cfg(unix)]
    file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    file.persist_new()
}

pub(crate) fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if is_stream(path) {
        return append_to_file(path, bytes);
    }
    write_synced_temp_file(path, bytes)?.persist()
}

/// Like [`replace_file`] without `fsync`, for data that may be lost on power failure, where syncing would cost more
/// than the command.
pub(crate) fn replace_file_unsynced(path: &Path, bytes: &[u8]) -> io::Result<()> {
    StagedFile::write(path, bytes)?.persist()
}

/// Replaces two files. `last` is removed while `first` changes, so whenever `last` exists, the two are consistent.
pub(crate) fn replace_file_pair(first: (&Path, &[u8]), last: (&Path, &[u8])) -> io::Result<()> {
    let (staged_first, staged_last) =
        (write_synced_temp_file(first.0, first.1)?, write_synced_temp_file(last.0, last.1)?);
    if let Err(error) = fs::remove_file(last.0)
        && error.kind() != io::ErrorKind::NotFound
    {
        return Err(error);
    }
    staged_first.persist()?;
    if let Err(error) = staged_last.persist() {
        fs::remove_file(first.0)?;
        return Err(error);
    }
    Ok(())
}

/// Like [`replace_file`], with an error that includes `path`.
pub(crate) fn write_text(path: &Path, text: &str) -> Result<(), WriteError> {
    replace_file(path, text.as_bytes()).map_err(|cause| WriteError { path: path.to_path_buf(), cause })
}

/// Appends `bytes` in a single write, for a file that other processes also write to.
pub(crate) fn append_to_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::OpenOptions::new().create(true).append(true).open(path)?.write_all(bytes)
}

fn write_synced_temp_file(path: &Path, bytes: &[u8]) -> io::Result<StagedFile> {
    let file = StagedFile::write(path, bytes)?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// Whether `path` is a pipe, a device or an open file descriptor, which a rename would replace.
///
/// A symbolic link counts only if it is the system's, such as `/dev/stdout`. Any other is replaced, not followed,
/// because the change under evaluation may have added it.
fn is_stream(path: &Path) -> bool {
    let Ok(metadata) = fs::symlink_metadata(path) else { return false };
    let directory = fs::canonicalize(get_directory(path)).unwrap_or_default();
    let is_descriptor =
        directory == Path::new("/dev/fd") || (directory.starts_with("/proc") && directory.ends_with("fd"));
    is_descriptor || if metadata.is_symlink() { directory == Path::new("/dev") } else { !metadata.is_file() }
}
