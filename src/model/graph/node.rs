//! The parts of a graph: nodes, their hooks, and the edges between them.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::WaiverCondition;
use crate::base::diagnostic::Severity;
use crate::base::util::text::truncate_for_message;
use crate::model::hooks::{Hook, HookDescription, HookKind};
use crate::model::item::ArtifactName;

#[derive(Debug)]
pub struct Node {
    pub id: NodeId,
    pub description: Option<String>,
    pub phase: Option<String>,
    pub actor: Actor,
    pub produces: Vec<ArtifactName>,
    pub exit_hooks: Vec<ExitHook>,
    pub optional: bool,
    pub optional_if: Option<WaiverCondition>,
    pub required: bool,
    /// Whether a runner's state file can declare this node skipped.
    pub skippable: bool,
    /// If set, the node is skipped unless the state file enables it.
    pub opt_in: Option<OptInTrigger>,
    /// For a human node, the artifact that must exist for a decision to be required.
    pub when_present: Option<ArtifactName>,
    pub terminal: bool,
    /// The span of the node id in the graph's source map.
    pub span: std::ops::Range<usize>,
    /// The indices in `Graph::nodes` of the direct predecessors.
    pub parents: Vec<usize>,
    /// The indices of all ancestors, in ascending order.
    pub ancestors: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OptInTrigger {
    /// The state file lists the node under `optIns`.
    BySelection,
    /// The state file has a `handoff`.
    ByHandoff,
}

#[derive(Debug)]
pub struct ExitHook {
    pub kind: &'static HookKind,
    pub hook: Box<dyn Hook>,
    pub description: HookDescription,
    /// If set, overrides the severity of every finding of the hook.
    pub severity: Option<Severity>,
}

#[derive(Debug)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    pub condition: EdgeCondition,
}

/// Letters, digits, `-`, `_` and `.`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct NodeId(String);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Actor {
    /// A runner also has `code`, for what it does itself.
    #[default]
    #[serde(alias = "code")]
    Agent,
    Human,
}

/// The outcome that selects an edge. `changes-requested` marks a back edge. Aliases match the Python the-loop.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
pub enum EdgeCondition {
    #[default]
    #[serde(alias = "skipped", alias = "not-entered")]
    Pass,
    #[serde(alias = "selected", alias = "defined", alias = "briefed", alias = "done")]
    Approved,
    ApprovedWithComments,
    #[serde(alias = "stale", alias = "more-work")]
    ChangesRequested,
}

impl EdgeCondition {
    /// The values of `on` that mark a back edge.
    pub const BACKWARD_NAMES: [&str; 3] = ["changes-requested", "stale", "more-work"];
}

impl ExitHook {
    pub(super) fn new(kind: &'static HookKind, hook: Box<dyn Hook>, severity: Option<Severity>) -> Self {
        Self { kind, description: hook.describe(), hook, severity }
    }

    /// Whether this hook counts checkboxes as tasks. Checkboxes that only cause warnings, as in a checklist, are not
    /// tasks.
    pub fn counts_tasks(&self) -> bool {
        self.description.counts_checkboxes() && self.severity != Some(Severity::Warning)
    }
}

impl Node {
    /// Returns the artifacts that this node produces, followed by those that its hooks validate.
    pub fn artifact_names(&self) -> Vec<&ArtifactName> {
        deduplicate_names(
            self.produces
                .iter()
                .chain(self.exit_hooks.iter().flat_map(|exit_hook| &exit_hook.description.validated_artifacts)),
        )
    }

    /// Returns the artifact names, excluding those that only substitute for a skipped artifact.
    pub fn list_non_substitute_artifact_names(&self) -> Vec<&ArtifactName> {
        let unconditional_hooks =
            self.exit_hooks.iter().filter(|exit_hook| exit_hook.description.required_skipped_artifact.is_none());
        deduplicate_names(
            self.produces
                .iter()
                .chain(unconditional_hooks.flat_map(|exit_hook| &exit_hook.description.validated_artifacts)),
        )
    }

    /// Returns the artifacts that `exit_hook` checks: those that the node produces and those that the hook names. If
    /// there are none, returns all artifacts of the node.
    pub fn select_hook_artifacts<'a>(&'a self, exit_hook: &'a ExitHook) -> Vec<&'a ArtifactName> {
        if exit_hook.description.required_skipped_artifact.is_some() {
            return exit_hook.description.validated_artifacts.iter().collect();
        }
        let own_artifacts = deduplicate_names(self.produces.iter().chain(&exit_hook.description.validated_artifacts));
        if own_artifacts.is_empty() { self.artifact_names() } else { own_artifacts }
    }

    pub fn counts_checkboxes(&self) -> bool {
        self.exit_hooks.iter().any(|exit_hook| exit_hook.description.counts_checkboxes())
    }

    pub fn has_ancestor(&self, node_index: usize) -> bool {
        self.ancestors.binary_search(&node_index).is_ok()
    }
}

pub(super) fn deduplicate_names<'a>(names: impl Iterator<Item = &'a ArtifactName>) -> Vec<&'a ArtifactName> {
    let mut unique_names = Vec::new();
    for name in names {
        if !unique_names.contains(&name) {
            unique_names.push(name);
        }
    }
    unique_names
}

impl NodeId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for NodeId {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        if id.len() <= 100
            && id.starts_with(char::is_alphanumeric)
            && id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
        {
            return Ok(Self(id));
        }
        Err(format!(
            "\"{}\" is not a node id: use up to 100 letters, digits, \"-\", \"_\" and \".\"",
            truncate_for_message(&id)
        ))
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

impl fmt::Display for EdgeCondition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Pass => "pass",
            Self::Approved => "approved",
            Self::ApprovedWithComments => "approved-with-comments",
            Self::ChangesRequested => "changes-requested",
        })
    }
}
