//! The parameters of the `traces` hook, which specify how a layout numbers and cites its requirements.

use schemars::JsonSchema;
use serde::Deserialize;

use super::id_prefix::{IdPrefix, get_base_prefix, get_common_id_prefixes};
use super::{CitationSyntax, DefinitionSyntax, get_keywords};
use crate::base::util::regex_pattern::RegexPattern;
use crate::base::util::text::{contains_ignoring_case, strip_prefix_ignoring_case};
use crate::base::util::unique_id::UniqueId;
use crate::base::yaml::NonEmpty;
use crate::model::item::ArtifactName;
use crate::parse::markdown::{Document, Heading};

/// Checks that each requirement that a task cites is defined upstream. A requirement that no task cites is a warning.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct TraceConfig {
    #[serde(skip, default = "TraceConfigId::generate")]
    pub(super) id: TraceConfigId,
    /// The artifact of an earlier node that defines the requirements.
    pub upstream: ArtifactName,
    /// The syntaxes that define a requirement: requirement-heading, story-heading, id-heading, id-line, trailing-id,
    /// clause-line, common-id.
    defined_as: Option<NonEmpty<DefinitionSyntax>>,
    /// The id prefixes, such as FR. A trailing hyphen, as in FR-, makes the hyphen mandatory.
    kinds: Option<NonEmpty<String>>,
    /// If true, item 3 of a numbered list under the heading of requirement 2 defines criterion 2.3.
    #[serde(default)]
    pub(super) criteria: bool,
    /// The syntaxes with which a task cites a requirement: label, brackets, phrase, tag, mention.
    cited_as: Option<NonEmpty<CitationSyntax>>,
    /// A front matter key that lists the ids that the whole file cites.
    pub(super) cites_key: Option<String>,
    /// Equivalent prefixes that may precede a requirement number. Ids are displayed with the first prefix.
    prefixes: Option<NonEmpty<String>>,
    /// The id kinds, such as FR, that tasks are not required to cite.
    optional_kinds: Option<NonEmpty<String>>,
    /// The id kinds for which --require-tests requires a test. The default is every kind that is not optional.
    tested_kinds: Option<NonEmpty<String>>,
    /// Tasks are not required to cite requirements below a heading that contains one of these phrases.
    optional_sections: Option<NonEmpty<String>>,
    /// Regexes for a heading that defines a requirement. Group `id` captures the number, and the optional group `kind`
    /// the prefix.
    headings: Option<NonEmpty<RegexPattern>>,
    /// Regexes for a line of a paragraph, list item or table row that defines a requirement, with the same groups as
    /// `headings`.
    lines: Option<NonEmpty<RegexPattern>>,
    /// A regex for a heading that follows a requirement's heading at the same level and contains that requirement's
    /// criteria.
    criteria_under: Option<RegexPattern>,
    /// Regexes for a citation. The id list is group `ids`, or otherwise the text after the match.
    cites: Option<NonEmpty<RegexPattern>>,
    /// A regex for a heading below which tasks are not required to cite requirements.
    optional_under: Option<RegexPattern>,
}

/// Identifies a `TraceConfig` and its clones in cache keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct TraceConfigId(UniqueId);

impl TraceConfigId {
    fn generate() -> Self {
        Self(UniqueId::generate())
    }
}

