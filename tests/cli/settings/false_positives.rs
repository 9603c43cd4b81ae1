//! Tests for valid changesets that must pass the gate, each paired with a similar changeset that must fail.

use pretty_assertions::assert_eq;

use super::*;

#[test]
fn revert_passes_unless_item_was_rejected_or_item_is_required() {
    let repo = create_kiro_repo();
    repo.write_code();
    let repo = repo.init_git_and_branch();
    repo.remove(KIRO_ITEM_DIRECTORY)
        .remove("src")
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("work item is deleted");
    repo.run_gate("--require-item src").assert_exit_code(1);
    repo.write(SETTINGS_PATH, "rules: {item-deleted: error}").run_gate("").assert_exit_code(1);

    let repo = Repo::with_complete_item();
    repo.write(SETTINGS_PATH, "rules: {item-deleted: off}")
        .run("approve issue-1 design-approval --reject -m No")
        .assert_exit_code(0);
    let repo = repo.init_git_and_branch();
    repo.remove("docs/specs/issue-1").run_gate("").assert_exit_code(0);
    repo.write_code().run_gate("").assert_exit_code(1).assert_stdout_contains("a human rejected");
}

#[test]
fn planned_item_is_partially_evaluated_when_changeset_completes_another_item() {
    let repo = create_kiro_repo();
    repo.replace_text(KIRO_TASKS_PATH, "[x] 2", "[ ] 2");
    let repo = repo.init_git_and_branch();
    repo.write(".kiro/specs/fees/requirements.md", "Fees are due.\n").write_code().run_gate("").assert_exit_code(1);
    repo.replace_text(KIRO_TASKS_PATH, "[ ] 2", "[x] 2")
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("fees: PASS (evaluated so far)");
    repo.write(".kiro/specs/fees/tasks.md", "- [x] 1. Charge\n")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("fees: FAIL (evaluated in full");
    repo.remove(".kiro/specs/fees/tasks.md")
        .remove(&format!("{KIRO_ITEM_DIRECTORY}/design.md"))
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("fees: FAIL");
}

#[test]
fn boundary_mention_requires_security_design_coverage_unless_negated() {
    let build_design = |security_section: &str, testing_section: &str| {
        format!(
            "{APPROVED_FRONT_MATTER}## Architecture\n\nOne job.\n\n## Security design\n\n{security_section}\n\n## Testing strategy\n\n{testing_section}\n"
        )
    };
    let boundary_mention = "The form is a trust boundary.";
    for (upstream_text, design_text, exit_code) in [
        (boundary_mention, build_design("| Boundary | Mechanism |\n|-|-|\n| Form | Size check |", "Unit tests."), 0),
        (boundary_mention, build_design("| Boundary | Mechanism |\n|-|-|\n\nIt is safe.", "Unit tests."), 1),
        (boundary_mention, build_design("It is safe.", "Boundary values."), 1),
        ("**Trust boundaries & data:** none crossed.", build_design("It is safe.", "Unit tests."), 0),
        ("There is no new trust boundary.", build_design("It is safe.", "Unit tests."), 0),
        ("### Trust boundaries\n\nNone.", build_design("It is safe.", "Unit tests."), 0),
        ("No new trust boundary, but the form's trust boundary widens.", build_design("It is safe.", "Unit tests."), 1),
        ("No input crosses the trust boundary unchecked.", build_design("It is safe.", "Unit tests."), 1),
        ("Trust boundaries: none of them is guarded.", build_design("It is safe.", "Unit tests."), 1),
    ] {
        let repo = Repo::with_complete_item();
        repo.write(
            REQUIREMENTS,
            format!(
                "{APPROVED_FRONT_MATTER}## Requirements\n\nExport.\n\n## Security considerations\n\n{upstream_text}\n"
            ),
        );
        let run = repo.write(DESIGN, &design_text).run("check issue-1 --through design --fail-on block");
        assert_eq!(run.exit_code, exit_code, "{upstream_text}\n{design_text}\n{}", run.stdout);
    }
}
