//! Tests that a waived task neither blocks nor counts as done.

use pretty_assertions::assert_eq;

use super::*;

fn create_item_with_waived_task() -> Repo {
    let repo = create_kiro_repo();
    repo.replace_text(
        KIRO_TASKS_PATH,
        "[x] 2. Send mail",
        "[ ] ~~2. Send mail~~ (no mail server)\n  - [ ] 2.1 Write the letter",
    );
    repo
}

#[test]
fn waived_task_is_reported_in_every_format() {
    let repo = create_item_with_waived_task();
    for format in ["table", "json", "github", "sarif", "junit", "markdown", "html"] {
        repo.run(&format!("check holds --strict --format {format}"))
            .assert_exit_code(0)
            .assert_stdout_contains("task is waived: 2. Send mail");
    }
    assert_eq!(repo.run("check holds --json").json()["nodes"][3]["tasks"], json!({"done": 1, "waived": 2, "total": 3}));
    repo.run("trace holds").assert_stdout_contains("1 done, 0 open, 0 uncovered, 1 waived");
    let requirement = &repo.run("trace holds --json").json()["requirements"][2];
    assert_eq!(
        json!([requirement["status"], requirement["done"], requirement["tasks"][0]["waived"]]),
        json!(["waived", false, "no mail server"])
    );
}

#[test]
fn waived_task_passes_complete_gate_unless_rule_level_is_error() {
    let repo = Repo::empty();
    repo.write("README.md", "Tools.\n");
    let repo = repo.init_git_and_branch();
    repo.write_kiro_item(KIRO_ITEM_DIRECTORY)
        .replace_text(KIRO_TASKS_PATH, "[x] 2. Send mail", "[ ] 2. ~~Send mail~~ — no server")
        .write_code();
    repo.run_gate("--complete").assert_exit_code(0).assert_stdout_contains("task is waived");
    repo.write(SETTINGS_PATH, "rules: {task-waived: error}").run_gate("").assert_exit_code(1);
}

#[test]
fn check_fails_when_every_task_is_waived() {
    create_item_with_waived_task()
        .replace_text(KIRO_TASKS_PATH, "[x] 1. Store holds", "[ ] ~~1. Store holds~~ (too hard)")
        .run("check holds")
        .assert_exit_code(1)
        .assert_stdout_contains("no tasks found");
}

#[test]
fn waived_subtask_does_not_block_package_submission() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    repo.append(&crate::mission::package_file_path("WP01"), "\n- [ ] ~~TWP01 Fax it~~ (no fax line)\n")
        .commit()
        .start_package("WP01");
    repo.run("move-task WP01 --to for_review").assert_exit_code(0);
}
