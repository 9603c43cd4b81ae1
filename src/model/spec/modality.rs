//! The keywords that make a statement mandatory or optional, such as MUST, NE DOIT PAS and 可以.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use super::get_keywords;
use super::tokens::split_tokens;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum KeywordCategory {
    Obligation,
    Prohibition,
    /// A limited permission, such as "may only". It is as strong a constraint as a prohibition.
    Restriction,
    /// A recommendation, a permission or an exemption.
    Optional,
}

#[derive(Debug)]
pub(crate) struct Keyword {
    /// Token indexes, including an adjacent negation.
    pub tokens: Range<usize>,
    pub strength: KeywordCategory,
    /// False for a word that descriptive prose also uses, such as lowercase "required" or "can".
    pub is_explicit: bool,
}

/// The keywords of one text, and the words that modify them.
#[derive(Debug, Default)]
pub(crate) struct KeywordAnalysis {
    pub keywords: Vec<Keyword>,
    /// The indexes of the words that are neither keywords, negations nor fillers.
    pub content_indexes: Vec<usize>,
    /// Includes the negation that is part of a prohibition such as "cannot".
    pub negation_count: usize,
    pub capability_count: usize,
    pub has_restriction: bool,
}

/// The key of `graph/languages.yaml` that lists a phrase.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum PhraseClass {
    Mandatory,
    MandatoryTerm,
    Prohibition,
    ProhibitionTerm,
    Optional,
    OptionalTerm,
    Negation,
    Restriction,
    Capability,
    Filler,
    Content,
}

struct Phrase {
    lowercase_tokens: Vec<String>,
    class: PhraseClass,
    is_permission: bool,
    has_detached_negation: bool,
}

/// A run of tokens that is one listed phrase, or a single unlisted token.
struct PhraseSegment {
    tokens: Range<usize>,
    phrase: Option<&'static Phrase>,
}

/// Keyed by first token, longest phrase first.
static PHRASES: LazyLock<HashMap<String, Vec<Phrase>>> = LazyLock::new(|| {
    let keywords = get_keywords();
    let lists = [
        (&keywords.mandatory, PhraseClass::Mandatory),
        (&keywords.mandatory_terms, PhraseClass::MandatoryTerm),
        (&keywords.prohibition, PhraseClass::Prohibition),
        (&keywords.prohibition_terms, PhraseClass::ProhibitionTerm),
        (&keywords.optional, PhraseClass::Optional),
        (&keywords.optional_terms, PhraseClass::OptionalTerm),
        (&keywords.negation, PhraseClass::Negation),
        (&keywords.restriction, PhraseClass::Restriction),
        (&keywords.capability, PhraseClass::Capability),
        (&keywords.fillers, PhraseClass::Filler),
        (&keywords.compounds, PhraseClass::Content),
    ];
    let mut phrases: HashMap<String, Vec<Phrase>> = HashMap::new();
    for (list, class) in lists {
        for text in list {
            let lowercase_tokens: Vec<_> = split_tokens(text).into_iter().map(str::to_lowercase).collect();
            phrases.entry(lowercase_tokens.first().cloned().unwrap_or_default()).or_default().push(Phrase {
                lowercase_tokens,
                class,
                is_permission: keywords.permission.contains(text),
                has_detached_negation: keywords.detached_negation.contains(text),
            });
        }
    }
    for candidates in phrases.values_mut() {
        candidates.sort_by_key(|phrase| Reverse(phrase.lowercase_tokens.len()));
    }
    phrases
});

/// Whether `text` has a mandatory keyword or a prohibition in any supported language.
pub(crate) fn has_mandatory_keyword(text: &str) -> bool {
    KeywordAnalysis::from_tokens(&split_tokens(text)).count_keywords(Keyword::is_mandatory) > 0
}

/// Like [`has_mandatory_keyword`], but only for an uppercase keyword.
pub(crate) fn has_uppercase_mandatory_keyword(text: &str) -> bool {
    let tokens = split_tokens(text);
    let keywords = KeywordAnalysis::from_tokens(&tokens).keywords;
    keywords.iter().any(|keyword| keyword.is_mandatory() && is_uppercase(&tokens[keyword.tokens.clone()]))
}

impl Keyword {
    pub(crate) fn is_constraint(&self) -> bool {
        self.strength != KeywordCategory::Optional
    }

    pub(crate) fn is_mandatory(&self) -> bool {
        self.is_constraint() && self.is_explicit
    }

    pub(crate) fn is_prohibition(&self) -> bool {
        self.strength == KeywordCategory::Prohibition
    }
}

impl KeywordAnalysis {
    pub(crate) fn from_tokens(tokens: &[&str]) -> Self {
        let segments = split_segments(tokens);
        let last_negation_index = segments.iter().rposition(|segment| segment.has_class(PhraseClass::Negation));
        let mut modality = Self::default();
        for (index, segment) in segments.iter().enumerate() {
            match segment.phrase.map_or(PhraseClass::Content, |phrase| phrase.class) {
                PhraseClass::Content => {
                    modality
                        .content_indexes
                        .extend(segment.tokens.clone().filter(|&token_index| is_content_word(tokens[token_index])));
                }
                PhraseClass::Negation | PhraseClass::Prohibition | PhraseClass::ProhibitionTerm => {
                    modality.negation_count += 1;
                }
                PhraseClass::Restriction => modality.has_restriction = true,
                PhraseClass::Capability => modality.capability_count += 1,
                _ => {}
            }
            let has_later_negation = last_negation_index.is_some_and(|last| last > index);
            modality.keywords.extend(parse_keyword(tokens, &segments, index, has_later_negation));
        }
        modality
    }

