//! Finds when commits added and changed files.

use std::time::{Duration, SystemTime};

use super::{Git, GitError, ObjectId};
use crate::base::util::path::RepoPath;

pub struct CommittedFileChange {
    /// The path relative to the work tree root.
    pub path: RepoPath,
    pub is_added: bool,
    /// The committer date, which git rounds down to whole seconds.
    pub committed_at: SystemTime,
}

impl Git {
    /// Returns the parent of the latest first-parent commit of `tip` that added `path`, following renames.
    /// Returns `None` if that commit has no parent.
    pub fn find_commit_before_addition(&self, tip: &ObjectId, path: &RepoPath) -> Result<Option<ObjectId>, GitError> {
        let (mut tip, mut path) = (tip.clone(), path.clone());
        loop {
            let options =
                ["-1", "--first-parent", "-m", "--no-renames", "--no-follow", "--diff-filter=A", "--name-only"];
            let arguments = [&["log", "--no-show-signature", "--format=%H %P"], &options[..], &[tip.as_str()]].concat();
            let output = self.run_on_paths(&arguments, std::slice::from_ref(&path))?;
            let mut ids = output.lines().next().unwrap_or_default().split(' ').filter_map(ObjectId::parse);
            let (Some(commit), Some(parent)) = (ids.next(), ids.next()) else { return Ok(None) };
            let options = ["diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", "--relative"];
            let renames = self.run(&[&options[..], &[parent.as_str(), commit.as_str()]].concat())?;
            let fields: Vec<_> = renames.split_terminator('\0').collect();
            let rename = fields.as_chunks().0.iter().find(|[_, _, new_path]| *new_path == path.as_str());
            match rename.and_then(|[_, old_path, _]| RepoPath::parse(old_path)) {
                Some(old_path) => (tip, path) = (parent, old_path),
                None => return Ok(Some(parent)),
            }
        }
    }

    /// Returns the files below the working directory that `from` has and `to` lacks, relative to that directory.
    pub fn list_deleted_files(&self, from: &ObjectId, to: &ObjectId) -> Result<Vec<RepoPath>, GitError> {
        let options = ["diff-tree", "-r", "-z", "--no-renames", "--diff-filter=D", "--name-only", "--relative"];
        self.run_for_paths(&[&options[..], &[from.as_str(), to.as_str()]].concat())
    }

    /// Returns the commit that was checked out at `time`, or the oldest in the reflog if that begins later.
    /// Returns `None` if there is no reflog.
    pub fn find_head_at(&self, time: SystemTime) -> Option<ObjectId> {
        self.resolve_commit(&format!("HEAD@{{@{} +0000}}", to_unix_seconds(time)))
    }

    /// Returns each file that a first-parent commit of `HEAD` changed in or after the second of `since`.
    pub fn list_files_committed_since(&self, since: SystemTime) -> Result<Vec<CommittedFileChange>, GitError> {
        let max_age = format!("--max-age={}", to_unix_seconds(since));
        let arguments = [
            "log",
            "--first-parent",
            "-m",
            "--root",
            "--name-status",
            "--no-renames",
            "--no-relative",
            "--no-show-signature",
            "--format=%ct",
            "-z",
            &max_age,
            // A branch with no commit yet has no HEAD.
            "--ignore-missing",
            "HEAD",
            "--",
        ];
        let output = self.run(&arguments)?;
        let (mut files, mut committed_at) = (Vec::new(), since);
        let mut fields = output.split_terminator('\0');
        while let Some(field) = fields.next() {
            if let Ok(seconds) = field.trim().parse::<u32>() {
                committed_at = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.into());
                continue;
            }
            let path = fields.next().and_then(RepoPath::parse);
            let path = path.ok_or_else(|| GitError::from_output(&arguments, &format!("unknown output {field:?}")))?;
            files.push(CommittedFileChange { path, is_added: field.trim() == "A", committed_at });
        }
        Ok(files)
    }
}

fn to_unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
}
