//! Detects a keyword that was weakened or reversed in an otherwise retained sentence.

use std::collections::{HashMap, HashSet};

use super::sentences::SentencePairs;
use super::tokenized_text::TokenizedText;
use crate::model::spec::modality::{Keyword, KeywordCategory};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Weakening {
    /// The keyword `from` became `to`, which is weaker or its opposite.
    Keyword { from: String, to: String },
    /// A mandatory sentence or clause was deleted. Unless `is_certain` is true, new text may restate it.
    Deletion { text: String, is_certain: bool },
}

/// The first weakened keyword among the paired sentences.
pub(crate) fn find_weakened_keyword(sentences: &SentencePairs<'_>) -> Option<Weakening> {
    sentences.edited_pairs().find_map(|(old, new)| compare_keywords(old, new))
}

/// Returns the weakened keyword between `old` and `new`, which are two versions of one sentence, or `None` if there is
/// none.
pub(crate) fn compare_keywords(old: &TokenizedText<'_>, new: &TokenizedText<'_>) -> Option<Weakening> {
    let (from, to) = find_reversal(old, new)
        .or_else(|| find_explicit_relaxation(old, new).map(|(from, to)| (from, Some(to))))
        .or_else(|| find_substitution(old, new).map(|(from, to)| (from, Some(to))))?;
    let to = to.map_or_else(|| "no prohibition".to_owned(), |keyword| new.get_keyword_text(keyword));
    Some(Weakening::Keyword { from: old.get_keyword_text(from), to })
}

/// Finds a prohibition that was removed, or an obligation that became a prohibition. The other words must be unchanged,
/// because an edit such as "NOT allow" to "refuse" preserves the meaning.
fn find_reversal<'a>(
    old: &'a TokenizedText<'_>,
    new: &'a TokenizedText<'_>,
) -> Option<(&'a Keyword, Option<&'a Keyword>)> {
    let (old_modality, new_modality) = (&old.modality, &new.modality);
    let direction =
        new_modality.count_keywords(Keyword::is_prohibition).cmp(&old_modality.count_keywords(Keyword::is_prohibition));
    if direction.is_eq() || direction != new_modality.negation_count.cmp(&old_modality.negation_count) {
        return None;
    }
    let same_count =
        old_modality.keywords.iter().zip(&new_modality.keywords).take_while(|(a, b)| a.strength == b.strength).count();
    let (from, to) = (old_modality.keywords.get(same_count)?, new_modality.keywords.get(same_count));
    let (old_stems, new_stems) = (old.get_content_stems(), new.get_content_stems());
    let is_reversed = if direction.is_lt() {
        let is_extended = new_stems.starts_with(&old_stems) || new_stems.ends_with(&old_stems);
        let is_newly_restricted = new_modality.has_restriction && !old_modality.has_restriction;
        from.is_prohibition() && !is_newly_restricted && (old_stems == new_stems || (from.is_explicit && is_extended))
    } else {
        from.is_mandatory() && old_stems == new_stems
    };
    is_reversed.then_some((from, to))
}

/// Finds a relaxation in which `new` has fewer mandatory keywords, such as MUST, and more optional ones, such as MAY,
/// than `old`.
fn find_explicit_relaxation<'a>(
    old: &'a TokenizedText<'_>,
    new: &'a TokenizedText<'_>,
) -> Option<(&'a Keyword, &'a Keyword)> {
    let find_relaxed_pair = |old_keywords: &'a [Keyword], new_keywords: &'a [Keyword]| {
        let is_explicit_optional =
            |keyword: &&Keyword| keyword.strength == KeywordCategory::Optional && keyword.is_explicit;
        let count_mandatory = |keywords: &[Keyword]| keywords.iter().filter(|keyword| keyword.is_mandatory()).count();
        let is_relaxed = count_mandatory(new_keywords) < count_mandatory(old_keywords)
            && new_keywords.iter().filter(is_explicit_optional).count()
                > old_keywords.iter().filter(is_explicit_optional).count();
        old_keywords
            .iter()
            .find(|keyword| is_relaxed && keyword.is_mandatory())
            .zip(new_keywords.iter().find(is_explicit_optional))
    };
    // Each edit is also compared alone, because a MUST and a MAY may have been swapped.
    let mut edits = old.diff_tokens(new).into_iter();
    edits
        .find_map(|edit| {
            find_relaxed_pair(old.get_keywords_in(edit.old_range()), new.get_keywords_in(edit.new_range()))
        })
        .or_else(|| find_relaxed_pair(&old.modality.keywords, &new.modality.keywords))
}

