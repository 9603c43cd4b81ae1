//! Renders JUnit XML, with a test suite per work item and a test case per node.

use std::io;

use quick_xml::events::{BytesDecl, BytesText, Event};
use quick_xml::{ElementWriter, Writer};

use super::{Report, ReportRow, ReportSection, StatusLabel, diff, sanitize_line};

type XmlWriter = Writer<Vec<u8>>;

pub(crate) fn render_junit(report: &Report<'_>) -> io::Result<String> {
    let mut writer = Writer::new_with_indent(Vec::new(), ' ', 4);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let rows: Vec<_> = report.sections.iter().flat_map(|section| &section.rows).collect();
    let suites = create_element_with_totals(&mut writer, "testsuites", &report.format_title(), &rows);
    suites.write_inner_content(|writer| {
        report.sections.iter().try_for_each(|section| write_test_suite(writer, section))
    })?;
    Ok(String::from_utf8_lossy(&writer.into_inner()).into_owned() + "\n")
}

fn write_test_suite(writer: &mut XmlWriter, section: &ReportSection<'_>) -> io::Result<()> {
    let name = sanitize_line(section.name);
    let suite = create_element_with_totals(writer, "testsuite", &name, &section.rows.iter().collect::<Vec<_>>());
    suite.write_inner_content(|writer| {
        section.rows.iter().try_for_each(|row| write_test_case(writer, &name, row))?;
        let changes = section.diff.filter(|diff| !diff.changes.is_empty()).map(diff::table::render_truncated_diff);
        changes.map_or(Ok(()), |changes| write_system_out(writer, &anstream::adapter::strip_str(&changes).to_string()))
    })?;
    Ok(())
}

fn write_test_case(writer: &mut XmlWriter, suite_name: &str, row: &ReportRow<'_>) -> io::Result<()> {
    let lines = row.findings.iter().map(|finding| {
        format!(
            "{}: {}\n  help: {}\n",
            finding.rule.id(),
            sanitize_line(&row.format_message_with_location(finding)),
            sanitize_line(&finding.help)
        )
    });
    let details: String = lines.collect();
    let primary_finding = row.findings.iter().find(|finding| finding.is_blocking()).or(row.findings.first());
    let message = match primary_finding {
        _ if row.status == StatusLabel::Unreached => "not reached yet".to_owned(),
        Some(finding) => sanitize_line(&row.format_message_with_location(finding)),
        None => sanitize_line(row.remark.as_deref().unwrap_or("optional, and absent")),
    };
    let case = writer.create_element("testcase").with_attributes([("name", row.name), ("classname", suite_name)]);
    case.write_inner_content(|writer| {
        if let Some(outcome_element) = get_outcome_element(row) {
            let element = writer.create_element(outcome_element).with_attribute(("message", message.as_str()));
            element
                .with_attributes(primary_finding.map(|finding| ("type", finding.rule.id())))
                .write_text_content(BytesText::new(&details))?;
        }
        if matches!(row.status, StatusLabel::Warn | StatusLabel::Note) {
            write_system_out(writer, &row.standalone_remark().map_or(details, sanitize_line))?;
        }
        Ok(())
    })?;
    Ok(())
}

fn write_system_out(writer: &mut XmlWriter, text: &str) -> io::Result<()> {
    writer.create_element("system-out").write_text_content(BytesText::new(text)).map(drop)
}

/// Returns the name of the element that records the outcome of `row`, or `None` if the row passed.
fn get_outcome_element(row: &ReportRow<'_>) -> Option<&'static str> {
    match row.status {
        _ if row.is_failing => Some("failure"),
        StatusLabel::Wait | StatusLabel::Skip | StatusLabel::Unchecked | StatusLabel::Unreached => Some("skipped"),
        _ => None,
    }
}

/// Starts an element named `element_name`, with attributes that count the test cases in `rows`.
fn create_element_with_totals<'a>(
    writer: &'a mut XmlWriter,
    element_name: &'a str,
    name: &str,
    rows: &[&ReportRow<'_>],
) -> ElementWriter<'a, Vec<u8>> {
    let count_cases = |outcome_element| {
        rows.iter().filter(|row| get_outcome_element(row) == Some(outcome_element)).count().to_string()
    };
    writer.create_element(element_name).with_attributes([
        ("name", name),
        ("tests", &rows.len().to_string()),
        ("skipped", &count_cases("skipped")),
        ("failures", &count_cases("failure")),
        ("errors", "0"),
    ])
}
