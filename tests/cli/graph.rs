//! Custom graphs and the `graph` subcommands. `src/model/graph/tests.rs` has the individual compile errors.

use crate::support::*;

fn run_graph_check(yaml: &str) -> ProcessOutput {
    Repo::empty().write("g.yaml", yaml).run("graph check g.yaml")
}

const PARALLEL_BRANCHES_GRAPH: &str = include_str!("../fixtures/parallel_branches.yaml");

#[test]
fn all_graph_errors_are_reported_together_with_locations() {
    let yaml = r#"version: 1
start: spec
companion: ["docs/**"]
nodes:
  - id: spec
    produces: ["a.md||b.md", ../c.md]
    optinal: true
    exit:
      - {hook: validate-artifacts, with: {section: [A], locked: perhaps}}
      - {hook: lint, with: {forbid: ["(", "a", "["]}}
      - lnit
  - {id: review, exit: [{hook: validate-artifacts, with: {sections: [B]}}]}
  - {id: island, produces: [d.md], exit: [lint]}
  - {id: end, terminal: true}
  - {id: end, terminal: true}
edges:
  - {from: spec, to: review, on: pass}
  - {from: review, to: edn, on: pass}
"#;
    insta::assert_snapshot!(run_graph_check(yaml).assert_exit_code(2).stderr, @r#"
    error: GraphConfigError: g.yaml has 13 error(s)
      · unknown key "companion" — did you mean companions? (g.yaml:3:1)
      · node spec: produces: "a.md||b.md" has an empty alternative (g.yaml:6:16)
      · node spec: produces: "../c.md" is outside the item's directory (g.yaml:6:30)
      · node spec: unknown key "optinal" — did you mean optional? (g.yaml:7:5)
      · node spec: validate-artifacts: unknown key "section" — did you mean sections? (g.yaml:9:43)
      · node spec: validate-artifacts: locked: expected true or false, found "perhaps" (g.yaml:9:65)
      · node spec: lint: forbid: "(" is not a valid regex: unclosed group (g.yaml:10:38)
      · node spec: lint: forbid: "[" is not a valid regex: unclosed character class (g.yaml:10:48)
      · node spec: unknown hook "lnit" — did you mean lint? (g.yaml:11:9)
      · node review: validate-artifacts has nothing to check: give the node `produces`, or validate-artifacts `validates` (g.yaml:12:25)
      · node island: the node is unreachable: from spec, no forward edges lead to it (g.yaml:13:10)
      · node end: duplicate id: another node has the same id (g.yaml:15:10)
      · edge from review: there is no node "edn" — did you mean end? (g.yaml:18:24)
    help: `the-loop graph hooks` lists the hooks, and `the-loop graph schema` every key
    "#);
}

#[test]
fn malformed_or_unknown_graph_exits_2() {
    run_graph_check("nodes: [")
        .assert_exit_code(2)
        .assert_stderr_contains("GraphConfigError: g.yaml has 1 error(s)")
        .assert_stderr_contains("g.yaml:1");
    Repo::empty().run("check --all --graph pdcl").assert_exit_code(2).assert_stderr_contains("did you mean pdlc?");
}

#[test]
fn parallel_branches_are_all_required_and_start_independently() {
    let repo = Repo::empty();
    let check = |flags: &str| repo.run(&format!("check issue-1 --graph g.yaml {flags}"));
    repo.write("g.yaml", PARALLEL_BRANCHES_GRAPH)
        .write("docs/specs/issue-1/brief.md", "")
        .write("docs/specs/issue-1/ui.md", "");
    check("--so-far").assert_exit_code(0);
    check("").assert_exit_code(1).assert_stdout_contains("UNMET (at api)");
    repo.write("docs/specs/issue-1/plan.md", "");
    check("--so-far").assert_exit_code(1).assert_stdout_contains("BLOCK  api");
    repo.write("docs/specs/issue-1/api.md", "");
    check("").assert_exit_code(0);
}

const RUNNER_GRAPH: &str = "
start: spec
nodes:
  - {id: spec, produces: spec.md, command: write, stage: one, maxAttempts: 3, entry: [{hook: notify}], exit: [lint-artifacts]}
  - {id: review, actor: human, session: inherit, exit: [classify-feedback, {hook: record-feedback, with: {into: spec.md}}]}
  - {id: end, terminal: true, exit: []}
  - {id: escalated, actor: human, terminal: true}
edges:
  - {from: spec, to: review, on: pass}
  - {from: review, to: end, on: approved}
  - {from: review, to: end, on: approved-with-comments}
  - {from: review, to: spec, on: changes-requested}
";

#[test]
fn runner_keys_are_accepted_and_ignored() {
    let repo = Repo::empty();
    repo.write("g.yaml", RUNNER_GRAPH).write("docs/specs/issue-1/spec.md", "");
    repo.run("approve issue-1 review --graph g.yaml").assert_exit_code(0);
    repo.run("check issue-1 --graph g.yaml").assert_exit_code(0);
}

#[test]
fn items_glob_matches_multiple_parent_directories() {
    let repo = Repo::empty();
    repo.write("g.yaml", format!("items: packages/*/specs/rfc-*\n{}", build_graph_yaml("lint")));
    repo.write("packages/a/specs/rfc-1/spec.md", "")
        .write("packages/b/specs/rfc-2/spec.md", "```")
        .write("packages/b/specs/notes/x.md", "");
    repo.run("check --all --graph g.yaml").assert_exit_code(1).assert_stdout_contains("1/2 work items satisfied");
}

#[test]
fn schema_accepts_valid_graphs_and_rejects_invalid_hooks() {
    let validator = jsonschema::validator_for(&Repo::empty().run("graph schema").assert_exit_code(0).json()).unwrap();
    let is_valid = |yaml: &str| {
        let options = serde_saphyr::options! { strict_booleans: true };
        validator.is_valid(&serde_saphyr::from_str_with_options(yaml, options).unwrap())
    };
    let parameterized_graph = build_graph_yaml(
        "{hook: validate-artifacts, severity: warning, with: {frontMatter: {tier: 3}, sections: Why}}",
    );
    for yaml in [include_str!("../../graph/pdlc.yaml"), PARALLEL_BRANCHES_GRAPH, RUNNER_GRAPH, &parameterized_graph] {
        run_graph_check(yaml).assert_exit_code(0);
        assert!(is_valid(yaml), "{yaml}");
    }
    for hooks in ["lnit", "{hook: lint, with: {diagram: true}}", "enforces-boundaries-from"] {
        assert!(!is_valid(&build_graph_yaml(hooks)), "{hooks}");
    }
}

#[test]
fn graph_show_renders_text_dot_and_mermaid() {
    let repo = Repo::empty();
    repo.write("g.yaml", RUNNER_GRAPH);
    repo.run("graph show").assert_stdout_contains("  produces   requirements.md|bugfix.md\n");
    repo.run("graph show g.yaml --format dot")
        .assert_stdout_contains("\"review\" -> \"spec\" [label=\"changes-requested\", style=dashed];");
    let mermaid = repo.run("graph show --graph g.yaml --format mermaid").assert_stdout_contains("n2([\"end\"])").stdout;
    repo.check_with_hooks("lint", &format!("```mermaid\n{mermaid}```\n")).assert_summary("pass");
}

#[test]
fn first_release_graphs_produce_same_verdicts_as_bundled_graphs() {
    let repo = Repo::with_examples();
    for name in ["pdlc", "spec-kit", "kiro", "openspec", "spec-kitty"] {
        repo.run(&format!("new fresh --graph {name}")).assert_exit_code(0);
        let summarize_nodes = |graph: &str| {
            let items =
                repo.run_with_arguments("check --all --format json --graph", &[graph]).assert_exit_code(1).json();
            let nodes = items.as_array().unwrap().iter().flat_map(|item| item["nodes"].as_array().unwrap().clone());
            nodes.map(|node| NodeReport(node).format_summary()).collect::<Vec<_>>()
        };
        assert_eq!(
            summarize_nodes(&format!("{PROJECT_ROOT}/tests/cli/stored/graphs/{name}.yaml")),
            summarize_nodes(name),
            "{name}"
        );
    }
}
