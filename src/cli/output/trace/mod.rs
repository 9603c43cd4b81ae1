//! The traceability matrix of requirements, tasks, tests and test status, and the view model that its formats share.

mod documents;
mod json;
mod table;

use std::sync::Arc;

pub(super) use documents::render_requirement_table;

use super::build_render_error;
use crate::analysis::traceability::{
    AmbiguousCitation, CodeCitation, RequirementTests, TestRef, TestStatus, TraceabilityMatrix, findings,
};
use crate::base::diagnostic::{Finding, Result, Rule};
use crate::base::util::path::RepoPath;
use crate::base::util::text::join_with_commas;
use crate::commands::trace::{TraceOutput, TraceScope};
use crate::model::spec::{CitingTask, RequirementRow, TaskCoverage, TaskState};
use crate::parse::test_discovery::{find_file_paths, is_path_suffix};

const MAX_TASK_NAME_COUNT: usize = 12;
/// The limit under `--all`. Every item may have an FR-001, so listing every ambiguous citation for each item would be
/// quadratic.
const MAX_AMBIGUOUS_CITATIONS_PER_ITEM: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum TraceFormat {
    Table,
    Json,
    Markdown,
    /// A row for each requirement
    Csv,
    /// A self-contained page
    Html,
}

/// A work item's matrix, filtered to the requested `TraceScope`.
struct TraceItemView<'a> {
    matrix: &'a TraceabilityMatrix,
    name: &'a str,
    rows: Vec<RequirementView<'a>>,
    /// Each ambiguous citation, paired with the first requirement that it may refer to.
    ambiguous_citations: Vec<(&'a AmbiguousCitation, &'a RequirementRow)>,
    omitted_citation_count: usize,
    findings: &'a [Finding],
}

struct RequirementView<'a> {
    requirement: &'a RequirementRow,
    test_status: TestStatus,
    tests: Vec<&'a TestRef>,
    code: Vec<&'a CodeCitation>,
}

pub(crate) fn render_trace(output: &TraceOutput, format: TraceFormat) -> Result<String> {
    let mut items: Vec<_> =
        output.items.iter().map(|(matrix, findings)| TraceItemView::new(matrix, findings, &output.scope)).collect();
    if matches!(output.scope, TraceScope::File(_)) {
        items.retain(|item| !item.rows.is_empty() || !item.ambiguous_citations.is_empty());
    }
    match format {
        TraceFormat::Table => Ok(table::render_table(output, &items)),
        TraceFormat::Json => json::render_json(output, &items),
        TraceFormat::Markdown => Ok(documents::render_markdown(output, &items)),
        TraceFormat::Csv => documents::render_csv(&items).map_err(|error| build_render_error(&error)),
        TraceFormat::Html => documents::render_html(output, &items).map_err(|error| build_render_error(&error)),
    }
}

impl<'a> TraceItemView<'a> {
    fn new(matrix: &'a TraceabilityMatrix, findings: &'a [Finding], scope: &TraceScope) -> Self {
        let file = if let TraceScope::File(file) = scope { Some(file) } else { None };
        let is_in_scope = |path: &RepoPath| file.is_none_or(|file| file == path);
        let row = |row| {
            let mut row = RequirementView::new(row);
            row.tests.retain(|test| is_in_scope(&test.path));
            row.code.retain(|code| is_in_scope(&code.path));
            row
        };
        let rows = matrix.rows().map(row).filter(|row| file.is_none_or(|file| row.is_linked_to_file(file))).collect();
        let mut ambiguous_citations = matrix.ambiguous_citations.iter().flat_map(|(rows, citations)| {
            citations.iter().map(|citation| (citation, &matrix.trace.requirements[rows.start]))
        });
        let max_count = if matches!(scope, TraceScope::All) { MAX_AMBIGUOUS_CITATIONS_PER_ITEM } else { usize::MAX };
        let shown_citations: Vec<_> =
            ambiguous_citations.by_ref().filter(|(citation, _)| is_in_scope(&citation.path)).take(max_count).collect();
        let total_count: usize = matrix.ambiguous_citations.iter().map(|(_, citations)| citations.len()).sum();
        let item = &matrix.item;
        Self {
            matrix,
            name: if item.is_shown_by_path { item.directory.as_str() } else { item.directory.name() },
            rows,
            omitted_citation_count: if file.is_some() { 0 } else { total_count - shown_citations.len() },
            ambiguous_citations: shown_citations,
            findings: if file.is_some() { &[] } else { findings },
        }
    }

    /// Returns a headline such as "2 requirement(s): 2 done, 0 open, 0 uncovered; proof: 1 failed, 2 passed".
    fn format_headline(&self) -> String {
        let top_level_rows = || self.rows.iter().filter(|row| row.requirement.parent.is_none());
        let count = |coverage| top_level_rows().filter(|row| row.requirement.coverage == coverage).count();
        let waived = match count(TaskCoverage::Waived) {
            0 => String::new(),
            count => format!(", {count} waived"),
        };
        let (done, open, uncovered) =
            (count(TaskCoverage::Done), count(TaskCoverage::Open), count(TaskCoverage::Uncovered));
        let mut test_statuses: Vec<_> =
            self.rows.iter().filter(|row| row.is_counted_in_summary()).map(|row| row.test_status).collect();
        test_statuses.sort();
        let test_statuses = join_with_commas(
            test_statuses.chunk_by(TestStatus::eq).map(|group| format!("{} {}", group.len(), group[0].as_str())),
        );
        let test_statuses = if test_statuses.is_empty() { test_statuses } else { format!("; proof: {test_statuses}") };
        format!(
            "{} requirement(s): {done} done, {open} open, {uncovered} uncovered{waived}{test_statuses}",
            top_level_rows().count()
        )
    }

