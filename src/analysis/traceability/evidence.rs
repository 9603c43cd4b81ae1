//! Accounts for every test result: each is evidence for a requirement, is known to be unrelated, or is reported.

use std::collections::{BTreeMap, HashSet};

use super::attribution::CitationId;
use super::{CitationIndex, ItemIndex, ScannedFile};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::text::{collapse_whitespace, join_truncated, truncate_for_message};
use crate::model::spec::{CitationPrefixes, CitationTarget};
use crate::parse::test_discovery::CommentScope;
use crate::parse::test_results::{
    ExecutionStatus, FailureMatchKind, MatchedFailure, ResultIndex, StaleRun, TestCase, TestId, TestOutcome,
    TestResults,
};

/// Further failures are counted in one finding.
const MAX_LISTED_FAILURES: usize = 20;
const FAILURE_HELP: &str = "fix the failure, and run the tests again";
const UNMATCHED_FAILURE_HELP: &str =
    "fix the failure; if its suite covers no requirement, leave that results file out of --test-results";

/// The items for which the caller reports failing requirements.
pub(crate) struct FailureScope {
    pub reported_items: HashSet<ItemIndex>,
    /// If false, the user selected some items, and a failed test of another item is only a note.
    pub is_whole_repository: bool,
}

/// The test results, matched with the tests of a repository and with their citations.
pub(super) struct TestEvidence<'a> {
    files: &'a [ScannedFile],
    results: &'a TestResults,
    pub result_index: ResultIndex<'a>,
    stale_runs: Vec<StaleRun>,
    /// Each test that cites something, with one of its citations. The lowest `CitationStatus` takes precedence.
    pub citing_tests: BTreeMap<TestId, TestCitation>,
    /// A finding for each failure that neither belongs to a requirement nor is known to be unrelated to all
    /// requirements.
    failure_findings: Vec<Finding>,
    /// The indexes of the source files that contain those failures.
    files_with_failures: HashSet<usize>,
    /// The ambiguous citations of failed tests.
    pub failed_citations: HashSet<&'a CitationTarget>,
}

#[derive(Clone, Copy)]
pub(super) struct TestCitation {
    pub id: CitationId,
    status: CitationStatus,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CitationStatus {
    /// The citation is ambiguous, or cites an id that is not defined.
    Unattributed,
    /// The citation is attributed to one of `FailureScope::reported_items`.
    Reported,
    /// The citation is attributed to another item.
    Unreported,
}

impl<'a> TestEvidence<'a> {
    /// If `results` has a failure, `citation_index` must be complete for every item.
    pub(crate) fn new(
        files: &'a [ScannedFile],
        results: &'a TestResults,
        citation_index: &CitationIndex,
        stale_runs: Vec<StaleRun>,
        citation_prefixes: &CitationPrefixes,
        failure_scope: &FailureScope,
    ) -> Self {
        let source_files: Vec<_> = files.iter().map(|scanned_file| &scanned_file.file).collect();
        let mut evidence = Self {
            files,
            results,
            result_index: ResultIndex::new(results, &source_files),
            stale_runs,
            citing_tests: index_citing_tests(files, citation_index, failure_scope),
            failure_findings: Vec::new(),
            files_with_failures: HashSet::new(),
            failed_citations: HashSet::new(),
        };
        let has_absent_test =
            evidence.citing_tests.keys().any(|&test| evidence.result_index.get_results(test).is_empty());
        for failure in &evidence.result_index.failures {
            if let Some(finding) = evidence.check_failure(failure, has_absent_test, citation_prefixes, failure_scope) {
                evidence.failure_findings.push(finding);
                let has_citing_test = failure.tests.iter().any(|test| evidence.citing_tests.contains_key(test));
                if failure.kind != FailureMatchKind::Test || !has_citing_test {
                    evidence.files_with_failures.extend(&failure.file_indexes);
                }
            }
        }
        evidence.failure_findings.sort_by_key(|finding| !finding.is_blocking());
        let failed_tests: HashSet<_> =
            evidence.result_index.failures.iter().flat_map(|failure| &failure.tests).collect();
        for &(file_index, index_in_file) in citation_index.unattributed.iter().filter(|_| !failed_tests.is_empty()) {
            let citation = &files[file_index].citations[index_in_file];
            if files[file_index]
                .file
                .list_tests_in_scope(citation.scope)
                .iter()
                .any(|&test_index| failed_tests.contains(&(file_index, test_index)))
            {
                evidence.failed_citations.insert(&citation.target);
            }
        }
        evidence
    }

