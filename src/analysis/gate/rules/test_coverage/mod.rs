//! Checks the tests of the requirements that a changeset affects. Source files are read only if the changeset requires
//! it.

mod changed_tests;
mod last_test;
mod predating;
mod runner_config;
mod skip_markers;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use self::changed_tests::{AddedCitations, ChangedTests, ExcludedItems};
use self::last_test::LastTestCheck;
use self::predating::EarlierCitations;
use self::runner_config::RunnerConfigEdits;
use self::skip_markers::MarkerStatus;
use crate::analysis::discovery::{self, Repository, members};
use crate::analysis::evaluate::severity::{self, SeverityConfig};
use crate::analysis::gate::changeset::{AffectedRequirement, Changeset, ItemStatus, TestRequiredReason};
use crate::analysis::gate::policy::GatePolicy;
use crate::analysis::gate::result::{ItemResult, ItemTestCoverageResult, TestCoverageResult};
use crate::analysis::traceability::findings::{self, TestCheckOptions};
use crate::analysis::traceability::not_run::{create_test_not_run_finding, summarize_tests_not_run};
use crate::analysis::traceability::{
    CitationIndex, CitationScan, CitationScanner, FailureScope, ItemAliases, ItemCatalog, ItemIndex, ScanOptions,
    TestRef, TraceabilityMatrix,
};
use crate::base::diagnostic::{Finding, Result, Rule};
use crate::base::util::path::RepoPath;
use crate::base::util::path_pattern::PathPattern;
use crate::base::util::text::join_truncated;
use crate::model::board::Board;
use crate::model::graph::RuleLevel;
use crate::model::settings::Settings;
use crate::model::spec::{CitationPrefixes, RequirementRow};
use crate::parse::test_discovery::detect_scannable_language;
use crate::parse::test_results::{ExecutionStatus, TestResults};

/// The options for checking tests. If the changeset edits the settings, each is the stricter of the base's and the
/// head's.
pub(crate) struct TestPolicy<'a> {
    gate_policy: GatePolicy,
    severity_config: SeverityConfig,
    test_file_patterns: Vec<PathPattern>,
    test_results: Option<&'a TestResults>,
}

impl<'a> TestPolicy<'a> {
    pub(crate) fn new(
        [head_settings, base_settings]: [&Settings; 2],
        policy: &GatePolicy,
        test_results: Option<&'a TestResults>,
    ) -> Self {
        let last_node_id = policy
            .with_settings(head_settings.gate_options())
            .last_node_id
            .filter(|node| policy.with_settings(base_settings.gate_options()).last_node_id.as_ref() == Some(node));
        let policy = GatePolicy {
            last_node_id,
            ..policy.with_settings(head_settings.gate_options()).with_settings(base_settings.gate_options())
        };
        let get_level =
            |settings: &Settings, rule| settings.rule_levels().get(rule).copied().unwrap_or(RuleLevel::Warning);
        let configured_rules = head_settings.rule_levels().keys().chain(base_settings.rule_levels().keys());
        let rule_levels = configured_rules
            .map(|rule| (*rule, get_level(head_settings, rule).max(get_level(base_settings, rule))))
            .collect();
        let test_file_patterns = [head_settings.test_file_patterns(), base_settings.test_file_patterns()].concat();
        Self {
            severity_config: SeverityConfig { rule_levels, strict: policy.strict },
            gate_policy: policy,
            test_file_patterns,
            test_results,
        }
    }

    /// Makes `finding` an error under `--require-tests`, and otherwise gives it the level that the settings choose.
    fn raise_if_tests_required(&self, finding: Finding) -> Option<Finding> {
        if self.gate_policy.require_tests {
            Some(severity::escalate_to_error(finding))
        } else {
            self.severity_config.resolve_severity(finding, None)
        }
    }
}

