//! Backs up a worktree's ignored files, such as `.env` or a database, which git would delete with the worktree.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Error, Result};
use crate::base::git::Git;
use crate::base::util::path::RepoPath;
use crate::model::board::project;

/// Names of directories and files that tools regenerate automatically.
const REGENERABLE_NAMES: [&str; 5] = ["node_modules", "__pycache__", ".DS_Store", "Thumbs.db", ".eslintcache"];
/// The first line of `CACHEDIR.TAG`, by the Cache Directory Tagging Specification.
const CACHE_SIGNATURE: &[u8] = b"Signature: 8a477f597d28d172789f06886806bc55";

pub(crate) struct Backup {
    pub directory: PathBuf,
    pub files: Vec<RepoPath>,
}

/// Moves the files that `git status` does not report in `worktree_git` to a backup directory under `root`. Returns
/// `None` if there is nothing to back up.
pub(crate) fn move_unreported_files_to_backup(worktree_git: &Git, root: &Path) -> Result<Option<Backup>> {
    let worktree_root = worktree_git.directory();
    let mut files = worktree_git.list_ignored_files()?;
    files.extend(
        worktree_git
            .list_assumed_unchanged_files()?
            .into_iter()
            .filter(|path| path.to_absolute(worktree_root).exists()),
    );
    files.retain(|path| !is_regenerable(&path.to_absolute(worktree_root)));
    // Git lists both a directory that contains only ignored files and the files in it.
    files.sort_by(|left, right| left.segments().cmp(right.segments()));
    files.dedup_by(|later, earlier| later.is_within(earlier));
    if files.is_empty() {
        return Ok(None);
    }
    let directory =
        find_unused_directory(&project::create_ignored_directory(root, project::BACKUP_DIRECTORY)?, worktree_root);
    for path in &files {
        let backup_path = path.to_absolute(&directory);
        let move_result = fs::create_dir_all(backup_path.parent().unwrap_or(&directory))
            .and_then(|()| fs::rename(path.to_absolute(worktree_root), &backup_path));
        move_result.map_err(|error| Error::write_failed(&backup_path, error))?;
    }
    Ok(Some(Backup { directory, files }))
}

/// Returns true if `path` is regenerable, or is a directory that contains only regenerable entries.
fn is_regenerable(path: &Path) -> bool {
    let mut entries = walkdir::WalkDir::new(path).follow_root_links(false).into_iter();
    while let Some(entry) = entries.next() {
        let Ok(entry) = entry else { return false };
        let is_directory = entry.file_type().is_dir();
        let has_cache_tag =
            || fs::read(entry.path().join("CACHEDIR.TAG")).is_ok_and(|tag| tag.starts_with(CACHE_SIGNATURE));
        let is_generated =
            REGENERABLE_NAMES.iter().any(|name| entry.file_name() == *name) || (is_directory && has_cache_tag());
        match (is_generated, is_directory) {
            (true, true) => entries.skip_current_dir(),
            (false, false) => return false,
            _ => {}
        }
    }
    true
}

/// Returns an unused path in `parent`, named after `worktree_path`. A numeric suffix is added if an earlier merge used
/// that name.
fn find_unused_directory(parent: &Path, worktree_path: &Path) -> PathBuf {
    let name = worktree_path.file_name().unwrap_or_default().to_string_lossy();
    let mut directory = parent.join(&*name);
    let mut suffix = 1;
    while directory.exists() {
        suffix += 1;
        directory = parent.join(format!("{name}-{suffix}"));
    }
    directory
}
