//! Matches the entries of an old outline to those of a new one, and identifies the deleted entries.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::pairing::{IndexPairs, InvertedIndex};
use super::tokenized_text::{TokenizedText, compute_fingerprint};
use crate::model::spec::outline::{EntryState, OutlineEntry};

/// A longer text shares words with almost any entry, and is too expensive to compare with each deleted entry.
const MAX_SUCCESSOR_BYTES: usize = 4096;

/// An outline entry that is tokenized lazily, only if its text has changed.
pub(crate) struct TokenizedEntry<'a> {
    pub entry: &'a OutlineEntry,
    fingerprint: u64,
    tokenized_text: OnceCell<TokenizedText<'a>>,
}

pub(crate) struct EntryMatching<'a> {
    pub old: Vec<TokenizedEntry<'a>>,
    pub new: Vec<TokenizedEntry<'a>>,
    pub pairs: IndexPairs,
}

impl<'a> TokenizedEntry<'a> {
    fn new(entry: &'a OutlineEntry) -> Self {
        Self { entry, fingerprint: compute_fingerprint(&entry.text), tokenized_text: OnceCell::new() }
    }

    pub(crate) fn tokenized_text(&self) -> &TokenizedText<'a> {
        self.tokenized_text.get_or_init(|| TokenizedText::new(&self.entry.text))
    }

    pub(crate) fn has_same_text(&self, other: &TokenizedEntry<'_>) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl<'a> EntryMatching<'a> {
    /// Pairs the entries of `old` and `new`. Text takes precedence over id, because renumbering assigns an id to
    /// another entry.
    pub(crate) fn compute(old: &'a [OutlineEntry], new: &'a [OutlineEntry]) -> Self {
        let (old, new): (Vec<_>, Vec<_>) =
            (old.iter().map(TokenizedEntry::new).collect(), new.iter().map(TokenizedEntry::new).collect());
        let mut pairs = IndexPairs::new(old.len(), new.len());
        pairs.pair_by_key(&old, &new, |candidate| {
            Some((candidate.entry.key()?, candidate.fingerprint, candidate.entry.state))
        });
        pairs.pair_by_key(&old, &new, |candidate| {
            Some((candidate.fingerprint, candidate.entry.id.is_some(), candidate.entry.state))
        });
        pairs.pair_by_key(&old, &new, |candidate| Some((candidate.entry.key()?, candidate.fingerprint)));
        pairs.pair_by_key(&old, &new, |candidate| Some((candidate.fingerprint, candidate.entry.id.is_some())));
        let get_key_and_index = |new_index: usize| Some((new[new_index].entry.key()?, new_index));
        let new_index_by_key: HashMap<_, _> =
            pairs.unpaired_new_indexes().into_iter().filter_map(get_key_and_index).collect();
        pairs.pair_by_similarity(
            |index| old[index].tokenized_text(),
            |index| new[index].tokenized_text(),
            |index| new_index_by_key.get(&old[index].entry.key()?).copied(),
        );
        pairs.pair_by_key(&old, &new, |candidate| candidate.entry.key());
        pair_by_position(&mut pairs, &old, &new);
        for (old_index, new_index) in pairs.iter().collect::<Vec<_>>() {
            if is_false_match(&old[old_index], &new[new_index]) {
                pairs.remove_pair(old_index, new_index);
            }
        }
        Self { old, new, pairs }
    }

    /// Returns the index of each unpaired old entry with the indexes of the new entries that now contain its words.
    /// The list of successors is empty if the entry was deleted.
    pub(crate) fn find_successors(&self) -> Vec<(usize, Vec<usize>)> {
        let deleted_indexes: Vec<_> = self
            .pairs
            .unpaired_old_indexes()
            .into_iter()
            .filter(|&index| self.old[index].entry.is_requirement_or_task())
            .collect();
        if deleted_indexes.is_empty() {
            return Vec::new();
        }
        let has_new_text = |&index: &usize| {
            self.get_old_version(index).is_none_or(|old_entry| !old_entry.has_same_text(&self.new[index]))
        };
        let changed_indexes =
            (0..self.new.len()).filter(|&index| self.new[index].entry.is_requirement_or_task()).filter(has_new_text);
        let inverted_index =
            InvertedIndex::build(changed_indexes.map(|index| (index, self.new[index].tokenized_text())));
        let find_entry_successors = |old_index: usize| {
            let (deleted, mut candidates) =
                (self.old[old_index].entry, inverted_index.find_candidates(self.old[old_index].tokenized_text()));
            candidates.retain(|&index| self.new[index].entry.text.len() <= MAX_SUCCESSOR_BYTES);
            candidates.retain(|&index| match self.get_old_version(index) {
                // An open task may be merged into another. A requirement that is merged can no longer be cited.
                Some(_) => self.new[index].entry.state == EntryState::OpenTask,
                None if deleted.is_task() => compute_first_line_overlap(deleted, self.new[index].entry) > 0.0,
                None => self.new[index].entry.id.is_some() == deleted.id.is_some(),
            });
            (old_index, self.select_successors(&self.old[old_index], candidates))
        };
        deleted_indexes.into_iter().map(find_entry_successors).collect()
    }

    /// Returns the `candidates` that `deleted` was split or merged into. The result is empty unless together they
    /// contain two thirds of its subject stems and gained one third.
    fn select_successors(&self, deleted: &TokenizedEntry<'_>, candidates: Vec<usize>) -> Vec<usize> {
        let deleted_stems = deleted.tokenized_text().collect_subject_stems();
        let (mut successors, mut covered_stems, mut gained_stems) = (Vec::new(), HashSet::new(), HashSet::new());
        for candidate in candidates {
            let shared_stems = &deleted_stems & &self.new[candidate].tokenized_text().collect_subject_stems();
            let added_stems = &shared_stems
                - &self
                    .get_old_version(candidate)
                    .map(|old_entry| old_entry.tokenized_text().collect_subject_stems())
                    .unwrap_or_default();
            if !added_stems.is_subset(&gained_stems) {
                successors.push(candidate);
                covered_stems.extend(shared_stems);
                gained_stems.extend(added_stems);
            }
        }
        if covered_stems.len() * 3 >= deleted_stems.len() * 2 && gained_stems.len() * 3 >= deleted_stems.len() {
            successors
        } else {
            Vec::new()
        }
    }

    fn get_old_version(&self, new_index: usize) -> Option<&TokenizedEntry<'a>> {
        self.pairs.new_to_old[new_index].map(|old_index| &self.old[old_index])
    }
}

