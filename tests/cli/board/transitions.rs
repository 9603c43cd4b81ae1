use pretty_assertions::assert_eq;
use serde_json::json;

use crate::mission::*;
use crate::support::*;

#[test]
fn transition_outside_the_table_fails_and_lists_allowed_lanes() {
    let transitions = [
        ("planned", "claimed, blocked, canceled"),
        ("claimed", "in_progress, blocked, canceled"),
        ("in_progress", "for_review, approved, planned, blocked, canceled"),
        ("for_review", "in_review, blocked, canceled"),
        ("in_review", "approved, done, in_progress, planned, blocked, canceled"),
        ("approved", "done, in_progress, planned, blocked, canceled"),
        ("blocked", "in_progress, canceled"),
        ("done", "none"),
        ("canceled", "none"),
    ];
    let repo = Repo::with_finalized_mission("single_branch", &[""]);
    repo.run("mark-status TWP01").assert_exit_code(0);
    let base_commit = repo.read_git_output("rev-parse HEAD");
    for (from, allowed_lanes) in transitions {
        for (to, _) in transitions {
            repo.git(&["reset", "-q", "--hard", &base_commit]).force_transition("WP01", from);
            let command_line = format!("move-task WP01 --to {to} --agent ana --note why");
            if allowed_lanes.split(", ").any(|lane| lane == to) {
                repo.run(&command_line).assert_exit_code(0);
            } else {
                repo.run_and_assert_unchanged(&command_line)
                    .assert_exit_code(1)
                    .assert_stderr_contains(&format!("allowed from {from}: {allowed_lanes}"));
            }
        }
    }
}

#[test]
fn failed_guard_reports_its_precondition_and_forced_transition_is_logged() {
    let repo = Repo::with_finalized_mission("lanes", &["", "WP01"]);
    repo.run_and_assert_unchanged("implement WP02")
        .assert_exit_code(1)
        .assert_stderr_contains("WP02 waits for WP01 (planned)");
    repo.run_and_assert_unchanged("move-task WP02 --to claimed").assert_exit_code(1);
    repo.start_package("WP01");
    repo.run_and_assert_unchanged("implement WP01 --agent bo")
        .assert_exit_code(1)
        .assert_stderr_contains("already claimed by ana");
    repo.run_and_assert_unchanged("move-task WP01 --to for_review")
        .assert_exit_code(1)
        .assert_stderr_contains("not done: TWP01");
    repo.run_and_assert_unchanged("move-task WP01 --to approved")
        .assert_exit_code(1)
        .assert_stderr_contains("has not been reviewed");
    repo.run_and_assert_unchanged("move-task WP01 --to planned")
        .assert_exit_code(1)
        .assert_stderr_contains("a reason is required");
    repo.run_and_assert_unchanged("move-task WP01 --to done --force --agent ana")
        .assert_exit_code(1)
        .assert_stderr_contains("an actor and a reason");
    repo.run_and_assert_unchanged("mark-status T9").assert_exit_code(2).assert_stderr_contains("TWP01");
    assert!(
        repo.run_and_assert_unchanged("move-task WP07 --to done --json").assert_exit_code(2).json()["error"]
            .is_string()
    );
    let last_event = repo.force_transition("1", "done").read_events().pop().unwrap();
    assert_eq!(
        [&last_event["force"], &last_event["reason"], &last_event["actor"]],
        [&json!(true), &json!("test"), &json!("ana")]
    );
}

#[test]
fn checked_checkbox_completes_subtask_unless_event_log_overrides_status() {
    let repo = Repo::with_finalized_mission("single_branch", &[""]);
    repo.start_package("WP01");
    repo.append(&format!("{MISSION_DIRECTORY}/tasks.md"), "\n- [x] TWP01 Count\n")
        .commit()
        .run("status")
        .assert_stdout_contains("1/1 subtasks");
    repo.run("agent tasks mark-status twp01 --status pending").assert_exit_code(0);
    repo.run("move-task WP01 --to for_review").assert_exit_code(1);
}

#[test]
fn workspace_contains_approved_dependencies_and_no_later_commits() {
    let repo = Repo::with_finalized_mission("lanes", &["", "", "WP01", "WP01, WP02"]);
    repo.implement_and_submit("WP01")
        .review_and_approve("WP01")
        .implement_and_submit("WP02")
        .review_and_approve("WP02")
        .implement_and_submit("WP03");
    let workspace = repo.start_package("WP04");
    assert_eq!(["WP01", "WP02", "WP03"].map(|id| workspace.join("src").join(id).exists()), [true, true, false]);
    assert_eq!(repo.read_git_output("status --porcelain"), "");
    repo.remove(workspace.to_str().unwrap());
    assert!(repo.start_package("WP04").join("src/WP02").exists());
}

