//! Computes the changes to a spec's requirements and tasks between two versions.

mod deletion;
mod matching;
mod pairing;
mod renumbering;
mod sentences;
mod tokenized_text;
mod weakening;

use std::cell::LazyCell;
use std::collections::HashSet;

pub(crate) use sentences::split_sentences;
use serde::Serialize;
pub(crate) use tokenized_text::{DiffSegment, compute_fingerprint, count_shared_subject_stems};
pub(crate) use weakening::Weakening;

use self::deletion::{AddedSentences, find_deletion};
use self::matching::{EntryMatching, TokenizedEntry};
use self::renumbering::Renumbering;
use self::sentences::SentencePairs;
use self::weakening::find_weakened_keyword;
use super::outline::{EntryState, Outline, OutlineEntry};
use crate::base::diagnostic::Span;
use crate::base::util::path::RepoPath;
use crate::base::util::text::{collapse_whitespace, truncate_for_message};

/// The kind of a spec change. The variants are ordered by review priority.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Weakened,
    /// A requirement, or a task that was not open, was deleted.
    Removed,
    /// An open task was deleted.
    Dropped,
    Waived,
    Reworded,
    Reopened,
    #[serde(rename = "ticked")]
    Checked,
    Added,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SpecEntryKind {
    Requirement,
    Task,
}

#[derive(Debug, Clone)]
pub struct SpecChange {
    pub entry_kind: SpecEntryKind,
    pub kind: ChangeKind,
    /// The new version of the entry, or the old version if it was deleted.
    pub entry: LocatedEntry,
    /// The old version of the entry, if both versions exist.
    pub old_entry: Option<LocatedEntry>,
    /// The word diff of the text. Empty if the text is unchanged.
    pub segments: Vec<DiffSegment>,
    pub weakening: Option<Weakening>,
    /// Whether an OpenSpec delta replaces or removes the entry.
    pub is_from_delta: bool,
}

/// An outline entry with its location, and without a reference to its document.
#[derive(Debug, Clone)]
pub struct LocatedEntry {
    pub id: Option<String>,
    /// The id of the parent requirement, if the entry is a criterion.
    pub parent_id: Option<String>,
    pub state: EntryState,
    pub is_mandatory: bool,
    pub text: String,
    pub path: RepoPath,
    pub span: Span,
}

/// Returns the changes from `old` to `new`: requirements before tasks, then sorted by change kind, and then in source
/// order.
pub(crate) fn diff_outlines(old: &Outline, new: &Outline) -> Vec<SpecChange> {
    let requirements = EntryMatching::compute(&old.requirements, &new.requirements);
    let tasks = EntryMatching::compute(&old.tasks, &new.tasks);
    let mut renumbering = Renumbering::default();
    renumbering.add_renumbered_ids(&requirements);
    renumbering.add_renumbered_ids(&tasks);
    let mut changes = [collect_changes(&requirements, &renumbering), collect_changes(&tasks, &renumbering)].concat();
    changes.sort_by(|a, b| a.sort_key().cmp(&b.sort_key()));
    changes
}

