//! A streaming JUnit XML reader. Only the five predefined XML entities are expanded, and no external entity is fetched.

use std::io::{BufReader, Read};
use std::sync::Arc;

use quick_xml::encoding::DecodingReader;
use quick_xml::events::{BytesDecl, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{TestCase, TestOutcome};
use crate::base::diagnostic::MIB;
use crate::base::util::text::truncate_for_message;
use crate::parse::test_discovery::detect_language;

const MAX_RESULTS_FILE_BYTES: u64 = 1024 * MIB;
const MAX_DEPTH: usize = 200;
/// The limit on the text of a `<failure>`, which is used when its `message` attribute is uninformative.
const MAX_FAILURE_TEXT_BYTES: usize = 400;

/// Values of a test case's `status` or `result` attribute, in lower case and without separators.
const PASSED_STATUSES: [&str; 9] =
    ["", "run", "completed", "pass", "passed", "success", "successful", "succeeded", "ok"];
const SKIPPED_STATUSES: [&str; 12] = [
    "notrun",
    "notexecuted",
    "skip",
    "skipped",
    "disabled",
    "pending",
    "ignored",
    "suppressed",
    "filtered",
    "todo",
    "untested",
    "xfail",
];
const FAILED_STATUSES: [&str; 5] = ["fail", "failed", "failure", "error", "errored"];
/// `node:test` ends its file with comments such as `<!-- fail 2 -->`, which count failures that have no element.
const FAILURE_COUNT_COMMENTS: [&str; 2] = ["fail ", "cancelled "];
/// gotestsum writes this property. Its `errors` attribute counts lines of standard error, including linker warnings.
const GOTESTSUM_PROPERTY: &str = "go.version";
/// pytest reports the teardown error of a module or session fixture on whichever test ran last.
const TEARDOWN_MESSAGE_PREFIX: &str = "failed on teardown";

/// An open `<testsuite>` or `<testsuites>` element.
#[derive(Default)]
struct OpenTestSuite {
    name: String,
    source_path: Option<Box<str>>,
    /// The names of this suite and its ancestors, except those that are source files, joined with spaces.
    title: Arc<str>,
    declared_failure_count: usize,
    declared_error_count: usize,
    /// The value of `TestCaseReader::failure_count` when the suite opened.
    preceding_failure_count: usize,
}

struct TestCaseReader<'a> {
    run_index: usize,
    cases: &'a mut Vec<TestCase>,
    depth: usize,
    has_root: bool,
    suites: Vec<OpenTestSuite>,
    /// The open test case, and the depth of its element.
    open_case: Option<(TestCase, usize)>,
    /// The first `status` or `result` value of the open test case that is not recognized.
    unknown_status: Option<String>,
    /// The text read so far inside a `<failure>` that has no message.
    failure_text: Option<String>,
    /// The number of failures in the file so far, including failed attempts of tests that passed on a retry.
    failure_count: usize,
}

