//! The last stage of the gate: suppresses the findings that the base already had, then resolves severities.

use std::collections::{HashMap, HashSet};

use super::changeset::{Changeset, EvaluationScope, GateContext, ItemPolicy};
use super::policy::{GateMode, GatePolicy};
use crate::analysis::evaluate::severity::{self, SeverityConfig};
use crate::analysis::evaluate::{NodeVerdict, Verdict};
use crate::base::diagnostic::{Finding, Rule, Severity, Suppression};
use crate::base::util::path::RepoPath;
use crate::model::graph::NodeId;

/// The findings of the gate's rules for one item, with their initial severities.
#[derive(Default)]
pub(super) struct RuleFindings {
    /// The findings about edits to the item's log, state file, artifacts and ids.
    pub edits: Vec<Finding>,
    pub regressions: Vec<Finding>,
    /// The `approval-stale` finding of each node with code that changed after its approval.
    pub stale_approvals: HashMap<NodeId, Finding>,
}

/// One item's findings at the base, and the conditions under which they suppress its findings at the head.
#[derive(Clone, Default)]
pub(super) struct Baseline {
    /// A multiset. Each finding suppresses one finding at the head, so an extra duplicate is new.
    counts: HashMap<FindingKey, usize>,
    item_policy: ItemPolicy,
}

/// Identifies a finding at both the base and the head. The line and the item directory are excluded, since they may
/// change.
#[derive(Clone, PartialEq, Eq, Hash)]
struct FindingKey {
    node_id: NodeId,
    rule: Rule,
    relative_path: String,
    subject: String,
}

impl Baseline {
    pub(crate) fn new(base_verdict: Option<&Verdict>, item_policy: ItemPolicy) -> Self {
        let mut counts = HashMap::new();
        if let Some(verdict) = base_verdict.filter(|_| item_policy.allows_baseline_suppression) {
            for node in verdict.nodes.iter().filter(|node| node.is_started) {
                for finding in &node.findings {
                    *counts.entry(FindingKey::new(&node.id, finding, &verdict.directory)).or_default() += 1;
                }
            }
        }
        Self { counts, item_policy }
    }

    /// Returns `verdict` with `rule_findings` added, and with suppressions and severities applied.
    pub(crate) fn apply(
        mut self,
        context: &GateContext<'_>,
        mut verdict: Verdict,
        rule_findings: RuleFindings,
    ) -> Verdict {
        let RuleFindings { edits, regressions, mut stale_approvals } = rule_findings;
        let regressions = self.resolve_severities(context, regressions);
        let regression_locations: HashSet<_> =
            regressions.iter().map(|finding| (finding.rule, finding.path.clone(), finding.line())).collect();
        for node in &mut verdict.nodes {
            if let Some(finding) = stale_approvals.remove(&node.id) {
                node.revoke_approval(finding);
            }
            self.apply_to_node(context, node, &verdict.directory);
            // The node that counts the checkboxes notes the same waivers as `task-waived` regressions.
            node.findings.retain(|finding| {
                finding.is_blocking()
                    || !regression_locations.contains(&(finding.rule, finding.path.clone(), finding.line()))
            });
        }
        verdict.findings.extend(self.resolve_severities(context, edits));
        verdict.findings = Finding::deduplicate(verdict.findings);
        verdict.findings.extend(regressions);
        verdict
    }

    /// The evaluator has already resolved the severities of `node`, apart from `--require-approvals`.
    fn apply_to_node(&mut self, context: &GateContext<'_>, node: &mut NodeVerdict, item_directory: &RepoPath) {
        if context.policy.mode == GateMode::Agent {
            node.findings.retain(|finding| finding.rule != Rule::NotLocked);
        }
        for finding in &mut node.findings {
            let is_in_baseline = may_be_inherited(finding, context.changeset)
                && self.consume_match(&FindingKey::new(&node.id, finding, item_directory));
            finding.suppression = select_suppression(context.policy, finding, is_in_baseline, self.item_policy);
            if context.policy.require_approvals {
                severity::escalate_pending_approval(finding);
            }
        }
    }

    fn consume_match(&mut self, key: &FindingKey) -> bool {
        match self.counts.get_mut(key) {
            Some(remaining_count) if *remaining_count > 0 => {
                *remaining_count -= 1;
                true
            }
            _ => false,
        }
    }