fn collect_changes(matching: &EntryMatching<'_>, renumbering: &Renumbering<'_>) -> Vec<SpecChange> {
    let (old, new) = (&matching.old, &matching.new);
    let added_sentences = LazyCell::new(|| AddedSentences::from_matching(matching));
    let mut changes = Vec::new();
    for (old, new) in matching.pairs.iter().map(|(old_index, new_index)| (&old[old_index], &new[new_index])) {
        if is_edited(old, new, renumbering) {
            let sentences = pair_sentences(old.entry, &new.entry.text);
            let weakening = find_weakened_keyword(&sentences).or_else(|| find_deletion(&sentences, &added_sentences));
            changes.push(SpecChange::from_entry_pair(old, new, weakening));
        }
    }
    let mut is_added: Vec<_> = matching.pairs.new_to_old.iter().map(Option::is_none).collect();
    for (old_index, successors) in matching.find_successors() {
        let Some(&first_successor) = successors.first() else {
            let kind = if old[old_index].entry.state == EntryState::OpenTask {
                ChangeKind::Dropped
            } else {
                ChangeKind::Removed
            };
            changes.push(SpecChange::from_entry(kind, old[old_index].entry));
            continue;
        };
        is_added[first_successor] = false;
        let successor_texts: Vec<_> =
            successors.iter().map(|&successor_index| new[successor_index].entry.text.as_str()).collect();
        let weakening = find_weakened_keyword(&pair_sentences(old[old_index].entry, &successor_texts.join("\n")));
        changes.push(SpecChange::from_entry_pair(&old[old_index], &new[first_successor], weakening));
    }
    for (new_entry, _) in
        new.iter().zip(is_added).filter(|(new_entry, is_added)| *is_added && new_entry.entry.is_requirement_or_task())
    {
        let kind = if new_entry.entry.state == EntryState::WaivedTask { ChangeKind::Waived } else { ChangeKind::Added };
        changes.push(SpecChange::from_entry(kind, new_entry.entry));
    }
    changes
}

/// Whether the paired entries `old` and `new` differ.
fn is_edited(old: &TokenizedEntry<'_>, new: &TokenizedEntry<'_>, renumbering: &Renumbering<'_>) -> bool {
    let has_same_text = old.has_same_text(new) || renumbering.differs_only_by_renumbering(old, new);
    let has_same_state = !new.entry.is_task() || old.entry.state == new.entry.state;
    let is_unchanged = has_same_text
        && has_same_state
        && old.entry.name == new.entry.name
        && compare_link_targets(old.entry, new.entry).is_empty();
    !is_unchanged && (old.entry.is_requirement_or_task() || new.entry.is_requirement_or_task())
}

/// Pairs the sentences of `old` and `new_text`. The result is empty for a task, which cannot be weakened.
fn pair_sentences<'a>(old: &'a OutlineEntry, new_text: &'a str) -> SentencePairs<'a> {
    if old.is_task() { SentencePairs::new("", "") } else { SentencePairs::new(&old.text, new_text) }
}

/// Returns the diff segments for changed link targets. The result is empty unless `new` lacks or reorders a target of
/// `old`.
fn compare_link_targets(old: &OutlineEntry, new: &OutlineEntry) -> Vec<DiffSegment> {
    // Moving an item to another depth changes the leading `../` of its relative links.
    let [old_targets, new_targets] = [old, new].map(|entry| {
        entry
            .link_targets
            .iter()
            .map(|target| target.trim_start_matches("./").trim_start_matches("../"))
            .collect::<Vec<_>>()
    });
    let mut remaining = new_targets.iter();
    if old_targets.iter().all(|target| remaining.any(|other| other == target)) {
        return Vec::new();
    }
    let join_difference = |targets: &[&str], other: &[&str]| {
        let other: HashSet<_> = other.iter().collect();
        targets.iter().filter(|target| !other.contains(target)).copied().collect::<Vec<_>>().join(" ")
    };
    let (mut removed, mut added) =
        (join_difference(&old_targets, &new_targets), join_difference(&new_targets, &old_targets));
    if removed.is_empty() {
        (removed, added) = (old_targets.join(" "), new_targets.join(" "));
    }
    let mut segments = vec![DiffSegment::Unchanged(" (link: ".to_owned()), DiffSegment::Removed(removed)];
    segments.extend((!added.is_empty()).then_some(DiffSegment::Added(added)));
    segments.push(DiffSegment::Unchanged(")".to_owned()));
    segments
}

impl SpecChange {
    fn from_entry(kind: ChangeKind, entry: &OutlineEntry) -> Self {
        let entry_kind = if entry.is_task() { SpecEntryKind::Task } else { SpecEntryKind::Requirement };
        Self {
            entry_kind,
            kind,
            entry: LocatedEntry::from_entry(entry),
            old_entry: None,
            segments: Vec::new(),
            weakening: None,
            is_from_delta: entry.is_replaced_by_delta,
        }
    }