    /// Returns `None` if `failure` is reported at a requirement, or belongs to a test that cites nothing.
    /// With `has_absent_test`, some citing test has no result.
    fn check_failure(
        &self,
        failure: &MatchedFailure<'_>,
        has_absent_test: bool,
        citation_prefixes: &CitationPrefixes,
        failure_scope: &FailureScope,
    ) -> Option<Finding> {
        let citations: Vec<_> = failure.tests.iter().filter_map(|test| self.citing_tests.get(test)).collect();
        let reason = match failure.kind {
            FailureMatchKind::Suite => "failed outside a test, in loading, setup or teardown",
            FailureMatchKind::Unmatched => "failed, and matches no test in the repository",
            FailureMatchKind::Test | FailureMatchKind::Approximate if !citations.is_empty() => {
                let citation = citations.into_iter().min_by_key(|citation| citation.status)?;
                return self.check_citing_test_failure(failure.case, citation, failure_scope);
            }
            FailureMatchKind::Approximate => "failed, and matches no test exactly",
            FailureMatchKind::Test if self.is_failure_around_citing_subtest(failure) => {
                "failed, and has a subtest that cites a requirement"
            }
            FailureMatchKind::Test if self.may_belong_to_citing_test(failure, has_absent_test) => {
                "failed, and may be the result of a test that cites a requirement"
            }
            FailureMatchKind::Test
                if citation_prefixes
                    .find_citations(&failure.case.name)
                    .iter()
                    .any(|raw_citation| !raw_citation.is_ambiguous) =>
            {
                "failed, and has a requirement id in its name that the test does not cite"
            }
            FailureMatchKind::Test => return None,
        };
        let name = describe_case(failure.case);
        let message = format!("{name} {reason}{}", format_cause(&failure.case.message));
        let path = self.results.files[failure.case.run_index].to_source_path();
        let help = if failure.kind == FailureMatchKind::Unmatched { UNMATCHED_FAILURE_HELP } else { FAILURE_HELP };
        Some(Finding::new(Rule::TestFailed, path, message).help(help).with_subject(name))
    }

    fn check_citing_test_failure(
        &self,
        case: &TestCase,
        test_citation: &TestCitation,
        failure_scope: &FailureScope,
    ) -> Option<Finding> {
        let (reason, help) = match test_citation.status {
            CitationStatus::Reported => return None,
            CitationStatus::Unattributed => (
                "is ambiguous or unknown",
                "fix the failure, and name the work item in the citation: `Requirement: ITEM_PATH ID`",
            ),
            CitationStatus::Unreported => ("refers to a work item that is not evaluated here", FAILURE_HELP),
        };
        let (file_index, index_in_file) = test_citation.id;
        let (scanned_file, name) = (&self.files[file_index], describe_case(case));
        let citation = &scanned_file.citations[index_in_file];
        let cited_text = truncate_for_message(citation.source_text());
        let message =
            format!("{name} failed, and its citation of {cited_text} {reason}{}", format_cause(&case.message));
        let finding = Finding::new(Rule::TestFailed, &scanned_file.file.path, message)
            .with_span(Some(citation.span.clone()))
            .help(help)
            .with_subject(name);
        let is_out_of_scope = test_citation.status == CitationStatus::Unreported && !failure_scope.is_whole_repository;
        Some(if is_out_of_scope { finding.downgrade_to_note() } else { finding })
    }

