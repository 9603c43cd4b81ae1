//! Finds the requirements that a changeset completes or rewords, which are the ones that need tests.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::LayoutContext;
use super::item_snapshot::ItemSnapshot;
use crate::analysis::evaluate::SpecDiff;
use crate::analysis::traceability::RequirementTests;
use crate::model::spec::diff::{ChangeKind, SpecEntryKind};
use crate::model::spec::{RequirementKey, RequirementRow};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TestRequiredReason {
    Completed,
    Reworded,
}

/// The changes to an item's requirements that affect their tests.
#[derive(Debug, Default)]
pub(crate) struct AffectedRequirements {
    pub affected: HashMap<RequirementKey, TestRequiredReason>,
    /// The keys that identified a different requirement at the base, or none.
    pub reassigned_keys: HashSet<RequirementKey>,
    /// Whether an id that existed at the base is absent at the head.
    pub has_removed_id: bool,
}

/// A completed or reworded requirement, with its tests.
#[derive(Debug)]
pub struct AffectedRequirement {
    pub requirement: RequirementRow,
    pub change: TestRequiredReason,
    pub tests: RequirementTests,
}

impl LayoutContext<'_> {
    pub(crate) fn compute_requirement_impact(
        &self,
        diff: &SpecDiff,
        base: Option<&ItemSnapshot<'_>>,
        head: &ItemSnapshot<'_>,
    ) -> AffectedRequirements {
        if !self.policy.should_read_tests() || (diff.changes.is_empty() && !diff.has_requirement_file_changes) {
            return AffectedRequirements::default();
        }
        let list_requirements = |snapshot: &ItemSnapshot<'_>| {
            self.evaluator.trace_item(&snapshot.item, snapshot.verdict.board.as_ref()).requirements
        };
        let (base_requirements, head_requirements) =
            (base.map(list_requirements).unwrap_or_default(), list_requirements(head));
        let rewordings = diff.changes.iter().filter(|spec_change| {
            spec_change.entry_kind == SpecEntryKind::Requirement
                && matches!(spec_change.kind, ChangeKind::Reworded | ChangeKind::Weakened)
        });
        let reworded_ids: HashSet<_> = rewordings
            .flat_map(|spec_change| [&spec_change.entry.id, &spec_change.entry.parent_id])
            .flatten()
            .map(String::as_str)
            .collect();
        let base_by_key: HashMap<_, _> =
            base_requirements.iter().map(|requirement| (&requirement.key, requirement)).collect();
        let head_keys: HashSet<_> = head_requirements.iter().map(|requirement| &requirement.key).collect();
        let mut impact = AffectedRequirements {
            has_removed_id: base_by_key.keys().any(|key| !head_keys.contains(key)),
            ..AffectedRequirements::default()
        };
        let find_base_requirement = |requirement: &RequirementRow| {
            base_by_key.get(&requirement.key).filter(|base_requirement| {
                base_requirement.title == requirement.title || reworded_ids.contains(requirement.id.as_str())
            })
        };
        // A completed requirement that was renumbered matches one head requirement with the same text, and no
        // duplicate.
        let unchanged_keys: HashSet<_> = head_requirements
            .iter()
            .filter_map(find_base_requirement)
            .map(|base_requirement| &base_requirement.key)
            .collect();
        let mut renumbered_counts: HashMap<_, usize> = HashMap::new();
        for requirement in base_requirements
            .iter()
            .filter(|requirement| requirement.is_done && !unchanged_keys.contains(&requirement.key))
        {
            *renumbered_counts.entry(&requirement.title).or_default() += 1;
        }
        for requirement in &head_requirements {
            let was_done = match find_base_requirement(requirement) {
                Some(base_requirement) => base_requirement.is_done,
                None => {
                    impact.reassigned_keys.insert(requirement.key.clone());
                    let count = renumbered_counts.get_mut(&requirement.title).filter(|count| **count > 0);
                    count.map(|count| *count -= 1).is_some()
                }
            };
            let change =
                classify_requirement_change(requirement, was_done, reworded_ids.contains(requirement.id.as_str()));
            impact.affected.extend(change.map(|change| (requirement.key.clone(), change)));
        }
        impact
    }
}

fn classify_requirement_change(
    requirement: &RequirementRow,
    was_done: bool,
    is_reworded: bool,
) -> Option<TestRequiredReason> {
    match (requirement.is_test_finding_target(), is_reworded) {
        (true, true) => Some(TestRequiredReason::Reworded),
        (true, false) if requirement.requires_test && requirement.is_done && !was_done => {
            Some(TestRequiredReason::Completed)
        }
        _ => None,
    }
}
