//! Determines which nodes are started.

use super::{NodeStatus, NodeVerdict};
use crate::model::graph::{Actor, Graph, Node};
use crate::model::item::ArtifactName;

/// The signs of activity in a node's own artifacts.
pub(crate) struct NodeActivity {
    /// Whether each artifact that the node produces exists.
    pub is_artifact_present: Vec<bool>,
    /// Whether a checkbox that the node counts is checked.
    pub has_checked_task: bool,
}

pub(crate) fn mark_started_nodes(graph: &Graph, activities: &[NodeActivity], verdicts: &mut [NodeVerdict]) {
    let mut started = vec![false; graph.nodes.len()];
    let mut validation_nodes = Vec::new();
    for (node_index, (node, activity)) in graph.nodes.iter().zip(activities).enumerate() {
        let is_new = |name| {
            !graph
                .select_nodes(&node.ancestors)
                .flat_map(|ancestor| &ancestor.produces)
                .any(|produced| covers_artifact(produced, name))
        };
        let new_artifact_presence: Vec<bool> = node
            .produces
            .iter()
            .zip(&activity.is_artifact_present)
            .filter(|(name, _)| is_new(name))
            .map(|(_, &is_present)| is_present)
            .collect();
        if activity.has_checked_task || new_artifact_presence.contains(&true) {
            for &started_index in node.ancestors.iter().chain([&node_index]) {
                started[started_index] = true;
            }
        } else if new_artifact_presence.is_empty()
            && !node.counts_checkboxes()
            && node.actor == Actor::Agent
            && !node.exit_hooks.is_empty()
        {
            validation_nodes.push((node_index, node));
        }
    }
    for (node_index, node) in validation_nodes {
        started[node_index] |= is_validation_required(graph, node, verdicts);
    }
    for (verdict, is_started) in verdicts.iter_mut().zip(started) {
        verdict.is_started |= is_started;
    }
}

fn covers_artifact(produced: &ArtifactName, name: &ArtifactName) -> bool {
    name.patterns().iter().all(|pattern| produced.matches_path(pattern.as_str()))
}

/// Whether the validation-only `node` is required, which is once the work nodes before it pass. An early entry in its
/// file does not start it.
fn is_validation_required(graph: &Graph, node: &Node, verdicts: &[NodeVerdict]) -> bool {
    let is_work_node = |node_index: usize, ancestor: &Node| {
        (!ancestor.produces.is_empty() || ancestor.counts_checkboxes())
            && verdicts[node_index].status() != NodeStatus::Skip
    };
    // A node with no preceding work node and no artifacts never counts as started.
    let nearest_indexes = graph.search_ancestors(node, is_work_node).nearest_matches;
    (!nearest_indexes.is_empty() || !node.artifact_names().is_empty())
        && nearest_indexes.iter().all(|&node_index| verdicts[node_index].status().is_passing())
}
