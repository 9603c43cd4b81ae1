use pretty_assertions::assert_eq;
use serde_json::json;

use crate::mission::*;
use crate::support::*;

#[test]
fn events_are_reduced_by_timestamp_then_id_regardless_of_file_order() {
    let repo = Repo::with_planned_packages(&["", "", "", ""]);
    let mut utc_suffix_event = build_transition_event("E", 0, "WP02", "genesis", "doing");
    utc_suffix_event["at"] = json!("2026-01-01T01:00:00Z");
    utc_suffix_event["actor"] = json!({"tool": "claude", "role": "implementer"});
    repo.write_events(&[
        build_transition_event("B", 2, "WP01", "planned", "done"),
        build_transition_event("A", 1, "WP01", "genesis", "planned"),
        build_transition_event("B", 9, "WP01", "done", "canceled"),
        utc_suffix_event,
        build_transition_event("D", 5, "WP02", "planned", "blocked"),
        build_transition_event("Z", 5, "WP03", "in_review", "approved"),
        build_transition_event("F", 5, "WP03", "in_review", "in_progress"),
        build_transition_event("G", 5, "WP09", "genesis", "claimed"),
        json!({"event_type": "WPCreated", "wp_id": 7, "to_lane": "nowhere"}),
        json!({"type": "RetrospectiveCaptured", "wp_id": null}),
    ]);
    assert_eq!(repo.read_lanes(), ["done", "in_progress", "in_progress", "planned", "claimed"]);
    let status = repo.run_and_assert_unchanged("status --feature fines --json").json();
    assert_eq!((&status["mission_slug"], &status["total_wps"]), (&json!(MISSION_SLUG), &json!(5)));
    assert_eq!(status["by_lane"], json!({"planned": 1, "claimed": 1, "in_progress": 2, "done": 1}));
    assert_eq!(
        (&status["progress_percentage"], &status["work_packages"][1]["agent"]),
        (&json!(33.0), &json!("claude"))
    );
}

#[test]
fn legacy_review_claim_parses_and_front_matter_and_snapshot_are_ignored() {
    let repo = Repo::with_planned_packages(&[""]);
    let mut claim_event = build_transition_event("B", 2, "WP01", "for_review", "in_progress");
    claim_event["review_ref"] = json!("action-review-claim");
    repo.write_events(&[build_transition_event("A", 1, "WP01", "in_progress", "for_review"), claim_event]);
    repo.replace_text(&package_file_path("WP01"), "title:", "lane: done\ntitle:")
        .write(&format!("{MISSION_DIRECTORY}/status.json"), "not even JSON");
    assert_eq!(repo.read_lanes(), ["in_progress"]);
}

#[test]
fn corrupt_event_reports_line_number_and_modifies_no_file() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    let valid_log = repo.read(MISSION_EVENT_LOG);
    let unknown_lane_event = build_transition_event("A", 1, "WP01", "planned", "shipped").to_string();
    for corrupt_line in ["{oops}", "{\"wp_id\": \"WP01\", \"to_lane\": \"done\"}", "{}", &unknown_lane_event] {
        repo.write(MISSION_EVENT_LOG, format!("{valid_log}{corrupt_line}\n"));
        for command_line in
            ["status", "next", "implement WP01", "move-task WP01 --to blocked", "merge --dry-run", "materialize"]
        {
            repo.run_and_assert_unchanged(command_line)
                .assert_exit_code(2)
                .assert_stderr_contains("status.events.jsonl:2");
        }
        repo.run("check fines").assert_exit_code(1).assert_stdout_contains("status.events.jsonl:2");
    }
}

#[test]
fn bom_and_crlf_do_not_change_board_status() {
    let repo = Repo::with_finalized_mission("lanes", &["", "WP01"]);
    let expected_status = repo.implement_and_submit("WP01").run("status --json").stdout;
    for file in [
        MISSION_EVENT_LOG,
        &package_file_path("WP02"),
        &format!("{MISSION_DIRECTORY}/meta.json"),
        &format!("{MISSION_DIRECTORY}/lanes.json"),
    ] {
        repo.write(file, format!("\u{feff}{}\r\n", repo.read(file).replace('\n', "\r\n")));
    }
    repo.replace_text(&package_file_path("WP02"), "dependencies: [WP01]", "Dependencies: wp01");
    assert_eq!(repo.run("status --json").stdout, expected_status);
}

