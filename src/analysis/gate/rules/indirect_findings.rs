//! Finds the findings that a changeset causes in unchanged items, through the files that their hooks read.

use std::collections::HashSet;

use rayon::prelude::*;

use crate::analysis::gate::changeset::{ChangedItem, ItemSnapshot, LayoutContext};
use crate::base::diagnostic::{Finding, Result};
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::model::hooks::HookDescription;

/// Returns a warning for each new finding of an item that is not in `changed_items`.
pub(crate) fn find_indirect_findings(
    layout: &LayoutContext<'_>,
    changed_items: &[ChangedItem],
) -> Result<Vec<Finding>> {
    let is_changed =
        |directory: &RepoPath| layout.changeset.has_changes_under(&layout.item_root.project.join(directory.as_str()));
    let hooks =
        layout.evaluator.graph.nodes.iter().flat_map(|node| &node.exit_hooks).map(|exit_hook| &exit_hook.description);
    let affected_hooks: Vec<_> = hooks.filter(|hook| hook.input_directory.as_ref().is_some_and(is_changed)).collect();
    if affected_hooks.is_empty() {
        return Ok(Vec::new());
    }
    let evaluated_directories: HashSet<_> = changed_items.iter().map(|item| &item.directory).collect();
    let mut unchanged_items = layout.head_layout.list_items(&layout.changeset.head_tree)?;
    unchanged_items.retain(|directory| {
        !evaluated_directories.contains(directory) && layout.settings.find_ignore_reason(directory).is_none()
    });
    Ok(unchanged_items
        .par_iter()
        .flat_map_iter(|directory| list_new_findings(layout, directory, &affected_hooks))
        .collect())
}

fn list_new_findings(layout: &LayoutContext<'_>, directory: &RepoPath, hooks: &[&HookDescription]) -> Vec<Finding> {
    let collect_findings = |tree: &FileTree| {
        let verdict = ItemSnapshot::evaluate(&layout.evaluator, tree, directory).verdict;
        let node_findings = verdict.nodes.into_iter().flat_map(|node| node.findings);
        node_findings.filter(|finding| hooks.iter().any(|hook| hook.can_report(finding.rule))).collect::<Vec<_>>()
    };
    let mut new_findings = collect_findings(&layout.changeset.head_tree);
    if !new_findings.is_empty() {
        let base_findings = collect_findings(&layout.changeset.base_tree);
        let base_keys: HashSet<_> =
            base_findings.iter().map(|finding| (finding.rule, &finding.path, &finding.subject)).collect();
        new_findings.retain(|finding| !base_keys.contains(&(finding.rule, &finding.path, &finding.subject)));
    }
    let into_warning = |mut finding: Finding| {
        finding.message = format!("after this change, in {}: {}", directory.name(), finding.message);
        finding.cap_at_warning()
    };
    new_findings.into_iter().map(into_warning).collect()
}