    fn from_entry_pair(old: &TokenizedEntry<'_>, new: &TokenizedEntry<'_>, weakening: Option<Weakening>) -> Self {
        // An OpenSpec delta is the documented way to delete text from a main spec.
        let weakening = match weakening {
            Some(Weakening::Deletion { text, .. }) if old.entry.is_replaced_by_delta => {
                Some(Weakening::Deletion { text, is_certain: false })
            }
            other => other,
        };
        let kind = match (old.entry.state, new.entry.state) {
            _ if weakening.is_some() => ChangeKind::Weakened,
            (old_state, new_state) if old_state == new_state => ChangeKind::Reworded,
            (_, EntryState::DoneTask) => ChangeKind::Checked,
            (_, EntryState::WaivedTask) | (EntryState::OpenTask, EntryState::OptionalTask) => ChangeKind::Waived,
            (_, EntryState::OpenTask | EntryState::OptionalTask) => ChangeKind::Reopened,
            _ => ChangeKind::Reworded,
        };
        let link_segments = compare_link_targets(old.entry, new.entry);
        let is_same = old.has_same_text(new) && link_segments.is_empty();
        let mut segments =
            if is_same { Vec::new() } else { old.tokenized_text().build_diff_segments(new.tokenized_text()) };
        segments.extend(link_segments);
        Self {
            old_entry: Some(LocatedEntry::from_entry(old.entry)),
            segments,
            weakening,
            ..Self::from_entry(kind, new.entry)
        }
    }

    /// Returns a name for messages, such as "requirement FR-001", "a criterion of US1" or "a task".
    pub fn format_entry_name(&self) -> String {
        let noun = match (self.entry_kind, &self.entry.parent_id) {
            (SpecEntryKind::Task, _) => "task",
            (SpecEntryKind::Requirement, Some(_)) => "criterion",
            (SpecEntryKind::Requirement, None) => "requirement",
        };
        match (&self.entry.id, &self.entry.parent_id) {
            (Some(id), _) if id.contains(' ') => format!("{noun} \"{}\"", truncate_for_message(id)),
            (Some(id), _) => format!("{noun} {}", truncate_for_message(id)),
            (None, Some(parent_id)) => format!("a {noun} of {}", truncate_for_message(parent_id)),
            (None, None) => format!("a {noun}"),
        }
    }

    pub fn is_removal(&self) -> bool {
        matches!(self.kind, ChangeKind::Removed | ChangeKind::Dropped)
    }

    /// Returns the entry's id in the old version, or `None` if it had none or the id is unchanged.
    pub fn old_id(&self) -> Option<&str> {
        self.old_entry.as_ref()?.id.as_deref().filter(|old_id| Some(*old_id) != self.entry.id.as_deref())
    }

    fn sort_key(&self) -> (SpecEntryKind, ChangeKind, &RepoPath, usize) {
        (self.entry_kind, self.kind, &self.entry.path, self.entry.span.start.line)
    }
}

impl LocatedEntry {
    fn from_entry(entry: &OutlineEntry) -> Self {
        Self {
            id: entry.id.clone(),
            parent_id: entry.parent_id.clone(),
            state: entry.state,
            is_mandatory: entry.is_mandatory(),
            text: collapse_whitespace(&entry.text),
            path: entry.artifact.path.clone(),
            span: entry.artifact.document.source.resolve_span(entry.span.clone()),
        }
    }
}

impl ChangeKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Weakened => "weakened",
            Self::Removed => "removed",
            Self::Dropped => "dropped",
            Self::Waived => "waived",
            Self::Reworded => "reworded",
            Self::Reopened => "reopened",
            Self::Checked => "ticked",
            Self::Added => "added",
        }
    }

    /// Whether the change removes or weakens something that the spec required.
    pub fn is_regression(self) -> bool {
        matches!(self, Self::Weakened | Self::Removed | Self::Dropped | Self::Waived)
    }
}
