//! Expands the `--test-results` patterns, and loads the files that they match.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{ResultsFile, TestCase, TestResults, junit};
use crate::base::diagnostic::{Error, Result};
use crate::base::util::glob::Glob;
use crate::base::util::path::RepoPath;
use crate::base::util::text::join_truncated;

const MISSING_RESULTS_HELP: &str =
    "run the tests first, so that they write JUnit XML there; as with `pytest --junitxml=FILE`";

impl TestResults {
    /// Expands each of `patterns` in the first of `base_directories` where it matches, and fails if it matches in none.
    /// The last directory must be the repository root. Returns `None` if `patterns` is empty.
    pub fn load(patterns: &[String], base_directories: &[&Path]) -> Result<Option<Self>> {
        let mut paths = Vec::new();
        for pattern in patterns {
            let matched_paths = base_directories
                .iter()
                .map(|base_directory| expand_glob(pattern, base_directory))
                .find(|matched_paths| !matched_paths.as_ref().is_ok_and(Vec::is_empty));
            paths.extend(
                matched_paths.unwrap_or_else(|| {
                    Err(Error::new(format!("no test results at {pattern}"), MISSING_RESULTS_HELP))
                })?,
            );
        }
        paths.sort();
        paths.dedup();
        let (mut cases, mut results_files) = (Vec::new(), Vec::new());
        for (run_index, path) in paths.into_iter().enumerate() {
            let (modified_at, created_at) = read_results_file(&path, run_index, &mut cases).map_err(|cause| {
                Error::new(
                    format!("the test results in {} could not be read: {cause}", path.display()),
                    MISSING_RESULTS_HELP,
                )
            })?;
            let canonical_path = dunce::canonicalize(&path).ok();
            let repo_path = base_directories
                .last()
                .zip(canonical_path)
                .and_then(|(root, path)| RepoPath::from_absolute(root, &path));
            results_files.push(ResultsFile { path, repo_path, modified_at, created_at });
        }
        if cases.is_empty() && !results_files.is_empty() {
            let paths = results_files.iter().map(|file| file.path.display());
            let message = format!("there is no test in {}", join_truncated(paths, 5));
            return Err(Error::new(message, "check that the test run found its tests"));
        }
        Ok((!results_files.is_empty()).then_some(Self { files: results_files, cases }))
    }
}

/// Appends the cases in the file at `path` to `cases`, and returns the file's modification and creation times.
fn read_results_file(
    path: &Path,
    run_index: usize,
    cases: &mut Vec<TestCase>,
) -> Result<(SystemTime, SystemTime), String> {
    let file = File::open(path).map_err(|error| error.to_string())?;
    junit::read_test_cases(&file, run_index, cases)?;
    let times = file
        .metadata()
        .and_then(|metadata| Ok((metadata.modified()?, metadata.created().unwrap_or(SystemTime::UNIX_EPOCH))));
    times.map_err(|error| error.to_string())
}

/// Returns the files that match `pattern` in `base_directory`. Files that git ignores are included, since results files
/// usually are ignored.
fn expand_glob(pattern: &str, base_directory: &Path) -> Result<Vec<PathBuf>> {
    if base_directory.join(pattern).is_file() {
        return Ok(vec![base_directory.join(pattern)]);
    }
    let Some(wildcard_offset) = pattern.find(['*', '?', '[', '{']) else { return Ok(Vec::new()) };
    let (literal_prefix, glob_suffix) = pattern.split_at(
        pattern.get(..wildcard_offset).and_then(|prefix| prefix.rfind('/')).map_or(0, |slash_offset| slash_offset + 1),
    );
    let glob: Glob = glob_suffix.parse().map_err(|error| Error::new(error, "correct --test-results"))?;
    let start_directory = base_directory.join(literal_prefix);
    let max_depth = if glob_suffix.contains("**") { usize::MAX } else { glob_suffix.split('/').count() };
    let walker = walkdir::WalkDir::new(&start_directory).max_depth(max_depth).into_iter().filter_entry(|entry| {
        entry.depth() == 0 || ![".git", "node_modules"].iter().any(|name| entry.file_name() == *name)
    });
    let mut paths = Vec::new();
    for entry in walker {
        let entry = match entry {
            Ok(entry) => entry,
            Err(_) if !start_directory.exists() => break,
            Err(error) => {
                return Err(Error::new(
                    format!("{pattern} could not be searched: {error}"),
                    "name a readable directory",
                ));
            }
        };
        let relative_path = entry
            .path()
            .strip_prefix(&start_directory)
            .unwrap_or(entry.path())
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/");
        // A dangling symbolic link is kept, so that it is reported as unreadable.
        if glob.matches(&relative_path) && (entry.path().is_file() || !entry.path().exists()) {
            paths.push(entry.into_path());
        }
    }
    Ok(paths)
}
