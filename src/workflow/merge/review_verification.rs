//! Verifies that each package's reviewed work is in the merge result before the package is marked done.
//!
//! Files are compared, not commits, so rebased or squashed work is accepted, and reverted work is not.

use std::collections::{BTreeMap, BTreeSet};

use super::MergeOperation;
use super::file_status::{ReviewedChanges, ReviewedFileStatus};
use super::state::MergeSource;
use super::steps::CommitPathFilter;
use crate::base::diagnostic::{Error, Result};
use crate::base::git::{Branch, FileChange, ObjectId, RevisionRange};
use crate::base::util::path::RepoPath;
use crate::base::util::text::{join_truncated, quote_shell_argument};
use crate::model::board::{Board, PackageMode, WorkPackage};
use crate::model::event_log::Lane;

impl MergeOperation<'_> {
    pub(super) fn ensure_reviewed_work_included(
        &self,
        board: &Board,
        sources: &[MergeSource],
        result: &ObjectId,
    ) -> Result<()> {
        let target_tip = self.resolve_target_tip()?;
        let mut all_reviewed = Vec::new();
        for package in board.filter_by_lane(Lane::is_accepted).filter(|package| !self.is_merged(package)) {
            match self.load_reviewed_changes(board, package, &target_tip)? {
                Some(reviewed) => all_reviewed.push(reviewed),
                None => self.ensure_work_exists(package, &target_tip, result)?,
            }
        }
        let merged_tips: Vec<_> =
            sources.iter().map(|source| source.commit.clone()).chain([target_tip.clone()]).collect();
        for reviewed in &all_reviewed {
            if reviewed.files.is_empty() && reviewed.package.file.mode == PackageMode::CodeChange {
                self.add_warning(format!("{} was reviewed with no change of its own", reviewed.package.id));
            }
            let changes_since_review = self.work_tree_git.diff_files(&reviewed.head, result)?;
            if reviewed.files.keys().any(|path| changes_since_review.contains_key(path)) {
                let mut statuses = reviewed.classify_files(&self.work_tree_git, &changes_since_review, result)?;
                self.accept_later_reviewed_edits(reviewed, &mut statuses, &changes_since_review, &all_reviewed)?;
                self.ensure_no_commit_dropped(reviewed, &statuses, &merged_tips)?;
                self.ensure_nothing_reverted(reviewed, &statuses, &all_reviewed)?;
                self.ensure_not_discarded_by_resolution(reviewed, &statuses, &target_tip, result)?;
                self.warn_about_replaced_files(reviewed, &statuses, &all_reviewed);
            }
        }
        Ok(())
    }

    /// Returns the reviewed changes of `package`, or `None` if the log has no commit for it, as when another tool ran
    /// the board.
    fn load_reviewed_changes<'a>(
        &self,
        board: &Board,
        package: &'a WorkPackage,
        target_tip: &ObjectId,
    ) -> Result<Option<ReviewedChanges<'a>>> {
        let work = &package.state.commit_range;
        let Some(recorded_head) = &work.head else { return Ok(None) };
        let Some(head) = self.git.resolve_commit(recorded_head.as_str()) else {
            return Err(Error::policy_violation(
                format!(
                    "{} was reviewed at commit {}, which is not in this clone",
                    package.id,
                    recorded_head.abbreviated()
                ),
                format!("fetch that commit; or {}", self.format_new_review_help(package)),
            ));
        };
        let merge_base = self.work_tree_git.find_merge_base(&head, target_tip);
        let recorded_base = work.base.as_ref().and_then(|base| self.git.resolve_commit(base.as_str()));
        let Some(base) = recorded_base.or_else(|| merge_base.clone()) else { return Ok(None) };
        let is_committed_to_target = self.mission.is_committed_to_target(&self.git, package);
        let files = self.mission.list_package_changes(&self.work_tree_git, board, package, &base, &head)?;
        let is_on_target = is_committed_to_target || merge_base.as_ref() == Some(&head);
        Ok(Some(ReviewedChanges { package, base, head, files, is_on_target }))
    }

    /// Marks a modified file as unchanged if its result comes from a later package based on the reviewed commit, since
    /// that edit was also reviewed.
    fn accept_later_reviewed_edits(
        &self,
        reviewed: &ReviewedChanges<'_>,
        statuses: &mut BTreeMap<RepoPath, ReviewedFileStatus>,
        changes_since_review: &BTreeMap<RepoPath, FileChange>,
        all_reviewed: &[ReviewedChanges<'_>],
    ) -> Result<()> {
        for (path, status) in statuses.iter_mut().filter(|(_, status)| **status == ReviewedFileStatus::Modified) {
            let result_blob = changes_since_review.get(path).map(|file| &file.new);
            for later in reviewed.find_later_edits(path, all_reviewed) {
                if later.files.get(path).map(|file| &file.new) == result_blob
                    && self.work_tree_git.has_ancestor(&later.head, &reviewed.head)?
                {
                    *status = ReviewedFileStatus::Unchanged;
                }
            }
        }
        Ok(())
    }

    /// Returns an error if a file differs from its reviewed version and the reviewed commits, or copies of them, are
    /// not in `merged_tips`.
    fn ensure_no_commit_dropped(
        &self,
        reviewed: &ReviewedChanges<'_>,
        statuses: &BTreeMap<RepoPath, ReviewedFileStatus>,
        merged_tips: &[ObjectId],
    ) -> Result<()> {
        let head = &reviewed.head;
        let package_range = RevisionRange::from_tip(head).excluding([&reviewed.base]);
        let mut dropped_commits =
            self.list_commits(package_range.clone().excluding(merged_tips), CommitPathFilter::Work)?;
        for tip in merged_tips {
            if !dropped_commits.is_empty() {
                let without_copy =
                    self.list_commits(package_range.clone().excluding_cherry_picks(tip), CommitPathFilter::Work)?;
                dropped_commits.retain(|commit| without_copy.contains(commit));
            }
        }
        let (mut commits_to_restore, mut missing_paths) = (Vec::new(), BTreeSet::new());
        for commit in dropped_commits {
            let mut files = self.work_tree_git.list_files_modified_by_commit(&commit)?;
            files.retain(|path| statuses.get(path).is_some_and(|status| *status != ReviewedFileStatus::Unchanged));
            if !files.is_empty() {
                commits_to_restore.push(commit.to_string());
                missing_paths.extend(files);
            }
        }
        if missing_paths.is_empty() {
            return Ok(());
        }
        let branch = self.resolve_package_branch(reviewed.package).unwrap_or_else(|| self.target.clone());
        // On the target, merging the reviewed commit would also restore commits that were dropped on purpose.
        let restore_command = if branch == *self.target {
            format!("cherry-pick {}", commits_to_restore.join(" "))
        } else {
            format!("merge --no-edit {head}")
        };
        let restore_help = self.format_git_command_help(&branch, &restore_command)?;
        Err(self.build_missing_work_error(
            reviewed,
            &missing_paths,
            &format!("to restore it, {restore_help}, and merge again"),
        ))
    }

    /// Returns an error if reviewed lines were reverted, unless by a later package, which was also reviewed.
    fn ensure_nothing_reverted(
        &self,
        reviewed: &ReviewedChanges<'_>,
        statuses: &BTreeMap<RepoPath, ReviewedFileStatus>,
        all_reviewed: &[ReviewedChanges<'_>],
    ) -> Result<()> {
        let (mut missing_paths, mut unowned_paths) = (BTreeSet::new(), BTreeSet::new());
        for (path, status) in statuses.iter().filter(|(_, status)| {
            matches!(status, ReviewedFileStatus::Reverted | ReviewedFileStatus::PartiallyReverted)
        }) {
            // A partial revert is allowed for any later package. A full revert requires a package that may edit the
            // file.
            let mut later = reviewed.find_later_edits(path, all_reviewed);
            if later.any(|later| {
                *status == ReviewedFileStatus::PartiallyReverted || self.is_allowed_to_edit(later.package, path)
            }) {
                continue;
            }
            // In a shared checkout, a change to a file that the package does not own may come from anyone's commit.
            if self.mission.is_committed_to_target(&self.git, reviewed.package)
                && !self.is_allowed_to_edit(reviewed.package, path)
            {
                unowned_paths.insert(path.clone());
            } else {
                missing_paths.insert(path.clone());
            }
        }
        // If every file is reverted, none of the package's work remains, regardless of ownership.
        if unowned_paths.len() == statuses.len() {
            missing_paths.append(&mut unowned_paths);
        } else if !unowned_paths.is_empty() {
            let (id, files) = (&reviewed.package.id, join_truncated(&unowned_paths, 10));
            self.add_warning(format!(
                "changes that were reviewed with {id}, outside its owned_files, were undone since: {files}"
            ));
        }
        if missing_paths.is_empty() {
            return Ok(());
        }
        let restore_help = format!(
            "a later commit undid it; to restore it, revert that commit (`git show {}:FILE` prints what was reviewed)",
            reviewed.head.abbreviated()
        );
        Err(self.build_missing_work_error(reviewed, &missing_paths, &restore_help))
    }

    /// Warns about replaced files, unless a later package may edit them. A rewrite is indistinguishable from a loss, so
    /// this is not an error.
    fn warn_about_replaced_files(
        &self,
        reviewed: &ReviewedChanges<'_>,
        statuses: &BTreeMap<RepoPath, ReviewedFileStatus>,
        all_reviewed: &[ReviewedChanges<'_>],
    ) {
        let is_unexplained = |path: &&RepoPath| {
            statuses.get(path) == Some(&ReviewedFileStatus::Replaced)
                && !reviewed
                    .find_later_edits(path, all_reviewed)
                    .any(|later| self.is_allowed_to_edit(later.package, path))
        };
        let replaced: Vec<_> = statuses.keys().filter(is_unexplained).collect();
        if !replaced.is_empty() {
            let (id, commit) = (&reviewed.package.id, reviewed.head.abbreviated());
            self.add_warning(format!(
                "no line that {id} added, in commit {commit}, is left in {}",
                join_truncated(replaced, 10)
            ));
        }
    }

    fn is_allowed_to_edit(&self, package: &WorkPackage, path: &RepoPath) -> bool {
        package.file.owned_files.is_empty() || self.mission.is_owned_by(package, path)
    }

    /// Returns an error if conflicts were resolved in favor of the target so that none of the package's changes remain.
    /// Warns if only some were discarded.
    fn ensure_not_discarded_by_resolution(
        &self,
        reviewed: &ReviewedChanges<'_>,
        statuses: &BTreeMap<RepoPath, ReviewedFileStatus>,
        target_tip: &ObjectId,
        result: &ObjectId,
    ) -> Result<()> {
        let is_overwritten =
            |status: &ReviewedFileStatus| matches!(status, ReviewedFileStatus::Modified | ReviewedFileStatus::Replaced);
        if reviewed.is_on_target || !statuses.values().any(is_overwritten) {
            return Ok(());
        }
        let result_changes = self.work_tree_git.diff_files(target_tip, result)?;
        let renamed = self.work_tree_git.list_rename_sources(&reviewed.head, result)?;
        let is_discarded = |path: &&RepoPath| {
            statuses.get(path).is_some_and(is_overwritten)
                && !result_changes.contains_key(path)
                && !renamed.contains(path)
        };
        let discarded: BTreeSet<_> = statuses.keys().filter(is_discarded).cloned().collect();
        if discarded.len() == statuses.len() {
            let restore_help = format!(
                "each conflict was resolved in favor of {}; resolve them again, with the package's changes",
                self.target
            );
            return Err(self.build_missing_work_error(reviewed, &discarded, &restore_help));
        }
        if !discarded.is_empty() {
            let files = join_truncated(&discarded, 10);
            self.add_warning(format!(
                "a conflict was resolved without the changes of {} to {files}",
                reviewed.package.id
            ));
        }
        Ok(())
    }

    /// Returns an error if the lane of `package` has no commits and `result` has no file that it owns. No stronger
    /// check is possible without a recorded reviewed commit.
    fn ensure_work_exists(&self, package: &WorkPackage, target_tip: &ObjectId, result: &ObjectId) -> Result<()> {
        let lane_branch = self.resolve_package_branch(package).filter(|branch| branch != self.target);
        let Some((tip, branch)) = lane_branch.and_then(|branch| Some((self.git.resolve_branch_tip(&branch)?, branch)))
        else {
            return Ok(());
        };
        if package.file.owned_files.is_empty()
            || !self
                .list_commits(RevisionRange::from_tip(&tip).excluding([target_tip]), CommitPathFilter::Code)?
                .is_empty()
        {
            return Ok(());
        }
        let files = self.work_tree_git.list_tree_files(result)?;
        if files.iter().any(|path| self.mission.is_owned_by(package, path)) {
            return Ok(());
        }
        let cancel_command = self.mission.format_command(&format!("move-task {} --to canceled", package.id));
        Err(Error::policy_violation(
            format!("the work of {} cannot be found: {branch} has no commit of its own", package.id),
            format!("`git reflog {branch}` shows where it was; if the package needed no work, run `{cancel_command}`"),
        ))
    }

    fn build_missing_work_error(
        &self,
        reviewed: &ReviewedChanges<'_>,
        files: &BTreeSet<RepoPath>,
        restore_help: &str,
    ) -> Error {
        Error::policy_violation(
            format!(
                "{} cannot be marked done: the work that was reviewed, commit {}, is missing from the result: {}",
                reviewed.package.id,
                reviewed.head.abbreviated(),
                join_truncated(files, 10)
            ),
            format!("{restore_help}; if it was dropped on purpose, {}", self.format_new_review_help(reviewed.package)),
        )
    }

    /// Formats instructions to run git with the arguments `command` while `branch` is checked out.
    pub(super) fn format_git_command_help(&self, branch: &Branch, command: &str) -> Result<String> {
        Ok(match self.git.find_branch_checkout(branch)? {
            Some(work_tree_root) => {
                format!("run `git -C {} {command}`", quote_shell_argument(&work_tree_root.to_string_lossy()))
            }
            None => format!("check out {branch}, and run `git {command}`"),
        })
    }

    pub(super) fn format_new_review_help(&self, package: &WorkPackage) -> String {
        let force_options = if package.lane() == Lane::Done { " --force --agent NAME" } else { "" };
        let reopen_command = self
            .mission
            .format_command(&format!("move-task {} --to in_progress{force_options} --note WHY", package.id));
        format!("have the package reviewed again, starting with `{reopen_command}`")
    }
}
