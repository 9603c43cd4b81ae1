//! Maps the rendered text, in which Unicode variants are normalized, back to the original characters.

use std::borrow::Cow;
use std::ops::Range;

use super::byte_range::Offset;
use super::{Block, Document, ParsedBody};
use crate::base::util::unicode;

/// A character that normalization replaced or removed.
#[derive(Debug)]
pub(super) struct CharacterReplacement {
    /// The offset of the normalized character in the rendered text.
    rendered_offset: Offset,
    /// The number of bytes removed by this and all earlier replacements.
    total_bytes_removed: Offset,
    original: char,
}

impl ParsedBody {
    /// Appends `text` to the rendered text, with Unicode variants normalized.
    pub(super) fn push_normalized(&mut self, text: &str) {
        // ASCII is never replaced, so it is copied a run at a time.
        let mut rest = text;
        while !rest.is_ascii() {
            let (ascii, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii).count());
            self.rendered.push_str(ascii);
            let mut characters = after.chars();
            if let Some(original) = characters.next() {
                self.push_normalized_character(original);
            }
            rest = characters.as_str();
        }
        self.rendered.push_str(rest);
    }

    fn push_normalized_character(&mut self, original: char) {
        let normalized = unicode::normalize_character(original);
        if normalized != Some(original) {
            let previous_total = self.replacements.last().map_or(0, |last| last.total_bytes_removed.get());
            let total_bytes_removed = previous_total + original.len_utf8() - normalized.map_or(0, char::len_utf8);
            self.replacements.push(CharacterReplacement {
                rendered_offset: self.rendered.len().into(),
                total_bytes_removed: total_bytes_removed.into(),
                original,
            });
        }
        self.rendered.extend(normalized);
    }

    /// Returns the number of bytes that normalization removed from `range` of the rendered text.
    pub(super) fn count_removed_bytes(&self, range: Range<usize>) -> usize {
        let count_removed_before = |offset: usize| {
            let preceding_count =
                self.replacements.partition_point(|replacement| replacement.rendered_offset.get() < offset);
            self.replacements[..preceding_count].last().map_or(0, |last| last.total_bytes_removed.get())
        };
        count_removed_before(range.end).saturating_sub(count_removed_before(range.start))
    }

    fn list_replacements_in(&self, range: &Range<usize>) -> impl Iterator<Item = &CharacterReplacement> {
        let first_index =
            self.replacements.partition_point(|replacement| replacement.rendered_offset.get() < range.start);
        let end = range.end;
        self.replacements[first_index..].iter().take_while(move |replacement| replacement.rendered_offset.get() < end)
    }
}

impl Document {
    /// Returns `text`, which starts at byte `index` of the text of `block`, with its original characters restored.
    pub fn restore_original_text<'a>(&self, block: &Block, index: usize, text: &'a str) -> Cow<'a, str> {
        let start = block.text_range.start.get() + index;
        let mut original = String::new();
        let mut copied_length = 0;
        for replacement in self.body.list_replacements_in(&(start..start + text.len())) {
            let offset = replacement.rendered_offset.get() - start;
            original.push_str(text.get(copied_length..offset).unwrap_or_default());
            original.push(replacement.original);
            copied_length = offset + unicode::normalize_character(replacement.original).map_or(0, char::len_utf8);
        }
        if original.is_empty() {
            return Cow::Borrowed(text);
        }
        original.push_str(text.get(copied_length..).unwrap_or_default());
        Cow::Owned(original)
    }

    /// Converts `original_index`, a byte index into the original text of `block`, to an index into its normalized text.
    pub fn get_normalized_index(&self, block: &Block, original_index: usize) -> usize {
        let start = block.text_range.start.get();
        let (mut low, mut high) = (0, original_index);
        while low < high {
            let middle = low.midpoint(high);
            if middle + self.body.count_removed_bytes(start..start + middle) < original_index {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }
}
