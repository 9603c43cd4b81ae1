//! Renders spec changes for a job summary: a short overview, followed by a collapsed table of all changes.

use std::fmt::Write;

use super::{
    ChangeGroup, abbreviate_segments, format_change_counts, format_change_label, format_change_location, group_changes,
};
use crate::base::util::text::truncate_for_message;
use crate::cli::output::escape::escape_markdown as text;
use crate::cli::output::{ReportSection, TEST_STATUS_ROW_NAME};
use crate::model::spec::diff::{DiffSegment, SpecChange};

const MAX_EXPANDED_ITEM_COUNT: usize = 5;
const MAX_NAME_COUNT: usize = 20;
/// A group with at most this many changes is shown with the text of each change.
const MAX_QUOTED_CHANGE_COUNT: usize = 3;
/// Half of GitHub's summary size limit, which leaves the other half for the findings.
const MAX_DIFF_BYTES: usize = 450_000;

/// Renders the spec changes in `sections`. Items with regressions are listed first.
pub(in crate::cli::output) fn render_spec_changes(sections: &[ReportSection<'_>]) -> String {
    let mut items: Vec<_> =
        sections.iter().filter_map(|section| Some((section.name, group_changes(section.diff?)))).collect();
    items.retain(|(_, groups)| !groups.is_empty());
    items.sort_by_key(|(_, groups)| groups.iter().map(|group| group.kind).min());
    if items.is_empty() {
        return String::new();
    }
    let mut out = "\n### What this change does to the spec\n".to_owned();
    for (name, groups) in items.iter().take(MAX_EXPANDED_ITEM_COUNT) {
        let _ = writeln!(out, "\n**{}**: {}\n", text(name), format_change_counts(groups));
        out.extend(groups.iter().map(render_group_summary));
        let rows = sections.iter().filter(|section| section.name == *name).flat_map(|section| &section.rows);
        let test_status = rows.filter(|row| row.name == TEST_STATUS_ROW_NAME).find_map(|row| row.standalone_remark());
        out.extend(test_status.map(|test_status| {
            format!(
                "- test status of completed or reworded requirements: {}\n",
                text(&truncate_for_message(test_status))
            )
        }));
    }
    if items.len() > MAX_EXPANDED_ITEM_COUNT {
        let _ = writeln!(out, "\nAnd {} more item(s), below.", items.len() - MAX_EXPANDED_ITEM_COUNT);
    }
    out += "\n<details><summary>Each change, with its text and location</summary>\n\n";
    out += "| Item | Change | Id | Text | Where |\n|---|---|---|---|---|\n";
    let mut rows = items
        .iter()
        .flat_map(|(name, groups)| groups.iter().map(move |group| (name, group)))
        .flat_map(|(name, group)| group.changes.iter().map(move |change| (name, group.verb, change)));
    while out.len() < MAX_DIFF_BYTES
        && let Some((name, verb, change)) = rows.next()
    {
        let _ = writeln!(
            out,
            "| {} | {verb} | {} | {} | {} |",
            text(name),
            text(&format_change_label(change)),
            render_word_diff(change),
            text(&format_change_location(change))
        );
    }
    if let omitted_count @ 1.. = rows.count() {
        let _ = writeln!(out, "\nAnd {omitted_count} more; `the-loop diff` lists them all.");
    }
    out + "\n</details>\n"
}

fn render_group_summary(group: &ChangeGroup<'_>) -> String {
    let emphasis = if group.kind.is_regression() { "**" } else { "" };
    if group.changes.len() > MAX_QUOTED_CHANGE_COUNT {
        return format!(
            "- {emphasis}{}{emphasis}: {}\n",
            group.format_headline(),
            text(&group.format_entry_names(MAX_NAME_COUNT))
        );
    }
    let format_change = |change: &&SpecChange| {
        format!(
            "- {emphasis}{}{emphasis}: {}\n",
            text(format!("{} {}", group.verb, format_change_label(change)).trim_end()),
            render_word_diff(change)
        )
    };
    group.changes.iter().map(format_change).collect()
}

fn render_word_diff(change: &SpecChange) -> String {
    let segment = |segment: &DiffSegment| match segment {
        DiffSegment::Unchanged(unchanged) => text(unchanged),
        DiffSegment::Removed(removed) => format!("<del>{}</del>", text(removed)),
        DiffSegment::Added(added) => format!("<ins>{}</ins>", text(added)),
    };
    abbreviate_segments(change).iter().map(segment).collect()
}
