//! Parses the ids in a citation's text, which may contain prose around and between the ids.

use std::ops::Range;

use super::id_prefix::get_qualified_prefix;
use super::{RequirementId, get_keywords};

const RANGE_OPERATORS: [&str; 10] = ["-", "–", "—", "~", "〜", "...", "..", "…", "to ", "through "];
const LIST_SEPARATORS: [char; 6] = [',', ';', '、', '/', '&', '・'];
const QUANTITY_UNITS: [&str; 12] =
    ["s", "ms", "sec", "seconds", "minutes", "hours", "days", "kb", "mb", "gb", "px", "percent"];

#[derive(Debug)]
pub(crate) struct IdListEntry {
    pub first: RequirementId,
    /// The end of the range. Equal to `first` for a single id.
    pub last: RequirementId,
    pub span: Range<usize>,
    /// Whether the id is an element of the list itself. In prose, a number that matches no requirement may not be an
    /// id.
    pub is_certain: bool,
}

/// Maps a prefix such as "FR" to its id kind, or to `None` if the prefix is unknown.
type PrefixResolver<'a> = &'a dyn Fn(&str) -> Option<String>;

struct IdListParser<'a> {
    text: &'a str,
    rest: &'a str,
    resolve_prefix: PrefixResolver<'a>,
    /// Whether prose has been consumed since the last separator.
    is_in_prose: bool,
    /// Whether an earlier list element contained prose. A number without a dot is then more likely a port or a status
    /// code.
    has_seen_prose: bool,
    parenthesis_depth: usize,
    /// The kind of the previous id, which a bare number inherits. `None` after an unknown prefix, as in "Property 3".
    previous_kind: Option<String>,
    ids: Vec<IdListEntry>,
}

pub(crate) fn parse_id_list(text: &str, resolve_prefix: PrefixResolver<'_>) -> Vec<IdListEntry> {
    let mut parser = IdListParser {
        text,
        rest: text,
        resolve_prefix,
        is_in_prose: false,
        has_seen_prose: false,
        parenthesis_depth: 0,
        previous_kind: Some(String::new()),
        ids: Vec::new(),
    };
    while parser.consume_id() || parser.consume_non_id_token() {}
    parser.ids
}

impl IdListParser<'_> {
    /// Consumes the id or range at the start of `rest`. Returns false if `rest` does not start with an id of any kind.
    fn consume_id(&mut self) -> bool {
        let Some((prefix, id, after_id)) = parse_prefixed_id(self.rest) else { return false };
        let kind = if prefix.is_empty() { self.previous_kind.clone() } else { (self.resolve_prefix)(prefix) };
        let is_prefix_attached =
            prefix.is_empty() || !self.rest.get(prefix.len()..).is_some_and(|gap| gap.starts_with(' '));
        // "for 1.1" is prose followed by a number; "T12" and "Property 3" are ids of an unrelated kind.
        if kind.is_none() && !is_prefix_attached && !prefix.starts_with(char::is_uppercase) {
            return false;
        }
        let (last, after_id) = parse_range_end(after_id, self.resolve_prefix).unwrap_or((id.clone(), after_id));
        let span = self.text.len() - self.rest.len()..self.text.len() - after_id.len();
        self.rest = after_id;
        if self.parenthesis_depth == 0 {
            self.previous_kind.clone_from(&kind);
        }
        let is_plain_number = prefix.is_empty() && id.segments.len() == 1;
        let is_spelled_out = prefix.len() > 3 && !is_prefix_attached && kind.is_some();
        let is_list_element = (!self.is_in_prose || is_spelled_out)
            && self.parenthesis_depth == 0
            && !is_quantity(after_id, is_plain_number);
        self.is_in_prose |= !is_list_element;
        if let Some(kind) = kind.filter(|_| is_list_element || !is_plain_number) {
            let first = RequirementId { kind, ..id };
            let is_certain = is_list_element && !(self.has_seen_prose && is_plain_number);
            self.ids.push(IdListEntry { last: last.resolve_range_end(&first), first, span, is_certain });
        }
        true
    }

    /// Consumes one word or punctuation character. Returns false at the end of the list.
    fn consume_non_id_token(&mut self) -> bool {
        let Some(first_char) = self.rest.chars().next() else { return false };
        let before = self.text.get(..self.text.len() - self.rest.len()).unwrap_or_default();
        let word = get_leading_word(self.rest);
        self.rest = self.rest.get(word.len().max(first_char.len_utf8())..).unwrap_or_default();
        match first_char {
            '(' => self.parenthesis_depth += 1,
            ')' => self.parenthesis_depth = self.parenthesis_depth.saturating_sub(1),
            _ if self.parenthesis_depth > 0 => {}
            // Another label, such as "Depends on:", begins another list.
            _ if !word.is_empty() && self.rest.starts_with(':') => return false,
            '\n' => return is_list_continued(before, self.rest, self.resolve_prefix),
            _ if LIST_SEPARATORS.contains(&first_char) => {
                self.has_seen_prose |= self.is_in_prose;
                self.is_in_prose = false;
            }
            '<' | '>' | '=' | '≤' | '≥' => self.is_in_prose = true,
            _ => self.is_in_prose |= !word.is_empty() && !get_keywords().is_conjunction(word),
        }
        true
    }
}

