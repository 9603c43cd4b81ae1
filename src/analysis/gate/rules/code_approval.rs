//! The last approval covers the code, and becomes stale when the code changes.

use std::collections::HashMap;

use crate::analysis::evaluate::{Verdict, format_approval_help};
use crate::analysis::gate::changeset::{GateContext, ItemComparison, LayoutContext};
use crate::analysis::gate::policy::GateMode;
use crate::base::diagnostic::{Finding, Result, Rule};
use crate::base::util::text::join_truncated;
use crate::model::event_log::CodeDigests;
use crate::model::graph::{Node, NodeId};

/// An approval that is valid for the artifacts, with the code digests that remain to be checked.
#[derive(Debug)]
pub(crate) struct CodeApproval {
    node_id: NodeId,
    code_digests: CodeDigests,
    /// The finding to report if the code has changed. It points to the approval's event and has no message yet.
    stale_finding: Finding,
}

/// Returns the valid approvals of `item` that record code digests. Approvals that the base has are excluded, because
/// their code is already merged, except for a mission being merged: its log is stored on the base.
pub(crate) fn collect_code_approvals(layout: &LayoutContext<'_>, item: &ItemComparison<'_>) -> Vec<CodeApproval> {
    let (base, head) = (item.base.as_ref(), &item.head);
    let is_being_merged = matches!(&layout.policy.mode, GateMode::Merge { mission_directory } if *mission_directory == head.item.directory);
    let merged_decisions = base.filter(|_| !is_being_merged).map_or(&[][..], |snapshot| &snapshot.log.decisions);
    if head.log.decisions.iter().all(|entry| entry.decision.statement.code_digests().is_none()) {
        return Vec::new();
    }
    let find_approval = |(node_index, node): (usize, &Node)| {
        let entry = layout.evaluator.approvals.find_valid_approval(&head.item, &head.log, node_index)?;
        let is_merged = merged_decisions.iter().any(|merged_entry| merged_entry.decision == entry.decision);
        let code_digests = entry.decision.statement.code_digests().filter(|_| !is_merged)?.clone();
        let stale_finding = head.log.create_decision_finding(entry, Rule::ApprovalStale, String::new());
        Some(CodeApproval {
            node_id: node.id.clone(),
            code_digests,
            stale_finding: stale_finding.help(format_approval_help(&head.item, node)),
        })
    };
    layout.evaluator.graph.nodes.iter().enumerate().filter_map(find_approval).collect()
}

/// Returns a finding for each of `approvals` that the code has changed since, keyed by its node. The nodes that are not in
/// `verdict` are not checked.
pub(crate) fn check_code_approvals(
    context: &GateContext<'_>,
    verdict: &Verdict,
    approvals: Vec<CodeApproval>,
) -> Result<HashMap<NodeId, Finding>> {
    let mut findings = HashMap::new();
    for CodeApproval { node_id, code_digests, mut stale_finding } in approvals {
        if !verdict.nodes.iter().any(|node| node.id == node_id) {
            continue;
        }
        let changed_files = context.changeset.list_code_changed_since(&code_digests, context.code_files())?;
        if !changed_files.is_empty() {
            stale_finding.message =
                format!("approval is stale: the code changed since, in {}", join_truncated(changed_files, 10));
            findings.insert(node_id, stale_finding);
        }
    }
    Ok(findings)
}
