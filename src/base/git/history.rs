//! Queries on a range of commits.

use std::collections::BTreeSet;

use super::merge::DISABLE_LOG_MERGE_DRIVER;
use super::{Branch, Git, GitError, ObjectId};
use crate::base::util::path::RepoPath;

const LOG_FILE_NAMES_ARGUMENTS: [&str; 6] =
    ["log", "--format=", "--name-only", "--no-renames", "--no-show-signature", "-z"];
const LOG_MERGE_PATCHES_ARGUMENTS: [&str; 5] = ["log", "--merges", "--format=", "--no-show-signature", "--no-color"];

/// A commit name that git cannot parse as an option.
#[derive(Debug, Clone)]
pub struct Revision(pub(super) String);

/// The commits reachable from a tip, with optional exclusions and a path filter.
#[derive(Debug, Clone)]
pub struct RevisionRange {
    tip: Revision,
    excluded: Vec<Revision>,
    cherry_pick_upstream: Option<Revision>,
    path_filter: PathFilter,
}

/// A pathspec. Paths are relative to the directory that git runs in.
#[derive(Debug, Clone, Default)]
pub enum PathFilter {
    #[default]
    Any,
    /// Every path in the repository except these.
    Except(Vec<RepoPath>),
    Within {
        directory: RepoPath,
        except: Vec<RepoPath>,
    },
}

impl Revision {
    pub fn head() -> Self {
        Self("HEAD".to_owned())
    }

    pub fn from_first_parent(commit: &ObjectId) -> Self {
        Self(format!("{commit}^"))
    }
}

impl From<&ObjectId> for Revision {
    fn from(commit: &ObjectId) -> Self {
        Self(commit.to_string())
    }
}

impl From<&Branch> for Revision {
    fn from(branch: &Branch) -> Self {
        Self(branch.to_ref_name())
    }
}

impl From<&Self> for Revision {
    fn from(revision: &Self) -> Self {
        revision.clone()
    }
}

impl RevisionRange {
    pub fn from_tip(tip: impl Into<Revision>) -> Self {
        Self { tip: tip.into(), excluded: Vec::new(), cherry_pick_upstream: None, path_filter: PathFilter::Any }
    }

    /// Excludes the commits reachable from any of `revisions`.
    pub fn excluding(mut self, revisions: impl IntoIterator<Item = impl Into<Revision>>) -> Self {
        self.excluded.extend(revisions.into_iter().map(Into::into));
        self
    }

    /// Excludes the commits that `upstream` contains, or contains a rebased or cherry-picked copy of.
    pub fn excluding_cherry_picks(self, upstream: impl Into<Revision>) -> Self {
        Self { cherry_pick_upstream: Some(upstream.into()), ..self }
    }

    pub fn with_path_filter(self, path_filter: PathFilter) -> Self {
        Self { path_filter, ..self }
    }

    fn to_arguments(&self) -> Vec<String> {
        let Revision(tip) = &self.tip;
        let mut arguments = match &self.cherry_pick_upstream {
            Some(Revision(revision)) => {
                vec!["--cherry-pick".into(), "--right-only".into(), format!("{revision}...{tip}")]
            }
            None => vec![tip.clone()],
        };
        arguments.extend(["--full-history".into(), "--not".into()]);
        arguments.extend(self.excluded.iter().map(|Revision(revision)| revision.clone()));
        arguments.push("--".into());
        let (pathspec, except) = match &self.path_filter {
            PathFilter::Any => return arguments,
            PathFilter::Except(except) => (":/".to_owned(), except),
            PathFilter::Within { directory, except } => (format!(":(literal){directory}"), except),
        };
        arguments.push(pathspec);
        arguments.extend(except.iter().map(|path| format!(":(exclude,literal){path}")));
        arguments
    }
}

impl Git {
    /// Returns the non-merge commits in `range`, oldest first.
    pub fn list_commits(&self, range: &RevisionRange) -> Result<Vec<ObjectId>, GitError> {
        let output = self.run_on_range(&["rev-list", "--reverse", "--topo-order", "--no-merges"], range)?;
        Ok(output.lines().filter_map(ObjectId::parse).collect())
    }

    /// Returns the latest `max_count` commits in `range`, newest first.
    pub fn list_latest_commits(&self, range: &RevisionRange, max_count: usize) -> Result<Vec<ObjectId>, GitError> {
        let output = self.run_on_range(&["rev-list", &format!("--max-count={max_count}")], range)?;
        Ok(output.lines().filter_map(ObjectId::parse).collect())
    }

