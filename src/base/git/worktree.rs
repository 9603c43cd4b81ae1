//! Creates linked worktrees so that a retry recovers from a kill at any point.

use std::path::{Path, PathBuf};

use super::{Branch, Checkout, Git, GitError, ObjectId};

impl Git {
    /// Returns each checked-out branch with its work tree root.
    pub fn list_checkouts(&self) -> Result<Vec<(Branch, PathBuf)>, GitError> {
        let output = self.run(&["worktree", "list", "--porcelain"])?;
        let parse_entry = |entry: &str| {
            let get_field = |name: &str| entry.lines().find_map(|line| line.strip_prefix(name));
            Some((get_field("branch refs/heads/")?.parse().ok()?, PathBuf::from(get_field("worktree ")?)))
        };
        Ok(output.split("\n\n").filter_map(parse_entry).filter(|(_, work_tree_root)| work_tree_root.is_dir()).collect())
    }

    /// Returns the root of the work tree that has `branch` checked out, or `None` if none does.
    pub fn find_branch_checkout(&self, branch: &Branch) -> Result<Option<PathBuf>, GitError> {
        Ok(self
            .list_checkouts()?
            .into_iter()
            .find(|(checked_out_branch, _)| checked_out_branch == branch)
            .map(|(_, work_tree_root)| work_tree_root))
    }

    /// Checks out the existing `branch` at `directory`, unless it is checked out already. Returns its work tree root.
    pub fn ensure_worktree(&self, branch: &Branch, directory: &Path) -> Result<PathBuf, GitError> {
        let create_error = |details: String| GitError::Failed { command: "worktree".into(), details };
        match self.find_branch_checkout(branch)? {
            Some(work_tree_root) if Checkout::is_ready_worktree(&work_tree_root) => Ok(work_tree_root),
            Some(work_tree_root) if same_file::is_same_file(&work_tree_root, directory).unwrap_or(false) => {
                self.finish_checkout(&work_tree_root).map(|()| work_tree_root)
            }
            Some(work_tree_root) => {
                Err(create_error(format!("{} has {branch}, but no files checked out", work_tree_root.display())))
            }
            // Git lists a checkout as detached while it rebases.
            None if Checkout::discover(self.directory()).is_some_and(|checkout| checkout.is_rebasing(branch)) => {
                Err(create_error(format!("a rebase of {branch} is in progress; finish or abort it")))
            }
            None => match self.add_worktree(directory, &[], branch.as_str()) {
                Ok(()) => Ok(directory.to_path_buf()),
                // Git reports a failing post-checkout hook, although the worktree is complete by then.
                Err(_) if self.has_ready_checkout(branch)? => Ok(directory.to_path_buf()),
                Err(error) => Err(error),
            },
        }
    }

    fn has_ready_checkout(&self, branch: &Branch) -> Result<bool, GitError> {
        Ok(self
            .find_branch_checkout(branch)?
            .is_some_and(|work_tree_root| Checkout::is_ready_worktree(&work_tree_root)))
    }

    /// Checks out `commit` at `directory` with a detached HEAD.
    pub fn add_detached_worktree(&self, directory: &Path, commit: &ObjectId) -> Result<(), GitError> {
        self.add_worktree(directory, &["--detach"], commit.as_str())
    }

    /// Fails if the worktree has any change or untracked file. Its ignored files are deleted.
    pub fn remove_worktree(&self, work_tree_root: &Path) -> Result<(), GitError> {
        self.run_ignoring_output(&[
            "-c",
            "status.showUntrackedFiles=all",
            "worktree",
            "remove",
            "--",
            &work_tree_root.to_string_lossy(),
        ])
    }

    fn add_worktree(&self, directory: &Path, options: &[&str], start_point: &str) -> Result<(), GitError> {
        // `--force` twice reuses the entry of a worktree after its directory was deleted.
        let add_arguments = ["worktree", "add", "--quiet", "--force", "--force"];
        self.run_ignoring_output(
            &[&add_arguments, options, &["--", &directory.to_string_lossy(), start_point]].concat(),
        )
    }

    /// Completes a worktree where git was killed before writing the index. A hard reset is safe, because no caller has
    /// received the worktree yet.
    fn finish_checkout(&self, work_tree_root: &Path) -> Result<(), GitError> {
        let Some(checkout) = Checkout::discover_linked_worktree(work_tree_root) else {
            return Err(GitError::Failed {
                command: "worktree".into(),
                details: format!("{} is not a worktree", work_tree_root.display()),
            });
        };
        for lock_file in ["index.lock", "locked"] {
            let _ = std::fs::remove_file(checkout.git_dir.join(lock_file));
        }
        self.with_directory(work_tree_root).run_ignoring_output(&["reset", "--quiet", "--hard"])
    }
}
