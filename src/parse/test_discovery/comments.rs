//! The places where an author speaks of their code: comments, docstrings, titles and labels. Other strings are data.

use std::ops::Range;

use super::lexer::MaskedSource;
use super::lines::{self, LogicalLine};
use super::{ProgrammingLanguage, TestNode};

/// The strings in an attribute with one of these in its name are labels. Those of `parametrize` are a test's input.
const LABELLING: [&str; 8] = ["req", "spec", "cover", "displayname", "description", "tag", "trait", "category"];

#[derive(Debug)]
pub struct Comment {
    pub span: Range<usize>,
    pub scope: CommentScope,
    /// It stands at the margin, outside every test and group.
    pub is_at_top_level: bool,
}

/// What a note is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum CommentScope {
    /// The whole file.
    File,
    /// The test or group at this position.
    TestNode(usize),
    /// Something that is neither, such as a helper.
    Unscoped,
}

/// In order.
pub(crate) fn find_comments(
    text: &str,
    mask: &MaskedSource,
    lines: &[LogicalLine],
    units: &[TestNode],
    language: &ProgrammingLanguage,
) -> Vec<Comment> {
    let first_code = lines.iter().find_map(|line| line.code_start).unwrap_or(text.len());
    let mut notes = Vec::new();
    for span in joined(text, &mask.comments) {
        let line = lines::find_line_index(lines, span.start);
        let is_inner = text.get(span.clone()).is_some_and(|comment| is_inner_doc(comment, language));
        let is_set_off = is_inner || is_followed_by_a_blank_line(text, span.end);
        let scope = match above(units, lines, &span, line).filter(|_| !is_inner) {
            _ if !is_inner && text.get(span.clone()).is_some_and(|comment| is_a_disabled_test(comment, language)) => {
                CommentScope::Unscoped
            }
            // At the top of a file, a blank line sets a comment off from the first test.
            _ if span.start < first_code && is_set_off => CommentScope::File,
            Some(unit) => CommentScope::TestNode(unit),
            None if span.start < first_code => CommentScope::File,
            None => within(units, lines, span.start, line, is_set_off),
        };
        let is_at_top_level = lines[line].indent == 0 && lines[line].span.start == span.start;
        notes.push(Comment { span, scope, is_at_top_level });
    }
    for (position, unit) in units.iter().enumerate() {
        let attributes = &lines[lines::find_line_index(lines, unit.span.start)].attributes;
        let labels = attributes.iter().filter(|attribute| is_a_label(&mask.bytes[(*attribute).clone()]));
        let title = unit.has_title.then_some(&unit.name_span);
        notes.extend(labels.chain(title).map(|span| Comment {
            span: span.clone(),
            scope: CommentScope::TestNode(position),
            is_at_top_level: false,
        }));
    }
    notes.sort_by_key(|note| note.span.start);
    notes
}

/// Comments that fill lines in a row, equally indented, are one note.
fn joined(text: &str, comments: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut notes: Vec<Range<usize>> = Vec::new();
    for comment in comments {
        let follows = |last: &Range<usize>| {
            let margin = text.get(last.end..comment.start).and_then(|gap| gap.strip_prefix('\n'));
            let before_last =
                margin.filter(|it| it.trim().is_empty()).and_then(|it| text.get(..last.start)?.strip_suffix(it));
            let opens_alike = text.as_bytes()[last.start] == text.as_bytes()[comment.start];
            opens_alike && before_last.is_some_and(|before| before.is_empty() || before.ends_with('\n'))
        };
        match notes.last_mut().filter(|last| follows(last)) {
            Some(last) => last.end = comment.end,
            None => notes.push(comment.clone()),
        }
    }
    notes
}

/// The unit that a comment stands above. One that is indented deeper is the last line of what came before.
fn above(units: &[TestNode], lines: &[LogicalLine], comment: &Range<usize>, line: usize) -> Option<usize> {
    let next = units.partition_point(|unit| unit.span.start < comment.end);
    let unit = units.get(next).filter(|unit| unit.preamble_start <= comment.start)?;
    (lines[line].indent <= lines[lines::find_line_index(lines, unit.span.start)].indent).then_some(next)
}

/// Anywhere in a test, a comment is about that test. In a group, it is about the group only before anything else,
/// and if it is set off from what follows.
fn within(units: &[TestNode], lines: &[LogicalLine], offset: usize, line: usize, is_set_off: bool) -> CommentScope {
    let latest = units.partition_point(|unit| unit.span.start <= offset).checked_sub(1);
    let around = std::iter::successors(latest, |&at| units[at].parent_index).find(|&at| offset < units[at].span.end);
    let opens = |group: usize| {
        let header = lines::find_line_index(lines, units[group].span.start);
        line == header
            || (is_set_off
                && lines[line].code_start.is_none()
                && lines.get(header + 1).is_some_and(|next| next.preamble_start == lines[line].preamble_start))
    };
    around.filter(|&unit| units[unit].is_test || opens(unit)).map_or(CommentScope::Unscoped, CommentScope::TestNode)
}

/// Whether some line of a comment declares a test. Its citations are then not those of the next test.
fn is_a_disabled_test(comment: &str, language: &ProgrammingLanguage) -> bool {
    let tests = &language.tests;
    let declares = |code: &str| {
        let after = |word: &str| code.strip_prefix(word);
        let name = tests.keyword.as_deref().and_then(after).and_then(|rest| rest.strip_prefix(' '));
        let marker = language.attribute.as_deref().and_then(after).unwrap_or_default();
        name.is_some_and(|name| name.starts_with(&tests.prefix) && name.contains('('))
            || tests.markers.iter().any(|it| marker.split([']', '(', ' ']).next() == Some(it))
            || tests.calls.iter().filter_map(|call| after(call)).any(|rest| rest.starts_with('('))
    };
    let marks: String = language.line_comment.iter().map(String::as_str).chain([" \t*"]).collect();
    comment.lines().any(|line| declares(line.trim_start_matches(|c| marks.contains(c))))
}

fn is_inner_doc(comment: &str, language: &ProgrammingLanguage) -> bool {
    let docstring_quotes = language.long_strings.iter().filter(|_| language.doc_strings);
    language.inner_doc.iter().chain(docstring_quotes).any(|mark| comment.starts_with(mark))
}

fn is_followed_by_a_blank_line(text: &str, end: usize) -> bool {
    text.get(end..).and_then(|rest| rest.lines().nth(1)).is_some_and(|line| line.trim().is_empty())
}

fn is_a_label(masked_attribute: &[u8]) -> bool {
    let names = String::from_utf8_lossy(masked_attribute).to_lowercase();
    !names.contains("parametri") && LABELLING.iter().any(|word| names.contains(word))
}