    fn resolve_severities(&self, context: &GateContext<'_>, findings: Vec<Finding>) -> Vec<Finding> {
        let severity_config = &context.severity_config;
        let resolve_severity = |finding: Finding| match finding.rule {
            // The severity of this rule depends only on whether the changeset contains code.
            Rule::SpecUncompared => Some(finding),
            Rule::ItemDeleted if self.item_policy.allows_deletion => {
                SeverityConfig { strict: false, ..severity_config.clone() }.resolve_severity(finding, None)
            }
            _ => severity_config.resolve_severity(finding, None),
        };
        findings.into_iter().filter_map(resolve_severity).collect()
    }
}

/// Returns `findings`, which concern the whole changeset and have no baseline, with their effective severities.
pub(super) fn resolve_changeset_findings(context: &GateContext<'_>, findings: Vec<Finding>) -> Vec<Finding> {
    Baseline::default().resolve_severities(context, findings)
}

/// An unreadable file may hide any new error, so its finding is not inherited if `changeset` modifies the file.
fn may_be_inherited(finding: &Finding, changeset: &Changeset) -> bool {
    let is_changed = |path| changeset.has_changes_under(path) || changeset.edits_link_target(path);
    !finding.unread_paths.iter().any(is_changed) && !matches!(finding.rule, Rule::LogUnreadable | Rule::ItemUnreadable)
}

/// Returns the reason to suppress `finding`, or `None` if it applies. `is_in_baseline` is true if the base has the
/// same finding.
fn select_suppression(
    policy: &GatePolicy,
    finding: &Finding,
    is_in_baseline: bool,
    item_policy: ItemPolicy,
) -> Option<Suppression> {
    let needs_every_artifact = item_policy.scope == EvaluationScope::AllNodes
        || (item_policy.has_progress && (policy.require_complete || policy.require_tests));
    match finding.rule {
        // The file may have open tasks or untested requirements, which would not be inherited.
        Rule::ArtifactUnreadable if needs_every_artifact => None,
        Rule::TasksOpen
            if item_policy.leaves_layout
                || (policy.require_complete && (item_policy.has_progress || !is_in_baseline)) =>
        {
            None
        }
        Rule::TasksOpen if !policy.require_complete => Some(Suppression::InProgress),
        Rule::ChangesRequested if policy.require_approvals || item_policy.scope == EvaluationScope::AllNodes => None,
        _ if is_in_baseline && finding.severity() != Severity::Note => Some(Suppression::Inherited),
        _ => None,
    }
}

impl FindingKey {
    fn new(node_id: &NodeId, finding: &Finding, item_directory: &RepoPath) -> Self {
        let relative_path = finding.path.as_repo_path().and_then(|path| path.strip_prefix(item_directory));
        Self {
            node_id: node_id.clone(),
            rule: finding.rule,
            relative_path: relative_path.map_or_else(|| finding.path.to_string(), str::to_owned),
            subject: finding.subject.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn suppress_rule(rule: Rule, policy: &GatePolicy, item_policy: ItemPolicy) -> Option<Suppression> {
        select_suppression(policy, &Finding::new(rule, RepoPath::root(), ""), true, item_policy)
    }

    #[test]
    fn inherited_error_is_suppressed_but_note_is_not() {
        let (policy, item_policy) = (GatePolicy::default(), ItemPolicy::default());
        assert_eq!(suppress_rule(Rule::SectionMissing, &policy, item_policy), Some(Suppression::Inherited));
        assert_eq!(suppress_rule(Rule::ApprovalMissing, &policy, item_policy), None);
    }

    #[test]
    fn inherited_rejection_applies_when_all_nodes_are_evaluated() {
        let item_policy = ItemPolicy { scope: EvaluationScope::AllNodes, ..ItemPolicy::default() };
        assert_eq!(suppress_rule(Rule::ChangesRequested, &GatePolicy::default(), item_policy), None);
    }

    #[test]
    fn open_tasks_apply_only_with_progress_under_require_complete() {
        let policy = GatePolicy { require_complete: true, ..GatePolicy::default() };
        let item_policy = ItemPolicy { has_progress: true, ..ItemPolicy::default() };
        assert_eq!(suppress_rule(Rule::TasksOpen, &policy, item_policy), None);
        assert_eq!(suppress_rule(Rule::TasksOpen, &policy, ItemPolicy::default()), Some(Suppression::Inherited));
        assert_eq!(suppress_rule(Rule::TasksOpen, &GatePolicy::default(), item_policy), Some(Suppression::InProgress));
    }
}
