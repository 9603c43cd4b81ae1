//! Parses a work package file, which defines the package. The package's state is only in the event log.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::OwnershipPattern;
use super::misspelled_keys::find_misspelled_key;
use crate::base::diagnostic::{Finding, Rule, Span};
use crate::base::util::path::RepoPath;
use crate::base::util::unicode;
use crate::model::event_log::PackageId;
use crate::model::item::Artifact;
use crate::parse::markdown::{Document, FrontMatter};

pub(crate) const TASKS_DIRECTORY: &str = "tasks";
pub(crate) const OWNED_FILES_KEY: &str = "owned_files";
pub(crate) const ID_KEYS: [&str; 2] = ["wp_code", "work_package_id"];
/// The first key is the one that Spec Kitty uses.
const DEPENDENCY_KEYS: [&str; 8] =
    ["dependencies", "dependency", "depends_on", "depends-on", "dependson", "depends", "blocked_by", "prerequisites"];

#[derive(Debug, Default)]
pub struct PackageFile {
    /// `None` for a package that appears only in the event log.
    pub path: Option<RepoPath>,
    pub title: String,
    pub dependencies: Vec<PackageId>,
    pub mode: PackageMode,
    pub owned_files: Vec<OwnershipPattern>,
    pub subtasks: Vec<String>,
    /// The subtasks that have a checked checkbox, in the package's file or in `tasks.md`.
    pub checked_subtasks: HashSet<String>,
    pub(super) dependencies_span: Option<Span>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PackageMode {
    /// The work is done in the worktree of the package's lane.
    #[default]
    CodeChange,
    /// The work is done in the checkout itself.
    PlanningArtifact,
}

pub(crate) fn parse_declared_id(fields: &FrontMatter) -> Option<PackageId> {
    ID_KEYS.iter().find_map(|key| PackageId::parse_prefix(&unicode::normalize_characters(fields.get_text(key)?)))
}

pub(crate) fn parse_package_file(
    file: &Artifact,
    fallback_id: &PackageId,
) -> Result<(PackageId, PackageFile), Box<Finding>> {
    let document = &file.document;
    let fields = document.parse_front_matter(&["work_package_id", "dependencies", OWNED_FILES_KEY, "subtasks"])?;
    if let Some(finding) =
        find_misspelled_key(document, &fields, &[&DEPENDENCY_KEYS, &[OWNED_FILES_KEY], &["subtasks"]])
    {
        return Err(finding.into());
    }
    let find_key_span = |key: &str| fields.get(key).map(|field| document.source.resolve_span(field.span.clone()));
    let report_invalid_key = |key: &str, cause: String| {
        let finding = document.source.create_finding(Rule::PackageInvalid, format!("{key}: {cause}"));
        Box::new(
            finding.with_span(find_key_span(key)).help("correct it in the package's front matter").with_subject(key),
        )
    };
    let id = parse_declared_id(&fields);
    let mode = match fields.get_text("execution_mode").map(|mode| mode.to_lowercase().replace('-', "_")).as_deref() {
        None | Some("code_change") => PackageMode::CodeChange,
        Some("planning_artifact") => PackageMode::PlanningArtifact,
        Some(_) => return Err(report_invalid_key("execution_mode", "use code_change or planning_artifact".into())),
    };
    let owned_files = parse_path_patterns(&fields, OWNED_FILES_KEY).into_iter().map(str::parse);
    let get_first_heading =
        || document.headings().first().map(|get_first_heading| document.get_heading_text(get_first_heading));
    let mut package = PackageFile {
        path: Some(file.path.clone()),
        title: fields.get_text("title").or_else(get_first_heading).unwrap_or_default().to_owned(),
        dependencies: parse_dependencies(&fields).map_err(|cause| report_invalid_key("dependencies", cause))?,
        owned_files: owned_files
            .collect::<Result<_, _>>()
            .map_err(|cause| report_invalid_key(OWNED_FILES_KEY, cause))?,
        subtasks: fields
            .get_list("subtasks")
            .iter()
            .flat_map(|entry| parse_subtask_ids(&unicode::normalize_characters(entry)))
            .collect(),
        checked_subtasks: HashSet::new(),
        dependencies_span: DEPENDENCY_KEYS.into_iter().find_map(find_key_span),
        mode,
    };
    package.mark_checked_subtasks(&collect_checked_ids(document));
    Ok((id.unwrap_or_else(|| fallback_id.clone()), package))
}

/// Accepts a YAML list, or a list written as text: `WP01, WP02`, `"[WP01]"` or `"[]"`.
fn parse_dependencies(fields: &FrontMatter) -> Result<Vec<PackageId>, String> {
    let mut ids = Vec::new();
    for entry in DEPENDENCY_KEYS.iter().flat_map(|key| fields.get_list(key)) {
        let entry = unicode::normalize_characters(entry).replace(['[', ']', '"', '\''], "");
        for part in entry.split([',', ';', '、']).map(str::trim) {
            if ["", "none", "n/a", "null", "-"].contains(&part.to_lowercase().as_str()) {
                continue;
            }
            match part.parse() {
                Ok(id) => ids.push(id),
                Err(_) => ids.extend(part.split_whitespace().map(str::parse).collect::<Result<Vec<PackageId>, _>>()?),
            }
        }
    }
    Ok(ids)
}

/// Parses the value of `key`: a YAML list of paths, or one comma-separated line. A path may contain spaces, and commas
/// within braces.
fn parse_path_patterns<'a>(fields: &'a FrontMatter, key: &str) -> Vec<&'a str> {
    let mut brace_depth = 0;
    let is_separator = |c: char| {
        brace_depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && brace_depth == 0
    };
    match fields.get_list(key) {
        [line] if fields.get_text(key) == Some(line.trim()) => {
            // YAML parses a quoted empty list as a string.
            let line = if line.trim() == "[]" { "" } else { line };
            line.split(is_separator).filter(|pattern| !pattern.trim().is_empty()).collect()
        }
        list => list.iter().map(String::as_str).collect(),
    }
}

/// Accepts `T001`, `T001, T002`, or `T001: a description`.
fn parse_subtask_ids(entry: &str) -> Vec<String> {
    let ids: Vec<_> = entry.split(',').map(get_first_word).collect();
    let is_list = entry.split(',').zip(&ids).all(|(part, id)| part.trim().len() == id.len());
    let count = if is_list { ids.len() } else { 1 };
    ids.into_iter().take(count).filter(|id| !id.is_empty()).map(str::to_owned).collect()
}

fn get_first_word(text: &str) -> &str {
    let ends_word = |c: char| c.is_whitespace() || ":,;–—])".contains(c);
    text.trim_start_matches(['{', '[', '(', ' ']).split(ends_word).next().unwrap_or_default().trim_end_matches('.')
}

/// Returns the first word of each checked or waived task, in upper case.
pub(crate) fn collect_checked_ids(document: &Document) -> HashSet<String> {
    let done_entries =
        document.checkboxes().iter().filter(|entry| entry.is_checked || document.find_waiver_reason(entry).is_some());
    done_entries.map(|entry| get_first_word(document.get_entry_text(entry)).to_uppercase()).collect()
}

impl PackageFile {
    pub(super) fn mark_checked_subtasks(&mut self, checked_ids: &HashSet<String>) {
        self.checked_subtasks
            .extend(self.subtasks.iter().filter(|id| checked_ids.contains(&id.to_uppercase())).cloned());
    }
}
