//! Finds items that are nested deeper than the layout's pattern, such as `specs/billing/002-fees`.

use super::Layout;
use crate::base::util::path::RepoPath;
use crate::base::vfs::{EntryKind, FileTree};

/// The maximum depth of an item below a directory that matches the pattern.
const MAX_NESTING_DEPTH: usize = 3;
/// A subdirectory of an item with only one marker is part of that item, such as `checklists/` with `requirements.md`.
const MIN_NESTED_ITEM_MARKER_COUNT: usize = 2;

impl Layout {
    /// Returns the items at and below `directory`, which matches the pattern.
    pub fn list_items_under(&self, tree: &FileTree, directory: &RepoPath) -> Vec<RepoPath> {
        let has_markers = self.count_markers(tree, directory) > 0;
        let mut items = Vec::new();
        self.collect_nested_items(tree, directory, has_markers, MAX_NESTING_DEPTH, &mut items);
        if (has_markers || items.is_empty()) && self.has_item_file(tree, directory) {
            items.push(directory.clone());
        }
        items
    }

    /// Whether `directory` contains items and is not an item itself.
    pub fn is_group(&self, tree: &FileTree, directory: &RepoPath) -> bool {
        self.count_markers(tree, directory) == 0
            && self.list_items_under(tree, directory).iter().any(|item| item != directory)
    }

    /// Returns the directory of the innermost item that equals or contains `path`, or `None` if `path` is outside the
    /// pattern.
    pub fn find_item_directory(&self, tree: &FileTree, path: &RepoPath) -> Option<RepoPath> {
        let mut directory = self.find_matching_directory(path)?;
        let mut item = directory.clone();
        let mut is_inside_item = self.count_markers(tree, &directory) > 0;
        for name in path.strip_prefix(&item)?.split('/').take(MAX_NESTING_DEPTH) {
            if !may_contain_items(&directory) || name.is_empty() || name.starts_with('.') {
                break;
            }
            directory = directory.join(name);
            if self.is_nested_item(tree, &directory, is_inside_item) {
                (item, is_inside_item) = (directory.clone(), true);
            }
        }
        Some(item)
    }

    /// Whether this layout would discover an item located at `directory`.
    pub fn is_item_location(&self, tree: &FileTree, directory: &RepoPath) -> bool {
        self.find_item_directory(tree, directory).as_ref() == Some(directory)
    }

    pub fn count_markers(&self, tree: &FileTree, directory: &RepoPath) -> usize {
        let is_marker = |name: &str| self.marker_names.iter().any(|marker| marker.eq_ignore_ascii_case(name));
        tree.list_directory(directory)
            .map_or(0, |entries| entries.iter().filter(|entry| is_marker(&entry.name)).count())
    }

    fn collect_nested_items(
        &self,
        tree: &FileTree,
        directory: &RepoPath,
        is_inside_item: bool,
        remaining_depth: usize,
        items: &mut Vec<RepoPath>,
    ) {
        if remaining_depth == 0 || self.marker_names.is_empty() || !may_contain_items(directory) {
            return;
        }
        let entries = tree.list_directory(directory).unwrap_or_default();
        let may_be_directory = |kind| matches!(kind, EntryKind::Directory | EntryKind::Symlink);
        for entry in entries.iter().filter(|entry| may_be_directory(entry.kind) && !entry.name.starts_with('.')) {
            let subdirectory = directory.join(&entry.name);
            let is_item = self.is_nested_item(tree, &subdirectory, is_inside_item);
            self.collect_nested_items(tree, &subdirectory, is_inside_item || is_item, remaining_depth - 1, items);
            items.extend(is_item.then_some(subdirectory));
        }
    }

    fn is_nested_item(&self, tree: &FileTree, directory: &RepoPath, is_inside_item: bool) -> bool {
        let has_artifacts = |candidate: &RepoPath| {
            self.count_markers(tree, candidate) >= if is_inside_item { MIN_NESTED_ITEM_MARKER_COUNT } else { 1 }
                && self.has_item_file(tree, candidate)
        };
        // In a group, a link to an item and a directory that cannot be listed are items, so that they are reported.
        match tree.get_entry_kind(directory) {
            Ok(EntryKind::Symlink) => {
                !is_inside_item
                    && tree.resolve_symlinks(directory, &RepoPath::root()).is_ok_and(|target| has_artifacts(&target))
            }
            Ok(EntryKind::Directory) if tree.list_directory(directory).is_err() => !is_inside_item,
            _ => has_artifacts(directory),
        }
    }
}

/// False for directories such as `_templates`, which contain no work items.
fn may_contain_items(directory: &RepoPath) -> bool {
    !directory.name().starts_with('_')
}
