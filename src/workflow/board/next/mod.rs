//! `next`: selects the next step, for a graph node or a work package.

mod action;

use std::fmt::Write;
use std::path::PathBuf;

pub(crate) use action::NextAction;
pub use action::select_next_action;
use serde::Serialize;

use crate::analysis::evaluate::{ArtifactScaffold, Evaluator, NodeStatus, NodeVerdict, Verdict};
use crate::base::diagnostic::{Result, Rule};
use crate::base::util::path::RepoPath;
use crate::base::util::text::quote_shell_argument;
use crate::base::vfs::FileTree;
use crate::model::board::{Board, WorkPackage, project};
use crate::model::event_log::{Lane, PackageId};
use crate::model::graph::{Actor, Graph, Node};
use crate::model::item::Item;
use crate::workflow::board::{Mission, PackageAssignment, ReviewPromptHeader, evaluate_with_live_board};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum NextStepKind {
    #[default]
    Step,
    Blocked,
    Terminal,
}

/// The reason that no step is available.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockedReason {
    AwaitingApproval,
    ItemUnreadable,
    ReviewInProgress,
    NoActionableWp,
}

#[derive(Debug, Default)]
pub struct NextStep {
    pub kind: NextStepKind,
    /// `implement`, `review`, `finalize-tasks`, `accept`, or a node's id.
    pub step: Option<String>,
    pub wp_id: Option<PackageId>,
    pub assignee: Option<String>,
    pub workspace: Option<PathBuf>,
    pub prompt_file: Option<PathBuf>,
    pub prompt: String,
    pub reason: Option<BlockedReason>,
    /// Findings that block the step, or the reasons that packages cannot start.
    pub blockers: Vec<String>,
    /// True if the step is a review of the agent's own package.
    pub is_self_review: bool,
    /// True if advancing claims the package.
    claims_package: bool,
}

pub struct NextRequest<'a> {
    pub mission: &'a Mission,
    pub graph: &'a Graph,
    pub agent: Option<&'a str>,
}

