//! Tracks the ids of renumbered entries, so that an updated citation is not reported as a rewording.

use std::collections::HashSet;

use super::matching::{EntryMatching, TokenizedEntry};

/// Pairs of old and new id numbers, without their prefixes, because a task may cite `R1.2` as `1.2`.
#[derive(Default)]
pub(crate) struct Renumbering<'a>(HashSet<(&'a str, &'a str)>);

impl<'a> Renumbering<'a> {
    pub(crate) fn add_renumbered_ids(&mut self, matching: &EntryMatching<'a>) {
        for (old_index, new_index) in matching.pairs.iter() {
            if let Some((old_id, new_id)) =
                matching.old[old_index].entry.id.as_ref().zip(matching.new[new_index].entry.id.as_ref())
            {
                self.0.extend((old_id != new_id).then(|| (split_id_prefix(old_id).1, split_id_prefix(new_id).1)));
            }
        }
    }

    /// Whether the texts differ only in citations of renumbered entries.
    pub(crate) fn differs_only_by_renumbering(&self, old: &TokenizedEntry<'_>, new: &TokenizedEntry<'_>) -> bool {
        let is_equal_or_renumbered = |(old_token, new_token): (&&str, &&str)| {
            let ((old_prefix, old_number), (new_prefix, new_number)) =
                (split_id_prefix(old_token), split_id_prefix(new_token));
            // In a requirement, a bare number is more likely a quantity.
            let is_id = old_prefix == new_prefix && (!old_prefix.is_empty() || old.entry.is_task());
            old_token == new_token || (is_id && self.0.contains(&(old_number, new_number)))
        };
        let (old_tokens, new_tokens) = (old.tokenized_text().tokens(), new.tokenized_text().tokens());
        old_tokens.len() == new_tokens.len() && old_tokens.iter().zip(&new_tokens).all(is_equal_or_renumbered)
    }
}

fn split_id_prefix(id: &str) -> (&str, &str) {
    id.split_at(id.find(|c: char| c.is_ascii_digit()).unwrap_or(0))
}
