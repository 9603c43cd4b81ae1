//! Parsing of JUnit XML, and matching of each result to its test.

use pretty_assertions::assert_eq;

use super::*;

fn create_repo_with_test() -> Repo {
    let repo = create_spec_kit_repo();
    repo.write("api/tests/test_x.py", "import os\n\n# FR-001\ndef test_a(): ...\n");
    repo
}

#[track_caller]
fn get_status_for_cases(repo: &Repo, cases: &[(&str, &str, &str)]) -> String {
    list_test_statuses(repo.write("out.xml", format_junit(cases)), "out.xml").concat()
}

#[test]
fn result_must_match_both_file_and_test_name() {
    let repo = create_repo_with_test();
    assert_eq!(get_status_for_cases(&repo, &[("tests.test_x", "test_a", "")]), "FR-001 passed");
    for (class, name) in [("tests.test_y", "test_a"), ("web.tests.test_x", "test_a"), ("tests.test_x", "test_ab")] {
        assert_eq!(get_status_for_cases(&repo, &[(class, name, "")]), "FR-001 not-run", "{class} {name}");
    }
}

#[test]
fn pass_matching_two_tests_counts_for_neither() {
    let repo = create_repo_with_test();
    repo.write("web/tests/test_x.py", "def test_a(): ...\n");
    let passed = ("tests.test_x", "test_a", "");
    assert_eq!(get_status_for_cases(&repo, &[passed]), "FR-001 not-run");
    assert_eq!(get_status_for_cases(&repo, &[passed, ("tests.test_x", "test_a", FAILED)]), "FR-001 failed");
    assert_eq!(get_status_for_cases(&repo, &[passed, passed]), "FR-001 passed");
    repo.write("jobs/a.xml", format_junit(&[passed])).write("jobs/b.xml", format_junit(&[passed]));
    assert_eq!(list_test_statuses(&repo, "jobs/*.xml"), ["FR-001 not-run"]);
}

#[test]
fn results_in_package_directory_match_package_tests() {
    let repo = create_repo_with_test();
    repo.write("tests/test_x.py", "import os\n\n# FR-002\ndef test_a(): ...\n");
    repo.write("api/out.xml", format_junit(&[("tests.test_x", "test_a", "")]));
    assert_eq!(list_test_statuses(&repo, "api/out.xml"), ["FR-001 passed", "FR-002 not-run"]);
    repo.write("out.xml", format_junit(&[("tests.test_x", "test_a", FAILED)]));
    assert_eq!(list_test_statuses(&repo, "**/out.xml"), ["FR-001 passed", "FR-002 failed"]);
}

#[test]
fn failure_under_module_inherited_or_parameterized_name_is_matched() {
    let repo = create_repo_with_test();
    assert_eq!(get_status_for_cases(&repo, &[("", "tests.test_x", "<error/>")]), "FR-001 failed");
    let inherited = "import os\n\nclass Base:\n    # FR-001\n    def test_a(self): ...\n\nclass TestPg(Base): ...\nclass TestLite(Base): ...\n";
    repo.write("api/tests/test_x.py", inherited);
    let lite_case = ("tests.test_x.TestLite", "test_a", "");
    assert_eq!(get_status_for_cases(&repo, &[lite_case]), "FR-001 passed");
    assert_eq!(get_status_for_cases(&repo, &[lite_case, ("tests.test_x.TestPg", "test_a", FAILED)]), "FR-001 failed");
    let script = "x();\n// FR-001\nit.each(a)('rejects %s', f);\nit.each(b)('rejects %s input', f);\nfunction shared() {\n  // FR-002\n  it('behaves', f);\n}\n";
    repo.remove("api").write("x.test.js", script);
    let names = [("rejects nulls", ""), ("rejects empty input", FAILED), ("A > behaves", ""), ("B > behaves", FAILED)];
    assert_eq!(
        get_status_for_cases(&repo, &names.map(|(name, result_xml)| ("x.test.js", name, result_xml))),
        "FR-001 failedFR-002 failed"
    );
}

#[test]
fn todo_or_expected_failure_test_is_not_run() {
    let repo = create_spec_kit_repo();
    repo.write("x.test.js", "it.todo('FR-001');\nit.failing('FR-002', f);\nit('FR-003', { fails: true }, f);\n");
    repo.write(
        "out.xml",
        format_junit(&[("x.test.js", "FR-001", ""), ("x.test.js", "FR-002", ""), ("x.test.js", "FR-003", "")]),
    );
    assert_eq!(list_test_statuses(&repo, "out.xml"), ["FR-001 not-run", "FR-002 not-run", "FR-003 not-run"]);
}

