//! The traceability matrix of a work item: each requirement with its tests and their status.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;

use super::evidence::{TestEvidence, format_cause};
use super::{AmbiguousCitations, Citation, CitationIndex, ItemCatalog, ItemIndex, ScannedFile, findings};
use crate::analysis::discovery::ItemRef;
use crate::analysis::evaluate::ItemTrace;
use crate::base::diagnostic::{Finding, Span};
use crate::base::util::path::RepoPath;
use crate::base::util::text::truncate_for_message;
use crate::model::spec::{RequirementKey, RequirementRow};
use crate::parse::test_discovery::{CommentScope, TITLE_WILDCARD};
use crate::parse::test_results::{ExecutionStatus, TestId, TestOutcome};

pub struct TraceabilityMatrix {
    pub item: ItemRef,
    pub trace: Arc<ItemTrace>,
    /// One element for each of `trace.requirements`, in the same order.
    pub requirement_tests: Vec<RequirementTests>,
    /// The ambiguous citations that may refer to requirements of this item.
    pub ambiguous_citations: Vec<AmbiguousCitations>,
    /// A finding for each test that names this item and cites an id that the item does not define.
    pub unknown_id_findings: Vec<Finding>,
}

#[derive(Debug, Clone, Default)]
pub struct RequirementTests {
    pub status: TestStatus,
    /// Includes the tests of the requirement's acceptance criteria.
    pub tests: Vec<Arc<TestRef>>,
    pub code_citations: Vec<CodeCitation>,
}

/// The status of a test, or of the tests of a requirement. Ordered from worst to best.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestStatus {
    Failed,
    #[default]
    Untested,
    /// The tests were skipped, or are not in the results.
    NotRun,
    /// A test passed, but the results are stale, or have an unattributed failure that may concern the requirement.
    Inconclusive,
    /// A test cites the requirement, and no results were given.
    Cited,
    Passed,
}

#[derive(Debug, Serialize)]
pub struct TestRef {
    pub path: RepoPath,
    pub line: usize,
    pub name: String,
    /// The names of the enclosing test groups, outermost first.
    pub groups: Vec<String>,
    /// `None` if no results were given.
    pub result: Option<TestStatus>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// `None` if no results were given.
    #[serde(skip)]
    pub execution: Option<ExecutionStatus>,
    /// A failure that was not matched to this test may belong to it or to its suite.
    #[serde(skip)]
    may_have_failed: bool,
    #[serde(skip)]
    pub citation_span: Span,
}

/// The location of a citation that belongs to no test.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct CodeCitation {
    pub path: RepoPath,
    pub line: usize,
}

/// The tests and the non-test code that cite one requirement row.
#[derive(Clone, Default)]
struct RowCitations {
    direct_tests: Vec<Arc<TestRef>>,
    /// Tests that inherit the citation from their group or from the file header.
    indirect_tests: Vec<Arc<TestRef>>,
    code_citations: Vec<CodeCitation>,
}

/// Builds traceability matrices, sharing one `TestRef` among all the rows that a test cites.
pub(super) struct MatrixBuilder<'a> {
    files: &'a [ScannedFile],
    evidence: Option<&'a TestEvidence<'a>>,
    tests: HashMap<TestId, Arc<TestRef>>,
}

impl<'a> MatrixBuilder<'a> {
    pub(crate) fn new(files: &'a [ScannedFile], evidence: Option<&'a TestEvidence<'a>>) -> Self {
        Self { files, evidence, tests: HashMap::new() }
    }

