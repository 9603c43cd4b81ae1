//! Finds the edits that a changeset makes to the configuration of a test runner, and the tests that they may disable.

use std::collections::HashSet;

use crate::analysis::gate::changeset::Changeset;
use crate::analysis::traceability::TestRef;
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::parse::test_discovery::{self, decode_source, detect_language};
use crate::parse::test_results::ExecutionStatus;

/// A file stem that is too common to identify a test file.
const GENERIC_STEMS: [&str; 5] = ["test", "tests", "mod", "lib", "main"];

/// One edited configuration file. All text is in lower case.
struct ConfigEdit<'a> {
    path: &'a RepoPath,
    added_lines: Vec<String>,
    /// The words that occur only at the base or only at the head.
    changed_words: HashSet<String>,
}

pub(super) struct RunnerConfigEdits<'a>(Vec<ConfigEdit<'a>>);

impl<'a> RunnerConfigEdits<'a> {
    pub(crate) fn find(changeset: &'a Changeset) -> Self {
        let config_paths = changeset.paths.keys().filter(|path| test_discovery::is_runner_config(path));
        Self(config_paths.map(|path| ConfigEdit::read(changeset, path)).collect())
    }

    /// Returns whether an edit starts or stops naming `test` or its file, excludes its directory, changes which
    /// tests are selected, or adds a skip marker to configuration code such as `conftest.py`.
    pub(crate) fn may_disable(&self, test: &TestRef) -> bool {
        let Some(language) = detect_language(test.path.name()) else { return false };
        let file_stem = test.path.name().rsplit_once('.').map_or("", |(stem, _)| stem).to_lowercase();
        let names = [file_stem, test.name.to_lowercase()];
        let directory_name = test.path.parent().unwrap_or_default().name().to_lowercase();
        let contains_any = |line: &str, markers: &[String]| markers.iter().any(|marker| line.contains(marker));
        let is_skipped = test.execution == Some(ExecutionStatus::Skipped);
        for edit in &self.0 {
            let is_above_test = edit.path.parent().is_some_and(|directory| test.path.is_within(&directory));
            if !is_above_test || !language.runner_config.iter().any(|pattern| pattern.matches(edit.path)) {
                continue;
            }
            let may_skip = is_skipped && detect_language(edit.path.name()).is_some();
            let is_disabling = |line: &String| {
                (contains_any(line, &language.exclude_options) && list_words(line).contains(directory_name.as_str()))
                    || (!is_skipped
                        && contains_any(line, &language.select_options)
                        && (line.contains("test") || line.contains("spec")))
                    || (may_skip && contains_any(line, &language.skip_markers))
            };
            let is_name_changed =
                |name: &String| edit.changed_words.contains(name) && !GENERIC_STEMS.contains(&name.as_str());
            if names.iter().any(is_name_changed) || edit.added_lines.iter().any(is_disabling) {
                return true;
            }
        }
        false
    }
}

impl<'a> ConfigEdit<'a> {
    /// Compares `path` at the base and at the head. An absent or unreadable file is treated as empty.
    fn read(changeset: &Changeset, path: &'a RepoPath) -> Self {
        let read_text = |tree: &FileTree| {
            tree.read_bytes(path, test_discovery::MAX_SOURCE_FILE_BYTES)
                .and_then(|bytes| Ok(decode_source(&bytes)?.to_lowercase()))
                .unwrap_or_default()
        };
        let (old_text, new_text) = (read_text(&changeset.base_tree), read_text(&changeset.head_tree));
        let base_lines: HashSet<_> = old_text.lines().map(str::trim).collect();
        let added_lines = new_text.lines().map(str::trim).filter(|line| !base_lines.contains(line));
        let changed_words =
            list_words(&old_text).symmetric_difference(&list_words(&new_text)).map(|&word| word.to_owned()).collect();
        Self { path, added_lines: added_lines.map(str::to_owned).collect(), changed_words }
    }
}

/// Returns the names in `text`. A file name such as `a.test.js` is listed both whole and without its extension.
fn list_words(text: &str) -> HashSet<&str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).filter(|word| !word.is_empty());
    words.flat_map(|word| [word, word.rsplit_once('.').map_or(word, |(stem, _)| stem)]).collect()
}
