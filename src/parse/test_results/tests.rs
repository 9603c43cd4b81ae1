//! Loading of results files, and matching of a result to its test.

use pretty_assertions::assert_eq;

use super::{ResultIndex, TestOutcome, TestResults};
use crate::base::util::path::RepoPath;
use crate::parse::test_discovery::{SourceFile, detect_language};

const TEST_PATH: &str = "api/tests/test_x.py";

fn format_junit(class: &str, name: &str, result_xml: &str) -> String {
    format!(
        "<testsuites><testsuite><testcase classname=\"{class}\" name=\"{name}\">{result_xml}</testcase></testsuite></testsuites>"
    )
}

/// Loads `bytes` as the file `out.xml`. Returns the error message on failure.
fn load_results(bytes: impl AsRef<[u8]>) -> Result<TestResults, String> {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("out.xml"), bytes).unwrap();
    TestResults::load(&["out.xml".to_owned()], &[directory.path()])
        .map(Option::unwrap)
        .map_err(|error| error.to_string())
}

/// Returns the outcome that the results in `bytes` have for `test_a` in `TEST_PATH`, or `None` if no result matches.
fn find_outcome(bytes: impl AsRef<[u8]>) -> Option<TestOutcome> {
    let (path, language) = (RepoPath::parse(TEST_PATH).unwrap(), detect_language(TEST_PATH).unwrap());
    let file = SourceFile::parse(path, "def test_a(): ...\n", language, true);
    let results = load_results(bytes).unwrap();
    ResultIndex::new(&results, &[&file]).get_worst_result((0, 0)).map(|case| case.outcome)
}

#[test]
fn result_must_match_both_file_and_test_name() {
    assert_eq!(find_outcome(format_junit("tests.test_x", "test_a", "")), Some(TestOutcome::Passed));
    for (class, name) in [("tests.test_y", "test_a"), ("web.tests.test_x", "test_a"), ("tests.test_x", "test_ab")] {
        assert_eq!(find_outcome(format_junit(class, name, "")), None, "{class} {name}");
    }
}

#[test]
fn results_are_independent_of_encoding_and_root_element() {
    let xml = format_junit("tests.test_x", "test_a", "<failure message=\"too soon\"/>").replace("><", ">\r\n<");
    let utf16_bytes: Vec<u8> = format!("\u{feff}{xml}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let single_suite = xml.replace("<testsuites>", "").replace("</testsuites>", "");
    for bytes in [format!("\u{feff}{xml}").into_bytes(), utf16_bytes, single_suite.into_bytes()] {
        assert_eq!(find_outcome(bytes), Some(TestOutcome::Failed));
    }
}

#[test]
fn invalid_or_empty_results_are_rejected_with_file_name() {
    let valid_xml = format_junit("tests.test_x", "test_a", "");
    for text in [
        "",
        valid_xml.strip_suffix("</testsuites>").unwrap(),
        valid_xml.strip_suffix("suites>").unwrap(),
        "<testsuites><testsuite></testsuite></testsuites>",
        "<html/>",
        "{}",
        &format!("<testsuites>{}", "<testsuite>".repeat(1_000)),
    ] {
        let message = load_results(text).map(drop).unwrap_err();
        assert!(message.contains("out.xml"), "{text:?}: {message}");
    }
}
