//! Determines which nodes of a changed work item the gate requires.

use super::changeset::{EvaluationScope, ItemComparison, LayoutContext};
use crate::analysis::evaluate::{NodeStatus, NodeVerdict};
use crate::base::diagnostic::Rule;
use crate::model::graph::{Actor, Node};

/// Returns, for each node of the graph, whether the gate must evaluate it for `item`.
pub(super) fn find_required_nodes(layout: &LayoutContext<'_>, item: &ItemComparison<'_>) -> Vec<bool> {
    let (nodes, verdicts) = (&layout.evaluator.graph.nodes, &item.head.verdict.nodes);
    let mut required_flags: Vec<_> = verdicts.iter().map(|verdict| verdict.is_started).collect();
    for (node_index, node) in nodes.iter().enumerate() {
        // A node that was started at the base stays started, so deleting its artifacts does not bypass it.
        let was_started = item.decoded_base().is_some_and(|base| base.verdict.nodes[node_index].is_started);
        let is_awaiting_human = is_awaiting_human(layout, node, verdicts, &required_flags);
        required_flags[node_index] |= was_started || is_awaiting_human;
    }
    for ((node, verdict), is_required) in nodes.iter().zip(verdicts).zip(&mut required_flags) {
        let is_unfinished = verdict
            .task_counts
            .is_some_and(|task_counts| task_counts.open_count() > 0 || layout.policy.require_complete)
            || verdict.findings.iter().any(|finding| finding.rule == Rule::TasksNone);
        let is_in_scope = item.policy.scope == EvaluationScope::AllNodes && node.actor == Actor::Agent;
        *is_required |= is_in_scope || (item.policy.leaves_layout && is_unfinished);
    }
    required_flags
}

/// Whether `node` is a human node with started predecessors. False if open tasks would make `approve` fail.
fn is_awaiting_human(
    layout: &LayoutContext<'_>,
    node: &Node,
    verdicts: &[NodeVerdict],
    started_flags: &[bool],
) -> bool {
    let has_open_tasks = |&node_index: &usize| {
        verdicts[node_index].findings.iter().any(|finding| finding.rule == Rule::TasksOpen && finding.is_blocking())
    };
    let is_evaluated = |node_index: usize, _: &Node| verdicts[node_index].status() != NodeStatus::Skip;
    node.actor == Actor::Human
        && !node.ancestors.iter().any(has_open_tasks)
        && layout
            .evaluator
            .graph
            .search_ancestors(node, is_evaluated)
            .nearest_matches
            .iter()
            .all(|&node_index| started_flags[node_index])
}