    /// Returns a message for each ambiguous citation, followed by the findings.
    fn format_remarks(&self) -> Vec<String> {
        let citation = |(citation, requirement): &(&AmbiguousCitation, &RequirementRow)| {
            let reason = if citation.has_unknown_item {
                "it names an item that is not here"
            } else {
                "it could be another item's"
            };
            let qualified_citation = findings::format_qualified_citation(&self.matrix.item, requirement);
            format!(
                "ambiguous: {} at {}:{} proves nothing, as {reason}; if it is this one's, write `{qualified_citation}`",
                citation.text, citation.path, citation.line
            )
        };
        let overflow_line = (self.omitted_citation_count > 0)
            .then(|| format!("and {} more ambiguous; tracing this item alone lists them", self.omitted_citation_count));
        // A failed test is already listed in its requirement's row.
        let findings = self.findings.iter().filter(|finding| finding.rule != Rule::RequirementFailing);
        self.ambiguous_citations
            .iter()
            .map(citation)
            .chain(overflow_line)
            .chain(findings.map(ToString::to_string))
            .collect()
    }
}

impl<'a> RequirementView<'a> {
    fn new((requirement, requirement_tests): (&'a RequirementRow, &'a RequirementTests)) -> Self {
        let (tests, code) = (
            requirement_tests.tests.iter().map(Arc::as_ref).collect(),
            requirement_tests.code_citations.iter().collect(),
        );
        Self { requirement, test_status: requirement_tests.status, tests, code }
    }

    fn is_linked_to_file(&self, file: &RepoPath) -> bool {
        !self.tests.is_empty()
            || !self.code.is_empty()
            || self
                .requirement
                .tasks
                .iter()
                .any(|task| find_file_paths(&task.text).any(|(_, path)| is_path_suffix(path, file)))
    }

    fn is_counted_in_summary(&self) -> bool {
        self.requirement.requires_test
            || (self.requirement.is_test_finding_target() && self.test_status != TestStatus::Untested)
    }

    /// True if the requirement needs a test, either directly or through its criteria.
    fn needs_test_coverage(&self) -> bool {
        self.requirement.requires_test || self.requirement.criterion_count > 0
    }

    fn coverage_label(&self) -> &'static str {
        match self.requirement.coverage {
            TaskCoverage::Done => "done",
            TaskCoverage::Open => "open",
            TaskCoverage::Waived => "waived",
            TaskCoverage::Uncovered => "uncovered",
        }
    }

    /// Returns at most `max_count` lines, one per test (failed tests first) and per citation in non-test code, followed
    /// by the number omitted.
    fn format_evidence_lines(&self, max_count: usize) -> Vec<String> {
        let mut tests = self.tests.clone();
        tests.sort_by_key(|test| test.result);
        let format_test = |test: &TestRef| {
            format!(
                "{} {}{}",
                test.result.map_or("test", TestStatus::as_str),
                test.format_with_location(),
                test.format_failure_cause()
            )
        };
        let lines = tests
            .into_iter()
            .map(format_test)
            .chain(self.code.iter().map(|code| format!("code at {}:{}", code.path, code.line)));
        let omitted_count =
            (self.tests.len() + self.code.len()).checked_sub(max_count).filter(|omitted_count| *omitted_count > 0);
        lines.take(max_count).chain(omitted_count.map(|omitted_count| format!("and {omitted_count} more"))).collect()
    }
}

/// Returns the final summary line, or `None` if a single item was requested.
fn format_summary(output: &TraceOutput, items: &[TraceItemView<'_>]) -> Option<String> {
    let citation_counts = output.citation_counts;
    match &output.scope {
        TraceScope::Item => None,
        TraceScope::All => Some(format!(
            "{} citation(s) in tests: {} attributed, {} ambiguous, {} of no known requirement",
            citation_counts.attributed + citation_counts.ambiguous + citation_counts.unknown,
            citation_counts.attributed,
            citation_counts.ambiguous,
            citation_counts.unknown
        )),
        TraceScope::File(file) => {
            let linked_rows =
                items.iter().flat_map(|item| &item.rows).filter(|row| row.requirement.is_test_finding_target());
            Some(format!("{file} serves {} requirement(s)", linked_rows.count()))
        }
    }
}

fn format_task_names(requirement: &RequirementRow) -> String {
    let names = join_with_commas(requirement.tasks.iter().take(MAX_TASK_NAME_COUNT).map(|task| format_task_name(task)));
    match requirement.tasks.len().saturating_sub(MAX_TASK_NAME_COUNT) + requirement.unlisted_task_count {
        0 => names,
        omitted_count => format!("{names} and {omitted_count} more"),
    }
}

/// Returns the checkbox of `task`, followed by its task number, or by its line number if it has none.
fn format_task_name(task: &CitingTask) -> String {
    let first_word = task.text.trim_start_matches(['*', ' ']).split_whitespace().next();
    let number = first_word.filter(|word| word.contains(|c: char| c.is_ascii_digit()));
    let name =
        number.map_or_else(|| format!("line {}", task.line), |word| word.trim_end_matches(['.', ':']).to_owned());
    match task.state() {
        TaskState::Done => format!("[x] {name}"),
        TaskState::Open => format!("[ ] {name}"),
        TaskState::Waived => format!("{name} waived"),
    }
}
