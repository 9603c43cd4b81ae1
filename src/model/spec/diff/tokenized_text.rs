//! Tokenized text, for comparisons that ignore line wrapping and spacing.

use std::collections::HashSet;
use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag};
use xxhash_rust::xxh3::xxh3_64;

use crate::base::util::text::collapse_whitespace;
use crate::model::spec::get_keywords;
use crate::model::spec::modality::{Keyword, KeywordAnalysis};
use crate::model::spec::tokens::find_token_spans;
use crate::parse::markdown::is_unspaced_script;

/// Words that share this many leading characters are treated as inflections of one word.
const STEM_LENGTH: usize = 5;
/// Shorter words, such as "the", occur in any text.
const MIN_SIGNIFICANT_WORD_LENGTH: usize = 4;
/// The hash that all keywords share.
const KEYWORD_HASH: u64 = 0;

pub(crate) struct TokenizedText<'a> {
    pub text: &'a str,
    /// The byte range of each word and each punctuation mark.
    spans: Vec<Range<usize>>,
    /// The case-insensitive hash of each word. Keywords such as MUST and MAY all have `KEYWORD_HASH`.
    pub(super) word_hashes: Vec<u64>,
    pub(super) modality: KeywordAnalysis,
}

/// A run of unchanged, removed or added text in a word diff.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DiffSegment {
    #[serde(rename = "kept")]
    Unchanged(String),
    Removed(String),
    Added(String),
}

