//! The view model of one spec's changes on the HTML page.

use serde::Serialize;

use crate::analysis::evaluate::SpecDiff;
use crate::cli::output::diff::{
    abbreviate_segments, format_change_counts, format_change_label, format_change_location, group_changes,
};
use crate::cli::output::sanitize_line;
use crate::model::spec::diff::{DiffSegment, SpecChange};

/// The other formats list all changes.
const MAX_CHANGE_COUNT: usize = 2000;

#[derive(Serialize)]
pub(crate) struct SpecDiffView {
    tally: String,
    changes: Vec<SpecChangeView>,
    unshown: usize,
}

#[derive(Serialize)]
struct SpecChangeView {
    verb: &'static str,
    #[serde(rename = "is_a_retreat")]
    is_regression: bool,
    label: String,
    /// The diff segments, each as an HTML element name and its text.
    pieces: Vec<(&'static str, String)>,
    location: String,
}

impl SpecDiffView {
    pub(crate) fn from_diff(diff: &SpecDiff) -> Option<Self> {
        let groups = group_changes(diff);
        let views =
            groups.iter().flat_map(|group| group.changes.iter().map(|change| SpecChangeView::new(group.verb, change)));
        let changes: Vec<_> = views.take(MAX_CHANGE_COUNT).collect();
        (!changes.is_empty()).then(|| Self {
            tally: format_change_counts(&groups),
            unshown: diff.changes.len() - changes.len(),
            changes,
        })
    }
}

impl SpecChangeView {
    fn new(verb: &'static str, change: &SpecChange) -> Self {
        let segment = |segment: &DiffSegment| match segment {
            DiffSegment::Unchanged(text) => ("span", sanitize_line(text)),
            DiffSegment::Removed(text) => ("del", sanitize_line(text)),
            DiffSegment::Added(text) => ("ins", sanitize_line(text)),
        };
        Self {
            verb,
            is_regression: change.kind.is_regression(),
            label: sanitize_line(&format_change_label(change)),
            pieces: abbreviate_segments(change).iter().map(segment).collect(),
            location: sanitize_line(&format_change_location(change)),
        }
    }
}
