//! Runs the rules for each changed work item, and passes their findings to its baseline.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::baseline::{Baseline, RuleFindings};
use super::changeset::{
    ChangedItem, EvaluationScope, GateContext, ItemPolicy, ItemSnapshot, ItemStatus, LayoutContext,
};
use super::required_nodes::find_required_nodes;
use super::result::ItemResult;
use super::rules::code_approval::{self, CodeApproval};
use super::rules::spec_regressions::{self, AddedTextHashes, RegressionCandidate};
use super::rules::{deletion, log_integrity, missing_ids};
use crate::analysis::discovery::{GraphSelectionError, ItemRef};
use crate::analysis::evaluate::Verdict;
use crate::base::diagnostic::{Finding, Result, Rule};
use crate::base::util::path::RepoPath;
use crate::model::graph::Graph;

/// The evaluation of one item's own files. The rules that depend on the other items run afterwards.
struct ItemEvaluation {
    /// `result.verdict` has only the findings of the graph, with no suppressions.
    result: ItemResult,
    baseline: Baseline,
    edit_findings: Vec<Finding>,
    regression_candidates: Vec<RegressionCandidate>,
    code_approvals: Vec<CodeApproval>,
}

/// Returns the results of the changed items of each layout in `context`.
pub(super) fn evaluate_changed_items(context: &GateContext<'_>) -> Result<Vec<Vec<ItemResult>>> {
    let mut evaluations = context
        .iter_layouts()
        .map(|(layout, changed_items)| evaluate_items(layout, changed_items.iter(), context.first_code_file.as_ref()))
        .collect::<Result<Vec<_>>>()?;
    // If one item has completed tasks and passes in full, the code is attributed to that item. Items with no completed
    // task are then evaluated only up to their started nodes.
    if evaluations.iter().flatten().any(ItemEvaluation::is_plan_only)
        && evaluations.iter().flatten().any(|evaluation| evaluation.can_own_code(context))
    {
        for ((layout, changed_items), evaluations) in context.iter_layouts().zip(&mut evaluations) {
            reevaluate_plan_only_items(layout, changed_items, evaluations)?;
        }
    }
    let added_text =
        AddedTextHashes::from_diffs(evaluations.iter().flatten().map(|evaluation| &evaluation.result.diff));
    let mut results = Vec::new();
    for (layout, evaluations) in context.layouts.iter().zip(evaluations) {
        let layout_results =
            evaluations.into_iter().map(|evaluation| evaluation.into_result(context, layout, &added_text));
        results.push(layout_results.collect::<Result<_>>()?);
    }
    Ok(results)
}

impl ItemEvaluation {
    /// Returns an evaluation of `result` with an empty baseline and no findings from the gate's rules.
    fn new(result: ItemResult) -> Self {
        Self {
            result,
            baseline: Baseline::default(),
            edit_findings: Vec::new(),
            regression_candidates: Vec::new(),
            code_approvals: Vec::new(),
        }
    }

    /// Runs the rules that depend on the whole changeset, and applies the baseline.
    fn into_result(
        self,
        context: &GateContext<'_>,
        layout: &LayoutContext<'_>,
        added_text: &AddedTextHashes,
    ) -> Result<ItemResult> {
        let Self { result, baseline, edit_findings, regression_candidates, code_approvals } = self;
        let rule_findings = RuleFindings {
            edits: edit_findings,
            regressions: spec_regressions::check_spec_regressions(
                context,
                layout,
                &result,
                regression_candidates,
                added_text,
            ),
            stale_approvals: code_approval::check_code_approvals(context, &result.verdict, code_approvals)?,
        };
        Ok(ItemResult { verdict: baseline.apply(context, result.verdict, rule_findings), ..result })
    }

    /// Whether the changeset's code can be attributed to this item: it has completed tasks and passes at every node.
    /// Regressions and stale code approvals are not considered.
    fn can_own_code(&self, context: &GateContext<'_>) -> bool {
        if self.result.scope != EvaluationScope::AllNodes || !self.has_completed_tasks() {
            return false;
        }
        let rule_findings = RuleFindings { edits: self.edit_findings.clone(), ..RuleFindings::default() };
        let verdict = self.baseline.clone().apply(context, self.result.verdict.clone_without_board(), rule_findings);
        !verdict.all_findings().any(Finding::is_blocking)
    }

    /// Whether the item was evaluated at every node although it has no completed task. False for a renamed or rejected
    /// item.
    fn is_plan_only(&self) -> bool {
        self.result.scope == EvaluationScope::AllNodes
            && !self.has_completed_tasks()
            && matches!(self.result.status, ItemStatus::Added | ItemStatus::Modified)
            && !self.result.verdict.all_findings().any(|finding| finding.rule == Rule::ChangesRequested)
    }

    fn has_completed_tasks(&self) -> bool {
        self.result.task_counts.is_some_and(|task_counts| task_counts.done > 0)
    }
}

/// Evaluates each plan-only item again, as if the changeset contained no code.
fn reevaluate_plan_only_items(
    layout: &LayoutContext<'_>,
    changed_items: &[ChangedItem],
    evaluations: &mut [ItemEvaluation],
) -> Result<()> {
    let (plan_only_items, old_evaluations): (Vec<_>, Vec<_>) =
        changed_items.iter().zip(evaluations).filter(|(_, evaluation)| evaluation.is_plan_only()).unzip();
    let new_evaluations = evaluate_items(layout, plan_only_items.into_iter(), None)?;
    for (old_evaluation, new_evaluation) in old_evaluations.into_iter().zip(new_evaluations) {
        *old_evaluation = new_evaluation;
    }
    Ok(())
}

