//! `approve` and `skip`, and the artifact changes that invalidate a decision.

use crate::support::*;

#[test]
fn complete_item_with_all_approvals_is_met() {
    let repo = Repo::with_complete_item();
    repo.approve_all("").run("check issue-1").assert_exit_code(0).assert_stdout_contains("issue-1: MET\n");
    repo.check_node("design-approval").assert_summary("pass").assert_message_contains("approved by ines@example.com");
}

#[test]
fn edit_invalidates_only_approvals_covering_artifact() {
    let repo = Repo::with_complete_item();
    repo.approve_all("").append(DESIGN, "\nOne more route.\n");
    repo.check_node("requirements-approval").assert_summary("pass");
    repo.check_node("design-approval")
        .assert_summary("wait approval-stale:2")
        .assert_message_contains("approval is stale: design.md changed");
    repo.check_node("human-approval").assert_summary("wait approval-stale:3");
    repo.write_valid_artifacts(&[DESIGN]).run("check issue-1").assert_exit_code(0);
    repo.append(EXECUTION_LOG, "More.\n")
        .check_node("human-approval")
        .assert_message_contains("execution-log.md changed");
}

#[test]
fn adding_or_renaming_covered_artifact_invalidates_approval() {
    let repo = Repo::with_complete_item();
    repo.approve_all("")
        .write("docs/specs/issue-1/brainstorm.md", "")
        .check_node("requirements-approval")
        .assert_message_contains("brainstorm.md changed");
    repo.remove("docs/specs/issue-1/brainstorm.md")
        .rename(REQUIREMENTS, BUGFIX)
        .check_node("requirements-approval")
        .assert_message_contains("requirements.md, bugfix.md changed");
}

#[test]
fn checking_checkbox_preserves_approval_and_editing_task_text_invalidates_approval() {
    let repo = Repo::with_complete_item();
    repo.append(DESIGN, "\n- [ ] One\n- [] Two\n\n`- [ ] code`\n").approve_all("");
    repo.replace_text(DESIGN, "[ ] One", "[x] One")
        .replace_text(DESIGN, "[] Two", "[X] Two")
        .run("check issue-1")
        .assert_exit_code(0);
    repo.replace_text(DESIGN, "[ ] code", "[x] code").run("check issue-1").assert_exit_code(1);
    repo.replace_text(DESIGN, "[x] code", "[ ] code")
        .replace_text(DESIGN, "Two", "Three")
        .run("check issue-1")
        .assert_exit_code(1);
}

#[test]
fn rejection_blocks_until_artifact_changes() {
    let repo = Repo::with_complete_item();
    repo.approve_all("")
        .run_with_arguments("approve issue-1 design-approval --reject -m", &["- Use a queue"])
        .assert_exit_code(0);
    repo.run("check issue-1 --fail-on block")
        .assert_exit_code(1)
        .assert_stdout_contains("BLOCK  design-approval")
        .assert_stdout_contains("Use a queue");
    repo.run("approve issue-1 human-approval").assert_exit_code(1).assert_stderr_contains("design-approval");
    repo.replace_text(DESIGN, "One new route.", "A queue.")
        .check_node("design-approval")
        .assert_summary("wait approval-stale:4");
    repo.approve_all("").run("check issue-1").assert_exit_code(0);
}

#[test]
fn human_node_with_unchecked_hook_requires_valid_approval() {
    let repo = Repo::with_complete_item();
    let graph = build_graph_yaml("verify-tests").replace("id: spec,", "id: spec, actor: human,");
    let check_node = || repo.run("check issue-1 --graph process.yaml --json").find_node("spec");
    repo.write("process.yaml", &graph).write("docs/specs/issue-1/spec.md", "Loans last 21 days.\n");
    check_node().assert_summary("wait not-checked approval-missing");
    repo.write("process.yaml", graph.replace("actor: human,", "actor: human, optional: true,"));
    check_node().assert_summary("unchecked not-checked");
    repo.write("process.yaml", &graph).run("approve issue-1 spec --graph process.yaml").assert_exit_code(0);
    check_node().assert_summary("unchecked not-checked");
    repo.write("docs/specs/issue-1/spec.md", "Loans last 28 days.\n");
    check_node().assert_summary("wait not-checked approval-stale:1");
}

