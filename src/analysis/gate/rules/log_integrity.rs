//! Checks a changeset for forbidden edits to an item's event log and runner state file.

use std::collections::HashSet;

use crate::analysis::evaluate::severity;
use crate::analysis::gate::changeset::{ItemComparison, ItemSnapshot, LayoutContext};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::text::truncate_for_message;
use crate::model::approvals::RunnerState;
use crate::model::event_log::{Decision, DecisionKind, EventLog};
use crate::model::graph::Node;

pub(crate) fn check_log_edits(layout: &LayoutContext<'_>, item: &ItemComparison<'_>) -> Vec<Finding> {
    let (base, head) = (item.base.as_ref(), &item.head);
    let base_decisions = base.map(|snapshot| collect_decisions(&snapshot.log)).unwrap_or_default();
    let mut findings = Vec::new();
    // Removing an approval or a skip, as a revert does, only makes the gate stricter.
    let lost_rejection_count = base_decisions
        .difference(&collect_decisions(&head.log))
        .filter(|decision| decision.statement.outcome == DecisionKind::ChangesRequested)
        .count();
    if lost_rejection_count > 0 && !head.log.is_corrupt() {
        let message = format!("this change drops or alters {lost_rejection_count} recorded rejection(s)");
        let finding = Finding::new(Rule::LogRewritten, EventLog::get_path(&head.item.directory), message);
        findings.push(
            finding.help("restore those events from the base; a revision or a later decision clears a rejection"),
        );
    }
    // A truncated event makes the log corrupt once another event is appended after it.
    if layout.changeset.has_changes_under(&EventLog::get_path(&head.item.directory)) {
        let truncation_findings = head.log.findings.iter().filter(|finding| finding.rule == Rule::LogTorn);
        findings.extend(truncation_findings.cloned().map(severity::escalate_to_error));
    }
    for entry in head.log.decisions.iter().filter(|_| !layout.policy.allow_skips) {
        let payload = &entry.decision.statement;
        let is_signed_for_item =
            || payload.item == head.item.id() && layout.evaluator.approvals.is_signed(&entry.decision);
        if payload.outcome == DecisionKind::Skipped
            && !base_decisions.contains(&entry.decision)
            && !is_signed_for_item()
        {
            let message = format!(
                "this change skips {}, and no key listed at the base signed that for this item",
                truncate_for_message(&payload.node)
            );
            let help =
                "remove the event and do the work, have a listed signer record the skip, or run with --allow-skips";
            findings.push(head.log.create_decision_finding(entry, Rule::SkipAdded, message).help(help));
        }
    }
    findings
}

/// Reports removed rejections and added skips in the runner's state file. An agent can write that file, so a skip
/// declared there counts as unsigned.
pub(crate) fn check_runner_state_edits(layout: &LayoutContext<'_>, item: &ItemComparison<'_>) -> Vec<Finding> {
    let (base, head) = (item.base.as_ref(), &item.head);
    let read_state = |snapshot: &ItemSnapshot<'_>| layout.evaluator.read_runner_state(&snapshot.item).ok().flatten();
    let (base_state, head_state) = (base.and_then(read_state), read_state(head));
    let state_satisfies = |state: &Option<RunnerState>, predicate: fn(&RunnerState, &Node) -> bool, node| {
        state.as_ref().is_some_and(|state| predicate(state, node))
    };
    let mut findings = Vec::new();
    for node in &layout.evaluator.graph.nodes {
        let was_rejected =
            base_state.as_ref().is_some_and(|state| state.get_decision(node) == Some(DecisionKind::ChangesRequested));
        if was_rejected && !state_satisfies(&head_state, RunnerState::is_decided_or_pending, node) {
            let message = format!("this change drops the rejection at {} from the state file", node.id);
            findings.push(
                Finding::new(Rule::LogRewritten, &head.item.directory, message)
                    .help("restore the rejection; the runner clears it when it requests a new decision"),
            );
        }
    }
    for node in layout.evaluator.graph.nodes.iter().filter(|_| !layout.policy.allow_skips) {
        let is_skip_added = state_satisfies(&head_state, RunnerState::is_skipped, node)
            && !state_satisfies(&base_state, RunnerState::is_skipped, node);
        let is_opt_in_removed = state_satisfies(&base_state, RunnerState::is_opted_in, node)
            && !state_satisfies(&head_state, RunnerState::is_opted_in, node);
        let is_absent = |name| !head.item.resolve_artifact(name).is_present;
        let would_be_skipped = (node.optional && node.produces.iter().all(is_absent))
            || node.when_present.as_ref().is_some_and(is_absent)
            || (node.opt_in.is_some()
                && !is_opt_in_removed
                && !state_satisfies(&head_state, RunnerState::is_opted_in, node));
        if (is_skip_added || is_opt_in_removed) && !would_be_skipped {
            let message = format!("this change skips {} in the state file, which nobody signed", node.id);
            let finding = match &head_state {
                Some(state) => state.create_finding_at_key(Rule::SkipAdded, node.id.as_str(), message),
                None => Finding::new(Rule::SkipAdded, &head.item.directory, message),
            };
            findings
                .push(finding.help("do the work; or if your team trusts that file, set `gate: {allowSkips: true}`"));
        }
    }
    findings
}

fn collect_decisions(log: &EventLog) -> HashSet<&Decision> {
    log.decisions.iter().map(|entry| &entry.decision).collect()
}
