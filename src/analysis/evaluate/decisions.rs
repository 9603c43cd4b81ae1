//! Applies the decisions in the event log to a node's verdict.

use super::{Evaluator, NodeStatus, NodeVerdict};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::text::{join_truncated, quote_shell_argument, truncate_for_message};
use crate::model::approvals::{NodeDecisions, RunnerState};
use crate::model::event_log::{DecisionEntry, DecisionKind, EventLog};
use crate::model::graph::{Actor, Node};
use crate::model::item::Item;

impl Evaluator<'_> {
    pub(super) fn apply_decisions(
        &self,
        item: &Item<'_>,
        log: &EventLog,
        state: Option<&RunnerState>,
        node_index: usize,
        verdict: &mut NodeVerdict,
    ) {
        let node = &self.graph.nodes[node_index];
        let is_human = node.actor == Actor::Human;
        if log.is_corrupt() {
            // The unreadable event may be a rejection.
            if is_human {
                verdict.add_findings(log.findings.iter().filter(|finding| finding.is_blocking()).cloned());
            }
            return;
        }
        let NodeDecisions { effective, ignored } = self.approvals.find_node_decisions(item, log, node_index);
        let mut decision_findings = Vec::new();
        verdict.is_started = is_human && effective.is_some();
        match effective {
            Some((entry, author)) => {
                let changed_files = self.approvals.list_changed_files(item, node_index, &entry.decision.statement);
                if changed_files.is_empty() {
                    apply_effective_decision(
                        verdict,
                        log,
                        entry,
                        &truncate_for_message(&author),
                        self.approvals.requires_signatures(),
                    );
                } else {
                    decision_findings.push(create_stale_decision_finding(item, node, log, entry, &changed_files));
                }
            }
            None if self.try_decide_from_runner_state(state, node, verdict) => {}
            None if is_human && is_decision_optional(item, node) && verdict.status().is_passing() => {
                // An unchecked node keeps its status, because a skip would hide the check that was not run.
                if verdict.status() == NodeStatus::Pass {
                    verdict.skip_retaining(|_| true);
                }
            }
            None if is_human => {
                let message = format!("waiting for a human to approve {}", node.id);
                decision_findings.push(
                    Finding::new(Rule::ApprovalMissing, &item.directory, message)
                        .help(format_approval_help(item, node)),
                );
            }
            None => {}
        }
        let needs_approval = is_human && !decision_findings.is_empty() && verdict.status() != NodeStatus::Skip;
        if needs_approval || !verdict.status().is_passing() {
            decision_findings
                .extend(ignored.map(|(entry, reason)| create_ignored_decision_finding(log, entry, &reason)));
            verdict.add_findings(decision_findings);
        }
    }
}

fn is_decision_optional(item: &Item<'_>, node: &Node) -> bool {
    node.optional || node.when_present.as_ref().is_some_and(|name| !item.resolve_artifact(name).is_present)
}

pub(crate) fn format_approval_help(item: &Item<'_>, node: &Node) -> String {
    format!(
        "a human reviews the artifacts, then runs `the-loop approve {} {}`",
        quote_shell_argument(item.id()),
        node.id
    )
}

fn create_stale_decision_finding(
    item: &Item<'_>,
    node: &Node,
    log: &EventLog,
    entry: &DecisionEntry,
    changed_files: &[String],
) -> Finding {
    let message =
        format!("{} is stale: {} changed since", entry.decision.statement.outcome, join_truncated(changed_files, 10));
    match node.actor {
        Actor::Human => {
            log.create_decision_finding(entry, Rule::ApprovalStale, message).help(format_approval_help(item, node))
        }
        Actor::Agent => log
            .create_decision_finding(entry, Rule::SkipStale, message)
            .help("fix the findings, or have a human skip the node again"),
    }
}

fn create_ignored_decision_finding(log: &EventLog, entry: &DecisionEntry, reason: &str) -> Finding {
    let message = format!("this {} does not count: {reason}", entry.decision.statement.outcome);
    let help =
        "decisions are recorded with `the-loop approve` or `the-loop skip`, with a listed key if there is a list";
    log.create_decision_finding(entry, Rule::DecisionIgnored, message).help(help)
}

/// Updates `verdict` with the effective decision in `entry`.
fn apply_effective_decision(
    verdict: &mut NodeVerdict,
    log: &EventLog,
    entry: &DecisionEntry,
    author: &str,
    is_signed: bool,
) {
    let reason = truncate_for_message(entry.decision.statement.reason.as_deref().unwrap_or("no reason given"));
    match entry.decision.statement.outcome {
        DecisionKind::Approved => {
            verdict.decision_summary =
                Some(format!("approved by {author}{}", if is_signed { "" } else { ", unsigned" }));
            verdict.is_unsigned = !is_signed;
        }
        DecisionKind::Skipped => {
            verdict.skip();
            verdict.decision_summary = Some(format!("skipped by {author}: {reason}"));
        }
        DecisionKind::ChangesRequested => {
            let full_reason = entry.decision.statement.reason.as_deref().unwrap_or(&reason);
            let finding = log.create_decision_finding(
                entry,
                Rule::ChangesRequested,
                format!("changes requested by {author}: {full_reason}"),
            );
            verdict.add_findings([finding.help("revise the artifacts; the node then waits for a new decision")]);
        }
    }
}
