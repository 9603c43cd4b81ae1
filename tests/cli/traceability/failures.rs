//! A failed result is ignored only if it is matched to a test that cites nothing.

use pretty_assertions::assert_eq;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use super::*;

const CHECK: &str = "check 001-holds --test-results ../out.xml";

const TEST_FILES: [(&str, &str); 6] = [
    ("tests/test_loans.py", "import os\n\n# FR-001\ndef test_lends(): ...\n\ndef test_logs(): ...\n"),
    ("tests/test_banner.py", "def test_banner(): ...\n"),
    (
        "web/kiosk.test.js",
        "x();\ndescribe('Kiosk', () => {\n  it('starts', f);\n  describe('receipts', () => {\n    // FR-002\n    it('prints', f);\n  });\n});\n",
    ),
    (
        "src/test/java/shed/FeeTest.java",
        "package shed;\n\nclass FeeTest {\n  // FR-003\n  @Test void charges() {}\n  @Test void rounds() {}\n}\n",
    ),
    (
        "mail/mail_test.go",
        "package mail\n\n// FR-004\nfunc TestSends(t *testing.T) {}\n\nfunc TestParses(t *testing.T) {}\n",
    ),
    ("src/lib.rs", "mod tests {\n    /// FR-005\n    #[test]\n    fn renews() {}\n    #[test]\n    fn sorts() {}\n}\n"),
];
/// The class and name of each test in `TEST_FILES` that cites a requirement.
const CITING_CASES: [(&str, &str); 5] = [
    ("tests.test_loans", "test_lends"),
    ("web/kiosk.test.js", "Kiosk &gt; receipts &gt; prints"),
    ("shed.FeeTest", "charges()"),
    ("example.com/shed/mail", "TestSends"),
    ("shed", "tests::renews"),
];
const UNRELATED_CASES: [(&str, &str); 6] = [
    ("tests.test_loans", "test_logs"),
    ("tests.test_banner", "test_banner"),
    ("web/kiosk.test.js", "Kiosk &gt; starts"),
    ("shed.FeeTest", "rounds()"),
    ("example.com/shed/mail", "TestParses"),
    ("shed", "tests::sorts"),
];

fn create_repository() -> Repo {
    let repo = create_spec_kit_repo();
    for (path, text) in TEST_FILES {
        repo.write(path, text);
    }
    repo
}

/// Writes a passing result for every test but `omitted_case`, followed by `extra_cases`.
fn write_results<'a>(
    repo: &'a Repo,
    omitted_case: Option<(&str, &str)>,
    extra_cases: &[(&str, &str, &str)],
) -> &'a Repo {
    let passing_cases = CITING_CASES.into_iter().chain(UNRELATED_CASES).filter(|case| Some(*case) != omitted_case);
    let cases: Vec<_> =
        passing_cases.map(|(class, name)| (class, name, "")).chain(extra_cases.iter().copied()).collect();
    repo.write("../out.xml", format_junit(&cases))
}

/// Returns arbitrary text, a class or name of an existing test, or a mixture of their fragments.
fn generate_identifier() -> impl Strategy<Value = String> {
    let identifiers: Vec<_> =
        CITING_CASES.iter().chain(&UNRELATED_CASES).flat_map(|&(class, name)| [class, name]).collect();
    let separators = vec!["", " ", ".", "/", "::", "$", " &gt; ", "[1]", "()", "(int)[2]"];
    let fragment = prop_oneof![
        3 => proptest::sample::select(identifiers).prop_map(str::to_owned),
        2 => proptest::sample::select(separators).prop_map(str::to_owned),
        1 => "[^<>&\"\\p{C}]{0,8}",
    ];
    proptest::collection::vec(fragment, 0..4).prop_map(|fragments| fragments.concat())
}

