//! Determines which branch contains a package's work, and whether it is merged into the target.

use super::Mission;
use crate::base::diagnostic::Result;
use crate::base::git::{Branch, Git, ObjectId, RevisionRange};
use crate::model::board::{BranchTopology, WorkPackage};
use crate::model::event_log::Lane;

impl Mission {
    /// Returns the branch that the work of `package` was committed to, or `None` if it is unknown.
    pub(crate) fn resolve_package_branch(&self, git: &Git, package: &WorkPackage) -> Option<Branch> {
        let has_lanes = self.metadata.topology != BranchTopology::SingleBranch;
        let lane_branch = self
            .metadata
            .find_lane_branch(package)
            .filter(|branch| has_lanes || git.resolve_branch_tip(branch).is_some());
        lane_branch.or_else(|| package.state.commit_range.branch.clone())
    }

    /// Returns true if the work of `package` was committed directly to the target branch.
    pub(crate) fn is_committed_to_target(&self, git: &Git, package: &WorkPackage) -> bool {
        self.resolve_package_branch(git, package)
            .is_none_or(|branch| self.metadata.target_branch.as_ref() == Some(&branch))
    }

    /// Returns true if `package` is done and its work is on the target branch. This is the only definition of "merged".
    ///
    /// The log alone is insufficient, since anyone can move a package to done, and the target can be reset.
    pub(crate) fn is_merged(&self, git: &Git, package: &WorkPackage) -> bool {
        if package.lane() != Lane::Done {
            return false;
        }
        let is_lane_branch = |branch: Branch| {
            self.metadata.target_branch.as_ref() != Some(&branch) && git.resolve_branch_tip(&branch).is_some()
        };
        let has_lane_branch = self.resolve_package_branch(git, package).is_some_and(is_lane_branch);
        match (package.state.was_moved_by_merge(), has_lane_branch) {
            (true, false) => true,
            (false, true) => false,
            _ => self.is_absent_from_target(git, package).is_ok_and(|is_absent| !is_absent),
        }
    }

    /// Returns true if no commit on the target branch since the merge base changed any reviewed file of `package`.
    fn is_absent_from_target(&self, git: &Git, package: &WorkPackage) -> Result<bool> {
        let work_tree_git = git.with_directory(self.work_tree_root());
        let Some(head) = find_reviewed_commit(git, package) else { return Ok(false) };
        let target = self.target_branch()?;
        let Some(merge_base) = work_tree_git.find_merge_base(head, target) else { return Ok(false) };
        let mut files = work_tree_git.diff_files(&merge_base, head)?;
        files.retain(|path, _| !self.is_board_file(path));
        if files.is_empty() {
            return Ok(false);
        }
        let changed_paths =
            work_tree_git.list_modified_or_merged_files(&RevisionRange::from_tip(target).excluding([&merge_base]))?;
        Ok(!changed_paths.iter().any(|path| files.contains_key(path)))
    }
}

/// Returns the last submitted commit of `package`, or `None` if none is recorded or this clone lacks it.
pub(crate) fn find_reviewed_commit<'a>(git: &Git, package: &'a WorkPackage) -> Option<&'a ObjectId> {
    package.state.commit_range.head.as_ref().filter(|head| git.has_commit(head))
}
