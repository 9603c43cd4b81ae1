//! Reports spec regressions: requirements and tasks that a changeset removes, weakens or waives.

mod delta_exemptions;

use std::collections::{HashMap, HashSet};

use self::delta_exemptions::collect_delta_changes;
use crate::analysis::evaluate::{SpecDiff, severity};
use crate::analysis::gate::changeset::{GateContext, ItemSnapshot, ItemStatus, LayoutContext};
use crate::analysis::gate::result::ItemResult;
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::path::RepoPath;
use crate::base::util::text::{quote_shell_argument, truncate_for_message};
use crate::model::graph::{Actor, Node};
use crate::model::spec::diff::{
    ChangeKind, SpecChange, SpecEntryKind, Weakening, compute_fingerprint, split_sentences,
};

/// A regression finding that is reported only once the whole changeset is evaluated, because it depends on whether the
/// changeset contains code and on which text moved between items.
#[derive(Debug)]
pub(crate) struct RegressionCandidate {
    finding: Finding,
    /// The index of the change in the item's `SpecDiff`.
    change_index: usize,
    /// Whether a human had approved the removed or weakened text.
    was_approved: bool,
    /// The removed requirement, or a criterion that is removed with it, is mandatory.
    removes_mandatory_text: bool,
}

/// The criteria that are removed together with their requirement.
#[derive(Clone, Copy, Default)]
struct RemovedCriteria {
    count: usize,
    has_mandatory: bool,
}

/// Whether a valid approval covers one file, at the base and at the head.
#[derive(Clone, Copy)]
struct FileApprovalState<'a> {
    is_approved_at_base: bool,
    is_approved_at_head: bool,
    /// The first human node that covers the file.
    approval_node: Option<&'a Node>,
}

/// The fingerprints of the entries and sentences that a changeset adds to any item.
#[derive(Default)]
pub(crate) struct AddedTextHashes {
    entries: HashSet<(SpecEntryKind, u64)>,
    sentences: HashSet<u64>,
}

impl AddedTextHashes {
    pub(crate) fn from_diffs<'a>(diffs: impl Iterator<Item = &'a SpecDiff>) -> Self {
        let mut added_text = Self::default();
        for change in diffs.flat_map(|diff| &diff.changes).filter(|change| !change.is_removal()) {
            if change.kind == ChangeKind::Added && !change.entry.text.is_empty() {
                added_text.entries.insert((change.entry_kind, compute_fingerprint(&change.entry.text)));
            }
            if change.entry_kind == SpecEntryKind::Requirement {
                let old_text = change.old_entry.as_ref().map_or("", |old_entry| &old_entry.text);
                let old_sentences: HashSet<_> = split_sentences(old_text).map(compute_fingerprint).collect();
                let sentences = split_sentences(&change.entry.text).map(compute_fingerprint);
                added_text.sentences.extend(sentences.filter(|sentence| !old_sentences.contains(sentence)));
            }
        }
        added_text
    }

    /// Returns whether the requirement that `change` removes is merged into other requirements.
    fn has_all_sentences(&self, change: &SpecChange) -> bool {
        change.entry.is_mandatory
            && change.entry_kind == SpecEntryKind::Requirement
            && split_sentences(&change.entry.text)
                .all(|sentence| self.sentences.contains(&compute_fingerprint(sentence)))
    }

    fn contains_removed_text(&self, change: &SpecChange) -> bool {
        match &change.weakening {
            Some(Weakening::Deletion { text, .. }) => self.sentences.contains(&compute_fingerprint(text)),
            _ if !change.is_removal() => false,
            _ => {
                self.entries.contains(&(change.entry_kind, compute_fingerprint(&change.entry.text)))
                    || self.has_all_sentences(change)
            }
        }
    }
}

