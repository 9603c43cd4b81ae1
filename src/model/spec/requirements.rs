//! A spec's requirements and criteria, and their lookup by id.

use std::ops::Range;
use std::rc::Rc;

use super::RequirementId;
use crate::model::item::Artifact;

/// A requirement, or one of its criteria.
pub(crate) struct Requirement {
    pub id: RequirementId,
    /// The id as it is displayed.
    pub label: String,
    /// The text after the id in its heading, paragraph or table row.
    pub text: String,
    pub artifact: Rc<Artifact>,
    pub span: Range<usize>,
    /// The source offset of the defining block. `id_span_in_block` is the id's byte range in that block's text.
    pub(super) block_start: usize,
    pub(super) id_span_in_block: Range<usize>,
    /// The index of the top-level requirement that contains this criterion. `None` for a top-level requirement.
    pub parent_index: Option<usize>,
    /// Whether a test is required once the requirement is done. If it has criteria, they require the tests instead.
    pub requires_test: bool,
    /// Whether the requirement is exempt from citation by a task.
    pub is_optional: bool,
    /// Whether the id has the `common-id` syntax, so that a task can cite it by mention in any layout.
    pub(super) has_common_id: bool,
    /// The later definitions of the same id.
    pub duplicates: Vec<Requirement>,
}

/// The requirements of a spec, sorted by id, so that each is directly followed by its criteria.
pub(crate) struct Requirements(Vec<Requirement>);

impl Requirements {
    pub(super) fn new(sorted_requirements: Vec<Requirement>) -> Self {
        let mut requirements = Self(sorted_requirements);
        let top_level_ranges: Vec<_> = requirements.iter_top_level().map(|(_, index_range)| index_range).collect();
        for index_range in top_level_ranges {
            for criterion in &mut requirements.0[index_range.start + 1..index_range.end] {
                criterion.parent_index = Some(index_range.start);
            }
        }
        requirements
    }

    pub(crate) fn all(&self) -> &[Requirement] {
        &self.0
    }

    pub(crate) fn has_id_prefix(&self, kind: &str) -> bool {
        let lower_bound = self.0.partition_point(|entry| entry.id.kind.as_str() < kind);
        self.0.get(lower_bound).is_some_and(|entry| entry.id.kind == kind)
    }

    pub(crate) fn resolve_id(&self, id: &RequirementId) -> Option<Range<usize>> {
        resolve_id_range(&self.0, |entry| &entry.id, id)
    }

    /// Yields each top-level requirement with the index range of itself and its criteria.
    pub(crate) fn iter_top_level(&self) -> impl Iterator<Item = (&Requirement, Range<usize>)> {
        let get_subtree = |index: usize| {
            self.0
                .get(index)
                .map(|requirement| (requirement, find_subtree_range(&self.0, |entry| &entry.id, &requirement.id)))
        };
        std::iter::successors(get_subtree(0), move |(_, index_range)| get_subtree(index_range.end))
    }
}

/// Returns the index range of `id` and its descendants in `sorted_entries`, which is sorted by id. An undefined id
/// resolves to its nearest ancestor if that ancestor has no numbered criteria, and otherwise to `None`.
pub(crate) fn resolve_id_range<T>(
    sorted_entries: &[T],
    get_id: fn(&T) -> &RequirementId,
    id: &RequirementId,
) -> Option<Range<usize>> {
    let subtree_range = find_subtree_range(sorted_entries, get_id, id);
    if !subtree_range.is_empty() {
        return Some(subtree_range);
    }
    let ancestor_id = std::iter::successors(id.parent(), RequirementId::parent)
        .find(|ancestor| !find_subtree_range(sorted_entries, get_id, ancestor).is_empty())?;
    let index_range = find_subtree_range(sorted_entries, get_id, &ancestor_id);
    let has_no_numbered_criteria = index_range.len() == 1 && *get_id(&sorted_entries[index_range.start]) == ancestor_id;
    has_no_numbered_criteria.then_some(index_range)
}

fn find_subtree_range<T>(sorted_entries: &[T], get_id: fn(&T) -> &RequirementId, id: &RequirementId) -> Range<usize> {
    let start = sorted_entries.partition_point(|entry| get_id(entry) < id);
    start..start + sorted_entries[start..].partition_point(|entry| get_id(entry).is_within(id))
}
