//! A format-independent model of a command's output, with one submodule per output format.

pub(crate) mod agent_hooks;
pub(crate) mod board;
mod builder;
pub(crate) mod command_json;
pub(crate) mod command_output;
pub(crate) mod diff;
mod escape;
mod excerpt;
pub(crate) mod explain;
mod github;
mod html;
pub(crate) mod json;
mod junit;
mod markdown;
mod next;
mod page;
mod rule_counts;
mod sarif;
mod style;
pub(crate) mod table;
pub(crate) mod trace;

use std::borrow::Cow;
use std::collections::HashSet;

pub use builder::CommandOutput;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::analysis::evaluate::{SpecDiff, Verdict};
use crate::base::diagnostic::{Error, Finding, Result, Rule, Severity, Suppression};
use crate::base::util::path::RepoPath;
use crate::commands::explain::explain_all_rules;

/// Name of the row that lists the test status of each requirement that a changeset completes or rewords.
const TEST_STATUS_ROW_NAME: &str = "proof";

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum ReportFormat {
    /// Text for a terminal, or for an agent through a pipe
    Table,
    Json,
    /// GitHub annotations, and a job summary where GITHUB_STEP_SUMMARY is set
    Github,
    /// SARIF 2.1.0
    Sarif,
    /// JUnit XML
    Junit,
    /// Only the job summary
    Markdown,
    /// A self-contained page with a filter
    Html,
}

pub struct Report<'a> {
    output: CommandOutput<'a>,
    sections: Vec<ReportSection<'a>>,
    /// The final summary line, if any.
    summary: Option<String>,
    /// Path of the evaluated directory relative to the work tree root. Code hosts expect paths relative to that root.
    path_prefix: RepoPath,
}

/// The results for one work item, or the findings that belong to no work item.
struct ReportSection<'a> {
    name: &'a str,
    directory: Option<&'a RepoPath>,
    /// Such as "UNMET (at design)".
    headline: String,
    rows: Vec<ReportRow<'a>>,
    verdict: Option<&'a Verdict>,
    /// The changes that the changeset makes to the item's spec.
    diff: Option<&'a SpecDiff>,
}

/// The results for one node, or the findings that belong to no node.
struct ReportRow<'a> {
    name: &'a str,
    status: StatusLabel,
    /// True if this row causes exit status 1.
    is_failing: bool,
    findings: &'a [Finding],
    remark: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum StatusLabel {
    Block,
    Wait,
    Warn,
    /// The row has only inherited findings or open tasks.
    Note,
    Skip,
    Unchecked,
    Pass,
    Unreached,
}

/// The level at which a finding is displayed, in descending order of severity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum AnnotationLevel {
    Error,
    Warning,
    Note,
}

impl Report<'_> {
    /// Renders the report in `format`. If `show_excerpts` is true, the table format includes source excerpts, as on a
    /// terminal.
    pub fn render(&self, format: ReportFormat, show_excerpts: bool) -> Result<String> {
        match format {
            ReportFormat::Table => Ok(table::render_table(self, show_excerpts)),
            ReportFormat::Json => json::render_json(&self.output).map_err(|error| build_render_error(&error)),
            ReportFormat::Github => Ok(github::render_workflow_commands(self)),
            ReportFormat::Sarif => {
                sarif::render_sarif(self, &explain_all_rules()?).map_err(|error| build_render_error(&error))
            }
            ReportFormat::Junit => junit::render_junit(self).map_err(|error| build_render_error(&error)),
            ReportFormat::Markdown => Ok(markdown::render_markdown(self)),
            ReportFormat::Html => html::render_html(self).map_err(|error| build_render_error(&error)),
        }
    }

    fn format_title(&self) -> String {
        format!("the-loop {}", self.output.command_name())
    }

    fn format_work_tree_path(&self, finding: &Finding) -> String {
        finding
            .path
            .as_repo_path()
            .map_or_else(|| finding.path.to_string(), |path| self.path_prefix.join(path.as_str()).to_string())
    }
}