#[test]
fn conflicting_dependencies_block_submission_until_resolved() {
    let repo = Repo::with_finalized_mission("lanes", &["", "", "WP01, WP02"]);
    for id in ["WP01", "WP02"] {
        repo.commit_in_workspace(&repo.start_package(id), "README.md", id).submit_for_review(id).review_and_approve(id);
    }
    repo.run("next --result success --agent ana").assert_exit_code(0).assert_stdout_contains("conflict in README.md");
    repo.run("mark-status TWP03").assert_exit_code(0);
    repo.run("move-task WP03 --to for_review").assert_exit_code(1).assert_stderr_contains("README.md (in conflict)");
    repo.commit_in_workspace(&repo.start_package("WP03"), "README.md", "both").submit_for_review("WP03");
}

#[test]
fn board_state_files_committed_in_lanes_cause_no_merge_conflict() {
    let repo = Repo::with_finalized_mission("lanes", &["", "", "WP01, WP02"]);
    for id in ["WP01", "WP02"] {
        let workspace = repo.start_package(id);
        let event_log = repo.read(MISSION_EVENT_LOG);
        repo.commit_in_workspace(&workspace, &format!("{MISSION_DIRECTORY}/status.json"), id)
            .commit_in_workspace(&workspace, MISSION_EVENT_LOG, &event_log)
            .submit_for_review(id)
            .review_and_approve(id);
    }
    repo.implement_and_submit("WP03").review_and_approve("WP03").run("merge").assert_exit_code(0);
}

#[test]
fn planning_package_uses_primary_checkout_as_workspace() {
    let repo = Repo::with_planned_packages(&["", "WP01"]);
    repo.replace_text(&package_file_path("WP01"), "title:", "execution_mode: planning_artifact\ntitle:")
        .run("finalize-tasks")
        .assert_exit_code(0);
    assert_eq!(repo.start_package("WP01"), repo.root);
    assert!(
        repo.implement_and_submit("WP01")
            .review_and_approve("WP01")
            .start_package("WP02")
            .join("src/WP01/code.txt")
            .exists()
    );
}

#[test]
fn uncommitted_file_check_exempts_only_the_mission_event_file() {
    for topology in TOPOLOGIES {
        let repo = Repo::with_finalized_mission(topology, &[""]);
        repo.write(&format!("{MISSION_DIRECTORY}/mission-events.jsonl"), "{}\n");
        repo.write(&format!("{}/src/WP01/new.txt", repo.start_package("WP01").display()), "")
            .run("mark-status TWP01")
            .assert_exit_code(0);
        repo.run_and_assert_unchanged("move-task WP01 --to for_review")
            .assert_exit_code(1)
            .assert_stderr_contains("Blocking: 1 uncommitted file(s)")
            .assert_stderr_contains("new.txt");
        repo.remove(&format!("{}/src/WP01/new.txt", repo.start_package("WP01").display()))
            .implement_and_submit("WP01")
            .run("review WP01")
            .assert_exit_code(0);
        for file in ["notes.txt", "mission-events.jsonl", "kitty-specs/mission-fines/tasks/mission-events.jsonl"] {
            repo.write(file, "mine")
                .run_and_assert_unchanged("move-task WP01 --to approved")
                .assert_exit_code(1)
                .assert_stderr_contains(file);
            repo.remove(file);
        }
        repo.run("move-task WP01 --to approved").assert_exit_code(0);
        repo.run("move-task WP01 --to done").assert_exit_code(0);
    }
}

#[test]
fn only_event_log_is_committed_and_commit_failure_is_a_diagnostic() {
    let repo = Repo::with_finalized_mission("lanes", &["", ""]);
    repo.write("staged.txt", "mine").git(&["add", "staged.txt"]).force_transition("WP02", "blocked");
    assert_eq!(repo.read_git_output("status --porcelain"), "A  staged.txt");
    let run = repo
        .write_script(".git/hooks/pre-commit", "echo no >&2; exit 1")
        .run("move-task WP01 --to blocked --json")
        .assert_exit_code(0);
    assert!(
        run.json()["diagnostics"][0].as_str().unwrap().contains("not committed")
            && run.stderr.contains("not committed")
    );
    assert_eq!(repo.read_lanes(), ["blocked", "blocked"]);
}

