//! `trace`: lists requirements with their tasks, tests and test status.

use std::path::{Path, PathBuf};

use super::test_evaluation::{ItemMatrices, evaluate_tests};
use super::{ExitStatus, Invocation, TestRequest};
use crate::analysis::discovery::{ItemRef, Repository};
use crate::analysis::evaluate::severity::SeverityConfig;
use crate::analysis::traceability::findings::TestCheckOptions;
use crate::analysis::traceability::{CitationCounts, ScanOptions, TraceabilityMatrix};
use crate::base::diagnostic::{Error, Finding, Result, Rule};
use crate::base::util::path::RepoPath;
use crate::base::vfs::EntryKind;
use crate::parse::test_discovery::detect_language;

pub(crate) struct TraceRequest {
    /// The name of a work item, or the path of a source file.
    pub target: Option<String>,
    pub is_all_items: bool,
    pub tests: TestRequest,
}

pub(crate) struct TraceOutput {
    pub scope: TraceScope,
    pub root: PathBuf,
    /// Each item's matrix and findings.
    pub items: Vec<(TraceabilityMatrix, Vec<Finding>)>,
    pub citation_counts: CitationCounts,
    /// `Success`, unless tests are required and a requirement has a blocking finding.
    pub exit_status: ExitStatus,
}

pub(crate) enum TraceScope {
    Item,
    All,
    File(RepoPath),
}

pub(crate) fn run_trace(invocation: &Invocation, request: &TraceRequest) -> Result<TraceOutput> {
    let repository = invocation.open_repository()?;
    let test_results = request.tests.load_results(invocation, &repository.root)?;
    let (scope, items) = select_items(&repository, request)?;
    let scan_options = ScanOptions {
        test_file_patterns: repository.settings.test_file_patterns(),
        results: test_results.as_ref(),
        includes_non_test_files: true,
    };
    let is_whole_repository = matches!(scope, TraceScope::File(_)) || (request.is_all_items && repository.is_at_root());
    let ItemMatrices { matrices, citation_counts, mut shared_findings } =
        evaluate_tests(&repository, &items, is_whole_repository, scan_options, &request.tests)?;
    if let (TraceScope::Item, [single_matrix]) = (&scope, matrices.as_slice()) {
        ensure_traceable(single_matrix)?;
    }
    let severity_config = SeverityConfig { rule_levels: repository.settings.rule_levels().clone(), strict: false };
    let require_tests = request.tests.require_tests;
    let test_check_options = TestCheckOptions {
        require_tests,
        results: scan_options.results,
        is_test_required: &|requirement| requirement.is_done,
        last_node_index: None,
        severity_config: &severity_config,
    };
    let (mut items, mut is_passing) = (Vec::new(), true);
    for matrix in matrices {
        let is_ignored = repository.settings.find_ignore_reason(&matrix.item.directory).is_some();
        let test_findings = if is_ignored {
            Vec::new()
        } else {
            [matrix.collect_findings(&test_check_options), shared_findings.take_for_item(&severity_config)].concat()
        };
        is_passing &= !require_tests
            || is_ignored
            || !test_findings.iter().chain(matrix.trace.iter_read_errors()).any(Finding::is_blocking);
        let findings = [matrix.trace.findings.clone(), test_findings].concat();
        items.push((matrix, findings));
    }
    Ok(TraceOutput {
        scope,
        root: repository.root,
        items,
        citation_counts,
        exit_status: ExitStatus::from_success(is_passing),
    })
}

fn select_items(repository: &Repository, request: &TraceRequest) -> Result<(TraceScope, Vec<ItemRef>)> {
    if request.is_all_items {
        return Ok((TraceScope::All, repository.discover_items()?.items));
    }
    if let Some(file) = request.target.as_deref().and_then(|input| resolve_source_file(repository, input)) {
        if request.tests.require_tests {
            return Err(Error::new("--require-tests evaluates whole items, not a file", "name an item, or pass --all"));
        }
        return Ok((TraceScope::File(file), repository.list_all_items()?));
    }
    let item = repository.resolve_item_or_only(request.target.as_deref())?.ensure_evaluable()?;
    if item.graph.spec_formats().next().is_none() {
        return Err(Error::new(
            format!("graph {} has no traces hook, so its tasks cite nothing", item.graph.name),
            "`the-loop graph hooks` shows how to add one to a graph of your own",
        ));
    }
    Ok((TraceScope::Item, vec![item]))
}

/// Resolves `input` against the working directory, then against the repository root. Returns `None` unless it is an
/// existing source file.
fn resolve_source_file(repository: &Repository, input: &str) -> Option<RepoPath> {
    detect_language(input)?;
    let mut paths = [repository.resolve_repo_path(Path::new(input)), RepoPath::parse(input)].into_iter().flatten();
    paths.find(|path| matches!(repository.tree.get_entry_kind(path), Ok(EntryKind::File)))
}

fn ensure_traceable(TraceabilityMatrix { item, trace, .. }: &TraceabilityMatrix) -> Result<()> {
    if trace.requirements.is_empty() && trace.findings.iter().any(|finding| finding.rule != Rule::TraceUndefined) {
        let error = Error::new(format!("{} could not be traced", item.directory.name()), "fix these first");
        return Err(error.with_findings(trace.findings.clone()));
    }
    Ok(())
}
