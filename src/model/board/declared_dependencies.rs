//! Parses the dependencies under each package's heading in `tasks.md`, where Spec Kitty first declares them.

use std::collections::BTreeMap;

use crate::base::util::text::strip_prefix_ignoring_case;
use crate::model::event_log::PackageId;
use crate::parse::markdown::{Block, BlockKind, Document, Heading};

const LABELS: [&str; 5] = ["dependencies", "dependency", "depends", "prerequisites", "prerequisite"];
/// Labels that need no colon after them.
const PHRASES: [&str; 4] = ["depends on", "depends upon", "blocked by", "requires"];
const LIST_SEPARATORS: [&str; 8] = [",", ";", "、", "/", "&", "+", "and ", "then "];
const RANGE_SEPARATORS: [&str; 7] = ["-", "–", "—", "~", "..", "to ", "through "];
/// A longer range is assumed to be a typo, and only its two endpoints are kept.
const MAX_RANGE_LENGTH: u32 = 1000;

pub(crate) fn parse_declared_dependencies(task_list: &Document) -> BTreeMap<PackageId, Vec<PackageId>> {
    let mut dependencies_by_package = BTreeMap::new();
    for heading in task_list.headings() {
        let Some(id) = PackageId::from_title(task_list.get_heading_text(heading)) else { continue };
        let dependencies: &mut Vec<_> = dependencies_by_package.entry(id).or_default();
        dependencies.extend(parse_section_dependencies(task_list, heading));
        dependencies.sort();
        dependencies.dedup();
    }
    dependencies_by_package
}

fn parse_section_dependencies(task_list: &Document, heading: &Heading) -> Vec<PackageId> {
    let mut dependencies = Vec::new();
    // True below a heading or a label with no value, where each line that begins with an id names a dependency.
    let mut is_under_label = false;
    let mut follows_label = false;
    for block in task_list.get_section_blocks(heading).iter().filter(|block| block.kind != BlockKind::Code) {
        let text = task_list.get_text_with_newlines(block);
        if block.kind == BlockKind::Heading && PackageId::from_title(text).is_some() {
            break;
        }
        is_under_label &= block.kind != BlockKind::Heading && (follows_label || is_list_item(task_list, block));
        for field in join_wrapped_lines(text).split(['\n', '|']).map(str::trim).filter(|field| !field.is_empty()) {
            let value = strip_dependency_label(field);
            follows_label = value == Some("");
            is_under_label |= follows_label;
            if let Some(value) = value {
                dependencies.extend(parse_id_list(strip_dependency_label(value).unwrap_or(value)));
            } else if is_under_label {
                dependencies.extend(parse_leading_ids(field.trim_start_matches(['-', '•', '・', ' '])));
            }
        }
    }
    dependencies
}

/// Joins each line that ends in the middle of a list of ids to the next.
fn join_wrapped_lines(text: &str) -> String {
    LIST_SEPARATORS.iter().fold(text.to_owned(), |text, separator| {
        text.replace(&format!("{}\nWP", separator.trim()), &format!("{separator}WP"))
    })
}

fn is_list_item(task_list: &Document, block: &Block) -> bool {
    let start = block.span().start;
    block.kind == BlockKind::Prose
        && !task_list.source.slice(task_list.source.get_line_span(start).start..start).trim().is_empty()
}

/// Returns the text after a label such as `Dependencies:` or `Depends on`, or `None` if `text` does not begin with one.
/// The result is empty for a label with no value.
fn strip_dependency_label(text: &str) -> Option<&str> {
    PHRASES.iter().chain(&LABELS).find_map(|label| {
        let rest = strip_prefix_ignoring_case(text, label)?.trim_start();
        let is_phrase = PHRASES.contains(label);
        match rest.strip_prefix([':', '-', '–', '—']) {
            Some(value) => Some(value.trim_start()),
            None => (rest.is_empty() || is_phrase).then_some(rest),
        }
    })
}

/// Returns the leading ids of `text` and those after each comma, as in `WP01 for the schema, WP02`. Parsing stops at
/// the end of the sentence.
fn parse_id_list(text: &str) -> Vec<PackageId> {
    let mut ids = parse_leading_ids(text);
    let sentence = text.split([';', '(', '—']).next().and_then(|clause| clause.split(". ").next()).unwrap_or_default();
    let is_explicit_none = ["none", "no ", "n/a"].iter().any(|word| strip_prefix_ignoring_case(text, word).is_some());
    for part in sentence.split(',').skip(1).filter(|_| !is_explicit_none) {
        // "WP02 may run beside it" is a remark, so a part counts only if it consists of an id alone.
        if let Some((id, "" | ".")) = PackageId::split_prefix(part.trim()) {
            ids.push(id);
        }
    }
    ids
}

/// Parses a list such as `[WP01 (the writer), WP02 and WP04-WP06]`, up to the first word of prose.
fn parse_leading_ids(text: &str) -> Vec<PackageId> {
    let mut ids: Vec<PackageId> = Vec::new();
    let mut rest = text.trim_start_matches('[');
    let mut is_range_end = false;
    while let Some((id, after)) = PackageId::split_prefix(rest) {
        if let Some(first) = ids.last().filter(|_| is_range_end) {
            ids.extend(list_ids_strictly_between(first, &id));
        }
        ids.push(id);
        rest = after.trim_start_matches(' ');
        if let Some(remark) = rest.strip_prefix('(') {
            rest = remark.split_once(')').map_or("", |(_, rest)| rest.trim_start_matches(' '));
        }
        let after_separator = RANGE_SEPARATORS.iter().find_map(|separator| rest.strip_prefix(separator));
        is_range_end = after_separator.is_some();
        rest = after_separator.map_or(rest, str::trim_start);
        for separator in LIST_SEPARATORS {
            rest = rest.strip_prefix(separator).map_or(rest, str::trim_start);
        }
    }
    ids
}

/// Returns the ids after `first` and before `last`, padded to as many digits as `first`.
fn list_ids_strictly_between(first: &PackageId, last: &PackageId) -> Vec<PackageId> {
    let get_digits = |id: &PackageId| id.as_str().trim_start_matches("WP").to_owned();
    let width = get_digits(first).len();
    match (get_digits(first).parse::<u32>(), get_digits(last).parse::<u32>()) {
        (Ok(from), Ok(to)) if to.saturating_sub(from) <= MAX_RANGE_LENGTH => {
            (from..to).skip(1).filter_map(|number| PackageId::parse_prefix(&format!("WP{number:0width$}"))).collect()
        }
        _ => Vec::new(),
    }
}
