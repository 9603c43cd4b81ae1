//! Citing tests that were skipped or are absent from the results, and when the change is responsible.

use super::*;

const SCRIPT_PATH: &str = "web/kiosk.test.js";
const SCRIPT: &str = "x();\ndescribe('Kiosk', () => {\n  // FR-001\n  it('prints', f);\n  it('starts', f);\n});\n";
const MODULE_PATH: &str = "tests/test_loans.py";
const MODULE: &str = "import os\n\n# FR-002\ndef test_lends(): ...\n\ndef test_logs(): ...\n";

const PRINTS_CASE: (&str, &str) = (SCRIPT_PATH, "Kiosk prints");
const STARTS_CASE: (&str, &str) = (SCRIPT_PATH, "Kiosk starts");
const LENDS_CASE: (&str, &str) = ("tests.test_loans", "test_lends");
const LOGS_CASE: (&str, &str) = ("tests.test_loans", "test_logs");

/// At the base, FR-001 and FR-002 are finished and have one test each. The change edits code.
fn create_repository() -> Repo {
    let repo = create_spec_kit_repo();
    repo.write(SCRIPT_PATH, SCRIPT).write(MODULE_PATH, MODULE).write("web/other.test.js", "it('loads', f);\n");
    let repo = repo.init_git_and_branch();
    repo.write_code();
    repo
}

#[track_caller]
fn run_gate(repo: &Repo, options: &str, passed: &[(&str, &str)], skipped: &[(&str, &str)]) -> ProcessOutput {
    let results = [(passed, ""), (skipped, SKIPPED)].into_iter();
    let cases: Vec<_> =
        results.flat_map(|(cases, result)| cases.iter().map(move |&(class, name)| (class, name, result))).collect();
    repo.write("../out.xml", format_junit(&cases)).run(&format!("gate --base main --test-results ../out.xml {options}"))
}

#[test]
fn partial_results_and_preexisting_skips_pass_gate() {
    let repo = create_repository();
    run_gate(&repo, "--require-tests --strict", &[LENDS_CASE, LOGS_CASE], &[])
        .assert_exit_code(0)
        .assert_stdout_contains("1 citing test(s) were skipped or are not");
    run_gate(&repo, "--require-tests --strict", &[STARTS_CASE, LENDS_CASE, LOGS_CASE], &[PRINTS_CASE])
        .assert_exit_code(0)
        .assert_stdout_contains("prints at web/kiosk.test.js:4");
    repo.replace_text(SCRIPT_PATH, "it('starts', f)", "it.skip('starts', g)");
    run_gate(&repo, "--require-tests --strict", &[LENDS_CASE, LOGS_CASE], &[]).assert_exit_code(0);
    run_gate(&repo, "--require-tests --strict", &[LENDS_CASE, LOGS_CASE], &[PRINTS_CASE, STARTS_CASE])
        .assert_exit_code(0);
}

#[test]
fn added_test_must_run() {
    let repo = create_repository();
    repo.append(MODULE_PATH, "\n# FR-002\ndef test_returns(): ...\n");
    let (old_tests, added_test) =
        ([PRINTS_CASE, STARTS_CASE, LENDS_CASE, LOGS_CASE], ("tests.test_loans", "test_returns"));
    run_gate(&repo, "", &old_tests, &[added_test])
        .assert_exit_code(0)
        .assert_stdout_contains("WARN")
        .assert_stdout_contains("test_returns cites a requirement, and was skipped");
    run_gate(&repo, "--require-tests", &old_tests, &[added_test]).assert_exit_code(1);
    run_gate(&repo, "--require-tests", &old_tests, &[])
        .assert_exit_code(1)
        .assert_stdout_contains("test_returns cites a requirement, and is not in the results");
    run_gate(&repo, "--require-tests", &[LENDS_CASE, LOGS_CASE, added_test], &[]).assert_exit_code(0);
}

