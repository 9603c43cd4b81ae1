//! The gate's input errors for a settings or signers file below the root, at the base or at the head.

use super::changeset::{Changeset, FileStatus, ItemStatus};
use super::result::ItemResult;
use crate::analysis::discovery::{self, NestedConfiguration, members};
use crate::base::diagnostic::{Error, Result};
use crate::base::util::path::RepoPath;
use crate::model::settings::Settings;

/// Fails if a nested configuration file is above an evaluated item, or if `changeset` writes one in a monorepo member.
/// A changeset that only moves the file to the root passes.
pub(super) fn ensure_no_nested_configuration(
    changeset: &Changeset,
    settings: &Settings,
    item_results: &[ItemResult],
) -> Result<()> {
    let find_above = |tree, item_directory: &RepoPath| NestedConfiguration::find_above(tree, &item_directory.parent()?);
    for item_result in item_results
        .iter()
        .filter(|item_result| item_result.status != ItemStatus::Deleted && item_result.verdict.ignore_reason.is_none())
    {
        let directory = &item_result.verdict.directory;
        if let Some(nested) = find_above(&changeset.head_tree, directory) {
            return Err(nested.to_error());
        }
        let base_directory = if let ItemStatus::Renamed { from } = &item_result.status { from } else { directory };
        // Removing the file must not relax the rules for the same changeset.
        if let Some(NestedConfiguration { path, .. }) = find_above(&changeset.base_tree, base_directory) {
            return Err(Error::new(
                format!("at the base, {path} is not read, so its rules cannot be applied to {directory}"),
                "first merge the change that moves or removes that file, with no edit to the work items below it",
            ));
        }
    }
    for (path, _) in changeset.paths.iter().filter(|(_, status)| **status == FileStatus::AddedOrModified) {
        let Some(nested) = NestedConfiguration::detect_from_path(&changeset.head_tree, path) else { continue };
        let project = &nested.project;
        if members::list_enclosing_members(project).first() == Some(project)
            && settings.find_ignore_reason(project).is_none()
            && !discovery::discover_item_roots(&changeset.head_tree, settings, project)?.is_empty()
        {
            return Err(nested.to_error());
        }
    }
    Ok(())
}
