//! The requirement ids that authors use in any layout: `REQ-001`, `FR-PRINT-001` and `R1`.

use super::definition_syntax::{DefinitionMatch, match_id_at, match_number_at};
use super::get_keywords;
use super::id_prefix::{IdPrefix, get_common_id_prefixes, get_qualified_prefix, is_qualified_kind};
use super::modality::has_uppercase_mandatory_keyword;
use crate::base::util::text::{contains_ignoring_case, find_line_starts};
use crate::parse::markdown::{BlockKind, Document, Heading, HeadingLevel};

/// The classification of a section by its enclosing headings, which determines whether its ids are requirements.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum SectionKind {
    Requirements,
    /// A section such as Risks or Dependencies. Ids in it are not requirements of this spec.
    Unrelated,
    Unknown,
}

impl SectionKind {
    /// Classifies the section by the innermost enclosing heading that names a kind. The H1 title is ignored.
    pub(crate) fn from_heading(document: &Document, heading: &Heading) -> Self {
        let enclosing_headings = std::iter::once(heading).chain(document.list_ancestor_headings(heading));
        let mut kind = Self::Unknown;
        for title in enclosing_headings
            .filter(|heading| heading.level > HeadingLevel::H1)
            .map(|heading| document.get_heading_text(heading))
        {
            let is_in_title = |word: &str| contains_ignoring_case(title, word);
            let keywords = get_keywords();
            if keywords.out_of_scope.iter().any(|word| is_in_title(word)) {
                return Self::Unrelated;
            }
            // Skip abbreviations, because "Req" is also a substring of "Request".
            let mut requirement_keywords = keywords.requirement_words().filter(|word| word.len() > "Reqs".len());
            if requirement_keywords.any(is_in_title) {
                return if kind == Self::Unrelated { Self::Unknown } else { Self::Requirements };
            }
            if keywords.other_sections.iter().any(|word| is_in_title(word)) {
                kind = Self::Unrelated;
            }
        }
        kind
    }
}

/// Returns the common-id definitions in `text`, which is a block's text with its line endings. `layout_kinds` match
/// only with a qualifier.
pub(super) fn find_definitions(
    text: &str,
    block_kind: BlockKind,
    common_kinds: &[IdPrefix<'_>],
    layout_kinds: &[IdPrefix<'_>],
) -> Vec<DefinitionMatch> {
    let find_on_line = |line_start: usize| {
        let line = text.get(line_start..)?.lines().next()?;
        let start = line_start + line.len() - skip_decoration(line, block_kind).len();
        let prefix = get_qualified_prefix(text.get(start..)?)
            .filter(|prefix| is_qualified_kind(prefix, common_kinds) || is_qualified_kind(prefix, layout_kinds));
        let (kind, number) = match prefix {
            Some(prefix) => (Some(start..start + prefix.len()), match_number_at(text, start + prefix.len() + 1)?),
            None => match_id_at(text, start, common_kinds).map(|definition| (definition.kind, definition.number))?,
        };
        let after_id = line.get(number.end - line_start..)?;
        let rest = after_id.strip_prefix(']').unwrap_or(after_id);
        let span = line_start..number.end + after_id.len() - rest.len();
        (block_kind == BlockKind::Heading || is_followed_by_statement(rest)).then_some(DefinitionMatch {
            span,
            number,
            kind,
            is_common: true,
        })
    };
    find_line_starts(text).filter_map(find_on_line).collect()
}

/// Returns `line` without the decoration that may precede an id: a bracket or an emoji, and in a heading or table row
/// also a number or "Requirement".
fn skip_decoration(line: &str, block_kind: BlockKind) -> &str {
    if block_kind == BlockKind::Prose {
        return line.trim_start_matches(|c: char| " [".contains(c) || (c >= '\u{2022}' && !c.is_alphanumeric()));
    }
    let rest = line.trim_start_matches(|c: char| !c.is_alphabetic() && c != '(');
    let after_keyword =
        get_keywords().requirement.iter().find_map(|word| rest.strip_prefix(word)?.strip_prefix([' ', ':']));
    after_keyword.map_or(rest, str::trim_start)
}

/// Whether `after_id` starts a requirement statement. False if the id is the subject of a sentence or a list element,
/// as in "REQ-014 of billing applies".
fn is_followed_by_statement(after_id: &str) -> bool {
    if after_id.strip_prefix(['-', '–', '.']).is_some_and(|rest| rest.starts_with(['.', 'F', 'N', 'R']))
        || after_id.strip_prefix(['-', '–']).is_some_and(|rest| rest.starts_with(char::is_numeric))
    {
        return false;
    }
    let rest = after_id.trim_start();
    let is_statement_start = |c: char| ":.|-–—".contains(c) || (c.is_alphabetic() && !c.is_lowercase());
    match rest.strip_prefix(['(', '[']) {
        Some(parenthetical) => parenthetical
            .split_once([')', ']'])
            .is_some_and(|(_, text)| text.trim_start().starts_with(is_statement_start)),
        None => rest.is_empty() || rest.starts_with(is_statement_start),
    }
}

/// Whether the source line `line` would state a requirement in some layout, if it were not in a code block.
pub(crate) fn is_requirement_line(line: &str) -> bool {
    let text = line.trim_start_matches([' ', '#', '-', '*', '|']).replace('*', "");
    let is_title = || get_keywords().requirement.iter().any(|word| text.starts_with(word));
    (line.starts_with("##") && is_title())
        || !find_definitions(&text, BlockKind::Prose, &get_common_id_prefixes(), &[]).is_empty()
        || has_uppercase_mandatory_keyword(line)
}
