//! Compile errors of custom graphs, and invariants of the bundled graphs.

use pretty_assertions::assert_eq;

use super::{BundledGraph, Graph, GraphConfigError, LAYOUT_BUNDLES, compile};
use crate::base::diagnostic::SourceText;
use crate::model::spec::{CitationPrefixes, CitationTarget, RawCitation};

const PARALLEL_BRANCHES_GRAPH: &str = include_str!("../../../tests/fixtures/parallel_branches.yaml");

/// Returns a graph with one non-terminal node, `spec`, which produces `spec.md` and has `hooks` as its exit hooks.
fn build_graph_yaml(hooks: &str) -> String {
    format!(
        "start: spec\nnodes:\n  - {{id: spec, produces: [spec.md], exit: [{hooks}]}}\n  - {{id: end, terminal: true}}\nedges: [{{from: spec, to: end}}]\n"
    )
}

fn compile_yaml(yaml: &str) -> Result<Graph, GraphConfigError> {
    compile(SourceText::from_named_text("g.yaml", yaml))
}

/// Asserts that `yaml` has `expected_count` errors, one of which contains `expected_message`.
#[track_caller]
fn assert_compile_errors(yaml: &str, expected_count: usize, expected_message: &str) {
    let error = compile_yaml(yaml).map(drop).unwrap_err();
    let messages: Vec<_> = error.findings.iter().map(ToString::to_string).collect();
    assert_eq!(error.to_string(), format!("GraphConfigError: g.yaml has {expected_count} error(s)"), "{messages:#?}");
    assert!(
        messages.iter().any(|message| message.contains(expected_message)),
        "no {expected_message:?} in {messages:#?}"
    );
}

#[track_caller]
fn assert_graph_rejected(yaml: &str, expected_message: &str) {
    assert_compile_errors(yaml, 1, expected_message);
}

#[test]
fn anchors_and_merge_keys_compile_and_second_document_or_oversized_regex_is_rejected() {
    let graph = "start: a\nnodes:\n- &a {id: a, produces: a.md, exit: lint}\n- {<<: *a, id: b}\n- {id: c, terminal: true}\nedges: [{from: a, to: b}, {from: b, to: c}]\n";
    compile_yaml(graph).unwrap();
    assert_graph_rejected(&format!("{graph}---\n{graph}"), "more than one document");
    assert_graph_rejected(&build_graph_yaml("{hook: lint, with: {forbid: '(a{1000}){1000}{1000}'}}"), "too large");
}

#[test]
fn invalid_artifact_name_is_rejected() {
    for (name, expected_message) in [
        ("|a.md", "\"|a.md\" has an empty alternative"),
        ("a.md| ", "has an empty alternative"),
        ("a.md|a.md", "repeats an alternative"),
        ("/etc/a.md", "is outside the item's directory"),
        ("a.md|x/../../b.md", "is outside the item's directory"),
        ("C:\\a.md", "is outside the item's directory"),
        ("parts/", "names a directory"),
        ("[a.md", "not a valid glob"),
    ] {
        assert_graph_rejected(&build_graph_yaml("lint").replace("spec.md", &format!("'{name}'")), expected_message);
    }
}

#[test]
fn graph_with_no_op_or_misconfigured_hooks_is_rejected() {
    assert_graph_rejected(&build_graph_yaml(""), "an agent node needs an exit hook");
    assert_graph_rejected(&build_graph_yaml("lint").replace("produces: [spec.md], ", ""), "lint has nothing to check");
    assert_graph_rejected(&build_graph_yaml("{hook: validate-artifacts, with: {sections: }}"), "nothing to check");
    assert_graph_rejected(
        &build_graph_yaml("{hook: validate-artifacts, with: {checkmarks: }}"),
        "checkmarks: expected text",
    );
    assert_graph_rejected(
        &build_graph_yaml("{hook: enforces-boundaries-from, with: {upstream: a.md, markers: []}}"),
        "nothing to check",
    );
    assert_graph_rejected(&build_graph_yaml("{hook: lint, severity: note}"), "unknown value \"note\"");
    assert_graph_rejected(&build_graph_yaml("classify-feedback"), "belongs on a node with `actor: human`");
    assert_graph_rejected("start: end\nnodes: [{id: end, terminal: true}]", "the graph checks nothing");
}

