//! Board events as this tool writes them, in the schema that Spec Kitty reads. Spec Kitty sorts its keys, so the fields
//! are in alphabetical order.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{CommitRange, Lane, PackageId, Review};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum NewEvent {
    Transition(Box<TransitionEvent>),
    Annotation(AnnotationEvent),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TransitionEvent {
    pub actor: String,
    pub at: String,
    pub event_id: String,
    pub evidence: Option<ReviewEvidence>,
    pub execution_mode: ExecutionMode,
    pub force: bool,
    pub from_lane: FromLane,
    pub mission_id: Option<String>,
    pub mission_slug: String,
    pub policy_metadata: Option<TransitionMetadata>,
    pub reason: Option<String>,
    pub review_ref: Option<String>,
    pub review_result: Option<Review>,
    pub to_lane: Lane,
    pub wp_id: PackageId,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReviewEvidence {
    pub review: Review,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExecutionMode {
    DirectRepo,
    Worktree,
}

/// The source lane of a transition.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromLane {
    /// The package has no earlier event in the log.
    Genesis,
    #[serde(untagged)]
    Lane(Lane),
}

/// Transition data for which Spec Kitty has no key.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TransitionMetadata {
    /// The fields that `upgrade` removed from the package's front matter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub legacy: Option<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub self_reviewed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work: Option<CommitRange>,
}

/// An event that updates a package without changing its lane.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AnnotationEvent {
    pub actor: String,
    pub at: String,
    pub delta: Annotation,
    pub event_id: String,
    pub kind: AnnotationKind,
    pub wp_id: PackageId,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AnnotationKind {
    Annotation,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Annotation {
    /// The state of each subtask, `done` or `planned`.
    Subtasks(BTreeMap<String, Lane>),
    /// The new assignee of the package.
    Agent(String),
    /// Clears the assignee of the package.
    ReleaseRuntimeClaim(bool),
    /// The fields that `upgrade` removed from the package's front matter.
    #[serde(untagged)]
    Legacy { legacy: BTreeMap<String, String>, note: String },
}

impl NewEvent {
    pub fn package_id(&self) -> &PackageId {
        match self {
            Self::Transition(event) => &event.wp_id,
            Self::Annotation(event) => &event.wp_id,
        }
    }
}
