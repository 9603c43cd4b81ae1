//! Runs every hook of every node, so that one run reports all findings.

use std::collections::HashSet;

use super::started::{self, NodeActivity};
use super::{Evaluator, NodeStatus, NodeVerdict, TaskCounts, Verdict};
use crate::base::diagnostic::{Finding, Rule};
use crate::model::board::{Board, TASK_LIST_FILE};
use crate::model::event_log::{EventLog, Lane};
use crate::model::graph::{Actor, ExitHook, Node, WaiverCondition};
use crate::model::hooks::HookInput;
use crate::model::item::{ArtifactName, Item, ResolvedArtifacts};

/// A node's artifacts, each resolved once however many hooks read it.
struct NodeArtifacts<'graph> {
    resolved: Vec<(&'graph ArtifactName, ResolvedArtifacts)>,
    /// The artifacts that are absent because an earlier node was declared skipped.
    skipped_artifacts: Vec<&'graph ArtifactName>,
}

impl Evaluator<'_> {
    /// Evaluates `item` at every node. `log` is the one in the item's directory. `board` is `None` for an item with no
    /// work packages.
    pub fn evaluate(&self, item: &Item<'_>, log: &EventLog, board: Option<Board>) -> Verdict {
        let (state, state_error) = match self.read_runner_state(item) {
            Ok(state) => (state, None),
            Err(error) => (None, Some(*error)),
        };
        let (mut nodes, mut activities, mut skipped_artifacts) = (Vec::new(), Vec::new(), Vec::new());
        for (node_index, node) in self.graph.nodes.iter().enumerate() {
            let node_artifacts = NodeArtifacts::resolve(node, item, &skipped_artifacts);
            let mut verdict = self.evaluate_node(item, node, &node_artifacts, board.as_ref());
            activities.push(NodeActivity {
                is_artifact_present: node.produces.iter().map(|name| node_artifacts.is_present(name)).collect(),
                has_checked_task: verdict
                    .task_counts
                    .is_some_and(|task_counts| is_started(task_counts, board.as_ref())),
            });
            self.apply_decisions(item, log, state.as_ref(), node_index, &mut verdict);
            let absent_artifacts: Vec<_> =
                node.produces.iter().filter(|name| !node_artifacts.is_present(name)).collect();
            if node.skippable && verdict.status() == NodeStatus::Skip && verdict.decision_summary.is_some() {
                skipped_artifacts.extend(absent_artifacts);
            }
            nodes.push(verdict);
        }
        started::mark_started_nodes(self.graph, &activities, &mut nodes);
        let mut findings: Vec<_> = log
            .findings
            .iter()
            .filter_map(|error| self.severity_config.resolve_severity(error.clone(), None))
            .collect();
        findings.extend(state_error);
        if let Some(error) = item.check_readable() {
            findings = vec![error];
            for node in &mut nodes {
                node.findings.clear();
                node.add_findings(findings.clone());
            }
        }
        Verdict { findings, nodes, board, ..Verdict::empty(self.graph, item.directory.clone()) }
    }

    /// Evaluates `item` using only the files in its directory, as they would be after a merge.
    pub fn evaluate_as_committed(&self, item: &Item<'_>, log: &EventLog) -> Verdict {
        self.evaluate(item, log, Board::from_item_log(item, log))
    }

    fn evaluate_node(
        &self,
        item: &Item<'_>,
        node: &Node,
        node_artifacts: &NodeArtifacts<'_>,
        board: Option<&Board>,
    ) -> NodeVerdict {
        let (mut findings, task_counts) = self.run_hooks(item, node, node_artifacts, board);
        let may_be_absent = |findings: &mut Vec<Finding>| match &node.optional_if {
            Some(optional_if) if !node.optional => evaluate_waiver_and_add_help(optional_if, item, findings),
            _ => node.optional,
        };
        let is_skipped = node.actor == Actor::Agent
            && ((node_artifacts.are_all_absent() && may_be_absent(&mut findings)) || node_artifacts.are_all_skipped());
        let mut verdict = NodeVerdict::new(node.id.clone(), Finding::deduplicate(findings), task_counts);
        if is_skipped {
            // Existing packages must be finished even if the node is optional, and task waivers must be valid.
            let board_findings = board.map(Board::collect_findings).unwrap_or_default();
            let board_rules: HashSet<_> = board_findings.iter().map(|finding| finding.rule).collect();
            verdict.skip_retaining(|finding| {
                finding.is_blocking()
                    && (matches!(finding.rule, Rule::TasksOpen | Rule::WaiverInvalid)
                        || board_rules.contains(&finding.rule))
            });
        }
        verdict
    }

    /// Returns the findings of `node`, and its task counts if one of its hooks counts tasks.
    fn run_hooks(
        &self,
        item: &Item<'_>,
        node: &Node,
        node_artifacts: &NodeArtifacts<'_>,
        board: Option<&Board>,
    ) -> (Vec<Finding>, Option<TaskCounts>) {
        // Failure to load an artifact that the node produces is an error, regardless of the severity of its hooks.
        let mut findings: Vec<_> = node.produces.iter().flat_map(|name| node_artifacts.get_errors(name)).collect();
        let mut task_counts = None;
        let should_run = |exit_hook: &&ExitHook| {
            exit_hook
                .description
                .required_skipped_artifact
                .as_ref()
                .is_none_or(|name| node_artifacts.skipped_artifacts.contains(&name))
        };
        for exit_hook in node.exit_hooks.iter().filter(should_run) {
            let (mut artifacts, mut hook_findings) = (Vec::new(), Vec::new());
            for name in node.select_hook_artifacts(exit_hook) {
                artifacts.extend(node_artifacts.get(name).into_iter().flat_map(|resolved| resolved.artifacts.clone()));
                if !node.produces.contains(name) {
                    hook_findings.extend(node_artifacts.get_errors(name));
                }
            }
            let input = HookInput {
                artifacts: &artifacts,
                item,
                boilerplate: &self.boilerplate,
                project: &self.project,
                // Lanes replace the checkboxes of the task list only. A checklist in another file is still counted.
                board: board
                    .filter(|_| !exit_hook.description.counts_checkboxes() || self.counts_task_list(node, exit_hook)),
            };
            hook_findings.extend(exit_hook.hook.check(&input));
            hook_findings.extend(find_unchecked_boxes_outside_board(exit_hook, &input));
            findings.extend(
                hook_findings
                    .into_iter()
                    .filter_map(|finding| self.severity_config.resolve_severity(finding, exit_hook.severity)),
            );
            // The first hook that counts tasks is the graph's. Hooks from the settings come after it.
            task_counts =
                task_counts.or_else(|| Some(exit_hook.description.task_counter.as_ref()?.count_tasks(&input)));
        }
        // Lanes replace the task list under every graph, so the board is validated even without a `board` hook.
        if let Some(board) = board
            && node.exit_hooks.iter().any(|exit_hook| self.counts_task_list(node, exit_hook))
            && !self.graph.hooks().any(|(_, exit_hook)| exit_hook.kind.name() == "board")
        {
            findings.extend(
                board
                    .collect_findings()
                    .into_iter()
                    .filter_map(|finding| self.severity_config.resolve_severity(finding, None)),
            );
        }
        findings.retain(|finding| !node_artifacts.is_expected_absence(finding));
        (findings, task_counts)
    }

    /// Whether `exit_hook` counts the checkboxes of the task list. That is `tasks.md`, or in a graph that does not
    /// count that file, the artifact of the first hook that counts tasks.
    fn counts_task_list(&self, node: &Node, exit_hook: &ExitHook) -> bool {
        let reads_task_file = |node: &Node, exit_hook: &ExitHook| {
            node.select_hook_artifacts(exit_hook).iter().any(|name| name.matches_path(TASK_LIST_FILE))
        };
        let task_counting_hooks = self.graph.hooks().filter(|(_, exit_hook)| exit_hook.counts_tasks());
        let find_task_list_hook =
            || task_counting_hooks.min_by_key(|(node, exit_hook)| !reads_task_file(node, exit_hook));
        exit_hook.description.counts_checkboxes()
            && (reads_task_file(node, exit_hook)
                || find_task_list_hook().is_none_or(|(_, first_hook)| std::ptr::eq(first_hook, exit_hook)))
    }
}

