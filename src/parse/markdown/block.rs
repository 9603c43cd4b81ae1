//! A Markdown block (paragraph, list item, table row, heading or code block) and its fingerprint.

use std::num::NonZeroU32;
use std::ops::Range;

use super::Document;
use super::byte_range::ByteRange;

/// Shorter blocks, such as "None.", also occur in authored text, so they cannot identify template boilerplate.
const MIN_BOILERPLATE_WORD_COUNT: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlockKind {
    Prose,
    Heading,
    /// Raw HTML that has text only in headings, header cells or a `<summary>`.
    Label,
    TableHeader,
    TableRow,
    Code,
}

#[derive(Debug)]
pub struct Block {
    pub kind: BlockKind,
    pub(super) span: ByteRange,
    pub(super) list_number: Option<NonZeroU32>,
    /// The range of the block in the rendered text.
    pub(super) text_range: ByteRange,
    /// The number of empty cells and of tags, such as `<name>`, that render as nothing.
    pub(super) blank_count: u8,
    pub(super) has_image: bool,
}

impl Block {
    pub fn span(&self) -> Range<usize> {
        self.span.to_range()
    }

    /// Returns the item number if the block starts an item of an outermost ordered list, else `None`.
    pub fn list_number(&self) -> Option<u32> {
        self.list_number.map(NonZeroU32::get)
    }
}

/// A hash of a block's words, which is unaffected by line wrapping and emphasis.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockFingerprint(pub u64);

impl Document {
    /// Returns `None` if `block` has fewer than `MIN_BOILERPLATE_WORD_COUNT` words and blanks.
    /// `templates/python-gate.hashes` depends on this algorithm.
    pub fn compute_fingerprint(&self, block: &Block) -> Option<BlockFingerprint> {
        let text = self.get_block_text(block);
        let mut normalized_text = String::with_capacity(text.len());
        let mut word_count = 0;
        for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
            // In scripts without word spacing, a word averages two characters, or six bytes.
            word_count +=
                if word.starts_with(super::phrase_matcher::is_unspaced_script) { word.len().div_ceil(6) } else { 1 };
            normalized_text.push_str(word);
            normalized_text.push(' ');
        }
        (word_count > 0 && word_count + usize::from(block.blank_count) >= MIN_BOILERPLATE_WORD_COUNT)
            .then(|| BlockFingerprint(xxhash_rust::xxh3::xxh3_64(normalized_text.to_lowercase().as_bytes())))
    }
}
