//! Detects a mandatory sentence or clause that was deleted from an otherwise retained requirement.

use std::collections::HashSet;

use similar::DiffTag;

use super::matching::EntryMatching;
use super::pairing::InvertedIndex;
use super::sentences::{SentencePairs, split_sentences};
use super::tokenized_text::{TokenizedText, compute_fingerprint};
use super::weakening::{Weakening, compare_keywords};
use crate::model::spec::modality::{Keyword, has_uppercase_mandatory_keyword};

/// The sentences that a change adds to any entry, including sentences that moved between entries.
pub(crate) struct AddedSentences<'a> {
    sentences: Vec<TokenizedText<'a>>,
    index: InvertedIndex,
    /// The fingerprint of every sentence in the new spec, added or not.
    all_fingerprints: HashSet<u64>,
}

impl<'a> AddedSentences<'a> {
    pub(crate) fn from_matching(matching: &EntryMatching<'a>) -> Self {
        let mut sentences = Vec::new();
        for (new, old_index) in matching.new.iter().zip(&matching.pairs.new_to_old) {
            let old_text = old_index.map_or("", |index| &matching.old[index].entry.text);
            let existing: HashSet<_> = split_sentences(old_text).map(compute_fingerprint).collect();
            let added =
                split_sentences(&new.entry.text).filter(|sentence| !existing.contains(&compute_fingerprint(sentence)));
            sentences.extend(added.map(TokenizedText::new));
        }
        let index = InvertedIndex::build(sentences.iter().enumerate());
        let all_fingerprints =
            matching.new.iter().flat_map(|new| split_sentences(&new.entry.text)).map(compute_fingerprint).collect();
        Self { sentences, index, all_fingerprints }
    }

    /// Returns the added sentence that shares the most subject stems with `deleted`, or `None` if it shares less than
    /// two thirds of them.
    fn find_restatement(&self, deleted: &TokenizedText<'_>) -> Option<&TokenizedText<'a>> {
        let subject_stems = deleted.collect_subject_stems();
        let candidates = self.index.find_candidates(deleted).into_iter().rev().map(|index| &self.sentences[index]);
        let scored = candidates
            .map(|candidate| (subject_stems.intersection(&candidate.collect_subject_stems()).count(), candidate));
        let (shared_count, best) = scored.max_by_key(|(shared_count, _)| *shared_count)?;
        (shared_count * 3 >= subject_stems.len() * 2).then_some(best)
    }
}

/// Returns the first certain deletion, or else the first uncertain one, or `None`. A sentence that moved to another
/// entry and has a weaker keyword there is also reported.
pub(crate) fn find_deletion(sentences: &SentencePairs<'_>, added: &AddedSentences<'_>) -> Option<Weakening> {
    // With no sentence in common, the whole requirement is reworded.
    sentences.pairs.iter().next()?;
    let count_constraints = |version: &[TokenizedText<'_>]| {
        version.iter().map(|sentence| sentence.modality.count_keywords(Keyword::is_constraint)).sum::<usize>()
    };
    let has_fewer_keywords = count_constraints(&sentences.new) < count_constraints(&sentences.old);
    let gained_stems = collect_gained_stems(sentences);
    let has_replacement = !sentences.pairs.unpaired_new_indexes().is_empty();
    let clauses: Vec<_> = sentences.edited_pairs().flat_map(|(old, new)| find_deleted_clauses(old, new)).collect();
    let unpaired = sentences.pairs.unpaired_old_indexes().into_iter().map(|index| &sentences.old[index]);
    let uses_capitals = sentences.old.iter().any(|sentence| has_uppercase_mandatory_keyword(sentence.text));
    let mut uncertain_deletion = None;
    for deleted in unpaired.chain(&clauses).filter(|deleted| deleted.has_mandatory_keyword()) {
        let subject_stems = deleted.collect_subject_stems();
        let retained_count = subject_stems.intersection(&gained_stems).count();
        if let Some(restatement) = added.find_restatement(deleted) {
            let is_same_sentence = deleted.compute_similarity(restatement) >= 0.8;
            match compare_keywords(deleted, restatement) {
                Some(weakening) if is_same_sentence => return Some(weakening),
                _ => continue,
            }
        }
        if !has_fewer_keywords || retained_count * 3 >= subject_stems.len() {
            continue;
        }
        // Where keywords are in capitals, a lowercase "must" is usually in a note.
        let is_note = uses_capitals && !has_uppercase_mandatory_keyword(deleted.text);
        let is_certain =
            !has_replacement && !is_note && !added.all_fingerprints.contains(&compute_fingerprint(deleted.text));
        let deletion = Weakening::Deletion { text: deleted.text.to_owned(), is_certain };
        if is_certain {
            return Some(deletion);
        }
        uncertain_deletion.get_or_insert(deletion);
    }
    uncertain_deletion
}

/// The subject stems that the new version adds to any of its sentences.
fn collect_gained_stems(sentences: &SentencePairs<'_>) -> HashSet<u64> {
    let unpaired = sentences
        .pairs
        .unpaired_new_indexes()
        .into_iter()
        .flat_map(|index| sentences.new[index].collect_subject_stems());
    unpaired
        .chain(
            sentences.edited_pairs().flat_map(|(old, new)| &new.collect_subject_stems() - &old.collect_subject_stems()),
        )
        .collect()
}

/// Returns the mandatory clauses that were deleted from `old` with no replacement, as in "MUST print[ and MUST NOT
/// charge]".
fn find_deleted_clauses<'a>(old: &TokenizedText<'a>, new: &TokenizedText<'_>) -> Vec<TokenizedText<'a>> {
    if new.modality.count_keywords(Keyword::is_constraint) >= old.modality.count_keywords(Keyword::is_constraint) {
        return Vec::new();
    }
    let deletions = old.diff_tokens(new).into_iter().filter(|edit| edit.tag() == DiffTag::Delete);
    let clauses = deletions.map(|edit| TokenizedText::new(old.get_token_text(edit.old_range())));
    // "MUST print and [MUST] mail" loses only a repeated keyword, and "[The system MUST] print" only a lead-in.
    let has_mandatory_predicate = |clause: &TokenizedText<'_>| {
        let mut keywords = clause.modality.keywords.iter();
        new.has_mandatory_keyword()
            && keywords.any(|keyword| keyword.is_mandatory() && clause.get_adjacent_stems(keyword).1.is_some())
    };
    clauses.filter(has_mandatory_predicate).collect()
}
