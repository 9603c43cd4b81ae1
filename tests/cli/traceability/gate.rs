//! The gate's test requirements: completed or reworded requirements need tests, and a last test must not be removed.

use pretty_assertions::assert_eq;

use super::*;

const TEST_FILE: &str = "tests/test_x.py";
const FIRST_TEST: &str = "# specs/001-holds FR-001\ndef test_week():\n    assert keep() == 7\n";
const MAIL_TEST: &str = "\n# FR-002\ndef test_mail(): ...\n";

/// Creates a repository where, on `main`, FR-001 is done and tested and FR-002 is open. A second feature has the same
/// ids.
fn create_partially_complete_repo() -> Repo {
    let repo = create_spec_kit_repo();
    add_feature(&repo, "002-fees");
    repo.append(SPEC_KIT_TASKS, "- [x] T002 Keep (FR-001)\n- [ ] T003 Mail (FR-002)\n- [ ] T004 Tidy\n");
    repo.write(TEST_FILE, format!("import os\n\n{FIRST_TEST}"));
    repo.init_git_and_branch()
}

fn complete_mail_task(repo: &Repo) -> &Repo {
    repo.replace_text(SPEC_KIT_TASKS, "[ ] T003", "[x] T003").write_code()
}

#[test]
fn only_requirements_completed_by_changeset_require_tests() {
    let repo = create_partially_complete_repo();
    complete_mail_task(&repo).run_gate("").assert_exit_code(0);
    repo.run_gate("--require-tests")
        .assert_exit_code(1)
        .assert_stdout_contains("FR-002 is unproven")
        .assert_output_excludes("FR-003");
    // The test names no item, but the changeset adds the test and works on exactly one item.
    repo.write("tests/test_y.py", format!("import os\n{MAIL_TEST}"));
    for (result_xml, expected_exit_code) in [(SKIPPED, 1), (FAILED, 1), ("", 0)] {
        repo.write("../out.xml", format_junit(&[("tests.test_y", "test_mail", result_xml)]));
        repo.run_gate("--require-tests --test-results ../out.xml").assert_exit_code(expected_exit_code);
    }
    let report = repo.run_gate("--test-results ../out.xml --json").json();
    let requirement = &report["items"][0]["proof"][0];
    assert_eq!(
        [&requirement["id"], &requirement["proof"], &requirement["tests"][0]["name"]],
        ["FR-002", "passed", "test_mail"]
    );
    repo.run_gate("--test-results ../out.xml --format markdown")
        .assert_stdout_contains("FR-002")
        .assert_stdout_contains("passed");
}

#[test]
fn failing_test_fails_gate_when_no_item_changed() {
    let repo = create_partially_complete_repo();
    repo.write_code().write("../out.xml", format_junit(&[("tests.test_x", "test_week", FAILED)]));
    repo.run_gate("--test-results ../out.xml").assert_exit_code(1).assert_stdout_contains("FR-001 has a failing test");
}

#[test]
fn reworded_requirement_with_unchanged_tests_warns() {
    let repo = create_partially_complete_repo();
    repo.replace_text(SPEC, "follow rule 1", "follow rule 1 for a fortnight")
        .append(TEST_FILE, "\ndef test_other(): ...\n");
    repo.run_gate("--json").assert_exit_code(0).assert_stdout_contains("test-outdated");
    repo.replace_text(TEST_FILE, "== 7", "== 14")
        .run_gate("--json")
        .assert_exit_code(0)
        .assert_output_excludes("test-outdated");
}

#[test]
fn removed_last_test_is_reported_when_no_item_changed() {
    let repo = create_partially_complete_repo();
    repo.remove(TEST_FILE)
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("removes the last test of requirement FR-001");
    repo.run_gate("--require-tests").assert_exit_code(1);
    repo.write("tests/test_moved.py", FIRST_TEST)
        .run_gate("--require-tests")
        .assert_exit_code(0)
        .assert_output_excludes("last test");
}

#[test]
fn changeset_cannot_disable_require_tests_setting() {
    let repo = create_partially_complete_repo();
    repo.write(".the-loop/settings.yaml", "gate: {requireTests: true}\n").commit().git(&["branch", "--force", "main"]);
    complete_mail_task(&repo).run_gate("").assert_exit_code(1).assert_stdout_contains("FR-002 is unproven");
    repo.remove(".the-loop/settings.yaml")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("FR-002 is unproven");
}

#[test]
fn skipping_or_reattributing_last_test_fails_gate() {
    let repo = create_partially_complete_repo();
    repo.replace_text(TEST_FILE, "def test_week", "@skip\ndef test_week");
    repo.write("../out.xml", format_junit(&[("tests.test_x", "test_week", SKIPPED)]));
    repo.run_gate("--require-tests --test-results ../out.xml")
        .assert_exit_code(1)
        .assert_stdout_contains("disables the last test");
    repo.replace_text(TEST_FILE, "001-holds", "002-fees")
        .run_gate("--require-tests")
        .assert_exit_code(1)
        .assert_stdout_contains("removes the last test");
}

#[test]
fn renamed_existing_test_and_fixture_do_not_count_for_completed_requirement() {
    let repo = create_partially_complete_repo();
    repo.write("test_y.py", format!("x = 1{MAIL_TEST}"))
        .write("tests/fixtures/test_z.py", "x = 1\n# specs/001-holds FR-003\ndef test_z(): ...\n");
    repo.commit().git(&["branch", "--force", "main"]);
    complete_mail_task(&repo).replace_text("test_y.py", "test_mail", "test_post").remove("tests/fixtures");
    repo.run_gate("--require-tests")
        .assert_exit_code(1)
        .assert_stdout_contains("FR-002 is unproven")
        .assert_output_excludes("FR-003");
}
