//! The sentences of a requirement, paired between its two versions.

use super::pairing::{IndexPairs, InvertedIndex};
use super::tokenized_text::{TokenizedText, compute_fingerprint};

pub(crate) struct SentencePairs<'a> {
    pub old: Vec<TokenizedText<'a>>,
    pub new: Vec<TokenizedText<'a>>,
    pub pairs: IndexPairs,
}

impl<'a> SentencePairs<'a> {
    pub(crate) fn new(old_text: &'a str, new_text: &'a str) -> Self {
        let [old, new] =
            [old_text, new_text].map(|text| split_sentences(text).map(TokenizedText::new).collect::<Vec<_>>());
        let mut pairs = IndexPairs::new(old.len(), new.len());
        pairs.pair_by_key(&old, &new, |sentence| Some(compute_fingerprint(sentence.text)));
        pairs.pair_by_similarity(|index| &old[index], |index| &new[index], |_| None);
        // A sentence that gains or loses a long clause has a low similarity, but one version contains the other.
        let unpaired = InvertedIndex::build(pairs.unpaired_new_indexes().into_iter().map(|index| (index, &new[index])));
        for old_index in pairs.unpaired_old_indexes() {
            let sentence = &old[old_index];
            let is_match = |&index: &usize| {
                pairs.new_to_old[index].is_none()
                    && (sentence.is_contained_in(&new[index]) || new[index].is_contained_in(sentence))
            };
            if let Some(new_index) = unpaired.find_candidates(sentence).into_iter().find(is_match) {
                pairs.add_pair(old_index, new_index);
            }
        }
        // Sentences of one pattern, such as "WHEN … THEN the system SHALL …", are similar whatever their subject.
        for (old_index, new_index) in pairs.iter().collect::<Vec<_>>() {
            if old[old_index].compute_subject_overlap(&new[new_index]) < 0.5 {
                pairs.remove_pair(old_index, new_index);
            }
        }
        Self { old, new, pairs }
    }

    /// Yields the sentence pairs in which the text differs.
    pub(crate) fn edited_pairs(&self) -> impl Iterator<Item = (&TokenizedText<'a>, &TokenizedText<'a>)> {
        let pairs = self.pairs.iter().map(|(old_index, new_index)| (&self.old[old_index], &self.new[new_index]));
        pairs.filter(|(old, new)| compute_fingerprint(old.text) != compute_fingerprint(new.text))
    }
}

/// Splits `text` into sentences. The end of a paragraph or of a table cell also ends a sentence.
pub(crate) fn split_sentences(text: &str) -> impl Iterator<Item = &str> {
    let sentences = text.split(['\n', '|', '。']).flat_map(|part| part.split(". "));
    let trimmed = sentences.map(|sentence| sentence.trim().trim_end_matches('.'));
    trimmed.filter(|sentence| sentence.contains(char::is_alphanumeric))
}
