//! Requirement traceability: which tests cite each requirement, and whether they ran and passed.

mod attribution;
mod catalog;
mod citations;
mod evidence;
pub(crate) mod findings;
mod item_aliases;
mod item_context;
mod matrix;
pub(crate) mod not_run;
mod requirement_index;
mod resolver;

pub(crate) use attribution::{
    AmbiguousCitation, AmbiguousCitations, AttributionHints, CitationCounts, CitationIndex, NoAttributionHints,
};
pub(crate) use catalog::{ItemCatalog, ItemIndex};
pub use citations::CitationScanner;
pub(crate) use citations::{Citation, Confidence, ScannedFile};
pub(crate) use evidence::FailureScope;
pub use item_aliases::ItemAliases;
pub(crate) use item_context::ItemQualifier;
pub(crate) use matrix::{CodeCitation, RequirementTests, TestRef, TestStatus, TraceabilityMatrix};

use std::collections::HashSet;
use std::sync::Arc;

use self::evidence::TestEvidence;
use crate::base::diagnostic::{Error, Finding, ReadError, Result, Rule};
use crate::base::util::path::RepoPath;
use crate::base::util::path_pattern::PathPattern;
use crate::base::util::text::join_truncated;
use crate::model::spec::CitationPrefixes;
use crate::parse::test_discovery::{ScanResult, detect_scannable_language};
use crate::parse::test_results::{TestResults, find_stale_runs};

/// Options for scanning the source files of a repository for citations.
#[derive(Clone, Copy)]
pub(crate) struct ScanOptions<'a> {
    /// Patterns for test files, in addition to the defaults of each language.
    pub test_file_patterns: &'a [PathPattern],
    pub results: Option<&'a TestResults>,
    /// Whether to also collect citations from non-test source files. Those citations are not test evidence.
    pub includes_non_test_files: bool,
}

/// The citations in a repository, before they are attributed to work items.
pub(crate) struct CitationScan<'a> {
    pub options: ScanOptions<'a>,
    pub files: Vec<ScannedFile>,
    /// The source files that are binary, too large or not regular files.
    skipped_files: Vec<(RepoPath, ReadError)>,
    citation_prefixes: CitationPrefixes,
    item_aliases: ItemAliases,
}

/// The result of evaluating the tests of a repository, and their results, against the requirements.
pub(crate) struct TestEvaluation {
    pub matrices: Vec<TraceabilityMatrix>,
    /// The findings that concern the results as a whole, and no single item.
    pub findings: Vec<Finding>,
    /// A warning for each test file that was not read.
    pub unreadable_file_findings: Vec<Finding>,
    /// Every citing test that was skipped or is absent from the results.
    pub tests_not_run: Vec<Arc<TestRef>>,
    /// The directories that directly contain a test file with results.
    pub executed_directories: HashSet<RepoPath>,
}

impl<'a> CitationScan<'a> {
    /// Creates an empty scan. [`Self::run`] reads the files.
    pub(crate) fn new(catalog: &ItemCatalog<'_>, options: ScanOptions<'a>) -> Self {
        let citation_prefixes = CitationPrefixes::from_spec_formats(
            catalog.list_graphs().into_iter().flat_map(|graph| graph.spec_formats()),
        );
        Self {
            options,
            files: Vec::new(),
            skipped_files: Vec::new(),
            citation_prefixes,
            item_aliases: ItemAliases::from_items(&catalog.items),
        }
    }

    /// Scans the source files of `catalog.tree`. An unreadable file is an error, because it may contain a failing test.
    pub(crate) fn run(mut self, catalog: &ItemCatalog<'_>) -> Result<Self> {
        let (scanner, options) = (self.create_scanner(), self.options);
        let ScanResult { outputs: scanned_files, skipped, unreadable } = ScanResult::scan(
            catalog.tree,
            |path, language| {
                options.includes_non_test_files || language.may_contain_tests(path, options.test_file_patterns)
            },
            |path, text, language| scanner.scan_file(path, text, language),
        );
        if !unreadable.is_empty() {
            let message = format!("the tests could not all be read: {}", join_truncated(unreadable, 5));
            return Err(Error::new(message, "make these paths readable, or add them to .gitignore"));
        }
        (self.files, self.skipped_files) = (scanned_files, skipped);
        Ok(self)
    }

    pub(crate) fn create_scanner(&self) -> CitationScanner<'_> {
        let keeps_all_tests = self.options.results.is_some();
        CitationScanner {
            citation_prefixes: &self.citation_prefixes,
            item_aliases: &self.item_aliases,
            test_file_patterns: self.options.test_file_patterns,
            keeps_all_tests,
        }
    }

    /// Returns a matrix for each of `item_indexes`, in that order. If a result is a failure, `citation_index` must be
    /// complete for every item in `catalog`.
    pub(crate) fn evaluate(
        &self,
        catalog: &ItemCatalog<'_>,
        citation_index: &CitationIndex,
        item_indexes: &[ItemIndex],
        failure_scope: &FailureScope,
    ) -> Result<TestEvaluation> {
        let evidence = self
            .options
            .results
            .map(|results| self.collect_evidence(catalog, citation_index, results, failure_scope))
            .transpose()?;
        let mut builder = matrix::MatrixBuilder::new(&self.files, evidence.as_ref());
        let matrices =
            item_indexes.iter().map(|&item_index| builder.build_matrix(catalog, citation_index, item_index)).collect();
        let (mut tests_not_run, mut executed_directories) = (Vec::new(), HashSet::new());
        if let Some(evidence) = &evidence {
            for (&test_id, citation) in &evidence.citing_tests {
                let (file_index, index_in_file) = citation.id;
                let test = builder.get_test(test_id, &self.files[file_index].citations[index_in_file]);
                tests_not_run.extend(test.is_not_run().then_some(test));
            }
            let executed_files = self
                .files
                .iter()
                .enumerate()
                .filter(|(file_index, _)| evidence.result_index.has_results_in(*file_index));
            executed_directories.extend(executed_files.filter_map(|(_, scanned_file)| scanned_file.file.path.parent()));
        }
        let findings = evidence.map(TestEvidence::into_findings).unwrap_or_default();
        Ok(TestEvaluation {
            matrices,
            findings,
            unreadable_file_findings: self.find_skipped_test_files(),
            tests_not_run,
            executed_directories,
        })
    }

    fn collect_evidence<'b>(
        &'b self,
        catalog: &ItemCatalog<'_>,
        citation_index: &CitationIndex,
        results: &'b TestResults,
        failure_scope: &FailureScope,
    ) -> Result<TestEvidence<'b>> {
        let is_spec_file = catalog.create_spec_file_filter();
        let stale_runs =
            catalog.tree.disk_root().map(|root| find_stale_runs(results, root, &is_spec_file)).transpose()?;
        Ok(TestEvidence::new(
            &self.files,
            results,
            citation_index,
            stale_runs.unwrap_or_default(),
            &self.citation_prefixes,
            failure_scope,
        ))
    }

    fn find_skipped_test_files(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (path, cause) in &self.skipped_files {
            if detect_scannable_language(path)
                .is_some_and(|language| language.is_test_file(path, self.options.test_file_patterns))
            {
                let finding = Finding::new(Rule::TestFileUnread, path, format!("test file was not read: {cause}"));
                findings.push(
                    finding.help(
                        "its citations are no evidence; keep citing tests in a regular text file of at most 2 MiB",
                    ),
                );
            }
        }
        findings
    }
}
