//! Lists tracked files that can change without appearing in `git status`. Paths are relative to the directory that git
//! runs in.

use std::collections::HashMap;
use std::io::ErrorKind;

use super::{Git, GitError, ObjectId};
use crate::base::util::path::{RepoPath, is_markdown};

const SYMBOLIC_LINK_MODE: &str = "120000 ";

#[derive(Default)]
pub struct SymlinkAndUncheckedPaths {
    pub symbolic_links: Vec<RepoPath>,
    /// The Markdown files that `git status` does not compare: those marked `assume-unchanged` or `skip-worktree` that
    /// are on disk, and those in a directory that cannot be searched.
    pub unchecked_markdown: Vec<RepoPath>,
}

impl Git {
    pub fn summarize_index(&self) -> Result<SymlinkAndUncheckedPaths, GitError> {
        let listing = self.run(&["ls-files", "--stage", "-v", "-z"])?;
        let mut summary = SymlinkAndUncheckedPaths::default();
        let mut is_denied_by_directory = HashMap::new();
        for entry in listing.split_terminator('\0') {
            // An entry is `TAG MODE OBJECT STAGE\tPATH`.
            let fields = entry.split_once(' ').and_then(|(tag, rest)| Some((tag, rest.split_once('\t')?)));
            let Some((tag, (attributes, name))) = fields else {
                return Err(GitError::from_output(&["ls-files"], &format!("unknown entry {entry:?}")));
            };
            if attributes.starts_with(SYMBOLIC_LINK_MODE) {
                summary.symbolic_links.extend(RepoPath::parse(name));
            } else if is_markdown(name) {
                let get_metadata = || self.directory().join(name).symlink_metadata();
                let directory = name.rsplit_once('/').map_or("", |(directory, _)| directory);
                let is_unchecked = match tag {
                    "S" | "s" | "h" => get_metadata().is_ok(),
                    _ => *is_denied_by_directory.entry(directory).or_insert_with(|| {
                        get_metadata().is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
                    }),
                };
                if is_unchecked {
                    summary.unchecked_markdown.extend(RepoPath::parse(name));
                }
            }
        }
        Ok(summary)
    }

    pub fn list_symbolic_links(&self, commit: &ObjectId) -> Result<Vec<RepoPath>, GitError> {
        let listing = self.run(&["ls-tree", "-r", "-z", commit.as_str()])?;
        let links = listing.split_terminator('\0').filter(|entry| entry.starts_with(SYMBOLIC_LINK_MODE));
        Ok(links.filter_map(|entry| RepoPath::parse(entry.split_once('\t')?.1)).collect())
    }
}
