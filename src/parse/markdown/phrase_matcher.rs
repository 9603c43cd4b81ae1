//! Searches rendered text for phrases.
//!
//! Matching uses no regex, because compiling one per phrase would cost more than evaluating an item.

use std::fmt;
use std::ops::Range;

use memchr::memmem::Finder;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Block, Document};

/// A phrase, matched as whole words without regard to case, hyphens or plural.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct Phrase {
    text: String,
    /// The singular and plural forms of each word.
    words: Vec<Vec<String>>,
    /// Searches for the common prefix of all forms of the first word.
    prefix_finder: Finder<'static>,
}

/// An occurrence of a phrase in a block.
pub struct PhraseMatch<'a> {
    pub block: &'a Block,
    pub source_offset: usize,
    /// The block itself or, if it is a heading or a table header, the blocks under it.
    pub content_blocks: &'a [Block],
}

impl Document {
    pub fn find_phrase_matches<'a>(&'a self, phrase: &'a Phrase) -> impl Iterator<Item = PhraseMatch<'a>> {
        let mut lowercase_text = String::new();
        self.blocks().iter().enumerate().filter_map(move |(index, block)| {
            if phrase.text.is_ascii() {
                self.get_block_text(block).clone_into(&mut lowercase_text);
                lowercase_text.make_ascii_lowercase();
            } else {
                lowercase_text = self.get_block_text(block).to_lowercase();
            }
            let source_offset = self.get_source_offset(block, phrase.find_ranges(&lowercase_text).next()?.start);
            Some(PhraseMatch { block, source_offset, content_blocks: self.get_content_blocks(index) })
        })
    }

    /// Whether every occurrence of `phrase` in the block of `phrase_match` is negated, as in "no new trust boundary" or
    /// "Trust boundaries: none".
    pub fn is_phrase_negated(&self, phrase: &Phrase, phrase_match: &PhraseMatch<'_>) -> bool {
        let lowercase_text = self.get_block_text(phrase_match.block).to_lowercase();
        let first_content_block =
            phrase_match.content_blocks.first().filter(|block| block.span() != phrase_match.block.span());
        phrase.find_ranges(&lowercase_text).all(|range| {
            let (before, after) = (
                lowercase_text.get(..range.start).unwrap_or_default(),
                lowercase_text.get(range.end..).unwrap_or_default(),
            );
            ends_with_negation(before)
                || strip_label(after).is_some_and(starts_with_none)
                || first_content_block.is_some_and(|block| starts_with_none(&self.get_block_text(block).to_lowercase()))
        })
    }
}

impl Phrase {
    /// Returns a phrase that consists of only the last word.
    pub fn to_last_word_phrase(&self) -> Option<Self> {
        self.text.rsplit(is_word_separator).find(|word| !word.is_empty())?.to_owned().try_into().ok()
    }

    fn find_ranges<'a>(&'a self, lowercase_text: &'a str) -> impl Iterator<Item = Range<usize>> {
        self.prefix_finder.find_iter(lowercase_text.as_bytes()).filter_map(move |offset| {
            let (before, rest) = lowercase_text.split_at_checked(offset)?;
            let after = self
                .strip_from_start(rest)
                .filter(|_| !are_in_same_word(before.chars().next_back(), rest.chars().next()))?;
            Some(offset..lowercase_text.len() - after.len())
        })
    }

    /// Returns the rest of `text` after the phrase, or `None` if `text` does not start with it.
    fn strip_from_start<'a>(&self, text: &'a str) -> Option<&'a str> {
        self.words.iter().try_fold(text, |rest, spellings| {
            let rest = rest.trim_start_matches(is_word_separator);
            spellings.iter().find_map(|word| {
                rest.strip_prefix(word)
                    .filter(|after| !are_in_same_word(word.chars().next_back(), after.chars().next()))
            })
        })
    }
}

fn ends_with_negation(preceding_text: &str) -> bool {
    const SKIPPED_MODIFIERS: [&str; 8] = ["new", "additional", "further", "extra", "other", "a", "an", "any"];
    let word = preceding_text.split_whitespace().rev().find(|word| !SKIPPED_MODIFIERS.contains(word));
    word.is_some_and(|word| ["no", "not", "without"].contains(&word.trim_start_matches('(')))
}

/// Returns `text` after the remainder of a short label, such as " & data:" or " touched —", or `None` if there is none.
fn strip_label(text: &str) -> Option<&str> {
    let (label, value) = text.split_once([':', '|', '.', '—', '–'])?;
    (label.split_whitespace().count() <= 3).then_some(value)
}

fn starts_with_none(text: &str) -> bool {
    let text = text.trim_start_matches([' ', '|']);
    let mut remainders = ["none", "n/a", "not applicable"].into_iter().filter_map(|word| text.strip_prefix(word));
    remainders.any(|rest| !rest.starts_with(char::is_alphanumeric) && !rest.starts_with(" of "))
}

fn is_word_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, '-' | '\u{2010}'..='\u{2013}')
}

/// Whether the adjacent characters `left` and `right` belong to one word.
fn are_in_same_word(left: Option<char>, right: Option<char>) -> bool {
    let is_word_character = |c: char| (c.is_alphanumeric() || c == '_') && !is_unspaced_script(c);
    left.is_some_and(is_word_character) && right.is_some_and(is_word_character)
}

/// Whether `c` is Thai, Chinese, Japanese or Korean, where spaces do not delimit words.
pub(crate) fn is_unspaced_script(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// Returns the candidate singular and plural forms of `word`. Some are not English words and never match.
fn list_inflections(word: &str) -> Vec<String> {
    const SUFFIX_REPLACEMENTS: [(&str, &str); 8] =
        [("", ""), ("", "s"), ("y", "ies"), ("is", "es"), ("ies", "y"), ("s", ""), ("", "es"), ("es", "")];
    let takes_es = |stem: &str| ["s", "x", "z", "ch", "sh"].iter().any(|suffix| stem.ends_with(suffix));
    let replace_suffix = |&(old_suffix, new_suffix): &(&str, &str)| {
        let stem = word.strip_suffix(old_suffix).filter(|stem| old_suffix.is_empty() || stem.len() > 2)?;
        (!matches!((old_suffix, new_suffix), ("", "es") | ("es", "")) || takes_es(stem))
            .then(|| format!("{stem}{new_suffix}"))
    };
    SUFFIX_REPLACEMENTS.iter().filter_map(replace_suffix).collect()
}

impl TryFrom<String> for Phrase {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let words: Vec<_> = text
            .to_lowercase()
            .split(is_word_separator)
            .filter(|word| !word.is_empty())
            .map(list_inflections)
            .collect();
        let first_spellings = words.first().ok_or_else(|| format!("\"{text}\" has no word to look for"))?;
        let mut prefix = first_spellings.iter().min_by_key(|word| word.len()).cloned().unwrap_or_default();
        while !first_spellings.iter().all(|word| word.starts_with(&prefix)) {
            prefix.pop();
        }
        Ok(Self { prefix_finder: Finder::new(&prefix).into_owned(), text, words })
    }
}

impl fmt::Display for Phrase {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