impl NextRequest<'_> {
    /// Returns the next step and the board, without writing anything.
    pub fn query_step(&self) -> Result<(NextStep, Board)> {
        let board = self.mission.read_board()?;
        let board = if self.mission.is_finalized(&board) { board.ensure_valid()? } else { board };
        Ok((self.select_step(&board)?, board))
    }

    /// Takes the step that [`query_step`](Self::query_step) returns: claims its package, or writes its prompt.
    pub fn advance_step(&self) -> Result<(NextStep, Board)> {
        let (mut next_step, mut board) = self.query_step()?;
        if next_step.claims_package {
            // Select the step again under the lock, since another agent may have claimed the package.
            let transaction = self.mission.begin_transaction()?;
            next_step = self.select_step(&transaction.board)?;
            if let Some(package) = next_step
                .wp_id
                .as_ref()
                .and_then(|id| transaction.board.get_package(id))
                .filter(|_| next_step.claims_package)
            {
                let PackageAssignment { agent, workspace_path, prompt_file, prompt, .. } = match package.lane() {
                    Lane::ForReview => transaction.start_review(&package.id, self.agent)?,
                    _ => transaction.start_implementation(
                        &package.id,
                        self.agent.or(package.state.get_assignee()),
                        self.graph,
                    )?,
                };
                next_step = NextStep {
                    assignee: Some(agent),
                    workspace: Some(workspace_path),
                    prompt_file: Some(prompt_file),
                    prompt,
                    ..next_step
                };
            }
            board = self.mission.read_board()?;
        }
        if let Some(step) =
            next_step.step.as_ref().filter(|_| next_step.kind == NextStepKind::Step && next_step.wp_id.is_none())
        {
            next_step.prompt_file = Some(self.mission.write_prompt(step, &next_step.prompt)?);
        }
        Ok((next_step, board))
    }

    fn select_step(&self, board: &Board) -> Result<NextStep> {
        let mission = self.mission;
        if !mission.is_finalized(board) {
            return self.with_verdict(|evaluator, item, verdict| {
                self.select_graph_step(evaluator, item, verdict, board, false)
            });
        }
        let build_package_step = |step: &str, package: &WorkPackage, prompt: String| NextStep {
            step: Some(step.to_owned()),
            wp_id: Some(package.id.clone()),
            assignee: package.state.get_assignee().filter(|_| package.lane() != Lane::ForReview).map(str::to_owned),
            workspace: Some(mission.locate_workspace(package).path),
            prompt,
            ..NextStep::default()
        };
        let format_assignee = |package: &WorkPackage| package.state.get_assignee().unwrap_or("someone").to_owned();
        let build_claim_step = |step: &str, package: &WorkPackage| NextStep {
            claims_package: true,
            ..build_package_step(
                step,
                package,
                format!("To take it, run `{}`.\n", mission.format_command("next --result success")),
            )
        };
        Ok(match select_next_action(board, &mission.metadata, self.agent) {
            NextAction::Implement(package) => match self.find_rejected_node_step()? {
                Some(step) => step,
                None => build_claim_step("implement", package),
            },
            NextAction::Review(first_package) => {
                let agent = self.agent.map_or_else(|| mission.git().get_user_identity(), str::to_owned);
                let package = board.select_package_to_review(&agent).unwrap_or(first_package);
                let mut step = NextStep {
                    is_self_review: package.is_implemented_by(&agent),
                    ..build_claim_step("review", package)
                };
                if step.is_self_review {
                    step.prompt += "Only your own work waits for review, so it will be recorded as self-reviewed.\n";
                }
                step
            }
            NextAction::ClaimedByOther(package) => build_package_step(
                "implement",
                package,
                format!(
                    "{} has claimed the package, and no other is available. Wait for them.\n",
                    format_assignee(package)
                ),
            ),
            NextAction::UnderReview(package) => NextStep {
                kind: NextStepKind::Blocked,
                reason: Some(BlockedReason::ReviewInProgress),
                prompt_file: ReviewPromptHeader::find_latest_path(mission, package),
                ..build_package_step(
                    "review",
                    package,
                    format!("{} is reviewing it. Wait for their verdict.\n", format_assignee(package)),
                )
            },
            NextAction::Accept => match self.find_rejected_node_step()? {
                Some(step) => step,
                None => self.with_verdict(|evaluator, item, verdict| {
                    append_unmet_node_reminder(self.select_graph_step(evaluator, item, verdict, board, true), verdict)
                })?,
            },
            NextAction::Finished => self.with_verdict(|_, _, verdict| {
                append_unmet_node_reminder(NextStep { kind: NextStepKind::Terminal, ..NextStep::default() }, verdict)
            })?,
            NextAction::Blocked(blockers) => NextStep {
                kind: NextStepKind::Blocked,
                reason: Some(BlockedReason::NoActionableWp),
                blockers: blockers
                    .into_iter()
                    .chain(board.check_dependencies().iter().map(ToString::to_string))
                    .collect(),
                prompt: "Unblock or cancel those packages with `the-loop move-task`, or correct their dependencies.\n"
                    .into(),
                ..NextStep::default()
            },
        })
    }

    /// Returns the step for a node that a human has rejected, or `None` if there is none. That step takes priority over
    /// work on packages.
    fn find_rejected_node_step(&self) -> Result<Option<NextStep>> {
        if self.mission.find_active_item_rejections(self.graph, &FileTree::from_disk(&self.mission.root))?.is_empty() {
            return Ok(None);
        }
        self.with_verdict(|evaluator, item, verdict| {
            let is_rejected =
                |node: &NodeVerdict| node.findings.iter().any(|finding| finding.rule == Rule::ChangesRequested);
            let (node, verdict) = self.graph.nodes.iter().zip(&verdict.nodes).find(|(_, node)| is_rejected(node))?;
            Some(build_node_step(evaluator, item, node, verdict))
        })
    }

    /// Evaluates the item and returns the result of calling `callback` with its verdict.
    fn with_verdict<T>(&self, callback: impl FnOnce(&Evaluator<'_>, &Item<'_>, &Verdict) -> T) -> Result<T> {
        let tree = FileTree::from_disk(&self.mission.root);
        let (evaluator, item) =
            (self.mission.load_evaluator(self.graph, &tree)?, Item::new(&tree, self.mission.directory.clone()));
        Ok(callback(&evaluator, &item, &evaluate_with_live_board(&evaluator, &item)))
    }

    /// Returns the step for the first unmet node. If `is_accepted`, only agent nodes from the tasks node onward are
    /// considered.
    fn select_graph_step(
        &self,
        evaluator: &Evaluator<'_>,
        item: &Item<'_>,
        verdict: &Verdict,
        board: &Board,
        is_accepted: bool,
    ) -> NextStep {
        if verdict.findings.iter().any(|finding| finding.is_blocking()) {
            let blockers = verdict.findings.iter().map(ToString::to_string).collect();
            return NextStep {
                kind: NextStepKind::Blocked,
                reason: Some(BlockedReason::ItemUnreadable),
                blockers,
                ..NextStep::default()
            };
        }
        let nodes = self
            .graph
            .nodes
            .iter()
            .zip(&verdict.nodes)
            .skip_while(|(node, _)| is_accepted && !node.counts_checkboxes());
        let mut unmet_nodes = nodes
            .filter(|(node, verdict)| !verdict.status().is_passing() && (!is_accepted || node.actor == Actor::Agent));
        let build_command_step = |step: &str, reason: &str, command: &str| NextStep {
            step: Some(step.to_owned()),
            prompt: format!("{reason} Run:\n\n    {}\n", self.mission.format_command(command)),
            ..NextStep::default()
        };
        match unmet_nodes.next() {
            Some((node, _)) if node.counts_checkboxes() && !is_accepted && !board.packages.is_empty() => {
                build_command_step(
                    "finalize-tasks",
                    "The work packages are written, but are not on the board yet.",
                    "finalize-tasks",
                )
            }
            Some((node, verdict)) => build_node_step(evaluator, item, node, verdict),
            None if is_accepted => build_command_step("accept", "Every work package is approved.", "merge"),
            None => NextStep { kind: NextStepKind::Terminal, ..NextStep::default() },
        }
    }
}

