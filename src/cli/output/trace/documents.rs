//! Renders the traceability matrix as Markdown, CSV and HTML.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::Serialize;

use super::{RequirementView, TraceItemView, format_summary, format_task_names};
use crate::analysis::traceability::{RequirementTests, TestStatus};
use crate::base::util::unicode;
use crate::cli::output::page::{CssClass, PageTemplate};
use crate::cli::output::{escape, escape_unprintable, page, percent_encode, sanitize_line};
use crate::commands::trace::TraceOutput;
use crate::model::spec::{RequirementRow, TaskCoverage};

const COLUMNS: [&str; 6] = ["Requirement", "Text", "Status", "Proof", "Tasks", "Tests"];
const MAX_TEST_COUNT: usize = 50;

#[derive(Serialize)]
struct TracePage {
    frame: PageTemplate,
    items: Vec<TracePageItem>,
}

#[derive(Serialize)]
struct TracePageItem {
    name: String,
    key: String,
    headline: String,
    /// Every state that applies to the item, most severe first.
    states: BTreeSet<CssClass>,
    /// `table` and `remarks` contain HTML.
    table: String,
    remarks: Vec<String>,
}

#[derive(Serialize)]
struct RequirementTable {
    columns: [&'static str; 6],
    rows: Vec<RequirementTableRow>,
}

#[derive(Serialize)]
struct RequirementTableRow {
    is_a_part: bool,
    id: String,
    title: String,
    /// The task status, followed by the test status.
    tags: [(String, CssClass); 2],
    tasks: String,
    tests: Vec<String>,
}

/// Returns the cells of `row` for every column except the tests.
fn format_cells(row: &RequirementView<'_>) -> [String; 5] {
    [
        row.requirement.id.clone(),
        row.requirement.title.clone(),
        row.coverage_label().to_owned(),
        row.test_status.as_str().to_owned(),
        format_task_names(row.requirement),
    ]
}

pub(super) fn render_markdown(output: &TraceOutput, items: &[TraceItemView<'_>]) -> String {
    let mut out = "## the-loop trace\n".to_owned();
    out.extend(format_summary(output, items).map(|summary| format!("\n{}\n", escape::escape_markdown(&summary))));
    for item in items {
        let _ = writeln!(out, "\n### {}\n\n{}\n", escape::escape_markdown(item.name), item.format_headline());
        let _ = writeln!(out, "| {} |\n|{}", COLUMNS.join(" | "), "---|".repeat(COLUMNS.len()));
        for row in &item.rows {
            let tests: Vec<_> =
                row.format_evidence_lines(MAX_TEST_COUNT).iter().map(|line| escape::escape_markdown(line)).collect();
            let _ = writeln!(
                out,
                "| {} | {} |",
                format_cells(row).map(|cell| escape::escape_markdown(&cell)).join(" | "),
                tests.join("<br>")
            );
        }
        out.extend(item.format_remarks().iter().map(|remark| format!("\n- {}", escape::escape_markdown(remark))));
        out += "\n";
    }
    out
}

pub(super) fn render_csv(items: &[TraceItemView<'_>]) -> Result<String, csv::Error> {
    let mut bytes = Vec::new();
    let mut writer = csv::Writer::from_writer(&mut bytes);
    writer.write_record(["Item"].iter().chain(&COLUMNS))?;
    for (item, row) in items.iter().flat_map(|item| item.rows.iter().map(move |row| (item, row))) {
        let record = [item.name.to_owned()]
            .into_iter()
            .chain(format_cells(row))
            .chain([row.format_evidence_lines(MAX_TEST_COUNT).join("; ")]);
        writer.write_record(record.map(|cell| escape_csv_formula(&cell)))?;
    }
    writer.flush()?;
    drop(writer);
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Prefixes `cell` with an apostrophe if it begins with a character that a spreadsheet interprets as a formula.
fn escape_csv_formula(cell: &str) -> String {
    let cell = escape_unprintable(cell);
    let is_formula = unicode::normalize_characters(&cell).trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{cell}") } else { cell.into_owned() }
}

pub(super) fn render_html(output: &TraceOutput, items: &[TraceItemView<'_>]) -> Result<String, minijinja::Error> {
    let item = |item: &TraceItemView<'_>| {
        Ok(TracePageItem {
            name: sanitize_line(item.name),
            key: percent_encode(item.name),
            headline: item.format_headline(),
            states: collect_item_states(item),
            table: render_html_table(&item.rows)?,
            remarks: item.format_remarks().iter().map(|remark| page::render_inline_code(remark)).collect(),
        })
    };
    let page = TracePage {
        frame: PageTemplate::new(
            "the-loop trace".to_owned(),
            Some(&output.root),
            format_summary(output, items).as_deref(),
        ),
        items: items.iter().map(item).collect::<Result<_, minijinja::Error>>()?,
    };
    page::render_template(include_str!("matrix.html"), page)
}

/// Renders requirements and their test status as an HTML table that any page can embed.
pub(crate) fn render_requirement_table<'a>(
    rows: impl Iterator<Item = (&'a RequirementRow, &'a RequirementTests)>,
) -> Result<String, minijinja::Error> {
    render_html_table(&rows.map(RequirementView::new).collect::<Vec<_>>())
}

fn render_html_table(rows: &[RequirementView<'_>]) -> Result<String, minijinja::Error> {
    page::render_template(
        include_str!("table.html"),
        RequirementTable { columns: COLUMNS, rows: rows.iter().map(build_table_row).collect() },
    )
}

fn build_table_row(row: &RequirementView<'_>) -> RequirementTableRow {
    let [id, title, status, test_status, tasks] = format_cells(row).map(|cell| sanitize_line(&cell));
    let status_class = match row.requirement.coverage {
        TaskCoverage::Done => CssClass::Pass,
        TaskCoverage::Uncovered => CssClass::Warn,
        TaskCoverage::Open | TaskCoverage::Waived => CssClass::Note,
    };
    RequirementTableRow {
        is_a_part: row.requirement.parent.is_some(),
        tags: [(status, status_class), (test_status, get_test_status_class(row.test_status))],
        // If a requirement has criteria, its tests are listed in the rows of those criteria.
        tests: if row.requirement.is_test_finding_target() {
            row.format_evidence_lines(MAX_TEST_COUNT).iter().map(|line| sanitize_line(line)).collect()
        } else {
            Vec::new()
        },
        id,
        title,
        tasks,
    }
}

fn get_test_status_class(test_status: TestStatus) -> CssClass {
    match test_status {
        TestStatus::Passed => CssClass::Pass,
        TestStatus::Failed => CssClass::Block,
        TestStatus::Untested | TestStatus::NotRun | TestStatus::Inconclusive => CssClass::Warn,
        TestStatus::Cited => CssClass::Note,
    }
}

fn collect_item_states(item: &TraceItemView<'_>) -> BTreeSet<CssClass> {
    let mut classes: BTreeSet<_> = item
        .rows
        .iter()
        .filter(|row| row.is_counted_in_summary())
        .map(|row| get_test_status_class(row.test_status))
        .collect();
    // The item passes only if every requirement passes.
    if classes.len() > 1 {
        classes.remove(&CssClass::Pass);
    }
    classes
}
