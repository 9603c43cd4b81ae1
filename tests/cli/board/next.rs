use pretty_assertions::assert_eq;

use crate::mission::*;
use crate::support::*;

/// Runs `next --result success` and returns its `kind`, `step_id`, `wp_id` and `reason`, joined by spaces. Asserts that
/// a preceding `next` query reports the same step and modifies no file.
#[track_caller]
fn run_next_step(repo: &Repo, agent_option: &str) -> String {
    let query = repo.run_and_assert_unchanged(&format!("next --json {agent_option}")).assert_exit_code(0).json();
    let run = repo.run(&format!("next --result success --json {agent_option}"));
    let step = run.json();
    assert_eq!((query["kind"].as_str(), run.exit_code), (Some("query"), i32::from(step["kind"] == "blocked")));
    assert_eq!(
        ["outcome", "preview_step", "wp_id", "reason"].map(|key| &query[key]),
        ["kind", "step_id", "wp_id", "reason"].map(|key| &step[key])
    );
    ["kind", "step_id", "wp_id", "reason"].iter().filter_map(|key| step[key].as_str()).collect::<Vec<_>>().join(" ")
}

#[test]
fn dependent_package_is_blocked_while_dependency_is_in_review() {
    for topology in TOPOLOGIES {
        let repo = Repo::with_finalized_mission(topology, &["", "WP01"]);
        assert_eq!(run_next_step(&repo, "--agent ana"), "step implement WP01");
        assert_eq!(run_next_step(&repo, ""), "step implement WP01");
        assert_eq!(run_next_step(repo.implement_and_submit("WP01"), "--agent rui"), "step review WP01");
        assert_eq!(run_next_step(&repo, "--agent ana"), "blocked review WP01 review_in_progress");
        repo.run("next").assert_stdout_contains("rui is reviewing").assert_stdout_contains("runtime/reviews");
        repo.run("move-task WP01 --to approved").assert_exit_code(0);
        assert_eq!(run_next_step(&repo, "--agent ana"), "step implement WP02");
        assert_eq!(run_next_step(repo.implement_and_submit("WP02").review_and_approve("WP02"), ""), "step accept");
        assert!(repo.read(&format!(".kittify/runtime/prompts/{MISSION_SLUG}/accept.md")).contains("the-loop merge"));
        repo.run("merge").assert_exit_code(0);
        assert_eq!(run_next_step(&repo, ""), "terminal");
        assert!(!repo.has_path(&format!("{MISSION_DIRECTORY}/mission-events.jsonl")));
    }
}

#[test]
fn next_prefers_unclaimed_package_to_oldest_review_and_never_reassigns() {
    let repo = Repo::with_finalized_mission("lanes", &["", "", ""]);
    assert_eq!(
        run_next_step(repo.implement_and_submit("WP02").implement_and_submit("WP01"), "--agent bo"),
        "step implement WP03"
    );
    assert_eq!(run_next_step(&repo, "--agent cy"), "step review WP01");
    assert_eq!(run_next_step(&repo, "--agent cy"), "step review WP02");
    assert_eq!(
        repo.run_and_assert_unchanged("next --result success --agent cy --json").assert_exit_code(0).json()["holder"],
        "bo"
    );
}

#[test]
fn claimed_package_is_resumed_and_occupied_lane_rejects_second_claim() {
    let repo = Repo::with_finalized_mission("lanes", &["", "WP01"]);
    assert_eq!(run_next_step(repo.force_transition("WP01", "claimed"), "--agent ana"), "step implement WP01");
    assert_eq!(repo.read_lanes(), ["in_progress", "planned"]);
    repo.replace_text(&package_file_path("WP02"), "[WP01]", "[]")
        .run("implement WP02 --agent bo")
        .assert_exit_code(1)
        .assert_stderr_contains("worktree of lane-a");
}

#[test]
fn next_lists_each_blocker_when_no_package_is_actionable() {
    let repo = Repo::with_finalized_mission("lanes", &["", "WP01", "", "WP03"]);
    assert_eq!(
        run_next_step(repo.force_transition("WP01", "blocked").force_transition("WP03", "canceled"), ""),
        "blocked no_actionable_wp"
    );
    repo.run("next")
        .assert_stdout_contains("WP01 is blocked: test")
        .assert_stdout_contains("WP02 waits for WP01 (blocked)")
        .assert_stdout_contains("WP04 waits for WP03 (canceled)");
}

#[test]
fn next_follows_graph_when_item_has_no_board() {
    let repo = Repo::empty();
    assert_eq!(run_next_step(repo.write(REQUIREMENTS, "Draft.\n"), ""), "step requirements-definition");
    assert_eq!(
        run_next_step(repo.write_valid_artifacts(&[REQUIREMENTS]), ""),
        "blocked requirements-approval awaiting_approval"
    );
    repo.run("approve 1 requirements-approval").assert_exit_code(0);
    repo.run("next issue-1")
        .assert_exit_code(0)
        .assert_stdout_contains("required artifact is missing")
        .assert_stdout_contains("## Security design");
    repo.write_valid_artifacts(&[DESIGN, TASKS, EXECUTION_LOG]).approve_all("");
    assert_eq!(run_next_step(&repo, ""), "terminal");
    assert_eq!(run_next_step(&Repo::with_planned_packages(&[""]), ""), "step finalize-tasks");
}

#[test]
fn next_succeeds_on_manually_written_board_without_lanes_file() {
    let repo = Repo::with_planned_packages(&["", "WP01"]);
    repo.write(&format!("{MISSION_DIRECTORY}/meta.json"), r#"{"topology": "lanes"}"#)
        .write_events(&[build_transition_event("A", 1, "WP01", "in_progress", "for_review")])
        .commit();
    assert_eq!(run_next_step(&repo, ""), "step review WP01");
    repo.run("move-task WP01 --to approved").assert_exit_code(0);
    assert_eq!(run_next_step(&repo, ""), "step implement WP02");
}

#[test]
fn next_reports_unmet_node_when_all_packages_are_done() {
    let repo = Repo::with_finalized_mission("single_branch", &[""]);
    repo.force_transition("WP01", "done")
        .remove(&format!("{MISSION_DIRECTORY}/plan.md"))
        .run("next")
        .assert_stdout_contains("finished")
        .assert_stdout_contains("unmet at plan");
}
