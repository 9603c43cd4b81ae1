//! The paths that `--require-item` guards.

use crate::analysis::gate::changeset::Changeset;
use crate::base::diagnostic::{Finding, Result, Rule};
use crate::base::util::path_pattern::PathPattern;

/// Returns a finding for the first changed path that matches `patterns`, or `None` if none does. Call it only if
/// `changeset` makes progress on no item.
pub(crate) fn check_guarded_paths(changeset: &Changeset, patterns: &[PathPattern]) -> Option<Finding> {
    patterns.iter().find_map(|pattern| {
        let path = changeset.paths.keys().find(|path| pattern.matches(path))?;
        let message = format!("a change to {pattern} must work on a work item, and this one works on none");
        let help = "add an item's artifact, or complete one of its tasks, in this same change";
        Some(Finding::new(Rule::ItemRequired, path, message).help(help))
    })
}

/// Returns a warning for each of `patterns` that matches no file.
pub(crate) fn collect_unused_pattern_warnings(changeset: &Changeset, patterns: &[PathPattern]) -> Result<Vec<String>> {
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    let tracked_files = changeset.tracked_files()?;
    let unused_patterns = patterns
        .iter()
        .filter(|pattern| !changeset.paths.keys().chain(&tracked_files).any(|path| pattern.matches(path)));
    Ok(unused_patterns
        .map(|pattern| format!("--require-item {pattern} matches no file, so it guards nothing"))
        .collect())
}