/// Returns each regression in `diff` that no approval at the head covers. Criteria that are removed with their
/// requirement share its finding.
pub(crate) fn find_candidates(
    layout: &LayoutContext<'_>,
    diff: &SpecDiff,
    base: Option<&ItemSnapshot<'_>>,
    head: Option<&ItemSnapshot<'_>>,
) -> Vec<RegressionCandidate> {
    let removed_changes = || diff.changes.iter().filter(|change| change.kind == ChangeKind::Removed);
    let mut criteria_by_requirement: HashMap<_, RemovedCriteria> = removed_changes()
        .filter_map(|change| Some(((&change.entry.path, change.entry.id.as_ref()?), RemovedCriteria::default())))
        .collect();
    let mut approval_states = HashMap::new();
    let mut regressing_changes = Vec::new();
    for (index, change) in diff.changes.iter().enumerate().filter(|(_, change)| is_regression(layout, change)) {
        let parent_id = change.entry.parent_id.as_ref().filter(|_| change.kind == ChangeKind::Removed);
        match parent_id.and_then(|parent_id| criteria_by_requirement.get_mut(&(&change.entry.path, parent_id))) {
            Some(removed_criteria) => {
                removed_criteria.count += 1;
                removed_criteria.has_mandatory |= change.entry.is_mandatory;
            }
            None => regressing_changes.push((index, change)),
        }
    }
    let create_regression = |(index, change): (usize, &SpecChange)| {
        let path = &change.entry.path;
        let approval_state =
            *approval_states.entry(path.clone()).or_insert_with(|| get_approval_state(layout, path, base, head));
        let removed_criteria = change.entry.id.as_ref().and_then(|id| criteria_by_requirement.get(&(path, id)));
        let removed_criteria = removed_criteria.copied().unwrap_or_default();
        let finding = create_regression_finding(change, removed_criteria.count);
        let removes_mandatory_text =
            finding.rule == Rule::RequirementRemoved && (change.entry.is_mandatory || removed_criteria.has_mandatory);
        let was_approved = approval_state.is_approved_at_base && change.entry_kind == SpecEntryKind::Requirement;
        let help = format_regression_help(
            change,
            head.map(|snapshot| snapshot.item.id()).zip(approval_state.approval_node),
            was_approved,
        );
        (!approval_state.is_approved_at_head).then(|| RegressionCandidate {
            finding: finding.help(help),
            change_index: index,
            was_approved,
            removes_mandatory_text,
        })
    };
    regressing_changes.into_iter().filter_map(create_regression).collect()
}

/// Returns a finding for each of `candidates` that applies to `item`, followed by those for its uncompared files.
pub(crate) fn check_spec_regressions(
    context: &GateContext<'_>,
    layout: &LayoutContext<'_>,
    item: &ItemResult,
    mut candidates: Vec<RegressionCandidate>,
    added_text: &AddedTextHashes,
) -> Vec<Finding> {
    let (policy, has_code) = (context.policy, context.first_code_file.is_some());
    let get_change = |candidate: &RegressionCandidate| &item.diff.changes[candidate.change_index];
    let is_forbidden = |candidate: &RegressionCandidate, forbids_removal: bool| {
        (candidate.finding.rule == Rule::TaskDropped && policy.require_complete)
            || (candidate.removes_mandatory_text && forbids_removal)
    };
    let forbids_removal = policy.require_complete || policy.require_tests;
    candidates.retain(|candidate| {
        (has_code || candidate.was_approved) && !added_text.contains_removed_text(get_change(candidate))
    });
    if layout.evaluator.graph.is_reference && !candidates.is_empty() {
        let deltas = collect_delta_changes(layout, &item.verdict.directory);
        candidates.retain(|candidate| !deltas.covers_change(get_change(candidate)));
    } else if item.status == ItemStatus::Deleted {
        // `item-deleted` covers the other regressions, so that a revert passes.
        candidates.retain(|candidate| is_forbidden(candidate, has_code && forbids_removal));
    }
    let mut findings = Vec::new();
    for candidate in candidates {
        let must_fail = candidate.was_approved || is_forbidden(&candidate, forbids_removal);
        let mut finding = candidate.finding;
        if candidate.was_approved {
            finding.message.insert_str(0, "approved text is removed or weakened: ");
        }
        findings.push(if must_fail { severity::escalate_to_error(finding) } else { finding });
    }
    if item.verdict.ignore_reason.is_none() && item.status != ItemStatus::Deleted {
        let uncompared_findings = item.diff.uncompared_findings.iter().cloned();
        findings.extend(uncompared_findings.map(|finding| if has_code { finding } else { finding.cap_at_warning() }));
    }
    findings
}