/// Evaluates each of `changed_items` against its own graph, in order. `first_code_file` is `None` if the changeset
/// contains no code.
fn evaluate_items<'a>(
    layout: &LayoutContext<'_>,
    changed_items: impl Iterator<Item = &'a ChangedItem>,
    first_code_file: Option<&RepoPath>,
) -> Result<Vec<ItemEvaluation>> {
    let items_with_graphs: Vec<_> = changed_items.map(|item| (item, layout.select_graph(item))).collect();
    let mut layouts_by_graph = HashMap::new();
    for graph in items_with_graphs.iter().filter_map(|(_, graph)| graph.as_ref().ok()) {
        if graph.name != layout.evaluator.graph.name && !layouts_by_graph.contains_key(&graph.name) {
            layouts_by_graph.insert(
                &graph.name,
                LayoutContext::new(layout.changeset, layout.settings, layout.item_root, graph, layout.policy)?,
            );
        }
    }
    let evaluate = |(item, graph): &(&ChangedItem, Result<Arc<Graph>, GraphSelectionError>)| {
        let mut evaluation = match graph {
            Ok(graph) => evaluate_item(layouts_by_graph.get(&graph.name).unwrap_or(layout), item, first_code_file),
            Err(error) => {
                let verdict = Verdict::empty(layout.evaluator.graph, item.directory.clone());
                let verdict = Verdict { findings: vec![*error.clone()], ..verdict };
                ItemEvaluation::new(ItemResult::new_unevaluated(item.status.clone(), verdict))
            }
        };
        let result = &mut evaluation.result;
        result.verdict.is_shown_by_path = layout.item_root.is_shown_by_path(&item.directory);
        let is_evaluated = item.status != ItemStatus::Deleted && result.verdict.ignore_reason.is_none();
        result.item = graph.as_ref().ok().filter(|_| is_evaluated).map(|graph| ItemRef {
            graph: Arc::clone(graph),
            directory: item.directory.clone(),
            project: layout.item_root.project.clone(),
            is_shown_by_path: result.verdict.is_shown_by_path,
            graph_error: None,
        });
        evaluation
    };
    // Starting threads costs more than evaluating one item.
    Ok(if items_with_graphs.len() > 1 {
        items_with_graphs.par_iter().map(evaluate).collect()
    } else {
        items_with_graphs.iter().map(evaluate).collect()
    })
}

fn evaluate_item(
    layout: &LayoutContext<'_>,
    changed_item: &ChangedItem,
    first_code_file: Option<&RepoPath>,
) -> ItemEvaluation {
    let status = changed_item.status.clone();
    if status == ItemStatus::Deleted
        && let Some(base) = layout.evaluate_base(changed_item)
    {
        return evaluate_deleted_item(layout, &base, first_code_file);
    }
    let item = layout.compare_item(changed_item, first_code_file);
    let mut edit_findings = log_integrity::check_log_edits(layout, &item);
    edit_findings.extend(log_integrity::check_runner_state_edits(layout, &item));
    if let Some(reason) =
        layout.settings.find_ignore_reason(&changed_item.directory).filter(|_| !item.policy.has_progress)
    {
        let verdict = Verdict::new_ignored(layout.evaluator.graph, changed_item.directory.clone(), reason);
        let result = ItemResult { diff: item.diff, ..ItemResult::new_unevaluated(status, verdict) };
        return ItemEvaluation { edit_findings, ..ItemEvaluation::new(result) };
    }
    edit_findings.extend(deletion::check_deleted_waived_artifact(layout, &item));
    edit_findings.extend(missing_ids::check_missing_ids(layout, &item));
    let regression_candidates =
        spec_regressions::find_candidates(layout, &item.diff, item.base.as_ref(), Some(&item.head));
    let code_approvals = code_approval::collect_code_approvals(layout, &item);
    let requirement_impact = layout.compute_requirement_impact(&item.diff, item.decoded_base(), &item.head);
    let base_verdict = item.decoded_base().map(|snapshot| &snapshot.verdict);
    let baseline = Baseline::new(base_verdict, item.policy);
    let required_flags = find_required_nodes(layout, &item);
    let mut verdict = item.head.verdict;
    let task_counts =
        verdict.nodes.iter().filter_map(|node| node.task_counts).find(|task_counts| task_counts.total > 0);
    for (node, is_required) in verdict.nodes.iter_mut().zip(required_flags) {
        node.is_started = is_required;
    }
    let result = ItemResult {
        has_progress: item.policy.has_progress,
        scope: item.policy.scope,
        task_counts,
        diff: item.diff,
        requirement_impact,
        ..ItemResult::new_unevaluated(status, verdict.filter_nodes(layout.last_node_index, true))
    };
    ItemEvaluation { result, baseline, edit_findings, regression_candidates, code_approvals }
}

fn evaluate_deleted_item(
    layout: &LayoutContext<'_>,
    base: &ItemSnapshot<'_>,
    first_code_file: Option<&RepoPath>,
) -> ItemEvaluation {
    let (graph, directory) = (layout.evaluator.graph, &base.item.directory);
    let diff = layout.diff_spec(Some(base), None);
    let regression_candidates = match layout.settings.find_ignore_reason(directory) {
        Some(_) => Vec::new(),
        None => spec_regressions::find_candidates(layout, &diff, Some(base), None),
    };
    let item_policy =
        ItemPolicy { allows_deletion: first_code_file.is_none() || graph.is_reference, ..ItemPolicy::default() };
    let verdict = Verdict::empty(graph, directory.clone());
    ItemEvaluation {
        result: ItemResult { diff, ..ItemResult::new_unevaluated(ItemStatus::Deleted, verdict) },
        baseline: Baseline::new(None, item_policy),
        edit_findings: vec![deletion::check_deleted_item(layout, base, first_code_file)],
        regression_candidates,
        code_approvals: Vec::new(),
    }
}
