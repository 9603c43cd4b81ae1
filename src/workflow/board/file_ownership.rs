//! Classifies files as board state or as owned by a work package. Paths are relative to the work tree root, as in git.

use std::collections::BTreeMap;

use super::Mission;
use crate::base::diagnostic::Result;
use crate::base::git::{FileChange, Git, ObjectId, RevisionRange};
use crate::base::util::path::RepoPath;
use crate::model::board::{Board, LANES_FILE, META_FILE, TASKS_DIRECTORY, WorkPackage};
use crate::model::event_log;

impl Mission {
    /// Returns true if `path` is any mission's event log or snapshot, or this mission's metadata or task file. Such
    /// files are never part of a package's work.
    pub fn is_board_file(&self, path: &RepoPath) -> bool {
        let is_metadata_file = |file: &str| {
            [META_FILE, LANES_FILE, "tasks.md"].contains(&file) || file.split('/').next() == Some(TASKS_DIRECTORY)
        };
        event_log::is_log_file(path)
            || (path.name() == event_log::SNAPSHOT_FILE && self.is_in_item_directory(path))
            || path.strip_prefix(&self.work_tree_relative_directory()).is_some_and(is_metadata_file)
    }

    /// Returns true if `path` is directly in this mission's directory or in a sibling directory.
    pub fn is_in_item_directory(&self, path: &RepoPath) -> bool {
        path.parent().and_then(|item_directory| item_directory.parent()) == self.work_tree_relative_directory().parent()
    }

    /// Returns the changes of `package` from `base` to `head`. In a shared checkout that range also contains other
    /// packages' commits, so files that only other packages own are excluded.
    pub(crate) fn list_package_changes(
        &self,
        work_tree_git: &Git,
        board: &Board,
        package: &WorkPackage,
        base: &ObjectId,
        head: &ObjectId,
    ) -> Result<BTreeMap<RepoPath, FileChange>> {
        if !self.is_committed_to_target(work_tree_git, package) {
            let target =
                self.metadata.target_branch.as_ref().and_then(|target| work_tree_git.resolve_branch_tip(target));
            return self.list_own_changes(work_tree_git, base, head, target.as_ref());
        }
        let mut files = self.list_own_changes(work_tree_git, base, head, None)?;
        let is_owned_by_any_package =
            |path: &RepoPath| board.packages.iter().any(|other| self.is_owned_by(other, path));
        files.retain(|path, _| self.is_owned_by(package, path) || !is_owned_by_any_package(path));
        Ok(files)
    }

    /// Returns the changes from `base` to `head`, excluding board files and changes merged into the lane from `target`.
    pub fn list_own_changes(
        &self,
        work_tree_git: &Git,
        base: &ObjectId,
        head: &ObjectId,
        target: Option<&ObjectId>,
    ) -> Result<BTreeMap<RepoPath, FileChange>> {
        let mut files = work_tree_git.diff_files(base, head)?;
        files.retain(|path, _| !self.is_board_file(path));
        let merge_base = target.and_then(|target| work_tree_git.find_merge_base(head, target));
        if let Some(merge_base) = merge_base.filter(|merge_base| merge_base != head && merge_base != base) {
            let changes_since_merge_base = work_tree_git.diff_files(&merge_base, head)?;
            // A file that the package reverted to the target's version also counts as its change.
            let committed_paths =
                work_tree_git.list_modified_files(&RevisionRange::from_tip(head).excluding([base, &merge_base]))?;
            files.retain(|path, _| changes_since_merge_base.contains_key(path) || committed_paths.contains(path));
        }
        Ok(files)
    }

    pub fn is_owned_by(&self, package: &WorkPackage, path: &RepoPath) -> bool {
        path.strip_prefix(&self.prefix()).is_some_and(|file| package.owns_path(&RepoPath::root().join(file)))
    }
}
