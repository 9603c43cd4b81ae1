//! Renders a graph as text, Mermaid, DOT or YAML.

use super::{Actor, EdgeCondition, Graph, Node, NodeId};
use crate::base::util::text::{join_with_commas, truncate_for_message};

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum GraphFormat {
    Text,
    Mermaid,
    Dot,
    /// As a graph file, with `extends` and the settings applied
    Yaml,
}

impl Graph {
    pub fn render(&self, format: GraphFormat) -> Vec<String> {
        match format {
            GraphFormat::Text => self.render_text(),
            GraphFormat::Mermaid => self.render_mermaid(),
            GraphFormat::Dot => self.render_dot(),
            GraphFormat::Yaml => self.source.root.to_lines(),
        }
    }

    fn render_text(&self) -> Vec<String> {
        let mut lines = vec![format!("{}: work items in {}", self.name, join_with_commas(self.layouts()))];
        for node in &self.nodes {
            let attributes = [
                (node.actor == Actor::Human, "human"),
                (node.optional, "optional"),
                (node.required, "required"),
                (node.terminal, "terminal"),
            ];
            let attributes = join_with_commas(attributes.iter().filter(|(is_set, _)| *is_set).map(|(_, name)| name));
            lines.push(if attributes.is_empty() { node.id.to_string() } else { format!("{} ({attributes})", node.id) });
            lines.extend(node.description.iter().map(|text| format!("  {}", truncate_for_message(text))));
            let outgoing_edges = self.edges.iter().filter(|edge| edge.from == node.id);
            let properties = [
                ("produces", join_with_commas(&node.produces)),
                (
                    "validates",
                    join_with_commas(node.exit_hooks.iter().flat_map(|exit| &exit.description.validated_artifacts)),
                ),
                (
                    "sections",
                    join_with_commas(node.exit_hooks.iter().flat_map(|exit| &exit.description.required_sections)),
                ),
                ("hooks", join_with_commas(node.exit_hooks.iter().map(|exit| exit.kind.name()))),
                (
                    "next",
                    join_with_commas(outgoing_edges.map(|edge| {
                        if edge.condition == EdgeCondition::Pass {
                            edge.to.to_string()
                        } else {
                            format!("{} (on {})", edge.to, edge.condition)
                        }
                    })),
                ),
            ];
            lines.extend(
                properties
                    .iter()
                    .filter(|(_, value)| !value.is_empty())
                    .map(|(label, value)| format!("  {label:<10} {value}")),
            );
        }
        lines.extend(self.side_exits.iter().map(|id| format!("{id} (terminal, outside the process)")));
        lines
    }

    fn render_mermaid(&self) -> Vec<String> {
        // Ids such as `end` are Mermaid's keywords, so they appear only in labels.
        let get_node_key = |id: &NodeId| {
            format!("n{}", self.list_node_shapes().position(|(other_id, _)| other_id == id).unwrap_or_default())
        };
        let nodes = self.list_node_shapes().map(|(id, shape)| match shape {
            NodeShape::Human => format!("  {}{{{{\"{id}\"}}}}", get_node_key(id)),
            NodeShape::Terminal => format!("  {}([\"{id}\"])", get_node_key(id)),
            NodeShape::Agent => format!("  {}[\"{id}\"]", get_node_key(id)),
        });
        let edges = self.edges.iter().map(|edge| match edge.condition {
            EdgeCondition::Pass => format!("  {} --> {}", get_node_key(&edge.from), get_node_key(&edge.to)),
            EdgeCondition::ChangesRequested => {
                format!("  {} -.->|{}| {}", get_node_key(&edge.from), edge.condition, get_node_key(&edge.to))
            }
            condition => format!("  {} -->|{condition}| {}", get_node_key(&edge.from), get_node_key(&edge.to)),
        });
        std::iter::once("flowchart TD".to_owned()).chain(nodes).chain(edges).collect()
    }

    fn render_dot(&self) -> Vec<String> {
        let nodes = self.list_node_shapes().map(|(id, shape)| {
            let shape = match shape {
                NodeShape::Human => "hexagon",
                NodeShape::Terminal => "ellipse",
                NodeShape::Agent => "box",
            };
            format!("  \"{id}\" [shape={shape}];")
        });
        let edges = self.edges.iter().map(|edge| {
            let style = if edge.condition == EdgeCondition::ChangesRequested { "dashed" } else { "solid" };
            format!("  \"{}\" -> \"{}\" [label=\"{}\", style={style}];", edge.from, edge.to, edge.condition)
        });
        std::iter::once("digraph {".to_owned()).chain(nodes).chain(edges).chain(["}".to_owned()]).collect()
    }

    fn list_node_shapes(&self) -> impl Iterator<Item = (&NodeId, NodeShape)> {
        self.nodes
            .iter()
            .map(|node| (&node.id, NodeShape::from_node(node)))
            .chain(self.side_exits.iter().map(|id| (id, NodeShape::Terminal)))
    }
}

enum NodeShape {
    Agent,
    Human,
    Terminal,
}

impl NodeShape {
    fn from_node(node: &Node) -> Self {
        match node.actor {
            Actor::Human => Self::Human,
            Actor::Agent if node.terminal => Self::Terminal,
            Actor::Agent => Self::Agent,
        }
    }
}