#[test]
fn invalid_graph_topology_is_rejected() {
    let with_edge = |edge: &str| format!("{PARALLEL_BRANCHES_GRAPH}  - {edge}\n");
    assert_graph_rejected(&with_edge("{from: join, to: api}"), "cycle through join, api");
    assert_graph_rejected(&with_edge("{from: api, to: ui, on: changes-requested}"), "must lead back");
    assert_graph_rejected(&with_edge("{from: api, to: ui, on: fail}"), "unknown value \"fail\"");
    assert_graph_rejected(
        &PARALLEL_BRANCHES_GRAPH.replace("  - {from: brief, to: ui}\n", ""),
        "node ui: the node is unreachable",
    );
    assert_graph_rejected(
        &PARALLEL_BRANCHES_GRAPH.replace("  - {from: ui, to: join}\n", ""),
        "node ui: the node reaches no terminal",
    );
    assert_graph_rejected(
        &PARALLEL_BRANCHES_GRAPH.replace("id: join,", "id: join, terminal: true,"),
        "has an outgoing forward edge",
    );
    assert_graph_rejected(&PARALLEL_BRANCHES_GRAPH.replace("start: brief", "start: breif"), "did you mean brief?");
    assert_graph_rejected(
        &PARALLEL_BRANCHES_GRAPH.replace("id: ui,", "id: ui, optional: true, required: true,"),
        "both optional and required",
    );
    let with_node = |node: &str| PARALLEL_BRANCHES_GRAPH.replace("edges:", &format!("  - {node}\nedges:"));
    assert_graph_rejected(
        &with_node("{id: sign-off, actor: human, required: true, terminal: true}"),
        "node sign-off: the node is unreachable",
    );
    let self_upstream_fields =
        "['*.md'], exit: [{hook: enforces-boundaries-from, with: {upstream: brief.md, markers: [x]}}]";
    assert_graph_rejected(
        &PARALLEL_BRANCHES_GRAPH.replace("[ui.md], exit: [lint]", self_upstream_fields),
        "would be compared with itself",
    );
    assert_compile_errors(&build_graph_yaml("").replace("exit: []", "descripton: x"), 2, "needs an exit hook");
    let sibling_upstream_fields =
        "[ui.md], exit: [{hook: enforces-boundaries-from, with: {upstream: api.md, markers: [x]}}]";
    assert_graph_rejected(
        &PARALLEL_BRANCHES_GRAPH.replace("[ui.md], exit: [lint]", sibling_upstream_fields),
        "no earlier node produces the upstream \"api.md\"",
    );
}

#[test]
fn malformed_graph_is_rejected() {
    assert_graph_rejected("", "a graph is a mapping");
    assert_graph_rejected("nodes: [", "g.yaml:1");
    assert_graph_rejected(&format!("version: 2\n{PARALLEL_BRANCHES_GRAPH}"), "reads version 1");
    assert_graph_rejected(&format!("items: docs/specs\n{PARALLEL_BRANCHES_GRAPH}"), "did you mean docs/specs/*?");
}

#[test]
fn bundled_graphs_require_no_regex_compilation() {
    for bundle in LAYOUT_BUNDLES {
        let graph = bundle.compile_graph().unwrap();
        assert!(!format!("{graph:?}").contains("Regex("), "{}", bundle.name);
    }
    let custom_graph = compile_yaml(&build_graph_yaml("{hook: lint, with: {forbid: TODO}}")).unwrap();
    assert!(format!("{custom_graph:?}").contains("Regex("));
}

#[test]
fn graph_over_depth_or_node_limit_is_rejected() {
    assert_graph_rejected(&format!("nodes: {}", "[".repeat(100_000)), "nested");
    assert_graph_rejected(&format!("nodes: [{}]", "{id: a},".repeat(501)), "more than the limit of 500");
}

#[test]
fn bundle_marker_directory_matches_graph_layout() {
    for bundle in LAYOUT_BUNDLES {
        assert_eq!(
            &bundle.marker_directory(),
            bundle.compile_graph().unwrap().layout.marker_directory(),
            "{}",
            bundle.name
        );
    }
}

fn format_citations(citations: &[RawCitation]) -> String {
    let ids = citations.iter().filter(|citation| !citation.is_ambiguous).map(|citation| match &citation.target {
        CitationTarget::Ids(id, _) => format!("{}:{}", id.kind, id.segments[0].number),
        name => format!("{name:?}"),
    });
    ids.collect::<Vec<_>>().join(" ")
}

#[test]
fn tests_cite_common_ids_in_comments_and_names() {
    for layout in ["spec-kit", "spec-kitty", "kiro", "pdlc"] {
        let graph = BundledGraph::from_name(layout).unwrap().compile_graph().unwrap();
        let prefixes = CitationPrefixes::from_spec_formats(graph.spec_formats());
        for (text, expected) in [
            ("REQ-001: prints", "REQ:1"),
            ("covers FR-PRINT-002", "FR-PRINT:2"),
            ("Requirement: specs/kiosk R1", "R:1"),
            ("UTF-8, ISO-8601, T001 and an R2 bucket", ""),
        ] {
            assert_eq!(format_citations(&prefixes.find_citations(text)), expected, "{layout}: {text}");
        }
        for (name, expected) in [
            ("test_req_001", "REQ:1"),
            ("test_fr_print_002_receipt", "FR-PRINT:2"),
            ("TestFrPrint002", "FR-PRINT:2"),
            ("test_req_returns_404", ""),
            ("test_parse_req_2", ""),
        ] {
            assert_eq!(format_citations(&prefixes.find_citations_in_identifier(name)), expected, "{layout}: {name}");
            assert!(expected.is_empty() || prefixes.may_contain_citation(name), "{layout}: {name}");
        }
    }
}
