//! Numbered criteria that Markdown does not parse as list items: `2.WHEN`, `2．WHEN`, or `2.` and a no-break space.

use std::ops::Range;

use super::modality::has_mandatory_keyword;
use crate::base::util::text::find_line_starts;
use crate::parse::markdown::{Block, BlockKind, Document};

const MAX_DIGIT_COUNT: usize = 3;

pub(super) struct IrregularCriterion {
    pub number: u32,
    /// The number and its punctuation, as a byte range of the block's text.
    pub marker: Range<usize>,
}

/// Returns the irregular criteria in `block`. `previous_number` is the number of the requirement's last criterion, or
/// 0.
pub(super) fn find_irregular_criteria(
    document: &Document,
    block: &Block,
    mut previous_number: u32,
) -> Vec<IrregularCriterion> {
    let mut criteria = Vec::new();
    let text = document.get_text_with_newlines(block);
    for start in find_line_starts(text).filter(|_| block.kind == BlockKind::Prose) {
        let line = text.get(start..).and_then(|rest| rest.lines().next()).unwrap_or_default();
        let marked = split_marker(line).or_else(|| split_loose_marker(line, previous_number));
        let Some((number, statement)) = marked else { continue };
        let line_prefix = get_line_prefix(document, document.get_source_offset(block, start));
        let list_indent =
            block.list_number().map_or(0, |_| measure_indent(get_line_prefix(document, block.span().start)));
        let is_nested = measure_indent(line_prefix) > list_indent + 2 || line_prefix.contains(char::is_alphanumeric);
        // "2.x" is a version, "**1. Setup**" is a title, and a sentence can wrap before "404."
        let is_next_number = Some(number) == previous_number.checked_add(1);
        let is_criterion = if statement.starts_with(char::is_lowercase) {
            is_next_number && has_mandatory_keyword(statement)
        } else {
            (is_next_number && !line_prefix.ends_with(['*', '_'])) || has_mandatory_keyword(statement)
        };
        if is_criterion && !is_nested && !document.is_code(block, start) && !document.is_struck(block, start) {
            criteria.push(IrregularCriterion { number, marker: start..start + line.len() - statement.len() });
            previous_number = number;
        }
    }
    criteria
}

/// Returns the number at the start of `line` and the text after its punctuation, or `None` if `line` has no list
/// marker, as in `2.5 MB`.
fn split_marker(line: &str) -> Option<(u32, &str)> {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = line.get(..line.len() - after_digits.len()).filter(|digits| digits.len() <= MAX_DIGIT_COUNT)?;
    let statement = after_digits.strip_prefix(['.', ')', '、', '。'])?;
    let is_statement = !statement.starts_with(|c: char| c.is_ascii_digit()) && statement.contains(char::is_alphabetic);
    is_statement.then_some((digits.parse().ok()?, statement))
}

/// Parses `(2)`, `2:`, `2 ` and `1.2 `. Prose also begins with these, so the number must follow `previous_number`, and a
/// capitalized mandatory statement must follow the number.
fn split_loose_marker(line: &str, previous_number: u32) -> Option<(u32, &str)> {
    let statement = line.trim_start_matches(|c: char| c.is_ascii_digit() || "().: ".contains(c));
    let marker = line.get(..line.len() - statement.len())?;
    let number = marker.rsplit(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()?;
    let is_next_number = previous_number > 0 && Some(number) == previous_number.checked_add(1);
    (is_next_number && !statement.starts_with(char::is_lowercase) && has_mandatory_keyword(statement))
        .then_some((number, statement))
}

/// The source text between the start of the line and `offset`.
fn get_line_prefix(document: &Document, offset: usize) -> &str {
    document.source.slice(document.source.get_line_span(offset).start..offset)
}

fn measure_indent(line_prefix: &str) -> usize {
    line_prefix
        .chars()
        .map_while(|c| [(' ', 1), ('\t', 4)].into_iter().find(|pair| pair.0 == c))
        .map(|(_, width)| width)
        .sum()
}
