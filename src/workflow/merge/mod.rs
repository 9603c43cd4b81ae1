//! `merge`: builds the complete result in a dedicated workspace, then updates the target branch once.

mod backup;
mod build;
mod checkout;
mod cleanup;
mod dry_run;
mod file_status;
mod gate_check;
mod preflight;
mod review_verification;
mod sources;
mod state;
mod steps;
mod uncommitted;
mod update_target;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use dry_run::DryRunOutput;
use serde::{Deserialize, Serialize};
pub(crate) use state::find_unfinished_merges;

use self::state::{MergeProgress, MergeSource, MergeState, MergeStep, MergeStepKind};
use crate::base::diagnostic::{Error, Result};
use crate::base::git::{Branch, Git, ObjectId};
use crate::base::yaml;
use crate::model::board::{Board, WorkPackage, project};
use crate::model::event_log::{ItemLock, Lane, PackageId};
use crate::model::graph::Graph;
use crate::workflow::board::Mission;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum MergeStrategy {
    /// One commit for the whole mission
    #[default]
    Squash,
    /// A merge commit for each lane
    Merge,
    /// The lanes' commits, replayed as linear history
    Rebase,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct MergeOptions {
    pub strategy: MergeStrategy,
    pub push: bool,
    /// Keep the lanes' worktrees and branches.
    pub keep: bool,
    /// Build on the target's upstream, and write the result to a separate branch.
    pub focused: bool,
    /// Merge even if the gate would fail, and record this reason.
    #[serde(default)]
    #[serde(rename = "forced_because")]
    pub force_reason: Option<String>,
}

/// The graphs used to evaluate the merge result.
#[derive(Clone, Copy)]
pub(crate) struct MergeGraphs<'a> {
    /// The mission's graph.
    pub graph: &'a Arc<Graph>,
    /// The graph that `--graph` names, before settings are applied. If set, no other graph is used.
    pub graph_override: Option<&'a Arc<Graph>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum MergeStatus {
    Merged,
    AlreadyMerged,
    Aborted,
    NothingToAbort,
}

#[derive(Debug)]
pub(crate) struct MergeOutput {
    pub result: MergeStatus,
    /// The branch that contains the result.
    pub target_branch: Branch,
    pub commit: Option<ObjectId>,
    pub strategy: MergeStrategy,
    pub done: Vec<PackageId>,
    pub pushed: bool,
}

pub(crate) struct MergeOperation<'a> {
    mission: &'a Mission,
    target: &'a Branch,
    options: MergeOptions,
    /// Runs git in the mission's root.
    git: Git,
    /// Runs git at the work tree root of that checkout.
    work_tree_git: Git,
    graphs: MergeGraphs<'a>,
}

/// Reads `merge.strategy` from `.kittify/config.yaml`.
pub(crate) fn read_configured_strategy(mission: &Mission) -> Result<MergeStrategy> {
    let settings = project::read_yaml_file(&mission.root, project::CONFIG_PATH)?;
    let Some(strategy_node) = settings.as_ref().and_then(|settings| settings.get("merge")?.get("strategy")) else {
        return Ok(MergeStrategy::default());
    };
    yaml::deserialize(strategy_node, &mut Vec::new()).ok_or_else(|| {
        Error::new(format!("{} has an unknown merge.strategy", project::CONFIG_PATH), "use squash, merge or rebase")
    })
}

impl<'a> MergeOperation<'a> {
    /// Creates the operation without taking the item's lock. `run` and `abort` take it.
    pub(crate) fn new(mission: &'a Mission, graphs: MergeGraphs<'a>, options: MergeOptions) -> Result<Self> {
        let (git, work_tree_git) = (mission.git(), Git::new(mission.work_tree_root()));
        Ok(Self { target: mission.target_branch()?, git, work_tree_git, mission, graphs, options })
    }