impl TraceConfig {
    /// Returns an error message if the parameters are individually valid but together would trace nothing, or `None` if
    /// they are usable.
    pub fn find_validation_error(&self) -> Option<&'static str> {
        let mut regexes = self.heading_regexes().iter().chain(self.line_regexes());
        let requires_kinds = self.defined_as().iter().any(|syntax| syntax.requires_kinds())
            || self.cited_as().contains(&CitationSyntax::Mention);
        if self.defined_as.is_none() && self.headings.is_none() && self.lines.is_none() {
            Some("nothing would be defined: give definedAs, headings or lines")
        } else if self.cited_as.is_none() && self.cites.is_none() && self.cites_key.is_none() {
            Some("nothing would be cited: give citedAs, cites or citesKey")
        } else if !regexes.all(|pattern| pattern.has_group("id")) {
            Some("each regex in headings and lines needs a group for the number: (?<id>[0-9]+)")
        } else if !NonEmpty::slice_or_empty(&self.kinds)
            .iter()
            .all(|kind| is_alphabetic(kind.strip_suffix('-').unwrap_or(kind)))
        {
            Some("each of `kinds` is only letters, such as FR or FR-; for other ids, give `lines` and `cites`")
        } else if requires_kinds && self.kinds.is_none() {
            Some("id-heading, id-line, trailing-id and mention need `kinds`, such as [FR]")
        } else if self.cited_as().contains(&CitationSyntax::Tag) && self.default_prefix().is_empty() {
            Some("tag needs `prefixes`, such as [US]")
        } else {
            None
        }
    }

    pub(super) fn defined_as(&self) -> &[DefinitionSyntax] {
        NonEmpty::slice_or_empty(&self.defined_as)
    }

    pub(super) fn cited_as(&self) -> &[CitationSyntax] {
        NonEmpty::slice_or_empty(&self.cited_as)
    }

    pub(super) fn heading_regexes(&self) -> &[RegexPattern] {
        NonEmpty::slice_or_empty(&self.headings)
    }

    pub(super) fn line_regexes(&self) -> &[RegexPattern] {
        NonEmpty::slice_or_empty(&self.lines)
    }

    pub(super) fn citation_regexes(&self) -> &[RegexPattern] {
        NonEmpty::slice_or_empty(&self.cites)
    }

    pub(super) fn prefixes(&self) -> &[String] {
        NonEmpty::slice_or_empty(&self.prefixes)
    }

    /// The prefix with which ids of the default kind are displayed.
    pub(super) fn default_prefix(&self) -> &str {
        self.prefixes().first().map_or("", String::as_str)
    }

    pub(super) fn is_default_prefix(&self, prefix: &str) -> bool {
        is_same_prefix(self.default_prefix(), prefix)
    }

    /// Whether a citation with `prefix` before its number refers to the default id kind.
    pub fn is_default_kind_alias(&self, prefix: &str) -> bool {
        let is_spelled_out = || get_keywords().requirement_words().any(|word| word.eq_ignore_ascii_case(prefix));
        self.prefixes().iter().any(|configured| is_same_prefix(configured, prefix))
            || (self.has_numbered_requirements() && is_spelled_out())
    }

    pub(super) fn list_id_prefixes(&self) -> Vec<IdPrefix<'_>> {
        let mut kinds = Vec::new();
        for configured in NonEmpty::slice_or_empty(&self.kinds) {
            let spellings = get_keywords().get_spellings(configured.trim_end_matches('-'));
            kinds.extend(spellings.map(|spelling| IdPrefix {
                letters: spelling.trim_end_matches('-'),
                requires_hyphen: configured.ends_with('-') || spelling.ends_with('-'),
            }));
        }
        kinds
    }

    /// Returns the prefixes of the `common-id` syntax, or an empty list unless `definedAs` contains `common-id`.
    pub(super) fn get_common_id_prefixes(&self) -> Vec<IdPrefix<'static>> {
        if self.has_common_ids() { get_common_id_prefixes() } else { Vec::new() }
    }

    fn has_common_ids(&self) -> bool {
        self.defined_as().contains(&DefinitionSyntax::CommonId)
    }

    pub(super) fn is_optional_prefix(&self, kind: &str) -> bool {
        contains_prefix(NonEmpty::slice_or_empty(&self.optional_kinds), kind)
    }

    pub(super) fn is_tested_prefix(&self, kind: &str) -> bool {
        self.tested_kinds
            .as_ref()
            .map_or_else(|| !self.is_optional_prefix(kind), |tested_kinds| contains_prefix(tested_kinds, kind))
    }

    /// Returns the uppercase prefixes with which a test may cite the default id kind. An empty string represents
    /// "Requirement".
    pub fn list_default_kind_spellings(&self) -> Vec<String> {
        let prefixes = self.prefixes().iter().map(|prefix| prefix.trim_end_matches(['-', ' ']).to_uppercase());
        let abbreviation = (self.has_numbered_requirements() && self.has_common_ids()).then(|| "REQ".to_owned());
        prefixes.chain(self.has_numbered_requirements().then(String::new)).chain(abbreviation).collect()
    }

    /// Returns an example id in this layout's format.
    pub fn format_example_id(&self) -> String {
        match NonEmpty::slice_or_empty(&self.tested_kinds).first().or(NonEmpty::slice_or_empty(&self.kinds).first()) {
            Some(kind) if !self.criteria => format!("{}-001", kind.trim_end_matches('-')),
            _ => format!("{}1.2", self.default_prefix()),
        }
    }

    /// Whether the requirements below `heading` are exempt from citation by a task.
    pub(super) fn is_optional_section(&self, document: &Document, heading: &Heading) -> bool {
        let phrases = NonEmpty::slice_or_empty(&self.optional_sections);
        phrases.iter().any(|phrase| contains_ignoring_case(document.get_heading_text(heading), phrase))
            || self.optional_under.as_ref().is_some_and(|pattern| document.is_heading_match(heading, pattern))
    }

    /// Whether `heading`, such as "Acceptance Criteria", lists the criteria of the preceding requirement.
    pub(super) fn is_criteria_heading(&self, document: &Document, heading: &Heading) -> bool {
        let is_title_prefix =
            |phrase: &String| strip_prefix_ignoring_case(document.get_heading_text(heading), phrase).is_some();
        match &self.criteria_under {
            Some(pattern) => document.is_heading_match(heading, pattern),
            None => self.has_numbered_requirements() && get_keywords().criteria.iter().any(is_title_prefix),
        }
    }

    pub(super) fn has_numbered_requirements(&self) -> bool {
        self.defined_as().contains(&DefinitionSyntax::RequirementHeading)
    }
}

fn contains_prefix(kinds: &[String], kind: &str) -> bool {
    let mut spellings =
        kinds.iter().flat_map(|configured| get_keywords().get_spellings(configured.trim_end_matches('-')));
    spellings.any(|spelling| is_same_prefix(spelling, get_base_prefix(kind)))
}

fn is_same_prefix(configured: &str, prefix: &str) -> bool {
    configured.trim_end_matches(['-', ' ']).eq_ignore_ascii_case(prefix)
}

fn is_alphabetic(text: &str) -> bool {
    !text.is_empty() && text.chars().all(char::is_alphabetic)
}
