//! Matches a result to tests that have string titles, as in Jest, Vitest and Mocha.

use std::collections::HashMap;

use super::candidate::{CandidateTest, MatchPrecision, count_common_suffix};
use super::{TestCase, TestId, TestOutcome};
use crate::base::util::text::collapse_whitespace;
use crate::parse::test_discovery::{JunitNaming, SourceFile, TITLE_WILDCARD};

pub(super) struct TitleMatcher<'a> {
    files: &'a [&'a SourceFile],
    /// Keyed by file name and title. Each test is also indexed under an empty file name, for results that name no file.
    exact_titles: HashMap<(&'a str, String), Vec<TestId>>,
    /// Titles that are generated at run time, keyed by file name and by first word if that word is literal.
    title_patterns: HashMap<(&'a str, String), Vec<(String, TestId)>>,
}

impl<'a> TitleMatcher<'a> {
    pub(crate) fn new(files: &'a [&'a SourceFile]) -> Self {
        let mut matcher = Self { files, exact_titles: HashMap::new(), title_patterns: HashMap::new() };
        for (file_index, file) in
            files.iter().enumerate().filter(|(_, file)| file.language.junit_naming == JunitNaming::Title)
        {
            for test_index in (0..file.test_nodes.len()).filter(|&test_index| file.test_nodes[test_index].is_test) {
                let title = normalize_title(&file.get_name_path(test_index).join(" "));
                for file_name in [file.path.name(), ""] {
                    if title.contains(TITLE_WILDCARD) {
                        let word = Some(get_first_word(&title))
                            .filter(|word| !word.contains(TITLE_WILDCARD))
                            .unwrap_or_default();
                        matcher
                            .title_patterns
                            .entry((file_name, word.to_owned()))
                            .or_default()
                            .push((title.clone(), (file_index, test_index)));
                    } else {
                        matcher
                            .exact_titles
                            .entry((file_name, title.clone()))
                            .or_default()
                            .push((file_index, test_index));
                    }
                }
            }
        }
        matcher
    }

    pub(crate) fn find_candidates(&self, case: &TestCase) -> Vec<CandidateTest> {
        if self.exact_titles.is_empty() && self.title_patterns.is_empty() {
            return Vec::new();
        }
        let source_segments: Vec<_> =
            case.source_path.iter().flat_map(|path| path.split('/')).filter(|segment| *segment != ".").collect();
        let file_name = source_segments.last().copied().unwrap_or_default();
        // Some configurations put the group titles in the class name, and only the test's own title in the name.
        let case_title = normalize_title(&case.name);
        let mut titles = vec![normalize_title(&format!("{} {}", case.class_name, case.name))];
        if !source_segments.is_empty() && !case.suite_title.is_empty() && case.class_name != case.name {
            // `node:test` and bun nest a `<testsuite>` for each group.
            titles.push(normalize_title(&format!("{} {}", case.suite_title, case.name)));
        }
        let has_class = source_segments.is_empty() && !case_title.contains(&normalize_title(&case.class_name));
        if !has_class {
            titles.push(case_title.clone());
        }
        let to_candidate = |test: TestId, precision| {
            Some(CandidateTest {
                test,
                location_score: score_location(self.files[test.0], &source_segments)?,
                precision,
            })
        };
        // The first title that matches is the most qualified, so a top-level test does not take a nested test's result.
        for title in &titles {
            let tests = self.exact_titles.get(&(file_name, title.clone())).into_iter().flatten();
            let candidates: Vec<_> = tests.filter_map(|&test| to_candidate(test, MatchPrecision::Exact)).collect();
            if !candidates.is_empty() {
                return candidates;
            }
        }
        let mut matching_patterns = Vec::new();
        for title in &titles {
            let patterns = [get_first_word(title), ""]
                .into_iter()
                .filter_map(|word| self.title_patterns.get(&(file_name, word.to_owned())));
            // Without a file name, a pattern that has no literal text would match any result.
            let is_specific = |pattern: &str| !file_name.is_empty() || pattern.contains(char::is_alphanumeric);
            matching_patterns.extend(
                patterns.flatten().filter(|(pattern, _)| is_specific(pattern) && matches_title_pattern(pattern, title)),
            );
        }
        // A pass is attributed to the longest matching pattern, and a failure to every matching pattern.
        let max_pattern_length = matching_patterns.iter().map(|(pattern, _)| pattern.len()).max();
        let mut tests: Vec<_> = matching_patterns
            .into_iter()
            .filter(|(pattern, _)| case.outcome == TestOutcome::Failed || Some(pattern.len()) == max_pattern_length)
            .map(|(_, test)| *test)
            .collect();
        tests.sort_unstable();
        tests.dedup();
        if tests.is_empty() && (!file_name.is_empty() || case.outcome == TestOutcome::Failed) {
            let tests = self.find_helper_tests(file_name, &case_title).into_iter();
            return tests.filter_map(|test| to_candidate(test, MatchPrecision::Approximate)).collect();
        }
        tests.into_iter().filter_map(|test| to_candidate(test, self.get_pattern_precision(test))).collect()
    }

    /// A title with no literal word fits any result in its group, including a failure of a hook.
    fn get_pattern_precision(&self, (file_index, test_index): TestId) -> MatchPrecision {
        let has_literal_word = self.files[file_index].test_nodes[test_index].name.contains(char::is_alphanumeric);
        if has_literal_word { MatchPrecision::Parameterized } else { MatchPrecision::Approximate }
    }

    /// Returns the top-level tests in `file_name` with a title that is a suffix of `title`. A test that a helper
    /// function declares runs under the titles of the groups that call the helper.
    fn find_helper_tests(&self, file_name: &str, title: &str) -> Vec<TestId> {
        const MAX_WORD_COUNT: usize = 64;
        let mut suffixes =
            title.match_indices(' ').take(MAX_WORD_COUNT).filter_map(|(space_offset, _)| title.get(space_offset + 1..));
        let tests = suffixes.find_map(|suffix| self.exact_titles.get(&(file_name, suffix.to_owned())));
        tests
            .into_iter()
            .flatten()
            .copied()
            .filter(|&(file_index, test_index)| self.files[file_index].test_nodes[test_index].parent_index.is_none())
            .collect()
    }
}

/// Returns the number of trailing segments that the path of `file` shares with `source_segments`, or `None` unless one
/// is a suffix of the other. The path in a result is either relative to its package or absolute.
fn score_location(file: &SourceFile, source_segments: &[&str]) -> Option<usize> {
    let path: Vec<_> = file.path.segments().collect();
    let common_length = count_common_suffix(&path, source_segments);
    (common_length == source_segments.len() || common_length == path.len()).then_some(common_length)
}

/// Collapses whitespace and removes arrows, since runners join nested titles with either a space or an arrow.
fn normalize_title(title: &str) -> String {
    collapse_whitespace(title).replace(" > ", " ").replace(" › ", " ")
}

fn get_first_word(title: &str) -> &str {
    title.split(' ').next().unwrap_or_default()
}

fn matches_title_pattern(pattern: &str, title: &str) -> bool {
    let mut literals = pattern.split(TITLE_WILDCARD);
    let middle = title
        .strip_prefix(literals.next().unwrap_or_default())
        .and_then(|rest| rest.strip_suffix(literals.next_back()?));
    middle.is_some_and(|middle| literals.try_fold(middle, |rest, literal| Some(rest.split_once(literal)?.1)).is_some())
}
