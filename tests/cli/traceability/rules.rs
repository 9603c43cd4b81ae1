//! The effect of tests and their results on `check` and on the `verify-tests` hook.

use pretty_assertions::assert_eq;

use super::*;

/// Creates a repository with one test that cites all nine requirements and has the result `result_xml`.
fn create_repo_with_result(result_xml: &str) -> Repo {
    let repo = create_spec_kit_repo();
    repo.write("test_x.py", "import os\n\n# FR-001..FR-009\ndef test_a(): ...\n");
    repo.write("out.xml", format_junit(&[("test_x", "test_a", result_xml)]));
    repo
}

#[test]
fn failing_test_blocks_when_results_are_given() {
    let repo = create_repo_with_result(FAILED);
    repo.run("check 001-holds").assert_exit_code(0);
    repo.run("check 001-holds --require-tests").assert_exit_code(0);
    repo.run_and_assert_unchanged("check 001-holds --test-results out.xml")
        .assert_exit_code(1)
        .assert_stdout_contains("test_a at test_x.py:4: too soon");
    repo.run("trace 001-holds --test-results out.xml").assert_exit_code(0);
    repo.run("trace 001-holds --test-results out.xml --require-tests").assert_exit_code(1);
}

#[test]
fn require_tests_applies_only_to_completed_requirements() {
    let (repo, command) = (create_repo_with_result(SKIPPED), "check 001-holds --test-results out.xml");
    repo.run(command).assert_exit_code(0);
    repo.run_with_arguments(command, &["--require-tests"])
        .assert_exit_code(1)
        .assert_stdout_contains("FR-009 is unproven: no test of it ran");
    create_repo_with_result("").run_with_arguments(command, &["--require-tests"]).assert_exit_code(0);
    repo.remove("test_x.py").append(SPEC_KIT_TASKS, "- [x] T002 Keep (FR-001)\n- [ ] T003 Mail (FR-002)\n");
    repo.run("check 001-holds --require-tests")
        .assert_exit_code(1)
        .assert_stdout_contains("FR-001 is unproven")
        .assert_output_excludes("FR-002")
        .assert_output_excludes("FR-003");
}

#[test]
fn id_undefined_in_named_item_warns_at_citation() {
    let repo = create_repo_with_result("");
    repo.append("test_x.py", "\n# specs/001-holds FR-044\ndef test_b(): ...\n");
    let report = repo.run("check 001-holds --require-tests --json").assert_exit_code(0).json();
    let finding = &report["findings"][0];
    assert_eq!((&finding["rule"], &finding["line"]), (&"test-cites-unknown".into(), &6.into()));
}

#[test]
fn verify_tests_is_unchecked_until_there_are_results() {
    let repo = Repo::empty();
    repo.check_with_hooks("verify-tests", "Words.\n")
        .assert_summary("unchecked not-checked")
        .assert_message_contains("--test-results");
    for (result_xml, expected_summary) in
        [("", "pass"), (FAILED, "block requirement-failing"), (SKIPPED, "block requirement-untested")]
    {
        repo.write("out.xml", format_junit(&[("test_x", "test_a", result_xml)]));
        repo.run("check issue-1 --graph process.yaml --json --test-results out.xml")
            .find_node("spec")
            .assert_summary(expected_summary);
    }
}

#[test]
fn evidence_naming_missing_test_file_warns() {
    let repo = Repo::with_complete_item();
    let evidence = "## Final validation evidence\n\n";
    repo.replace_text(
        EXECUTION_LOG,
        evidence,
        &format!("{evidence}`tests/test_renew.py` passes.\n\nWe deleted tests/test_old.py.\n\n"),
    );
    repo.check_node("evidence").assert_summary("pass evidence-path-missing:11");
    repo.write("tests/test_renew.py", "").check_node("evidence").assert_summary("pass");
}

