//! Every package file, review and log value is evaluated or reported.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::mission::*;
use crate::support::*;

const REJECTED_REVIEW: &str = "---\nverdict: rejected\n---\n\nIncomplete.\n";

fn get_task_path(name: &str) -> String {
    format!("{MISSION_DIRECTORY}/tasks/{name}")
}

fn create_approval_event(key: &str, value: Value) -> Value {
    let mut approval = build_transition_event("approval", 9, "WP01", "in_review", "approved");
    approval[key] = value;
    approval
}

/// Creates a mission that has one approved package and passes `check`.
fn create_approved_mission() -> Repo {
    let repo = Repo::with_planned_packages(&[""]);
    repo.write_events(&[create_approval_event("actor", json!("rui"))]).run("check fines").assert_exit_code(0);
    repo
}

#[test]
fn package_at_an_unconventional_path_is_evaluated_or_reported() {
    for (name, text, expected) in [
        ("planned/phase-1/WP02-b.md", "Build it.\n", "WP02 (planned)"),
        ("WP01-part/WP02-b.md", "Build it.\n", "WP02 (planned)"),
        ("planned/WP01-b.md", "---\nowned_files: [lib]\n---\n", "WP01 is also defined by WP01-part.md"),
        ("02-b.md", "---\nwork_package_id: WP02\ntitle: a: b\n---\n", "not valid YAML"),
        ("02-b.md", "---\nowned_files: [lib]\n---\n", "work package has no id"),
        ("planned/WP02-b.md", "\0\0binary", "WP02-b.md"),
    ] {
        create_approved_mission()
            .write(&get_task_path(name), text)
            .run("check fines")
            .assert_exit_code(1)
            .assert_stdout_contains(expected);
    }
}

#[test]
fn notes_below_the_tasks_directory_are_not_packages() {
    let repo = create_approved_mission();
    repo.write(&get_task_path("WP01-part/WP01-notes.md"), "Notes.\n");
    repo.write(&get_task_path("WP01-part/handoff.md"), "# WP07 handoff\n");
    repo.write(&get_task_path("notes/README.md"), "---\nunclosed\n").run("check fines").assert_exit_code(0);
}

#[test]
fn linked_directory_of_packages_is_reported() {
    let repo = create_approved_mission();
    repo.write(&format!("{MISSION_DIRECTORY}/later/WP02-b.md"), "Build it.\n")
        .create_symlink(&get_task_path("later"), "../later");
    repo.run("check fines").assert_exit_code(1).assert_stdout_contains("symbolic link");
}

#[test]
fn misspelled_key_is_reported() {
    for (key, misspelled_key) in
        [("dependencies", "dependancies"), ("owned_files", "ownedFiles"), ("subtasks", "sub-tasks")]
    {
        let repo = Repo::with_planned_packages(&[""]);
        repo.replace_text(&package_file_path("WP01"), key, misspelled_key)
            .run("finalize-tasks")
            .assert_exit_code(2)
            .assert_stderr_contains(misspelled_key);
    }
}

#[test]
fn unreadable_task_list_fails_board_commands() {
    let repo = Repo::with_finalized_mission("lanes", &["", ""]);
    repo.write(&format!("{MISSION_DIRECTORY}/tasks.md"), "## WP02\n\nDepends on WP01\n\0\0");
    repo.run("implement WP02").assert_exit_code(2).assert_stderr_contains("tasks.md");
}

#[test]
fn heading_with_no_package_file_is_a_warning() {
    let repo = create_approved_mission();
    let task_list = format!("{MISSION_DIRECTORY}/tasks.md");
    repo.append(&task_list, "\n## WP1: Part\n\n## ~~WP03~~ Dropped\n").run("check fines --strict").assert_exit_code(0);
    repo.append(&task_list, "\n## WP02: Bills\n")
        .run("check fines")
        .assert_exit_code(0)
        .assert_stdout_contains("WP02 has a heading");
    repo.run("finalize-tasks --dry-run").assert_exit_code(0).assert_stderr_contains("WP02 has a heading");
}

#[test]
fn board_is_validated_under_a_graph_with_no_board_hook() {
    let repo = create_approved_mission();
    repo.write("graph.yaml", "items: kitty-specs/*\nstart: work\nnodes:\n  - {id: work, terminal: true, produces: tasks.md, exit: [{hook: validate-artifacts, with: {checkmarks: complete}}]}\n");
    repo.run("check fines --graph graph.yaml").assert_exit_code(0);
    repo.write(&get_task_path("WP01-part/review-cycle-1.md"), REJECTED_REVIEW);
    repo.run("check fines --graph graph.yaml").assert_exit_code(1).assert_stdout_contains("last review rejects it");
}