#[test]
fn new_event_sorts_last_when_clock_is_behind_the_log() {
    let repo = Repo::with_planned_packages(&[""]);
    let mut future_event = build_transition_event("Z", 0, "WP01", "genesis", "planned");
    future_event["at"] = json!("2999-01-01T00:00:00Z");
    repo.write_events(&[future_event])
        .append(MISSION_EVENT_LOG, "{\"event_id\": \"torn")
        .run("implement WP01")
        .assert_exit_code(0)
        .assert_stderr_contains("was moved to");
    assert_eq!(repo.read_lanes(), ["in_progress"]);
    assert!(repo.read_events().iter().map(|event| event["at"].as_str().unwrap()).is_sorted());
}

#[test]
fn workspace_contains_transitive_dependencies_of_planning_package() {
    let repo = Repo::with_planned_packages(&["", "WP01", "WP02"]);
    repo.replace_text(&package_file_path("WP02"), "title:", "execution_mode: planning_artifact\ntitle:")
        .run("finalize-tasks")
        .assert_exit_code(0);
    let workspace = repo
        .implement_and_submit("WP01")
        .review_and_approve("WP01")
        .implement_and_submit("WP02")
        .review_and_approve("WP02")
        .start_package("WP03");
    assert!(workspace.join("src/WP01").exists() && workspace.join("src/WP02").exists());
}

#[test]
fn submission_fails_when_workspace_is_not_on_lane_branch() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    let workspace = repo.start_package("WP01");
    repo.git(&["-C", workspace.to_str().unwrap(), "switch", "-qc", "mine"])
        .commit_in_workspace(&workspace, "a.txt", "")
        .run("mark-status TWP01")
        .assert_exit_code(0);
    repo.run_and_assert_unchanged("move-task WP01 --to for_review")
        .assert_exit_code(1)
        .assert_stderr_contains("neither reviewed nor merged");
}

#[test]
fn review_diff_includes_commits_of_canceled_package_in_same_lane() {
    let repo = Repo::with_finalized_mission("lanes", &["", "WP01"]);
    repo.implement_and_submit("WP01")
        .force_transition("WP01", "canceled")
        .replace_text(&package_file_path("WP02"), "[WP01]", "[]")
        .commit();
    let review = repo.implement_and_submit("WP02").run("review WP02 --json").json();
    repo.run_shell(review["diff_command"].as_str().unwrap()).assert_stdout_contains("src/WP01/code.txt");
}

#[test]
fn outdated_event_log_copy_is_not_written() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    let workspace = repo.git(&["branch", "early"]).start_package("WP01");
    repo.git(&["switch", "-q", "early"])
        .run_and_assert_unchanged("implement WP01 --agent bo")
        .assert_exit_code(1)
        .assert_stderr_contains("behind the one on main");
    repo.git(&["rm", "-rq", "kitty-specs"])
        .run_in_directory(workspace, "implement WP01 --agent bo")
        .assert_exit_code(2)
        .assert_stderr_contains("primary checkout");

    let repo = Repo::with_finalized_mission("coord", &["", ""]);
    repo.force_transition("WP01", "blocked").git(&["clone", "-q", ".", "../clone"]);
    repo.run_in_directory("../clone", "next --result success")
        .assert_exit_code(0)
        .assert_stdout_contains("implement WP02");
}

#[test]
fn forced_transition_reassigns_package_and_unassigned_package_is_claimable() {
    let repo = Repo::with_finalized_mission("single_branch", &[""]);
    repo.start_package("WP01");
    repo.run("move-task WP01 --to in_progress --force --agent bo --note gone").assert_exit_code(0);
    repo.run("implement WP01 --agent bo").assert_exit_code(0);
    repo.run("move-task WP01 --to in_progress --force --agent migration --note old").assert_exit_code(0);
    repo.run("implement --agent cy").assert_exit_code(0);
    repo.run("implement WP01 --agent bo").assert_exit_code(1).assert_stderr_contains("claimed by cy");
}

#[test]
fn checked_subtask_id_is_recognized_with_any_delimiter() {
    for (line, exit_code) in [("TWP01. Write", 0), ("[twp01] Write", 0), ("TWP01—Write", 0), ("TWP01.2 Write", 1)] {
        let repo = Repo::with_finalized_mission("lanes", &[""]);
        repo.append(&package_file_path("WP01"), &format!("\n- [x] {line}\n")).commit().start_package("WP01");
        repo.run("move-task WP01 --to for_review").assert_exit_code(exit_code);
    }
}
