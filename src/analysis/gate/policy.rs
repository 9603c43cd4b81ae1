//! The gate's effective options, from the command line and from the settings.

use crate::base::util::path::RepoPath;
use crate::base::util::path_pattern::PathPattern;
use crate::base::yaml::NonEmpty;
use crate::model::settings::GateOptions;

/// The caller of the gate.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum GateMode {
    /// The `gate` command.
    #[default]
    Standard,
    /// An agent's hook. Drafts and missing approvals need a human, so neither blocks the agent.
    Agent,
    /// The `diff` command, which needs only the spec diff.
    Diff,
    /// The `merge` command, while it merges the mission in `mission_directory`.
    Merge { mission_directory: RepoPath },
}

#[derive(Debug, Clone, Default)]
pub(crate) struct GatePolicy {
    pub mode: GateMode,
    /// The last node to evaluate, in the graphs that have it.
    pub last_node_id: Option<String>,
    /// Whether open tasks fail the gate.
    pub require_complete: bool,
    pub require_approvals: bool,
    pub require_tests: bool,
    pub allow_skips: bool,
    pub strict: bool,
    /// A changeset that modifies a matching path must make progress on a work item.
    pub require_item_patterns: Vec<PathPattern>,
}

impl GatePolicy {
    /// Whether test files must be scanned. An agent and a merge receive only failures, so they need tests only with
    /// `require_tests`.
    pub(super) fn should_read_tests(&self) -> bool {
        match self.mode {
            GateMode::Standard => true,
            GateMode::Agent | GateMode::Merge { .. } => self.require_tests,
            GateMode::Diff => false,
        }
    }

    pub(super) fn with_settings(&self, settings: &GateOptions) -> Self {
        Self {
            mode: self.mode.clone(),
            last_node_id: self.last_node_id.clone().or_else(|| settings.through.clone()),
            require_complete: self.require_complete || settings.complete,
            require_approvals: (self.require_approvals || settings.require_approvals) && self.mode != GateMode::Agent,
            require_tests: self.require_tests || settings.require_tests,
            allow_skips: self.allow_skips || settings.allow_skips,
            strict: self.strict || settings.strict,
            require_item_patterns: [&self.require_item_patterns, NonEmpty::slice_or_empty(&settings.require_item)]
                .concat(),
        }
    }
}