/// Appends a reminder to the prompt if `verdict` has another unmet node, since a board can be finished while the spec
/// is not.
fn append_unmet_node_reminder(mut next_step: NextStep, verdict: &Verdict) -> NextStep {
    if let Some(node) = verdict.first_unmet_node().filter(|node| next_step.step.as_deref() != Some(node.id.as_str())) {
        let _ = writeln!(
            next_step.prompt,
            "The item itself is unmet at {}; `the-loop check {}` shows the reason.",
            node.id,
            quote_shell_argument(verdict.id())
        );
    }
    next_step
}

fn build_node_step(evaluator: &Evaluator<'_>, item: &Item<'_>, node: &Node, verdict: &NodeVerdict) -> NextStep {
    let mut prompt = node.description.iter().map(|description| format!("{description}\n\n")).collect::<String>();
    for finding in &verdict.findings {
        let _ = writeln!(prompt, "- {finding}\n  {}", finding.help);
    }
    if node.counts_checkboxes() {
        prompt.extend(evaluator.graph.format_citation_instruction(&item.directory).map(|advice| format!("\n{advice}")));
    }
    if node.ancestors.len() <= 1 && item.tree.get_entry_kind(&RepoPath::root().join(project::BRIEF_PATH)).is_ok() {
        let _ = writeln!(prompt, "\nThe brief is in {}.", project::BRIEF_PATH);
    }
    if let Some(ArtifactScaffold { file, text }) = evaluator.scaffold_missing_artifact(item, node) {
        let _ =
            write!(prompt, "\nStart {} from this template:\n\n````markdown\n{text}````\n", item.directory.join(&file));
    }
    // A rejected human node is not blocked: the agent must address the rejection.
    let reason =
        (node.actor == Actor::Human && verdict.status() == NodeStatus::Wait).then_some(BlockedReason::AwaitingApproval);
    NextStep {
        kind: if reason.is_some() { NextStepKind::Blocked } else { NextStepKind::Step },
        step: Some(node.id.to_string()),
        blockers: verdict.findings.iter().map(ToString::to_string).collect(),
        prompt,
        reason,
        ..NextStep::default()
    }
}