/// Returns the findings about the tests of `item_results` and of the unchanged items, with their effective severities.
pub(crate) fn check_test_coverage(
    changeset: &Changeset,
    settings: Settings,
    test_policy: &TestPolicy<'_>,
    item_results: &[ItemResult],
) -> Result<TestCoverageResult> {
    let mut coverage = TestCoverageResult::default();
    let has_affected_requirements = |item_result: &ItemResult| {
        !item_result.requirement_impact.affected.is_empty() || item_result.requirement_impact.has_removed_id
    };
    if !test_policy.gate_policy.should_read_tests() {
        return Ok(coverage);
    }
    let is_scan_required = test_policy.test_results.is_some() || item_results.iter().any(has_affected_requirements);
    if !is_scan_required && !has_changed_citing_test(changeset, &settings, test_policy)? {
        return Ok(coverage);
    }
    let repository = Repository::from_settings(changeset.root().to_path_buf(), settings)?;
    let changed_items: Vec<_> = item_results.iter().filter_map(|item_result| item_result.item.clone()).collect();
    let mut catalog = ItemCatalog::new(
        &changeset.head_tree,
        changed_items.iter().cloned().chain(repository.list_all_items()?),
        Board::from_item_log,
    );
    let citation_scan = CitationScan::new(
        &catalog,
        ScanOptions {
            test_file_patterns: &test_policy.test_file_patterns,
            results: test_policy.test_results,
            includes_non_test_files: false,
        },
    );
    let changed_tests = ChangedTests::read(changeset, &citation_scan.create_scanner());
    let has_citation_changes = changed_tests.has_citation_changes();
    if !is_scan_required && !has_citation_changes {
        return Ok(coverage);
    }
    let citation_scan = citation_scan.run(&catalog)?;
    let list_item_indexes = |predicate: &dyn Fn(&ItemResult) -> bool| -> Vec<ItemIndex> {
        item_results
            .iter()
            .filter(|item_result| predicate(item_result))
            .filter_map(|item_result| catalog.find_index(&item_result.verdict.directory))
            .collect()
    };
    let (progressed_indexes, added_indexes) = (
        list_item_indexes(&|item_result| item_result.has_progress),
        list_item_indexes(&|item_result| item_result.status == ItemStatus::Added),
    );
    let mut selected_indexes = list_item_indexes(&|_| true);
    if has_citation_changes || test_policy.test_results.is_some() {
        selected_indexes = catalog.iter_indexes().collect();
    }
    selected_indexes.retain(|&item_index| {
        repository.settings.find_ignore_reason(&catalog[item_index].directory).is_none()
            || progressed_indexes.contains(&item_index)
    });
    let added_citations = AddedCitations::new(
        changeset,
        &changed_tests,
        progressed_indexes.first().copied().filter(|_| progressed_indexes.len() == 1),
        &added_indexes,
    );
    // Whether a failed test cites nothing can only be decided from the requirements of every item.
    let linked_indexes =
        if test_policy.test_results.is_some() { catalog.iter_indexes().collect() } else { selected_indexes.clone() };
    let mut head_citation_index =
        CitationIndex::resolve_citations(&mut catalog, &citation_scan.files, &linked_indexes, &added_citations)?;
    let mut base_citation_index = CitationIndex::resolve_citations(
        &mut catalog,
        &changed_tests.base_files,
        &selected_indexes,
        &ExcludedItems(added_indexes.iter().copied().collect()),
    )?;
    let mut reported_items: HashSet<_> = selected_indexes.iter().copied().collect();
    for item_result in item_results {
        let Some(item_index) = catalog.find_index(&item_result.verdict.directory) else { continue };
        let graph = &catalog[item_index].graph;
        if findings::is_before_implementation(
            graph,
            graph.find_node_index(test_policy.gate_policy.last_node_id.as_deref()),
        ) {
            reported_items.remove(&item_index);
        }
        let requirement = catalog.get_trace(item_index).and_then(|trace| trace.requirements.first());
        let Some(requirement) = requirement.filter(|_| !item_result.requirement_impact.affected.is_empty()) else {
            continue;
        };
        let mut earlier_citations = EarlierCitations::new(
            changeset,
            &added_citations,
            citation_scan.create_scanner(),
            item_result,
            &requirement.path,
        );
        // Reading the history takes several git processes, so it is done only where it can change the verdict.
        if test_policy.gate_policy.require_tests
            || test_policy.test_results.is_some()
            || !earlier_citations.needs_history()
        {
            for (citation_index, files) in [
                (&mut head_citation_index, &citation_scan.files),
                (&mut base_citation_index, &changed_tests.base_files),
            ] {
                citation_index.retract_earlier_citations(item_index, files, |scanned_file, citation| {
                    earlier_citations.predates_item(scanned_file, citation)
                })?;
            }
        }
    }
    let scope = FailureScope { reported_items, is_whole_repository: true };
    let evaluation = citation_scan.evaluate(&catalog, &head_citation_index, &selected_indexes, &scope)?;
    let coverage_check = TestCoverageCheck {
        changeset,
        test_policy,
        changed_tests: &changed_tests,
        base_citation_index: &base_citation_index,
    };
    let last_test_check = LastTestCheck {
        changeset,
        changed_tests: &changed_tests,
        base_citation_index: &base_citation_index,
        config_edits: RunnerConfigEdits::find(changeset),
        executed_directories: &evaluation.executed_directories,
        require_tests: test_policy.gate_policy.require_tests,
    };
    let results_by_directory: HashMap<_, _> = item_results
        .iter()
        .enumerate()
        .map(|(result_index, item_result)| (&item_result.verdict.directory, result_index))
        .collect();
    for (mut matrix, item_index) in evaluation.matrices.into_iter().zip(selected_indexes) {
        let result_index = results_by_directory.get(&matrix.item.directory).copied();
        let item_result = result_index.map(|result_index| &item_results[result_index]);
        coverage_check.retain_new_unknown_citations(&mut matrix, item_index, item_result);
        let removal_findings = last_test_check.check_item(&matrix, item_index, item_result);
        let removal_findings =
            removal_findings.into_iter().filter_map(|finding| test_policy.raise_if_tests_required(finding)).collect();
        match result_index.zip(item_result) {
            Some((result_index, item_result)) => {
                coverage.items.insert(result_index, coverage_check.check_item(&matrix, item_result, removal_findings));
            }
            None => coverage.findings.extend(
                [matrix.collect_findings(&coverage_check.build_test_requirements(&|_| false, None)), removal_findings]
                    .concat(),
            ),
        }
    }
    let is_changed =
        |finding: &Finding| finding.path.as_repo_path().is_some_and(|path| changeset.has_changes_under(path));
    let unreadable_file_findings = evaluation
        .unreadable_file_findings
        .into_iter()
        .map(|finding| if is_changed(&finding) { finding } else { finding.downgrade_to_note() });
    let findings = evaluation.findings.into_iter().chain(unreadable_file_findings);
    coverage
        .findings
        .extend(findings.filter_map(|finding| test_policy.severity_config.resolve_severity(finding, None)));
    coverage.findings.extend(coverage_check.check_tests_not_run(&evaluation.tests_not_run));
    Ok(coverage)
}

