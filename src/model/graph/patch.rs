//! Applies the `nodes` and `edges` of a settings file, or of a graph that extends another, to a graph's YAML.

use super::raw::{RawEdge, RawNode};
use super::{Actor, EdgeCondition, GraphConfigError, GraphSource, NodeId};
use crate::base::util::text::format_suggestion;
use crate::base::yaml::{self, Node, YamlError};
use std::sync::Arc;

/// The node keys that control how a patch is applied. They are removed from the patched node.
pub(crate) const PATCH_DIRECTIVE_KEYS: [&str; 4] = ["after", "before", "remove", "replace"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PatchSource {
    /// A repository's settings, which can only add to a graph.
    Settings,
    /// Settings written for another graph of the same layout. Entries that name a node that this graph lacks are
    /// skipped.
    SiblingGraphSettings,
    /// A graph file with `extends`, which can change anything.
    Graph,
}

/// The parts of a graph that a patch modifies.
struct PatchTarget<'a> {
    nodes: Vec<Node>,
    edges: Vec<Node>,
    start: Option<Node>,
    patch_source: PatchSource,
    /// The edges that the patch adds, which can connect its new nodes.
    new_edges: &'a [Node],
}

/// Returns `base` with the file of `extending` applied as a patch.
pub(crate) fn extend_graph(mut base: GraphSource, extending: &GraphSource) -> Result<GraphSource, GraphConfigError> {
    let mut patch = base
        .source_map
        .add_file(Arc::clone(extending.source_map.first_file()))
        .map_err(|error| base.create_config_error(vec![error]))?;
    patch.remove("extends");
    base.root.remove("name");
    apply_patch(&mut base, &patch, PatchSource::Graph);
    Ok(base)
}

pub(crate) fn apply_patch(graph_source: &mut GraphSource, patch: &Node, patch_source: PatchSource) {
    let GraphSource { root, patch_errors, added_node_ids, .. } = graph_source;
    let (nodes, edges, start) = (root.take_list("nodes"), root.take_list("edges"), root.get("start").cloned());
    let mut target = PatchTarget { nodes, edges, start, patch_source, new_edges: patch.get_list("edges") };
    for entry in patch.get_list("nodes") {
        if let Some(raw) = deserialize_strict::<RawNode>(entry, patch_errors) {
            let anchor = raw.after.as_ref().or(raw.before.as_ref()).unwrap_or(&raw.id);
            if patch_source == PatchSource::SiblingGraphSettings && target.find_node_index(anchor).is_none() {
                continue;
            }
            if patch_source != PatchSource::Graph && target.find_node_index(&raw.id).is_none() {
                added_node_ids.push(raw.id.to_string());
            }
            patch_errors.extend(target.patch_node(&raw, entry).err());
        }
    }
    for entry in patch.get_list("edges") {
        if let Some(raw) = deserialize_strict::<RawEdge>(entry, patch_errors) {
            let has_both_ends = target.find_node_index(&raw.from).and(target.find_node_index(&raw.to)).is_some();
            if has_both_ends || patch_source != PatchSource::SiblingGraphSettings {
                patch_errors.extend(target.patch_edge(&raw, entry).err());
            }
        }
    }
    root.set_list("nodes", target.nodes);
    root.set_list("edges", target.edges);
    if let Some(start) = target.start {
        root.set(start.create_scalar("start"), start);
    }
    for (key, value) in patch.entries() {
        match (key.text(), patch_source) {
            (Some("nodes" | "edges"), _) => {}
            (Some("items"), PatchSource::Settings) => add_item_patterns(root, value),
            (_, PatchSource::Graph) => root.set(key.clone(), value.clone()),
            // Any other key was rejected when the settings were loaded.
            _ => {}
        }
    }
    graph_source.is_patched = true;
}

fn deserialize_strict<T: serde::de::DeserializeOwned>(entry: &Node, errors: &mut Vec<YamlError>) -> Option<T> {
    let initial_error_count = errors.len();
    yaml::deserialize(entry, errors).filter(|_| errors.len() == initial_error_count)
}

