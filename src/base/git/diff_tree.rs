//! Compares and combines the files of commits without a checkout. Paths are relative to the work tree root, where these
//! methods must run.

use std::collections::BTreeMap;

use super::{Git, GitError, ObjectId, Revision};
use crate::base::util::atomic;
use crate::base::util::path::RepoPath;

/// The mode and object id of a file in a git tree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BlobEntry {
    mode: String,
    pub id: ObjectId,
}

/// The entries for one path in two trees. An entry is `None` if that tree lacks the path.
#[derive(Debug, Clone)]
pub struct FileChange {
    pub old: Option<BlobEntry>,
    pub new: Option<BlobEntry>,
}

impl BlobEntry {
    pub fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }

    /// Returns `None` for the all-zero `mode` that git prints for an absent file.
    fn parse(mode: &str, id: &str) -> Option<Self> {
        (mode != "000000").then_some(Self { mode: mode.to_owned(), id: ObjectId::parse(id)? })
    }
}

impl Git {
    /// Returns each path that differs between two commits or trees. A rename is a deletion and an addition.
    pub fn diff_files(
        &self,
        old_commit: &ObjectId,
        new_commit: &ObjectId,
    ) -> Result<BTreeMap<RepoPath, FileChange>, GitError> {
        let output = self.run_diff_tree(&["--raw", "--no-abbrev", "--no-renames"], old_commit, new_commit)?;
        let mut changes = BTreeMap::new();
        let mut fields = output.split_terminator('\0');
        while let (Some(attributes), Some(path)) = (fields.next(), fields.next()) {
            let attributes: Vec<_> = attributes.trim_start_matches(':').split(' ').collect();
            if let (&[old_mode, new_mode, old_id, new_id, _], Some(path)) =
                (attributes.as_slice(), RepoPath::parse(path))
            {
                let (old, new) = (BlobEntry::parse(old_mode, old_id), BlobEntry::parse(new_mode, new_id));
                changes.insert(path, FileChange { old, new });
            }
        }
        Ok(changes)
    }

    /// Returns each path at or below the working directory that differs between two commits, and whether `new_commit`
    /// lacks it.
    pub fn list_changed_paths(
        &self,
        old_commit: &ObjectId,
        new_commit: impl Into<Revision>,
    ) -> Result<Vec<(RepoPath, bool)>, GitError> {
        let options = ["diff-tree", "-r", "-z", "--name-status", "--no-renames", "--ignore-submodules=none"];
        let output = self.run(&[&options[..], &[old_commit.as_str(), &new_commit.into().0, "--", "."]].concat())?;
        let mut changed_paths = Vec::new();
        let mut fields = output.split_terminator('\0');
        while let (Some(status), Some(path)) = (fields.next(), fields.next()) {
            changed_paths.extend(RepoPath::parse(path).map(|path| (path, status == "D")));
        }
        Ok(changed_paths)
    }

    pub fn list_tree_files(&self, commit: &ObjectId) -> Result<Vec<RepoPath>, GitError> {
        self.run_for_paths(&["ls-tree", "-r", "-z", "--name-only", commit.as_str()])
    }

    /// Returns the paths of `old_commit` that are renamed in `new_commit`.
    pub fn list_rename_sources(&self, old_commit: &ObjectId, new_commit: &ObjectId) -> Result<Vec<RepoPath>, GitError> {
        let output =
            self.run_diff_tree(&["--name-status", "--find-renames", "--diff-filter=R"], old_commit, new_commit)?;
        // Each entry is a status, the old path and the new one.
        Ok(output.split_terminator('\0').skip(1).step_by(3).filter_map(RepoPath::parse).collect())
    }

    /// Returns the content of `blob`, which is empty for `None` and for a submodule.
    pub fn read_blob(&self, blob: Option<&BlobEntry>) -> Result<Vec<u8>, GitError> {
        match blob.filter(|blob| !blob.is_submodule()) {
            Some(blob) => self.run_for_bytes(&["cat-file", "blob", blob.id.as_str()]),
            None => Ok(Vec::new()),
        }
    }

    /// Applies the change from `old_bytes` to `new_bytes` to `text`. Returns `None` for a conflict or a binary file.
    pub fn merge_file(&self, text: &[u8], old_bytes: &[u8], new_bytes: &[u8]) -> Result<Option<Vec<u8>>, GitError> {
        let temporary_directory = tempfile::tempdir()?;
        let mut files = Vec::new();
        for (name, bytes) in [("text", text), ("before", old_bytes), ("after", new_bytes)] {
            let file = temporary_directory.path().join(name);
            atomic::replace_file_unsynced(&file, bytes)?;
            files.push(file.to_string_lossy().into_owned());
        }
        Ok(self.run_for_bytes(&["merge-file", "--stdout", "--quiet", &files[0], &files[1], &files[2]]).ok())
    }

    /// Writes `text` to the object database as a regular file that no tree references yet.
    pub fn write_blob(&self, text: &str) -> Result<BlobEntry, GitError> {
        let temporary_directory = tempfile::tempdir()?;
        let file = temporary_directory.path().join("text");
        atomic::replace_file_unsynced(&file, text.as_bytes())?;
        let id = self.run_for_object_id(&["hash-object", "-w", "--no-filters", "--", &file.to_string_lossy()])?;
        Ok(BlobEntry { mode: "100644".to_owned(), id })
    }

    /// Writes the tree of `base_commit` with each path in `edits` replaced or, for `None`, removed. Returns the tree
    /// id.
    pub fn write_tree_with_edits(
        &self,
        base_commit: &ObjectId,
        edits: &[(RepoPath, Option<BlobEntry>)],
    ) -> Result<ObjectId, GitError> {
        let temporary_directory = tempfile::tempdir()?;
        let git = Self { index_file: Some(temporary_directory.path().join("index")), ..self.clone() };
        git.run(&["read-tree", base_commit.as_str()])?;
        for (path, blob) in edits {
            match blob {
                Some(BlobEntry { mode, id }) => {
                    git.run(&["update-index", "--add", "--replace", "--cacheinfo", mode, id.as_str(), path.as_str()])?
                }
                None => git.run(&["update-index", "--force-remove", "--", path.as_str()])?,
            };
        }
        git.run_for_object_id(&["write-tree"])
    }

    fn run_diff_tree(
        &self,
        options: &[&str],
        old_commit: &ObjectId,
        new_commit: &ObjectId,
    ) -> Result<String, GitError> {
        self.run(
            &[
                &["diff-tree", "-r", "-z", "--ignore-submodules=none"],
                options,
                &[old_commit.as_str(), new_commit.as_str()],
            ]
            .concat(),
        )
    }
}