impl<'a> TokenizedText<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let spans = find_token_spans(text);
        let tokens: Vec<_> = spans.iter().filter_map(|span| text.get(span.clone())).collect();
        let modality = KeywordAnalysis::from_tokens(&tokens);
        let mut word_hashes: Vec<_> =
            tokens.iter().map(|token| token.starts_with(char::is_alphanumeric).then(|| hash_word(token))).collect();
        for keyword in &modality.keywords {
            word_hashes[keyword.tokens.clone()].fill(None);
            word_hashes[keyword.tokens.start] = Some(KEYWORD_HASH);
        }
        Self { text, spans, word_hashes: word_hashes.into_iter().flatten().collect(), modality }
    }

    /// The words and the punctuation marks.
    pub(crate) fn tokens(&self) -> Vec<&'a str> {
        self.spans.iter().filter_map(|span| self.text.get(span.clone())).collect()
    }

    /// Returns the similarity to `other`, from 0 (no common words) to 1.
    pub(crate) fn compute_similarity(&self, other: &TokenizedText<'_>) -> f32 {
        // Skip the diff if the lengths differ tenfold, so that a long text is not diffed against each of many short
        // ones.
        if self.word_hashes.len().max(other.word_hashes.len())
            > 10 * self.word_hashes.len().min(other.word_hashes.len())
        {
            return 0.0;
        }
        let edits = similar::capture_diff_slices(Algorithm::Myers, &self.word_hashes, &other.word_hashes);
        similar::diff_ratio(&edits, self.word_hashes.len(), other.word_hashes.len())
    }

    /// Returns the stem hashes of the significant words. Ids and short words are used only if there are no significant
    /// words.
    pub(crate) fn collect_subject_stems(&self) -> HashSet<u64> {
        let mut tokens = self.tokens();
        for keyword in &self.modality.keywords {
            tokens[keyword.tokens.clone()].fill("");
        }
        let words = tokens.into_iter().flat_map(|token| token.split(|c: char| !c.is_alphanumeric()));
        let is_significant = |word: &&str| {
            word.starts_with(is_unspaced_script)
                || (word.chars().count() >= MIN_SIGNIFICANT_WORD_LENGTH
                    && word.chars().all(char::is_alphabetic)
                    && !get_keywords().is_stop_word(word))
        };
        let hash_stem = |word: &str| hash_word(&word.chars().take(STEM_LENGTH).collect::<String>());
        let significant_stems: HashSet<_> = words.filter(is_significant).map(hash_stem).collect();
        if significant_stems.is_empty() { self.word_hashes.iter().copied().collect() } else { significant_stems }
    }

    /// Returns the fraction, from 0 to 1, of the smaller set of [subject stems](Self::collect_subject_stems) that the
    /// other set also contains.
    pub(crate) fn compute_subject_overlap(&self, other: &TokenizedText<'_>) -> f32 {
        let (stems, other_stems) = (self.collect_subject_stems(), other.collect_subject_stems());
        (&stems & &other_stems).len() as f32 / stems.len().min(other_stems.len()).max(1) as f32
    }

    /// Whether `longer` contains all words of this text consecutively, treating all keywords as equal.
    pub(crate) fn is_contained_in(&self, longer: &TokenizedText<'_>) -> bool {
        !self.word_hashes.is_empty()
            && longer.word_hashes.windows(self.word_hashes.len()).any(|window| window == self.word_hashes)
    }

    /// Whether the text has a mandatory keyword or a prohibition.
    pub(crate) fn has_mandatory_keyword(&self) -> bool {
        self.modality.keywords.iter().any(Keyword::is_mandatory)
    }

    /// The keywords that start within `token_range`.
    pub(super) fn get_keywords_in(&self, token_range: Range<usize>) -> &[Keyword] {
        let keywords = &self.modality.keywords;
        let count_before = |index: usize| keywords.partition_point(|keyword| keyword.tokens.start < index);
        &keywords[count_before(token_range.start)..count_before(token_range.end)]
    }

    pub(super) fn get_keyword_text(&self, keyword: &Keyword) -> String {
        collapse_whitespace(self.get_token_text(keyword.tokens.clone()))
    }

    pub(super) fn get_token_text(&self, token_range: Range<usize>) -> &'a str {
        let spans = self.spans.get(token_range).unwrap_or_default();
        let text = spans.first().zip(spans.last()).and_then(|(first, last)| self.text.get(first.start..last.end));
        text.unwrap_or_default()
    }

    /// The stem of each word other than keywords, negations and fillers, in order.
    pub(super) fn get_content_stems(&self) -> Vec<u64> {
        self.modality.content_indexes.iter().map(|&index| self.get_stem(index)).collect()
    }

    /// The stems of the content words before and after `keyword`.
    pub(super) fn get_adjacent_stems(&self, keyword: &Keyword) -> (Option<u64>, Option<u64>) {
        let indexes = &self.modality.content_indexes;
        let (before, after) = indexes.split_at(indexes.partition_point(|&index| index < keyword.tokens.start));
        (before.last().map(|&index| self.get_stem(index)), after.first().map(|&index| self.get_stem(index)))
    }

    /// Returns the stem hash of the token at `token_index`, which is equal for "print" and "prints".
    fn get_stem(&self, token_index: usize) -> u64 {
        hash_word(self.get_token_text(token_index..token_index + 1).trim_end_matches('s'))
    }

    /// Returns the edits from this text to `new_text`, as indexes into [`tokens`](Self::tokens).
    pub(crate) fn diff_tokens(&self, new_text: &TokenizedText<'_>) -> Vec<DiffOp> {
        similar::capture_diff_slices(Algorithm::Myers, &self.tokens(), &new_text.tokens())
    }

    /// Returns the word diff: the text of `new_text`, with the removed text inserted at its original position.
    pub(crate) fn build_diff_segments(&self, new_text: &TokenizedText<'_>) -> Vec<DiffSegment> {
        let mut segments = Vec::new();
        for (tag, old_range, new_range) in self.diff_tokens(new_text).iter().map(DiffOp::as_tag_tuple) {
            let (new_space, added) = new_text.get_space_and_text(new_range);
            let (old_space, removed) = self.get_space_and_text(old_range);
            push_unchanged(&mut segments, if tag == DiffTag::Delete { old_space } else { new_space });
            match tag {
                DiffTag::Equal => push_unchanged(&mut segments, &added),
                DiffTag::Delete => segments.push(DiffSegment::Removed(removed)),
                DiffTag::Insert => segments.push(DiffSegment::Added(added)),
                DiffTag::Replace => segments.extend([DiffSegment::Removed(removed), DiffSegment::Added(added)]),
            }
        }
        segments
    }

    /// Returns the space before `token_range`, or an empty string if there is none, and the range's text on one line.
    fn get_space_and_text(&self, token_range: Range<usize>) -> (&'static str, String) {
        let spans = self.spans.get(token_range.clone()).unwrap_or_default();
        let Some(first) = spans.first() else { return ("", String::new()) };
        let follows_space = self.text.get(..first.start).is_some_and(|before| before.ends_with(char::is_whitespace));
        (if follows_space { " " } else { "" }, collapse_whitespace(self.get_token_text(token_range)))
    }
}

/// Returns the number of subject stems that `text` and `other_text` share.
pub(crate) fn count_shared_subject_stems(text: &str, other_text: &str) -> usize {
    TokenizedText::new(text)
        .collect_subject_stems()
        .intersection(&TokenizedText::new(other_text).collect_subject_stems())
        .count()
}

/// Returns a hash of `text` that ignores what a formatter changes: whitespace, emphasis markers and curly quotes.
pub(crate) fn compute_fingerprint(text: &str) -> u64 {
    let normalized =
        if text.is_ascii() { text.to_owned() } else { text.replace(['‘', '’'], "'").replace(['“', '”'], "\"") };
    let mut bytes = normalized.into_bytes();
    bytes.retain(|byte| !byte.is_ascii_whitespace() && *byte != b'_');
    xxh3_64(&bytes)
}

fn push_unchanged(segments: &mut Vec<DiffSegment>, text: &str) {
    match segments.last_mut() {
        Some(DiffSegment::Unchanged(unchanged)) => *unchanged += text,
        _ if text.is_empty() => {}
        _ => segments.push(DiffSegment::Unchanged(text.to_owned())),
    }
}

fn hash_word(word: &str) -> u64 {
    xxh3_64(word.to_lowercase().as_bytes())
}
