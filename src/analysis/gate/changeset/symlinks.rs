//! Detects changes that reach a work item through a symbolic link. Git reports only the path of the target.

use super::Changeset;
use crate::base::util::path::{RepoPath, is_markdown};

impl Changeset {
    /// Whether the changeset edits, deletes or redirects the file that `link` resolves to, or a Markdown file below it.
    pub(crate) fn edits_link_target(&self, link: &RepoPath) -> bool {
        let [old_target, new_target] =
            [&self.base_tree, &self.head_tree].map(|tree| tree.resolve_symlinks(link, &RepoPath::root()).ok());
        let is_edited = |target: &RepoPath| {
            self.iter_changes_under(target).any(|(path, _)| path == target || is_markdown(path.name()))
        };
        // `link` is a regular file, as in a checkout without symbolic link support.
        if new_target.as_ref() == Some(link) {
            return false;
        }
        // The targets also differ if a sparse checkout lacks the link or its target, which is not an edit.
        let is_redirected =
            old_target != new_target && self.symlinks.iter().any(|other_link| self.paths.contains_key(other_link));
        is_redirected || [old_target, new_target].iter().flatten().any(is_edited)
    }
}
