//! Finds the tests that a skip or focus marker in their file applies to, and whether the changeset adds that marker.
//!
//! The markers are matched as text, so a match is only consulted for a test that the results show did not run.

use std::collections::{HashMap, HashSet};

use crate::analysis::traceability::ScannedFile;
use crate::base::diagnostic::SourceText;
use crate::base::util::path::RepoPath;
use crate::model::spec::diff::compute_fingerprint;
use crate::parse::test_discovery::SourceFile;

/// A new marker takes precedence over an inherited one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MarkerStatus {
    Inherited,
    New,
}

/// A line that contains one of its language's skip or focus markers.
struct MarkerLine {
    /// The innermost test or group that the line belongs to, or `None` if the line can affect the whole file.
    unit_index: Option<usize>,
    /// The hash of the marker with its condition, and of the top-level variables that the condition reads.
    fingerprint: u64,
}

/// Returns the marker status of each citing test in `head_files` that has a marker, keyed by its path and line.
pub(super) fn find_marked_tests(
    base_files: &[(ScannedFile, SourceText)],
    head_files: &[(ScannedFile, SourceText)],
) -> HashMap<(RepoPath, usize), MarkerStatus> {
    let mut base_markers: HashMap<_, HashSet<_>> = HashMap::new();
    for (ScannedFile { file, .. }, source) in base_files {
        base_markers.insert(&file.path, find_marker_lines(file, source).iter().map(|line| line.fingerprint).collect());
    }
    // A new file may have been moved from any other.
    let all_base_markers = base_markers.values().flatten().copied().collect();
    let test_named_files = base_files
        .iter()
        .map(|(scanned_file, _)| &scanned_file.file)
        .filter(|file| file.language.has_test_file_name(&file.path));
    let base_test_names: HashSet<_> =
        test_named_files.flat_map(|file| &file.test_nodes).map(|unit| &unit.name).collect();
    let mut marked_tests = HashMap::new();
    for (ScannedFile { file, node_line_numbers: lines, .. }, source) in head_files {
        let known_markers = base_markers.get(&file.path).unwrap_or(&all_base_markers);
        let mut statuses = HashMap::new();
        for line in find_marker_lines(file, source) {
            let status = statuses.entry(line.unit_index).or_insert(MarkerStatus::Inherited);
            if !known_markers.contains(&line.fingerprint) {
                *status = MarkerStatus::New;
            }
        }
        if !file.language.has_test_file_name(&file.path) && !base_markers.contains_key(&file.path) {
            // A runner no longer collects a file that is renamed from `test_a.py` to `a.py`.
            if file.test_nodes.iter().any(|unit| base_test_names.contains(&unit.name)) {
                statuses.insert(None, MarkerStatus::New);
            }
        }
        for (unit_index, &line) in lines.iter().enumerate() {
            let scopes = file.iter_ancestors(unit_index).map(Some).chain([None]);
            let status = scopes.filter_map(|scope| statuses.get(&scope)).max();
            marked_tests.extend(status.map(|&status| ((file.path.clone(), line), status)));
        }
    }
    marked_tests
}

fn find_marker_lines(file: &SourceFile, source: &SourceText) -> Vec<MarkerLine> {
    let assignments = fingerprint_assignments(source);
    let (mut marker_lines, mut units_with_marked_attributes) = (Vec::new(), HashSet::new());
    for (start, line) in source.lines() {
        let lower_case = line.to_ascii_lowercase();
        let find_marker = |markers: &[String]| markers.iter().find_map(|marker| lower_case.find(marker));
        let unit_index = match (find_marker(&file.language.focus_markers), find_marker(&file.language.skip_markers)) {
            (Some(_), _) => None,
            (None, Some(column)) => find_enclosing_unit(file, start + column),
            (None, None) => continue,
        };
        let text = match unit_index.map(|index| (index, &file.test_nodes[index])) {
            // The condition in an attribute can span several lines.
            Some((index, unit)) if start + line.len() < unit.span.start => {
                if !units_with_marked_attributes.insert(index) {
                    continue;
                }
                format!("{} {}", unit.name, source.slice(unit.preamble_start..unit.span.start))
            }
            Some((_, unit)) => format!("{} {line}", unit.name),
            None => line.to_owned(),
        };
        let variables = split_identifiers(&text).filter_map(|name| assignments.get(name));
        marker_lines.push(MarkerLine {
            unit_index,
            fingerprint: variables.fold(compute_fingerprint(&text), |sum, &value| sum.wrapping_add(value)),
        });
    }
    marker_lines
}

/// Returns a fingerprint of each unindented assignment in `source`, keyed by the name of its variable.
fn fingerprint_assignments(source: &SourceText) -> HashMap<&str, u64> {
    let mut assignments = HashMap::new();
    for (_, line) in source.lines().filter(|(_, line)| !line.starts_with([' ', '\t'])) {
        let target = line.split_once('=').and_then(|(left, _)| left.split(':').next());
        let name = target.filter(|target| !target.contains('(')).and_then(|target| split_identifiers(target).last());
        assignments.extend(name.map(|name| (name, compute_fingerprint(line))));
    }
    assignments
}

fn split_identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| !name.is_empty())
}

/// Returns the innermost unit that contains `offset`, counting the comments and attributes above it.
fn find_enclosing_unit(file: &SourceFile, offset: usize) -> Option<usize> {
    let last_index = file.test_nodes.partition_point(|unit| unit.preamble_start <= offset).checked_sub(1)?;
    file.iter_ancestors(last_index).find(|&unit_index| offset < file.test_nodes[unit_index].span.end)
}
