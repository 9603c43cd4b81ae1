//! Tests that the gate applies both the base and the head settings to a changeset.

use super::*;

/// Creates a repository where the base settings require a section and the changeset adds an item without that section.
fn create_item_missing_required_section() -> Repo {
    let repo = Repo::empty();
    repo.write(SETTINGS_PATH, build_rollback_settings()).write("lax.yaml", "rules: {}\n");
    let repo = repo.init_git_and_branch();
    repo.write_kiro_item(KIRO_ITEM_DIRECTORY);
    repo
}

#[test]
fn settings_edit_in_changeset_cannot_bypass_gate() {
    let edits: [fn(&Repo) -> &Repo; 7] = [
        |repo| repo.write(SETTINGS_PATH, ""),
        |repo| {
            repo.write(
                SETTINGS_PATH,
                build_rollback_settings() + "ignore: [{item: holds, reason: Mine}]\ngate: {through: requirements}",
            )
        },
        |repo| repo.remove(SETTINGS_PATH),
        |repo| repo.rename(SETTINGS_PATH, ".the-loop/old.yaml"),
        |repo| repo.remove(SETTINGS_PATH).create_symlink(SETTINGS_PATH, "../lax.yaml"),
        |repo| repo.rename(".the-loop", "elsewhere").create_symlink(".the-loop", "elsewhere").write(SETTINGS_PATH, ""),
        |repo| repo.write(SETTINGS_PATH, "gate: {base: HEAD}"),
    ];
    for edit in edits {
        let repo = create_item_missing_required_section();
        edit(&repo)
            .run_gate("")
            .assert_exit_code(1)
            .assert_stdout_contains("required section is missing: Rollback plan")
            .assert_stdout_contains("loosens the settings");
        repo.run_shell("the-loop stop-hook </dev/null").assert_exit_code(2).assert_stderr_contains("Rollback plan");
        repo.run_shell("THE_LOOP_WORK_ITEM=holds the-loop stop-hook --agent cursor </dev/null")
            .assert_stdout_contains("Rollback plan");
    }
}

#[test]
fn symlinked_settings_are_resolved_at_base() {
    let repo = Repo::empty();
    repo.write("shared.yaml", build_rollback_settings())
        .write(".the-loop/README.md", "")
        .create_symlink(SETTINGS_PATH, "../shared.yaml");
    let repo = repo.init_git_and_branch();
    repo.write_kiro_item(KIRO_ITEM_DIRECTORY)
        .write("shared.yaml", "")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("Rollback plan");
    repo.remove(SETTINGS_PATH)
        .create_symlink(SETTINGS_PATH, "/etc/hostname")
        .run_gate("")
        .assert_exit_code(2)
        .assert_stderr_contains("points outside");
}

#[test]
fn stricter_settings_apply_immediately_and_relaxed_settings_after_merge() {
    let repo = create_kiro_repo().init_git_and_branch();
    repo.write(SETTINGS_PATH, build_rollback_settings())
        .write_kiro_item(".kiro/specs/fees")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("Rollback plan");

    let repo = create_kiro_repo();
    repo.write(SETTINGS_PATH, "rules: {trace-uncovered: error}\ngate: {complete: true}");
    let repo = repo.init_git_and_branch();
    repo.write(SETTINGS_PATH, "rules: {trace-uncovered: off}")
        .run_gate("--strict")
        .assert_exit_code(0)
        .assert_stdout_contains("trace-uncovered goes from error to off")
        .assert_stdout_contains("gate.complete is turned off");
    repo.replace_text(KIRO_TASKS_PATH, "  - _Requirements: 2.1_\n", "").run_gate("").assert_exit_code(1);
    repo.git(&["branch", "--force", "main", "HEAD^"])
        .run_gate("--strict")
        .assert_exit_code(0)
        .assert_output_excludes("no task cites");
}

#[test]
fn ignored_item_is_evaluated_only_when_changeset_makes_progress() {
    let repo = create_kiro_repo();
    repo.replace_text(KIRO_TASKS_PATH, "[x] 2", "[ ] 2")
        .write(SETTINGS_PATH, "ignore: [{item: holds, reason: Abandoned}]");
    let repo = repo.init_git_and_branch();
    repo.remove(&format!("{KIRO_ITEM_DIRECTORY}/design.md"))
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("Abandoned");
    repo.replace_text(KIRO_TASKS_PATH, "[ ] 2", "[x] 2")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("design.md");
}

#[test]
fn gate_options_are_read_from_settings() {
    let repo = Repo::with_complete_item();
    repo.replace_text(TASKS, "[x]", "[ ]")
        .write(SETTINGS_PATH, "gate: {requireItem: src, requireApprovals: true, base: release}");
    let repo = repo.init_git_and_branch();
    repo.git(&["branch", "release"])
        .write_code()
        .run("gate")
        .assert_exit_code(1)
        .assert_stdout_contains("must work on a work item")
        .assert_stdout_contains("against release");
    repo.replace_text(TASKS, "[ ]", "[x]")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("--require-approvals is on");
    repo.run_shell("the-loop stop-hook </dev/null").assert_exit_code(0);
}

#[test]
fn changeset_cannot_override_gate_base() {
    let repo = Repo::empty();
    repo.write(SETTINGS_PATH, "gate: {base: release}");
    let repo = repo.init_git_and_branch();
    repo.write(SETTINGS_PATH, build_rollback_settings()).commit().git(&["branch", "release"]);
    repo.remove(SETTINGS_PATH)
        .write_kiro_item(KIRO_ITEM_DIRECTORY)
        .run_shell("the-loop stop-hook </dev/null")
        .assert_exit_code(2)
        .assert_stderr_contains("Rollback plan");
}

#[test]
fn baseline_is_preserved_when_item_moves_between_item_directories() {
    let repo = Repo::empty();
    repo.write(SETTINGS_PATH, "graphs: {kiro: {items: ['features/*']}}")
        .write_kiro_item("features/holds")
        .remove("features/holds/design.md");
    let repo = repo.init_git_and_branch();
    repo.rename("features/holds", KIRO_ITEM_DIRECTORY)
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("moved from")
        .assert_stdout_contains("1 work item(s) evaluated, 0 failed");
}

#[test]
fn human_node_added_by_settings_does_not_invalidate_approvals() {
    let repo = Repo::with_complete_item();
    repo.approve_all("").write(SETTINGS_PATH, "graphs: {pdlc: {nodes: [{id: legal, after: design, actor: human}]}}");
    repo.run("check issue-1")
        .assert_exit_code(1)
        .assert_stdout_contains("approve legal")
        .assert_output_excludes("stale");
}

#[test]
fn changeset_may_add_graph_node_and_reference_it_in_settings() {
    let repo = create_kiro_repo();
    repo.write("g.yaml", "extends: kiro\n");
    let repo = repo.init_git_and_branch();
    repo.append("g.yaml", "nodes: [{id: legal, after: design, actor: human}]\n");
    repo.write(SETTINGS_PATH, "graphs: {g: {nodes: [{id: legal, required: true}]}}")
        .run_gate("--graph g.yaml")
        .assert_exit_code(0);
}
