//! Normalizes heading text for comparison.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// A heading's letters and digits in lower case, with the offsets of its optional prefix and suffixes.
#[derive(Debug, Clone, Default)]
pub(crate) struct NormalizedHeading {
    key: String,
    /// The offset in `key` at which the leading number ends.
    number_end: usize,
    /// The offset in `key` of each trailing parenthesized suffix.
    parenthesis_offsets: Vec<usize>,
}

impl NormalizedHeading {
    pub(crate) fn from_text(text: &str) -> Self {
        // NFKC normalization is slow, and dashes, quotes and arrows do not need it.
        let is_normalized =
            text.chars().all(|c| c.is_ascii() || matches!(c, '\u{2010}'..='\u{2023}' | '\u{2190}'..='\u{21ff}'));
        let text = strip_anchor(if is_normalized { text.into() } else { strip_emoji(text).nfkc().collect() });
        let mut heading = Self { key: String::with_capacity(text.len()), ..Self::default() };
        let mut parenthesis_depth = 0;
        for word in text.split_whitespace().filter(|word| !is_shortcode(word) && *word != "#") {
            let (number, rest) = word.split_at(if heading.key.is_empty() { measure_number_prefix(word) } else { 0 });
            if !number.is_empty() {
                heading.push_word(number, &mut parenthesis_depth);
                heading.number_end = heading.key.len();
            }
            heading.push_word(rest, &mut parenthesis_depth);
        }
        heading
    }

    /// Returns the match key for a section `name` that a graph requires. The number in "2. Plan" is removed, but the
    /// number in "30 day plan" is part of the name.
    pub(crate) fn compute_match_key(name: &str) -> String {
        let heading = Self::from_text(name);
        let is_numbered = name.split_whitespace().next().is_some_and(|first_word| first_word.ends_with(['.', ')']));
        if is_numbered { heading.unnumbered_key().to_owned() } else { heading.key }
    }

    pub(crate) fn matches(&self, match_key: &str) -> bool {
        let list_end_offsets = || self.parenthesis_offsets.iter().copied().chain([self.key.len()]);
        [0, self.number_end]
            .into_iter()
            .any(|start| list_end_offsets().any(|end| self.key.get(start..end) == Some(match_key)))
    }

    /// Returns `key` without its leading number, or all of `key` if it is only a number.
    pub(crate) fn unnumbered_key(&self) -> &str {
        self.key.get(self.number_end..).filter(|rest| !rest.is_empty()).unwrap_or(&self.key)
    }

    fn push_word(&mut self, word: &str, parenthesis_depth: &mut usize) {
        let mut characters = word.chars().peekable();
        while let Some(c) = characters.next() {
            let is_decimal_point = c == '.'
                && self.key.ends_with(|c: char| c.is_ascii_digit())
                && characters.peek().is_some_and(char::is_ascii_digit);
            if c == '(' {
                self.parenthesis_offsets.extend((*parenthesis_depth == 0).then_some(self.key.len()));
                *parenthesis_depth += 1;
            } else if c == ')' {
                *parenthesis_depth = parenthesis_depth.saturating_sub(1);
            } else if c.is_alphanumeric() || matches!(c, '+' | '#' | '&') || is_decimal_point {
                if c.is_ascii() {
                    self.key.push(c.to_ascii_lowercase())
                } else {
                    self.key.extend(c.to_lowercase())
                }
                if *parenthesis_depth == 0 {
                    self.parenthesis_offsets.clear();
                }
            }
        }
    }
}

/// Removes the emoji that Unicode also classifies as letters, and the marks that turn a digit into an emoji.
fn strip_emoji(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| !"ℹⓂ™🅰🅱🅾🅿\u{fe0f}\u{20e3}".contains(*c))
}

fn strip_anchor(text: Cow<'_, str>) -> Cow<'_, str> {
    let anchor_split = text.rsplit_once('{').filter(|(_, rest)| rest.trim_start().starts_with('#'));
    match anchor_split.and_then(|(before, rest)| Some([before, rest.split_once('}')?.1].join(" "))) {
        Some(stripped) => stripped.into(),
        None => text,
    }
}

/// Whether `word` is an emoji shortcode, such as `:lock:`.
fn is_shortcode(word: &str) -> bool {
    let name = word.strip_prefix(':').and_then(|rest| rest.strip_suffix(':'));
    name.is_some_and(|name| name.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b"_+-:".contains(&b)))
}

/// Returns the byte length of the number that starts `word`, such as `4.`, `4.1`, `4-1`, `4a.`, `(4)`, `A.1` or `iv.`.
/// Returns 0 for "2FA".
fn measure_number_prefix(word: &str) -> usize {
    let label = word.trim_matches(|c: char| !c.is_alphanumeric());
    let is_digits = |segment: &str| !segment.is_empty() && segment.bytes().all(|b| b.is_ascii_digit());
    let is_letter_or_roman_numeral =
        |segment: &str| segment.len() == 1 || (!segment.is_empty() && segment.bytes().all(|b| b"IVXivx".contains(&b)));
    let is_number_segment = |segment: &str| {
        is_digits(segment.strip_suffix(|c: char| c.is_ascii_lowercase()).unwrap_or(segment))
            || is_letter_or_roman_numeral(segment)
    };
    if label.split(['.', '-']).all(is_number_segment)
        && (label.contains(|c: char| c.is_ascii_digit()) || word.ends_with(['.', ')']))
    {
        return word.len();
    }
    // "4.Plan", or a number directly before a script without word spacing.
    let rest = word.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let number = word.strip_suffix(rest).unwrap_or_default();
    if number.ends_with('.') || !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '-') {
        number.len()
    } else {
        0
    }
}
