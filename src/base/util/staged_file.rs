//! A file that is fully written before it is linked at its destination, and that an interrupted process does not leave
//! behind.
//!
//! On Linux the file is unnamed while it is written. On other platforms, and just before it replaces a file, it has a
//! temporary name and is locked. The next write to the directory removes such a file if no process holds its lock.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::{Builder, NamedTempFile, TempPath};

const TEMPORARY_PREFIX: &str = ".the-loop-";
const TEMPORARY_SUFFIX: &str = ".tmp";
/// A file is created, locked and then written. So an empty one that is younger than this may be about to be locked.
const LOCK_TIMEOUT: Duration = Duration::from_mins(1);

pub(crate) struct StagedFile {
    file: File,
    /// `None` while the file has no name.
    temporary_path: Option<TempPath>,
    destination: PathBuf,
}

impl StagedFile {
    /// Stages `bytes` for `destination`, with the permissions of the existing file, or else the umask default.
    pub(crate) fn write(destination: &Path, bytes: &[u8]) -> io::Result<Self> {
        let directory = get_directory(destination);
        fs::create_dir_all(directory)?;
        remove_abandoned_files(directory);
        let (mut file, temporary_path) = match unnamed::create(directory) {
            Some(file) => (file, None),
            None => {
                let (file, path) = create_temporary(directory, |path| File::create_new(path))?.into_parts();
                (file, Some(path))
            }
        };
        // Where the file system has no locks, `remove_abandoned_files` cannot take one either, and removes nothing.
        let _ = file.lock();
        if let Some(old) = fs::symlink_metadata(destination).ok().filter(fs::Metadata::is_file) {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        Ok(Self { file, temporary_path, destination: destination.to_path_buf() })
    }

    pub(crate) fn as_file(&self) -> &File {
        &self.file
    }

    /// Fails with `AlreadyExists` if the destination exists.
    pub(crate) fn persist_new(self) -> io::Result<()> {
        match self.temporary_path {
            Some(path) => Ok(path.persist_noclobber(&self.destination)?),
            None => unnamed::link(&self.file, &self.destination),
        }
    }

    /// Replaces the destination if it exists.
    pub(crate) fn persist(self) -> io::Result<()> {
        let link = |path: &Path| unnamed::link(&self.file, path);
        let temporary_path = match self.temporary_path {
            Some(path) => path,
            None => match link(&self.destination) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    create_temporary(get_directory(&self.destination), link)?.into_temp_path()
                }
                result => return result,
            },
        };
        Ok(temporary_path.persist(&self.destination)?)
    }
}

/// The directory that contains `path`, which may be a bare file name.
pub(crate) fn get_directory(path: &Path) -> &Path {
    path.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn create_temporary<F>(directory: &Path, create: impl FnMut(&Path) -> io::Result<F>) -> io::Result<NamedTempFile<F>> {
    Builder::new().prefix(TEMPORARY_PREFIX).suffix(TEMPORARY_SUFFIX).make_in(directory, create)
}

/// Best effort: an error here must not fail the write.
fn remove_abandoned_files(directory: &Path) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let is_temporary = |name: &str| name.starts_with(TEMPORARY_PREFIX) && name.ends_with(TEMPORARY_SUFFIX);
        if entry.file_name().to_str().is_some_and(is_temporary) && is_abandoned(&entry).unwrap_or(false) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn is_abandoned(entry: &fs::DirEntry) -> io::Result<bool> {
    let metadata = entry.metadata()?;
    let was_locked = metadata.len() > 0 || metadata.modified()?.elapsed().is_ok_and(|age| age > LOCK_TIMEOUT);
    Ok(metadata.is_file() && was_locked && File::open(entry.path())?.try_lock().is_ok())
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// `None` if the file system lacks `O_TMPFILE`, or if `/proc`, which [`link`] needs, is not mounted.
    pub(crate) fn create(directory: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(directory, flags, Mode::from_raw_mode(0o666)).ok()?);
        get_descriptor_path(&file).exists().then_some(file)
    }

    pub(crate) fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, get_descriptor_path(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn get_descriptor_path(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn create(_directory: &Path) -> Option<File> {
        None
    }

    pub fn link(_file: &File, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_names(directory: &Path) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(directory)? {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
        names.sort();
        Ok(names)
    }

    #[test]
    fn only_abandoned_temporary_files_are_removed() -> io::Result<()> {
        let directory = tempfile::tempdir()?;
        let path = |name: &str| directory.path().join(name);
        for name in [".the-loop-abandoned.tmp", ".the-loop-locked.tmp", ".tmpOther"] {
            fs::write(path(name), "text")?;
        }
        File::create(path(".the-loop-new.tmp"))?;
        File::create(path(".the-loop-old.tmp"))?.set_modified(std::time::UNIX_EPOCH)?;
        let locked = File::open(path(".the-loop-locked.tmp"))?;
        locked.lock()?;
        StagedFile::write(&path("file"), b"text")?.persist()?;
        assert_eq!(list_names(directory.path())?, [".the-loop-locked.tmp", ".the-loop-new.tmp", ".tmpOther", "file"]);
        Ok(())
    }

    #[test]
    fn only_persist_replaces_a_file() -> io::Result<()> {
        let directory = tempfile::tempdir()?;
        let path = directory.path().join("file");
        StagedFile::write(&path, b"first")?.persist_new()?;
        let error = StagedFile::write(&path, b"second")?.persist_new().err();
        assert_eq!(error.map(|error| error.kind()), Some(io::ErrorKind::AlreadyExists));
        assert_eq!(fs::read(&path)?, b"first");
        StagedFile::write(&path, b"third")?.persist()?;
        assert_eq!(fs::read(&path)?, b"third");
        assert_eq!(list_names(directory.path())?, ["file"]);
        Ok(())
    }
}
