//! `open-questions`: checks that no open question or unfilled template placeholder remains.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Hook, HookDescription, HookInput, check_for_forbidden_text, truncate_findings};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::text::strip_prefix_ignoring_case;
use crate::model::spec::get_keywords;
use crate::parse::markdown::{Block, Document};

const CLARIFICATION_MARKER: &str = "NEEDS CLARIFICATION";
/// Text that follows the marker when it is an example and not a question.
const EXAMPLE_SUFFIXES: [&str; 5] = [": specific question", ": ...", ": …", " marker", " markers"];
/// The maximum length that is read of a question or a placeholder.
const MAX_BRACKETED_BYTES: usize = 2048;

/// No [NEEDS CLARIFICATION: …] marker or unfilled template placeholder may remain. A bare marker is a warning.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OpenQuestionsHook {}

impl Hook for OpenQuestionsHook {
    fn check(&self, input: &HookInput<'_>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for document in input.documents() {
            let blocks = || document.blocks().iter();
            findings.extend(truncate_findings(
                blocks().flat_map(|block| find_questions_and_placeholders(document, block)),
                document,
            ));
            findings.extend(truncate_findings(blocks().flat_map(|block| find_bare_markers(document, block)), document));
        }
        findings
    }

    fn describe(&self) -> HookDescription {
        HookDescription::from_rules([Rule::ForbiddenText])
    }
}

fn find_questions_and_placeholders<'a>(document: &'a Document, block: &'a Block) -> impl Iterator<Item = Finding> {
    let text = document.get_block_text(block);
    text.match_indices('[').filter_map(move |(bracket_offset, _)| {
        let range = match_question(text, bracket_offset).or_else(|| match_placeholder(text, bracket_offset))?;
        if is_marker_example(text, &range) {
            return None;
        }
        let help = "answer each open question and fill in each template placeholder, then remove the brackets";
        check_for_forbidden_text(document, block, range, help)
    })
}

/// Returns a warning for each marker with no question. It is not an error, because the text might only mention the
/// marker.
fn find_bare_markers<'a>(document: &'a Document, block: &'a Block) -> impl Iterator<Item = Finding> {
    let text = document.get_block_text(block);
    let searched_text = if text.contains(CLARIFICATION_MARKER) && !is_marker_discussion(text) { text } else { "" };
    searched_text.match_indices(CLARIFICATION_MARKER).filter_map(move |(start, _)| {
        let end = start + CLARIFICATION_MARKER.len();
        let (before, after) = (text.get(..start)?, text.get(end..)?);
        let range = if before.ends_with('[') && after.starts_with(']') {
            start - 1..end + 1
        } else {
            before.strip_suffix(": ")?.len()..end
        };
        Some(check_for_forbidden_text(document, block, range, "resolve what is marked as unclear")?.cap_at_warning())
    })
}

/// Returns the text between the bracket at `bracket_offset` and the next closing bracket, and whether a closing bracket
/// was found.
fn read_bracketed_text(text: &str, bracket_offset: usize) -> (&str, bool) {
    let rest = text.get(bracket_offset + 1..).unwrap_or_default();
    let (window, _) = rest.split_at(rest.floor_char_boundary(MAX_BRACKETED_BYTES));
    window.split_once(']').map_or((window, false), |(bracketed_text, _)| (bracketed_text, true))
}

fn match_question(text: &str, bracket_offset: usize) -> Option<Range<usize>> {
    let strip_marker = |marker: &String| {
        let mut words = marker.split(' ');
        let after_first = strip_prefix_ignoring_case(text.get(bracket_offset + 1..)?, words.next()?)?;
        words.try_fold(after_first, |rest, word| strip_prefix_ignoring_case(rest.strip_prefix(' ')?.trim_start(), word))
    };
    get_keywords()
        .unclear
        .iter()
        .filter_map(strip_marker)
        .find(|rest| rest.starts_with([' ', ':', '(', ',', '-', '–', '—', '?']))?;
    let (bracketed_text, is_closed) = read_bracketed_text(text, bracket_offset);
    Some(bracket_offset..bracket_offset + 1 + bracketed_text.len() + usize::from(is_closed))
}

fn match_placeholder(text: &str, bracket_offset: usize) -> Option<Range<usize>> {
    if get_keywords().standalone_placeholders.iter().any(|placeholder| placeholder == text) {
        return Some(0..text.len());
    }
    let (bracketed_text, true) = read_bracketed_text(text, bracket_offset) else { return None };
    get_keywords().placeholders.iter().find_map(|placeholder| {
        let (prefix, pattern) = placeholder.strip_suffix(']')?.split_once('[')?;
        let before_prefix = text.get(..bracket_offset)?.strip_suffix(prefix)?;
        matches_wildcard(bracketed_text, pattern)
            .then_some(before_prefix.len()..bracket_offset + bracketed_text.len() + 2)
    })
}

/// Whether `text` matches `pattern`, in which `*` matches any text.
fn matches_wildcard(text: &str, pattern: &str) -> bool {
    let Some((prefix, after_star)) = pattern.split_once('*') else { return text == pattern };
    let Some(rest) = text.strip_prefix(prefix) else { return false };
    match after_star.split_once('*') {
        Some((middle, suffix)) => rest.split_once(middle).is_some_and(|(_, rest)| rest.ends_with(suffix)),
        None => rest.ends_with(after_star),
    }
}

/// Whether the bracketed `range` of `text` documents the marker, as opposed to asking a question.
fn is_marker_example(text: &str, range: &Range<usize>) -> bool {
    let bracketed = text.get(range.clone()).unwrap_or_default().trim_end_matches(']');
    let precedes_noun = text.get(range.end..).is_some_and(|rest| rest.starts_with(" marker"));
    bracketed
        .split_once(CLARIFICATION_MARKER)
        .is_some_and(|(_, suffix)| EXAMPLE_SUFFIXES.contains(&suffix) || (precedes_noun && !suffix.contains('?')))
}

fn is_marker_discussion(text: &str) -> bool {
    let text = text.to_lowercase();
    ["marker", "resolved", "remain"].iter().any(|word| text.contains(word))
        || ["no ", "all ", "zero ", "any ", "mark "].iter().any(|word| text.starts_with(word))
}
