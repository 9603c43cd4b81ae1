//! Tests that a human rejection blocks claims and merges, and that `merge` fails when `gate` would fail.

use crate::support::*;

const REJECT_COMMAND: &str = "approve issue-1 design-approval --reject -m No";

fn create_planned_item() -> Repo {
    let repo = Repo::with_complete_item();
    repo.write("docs/specs/issue-1/tasks/WP01-a.md", "---\nowned_files: [src]\n---\n\nWrite it.\n");
    repo.git(&["init", "--quiet", "--initial-branch=main"]).commit();
    repo
}

fn create_item_with_approved_package(topology: &str) -> Repo {
    let repo = create_planned_item();
    repo.run(&format!("finalize-tasks --topology {topology}")).assert_exit_code(0);
    repo.commit_in_workspace(&repo.start_package("WP01"), "src/a.txt", "work")
        .run("move-task WP01 --to for_review")
        .assert_exit_code(0);
    repo.review_and_approve("WP01");
    repo
}

#[test]
fn rejection_blocks_finalize_and_claims_until_revised_or_approved() {
    let repo = create_planned_item();
    repo.run(REJECT_COMMAND).assert_exit_code(0);
    repo.run_and_assert_unchanged("finalize-tasks")
        .assert_exit_code(1)
        .assert_stderr_contains("changes requested by ines@example.com: No");
    repo.append(DESIGN, "Revised.\n").run("finalize-tasks").assert_exit_code(0);
    repo.run(REJECT_COMMAND).assert_exit_code(0);
    for claim_command in ["implement WP01", "move-task WP01 --to claimed"] {
        repo.run_and_assert_unchanged(claim_command)
            .assert_exit_code(1)
            .assert_stderr_contains("a human reviewer has rejected issue-1");
    }
    assert_eq!(repo.run("next --result success --json").json()["step_id"], "design-approval");
    repo.run("approve issue-1 design-approval").assert_exit_code(0);
    repo.run("implement WP01").assert_exit_code(0);
}

#[test]
fn rejection_blocks_merge_unless_forced_with_recorded_note() {
    for topology in crate::mission::TOPOLOGIES {
        let repo = create_item_with_approved_package(topology);
        repo.run(REJECT_COMMAND).assert_exit_code(0);
        for merge_command in ["merge --dry-run", "merge"] {
            repo.run(merge_command)
                .assert_exit_code(1)
                .assert_stderr_contains("changes requested by ines@example.com: No");
        }
        repo.run("merge --force").assert_exit_code(2).assert_stderr_contains("--note");
        repo.run("merge --force --note Agreed").assert_exit_code(0).assert_stderr_contains("forced over");
        let note = "Forced past the gate by ines@example.com: Agreed";
        assert!(
            repo.has_path("src/a.txt")
                && repo.read(EVENT_LOG).contains(note)
                && repo.read_git_output("log -1").contains(note)
        );
    }
}

#[test]
fn gate_error_introduced_by_lane_blocks_merge() {
    let repo = create_planned_item();
    repo.run("finalize-tasks").assert_exit_code(0);
    let workspace = repo.start_package("WP01");
    repo.commit_in_workspace(&workspace, "src/a.txt", "work").commit_in_workspace(
        &workspace,
        DESIGN,
        &format!("{APPROVED_FRONT_MATTER}Gone.\n"),
    );
    repo.run("move-task WP01 --to for_review").assert_exit_code(0);
    for merge_command in ["merge --dry-run", "merge"] {
        let repo = if merge_command == "merge" { &repo } else { repo.review_and_approve("WP01") };
        repo.run(merge_command)
            .assert_exit_code(1)
            .assert_stderr_contains("the gate would fail")
            .assert_stderr_contains("required section is missing: Architecture");
    }
    assert!(!repo.has_path("src"));
}

#[test]
fn rejection_recorded_in_lane_applies_to_primary_checkout() {
    let repo = create_item_with_approved_package("lanes");
    repo.run_shell(&format!("cd .worktrees/issue-1-lane-a && the-loop {REJECT_COMMAND}"))
        .assert_exit_code(0)
        .assert_stderr_contains("this is a lane");
    assert_eq!(repo.run("next --json").json()["preview_step"], "design-approval");
    repo.run("merge").assert_exit_code(1).assert_stderr_contains("changes requested by ines@example.com: No");
}

#[test]
fn final_approval_covers_code_in_lanes() {
    for topology in ["lanes", "coord"] {
        let repo = create_item_with_approved_package(topology);
        repo.write(".the-loop/settings.yaml", "gate: {requireApprovals: true}\n").approve_all("").commit();
        assert!(repo.read(EVENT_LOG).contains("\"code\":{\"src/a.txt\""), "{topology}");
        repo.run("merge --dry-run").assert_exit_code(0).assert_output_excludes("stale");
        repo.force_transition("WP01", "planned");
        repo.commit_in_workspace(&repo.start_package("WP01"), "src/a.txt", "gutted")
            .run("move-task WP01 --to for_review")
            .assert_exit_code(0);
        repo.review_and_approve("WP01")
            .run("merge")
            .assert_exit_code(1)
            .assert_stderr_contains("the code changed since, in src/a.txt");
        repo.run("approve issue-1 human-approval").assert_exit_code(0);
        repo.commit().run("merge").assert_exit_code(0);
    }
}