    /// A test that fails although none of its subtests does has failed in their setup or teardown.
    fn is_failure_around_citing_subtest(&self, failure: &MatchedFailure<'_>) -> bool {
        failure.tests.iter().any(|&(file_index, test_index)| {
            let test_nodes = &self.files[file_index].file.test_nodes;
            let subtests = (test_index + 1..test_nodes.len())
                .take_while(|&subtest_index| test_nodes[subtest_index].span.start < test_nodes[test_index].span.end);
            let subtests: Vec<_> = subtests.map(|subtest_index| (file_index, subtest_index)).collect();
            let has_failed = |&test: &TestId| {
                self.result_index.get_results(test).iter().any(|case| case.outcome == TestOutcome::Failed)
            };
            subtests.iter().any(|test| self.citing_tests.contains_key(test)) && !subtests.iter().any(has_failed)
        })
    }

    /// Returns whether a citing test with the same name has no result, or the matched test already has another result.
    fn may_belong_to_citing_test(&self, failure: &MatchedFailure<'_>, has_absent_test: bool) -> bool {
        let is_absent_citing_test =
            |test: &TestId| self.citing_tests.contains_key(test) && self.result_index.get_results(*test).is_empty();
        let has_citing_test =
            |&file_index: &usize| self.citing_tests.range((file_index, 0)..(file_index + 1, 0)).next().is_some();
        failure.alternatives.iter().any(is_absent_citing_test)
            || (self.result_index.has_conflicting_pass(failure)
                && (has_absent_test || failure.file_indexes.iter().any(has_citing_test)))
    }

    /// Returns whether a reported failure may be that of `test`, although it was not matched to it.
    pub(crate) fn may_have_failed(&self, test: TestId, execution: ExecutionStatus) -> bool {
        self.files_with_failures.contains(&test.0)
            || (self.failure_findings.first().is_some_and(Finding::is_blocking)
                && !matches!(execution, ExecutionStatus::Executed | ExecutionStatus::Skipped))
    }

    /// Returns whether `test` passed in a results file that is not stale.
    pub(crate) fn has_fresh_pass(&self, test: TestId) -> bool {
        let is_stale = |run_index: usize| {
            self.stale_runs.binary_search_by_key(&run_index, |stale_run| stale_run.run_index).is_ok()
        };
        self.result_index
            .get_results(test)
            .iter()
            .any(|case| case.outcome == TestOutcome::Passed && !is_stale(case.run_index))
    }

    /// Returns the findings that concern the results as a whole, and no single requirement.
    pub(crate) fn into_findings(self) -> Vec<Finding> {
        let (stale_finding, unmatched_findings) = (self.check_for_stale_runs(), self.find_unmatched_results());
        let mut failures = Finding::deduplicate(self.failure_findings);
        if let Some(first_unlisted) = failures.get(MAX_LISTED_FAILURES) {
            let message = format!("{} more failure(s) are not listed", failures.len() - MAX_LISTED_FAILURES);
            let summary = Finding::new(Rule::TestFailed, first_unlisted.path.clone(), message).help(FAILURE_HELP);
            let summary = if first_unlisted.is_blocking() { summary } else { summary.downgrade_to_note() };
            failures.splice(MAX_LISTED_FAILURES.., [summary]);
        }
        stale_finding.into_iter().chain(failures).chain(unmatched_findings).collect()
    }

    fn check_for_stale_runs(&self) -> Option<Finding> {
        let first = self.stale_runs.first()?;
        let paths = join_truncated(
            self.stale_runs.iter().map(|stale_run| self.results.files[stale_run.run_index].to_source_path()),
            3,
        );
        let message = format!("test results are stale: {} changed after {paths} was written", first.edited_path);
        let finding = Finding::new(Rule::ResultsStale, self.results.files[first.run_index].to_source_path(), message);
        Some(finding.help("run the tests again, and leave the results files of earlier runs out of --test-results; if a tool generates that file, add it to .gitignore"))
    }

