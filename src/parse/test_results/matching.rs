//! Matches each result to a test. A pass that matches two tests counts for neither, and a failure counts for both.
//!
//! No result is discarded: each one is in `cases_by_test` or `unmatched`, and each failure is also in `failures`.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::candidate::{CandidateTest, MatchPrecision};
use super::file_index::SourceFileIndex;
use super::identifier_matcher::IdentifierMatcher;
use super::title_matcher::TitleMatcher;
use super::{TestCase, TestId, TestOutcome, TestResults};
use crate::base::util::path::RepoPath;
use crate::parse::test_discovery::SourceFile;

#[derive(Default)]
pub struct ResultIndex<'a> {
    cases_by_test: HashMap<TestId, Vec<&'a TestCase>>,
    pub failures: Vec<MatchedFailure<'a>>,
    pub unmatched: Vec<&'a TestCase>,
    /// The indexes of the source files that have at least one result.
    executed_files: HashSet<usize>,
    /// The indexes of the source files that have a passing result which matches none of their tests.
    partly_matched_files: HashSet<usize>,
    /// Each test that passed under its exact name, with the index of that results file.
    exact_passes: HashSet<(TestId, usize)>,
}

pub struct MatchedFailure<'a> {
    pub case: &'a TestCase,
    pub kind: FailureMatchKind,
    /// The tests that the failure is counted for.
    pub tests: Vec<TestId>,
    /// Tests with the same name that match equally well, but are in another package or have other results.
    pub alternatives: Vec<TestId>,
    /// The indexes of the source files that the failure is in, where it names any.
    pub file_indexes: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureMatchKind {
    /// The failure is a result of `MatchedFailure::tests`.
    Test,
    /// The failure matches `MatchedFailure::tests`, but may belong to a test that was not discovered.
    Approximate,
    /// A whole file failed to load, or a suite's setup or teardown failed.
    Suite,
    Unmatched,
}

/// Whether a test ran, according to the results.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExecutionStatus {
    Executed,
    /// The test was skipped, or is marked as pending or as an expected failure.
    Skipped,
    /// The test has no result, although other tests in its file have.
    Absent,
    /// The test has no result, and its file has a passing result that matches no test and may be this one's.
    Unidentified,
    /// No test in the file has a result.
    FileAbsent,
}

/// A result with its candidate tests.
struct CaseResolution<'a> {
    case: &'a TestCase,
    best_tests: Vec<TestId>,
    /// The candidates that have the same location score as `best_tests`.
    tied_tests: Vec<TestId>,
    precision: MatchPrecision,
}

impl<'a> ResultIndex<'a> {
    /// `files` must have every test, cited or not, since a result may belong to any of them.
    pub fn new(results: &'a TestResults, files: &[&SourceFile]) -> Self {
        let (identifier_matcher, title_matcher, file_index) =
            (IdentifierMatcher::new(files), TitleMatcher::new(files), SourceFileIndex::new(files));
        let mut result_index = Self::default();
        let mut ambiguous: BTreeMap<_, Vec<CaseResolution<'a>>> = BTreeMap::new();
        for case in &results.cases {
            let mut candidates = identifier_matcher.find_candidates(case);
            candidates.extend(title_matcher.find_candidates(case));
            let resolution =
                CaseResolution::new(case, &candidates, files, results.files[case.run_index].repo_path.as_ref());
            if resolution.best_tests.is_empty() {
                result_index.add_without_candidate(case, files, &file_index);
            } else if is_single_test(&resolution.best_tests, files) {
                result_index.add_resolved(&resolution, resolution.best_tests.clone());
            } else {
                ambiguous.entry((case.run_index, &case.class_name, &case.name)).or_default().push(resolution);
            }
        }
        let tests_with_results: HashSet<_> = result_index.cases_by_test.keys().copied().collect();
        for resolutions in ambiguous.values() {
            for resolution in resolutions {
                result_index.add_ambiguous(resolution, resolutions.len(), &tests_with_results);
            }
        }
        result_index
    }

