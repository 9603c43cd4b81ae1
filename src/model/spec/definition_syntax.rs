//! The syntaxes that define a requirement and its id.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;

use super::id_prefix::IdPrefix;
use super::{RequirementId, get_keywords};
use crate::base::util::text::{find_line_starts, strip_prefix_ignoring_case};

/// The words that may follow the number of a clause with no space, as in "2.1WHEN".
const CLAUSE_KEYWORDS: [&str; 6] = ["WHEN ", "IF ", "WHILE ", "WHERE ", "THE ", "GIVEN "];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
pub(crate) enum DefinitionSyntax {
    /// A heading such as "Requirement 2" or "R2".
    RequirementHeading,
    /// A heading such as "User Story 1".
    StoryHeading,
    /// A heading that begins with an id, such as "FR-001".
    IdHeading,
    /// A line that begins with an id, such as "FR-001:".
    IdLine,
    /// A line that ends with an id in brackets, such as "(AC3)".
    TrailingId,
    /// A line that begins with a dotted number, such as "2.1 WHEN".
    ClauseLine,
    /// A heading, line or row that begins with an id such as "REQ-001", "FR-PRINT-001" or "R1".
    CommonId,
}

/// The location of a defining id in a block's text, as byte ranges.
pub(super) struct DefinitionMatch {
    /// The id with the adjacent keywords and punctuation. The requirement's text follows this range.
    pub span: Range<usize>,
    pub number: Range<usize>,
    /// The prefix before the number, if it names the id's kind.
    pub kind: Option<Range<usize>>,
    /// Whether the `common-id` syntax produced this match.
    pub is_common: bool,
}

impl DefinitionSyntax {
    pub(super) fn is_heading_syntax(self) -> bool {
        matches!(self, Self::RequirementHeading | Self::StoryHeading | Self::IdHeading)
    }

    pub(super) fn requires_kinds(self) -> bool {
        matches!(self, Self::IdHeading | Self::IdLine | Self::TrailingId)
    }

    /// Returns the definitions in this syntax in `text`, which is a block's text with its line endings.
    pub(super) fn find_definitions(self, text: &str, kinds: &[IdPrefix<'_>]) -> Vec<DefinitionMatch> {
        let match_line = |start: usize| match self {
            Self::RequirementHeading => {
                match_keyword_heading(text, get_keywords().requirement.iter().map(String::as_str).chain(["R"]))
            }
            Self::StoryHeading => match_keyword_heading(text, get_keywords().story.iter().map(String::as_str)),
            Self::IdHeading => match_id_at(text, start, kinds),
            Self::IdLine => match_id_line(text, start, kinds),
            Self::TrailingId => match_trailing_id(text, start, kinds),
            Self::ClauseLine => match_clause_line(text, start),
            // This syntax also depends on the section, so `RequirementParser` applies it.
            Self::CommonId => None,
        };
        if self.is_heading_syntax() {
            return match_line(0).into_iter().collect();
        }
        find_line_starts(text).filter_map(match_line).collect()
    }
}

/// Matches a number after one of `keywords` in `title`. Only numbering, symbols and non-Latin scripts may precede the
/// keyword.
fn match_keyword_heading<'a>(title: &str, keywords: impl Iterator<Item = &'a str> + Clone) -> Option<DefinitionMatch> {
    let first_ascii_offset = title.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(title.len());
    let mut starts =
        title.char_indices().take_while(|&(offset, _)| offset <= first_ascii_offset).filter(|(_, c)| c.is_alphabetic());
    starts.find_map(|(start, _)| {
        keywords.clone().find_map(|keyword| {
            let rest =
                strip_prefix_ignoring_case(title.get(start..)?, keyword)?.trim_start_matches([' ', '#', ':', '-']);
            // A title may follow with no space, as it does in Japanese.
            let (_, after_id) = RequirementId::parse_prefix(rest)?;
            let number = title.len() - rest.len()..title.len() - after_id.len();
            Some(DefinitionMatch { span: 0..number.end, number, kind: None, is_common: false })
        })
    })
}

