//! Reads, in parallel, every source file of a repository that git tracks or does not ignore.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fs::File;
use std::path::Path;
use std::sync::Mutex;

use ignore::{DirEntry, WalkBuilder, WalkState};
use rayon::prelude::*;

use super::{ProgrammingLanguage, detect_language, is_source_file};
use crate::base::diagnostic::{MIB, ReadError, read_file};
use crate::base::git::{Checkout, Git};
use crate::base::util::lock::lock_ignoring_poison;
use crate::base::util::path::{RepoPath, is_first_party_directory};
use crate::base::vfs::FileTree;

/// A larger file is assumed to be generated, and is not read.
pub(crate) const MAX_SOURCE_FILE_BYTES: u64 = 2 * MIB;

/// The result of scanning the source files of a repository. Each list is sorted by path.
pub(crate) struct ScanResult<T> {
    pub outputs: Vec<T>,
    /// Files that are binary, too large or not regular files, each with the cause.
    pub skipped: Vec<(RepoPath, ReadError)>,
    /// Files and directories that could not be read, each with the cause.
    pub unreadable: Vec<String>,
}

type ReadResult = Result<Vec<u8>, ReadError>;
/// Receives the path of a file, and a function that reads it.
type FileVisitor<'a> = &'a (dyn Fn(&RepoPath, &dyn Fn() -> ReadResult) + Sync);

impl<T: Send> ScanResult<T> {
    /// Calls `parse_file` on each source file of `tree` that `is_selected` accepts. Hidden directories, dependencies,
    /// fixtures and nested repositories are skipped, and symbolic links are not followed.
    pub(crate) fn scan(
        tree: &FileTree,
        is_selected: impl Fn(&RepoPath, &ProgrammingLanguage) -> bool + Sync,
        parse_file: impl Fn(RepoPath, &str, &'static ProgrammingLanguage) -> Option<T> + Sync,
    ) -> Self {
        let (outputs, skipped, unreadable) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()), Mutex::new(Vec::new()));
        let visit_file = |path: &RepoPath, read_bytes: &dyn Fn() -> ReadResult| {
            let Some(language) = detect_scannable_language(path).filter(|language| is_selected(path, language)) else {
                return;
            };
            match read_bytes().and_then(|bytes| Ok(parse_file(path.clone(), &decode_source(&bytes)?, language))) {
                Ok(output) => lock_ignoring_poison(&outputs).extend(output.map(|output| (path.clone(), output))),
                Err(cause @ (ReadError::TooLarge(_) | ReadError::NotRegularFile | ReadError::Binary)) => {
                    lock_ignoring_poison(&skipped).push((path.clone(), cause));
                }
                Err(cause) => lock_ignoring_poison(&unreadable).push(format!("{path}: {cause}")),
            }
        };
        match tree.disk_root() {
            Some(root) => visit_working_tree(root, &visit_file, &unreadable),
            None => match tree.walk_files(&RepoPath::root()) {
                Ok(paths) => {
                    paths.iter().for_each(|path| visit_file(path, &|| tree.read_bytes(path, MAX_SOURCE_FILE_BYTES)))
                }
                Err(cause) => lock_ignoring_poison(&unreadable).push(cause.to_string()),
            },
        }
        let mut outputs = std::mem::take(&mut *lock_ignoring_poison(&outputs));
        outputs.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let mut skipped = std::mem::take(&mut *lock_ignoring_poison(&skipped));
        skipped.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let mut unreadable = std::mem::take(&mut *lock_ignoring_poison(&unreadable));
        unreadable.sort();
        Self { outputs: outputs.into_iter().map(|(_, output)| output).collect(), skipped, unreadable }
    }
}

/// Returns `None` unless `path` is a first-party, unminified source file in a supported language.
pub(crate) fn detect_scannable_language(path: &RepoPath) -> Option<&'static ProgrammingLanguage> {
    let is_minified = || path.name().rsplit('.').nth(1) == Some("min") && path.name().matches('.').count() > 1;
    detect_language(path.name()).filter(|_| path.segments().all(is_first_party_directory) && !is_minified())
}

