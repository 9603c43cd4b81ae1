//! Renders GitHub workflow commands, which annotate each finding's line in a pull request.

use std::fmt::Write;

use super::{AnnotationLevel, Report, ReportRow, diff, escape_unprintable, sanitize_line};
use crate::base::diagnostic::Finding;

/// GitHub shows at most this many annotations per level from one step, and drops the rest.
const MAX_ANNOTATIONS_PER_LEVEL: usize = 10;

pub(crate) fn render_workflow_commands(report: &Report<'_>) -> String {
    let mut out = String::new();
    for section in &report.sections {
        let _ = writeln!(out, "{}", sanitize_line(&format!("{}: {}", section.name, section.headline)));
        out.extend(section.diff.map(diff::table::render_truncated_diff));
        for remark in
            section.rows.iter().filter_map(|row| Some(format!("  {}: {}", row.name, row.standalone_remark()?)))
        {
            let _ = writeln!(out, "{}", sanitize_line(&remark));
        }
    }
    let annotations: Vec<_> = report.sections.iter().flat_map(|section| section.iter_annotations()).collect();
    for (level, command) in
        [(AnnotationLevel::Error, "error"), (AnnotationLevel::Warning, "warning"), (AnnotationLevel::Note, "notice")]
    {
        let mut level_annotations =
            annotations.iter().filter(|(row, finding)| row.get_annotation_level(finding) == level);
        for (row, finding) in level_annotations.by_ref().take(MAX_ANNOTATIONS_PER_LEVEL) {
            let _ = writeln!(out, "::{command} {}", format_annotation(report, row, finding));
        }
        if let omitted_count @ 1.. = level_annotations.count() {
            let _ = writeln!(out, "and {omitted_count} more {command}(s), which the job summary lists");
        }
    }
    out.extend(report.summary.iter().map(|summary| sanitize_line(summary) + "\n"));
    out
}

fn format_annotation(report: &Report<'_>, row: &ReportRow<'_>, finding: &Finding) -> String {
    let position =
        finding.start().map(|start| format!(",line={},col={}", start.line, start.column)).unwrap_or_default();
    let title = format!("{} at {}", finding.rule.id(), row.name);
    // The job log shows only the message, so the message includes the location.
    let message = format!(
        "{}%0Ahelp: {}",
        escape_data(&sanitize_line(&row.format_message_with_location(finding))),
        escape_data(&sanitize_line(&finding.help))
    );
    format!(
        "file={}{position},title={}::{message}",
        escape_property(&report.format_work_tree_path(finding)),
        escape_property(&title)
    )
}

fn escape_data(text: &str) -> String {
    escape_unprintable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
