//! Renders spec changes for a terminal. The markers are those of `git diff --word-diff`, so the output is readable
//! without colour.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::{abbreviate_segments, format_change_counts, format_change_label, format_change_location, group_changes};
use crate::analysis::evaluate::SpecDiff;
use crate::base::util::text::join_truncated;
use crate::cli::output::sanitize_line;
use crate::cli::output::style::{BOLD, FAINT, GREEN, INDENT, RED};
use crate::commands::decision::ChangesSinceDecision;
use crate::model::spec::diff::{ChangeKind, DiffSegment, SpecChange};

const REGRESSION_STYLE: Style = AnsiColor::Yellow.on_default();

/// Renders `diff` with a limit on the changes per group, for a gate report that also lists findings.
pub(in crate::cli::output) fn render_truncated_diff(diff: &SpecDiff) -> String {
    const MAX_ADDED_COUNT: usize = 5;
    const MAX_OTHER_COUNT: usize = 100;
    let groups = group_changes(diff);
    if groups.is_empty() {
        return String::new();
    }
    let mut out = format!("  {BOLD}SPEC{BOLD:#}   {}\n", format_change_counts(&groups));
    for group in &groups {
        let max_count = if group.kind == ChangeKind::Added { MAX_ADDED_COUNT } else { MAX_OTHER_COUNT };
        for change in group.changes.iter().take(max_count) {
            let _ = writeln!(out, "{INDENT}· {}", format_change_line(group.verb, change));
        }
        if group.changes.len() > max_count {
            let _ =
                writeln!(out, "{INDENT}· and {} more; `the-loop diff` lists them all", group.changes.len() - max_count);
        }
    }
    out
}

pub(in crate::cli::output) fn render_full_diff(diff: &SpecDiff) -> String {
    let groups = group_changes(diff);
    groups
        .iter()
        .flat_map(|group| group.changes.iter().map(|change| format!("  {}\n", format_change_line(group.verb, change))))
        .collect()
}

/// Renders the changes that `approve` prints first if the node has an earlier decision.
pub(crate) fn render_changes_since_decision(
    ChangesSinceDecision { last_decision, files, diff }: &ChangesSinceDecision,
) -> String {
    if files.is_empty() {
        return format!("nothing has changed since the last {last_decision}\n");
    }
    let changes = diff.as_ref().map_or_else(
        || "  no commit has the earlier text, so its words cannot be shown\n".to_owned(),
        render_full_diff,
    );
    format!("changed since the last {last_decision}: {}\n{changes}", sanitize_line(&join_truncated(files, 20)))
}

fn format_change_line(verb: &str, change: &SpecChange) -> String {
    let style = if change.kind.is_regression() { REGRESSION_STYLE } else { Style::new() };
    let render_segment = |segment: &DiffSegment| match segment {
        // A word-diff marker directly after `##` would form a GitHub workflow command.
        DiffSegment::Unchanged(text) if text.ends_with("##") => format!("{} ", sanitize_line(text)),
        DiffSegment::Unchanged(text) => sanitize_line(text),
        DiffSegment::Removed(text) => format!("{RED}[-{}-]{RED:#}", sanitize_line(text)),
        DiffSegment::Added(text) => format!("{GREEN}{{+{}+}}{GREEN:#}", sanitize_line(text)),
    };
    let text: String = abbreviate_segments(change).iter().map(render_segment).collect();
    let heading = sanitize_line(format!("{verb} {}", format_change_label(change)).trim_end());
    let colon = if text.is_empty() { "" } else { ": " };
    format!(
        "{style}{heading}{style:#}{colon}{text} {FAINT}({}){FAINT:#}",
        sanitize_line(&format_change_location(change))
    )
}
