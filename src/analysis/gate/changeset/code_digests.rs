//! Computes the digests of a changeset's code files, which an approval records.

use std::collections::BTreeMap;

use super::Changeset;
use crate::base::diagnostic::{Error, MIB, ReadError, Result};
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::model::event_log::{CodeDigest, CodeDigests};
use crate::model::item::Digest;

const MAX_FILE_BYTES: u64 = 256 * MIB;

impl Changeset {
    pub(crate) fn compute_code_digests(&self, code_files: &[RepoPath]) -> Result<CodeDigests> {
        code_files.iter().map(|path| Ok((path.to_string(), self.compute_code_digest(path)?))).collect()
    }

    /// Returns the files of `code_files` and of `recorded_digests` that have changed since the digests were recorded.
    pub(crate) fn list_code_changed_since(
        &self,
        recorded_digests: &CodeDigests,
        code_files: &[RepoPath],
    ) -> Result<Vec<String>> {
        let mut changed_files = Vec::new();
        for (file, recorded_digest) in recorded_digests {
            let current_digest = RepoPath::parse(file).map(|path| self.compute_code_digest(&path)).transpose()?;
            // If the base has also changed the file, it is sufficient that the changeset still makes the same edit.
            let is_unchanged = |current_digest: CodeDigest| {
                current_digest.after == recorded_digest.after
                    || (current_digest.before != recorded_digest.before
                        && current_digest.edit.is_some()
                        && current_digest.edit == recorded_digest.edit)
            };
            if !current_digest.is_some_and(is_unchanged) {
                changed_files.push(file.clone());
            }
        }
        changed_files
            .extend(code_files.iter().map(RepoPath::to_string).filter(|file| !recorded_digests.contains_key(file)));
        Ok(changed_files)
    }

    fn compute_code_digest(&self, path: &RepoPath) -> Result<CodeDigest> {
        let (old_content, new_content) = (read_content(&self.base_tree, path)?, read_content(&self.head_tree, path)?);
        let hash_content = |bytes: &Vec<u8>| Digest::compute(split_lines(bytes).flat_map(|line| [line, b"\n"]));
        Ok(CodeDigest {
            before: old_content.as_ref().map(hash_content),
            after: new_content.as_ref().map(hash_content),
            edit: old_content
                .zip(new_content)
                .map(|(old_content, new_content)| compute_edit_digest(&old_content, &new_content)),
        })
    }
}

fn read_content(tree: &FileTree, path: &RepoPath) -> Result<Option<Vec<u8>>> {
    match tree.read_git_content(path, MAX_FILE_BYTES) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(ReadError::NotFound) => Ok(None),
        Err(error) => Err(Error::new(
            format!("{path} could not be read, and the last approval covers it: {error}"),
            "make it readable, or leave it out of the change",
        )),
    }
}

/// Returns a digest of the pairs of adjacent lines that the edit adds or removes. Edits elsewhere in the file do not
/// affect it.
/// The digest depends on no diff algorithm, so stored digests stay comparable.
fn compute_edit_digest(old_content: &[u8], new_content: &[u8]) -> Digest {
    let mut counts: BTreeMap<(&[u8], &[u8]), i64> = BTreeMap::new();
    for (bytes, sign) in [(old_content, -1), (new_content, 1)] {
        for pair in std::iter::once(&[][..]).chain(split_lines(bytes)).zip(split_lines(bytes)) {
            *counts.entry(pair).or_default() += sign;
        }
    }
    let changed_pairs = counts.into_iter().filter(|(_, count)| *count != 0);
    Digest::compute(
        changed_pairs
            .map(|((first, second), count)| [format!("{count}\n").as_bytes(), first, b"\n", second, b"\n"].concat()),
    )
}

/// Splits `bytes` into lines, accepting the CRLF line endings of a Windows checkout.
fn split_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line))
}
