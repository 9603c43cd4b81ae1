//! `gate`: the conditions that a changeset must satisfy.

use pretty_assertions::assert_eq;

use crate::support::*;

fn create_repo_with_open_tasks() -> Repo {
    let repo = Repo::with_complete_item();
    repo.replace_text(TASKS, "[x]", "[ ]");
    repo.init_git_and_branch()
}

#[test]
fn spec_only_change_passes_and_code_change_requires_all_artifacts() {
    let repo = Repo::empty().init_git_and_branch();
    repo.write_valid_artifacts(&[REQUIREMENTS])
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("issue-1: PASS (evaluated so far)");
    repo.write_code()
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("BLOCK  design\n         · required artifact is missing (docs/specs/issue-1/design.md)")
        .assert_stdout_contains("src/renew.rs");
    repo.write_valid_artifacts(&[DESIGN, TASKS])
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("BLOCK  security-review");
    repo.write_valid_artifacts(&[EXECUTION_LOG]).run_gate("").assert_exit_code(0).assert_stdout_contains("gate: PASS");
}

#[test]
fn invalid_spec_fails_without_code_change() {
    Repo::empty()
        .init_git_and_branch()
        .write(REQUIREMENTS, APPROVED_FRONT_MATTER)
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("required section is missing: Requirements");
}

#[test]
fn through_option_limits_nodes_required_for_code_change() {
    let repo = Repo::empty().init_git_and_branch();
    repo.write_valid_artifacts(&[REQUIREMENTS]).write_code().run_gate("--through design").assert_exit_code(1);
    repo.write_valid_artifacts(&[DESIGN]).run_gate("--through design").assert_exit_code(0);
}

#[test]
fn open_tasks_fail_only_with_complete_option() {
    let repo = create_repo_with_open_tasks();
    repo.replace_text(TASKS, "[ ] Add the route", "[x] Add the route").write_code();
    repo.run_gate("").assert_exit_code(0).assert_stdout_contains("in progress: 1/3 tasks done");
    repo.run_gate("--complete").assert_exit_code(1).assert_stdout_contains("2 task(s) still unticked");
    repo.git(&["branch", "--force", "main"])
        .replace_text(TASKS, "[ ] Add the button", "[x] Add the button")
        .run_gate("--complete")
        .assert_exit_code(1);
}

#[test]
fn checking_task_with_code_change_requires_reviews() {
    let repo = create_repo_with_open_tasks();
    repo.remove(EXECUTION_LOG).commit().git(&["branch", "--force", "main"]);
    repo.replace_text(TASKS, "[ ] Add the route", "[x] Add the route").run_gate("").assert_exit_code(0);
    repo.write_code().run_gate("").assert_exit_code(1).assert_stdout_contains("BLOCK  self-review");
}

#[test]
fn work_package_transition_counts_as_item_progress() {
    let repo = Repo::empty();
    repo.write_valid_artifacts(&[REQUIREMENTS]);
    repo.init_git_and_branch()
        .write(EVENT_LOG, "{\"wp_id\": \"WP01\", \"to_lane\": \"claimed\"}\n")
        .write_code()
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("BLOCK  design");
}

#[test]
fn item_moved_out_of_layout_is_evaluated_at_new_path() {
    let (repo, archive) = (create_repo_with_open_tasks(), "docs/archive/2027-01-04-issue-1");
    repo.rename("docs/specs/issue-1", archive)
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains(&format!("3 task(s) still unticked ({archive}/tasks.md:7)"));
    repo.replace_text(&format!("{archive}/tasks.md"), "[ ]", "[x]")
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("moved from docs/specs/issue-1");
}

