//! Builds the merge result in the merge workspace. Every step can be rerun after the process is killed.

use std::fs;

use serde_json::json;

use super::state::{MergeProgress, MergeStep, MergeStepKind};
use super::{MergeOperation, MergeStrategy};
use crate::base::diagnostic::{Error, ReadError, Result, SourceText};
use crate::base::git::{Checkout, Git, MergeMethod, ObjectId};
use crate::base::util::atomic;
use crate::base::util::path::RepoPath;
use crate::base::util::text::{join_truncated, quote_shell_argument};
use crate::base::vfs::FileTree;
use crate::model::board::{Board, MERGE_ACTOR, WorkPackage};
use crate::model::event_log::{self, EventLog, Lane, NewEvent, Review, ReviewVerdict};
use crate::model::item::Item;
use crate::workflow::board::conflicts::{MergeOutcome, merge_commit};
use crate::workflow::board::log_location::LogLocation;
use crate::workflow::board::{EventBuilder, TransitionDetails};

impl MergeOperation<'_> {
    /// Applies the remaining steps of `progress`, and returns the commit that the target would move to.
    pub(super) fn build_result(&self, board: &Board, progress: &mut MergeProgress) -> Result<ObjectId> {
        let git = self.git.with_directory(&self.workspace_path());
        if progress.is_in_conflict && Checkout::is_ready_worktree(git.directory()) {
            self.finish_manual_resolution(&git, progress)?;
        }
        progress.is_in_conflict = false;
        self.save_progress(progress)?;
        self.remove_workspace()?;
        self.git.without_hooks().add_detached_worktree(git.directory(), progress.head())?;
        while let Some(step) = progress.steps.get(progress.heads.len()).cloned() {
            let conflicts = self.apply_step(&git, &step)?;
            progress.is_in_conflict = !conflicts.is_empty();
            if conflicts.is_empty() {
                progress.heads.push(resolve_head(&git)?);
            }
            self.save_progress(progress)?;
            if progress.is_in_conflict {
                return Err(self.build_conflict_error(&step, &conflicts));
            }
        }
        let result = self.commit_result(&git, board, progress)?;
        progress.result = Some(result.clone());
        self.save_progress(progress)?;
        Ok(result)
    }

    /// Returns true if a conflict in `path` is resolved by keeping our version: the snapshot, the state copies that
    /// Spec Kitty keeps on the mission's branch, and edits already copied with the item directory.
    pub(super) fn should_keep_ours(&self, step: &MergeStep, path: &RepoPath) -> bool {
        let is_state_copy =
            |file: &str| file.ends_with(".json") || file.strip_prefix("tasks/").is_some_and(|name| !name.contains('/'));
        let is_pick_from_target = step.kind == MergeStepKind::CherryPick && step.source.branch == *self.target;
        let file = path.strip_prefix(&self.mission.work_tree_relative_directory());
        file.is_some_and(|file| {
            file == event_log::SNAPSHOT_FILE
                || is_pick_from_target
                || (step.source.is_mission_branch && is_state_copy(file))
        })
    }

    /// Applies `step`, and returns the files that remain in conflict.
    fn apply_step(&self, git: &Git, step: &MergeStep) -> Result<Vec<RepoPath>> {
        let commit = &step.source.commit;
        let message = format!("Merge {} into {}", step.source.branch, self.target);
        let method = match step.kind {
            MergeStepKind::CopyItem => {
                git.without_hooks().check_out_from_commit(commit, &[self.mission.work_tree_relative_directory()])?;
                git.commit_staged("Plan")?;
                return Ok(Vec::new());
            }
            MergeStepKind::CherryPick => MergeMethod::CherryPick,
            MergeStepKind::Merge => MergeMethod::Merge(&message),
        };
        match merge_commit(git, method, commit, |path| self.should_keep_ours(step, path))? {
            MergeOutcome::Committed => Ok(Vec::new()),
            MergeOutcome::Conflicted(files) => Ok(files),
            MergeOutcome::Failed(error) => Err(Error::new(
                format!("{} could not be merged: {error}", step.source.branch),
                format!("fix that error, then {}", self.format_resume_help()),
            )),
        }
    }

    /// Commits the user's conflict resolution. A step that the user aborted is rerun, never skipped.
    fn finish_manual_resolution(&self, git: &Git, progress: &mut MergeProgress) -> Result<()> {
        let Some(step) = progress.steps.get(progress.heads.len()).cloned() else { return Ok(()) };
        let mut conflicts = git.list_conflicted_files()?;
        if conflicts.is_empty() {
            git.stage_tracked_files()?;
            // A new file that was not added would be lost with the workspace.
            conflicts = git.list_untracked_files()?;
            conflicts.extend(find_files_with_conflict_markers(git, progress.head())?);
        }
        if !conflicts.is_empty() {
            return Err(self.build_conflict_error(&step, &conflicts));
        }
        if git.is_merge_in_progress() {
            git.commit_merge()?;
        } else if !git.list_staged_files()?.is_empty() {
            git.commit_staged("Finish resolving a conflict")?;
        }
        let current_head = resolve_head(git)?;
        if current_head != *progress.head()
            && git.has_ancestor(&current_head, progress.head())?
            && (step.kind == MergeStepKind::CherryPick || git.has_ancestor(&current_head, &step.source.commit)?)
        {
            progress.heads.push(current_head);
            progress.was_resolved_manually = true;
        }
        Ok(())
    }

    /// Returns the log of `tree` merged with the authoritative log and a new `done` event for each approved package.
    /// Also returns those events.
    pub(super) fn build_final_log(&self, tree: &FileTree) -> Result<(String, Vec<NewEvent>)> {
        let mission = self.mission;
        let log_path = EventLog::get_path(&mission.directory);
        let live_tree = LogLocation::resolve(&mission.root, &mission.directory, &mission.metadata)
            .open_tree(&mission.root, &mission.directory);
        let live_tree = live_tree.map_err(|error| build_log_read_error(&log_path, &error.into()))?;
        let text = event_log::merge_logs(&read_log_text(tree, &log_path)?, &read_log_text(&live_tree, &log_path)?);
        let item = Item::new(tree, mission.directory.clone());
        let merged_board = Board::read(&item, &item, &EventLog::from_reader(log_path.clone(), Ok(text.as_bytes())))
            .ensure_readable()?;
        let done_events: Vec<_> = merged_board
            .filter_by_lane(|lane| lane == Lane::Approved)
            .flat_map(|package| self.build_done_events(package))
            .collect();
        let done_lines: String = done_events.iter().map(|event| format!("{}\n", json!(event))).collect();
        Ok((event_log::merge_logs(&text, &done_lines), done_events))
    }

    fn build_done_events(&self, package: &WorkPackage) -> Vec<NewEvent> {
        let recorded_review = package.state.review.clone().filter(|review| review.verdict == ReviewVerdict::Approved);
        let review = recorded_review.unwrap_or_else(|| Review {
            reviewer: package.state.moved_by.clone(),
            verdict: ReviewVerdict::Approved,
            reference: format!("approval:{}", package.state.event_id),
        });
        let force_note = self.format_force_note();
        let mut reason = format!("Merged {} into {}", package.id, self.resolve_destination_branch());
        reason.extend(force_note.iter().map(|note| format!(". {note}")));
        let details = TransitionDetails {
            force: force_note.is_some(),
            reason: Some(&reason),
            review: Some(&review),
            ..TransitionDetails::default()
        };
        let mut builder = EventBuilder::new(self.mission, package, MERGE_ACTOR);
        builder.add_transition(Lane::Done, details);
        builder.events
    }

    fn format_force_note(&self) -> Option<String> {
        let note = self.options.force_reason.as_ref()?;
        Some(format!("Forced past the gate by {}: {note}", self.git.get_user_identity()))
    }

    /// Commits the board's state and the `done` events, so that they reach the target together with the code.
    fn commit_result(&self, git: &Git, board: &Board, progress: &mut MergeProgress) -> Result<ObjectId> {
        let mission = self.mission;
        let root = mission.prefix().to_absolute(git.directory());
        let log_path = EventLog::get_path(&mission.directory);
        let (text, done_events) = self.build_final_log(&FileTree::from_disk(&root))?;
        progress.done_events = done_events;
        atomic::write_text(&log_path.to_absolute(&root), &text)?;
        git.with_directory(&root).force_stage_file(&log_path)?;

        let is_squashed = self.options.strategy == MergeStrategy::Squash || self.options.focused;
        let is_mission_branch_last = progress.steps.last().is_some_and(|step| step.source.is_mission_branch);
        let previous_head = progress.heads.iter().rev().nth(1).unwrap_or(&progress.start);
        let parent = match self.options.strategy {
            _ if is_squashed => Some(&progress.base),
            MergeStrategy::Rebase if is_mission_branch_last => Some(previous_head),
            _ => None,
        };
        if let Some(parent) = parent {
            git.reset_soft(parent)?;
        }
        let mut body = String::new();
        for package in board.filter_by_lane(Lane::is_accepted) {
            let suffix = if package.state.is_self_reviewed() { " (self-reviewed)" } else { "" };
            body += &format!("\n- {}: {}{suffix}", package.id, package.file.title);
        }
        body.extend(self.format_force_note().map(|note| format!("\n\n{note}")));
        let subject = if is_squashed {
            format!("Merge {}", mission.slug())
        } else {
            format!("chore({}): mark the packages done", mission.slug())
        };
        // Skip the git hooks: they have already run on each change, and `guard` would refuse the combined commit.
        git.commit_staged(&format!("{subject}\n{body}"))?;
        resolve_head(git)
    }

    fn build_conflict_error(&self, step: &MergeStep, conflicts: &[RepoPath]) -> Error {
        let workspace = quote_shell_argument(&self.workspace_path().to_string_lossy());
        Error::policy_violation(
            format!(
                "{} has a conflict in {}; {} is untouched",
                step.source.branch,
                join_truncated(conflicts, 50),
                self.target
            ),
            format!("resolve it in {workspace} and `git add` each file there; then {}", self.format_resume_help()),
        )
    }

    pub(super) fn remove_workspace(&self) -> Result<()> {
        let workspace = self.workspace_path();
        // Git's only record of the workspace is its administrative directory, which nothing else uses.
        let worktree = Checkout::discover_linked_worktree(&workspace);
        let directories = worktree.map(|checkout| checkout.git_dir).into_iter().chain([workspace]);
        directories.filter(|directory| directory.exists()).try_for_each(|directory| {
            fs::remove_dir_all(&directory).map_err(|error| Error::write_failed(&directory, error))
        })
    }
}

