//! `ticked-paths-exist`: checks that the files created by completed tasks exist.

use std::cell::LazyCell;
use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Hook, HookDescription, HookInput, truncate_findings};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::text::truncate_for_message;
use crate::base::yaml::NonEmpty;
use crate::model::spec::{Task, Tasks};
use crate::parse::markdown::{Block, BlockKind, Document};

const CREATION_VERBS: [&str; 4] = ["create", "created", "scaffold", "generate"];
/// Verbs that create a file only when the path is their direct object: "Add `a/b.rs`", but not "Add a field to
/// `a/b.rs`".
const DIRECT_OBJECT_VERBS: [&str; 7] = ["add", "added", "write", "implement", "build", "author", "new"];
const FILLER_WORDS: [&str; 7] = ["a", "an", "the", "new", "file", "empty", "module"];
const LOCATION_WORDS: [&str; 4] = ["in", "at", "as", "file"];
const REMOVAL_VERBS: [&str; 7] = ["delete", "remove", "rename", "move", "replace", "merge", "split"];
/// Directories with contents that a release or a build deletes.
const TRANSIENT_DIRECTORIES: [&str; 6] = [".changeset", "dist", "build", "target", "tmp", "coverage"];

/// Each file that a checked task claims to create must exist in the repository. Findings are warnings.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CompletedTaskPathsHook {
    /// Additional leading verbs that mark a task as creating a file, besides "create" and its synonyms.
    verbs: Option<NonEmpty<String>>,
}

/// A word without its enclosing punctuation, and its byte offset in the text of its block.
struct Word<'a> {
    text: &'a str,
    offset: usize,
    ends_clause: bool,
    /// Whether the word directly follows a colon, or is alone in parentheses.
    is_delimited: bool,
}

impl Hook for CompletedTaskPathsHook {
    fn check(&self, input: &HookInput<'_>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for document in input.documents() {
            let removed_paths = LazyCell::new(|| collect_removed_paths(document));
            let missing_path_findings = list_completed_task_blocks(document).filter_map(|block| {
                let words = split_words(document.get_block_text(block));
                let (path, alternatives) = self.find_created_path(&words)?;
                let exists_or_was_removed = |word: &Word<'_>| {
                    input.may_have_file(&document.restore_original_text(block, word.offset, word.text))
                        || removed_paths.contains(word.text)
                };
                (!std::iter::once(path).chain(alternatives).any(exists_or_was_removed))
                    .then(|| create_missing_path_finding(document, block, path))
            });
            findings.extend(truncate_findings(missing_path_findings, document));
        }
        findings
    }

    fn describe(&self) -> HookDescription {
        HookDescription::from_rules([Rule::TickedPathMissing])
    }
}

impl CompletedTaskPathsHook {
    /// Returns the path that the task `words` claims to create, and the alternative paths that follow an "or". `None`
    /// if the task creates no file.
    fn find_created_path<'a>(
        &self,
        words: &'a [Word<'a>],
    ) -> Option<(&'a Word<'a>, impl Iterator<Item = &'a Word<'a>>)> {
        let (verb, rest) = skip_task_labels(words).split_first()?;
        let is_creation_verb =
            verb.matches_any(&CREATION_VERBS) || verb.matches_any(NonEmpty::slice_or_empty(&self.verbs));
        let (preceding_words, from_path) = rest.split_at(rest.iter().position(Word::is_path)?);
        let (path, following_words) = from_path.split_first()?;
        let is_direct_object = preceding_words.iter().all(|word| word.matches_any(&FILLER_WORDS));
        let is_labeled_path = path.is_delimited && preceding_words.len() <= 3;
        let is_destination = (is_labeled_path
            || preceding_words.last().is_some_and(|word| word.matches_any(&LOCATION_WORDS)))
            && !preceding_words.iter().any(|word| word.ends_clause);
        let alternatives =
            following_words.iter().skip_while(|word| !word.matches_any(&["or"])).filter(|word| word.is_path()).take(4);
        ((is_creation_verb && is_destination)
            || (is_direct_object && (is_creation_verb || verb.matches_any(&DIRECT_OBJECT_VERBS))))
        .then_some((path, alternatives))
    }
}

