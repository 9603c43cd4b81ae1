//! Renders a Markdown summary for a CI job page or a pull request comment.

use std::fmt::Write;

use super::escape::escape_markdown as text;
use super::{CommandOutput, Report, ReportSection, diff};
use crate::commands::ExitStatus;

/// GitHub drops a step's whole summary if it exceeds 1 MiB.
const MAX_SUMMARY_BYTES: usize = 900_000;
const MAX_ROW_COUNT: usize = 200;

pub(crate) fn render_markdown(report: &Report<'_>) -> String {
    let is_diff = matches!(report.output, CommandOutput::Diff(_));
    let status_suffix = match report.output.exit_status() {
        ExitStatus::Success if is_diff => "",
        ExitStatus::Success => ": passed",
        _ => ": failed",
    };
    let mut out = format!(
        "## {}{status_suffix}\n{}",
        report.format_title(),
        diff::markdown::render_spec_changes(&report.sections)
    );
    out.extend(report.summary.iter().map(|summary| format!("\n{}\n", text(summary))));
    let mut sections: Vec<_> = report.sections.iter().filter(|section| !is_diff || !section.rows.is_empty()).collect();
    sections.sort_by_key(|section| section.is_passing());
    for (index, section) in sections.iter().enumerate() {
        let rendered = render_section(section);
        if out.len() + rendered.len() > MAX_SUMMARY_BYTES {
            return out
                + &format!(
                    "\n{} more work item(s) are left out for length; the job's log has them.\n",
                    sections.len() - index
                );
        }
        out += &rendered;
    }
    out
}

fn render_section(section: &ReportSection<'_>) -> String {
    let mut rows = Vec::new();
    for row in section.rows.iter().filter(|row| row.has_content()) {
        let format_table_row = |message: &str, location: &str, help: &str| {
            format!(
                "| {} | {} | {} | {} | {} |\n",
                row.status.as_str(),
                text(row.name),
                text(message),
                text(location),
                text(help)
            )
        };
        rows.extend(row.findings.iter().map(|finding| {
            (
                !finding.is_blocking(),
                format_table_row(&row.format_message(finding), &finding.format_location(), &finding.help),
            )
        }));
        rows.extend(
            row.remark
                .iter()
                .filter(|_| row.findings.is_empty())
                .map(|remark| (true, format_table_row(remark, "", ""))),
        );
    }
    rows.sort_by_key(|(is_non_blocking, _)| *is_non_blocking);
    let mut out = format!("\n### {}: {}\n", text(section.name), text(&section.headline));
    if !rows.is_empty() {
        out += "\n| Status | Node | Finding | Where | What to do |\n|---|---|---|---|---|\n";
        out.extend(rows.iter().take(MAX_ROW_COUNT).map(|(_, row)| row.as_str()));
    }
    if rows.len() > MAX_ROW_COUNT {
        let _ = writeln!(out, "\nAnd {} more.", rows.len() - MAX_ROW_COUNT);
    }
    out
}
