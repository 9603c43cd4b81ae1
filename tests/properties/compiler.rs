use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::Index;
use the_loop::testing::{Graph, GraphConfigError, GraphFormat, SourceText, compile};

use crate::{create_seeded_config, token_sequence_strategy};

#[rustfmt::skip]
const YAML_TOKENS: &[&str] = &[
    "\n", "\n  ", " ", "- ", ": ", ", ", "[", "]", "{", "}", "\"", "'", "|", "&a ", "*a", "<<: ", "!x ", "? ", "~", "---\n", "é", "..", "/", "*",
    "nodes: ", "edges: ", "start: ", "id: ", "exit: ", "with: ", "hook: ", "lint", "produces: ", "design", "terminal: true", "on: changes-requested",
];

/// Asserts that compiling `yaml` returns either a renderable graph or errors that all have a span.
fn assert_compiles_or_reports_errors(yaml: &str) {
    match compile(SourceText::from_named_text("g.yaml", yaml)) {
        Ok(graph) => assert!(!graph.nodes.is_empty() && !graph.render(GraphFormat::Mermaid).is_empty()),
        Err(error) => {
            assert!(!error.findings.is_empty() && error.findings.iter().all(|diagnostic| diagnostic.span.is_some()))
        }
    }
}

/// The index of the terminal node in the graphs from [`forward_edges_strategy`].
const TERMINAL_INDEX: usize = 6;

/// Generates the edges of a valid graph: each node has an edge from an earlier node and an edge to a later node.
fn forward_edges_strategy() -> impl Strategy<Value = Vec<(usize, usize)>> {
    let incoming_strategies: Vec<_> = (1..=TERMINAL_INDEX).map(|to| (0..to, Just(to))).collect();
    let outgoing_strategies: Vec<_> = (0..TERMINAL_INDEX).map(|from| (Just(from), from + 1..=TERMINAL_INDEX)).collect();
    let deduplicate_edges =
        |(incoming, outgoing): (Vec<_>, Vec<_>)| Vec::from_iter(BTreeSet::from_iter([incoming, outgoing].concat()));
    (incoming_strategies, outgoing_strategies).prop_map(deduplicate_edges).prop_shuffle()
}

/// Compiles a graph with `edges`, declaring its nodes in the order of `nodes`.
fn compile_graph(nodes: &[usize], edges: &[(usize, usize)]) -> Result<Graph, GraphConfigError> {
    let nodes: String = nodes.iter().map(|id| format!("{{id: n{id}, produces: [a.md], exit: [lint]}}, ")).collect();
    let edges: String = edges.iter().map(|(from, to)| format!("{{from: n{from}, to: n{to}}}, ")).collect();
    compile(SourceText::from_named_text(
        "g.yaml",
        &format!("start: n0\nnodes: [{nodes}{{id: n{TERMINAL_INDEX}, terminal: true}}]\nedges: [{edges}]"),
    ))
}

proptest! {
    #![proptest_config(create_seeded_config(300))]

    #[test]
    fn compiler_does_not_panic_on_arbitrary_text(yaml in prop_oneof![token_sequence_strategy(YAML_TOKENS, 40), any::<String>()]) {
        assert_compiles_or_reports_errors(&yaml);
    }

    #[test]
    fn compiler_does_not_panic_on_mutated_bundled_graph(mutations in proptest::collection::vec((any::<Index>(), token_sequence_strategy(YAML_TOKENS, 2)), 1..4)) {
        let mut tokens: Vec<_> = include_str!("../../graph/pdlc.yaml").split_inclusive([' ', '\n', ',']).map(str::to_owned).collect();
        for (index, replacement) in mutations {
            *index.get_mut(&mut tokens) = replacement;
        }
        assert_compiles_or_reports_errors(&tokens.concat());
    }

    #[test]
    fn nodes_are_sorted_topologically(edges in forward_edges_strategy(), declaration_order in Just(Vec::from_iter(0..TERMINAL_INDEX)).prop_shuffle()) {
        let graph = compile_graph(&declaration_order, &edges).unwrap();
        let get_node_index = |node: usize| graph.require_node(&format!("n{node}")).unwrap().0;
        prop_assert_eq!(graph.nodes.len(), TERMINAL_INDEX + 1);
        prop_assert!(edges.iter().all(|&(from, to)| get_node_index(from) < get_node_index(to)));
    }

    #[test]
    fn edge_creating_cycle_is_rejected(mut edges in forward_edges_strategy(), reversed in any::<Index>()) {
        let (from, to) = *reversed.get(&edges);
        edges.push((to, from));
        prop_assert!(compile_graph(&Vec::from_iter(0..TERMINAL_INDEX), &edges).is_err());
    }
}
