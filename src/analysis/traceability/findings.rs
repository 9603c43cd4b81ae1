//! Converts a traceability matrix into findings, and adds them to a verdict.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::citations::Citation;
use super::not_run::{create_test_not_run_finding, summarize_tests_not_run};
use super::{AmbiguousCitation, RequirementTests, ScannedFile, TestStatus, TraceabilityMatrix};
use crate::analysis::discovery::ItemRef;
use crate::analysis::evaluate::severity::SeverityConfig;
use crate::analysis::evaluate::{NodeStatus, Verdict};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::text::{join_truncated, truncate_for_message};
use crate::model::graph::{Graph, NodeId};
use crate::model::hooks::TESTS_PASS_DESCRIPTION;
use crate::model::spec::{RequirementKey, RequirementRow};
use crate::parse::test_results::{ExecutionStatus, TestOutcome, TestResults};

/// The options that determine what the tests of an item must satisfy.
pub struct TestCheckOptions<'a> {
    /// The value of `--require-tests`.
    pub require_tests: bool,
    pub results: Option<&'a TestResults>,
    /// Returns whether a requirement must already have a test.
    pub is_test_required: &'a dyn Fn(&RequirementRow) -> bool,
    /// The index of the last evaluated node, or `None` if all nodes are evaluated.
    pub last_node_index: Option<usize>,
    pub severity_config: &'a SeverityConfig,
}

/// The findings about one item's tests, with their effective severities.
#[derive(Default)]
pub struct TestFindings {
    pub item_findings: Vec<Finding>,
    /// The findings of the `verify-tests` hook at each node that has it. Empty if there are no test results.
    node_findings: HashMap<NodeId, Vec<Finding>>,
}

impl TestFindings {
    pub fn add_to_verdict(mut self, verdict: &mut Verdict) {
        for node in &mut verdict.nodes {
            if let Some(findings) = self.node_findings.remove(&node.id) {
                node.findings.retain(|finding| {
                    (finding.rule, finding.subject.as_str()) != (Rule::NotChecked, TESTS_PASS_DESCRIPTION)
                });
                node.add_findings(findings);
            }
        }
        verdict.findings.extend(self.item_findings);
    }
}

impl TraceabilityMatrix {
    /// Returns the item-level findings, which belong to no node.
    pub fn collect_findings(&self, test_check_options: &TestCheckOptions<'_>) -> Vec<Finding> {
        let mut findings = self.find_failing_requirements();
        if test_check_options.require_tests {
            findings.extend(self.find_untested_requirements(test_check_options.is_test_required));
            findings.extend(self.trace.missing_ids.iter().cloned());
        }
        findings.extend(self.unknown_id_findings.iter().cloned());
        findings
            .into_iter()
            .filter_map(|finding| test_check_options.severity_config.resolve_severity(finding, None))
            .collect()
    }

    /// Returns a warning for each test of a finished requirement that did not run although its file did, and one note
    /// for the other tests that did not run. A test that `requirement-untested` already names is left out.
    pub fn check_tests_not_run(&self, require_tests: bool) -> Vec<Finding> {
        let (mut findings, mut other_tests, mut visited_tests) = (Vec::new(), Vec::new(), HashSet::new());
        for (requirement, requirement_tests) in
            self.rows().filter(|(requirement, _)| requirement.is_test_finding_target())
        {
            if require_tests
                && requirement.requires_test
                && requirement.is_done
                && requirement_tests.status == TestStatus::NotRun
            {
                continue;
            }
            for test in requirement_tests
                .tests
                .iter()
                .filter(|test| test.is_not_run() && visited_tests.insert(Arc::as_ptr(test)))
            {
                if requirement.is_done
                    && matches!(test.execution, Some(ExecutionStatus::Skipped | ExecutionStatus::Absent))
                {
                    findings.push(create_test_not_run_finding(test));
                } else {
                    other_tests.push(test.as_ref());
                }
            }
        }
        findings.extend(summarize_tests_not_run(&other_tests));
        findings
    }

