//! Searches a block's text with a graph's regex.

use std::borrow::Cow;
use std::ops::Range;

use super::{Block, Document, Heading};
use crate::base::util::regex_pattern::{RegexMatch, RegexPattern};

/// A block's text in normalized and original form. A regex that does not match the normalized text is tried on the
/// original, because it may contain a character that normalization replaces.
pub struct SearchableText<'a> {
    document: &'a Document,
    block: &'a Block,
    /// The offset of `normalized` in the block's text.
    start: usize,
    normalized: &'a str,
    original: Cow<'a, str>,
}

impl Document {
    /// Returns the text of `block` with line breaks as spaces.
    pub fn get_searchable_text<'a>(&'a self, block: &'a Block) -> SearchableText<'a> {
        SearchableText::new(self, block, 0, self.get_block_text(block))
    }

    /// Returns the text of `block` with a newline wherever the source has a line ending.
    pub fn get_searchable_lines<'a>(&'a self, block: &'a Block) -> SearchableText<'a> {
        SearchableText::new(self, block, 0, self.get_text_with_newlines(block))
    }

    pub fn get_searchable_heading(&self, heading: &Heading) -> SearchableText<'_> {
        let block = self.get_heading_block(heading);
        let indent_length = self.get_block_text(block).len() - self.get_block_text(block).trim_start().len();
        SearchableText::new(self, block, indent_length, self.get_heading_text(heading))
    }

    pub fn is_heading_match(&self, heading: &Heading, pattern: &RegexPattern) -> bool {
        self.get_searchable_heading(heading).is_match(pattern)
    }

    /// Returns the text of `heading` for display, with full-width punctuation and other Unicode variants restored.
    pub fn get_original_heading_text(&self, heading: &Heading) -> Cow<'_, str> {
        self.get_searchable_heading(heading).original
    }
}

impl<'a> SearchableText<'a> {
    fn new(document: &'a Document, block: &'a Block, start: usize, normalized: &'a str) -> Self {
        Self { document, block, start, normalized, original: document.restore_original_text(block, start, normalized) }
    }

    pub fn text(&self) -> &str {
        self.normalized
    }

    pub fn is_match(&self, pattern: &RegexPattern) -> bool {
        pattern.is_match(self.normalized) || (self.original != self.normalized && pattern.is_match(&self.original))
    }

    /// Returns the matches of `pattern`. Their ranges index the block's normalized text, whichever form matched.
    pub fn find_matches<const GROUPS: usize>(
        &self,
        pattern: &RegexPattern,
        group_names: [&str; GROUPS],
    ) -> impl Iterator<Item = RegexMatch<GROUPS>> {
        let uses_normalized = self.original == self.normalized || pattern.is_match(self.normalized);
        let to_block_index = move |offset: usize| {
            if uses_normalized {
                self.start + offset
            } else {
                self.document.get_normalized_index(self.block, self.start + offset)
            }
        };
        let to_block_range = move |range: Range<usize>| to_block_index(range.start)..to_block_index(range.end);
        pattern.find_matches(if uses_normalized { self.normalized } else { &self.original }, group_names).map(
            move |regex_match| RegexMatch {
                range: to_block_range(regex_match.range),
                groups: regex_match.groups.map(|group| group.map(to_block_range)),
            },
        )
    }
}
