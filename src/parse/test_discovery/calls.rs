//! Tests and groups that a call makes, with a title: `it("renews", …)`.

use std::ops::Range;

use super::lexer::{COMMENT, MaskedSource};
use super::lines::{self, LogicalLine};
use super::{JunitNaming, ProgrammingLanguage, TITLE_WILDCARD, TestNode, is_identifier_byte};

/// After these, the first call takes a table or a condition, and the second has the title.
const WITH_A_TABLE: [&[u8]; 3] = [b"each", b"for", b"prop"];
const WITH_A_CONDITION: [&[u8]; 3] = [b"skipIf", b"runIf", b"if"];
/// What else may follow `test.` where a test is meant. `test.step` and `test.use` are none.
const MODIFIERS: [&[u8]; 7] = [b"only", b"skip", b"concurrent", b"sequential", b"serial", b"parallel", b"shuffle"];
const PENDING: [&[u8]; 4] = [b"todo", b"fails", b"failing", b"fixme"];

/// The options and calls inside a test with which `node:test`, Vitest and Playwright report a failure as a pass.
const EXPECTED_FAILURE_MARKERS: [&[u8]; 4] = [b"expectFailure:", b"fails: true", b"fails:true", b"test.fail("];

/// A call, read as far as the brackets that hold its title.
struct TestCall {
    is_test: bool,
    has_table: bool,
    is_pending: bool,
    arguments: Range<usize>,
}

pub(crate) fn find_test_calls(
    text: &str,
    mask: &MaskedSource,
    lines: &[LogicalLine],
    language: &ProgrammingLanguage,
) -> Vec<TestNode> {
    let mut units = Vec::new();
    let words = language
        .tests
        .calls
        .iter()
        .map(|word| (word, true))
        .chain(language.groups.calls.iter().map(|word| (word, false)));
    for (word, is_test) in words {
        for start in memchr::memmem::find_iter(&mask.bytes, word) {
            let is_a_part =
                start > 0 && (is_identifier_byte(mask.bytes[start - 1]) || b".$".contains(&mask.bytes[start - 1]));
            let Some(call) = parse_test_call(mask, start + word.len(), is_test, language).filter(|_| !is_a_part) else {
                continue;
            };
            let Some((name, name_span)) = parse_test_title(text, mask, &call) else { continue };
            // Where the test around a subtest has a name of its own, that name represents the subtests with computed titles.
            if language.junit_naming == JunitNaming::Title || !name.contains(TITLE_WILDCARD) {
                let line = &lines[lines::find_line_index(lines, start)];
                let lead = if line.code_start == Some(start) { line.preamble_start } else { start };
                // A comment at the end of its last line is about it too.
                let end = mask.skip_while(call.arguments.end, |byte| matches!(byte, b';' | b' ' | COMMENT));
                units.push(TestNode {
                    name,
                    is_test: call.is_test,
                    parent_index: None,
                    span: start..end,
                    preamble_start: lead,
                    name_span,
                    has_title: true,
                    is_pending: call.is_pending || (call.is_test && expects_failure(mask, &call)),
                });
            }
        }
    }
    units
}

fn expects_failure(mask: &MaskedSource, call: &TestCall) -> bool {
    let arguments = &mask.bytes[call.arguments.clone()];
    EXPECTED_FAILURE_MARKERS.iter().any(|marker| memchr::memmem::find(arguments, marker).is_some())
}

/// From just after its first word.
fn parse_test_call(
    mask: &MaskedSource,
    mut at: usize,
    mut is_test: bool,
    language: &ProgrammingLanguage,
) -> Option<TestCall> {
    let (mut has_table, mut is_pending) = (false, false);
    while mask.get_byte(at) == Some(b'.') {
        let end = mask.skip_while(at + 1, is_identifier_byte);
        let word = &mask.bytes[at + 1..end];
        at = end;
        if WITH_A_TABLE.contains(&word) || WITH_A_CONDITION.contains(&word) {
            has_table |= WITH_A_TABLE.contains(&word);
            let table = if mask.get_byte(at) == Some(b'<') { skip_type_arguments(mask, at) } else { at };
            at = mask.find_bracket_end(table).or_else(|| Some(mask.find_string_at(table)?.end))?;
        } else if language.groups.calls.iter().any(|group| group.as_bytes() == word) {
            is_test = false;
        } else if PENDING.contains(&word) {
            is_pending = true;
        } else if !MODIFIERS.contains(&word) {
            return None;
        }
    }
    let end = mask.find_bracket_end(at).filter(|_| mask.get_byte(at) == Some(b'('))?;
    Some(TestCall { is_test, has_table, is_pending, arguments: at + 1..end })
}

/// Past the `<Row>` of `it.each<Row>(rows)`.
fn skip_type_arguments(mask: &MaskedSource, at: usize) -> usize {
    const LONGEST: usize = 512;
    let near = &mask.bytes[at..mask.bytes.len().min(at + LONGEST)];
    memchr::memmem::find(near, b">(").map_or(at, |end| at + end + 1)
}

/// With [`TITLE_WILDCARD`] for what is filled in when it runs. `None` for a call that has no second argument.
fn parse_test_title(text: &str, mask: &MaskedSource, call: &TestCall) -> Option<(String, Range<usize>)> {
    let start = mask.find_next_code_offset(call.arguments.start);
    let Some(literal) = mask.find_string_at(start) else {
        let end = mask.skip_while(start, |byte| is_identifier_byte(byte) || byte == b'.');
        return (end > start && mask.get_byte(end) == Some(b',')).then(|| (TITLE_WILDCARD.to_string(), start..start));
    };
    let inside = literal.start + 1..literal.end - 1;
    let mut title = unescape_title(text.get(inside.clone())?, text.as_bytes()[start] == b'`', call.has_table);
    if mask.get_byte(mask.find_next_code_offset(literal.end)) == Some(b'+') {
        title.push(TITLE_WILDCARD);
    }
    Some((title, inside))
}

fn unescape_title(mut written: &str, is_template: bool, has_table: bool) -> String {
    let mut title = String::new();
    while let Some(first) = written.chars().next() {
        let rest = written.get(first.len_utf8()..).unwrap_or_default();
        let is_in_a_key = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
        let (shown, after) = match (first, rest.chars().next()) {
            ('\\', Some(escaped)) => {
                (if "nt".contains(escaped) { ' ' } else { escaped }, rest.get(escaped.len_utf8()..))
            }
            ('$', Some('{')) if is_template => (TITLE_WILDCARD, rest.split_once('}').map(|(_, after)| after)),
            ('$', Some(next)) if has_table && is_in_a_key(next) => {
                (TITLE_WILDCARD, Some(rest.trim_start_matches(is_in_a_key)))
            }
            ('%', Some('%')) if has_table => ('%', rest.get(1..)),
            ('%', Some(next)) if has_table && "sdifjoOpc#$".contains(next) => (TITLE_WILDCARD, rest.get(1..)),
            _ => (first, Some(rest)),
        };
        title.push(shown);
        written = after.unwrap_or_default();
    }
    title
}
