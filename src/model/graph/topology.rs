//! The topology of a graph: its node order, and the errors that only its edges reveal.

use std::collections::{BTreeSet, HashSet};

use super::{Edge, EdgeCondition, Node, NodeId};
use crate::base::util::sort;
use crate::base::util::text::{find_closest_match, format_suggestion, join_truncated, join_with_commas};
use crate::base::yaml::{self, YamlError};

/// With more invalid edges than this, the intended topology cannot be inferred.
const MAX_INVALID_EDGE_COUNT: usize = 20;

pub(crate) struct UnresolvedNode<'a> {
    pub node: Node,
    pub yaml: &'a yaml::Node,
    /// The YAML entry of each hook in `node.exit_hooks`.
    pub hook_entries: Vec<&'a yaml::Node>,
}

pub(crate) struct UnresolvedEdge<'a> {
    pub edge: Edge,
    pub yaml: &'a yaml::Node,
    pub is_valid: bool,
}

/// The edges, each as a pair of node indices.
#[derive(Default)]
struct ResolvedEdges<'a> {
    forward: Vec<(usize, usize)>,
    backward: Vec<((usize, usize), &'a UnresolvedEdge<'a>)>,
    /// The edges that have an error, or an endpoint that is not a node.
    invalid_edges: Vec<&'a Edge>,
}

/// The predecessors and ancestors of each node. All indices refer to `nodes`.
struct Reachability<'a> {
    nodes: &'a [UnresolvedNode<'a>],
    parents: Vec<BTreeSet<usize>>,
    /// For each node, all nodes that have a forward path to it.
    ancestors: Vec<BTreeSet<usize>>,
}