#[test]
fn pending_approval_fails_only_with_require_approvals() {
    let repo = Repo::empty().init_git_and_branch();
    repo.write_valid_artifacts(&[REQUIREMENTS])
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("WAIT   requirements-approval");
    repo.run_gate("--require-approvals").assert_exit_code(1);
    repo.run("approve issue-1 requirements-approval").assert_exit_code(0);
    repo.run_gate("--require-approvals").assert_exit_code(0);
    repo.write_valid_artifacts(&[DESIGN, TASKS, EXECUTION_LOG])
        .write_code()
        .run("approve issue-1 design-approval")
        .assert_exit_code(0);
    repo.run_gate("--require-approvals").assert_exit_code(1).assert_stdout_contains("WAIT   human-approval");
    // The final approval cannot be recorded while tasks are open, so the gate does not require it.
    repo.replace_text(TASKS, "[x] Tell", "[ ] Tell").run_gate("--require-approvals").assert_exit_code(0);
}

#[test]
fn new_rejection_fails_and_inherited_rejection_fails_code_change() {
    let repo = create_repo_with_open_tasks();
    repo.run("approve issue-1 design-approval --reject -m rethink").assert_exit_code(0);
    repo.run_gate("").assert_exit_code(1).assert_stdout_contains("rethink");
    repo.git(&["branch", "--force", "main"])
        .append(EXECUTION_LOG, "A note.\n")
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("inherited: changes requested");
    repo.replace_text(TASKS, "[ ] Tell", "[x] Tell")
        .write_code()
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("rethink");
}

#[test]
fn change_without_item_passes_unless_require_item_matches() {
    let repo = create_repo_with_open_tasks();
    repo.write_code()
        .run_gate("--require-item lib/**")
        .assert_exit_code(0)
        .assert_stdout_contains("no work item touched")
        .assert_stderr_contains("lib/** matches no file");
    repo.append(DESIGN, "\nA note.\n").run_gate("--require-item /specs").assert_exit_code(0);
    for glob in ["src/**", "src", "./src/", "*.rs", ".", "specs"] {
        repo.run_gate(&format!("--require-item lib/** --require-item {glob}"))
            .assert_exit_code(1)
            .assert_stdout_contains("must work on a work item");
    }
    repo.replace_text(TASKS, "[ ] Tell", "[x] Tell").run_gate("--require-item src/**").assert_exit_code(0);
}

#[test]
fn json_distinguishes_inherited_from_new_findings() {
    let repo = Repo::with_complete_item();
    repo.replace_text(DESIGN, "approved", "draft");
    let report = repo
        .init_git_and_branch()
        .replace_text(DESIGN, "One new route.", "")
        .run_gate("--format json")
        .assert_exit_code(1)
        .json();
    let item = &report["items"][0];
    assert_eq!([&report["ok"], &report["hasCode"], &item["ok"], &item["worksOn"]], [false; 4]);
    let finding_summaries: Vec<_> = item["nodes"][3]["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| format!("{} {} {}", finding["rule"], finding["inherited"], finding["fails"]))
        .collect();
    assert_eq!(finding_summaries, ["\"not-locked\" true false", "\"section-empty\" false true"]);
}

#[test]
fn project_in_subdirectory_is_evaluated_on_own_paths_only() {
    let repo = Repo::empty().init_git_and_branch();
    repo.write("app/docs/specs/issue-1/requirements.md", valid_artifact_text(REQUIREMENTS))
        .write_code()
        .run_gate("--repo app")
        .assert_exit_code(0)
        .assert_stdout_contains("issue-1: PASS");
    repo.write("app/main.rs", "")
        .run_gate("--repo app --format github")
        .assert_exit_code(1)
        .assert_stdout_contains("::error file=app/docs/specs/issue-1/design.md,");
}

#[test]
fn gate_and_check_write_no_files_and_do_not_run_fsmonitor_hook() {
    let repo = Repo::with_complete_item().init_git_and_branch();
    repo.append(DESIGN, "\nMore.\n").write_valid_artifacts(&[TASKS]).git(&[
        "config",
        "core.fsmonitor",
        "touch ran; false",
    ]);
    let snapshot_files = || {
        list_files_recursively(&repo.root)
            .into_iter()
            .map(|file| (std::fs::read(&file).unwrap(), file))
            .collect::<Vec<_>>()
    };
    let before = snapshot_files();
    repo.run("gate --base main").assert_exit_code(0);
    repo.run("check --all").assert_exit_code(1);
    assert!(snapshot_files() == before);
}
