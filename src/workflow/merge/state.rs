//! The progress of a merge, saved after each step so that another run can resume it.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::MergeOptions;
use crate::base::diagnostic::{Error, Result};
use crate::base::git::{Branch, ObjectId};
use crate::base::util::atomic;
use crate::base::util::path::RepoPath;
use crate::model::board::project;
use crate::model::event_log::NewEvent;
use crate::workflow::board::Mission;

const STATE_FILE: &str = "state.json";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct MergeState {
    #[serde(rename = "folder")]
    pub item_directory: RepoPath,
    pub options: MergeOptions,
    /// The merge's progress. `None` until the preflight checks have passed.
    #[serde(rename = "build")]
    pub progress: Option<MergeProgress>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct MergeProgress {
    /// The target commit that the result is built on.
    pub base: ObjectId,
    /// The commit that the first step is applied to. Equals `base` unless the target has moved since.
    pub start: ObjectId,
    pub sources: Vec<MergeSource>,
    pub steps: Vec<MergeStep>,
    /// The workspace's commit after each finished step.
    pub heads: Vec<ObjectId>,
    /// True if the next step awaits manual conflict resolution, so the workspace must not be reset.
    pub is_in_conflict: bool,
    #[serde(rename = "was_resolved_by_hand")]
    pub was_resolved_manually: bool,
    /// The commit that the target moves to.
    pub result: Option<ObjectId>,
    #[serde(rename = "done_rows")]
    pub done_events: Vec<NewEvent>,
}

/// A branch and commit to include in the merge result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct MergeSource {
    pub branch: Branch,
    pub commit: ObjectId,
    /// True for the mission's own branch, which contains the board's state.
    #[serde(rename = "is_shared")]
    pub is_mission_branch: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct MergeStep {
    pub source: MergeSource,
    pub kind: MergeStepKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum MergeStepKind {
    /// Merge the commit with all its ancestors.
    Merge,
    /// Apply only the commit's own changes.
    #[serde(rename = "pick")]
    CherryPick,
    /// Copy the item directory from the commit.
    CopyItem,
}

impl MergeProgress {
    pub(crate) fn new(steps: Vec<MergeStep>, sources: Vec<MergeSource>, base: ObjectId) -> Self {
        Self {
            start: base.clone(),
            base,
            sources,
            steps,
            heads: Vec::new(),
            is_in_conflict: false,
            was_resolved_manually: false,
            result: None,
            done_events: Vec::new(),
        }
    }

    /// Returns true if a conflict was resolved manually, or awaits manual resolution.
    pub(crate) fn has_manual_resolution(&self) -> bool {
        self.is_in_conflict || self.was_resolved_manually
    }

    pub(crate) fn head(&self) -> &ObjectId {
        self.heads.last().unwrap_or(&self.start)
    }
}

/// Returns the directories of the items under `root` that have a merge in progress.
pub(crate) fn find_unfinished_merges(root: &Path) -> Vec<RepoPath> {
    let entries = fs::read_dir(root.join(project::RUNTIME_DIRECTORY).join("merge")).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some(MergeState::read(&entry.path()).ok()??.item_directory)).collect()
}

impl MergeState {
    pub(crate) fn read(state_directory: &Path) -> Result<Option<Self>> {
        let path = state_directory.join(STATE_FILE);
        let build_read_error = |cause: &dyn std::fmt::Display| {
            let help = "if Spec Kitty began this merge, finish it there; otherwise move that directory elsewhere and merge again";
            Error::new(format!("{} could not be read: {cause}", path.display()), help)
        };
        match fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map(Some).map_err(|error| build_read_error(&error)),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(build_read_error(&error)),
        }
    }

    pub(crate) fn save(mission: &Mission, options: &MergeOptions, progress: Option<&MergeProgress>) -> Result<()> {
        project::create_ignored_directory(&mission.root, project::RUNTIME_DIRECTORY)?;
        let state =
            Self { item_directory: mission.directory.clone(), options: options.clone(), progress: progress.cloned() };
        let text = format!("{:#}\n", serde_json::json!(state));
        Ok(atomic::write_text(&mission.merge_state_directory().join(STATE_FILE), &text)?)
    }
}