fn is_regression(layout: &LayoutContext<'_>, change: &SpecChange) -> bool {
    let nodes = &layout.evaluator.graph.nodes;
    let evaluates_tasks = || {
        nodes
            .iter()
            .take(layout.last_node_index.map_or(nodes.len(), |last_index| last_index + 1))
            .any(Node::counts_checkboxes)
    };
    match (change.entry_kind, change.kind) {
        (SpecEntryKind::Requirement, ChangeKind::Weakened) => true,
        (SpecEntryKind::Requirement, ChangeKind::Removed) => !change.is_from_delta,
        (SpecEntryKind::Task, ChangeKind::Dropped | ChangeKind::Waived) => evaluates_tasks(),
        _ => false,
    }
}

fn get_approval_state<'a>(
    layout: &LayoutContext<'a>,
    path: &RepoPath,
    base: Option<&ItemSnapshot<'_>>,
    head: Option<&ItemSnapshot<'_>>,
) -> FileApprovalState<'a> {
    let graph = layout.evaluator.graph;
    let file = head
        .into_iter()
        .chain(base)
        .find_map(|snapshot| path.strip_prefix(&snapshot.item.directory))
        .unwrap_or_default();
    let is_covering_node = |&index: &usize| {
        graph.nodes[index].actor == Actor::Human
            && graph.list_covered_artifacts(index).iter().any(|name| name.matches_path(file))
    };
    let covering_indexes: Vec<_> = (0..graph.nodes.len()).filter(is_covering_node).collect();
    let is_approved = |snapshot: &ItemSnapshot<'_>| {
        covering_indexes.iter().any(|&index| {
            layout.evaluator.approvals.find_valid_approval(&snapshot.item, &snapshot.log, index).is_some()
        })
    };
    FileApprovalState {
        is_approved_at_base: base.is_some_and(is_approved),
        is_approved_at_head: head.is_some_and(is_approved),
        approval_node: covering_indexes.first().map(|&index| &graph.nodes[index]),
    }
}

fn create_regression_finding(change: &SpecChange, removed_criteria_count: usize) -> Finding {
    let (entry, name) = (&change.entry, change.format_entry_name());
    let (rule, summary) = match (change.kind, &change.weakening) {
        (_, Some(Weakening::Keyword { from, to })) => {
            (Rule::RequirementWeakened, format!("{name} is weakened from {from} to {to}"))
        }
        (_, Some(Weakening::Deletion { text, is_certain })) => {
            let message =
                format!("{name} is weakened, because mandatory text is deleted: {}", truncate_for_message(text));
            let finding =
                Finding::new(Rule::RequirementWeakened, &entry.path, message).with_span(Some(entry.span.clone()));
            let finding = finding.with_subject(format!("{name} {text}"));
            return if *is_certain { finding } else { finding.cap_at_warning() };
        }
        (ChangeKind::Dropped, _) => (Rule::TaskDropped, format!("{name} was removed while still open")),
        (ChangeKind::Waived, _) => (Rule::TaskWaived, "task is waived".to_owned()),
        _ if removed_criteria_count == 0 => (Rule::RequirementRemoved, format!("{name} is removed")),
        _ => (Rule::RequirementRemoved, format!("{name} is removed, with {removed_criteria_count} of its criteria")),
    };
    let task_number = entry.id.as_deref().filter(|_| rule == Rule::TaskWaived).unwrap_or_default();
    let message = format!("{summary}: {}", truncate_for_message(&format!("{task_number} {}", entry.text)));
    let message = message.trim_end_matches([':', ' ']);
    Finding::new(rule, &entry.path, message)
        .with_span(Some(entry.span.clone()))
        .with_subject(format!("{name} {}", entry.text))
}

/// Returns the help text for `change`. Agents read it too, so every option except restoring the text requires a human.
fn format_regression_help(change: &SpecChange, approval_target: Option<(&str, &Node)>, was_approved: bool) -> String {
    let approve_command = approval_target
        .map(|(item_id, node)| format!("run `the-loop approve {} {}`", quote_shell_argument(item_id), node.id));
    let alternative = match (change.kind, approve_command) {
        (ChangeKind::Dropped, _) => "whether to waive it: `- [ ] ~~the task~~ (why)`".to_owned(),
        (ChangeKind::Waived, _) => "whether the task can be omitted".to_owned(),
        (_, Some(approve_command)) if was_approved => format!("to review this and {approve_command}"),
        (_, Some(approve_command)) => format!("to make this a change of its own, or to {approve_command}"),
        (_, None) => "to make this a change of its own, with no code".to_owned(),
    };
    let location_note = if change.is_removal() { "the line number refers to the base commit; " } else { "" };
    format!("{location_note}restore the text, or ask a human {alternative}")
}
