//! Directory layouts of other tools: discovery, and the blocking findings of each.

mod kiro;
mod loops;
mod monorepo;
mod openspec;
mod spec_kit;

use pretty_assertions::assert_eq;

use crate::support::*;

/// Returns the exit code of `check --all`, and the findings of the first item's reached nodes as `severity rule
/// file:line`.
#[track_caller]
pub fn collect_findings(repo: &Repo) -> (i32, Vec<String>) {
    let run = repo.run("check --all --format json");
    let mut findings = Vec::new();
    for node in run.json()[0]["nodes"].as_array().unwrap().iter().filter(|node| node["reached"] == true) {
        for finding in node["findings"].as_array().unwrap() {
            let get_field = |key: &str| finding[key].as_str().unwrap();
            let line = finding["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
            findings.push(format!(
                "{} {} {}{line}",
                get_field("severity"),
                get_field("rule"),
                get_field("path").rsplit('/').next().unwrap()
            ));
        }
    }
    (run.exit_code, findings)
}

#[track_caller]
pub fn assert_findings(repo: &Repo, expected: &[&str]) {
    let (exit_code, actual) = collect_findings(repo);
    assert_eq!(actual, expected);
    assert_eq!(exit_code, i32::from(expected.iter().any(|finding| finding.starts_with("error"))));
}

/// Creates a repository on a branch with no work item at the base.
fn create_repo_without_items() -> Repo {
    let repo = Repo::empty();
    repo.write("README.md", "Tools.\n");
    repo.init_git_and_branch()
}

fn create_repo_with_all_layouts() -> Repo {
    let repo = Repo::with_complete_item();
    kiro::write_item(&repo);
    spec_kit::write_item(&repo);
    openspec::write_item(&repo);
    repo
}

#[test]
fn all_layouts_are_discovered_and_graph_option_selects_one() {
    let repo = create_repo_with_all_layouts();
    let list_graphs = |command: &str| {
        let items = repo.run(command).json();
        items.as_array().unwrap().iter().map(|item| item["graph"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(list_graphs("check --all --format json"), ["pdlc", "spec-kit", "kiro", "openspec"]);
    assert_eq!(list_graphs("check --all --format json --graph kiro"), ["kiro"]);
    repo.run("check 001 holds").assert_exit_code(0).assert_stdout_contains("2/2");
    repo.run("check --all --through plan").assert_stdout_contains("001-renewal: MET through plan");
    repo.run("check --all --through plna").assert_exit_code(2);
    repo.rename(".kiro/specs/holds", ".kiro/specs/issue-1")
        .run("check issue-1")
        .assert_exit_code(2)
        .assert_stderr_contains(".kiro/specs/issue-1");
}

#[test]
fn unrelated_specs_directory_is_not_a_layout() {
    let repo = Repo::empty();
    repo.write("specs/api/openapi.yaml", "openapi: 3.1.0\n").write("specs/models/loan_spec.rb", "describe Loan\n");
    for _ in 0..2 {
        let locations = ["docs/specs/*", "specs/* (beside .specify)", ".kiro/specs/*", "openspec/changes/*"];
        locations
            .iter()
            .fold(repo.run("check --all").assert_exit_code(2), |run, location| run.assert_stderr_contains(location));
        repo.write(".specify/memory/constitution.md", "Be kind.\n");
    }
    spec_kit::write_item(&repo);
    repo.write("docs/specs/wire-format/frames.md", "Frames.\n");
    repo.run("check --all")
        .assert_exit_code(0)
        .assert_stdout_contains("1/1")
        .assert_stderr_contains("not evaluated, because the directory has none of spec.md");
}

#[test]
fn gate_evaluates_each_changed_layout_despite_removed_marker_or_added_layout() {
    let repo = create_repo_with_all_layouts().init_git_and_branch();
    repo.replace_text(kiro::TASKS, "2.1_", "7.1_")
        .replace_text(spec_kit::SPEC, "## Success Criteria", "## Other")
        .remove(".specify");
    repo.run_gate("").assert_exit_code(1).assert_stdout_contains("2 work item(s) evaluated, 2 failed");

    let repo = Repo::with_complete_item().init_git_and_branch();
    kiro::write_item(&repo);
    repo.write_code().run_gate("").assert_exit_code(0).assert_stdout_contains("holds: PASS");
    repo.run_gate("--require-item src").assert_exit_code(1).assert_stdout_contains("must work on a work item");
}

#[test]
fn unedited_templates_block_in_every_layout() {
    for (graph, node_count) in [("spec-kit", 3), ("kiro", 3), ("openspec", 3)] {
        let repo = Repo::empty();
        repo.run(&format!("new 1-loans --graph {graph}")).assert_exit_code(0);
        repo.write(".specify/keep", "");
        for _ in 1..node_count {
            repo.run("new 1-loans").assert_exit_code(0).assert_stdout_contains("wrote");
        }
        let verdict = repo.run("check 1-loans --format json").assert_exit_code(1).json();
        let passing = verdict["nodes"].as_array().unwrap().iter().filter(|node| node["status"] == "pass");
        assert_eq!(passing.map(|node| &node["node"]).collect::<Vec<_>>(), ["complete"], "{graph}");
    }
}

#[test]
fn new_uses_existing_layout_and_templates() {
    let repo = Repo::empty();
    repo.write(".specify/templates/spec-template.md", "Ours.\n")
        .run("new 002-fines")
        .assert_exit_code(0)
        .assert_stdout_contains("specs/002-fines/spec.md");
    assert_eq!(repo.read("specs/002-fines/spec.md"), "Ours.\n");
    kiro::write_item(&repo);
    repo.run("new fees").assert_exit_code(2).assert_stderr_contains("--graph: spec-kit, kiro");
    repo.run("new .kiro/specs/fees").assert_exit_code(0).assert_stdout_contains(".kiro/specs/fees/requirements.md");
}

#[test]
fn published_schema_matches_generated_schema() {
    assert_eq!(Repo::empty().run("graph schema").stdout, include_str!("../../../graph/schema.json"));
}

#[test]
fn hook_with_incomplete_parameters_is_rejected() {
    for (hook, expected_error) in [
        ("{hook: each-section, with: {heading: a}}", "nothing to check"),
        ("{hook: traces, with: {upstream: a.md, cites: a}}", "nothing would be defined"),
        ("{hook: traces, with: {upstream: a.md, lines: a, cites: a}}", "needs a group"),
        ("{hook: validate-artifacts, with: {optionalTasks: a}}", "needs `checkmarks`"),
    ] {
        Repo::empty()
            .write("g.yaml", build_graph_yaml(hook))
            .run("graph check g.yaml")
            .assert_exit_code(2)
            .assert_stderr_contains(expected_error);
    }
}

#[test]
fn commands_report_features_missing_from_layout() {
    let repo = Repo::empty();
    repo.run("new 1-a --graph spec-kit --bug").assert_exit_code(2).assert_stderr_contains("no template for bugs");
    repo.run("new 1-a --graph spec-kit").assert_exit_code(0).assert_stderr_contains("found only beside .specify");
    repo.run("new holds --graph kiro --bug").assert_exit_code(0).assert_stdout_contains("bugfix.md");
    repo.run("approve holds requirements-approval").assert_exit_code(2).assert_stderr_contains("nothing to approve");
    repo.run("graph show").assert_stdout_contains("kiro: work items in");
    repo.run("check --mission holds --json").assert_exit_code(1).assert_stdout_contains("\"workItem\": \"holds\"");
}