#[test]
fn moved_test_is_not_an_added_test() {
    let repo = create_repository();
    repo.rename(SCRIPT_PATH, "e2e/kiosk.test.js");
    run_gate(&repo, "--require-tests --strict", &[LENDS_CASE, LOGS_CASE], &[]).assert_exit_code(0);
}

#[test]
fn disabling_the_last_test_in_its_file_is_an_error() {
    for (path, from, to, skipped) in [
        (SCRIPT_PATH, "describe(", "describe.skip(", PRINTS_CASE),
        (SCRIPT_PATH, "describe(", "xdescribe(", PRINTS_CASE),
        (SCRIPT_PATH, "it('starts'", "it.only('starts'", PRINTS_CASE),
        (SCRIPT_PATH, "  // FR-001", "  beforeEach(({ skip }) => skip());\n  // FR-001", PRINTS_CASE),
        (MODULE_PATH, "import os", "pytestmark = pytest.mark.skipif(True)", LENDS_CASE),
    ] {
        let repo = create_repository();
        repo.replace_text(path, from, to);
        let passed: Vec<_> =
            [PRINTS_CASE, STARTS_CASE, LENDS_CASE, LOGS_CASE].into_iter().filter(|case| *case != skipped).collect();
        run_gate(&repo, "", &passed, &[skipped]).assert_exit_code(0).assert_stdout_contains("disables the last test");
        run_gate(&repo, "--require-tests", &passed, &[skipped])
            .assert_exit_code(1)
            .assert_stdout_contains("disables the last test");
    }
}

#[test]
fn inherited_skip_fails_only_if_the_change_edits_its_condition() {
    let repo = create_repository();
    repo.replace_text(MODULE_PATH, "def test_lends", "@pytest.mark.skipif(\n    not ENABLED\n)\ndef test_lends");
    repo.replace_text(MODULE_PATH, "import os", "ENABLED = has_database()")
        .commit()
        .git(&["branch", "--force", "main"]);
    repo.replace_text(MODULE_PATH, "test_lends():", "test_lends() -> None:")
        .write("pyproject.toml", "skip_covered = true\n");
    run_gate(&repo, "--require-tests", &[LOGS_CASE], &[LENDS_CASE]).assert_exit_code(0);
    repo.replace_text(MODULE_PATH, "has_database()", "False");
    run_gate(&repo, "--require-tests", &[LOGS_CASE], &[LENDS_CASE])
        .assert_exit_code(1)
        .assert_stdout_contains("disables the last test");
}

#[test]
fn excluding_a_whole_file_from_the_build_is_an_error() {
    for (path, from, to) in
        [("mail/mail_test.go", "package", "//go:build ignore\npackage"), ("src/lib.rs", "mod fees;", "")]
    {
        let repo = create_repository();
        repo.write("mail/mail_test.go", "package mail\n\n// FR-003\nfunc TestSends(t *testing.T) {}\n");
        repo.write("src/lib.rs", "mod fees;\n").write("src/fees.rs", "/// FR-004\n#[test]\nfn charges() {}\n");
        repo.commit().git(&["branch", "--force", "main"]);
        run_gate(repo.replace_text(path, from, to), "--require-tests", &[LOGS_CASE, LENDS_CASE], &[])
            .assert_exit_code(1)
            .assert_stdout_contains("disables the last test");
    }
}

#[test]
fn excluding_last_test_from_runner_discovery_is_error() {
    for (script, passed) in [
        ("mv tests/test_loans.py tests/loans.py", &[PRINTS_CASE][..]),
        ("echo '__test__ = False' >> tests/test_loans.py", &[PRINTS_CASE]),
        ("printf '[pytest]\\ntestpaths = tests/unit\\n' > pytest.ini", &[PRINTS_CASE]),
        ("echo 'def test_lends(): pass' >> tests/test_loans.py", &[PRINTS_CASE, LENDS_CASE, LOGS_CASE]),
    ] {
        let repo = create_repository();
        repo.run_shell(script).assert_exit_code(0);
        run_gate(&repo, "--require-tests", passed, &[]).assert_exit_code(1).assert_stdout_contains("FR-002");
    }
}

