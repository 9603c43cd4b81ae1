//! Looks up a path that may be relative to the project root or to a package directory such as `packages/web`.

use std::collections::HashMap;

use super::{EntryKind, FileTree};
use crate::base::diagnostic::ReadError;
use crate::base::util::path::RepoPath;

const MAX_PACKAGE_DEPTH: usize = 3;
const EXCLUDED_DIRECTORIES: [&str; 4] = ["node_modules", "target", "vendor", "venv"];

/// A trie of the union of all package directories, so that a path is looked up once instead of once per package.
#[derive(Debug)]
pub(super) struct PackagePathTrie {
    /// The repository paths that this node represents.
    paths: Vec<RepoPath>,
    /// The child nodes by name. `None` until `load_children` is called.
    children: Option<HashMap<String, PackagePathTrie>>,
    /// Whether one of `paths` could not be read, so that any path may exist below this node.
    has_unreadable_path: bool,
}

impl PackagePathTrie {
    pub(crate) fn from_project(tree: &FileTree, project_directory: &RepoPath) -> Self {
        let mut paths = vec![project_directory.clone()];
        let mut level_range = 0..1;
        for _ in 0..MAX_PACKAGE_DEPTH {
            for index in level_range.clone() {
                let directory = paths[index].clone();
                for entry in tree.list_directory(&directory).unwrap_or_default().iter() {
                    let is_excluded =
                        entry.name.starts_with('.') || EXCLUDED_DIRECTORIES.contains(&entry.name.as_str());
                    if entry.kind == EntryKind::Directory && !is_excluded {
                        paths.push(directory.join(&entry.name));
                    }
                }
            }
            level_range = level_range.end..paths.len();
        }
        Self { paths, children: None, has_unreadable_path: false }
    }

    /// Returns false only if `path` is known not to exist below any path of this node.
    pub(crate) fn may_contain(&mut self, tree: &FileTree, path: &RepoPath) -> bool {
        let mut node = self;
        for (depth, name) in path.segments().enumerate() {
            node.load_children(tree);
            // Ignore read errors at depth 0, or one unreadable package would match every path.
            if node.has_unreadable_path && depth > 0 {
                return true;
            }
            match node.children.as_mut().and_then(|children| children.get_mut(name)) {
                Some(child) => node = child,
                None => return false,
            }
        }
        true
    }

    fn load_children(&mut self, tree: &FileTree) {
        if self.children.is_some() {
            return;
        }
        let mut children: HashMap<String, Self> = HashMap::new();
        for path in std::mem::take(&mut self.paths) {
            let listing_result = tree
                .resolve_symlinks(&path, &RepoPath::root())
                .and_then(|resolved_path| Ok((tree.list_directory(&resolved_path)?, resolved_path)));
            match listing_result {
                Ok((listing, directory)) => {
                    for entry in listing.iter() {
                        let new_node = || Self { paths: Vec::new(), children: None, has_unreadable_path: false };
                        children
                            .entry(entry.name.clone())
                            .or_insert_with(new_node)
                            .paths
                            .push(directory.join(&entry.name));
                    }
                }
                Err(ReadError::NotFound) => {}
                Err(_) => self.has_unreadable_path = true,
            }
        }
        self.children = Some(children);
    }
}
