//! File edits that are all planned before any is applied, so that a planning error leaves every file unmodified.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Error, MIB, ReadError, Result, read_file};
use crate::base::util::atomic;
use crate::base::util::line_endings::{self, TextFormat};
use crate::base::util::path::RepoPath;
use crate::model::event_log::{EventLogWriter, ItemLock, NewEvent};

#[derive(Debug, Default)]
pub(crate) struct EditPlan {
    root: PathBuf,
    pub changes: Vec<FileEdit>,
    pub diagnostics: Vec<String>,
    /// An optional follow-up action to show to the user.
    pub suggestion: Option<&'static str>,
}

#[derive(Debug)]
pub(crate) struct FileEdit {
    pub path: String,
    pub description: String,
    kind: EditKind,
}

#[derive(Debug)]
pub(crate) enum EditKind {
    Write(String),
    /// Creates a new executable file.
    WriteExecutable(String),
    Remove,
    /// Appends events to the log of the item in the parent directory of `path`.
    AppendEvents(Vec<NewEvent>),
}

/// A file's text normalized to `\n` line endings, with its original byte order mark and line ending.
pub(crate) struct NormalizedFileText {
    pub text: String,
    format: TextFormat,
}

impl FileEdit {
    pub(crate) fn is_removal(&self) -> bool {
        matches!(self.kind, EditKind::Remove)
    }
}

impl EditPlan {
    pub(super) fn new(root: &Path) -> Self {
        Self { root: root.to_path_buf(), ..Self::default() }
    }

    /// Reads the file at `path`, or returns `None` if it does not exist. Content that could not be written back byte
    /// for byte is an error.
    pub(super) fn read_text_file(&self, path: &str) -> Result<Option<NormalizedFileText>> {
        let read_result = fs::File::open(resolve_path_within_root(&self.root, path)?)
            .map_err(ReadError::from)
            .and_then(|file| read_file(&file, 8 * MIB));
        let text = match read_result.map(String::from_utf8) {
            Err(ReadError::NotFound) => return Ok(None),
            Err(error) => return Err(build_edit_error(path, error)),
            Ok(text) => text.map_err(|error| {
                let valid_prefix = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                let line = memchr::memchr_iter(b'\n', valid_prefix).count() + 1;
                build_edit_error(path, format!("invalid UTF-8 at line {line}; save the file as UTF-8"))
            })?,
        };
        Ok(Some(NormalizedFileText {
            text: line_endings::normalize_text(&text).into_owned(),
            format: TextFormat::detect(&text),
        }))
    }

    /// Plans to write `text` to `path`, unless `old_file` already has that text.
    pub(super) fn add_write(
        &mut self,
        path: &str,
        old_file: Option<&NormalizedFileText>,
        text: &str,
        description: impl Into<String>,
    ) {
        if old_file.is_none_or(|old_file| old_file.text != text) {
            self.add_edit(
                path,
                description,
                EditKind::Write(old_file.map_or_else(|| text.to_owned(), |old_file| old_file.format.apply(text))),
            );
        }
    }

    /// Plans to write `text` to `path`. An existing file with different text is kept unless `overwrite` is set.
    pub(super) fn add_file(&mut self, path: &str, text: &str, description: &str, overwrite: bool) -> Result<()> {
        match self.read_text_file(path)? {
            Some(old_file) if old_file.text != text && !overwrite => {
                self.diagnostics.push(format!(
                    "{path} differs from the generated version, and was kept; `the-loop init --force` replaces it"
                ));
            }
            old_file => self.add_write(path, old_file.as_ref(), text, description),
        }
        Ok(())
    }

    /// Plans to write `text` to a new `path`, with the byte order mark and line ending of `old_file`.
    pub(super) fn add_write_with_format(
        &mut self,
        path: &str,
        old_file: &NormalizedFileText,
        text: &str,
        description: impl Into<String>,
    ) {
        self.add_edit(path, description, EditKind::Write(old_file.format.apply(text)));
    }

    pub(super) fn add_edit(&mut self, path: &str, description: impl Into<String>, kind: EditKind) {
        self.changes.push(FileEdit { path: path.to_owned(), description: description.into(), kind });
    }

    /// Applies the edits in order. Each file is written atomically.
    pub(crate) fn apply(&self) -> Result<()> {
        let paths = self
            .changes
            .iter()
            .map(|edit| resolve_path_within_root(&self.root, &edit.path))
            .collect::<Result<Vec<_>>>()?;
        for (edit, path) in self.changes.iter().zip(paths) {
            match &edit.kind {
                EditKind::Write(text) => atomic::write_text(&path, text)?,
                EditKind::WriteExecutable(text) => {
                    atomic::create_executable(&path, text).map_err(|error| Error::write_failed(&path, error))?
                }
                EditKind::Remove => fs::remove_file(&path).map_err(|error| Error::write_failed(&path, error))?,
                EditKind::AppendEvents(events) => {
                    let item_directory = RepoPath::root().join(&edit.path).parent().unwrap_or_default();
                    let _lock = ItemLock::acquire(&self.root, item_directory.name())?;
                    EventLogWriter::open(&self.root, &item_directory)?.0.append(events)?;
                }
            }
        }
        Ok(())
    }
}

/// Resolves `path` under `root`. Symbolic links are followed, so that a shared settings file stays shared. A link that
/// is dangling or points outside `root` is an error.
pub(super) fn resolve_path_within_root(root: &Path, path: &str) -> Result<PathBuf> {
    let joined_path = root.join(path);
    let existing_ancestor =
        joined_path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).unwrap_or(root);
    let canonical_path =
        dunce::canonicalize(existing_ancestor).ok().filter(|canonical_path| canonical_path.starts_with(root));
    let canonical_path = canonical_path
        .ok_or_else(|| build_edit_error(path, "a symbolic link is dangling or points outside the repository"))?;
    Ok(canonical_path
        .components()
        .chain(joined_path.components().skip(existing_ancestor.components().count()))
        .collect())
}

pub(super) fn build_edit_error(path: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(
        format!("{path} was not modified, and nothing was written: {cause}"),
        "repair that file, then run this again",
    )
}