/// Invalid bytes are replaced, since source files may use any encoding and citations are ASCII.
pub(crate) fn decode_source(bytes: &[u8]) -> Result<Cow<'_, str>, ReadError> {
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    if memchr::memchr(0, text.as_bytes()).is_some() { Err(ReadError::Binary) } else { Ok(text) }
}

/// Returns the source files below `root` that no `.gitignore` matches, in any programming language.
pub(crate) fn list_source_files(root: &Path) -> Vec<RepoPath> {
    let paths = Mutex::new(Vec::new());
    let add_source_file = |entry: &DirEntry| {
        lock_ignoring_poison(&paths)
            .extend(RepoPath::from_absolute(root, entry.path()).filter(|path| is_source_file(path.as_str())))
    };
    // `ScanResult::scan` reports unreadable directories.
    walk_unignored_files(root, &add_source_file, &Mutex::default());
    std::mem::take(&mut *lock_ignoring_poison(&paths))
}

fn visit_working_tree(root: &Path, visit_file: FileVisitor<'_>, unreadable: &Mutex<Vec<String>>) {
    let read_regular_file = |path: &Path, is_file: bool| {
        if is_file { read_file(&File::open(path)?, MAX_SOURCE_FILE_BYTES) } else { Err(ReadError::NotRegularFile) }
    };
    let visited_paths = Mutex::new(HashSet::new());
    let visit_entry = |entry: &DirEntry| {
        if detect_language(&entry.file_name().to_string_lossy()).is_some()
            && let Some(path) = RepoPath::from_absolute(root, entry.path())
        {
            visit_file(&path, &|| {
                read_regular_file(entry.path(), entry.file_type().is_some_and(|kind| kind.is_file()))
            });
            lock_ignoring_poison(&visited_paths).insert(path);
        }
    };
    let list_tracked_files =
        || Checkout::discover(root).map_or(Ok(Vec::new()), |_| Git::new(root).list_tracked_files());
    let (tracked_paths, ()) = rayon::join(list_tracked_files, || walk_unignored_files(root, &visit_entry, unreadable));
    let tracked_paths = tracked_paths.unwrap_or_else(|error| {
        lock_ignoring_poison(unreadable).push(error.to_string());
        Vec::new()
    });
    // A `.gitignore` pattern has no effect on a tracked file.
    let visited_paths = std::mem::take(&mut *lock_ignoring_poison(&visited_paths));
    let is_pending = |path: &&RepoPath| !visited_paths.contains(*path) && detect_scannable_language(path).is_some();
    tracked_paths.par_iter().filter(is_pending).for_each(|path| {
        let disk_path = path.to_absolute(root);
        // A tracked file is absent if it is deleted, or outside a sparse checkout.
        if let Ok(metadata) = disk_path.symlink_metadata() {
            visit_file(path, &|| read_regular_file(&disk_path, metadata.is_file()));
        }
    });
}

fn walk_unignored_files(root: &Path, visit_entry: &(dyn Fn(&DirEntry) + Sync), unreadable: &Mutex<Vec<String>>) {
    let is_directory = |entry: &DirEntry| entry.file_type().is_some_and(|kind| kind.is_dir());
    let is_searched = move |entry: &DirEntry| {
        !is_directory(entry)
            || (is_first_party_directory(&entry.file_name().to_string_lossy()) && !entry.path().join(".git").exists())
    };
    let visit = |entry: Result<DirEntry, ignore::Error>| {
        match entry {
            Ok(entry) if !is_directory(&entry) => visit_entry(&entry),
            Err(error) if error.is_io() => lock_ignoring_poison(unreadable).push(error.to_string()),
            // An invalid line in a .gitignore is skipped, as git does.
            Ok(_) | Err(_) => {}
        }
        WalkState::Continue
    };
    WalkBuilder::new(root)
        .ignore(false)
        .require_git(false)
        .filter_entry(is_searched)
        .build_parallel()
        .run(|| Box::new(&visit));
}