#[test]
fn header_citation_does_not_pass_requirement_cited_by_skipped_test() {
    let repo = create_spec_kit_repo();
    repo.write("test_x.py", "\"\"\"FR-001, FR-002\"\"\"\n\ndef test_a(): ...\n\n# FR-002\ndef test_b(): ...\n");
    repo.write("out.xml", format_junit(&[("test_x", "test_a", ""), ("test_x", "test_b", SKIPPED)]));
    assert_eq!(list_test_statuses(&repo, "out.xml"), ["FR-001 passed", "FR-002 not-run"]);
}

#[test]
fn failure_in_any_job_fails_and_skip_in_one_job_is_ignored() {
    let repo = create_repo_with_test();
    repo.write("out/linux.xml", format_junit(&[("tests.test_x", "test_a", "")]));
    for (result_xml, expected) in [(SKIPPED, "FR-001 passed"), (FAILED, "FR-001 failed")] {
        repo.write("out/windows.xml", format_junit(&[("tests.test_x", "test_a", result_xml)]));
        assert_eq!(list_test_statuses(&repo, "out/*.xml"), [expected]);
    }
    let parameters = [("tests.test_x", "test_a[1]", ""), ("tests.test_x", "test_a[2]", SKIPPED)];
    assert_eq!(get_status_for_cases(&repo, &parameters), "FR-001 not-run");
}

#[test]
fn results_are_independent_of_encoding_and_root_element() {
    let (repo, xml) =
        (create_repo_with_test(), format_junit(&[("tests.test_x", "test_a", FAILED)]).replace("><", ">\r\n<"));
    let utf16_bytes: Vec<u8> = format!("\u{feff}{xml}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let one_suite = xml.replace("<testsuites>", "").replace("</testsuites>", "");
    for bytes in [format!("\u{feff}{xml}").into_bytes(), utf16_bytes, one_suite.into_bytes()] {
        assert_eq!(list_test_statuses(repo.write("out.xml", bytes), "out.xml"), ["FR-001 failed"]);
    }
}

#[test]
fn invalid_or_missing_results_exit_2_with_file_name() {
    let (repo, valid_xml) =
        (create_repo_with_test().init_git_and_branch(), format_junit(&[("tests.test_x", "test_a", "")]));
    let deeply_nested_xml = format!("<testsuites>{}", "<testsuite>".repeat(1_000));
    let remove_suffix = |suffix: &str| valid_xml.strip_suffix(suffix).unwrap().to_owned();
    repo.run("check 001-holds --test-results bad.xml")
        .assert_exit_code(2)
        .assert_stderr_contains("no test results at bad.xml");
    for text in [
        String::new(),
        remove_suffix("</testsuites>"),
        remove_suffix("suites>"),
        format_junit(&[]),
        "<html/>".into(),
        "{}".into(),
        deeply_nested_xml,
    ] {
        for command in ["check 001-holds", "gate --base main", "trace --all"] {
            repo.write("bad.xml", &text)
                .run(&format!("{command} --test-results bad.xml"))
                .assert_exit_code(2)
                .assert_stderr_contains("bad.xml");
        }
    }
    repo.write("good.xml", valid_xml)
        .run("check --all --test-results *.xml")
        .assert_exit_code(2)
        .assert_stderr_contains("bad.xml");
    repo.run("check --all --test-results good.xml --test-results none/*.xml")
        .assert_exit_code(2)
        .assert_stderr_contains("none/*.xml");
}

#[test]
fn xml_entities_are_not_fetched_or_expanded() {
    let repo = create_repo_with_test();
    repo.write("secret.txt", "hidden words");
    let entities =
        "<!DOCTYPE t [<!ENTITY file SYSTEM \"secret.txt\"><!ENTITY a \"hidden words\"><!ENTITY b \"&a;&a;\">]>";
    let xml = format_junit(&[("tests.test_x", "test_a", "<failure>1 &lt; 2 &file;&b;</failure>")]);
    repo.write("out.xml", format!("{entities}{xml}"));
    repo.run("trace 001-holds --test-results out.xml")
        .assert_exit_code(0)
        .assert_stdout_contains("1 < 2")
        .assert_output_excludes("hidden");
}
