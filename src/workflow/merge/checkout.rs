//! Updates a target branch that is checked out, and rolls back an interrupted update.
//!
//! Git writes a checkout's files before it moves the branch, and a full disk or a signal can interrupt it at any point.
//! The code is therefore written first and the log last, so that a `done` event never exists without its code.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use super::MergeOperation;
use crate::base::diagnostic::{Error, Result};
use crate::base::git::{FileChange, Git, GitError, ObjectId, UntrackedFiles};
use crate::base::util::atomic;
use crate::base::util::path::RepoPath;
use crate::base::util::text::{join_truncated, quote_shell_argument};
use crate::model::event_log;

type FileChanges = BTreeMap<RepoPath, FileChange>;

impl MergeOperation<'_> {
    pub(super) fn fast_forward_checkout(
        &self,
        work_tree_root: &Path,
        base: &ObjectId,
        result: &ObjectId,
    ) -> Result<()> {
        let git = self.git.with_directory(work_tree_root);
        let changes = git.diff_files(base, result)?;
        self.ensure_no_untracked_overwrite(&git, &changes)?;
        atomic::write_text(&self.mission.target_update_marker_path(), result.as_str())?;
        let write_result = self.write_checkout(&git, base, result, &changes);
        let is_target_updated = self.git.resolve_branch_tip(self.target).as_ref() == Some(result);
        if let Err(error) = write_result
            && !is_target_updated
        {
            self.roll_back_partial_checkout(base, result)?;
            return Err(self.build_update_error(base, &error));
        }
        self.warn_about_submodules(work_tree_root, &changes);
        Ok(())
    }

    fn write_checkout(
        &self,
        git: &Git,
        base: &ObjectId,
        result: &ObjectId,
        changes: &FileChanges,
    ) -> Result<(), GitError> {
        let item_directory = self.mission.work_tree_relative_directory();
        let (log_path, snapshot_path) =
            (event_log::EventLog::get_path(&item_directory), item_directory.join(event_log::SNAPSHOT_FILE));
        // Spec Kitty rewrites the snapshot at any time. With the result's version staged, git does not modify the file.
        if changes.contains_key(&snapshot_path)
            && git.read_status(UntrackedFiles::Listed)?.iter().any(|file| file.path == snapshot_path)
        {
            git.stage_from_commit(result, &[snapshot_path])?;
        }
        if let Some(change) = changes.get(&log_path).filter(|_| changes.len() > 1) {
            let code_tree = git.write_tree_with_edits(result, &[(log_path.clone(), change.old.clone())])?;
            git.switch_work_tree(base, &code_tree)?;
        }
        // This fails if the target has moved since `base` was read.
        git.fast_forward(result)
    }

    /// Returns an error if `changes` would overwrite untracked files. Git overwrites ignored files silently.
    fn ensure_no_untracked_overwrite(&self, git: &Git, changes: &FileChanges) -> Result<()> {
        let snapshot_path = self.mission.work_tree_relative_directory().join(event_log::SNAPSHOT_FILE);
        let mut existing_paths = Vec::new();
        for (path, _) in changes.iter().filter(|(path, change)| change.old.is_none() && **path != snapshot_path) {
            let is_occupied = |candidate: &RepoPath| {
                let metadata = fs::symlink_metadata(candidate.to_absolute(git.directory()));
                metadata.is_ok_and(|metadata| candidate == path || !metadata.is_dir())
            };
            existing_paths.extend(std::iter::successors(Some(path.clone()), RepoPath::parent).filter(is_occupied));
        }
        let untracked = git.list_untracked_files_under(&existing_paths)?;
        if untracked.is_empty() {
            return Ok(());
        }
        Err(Error::policy_violation(
            format!(
                "{} is untouched: the merge would overwrite untracked files in {}: {}",
                self.target,
                git.directory().display(),
                join_truncated(untracked, 20)
            ),
            format!("move them out of the checkout, then {}", self.format_resume_help()),
        ))
    }

    /// Restores the files of `result` that git had already written to their `base` versions. A file that was edited
    /// since is not modified.
    pub(super) fn roll_back_partial_checkout(&self, base: &ObjectId, result: &ObjectId) -> Result<()> {
        let marker_path = self.mission.target_update_marker_path();
        if !marker_path.exists() {
            return Ok(());
        }
        if let Some(work_tree_root) =
            self.find_target_checkout()?.filter(|_| self.git.resolve_branch_tip(self.target).as_ref() == Some(base))
        {
            restore_base_files(&self.git.with_directory(&work_tree_root).without_hooks(), base, result).map_err(
                |error| {
                    Error::policy_violation(
                        format!(
                            "{} did not move, but {} contains part of the merge: {error}",
                            self.target,
                            work_tree_root.display()
                        ),
                        format!("leave those files as they are; fix the git error, then {}", self.format_resume_help()),
                    )
                },
            )?;
        }
        fs::remove_file(&marker_path).map_err(|error| Error::write_failed(&marker_path, error))
    }

    /// Warns about each updated submodule. Git does not update a submodule's checkout, and committing it would revert
    /// the update.
    fn warn_about_submodules(&self, work_tree_root: &Path, changes: &FileChanges) {
        for (path, change) in changes {
            let is_submodule = change.new.as_ref().is_some_and(|blob| blob.is_submodule());
            if is_submodule && path.to_absolute(work_tree_root).join(".git").exists() {
                let update_command = format!("git submodule update -- {}", quote_shell_argument(path.as_str()));
                self.add_warning(format!(
                    "the merge moved the submodule {path}; run `{update_command}` before your next commit"
                ));
            }
        }
    }
}