/// Returns the reachable nodes in topological order, and the ids of the unreachable terminal nodes. `is_fully_loaded`
/// is true if no node or edge failed to load.
pub(crate) fn validate_and_sort_nodes(
    mut nodes: Vec<UnresolvedNode<'_>>,
    edges: &[UnresolvedEdge<'_>],
    start: Option<(&NodeId, &yaml::Node)>,
    is_fully_loaded: bool,
    errors: &mut Vec<YamlError>,
) -> (Vec<Node>, Vec<NodeId>) {
    remove_duplicate_nodes(&mut nodes, errors);
    let start = start.and_then(|(id, yaml)| resolve_node_index(&nodes, id, yaml, "start", errors));
    let resolved_edges = ResolvedEdges::resolve(&nodes, edges, errors);
    let reachability = Reachability::new(&nodes, &resolved_edges.forward);
    errors.extend(reachability.validate(start.filter(|_| is_fully_loaded), &resolved_edges));
    let order = start.map_or_else(Vec::new, |start| reachability.sort_topologically(start));
    let Reachability { parents, ancestors, .. } = reachability;
    build_sorted_nodes(nodes, &order, &parents, &ancestors)
}

fn remove_duplicate_nodes(nodes: &mut Vec<UnresolvedNode<'_>>, errors: &mut Vec<YamlError>) {
    let mut seen = HashSet::new();
    nodes.retain(|unresolved| {
        let is_new = seen.insert(unresolved.node.id.clone());
        if !is_new {
            errors.push(unresolved.create_error("duplicate id: another node has the same id"));
        }
        is_new
    });
}

/// Returns the index of the node `id`. If there is none, appends an error prefixed with `context` to `errors` and
/// returns `None`.
fn resolve_node_index(
    nodes: &[UnresolvedNode<'_>],
    id: &NodeId,
    yaml: &yaml::Node,
    context: &str,
    errors: &mut Vec<YamlError>,
) -> Option<usize> {
    let node_index = nodes.iter().position(|unresolved| unresolved.node.id == *id);
    if node_index.is_none() {
        let known_ids = nodes.iter().map(|unresolved| unresolved.node.id.as_str());
        errors.push(yaml.create_error(format!(
            "{context}: there is no node \"{id}\" — {}",
            format_suggestion(id.as_str(), known_ids)
        )));
    }
    node_index
}

impl<'a> ResolvedEdges<'a> {
    fn resolve(nodes: &[UnresolvedNode<'_>], edges: &'a [UnresolvedEdge<'a>], errors: &mut Vec<YamlError>) -> Self {
        let mut resolved_edges = Self::default();
        for unresolved in edges {
            let Edge { from, to, condition } = &unresolved.edge;
            let from_index =
                resolve_node_index(nodes, from, unresolved.yaml.get_or_self("from"), &format!("edge to {to}"), errors);
            let to_index =
                resolve_node_index(nodes, to, unresolved.yaml.get_or_self("to"), &format!("edge from {from}"), errors);
            match from_index.zip(to_index).filter(|_| unresolved.is_valid) {
                Some(endpoints) if *condition == EdgeCondition::ChangesRequested => {
                    resolved_edges.backward.push((endpoints, unresolved))
                }
                Some(endpoints) => resolved_edges.forward.push(endpoints),
                None => resolved_edges.invalid_edges.push(&unresolved.edge),
            }
        }
        resolved_edges
    }
}

fn build_sorted_nodes(
    nodes: Vec<UnresolvedNode<'_>>,
    order: &[usize],
    parents: &[BTreeSet<usize>],
    ancestors: &[BTreeSet<usize>],
) -> (Vec<Node>, Vec<NodeId>) {
    let renumber_indices =
        |indices: &BTreeSet<usize>| (0..order.len()).filter(|&index| indices.contains(&order[index])).collect();
    let mut remaining_nodes: Vec<_> = nodes.into_iter().map(|unresolved| Some(unresolved.node)).collect();
    let sorted_nodes = order.iter().filter_map(|&node_index| {
        Some(Node {
            parents: renumber_indices(&parents[node_index]),
            ancestors: renumber_indices(&ancestors[node_index]),
            ..remaining_nodes[node_index].take()?
        })
    });
    (sorted_nodes.collect(), remaining_nodes.into_iter().flatten().map(|node| node.id).collect())
}

impl<'a> Reachability<'a> {
    fn new(nodes: &'a [UnresolvedNode<'a>], forward_edges: &[(usize, usize)]) -> Self {
        let mut parents = vec![BTreeSet::new(); nodes.len()];
        for &(from, to) in forward_edges {
            parents[to].insert(from);
        }
        let collect_ancestors = |direct_parents: &BTreeSet<usize>| {
            let mut seen = vec![false; nodes.len()];
            let mut pending: Vec<usize> = direct_parents.iter().copied().collect();
            while let Some(node_index) = pending.pop() {
                if !std::mem::replace(&mut seen[node_index], true) {
                    pending.extend(&parents[node_index]);
                }
            }
            (0..nodes.len()).filter(|&node_index| seen[node_index]).collect()
        };
        let ancestors = parents.iter().map(collect_ancestors).collect();
        Self { nodes, parents, ancestors }
    }

    /// Returns all topology errors. `start_index` is `None` if the start node is unknown, or a node or an edge failed
    /// to load.
    fn validate(
        &self,
        start_index: Option<usize>,
        ResolvedEdges { backward, invalid_edges, .. }: &ResolvedEdges<'_>,
    ) -> Vec<YamlError> {
        let mut errors: Vec<_> = self.find_cycles().collect();
        if let Some(start_index) = start_index.filter(|_| invalid_edges.len() <= MAX_INVALID_EDGE_COUNT) {
            errors.extend(self.find_unreachable_nodes(start_index, invalid_edges));
            errors.extend(self.validate_terminals(start_index, invalid_edges));
        }
        if let Some(start_index) = start_index.filter(|_| invalid_edges.is_empty()) {
            errors.extend(
                backward
                    .iter()
                    .filter_map(|&(endpoints, unresolved)| self.validate_back_edge(endpoints, start_index, unresolved)),
            );
            errors.extend(
                self.validate_upstream_artifacts(|other_index, node_index| self.has_path(other_index, node_index)),
            );
        } else {
            // If edges are missing, any node that is not a known descendant might be an ancestor.
            errors.extend(self.validate_upstream_artifacts(|other_index, node_index| {
                other_index != node_index && !self.has_path(node_index, other_index)
            }));
        }
        errors
    }

    fn enumerate_nodes(&self) -> impl Iterator<Item = (usize, &UnresolvedNode<'a>)> {
        self.nodes.iter().enumerate()
    }

    fn has_path(&self, from: usize, to: usize) -> bool {
        self.ancestors[to].contains(&from)
    }

    fn is_reachable(&self, start_index: usize, node_index: usize) -> bool {
        node_index == start_index || self.has_path(start_index, node_index)
    }

    fn find_cycles(&self) -> impl Iterator<Item = YamlError> {
        self.enumerate_nodes().filter_map(|(node_index, unresolved)| {
            let cycle: Vec<_> = self.ancestors[node_index]
                .iter()
                .copied()
                .filter(|&other_index| self.has_path(node_index, other_index))
                .collect();
            let ids = cycle.iter().map(|&member| &self.nodes[member].node.id);
            (cycle.first() == Some(&node_index)).then(|| {
                unresolved.create_error(&format!(
                    "forward edges make a cycle through {}; an edge back needs `on: changes-requested`",
                    join_with_commas(ids)
                ))
            })
        })
    }

    /// Returns one error per root of an unreachable subgraph, unless one of `invalid_edges` was probably intended to
    /// reach it.
    fn find_unreachable_nodes(&self, start_index: usize, invalid_edges: &[&Edge]) -> Vec<YamlError> {
        let is_unreachable = |node_index: usize| !self.is_reachable(start_index, node_index);
        // A root has no ancestors, or is the first node of a cycle with no incoming edge.
        let is_subgraph_root = |node_index: usize| {
            self.ancestors[node_index]
                .iter()
                .all(|&other_index| self.has_path(node_index, other_index) && node_index <= other_index)
        };
        let is_side_exit =
            |node: &Node| node.terminal && node.exit_hooks.is_empty() && node.produces.is_empty() && !node.required;
        let is_invalid_edge_target = |id: &NodeId| {
            invalid_edges.iter().any(|edge| {
                edge.to == *id
                    || (!self.contains_node(&edge.to) && find_closest_match(edge.to.as_str(), [id.as_str()]).is_some())
            })
        };
        let subgraph_roots = self.enumerate_nodes().filter(|&(node_index, unresolved)| {
            is_unreachable(node_index)
                && is_subgraph_root(node_index)
                && !is_side_exit(&unresolved.node)
                && !is_invalid_edge_target(&unresolved.node.id)
        });
        subgraph_roots
            .map(|(node_index, unresolved)| {
                let descendants = self.enumerate_nodes().filter(|&(descendant_index, _)| {
                    descendant_index != node_index
                        && self.has_path(node_index, descendant_index)
                        && is_unreachable(descendant_index)
                });
                let descendants = join_truncated(descendants.map(|(_, descendant)| &descendant.node.id), 10);
                let suffix = if descendants.is_empty() { descendants } else { format!(", nor to {descendants}") };
                unresolved.create_error(&format!(
                    "the node is unreachable: from {}, no forward edges lead to it{suffix}",
                    self.nodes[start_index].node.id
                ))
            })
            .collect()
    }

    /// Returns errors for nodes that reach no terminal node, and for terminal nodes with an outgoing forward edge.
    fn validate_terminals(&self, start_index: usize, invalid_edges: &[&Edge]) -> Vec<YamlError> {
        let may_have_successor =
            |id: &NodeId| invalid_edges.iter().any(|edge| edge.from == *id || !self.contains_node(&edge.from));
        let terminal_indices: Vec<_> = self
            .enumerate_nodes()
            .filter(|(_, unresolved)| unresolved.node.terminal || may_have_successor(&unresolved.node.id))
            .map(|(terminal_index, _)| terminal_index)
            .collect();
        let check_node = |(node_index, unresolved): (usize, &UnresolvedNode<'_>)| {
            if unresolved.node.terminal && self.parents.iter().any(|parents| parents.contains(&node_index)) {
                Some(unresolved.create_error("the node is terminal, but has an outgoing forward edge"))
            } else if self.is_reachable(start_index, node_index)
                && !terminal_indices
                    .iter()
                    .any(|&terminal_index| terminal_index == node_index || self.has_path(node_index, terminal_index))
            {
                Some(unresolved.create_error("the node reaches no terminal node"))
            } else {
                None
            }
        };
        self.enumerate_nodes().filter_map(check_node).collect()
    }

    fn contains_node(&self, id: &NodeId) -> bool {
        self.nodes.iter().any(|unresolved| unresolved.node.id == *id)
    }

    fn validate_back_edge(
        &self,
        (from, to): (usize, usize),
        start_index: usize,
        unresolved: &UnresolvedEdge<'_>,
    ) -> Option<YamlError> {
        let is_valid = from == to
            || self.has_path(to, from)
            || !self.is_reachable(start_index, to)
            || self.nodes[to].node.terminal;
        if is_valid {
            return None;
        }
        let Edge { from: source, to: target, condition } = &unresolved.edge;
        let message =
            format!("edge from {source}: {condition} must lead back, but {target} does not come before {source}");
        Some(unresolved.yaml.get_or_self("to").create_error(message))
    }

    fn validate_upstream_artifacts(&self, may_precede: impl Fn(usize, usize) -> bool) -> Vec<YamlError> {
        let mut errors = Vec::new();
        for (node_index, unresolved) in self.enumerate_nodes() {
            for (exit_hook, entry) in unresolved.node.exit_hooks.iter().zip(&unresolved.hook_entries) {
                let Some(upstream) = exit_hook.description.upstream_artifact.as_ref() else { continue };
                let may_produce = |other: &UnresolvedNode<'_>| {
                    other.has_invalid_produces() || other.node.produces.iter().any(|name| name.overlaps(upstream))
                };
                let message = if !self
                    .enumerate_nodes()
                    .any(|(other_index, other)| may_precede(other_index, node_index) && may_produce(other))
                {
                    format!("no earlier node produces the upstream \"{upstream}\"")
                } else if unresolved
                    .node
                    .select_hook_artifacts(exit_hook)
                    .iter()
                    .any(|own_artifact| own_artifact.overlaps(upstream))
                {
                    format!("the upstream \"{upstream}\" would be compared with itself, so there is nothing to check")
                } else {
                    continue;
                };
                errors.push(entry.get_or_self("with").get_or_self("upstream").create_error(format!(
                    "node {}: {}: {message}",
                    unresolved.node.id,
                    exit_hook.kind.name()
                )));
            }
        }
        errors
    }

    /// Returns the indices of the nodes reachable from `start_index`, each after its parents.
    fn sort_topologically(&self, start_index: usize) -> Vec<usize> {
        let is_reachable = |node_index: &usize| self.is_reachable(start_index, *node_index);
        let filter_reachable = |parents: &BTreeSet<usize>| parents.iter().copied().filter(is_reachable).collect();
        let dependencies: Vec<_> = self.parents.iter().map(filter_reachable).collect();
        sort::sort_topologically(&dependencies).into_iter().filter(is_reachable).collect()
    }
}

impl UnresolvedNode<'_> {
    fn create_error(&self, message: &str) -> YamlError {
        self.yaml.get_or_self("id").create_error(format!("node {}: {message}", self.node.id))
    }

    fn has_invalid_produces(&self) -> bool {
        self.yaml.get("produces").is_some_and(|produces| produces.elements().len() > self.node.produces.len())
    }
}
