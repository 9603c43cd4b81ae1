//! Prevents planning, starting or merging work while a human's rejection of the spec is in effect.

use super::Mission;
use crate::base::diagnostic::{Error, Finding, Result, Rule};
use crate::base::vfs::FileTree;
use crate::model::approvals::STATE_FILES;
use crate::model::event_log::{DecisionKind, EventLog};
use crate::model::graph::Graph;
use crate::model::item::Item;

impl Mission {
    /// Returns the rejections in effect for the item in `tree`. An unreadable log or state file is an error, because it
    /// may contain one.
    pub fn find_active_item_rejections(&self, graph: &Graph, tree: &FileTree) -> Result<Vec<Finding>> {
        let item = Item::new(tree, self.directory.clone());
        let log = EventLog::read(&item);
        let has_rejection =
            log.decisions.iter().any(|entry| entry.decision.statement.outcome == DecisionKind::ChangesRequested);
        if !has_rejection && !log.is_corrupt() && !STATE_FILES.iter().any(|file| item.contains_path(file)) {
            return Ok(Vec::new());
        }
        let verdict = self.load_evaluator(graph, tree)?.evaluate_as_committed(&item, &log);
        if verdict.findings.iter().any(|finding| matches!(finding.rule, Rule::LogUnreadable | Rule::ProcessUnknown)) {
            let message = format!("the decisions on {} cannot be read", self.slug());
            return Err(Error::new(message, "repair that file, then run this again").with_findings(verdict.findings));
        }
        let findings = verdict.nodes.into_iter().flat_map(|node| node.findings);
        Ok(findings.filter(|finding| finding.rule == Rule::ChangesRequested).collect())
    }

    pub fn ensure_not_rejected(&self, graph: &Graph) -> Result<()> {
        if !graph.has_human_node() {
            return Ok(());
        }
        let find_active_item_rejections = self.find_active_item_rejections(graph, &FileTree::from_disk(&self.root))?;
        if find_active_item_rejections.is_empty() {
            return Ok(());
        }
        let message = format!("a human reviewer has rejected {}, so no work on it can begin", self.slug());
        Err(Error::policy_violation(message, "revise what was rejected, or have them approve it")
            .with_findings(find_active_item_rejections))
    }
}
