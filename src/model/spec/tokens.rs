//! Splits a text into words and punctuation marks.

use std::ops::Range;

use crate::parse::markdown::is_unspaced_script;

pub(crate) fn split_tokens(text: &str) -> Vec<&str> {
    find_token_spans(text).into_iter().filter_map(|span| text.get(span)).collect()
}

/// Returns the byte range of each token in `text`. `FR-001`, `2.1` and `src/a.rs` are one token each, as is each
/// character of a script without word spacing.
pub(crate) fn find_token_spans(text: &str) -> Vec<Range<usize>> {
    let is_word_char = |c: char| c.is_alphanumeric() && !is_unspaced_script(c);
    let mut spans = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first_char) = rest.chars().next() {
        let start = text.len() - rest.len();
        rest = rest.get(first_char.len_utf8()..).unwrap_or_default();
        if is_word_char(first_char) {
            rest = rest.trim_start_matches(is_word_char);
            while let Some(after_joiner) =
                rest.strip_prefix(['-', '.', '_', '/', '\'', '’']).filter(|after| after.starts_with(is_word_char))
            {
                rest = after_joiner.trim_start_matches(is_word_char);
            }
        }
        spans.push(start..text.len() - rest.len());
        rest = rest.trim_start();
    }
    spans
}
