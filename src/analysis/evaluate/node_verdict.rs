//! The result of evaluating one node. Only this file sets a node's status.

use serde::Serialize;

use crate::base::diagnostic::{Finding, Rule, Severity};
use crate::model::graph::NodeId;
use crate::model::hooks::TaskCounts;

#[derive(Debug, Clone)]
pub struct NodeVerdict {
    pub id: NodeId,
    /// Derived from the findings when they are added. The gate's later suppression of a finding does not change it.
    status: NodeStatus,
    pub is_started: bool,
    pub findings: Vec<Finding>,
    /// A description of who approved or skipped the node.
    pub decision_summary: Option<String>,
    /// Whether the node is approved without the signature of a listed key.
    pub is_unsigned: bool,
    /// `None` unless the node counts checkboxes.
    pub task_counts: Option<TaskCounts>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum NodeStatus {
    Pass,
    Block,
    /// The node is waiting for a human's decision.
    Wait,
    /// The node is optional and absent, or has a recorded skip. This never means "could not check".
    Skip,
    /// No finding blocks, but the node requires a check that this tool cannot run.
    Unchecked,
}

impl NodeVerdict {
    pub(super) fn new(id: NodeId, findings: Vec<Finding>, task_counts: Option<TaskCounts>) -> Self {
        let status = NodeStatus::from_findings(&findings, false);
        Self { id, status, is_started: false, findings, decision_summary: None, is_unsigned: false, task_counts }
    }

    pub fn status(&self) -> NodeStatus {
        self.status
    }

    /// Appends `findings`, and derives the status again.
    pub fn add_findings(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.findings.extend(findings);
        self.status = NodeStatus::from_findings(&self.findings, self.status == NodeStatus::Skip);
    }

    /// Replaces the node's approval with `stale_finding`, which reports why it is no longer valid.
    pub fn revoke_approval(&mut self, stale_finding: Finding) {
        (self.decision_summary, self.is_unsigned) = (None, false);
        self.add_findings([stale_finding]);
    }

    /// Marks the node as skipped, and discards its findings.
    pub(super) fn skip(&mut self) {
        self.skip_retaining(|_| false);
    }

    /// Marks the node as skipped, and keeps the findings that satisfy `predicate`. An error among them blocks the node.
    pub(super) fn skip_retaining(&mut self, predicate: impl Fn(&Finding) -> bool) {
        self.findings.retain(predicate);
        self.status = NodeStatus::from_findings(&self.findings, true);
    }

    /// Merges `other`, the verdict of the same node under other settings, so that the node passes only if both pass.
    pub fn merge(&mut self, other: Self) {
        // Deduplication may keep a warning and drop a suppressed error, so the merged findings do not determine the
        // status.
        if self.status != NodeStatus::Block && !other.status.is_passing() {
            self.status = other.status;
        }
        self.findings.extend(other.findings);
        self.findings = Finding::deduplicate(std::mem::take(&mut self.findings));
    }
}

impl NodeStatus {
    /// Returns the status of a node that has `findings`. An error or a pending approval overrides `is_skipped`.
    fn from_findings(findings: &[Finding], is_skipped: bool) -> Self {
        let has_rule = |rule| findings.iter().any(|finding| finding.rule == rule);
        if findings.iter().any(|finding| finding.severity() == Severity::Error) {
            Self::Block
        } else if has_rule(Rule::ApprovalMissing) || has_rule(Rule::ApprovalStale) {
            Self::Wait
        } else if is_skipped {
            Self::Skip
        } else if has_rule(Rule::NotChecked) {
            Self::Unchecked
        } else {
            Self::Pass
        }
    }

    pub fn is_passing(self) -> bool {
        matches!(self, Self::Pass | Self::Skip | Self::Unchecked)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::util::path::RepoPath;

    fn derive_status(rules: &[Rule], is_skipped: bool) -> NodeStatus {
        let findings: Vec<_> = rules.iter().map(|&rule| Finding::new(rule, RepoPath::root(), "")).collect();
        NodeStatus::from_findings(&findings, is_skipped)
    }

    #[test]
    fn warning_does_not_change_status() {
        assert_eq!(derive_status(&[Rule::IdRepeated], false), NodeStatus::Pass);
        assert_eq!(derive_status(&[Rule::IdRepeated], true), NodeStatus::Skip);
    }

    #[test]
    fn error_overrides_pending_approval_and_skip() {
        assert_eq!(derive_status(&[Rule::ApprovalMissing, Rule::SectionMissing], true), NodeStatus::Block);
    }

    #[test]
    fn pending_approval_overrides_skip_and_not_checked() {
        assert_eq!(derive_status(&[Rule::NotChecked, Rule::ApprovalStale], true), NodeStatus::Wait);
        assert_eq!(derive_status(&[Rule::ApprovalMissing], false), NodeStatus::Wait);
    }

    #[test]
    fn not_checked_finding_makes_node_unchecked() {
        assert_eq!(derive_status(&[Rule::NotChecked], false), NodeStatus::Unchecked);
    }
}