impl<'graph> NodeArtifacts<'graph> {
    fn resolve(node: &'graph Node, item: &Item<'_>, skipped_artifacts: &[&'graph ArtifactName]) -> Self {
        let resolved = node.artifact_names().into_iter().map(|name| (name, item.resolve_artifact(name))).collect();
        Self { resolved, skipped_artifacts: skipped_artifacts.to_vec() }
    }

    fn get(&self, name: &ArtifactName) -> Option<&ResolvedArtifacts> {
        self.resolved.iter().find(|(resolved_name, _)| *resolved_name == name).map(|(_, resolved)| resolved)
    }

    fn get_errors(&self, name: &ArtifactName) -> Vec<Finding> {
        self.get(name).map(|resolved| resolved.errors.clone()).unwrap_or_default()
    }

    fn is_present(&self, name: &ArtifactName) -> bool {
        self.get(name).is_some_and(|resolved| resolved.is_present)
    }

    fn is_expected_absence(&self, finding: &Finding) -> bool {
        finding.rule == Rule::ArtifactMissing
            && self.skipped_artifacts.iter().any(|name| name.to_string() == finding.subject)
    }

    fn are_all_skipped(&self) -> bool {
        !self.resolved.is_empty() && self.resolved.iter().all(|(name, _)| self.skipped_artifacts.contains(name))
    }

    /// False for a node that has no artifacts.
    fn are_all_absent(&self) -> bool {
        !self.resolved.is_empty() && self.resolved.iter().all(|(_, resolved)| !resolved.is_present)
    }
}

/// Returns the findings for unchecked checkboxes in the other artifacts of a hook that counts `tasks.md` by the board's
/// lanes.
fn find_unchecked_boxes_outside_board(exit_hook: &ExitHook, input: &HookInput<'_>) -> Vec<Finding> {
    if input.board.is_none() || !exit_hook.description.counts_checkboxes() {
        return Vec::new();
    }
    let (task_lists, checklists): (Vec<_>, Vec<_>) =
        input.artifacts.iter().cloned().partition(|artifact| artifact.relative_path == TASK_LIST_FILE);
    if task_lists.is_empty() || checklists.is_empty() {
        return Vec::new();
    }
    let mut findings = exit_hook.hook.check(&HookInput { artifacts: &checklists, board: None, ..*input });
    findings.retain(|finding| finding.rule == Rule::TasksOpen);
    findings
}

/// Whether a task is done, or a package has left `planned`.
fn is_started(task_counts: TaskCounts, board: Option<&Board>) -> bool {
    task_counts.done + task_counts.waived > 0
        || board.is_some_and(|board| board.filter_by_lane(|lane| lane != Lane::Planned).next().is_some())
}

/// Whether the item's file satisfies `optional_if`. If that file is unreadable, returns false and adds the error to
/// `findings`.
fn evaluate_waiver_and_add_help(optional_if: &WaiverCondition, item: &Item<'_>, findings: &mut Vec<Finding>) -> bool {
    if let (Some(missing_finding), Some(hint)) = (findings.first_mut(), optional_if.format_help()) {
        missing_finding.help = format!("{}; {hint}", missing_finding.help);
    }
    match optional_if.is_satisfied(item) {
        Ok(waived) => waived,
        Err(error) => {
            findings.push(*error);
            false
        }
    }
}
