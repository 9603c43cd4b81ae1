//! `merge --dry-run`: runs the merge's checks and predicts its conflicts, without a checkout.

use super::state::{MergeSource, MergeStep, MergeStepKind};
use super::{MergeOperation, MergeStrategy};
use crate::base::diagnostic::{Error, Result};
use crate::base::git::{Branch, GitError, ObjectId, Revision};
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::model::board::Board;
use crate::model::event_log::{self, EventLog};

#[derive(Debug)]
pub(crate) struct DryRunOutput {
    pub target_branch: Branch,
    pub strategy: MergeStrategy,
    pub is_merged: bool,
    /// The source branches, in merge order.
    pub branches: Vec<BranchConflicts>,
}

#[derive(Debug)]
pub(crate) struct BranchConflicts {
    pub branch: Branch,
    pub conflicts: Vec<RepoPath>,
}

impl DryRunOutput {
    pub(crate) fn is_conflict_free(&self) -> bool {
        self.branches.iter().all(|branch_conflicts| branch_conflicts.conflicts.is_empty())
    }
}

impl MergeOperation<'_> {
    /// Simulates the merge. Git stores the intermediate objects, but no file, branch or index changes.
    pub(crate) fn dry_run(self) -> Result<DryRunOutput> {
        let preflight_result = self.run_preflight_checks()?;
        let mut branches = match &preflight_result {
            Some((board, base)) => self.simulate_and_validate(board, base)?,
            None => Vec::new(),
        };
        for branch_conflicts in &mut branches {
            branch_conflicts.conflicts.sort();
            branch_conflicts.conflicts.dedup();
        }
        Ok(DryRunOutput {
            target_branch: self.resolve_destination_branch(),
            strategy: self.options.strategy,
            is_merged: preflight_result.is_none(),
            branches,
        })
    }

    /// Returns the target's tip and the commit that merging the lanes into it would produce, or `None` if they are
    /// already merged.
    pub(crate) fn predict_result_commit(&self) -> Result<Option<(ObjectId, ObjectId)>> {
        let (board, base) = (self.mission.read_board()?.ensure_valid()?, self.resolve_target_tip()?);
        if self.is_merged_at_commit(&board, &base)? {
            return Ok(None);
        }
        let (result, _) = self.simulate_steps(&board, &self.collect_sources(&board, &base)?, &base)?;
        Ok(Some((base, result)))
    }

    /// Simulates the merge and returns each branch's conflicts. If there are none, the result is validated as in a real
    /// merge.
    fn simulate_and_validate(&self, board: &Board, base: &ObjectId) -> Result<Vec<BranchConflicts>> {
        let sources = self.collect_sources(board, base)?;
        let (head, branches) = self.simulate_steps(board, &sources, base)?;
        if branches.iter().all(|branch_conflicts| branch_conflicts.conflicts.is_empty()) {
            let tree = FileTree::from_commit(&self.mission.root, &head).map_err(GitError::from)?;
            let log_blob = self.work_tree_git.write_blob(&self.build_final_log(&tree)?.0)?;
            let result_tree = self.work_tree_git.write_tree_with_edits(
                &head,
                &[(EventLog::get_path(&self.mission.work_tree_relative_directory()), Some(log_blob))],
            )?;
            let result = self.work_tree_git.create_temporary_commit(&result_tree, &[Revision::from(&head)])?;
            self.validate_result(board, &sources, base, &result)?;
        }
        Ok(branches)
    }

    /// Simulates every step, and returns the final commit and each branch's conflicts.
    fn simulate_steps(
        &self,
        board: &Board,
        sources: &[MergeSource],
        base: &ObjectId,
    ) -> Result<(ObjectId, Vec<BranchConflicts>)> {
        let mut branches: Vec<BranchConflicts> = Vec::new();
        let mut head = base.clone();
        for step in self.plan_steps(board, sources, base)? {
            if step.kind == MergeStepKind::CopyItem {
                head = self.commit_selected_files(&head, &step.source.commit, |path| {
                    path.is_within(&self.mission.work_tree_relative_directory())
                })?;
                continue;
            }
            let (next_commit, conflicts) = self.simulate_step(&head, &step)?;
            match branches.last_mut().filter(|last| last.branch == step.source.branch) {
                Some(last) => last.conflicts.extend(conflicts),
                None => branches.push(BranchConflicts { branch: step.source.branch, conflicts }),
            }
            head = next_commit;
        }
        Ok((head, branches))
    }

    /// Creates a child commit of `head`, with the paths that satisfy `is_selected` taken from `source_commit`.
    fn commit_selected_files(
        &self,
        head: &ObjectId,
        source_commit: &ObjectId,
        is_selected: impl Fn(&RepoPath) -> bool,
    ) -> Result<ObjectId> {
        let changes =
            self.work_tree_git.diff_files(head, source_commit)?.into_iter().filter(|(path, _)| is_selected(path));
        let edits: Vec<_> = changes.map(|(path, change)| (path, change.new)).collect();
        Ok(self
            .work_tree_git
            .create_temporary_commit(&self.work_tree_git.write_tree_with_edits(head, &edits)?, &[head.into()])?)
    }

    /// Simulates `step` on `head`, and returns the resulting commit and the files that would need manual resolution.
    fn simulate_step(&self, head: &ObjectId, step: &MergeStep) -> Result<(ObjectId, Vec<RepoPath>)> {
        let commit = &step.source.commit;
        // A cherry-pick is a merge with the commit's parent as the merge base.
        let ours = match step.kind {
            MergeStepKind::CherryPick => {
                self.work_tree_git.create_temporary_commit(head, &[Revision::from_first_parent(commit)])?
            }
            _ => head.clone(),
        };
        let merge_result = self.work_tree_git.write_merge_tree(&ours, commit);
        let (tree, conflicts) =
            merge_result.map_err(|error| Error::new(error.to_string(), "a dry run needs git 2.38 or later"))?;
        let mut next_commit = self.work_tree_git.create_temporary_commit(&tree, &[head.into(), commit.into()])?;
        let (auto_resolved, unresolved): (Vec<_>, Vec<_>) =
            conflicts.into_iter().partition(|path| event_log::is_log_file(path) || self.should_keep_ours(step, path));
        if !auto_resolved.is_empty() {
            next_commit = self.commit_selected_files(&next_commit, head, |path| auto_resolved.contains(path))?;
        }
        Ok((next_commit, unresolved))
    }
}
