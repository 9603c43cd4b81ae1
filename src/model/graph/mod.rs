//! A process as a compiled, typed graph. Compilation rejects an invalid graph.

mod bundled;
mod compiler;
mod extends;
mod node;
mod openspec_schema;
mod patch;
mod raw;
mod render;
mod rule_levels;
mod runner_hooks;
mod schema;
mod source;
mod topology;
mod waiver;

use std::collections::BTreeSet;
use std::rc::Rc;

pub(crate) use bundled::VARIANT_BUNDLES;
pub use bundled::{BundledGraph, LAYOUT_BUNDLES};
pub(crate) use compiler::MAX_GRAPH_BYTES;
pub use extends::compile;
pub(crate) use extends::compile_file;
pub(crate) use node::{Actor, Edge, EdgeCondition, ExitHook, Node, NodeId, OptInTrigger};
pub(crate) use openspec_schema::convert_openspec_schema;
pub(crate) use raw::RawGraphPatch;
pub use render::GraphFormat;
pub(crate) use rule_levels::{RuleLevel, RuleLevels};
pub(crate) use schema::{describe_hooks, generate_graph_schema, generate_schema};
pub use source::GraphConfigError;
pub(crate) use source::GraphSource;
pub(crate) use waiver::WaiverCondition;

use self::node::deduplicate_names;
use crate::base::diagnostic::{Error, Result};
use crate::base::util::glob::Glob;
use crate::base::util::path::RepoPath;
use crate::base::util::text::{format_suggestion, truncate_for_message};
use crate::model::item::{Artifact, ArtifactName, ConfigKeyRef, Item};
use crate::model::layout::Layout;
use crate::model::spec::outline::SpecFormat;

#[derive(Debug)]
pub struct Graph {
    pub name: String,
    pub source: GraphSource,
    pub templates_directory: RepoPath,
    pub companion_globs: Vec<Glob>,
    /// Sorted topologically, with ties in declaration order.
    pub nodes: Vec<Node>,
    /// Terminal nodes that no forward edge reaches, such as `escalated`. Items are not evaluated against them.
    pub side_exits: Vec<NodeId>,
    pub edges: Vec<Edge>,
    /// The layout for new items, as declared, before a repository's `specDir` is applied.
    pub layout: Layout,
    /// Other layouts that contain items of this graph.
    pub additional_layouts: Vec<Layout>,
    /// Whether the items are reference documents that describe the current system, as opposed to work.
    pub is_reference: bool,
    pub current_item_key: Option<ConfigKeyRef>,
    /// The rule levels from the repository's settings.
    pub rule_levels: RuleLevels,
}

impl Graph {
    pub fn layouts(&self) -> impl Iterator<Item = &Layout> {
        std::iter::once(&self.layout).chain(&self.additional_layouts)
    }

    /// Returns the index and the node for the user-supplied `id`, or an error if there is no such node.
    pub fn require_node(&self, id: &str) -> Result<(usize, &Node)> {
        self.nodes.iter().enumerate().find(|(_, node)| node.id.as_str() == id).ok_or_else(|| {
            Error::new(
                format!("graph {} has no node {}", self.name, truncate_for_message(id)),
                format_suggestion(id, self.nodes.iter().map(|node| node.id.as_str())),
            )
        })
    }

    /// Returns the index of the node `id`. `None` if `id` is `None` or this graph has no such node.
    pub fn find_node_index(&self, id: Option<&str>) -> Option<usize> {
        self.nodes.iter().position(|node| Some(node.id.as_str()) == id)
    }

