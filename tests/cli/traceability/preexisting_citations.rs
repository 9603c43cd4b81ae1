//! Preexisting tests and requirements do not count as coverage of new requirements.

use super::*;

const OLD_TEST: &str = "x = 1\n# FR-001..FR-009\ndef test_refunds(): ...\n";

fn create_repository_with_old_test() -> Repo {
    let repo = Repo::empty();
    repo.write("test_old.py", OLD_TEST);
    repo.init_git_and_branch()
}

#[test]
fn unqualified_citation_does_not_count_for_an_item_that_the_change_adds() {
    let repo = create_repository_with_old_test();
    add_feature(&repo, "001-holds");
    repo.run_gate("--require-tests")
        .assert_exit_code(1)
        .assert_stdout_contains("the citation at test_old.py:2 does not name this item");
    repo.replace_text("test_old.py", "# FR", "# specs/001-holds FR").run_gate("--require-tests").assert_exit_code(0);
}

#[test]
fn unqualified_citation_does_not_count_for_an_item_that_was_merged_later() {
    for (is_test_older, expected_exit_code) in [(true, 1), (false, 0)] {
        let repo = create_repository_with_old_test();
        if !is_test_older {
            repo.remove("test_old.py").commit();
        }
        add_feature(&repo, "001-draft");
        repo.replace_text("specs/001-draft/tasks.md", "[x]", "[ ]").commit().write("test_old.py", OLD_TEST).commit();
        repo.rename("test_old.py", "test_moved.py")
            .rename("specs/001-draft", "specs/001-holds")
            .commit()
            .git(&["branch", "--force", "main"]);
        repo.replace_text(SPEC_KIT_TASKS, "[ ]", "[x]")
            .write_code()
            .run_gate("--require-tests")
            .assert_exit_code(expected_exit_code);
    }
}

#[test]
fn added_item_does_not_change_attribution_of_existing_citations() {
    let repo = create_spec_kit_repo();
    repo.write("test_old.py", OLD_TEST);
    let repo = repo.init_git_and_branch();
    add_feature(&repo, "002-fees");
    repo.replace_text("specs/002-fees/tasks.md", "[x]", "[ ]").append("test_old.py", "\ndef test_banner(): ...\n");
    repo.run_gate("--require-tests").assert_exit_code(0).assert_output_excludes("last test");
}

#[test]
fn copy_of_a_finished_requirement_needs_a_test_but_a_renumbered_one_does_not() {
    let repo = create_spec_kit_repo().init_git_and_branch();
    repo.write_code().replace_text(SPEC, "FR-009", "FR-010").run_gate("--require-tests").assert_exit_code(0);
    let copy = "- **FR-011**: The system MUST follow rule 9.\n\n## Success";
    repo.replace_text(SPEC, "\n## Success", copy)
        .run_gate("--require-tests")
        .assert_exit_code(1)
        .assert_stdout_contains("FR-011 is unproven")
        .assert_output_excludes("FR-010 is unproven");
}
