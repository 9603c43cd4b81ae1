//! The result of evaluating one work item, node by node.

use super::node_verdict::{NodeStatus, NodeVerdict};
use crate::base::diagnostic::Finding;
use crate::base::util::path::RepoPath;
use crate::model::board::Board;
use crate::model::graph::{Graph, NodeId};

#[derive(Debug)]
pub struct Verdict {
    /// The name of the graph that the item was evaluated against.
    pub graph: String,
    pub directory: RepoPath,
    /// Whether the item is displayed by its path, because another item could have the same directory name.
    pub is_shown_by_path: bool,
    /// The findings about the whole item, such as a corrupt log. They are reported whichever nodes are selected.
    pub findings: Vec<Finding>,
    pub nodes: Vec<NodeVerdict>,
    pub board: Option<Board>,
    /// The reason that the settings ignore the item. An ignored item has no nodes, and is neither met nor a failure.
    pub ignore_reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum FailOn {
    /// Any node that does not pass
    Unmet,
    /// A finding at a reached node; waiting for a human is not a failure
    Block,
}

impl FailOn {
    /// Whether `node` makes `check` exit 1.
    pub fn is_node_failure(self, node: &NodeVerdict, is_reached: bool) -> bool {
        match node.status() {
            NodeStatus::Block | NodeStatus::Wait if !is_reached => false,
            NodeStatus::Wait => self == Self::Unmet,
            _ => node.findings.iter().any(Finding::is_blocking),
        }
    }
}

impl Verdict {
    /// Returns a verdict with no nodes, as for a deleted item.
    pub fn empty(graph: &Graph, directory: RepoPath) -> Self {
        let graph = graph.name.clone();
        Self {
            graph,
            directory,
            is_shown_by_path: false,
            findings: Vec::new(),
            nodes: Vec::new(),
            board: None,
            ignore_reason: None,
        }
    }

    pub fn new_ignored(graph: &Graph, directory: RepoPath, reason: &str) -> Self {
        Self { ignore_reason: Some(reason.to_owned()), ..Self::empty(graph, directory) }
    }

    pub fn clone_without_board(&self) -> Self {
        Self {
            graph: self.graph.clone(),
            directory: self.directory.clone(),
            is_shown_by_path: self.is_shown_by_path,
            findings: self.findings.clone(),
            nodes: self.nodes.clone(),
            board: None,
            ignore_reason: self.ignore_reason.clone(),
        }
    }

    pub fn id(&self) -> &str {
        if self.is_shown_by_path { self.directory.as_str() } else { self.directory.name() }
    }

    /// Returns the first node that does not pass, or `None` if all pass.
    pub fn first_unmet_node(&self) -> Option<&NodeVerdict> {
        self.nodes.iter().find(|node| !node.status().is_passing())
    }

    pub fn is_met(&self) -> bool {
        self.ignore_reason.is_none()
            && self.first_unmet_node().is_none()
            && !self.findings.iter().any(Finding::is_blocking)
    }

    /// Whether this verdict makes `check` exit 1.
    pub fn is_failure(&self, fail_on: FailOn) -> bool {
        self.findings.iter().any(Finding::is_blocking)
            || self.iter_nodes_with_reached_flag().any(|(node, is_reached)| fail_on.is_node_failure(node, is_reached))
    }

    /// Returns the blocking findings of the whole item and of the reached nodes.
    pub fn iter_reached_failures(&self) -> impl Iterator<Item = &Finding> {
        let node_findings = self
            .iter_nodes_with_reached_flag()
            .filter(|(_, is_reached)| *is_reached)
            .flat_map(|(node, _)| &node.findings);
        self.findings.iter().chain(node_findings).filter(|finding| finding.is_blocking())
    }

    pub fn unsigned_approvals(&self) -> impl Iterator<Item = &NodeId> {
        self.nodes.iter().filter(|node| node.is_unsigned).map(|node| &node.id)
    }

    /// Returns the findings about the whole item, followed by those of each node.
    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().chain(self.nodes.iter().flat_map(|node| &node.findings))
    }

    /// Returns each node and whether it is reached: started, or not after the first unmet node.
    pub fn iter_nodes_with_reached_flag(&self) -> impl Iterator<Item = (&NodeVerdict, bool)> {
        let first_unmet_index = self.nodes.iter().position(|node| !node.status().is_passing());
        self.nodes.iter().enumerate().map(move |(node_index, node)| {
            (node, node.is_started || first_unmet_index.is_none_or(|first_unmet_index| node_index <= first_unmet_index))
        })
    }

    /// Removes the nodes after `last_node_index` and, with `only_started`, the nodes that are not started.
    pub fn filter_nodes(mut self, last_node_index: Option<usize>, only_started: bool) -> Self {
        if let Some(last_index) = last_node_index {
            self.nodes.truncate(last_index + 1);
        }
        self.nodes.retain(|node| node.is_started || !only_started);
        self
    }
}