    pub(crate) fn build_matrix(
        &mut self,
        catalog: &ItemCatalog<'_>,
        citation_index: &CitationIndex,
        item_index: ItemIndex,
    ) -> TraceabilityMatrix {
        let trace = catalog.get_trace(item_index).cloned().unwrap_or_default();
        let mut row_citations = vec![RowCitations::default(); trace.requirements.len()];
        let mut visited_scopes = HashSet::new();
        for (rows, (file_index, index_in_file)) in citation_index.attributed.get(&item_index).into_iter().flatten() {
            let (scanned_file, citation) =
                (&self.files[*file_index], &self.files[*file_index].citations[*index_in_file]);
            if !citation.is_from_test {
                let code_citation =
                    CodeCitation { path: scanned_file.file.path.clone(), line: citation.span.start.line };
                row_citations[rows.clone()].iter_mut().for_each(|row| row.code_citations.push(code_citation.clone()));
            } else if visited_scopes.insert((rows, file_index, citation.scope)) {
                let tests: Vec<_> = scanned_file
                    .file
                    .list_tests_in_scope(citation.scope)
                    .into_iter()
                    .map(|test_index| self.get_test((*file_index, test_index), citation))
                    .collect();
                let is_direct = matches!(citation.scope, CommentScope::TestNode(node_index) if scanned_file.file.test_nodes[node_index].is_test);
                for row in &mut row_citations[rows.clone()] {
                    if is_direct { &mut row.direct_tests } else { &mut row.indirect_tests }
                        .extend(tests.iter().cloned());
                }
            }
        }
        let mut requirement_tests: Vec<_> =
            row_citations.into_iter().map(RowCitations::into_requirement_tests).collect();
        let mut ambiguous_citations = citation_index.ambiguous.get(&item_index).cloned().unwrap_or_default();
        let mut has_ambiguous_failure = vec![false; requirement_tests.len()];
        for (rows, citations) in &ambiguous_citations {
            let evidence_and_citation = self.evidence.zip(citations.first());
            if evidence_and_citation
                .is_some_and(|(evidence, citation)| evidence.failed_citations.contains(&citation.target))
            {
                has_ambiguous_failure[rows.clone()].fill(true);
            }
        }
        // Children follow their parent, so reverse order aggregates them first.
        for (row_index, requirement) in trace.requirements.iter().enumerate().rev() {
            if let Some((current, following)) = requirement_tests[row_index..].split_first_mut() {
                current.aggregate_status(
                    requirement,
                    &following[..requirement.criterion_count],
                    has_ambiguous_failure[row_index],
                );
            }
        }
        let item = catalog[item_index].clone();
        let unknown_citations = citation_index
            .unknown
            .get(&item_index)
            .into_iter()
            .flatten()
            .map(|&(file_index, index_in_file)| (&self.files[file_index], index_in_file));
        let unknown_id_findings = unknown_citations
            .map(|(scanned_file, index_in_file)| {
                findings::create_unknown_id_finding(&item, scanned_file, &scanned_file.citations[index_in_file])
            })
            .collect();
        ambiguous_citations.sort_by_key(|(rows, citations)| {
            (rows.start, rows.end, citations.first().map(|citation| (citation.path.clone(), citation.line)))
        });
        TraceabilityMatrix { item, trace, requirement_tests, ambiguous_citations, unknown_id_findings }
    }

    /// Returns the shared `TestRef` for `test_id`, creating it on first use. `citation` is one of that test's
    /// citations.
    pub(crate) fn get_test(&mut self, test_id @ (file_index, test_index): TestId, citation: &Citation) -> Arc<TestRef> {
        let scanned_file = &self.files[file_index];
        let create_test = || {
            let case = self.evidence.and_then(|evidence| evidence.result_index.get_worst_result(test_id));
            let outcome = self.evidence.map(|evidence| match case.map(|case| case.outcome) {
                Some(TestOutcome::Failed) => (TestStatus::Failed, ExecutionStatus::Executed),
                Some(TestOutcome::Skipped) => (TestStatus::NotRun, ExecutionStatus::Skipped),
                Some(TestOutcome::Passed) if scanned_file.file.test_nodes[test_index].is_pending => {
                    (TestStatus::NotRun, ExecutionStatus::Skipped)
                }
                Some(TestOutcome::Passed) if evidence.has_fresh_pass(test_id) => {
                    (TestStatus::Passed, ExecutionStatus::Executed)
                }
                Some(TestOutcome::Passed) => (TestStatus::Inconclusive, ExecutionStatus::Executed),
                None => (TestStatus::NotRun, evidence.result_index.classify_absence(file_index)),
            });
            let (result, execution) = outcome.unzip();
            let mut groups: Vec<_> = scanned_file
                .file
                .get_name_path(test_index)
                .iter()
                .map(|name| name.replace(TITLE_WILDCARD, "…"))
                .collect();
            Arc::new(TestRef {
                path: scanned_file.file.path.clone(),
                line: scanned_file.node_line_numbers[test_index],
                name: groups.pop().unwrap_or_default(),
                groups,
                result,
                message: case.map(|case| case.message.to_string()).unwrap_or_default(),
                execution,
                may_have_failed: self
                    .evidence
                    .zip(execution)
                    .is_some_and(|(evidence, execution)| evidence.may_have_failed(test_id, execution)),
                citation_span: citation.span.clone(),
            })
        };
        Arc::clone(self.tests.entry(test_id).or_insert_with(create_test))
    }
}

