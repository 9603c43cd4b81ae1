//! Cleanup after a merge: removes the branches and worktrees that are clean and fully merged, and keeps the rest.

use std::collections::BTreeSet;
use std::path::Path;

use super::MergeOperation;
use super::backup::{self, Backup};
use super::state::MergeProgress;
use crate::base::diagnostic::{Error, Result};
use crate::base::git::{Branch, Checkout, UntrackedFiles};
use crate::base::util::text::join_truncated;
use crate::model::event_log::{Lane, NewEvent};

impl MergeOperation<'_> {
    pub(super) fn clean_up(&self, progress: &MergeProgress) -> Result<()> {
        if !self.options.focused {
            let metadata = &self.mission.metadata;
            let board = self.mission.read_board()?;
            let lane_branches = board.packages.iter().filter_map(|package| metadata.find_lane_branch(package));
            let all_branches =
                lane_branches.chain(metadata.mission_branch.clone()).chain(metadata.coordination_branch.clone());
            let mut branches: Vec<_> = all_branches.collect::<BTreeSet<_>>().into_iter().collect();
            branches.retain(|branch| branch != self.target && !self.options.keep);
            let checkouts = self.git.list_checkouts()?;
            for branch in &branches {
                let checkout = checkouts
                    .iter()
                    .find(|(checked_out_branch, _)| checked_out_branch == branch)
                    .map(|(_, worktree_root)| worktree_root.as_path());
                if let Some(reason) =
                    self.remove_branch(branch, checkout, progress).unwrap_or_else(|error| Some(error.message))
                {
                    self.add_warning(format!("{branch} was kept: {reason}"));
                }
            }
            self.update_coordination_log(progress)?;
        }
        self.remove_state()
    }

    /// Removes the merge workspace, and then the saved state that a later run would resume from.
    pub(super) fn remove_state(&self) -> Result<()> {
        self.remove_workspace()?;
        let directory = self.mission.merge_state_directory();
        std::fs::remove_dir_all(&directory).map_err(|error| Error::write_failed(&directory, error))
    }

    /// Removes `branch` and its worktree. Returns the reason if the branch was kept, otherwise `None`.
    fn remove_branch(
        &self,
        branch: &Branch,
        checkout: Option<&Path>,
        progress: &MergeProgress,
    ) -> Result<Option<String>> {
        let Some((tip, result)) = self.git.resolve_branch_tip(branch).zip(progress.result.as_ref()) else {
            return Ok(None);
        };
        let is_in_history = self.git.has_ancestor(result, &tip)?;
        if !is_in_history && !progress.sources.iter().any(|source| source.commit == tip) {
            return Ok(Some(format!("the branch has commits that are not in {}", self.target)));
        }
        if let Some(worktree_root) = checkout {
            if Checkout::discover_linked_worktree(worktree_root).is_none() {
                return Ok(Some("the branch is checked out".to_owned()));
            }
            if !self.git.with_directory(worktree_root).read_status(UntrackedFiles::Listed)?.is_empty() {
                return Ok(Some(format!("{} has uncommitted files", worktree_root.display())));
            }
            self.remove_worktree(worktree_root)?;
        }
        // After a squash or a rebase, no other ref would keep the reviewed commits in the log reachable.
        if !is_in_history {
            self.git.pin_commit(branch, &tip)?;
        }
        self.git.delete_branch(branch, &tip)?;
        Ok(None)
    }

    fn remove_worktree(&self, worktree_root: &Path) -> Result<()> {
        if let Some(Backup { directory, files }) =
            backup::move_unreported_files_to_backup(&self.git.with_directory(worktree_root), &self.mission.root)?
        {
            let (files, directory) = (join_truncated(files, 10), directory.display());
            self.add_warning(format!(
                "files that git ignores in {} were backed up in {directory}: {files}",
                worktree_root.display()
            ));
        }
        Ok(self.git.remove_worktree(worktree_root)?)
    }

    /// Appends the `done` events to the coordination branch's log, which is authoritative while that branch exists.
    fn update_coordination_log(&self, progress: &MergeProgress) -> Result<()> {
        if self
            .mission
            .metadata
            .coordination_branch
            .as_ref()
            .is_none_or(|branch| self.git.resolve_branch_tip(branch).is_none())
        {
            return Ok(());
        }
        let transaction = self.mission.begin_transaction_with_lock(self.git.clone())?;
        let is_missing = |event: &&NewEvent| {
            transaction.board.get_package(event.package_id()).is_some_and(|package| package.lane() == Lane::Approved)
        };
        let missing_events: Vec<_> = progress.done_events.iter().filter(is_missing).cloned().collect();
        if !missing_events.is_empty() {
            transaction.append_and_try_commit(&missing_events, &[], "mark the packages done")?;
        }
        Ok(())
    }
}
