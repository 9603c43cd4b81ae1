//! A package's workspace: its lane's worktree, or the mission's own checkout.

use std::path::PathBuf;

use super::conflicts::{MergeOutcome, merge_commit};
use super::merge_status::find_reviewed_commit;
use super::{BoardTransaction, Mission};
use crate::base::diagnostic::{Error, Result};
use crate::base::git::{Branch, Checkout, Git, MergeMethod, ObjectId};
use crate::base::util::text::join_with_commas;
use crate::model::board::{BranchTopology, WORKTREES_DIRECTORY, WorkPackage, project};
use crate::model::event_log::{self, CommitRange};

#[derive(Debug, Clone)]
pub struct Workspace {
    /// The directory in the workspace that corresponds to the mission's root.
    pub path: PathBuf,
    /// The lane's branch and worktree root. `None` if the work is done in the mission's own checkout.
    pub lane: Option<(Branch, PathBuf)>,
}

pub(super) struct PreparedWorkspace {
    pub workspace: Workspace,
    pub work: CommitRange,
    /// A description of an unfinished dependency merge that the implementer must complete first.
    pub conflict: Option<String>,
}

impl Mission {
    /// Returns the existing or future location of the workspace of `package`, without creating it.
    pub fn locate_workspace(&self, package: &WorkPackage) -> Workspace {
        let mission_checkout = || Workspace { path: self.root.clone(), lane: None };
        let Some(membership) = self.metadata.find_lane_membership(package) else { return mission_checkout() };
        let default_worktree =
            self.root.join(WORKTREES_DIRECTORY).join(format!("{}-{}", self.slug(), membership.lane_id));
        let worktree_root = match Checkout::is_ready_worktree(&default_worktree) {
            true => default_worktree,
            // Spec Kitty also creates worktrees under single_branch, so that topology uses one only if it exists.
            false if self.metadata.topology == BranchTopology::SingleBranch => return mission_checkout(),
            false if package.lane().is_active() => {
                self.git().find_branch_checkout(&membership.branch).ok().flatten().unwrap_or(default_worktree)
            }
            false => default_worktree,
        };
        Workspace { path: self.prefix().to_absolute(&worktree_root), lane: Some((membership.branch, worktree_root)) }
    }
}

