//! The keys of a change's `.openspec.yaml` that affect its deltas.

use crate::base::diagnostic::{Finding, ReadError, Rule, SourceText};
use crate::base::yaml::Node;
use crate::model::item::{Item, read_yaml};

const METADATA_FILE: &str = ".openspec.yaml";
const SKIP_SPECS_KEY: &str = "skip_specs";

/// Returns a finding if OpenSpec would reject the `skip_specs` key of `item`, or if the file is unreadable.
pub(crate) fn validate_skip_specs(item: &Item<'_>) -> Option<Finding> {
    let (source, root) =
        match read_yaml(item.tree, &item.directory.join(METADATA_FILE), &item.directory, SKIP_SPECS_KEY) {
            Ok(parsed) => parsed?,
            Err(finding) => return Some(*finding),
        };
    let value = root.get(SKIP_SPECS_KEY)?;
    let (reason, help) = match parse_bool(&source, value) {
        Some(false) => return None,
        None => ("the value is neither true nor false", "write `skip_specs: true`, with no quotes"),
        _ if root.get_text("schema").is_none() => {
            ("the file names no schema", "add `schema: spec-driven`, or your own schema's name")
        }
        _ if root.get("created").is_some_and(|date| !is_iso_date(&date.to_inline_string())) => {
            ("`created` is not written as YYYY-MM-DD", "correct the date")
        }
        _ if has_spec_files(item) => ("the change has files under specs/", "delete those files, or this key"),
        _ => return None,
    };
    Some(
        source
            .create_finding_at(
                Rule::WaiverInvalid,
                value.span.clone(),
                format!("{SKIP_SPECS_KEY} does not count: {reason}"),
            )
            .help(help)
            .with_subject(reason),
    )
}

pub(crate) fn may_retire_capabilities(item: &Item<'_>) -> bool {
    let key = "retire_capabilities";
    let Ok(Some((source, root))) = read_yaml(item.tree, &item.directory.join(METADATA_FILE), &item.directory, key)
    else {
        return false;
    };
    root.get(key).and_then(|value| parse_bool(&source, value)) == Some(true)
}

/// Parses `value` as a YAML 1.2 boolean. `None` for any other value, including `yes` and `"true"`.
fn parse_bool(source: &SourceText, value: &Node) -> Option<bool> {
    match source.slice(value.span.clone()) {
        "true" | "True" | "TRUE" => Some(true),
        "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

fn is_iso_date(text: &str) -> bool {
    text.split('-').map(str::len).eq([4, 2, 2]) && text.chars().all(|c| c.is_ascii_digit() || c == '-')
}

fn has_spec_files(item: &Item<'_>) -> bool {
    let specs_directory = item.directory.join("specs");
    let files = match item.tree.walk_files(&specs_directory) {
        Ok(files) => files,
        Err(ReadError::NotFound) => return false,
        // A directory that cannot be listed may contain a delta.
        Err(_) => return true,
    };
    files
        .iter()
        .filter_map(|file| file.strip_prefix(&specs_directory))
        .any(|file| !file.split('/').any(|name| name.starts_with('.')))
}
