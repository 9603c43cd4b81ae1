//! Serializes spec changes as JSON, without truncation.

use serde::Serialize;

use crate::analysis::evaluate::SpecDiff;
use crate::base::util::path::RepoPath;
use crate::model::spec::diff::{ChangeKind, DiffSegment, LocatedEntry, SpecChange, SpecEntryKind};
use crate::model::spec::outline::EntryState;

#[derive(Serialize)]
pub(in crate::cli::output) struct SpecDiffJson<'a> {
    requirements: Vec<SpecChangeJson<'a>>,
    tasks: Vec<SpecChangeJson<'a>>,
}

#[derive(Serialize)]
struct SpecChangeJson<'a> {
    change: ChangeKind,
    #[serde(flatten)]
    entry: SpecEntryJson<'a>,
    before: Option<SpecEntryJson<'a>>,
    words: &'a [DiffSegment],
}

#[derive(Serialize)]
struct SpecEntryJson<'a> {
    id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<&'a str>,
    text: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<&'static str>,
    path: &'a RepoPath,
    line: usize,
}

impl<'a> SpecDiffJson<'a> {
    pub(crate) fn from_diff(diff: &'a SpecDiff) -> Self {
        let collect_changes = |entry_kind| {
            diff.changes.iter().filter(|change| change.entry_kind == entry_kind).map(build_change_json).collect()
        };
        Self { requirements: collect_changes(SpecEntryKind::Requirement), tasks: collect_changes(SpecEntryKind::Task) }
    }
}

fn build_change_json(change: &SpecChange) -> SpecChangeJson<'_> {
    SpecChangeJson {
        change: change.kind,
        entry: build_entry_json(&change.entry),
        before: change.old_entry.as_ref().map(build_entry_json),
        words: &change.segments,
    }
}

fn build_entry_json(entry: &LocatedEntry) -> SpecEntryJson<'_> {
    let state = match entry.state {
        EntryState::Requirement | EntryState::Prose => None,
        EntryState::OpenTask => Some("open"),
        EntryState::OptionalTask => Some("optional"),
        EntryState::WaivedTask => Some("waived"),
        EntryState::DoneTask => Some("done"),
    };
    SpecEntryJson {
        id: entry.id.as_deref(),
        parent: entry.parent_id.as_deref(),
        text: &entry.text,
        state,
        path: &entry.path,
        line: entry.span.start.line,
    }
}
