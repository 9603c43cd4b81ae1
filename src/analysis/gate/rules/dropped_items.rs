//! The `items-dropped` rule: a changed `specDir` excludes existing work items.

use crate::analysis::gate::changeset::{ChangedItem, ItemStatus, LayoutContext};
use crate::base::diagnostic::{Finding, Result, Rule};
use crate::base::util::path::RepoPath;
use crate::base::util::text::join_truncated;
use crate::model::layout::CONFIG_FILE;

/// Returns a finding for the items outside a new `specDir`, which no later gate would evaluate, or `None` if there
/// are none.
pub(crate) fn check_dropped_items(
    layout: &LayoutContext<'_>,
    changed_items: &[ChangedItem],
) -> Result<Option<Finding>> {
    let base_layout = &layout.base_layout;
    if base_layout.parent() == layout.head_layout.parent() {
        return Ok(None);
    }
    let is_renamed_or_deleted = |item_directory: &RepoPath| {
        changed_items.iter().any(|item| match &item.status {
            ItemStatus::Renamed { from } => from == item_directory,
            status => *status == ItemStatus::Deleted && item.directory == *item_directory,
        })
    };
    let mut dropped_items = base_layout.list_items(&layout.changeset.base_tree)?;
    dropped_items.retain(|item_directory| {
        layout.head_layout.find_matching_directory(item_directory).is_none() && !is_renamed_or_deleted(item_directory)
    });
    let message = format!(
        "the new specDir, {}, drops {} work item(s): {}",
        layout.head_layout.parent(),
        dropped_items.len(),
        join_truncated(dropped_items.iter().map(RepoPath::name), 10)
    );
    let help = format!("move them there in this same change, or keep specDir as {}", base_layout.parent());
    Ok((!dropped_items.is_empty())
        .then(|| Finding::new(Rule::ItemsDropped, RepoPath::root().join(CONFIG_FILE), message).help(help)))
}
