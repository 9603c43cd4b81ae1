//! Computes the positions of a graph's nodes and forward edges on the page, left to right with line wrapping.

use serde::Serialize;

use crate::model::graph::Graph;

const NODE_HEIGHT: usize = 40;

/// One size per screen width. Each layout is displayed at about 1:1 scale, so that its labels stay legible.
pub(crate) const LAYOUT_SIZES: [LayoutPreset; 3] = [
    LayoutPreset { name: "wide", column_count: 6, node_width: 160, gap: 26 },
    LayoutPreset { name: "medium", column_count: 4, node_width: 150, gap: 20 },
    LayoutPreset { name: "narrow", column_count: 2, node_width: 148, gap: 18 },
];

#[derive(Clone, Copy)]
pub(crate) struct LayoutPreset {
    name: &'static str,
    column_count: usize,
    node_width: usize,
    gap: usize,
}

#[derive(Serialize)]
pub(crate) struct GraphLayout {
    size: &'static str,
    width: usize,
    height: usize,
    box_width: usize,
    box_height: usize,
    /// The top-left coordinates of each node.
    corners: Vec<(usize, usize)>,
    /// SVG path data.
    arrows: Vec<String>,
}

pub(crate) fn compute_graph_layout(
    graph: &Graph,
    LayoutPreset { name, column_count, node_width, gap }: LayoutPreset,
) -> GraphLayout {
    // A node's rank is one more than the highest rank of its parents. Nodes of equal rank are stacked in graph order.
    let (mut cells, mut rank_sizes): (Vec<(usize, usize)>, Vec<usize>) = Default::default();
    for node in &graph.nodes {
        let rank = node
            .parents
            .iter()
            .filter_map(|&parent_index| cells.get(parent_index))
            .map(|(rank, _)| rank + 1)
            .max()
            .unwrap_or(0);
        rank_sizes.resize(rank_sizes.len().max(rank + 1), 0);
        cells.push((rank, rank_sizes[rank]));
        rank_sizes[rank] += 1;
    }
    let band_heights: Vec<_> = rank_sizes
        .chunks(column_count)
        .map(|band| band.iter().max().unwrap_or(&1) * (NODE_HEIGHT + gap) + gap / 2)
        .collect();
    let compute_band_top = |band_index: usize| gap / 2 + band_heights.iter().take(band_index).sum::<usize>();
    let compute_corner = |&(rank, row): &(usize, usize)| {
        (
            gap + rank % column_count * (node_width + gap),
            compute_band_top(rank / column_count) + row * (NODE_HEIGHT + gap),
        )
    };
    let build_edge_path = |from: &(usize, usize), to: &(usize, usize)| {
        let ((x1, y1), (x2, y2)) = (compute_corner(from), compute_corner(to));
        let (x1, y1, y2, turn_x) = (x1 + node_width, y1 + NODE_HEIGHT / 2, y2 + NODE_HEIGHT / 2, x2 - gap / 2);
        // An edge that skips ranks or wraps is routed through the gutter above its target's row, to avoid the nodes.
        let gutter_y = if to.0 == from.0 + 1 && x2 > x1 { y1 } else { y2 - NODE_HEIGHT / 2 - gap / 2 };
        format!("M{x1} {y1}H{}V{gutter_y}H{turn_x}V{y2}H{x2}", x1 + gap / 2)
    };
    let arrows = graph.nodes.iter().zip(&cells).flat_map(|(node, to)| {
        node.parents.iter().filter_map(|&parent_index| cells.get(parent_index)).map(|from| build_edge_path(from, to))
    });
    GraphLayout {
        width: gap + rank_sizes.len().min(column_count) * (node_width + gap),
        height: compute_band_top(band_heights.len()) - gap,
        box_width: node_width,
        box_height: NODE_HEIGHT,
        corners: cells.iter().map(compute_corner).collect(),
        size: name,
        arrows: arrows.collect(),
    }
}
