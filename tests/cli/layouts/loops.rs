//! The loop graphs of the Python the-loop: graph selection per work item, and the state file.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use super::create_repo_without_items;
use crate::support::*;

const ITEM_DIRECTORY: &str = "docs/specs/issue-1";
const STATE_FILE: &str = "docs/specs/issue-1/work-item-state.json";
const TESTING_PLAN: &str = "docs/specs/issue-1/testing-plan.md";
const SECURITY_REVIEW: &str = "docs/specs/issue-1/evidence/security-review.md";
const HUMAN_NODES: [&str; 5] = ["requirements-approval", "design-approval", "spec-quiz", "code-quiz", "human-approval"];

fn format_sections(names: &[&str]) -> String {
    names.iter().map(|name| format!("## {name}\n\nThree loans were exported.\n\n- [x] Export\n\n")).collect()
}

impl Repo {
    /// Writes a complete work item in the format of release 20, with no locked artifact.
    fn write_loop_item(&self) -> &Self {
        for file in [REQUIREMENTS, DESIGN, TASKS] {
            self.write(file, valid_artifact_text(file).replace("status: approved", "status: draft"));
        }
        self.write(
            TESTING_PLAN,
            format_sections(&["Test matrix", "Verification environment", "Evidence plan", "Verification results"]),
        );
        for (file, names) in [
            ("spec-explainer", &["Spec explainer"][..]),
            ("self-review", &["Review cycles"]),
            ("critic-review", &["Review cycles"]),
            ("security-review", &["Security review (gate)"]),
            ("explainer", &["Explainer"]),
            ("final-validation", &["Final validation evidence"]),
            ("documentation", &["Capability docs", "Documentation"]),
            ("pull-requests", &["Pull requests"]),
        ] {
            self.write(&format!("{ITEM_DIRECTORY}/evidence/{file}.md"), format_sections(names));
        }
        self
    }

    fn write_state(&self, state: &Value) -> &Self {
        self.write(STATE_FILE, format!("{state:#}"))
    }

    fn get_item_graph(&self) -> Value {
        self.run("check issue-1 --json").json()["graph"].clone()
    }
}

fn create_complete_loop_repo() -> Repo {
    let repo = Repo::empty();
    repo.write_loop_item();
    repo
}

#[test]
fn graph_selection_prefers_state_file_then_artifacts_then_settings() {
    let repo = Repo::empty();
    assert_eq!(repo.write_valid_artifacts(&[REQUIREMENTS]).get_item_graph(), "pdlc");
    repo.write(".the-loop/settings.yaml", "graphs: {pdlc: {default: pdlc-work-item-loop}}");
    assert_eq!(repo.get_item_graph(), "pdlc-work-item-loop");
    assert_eq!(repo.write_valid_artifacts(&[EXECUTION_LOG]).get_item_graph(), "pdlc");
    assert_eq!(repo.write(TESTING_PLAN, "").get_item_graph(), "pdlc-11");
    repo.write_state(&json!({"loop": "pdlc-adhoc-loop"}))
        .run("check issue-1")
        .assert_exit_code(1)
        .assert_stdout_contains("does not include requirements.md");
    repo.remove(REQUIREMENTS);
    for name in ["work-item", "contribution", "adhoc", "review", "pr"].map(|name| format!("pdlc-{name}-loop")) {
        assert_eq!(repo.write_state(&json!({"loop": name})).get_item_graph(), name);
    }
}

#[test]
fn invalid_state_file_blocks_item_and_reports_location() {
    for (text, expected_error) in [
        ("{\n  \"loop\": }", "work-item-state.json:2"),
        ("", "could not be read"),
        ("[]", "must be an object"),
        ("{\"skips\": [\"design\"]}", "must be an object"),
        ("{\n\"loop\": \"ours\"}", "\"ours\", is not known"),
    ] {
        let repo = create_repo_without_items();
        repo.write_loop_item()
            .write(STATE_FILE, text)
            .run("check --all --fail-on block")
            .assert_exit_code(1)
            .assert_stdout_contains(expected_error);
        repo.run_gate("").assert_exit_code(1).assert_stdout_contains(expected_error);
    }
}