/// Whether a list continues across the line break between `text_before` and `text_after`.
fn is_list_continued(text_before: &str, text_after: &str, resolve_prefix: PrefixResolver<'_>) -> bool {
    let text_before = text_before.trim_end();
    text_before.is_empty()
        || text_before.ends_with(LIST_SEPARATORS)
        || get_keywords().is_conjunction(get_leading_word(text_after))
        || parse_prefixed_id(text_after)
            .is_some_and(|(prefix, ..)| prefix.is_empty() || resolve_prefix(prefix).is_some())
}

fn get_leading_word(text: &str) -> &str {
    text.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default()
}

fn parse_prefixed_id(text: &str) -> Option<(&str, RequirementId, &str)> {
    let prefix = get_qualified_prefix(text).unwrap_or_else(|| get_leading_word(text));
    let mut number = text.strip_prefix(prefix)?;
    if !prefix.is_empty() {
        number = number.strip_prefix(['-', '_', '.', ' ']).unwrap_or(number);
    }
    RequirementId::parse_prefix(number).map(|(id, after_id)| (prefix, id, after_id))
}

fn parse_range_end<'a>(text: &'a str, resolve_prefix: PrefixResolver<'_>) -> Option<(RequirementId, &'a str)> {
    let end = RANGE_OPERATORS.iter().find_map(|operator| text.trim_start().strip_prefix(operator))?;
    let (prefix, id, after_id) = parse_prefixed_id(end.trim_start())?;
    let is_id = if prefix.is_empty() {
        !is_quantity(after_id, id.segments.len() == 1)
    } else {
        resolve_prefix(prefix).is_some()
    };
    is_id.then_some((id, after_id))
}

/// Whether `after_number` marks the preceding number as a quantity: "99.9%", "200ms", "2.5 seconds", "500 users",
/// "10-day", "12/12".
fn is_quantity(after_number: &str, is_plain_number: bool) -> bool {
    let next_word = get_leading_word(after_number.strip_prefix('-').unwrap_or(after_number.trim_start_matches(' ')));
    let is_fraction = after_number.strip_prefix('/').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    after_number.starts_with(|c: char| c.is_ascii_alphabetic() || c == '%' || c == '+')
        || QUANTITY_UNITS.iter().any(|unit| next_word.eq_ignore_ascii_case(unit))
        || (is_plain_number && (is_fraction || (!next_word.is_empty() && !get_keywords().is_conjunction(next_word))))
}