#[test]
fn status_all_lists_valid_boards_when_one_is_corrupt() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    repo.write("kitty-specs/other/status.events.jsonl", "oops\n")
        .run("status --all")
        .assert_exit_code(2)
        .assert_stdout_contains("1 planned")
        .assert_stderr_contains("other");
    repo.run("status").assert_exit_code(2).assert_stderr_contains("no work item given");
    repo.remove("kitty-specs/other").run("materialize").assert_exit_code(0);
    for view in ["status", "progress", "board-summary"] {
        assert!(repo.read(&format!(".kittify/derived/{MISSION_SLUG}/{view}.json")).contains("\"total_wps\": 1"));
    }
    assert_eq!(repo.read_git_output("status --porcelain"), "");
}

#[test]
fn event_log_is_read_from_any_checkout_or_from_coordination_branch() {
    let repo = Repo::with_finalized_mission("coord", &[""]);
    let workspace = repo.start_package("WP01");
    repo.run_in_directory(&workspace, "status").assert_stdout_contains("in_progress");
    repo.run_in_directory(&workspace, "check fines").assert_stdout_contains("WP01 (in_progress)");
    assert!(!repo.has_path(MISSION_EVENT_LOG));
    repo.remove(&format!(".worktrees/{MISSION_SLUG}-coord"))
        .run_and_assert_unchanged("status")
        .assert_stdout_contains("in_progress");
    assert_eq!(repo.force_transition("WP01", "blocked").read_lanes(), ["blocked"]);
}

#[test]
fn check_and_gate_evaluate_mission_packages() {
    let repo = Repo::with_finalized_mission("single_branch", &["", "WP01"]);
    repo.run("check fines").assert_exit_code(1).assert_stdout_contains("2 work package(s) not approved");
    repo.git(&["switch", "-qc", "change"])
        .implement_and_submit("WP01")
        .review_and_approve("WP01")
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("1/2 tasks done");
    repo.run_gate("--complete").assert_exit_code(1);
    repo.force_transition("WP02", "canceled").run("check fines").assert_exit_code(0);
    repo.run("trace").assert_stdout_contains("[x] WP01, [ ] WP02");
    repo.replace_text(&package_file_path("WP01"), "dependencies: []", "dependencies: [WP02, WP07]");
    repo.run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("WP01 -> WP02 -> WP01")
        .assert_stdout_contains("WP07, and there is no such package");
}

#[test]
fn research_mission_passes_without_packages() {
    let repo = Repo::with_planned_packages(&[]);
    repo.remove(&format!("{MISSION_DIRECTORY}/tasks.md")).run("check fines").assert_exit_code(1);
    repo.write(&format!("{MISSION_DIRECTORY}/meta.json"), "{\n\t\"mission_type\": \"research\"\n}")
        .run("check fines")
        .assert_exit_code(0);
}

#[test]
fn events_written_by_first_release_are_parsed() {
    let repo = Repo::with_planned_packages(&["", ""]);
    repo.write(MISSION_EVENT_LOG, include_str!("../stored/board.events.jsonl"));
    assert_eq!(repo.read_lanes(), ["approved", "in_progress"]);
    repo.run("status").assert_stdout_contains("bo, 0/1 subtasks");
}

#[test]
fn research_mission_fails_while_existing_package_is_incomplete() {
    let repo = Repo::with_planned_packages(&[""]);
    repo.write(&format!("{MISSION_DIRECTORY}/meta.json"), r#"{"mission": "research"}"#)
        .remove(&format!("{MISSION_DIRECTORY}/tasks.md"));
    repo.replace_text(&package_file_path("WP01"), "[FR-001]", "[FR-001, NFR-009]");
    repo.run("check --all")
        .assert_exit_code(1)
        .assert_stdout_contains("WP01 (planned)")
        .assert_stdout_contains("NFR-009")
        .assert_output_excludes("missing");
    repo.remove(&format!("{MISSION_DIRECTORY}/tasks")).run("check --all").assert_exit_code(0);
}
