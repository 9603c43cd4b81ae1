//! The preconditions of a merge.

use std::path::PathBuf;

use super::MergeOperation;
use crate::base::diagnostic::{Error, Result};
use crate::base::git::{Checkout, ObjectId};
use crate::base::util::text::join_truncated;
use crate::base::vfs::FileTree;
use crate::model::board::Board;
use crate::model::event_log::{EventLog, Lane};
use crate::model::item::Item;

impl MergeOperation<'_> {
    /// Checks the preconditions, and returns the board and the commit to build on. Returns `None` if the mission is
    /// already merged.
    pub(super) fn run_preflight_checks(&self) -> Result<Option<(Board, ObjectId)>> {
        let (mission, target) = (self.mission, self.target);
        let board = mission.read_board()?.ensure_valid()?;
        let build_refusal = |reason: &str, help: String| {
            Error::policy_violation(format!("{} cannot be merged: {reason}", mission.slug()), help)
        };
        let unfinished_packages = join_truncated(
            board
                .filter_by_lane(|lane| !lane.is_accepted_or_canceled())
                .map(|package| format!("{} is {}", package.id, package.lane())),
            20,
        );
        if !unfinished_packages.is_empty() || board.packages.is_empty() {
            let reason = if unfinished_packages.is_empty() {
                "the mission has no work packages".into()
            } else {
                format!("every package must be approved, but {unfinished_packages}")
            };
            return Err(build_refusal(
                &reason,
                format!("`{}` shows the next available step", mission.format_command("next")),
            ));
        }
        let contradictions: Vec<_> = board.find_contradicting_reviews().collect();
        if let Some(help) = contradictions.first().map(|first| first.help.clone()) {
            return Err(build_refusal("a review contradicts an approval", help).with_findings(contradictions));
        }
        mission.report_board_warnings(&board);
        let tip = self.resolve_target_tip()?;
        if self.is_merged_at_commit(&board, &tip)? {
            return Ok(None);
        }
        if Checkout::discover(&mission.root).is_some_and(|checkout| checkout.is_rebasing(target)) {
            return Err(build_refusal(
                &format!("a rebase of {target} is under way"),
                "finish or abort it, then run this again".into(),
            ));
        }
        let other_checkout =
            self.find_target_checkout()?.filter(|work_tree_root| !mission.root.starts_with(work_tree_root));
        for checkout in [Some(&mission.root), other_checkout.as_ref()].into_iter().flatten() {
            self.ensure_no_tracked_changes(checkout)?;
        }
        match self.git.find_same_named_remote_branch(target) {
            Some((_, upstream_tip)) if self.options.focused => Ok(Some((board, upstream_tip))),
            None if self.options.focused => {
                Err(build_refusal(&format!("{target} has no remote to build on"), "leave out --focused".into()))
            }
            Some((upstream_name, upstream_tip)) if !self.git.has_ancestor(&tip, &upstream_tip)? => {
                let relation =
                    if self.git.has_ancestor(&upstream_tip, &tip)? { "is behind" } else { "has diverged from" };
                let help = format!(
                    "bring {target} up to date with `git pull`; or run `{}` for a branch from {upstream_name} with only this mission's changes, to open a pull request from",
                    mission.format_command("merge --focused")
                );
                Err(build_refusal(&format!("{target} {relation} {upstream_name}"), help))
            }
            _ => Ok(Some((board, tip))),
        }
    }

    pub(super) fn resolve_target_tip(&self) -> Result<ObjectId> {
        self.git.resolve_branch_tip(self.target).ok_or_else(|| {
            Error::new(
                format!("the target branch {} does not exist", self.target),
                "create it, or correct target_branch in meta.json",
            )
        })
    }

    pub(super) fn find_target_checkout(&self) -> Result<Option<PathBuf>> {
        Ok(self.git.find_branch_checkout(self.target)?)
    }

    /// Returns true if every accepted package of `board` is merged at `target_tip`. Code and `done` events are
    /// committed together, so the log of that commit is used. A package may also have been moved to done manually.
    pub(super) fn is_merged_at_commit(&self, board: &Board, target_tip: &ObjectId) -> Result<bool> {
        let tree = FileTree::from_commit(&self.mission.root, target_tip)
            .map_err(|error| Error::new(format!("{} could not be read: {error}", self.target), "run `git fsck`"))?;
        let item = Item::new(&tree, self.mission.directory.clone());
        let target_board = Board::read(&item, &item, &EventLog::read(&item));
        let is_merged = |id| target_board.get_package(id).is_some_and(|package| self.is_merged(package));
        Ok(board.filter_by_lane(Lane::is_accepted).all(|package| is_merged(&package.id)))
    }
}
