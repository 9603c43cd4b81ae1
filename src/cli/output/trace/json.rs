//! Renders the traceability matrix as JSON.

use std::num::NonZeroUsize;
use std::sync::Arc;

use serde::Serialize;

use super::{RequirementView, TraceItemView};
use crate::analysis::traceability::{AmbiguousCitation, CodeCitation, TestRef, TestStatus};
use crate::base::diagnostic::Result;
use crate::base::util::path::RepoPath;
use crate::cli::output::json::{FindingJson, build_findings_json, render_json_document};
use crate::commands::trace::{TraceOutput, TraceScope};
use crate::model::spec::{CitingTask, TaskCoverage};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TraceItemJson<'a> {
    work_item: &'a str,
    path: &'a RepoPath,
    graph: &'a str,
    requirements: Vec<RequirementJson<'a>>,
    ambiguous: Vec<&'a AmbiguousCitation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    more_ambiguous: Option<NonZeroUsize>,
    findings: Vec<FindingJson<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RequirementJson<'a> {
    id: &'a str,
    parent: Option<&'a str>,
    title: &'a str,
    path: &'a RepoPath,
    line: usize,
    tasks: Vec<&'a CitingTask>,
    #[serde(skip_serializing_if = "Option::is_none")]
    more_tasks: Option<NonZeroUsize>,
    status: TaskCoverage,
    done: bool,
    needs_test: bool,
    proof: TestStatus,
    tests: &'a [&'a TestRef],
    code: &'a [&'a CodeCitation],
}

pub(super) fn render_json(output: &TraceOutput, items: &[TraceItemView<'_>]) -> Result<String> {
    let items: Vec<_> = items.iter().map(build_item_json).collect();
    match (&output.scope, items.as_slice()) {
        (TraceScope::Item, [single_item]) => render_json_document(single_item),
        _ => render_json_document(&items),
    }
}

fn build_item_json<'a>(item: &'a TraceItemView<'a>) -> TraceItemJson<'a> {
    TraceItemJson {
        work_item: item.name,
        path: &item.matrix.item.directory,
        graph: &item.matrix.item.graph.name,
        requirements: item.rows.iter().map(build_requirement_json).collect(),
        ambiguous: item.ambiguous_citations.iter().map(|(citation, _)| *citation).collect(),
        more_ambiguous: NonZeroUsize::new(item.omitted_citation_count),
        findings: build_findings_json(item.findings, false),
    }
}

fn build_requirement_json<'a>(
    RequirementView { requirement, test_status, tests, code }: &'a RequirementView<'a>,
) -> RequirementJson<'a> {
    RequirementJson {
        id: &requirement.id,
        parent: requirement.parent.as_deref(),
        title: &requirement.title,
        path: &requirement.path,
        line: requirement.span.start.line,
        tasks: requirement.tasks.iter().map(Arc::as_ref).collect(),
        more_tasks: NonZeroUsize::new(requirement.unlisted_task_count),
        status: requirement.coverage,
        done: requirement.coverage == TaskCoverage::Done,
        needs_test: requirement.requires_test,
        proof: *test_status,
        tests,
        code,
    }
}
