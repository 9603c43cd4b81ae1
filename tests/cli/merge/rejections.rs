//! Tests that claims are blocked by a rejection in any storage location, and by a corrupt decision log.

use crate::support::*;

const STATE_FILE: &str = "docs/specs/issue-1/work-item-state.json";

fn create_finalized_item(topology: &str) -> Repo {
    let repo = Repo::with_complete_item();
    repo.write("docs/specs/issue-1/tasks/WP01-a.md", "---\nowned_files: [src]\n---\n\nWrite it.\n");
    repo.git(&["init", "--quiet", "--initial-branch=main"]).commit();
    repo.run(&format!("finalize-tasks --topology {topology}")).assert_exit_code(0);
    repo
}

#[test]
fn rejection_in_the_state_file_stops_claims() {
    let repo = create_finalized_item("lanes");
    repo.write(
        STATE_FILE,
        r#"{"loop": "pdlc-work-item-loop", "nodes": {"design-approval": {"outcome": "changes-requested"}}}"#,
    );
    repo.run("implement WP01").assert_exit_code(1).assert_stderr_contains("a human reviewer has rejected issue-1");
    assert_eq!(repo.run("next --result success --json").json()["step_id"], "design-approval");
}

#[test]
fn rejection_stops_unblocking_a_package() {
    let repo = create_finalized_item("lanes");
    repo.run("approve issue-1 design-approval --reject -m No").assert_exit_code(0);
    repo.run("move-task WP01 --to blocked").assert_exit_code(0);
    repo.run_and_assert_unchanged("move-task WP01 --to in_progress")
        .assert_exit_code(1)
        .assert_stderr_contains("a human reviewer has rejected issue-1");
}

#[test]
fn corrupt_decision_log_stops_claims_when_the_board_log_is_on_another_branch() {
    let repo = create_finalized_item("coord");
    repo.write("docs/specs/issue-1/status.events.jsonl", "<<<<<<< HEAD\n");
    for claim_command in ["implement WP01", "next --result success"] {
        repo.run(claim_command).assert_exit_code(2).assert_stderr_contains("corrupt row");
    }
}
