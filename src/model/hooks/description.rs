//! What a hook reads and reports, as data.

use super::TaskCounter;
use crate::base::diagnostic::Rule;
use crate::base::util::path::RepoPath;
use crate::model::item::ArtifactName;
use crate::model::spec::outline::SpecFormat;
use crate::parse::markdown::SectionName;

/// What a hook reads and reports with its parameters. It is computed once, when the graph is compiled.
#[derive(Debug, Default)]
pub struct HookDescription {
    /// The rules that the hook can report. Settings can silence an error rule that only warning-level hooks report.
    pub rules: Vec<Rule>,
    /// Whether a node with this hook must have an artifact.
    pub needs_artifacts: bool,
    /// The artifacts that the hook checks in addition to those that its node produces.
    pub validated_artifacts: Vec<ArtifactName>,
    /// The artifact of an earlier node that the hook reads.
    pub upstream_artifact: Option<ArtifactName>,
    /// The project directory outside the item that the hook reads. A change in it can affect an unchanged item.
    pub input_directory: Option<RepoPath>,
    /// The artifact that must be absent, because its node was skipped, for the hook to run. `None` if it always runs.
    pub required_skipped_artifact: Option<ArtifactName>,
    /// The sections that a template must contain.
    pub required_sections: Vec<SectionName>,
    /// `None` if the hook does not count checkboxes.
    pub task_counter: Option<TaskCounter>,
    /// The format of the requirements that the hook reads. They are in `upstream_artifact`, if there is one.
    pub spec_format: Option<SpecFormat>,
    /// Whether the hook requires test results, which only the `traceability` module can evaluate.
    pub requires_test_results: bool,
}

impl HookDescription {
    /// Describes a hook that reads only the artifacts of its node, and reports `rules`.
    pub(super) fn from_rules(rules: impl Into<Vec<Rule>>) -> Self {
        Self { rules: rules.into(), needs_artifacts: true, ..Self::default() }
    }

    /// Adds `rules` if `is_enabled` is true.
    pub(super) fn with_rules_if(mut self, is_enabled: bool, rules: impl IntoIterator<Item = Rule>) -> Self {
        if is_enabled {
            self.rules.extend(rules);
        }
        self
    }

    pub fn can_report(&self, rule: Rule) -> bool {
        self.rules.contains(&rule)
    }

    pub fn counts_checkboxes(&self) -> bool {
        self.task_counter.is_some()
    }
}