    /// Runs the merge. If `should_resume`, an unfinished merge continues with its saved options. If there is no
    /// unfinished merge, a new one starts.
    pub(crate) fn run(mut self, should_resume: bool) -> Result<MergeOutput> {
        let mut saved_progress = None;
        if let Some(state) = self.lock_and_read_state()? {
            if should_resume {
                let force_reason = self.options.force_reason.take().or(state.options.force_reason);
                self.options =
                    MergeOptions { push: state.options.push || self.options.push, force_reason, ..state.options };
                saved_progress = state.progress;
            } else if state.progress.is_some() {
                return Err(Error::policy_violation(
                    format!("a merge of {} is under way", self.mission.slug()),
                    self.format_resume_help(),
                ));
            }
        }
        let applied_progress = match saved_progress {
            Some(progress) if self.is_target_updated(&progress)? => Some(progress),
            Some(progress) => self.resume_merge(progress)?,
            None => self.start_merge()?,
        };
        match applied_progress {
            Some(progress) => self.finish_merge(&progress),
            None => self.finish_as_already_merged(),
        }
    }

    /// Starts a new merge and returns its final progress, or `None` if nothing was left to merge.
    fn start_merge(&self) -> Result<Option<MergeProgress>> {
        MergeState::save(self.mission, &self.options, None)?;
        match self.prepare_progress(None) {
            Ok(Some((board, progress))) => self.build_and_update_target(&board, progress).map(Some),
            Ok(None) => Ok(None),
            Err(error) => {
                self.remove_state()?;
                Err(error)
            }
        }
    }

    /// Resumes from `saved_progress` and returns the final progress, or `None` if nothing was left to merge.
    fn resume_merge(&self, saved_progress: MergeProgress) -> Result<Option<MergeProgress>> {
        if let Some(result) = &saved_progress.result {
            self.roll_back_partial_checkout(&saved_progress.base, result)?;
        }
        match self.prepare_progress(Some(saved_progress))? {
            Some((board, progress)) => self.build_and_update_target(&board, progress).map(Some),
            None => Ok(None),
        }
    }

    fn build_and_update_target(&self, board: &Board, mut progress: MergeProgress) -> Result<MergeProgress> {
        let result = self.build_result(board, &mut progress)?;
        if let Err(refusal) = self.validate_result(board, &progress.sources, &progress.base, &result) {
            if !progress.has_manual_resolution() {
                self.remove_state()?;
                return Err(refusal);
            }
            let help = format!(
                "{}; your conflict resolution is kept as commit {}, and `--resume` continues from it",
                refusal.help,
                progress.head().abbreviated()
            );
            return Err(Error { help, ..refusal });
        }
        self.update_target(&progress.base, &result)?;
        Ok(progress)
    }

    fn validate_result(
        &self,
        board: &Board,
        sources: &[MergeSource],
        base: &ObjectId,
        result: &ObjectId,
    ) -> Result<()> {
        self.ensure_reviewed_work_included(board, sources, result)?;
        self.ensure_gate_passes(base, result)
    }

    fn finish_merge(&self, progress: &MergeProgress) -> Result<MergeOutput> {
        // The marker is absent if the target is not checked out. A failed removal is ignored, since the marker is later
        // removed with the rest of the state.
        let _ = std::fs::remove_file(self.mission.target_update_marker_path());
        if !self.options.focused {
            self.ensure_checkout_matches_target()?;
        }
        let pushed = self.options.push && self.push_destination();
        self.clean_up(progress)?;
        Ok(self.build_output(MergeStatus::Merged, Some(progress), pushed))
    }

    fn finish_as_already_merged(&self) -> Result<MergeOutput> {
        self.remove_state()?;
        if self.mission.read_board()?.filter_by_lane(|lane| lane == Lane::Approved).next().is_some() {
            self.add_warning(format!("this checkout's board is behind; switch to {}", self.target));
        }
        Ok(self.build_output(MergeStatus::AlreadyMerged, None, self.options.push && self.push_destination()))
    }

    /// Aborts the merge. Only the merge workspace is modified, never a git merge that the user has in progress. A
    /// result that is already on the target is kept.
    pub(crate) fn abort(mut self) -> Result<MergeOutput> {
        let Some(MergeState { options, progress, .. }) = self.lock_and_read_state()? else {
            return Ok(self.build_output(MergeStatus::NothingToAbort, None, false));
        };
        self.options = options;
        match progress {
            Some(progress) if self.is_target_updated(&progress)? => {
                self.add_warning(
                    "the target branch was already updated, so the merge was cleaned up rather than undone".into(),
                );
                self.clean_up(&progress)?;
                Ok(self.build_output(MergeStatus::Merged, Some(&progress), false))
            }
            progress => {
                if let Some(MergeProgress { base, result: Some(result), .. }) = &progress {
                    self.roll_back_partial_checkout(base, result)?;
                }
                self.remove_state()?;
                Ok(self.build_output(MergeStatus::Aborted, None, false))
            }
        }
    }