pub(super) fn match_id_at(text: &str, start: usize, kinds: &[IdPrefix<'_>]) -> Option<DefinitionMatch> {
    kinds.iter().find_map(|kind| {
        let after_letters = text.get(start..)?.strip_prefix(kind.letters)?;
        let digits = after_letters.strip_prefix('-').or((!kind.requires_hyphen).then_some(after_letters))?;
        let number = match_number_at(text, text.len() - digits.len())?;
        Some(DefinitionMatch {
            span: start..number.end,
            number,
            kind: Some(start..start + kind.letters.len()),
            is_common: false,
        })
    })
}

/// Matches an id at `start`. An id with no hyphen, such as "R2", must be followed by a space, which distinguishes it
/// from the start of another name.
fn match_id_line(text: &str, start: usize, kinds: &[IdPrefix<'_>]) -> Option<DefinitionMatch> {
    let definition = match_id_at(text, start, kinds)?;
    if text.get(definition.span.clone())?.contains('-') {
        return Some(definition);
    }
    Some(DefinitionMatch { span: start..find_offset_after_space(text, definition.number.end)?, ..definition })
}

fn match_trailing_id(text: &str, start: usize, kinds: &[IdPrefix<'_>]) -> Option<DefinitionMatch> {
    let line = text.get(start..)?.lines().next()?;
    let parenthesis_offset = start + line.strip_suffix(')')?.rfind('(')?;
    let definition = match_id_at(text, parenthesis_offset + 1, kinds)?;
    let end = start + line.len();
    // "(R2)" and "(AC2.1)" at the end of a sentence refer to a requirement that is defined elsewhere.
    let is_criterion = definition.kind.as_ref()?.len() > 1 && !text.get(definition.number.clone())?.contains('.');
    (definition.number.end + 1 == end && is_criterion)
        .then_some(DefinitionMatch { span: parenthesis_offset..end, ..definition })
}

fn match_clause_line(text: &str, start: usize) -> Option<DefinitionMatch> {
    let line = text.get(start..)?;
    let digits = line.strip_prefix("AC").map_or(line, |rest| rest.strip_prefix([' ', '-']).unwrap_or(rest));
    let after_number = RequirementId::parse_prefix(digits)?.1;
    let number = text.len() - digits.len()..text.len() - after_number.len();
    let raw_number = text.get(number.clone())?;
    let has_two_segments = raw_number.matches('.').count() == 1 && !raw_number.contains(char::is_alphabetic);
    let has_keyword = CLAUSE_KEYWORDS.iter().any(|keyword| after_number.trim_start_matches('.').starts_with(keyword));
    let end =
        find_offset_after_space(text, number.end).or(has_keyword.then_some(number.end)).filter(|_| has_two_segments)?;
    Some(DefinitionMatch { span: start..end, number, kind: None, is_common: false })
}

/// Returns the byte range of the id number at `start`, or `None` if there is none or an ASCII letter or digit follows
/// it.
pub(super) fn match_number_at(text: &str, start: usize) -> Option<Range<usize>> {
    let (_, rest) = RequirementId::parse_prefix(text.get(start..)?)?;
    let has_trailing_alphanumeric = rest.starts_with(|c: char| c.is_ascii_alphanumeric());
    (!has_trailing_alphanumeric).then_some(start..text.len() - rest.len())
}

/// Returns the offset after the space at `offset`, which a colon or a period may precede. A colon followed by a letter
/// needs no space. Returns `None` otherwise.
fn find_offset_after_space(text: &str, offset: usize) -> Option<usize> {
    let rest = text.get(offset..)?;
    let after_colon = rest.strip_prefix(':').filter(|after| after.starts_with(char::is_alphabetic));
    let after = rest.strip_prefix([':', '.']).unwrap_or(rest).strip_prefix(' ').or(after_colon)?;
    Some(text.len() - after.len())
}