#[test]
fn approve_fails_while_preceding_node_blocks() {
    let repo = Repo::with_complete_item();
    repo.replace_text(DESIGN, "## Architecture", "## Parts");
    repo.run("approve issue-1 design-approval")
        .assert_exit_code(1)
        .assert_stderr_contains("required section is missing: Architecture");
    assert!(!repo.has_path(EVENT_LOG));
    repo.run("approve issue-1 requirements-approval").assert_exit_code(0);
}

#[test]
fn invalid_arguments_are_usage_errors_and_write_no_event() {
    let repo = Repo::with_complete_item();
    repo.run("approve issue-1 design")
        .assert_exit_code(2)
        .assert_stderr_contains("the human nodes are: requirements-approval");
    repo.run("approve issue-1 design-aproval")
        .assert_exit_code(2)
        .assert_stderr_contains("did you mean design-approval?");
    repo.run("approve issue-2 design-approval").assert_exit_code(2);
    repo.run("approve issue-1 design-approval --reject").assert_exit_code(2);
    repo.run("skip issue-1 design").assert_exit_code(2);
    repo.run_with_arguments("skip issue-1 design --reason", &[" "]).assert_exit_code(2);
    assert!(!repo.has_path(EVENT_LOG));
}

#[test]
fn skip_is_valid_until_artifact_produced_by_node_changes() {
    let repo = Repo::with_complete_item();
    repo.remove(DESIGN).run("skip issue-1 design --reason trivial").assert_exit_code(0);
    repo.run("skip issue-1 critic-review --reason trivial").assert_exit_code(0);
    repo.run("check issue-1 --fail-on block")
        .assert_exit_code(0)
        .assert_stdout_contains("SKIP   design\n         · skipped by ines@example.com: trivial");
    repo.append(EXECUTION_LOG, "More.\n").check_node("critic-review").assert_summary("skip");
    repo.write(DESIGN, valid_artifact_text(DESIGN).replace("approved", "draft"))
        .check_node("design")
        .assert_summary("block not-locked:2 skip-stale:1");
}

#[test]
fn skipping_implementation_makes_review_nodes_required() {
    let repo = Repo::with_complete_item();
    repo.remove(EXECUTION_LOG)
        .replace_text(TASKS, "[x] Tell", "[ ] Tell")
        .run("skip issue-1 implementation --reason later")
        .assert_exit_code(0);
    repo.run("check issue-1 --so-far --fail-on block")
        .assert_exit_code(1)
        .assert_stdout_contains("BLOCK  security-review");
}

#[test]
fn required_node_cannot_be_skipped_by_command_or_forged_event() {
    let repo = Repo::with_complete_item();
    repo.replace_text(EXECUTION_LOG, "## Security review (gate)", "## Notes");
    for node in ["security-review", "human-approval"] {
        repo.run(&format!("skip issue-1 {node} --reason hurry"))
            .assert_exit_code(1)
            .assert_stderr_contains("can never be skipped");
    }
    repo.run("skip issue-1 evidence --reason hurry").assert_exit_code(0);
    repo.replace_text(EVENT_LOG, "evidence", "security-review")
        .check_node("security-review")
        .assert_summary("block section-missing decision-ignored:1");
    repo.replace_text(EVENT_LOG, "skipped", "approved")
        .check_node("security-review")
        .assert_summary("block section-missing decision-ignored:1");
}

#[test]
fn approval_recorded_for_another_item_is_ignored() {
    let repo = Repo::with_complete_item();
    repo.approve_all("").rename("docs/specs/issue-1", "docs/specs/issue-2");
    repo.run("check issue-2")
        .assert_exit_code(1)
        .assert_stdout_contains("does not count: the decision was made for issue-1");
}