#[test]
fn failure_of_a_citing_test_never_passes_under_any_class_and_name() {
    let repo = create_repository().init_git_and_branch();
    let commands = [CHECK, "gate --base main --test-results ../out.xml"];
    for command in commands {
        write_results(&repo, None, &[]).run(command).assert_exit_code(0);
    }
    // An unrelated test's identity with a suffix is the likeliest way for a failure to be ignored.
    let unrelated_identity = (proptest::sample::select(UNRELATED_CASES.to_vec()), generate_identifier())
        .prop_map(|((class, name), suffix)| (class.to_owned(), format!("{name}{suffix}")));
    let identity = prop_oneof![(generate_identifier(), generate_identifier()), unrelated_identity];
    let inputs =
        (proptest::sample::select(CITING_CASES.to_vec()), identity, proptest::sample::select(commands.to_vec()));
    let cases = std::env::var("PROPTEST_CASES").ok().and_then(|count| count.parse().ok()).unwrap_or(80);
    let config =
        ProptestConfig { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() };
    let outcome = TestRunner::new(config).run(&inputs, |(citing_case, (class, name), command)| {
        prop_assert_eq!(write_results(&repo, Some(citing_case), &[(&class, &name, FAILED)]).run(command).exit_code, 1);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn failure_of_a_test_that_cites_nothing_is_ignored() {
    let repo = create_repository();
    for case @ (class, name) in UNRELATED_CASES {
        write_results(&repo, Some(case), &[(class, name, FAILED)]).run(CHECK).assert_exit_code(0);
    }
    let parameterized = [("tests.test_loans", "test_logs[1]", ""), ("tests.test_loans", "test_logs[a.b 2]", FAILED)];
    write_results(&repo, Some(UNRELATED_CASES[0]), &parameterized).run(CHECK).assert_exit_code(0);
    let subtest =
        [("example.com/shed/mail", "TestParses", FAILED), ("example.com/shed/mail", "TestParses/empty", FAILED)];
    write_results(&repo, Some(UNRELATED_CASES[4]), &subtest).run(CHECK).assert_exit_code(0);
}

#[test]
fn failure_that_is_not_matched_exactly_is_an_error() {
    let repo = create_repository();
    let teardown_error = "<error message=\"failed on teardown with KeyError\"/>";
    for (case, expected) in [
        (
            ("Hold", "LastsAWeek", FAILED),
            "\"LastsAWeek\" in Hold failed, and matches no test in the repository: too soon",
        ),
        (("", "TestMain", FAILED), "\"TestMain\" failed, and matches no test"),
        (("web/kiosk.test.js", "Kiosk", FAILED), "\"Kiosk\" in web/kiosk.test.js failed, and matches no test"),
        (("shed.FeeTest", "rounds up the late fee", FAILED), "matches no test exactly"),
        (("", "tests.test_banner", "<error/>"), "failed outside a test"),
        (("tests.test_banner", "test_banner", teardown_error), "failed outside a test"),
        (("tests.test_banner", "test_banner[FR-006]", FAILED), "has a requirement id in its name"),
    ] {
        write_results(&repo, None, &[case]).run(CHECK).assert_exit_code(1).assert_stdout_contains(expected);
    }
}

#[test]
fn unmatched_failure_makes_the_requirements_in_its_file_inconclusive() {
    let repo = create_repository();
    write_results(&repo, None, &[("web/kiosk.test.js", "Kiosk", FAILED)]);
    let expected = ["FR-001 passed", "FR-002 inconclusive", "FR-003 passed", "FR-004 passed", "FR-005 passed"];
    assert_eq!(list_test_statuses(&repo, "../out.xml"), expected);
}

#[test]
fn failure_with_an_ambiguous_citation_is_an_error_at_the_citation() {
    let repo = create_spec_kit_repo();
    add_feature(&repo, "002-fees");
    repo.write("test_a.py", "x = 1\n# specs/001-holds FR-001\ndef test_a(): ...\n");
    repo.write("test_b.py", "x = 1\n# FR-001\ndef test_b(): ...\n");
    repo.write("../out.xml", format_junit(&[("test_a", "test_a", ""), ("test_b", "test_b", FAILED)]));
    repo.run(CHECK)
        .assert_exit_code(1)
        .assert_stdout_contains("its citation of FR-001 is ambiguous or unknown: too soon (test_b.py:2)");
    assert_eq!(list_test_statuses(&repo, "../out.xml"), ["FR-001 inconclusive"]);
    let report = repo.run("check --all --test-results ../out.xml --json").assert_exit_code(1).json();
    assert_eq!([&report[0]["ok"], &report[1]["ok"]], [false, false]);

    repo.replace_text("test_b.py", "FR-001", "specs/002-fees FR-001");
    repo.write("../out.xml", repo.read("../out.xml"))
        .run(CHECK)
        .assert_exit_code(0)
        .assert_stdout_contains("is not evaluated here");
    repo.write(".the-loop/settings.yaml", "ignore: [{item: specs/002-fees, reason: retired}]\n");
    repo.run("check --all --test-results ../out.xml")
        .assert_exit_code(1)
        .assert_stdout_contains("is not evaluated here");
    repo.init_git_and_branch()
        .run("gate --base main --test-results ../out.xml")
        .assert_exit_code(1)
        .assert_stdout_contains("is not evaluated here");
}

#[test]
fn nested_suites_identify_a_test() {
    let repo = create_repository();
    let source = "file=\"/ci/repo/web/kiosk.test.js\"";
    for (own_result, expected_exit_code) in [(FAILED, 1), ("", 0)] {
        let inner = format!("<testcase name=\"prints\" classname=\"Kiosk.receipts\" {source}>{own_result}</testcase>");
        let outer = format!("<testcase name=\"starts\" classname=\"Kiosk\" {source}>{FAILED}</testcase>");
        let xml =
            format!("<testsuite name=\"Kiosk\">{outer}<testsuite name=\"receipts\">{inner}</testsuite></testsuite>");
        repo.write("../out.xml", xml)
            .run(CHECK)
            .assert_exit_code(expected_exit_code)
            .assert_output_excludes("matches no test");
    }
}

#[test]
fn parent_test_failure_with_passing_citing_subtest_is_error() {
    let repo = create_spec_kit_repo();
    let subtests = "\tt.Run(\"other\", f)\n\t// FR-001\n\tt.Run(\"sends\", f)\n";
    repo.write("mail/mail_test.go", format!("package mail\n\nfunc TestAll(t *testing.T) {{\n{subtests}}}\n"));
    for (sibling_result, expected_exit_code) in [("", 1), (FAILED, 0)] {
        let cases = [("TestAll", FAILED), ("TestAll/sends", ""), ("TestAll/other", sibling_result)];
        repo.write("../out.xml", format_junit(&cases.map(|(name, result)| ("shed/mail", name, result))))
            .run(CHECK)
            .assert_exit_code(expected_exit_code);
    }
}

#[test]
fn unmatched_passes_are_reported() {
    let repo = create_repository();
    let list_findings = |repo: &Repo| {
        let report = repo.run(&format!("{CHECK} --json")).assert_exit_code(0).json();
        let findings = report["findings"].as_array().unwrap().iter();
        findings
            .map(|finding| format!("{} {}", finding["rule"], finding["severity"]).replace('"', ""))
            .collect::<Vec<_>>()
    };
    let unmatched_case = ("Hold", "LastsAWeek", "");
    assert_eq!(list_findings(write_results(&repo, None, &[])), EMPTY);
    assert_eq!(list_findings(write_results(&repo, None, &[unmatched_case])), ["results-unmatched note"]);
    repo.write("../out.xml", format_junit(&[unmatched_case]));
    assert_eq!(list_findings(&repo), ["test-not-run note", "results-unmatched warning"]);
}
