//! Renders the traceability matrix for a terminal.

use std::fmt::Write;

use anstyle::Style;

use super::{RequirementView, TraceItemView, format_summary, format_task_names};
use crate::analysis::traceability::TestStatus;
use crate::base::util::text::fit_to_columns;
use crate::cli::output::sanitize_line;
use crate::cli::output::style::{BOLD, FAINT, GREEN, RED, YELLOW};
use crate::commands::trace::{TraceOutput, TraceScope};
use crate::model::spec::{RequirementKey, TaskCoverage};

const TITLE_WIDTH: usize = 48;
const MAX_TEST_COUNT: usize = 5;

pub(super) fn render_table(output: &TraceOutput, items: &[TraceItemView<'_>]) -> String {
    let mut out = String::new();
    for item in items {
        let headline = if matches!(output.scope, TraceScope::File(_)) {
            String::new()
        } else {
            format!(" {}", item.format_headline())
        };
        let _ = writeln!(out, "{BOLD}{}{BOLD:#}{headline}", sanitize_line(&format!("{}:", item.name)));
        let label_width = item
            .rows
            .iter()
            .map(|row| format_row_label(row).chars().count())
            .max()
            .unwrap_or_default()
            .min(TITLE_WIDTH);
        for row in &item.rows {
            write_row(&mut out, row, label_width);
        }
        for remark in item.format_remarks() {
            let _ = writeln!(out, "  · {}", sanitize_line(&remark));
        }
    }
    if let Some(summary) = format_summary(output, items) {
        let _ = writeln!(out, "{}{BOLD}{}{BOLD:#}", if out.is_empty() { "" } else { "\n" }, sanitize_line(&summary));
    }
    out
}

fn write_row(out: &mut String, row: &RequirementView<'_>, label_width: usize) {
    let coverage_style = match row.requirement.coverage {
        TaskCoverage::Done => GREEN,
        TaskCoverage::Open | TaskCoverage::Waived => YELLOW,
        TaskCoverage::Uncovered if row.requirement.parent.is_some() => FAINT,
        TaskCoverage::Uncovered => RED,
    };
    let test_status_style = match row.test_status {
        TestStatus::Passed => GREEN,
        TestStatus::Failed => RED,
        TestStatus::Cited => Style::new(),
        TestStatus::Untested if !row.is_counted_in_summary() => FAINT,
        TestStatus::Untested | TestStatus::NotRun | TestStatus::Inconclusive => YELLOW,
    };
    let line = format!(
        "  {}  {coverage_style}{:<9}{coverage_style:#}  {test_status_style}{:<8}{test_status_style:#}  {}  {}",
        fit_to_columns(&format_row_label(row), label_width),
        row.coverage_label(),
        if row.test_status == TestStatus::Untested && !row.needs_test_coverage() {
            "-"
        } else {
            row.test_status.as_str()
        },
        fit_to_columns(&sanitize_line(&row.requirement.title), TITLE_WIDTH),
        sanitize_line(&format_task_names(row.requirement))
    );
    let _ = writeln!(out, "{}", line.trim_end());
    for evidence in
        row.format_evidence_lines(MAX_TEST_COUNT).iter().filter(|_| row.requirement.is_test_finding_target())
    {
        let _ = writeln!(out, "      {FAINT}{}{FAINT:#}", sanitize_line(evidence));
    }
}

/// Returns the first cell of `row`. A scenario is labelled "scenario", because its name appears in the title column.
fn format_row_label(row: &RequirementView<'_>) -> String {
    match (&row.requirement.parent, &row.requirement.key) {
        (None, _) => sanitize_line(&row.requirement.id),
        (Some(_), RequirementKey::Id(_)) => format!("  {}", sanitize_line(&row.requirement.id)),
        (Some(_), RequirementKey::Name { .. }) => "  scenario".to_owned(),
    }
}
