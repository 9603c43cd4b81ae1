//! Grouping and wording of spec changes, shared by all output formats.

pub(super) mod json;
pub(super) mod markdown;
pub(crate) mod table;

use crate::analysis::evaluate::SpecDiff;
use crate::base::util::text::{join_truncated, join_with_commas, truncate_for_message, truncate_to_bytes};
use crate::model::spec::diff::{ChangeKind, DiffSegment, SpecChange, SpecEntryKind};
use crate::model::spec::outline::EntryState;

/// Number of bytes of an unchanged segment to show on each side of a changed segment.
const CONTEXT_BYTES: usize = 60;
const MAX_SEGMENT_COUNT: usize = 60;

/// The changes of one `kind` to either requirements or tasks.
pub(super) struct ChangeGroup<'a> {
    pub entry_kind: SpecEntryKind,
    pub kind: ChangeKind,
    /// Such as "weakened".
    pub verb: &'static str,
    pub changes: Vec<&'a SpecChange>,
}

pub(super) fn group_changes(diff: &SpecDiff) -> Vec<ChangeGroup<'_>> {
    let mut groups: Vec<ChangeGroup<'_>> = Vec::new();
    for change in &diff.changes {
        let (entry_kind, kind) = (change.entry_kind, change.kind);
        let verb = if kind == ChangeKind::Added && change.entry.state == EntryState::DoneTask {
            "added as ticked"
        } else {
            kind.as_str()
        };
        match groups.iter_mut().find(|group| (group.entry_kind, group.verb) == (entry_kind, verb)) {
            Some(group) => group.changes.push(change),
            None => groups.push(ChangeGroup { entry_kind, kind, verb, changes: vec![change] }),
        }
    }
    groups
}

/// Returns a summary such as "2 requirements weakened, 1 added; 3 tasks ticked".
pub(super) fn format_change_counts(groups: &[ChangeGroup<'_>]) -> String {
    let format_counts_for_kind = |groups: &[ChangeGroup<'_>]| {
        join_with_commas(groups.iter().enumerate().map(|(index, group)| match index {
            0 => group.format_headline(),
            _ => format!("{} {}", group.changes.len(), group.verb),
        }))
    };
    groups.chunk_by(|a, b| a.entry_kind == b.entry_kind).map(format_counts_for_kind).collect::<Vec<_>>().join("; ")
}

impl ChangeGroup<'_> {
    /// Returns a headline such as "3 tasks ticked".
    pub(crate) fn format_headline(&self) -> String {
        let noun = if self.entry_kind == SpecEntryKind::Task { "task" } else { "requirement" };
        let plural = if self.changes.len() == 1 { "" } else { "s" };
        format!("{} {noun}{plural} {}", self.changes.len(), self.verb)
    }

    /// Lists the first `max_count` entries by id, or by the start of their text if they have no id.
    pub(crate) fn format_entry_names(&self, max_count: usize) -> String {
        let format_name = |change: &&SpecChange| match &change.entry.id {
            Some(id) => truncate_to_bytes(id, CONTEXT_BYTES),
            None => format!("\"{}\"", truncate_to_bytes(&change.entry.text, CONTEXT_BYTES)),
        };
        join_truncated(self.changes.iter().map(format_name), max_count)
    }
}

/// Returns a label such as "FR-002 (was FR-003)", or an empty string if the entry has neither an id nor a parent.
pub(super) fn format_change_label(change: &SpecChange) -> String {
    match (&change.entry.id, change.old_id(), &change.entry.parent_id) {
        (Some(id), Some(former_id), _) => {
            format!("{} (was {})", truncate_for_message(id), truncate_for_message(former_id))
        }
        (Some(id), None, _) => truncate_for_message(id),
        (None, _, Some(parent)) => format!("in {}", truncate_for_message(parent)),
        (None, _, None) => String::new(),
    }
}

/// Returns the path and line of `change`. For a removed entry, the line number refers to the base commit.
pub(super) fn format_change_location(change: &SpecChange) -> String {
    let snapshot_suffix = if change.is_removal() { " at the base" } else { "" };
    format!("{}:{}{snapshot_suffix}", change.entry.path, change.entry.span.start.line)
}

/// Returns the word-diff segments of `change`, with the middle of each long unchanged segment elided.
pub(super) fn abbreviate_segments(change: &SpecChange) -> Vec<DiffSegment> {
    let Some(last_index) = change.segments.len().checked_sub(1) else {
        return vec![DiffSegment::Unchanged(truncate_for_message(&change.entry.text))];
    };
    let abbreviate_segment = |(index, segment): (usize, &DiffSegment)| match segment {
        DiffSegment::Unchanged(text) if text.len() > 3 * CONTEXT_BYTES => {
            let (prefix, _) = text.split_at(text.floor_char_boundary(if index == 0 { 0 } else { CONTEXT_BYTES }));
            let (_, suffix) = text
                .split_at(text.ceil_char_boundary(text.len() - if index == last_index { 0 } else { CONTEXT_BYTES }));
            DiffSegment::Unchanged(format!("{prefix}…{suffix}"))
        }
        DiffSegment::Unchanged(_) => segment.clone(),
        DiffSegment::Removed(text) => DiffSegment::Removed(truncate_for_message(text)),
        DiffSegment::Added(text) => DiffSegment::Added(truncate_for_message(text)),
    };
    let ellipsis = (last_index >= MAX_SEGMENT_COUNT).then(|| DiffSegment::Unchanged(" …".to_owned()));
    change.segments.iter().enumerate().take(MAX_SEGMENT_COUNT).map(abbreviate_segment).chain(ellipsis).collect()
}