    pub(crate) fn count_keywords(&self, predicate: impl Fn(&Keyword) -> bool) -> usize {
        self.keywords.iter().filter(|keyword| predicate(keyword)).count()
    }
}

impl PhraseSegment {
    fn has_class(&self, class: PhraseClass) -> bool {
        self.phrase.is_some_and(|phrase| phrase.class == class)
    }
}

fn split_segments(tokens: &[&str]) -> Vec<PhraseSegment> {
    let lowercase: Vec<_> = tokens.iter().map(|token| token.to_lowercase().replace('’', "'")).collect();
    let (mut segments, mut start) = (Vec::new(), 0);
    while let Some(first) = lowercase.get(start) {
        // "May" is a month.
        let mut candidates = PHRASES.get(first).filter(|_| tokens[start] != "May").into_iter().flatten();
        let phrase = candidates.find(|phrase| lowercase[start..].starts_with(&phrase.lowercase_tokens));
        let end = start + phrase.map_or(1, |phrase| phrase.lowercase_tokens.len());
        segments.push(PhraseSegment { tokens: start..end, phrase });
        start = end;
    }
    segments
}

/// Returns the keyword at `segments[index]`, with its strength adjusted by the adjacent segments, or `None` if the
/// segment is not a keyword.
fn parse_keyword(
    tokens: &[&str],
    segments: &[PhraseSegment],
    index: usize,
    has_later_negation: bool,
) -> Option<Keyword> {
    let segment = &segments[index];
    let phrase = segment.phrase?;
    let is_negation = |adjacent: &&PhraseSegment| adjacent.has_class(PhraseClass::Negation);
    let (negation_before, negation_after) =
        (segments[..index].last().filter(is_negation), segments.get(index + 1).filter(is_negation));
    let is_negated = negation_before.or(negation_after).is_some();
    let raw_tokens = &tokens[segment.tokens.clone()];
    let is_all_uppercase = is_uppercase(raw_tokens);
    let is_restricted = segments.get(index + 1).is_some_and(|next| next.has_class(PhraseClass::Restriction))
        || segments[0].has_class(PhraseClass::Restriction)
        || segments[0].has_class(PhraseClass::Negation);
    let (strength, is_explicit) = match phrase.class {
        PhraseClass::Mandatory if is_negated => (KeywordCategory::Prohibition, true),
        PhraseClass::Mandatory => (KeywordCategory::Obligation, true),
        PhraseClass::MandatoryTerm | PhraseClass::ProhibitionTerm if negation_before.is_some() => {
            (KeywordCategory::Optional, false)
        }
        PhraseClass::MandatoryTerm => (KeywordCategory::Obligation, is_all_uppercase),
        PhraseClass::Prohibition => (KeywordCategory::Prohibition, true),
        PhraseClass::ProhibitionTerm => (KeywordCategory::Prohibition, is_all_uppercase),
        _ if phrase.has_detached_negation && (is_negated || has_later_negation) => (KeywordCategory::Prohibition, true),
        // RFC 2119 does not define MAY NOT, so it does not count as a prohibition.
        _ if phrase.is_permission && is_negated && raw_tokens != ["MAY"] => {
            (KeywordCategory::Prohibition, is_all_uppercase)
        }
        _ if phrase.is_permission
            && is_restricted
            && (raw_tokens != ["MAY"] || segments[0].has_class(PhraseClass::Negation)) =>
        {
            (KeywordCategory::Restriction, is_all_uppercase)
        }
        PhraseClass::Optional => (KeywordCategory::Optional, true),
        PhraseClass::OptionalTerm => (KeywordCategory::Optional, is_all_uppercase),
        _ => return None,
    };
    let tokens = negation_before.unwrap_or(segment).tokens.start..negation_after.unwrap_or(segment).tokens.end;
    Some(Keyword { tokens, strength, is_explicit })
}

/// False for a script that has no letter case.
fn is_uppercase(tokens: &[&str]) -> bool {
    tokens.iter().any(|token| token.contains(char::is_uppercase) && !token.contains(char::is_lowercase))
}

/// Hiragana spell the inflection of a Japanese verb, which changes with its keyword.
fn is_content_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphanumeric() && !('\u{3040}'..='\u{309f}').contains(&c))
}

#[cfg(test)]
mod tests {
    use super::has_mandatory_keyword;

    #[test]
    fn obligations_and_prohibitions_are_mandatory_in_each_language() {
        for text in [
            "It must print",
            "TLS is REQUIRED",
            "Sharing is FORBIDDEN",
            "Il NE DOIT PAS imprimer",
            "Es darf den Code nicht drucken",
            "Sie müssen drucken",
            "NO PUEDE imprimir",
            "Система должна печатать",
            "系统必须打印收据",
            "系统应打印收据",
            "系統不得列印密碼",
            "領収書を印刷しなければならない",
            "暗証番号を印刷してはならない",
            "영수증을 출력해야 한다",
            "비밀번호를 출력해서는 안 된다",
        ] {
            assert!(has_mandatory_keyword(text), "{text}");
        }
    }

    #[test]
    fn permissions_exemptions_and_descriptions_are_not_mandatory() {
        for text in [
            "",
            "It SHOULD NOT print",
            "TLS is NOT REQUIRED",
            "Fill in the required fields",
            "Read REQUIRED_FIELDS",
            "Users cannot see it today",
            "Es DARF drucken",
            "应用返回响应",
            "系统不必打印",
            "印刷しなくてもよい",
            "출력할 수 있다",
        ] {
            assert!(!has_mandatory_keyword(text), "{text}");
        }
    }
}
