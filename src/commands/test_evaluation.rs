//! The test options of `check`, `gate` and `trace`, and the traceability matrices of the requested items.

use std::path::Path;

use super::Invocation;
use crate::analysis::discovery::{ItemRef, Repository};
use crate::analysis::evaluate::severity::SeverityConfig;
use crate::analysis::traceability::{
    CitationCounts, CitationIndex, CitationScan, FailureScope, ItemCatalog, ItemIndex, NoAttributionHints, ScanOptions,
    TestEvaluation, TraceabilityMatrix,
};
use crate::base::diagnostic::{Finding, Result};
use crate::parse::test_results::TestResults;
use crate::workflow::board::read_live_board;

#[derive(Debug, Clone, Default)]
pub struct TestRequest {
    /// Paths or globs of JUnit XML files.
    pub result_patterns: Vec<String>,
    pub require_tests: bool,
}

impl TestRequest {
    /// Loads the test results, or returns `None` if `result_patterns` is empty. Relative paths are resolved against the
    /// working directory, then against `root`.
    pub(super) fn load_results(&self, invocation: &Invocation, root: &Path) -> Result<Option<TestResults>> {
        TestResults::load(&self.result_patterns, &[&invocation.item_selection_context.working_directory, root])
    }
}

/// The matrices of the requested items, and the findings that belong to no single item.
pub(super) struct ItemMatrices {
    pub matrices: Vec<TraceabilityMatrix>,
    pub citation_counts: CitationCounts,
    pub shared_findings: SharedFindings,
}

/// Findings about the test results as a whole. `check` and `trace` report by item, so these are added to each item.
pub(super) struct SharedFindings(Vec<Finding>);

impl SharedFindings {
    /// Returns all findings on the first call, and afterwards only the first that blocks, so that every item fails
    /// without repeating the list.
    pub(crate) fn take_for_item(&mut self, severity_config: &SeverityConfig) -> Vec<Finding> {
        let findings: Vec<_> =
            self.0.drain(..).filter_map(|finding| severity_config.resolve_severity(finding, None)).collect();
        self.0.extend(findings.iter().find(|finding| finding.is_blocking()).cloned());
        findings
    }
}

/// Returns a matrix for each of `items`, which must be distinct. `is_whole_repository` is true if `items` contains
/// every item in the repository.
pub(super) fn evaluate_tests(
    repository: &Repository,
    items: &[ItemRef],
    is_whole_repository: bool,
    scan_options: ScanOptions<'_>,
    request: &TestRequest,
) -> Result<ItemMatrices> {
    let other_items = if is_whole_repository { Vec::new() } else { repository.list_all_items()? };
    let mut catalog = ItemCatalog::new(&repository.tree, items.iter().cloned().chain(other_items), read_live_board);
    catalog.checks_missing_ids = request.require_tests;
    let citation_scan = CitationScan::new(&catalog, scan_options).run(&catalog)?;
    let requested_indexes: Vec<_> = items.iter().filter_map(|item| catalog.find_index(&item.directory)).collect();
    // Whether a failed test cites nothing can only be decided from the requirements of every item.
    let has_failure = scan_options.results.is_some_and(TestResults::has_failure);
    let linked_indexes = if has_failure { catalog.iter_indexes().collect() } else { requested_indexes.clone() };
    let citation_index =
        CitationIndex::resolve_citations(&mut catalog, &citation_scan.files, &linked_indexes, &NoAttributionHints)?;
    let is_evaluated =
        |&item_index: &ItemIndex| repository.settings.find_ignore_reason(&catalog[item_index].directory).is_none();
    let reported_items = requested_indexes.iter().copied().filter(is_evaluated).collect();
    let scope = FailureScope { reported_items, is_whole_repository };
    let TestEvaluation { matrices, mut findings, unreadable_file_findings: unreadable_files, .. } =
        citation_scan.evaluate(&catalog, &citation_index, &requested_indexes, &scope)?;
    findings.extend(unreadable_files);
    Ok(ItemMatrices { matrices, citation_counts: citation_index.counts, shared_findings: SharedFindings(findings) })
}
