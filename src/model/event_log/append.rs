//! Writing to the log: lock, read, append, sync, read back.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use same_file::Handle;
use serde::Serialize;

use super::{EventLog, MAX_EVENT_BYTES};
use crate::base::diagnostic::{Error, Result, Rule};
use crate::base::git::{Checkout, Git};
use crate::base::util::atomic;
use crate::base::util::path::RepoPath;

/// An exclusive lock on an item across all checkouts. Spec Kitty acquires the same lock.
pub(crate) struct ItemLock(Option<Arc<File>>);

/// The log file, opened under the item lock. Outside git there is no item lock, so the file itself is locked.
pub(crate) struct EventLogWriter {
    file: File,
    absolute_path: PathBuf,
    has_truncated_event: bool,
    existed_before: bool,
}

impl ItemLock {
    pub(crate) fn acquire(root: &Path, name: &str) -> Result<Self> {
        let Some(checkout) = Checkout::discover(root) else { return Ok(Self(None)) };
        let lock_directory = checkout.common_dir.join("spec-kitty-locks");
        let path = lock_directory.join(format!("{name}.status.lock"));
        let file = fs::create_dir_all(lock_directory)
            .and_then(|()| open_locked_file(&path))
            .map_err(|error| Error::write_failed(&path, error))?;
        Ok(Self(Some(Arc::new(file))))
    }

    pub(crate) fn create_git(&self, directory: &Path) -> Git {
        Git::new(directory).with_lock(self.0.clone())
    }
}

impl EventLogWriter {
    /// Opens the log in `item_directory`, and returns the writer with the events read under the lock.
    pub(crate) fn open(root: &Path, item_directory: &RepoPath) -> Result<(Self, EventLog)> {
        let path = EventLog::get_path(item_directory);
        let absolute_path = path.to_absolute(root);
        let existed_before = absolute_path.exists();
        let open_result = fs::create_dir_all(item_directory.to_absolute(root))
            .and_then(|()| ensure_regular_file(&absolute_path.with_added_extension("torn")))
            // On Windows a locked file cannot be read, so the file is locked only if there is no item lock.
            .and_then(|()| {
                if Checkout::discover(root).is_some() {
                    open_or_create_read_write(&absolute_path)
                } else {
                    open_locked_file(&absolute_path)
                }
            });
        let mut writer = Self {
            file: open_result.map_err(|error| create_write_error(&absolute_path, error))?,
            absolute_path,
            has_truncated_event: false,
            existed_before,
        };
        let log = EventLog::from_reader(path.clone(), Ok(&writer.file));
        if log.is_corrupt() {
            return Err(Error::new("nothing was recorded: the event log is corrupt", "repair it, then run this again")
                .with_findings(log.findings));
        }
        let first_bytes = writer.read_at(0, 3).map_err(|error| create_write_error(&writer.absolute_path, error))?;
        if encoding_rs::Encoding::for_bom(&first_bytes).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8) {
            return Err(Error::new(
                format!("nothing was recorded: {path} is in UTF-16"),
                "save it as UTF-8, then run this again",
            ));
        }
        writer.has_truncated_event = log.findings.iter().any(|finding| finding.rule == Rule::LogTorn);
        Ok((writer, log))
    }

    /// Appends `events` in a single write, so that either all or none are recorded.
    pub(crate) fn append(mut self, events: &[impl Serialize]) -> Result<()> {
        self.write_events(events).map_err(|error| create_write_error(&self.absolute_path, error))
    }

    fn write_events(&mut self, events: &[impl Serialize]) -> io::Result<()> {
        let end = self.repair_tail()?;
        let is_terminated = end == 0 || self.read_at(end - 1, 1)? == b"\n";
        let mut bytes = if is_terminated { Vec::new() } else { vec![b'\n'] };
        for event in events {
            let start = bytes.len();
            serde_json::to_writer(&mut bytes, event)?;
            bytes.push(b'\n');
            if (bytes.len() - start) as u64 >= MAX_EVENT_BYTES {
                return Err(io::Error::other("the row would be too long to read again"));
            }
        }
        self.file.seek(SeekFrom::End(0))?;
        if let Err(error) = self.file.write_all(&bytes).and_then(|()| self.file.sync_all()) {
            self.file.set_len(end)?;
            return Err(error);
        }
        if !is_same_file(&self.file, &self.absolute_path) || self.read_at(end, bytes.len() as u64)? != bytes {
            return Err(io::Error::other("the new rows could not be read back, so another process is writing the log"));
        }
        Ok(())
    }

    /// Truncates the incomplete data that a crash left at the end, and returns the remaining length. A truncated event
    /// is saved to the `.torn` file next to the log.
    fn repair_tail(&mut self) -> io::Result<u64> {
        let length = self.file.metadata()?.len();
        if !self.has_truncated_event && (length == 0 || self.read_at(length - 1, 1)? != [0]) {
            return Ok(length);
        }
        let start = length.saturating_sub(MAX_EVENT_BYTES);
        let tail = self.read_at(start, MAX_EVENT_BYTES)?;
        let find_end_of_last =
            |predicate: fn(&u8) -> bool| tail.iter().rposition(predicate).map_or(0, |index| index + 1);
        let unpadded_length = find_end_of_last(|&byte| byte != 0);
        let kept_length =
            if self.has_truncated_event { find_end_of_last(|byte| b"\r\n".contains(byte)) } else { unpadded_length };
        if std::mem::take(&mut self.has_truncated_event) {
            let truncated_event = tail.get(kept_length..unpadded_length).unwrap_or_default();
            atomic::append_to_file(
                &self.absolute_path.with_added_extension("torn"),
                &[truncated_event, b"\n"].concat(),
            )?;
        }
        self.file.set_len(start + kept_length as u64).map(|()| start + kept_length as u64)
    }

    fn read_at(&self, offset: u64, max_bytes: u64) -> io::Result<Vec<u8>> {
        let (mut file, mut bytes) = (&self.file, Vec::new());
        file.seek(SeekFrom::Start(offset))?;
        file.take(max_bytes).read_to_end(&mut bytes).map(|_| bytes)
    }
}

impl Drop for EventLogWriter {
    fn drop(&mut self) {
        if !self.existed_before && self.file.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            // The file was created only to be locked. If removal fails, an empty log is harmless.
            let _ = fs::remove_file(&self.absolute_path);
        }
    }
}

fn ensure_regular_file(path: &Path) -> io::Result<()> {
    if fs::symlink_metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return Err(io::Error::other(format!(
            "{} is not a regular file",
            path.file_name().unwrap_or_default().display()
        )));
    }
    Ok(())
}

fn open_or_create_read_write(path: &Path) -> io::Result<File> {
    ensure_regular_file(path)?;
    OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path)
}

fn open_locked_file(path: &Path) -> io::Result<File> {
    loop {
        let file = open_or_create_read_write(path)?;
        file.lock()?;
        // The previous lock holder may have removed the file, or git may have replaced it, during the wait.
        if is_same_file(&file, path) {
            return Ok(file);
        }
    }
}

fn is_same_file(file: &File, path: &Path) -> bool {
    let file_handle = file.try_clone().and_then(Handle::from_file);
    matches!((file_handle, Handle::from_path(path)), (Ok(file_handle), Ok(path_handle)) if file_handle == path_handle)
}

fn create_write_error(path: &Path, error: io::Error) -> Error {
    Error::new(
        format!("nothing was recorded in {}: {error}", path.display()),
        "make the log a writable regular file, then run this again",
    )
}