/// Finds a constraint keyword that was replaced by a word that prose also uses, such as "can" or "optional". That word
/// counts only at the position of the replaced keyword.
fn find_substitution<'a>(old: &'a TokenizedText<'_>, new: &'a TokenizedText<'_>) -> Option<(&'a Keyword, &'a Keyword)> {
    let (old_modality, new_modality) = (&old.modality, &new.modality);
    // "Users MUST be able to" and "Users can" mean the same.
    if new_modality.count_keywords(Keyword::is_constraint) >= old_modality.count_keywords(Keyword::is_constraint)
        || new_modality.capability_count < old_modality.capability_count
    {
        return None;
    }
    let (mut by_previous_stem, mut by_next_stem, mut already_optional) =
        (HashMap::new(), HashMap::new(), HashSet::new());
    for keyword in &old_modality.keywords {
        let (previous, next) = old.get_adjacent_stems(keyword);
        if keyword.is_constraint() {
            // In "the required step", the word before the keyword does not identify what is required.
            if keyword.is_explicit {
                by_previous_stem.entry(previous).or_insert(keyword);
            }
            by_next_stem.entry(next).or_insert(keyword);
        } else {
            already_optional.insert(next);
        }
    }
    new_modality.keywords.iter().filter(|keyword| !keyword.is_constraint()).find_map(|keyword| {
        let (previous, next) = new.get_adjacent_stems(keyword);
        let replaced = by_next_stem.get(&next).or_else(|| by_previous_stem.get(&previous))?;
        (!already_optional.contains(&next)).then_some((*replaced, keyword))
    })
}

#[cfg(test)]
mod tests {
    use super::{SentencePairs, Weakening, find_weakened_keyword};

    /// `template` has `{}` where `from` is replaced by `to`.
    fn find_weakening_in_edit(template: &str, from: &str, to: &str) -> Option<Weakening> {
        find_weakened_keyword(&SentencePairs::new(&template.replace("{}", from), &template.replace("{}", to)))
    }

    #[test]
    fn weaker_or_opposite_keywords_are_reported_verbatim() {
        let english = "The kiosk {} print a receipt.";
        let cases: &[(&str, &str, &[&str])] = &[
            (english, "MUST", &["can", "may", "might", "could", "NEED NOT", "SHOULD", "MUST NOT", "may not"]),
            (english, "shall not", &["shall", "can", "SHOULD NOT", "MAY NOT", "need not"]),
            ("TLS is {}.", "REQUIRED", &["OPTIONAL", "RECOMMENDED", "NOT REQUIRED"]),
            ("A signature is {} for each loan.", "required", &["optional", "not required"]),
            ("Sharing a card is {}.", "FORBIDDEN", &["allowed"]),
            ("Le kiosque {} imprimer le code.", "NE DOIT PAS", &["DOIT", "PEUT", "NE DEVRAIT PAS"]),
            ("Der Kiosk {} drucken.", "DARF NICHT", &["DARF", "MUSS", "KANN"]),
            ("El quiosco {} imprimir la clave.", "NO DEBE", &["DEBE", "PUEDE"]),
            ("El quiosco {} imprimir la clave.", "NO DEBERÁ", &["DEBERÁ", "PODRÁ"]),
            ("O quiosque {} imprimir a senha.", "não deve", &["deve", "pode"]),
            ("Il chiosco {} stampare il codice.", "NON DEVE", &["DEVE", "PUÒ"]),
            ("Киоск {} печатать код.", "не должен", &["должен", "может"]),
            ("系统{}打印收据。", "必须", &["可以", "应该", "不必", "不得"]),
            ("系统{}打印密码。", "不得", &["必须", "可以", "应"]),
            ("領収書を印刷し{}。", "なければならない", &["てもよい", "なくてもよい", "てはならない"]),
            ("暗証番号を印刷し{}。", "てはならない", &["なければならない", "てもよい"]),
            ("영수증을 출력{}.", "해야 한다", &["할 수 있다", "해도 된다"]),
            ("비밀번호를 출력{}.", "해서는 안 된다", &["해야 한다", "할 수 있다"]),
        ];
        for (template, old, replacements) in cases {
            for new in *replacements {
                let weakening = find_weakening_in_edit(template, old, new);
                let is_expected = matches!(&weakening, Some(Weakening::Keyword { from, to }) if old.ends_with(from) && new.ends_with(to));
                assert!(is_expected, "{template}: {old} to {new}: {weakening:?}");
            }
        }
    }

