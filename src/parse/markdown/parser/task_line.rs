//! Parses the prefix of a task line: a bullet or a number, then a checkbox.

use std::ops::Range;

use crate::base::util::unicode;

const BULLETS: &str = "-*+•◦▪▫‣⁃·∙●○■◆◇►▶▸➤–—・･";
/// Status words that authors write inside a checkbox.
const STATUS_WORDS: [&str; 14] = [
    "xx",
    "ok",
    "wip",
    "todo",
    "to do",
    "doing",
    "in progress",
    "partial",
    "pending",
    "blocked",
    "deferred",
    "skip",
    "skipped",
    "done",
];
const MAX_CHECKBOX_CONTENT_LENGTH: usize = 12;
/// A checkbox must be within this many bytes of the start of its line.
const MAX_TASK_PREFIX_BYTES: usize = 256;

/// The text between the brackets of a checkbox.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CheckboxContent {
    Blank,
    Checked,
    /// A symbol, as in `[-]`, `[~]` or `[]`. The task is open, because ignoring it would count it as done.
    Symbol,
    /// A letter or status word, as in `[b]` or `[wip]`. Only its siblings distinguish it from a label such as `[P]`.
    Word,
}

/// A checkbox and the bullet that precedes it on its line. All offsets are into the source.
#[derive(Debug)]
pub(crate) struct TaskPrefix {
    /// The bullet or list number, with the spaces around it. Empty if there is none.
    pub bullet_span: Range<usize>,
    /// The checkbox, including its brackets.
    pub checkbox_span: Range<usize>,
    pub content: CheckboxContent,
    /// The first non-space character after the checkbox.
    pub next_character: Option<char>,
}

impl TaskPrefix {
    /// Parses the ASCII checkbox at `offset`, where the text of a Markdown list item starts. Returns `None` if there is
    /// none.
    pub(crate) fn parse_in_list_item(source: &str, offset: usize, is_link: bool) -> Option<Self> {
        let (before, item) = source.split_at_checked(offset)?;
        let rest = item.strip_prefix('[').filter(|_| !before.ends_with('\\'))?;
        let (close_index, _) = rest.char_indices().take(5).find(|&(_, c)| c == ']')?;
        let (inside, after) = rest.split_at(close_index);
        let content = match inside.trim_matches([' ', '\t', '\u{a0}']) {
            _ if matches!(inside, "x" | "X") => CheckboxContent::Checked,
            "x" | "X" | "o" | "O" => CheckboxContent::Symbol,
            other if other.contains(|c: char| c.is_alphanumeric() || "\n[".contains(c)) => return None,
            _ => CheckboxContent::Symbol,
        };
        // A link with blank text renders nothing, so `[ ](optional)` is a checkbox.
        let is_real_link = is_link && !after.starts_with("] ") && inside != " ";
        (!is_real_link).then_some(Self {
            bullet_span: offset..offset,
            checkbox_span: offset..offset + close_index + 2,
            content,
            next_character: None,
        })
    }

    /// Parses a checkbox of any syntax on the line that starts at `offset`, after any bullet or task number. Returns
    /// `None` if there is none.
    pub(crate) fn parse_lenient(source: &str, offset: usize) -> Option<Self> {
        let rest = source.get(offset..)?;
        let line = rest.get(..rest.floor_char_boundary(MAX_TASK_PREFIX_BYTES))?;
        let get_offset = |tail: &str| offset + line.len() - tail.len();

        let after_bullet = skip_bullets(line);
        let after_number = skip_task_number(after_bullet).or_else(|| strip_emoji_before_checkbox(after_bullet));
        let checkbox_text = after_number.unwrap_or(after_bullet).trim_start_matches(['*', '_']);
        let (content, after_checkbox) = parse_checkbox(checkbox_text)?;
        // In "T001 [P]" the brackets are a label, not a checkbox.
        if after_number.is_some() && !matches!(content, CheckboxContent::Blank | CheckboxContent::Checked) {
            return None;
        }
        Some(Self {
            bullet_span: offset..get_offset(after_bullet),
            checkbox_span: get_offset(checkbox_text)..get_offset(after_checkbox),
            content,
            next_character: skip_spaces(after_checkbox).chars().next().filter(|&c| c != '\n'),
        })
    }
}

