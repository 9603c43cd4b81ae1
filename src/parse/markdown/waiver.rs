//! A task that is struck out with a reason: `- [ ] ~~Send a fax~~ (no fax line)`.

use super::{Document, ListEntry};
use crate::base::util::text::strip_prefix_ignoring_case;

/// The separators allowed between a task and its reason. Any other text after a strikethrough is the task's new
/// wording.
const REASON_SEPARATORS: [&str; 6] = ["—", "–", "--", "- ", ":", "because "];
/// Words that do not count as a reason.
const NON_REASON_WORDS: [&str; 8] = ["todo", "tbd", "reason", "why", "req", "requirement", "requirements", "optional"];

impl Document {
    /// Returns the waiver reason of `entry`, or `None` if it is checked or not waived.
    pub fn find_waiver_reason(&self, entry: &ListEntry) -> Option<&str> {
        if entry.is_checked { None } else { self.find_strikethrough_reason(entry) }
    }

    /// Returns the reason that follows the struck-through text of `entry`, or `None` if either is missing.
    pub fn find_strikethrough_reason(&self, entry: &ListEntry) -> Option<&str> {
        let block = self.get_entry_block(entry)?;
        let text = self.get_text_with_newlines(block);
        let struck_range = self.find_first_struck_range(block)?;
        // The task number and labels such as `[P]` may precede the strikethrough.
        let is_label = |word: &str| {
            word.starts_with('[')
                || word == "*"
                || (word.contains(|c: char| c.is_ascii_digit()) && !word.contains(char::is_lowercase))
        };
        if !text.get(..struck_range.start)?.split_whitespace().all(is_label) {
            return None;
        }
        parse_reason(text.get(struck_range.end..)?.trim_start())
            .filter(|reason| reason.split_whitespace().any(is_reason_word))
    }
}

fn parse_reason(trailing_text: &str) -> Option<&str> {
    let first_line = trailing_text.lines().next()?;
    let Some(inside) = trailing_text.strip_prefix(['(', '[']) else {
        return REASON_SEPARATORS
            .iter()
            .find_map(|separator| strip_prefix_ignoring_case(first_line, separator))
            .map(str::trim_start);
    };
    let mut bracket_depth = 1;
    let (reason, rest) = inside.split_once(|c: char| {
        bracket_depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        bracket_depth == 0
    })?;
    let has_more_text = rest.lines().next().is_some_and(|line| line.contains(char::is_alphanumeric));
    (!has_more_text).then_some(reason)
}

/// An id such as `FR-002` is a citation, not a reason.
fn is_reason_word(word: &str) -> bool {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let is_id = word.is_ascii() && word.contains(|c: char| c.is_ascii_digit());
    word.chars().count() > 1 && !is_id && !NON_REASON_WORDS.contains(&word.as_str())
}