    /// Returns the item-level findings, and those of each node of `verdict` that has the `verify-tests` hook.
    pub fn check_verdict(&self, verdict: &Verdict, test_check_options: &TestCheckOptions<'_>) -> TestFindings {
        let graph = &self.item.graph;
        let mut findings = TestFindings::default();
        if !is_before_implementation(graph, test_check_options.last_node_index) {
            findings.item_findings = self.collect_findings(test_check_options);
        }
        let Some(results) = test_check_options.results else { return findings };
        for node in verdict.nodes.iter().filter(|node| node.status() != NodeStatus::Skip) {
            let exit_hooks = graph
                .find_node_index(Some(node.id.as_str()))
                .map_or(&[][..], |node_index| &graph.nodes[node_index].exit_hooks);
            let Some(exit_hook) = exit_hooks.iter().find(|exit_hook| exit_hook.description.requires_test_results)
            else {
                continue;
            };
            let hook_findings: Vec<_> = self
                .verify_tests(results, test_check_options)
                .into_iter()
                .filter_map(|finding| test_check_options.severity_config.resolve_severity(finding, exit_hook.severity))
                .collect();
            let node_messages: HashSet<_> =
                node.findings.iter().chain(&hook_findings).map(|finding| &finding.message).collect();
            findings.item_findings.retain(|finding| !node_messages.contains(&finding.message));
            findings.node_findings.insert(node.id.clone(), hook_findings);
        }
        findings
    }

    /// Returns a finding for each requirement that a failed test cites.
    pub fn find_failing_requirements(&self) -> Vec<Finding> {
        let create_finding = |(requirement, requirement_tests): (&RequirementRow, &RequirementTests)| {
            let mut failed_tests =
                requirement_tests.tests.iter().filter(|test| test.result == Some(TestStatus::Failed));
            let test = failed_tests.next().filter(|_| requirement.is_test_finding_target())?;
            let others_suffix = match failed_tests.count() {
                0 => String::new(),
                count => format!(", and {count} more"),
            };
            let message = format!(
                "{} has a failing test, {}{others_suffix}{}",
                format_requirement_label(requirement),
                test.format_with_location(),
                test.format_failure_cause()
            );
            Some(
                create_requirement_finding(requirement, Rule::RequirementFailing, message)
                    .help("fix the code so that the test passes"),
            )
        };
        self.rows().filter_map(create_finding).collect()
    }

    fn find_untested_requirements(&self, is_test_required: &dyn Fn(&RequirementRow) -> bool) -> Vec<Finding> {
        let required_rows = self
            .rows()
            .enumerate()
            .filter(|(_, (requirement, _))| requirement.requires_test && is_test_required(requirement));
        let create_finding = |(row_index, (requirement, requirement_tests)): (
            usize,
            (&RequirementRow, &RequirementTests),
        )| {
            let (reason, help) = match requirement_tests.status {
                TestStatus::Untested => match self.find_ambiguous_citation(row_index) {
                    Some(citation) => (format!("the citation at {}:{} does not name this item", citation.path, citation.line), self.format_citation_help(row_index)),
                    None => ("no test cites it".to_owned(), self.format_citation_help(row_index)),
                },
                TestStatus::NotRun => (
                    format!("no test of it ran in full: {}", join_truncated(requirement_tests.tests.iter().map(|test| test.format_with_location()), 3)),
                    "a test that is skipped, or is not in the results, is no evidence; run it, pass its results file to --test-results, and check that its name is unique".to_owned(),
                ),
                TestStatus::Inconclusive => (
                    "the test results are inconclusive".to_owned(),
                    "the results are stale, or have a failure that may concern it; resolve that finding first".to_owned(),
                ),
                TestStatus::Failed | TestStatus::Cited | TestStatus::Passed => return None,
            };
            Some(
                create_requirement_finding(
                    requirement,
                    Rule::RequirementUntested,
                    format!("{} is unproven: {reason}", format_requirement_label(requirement)),
                )
                .help(help),
            )
        };
        required_rows.filter_map(create_finding).collect()
    }