/// Whether a changed test file contains a citation. Reads only the changed test files, and no work item.
fn has_changed_citing_test(changeset: &Changeset, settings: &Settings, test_policy: &TestPolicy<'_>) -> Result<bool> {
    let may_contain_tests = |path: &&RepoPath| {
        detect_scannable_language(path)
            .is_some_and(|language| language.may_contain_tests(path, &test_policy.test_file_patterns))
    };
    let paths: Vec<_> = changeset.paths.keys().filter(may_contain_tests).collect();
    let enclosing_projects = paths.iter().flat_map(|path| {
        members::list_enclosing_members(&path.parent().unwrap_or_default()).into_iter().chain([RepoPath::root()])
    });
    let mut item_roots = Vec::new();
    for project in enclosing_projects.collect::<BTreeSet<_>>() {
        item_roots.extend(discovery::discover_item_roots(&changeset.head_tree, settings, &project)?);
    }
    if item_roots.is_empty() {
        return Ok(false);
    }
    let citation_prefixes =
        CitationPrefixes::from_spec_formats(item_roots.iter().flat_map(|item_root| item_root.graph.spec_formats()));
    let scanner = CitationScanner {
        citation_prefixes: &citation_prefixes,
        item_aliases: &ItemAliases::default(),
        test_file_patterns: &test_policy.test_file_patterns,
        keeps_all_tests: false,
    };
    Ok(ChangedTests::read(changeset, &scanner).has_citations())
}

struct TestCoverageCheck<'a> {
    changeset: &'a Changeset,
    test_policy: &'a TestPolicy<'a>,
    changed_tests: &'a ChangedTests,
    /// The citations at the base, in the changed files only.
    base_citation_index: &'a CitationIndex,
}