    /// Whether `commit` is in the history of `tip`.
    pub fn has_ancestor(&self, tip: &ObjectId, commit: &ObjectId) -> Result<bool, GitError> {
        Ok(tip == commit || self.run_predicate(&["merge-base", "--is-ancestor", commit.as_str(), tip.as_str()])?.0)
    }

    /// Returns the newest common ancestor of `first` and `second`, or `None` if there is none.
    pub fn find_merge_base(&self, first: impl Into<Revision>, second: impl Into<Revision>) -> Option<ObjectId> {
        self.run_for_object_id(&["merge-base", &first.into().0, &second.into().0]).ok()
    }

    /// Returns the merge base of `HEAD` and the user-supplied revision `base`, or `None` if there is none.
    /// If `is_merging`, `MERGE_HEAD` counts too, because its commits are in the working tree but not yet in `HEAD`.
    pub fn find_fork_point(&self, base: &str, is_merging: bool) -> Option<ObjectId> {
        let mut arguments = vec!["merge-base", "--end-of-options", base, "HEAD"];
        arguments.extend(is_merging.then_some("MERGE_HEAD"));
        self.run_for_object_id(&arguments).ok()
    }

    /// Returns each path, relative to the work tree root, that a non-merge commit in `range` modifies.
    pub fn list_modified_files(&self, range: &RevisionRange) -> Result<BTreeSet<RepoPath>, GitError> {
        self.run_log_for_paths("--no-merges", range)
    }

    /// Returns each path, relative to the work tree root, that a commit in `range` modifies or that a merge in it
    /// introduces.
    pub fn list_modified_or_merged_files(&self, range: &RevisionRange) -> Result<BTreeSet<RepoPath>, GitError> {
        self.run_log_for_paths("-m", range)
    }

    pub fn list_files_modified_by_commit(&self, commit: &ObjectId) -> Result<BTreeSet<RepoPath>, GitError> {
        self.run_log_for_paths("-1", &RevisionRange::from_tip(commit))
    }

    /// Whether a commit in `range` added or removed the object `blob_id` at `path`.
    pub fn has_blob_in_history(
        &self,
        range: &RevisionRange,
        path: &RepoPath,
        blob_id: &ObjectId,
    ) -> Result<bool, GitError> {
        let arguments = ["log", "-1", "--format=%H", "--no-show-signature", &format!("--find-object={blob_id}")];
        let path_range =
            range.clone().with_path_filter(PathFilter::Within { directory: path.clone(), except: Vec::new() });
        Ok(!self.run_on_range(&arguments, &path_range)?.is_empty())
    }

    /// Whether a merge in `range` has a resolved conflict, or any other edit that neither parent has.
    pub fn has_edits_in_merges(&self, range: &RevisionRange) -> Result<bool, GitError> {
        Ok(self.run_on_range(&[&LOG_MERGE_PATCHES_ARGUMENTS[..], &["--cc"]].concat(), range)?.contains("@@@"))
    }

    /// Whether a merge in `range` edits a file that had no conflict. True for any merge if git is too old for
    /// `--remerge-diff`.
    pub fn has_unconflicted_edits_in_merges(&self, range: &RevisionRange) -> Result<bool, GitError> {
        if self.run_on_range(&["rev-list", "--merges"], &range.clone().with_path_filter(PathFilter::Any))?.is_empty() {
            return Ok(false);
        }
        let arguments =
            [&["-c", DISABLE_LOG_MERGE_DRIVER], &LOG_MERGE_PATCHES_ARGUMENTS[..], &["--remerge-diff"]].concat();
        let Ok(patch) = self.run_on_range(&arguments, range) else { return Ok(true) };
        Ok(format!("\n{patch}").split("\ndiff").skip(1).any(|file_diff| !file_diff.contains("\nremerge CONFLICT")))
    }

    fn run_log_for_paths(&self, option: &str, range: &RevisionRange) -> Result<BTreeSet<RepoPath>, GitError> {
        let output = self.run_on_range(&[&LOG_FILE_NAMES_ARGUMENTS[..], &[option]].concat(), range)?;
        Ok(output.split_terminator('\0').filter_map(RepoPath::parse).collect())
    }

    fn run_on_range(&self, command: &[&str], range: &RevisionRange) -> Result<String, GitError> {
        let range_arguments = range.to_arguments();
        self.run(&command.iter().copied().chain(range_arguments.iter().map(String::as_str)).collect::<Vec<_>>())
    }
}
