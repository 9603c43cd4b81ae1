//! Reads test results from JUnit XML files, and matches them to tests. No test is run.

mod candidate;
mod file_index;
mod files;
mod identifier_matcher;
mod junit;
mod matching;
mod staleness;
mod title_matcher;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

pub(crate) use candidate::TestId;
pub use matching::ResultIndex;
pub(crate) use matching::{ExecutionStatus, FailureMatchKind, MatchedFailure};
pub(crate) use staleness::{StaleRun, find_stale_runs};

use crate::base::diagnostic::SourcePath;
use crate::base::util::path::RepoPath;

/// The test cases of all the results files that `--test-results` names.
pub struct TestResults {
    pub files: Vec<ResultsFile>,
    pub cases: Vec<TestCase>,
}

pub struct ResultsFile {
    pub path: PathBuf,
    /// `None` if the file is outside the repository.
    pub repo_path: Option<RepoPath>,
    modified_at: SystemTime,
    /// The Unix epoch if the file system does not record it.
    created_at: SystemTime,
}

#[derive(Debug, Default)]
pub struct TestCase {
    pub class_name: Box<str>,
    pub name: Box<str>,
    /// The source file, where the case or its suite names one.
    pub source_path: Option<Box<str>>,
    /// The names of the enclosing `<testsuite>` elements, outermost first, joined with spaces.
    pub suite_title: Arc<str>,
    pub outcome: TestOutcome,
    /// The failure is in a suite's setup or teardown, so it can affect tests other than the one that the case names.
    pub is_suite_failure: bool,
    /// The failure message.
    pub message: Box<str>,
    /// The index of the results file in `TestResults::files`.
    pub run_index: usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum TestOutcome {
    #[default]
    Passed,
    Skipped,
    Failed,
}

impl TestResults {
    pub fn has_failure(&self) -> bool {
        self.cases.iter().any(|case| case.outcome == TestOutcome::Failed)
    }
}

impl ResultsFile {
    /// Returns the path to report the file under.
    pub fn to_source_path(&self) -> SourcePath {
        self.repo_path.as_ref().map_or_else(|| self.path.as_path().into(), SourcePath::from)
    }
}

#[cfg(test)]
mod tests;
