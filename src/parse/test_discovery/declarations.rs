//! Tests and groups that are declared: by a keyword and a name, or by an attribute.

use std::ops::Range;

use super::language::DeclarationSyntax;
use super::lexer::MaskedSource;
use super::lines::{self, LogicalLine};
use super::{ProgrammingLanguage, TestNode, is_identifier_byte};

/// Such as `public static final` before `class`.
const MOST_MODIFIERS: usize = 4;
/// Each block is walked for its end, so this bounds how often a line is.
const DEEPEST_INDENT: usize = 128;

pub(crate) fn find_test_declarations(
    text: &str,
    mask: &MaskedSource,
    lines: &[LogicalLine],
    language: &ProgrammingLanguage,
) -> Vec<TestNode> {
    let mut units = Vec::new();
    for (position, line) in lines.iter().enumerate().filter(|(_, line)| line.indent <= DEEPEST_INDENT) {
        // A pytest fixture may be called `test_client`.
        let is_a_fixture = |attribute: &Range<usize>| {
            mask.bytes[attribute.clone()]
                .split(|&byte| byte == b'(')
                .next()
                .is_some_and(|name| name.ends_with(b"fixture"))
        };
        let Some(code) = line.code_start.filter(|_| !line.attributes.iter().any(is_a_fixture)) else { continue };
        let group = find_name_after_keyword(mask, code, &language.groups).map(|name| (name, false));
        let test = || {
            find_name_after_keyword(mask, code, &language.tests)
                .or_else(|| find_name_after_marker(mask, line, code, &language.tests))
        };
        if let Some((name_span, is_test)) = group.or_else(|| test().map(|name| (name, true))) {
            units.push(TestNode {
                name: text.get(name_span.clone()).unwrap_or_default().to_owned(),
                is_test,
                parent_index: None,
                span: code..lines::find_block_end(mask, lines, position),
                preamble_start: line.preamble_start,
                name_span,
                has_title: false,
                is_pending: false,
            });
        }
    }
    units
}

pub(crate) fn find_namespace(text: &str, lines: &[LogicalLine], language: &ProgrammingLanguage) -> String {
    let Some(keyword) = &language.namespace else { return String::new() };
    let declared =
        |line: &LogicalLine| text.get(line.code_start?..line.span.end)?.strip_prefix(keyword)?.strip_prefix(' ');
    let name = lines.iter().find_map(declared).unwrap_or_default();
    name.split([';', '{', '/']).next().unwrap_or_default().trim().to_owned()
}

/// The name in `async def test_x` or `pub(crate) mod tests`.
fn find_name_after_keyword(mask: &MaskedSource, mut at: usize, declared: &DeclarationSyntax) -> Option<Range<usize>> {
    let keyword = declared.keyword.as_deref()?.as_bytes();
    for _ in 0..=MOST_MODIFIERS {
        let end = mask.skip_while(at, is_identifier_byte);
        let is_the_keyword = &mask.bytes[at..end] == keyword;
        let after = if is_the_keyword { end } else { mask.find_bracket_end(end).unwrap_or(end) };
        if end == at || mask.get_byte(after) != Some(b' ') {
            return None;
        }
        at = mask.skip_while(after, |byte| byte == b' ');
        if is_the_keyword {
            let name = at..mask.skip_while(at, is_identifier_byte);
            return (!name.is_empty() && mask.bytes[name.clone()].starts_with(declared.prefix.as_bytes()))
                .then_some(name);
        }
    }
    None
}

/// The name before the first bracket of a line that a marker such as `#[tokio::test]` leads up to.
fn find_name_after_marker(
    mask: &MaskedSource,
    line: &LogicalLine,
    code: usize,
    declared: &DeclarationSyntax,
) -> Option<Range<usize>> {
    let is_a_marker = |attribute: &Range<usize>| {
        // The `test` of `#[cfg(test)]` is an argument, and no marker.
        let names = mask.bytes[attribute.clone()].split(|&byte| byte == b'(').next().unwrap_or_default();
        names
            .split(|&byte| !is_identifier_byte(byte))
            .any(|name| declared.markers.iter().any(|marker| marker.as_bytes() == name))
    };
    line.attributes.iter().find(|attribute| is_a_marker(attribute))?;
    let signature = &mask.bytes[code..line.span.end];
    let before = signature[..memchr::memchr(b'(', signature)?].trim_ascii_end();
    let length = before.iter().rev().take_while(|&&byte| is_identifier_byte(byte)).count();
    (length > 0).then(|| code + before.len() - length..code + before.len())
}