/// Whether the source line `line` has a bullet, an unchecked checkbox and text.
pub(crate) fn is_unchecked_task_line(line: &str) -> bool {
    TaskPrefix::parse_lenient(line, 0).is_some_and(|task| {
        !task.bullet_span.is_empty() && task.content != CheckboxContent::Checked && task.next_character.is_some()
    })
}

/// Whether the list item at the start of `line` may be a numbered task. A heuristic that needs no rendering.
pub(crate) fn may_be_numbered(line: &str) -> bool {
    let first_character = line.chars().take(16).find(|c| c.is_alphanumeric());
    first_character.is_some_and(|c| c.is_numeric() || c == 'T')
}

fn skip_spaces(text: &str) -> &str {
    text.trim_start_matches(unicode::is_space)
}

/// Returns `text` after its first character, or `None` if the normalized form of that character is not in `expected`.
fn skip_expected_character<'a>(text: &'a str, expected: &str) -> Option<&'a str> {
    text.strip_prefix(|c| unicode::normalize_character(c).is_some_and(|c| expected.contains(c)))
}

/// Skips `-`, `•`, `3.` and `a)`, and the spaces around them.
fn skip_bullets(line: &str) -> &str {
    let mut rest = skip_spaces(line);
    loop {
        let after_digits = rest.trim_start_matches(char::is_numeric);
        let after_label = if after_digits.len() < rest.len() {
            Some(after_digits)
        } else {
            rest.strip_prefix(|c: char| c.is_ascii_lowercase())
        };
        let after_list_number = after_label
            .and_then(|after| skip_expected_character(after, ".)、"))
            .filter(|after| !after.starts_with(char::is_alphanumeric));
        let after_bullet = skip_expected_character(rest, BULLETS).filter(|_| !rest.starts_with("**"));
        match after_bullet.or(after_list_number) {
            Some(after) => rest = skip_spaces(after),
            None => return rest,
        }
    }
}

/// Skips an emoji that precedes a checkbox, and the spaces after it.
fn strip_emoji_before_checkbox(text: &str) -> Option<&str> {
    let is_emoji = |c: char| matches!(c, '\u{2300}'..='\u{2bff}' | '\u{1f300}'..='\u{1faff}' | '\u{fe0f}');
    let after = skip_spaces(text.strip_prefix(is_emoji)?.trim_start_matches(is_emoji));
    (parse_checkbox(text).is_none() && after.starts_with('[')).then_some(after)
}

/// Skips `T001`, `**T001**:`, `Task 3:`, `(3)` or `2.1`, and the spaces after it.
fn skip_task_number(text: &str) -> Option<&str> {
    let word = text.trim_start_matches('*');
    let digits = ["Task ", "Step ", "T", "("].iter().find_map(|prefix| word.strip_prefix(prefix)).unwrap_or(word);
    digits.strip_prefix(char::is_numeric)?;
    let after = digits.trim_start_matches(|c: char| c.is_numeric() || ".:*)".contains(c));
    Some(skip_spaces(after))
}

/// Returns the content of the checkbox that starts `text` and the text after it, or `None` if there is no checkbox.
fn parse_checkbox(text: &str) -> Option<(CheckboxContent, &str)> {
    if let Some(after) = text.strip_prefix(['☐', '□', '⬜', '🔲']) {
        return Some((CheckboxContent::Blank, after.trim_start_matches('\u{fe0f}')));
    }
    if let Some(after) = text.strip_prefix(['☑', '☒']) {
        return Some((CheckboxContent::Checked, after.trim_start_matches('\u{fe0f}')));
    }
    let rest = skip_expected_character(text, "[【〔")?;
    let (inside, after) = rest.split_once([']', '］', '】', '〕'])?;
    let is_link = after.starts_with('(');
    if is_link || inside.chars().count() > MAX_CHECKBOX_CONTENT_LENGTH || inside.contains(['\n', '[']) {
        return None;
    }
    let inside = unicode::normalize_characters(inside).to_lowercase();
    let content = match inside.trim() {
        _ if inside == "x" => CheckboxContent::Checked,
        "" if !inside.is_empty() => CheckboxContent::Blank,
        "x" | "o" => CheckboxContent::Symbol,
        symbols if !symbols.contains(char::is_alphanumeric) => CheckboxContent::Symbol,
        // A digit is a footnote reference.
        word if (word.chars().count() == 1 && word.starts_with(char::is_alphabetic))
            || STATUS_WORDS.contains(&word) =>
        {
            CheckboxContent::Word
        }
        _ => return None,
    };
    Some((content, after))
}
