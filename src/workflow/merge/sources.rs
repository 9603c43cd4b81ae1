//! Selects the commits that contain a mission's work, and checks that they contain nothing else.

use super::MergeOperation;
use super::state::MergeSource;
use super::steps::CommitPathFilter;
use crate::base::diagnostic::{Error, Result};
use crate::base::git::{Branch, ObjectId, Revision, RevisionRange};
use crate::base::util::text::{join_truncated, quote_shell_argument};
use crate::model::board::{Board, WorkPackage};
use crate::model::event_log::Lane;
use crate::workflow::board::merge_status::find_reviewed_commit;

impl MergeOperation<'_> {
    /// Returns one source per branch in dependency order, with the mission's own branch last.
    pub(super) fn collect_sources(&self, board: &Board, base: &ObjectId) -> Result<Vec<MergeSource>> {
        let metadata = &self.mission.metadata;
        let mission_source = metadata.coordination_branch.as_ref().or(metadata.mission_branch.as_ref());
        let mission_source = mission_source.and_then(|branch| {
            Some(MergeSource {
                commit: self.git.resolve_branch_tip(branch)?,
                branch: branch.clone(),
                is_mission_branch: true,
            })
        });
        let ordered_packages = board.sort_topologically();
        if ordered_packages.len() < board.packages.len() {
            let error = Error::policy_violation("the packages have no order to merge in", "correct their dependencies");
            return Err(error.with_findings(board.check_dependencies()));
        }
        let mut sources: Vec<MergeSource> = Vec::new();
        for package in
            ordered_packages.into_iter().filter(|package| package.lane().is_accepted() && !self.is_merged(package))
        {
            let Some(branch) = self.resolve_package_branch(package).filter(|branch| branch != self.target) else {
                continue;
            };
            if sources.iter().any(|source| source.branch == branch) {
                continue;
            }
            match self.select_source_commit(board, &branch)? {
                Some(commit) => {
                    let source = MergeSource { branch, commit, is_mission_branch: false };
                    self.ensure_no_dropped_commit_restored(board, package, &source)?;
                    sources.push(source);
                }
                None => self.ensure_work_on_mission_branch(package, &branch, mission_source.as_ref(), base)?,
            }
        }
        if let Some(mission_source) = mission_source.filter(|_| !self.options.focused)
            && !self.git.has_ancestor(base, &mission_source.commit)?
        {
            if !self
                .list_commits(self.build_unmerged_range(&mission_source.commit, &sources), CommitPathFilter::Code)?
                .is_empty()
            {
                self.add_warning(format!(
                    "{} has code that is on none of the lanes, and that is merged too",
                    mission_source.branch
                ));
            }
            sources.push(mission_source);
        }
        self.ensure_planning_commits_included(&sources)?;
        self.warn_about_canceled_work(board, &sources);
        Ok(sources)
    }

    /// Returns the tip of `branch`, or its last reviewed commit if the branch was deleted or has later work of a
    /// canceled package. Returns `None` if neither exists.
    fn select_source_commit(&self, board: &Board, branch: &Branch) -> Result<Option<ObjectId>> {
        let branch_packages: Vec<_> =
            board.packages.iter().filter(|other| self.resolve_package_branch(other).as_ref() == Some(branch)).collect();
        let last_submitted = branch_packages
            .iter()
            .filter(|package| package.lane().is_accepted())
            .max_by_key(|package| package.state.submitted_at);
        let reviewed =
            last_submitted.and_then(|last_submitted| find_reviewed_commit(&self.git, last_submitted)).cloned();
        let tip = self.git.resolve_branch_tip(branch);
        let Some(((last_submitted, reviewed), current_tip)) = last_submitted.zip(reviewed.clone()).zip(tip.clone())
        else {
            return Ok(tip.or(reviewed));
        };
        if current_tip == reviewed {
            return Ok(tip);
        }
        let is_lane = self.mission.metadata.find_lane_branch(last_submitted).as_ref() == Some(branch);
        if is_lane
            && branch_packages
                .iter()
                .any(|package| package.lane() == Lane::Canceled && package.state.commit_range.branch.is_some())
        {
            self.add_warning(format!(
                "{branch} is merged up to {}, which leaves out a canceled package's later work",
                reviewed.abbreviated()
            ));
            return Ok(Some(reviewed));
        }
        // Merges from the target are not new work, nor are the board files committed in the checkout after a review.
        let accepted = branch_packages.iter().filter(|package| package.lane().is_accepted());
        let heads = accepted.filter_map(|package| find_reviewed_commit(&self.git, package));
        let later_commits = RevisionRange::from_tip(&current_tip).excluding(heads).excluding([self.target]);
        let path_filter = if is_lane { CommitPathFilter::Work } else { CommitPathFilter::Code };
        let later_commits = later_commits.with_path_filter(self.build_path_filter(path_filter));
        let has_later_work = !self.git.list_commits(&later_commits)?.is_empty()
            || self.git.has_unconflicted_edits_in_merges(&later_commits)?;
        if !has_later_work || self.is_equivalent_rewrite(&reviewed, &current_tip)? {
            return Ok(tip);
        }
        let backup_branch = quote_shell_argument(branch.with_suffix(current_tip.abbreviated()).as_str());
        Err(Error::policy_violation(
            format!("{branch} has commits after {}, the last that was reviewed", reviewed.abbreviated()),
            format!(
                "{}; or keep them with `git branch {backup_branch} {current_tip}`, and in that branch's checkout run `git reset --keep {reviewed}`",
                self.format_new_review_help(last_submitted)
            ),
        ))
    }

    /// Returns true if `current_tip` has the same changes as `reviewed`, only reworded, squashed or rebased onto the
    /// target.
    fn is_equivalent_rewrite(&self, reviewed: &ObjectId, current_tip: &ObjectId) -> Result<bool> {
        let Some(merge_base) = self.work_tree_git.find_merge_base(current_tip, self.target) else { return Ok(false) };
        let Ok((expected_tree, conflicts)) = self.work_tree_git.write_merge_tree(&merge_base, reviewed) else {
            return Ok(false);
        };
        let differences = self.work_tree_git.diff_files(&expected_tree, current_tip)?;
        Ok(conflicts.is_empty() && differences.keys().all(|path| self.mission.is_board_file(path)))
    }

    /// Returns an error unless `mission_source` contains work of `package`, for which `branch` no longer exists. Spec
    /// Kitty merges lanes into the mission's branch as an intermediate step.
    fn ensure_work_on_mission_branch(
        &self,
        package: &WorkPackage,
        branch: &Branch,
        mission_source: Option<&MergeSource>,
        base: &ObjectId,
    ) -> Result<()> {
        if let Some(mission_source) = mission_source
            && let Some(merge_base) = self.git.find_merge_base(base, &mission_source.commit)
            && self
                .work_tree_git
                .diff_files(&merge_base, &mission_source.commit)?
                .keys()
                .any(|path| self.mission.is_owned_by(package, path))
        {
            return Ok(());
        }
        let cancel_command = self.mission.format_command(&format!("move-task {} --to canceled", package.id));
        Err(Error::policy_violation(
            format!("the work of {} cannot be found: there is no branch {branch}", package.id),
            format!("fetch or restore that branch; if the package needed no work, run `{cancel_command}`"),
        ))
    }

    /// Returns an error if `source` would restore a commit that was dropped from the target after the lane was created.
    /// Such a commit may contain a secret.
    fn ensure_no_dropped_commit_restored(
        &self,
        board: &Board,
        first_package: &WorkPackage,
        source: &MergeSource,
    ) -> Result<()> {
        let start = first_package
            .state
            .commit_range
            .base
            .as_ref()
            .filter(|_| self.mission.metadata.find_lane_branch(first_package).as_ref() == Some(&source.branch));
        let Some(start) = start.filter(|start| self.git.has_ancestor(&source.commit, start).unwrap_or(false)) else {
            return Ok(());
        };
        let dependencies =
            board.collect_transitive_dependencies(first_package).into_iter().filter_map(|id| board.get_package(id));
        let dependency_commits = dependencies.flat_map(|dependency| {
            let tip = self
                .resolve_package_branch(dependency)
                .filter(|branch| branch != self.target && *branch != source.branch)
                .and_then(|branch| self.git.resolve_branch_tip(&branch));
            find_reviewed_commit(&self.git, dependency).cloned().into_iter().chain(tip)
        });
        let dependency_commits: Vec<_> = dependency_commits.collect();
        let dropped_commits = self.list_commits(
            RevisionRange::from_tip(start).excluding_cherry_picks(self.target).excluding(&dependency_commits),
            CommitPathFilter::Code,
        )?;
        if dropped_commits.is_empty() {
            return Ok(());
        }
        // The lane may be based on an earlier version of a dependency that has since been amended.
        let dependencies = first_package
            .file
            .dependencies
            .iter()
            .filter_map(|id| board.get_package(id))
            .filter(|dependency| !self.is_merged(dependency));
        let mut reviewed_dependencies =
            dependencies.filter_map(|dependency| Some((dependency, find_reviewed_commit(&self.git, dependency)?)));
        let is_new = |head: &ObjectId| self.git.has_ancestor(start, head).is_ok_and(|is_ancestor| !is_ancestor);
        let (upstream_name, onto) = match reviewed_dependencies
            .find(|(dependency, head)| is_new(head) && !self.mission.is_committed_to_target(&self.git, dependency))
        {
            Some((dependency, head)) => (dependency.id.to_string(), head.abbreviated().to_string()),
            None => (self.target.to_string(), quote_shell_argument(self.target.as_str()).to_string()),
        };
        let rebase_help =
            self.format_git_command_help(&source.branch, &format!("rebase --onto {onto} {}", start.abbreviated()))?;
        let commits = join_truncated(dropped_commits.iter().map(ObjectId::abbreviated), 10);
        Err(Error::policy_violation(
            format!("{} would bring back commits that {upstream_name} no longer has: {commits}", source.branch),
            format!("{rebase_help}, and {}", self.format_new_review_help(first_package)),
        ))
    }

    fn ensure_planning_commits_included(&self, sources: &[MergeSource]) -> Result<()> {
        if self
            .list_commits(self.build_unmerged_range(Revision::head(), sources), CommitPathFilter::PlanningFiles)?
            .is_empty()
        {
            return Ok(());
        }
        Err(Error::policy_violation(
            format!(
                "{} has commits in this checkout that {} lacks, so its code would be merged without them",
                self.mission.directory, self.target
            ),
            format!("merge this checkout's branch into {} first", self.target),
        ))
    }

    fn warn_about_canceled_work(&self, board: &Board, sources: &[MergeSource]) {
        for package in board.filter_by_lane(|lane| lane == Lane::Canceled) {
            let work = &package.state.commit_range;
            let Some(head) = work.head.as_ref().filter(|head| work.base.as_ref() != Some(head)) else { continue };
            if let Some(source) = sources.iter().find(|source| {
                !source.is_mission_branch && self.git.has_ancestor(&source.commit, head).unwrap_or(false)
            }) {
                self.add_warning(format!(
                    "{} is canceled, but approved work on {} is based on its commits, so they are merged too",
                    package.id, source.branch
                ));
            }
        }
    }

    /// Returns the range of commits reachable from `tip`, but not from the target or any of `sources`.
    fn build_unmerged_range(&self, tip: impl Into<Revision>, sources: &[MergeSource]) -> RevisionRange {
        RevisionRange::from_tip(tip).excluding(sources.iter().map(|source| &source.commit)).excluding([self.target])
    }
}