    /// Returns the findings of the `verify-tests` hook. If no requirement needs a test, it requires only that no test
    /// in `results` failed and that at least one passed.
    fn verify_tests(&self, results: &TestResults, test_check_options: &TestCheckOptions<'_>) -> Vec<Finding> {
        if self.trace.requirements.iter().any(|requirement| requirement.requires_test) {
            let is_test_required = |requirement: &RequirementRow| {
                !self.trace.has_tasks || (test_check_options.is_test_required)(requirement)
            };
            return [self.find_failing_requirements(), self.find_untested_requirements(&is_test_required)].concat();
        }
        let list_case_names = |outcome| {
            results
                .cases
                .iter()
                .filter(move |case| case.outcome == outcome)
                .map(|case| truncate_for_message(&case.name))
        };
        let (rule, message) = match (
            join_truncated(list_case_names(TestOutcome::Failed), 5),
            list_case_names(TestOutcome::Passed).next(),
        ) {
            (failed_names, _) if !failed_names.is_empty() => {
                (Rule::RequirementFailing, format!("tests fail: {failed_names}"))
            }
            (_, None) => (Rule::RequirementUntested, "every test was skipped".to_owned()),
            _ => return Vec::new(),
        };
        vec![Finding::new(rule, &self.item.directory, message).help("this node requires the tests to pass")]
    }

    fn format_citation_help(&self, row_index: usize) -> String {
        let citation = format_qualified_citation(&self.item, &self.trace.requirements[row_index]);
        format!("write `{citation}` in a comment on the test that proves it")
    }

    fn find_ambiguous_citation(&self, row_index: usize) -> Option<&AmbiguousCitation> {
        self.ambiguous_citations
            .iter()
            .filter(|(rows, _)| rows.contains(&row_index))
            .find_map(|(_, citations)| citations.first())
    }
}

/// Returns whether `last_node_index`, the index of the last evaluated node, precedes the nodes that have tasks.
pub(crate) fn is_before_implementation(graph: &Graph, last_node_index: Option<usize>) -> bool {
    let first_task_node_index = graph.nodes.iter().position(|node| node.counts_checkboxes());
    last_node_index
        .zip(first_task_node_index)
        .is_some_and(|(last_index, first_task_node_index)| last_index < first_task_node_index)
}

/// Returns the citation text that refers unambiguously to `requirement` of `item`.
pub(crate) fn format_qualified_citation(item: &ItemRef, requirement: &RequirementRow) -> String {
    match &requirement.key {
        RequirementKey::Id(_) => format!("Requirement: {} {}", item.directory, requirement.id),
        RequirementKey::Name { scenario: None, .. } => {
            format!("Requirement: {}", truncate_for_message(&requirement.id))
        }
        RequirementKey::Name { .. } => format!("Scenario: {}", requirement.title),
    }
}

pub(super) fn create_unknown_id_finding(item: &ItemRef, scanned_file: &ScannedFile, citation: &Citation) -> Finding {
    let citation_text = truncate_for_message(citation.source_text());
    let message = format!("a test cites {citation_text}, which {} does not define", item.directory.name());
    let finding =
        Finding::new(Rule::TestCitesUnknown, &scanned_file.file.path, message).with_span(Some(citation.span.clone()));
    finding.help("correct the id or the item's name; `the-loop trace` lists an item's ids").with_subject(citation_text)
}

/// Returns a finding located at the definition of `requirement`.
pub(crate) fn create_requirement_finding(requirement: &RequirementRow, rule: Rule, message: String) -> Finding {
    Finding::new(rule, &requirement.path, message)
        .with_span(Some(requirement.span.clone()))
        .with_subject(&requirement.id)
}

pub(crate) fn format_requirement_label(requirement: &RequirementRow) -> String {
    match requirement.key {
        RequirementKey::Id(_) => format!("requirement {}", requirement.id),
        RequirementKey::Name { .. } => format!("requirement \"{}\"", truncate_for_message(&requirement.id)),
    }
}
