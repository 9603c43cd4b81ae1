//! Finds the work items that a changeset modifies, and the status of each.

use std::collections::{BTreeSet, HashSet};

use super::changed_paths::{Changeset, FileStatus};
use super::rename_detection::detect_renames;
use crate::analysis::evaluate::Evaluator;
use crate::base::diagnostic::{Error, ReadError, Result};
use crate::base::util::path::RepoPath;
use crate::base::vfs::EntryKind;
use crate::model::layout::{Layout, compare_paths_naturally};

#[derive(Debug)]
pub(crate) struct ChangedItem {
    /// The item's directory at the head, or at the base if the item is deleted.
    pub directory: RepoPath,
    pub status: ItemStatus,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ItemStatus {
    Added,
    Modified,
    Renamed { from: RepoPath },
    Deleted,
}

impl ChangedItem {
    pub(crate) fn base_directory(&self) -> Option<&RepoPath> {
        match &self.status {
            ItemStatus::Added => None,
            ItemStatus::Renamed { from } => Some(from),
            ItemStatus::Modified | ItemStatus::Deleted => Some(&self.directory),
        }
    }
}

/// Returns the changed items of both `base_layout` and `head_layout`, in natural order.
pub(crate) fn find_changed_items(
    changeset: &Changeset,
    evaluator: &Evaluator<'_>,
    base_layout: &Layout,
    head_layout: &Layout,
) -> Result<Vec<ChangedItem>> {
    let mut directories = BTreeSet::new();
    for (path, &file_status) in &changeset.paths {
        for layout in [base_layout, head_layout] {
            let directory = layout.find_matching_directory(path);
            if file_status == FileStatus::AddedOrModified && (directory.is_some() || layout.parent().is_within(path)) {
                ensure_in_working_tree(changeset, path, directory.is_none_or(|directory| directory == *path))?;
            }
            directories.extend(
                [&changeset.base_tree, &changeset.head_tree]
                    .into_iter()
                    .filter_map(|tree| layout.find_item_directory(tree, path)),
            );
        }
    }
    for link in &changeset.symlinks {
        let item = head_layout.find_item_directory(&changeset.head_tree, link);
        directories.extend(item.filter(|_| changeset.edits_link_target(link)));
    }
    let (mut changed_items, mut deleted_directories) = (Vec::new(), Vec::new());
    for directory in directories {
        match (
            head_layout.is_item(&changeset.base_tree, &directory),
            head_layout.is_item(&changeset.head_tree, &directory),
        ) {
            (true, exists_at_head) if !exists_at_head || is_fully_deleted(changeset, &directory) => {
                deleted_directories.push(directory)
            }
            (true, _) => changed_items.push(ChangedItem { directory, status: ItemStatus::Modified }),
            (false, true) => changed_items.push(ChangedItem { directory, status: ItemStatus::Added }),
            (false, false) => {}
        }
    }
    let archived = list_newly_archived(changeset, evaluator, head_layout);
    changed_items.extend(archived.map(|directory| ChangedItem { directory, status: ItemStatus::Added }));
    let renames = detect_renames(changeset, evaluator, head_layout, &deleted_directories);
    let rename_targets: HashSet<_> = renames.values().collect();
    changed_items.retain(|item| !rename_targets.contains(&item.directory));
    changed_items.extend(deleted_directories.iter().map(|from| match renames.get(from) {
        Some(to) => ChangedItem { directory: to.clone(), status: ItemStatus::Renamed { from: from.clone() } },
        None => ChangedItem { directory: from.clone(), status: ItemStatus::Deleted },
    }));
    changed_items.sort_by(|a, b| compare_paths_naturally(&a.directory, &b.directory));
    Ok(changed_items)
}

/// Returns the items that `changeset` adds directly to the archive, which never appear in the layout. An item that is
/// renamed within the archive is excluded.
fn list_newly_archived(
    changeset: &Changeset,
    evaluator: &Evaluator<'_>,
    layout: &Layout,
) -> impl Iterator<Item = RepoPath> {
    let changed_directories: BTreeSet<_> =
        changeset.paths.keys().filter_map(|path| layout.find_archived_directory(path)).collect();
    let (deleted_directories, existing_directories): (Vec<_>, Vec<_>) =
        changed_directories.into_iter().partition(|directory| changeset.head_tree.get_entry_kind(directory).is_err());
    let rename_targets: HashSet<_> =
        detect_renames(changeset, evaluator, layout, &deleted_directories).into_values().collect();
    existing_directories.into_iter().filter(move |directory| {
        changeset.base_tree.get_entry_kind(directory).is_err()
            && layout.is_item(&changeset.head_tree, directory)
            && !rename_targets.contains(directory)
    })
}

/// Fails if git reports `path` as changed but it is absent from the working tree, or is a nested repository where items
/// belong. It would otherwise pass unevaluated.
fn ensure_in_working_tree(changeset: &Changeset, path: &RepoPath, is_item_or_ancestor: bool) -> Result<()> {
    match changeset.head_tree.get_entry_kind(path) {
        Err(ReadError::NotFound) => Err(Error::new(
            format!("{path} is changed, but is not in the working tree under that name"),
            "a sparse checkout must include the work items, and their names must be valid UTF-8",
        )),
        Ok(EntryKind::Directory) if is_item_or_ancestor => Err(Error::new(
            format!("{path} is another git repository, so its changes cannot be compared here"),
            "run the gate in that repository, with --repo",
        )),
        _ => Ok(()),
    }
}

/// Whether `changeset` deletes every tracked file in `directory`, so that only files that git ignores remain.
fn is_fully_deleted(changeset: &Changeset, directory: &RepoPath) -> bool {
    changeset.has_changes_under(directory)
        && changeset.iter_changes_under(directory).all(|(_, file_status)| file_status == FileStatus::Deleted)
        && changeset
            .base_tree
            .walk_files(directory)
            .is_ok_and(|files| files.iter().all(|file| changeset.paths.contains_key(file)))
}