impl TestCoverageCheck<'_> {
    fn build_test_requirements<'a>(
        &'a self,
        is_test_required: &'a dyn Fn(&RequirementRow) -> bool,
        last_node_index: Option<usize>,
    ) -> TestCheckOptions<'a> {
        let TestPolicy { gate_policy: policy, severity_config, test_results, .. } = self.test_policy;
        TestCheckOptions {
            require_tests: policy.require_tests,
            results: *test_results,
            is_test_required,
            last_node_index,
            severity_config,
        }
    }

    fn check_item(
        &self,
        matrix: &TraceabilityMatrix,
        item_result: &ItemResult,
        removal_findings: Vec<Finding>,
    ) -> ItemTestCoverageResult {
        let (graph, affected) = (&matrix.item.graph, &item_result.requirement_impact.affected);
        // A main spec describes current behavior, so its requirements need tests regardless of tasks.
        let is_test_required = |requirement: &RequirementRow| {
            affected.contains_key(&requirement.key) && (requirement.is_done || graph.is_reference)
        };
        let mut test_findings = matrix.check_verdict(
            &item_result.verdict,
            &self.build_test_requirements(
                &is_test_required,
                graph.find_node_index(self.test_policy.gate_policy.last_node_id.as_deref()),
            ),
        );
        test_findings.item_findings.extend(removal_findings);
        let mut affected_requirements = Vec::new();
        for (requirement, requirement_tests) in matrix.rows() {
            let Some(&requirement_change) = affected.get(&requirement.key) else { continue };
            let has_edited_test = requirement_tests.tests.iter().any(|test| self.changed_tests.is_edited(test));
            if requirement_change == TestRequiredReason::Reworded
                && !requirement_tests.tests.is_empty()
                && !has_edited_test
            {
                let test_list =
                    join_truncated(requirement_tests.tests.iter().map(|test| test.format_with_location()), 3);
                let message = format!(
                    "{} is reworded, and none of its tests is changed: {test_list}",
                    findings::format_requirement_label(requirement)
                );
                let finding = findings::create_requirement_finding(requirement, Rule::TestOutdated, message)
                    .help("check that the tests still match the new wording");
                test_findings.item_findings.extend(self.test_policy.severity_config.resolve_severity(finding, None));
            }
            affected_requirements.push(AffectedRequirement {
                requirement: requirement.clone(),
                change: requirement_change,
                tests: requirement_tests.clone(),
            });
        }
        ItemTestCoverageResult { findings: test_findings, affected_requirements }
    }

    /// Removes the unknown citations that the base also had from `matrix`, unless the changeset removes an id from the
    /// item.
    fn retain_new_unknown_citations(
        &self,
        matrix: &mut TraceabilityMatrix,
        item_index: ItemIndex,
        item_result: Option<&ItemResult>,
    ) {
        if item_result.is_some_and(|item_result| item_result.requirement_impact.has_removed_id) {
            return;
        }
        let base_unknown_citations = self.base_citation_index.unknown.get(&item_index).into_iter().flatten();
        let base_citation_texts: HashSet<_> = base_unknown_citations
            .map(|&(file_index, index)| self.changed_tests.base_files[file_index].citations[index].source_text())
            .collect();
        matrix.unknown_id_findings.retain(|finding| {
            finding.path.as_repo_path().is_some_and(|path| self.changeset.has_changes_under(path))
                && !base_citation_texts.contains(finding.subject.as_str())
        });
    }

    /// Returns a finding for each of `tests` that the changeset adds, edits or disables. The others share one note, so
    /// that results for only part of the repository do not fail the gate.
    fn check_tests_not_run(&self, tests: &[Arc<TestRef>]) -> Vec<Finding> {
        let (mut findings, mut other_tests) = (Vec::new(), Vec::new());
        for test in tests {
            let is_skipped = test.execution == Some(ExecutionStatus::Skipped);
            if self.changed_tests.is_added(test) && test.execution != Some(ExecutionStatus::Unidentified) {
                findings.extend(self.test_policy.raise_if_tests_required(create_test_not_run_finding(test)));
            } else if self.changed_tests.is_edited(test)
                || (is_skipped && self.changed_tests.get_marker_status(test) == Some(MarkerStatus::New))
            {
                findings
                    .extend(self.test_policy.severity_config.resolve_severity(create_test_not_run_finding(test), None));
            } else {
                other_tests.push(test.as_ref());
            }
        }
        findings.extend(summarize_tests_not_run(&other_tests));
        findings
    }
}