#[test]
fn finished_mandatory_statement_needs_an_id_only_if_tests_are_required() {
    let statement = "- The system MUST round fees up.\n- The system MAY round fines up.\n\n## Success";
    let repo = create_repo_with_result("").init_git_and_branch();
    repo.replace_text(SPEC, "\n## Success", statement)
        .append(SPEC, "\n## Assumptions\n\n- Members MUST have a card.\n");
    repo.run_gate("").assert_exit_code(0);
    for command in ["gate --base main", "check 001-holds", "trace 001-holds"] {
        let run = repo.run(&format!("{command} --require-tests")).assert_exit_code(1);
        assert_eq!(
            run.assert_stdout_contains("no test can cite it: The system MUST round fees")
                .stdout
                .matches("has no id")
                .count(),
            1
        );
    }
    repo.git(&["branch", "--force", "main"])
        .append(SPEC, "\nA typo fix.\n")
        .run_gate("--require-tests")
        .assert_exit_code(0);
    repo.append(SPEC_KIT_TASKS, "- [ ] T002 Round\n").commit().git(&["branch", "--force", "main"]);
    repo.run("check 001-holds --require-tests").assert_output_excludes("has no id");
    repo.replace_text(SPEC_KIT_TASKS, "[ ]", "[x]")
        .run_gate("--require-tests")
        .assert_exit_code(1)
        .assert_stdout_contains("has no id");
}

#[test]
fn spec_with_no_ids_does_not_pass_under_require_tests() {
    let repo = create_spec_kit_repo();
    let text = "# Holds\n\n## Requirements\n\n- Keep a hold for a week.\n- Members may cancel.\n\n## Delivery\n\nMail MUST be sent.\n";
    let report = repo.write(SPEC, text).run("trace 001-holds --require-tests --json").assert_exit_code(1).json();
    let findings =
        report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "requirement-id-missing");
    assert_eq!(findings.map(|finding| &finding["line"]).collect::<Vec<_>>(), [5, 10]);
}

#[test]
fn mandatory_statement_in_any_block_needs_an_id_unless_it_is_commentary() {
    for (text, expected_exit_code) in [
        ("### Security\n\nThe kiosk MUST refuse expired cards.", 1),
        ("## Constraints\n\n- The kiosk MUST work offline.", 1),
        ("**Notes**:\n\n- All requirements above must be tested.", 0),
        ("The kiosk MUST do the following:", 0),
    ] {
        let repo = create_repo_with_result("");
        repo.replace_text(SPEC, "## Success", &format!("{text}\n\n## Success"))
            .run("check 001-holds --require-tests")
            .assert_exit_code(expected_exit_code);
    }
}

#[test]
fn kiro_criterion_with_an_unusual_number_or_none_needs_a_test() {
    for marker in ["(2) ", "（2）", "2: ", "2 ", "1.2 ", "  2.", "\n"] {
        let repo = Repo::empty();
        let criteria = format!("1. WHEN asked THEN it SHALL lend\n{marker}WHEN late THEN it SHALL charge\n");
        repo.write(".kiro/specs/loans/requirements.md", format!("# Loans\n\n### Requirement 1: Lend\n\n{criteria}"));
        repo.write(".kiro/specs/loans/tasks.md", "- [x] 1. Lend\n  - _Requirements: 1_\n");
        repo.write("test_x.py", "x = 1\n# Validates: Requirements 1.1\ndef test_a(): ...\n");
        let expected = if marker == "\n" { "has no id" } else { "1.2 is unproven" };
        repo.run("trace loans --require-tests").assert_exit_code(1).assert_stdout_contains(expected);
    }
}

#[test]
fn deleting_an_item_with_code_removes_its_requirements() {
    let repo = create_spec_kit_repo().init_git_and_branch();
    repo.remove("specs/001-holds").run_gate("--require-tests").assert_exit_code(0);
    repo.write_code().run_gate("").assert_exit_code(0);
    repo.run_gate("--require-tests").assert_exit_code(1).assert_stdout_contains("FR-001 is removed");
}
