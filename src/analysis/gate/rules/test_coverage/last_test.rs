//! The `test-removed` rule: a changeset leaves a requirement that had a test with none that runs.

use std::collections::HashSet;

use super::changed_tests::ChangedTests;
use super::runner_config::RunnerConfigEdits;
use super::skip_markers::MarkerStatus;
use crate::analysis::gate::changeset::Changeset;
use crate::analysis::gate::result::ItemResult;
use crate::analysis::traceability::{
    CitationIndex, ItemIndex, RequirementTests, TestRef, TestStatus, TraceabilityMatrix, findings,
};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::path::RepoPath;
use crate::model::spec::RequirementRow;
use crate::parse::test_discovery::{JunitNaming, detect_language};
use crate::parse::test_results::{ExecutionStatus, TestId};

pub(super) struct LastTestCheck<'a> {
    pub changeset: &'a Changeset,
    pub changed_tests: &'a ChangedTests,
    /// The citations of the changed files at the base.
    pub base_citation_index: &'a CitationIndex,
    pub config_edits: RunnerConfigEdits<'a>,
    /// The directories that directly contain a test file with results.
    pub executed_directories: &'a HashSet<RepoPath>,
    pub require_tests: bool,
}

impl LastTestCheck<'_> {
    /// `item_index` is the index of `matrix`'s item in the catalog. `item_result` is `None` unless the changeset
    /// modifies it.
    pub(crate) fn check_item(
        &self,
        matrix: &TraceabilityMatrix,
        item_index: ItemIndex,
        item_result: Option<&ItemResult>,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        for ((requirement, requirement_tests), base_tests) in
            matrix.rows().zip(self.list_base_tests(matrix, item_index))
        {
            let is_renumbered = item_result
                .is_some_and(|item_result| item_result.requirement_impact.reassigned_keys.contains(&requirement.key));
            if !requirement.is_test_finding_target() || is_renumbered {
                continue;
            }
            let subject = format!(
                "the last test of {} of {}",
                findings::format_requirement_label(requirement),
                matrix.item.directory.name()
            );
            let is_affected = item_result
                .is_some_and(|item_result| item_result.requirement_impact.affected.contains_key(&requirement.key));
            // `requirement-untested` reports a requirement that the changeset completes or rewords.
            let must_run =
                self.require_tests && !is_affected && (requirement.is_done || matrix.item.graph.is_reference);
            let find_test =
                |is_match: &dyn Fn(&TestRef) -> bool| requirement_tests.tests.iter().find(|test| is_match(test));
            let finding = if !self.has_no_running_test(requirement_tests) {
                continue;
            } else if let Some(test) =
                find_test(&|test| self.is_disabled_by_change(test) && !self.changed_tests.is_added(test))
            {
                let message = format!("this change disables {subject}, {}", test.format_with_location());
                findings::create_requirement_finding(requirement, Rule::TestRemoved, message)
                    .help("undo the edit that disables it, and run the tests again")
            } else if let Some(path) = self.find_removed_test_path(requirement_tests, &base_tests) {
                create_removal_finding(matrix, requirement, format!("this change removes {subject}, from {path}"))
            } else if let Some(test) = find_test(&|test| must_run && test.execution == Some(ExecutionStatus::Absent)) {
                let message =
                    format!("{subject} did not run, although others in its file did: {}", test.format_with_location());
                findings::create_requirement_finding(requirement, Rule::TestRemoved, message)
                    .help("check what deselects it; if another job runs it, pass that job's results too")
            } else {
                continue;
            };
            findings.push(finding);
        }
        findings
    }

    /// Whether none of `requirement_tests` runs. A test in a file with no result may run in another job, unless the
    /// changeset disables it.
    fn has_no_running_test(&self, requirement_tests: &RequirementTests) -> bool {
        let is_not_running = |test: &TestRef| {
            matches!(test.execution, Some(ExecutionStatus::Skipped | ExecutionStatus::Absent))
                || self.is_disabled_by_change(test)
        };
        requirement_tests.status == TestStatus::Untested
            || requirement_tests.tests.iter().all(|test| is_not_running(test))
    }

    fn is_disabled_by_change(&self, test: &TestRef) -> bool {
        let marker_status = self.changed_tests.get_marker_status(test);
        let is_edited_in_file = match test.execution {
            Some(ExecutionStatus::Executed) | None => return false,
            // A test that already had a marker was probably skipped at the base too.
            Some(ExecutionStatus::Skipped | ExecutionStatus::Absent) => {
                self.changed_tests.is_edited(test) && marker_status.is_none()
            }
            Some(ExecutionStatus::Unidentified) => false,
            // jest-junit omits a file that fails to load.
            Some(ExecutionStatus::FileAbsent) => {
                detect_language(test.path.name()).is_some_and(|language| language.junit_naming == JunitNaming::Title)
                    && self.changeset.has_changes_under(&test.path)
                    && test.path.parent().is_some_and(|directory| self.executed_directories.contains(&directory))
            }
        };
        marker_status == Some(MarkerStatus::New) || is_edited_in_file || self.config_edits.may_disable(test)
    }

    /// Returns a file that had one of `base_tests`, if the changed files now have fewer tests of the requirement.
    fn find_removed_test_path(
        &self,
        requirement_tests: &RequirementTests,
        base_tests: &HashSet<TestId>,
    ) -> Option<&RepoPath> {
        let is_retained =
            |test: &TestRef| self.changeset.has_changes_under(&test.path) && !self.changed_tests.is_added(test);
        let retained_count = requirement_tests.tests.iter().filter(|test| is_retained(test)).count();
        let &(file_index, _) = base_tests.iter().max().filter(|_| retained_count < base_tests.len())?;
        Some(&self.changed_tests.base_files[file_index].file.path)
    }

    /// Returns, for each row of `matrix`, the tests in the changed files that cited it at the base.
    fn list_base_tests(&self, matrix: &TraceabilityMatrix, item_index: ItemIndex) -> Vec<HashSet<TestId>> {
        let requirements = &matrix.trace.requirements;
        let mut base_tests = vec![HashSet::new(); requirements.len()];
        for (row_range, (file_index, citation_index)) in
            self.base_citation_index.attributed.get(&item_index).into_iter().flatten()
        {
            let scanned_file = &self.changed_tests.base_files[*file_index];
            let tests = scanned_file.file.list_tests_in_scope(scanned_file.citations[*citation_index].scope);
            // A scenario's test is also one of its requirement's.
            let parent_index =
                requirements[..=row_range.start].iter().rposition(|requirement| requirement.parent.is_none());
            for row_index in row_range
                .clone()
                .chain(parent_index.filter(|&row_index| requirements[row_index].is_test_finding_target()))
            {
                base_tests[row_index].extend(tests.iter().map(|&unit_index| (*file_index, unit_index)));
            }
        }
        base_tests
    }
}

fn create_removal_finding(matrix: &TraceabilityMatrix, requirement: &RequirementRow, message: String) -> Finding {
    let citation = findings::format_qualified_citation(&matrix.item, requirement);
    findings::create_requirement_finding(requirement, Rule::TestRemoved, message)
        .help(format!("restore it, or write `{citation}` in a comment on the test that replaces it"))
}
