//! Findings for citing tests that were skipped or are absent from the results.

use super::TestRef;
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::text::{join_truncated, truncate_for_message};
use crate::parse::test_results::ExecutionStatus;

const HELP: &str = "a test that did not run is no evidence; run it, and pass its results file to --test-results";

/// Returns a warning at the citation of `test`.
pub(crate) fn create_test_not_run_finding(test: &TestRef) -> Finding {
    let message =
        format!("test {} cites a requirement, and {}", truncate_for_message(&test.name), describe_execution(test));
    Finding::new(Rule::TestNotRun, &test.path, message)
        .with_span(Some(test.citation_span.clone()))
        .help(HELP)
        .with_subject(&test.name)
}

/// Returns one note for all of `tests`, or `None` if there are none.
pub(crate) fn summarize_tests_not_run(tests: &[&TestRef]) -> Option<Finding> {
    let first_test = tests.first()?;
    let names = join_truncated(tests.iter().map(|test| test.format_with_location()), 3);
    let message = format!("{} citing test(s) were skipped or are not in the results: {names}", tests.len());
    Some(
        Finding::new(Rule::TestNotRun, &first_test.path, message)
            .with_span(Some(first_test.citation_span.clone()))
            .help(HELP)
            .downgrade_to_note(),
    )
}

fn describe_execution(test: &TestRef) -> &'static str {
    match test.execution {
        Some(ExecutionStatus::Skipped) => "was skipped or is expected to fail",
        Some(ExecutionStatus::Absent) => "is not in the results, although other tests in its file are",
        Some(ExecutionStatus::Unidentified) => "matches none of the results of its file",
        Some(ExecutionStatus::FileAbsent | ExecutionStatus::Executed) | None => "is not in the results",
    }
}