impl Word<'_> {
    fn matches_any(&self, words: &[impl AsRef<str>]) -> bool {
        words.iter().any(|word| self.text.eq_ignore_ascii_case(word.as_ref()))
    }

    /// Whether the word is a relative path with a directory and an extension. Excludes URLs, patterns, and pairs such
    /// as `Next.js/Nuxt.js`.
    fn is_path(&self) -> bool {
        let Some((directory, file_name)) = self.text.rsplit_once('/') else { return false };
        let is_extension = |text: &str| {
            text.starts_with(|c: char| c.is_ascii_lowercase()) && text.chars().all(|c| c.is_ascii_alphanumeric())
        };
        let top_directory = directory.split('/').next().unwrap_or_default();
        let has_placeholder = ["...", "…", "XXX", "xxx", "NNN", "YYYY", "timestamp"]
            .iter()
            .any(|placeholder| self.text.contains(placeholder));
        file_name
            .rsplit_once('.')
            .is_some_and(|(stem, extension)| !stem.is_empty() && !stem.starts_with('.') && is_extension(extension))
            && !top_directory.is_empty()
            && !TRANSIENT_DIRECTORIES.contains(&top_directory)
            && !top_directory.trim_start_matches('.').contains(['.', '@'])
            && !self.text.contains(|c: char| "*?<>{}$~:|\\,=%".contains(c))
            && !has_placeholder
            && !["Next.js", "Node.js", "Vue.js", "Nuxt.js", "Express.js"].contains(&file_name)
    }
}

fn split_words(text: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let mut token_start = 0;
    for token in text.split(' ') {
        let offset = token_start + token.len() - token.trim_start_matches(['(', '"', '\'', '*']).len();
        let end = token_start + token.trim_end_matches([')', '"', '\'', ',', '.', ':', ';']).len();
        let follows_colon = text.get(..token_start).is_some_and(|prefix| prefix.ends_with(": "));
        let is_delimited = follows_colon || (token.starts_with('(') && token.contains(')'));
        let ends_clause = token.ends_with(['.', ';']) || token == "—";
        if let Some(text) = text.get(offset..end).filter(|word| !word.is_empty()) {
            words.push(Word { text, offset, is_delimited, ends_clause });
        }
        token_start += token.len() + 1;
    }
    words
}

/// Returns the `words` that follow a task's number and tags, such as `T012 [P] [US1]`.
fn skip_task_labels<'a>(words: &'a [Word<'a>]) -> &'a [Word<'a>] {
    let is_label = |word: &&Word<'_>| word.text.len() == 1 || word.text.contains(|c: char| !c.is_alphabetic());
    words.get(words.iter().take_while(is_label).count()..).unwrap_or_default()
}

/// Returns the prose blocks of each checked task, including its nested notes.
fn list_completed_task_blocks(document: &Document) -> impl Iterator<Item = &Block> {
    let tasks = Tasks::from_document(document);
    let is_completed = move |block: &Block| tasks.find_enclosing(block.span().start).is_some_and(Task::is_done);
    document.blocks().iter().filter(move |block| block.kind == BlockKind::Prose && is_completed(block))
}

/// Returns the paths that completed tasks delete, rename or replace.
fn collect_removed_paths(document: &Document) -> HashSet<&str> {
    let word_lists = list_completed_task_blocks(document).map(|block| split_words(document.get_block_text(block)));
    let removal_tasks = word_lists.filter(|words| {
        // "Remove an import from a/b.rs" does not delete the file.
        let is_partial = skip_task_labels(words)
            .iter()
            .take_while(|word| !word.is_path())
            .any(|word| word.matches_any(&["from", "in"]));
        skip_task_labels(words).first().is_some_and(|verb| verb.matches_any(&REMOVAL_VERBS)) && !is_partial
    });
    removal_tasks.flatten().filter(Word::is_path).map(|word| word.text).collect()
}

fn create_missing_path_finding(document: &Document, block: &Block, path: &Word<'_>) -> Finding {
    let start = document.get_source_offset(block, path.offset);
    let message =
        format!("checked task creates a file that is not in the repository: {}", truncate_for_message(path.text));
    document
        .source
        .create_finding_at(Rule::TickedPathMissing, start..start + path.text.len(), message)
        .help("do the work or clear the checkbox; if the file was renamed, correct the task")
        .with_subject(path.text)
}