#[test]
fn module_level_skip_applies_to_every_test_in_the_module() {
    let repo = create_repository();
    repo.replace_text(MODULE_PATH, "import os", "pytest.importorskip('gone')");
    run_gate(&repo, "--require-tests", &[PRINTS_CASE, STARTS_CASE], &[("", "tests.test_loans")])
        .assert_exit_code(1)
        .assert_stdout_contains("FR-002");
}

#[test]
fn disabling_the_last_test_in_the_runner_configuration_is_an_error() {
    let repo = create_repository();
    repo.write("pyproject.toml", "[tool.ruff]\nignore = ['E501']\n");
    run_gate(&repo, "--require-tests", &[PRINTS_CASE, STARTS_CASE], &[]).assert_exit_code(0);
    repo.write("pytest.ini", "[pytest]\naddopts = --ignore=tests/test_loans.py\n");
    run_gate(&repo, "--require-tests", &[PRINTS_CASE, STARTS_CASE], &[])
        .assert_exit_code(1)
        .assert_stdout_contains("FR-002");
    repo.remove("pytest.ini").write("tests/conftest.py", "item.add_marker(pytest.mark.skip)\n");
    run_gate(&repo, "--require-tests", &[PRINTS_CASE, STARTS_CASE, LOGS_CASE], &[LENDS_CASE])
        .assert_exit_code(1)
        .assert_stdout_contains("FR-002");
}

#[test]
fn last_test_that_is_absent_while_its_file_ran_is_an_error() {
    let repo = create_repository();
    run_gate(&repo, "--strict", &[PRINTS_CASE, STARTS_CASE, LOGS_CASE], &[]).assert_exit_code(0);
    run_gate(&repo, "--require-tests", &[PRINTS_CASE, STARTS_CASE, LOGS_CASE], &[])
        .assert_exit_code(1)
        .assert_stdout_contains("FR-002 of 001-holds did not run");
    // The unmatched pass may be this test under a display name.
    run_gate(&repo, "--require-tests", &[PRINTS_CASE, STARTS_CASE, LOGS_CASE, ("tests.test_loans", "Lends")], &[])
        .assert_exit_code(0);
}

#[test]
fn edited_file_that_is_absent_while_its_directory_ran_is_an_error() {
    let repo = create_repository();
    repo.replace_text(SCRIPT_PATH, "x();", "require('./gone');");
    run_gate(&repo, "--require-tests", &[("web/other.test.js", "loads")], &[])
        .assert_exit_code(1)
        .assert_stdout_contains("FR-001");
}

#[test]
fn removing_the_only_test_that_runs_is_an_error() {
    let repo = create_repository();
    repo.replace_text(MODULE_PATH, "def test_logs", "# FR-002\ndef test_logs")
        .commit()
        .git(&["branch", "--force", "main"]);
    repo.replace_text(MODULE_PATH, "# FR-002\ndef test_lends(): ...\n", "");
    run_gate(&repo, "--require-tests", &[PRINTS_CASE, STARTS_CASE], &[LOGS_CASE])
        .assert_exit_code(1)
        .assert_stdout_contains("removes the last test");
}

#[test]
fn check_warns_about_skipped_test_when_another_test_passes() {
    let repo = create_spec_kit_repo();
    repo.write("test_x.py", "x = 1\n# FR-001\ndef test_a(): ...\n# FR-001\ndef test_b(): ...\n");
    repo.write("out.xml", format_junit(&[("test_x", "test_a", ""), ("test_x", "test_b", SKIPPED)]));
    let expected = "test test_b cites a requirement, and was skipped or is expected to fail (test_x.py:4)";
    repo.run("check 001-holds --test-results out.xml")
        .assert_exit_code(0)
        .assert_stdout_contains("WARN")
        .assert_stdout_contains(expected);
}