impl<'a> ReportSection<'a> {
    fn is_passing(&self) -> bool {
        !self.rows.iter().any(|row| row.is_failing)
    }

    fn is_ignored(&self) -> bool {
        self.verdict.is_some_and(|verdict| verdict.ignore_reason.is_some())
    }

    fn iter_findings(&self) -> impl Iterator<Item = (&ReportRow<'a>, &'a Finding)> {
        self.rows.iter().flat_map(|row| row.findings.iter().map(move |finding| (row, finding)))
    }

    /// Returns the deduplicated findings, for formats that annotate files. Omits `ApprovalMissing` findings in rows
    /// that do not fail.
    fn iter_annotations(&self) -> impl Iterator<Item = (&ReportRow<'a>, &'a Finding)> {
        let mut seen = HashSet::new();
        self.iter_findings().filter(move |(row, finding)| {
            (row.is_failing || finding.rule != Rule::ApprovalMissing)
                && seen.insert(finding.deduplication_key_with_blocking())
        })
    }
}

impl ReportRow<'_> {
    fn has_content(&self) -> bool {
        !self.findings.is_empty() || self.standalone_remark().is_some()
    }

    /// Returns the remark of a skip or note row that has no findings, such as the reason for the skip. Otherwise
    /// `None`.
    fn standalone_remark(&self) -> Option<&str> {
        self.remark
            .as_deref()
            .filter(|_| self.findings.is_empty() && matches!(self.status, StatusLabel::Skip | StatusLabel::Note))
    }

    fn get_annotation_level(&self, finding: &Finding) -> AnnotationLevel {
        match finding.severity() {
            _ if finding.suppression.is_some() => AnnotationLevel::Note,
            Severity::Error => AnnotationLevel::Error,
            Severity::Warning => AnnotationLevel::Warning,
            Severity::Note if self.is_failing && self.status == StatusLabel::Wait => AnnotationLevel::Error,
            Severity::Note => AnnotationLevel::Note,
        }
    }

    /// Returns the message of `finding`, with the suppression reason if it is suppressed.
    fn format_message(&self, finding: &Finding) -> String {
        match (finding.suppression, &self.remark) {
            (Some(Suppression::Inherited), _) => format!("inherited: {}", finding.message),
            (Some(Suppression::InProgress), Some(progress)) => format!("in progress: {progress}"),
            _ => finding.message.clone(),
        }
    }

    fn format_message_with_location(&self, finding: &Finding) -> String {
        format!("{} ({})", self.format_message(finding), finding.format_location())
    }
}

impl StatusLabel {
    fn as_str(self) -> &'static str {
        match self {
            Self::Block => "BLOCK",
            Self::Wait => "WAIT",
            Self::Warn => "WARN",
            Self::Note => "NOTE",
            Self::Skip => "SKIP",
            Self::Unchecked => "UNCHECKED",
            Self::Pass => "PASS",
            Self::Unreached => "····",
        }
    }
}

fn build_render_error(error: &dyn std::error::Error) -> Error {
    Error::new(format!("the report could not be written: {error}"), "try another --format")
}

/// True if `c` controls a terminal, reorders text or is invalid in XML.
fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Returns `text` with each unprintable character replaced by its escape sequence.
fn escape_unprintable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    text.chars().map(|c| if is_unprintable(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Escapes untrusted `text` for a terminal or a CI log. GitHub parses `::` at the start of a line, and `##[` anywhere
/// in a line, as a workflow command.
pub(crate) fn sanitize_line(text: &str) -> String {
    let text = sanitize_inline(text);
    if text.trim_start().starts_with("::") { format!("\\{text}") } else { text }
}

/// Like [`sanitize_line`], for `text` that never starts a line.
fn sanitize_inline(text: &str) -> String {
    escape_unprintable(text).replace("##[", "##\\[")
}

/// Percent-encodes `text` for a URL. The result has no spaces, so an attribute can contain several such values.
fn percent_encode(text: &str) -> String {
    const ESCAPED_CHARACTERS: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    utf8_percent_encode(text, ESCAPED_CHARACTERS).to_string()
}