fn resolve_head(git: &Git) -> Result<ObjectId> {
    git.resolve_head().ok_or_else(|| Error::new("the merge's workspace has no commit", "run `the-loop merge --abort`"))
}

/// Returns the staged files that differ from `base` and still contain conflict markers.
fn find_files_with_conflict_markers(git: &Git, base: &ObjectId) -> Result<Vec<RepoPath>> {
    let changed = git.list_staged_files_with_conflict_markers(base)?;
    let has_markers = |path: &RepoPath| {
        let text = fs::read(path.to_absolute(git.directory())).unwrap_or_default();
        text.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"<<<<<<< HEAD"))
    };
    Ok(changed.into_iter().filter(has_markers).collect())
}

fn read_log_text(tree: &FileTree, log_path: &RepoPath) -> Result<String> {
    match tree.read_bytes(log_path, event_log::MAX_BYTES).and_then(|bytes| SourceText::decode(log_path, &bytes)) {
        Ok(source) => Ok(source.text().to_owned()),
        Err(ReadError::NotFound) => Ok(String::new()),
        Err(error) => Err(build_log_read_error(log_path, &error)),
    }
}

fn build_log_read_error(log_path: &RepoPath, error: &ReadError) -> Error {
    Error::new(format!("{log_path} could not be read: {error}"), "make it a readable, plain UTF-8 file")
}
