//! The only module that changes a finding's severity from the default of its rule.

use crate::base::diagnostic::{Finding, Rule, Severity};
use crate::model::graph::{RuleLevel, RuleLevels};

#[derive(Debug, Clone, Default)]
pub struct SeverityConfig {
    /// The rule levels from the repository's settings.
    pub rule_levels: RuleLevels,
    /// Whether warnings are errors.
    pub strict: bool,
}

impl SeverityConfig {
    /// Returns `finding` with its effective severity, or `None` if its rule is turned off. `hook_severity` is the
    /// severity that the graph sets on the hook that reported it.
    pub fn resolve_severity(&self, mut finding: Finding, hook_severity: Option<Severity>) -> Option<Finding> {
        let graph_severity = match finding.severity() {
            Severity::Note => Severity::Note,
            default_severity => hook_severity.unwrap_or(default_severity),
        };
        let configured_severity = match self.rule_levels.get(&finding.rule) {
            _ if graph_severity == Severity::Error => Severity::Error,
            None => graph_severity,
            Some(RuleLevel::Off) => return None,
            Some(RuleLevel::Warning) => Severity::Warning,
            Some(RuleLevel::Error) => Severity::Error,
        };
        finding.set_severity(if self.strict && configured_severity == Severity::Warning {
            Severity::Error
        } else {
            configured_severity
        });
        Some(finding)
    }
}

/// Makes `finding` an error, regardless of the settings.
pub(crate) fn escalate_to_error(mut finding: Finding) -> Finding {
    finding.set_severity(Severity::Error);
    finding
}

/// Makes `finding` an error if it reports a missing or stale approval, for `--require-approvals`.
pub(crate) fn escalate_pending_approval(finding: &mut Finding) {
    if matches!(finding.rule, Rule::ApprovalMissing | Rule::ApprovalStale) {
        finding.set_severity(Severity::Error);
        finding.message += ", and --require-approvals is on";
    }
}
