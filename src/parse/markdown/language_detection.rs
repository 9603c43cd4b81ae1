//! Detects whether a file is written in English.

use super::{BlockKind, Document};

/// Excludes words that are also common in another language, such as "is", "of" and "for".
const COMMON_ENGLISH_WORDS: [&str; 28] = [
    "the",
    "with",
    "that",
    "this",
    "from",
    "their",
    "which",
    "each",
    "every",
    "after",
    "before",
    "without",
    "have",
    "can",
    "only",
    "users",
    "must",
    "shall",
    "should",
    "and",
    "when",
    "then",
    "overview",
    "summary",
    "goals",
    "notes",
    "background",
    "purpose",
];
/// Translations keep these keywords in English, capitalized as in the template.
const TEMPLATE_KEYWORDS: [&str; 6] = ["must", "shall", "should", "and", "when", "then"];

impl Document {
    /// Whether the document has enough text to classify and almost none of `COMMON_ENGLISH_WORDS`.
    pub fn is_non_english(&self) -> bool {
        let text_blocks =
            self.blocks().iter().filter(|block| matches!(block.kind, BlockKind::Prose | BlockKind::Heading));
        let (mut letter_count, mut english_word_count, mut non_ascii_word_count) = (0, 0, 0);
        for word in text_blocks.flat_map(|block| self.get_block_text(block).split(|c: char| !c.is_alphabetic())) {
            let is_in_word_list =
                |words: &[&str]| words.iter().any(|listed_word| word.eq_ignore_ascii_case(listed_word));
            letter_count += word.len();
            non_ascii_word_count += usize::from(!word.is_ascii());
            english_word_count += usize::from(
                is_in_word_list(&COMMON_ENGLISH_WORDS)
                    && (!is_in_word_list(&TEMPLATE_KEYWORDS) || TEMPLATE_KEYWORDS.contains(&word)),
            );
        }
        // Even terse English has one common word per hundred letters.
        (letter_count >= 80 || non_ascii_word_count >= 3) && english_word_count * 300 < letter_count
    }
}