#[test]
fn human_node_outcomes_count_as_unsigned_decisions() {
    let repo = create_complete_loop_repo();
    let nodes: Value = HUMAN_NODES.iter().map(|node| (*node, json!({"outcome": "approved"}))).collect();
    repo.run("check issue-1 --fail-on block")
        .assert_exit_code(0)
        .assert_stdout_contains("UNMET (at requirements-approval)");
    repo.write_state(&json!({"nodes": nodes}))
        .run("check issue-1")
        .assert_exit_code(0)
        .assert_stdout_contains("UNCHECKED spec-explainer");
    repo.replace_text(STATE_FILE, "approved", "changes-requested")
        .run("check issue-1 --fail-on block")
        .assert_exit_code(1);
    repo.write_state(&json!({"nodes": nodes})).write(SIGNERS, repo.generate_ssh_key("ines", "ed25519"));
    repo.run("check issue-1").assert_exit_code(1).assert_stdout_contains("it is not signed");
}

#[test]
fn skip_exempts_artifacts_but_new_skip_fails_gate() {
    let repo = create_repo_without_items();
    repo.write_loop_item().write_code().run_gate("").assert_exit_code(0);
    repo.remove(TESTING_PLAN)
        .write_state(&json!({"skips": {"test-planning": {}}}))
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("skips test-planning");
    repo.run_gate("--allow-skips")
        .assert_exit_code(1)
        .assert_stdout_contains("evidence/verification.md")
        .assert_output_excludes("testing-plan.md");
    repo.write(&format!("{ITEM_DIRECTORY}/evidence/verification.md"), format_sections(&["Verification results"]))
        .run_gate("--allow-skips")
        .assert_exit_code(0);
    repo.git(&["branch", "--force", "main"]).append(DESIGN, "More.\n").run_gate("").assert_exit_code(0);
}

#[test]
fn opt_in_node_is_evaluated_and_its_removal_fails_gate() {
    let repo = create_complete_loop_repo();
    repo.write_state(&json!({"optIns": {"design-critic-review": {}}}))
        .run("check issue-1 --fail-on block")
        .assert_exit_code(1);
    let repo = repo.init_git_and_branch();
    repo.write_state(&json!({})).run_gate("").assert_exit_code(1).assert_stdout_contains("skips design-critic-review");
}

#[test]
fn gate_uses_item_graph_from_base() {
    let repo = create_complete_loop_repo().init_git_and_branch();
    repo.remove(SECURITY_REVIEW).write_state(&json!({"loop": "pdlc-adhoc-loop"})).write_code();
    repo.run_gate("").assert_exit_code(1).assert_stdout_contains("does not include");
    for file in [REQUIREMENTS, DESIGN, TASKS] {
        repo.remove(file);
    }
    repo.run_gate("").assert_exit_code(1).assert_stdout_contains("requirements.md");

    let repo = Repo::empty();
    repo.write_valid_artifacts(&[REQUIREMENTS]);
    let repo = repo.init_git_and_branch();
    repo.write_loop_item().write_code().run_gate("").assert_exit_code(0);
    repo.write_state(&json!({"loop": "pdlc-adhoc-loop"})).run_gate("").assert_exit_code(1);
}

#[test]
fn runner_only_hook_is_reported_as_unchecked() {
    let repo = Repo::empty();
    repo.write_state(&json!({"loop": "pdlc-adhoc-loop"}));
    assert_eq!(repo.run("check issue-1 --json").json()["nodes"][0]["status"], "unchecked");
    repo.run("check issue-1 --format junit")
        .assert_stdout_contains("<skipped message=\"not checked: that the tests pass");
    let runner_graph = "start: a\nskipSets: {all: [a]}\nnodes:\n- {id: a, entry: [notify], exit: [], skippable: true}\n- {id: b, actor: human, exit: [classify-goal]}\n- {id: c, actor: code, terminal: true}\nedges: [{from: a, to: b, on: skipped}, {from: b, to: a, on: more-work}, {from: b, to: c, on: done}]";
    repo.write("g.yaml", runner_graph)
        .run("check issue-1 --graph g.yaml")
        .assert_exit_code(1)
        .assert_stdout_contains("UNCHECKED a")
        .assert_stdout_contains("UNMET (at b)");
}

