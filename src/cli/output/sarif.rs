//! SARIF 2.1.0, for code scanning.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::diff::json::SpecDiffJson;
use super::json::serialize_escaped;
use super::{AnnotationLevel, Report, ReportSection, escape_unprintable, percent_encode};
use crate::analysis::evaluate::Verdict;
use crate::base::diagnostic::{Finding, Position, Rule, Suppression};
use crate::base::util::path::RepoPath;
use crate::commands::explain::RuleExplanation;

const SCHEMA_URL: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// GitHub rejects a run with more results.
const MAX_RESULT_COUNT: usize = 25_000;

pub(crate) fn render_sarif(report: &Report<'_>, rules: &[RuleExplanation]) -> serde_json::Result<String> {
    let mut results = Vec::new();
    let mut occurrence_counts = HashMap::<u64, usize>::new();
    for section in &report.sections {
        for (row, finding) in section.iter_annotations() {
            let fingerprint = xxhash_rust::xxh3::xxh3_64(
                [finding.rule.id(), &finding.path.to_string(), &finding.subject].join("\0").as_bytes(),
            );
            let occurrence = occurrence_counts.entry(fingerprint).and_modify(|count| *count += 1).or_insert(1);
            let fallback_file = find_fallback_file(report, finding);
            let message = if fallback_file.is_some() {
                row.format_message_with_location(finding)
            } else {
                row.format_message(finding)
            };
            let mut result = json!({
                "ruleId": finding.rule.id(),
                "ruleIndex": Rule::ALL.iter().position(|rule| *rule == finding.rule),
                "level": match row.get_annotation_level(finding) {
                    AnnotationLevel::Error => "error",
                    AnnotationLevel::Warning => "warning",
                    AnnotationLevel::Note => "note",
                },
                "message": {"text": format!("{}\nhelp: {}", escape_message(&message), escape_message(&finding.help))},
                "locations": [{"physicalLocation": build_physical_location(report, finding, fallback_file)}],
                "partialFingerprints": {"theLoopFinding/v1": format!("{fingerprint:016x}:{occurrence}")},
                "properties": {"workItem": section.name, "node": row.name},
            });
            if finding.suppression == Some(Suppression::Inherited) {
                result["baselineState"] = "unchanged".into();
            }
            results.push((row.get_annotation_level(finding), result));
        }
    }
    results.sort_by_key(|(level, _)| *level);
    let results: Vec<_> = results.into_iter().take(MAX_RESULT_COUNT).map(|(_, result)| result).collect();
    serialize_escaped(&json!({
        "$schema": SCHEMA_URL,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION"), "rules": rules.iter().map(build_rule_descriptor).collect::<Vec<_>>()}},
            "columnKind": "unicodeCodePoints",
            "results": results,
            "properties": {"workItems": report.sections.iter().filter_map(build_item_properties).collect::<Vec<_>>()},
        }],
    }))
}

/// Returns the item's unsigned approvals and spec diff as SARIF properties, or `None` if `section` has neither.
fn build_item_properties(section: &ReportSection<'_>) -> Option<Value> {
    let unsigned_approvals: Vec<_> = section.verdict.into_iter().flat_map(Verdict::unsigned_approvals).collect();
    let diff = section.diff.filter(|diff| !diff.changes.is_empty()).map(SpecDiffJson::from_diff);
    (diff.is_some() || !unsigned_approvals.is_empty())
        .then(|| json!({"workItem": section.name, "unsignedApprovals": unsigned_approvals, "diff": diff}))
}

fn build_rule_descriptor(RuleExplanation { rule, paragraphs }: &RuleExplanation) -> Value {
    json!({
        "id": rule.id(),
        "shortDescription": {"text": escape_message(rule.summary())},
        "fullDescription": {"text": escape_message(paragraphs.first().map_or(rule.summary(), String::as_str))},
        "help": {"text": paragraphs.iter().map(|paragraph| escape_message(paragraph)).collect::<Vec<_>>().join("\n\n")},
    })
}

/// Returns the nearest existing file if `finding` refers to a directory or a missing file, otherwise `None`. Code
/// scanning shows only results that are located in a file.
fn find_fallback_file(report: &Report<'_>, finding: &Finding) -> Option<RepoPath> {
    let root = report.output.root()?;
    let path = finding.path.as_repo_path().filter(|path| !path.to_absolute(root).is_file())?;
    let find_first_file = |directory: RepoPath| {
        let entries = std::fs::read_dir(directory.to_absolute(root)).ok()?.flatten();
        let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
        let names = files.filter_map(|entry| entry.file_name().into_string().ok());
        Some(directory.join(&names.min_by_key(|name| (!name.ends_with(".md"), name.starts_with('.'), name.clone()))?))
    };
    std::iter::successors(Some(path.clone()), RepoPath::parent).chain([RepoPath::root()]).find_map(find_first_file)
}

/// Returns the SARIF `physicalLocation` of `finding`. Code scanning requires a complete region, so a file-level finding
/// is located at the file's first character.
fn build_physical_location(report: &Report<'_>, finding: &Finding, fallback_file: Option<RepoPath>) -> Value {
    let default_region = (Position { line: 1, column: 1 }, Position { line: 1, column: 2 });
    let (start, end) =
        finding.span.as_ref().filter(|_| fallback_file.is_none()).map_or(default_region, |span| (span.start, span.end));
    let path = fallback_file.map_or_else(
        || report.format_work_tree_path(finding),
        |path| report.path_prefix.join(path.as_str()).to_string(),
    );
    json!({
        "artifactLocation": {"uri": percent_encode(&path)},
        "region": {"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column},
    })
}

/// In a SARIF message, `[text](target)` is a link and `{0}` a placeholder.
fn escape_message(text: &str) -> String {
    let escaped = escape_unprintable(text).replace('{', "{{").replace('}', "}}");
    if escaped.contains("](") { escaped.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]") } else { escaped }
}
