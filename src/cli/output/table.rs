//! The table format: plain lines for a pipe, excerpts and help for a terminal. The writer strips colour where it is not
//! supported.

use std::collections::HashMap;
use std::fmt::Write;

use anstyle::Style;

use super::rule_counts::RuleCount;
use super::style::{BOLD, FAINT, GREEN, INDENT, RED, YELLOW};
use super::{
    AnnotationLevel, CommandOutput, Report, ReportRow, ReportSection, StatusLabel, diff, excerpt, sanitize_line,
};
use crate::base::diagnostic::{Error, Finding};

/// More findings would scroll the first ones off the screen. The other formats list all findings.
const MAX_FINDINGS_PER_ROW: usize = 100;

/// With at least this many items, the most frequent rule is no longer evident from the list of findings.
const MIN_ITEMS_FOR_RULE_COUNTS: usize = 5;

pub(super) fn render_table(report: &Report<'_>, show_excerpts: bool) -> String {
    let mut out = String::new();
    for section in &report.sections {
        write_headline(&mut out, section);
        let render_diff = if matches!(report.output, CommandOutput::Diff(_)) {
            diff::table::render_full_diff
        } else {
            diff::table::render_truncated_diff
        };
        out.extend(section.diff.map(render_diff));
        write_rows(&mut out, section, show_excerpts);
    }
    if matches!(report.output, CommandOutput::Check(_)) && report.sections.len() >= MIN_ITEMS_FOR_RULE_COUNTS {
        write_rule_counts(&mut out, report);
    }
    if let Some(summary) = &report.summary {
        let separator = if out.is_empty() { "" } else { "\n" };
        let _ = writeln!(out, "{separator}{BOLD}{}{BOLD:#}", sanitize_line(summary));
    }
    out
}

/// Renders the `error` with which a command failed or refused to run.
pub(crate) fn render_error(error: &Error, show_excerpts: bool) -> String {
    let mut out = format!("{RED}error{RED:#}: {}\n", sanitize_line(&error.message));
    let mut seen = std::collections::HashSet::new();
    for finding in error
        .findings
        .iter()
        .filter(|finding| seen.insert(finding.deduplication_key_with_blocking()))
        .take(MAX_FINDINGS_PER_ROW)
    {
        let column = finding.span.as_ref().map(|span| format!(":{}", span.start.column)).unwrap_or_default();
        let format_plain = || {
            format!("  · {}\n", sanitize_line(&format!("{} ({}{column})", finding.message, finding.format_location())))
        };
        out += &if show_excerpts {
            excerpt::render_excerpt(finding, &finding.message, AnnotationLevel::Error, "")
        } else {
            format_plain()
        };
    }
    if error.findings.len() > MAX_FINDINGS_PER_ROW && seen.len() >= MAX_FINDINGS_PER_ROW {
        out += "  · and more\n";
    }
    out + &format!("{BOLD}help{BOLD:#}: {}\n", sanitize_line(&error.help))
}

pub(crate) fn render_warning(message: &str) -> String {
    format!("{YELLOW}warning{YELLOW:#}: {}\n", sanitize_line(message))
}

fn write_rule_counts(out: &mut String, report: &Report<'_>) {
    let rule_counts = report.count_by_rule();
    if !rule_counts.is_empty() {
        let _ = writeln!(out, "\n{BOLD}findings  items  rule{BOLD:#}");
    }
    for RuleCount { rule, findings, items, blocks } in rule_counts {
        let style = if blocks { RED } else { YELLOW };
        let _ = writeln!(out, "{findings:>8}  {items:>5}  {style}{}{style:#}", rule.id());
    }
}

fn write_headline(out: &mut String, section: &ReportSection<'_>) {
    let style = match section.is_passing() {
        false => RED,
        true if section.rows.iter().any(|row| row.status == StatusLabel::Wait) => YELLOW,
        true if section.verdict.is_none() && section.diff.is_some() => Style::new(),
        true if section.is_ignored() => FAINT,
        true => GREEN,
    };
    let _ = writeln!(
        out,
        "{BOLD}{}{BOLD:#} {style}{}{style:#}",
        sanitize_line(&format!("{}:", section.name)),
        sanitize_line(&section.headline)
    );
}

fn write_rows(out: &mut String, section: &ReportSection<'_>, show_excerpts: bool) {
    let rows: Vec<_> = section.rows.iter().filter(|row| row.has_content()).collect();
    let mut first_row_by_finding = HashMap::new();
    // Adjacent rows with identical findings share one list of findings.
    for group in rows.chunk_by(|a, b| a.findings == b.findings && !a.findings.is_empty()) {
        for row in group {
            let style = get_row_style(row);
            let _ = writeln!(out, "  {style}{:<6}{style:#} {}", row.status.as_str(), row.name);
        }
        let Some(row) = group.first() else { continue };
        let (new_findings, repeated_findings): (Vec<_>, Vec<_>) = row
            .findings
            .iter()
            .map(|finding| {
                // Omit a warning if the same finding was already shown as an error.
                let error_row_name = first_row_by_finding.get(&(finding.deduplication_key(), true)).copied();
                let finding_key = (finding.deduplication_key(), finding.is_blocking());
                (
                    finding,
                    error_row_name.unwrap_or_else(|| *first_row_by_finding.entry(finding_key).or_insert(row.name)),
                )
            })
            .partition(|(_, first_row_name)| *first_row_name == row.name);
        write_findings(out, row, new_findings.into_iter().map(|(finding, _)| finding).collect(), show_excerpts);
        if let Some((_, first_row_name)) = repeated_findings.first() {
            let _ = writeln!(out, "{INDENT}· see {first_row_name}, above");
        }
        if let Some(remark) = row.standalone_remark() {
            let _ = writeln!(out, "{INDENT}· {}", sanitize_line(remark));
        }
    }
    let unreached_count = section.rows.iter().filter(|row| row.status == StatusLabel::Unreached).count();
    if unreached_count > 0 {
        let _ = writeln!(
            out,
            "  {FAINT}{:<6} {unreached_count} node(s) not reached yet{FAINT:#}",
            StatusLabel::Unreached.as_str()
        );
    }
}

fn write_findings(out: &mut String, row: &ReportRow<'_>, mut findings: Vec<&Finding>, show_excerpts: bool) {
    // Sort blocking findings first, so that truncation omits non-blocking findings before them.
    findings.sort_by_key(|finding| !finding.is_blocking());
    for finding in findings.iter().take(MAX_FINDINGS_PER_ROW) {
        if show_excerpts && finding.suppression.is_none() {
            *out += &excerpt::render_excerpt(
                finding,
                &row.format_message(finding),
                row.get_annotation_level(finding),
                "       ",
            );
        } else {
            let is_warning_in_blocked_row =
                row.status == StatusLabel::Block && row.get_annotation_level(finding) == AnnotationLevel::Warning;
            let label = if is_warning_in_blocked_row { "warning: " } else { "" };
            let _ = writeln!(out, "{INDENT}· {label}{}", sanitize_line(&row.format_message_with_location(finding)));
        }
    }
    if findings.len() > MAX_FINDINGS_PER_ROW {
        let _ =
            writeln!(out, "{INDENT}· and {} more; --format json lists them all", findings.len() - MAX_FINDINGS_PER_ROW);
    }
}

fn get_row_style(row: &ReportRow<'_>) -> Style {
    match row.status {
        StatusLabel::Block => RED,
        StatusLabel::Wait | StatusLabel::Warn => YELLOW,
        _ => FAINT,
    }
}