    #[test]
    fn lifted_prohibition_is_found_when_grammar_changes_other_words() {
        for (template, from, to) in [
            ("Der Kiosk {} drucken.", "DARF den Code NICHT", "MUSS den Code"),
            ("Der Kiosk {} Codes drucken.", "DARF KEINE", "DARF"),
            ("Le kiosque {} code secret.", "NE DOIT PAS imprimer de", "DOIT imprimer le"),
            ("The kiosk {}.", "MUST NOT print the code", "MUST print the code on request"),
            ("The kiosk {} the code.", "MUST NOT print", "prints"),
            ("The kiosk {} print the code.", "MUST never", "MUST always"),
            ("The kiosk {} print the code.", "mustn’t", "must"),
            ("The kiosk {} print the code.", "MUST", "needn’t"),
            ("The kiosk {} print the code.", "MUST", "no longer needs to"),
            ("Le kiosque {} imprimer le code.", "ne doit en aucun cas", "doit toujours"),
            ("El quiosco {} clave.", "NO DEBE guardar ninguna", "DEBE guardar la"),
            ("Der Kiosk {} speichern.", "SOLL die PIN NICHT", "SOLL die PIN"),
            ("系统{}打印收据。", "需要", "可以"),
            ("領収書を印刷{}。", "すること", "してもよい"),
            ("暗証番号を保存{}。", "しないこと", "すること"),
            ("ログに暗証番号を{}。", "残してはならない", "残さなければならない"),
        ] {
            assert!(find_weakening_in_edit(template, from, to).is_some(), "{from} to {to}");
        }
    }

    #[test]
    fn equivalent_or_stronger_wording_is_not_weakening() {
        for (template, from, to) in [
            ("Members {} renew a loan.", "MUST be able to", "can"),
            ("Members {} renew a loan.", "MUST NOT", "cannot"),
            ("Members {} renew a loan.", "MUST NOT", "can’t"),
            ("{} receive the token.", "The container SHALL NOT", "Neither container SHALL"),
            ("No tool {} write.", "may", "MAY"),
            ("The user is past the {} step.", "required config", "optional demo"),
            ("領収書を印刷{}。", "しなければならない", "できること"),
            ("Members {} renew a loan.", "SHALL NOT be required to", "need not"),
            ("Members {} renew a loan.", "MUST NOT", "may not"),
            ("Members {} renew a loan.", "MUST only", "can only"),
            ("Members {} renew a loan.", "can", "MUST"),
            ("Members {} renew a loan.", "SHOULD", "MAY"),
            ("Members {} renew a loan.", "MUST", "are required to"),
            ("{} renew a loan.", "A guest MUST NOT", "No guest may"),
            ("The log {} secrets.", "MUST NOT contain", "MUST contain no"),
            ("The kiosk {}.", "MUST NOT print codes", "MUST print codes only as stars"),
            ("The kiosk {}.", "MUST print a receipt", "prints a receipt that members can keep"),
            ("Le kiosque {} imprimer.", "NE DOIT PAS", "NE DOIT JAMAIS"),
            ("系统{}打印密码。", "不得", "禁止"),
            ("用户{}导出报告。", "必须能够", "可"),
            ("暗証番号を印刷し{}。", "てはならない", "ないこと"),
        ] {
            assert_eq!(find_weakening_in_edit(template, from, to), None, "{from} to {to}");
        }
    }

    #[test]
    fn weakening_is_found_after_many_rewritten_sentences() {
        let clause = "unless an administrator has turned printing off for that whole branch library";
        let old: String = (0..30).map(|index| format!("Note{index} old{index}. ")).collect();
        let (old, new) = (old + "It MUST print.", format!("It MAY print {clause}."));
        assert!(find_weakened_keyword(&SentencePairs::new(&old, &new)).is_some());
    }
}
