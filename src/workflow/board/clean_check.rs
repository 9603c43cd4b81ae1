//! Checks for uncommitted files before work is submitted or accepted.

use std::path::Path;

use super::BoardTransaction;
use crate::base::diagnostic::{Error, Result};
use crate::base::git::{Checkout, UntrackedFiles};
use crate::base::util::path::RepoPath;
use crate::base::util::text::join_truncated;
use crate::model::board::{self, WORKTREES_DIRECTORY, WorkPackage};
use crate::model::event_log;

impl BoardTransaction<'_> {
    /// Returns an error if the workspace of `package` or the mission's checkout has uncommitted files.
    pub(super) fn ensure_committed(&self, package: &WorkPackage) -> Result<()> {
        if Checkout::discover(&self.mission.root).is_none() {
            self.add_warning("not a git repository, so the check for uncommitted files was skipped".into());
            return Ok(());
        }
        let workspace = Some(self.mission.locate_workspace(package))
            .filter(|candidate| candidate.lane.is_some() && candidate.path.is_dir());
        if let Some((branch, worktree_root)) = workspace.as_ref().and_then(|workspace| workspace.lane.as_ref())
            && self.git.with_directory(worktree_root).get_current_branch().as_ref() != Some(branch)
        {
            return Err(Error::policy_violation(
                format!(
                    "{} is not on {branch}, so what was committed there would be neither reviewed nor merged",
                    worktree_root.display()
                ),
                format!(
                    "switch it back to {branch}, and merge your commits into that; if the repository was moved, run `git worktree repair`"
                ),
            ));
        }
        for checkout in workspace.iter().map(|workspace| &workspace.path).chain([&self.mission.root]) {
            let prefix = self.mission.prefix();
            let mut dirty_files = self.git.with_directory(checkout).read_status(UntrackedFiles::Listed)?;
            let work_tree_git =
                self.git.with_directory(checkout.ancestors().nth(prefix.segments().count()).unwrap_or(checkout));
            dirty_files.retain(|file| {
                let path = RepoPath::root().join(file.path.strip_prefix(&prefix).unwrap_or_default());
                !self.is_board_state_file(&path)
                    && !self.is_owned_by_other_package(package, checkout, &path)
                    && !work_tree_git.is_submodule_behind(file)
            });
            if !dirty_files.is_empty() {
                let files = join_truncated(dirty_files.iter().map(|file| file.format_with_status()), 20);
                return Err(Error::policy_violation(
                    format!("Blocking: {} uncommitted file(s) in {}: {files}", dirty_files.len(), checkout.display()),
                    "commit them, then run this again; an untracked file that is not part of the work can be moved elsewhere, or ignored",
                ));
            }
        }
        Ok(())
    }

    /// Returns true if `path` is board state that may be uncommitted. Spec Kitty's queries leave three files
    /// uncommitted, and a log is dirty while another mission writes it. A failed commit also leaves the log and a
    /// review file dirty.
    fn is_board_state_file(&self, path: &RepoPath) -> bool {
        let item_directory = &self.mission.directory;
        let is_log = path.name().strip_suffix(".torn").unwrap_or(path.name()) == event_log::FILE_NAME;
        path.strip_prefix(item_directory)
            .is_some_and(|file| [event_log::QUERY_LOG, event_log::SNAPSHOT_FILE].contains(&file))
            || (path.strip_prefix(item_directory).is_some() && board::parse_cycle_number(path.name()).is_some())
            || path.as_str() == event_log::LIFECYCLE_LOG
            || (is_log && path.parent().and_then(|parent| parent.parent()) == item_directory.parent())
            || path.segments().next() == Some(WORKTREES_DIRECTORY)
    }

    /// Returns true if `package` does not own `path`, and another package in progress in `checkout` does.
    fn is_owned_by_other_package(&self, package: &WorkPackage, checkout: &Path, path: &RepoPath) -> bool {
        let uses_checkout = |other: &WorkPackage| self.mission.locate_workspace(other).path == checkout;
        !package.owns_path(path)
            && self
                .board
                .filter_by_lane(|lane| lane.is_being_implemented())
                .any(|other| other.owns_path(path) && uses_checkout(other))
    }
}
