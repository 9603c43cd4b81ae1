//! Updates the target branch in a single step, and pushes it.

use super::MergeOperation;
use super::state::MergeProgress;
use crate::base::diagnostic::{Error, Result};
use crate::base::git::{GitError, ObjectId};

impl MergeOperation<'_> {
    pub(super) fn is_target_updated(&self, progress: &MergeProgress) -> Result<bool> {
        let Some((result, tip)) =
            progress.result.as_ref().zip(self.git.resolve_branch_tip(&self.resolve_destination_branch()))
        else {
            return Ok(false);
        };
        Ok(self.git.has_ancestor(&tip, result)?)
    }

    pub(super) fn update_target(&self, base: &ObjectId, result: &ObjectId) -> Result<()> {
        if self.options.focused {
            let destination = self.resolve_destination_branch();
            let help = format!(
                "if the branch remains from an earlier attempt, rename it with `git branch -m`; then {}",
                self.format_resume_help()
            );
            let create_result = self.git.create_branch(&destination, result);
            return create_result
                .map_err(|error| Error::policy_violation(format!("{destination} could not be made: {error}"), help));
        }
        if self.git.resolve_branch_tip(self.target).as_ref() != Some(base) {
            return Err(self.build_concurrent_update_error());
        }
        if let Some(work_tree_root) = self.find_target_checkout()? {
            return self.fast_forward_checkout(&work_tree_root, base, result);
        }
        // This fails if the target has moved since `base` was read.
        self.git.move_branch(self.target, base, result).map_err(|error| self.build_update_error(base, &error))
    }

    pub(super) fn build_update_error(&self, base: &ObjectId, cause: &GitError) -> Error {
        if self.git.resolve_branch_tip(self.target).as_ref() != Some(base) {
            return self.build_concurrent_update_error();
        }
        Error::policy_violation(
            format!("{} could not be moved, and is untouched: {cause}", self.target),
            format!("fix the git error, and leave the board's files as they are; then {}", self.format_resume_help()),
        )
    }

    fn build_concurrent_update_error(&self) -> Error {
        Error::policy_violation(
            format!("{} moved during the merge, so nothing was merged", self.target),
            format!("to build on its new commits, {}", self.format_resume_help()),
        )
    }

    /// Pushes the destination branch, and returns true on success. A failed push is a warning, and leaves the local
    /// result intact.
    pub(super) fn push_destination(&self) -> bool {
        let branch = self.resolve_destination_branch();
        let push_result = self.git.push_branch(&branch, self.target);
        if let Err(error) = &push_result {
            self.add_warning(format!("{branch} is merged here, but was not pushed: {error}"));
        }
        push_result.is_ok()
    }
}