    /// Adds a result that matches several tests. `duplicate_count` results in its file have the same class and name.
    fn add_ambiguous(
        &mut self,
        resolution: &CaseResolution<'a>,
        duplicate_count: usize,
        tests_with_results: &HashSet<TestId>,
    ) {
        let candidates = &resolution.best_tests;
        // Among same-named tests in several files, prefer those that have no result of their own.
        let mut tests: Vec<_> = candidates.iter().copied().filter(|test| !tests_with_results.contains(test)).collect();
        let is_single_file = candidates.iter().all(|test| test.0 == candidates[0].0);
        if tests.is_empty() || is_single_file {
            tests.clone_from(candidates);
        }
        // If there is a result for each test, the pairing does not matter.
        if duplicate_count == tests.len() || tests.len() == 1 || resolution.case.outcome == TestOutcome::Failed {
            self.add_resolved(resolution, tests);
        } else {
            self.unmatched.push(resolution.case);
            // With fewer results than same-named tests in one file, some of those tests did not run.
            let is_shadowed =
                is_single_file && duplicate_count < tests.len() && resolution.precision == MatchPrecision::Exact;
            let file_set = if is_shadowed { &mut self.executed_files } else { &mut self.partly_matched_files };
            file_set.extend(tests.iter().map(|&(file_index, _)| file_index));
        }
    }

    fn add_resolved(&mut self, resolution: &CaseResolution<'a>, tests: Vec<TestId>) {
        let case = resolution.case;
        self.record_result(case, &tests);
        match (case.outcome, tests.as_slice()) {
            (TestOutcome::Passed, &[test]) if resolution.precision == MatchPrecision::Exact => {
                self.exact_passes.insert((test, case.run_index));
            }
            (TestOutcome::Passed | TestOutcome::Skipped, _) => {}
            (TestOutcome::Failed, _) => {
                let kind = match resolution.precision {
                    _ if case.is_suite_failure => FailureMatchKind::Suite,
                    MatchPrecision::Exact | MatchPrecision::Parameterized => FailureMatchKind::Test,
                    MatchPrecision::Approximate => FailureMatchKind::Approximate,
                };
                let file_indexes = tests.iter().map(|&(file_index, _)| file_index).collect();
                self.failures.push(MatchedFailure {
                    case,
                    kind,
                    tests,
                    alternatives: resolution.tied_tests.clone(),
                    file_indexes,
                });
            }
        }
    }

    /// A failed or skipped result that is named after a file applies to every test in that file.
    fn add_without_candidate(&mut self, case: &'a TestCase, files: &[&SourceFile], file_index: &SourceFileIndex<'_>) {
        let named_files =
            if case.outcome == TestOutcome::Passed { Vec::new() } else { file_index.find_named_files(&case.name) };
        let tests: Vec<_> = named_files
            .iter()
            .flat_map(|&source_index| {
                (0..files[source_index].test_nodes.len()).map(move |node_index| (source_index, node_index))
            })
            .collect();
        self.record_result(case, &tests);
        let is_whole_file = !named_files.is_empty();
        let containing_files = if is_whole_file { named_files } else { file_index.find_containing_files(case) };
        self.executed_files.extend(&containing_files);
        if !is_whole_file {
            self.unmatched.push(case);
        }
        match case.outcome {
            TestOutcome::Passed => self.partly_matched_files.extend(containing_files),
            TestOutcome::Skipped => {}
            TestOutcome::Failed => {
                let kind = if is_whole_file || case.is_suite_failure {
                    FailureMatchKind::Suite
                } else {
                    FailureMatchKind::Unmatched
                };
                self.failures.push(MatchedFailure {
                    case,
                    kind,
                    tests,
                    alternatives: Vec::new(),
                    file_indexes: containing_files,
                });
            }
        }
    }

