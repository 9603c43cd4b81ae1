//! Finds the members of a monorepo: directories that are separate projects, such as `apps/web`.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ignore::{DirEntry, WalkBuilder, WalkState};

use crate::base::diagnostic::Warnings;
use crate::base::util::lock::lock_ignoring_poison;
use crate::base::util::path::{RepoPath, is_first_party_directory};
use crate::base::vfs::FileTree;
use crate::model::graph::LAYOUT_BUNDLES;

pub(crate) const MAX_MEMBER_DEPTH: usize = 4;

/// Returns `path` and those of its ancestors that may be members, nearest first.
pub(crate) fn list_enclosing_members(path: &RepoPath) -> Vec<RepoPath> {
    let mut directories: Vec<RepoPath> = Vec::new();
    for name in path.segments().take(MAX_MEMBER_DEPTH).take_while(|name| is_first_party_directory(name)) {
        directories.push(directories.last().cloned().unwrap_or_default().join(name));
    }
    directories.reverse();
    directories
}

/// Returns the possible members that have one of `paths` in an item directory or a spec tool's directory. No directory
/// is listed.
pub(crate) fn infer_members_from_paths<'a>(paths: impl Iterator<Item = &'a RepoPath>) -> BTreeSet<RepoPath> {
    let mut members = BTreeSet::new();
    for path in paths.filter(|path| path.segments().skip(1).any(is_top_directory_name)) {
        let contains_path_in_top_directory = |directory: &RepoPath| {
            path.strip_prefix(directory).and_then(|rest| rest.split('/').next()).is_some_and(is_top_directory_name)
        };
        members.extend(list_enclosing_members(path).into_iter().filter(contains_path_in_top_directory));
    }
    members
}

/// Returns every directory, up to `max_depth` deep, that may be a member. The walk of the working tree skips paths that
/// git ignores, nested repositories, and `excluded_directories`, which are known to contain no member. Each directory
/// that cannot be searched is added to `warnings`.
pub(crate) fn find_members_on_disk(
    root: &Path,
    max_depth: usize,
    excluded_directories: HashSet<PathBuf>,
    warnings: &Warnings,
) -> BTreeSet<RepoPath> {
    let mut walker = WalkBuilder::new(root);
    walker.max_depth(Some(max_depth + 1)).hidden(false).ignore(false).require_git(false).filter_entry(move |entry| {
        let name = entry.file_name().to_string_lossy();
        let may_be_member = || {
            entry.depth() <= max_depth
                && is_first_party_directory(&name)
                && !excluded_directories.contains(entry.path())
        };
        match entry.file_type() {
            Some(kind) if kind.is_dir() => is_top_directory_name(&name) || may_be_member(),
            Some(kind) => kind.is_symlink() && is_top_directory_name(&name),
            None => false,
        }
    });
    let directories = Mutex::new(Vec::new());
    let visit_entry = |entry: Result<DirEntry, ignore::Error>| {
        match entry.map(|entry| match_layout_directory(root, &entry)) {
            Ok(Ok(top_directory)) => lock_ignoring_poison(&directories).extend(top_directory),
            Ok(Err(cause)) => warnings.add(format!("not searched for work items: {cause}")),
            Err(error) if error.is_io() => {
                warnings.add(format!("not searched for work items: {error}; make it readable, or have git ignore it"));
            }
            // An invalid pattern in an ignore file excludes nothing.
            Err(_) => {}
        }
        WalkState::Continue
    };
    walker.build_parallel().run(|| Box::new(&visit_entry));
    let directories = std::mem::take(&mut *lock_ignoring_poison(&directories));
    let is_nested_repository = |member: &RepoPath| {
        list_enclosing_members(member).iter().any(|directory| directory.join(".git").to_absolute(root).exists())
    };
    infer_members_from_paths(directories.iter()).into_iter().filter(|member| !is_nested_repository(member)).collect()
}

/// Returns the path of `entry` if it is the top directory of a layout, such as `specs`, or an error if it cannot be
/// searched.
fn match_layout_directory(root: &Path, entry: &DirEntry) -> Result<Option<RepoPath>, String> {
    let Some(path) = RepoPath::from_absolute(root, entry.path()).filter(|path| is_top_directory_name(path.name()))
    else {
        return Ok(None);
    };
    if path.to_absolute(root) != entry.path() {
        return Err(format!("the path {path} is not valid UTF-8; rename it"));
    }
    if entry.path_is_symlink()
        && let Err(error) = FileTree::from_disk(root).resolve_symlinks(&path, &RepoPath::root())
    {
        return Err(format!("{path}: {error}; use a relative link to a directory in the repository"));
    }
    Ok(Some(path))
}

pub(super) fn is_top_directory_name(name: &str) -> bool {
    LAYOUT_BUNDLES.iter().any(|bundle| bundle.top_directory == name)
}
