//! A file's lines, each with its indentation and what it begins with.

use std::ops::Range;

use super::lexer::{COMMENT, MaskedSource, STRING};
use super::{ProgrammingLanguage, is_identifier_byte};

/// A line that is not blank. A comment or a string of several lines counts as one, and so does an attribute.
pub(crate) struct LogicalLine {
    /// From its first character that is no space.
    pub span: Range<usize>,
    pub indent: usize,
    /// Where its code begins, after any comment and attribute. `None` if it has no more than those.
    pub code_start: Option<usize>,
    /// For a line of code: where the comments and attributes that lead up to it begin.
    pub preamble_start: usize,
    /// Where those attributes are.
    pub attributes: Vec<Range<usize>>,
}

pub(crate) fn split_logical_lines(text: &str, mask: &MaskedSource, language: &ProgrammingLanguage) -> Vec<LogicalLine> {
    let (mut lines, mut at) = (Vec::new(), 0);
    let (mut lead, mut attributes) = (None, Vec::new());
    while at < text.len() {
        let start = mask.skip_while(at, |byte| matches!(byte, b' ' | b'\t' | b'\r'));
        let mut code = start;
        loop {
            code = mask.skip_while(code, |byte| matches!(byte, COMMENT | b' ' | b'\t' | b'\r'));
            let Some(end) = after_attribute(mask, code, language) else { break };
            attributes.push(code..end);
            code = end;
        }
        let end = code + memchr::memchr(b'\n', &mask.bytes[code..]).unwrap_or(text.len() - code);
        if start < end {
            let mut line = LogicalLine {
                span: start..end,
                indent: start - at,
                code_start: None,
                preamble_start: *lead.get_or_insert(start),
                attributes: Vec::new(),
            };
            if code < end {
                (line.code_start, line.attributes, lead) = (Some(code), std::mem::take(&mut attributes), None);
            }
            lines.push(line);
        }
        at = end + 1;
    }
    lines
}

/// The position of the line that holds `offset`.
pub(crate) fn find_line_index(lines: &[LogicalLine], offset: usize) -> usize {
    lines.partition_point(|line| line.span.start <= offset).saturating_sub(1)
}

/// Where the block ends that opens on line `first`: it has all that is indented deeper, and the brackets around that.
///
/// Indentation is the one thing that every formatter keeps, and a bracket that is misread cannot upset it.
pub(crate) fn find_block_end(mask: &MaskedSource, lines: &[LogicalLine], first: usize) -> usize {
    let (indent, mut end) = (lines[first].indent, lines[first].span.end);
    for line in &lines[first + 1..] {
        let opening = mask.get_byte(line.span.start);
        let is_a_bracket = line.indent == indent && matches!(opening, Some(b'{' | b'}' | b')' | b']'));
        if line.indent > indent || is_a_bracket {
            end = line.span.end;
        } else if !matches!(opening, Some(COMMENT | STRING)) {
            break;
        }
    }
    end
}

/// `#[…]`, `[…]`, or `@name` with or without arguments.
fn after_attribute(mask: &MaskedSource, at: usize, language: &ProgrammingLanguage) -> Option<usize> {
    let opening = language.attribute.as_deref().filter(|it| mask.bytes[at..].starts_with(it.as_bytes()))?;
    if opening.ends_with('[') {
        return mask.find_bracket_end(at + opening.len() - 1);
    }
    let after_name = mask.skip_while(at + opening.len(), |byte| is_identifier_byte(byte) || byte == b'.');
    Some(mask.find_bracket_end(after_name).unwrap_or(after_name))
}
