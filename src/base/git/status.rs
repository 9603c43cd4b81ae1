//! The differences between a checkout and its HEAD commit.

use super::{Git, GitError, Revision, RevisionRange};
use crate::base::util::path::RepoPath;

#[derive(Debug, Clone, Copy)]
pub enum UntrackedFiles {
    Listed,
    Ignored,
}

#[derive(Debug)]
pub struct StatusEntry {
    /// The two-letter porcelain status code, such as ` M` or `??`.
    pub status_code: String,
    /// The path relative to the work tree root.
    pub path: RepoPath,
}

pub struct CloneState {
    /// The directory that git runs in, relative to the work tree root.
    pub prefix: RepoPath,
    pub is_shallow: bool,
    pub is_merging: bool,
}

impl Git {
    pub fn read_clone_state(&self) -> Result<CloneState, GitError> {
        let output =
            self.run(&["rev-parse", "--is-shallow-repository", "--git-path", "MERGE_HEAD", "--show-prefix"])?;
        let mut lines = output.strip_suffix('\n').unwrap_or(&output).splitn(3, '\n');
        let mut next_line = || lines.next().unwrap_or_default();
        Ok(CloneState {
            is_shallow: next_line() == "true",
            is_merging: self.directory().join(next_line()).exists(),
            prefix: RepoPath::parse(next_line()).unwrap_or_default(),
        })
    }

    /// Whether `entry` is a submodule that is still checked out at a commit that an earlier commit recorded.
    /// Such an entry is not a user edit, and committing it would revert the newer version. Must run at the work tree
    /// root.
    pub fn is_submodule_behind(&self, entry: &StatusEntry) -> bool {
        let submodule_path = entry.path.to_absolute(self.directory());
        if entry.status_code != " M" || !submodule_path.join(".git").exists() {
            return false;
        }
        let Some(checked_out_commit) = self.with_directory(&submodule_path).resolve_head() else { return false };
        self.has_blob_in_history(&RevisionRange::from_tip(Revision::head()), &entry.path, &checked_out_commit)
            .unwrap_or(false)
    }

    /// Returns the status entries at and below the working directory. A rename is a deletion and an addition.
    pub fn read_status(&self, untracked: UntrackedFiles) -> Result<Vec<StatusEntry>, GitError> {
        let untracked = match untracked {
            UntrackedFiles::Listed => "--untracked-files=all",
            UntrackedFiles::Ignored => "--untracked-files=no",
        };
        let output = self.run(&[
            "status",
            "--porcelain=v1",
            "-z",
            "--no-renames",
            untracked,
            "--ignore-submodules=dirty",
            "--",
            ".",
        ])?;
        let parse_record = |record: &str| {
            let parse_entry = || {
                Some(StatusEntry { status_code: record.get(..2)?.to_owned(), path: RepoPath::parse(record.get(3..)?)? })
            };
            parse_entry().ok_or_else(|| GitError::Failed {
                command: "status".into(),
                details: format!("unknown status {record:?}"),
            })
        };
        output.split_terminator('\0').map(parse_record).collect()
    }
}

impl StatusEntry {
    pub fn is_untracked(&self) -> bool {
        self.status_code == "??"
    }

    pub fn is_staged(&self) -> bool {
        !self.status_code.starts_with([' ', '?'])
    }

    pub fn is_deleted(&self) -> bool {
        // The last letter is the working tree's state, or the index's where they agree.
        self.status_code.trim_end().ends_with('D')
    }

    /// Returns text such as "src/a.rs (modified)".
    pub fn format_with_status(&self) -> String {
        let description = match self.status_code.trim() {
            "??" => "untracked",
            "UU" | "AA" | "DD" | "AU" | "UA" | "DU" | "UD" => "in conflict",
            status_code if status_code.ends_with('D') => "deleted",
            status_code if status_code.starts_with('A') => "added",
            status_code if status_code.chars().all(|letter| "MT".contains(letter)) => "modified",
            status_code => return format!("{} (unknown status {status_code})", self.path),
        };
        format!("{} ({description})", self.path)
    }
}
