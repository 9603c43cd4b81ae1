//! A self-contained HTML page: finding counts per rule, each graph, an item-by-node grid, and each item's details.

mod changes;
mod graph_layout;
mod item;

use std::collections::HashMap;

use serde::Serialize;

use self::graph_layout::GraphLayout;
use self::item::ItemView;
use super::page::{PageTemplate, render_template};
use super::rule_counts::RuleCount;
use super::{CommandOutput, Report, percent_encode, sanitize_line};
use crate::base::util::text::join_with_commas;
use crate::model::graph::{Actor, Graph};

#[derive(Serialize)]
struct ReportPage<'a> {
    frame: PageTemplate,
    tally: Vec<RuleCount>,
    processes: Vec<GraphView<'a>>,
    items: Vec<ItemView<'a>>,
}

#[derive(Serialize)]
struct GraphView<'a> {
    name: &'a str,
    layout: String,
    nodes: Vec<NodeView<'a>>,
    /// One layout each for wide, medium and narrow screens.
    drawings: [GraphLayout; 3],
}

#[derive(Serialize)]
struct NodeView<'a> {
    id: &'a str,
    /// The node's key in links.
    key: String,
    is_human: bool,
    is_optional: bool,
    /// Number of items that fail or wait at this node.
    count: usize,
}

pub(crate) fn render_html(report: &Report<'_>) -> Result<String, minijinja::Error> {
    let graphs =
        if let CommandOutput::Check(check_output) = &report.output { check_output.graphs.as_slice() } else { &[] };
    let items = item::build_item_views(report, graphs)?;
    let mut blocked_counts: HashMap<&str, usize> = HashMap::new();
    for node in items.iter().flat_map(|item| &item.held_at) {
        *blocked_counts.entry(node).or_default() += 1;
    }
    let page = ReportPage {
        processes: graphs.iter().map(|graph| build_graph_view(graph, &blocked_counts)).collect(),
        frame: PageTemplate::new(report.format_title(), report.output.root(), report.summary.as_deref()),
        tally: report.count_by_rule(),
        items,
    };
    render_template(include_str!("page.html"), page)
}

fn build_graph_view<'a>(graph: &'a Graph, blocked_counts: &HashMap<&str, usize>) -> GraphView<'a> {
    let nodes = graph.nodes.iter().map(|node| {
        let key = format_node_key(&graph.name, node.id.as_str());
        NodeView {
            id: node.id.as_str(),
            is_human: node.actor == Actor::Human,
            is_optional: node.optional,
            count: blocked_counts.get(key.as_str()).copied().unwrap_or_default(),
            key,
        }
    });
    GraphView {
        name: &graph.name,
        layout: sanitize_line(&join_with_commas(graph.layouts())),
        nodes: nodes.collect(),
        drawings: graph_layout::LAYOUT_SIZES.map(|size| graph_layout::compute_graph_layout(graph, size)),
    }
}

fn format_node_key(graph_name: &str, node_id: &str) -> String {
    percent_encode(&format!("{graph_name}/{node_id}"))
}