    fn record_result(&mut self, case: &'a TestCase, tests: &[TestId]) {
        for &test in tests {
            self.cases_by_test.entry(test).or_default().push(case);
            self.executed_files.insert(test.0);
        }
    }

    pub fn get_results(&self, test: TestId) -> &[&'a TestCase] {
        self.cases_by_test.get(&test).map_or(&[], Vec::as_slice)
    }

    /// Returns the worst result of `test`, since all its parameters must pass, or `None` if it has no result.
    pub fn get_worst_result(&self, test: TestId) -> Option<&'a TestCase> {
        let cases = self.get_results(test);
        let passing_runs: HashMap<_, _> = cases
            .iter()
            .filter(|case| case.outcome == TestOutcome::Passed)
            .map(|case| (&case.name, case.run_index))
            .collect();
        // A test that one job skips, as on Windows, has passed if another job ran it.
        let passed_elsewhere = |case: &TestCase| {
            case.outcome == TestOutcome::Skipped
                && passing_runs.get(&case.name).is_some_and(|&run_index| run_index != case.run_index)
        };
        cases.iter().rev().copied().filter(|case| !passed_elsewhere(case)).max_by_key(|case| case.outcome)
    }

    /// Returns why a test in the file at `file_index` has no result.
    pub fn classify_absence(&self, file_index: usize) -> ExecutionStatus {
        if self.partly_matched_files.contains(&file_index) {
            ExecutionStatus::Unidentified
        } else if self.executed_files.contains(&file_index) {
            ExecutionStatus::Absent
        } else {
            ExecutionStatus::FileAbsent
        }
    }

    pub fn has_results_in(&self, file_index: usize) -> bool {
        self.executed_files.contains(&file_index)
    }

    /// Returns whether a test that `failure` is counted for also passed, under its exact name, in the same results file.
    pub fn has_conflicting_pass(&self, failure: &MatchedFailure<'_>) -> bool {
        failure.tests.iter().any(|&test| self.exact_passes.contains(&(test, failure.case.run_index)))
    }
}

impl<'a> CaseResolution<'a> {
    /// The best candidates have the highest location score, and then share the most directories with `results_path`.
    fn new(
        case: &'a TestCase,
        candidates: &[CandidateTest],
        files: &[&SourceFile],
        results_path: Option<&RepoPath>,
    ) -> Self {
        let count_shared_directories = |candidate: &CandidateTest| {
            let segments =
                files[candidate.test.0].path.segments().zip(results_path.iter().flat_map(|path| path.segments()));
            segments.take_while(|(left, right)| left == right).count()
        };
        let max_location_score = candidates.iter().map(|candidate| candidate.location_score).max();
        let iter_tied_candidates =
            || candidates.iter().filter(|candidate| Some(candidate.location_score) == max_location_score);
        let max_shared_count = iter_tied_candidates().map(count_shared_directories).max();
        let best_candidates: Vec<_> = iter_tied_candidates()
            .filter(|candidate| Some(count_shared_directories(candidate)) == max_shared_count)
            .collect();
        Self {
            case,
            best_tests: best_candidates.iter().map(|candidate| candidate.test).collect(),
            tied_tests: iter_tied_candidates()
                .filter(|_| case.outcome == TestOutcome::Failed)
                .map(|candidate| candidate.test)
                .collect(),
            precision: best_candidates
                .iter()
                .map(|candidate| candidate.precision)
                .max()
                .unwrap_or(MatchPrecision::Approximate),
        }
    }
}

/// Returns whether `tests` are one test, or a subtest and its ancestors.
fn is_single_test(tests: &[TestId], files: &[&SourceFile]) -> bool {
    tests.iter().max().is_none_or(|&(file_index, innermost_index)| {
        tests.iter().all(|test| {
            test.0 == file_index
                && files[file_index].iter_ancestors(innermost_index).any(|node_index| node_index == test.1)
        })
    })
}
