//! The natural-language keywords of specs, loaded from `graph/languages.yaml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::yaml::{self, YamlError};

/// The keyword lists of one or more languages. The header of `graph/languages.yaml` documents each key.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Keywords {
    pub requirement: Vec<String>,
    pub requirements: Vec<String>,
    pub story: Vec<String>,
    pub criteria: Vec<String>,
    #[serde(rename = "and")]
    pub conjunctions: Vec<String>,
    #[serde(rename = "binding")]
    pub mandatory: Vec<String>,
    #[serde(rename = "lax")]
    pub optional: Vec<String>,
    pub negation: Vec<String>,
    #[serde(rename = "bindingTerms")]
    pub mandatory_terms: Vec<String>,
    pub prohibition: Vec<String>,
    pub prohibition_terms: Vec<String>,
    #[serde(rename = "laxTerms")]
    pub optional_terms: Vec<String>,
    pub permission: Vec<String>,
    pub detached_negation: Vec<String>,
    pub restriction: Vec<String>,
    pub capability: Vec<String>,
    pub fillers: Vec<String>,
    pub compounds: Vec<String>,
    pub other_sections: Vec<String>,
    pub commentary: Vec<String>,
    #[serde(rename = "common")]
    pub stop_words: Vec<String>,
    pub out_of_scope: Vec<String>,
    pub unclear: Vec<String>,
    pub kinds: BTreeMap<String, Vec<String>>,
    pub sections: BTreeMap<String, Vec<String>>,
    #[serde(rename = "slots")]
    pub placeholders: Vec<String>,
    #[serde(rename = "slotsAlone")]
    pub standalone_placeholders: Vec<String>,
}

/// Returns the merged keywords of all languages. A spec often mixes two languages, so there is no per-spec selection.
pub(crate) fn get_keywords() -> &'static Keywords {
    // A test asserts that the bundled file parses without errors.
    static KEYWORDS: LazyLock<Keywords> =
        LazyLock::new(|| parse_keywords(include_str!("../../../graph/languages.yaml")).unwrap_or_default());
    &KEYWORDS
}

pub(crate) fn parse_keywords(text: &str) -> Result<Keywords, Vec<YamlError>> {
    let root = yaml::parse(text).map_err(|error| vec![error])?;
    let (mut merged, mut errors) = (Keywords::default(), Vec::new());
    for (_, block) in root.entries() {
        merged.merge(yaml::deserialize(block, &mut errors).unwrap_or_default());
    }
    if errors.is_empty() { Ok(merged) } else { Err(errors) }
}

impl Keywords {
    /// "Requirement" and "Requirements", and their translations.
    pub(crate) fn requirement_words(&self) -> impl Iterator<Item = &str> {
        self.requirement.iter().chain(&self.requirements).map(String::as_str)
    }

    /// Yields `kind`, such as FR, and its equivalents in other languages.
    pub(crate) fn get_spellings<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::once(kind).chain(self.kinds.get(kind).into_iter().flatten().map(String::as_str))
    }

    /// Whether `word` is a mandatory keyword such as MUST, ignoring ASCII case.
    pub(crate) fn is_mandatory_keyword(&self, word: &str) -> bool {
        contains_ignoring_ascii_case(&self.mandatory, word)
    }

    /// Whether `word` is an optional keyword such as MAY, ignoring ASCII case.
    pub(crate) fn is_optional_keyword(&self, word: &str) -> bool {
        contains_ignoring_ascii_case(&self.optional, word)
    }

    /// Whether `word` can occur in any requirement, regardless of its subject.
    pub(crate) fn is_stop_word(&self, word: &str) -> bool {
        self.is_mandatory_keyword(word)
            || self.is_optional_keyword(word)
            || contains_ignoring_ascii_case(&self.stop_words, word)
    }

    pub(crate) fn is_conjunction(&self, word: &str) -> bool {
        self.conjunctions.iter().any(|conjunction| conjunction == word)
    }

    fn merge(&mut self, other: Self) {
        self.requirement.extend(other.requirement);
        self.requirements.extend(other.requirements);
        self.story.extend(other.story);
        self.criteria.extend(other.criteria);
        self.conjunctions.extend(other.conjunctions);
        self.mandatory.extend(other.mandatory);
        self.optional.extend(other.optional);
        self.negation.extend(other.negation);
        self.mandatory_terms.extend(other.mandatory_terms);
        self.prohibition.extend(other.prohibition);
        self.prohibition_terms.extend(other.prohibition_terms);
        self.optional_terms.extend(other.optional_terms);
        self.permission.extend(other.permission);
        self.detached_negation.extend(other.detached_negation);
        self.restriction.extend(other.restriction);
        self.capability.extend(other.capability);
        self.fillers.extend(other.fillers);
        self.compounds.extend(other.compounds);
        self.other_sections.extend(other.other_sections);
        self.commentary.extend(other.commentary);
        self.stop_words.extend(other.stop_words);
        self.out_of_scope.extend(other.out_of_scope);
        self.unclear.extend(other.unclear);
        self.placeholders.extend(other.placeholders);
        self.standalone_placeholders.extend(other.standalone_placeholders);
        for (kind, spellings) in other.kinds {
            self.kinds.entry(kind).or_default().extend(spellings);
        }
        for (section, names) in other.sections {
            self.sections.entry(section).or_default().extend(names);
        }
    }
}

fn contains_ignoring_ascii_case(keywords: &[String], word: &str) -> bool {
    keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(word))
}