#[test]
fn board_does_not_replace_a_checklist_that_is_counted_with_the_task_list() {
    let repo = create_approved_mission();
    let hook = "{hook: validate-artifacts, with: {checkmarks: complete, validates: [release.md]}}";
    repo.write("graph.yaml", format!("extends: spec-kitty\nnodes: [{{id: implement, exit: [{hook}]}}]\n"));
    let checklist = format!("{MISSION_DIRECTORY}/release.md");
    repo.write(&checklist, "- [ ] Sign off\n")
        .run("check fines --graph graph.yaml")
        .assert_exit_code(1)
        .assert_stdout_contains("release.md:1");
    repo.replace_text(&checklist, "[ ]", "[x]").run("check fines --graph graph.yaml").assert_exit_code(0);
}

#[test]
fn board_is_validated_at_a_waived_node() {
    let repo = create_approved_mission();
    repo.write(&format!("{MISSION_DIRECTORY}/meta.json"), r#"{"mission_type": "research"}"#)
        .remove(&format!("{MISSION_DIRECTORY}/tasks.md"));
    repo.rename(&package_file_path("WP01"), &get_task_path("01-part.md")).run("check fines").assert_exit_code(0);
    repo.write(&get_task_path("WP01/review-cycle-1.md"), REJECTED_REVIEW)
        .run("check fines")
        .assert_exit_code(1)
        .assert_stdout_contains("rejects it");
}

#[test]
fn incomplete_review_result_in_event_log_is_evaluated() {
    for (review, expected) in [
        (json!({"verdict": "changes_requested", "reviewer": "rui"}), "rejects it"),
        (json!({"verdict": "vetoed", "reviewer": "rui", "reference": "r"}), "neither approves nor rejects"),
    ] {
        let repo = Repo::with_planned_packages(&[""]);
        repo.write_events(&[create_approval_event("review_result", review)])
            .run("check fines")
            .assert_exit_code(1)
            .assert_stdout_contains(expected);
    }
}

#[test]
fn invalid_commit_id_in_event_log_is_reported_as_corrupt() {
    let repo = Repo::with_planned_packages(&[""]);
    repo.write_events(&[create_approval_event("policy_metadata", json!({"work": {"head": "not a commit"}}))]);
    repo.run("status").assert_exit_code(2).assert_stderr_contains("policy_metadata.work is invalid");
}

#[test]
fn review_override_without_reason_is_ignored() {
    let repo = create_approved_mission();
    let review = REJECTED_REVIEW.replace("verdict", "review_artifact_override_actor: ana\nverdict");
    repo.write(&get_task_path("WP01-part/review-cycle-1.md"), review)
        .run("check fines")
        .assert_exit_code(1)
        .assert_stdout_contains("rejects it");
}

#[test]
fn override_does_not_apply_to_a_later_rejection() {
    let repo = Repo::with_planned_packages(&[""]);
    let mut rejection = build_transition_event("rejection", 5, "WP01", "in_review", "planned");
    rejection["review_result"] = json!({"verdict": "changes_requested", "reviewer": "rui", "reference": "r"});
    for (override_second, exit_code) in [(7, 0), (3, 1)] {
        let mut annotation = build_transition_event("override", override_second, "WP01", "", "");
        annotation["kind"] = json!("annotation");
        annotation["delta"] = json!({"review": {"reason": "Arbiter's decision"}});
        repo.write_events(&[annotation, rejection.clone(), create_approval_event("force", json!(true))]);
        repo.run("check fines").assert_exit_code(exit_code);
    }
}

#[test]
fn reviews_of_a_package_with_an_unconventional_name_are_not_overwritten() {
    let repo = Repo::with_planned_packages(&[""]);
    repo.rename(&package_file_path("WP01"), &get_task_path("01-part.md"))
        .commit()
        .run("finalize-tasks")
        .assert_exit_code(0);
    for cycle_number in 1..=2 {
        repo.implement_and_submit("WP01").run("review WP01 --agent rui").assert_exit_code(0);
        let move_output = repo.run("move-task WP01 --to planned --note Incomplete --json").assert_exit_code(0).json();
        assert_eq!(move_output["review_file"], get_task_path(&format!("WP01/review-cycle-{cycle_number}.md")));
    }
}

#[test]
fn next_uses_the_templates_of_a_monorepo_member() {
    let repo = Repo::empty();
    repo.write("packages/app/kitty-specs/m/spec.md", "FR-001: Late tools cost a fine.\n");
    repo.write("packages/app/.kittify/overrides/templates/plan.md", "Member template.\n");
    repo.write(".kittify/overrides/templates/plan.md", "Root template.\n");
    repo.init_git_and_branch()
        .run("next m")
        .assert_exit_code(0)
        .assert_stdout_contains("Member template.")
        .assert_output_excludes("Root template.");
}

#[test]
fn marker_example_does_not_hide_a_question_in_the_same_paragraph() {
    let repo = Repo::empty();
    for question in [
        "Remove each [NEEDS CLARIFICATION] marker. Keep it [NEEDS CLARIFICATION: how long?]\n",
        "The map shows a [NEEDS CLARIFICATION: red or blue?] marker.\n",
        "Keep it [NEEDS CLARIFICATION—how long?]\n",
    ] {
        repo.check_with_hooks("open-questions", question).assert_message_contains("forbidden text");
    }
}
