//! Counts a report's errors and warnings per rule, in descending order of frequency.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{AnnotationLevel, Report, ReportSection};
use crate::base::diagnostic::{Rule, Severity};

#[derive(Serialize)]
pub(crate) struct RuleCount {
    pub rule: Rule,
    pub findings: usize,
    pub items: usize,
    /// True if at least one of the findings is an error.
    pub blocks: bool,
}

impl Report<'_> {
    pub(super) fn count_by_rule(&self) -> Vec<RuleCount> {
        let mut counts = BTreeMap::new();
        for section in &self.sections {
            let mut seen_rules = BTreeSet::new();
            for (rule, level) in section.iter_errors_and_warnings() {
                let count = counts.entry(rule).or_insert(RuleCount { rule, findings: 0, items: 0, blocks: false });
                count.findings += 1;
                count.items += usize::from(seen_rules.insert(rule));
                count.blocks |= level == AnnotationLevel::Error;
            }
        }
        let mut counts: Vec<_> = counts.into_values().collect();
        counts.sort_by_key(|count| Reverse((count.findings, count.items)));
        counts
    }
}

impl ReportSection<'_> {
    /// Returns the rule and level of each error and warning. Pending human approvals are excluded.
    pub(super) fn iter_errors_and_warnings(&self) -> impl Iterator<Item = (Rule, AnnotationLevel)> {
        let annotations = self.iter_annotations().filter(|(_, finding)| finding.severity() > Severity::Note);
        annotations
            .map(|(row, finding)| (finding.rule, row.get_annotation_level(finding)))
            .filter(|(_, level)| *level != AnnotationLevel::Note)
    }
}