impl BoardTransaction<'_> {
    /// Creates the workspace of `package`, merges its dependencies into it, and determines the base commit of its work.
    pub(super) fn prepare_workspace(&self, package: &WorkPackage) -> Result<PreparedWorkspace> {
        let workspace = self.mission.locate_workspace(package);
        let recorded_base = package.state.commit_range.base.clone();
        let Some((branch, default_worktree)) = workspace.lane else {
            let work = CommitRange {
                branch: self.git.get_current_branch(),
                base: recorded_base.or_else(|| self.git.resolve_head()),
                head: None,
            };
            return Ok(PreparedWorkspace { workspace, work, conflict: None });
        };
        let is_new = self.git.resolve_branch_tip(&branch).is_none();
        if is_new {
            self.create_lane_branch(&branch, package)?;
        }
        project::create_ignored_directory(&self.mission.root, WORKTREES_DIRECTORY)?;
        let worktree_root = self.git.ensure_worktree(&branch, &default_worktree)?;
        let git = self.git.with_directory(&worktree_root);
        let lane_packages = || {
            self.mission
                .metadata
                .find_lane_membership(package)
                .map_or(&[][..], |membership| membership.package_ids)
                .iter()
                .filter_map(|id| self.board.get_package(id))
        };
        // A lane that remains after a squash merge has the same changes under other commit ids, so reset it to the
        // target.
        let mut merged_heads = lane_packages()
            .filter(|lane_package| self.mission.is_merged(&self.git, lane_package))
            .filter_map(|lane_package| lane_package.state.commit_range.head.as_ref());
        if let Some(target) = &self.mission.metadata.target_branch
            && merged_heads.any(|head| git.resolve_head().as_ref() == Some(head))
        {
            git.reset_keeping_changes(target)?;
        }
        // Include transitive dependencies, since a planning package in between has no lane that would contain their
        // work.
        let dependencies = self.board.collect_transitive_dependencies(package);
        let mut dependencies =
            self.board.sort_topologically().into_iter().rev().filter(|other| dependencies.contains(&other.id));
        let conflict = dependencies
            .find_map(|dependency| self.merge_dependency(&git, &branch, dependency).transpose())
            .transpose()?;
        // Commits that a canceled or blocked package left in the lane are included in this package's review.
        let unaccepted_base = lane_packages()
            .filter(|lane_package| !lane_package.lane().is_accepted())
            .find_map(|lane_package| lane_package.state.commit_range.base.clone());
        // Work that another tool started has no recorded base, and the lane's tip is not its base.
        let is_fresh = is_new || (package.state.implementer.is_none() && !package.state.was_rejected);
        let base = recorded_base.or(unaccepted_base).or_else(|| git.resolve_head().filter(|_| is_fresh));
        let workspace = Workspace {
            path: self.mission.prefix().to_absolute(&worktree_root),
            lane: Some((branch.clone(), worktree_root)),
        };
        Ok(PreparedWorkspace { workspace, work: CommitRange { branch: Some(branch), base, head: None }, conflict })
    }

    /// Creates `branch` at the target branch or, if the lane's branch was deleted, at the last submitted commit of
    /// `package`.
    fn create_lane_branch(&self, branch: &Branch, package: &WorkPackage) -> Result<()> {
        let metadata = &self.mission.metadata;
        let target = metadata.target_branch.as_ref().map_or("HEAD".to_owned(), Branch::to_ref_name);
        let start = self.git.resolve_commit(&target).ok_or_else(|| {
            Error::new(
                format!("the target branch does not exist: {target}"),
                "create it, or correct target_branch in meta.json",
            )
        })?;
        // Spec Kitty's merge needs the mission's branch.
        if let Some(mission_branch) = metadata.mission_branch.as_ref().filter(|mission_branch| {
            metadata.coordination_branch.is_none() && self.git.resolve_branch_tip(mission_branch).is_none()
        }) {
            self.git.create_branch(mission_branch, &start)?;
        }
        let submitted_commit = find_reviewed_commit(&self.git, package);
        Ok(self.git.create_branch(branch, submitted_commit.unwrap_or(&start))?)
    }

    /// Returns the reviewed commit of `package`, else its branch tip. Returns the target's tip if the package is merged
    /// or has neither.
    fn resolve_work_commit(&self, package: &WorkPackage) -> Option<ObjectId> {
        let target_tip = || self.git.resolve_branch_tip(self.mission.metadata.target_branch.as_ref()?);
        if self.mission.is_merged(&self.git, package) {
            return target_tip();
        }
        let tip = || self.git.resolve_branch_tip(&self.mission.resolve_package_branch(&self.git, package)?);
        find_reviewed_commit(&self.git, package).cloned().or_else(tip).or_else(target_tip)
    }

    /// Merges the work of `dependency` into `branch`. A conflict is left in the worktree and its description returned,
    /// so that the implementer resolves it and no other package is blocked.
    fn merge_dependency(&self, git: &Git, branch: &Branch, dependency: &WorkPackage) -> Result<Option<String>> {
        let Some((commit, head)) = self.resolve_work_commit(dependency).zip(git.resolve_head()) else {
            return Ok(None);
        };
        if git.has_ancestor(&head, &commit)? {
            return Ok(None);
        }
        if git.resolve_commit("MERGE_HEAD").is_some() {
            return Ok(Some("A merge is under way in the workspace".to_owned()));
        }
        let message = format!("Merge {} into {branch}", dependency.id);
        // Spec Kitty copies the board's state into lanes, where nothing reads it.
        let item_directory = self.mission.work_tree_relative_directory();
        match merge_commit(git, MergeMethod::FastForwardOrMerge(&message), &commit, |path| {
            path.is_within(&item_directory) && path.name() == event_log::SNAPSHOT_FILE
        })? {
            MergeOutcome::Committed => Ok(None),
            MergeOutcome::Conflicted(files) => {
                Ok(Some(format!("Merging the work of {} met a conflict in {}", dependency.id, join_with_commas(files))))
            }
            MergeOutcome::Failed(error) => Err(Error::policy_violation(
                format!("the work of {} could not be merged into {branch}: {error}", dependency.id),
                format!("fix that error in {}, then run this again", git.directory().display()),
            )),
        }
    }
}
