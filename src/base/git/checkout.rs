//! Locates a directory in its git repository by reading `.git`, so that a query need not spawn a process.

use std::fs;
use std::path::{Path, PathBuf};

use super::Branch;
use crate::base::util::path::RepoPath;

#[derive(Debug, Clone)]
pub(crate) struct Checkout {
    pub work_tree_root: PathBuf,
    /// The path of the directory relative to `work_tree_root`.
    pub prefix: RepoPath,
    pub git_dir: PathBuf,
    /// The git directory that all checkouts of the repository share.
    pub common_dir: PathBuf,
}

impl Checkout {
    /// Finds the checkout that contains the canonical path `directory`. Returns `None` outside a git repository.
    pub(crate) fn discover(directory: &Path) -> Option<Self> {
        let work_tree_root = directory.ancestors().find(|directory| directory.join(".git").exists())?;
        let read_pointer_file = |file: PathBuf, line_prefix: &str| {
            let path = fs::read_to_string(&file).ok()?.trim().strip_prefix(line_prefix)?.to_owned();
            dunce::canonicalize(file.parent()?.join(path)).ok()
        };
        let git_dir =
            read_pointer_file(work_tree_root.join(".git"), "gitdir: ").unwrap_or_else(|| work_tree_root.join(".git"));
        let common_dir = read_pointer_file(git_dir.join("commondir"), "").unwrap_or_else(|| git_dir.clone());
        Some(Self {
            prefix: RepoPath::from_absolute(work_tree_root, directory)?,
            work_tree_root: work_tree_root.to_path_buf(),
            git_dir,
            common_dir,
        })
    }

    /// Returns `None` unless `work_tree_root` is the root of a linked worktree.
    pub(crate) fn discover_linked_worktree(work_tree_root: &Path) -> Option<Self> {
        Self::discover(work_tree_root)
            .filter(|checkout| checkout.work_tree_root == work_tree_root && checkout.git_dir != checkout.common_dir)
    }

    /// Returns `directory` relative to its work tree root, or the root path outside a git repository.
    pub(crate) fn find_prefix(directory: &Path) -> RepoPath {
        Self::discover(directory).map(|checkout| checkout.prefix).unwrap_or_default()
    }

    /// Returns the corresponding directory in the primary checkout, or `None` if this is not a linked worktree.
    pub(crate) fn get_primary_checkout_path(&self) -> Option<PathBuf> {
        let is_linked = self.git_dir != self.common_dir && self.common_dir.ends_with(".git");
        Some(self.prefix.to_absolute(self.common_dir.parent().filter(|_| is_linked)?))
    }

    /// Whether HEAD refers to `branch`. Also false if references are not stored in files, so the caller must then run
    /// git.
    pub(crate) fn is_on_branch(&self, branch: &Branch) -> bool {
        fs::read_to_string(self.git_dir.join("HEAD"))
            .is_ok_and(|head| head.trim_end().strip_prefix("ref: ") == Some(&branch.to_ref_name()))
    }

    /// Whether any checkout is rebasing `branch`. The branch then appears not to be checked out, and an abort would
    /// revert any update of it.
    pub(crate) fn is_rebasing(&self, branch: &Branch) -> bool {
        let linked_git_dirs =
            fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut head_name_files = linked_git_dirs
            .chain([self.common_dir.clone()])
            .flat_map(|directory| ["rebase-merge", "rebase-apply"].map(|kind| directory.join(kind).join("head-name")));
        head_name_files.any(|file| fs::read_to_string(file).is_ok_and(|name| name.trim_end() == branch.to_ref_name()))
    }

    /// Whether `directory` is the root of a worktree that git finished checking out.
    pub(crate) fn is_ready_worktree(directory: &Path) -> bool {
        Self::discover(directory)
            .is_some_and(|checkout| checkout.work_tree_root == directory && checkout.git_dir.join("index").exists())
    }
}