/// Appends the cases in `file` to `cases`, with `run_index` as their results file index. Returns the cause if `file` is
/// invalid.
pub(crate) fn read_test_cases(file: impl Read, run_index: usize, cases: &mut Vec<TestCase>) -> Result<(), String> {
    let mut xml = Reader::from_reader(DecodingReader::new(BufReader::with_capacity(
        64 * 1024,
        file.take(MAX_RESULTS_FILE_BYTES),
    )));
    xml.config_mut().expand_empty_elements = true;
    let mut reader = TestCaseReader {
        run_index,
        cases,
        depth: 0,
        has_root: false,
        suites: Vec::new(),
        open_case: None,
        unknown_status: None,
        failure_text: None,
        failure_count: 0,
    };
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        let is_first_event = xml.buffer_position() == 0;
        let event = xml.read_event_into(&mut buffer).map_err(|error| {
            format!(
                "file is truncated, is not XML, or is not in its declared encoding: {}",
                truncate_for_message(&error.to_string())
            )
        })?;
        match event {
            Event::Decl(declaration) if is_first_event => {
                if let Some(encoding) = get_declared_encoding(&declaration)? {
                    xml.get_mut().set_encoding(encoding);
                }
            }
            Event::Start(element) => reader.open_element(&element)?,
            Event::End(element) => reader.close_element(element.local_name().as_ref()),
            Event::Text(text) => reader.add_text(&text),
            Event::CData(text) => reader.add_text(&text),
            Event::Comment(text) => reader.read_comment(&text),
            Event::GeneralRef(entity) => reader.add_text(quick_xml::escape::resolve_xml_entity(&entity).unwrap_or(" ")),
            Event::Eof if !reader.has_root => return Err("file is empty, or is not XML".to_owned()),
            Event::Eof if reader.depth > 0 => {
                return Err(format!("file is truncated, or is larger than {} MiB", MAX_RESULTS_FILE_BYTES / MIB));
            }
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// Returns `None` if `declaration` names no encoding, or names UTF-16, which the parser detects from the first bytes.
fn get_declared_encoding(declaration: &BytesDecl<'_>) -> Result<Option<&'static encoding_rs::Encoding>, String> {
    // `set_encoding` panics once the parser has read past the first `>`.
    if declaration.contains('>') {
        return Err("XML declaration is malformed".to_owned());
    }
    let Some(label) = declaration.encoding().transpose().map_err(|error| truncate_for_message(&error.to_string()))?
    else {
        return Ok(None);
    };
    let encoding = declaration
        .encoder()
        .ok_or_else(|| format!("declared encoding {} is unknown", truncate_for_message(&label)))?;
    Ok(Some(encoding).filter(|encoding| encoding.is_ascii_compatible()))
}

impl TestCaseReader<'_> {
    fn open_element(&mut self, element: &BytesStart<'_>) -> Result<(), String> {
        let name = element.local_name();
        match name.as_ref() {
            _ if self.depth == MAX_DEPTH => {
                return Err(format!("elements are nested more than {MAX_DEPTH} levels deep"));
            }
            "testsuites" => self.open_suite(element, true)?,
            "testsuite" => self.open_suite(element, false)?,
            other if self.depth == 0 => {
                return Err(format!("file is not JUnit XML: the root element is <{}>", truncate_for_message(other)));
            }
            "testcase" if self.open_case.is_some() => {
                return Err("file has a <testcase> inside a <testcase>".to_owned());
            }
            "testcase" => self.open_test_case(element)?,
            "failure" | "error" => self.open_failure(element)?,
            "property" if read_attributes(element, ["name"])? == [GOTESTSUM_PROPERTY] => {
                self.suites.iter_mut().for_each(|suite| suite.declared_error_count = 0);
            }
            "flakyFailure" | "flakyError" => self.failure_count += 1,
            "skipped" => {
                if let Some((case, _)) = &mut self.open_case {
                    case.outcome = case.outcome.max(TestOutcome::Skipped);
                }
            }
            _ => {}
        }
        (self.depth, self.has_root) = (self.depth + 1, true);
        Ok(())
    }

    /// With `is_collection`, the element is `<testsuites>`, which is named after the run and not after a suite.
    fn open_suite(&mut self, element: &BytesStart<'_>, is_collection: bool) -> Result<(), String> {
        let [file, name, failures, errors, status] =
            read_attributes(element, ["file", "name", "failures", "errors", "status"])?;
        let parent = self.suites.last();
        let parent_title = parent.map(|suite| Arc::clone(&suite.title)).unwrap_or_default();
        let has_title = !is_collection && detect_language(&name).is_none();
        let source_path = find_source_path([&file, &name]).filter(|_| !is_collection);
        let has_failed_status = parse_status(&status) == Some(TestOutcome::Failed);
        self.suites.push(OpenTestSuite {
            source_path: source_path.or_else(|| parent?.source_path.clone()),
            title: if has_title {
                format!("{parent_title} {}", truncate_for_message(&name)).into()
            } else {
                parent_title
            },
            name: truncate_for_message(&name),
            declared_failure_count: parse_count(&failures)
                .max(usize::from(has_failed_status && parse_count(&errors) == 0)),
            declared_error_count: parse_count(&errors),
            preceding_failure_count: self.failure_count,
        });
        Ok(())
    }

    fn open_test_case(&mut self, element: &BytesStart<'_>) -> Result<(), String> {
        let [class_name, name, file, status, result] =
            read_attributes(element, ["classname", "name", "file", "status", "result"])?;
        let suite = self.suites.last();
        let mut case = TestCase {
            source_path: find_source_path([&file, &class_name]).or_else(|| suite?.source_path.clone()),
            suite_title: suite.map(|suite| Arc::clone(&suite.title)).unwrap_or_default(),
            class_name: class_name.into(),
            name: name.into(),
            run_index: self.run_index,
            ..TestCase::default()
        };
        for value in [status, result] {
            match parse_status(&value) {
                Some(outcome) => case.outcome = case.outcome.max(outcome),
                None => self.unknown_status = self.unknown_status.take().or(Some(value)),
            }
        }
        self.failure_count += usize::from(case.outcome == TestOutcome::Failed);
        self.open_case = Some((case, self.depth));
        Ok(())
    }

    /// A `<failure>` or `<error>` outside any test case becomes a case of its own, which belongs to its suite.
    fn open_failure(&mut self, element: &BytesStart<'_>) -> Result<(), String> {
        let [message] = read_attributes(element, ["message"])?;
        self.failure_count += 1;
        let (mut case, depth) = match (self.open_case.take(), self.suites.last()) {
            (Some(open_case), _) => open_case,
            (None, suite) => {
                (create_suite_failure(suite.unwrap_or(&OpenTestSuite::default()), self.run_index), self.depth)
            }
        };
        case.is_suite_failure |= message.starts_with(TEARDOWN_MESSAGE_PREFIX);
        case.outcome = TestOutcome::Failed;
        if case.message.is_empty() {
            // gotestsum's message is always "Failed".
            self.failure_text = matches!(message.as_str(), "" | "Failed").then(String::new);
            case.message = truncate_for_message(summarize_message(&message)).into();
        }
        self.open_case = Some((case, depth));
        Ok(())
    }

    fn close_element(&mut self, name: &str) {
        self.depth = self.depth.saturating_sub(1);
        if let Some((text, (case, _))) = self.failure_text.take().zip(self.open_case.as_mut()) {
            case.message = truncate_for_message(text.trim()).into();
        }
        if let Some((mut case, _)) = self.open_case.take_if(|(_, depth)| *depth == self.depth) {
            if let Some(value) = self.unknown_status.take().filter(|_| case.outcome == TestOutcome::Passed) {
                case.outcome = TestOutcome::Failed;
                case.message =
                    format!("unknown status \"{}\", which is not a pass", truncate_for_message(&value)).into();
                self.failure_count += 1;
            }
            self.cases.push(case);
        } else if matches!(name, "testsuite" | "testsuites")
            && let Some(suite) = self.suites.pop()
        {
            self.check_failure_count(&suite);
        }
    }

    /// Adds a suite failure if `suite` declares more failures than it contains.
    fn check_failure_count(&mut self, suite: &OpenTestSuite) {
        let declared_count = suite.declared_failure_count.saturating_add(suite.declared_error_count);
        let listed_count = self.failure_count.saturating_sub(suite.preceding_failure_count);
        if declared_count > listed_count {
            let message = format!("the suite counts {declared_count} failure(s), but lists {listed_count}").into();
            self.cases.push(TestCase { message, ..create_suite_failure(suite, self.run_index) });
            self.failure_count += 1;
        }
    }

    fn read_comment(&mut self, text: &str) {
        let count = FAILURE_COUNT_COMMENTS.iter().find_map(|label| text.trim().strip_prefix(label));
        if let Some((count, root)) = count.zip(self.suites.first_mut()) {
            root.declared_failure_count = root.declared_failure_count.saturating_add(parse_count(count));
        }
    }

    fn add_text(&mut self, fragment: &str) {
        if let Some(text) = self.failure_text.as_mut().filter(|text| text.len() < MAX_FAILURE_TEXT_BYTES) {
            text.push_str(fragment.get(..fragment.floor_char_boundary(MAX_FAILURE_TEXT_BYTES)).unwrap_or_default());
        }
    }
}

fn create_suite_failure(suite: &OpenTestSuite, run_index: usize) -> TestCase {
    TestCase {
        name: suite.name.as_str().into(),
        source_path: suite.source_path.clone(),
        outcome: TestOutcome::Failed,
        is_suite_failure: true,
        run_index,
        ..TestCase::default()
    }
}

/// Returns `None` if `value` is not a known value of a `status` or `result` attribute.
fn parse_status(value: &str) -> Option<TestOutcome> {
    let normalized = value.to_lowercase().replace([' ', '_', '-'], "");
    let statuses = [
        (TestOutcome::Passed, &PASSED_STATUSES[..]),
        (TestOutcome::Skipped, &SKIPPED_STATUSES[..]),
        (TestOutcome::Failed, &FAILED_STATUSES[..]),
    ];
    statuses.into_iter().find(|(_, values)| values.contains(&normalized.as_str())).map(|(outcome, _)| outcome)
}

/// Returns 0 if `value` is absent or is not a number, since the counts are optional.
fn parse_count(value: &str) -> usize {
    value.trim().parse::<u32>().unwrap_or_default() as usize
}

/// Returns the value of each of `keys`, or an empty string if `element` lacks it.
fn read_attributes<const COUNT: usize>(
    element: &BytesStart<'_>,
    keys: [&str; COUNT],
) -> Result<[String; COUNT], String> {
    let mut values = [const { String::new() }; COUNT];
    // Looking for repeated keys would be quadratic.
    for attribute in element.attributes().with_checks(false) {
        let attribute = attribute.map_err(|error| truncate_for_message(&error.to_string()))?;
        if let Some(index) = keys.iter().position(|key| *key == attribute.key.as_ref()) {
            let value = attribute
                .normalized_value(XmlVersion::Implicit1_0)
                .map_err(|error| truncate_for_message(&error.to_string()))?;
            values[index] = value.into_owned();
        }
    }
    Ok(values)
}

/// Returns the first of `values` that is the path of a source file in a supported language.
fn find_source_path(values: [&str; 2]) -> Option<Box<str>> {
    values.into_iter().find(|value| detect_language(value).is_some()).map(|path| path.replace('\\', "/").into())
}

/// Returns the first line of `message`, or all of it if that line ends with a colon.
fn summarize_message(message: &str) -> &str {
    let first_line = message.trim_start().lines().next().unwrap_or_default().trim_end();
    if first_line.ends_with(':') { message } else { first_line }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_cases(xml: impl AsRef<[u8]>) -> Result<Vec<TestCase>, String> {
        let mut cases = Vec::new();
        read_test_cases(xml.as_ref(), 0, &mut cases).map(|()| cases)
    }

    fn read_outcomes(xml: &str) -> Vec<(TestOutcome, bool)> {
        read_cases(xml).unwrap().iter().map(|case| (case.outcome, case.is_suite_failure)).collect()
    }

    #[test]
    fn status_and_result_attributes_pass_only_with_a_known_value() {
        for (attributes, expected) in [
            (r#"status="run" result="completed""#, TestOutcome::Passed),
            (r#"status="PASSED""#, TestOutcome::Passed),
            (r#"status="run" result="skipped""#, TestOutcome::Skipped),
            (r#"status="ignored""#, TestOutcome::Skipped),
            (r#"status="Not Run""#, TestOutcome::Skipped),
            (r#"result="fail""#, TestOutcome::Failed),
            (r#"status="run" result="interrupted""#, TestOutcome::Failed),
            (r#"status="crashed""#, TestOutcome::Failed),
        ] {
            let xml = format!("<testsuite><testcase {attributes}/><testcase/></testsuite>");
            assert_eq!(read_outcomes(&xml), [(expected, false), (TestOutcome::Passed, false)], "{attributes}");
        }
    }

    #[test]
    fn skipped_element_overrides_an_unknown_status() {
        let xml = r#"<testsuite><testcase status="later"><skipped/></testcase></testsuite>"#;
        assert_eq!(read_outcomes(xml), [(TestOutcome::Skipped, false)]);
    }

    #[test]
    fn failure_outside_a_test_case_is_a_suite_failure() {
        let cases = read_cases(r#"<testsuite name="Db" errors="1"><error>no host</error><testcase/></testsuite>"#);
        let cases = cases.unwrap();
        assert_eq!((&*cases[0].name, &*cases[0].message, cases[0].is_suite_failure), ("Db", "no host", true));
        assert_eq!((cases.len(), cases[1].outcome), (2, TestOutcome::Passed));
    }

    #[test]
    fn declared_failure_without_an_element_is_reported_once() {
        for xml in [
            r#"<testsuites errors="1"><testsuite errors="1"><testcase/></testsuite></testsuites>"#,
            r#"<testsuites errors="1"><testsuite><testcase/></testsuite></testsuites>"#,
            r#"<testsuite status="failed"><testcase/></testsuite>"#,
            r#"<testsuites failures="1"><testsuite><testcase/></testsuite></testsuites>"#,
            "<testsuites><testcase/><!-- fail 1 --></testsuites>",
        ] {
            assert_eq!(read_outcomes(xml), [(TestOutcome::Passed, false), (TestOutcome::Failed, true)], "{xml}");
        }
    }

    #[test]
    fn failed_attempt_of_a_flaky_test_accounts_for_a_declared_failure() {
        let xml = r#"<testsuite failures="1"><testcase><flakyFailure/></testcase></testsuite>"#;
        assert_eq!(read_outcomes(xml), [(TestOutcome::Passed, false)]);
    }

    #[test]
    fn gotestsum_error_count_is_not_a_failure() {
        let xml =
            r#"<testsuites errors="1"><testsuite><property name="go.version"/><testcase/></testsuite></testsuites>"#;
        assert_eq!(read_outcomes(xml), [(TestOutcome::Passed, false)]);
    }

    #[test]
    fn pytest_teardown_error_is_a_suite_failure() {
        let xml = r#"<testsuite><testcase><error message="failed on teardown with 1"/></testcase></testsuite>"#;
        assert_eq!(read_outcomes(xml), [(TestOutcome::Failed, true)]);
    }

    #[test]
    fn declared_encoding_is_applied() {
        for (label, name) in [("ISO-8859-1", "reçu"), ("windows-1251", "чек"), ("Shift_JIS", "領収書")] {
            let xml =
                format!(r#"<?xml version="1.0" encoding="{label}"?><testsuite><testcase name="{name}"/></testsuite>"#);
            let (bytes, ..) = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap().encode(&xml);
            assert_eq!(&*read_cases(bytes).unwrap()[0].name, name);
        }
    }

    #[test]
    fn utf8_document_that_declares_utf16_is_read_as_utf8() {
        let xml = r#"<?xml version="1.0" encoding="utf-16"?><testsuite><testcase name="reçu"/></testsuite>"#;
        assert_eq!(&*read_cases(xml).unwrap()[0].name, "reçu");
    }

    #[test]
    fn malformed_document_is_rejected() {
        let long_declaration = format!(r#"<?xml a=">{}" encoding="latin1"?><testsuite/>"#, " ".repeat(20_000));
        for (xml, cause) in [
            (&b"<testsuite><testcase name=\"re\xe7u\"/></testsuite>"[..], "declared encoding"),
            (br#"<?xml version="1.0" encoding="klingon"?><testsuite/>"#, "klingon"),
            (b"<testsuite><testcase><failure/><testcase/></testcase></testsuite>", "inside a <testcase>"),
            (long_declaration.as_bytes(), "malformed"),
        ] {
            assert!(read_cases(xml).unwrap_err().contains(cause), "{cause}");
        }
    }
}