fn add_item_patterns(root: &mut Node, patterns: &Node) {
    if root.get("items").is_none() {
        root.set(patterns.create_scalar("items"), patterns.create_scalar(crate::model::layout::DEFAULT_ITEMS_PATTERN));
    }
    root.append_to_list("items", patterns.elements());
}

impl PatchTarget<'_> {
    fn patch_node(&mut self, raw: &RawNode, entry: &Node) -> Result<(), YamlError> {
        let create_error =
            |key: &str, message: &str| entry.get_or_self(key).create_error(format!("node {}: {message}", raw.id));
        if self.patch_source != PatchSource::Graph && (raw.remove || raw.replace) {
            return Err(create_error("id", "settings cannot remove or replace a node; a graph with `extends` can"));
        }
        let mut content = entry.clone();
        PATCH_DIRECTIVE_KEYS.iter().for_each(|key| drop(content.remove(key)));
        let Some(index) = self.find_node_index(&raw.id) else { return self.add_node(raw, entry, content) };
        if raw.after.is_some() || raw.before.is_some() {
            return Err(create_error("id", "the node already exists, and `after` and `before` are for a new node"));
        }
        if raw.remove {
            self.remove_node(index, raw.id.as_str());
        } else if raw.replace {
            self.nodes[index] = content;
        } else {
            for (key, value) in content.entries() {
                match (key.text().unwrap_or_default(), self.patch_source) {
                    ("id", _) => {}
                    ("exit", _) => self.nodes[index].append_to_list("exit", value.elements()),
                    (_, PatchSource::Graph) => self.nodes[index].set(key.clone(), value.clone()),
                    ("required", _) if raw.required => {
                        // Remove the keys that contradict `required`.
                        ["optional", "optionalIf"].iter().for_each(|key| drop(self.nodes[index].remove(key)));
                        self.nodes[index].set(key.clone(), value.clone());
                    }
                    (name, _) => {
                        let reason = "settings can give an existing node only `exit` and `required: true`";
                        return Err(create_error(
                            name,
                            &format!("{name}: {reason}; to ask for another file, use `validates`"),
                        ));
                    }
                }
            }
        }
        Ok(())
    }

    fn add_node(&mut self, raw: &RawNode, entry: &Node, content: Node) -> Result<(), YamlError> {
        let id = raw.id.as_str();
        let has_own_edge =
            self.new_edges.iter().any(|edge| has_endpoint(edge, "to", id) || has_endpoint(edge, "from", id));
        let outgoing_condition = if raw.actor == Actor::Human { "approved" } else { "pass" };
        match (&raw.after, &raw.before) {
            _ if raw.remove || raw.replace => {
                return Err(self.create_unknown_node_error(entry.get_or_self("id"), &raw.id, ""));
            }
            (Some(_), Some(_)) => {
                return Err(entry
                    .get_or_self("before")
                    .create_error(format!("node {id}: give `after` or `before`, not both")));
            }
            (Some(after), None) => {
                let index = self
                    .find_node_index(after)
                    .ok_or_else(|| self.create_unknown_node_error(entry.get_or_self("after"), after, ""))?;
                let is_human_node =
                    self.nodes[index].get_text("actor").is_some_and(|actor| actor.eq_ignore_ascii_case("human"));
                for edge in self.edges.iter_mut().filter(|edge| is_forward_edge_at(edge, "from", after.as_str())) {
                    *edge = create_edge(entry, id, edge.get_text("to").unwrap_or_default(), outgoing_condition);
                }
                self.edges.push(create_edge(
                    entry,
                    after.as_str(),
                    id,
                    if is_human_node { "approved" } else { "pass" },
                ));
                self.nodes.insert(index + 1, content);
            }
            (None, Some(before)) => {
                let index = self
                    .find_node_index(before)
                    .ok_or_else(|| self.create_unknown_node_error(entry.get_or_self("before"), before, ""))?;
                for edge in self.edges.iter_mut().filter(|edge| is_forward_edge_at(edge, "to", before.as_str())) {
                    edge.set(entry.create_scalar("to"), entry.create_scalar(id));
                }
                self.edges.push(create_edge(entry, id, before.as_str(), outgoing_condition));
                if self.is_start_node(before.as_str()) {
                    self.start = Some(entry.create_scalar(id));
                }
                self.nodes.insert(index, content);
            }
            (None, None) if has_own_edge => self.nodes.push(content),
            (None, None) => {
                return Err(self.create_unknown_node_error(
                    entry.get_or_self("id"),
                    &raw.id,
                    " A new node needs `after` or `before`",
                ));
            }
        }
        Ok(())
    }

    /// Removes the node `id` at `index`, and connects each of its predecessors to each of its successors.
    fn remove_node(&mut self, index: usize, id: &str) {
        self.nodes.remove(index);
        let is_incident = |edge: &mut Node| has_endpoint(edge, "from", id) || has_endpoint(edge, "to", id);
        let incident_edges: Vec<_> = self.edges.extract_if(.., is_incident).collect();
        let successors: Vec<_> = incident_edges
            .iter()
            .filter(|edge| is_forward_edge_at(edge, "from", id))
            .map(|edge| edge.get_or_self("to"))
            .collect();
        for incoming_edge in incident_edges.iter().filter(|edge| is_forward_edge_at(edge, "to", id)) {
            for &successor in &successors {
                let mut bypass_edge = incoming_edge.clone();
                bypass_edge.set(successor.create_scalar("to"), successor.clone());
                self.edges.push(bypass_edge);
            }
        }
        if let [only_successor] = successors[..]
            && self.is_start_node(id)
        {
            self.start = Some(only_successor.clone());
        }
    }

    fn patch_edge(&mut self, raw: &RawEdge, entry: &Node) -> Result<(), YamlError> {
        if !raw.remove {
            self.edges.push(entry.clone());
            return Ok(());
        }
        if self.patch_source != PatchSource::Graph {
            return Err(entry
                .get_or_self("remove")
                .create_error("settings cannot remove an edge; a graph with `extends` can"));
        }
        let initial_edge_count = self.edges.len();
        self.edges.retain(|edge| {
            !(has_endpoint(edge, "from", raw.from.as_str()) && has_endpoint(edge, "to", raw.to.as_str()))
        });
        if self.edges.len() == initial_edge_count {
            return Err(entry.create_error(format!("there is no edge from {} to {} to remove", raw.from, raw.to)));
        }
        Ok(())
    }

    fn find_node_index(&self, id: &NodeId) -> Option<usize> {
        self.nodes.iter().position(|node| node.get_text("id") == Some(id.as_str()))
    }

    fn is_start_node(&self, id: &str) -> bool {
        self.start.as_ref().and_then(Node::text) == Some(id)
    }

    fn create_unknown_node_error(&self, span_node: &Node, id: &NodeId, hint: &str) -> YamlError {
        let help = format_suggestion(id.as_str(), self.nodes.iter().filter_map(|node| node.get_text("id")));
        let separator = if hint.is_empty() || help.ends_with('?') { "" } else { "." };
        span_node.create_error(format!("there is no node \"{id}\" — {help}{separator}{hint}"))
    }
}

fn has_endpoint(edge: &Node, endpoint_key: &str, id: &str) -> bool {
    edge.get_text(endpoint_key) == Some(id)
}

fn is_forward_edge_at(edge: &Node, endpoint_key: &str, id: &str) -> bool {
    has_endpoint(edge, endpoint_key, id)
        && !edge.get_text("on").is_some_and(|condition| {
            EdgeCondition::BACKWARD_NAMES.iter().any(|backward_name| condition.eq_ignore_ascii_case(backward_name))
        })
}

fn create_edge(span_node: &Node, from: &str, to: &str, condition: &str) -> Node {
    span_node.create_mapping(&[("from", from), ("to", to), ("on", condition)])
}
