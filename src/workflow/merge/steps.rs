//! Plans the steps that combine a mission's commits, for each merge strategy.

use super::state::{MergeSource, MergeStep, MergeStepKind};
use super::{MergeOperation, MergeStrategy};
use crate::base::diagnostic::{Error, Result};
use crate::base::git::{ObjectId, PathFilter, Revision, RevisionRange};
use crate::base::util::path::RepoPath;
use crate::model::board::Board;
use crate::model::event_log::{self, Lane};

/// Selects commits by the paths that they change.
#[derive(Clone, Copy)]
pub(crate) enum CommitPathFilter {
    Any,
    /// Paths outside the item directory.
    Code,
    /// Paths other than the board's state files.
    Work,
    /// Paths in the item directory, other than the board's state files.
    PlanningFiles,
}

impl MergeOperation<'_> {
    pub(super) fn plan_steps(&self, board: &Board, sources: &[MergeSource], base: &ObjectId) -> Result<Vec<MergeStep>> {
        let build_merge_step = |source: &MergeSource| MergeStep { source: source.clone(), kind: MergeStepKind::Merge };
        if self.options.strategy != MergeStrategy::Rebase && !self.options.focused {
            return Ok(sources.iter().map(build_merge_step).collect());
        }
        let mut steps = if self.options.focused { self.plan_target_commit_steps(board, base)? } else { Vec::new() };
        let mut excluded_revisions = vec![Revision::from(base), Revision::from(self.target)];
        for source in sources {
            let range = RevisionRange::from_tip(&source.commit).excluding(&excluded_revisions);
            if source.is_mission_branch {
                steps.push(build_merge_step(source));
            } else if !self
                .git
                .has_edits_in_merges(&range.clone().with_path_filter(self.build_path_filter(CommitPathFilter::Work)))?
            {
                let path_filter = if self.options.focused { CommitPathFilter::Work } else { CommitPathFilter::Any };
                steps.extend(self.plan_cherry_picks(source, range, path_filter)?);
            } else if self.options.focused {
                let message = format!("{} has changes inside a merge commit, which cannot be replayed", source.branch);
                return Err(Error::policy_violation(
                    message,
                    format!("bring {} up to date with `git pull`, and merge without --focused", self.target),
                ));
            } else {
                self.add_warning(format!(
                    "{} has changes inside a merge commit, so it is merged rather than replayed",
                    source.branch
                ));
                steps.push(build_merge_step(source));
            }
            excluded_revisions.push(Revision::from(&source.commit));
        }
        Ok(steps)
    }

    /// Returns the non-merge commits in `range` that match `path_filter`, oldest first.
    pub(super) fn list_commits(&self, range: RevisionRange, path_filter: CommitPathFilter) -> Result<Vec<ObjectId>> {
        Ok(self.git.list_commits(&range.with_path_filter(self.build_path_filter(path_filter)))?)
    }

    /// Returns the steps that give a focused branch the item directory and the commits that packages made directly on
    /// the target.
    fn plan_target_commit_steps(&self, board: &Board, base: &ObjectId) -> Result<Vec<MergeStep>> {
        let build_target_source =
            |commit: ObjectId| MergeSource { branch: self.target.clone(), commit, is_mission_branch: false };
        let copy_step = self
            .git
            .resolve_branch_tip(self.target)
            .map(|tip| MergeStep { source: build_target_source(tip), kind: MergeStepKind::CopyItem });
        let mut steps: Vec<_> = copy_step.into_iter().collect();
        let mut packages: Vec<_> = board
            .filter_by_lane(Lane::is_accepted)
            .filter(|package| self.mission.is_committed_to_target(&self.git, package))
            .collect();
        packages.sort_by_key(|package| package.state.submitted_at);
        for package in packages {
            let work = &package.state.commit_range;
            let Some((range_base, range_head)) = work.base.as_ref().zip(work.head.clone()) else {
                self.add_warning(format!(
                    "the log records no commit range for {}, so the focused branch omits its commits on {}",
                    package.id, self.target
                ));
                continue;
            };
            let range = RevisionRange::from_tip(&range_head).excluding([range_base, base]);
            let mut cherry_picks =
                self.plan_cherry_picks(&build_target_source(range_head), range, CommitPathFilter::Code)?;
            cherry_picks.retain(|cherry_pick| {
                !steps.iter().any(|step| step.kind == cherry_pick.kind && step.source == cherry_pick.source)
            });
            steps.append(&mut cherry_picks);
        }
        Ok(steps)
    }

    fn plan_cherry_picks(
        &self,
        source: &MergeSource,
        range: RevisionRange,
        path_filter: CommitPathFilter,
    ) -> Result<Vec<MergeStep>> {
        let commits = self.list_commits(range, path_filter)?.into_iter();
        Ok(commits
            .map(|commit| MergeStep {
                source: MergeSource { commit, ..source.clone() },
                kind: MergeStepKind::CherryPick,
            })
            .collect())
    }

    pub(super) fn build_path_filter(&self, path_filter: CommitPathFilter) -> PathFilter {
        let item_directory = self.mission.directory.clone();
        let mut state_files = [event_log::FILE_NAME, event_log::SNAPSHOT_FILE, event_log::QUERY_LOG]
            .map(|file| item_directory.join(file))
            .to_vec();
        state_files.push(RepoPath::root().join(event_log::LIFECYCLE_LOG));
        match path_filter {
            CommitPathFilter::Any => PathFilter::Any,
            CommitPathFilter::Code => PathFilter::Except(vec![item_directory]),
            CommitPathFilter::Work => PathFilter::Except(state_files),
            CommitPathFilter::PlanningFiles => PathFilter::Within { directory: item_directory, except: state_files },
        }
    }
}
