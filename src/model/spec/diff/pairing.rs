//! Pairs each old text with the new text that it was edited into.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use super::tokenized_text::TokenizedText;

/// Two texts with at least this similarity are versions of the same text.
const MIN_SIMILARITY: f32 = 0.6;
/// The value that is added to the similarity of two texts with the same id.
const SAME_ID_BONUS: f32 = 0.15;
/// The number of new texts that an old text is compared with. Comparing all pairs would be quadratic.
const MAX_CANDIDATE_COUNT: usize = 4;
/// The number of postings that are scanned to find the candidates for an old text, rarest feature first.
const MAX_POSTING_COUNT: usize = 128;

/// A partial one-to-one mapping between old and new indexes.
pub(crate) struct IndexPairs {
    pub old_to_new: Vec<Option<usize>>,
    pub new_to_old: Vec<Option<usize>>,
}

/// Maps the hash of each word and each bigram to the indexes of the texts that contain it.
pub(crate) struct InvertedIndex(HashMap<u64, Vec<usize>>);

impl IndexPairs {
    pub(crate) fn new(old_count: usize, new_count: usize) -> Self {
        Self { old_to_new: vec![None; old_count], new_to_old: vec![None; new_count] }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        self.old_to_new.iter().enumerate().filter_map(|(old_index, new_index)| Some((old_index, (*new_index)?)))
    }

    pub(crate) fn unpaired_old_indexes(&self) -> Vec<usize> {
        find_unpaired_indexes(&self.old_to_new)
    }

    pub(crate) fn unpaired_new_indexes(&self) -> Vec<usize> {
        find_unpaired_indexes(&self.new_to_old)
    }

    pub(crate) fn remove_pair(&mut self, old_index: usize, new_index: usize) {
        (self.old_to_new[old_index], self.new_to_old[new_index]) = (None, None);
    }

    /// Pairs, in order, the unpaired elements of `old` and `new` for which `get_key` returns the same key.
    pub(crate) fn pair_by_key<T, K: Hash + Eq>(&mut self, old: &[T], new: &[T], get_key: impl Fn(&T) -> Option<K>) {
        let mut unpaired_by_key: HashMap<K, VecDeque<usize>> = HashMap::new();
        for index in self.unpaired_new_indexes() {
            if let Some(key) = get_key(&new[index]) {
                unpaired_by_key.entry(key).or_default().push_back(index);
            }
        }
        for index in self.unpaired_old_indexes() {
            if let Some(new_index) = get_key(&old[index]).and_then(|key| unpaired_by_key.get_mut(&key)?.pop_front()) {
                self.add_pair(index, new_index);
            }
        }
    }

    /// Pairs the unpaired texts that are similar, in descending order of similarity. `find_same_id` maps an old index
    /// to the new index with the same id.
    pub(crate) fn pair_by_similarity<'a>(
        &mut self,
        get_old_text: impl Fn(usize) -> &'a TokenizedText<'a>,
        get_new_text: impl Fn(usize) -> &'a TokenizedText<'a>,
        find_same_id: impl Fn(usize) -> Option<usize>,
    ) {
        let (unpaired_old, unpaired_new) = (self.unpaired_old_indexes(), self.unpaired_new_indexes());
        if unpaired_old.is_empty() || unpaired_new.is_empty() {
            return;
        }
        let inverted_index =
            InvertedIndex::build(unpaired_new.into_iter().map(|new_index| (new_index, get_new_text(new_index))));
        let mut candidates = Vec::new();
        for old_index in unpaired_old {
            let same_id_index = find_same_id(old_index).filter(|&new_index| self.new_to_old[new_index].is_none());
            let other_candidates = inverted_index
                .find_candidates(get_old_text(old_index))
                .into_iter()
                .filter(|&new_index| Some(new_index) != same_id_index);
            for new_index in other_candidates.chain(same_id_index) {
                let bonus = if Some(new_index) == same_id_index { SAME_ID_BONUS } else { 0.0 };
                candidates.push((
                    get_old_text(old_index).compute_similarity(get_new_text(new_index)) + bonus,
                    old_index,
                    new_index,
                ));
            }
        }
        candidates.retain(|(similarity, ..)| *similarity >= MIN_SIMILARITY);
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, old_index, new_index) in candidates {
            if self.old_to_new[old_index].is_none() && self.new_to_old[new_index].is_none() {
                self.add_pair(old_index, new_index);
            }
        }
    }

    pub(crate) fn add_pair(&mut self, old_index: usize, new_index: usize) {
        (self.old_to_new[old_index], self.new_to_old[new_index]) = (Some(new_index), Some(old_index));
    }
}

impl InvertedIndex {
    pub(crate) fn build<'a>(texts: impl Iterator<Item = (usize, &'a TokenizedText<'a>)>) -> Self {
        let mut postings_by_feature: HashMap<u64, Vec<usize>> = HashMap::new();
        for (index, text) in texts {
            for feature in extract_features(text) {
                postings_by_feature.entry(feature).or_default().push(index);
            }
        }
        Self(postings_by_feature)
    }

    /// Returns the indexes of up to `MAX_CANDIDATE_COUNT` texts that share the most features with `text`, best match
    /// first. Rare features have a higher weight.
    pub(crate) fn find_candidates(&self, text: &TokenizedText<'_>) -> Vec<usize> {
        let mut posting_lists: Vec<_> =
            extract_features(text).iter().filter_map(|feature| self.0.get(feature)).collect();
        posting_lists.sort_by_key(|postings| postings.len());
        let weighted_postings = posting_lists
            .iter()
            .flat_map(|postings| postings.iter().map(|&index| (index, 1.0 / postings.len() as f32)));
        let mut votes: Vec<_> = weighted_postings.take(MAX_POSTING_COUNT).collect();
        votes.sort_by_key(|(index, _)| *index);
        let sum_votes =
            |text_votes: &[(usize, f32)]| (text_votes[0].0, text_votes.iter().map(|(_, weight)| weight).sum::<f32>());
        let mut scores: Vec<_> = votes.chunk_by(|a, b| a.0 == b.0).map(sum_votes).collect();
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        scores.into_iter().take(MAX_CANDIDATE_COUNT).map(|(index, _)| index).collect()
    }
}

fn extract_features(text: &TokenizedText<'_>) -> Vec<u64> {
    let bigrams = text.word_hashes.array_windows().map(|[first, second]| first.rotate_left(1) ^ second ^ 1);
    let mut features: Vec<_> = text.word_hashes.iter().copied().chain(bigrams).collect();
    features.sort_unstable();
    features.dedup();
    features
}

fn find_unpaired_indexes(mapping: &[Option<usize>]) -> Vec<usize> {
    (0..mapping.len()).filter(|&index| mapping[index].is_none()).collect()
}