    /// Returns a warning for the results files in which nothing matches, and a note for other unmatched results.
    fn find_unmatched_results(&self) -> Vec<Finding> {
        let results_files = &self.results.files;
        let mut matched_counts = vec![0_usize; results_files.len()];
        self.results.cases.iter().for_each(|case| matched_counts[case.run_index] += 1);
        self.result_index.unmatched.iter().for_each(|case| matched_counts[case.run_index] -= 1);
        let (in_unmatched_files, other_cases): (Vec<&TestCase>, Vec<&TestCase>) =
            self.result_index.unmatched.iter().partition(|case| matched_counts[case.run_index] == 0);
        let other_cases: Vec<_> = other_cases.into_iter().filter(|case| case.outcome != TestOutcome::Failed).collect();
        let create_finding = |first: &TestCase, message: String| {
            Finding::new(Rule::ResultsUnmatched, results_files[first.run_index].to_source_path(), message).help(
                "an unmatched result is no evidence; check that the test is in a supported language, and list its file under `tests.files` if it has an unusual name",
            )
        };
        let mut findings = Vec::new();
        if let Some(first) = in_unmatched_files.first() {
            let run_indexes: std::collections::BTreeSet<_> =
                in_unmatched_files.iter().map(|case| case.run_index).collect();
            let paths =
                join_truncated(run_indexes.into_iter().map(|run_index| results_files[run_index].to_source_path()), 3);
            let message =
                format!("no result in {paths} matches a test in the repository; the first is {}", describe_case(first));
            findings.push(create_finding(first, message));
        }
        if let Some(first) = other_cases.first() {
            let names = join_truncated(other_cases.iter().map(|case| describe_case(case)), 3);
            let message = format!("{} result(s) match no single test in the repository: {names}", other_cases.len());
            findings.push(create_finding(first, message).downgrade_to_note());
        }
        findings
    }
}

fn index_citing_tests(
    files: &[ScannedFile],
    citation_index: &CitationIndex,
    failure_scope: &FailureScope,
) -> BTreeMap<TestId, TestCitation> {
    let mut citations: Vec<_> = citation_index
        .unattributed
        .iter()
        .map(|&id| TestCitation { id, status: CitationStatus::Unattributed })
        .collect();
    for (item_index, attributed) in &citation_index.attributed {
        let is_reported = failure_scope.reported_items.contains(item_index);
        let status = if is_reported { CitationStatus::Reported } else { CitationStatus::Unreported };
        citations.extend(attributed.iter().map(|&(_, id)| TestCitation { id, status }));
    }
    citations.sort_unstable_by_key(|citation| (citation.status, citation.id));
    let (mut citing_tests, mut visited_scopes) = (BTreeMap::new(), HashSet::<(usize, CommentScope)>::new());
    for citation in citations {
        let (file_index, index_in_file) = citation.id;
        let scope = files[file_index].citations[index_in_file].scope;
        if visited_scopes.insert((file_index, scope)) {
            for test_index in files[file_index].file.list_tests_in_scope(scope) {
                citing_tests.entry((file_index, test_index)).or_insert(citation);
            }
        }
    }
    citing_tests
}

/// Returns the name of `case` in quotes, followed by its source file or class.
fn describe_case(case: &TestCase) -> String {
    let (name, location) = (
        truncate_for_message(&case.name),
        truncate_for_message(case.source_path.as_deref().unwrap_or(&case.class_name)),
    );
    match (name.as_str(), location.as_str()) {
        ("", "") => "a result with no name".to_owned(),
        (_, "") => format!("\"{name}\""),
        _ if collapse_whitespace(&location) == name => format!("\"{name}\""),
        _ => format!("\"{name}\" in {location}"),
    }
}

/// Returns `message` after a colon, or an empty string if `message` is empty.
pub(super) fn format_cause(message: &str) -> String {
    if message.is_empty() { String::new() } else { format!(": {message}") }
}
