//! Detects text that is not content: placeholders, template variables, filler text and "N/A".

use super::{Block, BlockKind, Document};
use crate::base::util::text::strip_prefix_ignoring_case;

const PLACEHOLDERS: [&str; 5] = ["TODO", "TBD", "TBC", "TBA", "FIXME"];
/// The keywords that remain in a scenario with no step text.
const SCENARIO_KEYWORDS: [&str; 3] = ["GIVEN", "WHEN", "THEN"];
/// A placeholder followed by more words than this counts as content.
const MAX_TODO_WORD_COUNT: usize = 6;
/// A text with one of these words and otherwise only `DEFERRAL_STOP_WORDS` is a placeholder, as in "To be filled in
/// later".
const DEFERRAL_WORDS: [&str; 12] = [
    "placeholder",
    "wip",
    "fill",
    "filled",
    "determined",
    "decided",
    "defined",
    "written",
    "soon",
    "later",
    "write",
    "xxx",
];
const DEFERRAL_STOP_WORDS: [&str; 16] = [
    "to", "be", "will", "in", "out", "this", "section", "here", "me", "it", "add", "coming", "details", "text",
    "content", "the",
];
/// The words of "None.", "N/A", "Not applicable here" and similar phrases.
const NOT_APPLICABLE_WORDS: [&str; 12] =
    ["none", "n", "a", "na", "nil", "nothing", "not", "applicable", "here", "needed", "required", "yet"];

impl Document {
    /// Whether a block is more than structure or a placeholder.
    pub fn has_content(&self, block: &Block) -> bool {
        let text = self.get_block_text(block);
        let is_blank = match block.kind {
            BlockKind::Heading | BlockKind::Label | BlockKind::TableHeader => return false,
            _ if self.is_code(block, 0) => text.split('|').all(is_placeholder),
            BlockKind::TableRow => {
                is_template_variable(text.trim_matches(['|', ' ']))
                    || text.split('|').all(|cell| is_placeholder(cell) || is_template_variable(cell))
            }
            BlockKind::Prose | BlockKind::Code => {
                is_placeholder(text)
                    || is_template_variable(text)
                    || (is_repeated_letter(text) && self.find_enclosing_checkbox(block.span().start).is_none())
            }
        };
        block.has_image || !is_blank
    }

    /// Whether a block is "None." or "N/A", and gives no reason.
    pub fn is_not_applicable_marker(&self, block: &Block) -> bool {
        let mut words = split_words(self.get_block_text(block)).peekable();
        words.peek().is_some() && words.all(|word| is_in_word_list(word, &NOT_APPLICABLE_WORDS))
    }
}

/// Whether `text` has only words such as TODO, or only punctuation. A single ✅ counts as content.
fn is_placeholder(text: &str) -> bool {
    let is_filler = |c: char| {
        c.is_whitespace() || c.is_ascii_punctuation() || matches!(c, '\u{ad}' | '\u{200b}'..='\u{206f}' | '\u{feff}')
    };
    let is_placeholder_word =
        |word: &str| is_in_word_list(word, &PLACEHOLDERS) || is_in_word_list(word, &DEFERRAL_WORDS);
    if split_words(text).next().is_none() {
        return text.chars().all(is_filler);
    }
    split_words(text).all(|word| is_in_word_list(word, &PLACEHOLDERS) || is_in_word_list(word, &SCENARIO_KEYWORDS))
        || (split_words(text).all(|word| is_placeholder_word(word) || is_in_word_list(word, &DEFERRAL_STOP_WORDS))
            && split_words(text).any(is_placeholder_word))
        || is_todo_marker(text)
        || strip_prefix_ignoring_case(text.trim_start_matches(is_filler), "lorem ipsum").is_some()
}

/// Whether `text` is a short note such as "TODO: ask Ines". Without a following separator the keyword may be a noun, as
/// in "TODO items are kept for a week".
fn is_todo_marker(text: &str) -> bool {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    PLACEHOLDERS.iter().filter_map(|word| strip_prefix_ignoring_case(text, word)).any(|rest| {
        let has_separator = rest.trim_start().starts_with([':', '—', '–', '(', ',', ']', '.'])
            || rest.starts_with(" -")
            || split_words(rest).next().is_some_and(|word| is_in_word_list(word, &DEFERRAL_WORDS));
        has_separator && split_words(rest).nth(MAX_TODO_WORD_COUNT).is_none()
    })
}

/// Whether `text` is one ASCII letter, possibly repeated: "x" or "xx". A single Chinese character is a word, so it does
/// not match.
fn is_repeated_letter(text: &str) -> bool {
    let letters = text.trim().trim_end_matches('.').as_bytes();
    letters.first().is_some_and(|first| first.is_ascii_alphabetic() && letters.iter().all(|letter| letter == first))
}

/// Whether `text` is `{{name}}`, or `<like this, or this>`, which is not a valid tag and is therefore rendered as text.
fn is_template_variable(text: &str) -> bool {
    [("<", ">"), ("{{", "}}")].iter().any(|(opening, closing)| {
        let inside =
            text.trim().trim_end_matches('.').strip_prefix(opening).and_then(|rest| rest.strip_suffix(closing));
        inside.is_some_and(|inside| !inside.contains(opening) && !inside.contains(closing))
    })
}

/// Splits `text` into words. "T.B.D." is one word.
fn split_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '.').filter(|word| word.contains(char::is_alphanumeric))
}

fn is_in_word_list(word: &str, word_list: &[&str]) -> bool {
    let list_letters = || word.bytes().filter(|&byte| byte != b'.').map(|byte| byte.to_ascii_lowercase());
    word_list.iter().any(|listed_word| listed_word.bytes().map(|byte| byte.to_ascii_lowercase()).eq(list_letters()))
}