    fn lock_and_read_state(&mut self) -> Result<Option<MergeState>> {
        self.git = ItemLock::acquire(&self.mission.root, self.mission.slug())?.create_git(&self.mission.root);
        self.work_tree_git = self.git.with_directory(self.mission.work_tree_root());
        MergeState::read(&self.mission.merge_state_directory())
    }

    /// Runs the preflight checks and plans the steps, reusing `saved_progress` while it is valid. Returns `None` if
    /// nothing is left to merge.
    fn prepare_progress(&self, saved_progress: Option<MergeProgress>) -> Result<Option<(Board, MergeProgress)>> {
        self.commit_pending_events()?;
        let Some((board, base)) = self.run_preflight_checks()? else { return Ok(None) };
        let sources = self.collect_sources(&board, &base)?;
        let progress = match saved_progress {
            Some(saved_progress) if saved_progress.sources == sources && saved_progress.base == base => saved_progress,
            // Rebuilding would discard a manual conflict resolution, so merge in the target's new commits.
            Some(saved_progress) if saved_progress.has_manual_resolution() => {
                self.merge_updated_target(saved_progress, &sources, base)?
            }
            _ => MergeProgress::new(self.plan_steps(&board, &sources, &base)?, sources, base),
        };
        Ok(Some((board, MergeProgress { result: None, ..progress })))
    }

    /// Returns `saved_progress` with an additional step that merges `base`, the target's current tip.
    fn merge_updated_target(
        &self,
        mut saved_progress: MergeProgress,
        sources: &[MergeSource],
        base: ObjectId,
    ) -> Result<MergeProgress> {
        if saved_progress.sources != sources || !self.git.has_ancestor(&base, &saved_progress.base)? {
            let message = format!(
                "the mission's branches changed, or {} was rewritten, after this merge met its conflict",
                self.target
            );
            let (workspace, abort_command) = (self.workspace_path(), self.mission.format_command("merge --abort"));
            let help = format!(
                "copy what you want to keep from {}; then run `{abort_command}`, and merge again",
                workspace.display()
            );
            return Err(Error::policy_violation(message, help));
        }
        let source = MergeSource { branch: self.target.clone(), commit: base.clone(), is_mission_branch: false };
        saved_progress.steps.push(MergeStep { source, kind: MergeStepKind::Merge });
        Ok(MergeProgress { base, ..saved_progress })
    }

    fn save_progress(&self, progress: &MergeProgress) -> Result<()> {
        MergeState::save(self.mission, &self.options, Some(progress))
    }

    fn workspace_path(&self) -> PathBuf {
        self.mission.merge_state_directory().join("workspace")
    }

    /// Returns the branch that receives the result.
    fn resolve_destination_branch(&self) -> Branch {
        let mission_branch = self.mission.metadata.mission_branch.as_ref().unwrap_or(self.target);
        if self.options.focused { mission_branch.with_suffix("focused") } else { self.target.clone() }
    }

    fn resolve_package_branch(&self, package: &WorkPackage) -> Option<Branch> {
        self.mission.resolve_package_branch(&self.git, package)
    }

    fn is_merged(&self, package: &WorkPackage) -> bool {
        self.mission.is_merged(&self.git, package)
    }

    fn format_resume_help(&self) -> String {
        format!("run `{}`, or cancel the merge with --abort", self.mission.format_command("merge --resume"))
    }

    fn add_warning(&self, warning: String) {
        self.mission.warnings.add(warning);
    }

    fn build_output(&self, status: MergeStatus, progress: Option<&MergeProgress>, pushed: bool) -> MergeOutput {
        let done =
            progress.into_iter().flat_map(|progress| &progress.done_events).map(|event| event.package_id().clone());
        MergeOutput {
            target_branch: self.resolve_destination_branch(),
            commit: progress.and_then(|progress| progress.result.clone()),
            strategy: self.options.strategy,
            done: done.collect(),
            result: status,
            pushed,
        }
    }
}