    /// Returns an error if `id` is given and none of `graphs` or their variants has that node.
    pub fn ensure_node_exists<'a>(graphs: impl IntoIterator<Item = &'a Self>, id: Option<&str>) -> Result<()> {
        let graphs: Vec<_> = graphs.into_iter().collect();
        let is_in_use = |variant: &&BundledGraph| graphs.iter().any(|graph| variant.parent_layout == Some(&graph.name));
        let is_known = id.is_none()
            || graphs.iter().any(|graph| graph.find_node_index(id).is_some())
            || VARIANT_BUNDLES
                .iter()
                .filter(is_in_use)
                .flat_map(BundledGraph::compile_graph)
                .any(|graph| graph.find_node_index(id).is_some());
        match (id, graphs.first()) {
            (Some(id), Some(first_graph)) if !is_known => first_graph.require_node(id).map(drop),
            _ => Ok(()),
        }
    }

    /// Returns every exit hook, with its node.
    pub fn hooks(&self) -> impl Iterator<Item = (&Node, &ExitHook)> {
        self.nodes.iter().flat_map(|node| node.exit_hooks.iter().map(move |exit_hook| (node, exit_hook)))
    }

    /// Returns the requirement formats that the hooks read. Empty if no hook reads requirements.
    pub fn spec_formats(&self) -> impl Iterator<Item = &SpecFormat> {
        self.hooks().filter_map(|(_, exit_hook)| exit_hook.description.spec_format.as_ref())
    }

    /// Returns the instruction that tells an agent how to cite requirements in tests for the item in `item_directory`.
    /// `None` if the graph has no citable requirements.
    pub fn format_citation_instruction(&self, item_directory: &RepoPath) -> Option<String> {
        let citation = match self.spec_formats().next()? {
            SpecFormat::Prose(trace_config) => {
                format!("Requirement: {item_directory} {}", trace_config.as_ref()?.format_example_id())
            }
            SpecFormat::Deltas(_) | SpecFormat::MainSpec => "Requirement: NAME".to_owned(),
        };
        Some(format!("In a comment on each test, cite the requirement that it proves, like this: `{citation}`.\n"))
    }

    pub fn has_human_node(&self) -> bool {
        self.nodes.iter().any(|node| node.actor == Actor::Human)
    }

    pub fn select_nodes<'a>(&'a self, node_indices: &'a [usize]) -> impl Iterator<Item = &'a Node> {
        node_indices.iter().filter_map(|&node_index| self.nodes.get(node_index))
    }

    /// Returns the nearest ancestors of `node` on each branch that satisfy `is_boundary`, and the nodes between them
    /// and `node`.
    pub fn search_ancestors(&self, node: &Node, is_boundary: impl Fn(usize, &Node) -> bool) -> AncestorSearchResult {
        let mut search = AncestorSearchResult::default();
        let mut pending: BTreeSet<usize> = node.parents.iter().copied().collect();
        // Visit the highest index first, so that each node is visited once, after all of its descendants.
        while let Some(node_index) = pending.pop_last() {
            let ancestor = &self.nodes[node_index];
            if is_boundary(node_index, ancestor) {
                search.nearest_matches.push(node_index);
            } else {
                search.intermediate_nodes.push(node_index);
                pending.extend(&ancestor.parents);
            }
        }
        search
    }

    /// Returns the distinct artifact names of all nodes, in node order.
    pub fn artifact_names(&self) -> Vec<&ArtifactName> {
        deduplicate_names(self.nodes.iter().flat_map(Node::artifact_names))
    }

    /// Returns every readable artifact of `item`.
    pub fn read_artifacts(&self, item: &Item<'_>) -> Vec<Rc<Artifact>> {
        self.artifact_names().into_iter().flat_map(|name| item.resolve_artifact(name).artifacts).collect()
    }

    /// Whether some node reads a file named `file`.
    pub fn accepts_file(&self, file: &str) -> bool {
        self.nodes.iter().flat_map(Node::artifact_names).any(|name| name.matches_path(file))
    }

    pub fn is_added_by_settings(&self, node: &Node) -> bool {
        self.source.added_node_ids.iter().any(|id| id == node.id.as_str())
    }

    /// Returns the artifacts that a decision on the node at `node_index` is bound to.
    ///
    /// For a human node, these are the artifacts since the previous human node, or all artifacts if it is the last one.
    /// For a skipped agent node, they are the artifacts that it produces.
    pub fn list_covered_artifacts(&self, node_index: usize) -> Vec<&ArtifactName> {
        let Some(node) = self.nodes.get(node_index) else { return Vec::new() };
        if node.actor != Actor::Human {
            return node.produces.iter().collect();
        }
        let collect_artifacts = |ancestor_indices: &[usize]| {
            let nodes = ancestor_indices.iter().map(|&node_index| &self.nodes[node_index]).chain([node]);
            deduplicate_names(nodes.flat_map(Node::artifact_names))
        };
        let previous_human_search =
            self.search_ancestors(node, |_, ancestor| self.is_original_human_node(ancestor) && !ancestor.optional);
        let artifacts_since_previous = collect_artifacts(&previous_human_search.intermediate_nodes);
        // An approval that directly follows another would otherwise be bound to no artifacts.
        if self.is_last_human_node(node_index) || artifacts_since_previous.is_empty() {
            collect_artifacts(&node.ancestors)
        } else {
            artifacts_since_previous
        }
    }

    /// Whether an approval of the node at `node_index` is also bound to the code: it is the last human node, and no
    /// later node can write code.
    pub fn approval_covers_code(&self, node_index: usize) -> bool {
        let follows_tasks = self.select_nodes(&self.nodes[node_index].ancestors).any(Node::counts_checkboxes);
        // If no tasks precede the approval, any later agent node might write the code.
        let may_write_code =
            |node: &Node| node.actor == Actor::Agent && !node.terminal && (node.counts_checkboxes() || !follows_tasks);
        self.is_last_human_node(node_index)
            && !self.nodes.iter().any(|later_node| later_node.has_ancestor(node_index) && may_write_code(later_node))
    }

    fn is_last_human_node(&self, node_index: usize) -> bool {
        !self
            .nodes
            .iter()
            .any(|later_node| self.is_original_human_node(later_node) && later_node.has_ancestor(node_index))
    }

    /// Whether `node` is a human node of the graph itself. Nodes added by settings are excluded, so that existing
    /// approvals keep the same artifact set and remain valid.
    fn is_original_human_node(&self, node: &Node) -> bool {
        node.actor == Actor::Human && !self.is_added_by_settings(node)
    }
}

/// The node indices that [`Graph::search_ancestors`] returns.
#[derive(Debug, Default)]
pub struct AncestorSearchResult {
    pub nearest_matches: Vec<usize>,
    pub intermediate_nodes: Vec<usize>,
}

#[cfg(test)]
mod tests;