impl RowCitations {
    /// Drops non-failing `indirect_tests` from files where a directly citing test has `TestStatus::NotRun` and none
    /// passed. A file header often summarizes its file, so the other tests there are no evidence for the row.
    fn into_requirement_tests(mut self) -> RequirementTests {
        let list_files_with_status =
            |status| self.direct_tests.iter().filter(move |test| test.result == Some(status)).map(|test| &test.path);
        let passed_files: HashSet<_> = list_files_with_status(TestStatus::Passed).collect();
        let not_run_files: HashSet<_> =
            list_files_with_status(TestStatus::NotRun).filter(|path| !passed_files.contains(path)).collect();
        self.indirect_tests
            .retain(|test| test.result == Some(TestStatus::Failed) || !not_run_files.contains(&test.path));
        RequirementTests {
            status: TestStatus::default(),
            tests: [self.direct_tests, self.indirect_tests].concat(),
            code_citations: self.code_citations,
        }
    }
}

impl RequirementTests {
    /// Merges the tests of `children` and sets `status`. A requirement with acceptance criteria has the worst status
    /// among them. An OpenSpec requirement passes if a test of any of its scenarios does.
    fn aggregate_status(&mut self, requirement: &RequirementRow, children: &[Self], has_ambiguous_failure: bool) {
        self.tests.extend(children.iter().flat_map(|child| child.tests.iter().cloned()));
        self.tests.sort_by(|a, b| (&a.path, a.line, &a.name).cmp(&(&b.path, b.line, &b.name)));
        self.tests.dedup_by(|a, b| Arc::ptr_eq(a, b));
        self.code_citations.dedup();
        let iter_statuses = || self.tests.iter().map(|test| test.result.unwrap_or(TestStatus::Cited));
        let worst_criterion_status = children
            .iter()
            .map(|child| child.status)
            .min()
            .filter(|_| matches!(requirement.key, RequirementKey::Id(_)));
        self.status = if iter_statuses().any(|status| status == TestStatus::Failed) {
            TestStatus::Failed
        } else {
            worst_criterion_status.or(iter_statuses().max()).unwrap_or_default()
        };
        if self.status == TestStatus::Passed
            && (has_ambiguous_failure || self.tests.iter().any(|test| test.may_have_failed))
        {
            self.status = TestStatus::Inconclusive;
        }
    }
}

impl TestRef {
    /// Returns the name of the test, with its file and line.
    pub fn format_with_location(&self) -> String {
        format!("{} at {}:{}", truncate_for_message(&self.name), self.path, self.line)
    }

    /// Returns whether results were given, and the test was skipped or is absent from them.
    pub fn is_not_run(&self) -> bool {
        self.result == Some(TestStatus::NotRun)
    }

    /// Returns the failure message after a colon, or an empty string if there is no message.
    pub fn format_failure_cause(&self) -> String {
        format_cause(&self.message)
    }
}

impl TraceabilityMatrix {
    pub fn rows(&self) -> impl Iterator<Item = (&RequirementRow, &RequirementTests)> {
        self.trace.requirements.iter().zip(&self.requirement_tests)
    }
}

impl TestStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Untested => "untested",
            Self::NotRun => "not-run",
            Self::Inconclusive => "inconclusive",
            Self::Cited => "cited",
            Self::Passed => "passed",
        }
    }
}