#[test]
fn small_item_requires_single_artifact() {
    let (repo, file) = (create_repo_without_items(), "docs/specs/typo/contribution.md");
    repo.run("new typo --small").assert_exit_code(0).assert_stdout_contains(file);
    repo.write_code().run_gate("").assert_exit_code(1);
    repo.write(
        file,
        format!("---\ntype: small\n---\n{}", format_sections(&["Goal", "Success criteria", "Verification results"])),
    );
    repo.run_gate("--require-item src --complete").assert_exit_code(0);
    repo.run("check typo").assert_exit_code(0);
    repo.git(&["branch", "--force", "main"])
        .write("docs/specs/typo/tasks.md", "- [ ] More\n")
        .run_gate("")
        .assert_exit_code(1);
    repo.write_valid_artifacts(&[REQUIREMENTS])
        .run("new issue-1 --small")
        .assert_exit_code(2)
        .assert_stderr_contains("already started");
}

#[test]
fn pdlc_settings_apply_to_each_loop_with_the_node() {
    let repo = create_complete_loop_repo();
    let rollback = "{id: design, exit: [{hook: validate-artifacts, with: {sections: [Rollback plan]}}]}";
    repo.write(".the-loop/settings.yaml", format!("graphs: {{pdlc: {{nodes: [{rollback}]}}}}"));
    repo.run("check issue-1").assert_stdout_contains("Rollback plan");
    repo.run("new typo --small").assert_exit_code(0);
}

#[test]
fn ticket_reference_and_cli_config_spec_dir_are_resolved() {
    let repo = create_complete_loop_repo();
    repo.rename("docs/specs", "work").write(".the-loop/cli-config.yaml", "routing:\n  graph:\n    specDir: work\n");
    repo.run("check github:tools/library#1").assert_exit_code(1).assert_stdout_contains("issue-1: UNMET");
    repo.run("new jira:example.com/LIB-7")
        .assert_exit_code(0)
        .assert_stdout_contains("work/jira-lib-7/requirements.md");
    repo.write(".the-loop/harness-config.yaml", "workflow: {specDir: other}")
        .run("check --all")
        .assert_exit_code(2)
        .assert_stderr_contains("has specDir other");
}

#[test]
fn removing_rejection_from_state_file_fails_gate() {
    let repo = create_complete_loop_repo();
    repo.write_state(&json!({"currentNode": "design", "nodes": {"design-approval": {"outcome": "changes-requested"}}}));
    let repo = repo.init_git_and_branch();
    repo.replace_text(STATE_FILE, "\"design\"", "\"design-approval\"").run_gate("").assert_exit_code(0);
    repo.remove(STATE_FILE).run_gate("").assert_exit_code(1).assert_stdout_contains("drops the rejection");
}

#[test]
fn state_value_of_the_wrong_type_blocks_the_item() {
    for (state, expected) in [
        (json!({"optIns": {"design-critic-review": true}}), "`optIns` must be an object"),
        (json!({"nodes": {"design-approval": "changes-requested"}}), "`nodes` and"),
        (json!({"handoff": "notes.md"}), "`handoff` must be an object"),
        (json!({"decisions": {"phase-selection": {"graph": {"nodes": ["design"]}}}}), "must have an `id`"),
    ] {
        create_complete_loop_repo()
            .write_state(&state)
            .run("check issue-1 --fail-on block")
            .assert_exit_code(1)
            .assert_stdout_contains(expected);
    }
}

#[test]
fn unreadable_state_file_blocks_with_graph_override() {
    let repo = Repo::with_complete_item();
    repo.write("graph.yaml", "start: review\nnodes:\n  - {id: review, actor: human, terminal: true}\n");
    repo.run("check issue-1 --graph graph.yaml --fail-on block").assert_exit_code(0);
    repo.write(STATE_FILE, "{")
        .run("check issue-1 --graph graph.yaml --fail-on block")
        .assert_exit_code(1)
        .assert_stdout_contains("could not be read");
}

#[test]
fn board_does_not_override_testing_plan_checkboxes() {
    let repo = create_complete_loop_repo();
    repo.write(&format!("{ITEM_DIRECTORY}/tasks/WP01-a.md"), "Export the loans.\n");
    repo.write(
        &format!("{ITEM_DIRECTORY}/status.events.jsonl"),
        format!("{}\n", crate::mission::build_transition_event("a", 1, "WP01", "in_review", "approved")),
    );
    repo.run("check issue-1 --fail-on block").assert_exit_code(0);
    repo.replace_text(TESTING_PLAN, "[x]", "[ ]")
        .run("check issue-1 --fail-on block")
        .assert_exit_code(1)
        .assert_stdout_contains("still unticked");
}
