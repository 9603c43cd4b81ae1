//! A file's code with its comments and strings blotted out, so that nothing in them is taken for code.

use std::ops::Range;

use memchr::{memchr, memmem};

use super::{ProgrammingLanguage, is_identifier_byte};

/// What each byte of a comment, and of a string, becomes.
pub(crate) const COMMENT: u8 = 1;
pub(crate) const STRING: u8 = 2;
/// A slash that is not closed within this many bytes opens no regex.
const LONGEST_REGEX: usize = 256;

pub(crate) struct MaskedSource {
    /// As long as the text.
    pub bytes: Vec<u8>,
    pub comments: Vec<Range<usize>>,
    pub strings: Vec<Range<usize>>,
    /// Each opening bracket with its closing one, in the order that they open.
    brackets: Vec<(usize, Option<usize>)>,
}

impl MaskedSource {
    pub(crate) fn new(text: &str, language: &ProgrammingLanguage) -> Self {
        let source = text.as_bytes();
        let mut mask = Self { bytes: source.to_vec(), comments: Vec::new(), strings: Vec::new(), brackets: Vec::new() };
        let is_of_interest = build_token_start_table(language);
        let (mut at, mut open) = (0, Vec::new());
        while let Some(skipped) = source[at..].iter().position(|&byte| is_of_interest[usize::from(byte)]) {
            at += skipped;
            if let Some((end, kind)) = mask.scan_comment_or_string(source, at, language) {
                mask.bytes[at..end].fill(kind);
                if kind == COMMENT { &mut mask.comments } else { &mut mask.strings }.push(at..end);
                at = end;
                continue;
            }
            match source[at] {
                b'(' | b'[' => {
                    open.push(mask.brackets.len());
                    mask.brackets.push((at, None));
                }
                b')' | b']' => open.pop().into_iter().for_each(|opening: usize| mask.brackets[opening].1 = Some(at)),
                _ => {}
            }
            at += 1;
        }
        mask
    }

    /// The offset after the bracket that closes the one at `at`.
    pub(crate) fn find_bracket_end(&self, at: usize) -> Option<usize> {
        let position = self.brackets.binary_search_by_key(&at, |(opening, _)| *opening).ok()?;
        self.brackets[position].1.map(|closing| closing + 1)
    }

    pub(crate) fn find_string_at(&self, at: usize) -> Option<Range<usize>> {
        self.strings
            .binary_search_by_key(&at, |string| string.start)
            .ok()
            .map(|position| self.strings[position].clone())
    }

    /// The first offset from `at` that is neither space nor comment.
    pub(crate) fn find_next_code_offset(&self, at: usize) -> usize {
        self.skip_while(at, |byte| byte == COMMENT || byte.is_ascii_whitespace())
    }

    pub(crate) fn skip_while(&self, at: usize, is_skipped: impl Fn(u8) -> bool) -> usize {
        at + self.bytes.get(at..).unwrap_or_default().iter().take_while(|&&byte| is_skipped(byte)).count()
    }

    pub(crate) fn get_byte(&self, at: usize) -> Option<u8> {
        self.bytes.get(at).copied()
    }

    /// The end and the kind of the comment or string that opens at `at`.
    fn scan_comment_or_string(&self, source: &[u8], at: usize, language: &ProgrammingLanguage) -> Option<(usize, u8)> {
        let rest = &source[at..];
        let opens = |mark: &&String| rest.starts_with(mark.as_bytes());
        let through = |opening: &str, closing: &str| {
            let inside = &rest[opening.len()..];
            at + memmem::find(inside, closing.as_bytes()).map_or(rest.len(), |end| opening.len() + end + closing.len())
        };
        if language.line_comment.iter().any(|mark| opens(&mark)) {
            return Some((at + memchr(b'\n', rest).unwrap_or(rest.len()), COMMENT));
        }
        if let [opening, closing] = language.block_comment.as_slice()
            && opens(&opening)
        {
            return Some((through(opening, closing), COMMENT));
        }
        for quotes in &language.raw_strings {
            let ends_a_name = || {
                is_identifier_byte(rest[0]) && at > 0 && is_identifier_byte(source[at - 1]) && source[at - 1] != b'b'
            };
            if let [opening, closing] = quotes.as_slice()
                && opens(&opening)
                && !ends_a_name()
            {
                return Some((through(opening, closing), STRING));
            }
        }
        if let Some(quote) = language.long_strings.iter().find(opens) {
            let is_a_doc = language.doc_strings && self.is_docstring_start(at);
            return Some((
                at + measure_string_literal(rest, quote.as_bytes(), true).unwrap_or(rest.len()),
                if is_a_doc { COMMENT } else { STRING },
            ));
        }
        let length = match rest[0] {
            _ if language.strings.iter().any(|quote| opens(&quote)) => measure_string_literal(rest, &rest[..1], false),
            b'\'' if language.characters => measure_character_literal(rest),
            b'/' if language.regexes && self.is_operand_position(at) => {
                measure_string_literal(&rest[..rest.len().min(LONGEST_REGEX)], b"/", false)
            }
            _ => None,
        };
        length.map(|length| (at + length, STRING))
    }

    /// Whether a string at `at` begins its line, first in the file or after a colon.
    fn is_docstring_start(&self, at: usize) -> bool {
        let before = self.bytes[..at].strip_suffix(b"r").unwrap_or(&self.bytes[..at]);
        let mut earlier = before.iter().rev().skip_while(|byte| matches!(byte, b' ' | b'\t')).peekable();
        earlier.peek().is_none_or(|&&byte| byte == b'\n')
            && earlier.find(|&&byte| byte != COMMENT && !byte.is_ascii_whitespace()).is_none_or(|&byte| byte == b':')
    }

    /// Where no value came before it, a slash cannot be a division.
    fn is_operand_position(&self, at: usize) -> bool {
        self.bytes[..at].trim_ascii_end().last().is_none_or(|byte| b"(,=:[!&|?{;".contains(byte))
    }
}

/// Brackets, and the bytes that a comment or a string can begin with.
fn build_token_start_table(language: &ProgrammingLanguage) -> [bool; 256] {
    let openings = language.line_comment.iter().chain(language.block_comment.first()).chain(&language.strings);
    let openings =
        openings.chain(&language.long_strings).chain(language.raw_strings.iter().filter_map(|quotes| quotes.first()));
    let mut table = [false; 256];
    for byte in openings.filter_map(|mark| mark.bytes().next()).chain(*b"()[]'") {
        table[usize::from(byte)] = true;
    }
    table
}

/// The length of the string that `text` begins with. `None` if it is never closed, as with the apostrophe of a word.
fn measure_string_literal(text: &[u8], quote: &[u8], spans_lines: bool) -> Option<usize> {
    let mut at = quote.len();
    loop {
        at += memchr::memchr3(b'\\', b'\n', *quote.first()?, text.get(at..)?)?;
        match text[at] {
            b'\\' => at += 2,
            b'\n' if !spans_lines => return None,
            _ if text[at..].starts_with(quote) => return Some(at + quote.len()),
            _ => at += 1,
        }
    }
}

/// `'"'` is a character, and `'a` is a lifetime.
fn measure_character_literal(text: &[u8]) -> Option<usize> {
    match text {
        [_, b'\\', _, b'\'', ..] => Some(4),
        [_, _, b'\'', ..] => Some(3),
        _ => None,
    }
}
