//! Applies a runner's state file to a node's verdict.

use super::{Evaluator, NodeVerdict};
use crate::base::diagnostic::{Finding, Rule};
use crate::model::approvals::RunnerState;
use crate::model::event_log::DecisionKind;
use crate::model::graph::{Actor, Node};
use crate::model::item::Item;

impl Evaluator<'_> {
    /// Reads the state file of `item`. A graph with a skippable node accepts any state file. For other graphs, returns
    /// `None` unless the file names the graph.
    pub fn read_runner_state(&self, item: &Item<'_>) -> Result<Option<RunnerState>, Box<Finding>> {
        if self.graph.nodes.iter().any(|node| node.skippable) {
            return RunnerState::read(item);
        }
        let state = match RunnerState::read(item) {
            // The unreadable file may name this graph and contain a rejection.
            Err(error) if self.graph.has_human_node() => return Err(error),
            state => state.ok().flatten(),
        };
        Ok(state.filter(|state| state.loop_name() == Some(&self.graph.name)))
    }

    /// Applies `state` to a node that has no decision in the event log. Returns whether `state` decides the node.
    pub(super) fn try_decide_from_runner_state(
        &self,
        state: Option<&RunnerState>,
        node: &Node,
        verdict: &mut NodeVerdict,
    ) -> bool {
        if node.opt_in.is_some() && !state.is_some_and(|state| state.is_opted_in(node)) {
            verdict.skip();
            return true;
        }
        let Some(state) = state else { return false };
        let decision = match node.actor {
            _ if state.is_skipped(node) => Some(DecisionKind::Skipped),
            Actor::Human => state.get_decision(node),
            Actor::Agent => None,
        };
        let Some(decision) = decision else { return false };
        let file_name = state.source.path().as_repo_path().map_or("", |file_name| file_name.name());
        let create_finding = |rule, message| state.create_finding_at_key(rule, node.id.as_str(), message);
        if self.approvals.requires_signatures() {
            let help = "record it with `the-loop approve` or `the-loop skip`, with a listed key";
            let ignored_finding =
                create_finding(Rule::DecisionIgnored, format!("this {decision} does not count: it is not signed"));
            verdict.add_findings(
                (node.actor == Actor::Human || !verdict.status().is_passing()).then(|| ignored_finding.help(help)),
            );
            return false;
        }
        match decision {
            DecisionKind::Approved => {
                verdict.decision_summary = Some(format!("approved in {file_name}, unsigned"));
                verdict.is_unsigned = true;
            }
            DecisionKind::Skipped => {
                verdict.skip();
                verdict.decision_summary = Some(format!("skipped in {file_name}, unsigned"));
            }
            DecisionKind::ChangesRequested => {
                verdict.is_started = true;
                let rejection =
                    create_finding(Rule::ChangesRequested, format!("changes were requested at {}", node.id));
                verdict.add_findings([rejection.help("revise the artifacts, and have the runner ask again")]);
            }
        }
        true
    }
}
