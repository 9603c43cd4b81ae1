//! Detects results files that are older than an edit to the code or the tests.
//!
//! A newer modification time alone is not an edit, because a checkout also sets it. A file counts as edited after a
//! run if its modification time is later, and it is uncommitted, was committed after the run, or differs from the
//! commit that was checked out when the results file arrived.

use std::path::Path;
use std::time::{Duration, SystemTime};

use super::TestResults;
use crate::base::diagnostic::Result;
use crate::base::git::{Checkout, Git, Revision, UntrackedFiles};
use crate::base::util::path::{RepoPath, is_first_party_directory, is_markdown};
use crate::parse::test_discovery::{is_runner_config, is_source_file, list_source_files};

/// Test runners write HTML reports with scripts into these directories.
const REPORT_DIRECTORIES: [&str; 5] = ["coverage", "htmlcov", "playwright-report", "test-results", "allure-report"];
/// Installing dependencies can rewrite these files.
const LOCK_FILE_SUFFIXES: [&str; 4] = [".lock", "-lock.json", "-lock.yaml", "go.sum"];

pub(crate) struct StaleRun {
    /// The index of the results file in `TestResults::files`.
    pub run_index: usize,
    /// A file that was edited after the results file was written.
    pub edited_path: RepoPath,
}

struct SourceEdit {
    path: RepoPath,
    /// The latest time at which the edit can have been made.
    edited_at: SystemTime,
}

struct EditFinder<'a> {
    results: &'a TestResults,
    root: &'a Path,
    is_spec_file: &'a dyn Fn(&RepoPath) -> bool,
    /// The modification time of the oldest results file.
    run_time: SystemTime,
}

/// Returns the stale files of `results`. `is_spec_file` selects the paths below `root` that no test depends on.
pub(crate) fn find_stale_runs(
    results: &TestResults,
    root: &Path,
    is_spec_file: &dyn Fn(&RepoPath) -> bool,
) -> Result<Vec<StaleRun>> {
    let Some(run_time) = results.files.iter().map(|file| file.modified_at).min() else { return Ok(Vec::new()) };
    let finder = EditFinder { results, root, is_spec_file, run_time };
    let edits = match Checkout::discover(root) {
        Some(checkout) => finder.list_git_edits(&checkout.prefix)?,
        None => list_source_files(root).into_iter().filter_map(|path| finder.find_edit(path, true)).collect(),
    };
    let Some(latest_edit) = edits.iter().max_by_key(|edit| (edit.edited_at, &edit.path)) else { return Ok(Vec::new()) };
    let stale_files = results.files.iter().enumerate().filter(|(_, file)| file.modified_at < latest_edit.edited_at);
    Ok(stale_files.map(|(run_index, _)| StaleRun { run_index, edited_path: latest_edit.path.clone() }).collect())
}

impl EditFinder<'_> {
    /// `prefix` is the path of `root` in its checkout.
    fn list_git_edits(&self, prefix: &RepoPath) -> Result<Vec<SourceEdit>> {
        let (git, run_time) = (Git::new(self.root), self.run_time);
        // A downloaded results file keeps its modification time, but is created after the checkout.
        let arrival_time = self.results.files.iter().map(|file| file.created_at.max(file.modified_at)).min();
        let (uncommitted_files, (committed_files, earlier_head)) = rayon::join(
            || git.read_status(UntrackedFiles::Listed),
            || (git.list_files_committed_since(run_time), arrival_time.and_then(|time| git.find_head_at(time))),
        );
        let find_edit = |work_tree_path: &RepoPath, is_new| {
            self.find_edit(RepoPath::root().join(work_tree_path.strip_prefix(prefix)?), is_new)
        };
        let mut edits = Vec::new();
        for file in uncommitted_files? {
            edits.extend(find_edit(&file.path, file.is_untracked() || file.status_code.starts_with('A')));
        }
        for file in committed_files? {
            let Some(mut edit) = find_edit(&file.path, file.is_added) else { continue };
            // A modification time after the commit is that of a checkout. Commit times are rounded down to seconds.
            if edit.edited_at >= file.committed_at + Duration::from_secs(1) {
                edit.edited_at = file.committed_at;
            }
            edits.push(edit);
        }
        if let Some(earlier_head) = earlier_head {
            for (path, _) in git.list_changed_paths(&earlier_head, Revision::head())? {
                edits.extend(find_edit(&path, true));
            }
        }
        Ok(edits)
    }

    /// Returns `None` if no test depends on `path`, or the time of the edit is unknown.
    fn find_edit(&self, path: RepoPath, is_new: bool) -> Option<SourceEdit> {
        let is_relevant = if is_new {
            // A test run creates reports and logs, and an installation creates dependencies.
            (is_source_file(path.as_str()) || is_runner_config(&path))
                && path.segments().all(|name| is_first_party_directory(name) && !REPORT_DIRECTORIES.contains(&name))
        } else {
            path.segments().all(|name| !name.starts_with('.'))
                && (is_source_file(path.as_str()) || self.may_affect_test_results(&path))
        };
        let edited_at = is_relevant.then(|| self.read_edit_time(&path.to_absolute(self.root)))??;
        Some(SourceEdit { path, edited_at })
    }

    fn may_affect_test_results(&self, path: &RepoPath) -> bool {
        !is_markdown(path.name())
            && !(self.is_spec_file)(path)
            && !LOCK_FILE_SUFFIXES.iter().any(|suffix| path.name().ends_with(suffix))
            && !self.results.files.iter().any(|file| file.repo_path.as_ref() == Some(path))
    }

    /// A deleted file has the modification time of its nearest existing directory, unless a file that was created there
    /// after the run accounts for that time.
    fn read_edit_time(&self, path: &Path) -> Option<SystemTime> {
        let (existing_path, metadata) =
            path.ancestors().find_map(|path| Some((path, path.symlink_metadata().ok()?)))?;
        let modified_at = metadata.modified().ok()?;
        if existing_path != path && modified_at > self.run_time {
            let entries = existing_path.read_dir().ok()?.flatten();
            let mut creation_times = entries.filter_map(|entry| entry.metadata().ok()?.created().ok());
            if creation_times.any(|created_at| created_at > self.run_time && created_at <= modified_at) {
                return None;
            }
        }
        Some(modified_at)
    }
}
