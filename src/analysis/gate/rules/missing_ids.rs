//! Applies `requirement-id-missing` to the statements that a changeset completes, adds or rewords.

use std::collections::HashSet;

use crate::analysis::gate::changeset::{ItemComparison, ItemSnapshot, LayoutContext};
use crate::analysis::traceability::findings::is_before_implementation;
use crate::base::diagnostic::Finding;

pub(crate) fn check_missing_ids(layout: &LayoutContext<'_>, item: &ItemComparison<'_>) -> Vec<Finding> {
    let (base, head) = (item.base.as_ref(), &item.head);
    if !layout.policy.require_tests
        || !layout.policy.should_read_tests()
        || is_before_implementation(layout.evaluator.graph, layout.last_node_index)
    {
        return Vec::new();
    }
    let check_snapshot = |snapshot: &ItemSnapshot<'_>| {
        layout.evaluator.check_missing_ids(
            &snapshot.item,
            &layout.evaluator.trace_item(&snapshot.item, snapshot.verdict.board.as_ref()),
        )
    };
    let mut findings = check_snapshot(head);
    if let Some(base) = base.filter(|_| !findings.is_empty()) {
        let base_statements: HashSet<_> = check_snapshot(base).into_iter().map(|finding| finding.subject).collect();
        findings.retain(|finding| !base_statements.contains(&finding.subject));
    }
    findings
}