fn restore_base_files(git: &Git, base: &ObjectId, result: &ObjectId) -> Result<(), GitError> {
    let changes = git.diff_files(base, result)?;
    let mut paths_to_restore = Vec::new();
    // Remove files first, since that frees space on a full disk.
    for (path, change) in &changes {
        let is_submodule = [&change.old, &change.new].into_iter().flatten().any(|blob| blob.is_submodule());
        if is_submodule || !is_absent_or_written_by_merge(git, result, path, change)? {
            continue;
        }
        match change.old {
            Some(_) => paths_to_restore.push(path.clone()),
            None => remove_file_and_empty_parents(git.directory(), path)?,
        }
    }
    git.stage_from_commit(base, &changes.into_keys().collect::<Vec<_>>())?;
    git.check_out_staged(&paths_to_restore)
}

/// Returns true if `path` is missing, or its content is a prefix of its content in `result`.
fn is_absent_or_written_by_merge(
    git: &Git,
    result: &ObjectId,
    path: &RepoPath,
    change: &FileChange,
) -> Result<bool, GitError> {
    let file = path.to_absolute(git.directory());
    let disk_content = match fs::symlink_metadata(&file) {
        Ok(metadata) if metadata.is_symlink() => fs::read_link(&file)?.into_os_string().into_encoded_bytes(),
        Ok(metadata) if metadata.is_file() => fs::read(&file)?,
        // A directory here is one that the result has, and is removed with its last file.
        _ => return Ok(true),
    };
    Ok(change.new.is_some() && git.read_filtered_blob(result, path)?.starts_with(&disk_content))
}

fn remove_file_and_empty_parents(work_tree_root: &Path, path: &RepoPath) -> std::io::Result<()> {
    if let Err(error) = fs::remove_file(path.to_absolute(work_tree_root))
        && !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory)
    {
        return Err(error);
    }
    let ancestors = std::iter::successors(path.parent(), RepoPath::parent).filter(|directory| !directory.is_root());
    for directory in ancestors {
        if fs::remove_dir(directory.to_absolute(work_tree_root)).is_err() {
            break;
        }
    }
    Ok(())
}
