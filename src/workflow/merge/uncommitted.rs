//! Detects uncommitted changes that block a merge, and suggests fixes that lose no data.

use std::path::Path;

use super::MergeOperation;
use crate::base::diagnostic::{Error, Result};
use crate::base::git::{StatusEntry, UntrackedFiles};
use crate::base::util::path::RepoPath;
use crate::base::util::text::{join_truncated, quote_shell_argument};
use crate::model::board::WORKTREES_DIRECTORY;
use crate::model::event_log::{self, EventLog};

const MAX_LISTED_FILE_COUNT: usize = 20;

impl MergeOperation<'_> {
    /// Commits log events and review files that a failed commit left uncommitted. Such events are still in effect. The
    /// user's git hooks run.
    pub(super) fn commit_pending_events(&self) -> Result<()> {
        let dirty_files = self
            .git
            .with_directory(&self.mission.directory.to_absolute(&self.mission.root))
            .read_status(UntrackedFiles::Listed)?;
        let pending_paths: Vec<_> =
            dirty_files.into_iter().map(|file| file.path).filter(|path| self.is_log_or_review_file(path)).collect();
        if pending_paths.is_empty() {
            return Ok(());
        }
        self.mission.ensure_head_attached(&self.git)?;
        let message = format!("chore({}): commit the recorded moves", self.mission.slug());
        self.work_tree_git.commit_paths(&pending_paths, &message).map_err(|error| {
            Error::policy_violation(
                format!(
                    "{} has moves or decisions that could not be committed: {error}",
                    EventLog::get_path(&self.mission.directory)
                ),
                "keep that file as it is, since nothing else records them; fix the git error, then run this again",
            )
        })
    }

    pub(super) fn ensure_no_tracked_changes(&self, checkout: &Path) -> Result<()> {
        let changed_files = self.list_tracked_changes(checkout)?;
        if changed_files.is_empty() {
            return Ok(());
        }
        // A `git stash` without paths would also stash other missions' uncommitted events, or this mission's planning
        // files.
        let items_directory = self.mission.work_tree_relative_directory().parent().unwrap_or_default();
        let can_stash = changed_files.len() <= MAX_LISTED_FILE_COUNT
            && !changed_files.iter().any(|file| file.path.is_within(&items_directory));
        let paths: Vec<_> =
            changed_files.iter().map(|file| quote_shell_argument(&format!(":(top,literal){}", file.path))).collect();
        let stash_command =
            format!("git -C {} stash push -- {}", quote_shell_argument(&checkout.to_string_lossy()), paths.join(" "));
        Err(Error::policy_violation(
            format!(
                "{} cannot be merged: tracked files have uncommitted changes in {}: {}",
                self.mission.slug(),
                checkout.display(),
                format_file_list(&changed_files)
            ),
            if can_stash {
                format!("commit them, or stash them with `{stash_command}`; then run this again")
            } else {
                "commit them, then run this again".to_owned()
            },
        ))
    }

    pub(super) fn ensure_checkout_matches_target(&self) -> Result<()> {
        let Some(checkout) = self.find_target_checkout()? else { return Ok(()) };
        let changed_files = self.list_tracked_changes(&checkout)?;
        if changed_files.is_empty() {
            return Ok(());
        }
        Err(Error::policy_violation(
            format!(
                "the merge has updated {}, but tracked files in {} differ from it: {}",
                self.target,
                checkout.display(),
                format_file_list(&changed_files)
            ),
            format!(
                "a hook or an editor may have changed them, and `git diff HEAD` shows how; commit what you want to keep, then run `{}`",
                self.mission.format_command("merge --resume")
            ),
        ))
    }

    /// Returns the tracked files with uncommitted changes in `checkout`. Untracked files are ignored, since agent
    /// directories are often untracked.
    fn list_tracked_changes(&self, checkout: &Path) -> Result<Vec<StatusEntry>> {
        let git = self.git.with_directory(checkout);
        let work_tree_root = crate::base::git::Checkout::discover(checkout)
            .map_or_else(|| checkout.to_path_buf(), |checkout| checkout.work_tree_root);
        let mut changed_files = git.read_status(UntrackedFiles::Ignored)?;
        changed_files.retain(|file| {
            let is_snapshot =
                file.path.name() == event_log::SNAPSHOT_FILE && self.mission.is_in_item_directory(&file.path);
            let is_log = file.path.name() == event_log::FILE_NAME || self.is_log_or_review_file(&file.path);
            // Files of a lane's worktree that were once committed by mistake.
            let is_in_worktree = file.path.segments().any(|name| name == WORKTREES_DIRECTORY);
            !is_snapshot && !is_log && !is_in_worktree && !git.with_directory(&work_tree_root).is_submodule_behind(file)
        });
        Ok(changed_files)
    }

    /// Returns true if `path`, relative to the work tree root, is this mission's log or one of its review files.
    fn is_log_or_review_file(&self, path: &RepoPath) -> bool {
        let item_directory = self.mission.work_tree_relative_directory();
        *path == EventLog::get_path(&item_directory)
            || (path.is_within(&item_directory) && path.name().starts_with("review-cycle-"))
    }
}

fn format_file_list(files: &[StatusEntry]) -> String {
    join_truncated(files.iter().map(StatusEntry::format_with_status), MAX_LISTED_FILE_COUNT)
}
