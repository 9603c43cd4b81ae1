//! The result of the gate, and the merging of its results under two sets of settings.

use std::collections::HashMap;

use super::changeset::{AffectedRequirement, AffectedRequirements, EvaluationScope, ItemStatus};
use crate::analysis::discovery::ItemRef;
use crate::analysis::evaluate::{SpecDiff, TaskCounts, Verdict};
use crate::analysis::traceability::findings::TestFindings;
use crate::base::diagnostic::{Finding, Rule};
use crate::base::git::ObjectId;
use crate::base::util::path::RepoPath;

#[derive(Debug)]
pub struct GateResult {
    pub base: String,
    pub merge_base: ObjectId,
    /// The first changed file that is neither part of an item nor a companion file.
    pub first_code_file: Option<RepoPath>,
    pub items: Vec<ItemResult>,
    /// The findings that concern the whole changeset.
    pub findings: Vec<Finding>,
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub struct ItemResult {
    pub status: ItemStatus,
    /// Whether the changeset adds an artifact, checks a checkbox or moves a work package.
    pub has_progress: bool,
    pub scope: EvaluationScope,
    pub task_counts: Option<TaskCounts>,
    /// The verdict of the required nodes only, with suppressions applied to their findings.
    pub verdict: Verdict,
    pub diff: SpecDiff,
    /// The requirements that the changeset completes or rewords.
    pub affected_requirements: Vec<AffectedRequirement>,
    /// `None` for an item that is not evaluated.
    pub(super) item: Option<ItemRef>,
    pub(super) requirement_impact: AffectedRequirements,
}

/// The output of the test coverage rules.
#[derive(Default)]
pub(super) struct TestCoverageResult {
    /// Keyed by the index in `GateResult::items`.
    pub items: HashMap<usize, ItemTestCoverageResult>,
    /// The findings about unchanged items, and about the test results as a whole.
    pub findings: Vec<Finding>,
}

pub(super) struct ItemTestCoverageResult {
    pub findings: TestFindings,
    pub affected_requirements: Vec<AffectedRequirement>,
}

impl ItemResult {
    pub(super) fn new_unevaluated(status: ItemStatus, verdict: Verdict) -> Self {
        Self {
            status,
            has_progress: false,
            scope: EvaluationScope::StartedNodes,
            task_counts: None,
            verdict,
            diff: SpecDiff::default(),
            affected_requirements: Vec::new(),
            item: None,
            requirement_impact: AffectedRequirements::default(),
        }
    }

    /// Returns the findings about spec text that the changeset removes or weakens.
    pub fn iter_regressions(&self) -> impl Iterator<Item = &Finding> {
        use Rule::{RequirementRemoved, RequirementWeakened, SpecUncompared, TaskDropped, TaskWaived};
        self.verdict.findings.iter().filter(|finding| {
            matches!(finding.rule, RequirementWeakened | RequirementRemoved | TaskDropped | TaskWaived | SpecUncompared)
        })
    }

    pub fn is_passing(&self) -> bool {
        !self.verdict.all_findings().any(Finding::is_blocking)
    }
}

impl GateResult {
    pub fn passes(&self) -> bool {
        self.failures().next().is_none()
    }

    pub fn failures(&self) -> impl Iterator<Item = &Finding> {
        let item_findings = self.items.iter().flat_map(|item_result| item_result.verdict.all_findings());
        item_findings.chain(&self.findings).filter(|finding| finding.is_blocking())
    }

    pub(super) fn with_test_coverage(mut self, mut coverage: TestCoverageResult) -> Self {
        for (result_index, item_result) in self.items.iter_mut().enumerate() {
            if let Some(ItemTestCoverageResult { findings, affected_requirements }) =
                coverage.items.remove(&result_index)
            {
                findings.add_to_verdict(&mut item_result.verdict);
                item_result.affected_requirements = affected_requirements;
            }
        }
        self.findings.extend(coverage.findings);
        self
    }

    /// Merges `other`, the result under other settings, so that a failure under either settings is a failure.
    pub(super) fn merge(&mut self, other: Self) {
        self.first_code_file = self.first_code_file.take().or(other.first_code_file);
        merge_findings(&mut self.findings, other.findings);
        let new_warnings: Vec<_> =
            other.warnings.into_iter().filter(|warning| !self.warnings.contains(warning)).collect();
        self.warnings.extend(new_warnings);
        for other_result in other.items {
            match self
                .items
                .iter_mut()
                .find(|item_result| item_result.verdict.directory == other_result.verdict.directory)
            {
                Some(item_result) => merge_item_result(item_result, other_result),
                None => self.items.push(other_result),
            }
        }
    }
}

fn merge_item_result(item_result: &mut ItemResult, other_result: ItemResult) {
    item_result.has_progress |= other_result.has_progress;
    item_result.scope = item_result.scope.max(other_result.scope);
    item_result.task_counts = item_result.task_counts.or(other_result.task_counts);
    if item_result.diff.is_empty() {
        item_result.diff = other_result.diff;
    }
    if item_result.item.is_none() {
        item_result.item = other_result.item;
    }
    if item_result.requirement_impact.affected.is_empty() {
        item_result.requirement_impact = other_result.requirement_impact;
    }
    // An item is ignored only if both settings ignore it.
    item_result.verdict.ignore_reason =
        item_result.verdict.ignore_reason.take().and(other_result.verdict.ignore_reason);
    merge_findings(&mut item_result.verdict.findings, other_result.verdict.findings);
    for node in other_result.verdict.nodes {
        match item_result.verdict.nodes.iter_mut().find(|existing_node| existing_node.id == node.id) {
            Some(existing_node) => existing_node.merge(node),
            None => item_result.verdict.nodes.push(node),
        }
    }
}

fn merge_findings(findings: &mut Vec<Finding>, mut other_findings: Vec<Finding>) {
    findings.append(&mut other_findings);
    *findings = Finding::deduplicate(std::mem::take(findings));
}
