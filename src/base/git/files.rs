//! A checkout's files and index. Paths are relative to the directory that git runs in, unless a method states
//! otherwise.

use super::{Git, GitError, ObjectId};
use crate::base::util::path::RepoPath;

impl Git {
    pub fn list_tracked_files(&self) -> Result<Vec<RepoPath>, GitError> {
        self.run_for_paths(&["ls-files", "-z"])
    }

    pub fn list_staged_files(&self) -> Result<Vec<RepoPath>, GitError> {
        self.run_for_paths(&["diff", "--cached", "--name-only", "--no-renames", "--relative", "-z"])
    }

    /// Returns the staged files, relative to the work tree root, in which an opening conflict marker was added or
    /// removed since `commit`.
    pub fn list_staged_files_with_conflict_markers(&self, commit: &ObjectId) -> Result<Vec<RepoPath>, GitError> {
        self.run_for_paths(&[
            "diff",
            "--cached",
            "--name-only",
            "--no-renames",
            "-z",
            "-G^<<<<<<< ",
            commit.as_str(),
            "--",
        ])
    }

    /// Returns the files that are neither tracked nor ignored, except the `.orig` backups of merge tools.
    pub fn list_untracked_files(&self) -> Result<Vec<RepoPath>, GitError> {
        self.run_for_paths(&["ls-files", "--others", "--exclude-standard", "--exclude=*.orig", "-z"])
    }

    /// Returns the untracked files at or below `paths`, including ignored ones.
    pub fn list_untracked_files_under(&self, paths: &[RepoPath]) -> Result<Vec<RepoPath>, GitError> {
        let output = self.run_on_paths(&["ls-files", "--others", "-z"], paths)?;
        Ok(output.split_terminator('\0').filter_map(RepoPath::parse).collect())
    }

    /// Returns the ignored paths. A directory that is ignored entirely is listed instead of its files.
    pub fn list_ignored_files(&self) -> Result<Vec<RepoPath>, GitError> {
        self.run_for_paths(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])
    }

    /// Returns the tracked files that are marked `--assume-unchanged` or `--skip-worktree`.
    pub fn list_assumed_unchanged_files(&self) -> Result<Vec<RepoPath>, GitError> {
        let output = self.run(&["ls-files", "-z", "-v"])?;
        let names =
            output.split_terminator('\0').filter_map(|entry| entry.strip_prefix(['h', 's', 'S'])?.strip_prefix(' '));
        Ok(names.filter_map(RepoPath::parse).collect())
    }

    pub fn stage_tracked_files(&self) -> Result<(), GitError> {
        self.run_ignoring_output(&["add", "--update"])
    }

    /// Stages a file even if it is ignored, or has line endings that git would warn of.
    pub fn force_stage_file(&self, path: &RepoPath) -> Result<(), GitError> {
        self.run_ignoring_output(&["-c", "core.safecrlf=false", "add", "--force", "--", &format!(":(literal){path}")])
    }

    /// Resets the index entries of `paths` to `commit`, and leaves the files unchanged.
    pub fn stage_from_commit(&self, commit: &ObjectId, paths: &[RepoPath]) -> Result<(), GitError> {
        self.run_on_paths(&["reset", "--quiet", commit.as_str()], paths).map(drop)
    }

    /// Writes and stages the versions of `paths` in `commit`.
    pub fn check_out_from_commit(&self, commit: &ObjectId, paths: &[RepoPath]) -> Result<(), GitError> {
        self.run_on_paths(&["checkout", "--quiet", commit.as_str()], paths).map(drop)
    }

    /// Writes the versions of `paths` in the index.
    pub fn check_out_staged(&self, paths: &[RepoPath]) -> Result<(), GitError> {
        self.run_on_paths(&["checkout", "--quiet", "--ignore-skip-worktree-bits"], paths).map(drop)
    }

    /// Updates the files and the index from `old_commit` to `new_commit` without moving HEAD.
    pub fn switch_work_tree(&self, old_commit: &ObjectId, new_commit: &ObjectId) -> Result<(), GitError> {
        self.run_predicate(&["update-index", "-q", "--refresh"])?;
        self.run_ignoring_output(&[
            "read-tree",
            "-m",
            "-u",
            "--no-recurse-submodules",
            old_commit.as_str(),
            new_commit.as_str(),
        ])
    }

    /// Returns the bytes that a checkout of `commit` would write at `path`, which is relative to the work tree root.
    pub fn read_filtered_blob(&self, commit: &ObjectId, path: &RepoPath) -> Result<Vec<u8>, GitError> {
        self.run_for_bytes(&["cat-file", "--filters", &format!("{commit}:{path}")])
    }
}
