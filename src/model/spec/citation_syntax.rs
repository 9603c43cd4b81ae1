//! The syntaxes with which a task's text cites requirements.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;

use super::id_prefix::{IdPrefix, MAX_PREFIX_BYTES, get_qualified_prefix, is_qualified_kind};
use super::{RequirementId, TraceConfig, get_keywords};
use crate::base::util::text::{find_line_starts, strip_prefix_ignoring_case, strip_suffix_ignoring_case};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
pub(crate) enum CitationSyntax {
    /// After a label, as in "Requirements: 1.1, 2.3".
    Label,
    /// In brackets, as in "(R5, AC3)".
    Brackets,
    /// After the word "Requirement" at the start of a line or a clause, as in "Validates: Requirements 2.1".
    Phrase,
    /// In square brackets, as in "[US1]".
    Tag,
    /// An id such as "FR-001", anywhere.
    Mention,
}

/// The location of an id list in a block's text.
pub(super) enum CitationSpan {
    /// The byte range of the id list itself.
    Ids(Range<usize>),
    /// The byte range of a label. The id list follows it, up to the next label.
    Label(Range<usize>),
}

impl CitationSyntax {
    /// Returns the citations in this syntax in `text`, which is a block's text with its line endings.
    pub(super) fn find_citation_spans(
        self,
        text: &str,
        trace_config: &TraceConfig,
        kinds: &[IdPrefix<'_>],
    ) -> Vec<CitationSpan> {
        match self {
            Self::Label => {
                text.match_indices(':').filter_map(|(colon_offset, _)| match_label(text, colon_offset)).collect()
            }
            Self::Brackets => find_parenthesized_lists(text, trace_config),
            Self::Phrase => find_phrases(text),
            Self::Tag => {
                text.match_indices('[').filter_map(|(offset, _)| match_tag(text, offset + 1, trace_config)).collect()
            }
            Self::Mention => find_id_mentions(text, kinds),
        }
    }
}

fn match_label(text: &str, colon_offset: usize) -> Option<CitationSpan> {
    let before = text.get(..colon_offset)?;
    let before = before.strip_suffix(' ').unwrap_or(before);
    let mut preceding_texts =
        get_keywords().requirement_words().filter_map(|word| strip_suffix_ignoring_case(before, word));
    let preceding_text =
        preceding_texts.find(|preceding_text| !preceding_text.ends_with(|c: char| c.is_ascii_alphabetic()))?;
    Some(CitationSpan::Label(preceding_text.len()..colon_offset + 1))
}

fn find_parenthesized_lists(text: &str, trace_config: &TraceConfig) -> Vec<CitationSpan> {
    let delimiter_ends = text.match_indices(['(', ';']).map(|(offset, _)| offset + 1);
    let starts =
        delimiter_ends.map(|offset| if text.as_bytes().get(offset) == Some(&b' ') { offset + 1 } else { offset });
    find_lists_until_parenthesis(text, starts, |rest| {
        let mut prefixes = trace_config.prefixes().iter().filter(|prefix| !prefix.is_empty());
        prefixes.any(|prefix| rest.strip_prefix(prefix).is_some_and(starts_with_digit))
            || starts_with_requirement_keyword(rest)
    })
}

fn find_phrases(text: &str) -> Vec<CitationSpan> {
    let mut starts: Vec<usize> = find_line_starts(text).collect();
    for delimiter in ["(", ": ", "— "] {
        starts.extend(text.match_indices(delimiter).map(|(offset, _)| offset + delimiter.len()));
    }
    starts.sort_unstable();
    // A bare "R2" is as likely a product name, so a criterion number is also required.
    let is_abbreviated_id = |rest: &str| {
        rest.strip_prefix('R').and_then(RequirementId::parse_prefix).is_some_and(|(id, _)| id.segments.len() > 1)
    };
    find_lists_until_parenthesis(text, starts.into_iter(), |rest| {
        starts_with_citation_phrase(rest) || is_abbreviated_id(rest)
    })
}

/// Returns a span from each of `starts` that satisfies `is_list_start` to the next parenthesis. The spans do not
/// overlap.
fn find_lists_until_parenthesis(
    text: &str,
    starts: impl Iterator<Item = usize>,
    is_list_start: impl Fn(&str) -> bool,
) -> Vec<CitationSpan> {
    let (mut citation_spans, mut consumed_end) = (Vec::new(), 0);
    for start in starts {
        let rest = text.get(start..).unwrap_or_default();
        if start >= consumed_end && is_list_start(rest) {
            consumed_end = start + rest.find(['(', ')']).unwrap_or(rest.len());
            citation_spans.push(CitationSpan::Ids(start..consumed_end));
        }
    }
    citation_spans
}

/// Whether `text` starts with a phrase such as "Requirement 2.1" or "Requirement 2, 3", but not "requirement 10 of the
/// standard".
fn starts_with_citation_phrase(text: &str) -> bool {
    let mut numbers = get_keywords().requirement_words().filter_map(|word| text.strip_prefix(word)?.strip_prefix(' '));
    numbers.any(|number| {
        RequirementId::parse_prefix(number)
            .is_some_and(|(id, after)| id.segments.len() > 1 || !starts_with_prose(after))
    })
}

/// Whether `after_number` starts with a word of a sentence, as opposed to a continuation of the id list.
fn starts_with_prose(after_number: &str) -> bool {
    let word = after_number.trim_start_matches(' ').split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    !word.is_empty() && !get_keywords().is_conjunction(word) && !["to", "through"].contains(&word)
}

/// Whether `text` starts with a phrase such as "Requirement 2", in any supported language.
fn starts_with_requirement_keyword(text: &str) -> bool {
    let mut suffixes = get_keywords().requirement_words().filter_map(|word| strip_prefix_ignoring_case(text, word));
    suffixes.any(|rest| rest.strip_prefix(' ').is_some_and(starts_with_digit))
}

fn match_tag(text: &str, start: usize, trace_config: &TraceConfig) -> Option<CitationSpan> {
    let tag_content = text.get(start..)?;
    let after_prefix = tag_content.strip_prefix(trace_config.default_prefix())?;
    let digits = after_prefix.strip_prefix([' ', '-']).unwrap_or(after_prefix);
    let length = tag_content.find(['[', ']']).filter(|_| starts_with_digit(digits))?;
    tag_content.get(length..)?.starts_with(']').then_some(CitationSpan::Ids(start..start + length))
}

pub(super) fn find_id_mentions(text: &str, kinds: &[IdPrefix<'_>]) -> Vec<CitationSpan> {
    let (mut citation_spans, mut consumed_end) = (Vec::new(), 0);
    for (digit_offset, _) in text.match_indices(|c: char| c.is_ascii_digit()) {
        let (before, number) = text.split_at(digit_offset);
        if digit_offset >= consumed_end
            && let Some(preceding_text) =
                find_text_before_id(text, before, kinds).filter(|preceding_text| preceding_text.len() >= consumed_end)
            && let Some(rest) = skip_id_sequence(number)
        {
            consumed_end = text.len() - rest.len();
            citation_spans.push(CitationSpan::Ids(preceding_text.len()..consumed_end));
        }
    }
    citation_spans
}

/// Returns the text before an id, given the prefix `before` of `text` that ends at the id's number. Returns `None` if
/// none of `kinds` precedes the number.
fn find_text_before_id<'a>(text: &str, before: &'a str, kinds: &[IdPrefix<'_>]) -> Option<&'a str> {
    let is_in_prefix = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'-';
    let start = before.len() - before.bytes().rev().take(MAX_PREFIX_BYTES).take_while(is_in_prefix).count();
    match get_qualified_prefix(text.get(start..)?).filter(|prefix| is_qualified_kind(prefix, kinds)) {
        Some(prefix) => before.get(..start).filter(|_| start + prefix.len() + 1 == before.len()),
        None => kinds.iter().find_map(|kind| strip_kind_suffix(before, kind)),
    }
}

/// Returns `text` without the trailing letters of `kind`, or `None` if `text` does not end with them as a whole word.
fn strip_kind_suffix<'a>(text: &'a str, kind: &IdPrefix<'_>) -> Option<&'a str> {
    let letters = text.strip_suffix('-').or((!kind.requires_hyphen).then_some(text))?;
    letters.strip_suffix(kind.letters).filter(|preceding_text| !preceding_text.ends_with(is_word_char))
}

/// Returns the text after a number and any ids joined to it: `001`, `001/002`, `001–FR-004`. Returns `None` if `text`
/// does not start with a number.
fn skip_id_sequence(text: &str) -> Option<&str> {
    let mut rest = skip_number(text)?;
    while let Some(after) = skip_id_separator(rest).and_then(skip_number) {
        rest = after;
    }
    Some(rest)
}

fn skip_id_separator(text: &str) -> Option<&str> {
    if let Some(rest) = [" – ", " through "].iter().find_map(|separator| text.strip_prefix(separator)) {
        return skip_kind_prefix(rest);
    }
    let rest = ["...", "..", "…", ".", "/", "–", "-"].iter().find_map(|separator| text.strip_prefix(separator))?;
    skip_kind_prefix(rest).or(Some(rest))
}

fn skip_kind_prefix(text: &str) -> Option<&str> {
    if let Some(prefix) = get_qualified_prefix(text) {
        return text.get(prefix.len() + 1..);
    }
    text.strip_prefix(|c: char| c.is_ascii_uppercase())?
        .trim_start_matches(|c: char| c.is_ascii_uppercase())
        .strip_prefix('-')
}

fn skip_number(text: &str) -> Option<&str> {
    let after_digits =
        text.strip_prefix(|c: char| c.is_ascii_digit())?.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = after_digits.strip_prefix(|c: char| c.is_ascii_lowercase()).unwrap_or(after_digits);
    (!rest.starts_with(is_word_char)).then_some(rest)
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}