/// Pairs each rewritten entry, even if it was renamed, with the unpaired new entry at the same position if they share
/// half of their subject stems.
fn pair_by_position(pairs: &mut IndexPairs, old: &[TokenizedEntry<'_>], new: &[TokenizedEntry<'_>]) {
    for old_index in pairs.unpaired_old_indexes() {
        let expected_index = old_index
            .checked_sub(1)
            .map_or(Some(0), |previous_index| pairs.old_to_new[previous_index].map(|paired_index| paired_index + 1));
        let Some(new_index) = expected_index.filter(|&new_index| pairs.new_to_old.get(new_index) == Some(&None)) else {
            continue;
        };
        let is_same_level = old[old_index].entry.parent_id.is_some() == new[new_index].entry.parent_id.is_some();
        if is_same_level
            && old[old_index].tokenized_text().compute_subject_overlap(new[new_index].tokenized_text()) >= 0.5
        {
            pairs.add_pair(old_index, new_index);
        }
    }
}

/// Whether `new` shares little more with `old` than its id or a few incidental words.
fn is_false_match(old: &TokenizedEntry<'_>, new: &TokenizedEntry<'_>) -> bool {
    match (old.entry.state, new.entry.state) {
        (_, EntryState::Prose) => old.entry.id.is_some(),
        _ if old.has_same_text(new) => false,
        (_, EntryState::Requirement) if old.entry.id.is_some() && new.entry.id.is_none() => true,
        (EntryState::Requirement, _) => {
            old.tokenized_text().has_mandatory_keyword()
                && old.tokenized_text().compute_subject_overlap(new.tokenized_text()) == 0.0
        }
        (EntryState::OpenTask, EntryState::OpenTask) => compute_first_line_overlap(old.entry, new.entry) == 0.0,
        (EntryState::OpenTask, EntryState::DoneTask) => compute_first_line_overlap(old.entry, new.entry) < 1.0 / 3.0,
        _ => false,
    }
}

/// Returns the subject overlap of the first lines of `old` and `new`, because a task's nested notes often remain when
/// its first line is replaced.
fn compute_first_line_overlap(old: &OutlineEntry, new: &OutlineEntry) -> f32 {
    let [old_line, new_line] =
        [old, new].map(|entry| TokenizedText::new(entry.text.lines().next().unwrap_or_default()));
    old_line.compute_subject_overlap(&new_line)
}
