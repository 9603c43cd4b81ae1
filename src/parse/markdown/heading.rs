//! Headings, and how a required section name matches one.

use std::fmt;
use std::ops::Range;

use pulldown_cmark::HeadingLevel;
use schemars::JsonSchema;
use serde::Deserialize;

use super::byte_range::ByteRange;
use super::heading_key::NormalizedHeading;
use super::{Block, BlockKind, Document};
use crate::base::util::text::{find_closest_match, truncate_for_message};

#[derive(Debug)]
pub struct Heading {
    span: ByteRange,
    /// The index of the heading of the enclosing section.
    parent_index: Option<usize>,
    pub level: HeadingLevel,
    block_index: usize,
    normalized_title: NormalizedHeading,
}

/// A heading's text. Case, spacing, emphasis, emoji, leading numbers and a trailing colon or parenthesis do not matter.
/// "Goals|Aims" is one section with several accepted names.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct SectionName {
    display_name: String,
    match_key: String,
    /// The match keys of the alternative names.
    alias_keys: Vec<String>,
}

impl Heading {
    pub(super) fn new(
        level: HeadingLevel,
        title: &str,
        span: Range<usize>,
        block_index: usize,
        preceding_headings: &[Self],
    ) -> Self {
        let parent_index = std::iter::successors(preceding_headings.len().checked_sub(1), |&index| {
            preceding_headings.get(index)?.parent_index
        })
        .find(|&index| preceding_headings.get(index).is_some_and(|ancestor| ancestor.level < level));
        Self {
            span: span.into(),
            parent_index,
            level,
            block_index,
            normalized_title: NormalizedHeading::from_text(title),
        }
    }

    pub fn span(&self) -> Range<usize> {
        self.span.to_range()
    }
}

impl Document {
    pub fn get_heading_text(&self, heading: &Heading) -> &str {
        self.get_block_text(self.get_heading_block(heading)).trim()
    }

    pub fn get_heading_block(&self, heading: &Heading) -> &Block {
        // The parser adds a heading's block immediately after the heading.
        &self.blocks()[heading.block_index]
    }

    /// Returns each heading that matches `name`, with the blocks of its section.
    pub fn find_sections<'a>(&'a self, name: &'a SectionName) -> impl Iterator<Item = (&'a Heading, &'a [Block])> {
        let matches_name = |heading: &&Heading| {
            heading.normalized_title.matches(&name.match_key)
                || name.alias_keys.iter().any(|alias_key| heading.normalized_title.matches(alias_key))
        };
        self.headings().iter().filter(matches_name).map(|heading| (heading, self.get_section_blocks(heading)))
    }

    /// Whether a heading matches the first alternative of `name`.
    pub fn has_heading_with_canonical_name(&self, name: &SectionName) -> bool {
        self.headings().iter().any(|heading| heading.normalized_title.matches(&name.match_key))
    }

    /// Returns the blocks after `heading`, up to the next heading of the same or a higher level.
    pub fn get_section_blocks(&self, heading: &Heading) -> &[Block] {
        self.get_content_blocks(heading.block_index)
    }

    /// Returns the headings of the sections that enclose `heading`, innermost first.
    pub fn list_ancestor_headings<'a>(&'a self, heading: &Heading) -> impl Iterator<Item = &'a Heading> + use<'a> {
        let get_parent = |heading: &Heading| self.headings().get(heading.parent_index?);
        std::iter::successors(get_parent(heading), move |ancestor| get_parent(ancestor))
    }

    /// Returns the headings of the sections that contain `offset`, innermost first.
    pub fn list_enclosing_headings(&self, offset: usize) -> impl Iterator<Item = &Heading> {
        let preceding_headings =
            &self.headings()[..self.headings().partition_point(|heading| heading.span().start <= offset)];
        std::iter::successors(preceding_headings.last(), |heading| self.headings().get(heading.parent_index?))
    }

    /// Returns the headings in the section of `heading`.
    pub fn list_subheadings<'a>(&'a self, heading: &'a Heading) -> impl Iterator<Item = &'a Heading> {
        let following_headings =
            self.headings().get(self.headings().partition_point(|other| other.block_index <= heading.block_index)..);
        following_headings.unwrap_or_default().iter().take_while(|descendant| descendant.level > heading.level)
    }

    /// Returns the content of the block at `index`: for a heading, its section, up to the next heading of the same or a
    /// higher level; for a table header, its rows; for a label, the next block; otherwise the block itself.
    pub(super) fn get_content_blocks(&self, index: usize) -> &[Block] {
        let (blocks, headings) = (self.blocks(), self.headings());
        let following_blocks = blocks.get(index + 1..).unwrap_or_default();
        let following_headings =
            headings.get(headings.partition_point(|heading| heading.block_index < index)..).unwrap_or_default();
        let block_count = match (blocks.get(index).map(|block| block.kind), following_headings) {
            (_, [heading, following_headings @ ..]) if heading.block_index == index => following_headings
                .iter()
                .find(|next| next.level <= heading.level)
                .map_or(following_blocks.len(), |next| next.block_index - index - 1),
            (Some(BlockKind::TableHeader), _) => {
                following_blocks.iter().take_while(|block| block.kind == BlockKind::TableRow).count()
            }
            (Some(BlockKind::Heading | BlockKind::Label), _) => 1,
            _ => return blocks.get(index..=index).unwrap_or_default(),
        };
        following_blocks.get(..block_count).unwrap_or_default()
    }

    /// Returns the help text for the missing section `name`, citing the line that was probably intended as its heading.
    pub fn format_missing_section_help(&self, name: &SectionName) -> String {
        let get_line_number = |span: &Range<usize>| self.source.get_line_number(span.start);
        if let Some(fence) =
            self.fences().iter().find(|fence| !fence.is_closed && self.get_fence_code(fence).contains('#'))
        {
            format!(
                "the code fence at line {} is never closed, so it hides the headings after it",
                get_line_number(&fence.span)
            )
        } else if let Some(block) = self.find_malformed_heading(name) {
            format!(
                "line {} is not rendered as a section's heading; write it as \"## {name}\"",
                get_line_number(&block.span())
            )
        } else if let Some(heading) = self.find_similar_heading(name) {
            format!(
                "line {} has \"{}\"; rename it, or put it under \"## {name}\"",
                get_line_number(&heading.span()),
                truncate_for_message(self.get_heading_text(heading))
            )
        } else {
            format!("add \"## {name}\"")
        }
    }

    fn find_similar_heading(&self, name: &SectionName) -> Option<&Heading> {
        let expected = name.match_key.as_str();
        // Skip level 1, because the document title often contains a section name.
        let list_candidates = || self.headings().iter().filter(|heading| heading.level > HeadingLevel::H1).take(500);
        let overlaps = |heading: &&Heading| {
            let actual = heading.normalized_title.unnumbered_key();
            actual.contains(expected) || (actual.len() * 2 > expected.len() && expected.contains(actual))
        };
        list_candidates()
            .filter(overlaps)
            .min_by_key(|heading| heading.normalized_title.unnumbered_key().len().abs_diff(expected.len()))
            .or_else(|| {
                let candidate_keys = list_candidates()
                    .map(|heading| heading.normalized_title.unnumbered_key())
                    // Edit distance is slow, and a typo rarely changes both the prefix and the suffix.
                    .filter(|actual| {
                        actual.len().abs_diff(expected.len()) <= 4 && has_common_prefix_or_suffix(actual, expected)
                    });
                let best_match = find_closest_match(expected, candidate_keys)?;
                list_candidates().find(|heading| heading.normalized_title.unnumbered_key() == best_match)
            })
    }

    /// Returns the first prose block that matches `name` but is not a heading, such as `##Name` or a bold line.
    fn find_malformed_heading(&self, name: &SectionName) -> Option<&Block> {
        self.blocks().iter().find(|block| {
            let text = self.get_block_text(block).trim_start_matches('#');
            block.kind == BlockKind::Prose
                && text.len().abs_diff(name.display_name.len()) <= 4
                && NormalizedHeading::from_text(text).matches(&name.match_key)
        })
    }

    /// Returns the anchors that GitHub generates for the headings, in document order.
    pub fn list_anchors(&self) -> impl Iterator<Item = String> {
        let mut repeat_counts = std::collections::HashMap::<String, usize>::new();
        self.headings().iter().map(move |heading| {
            let is_slug_character = |c: &char| {
                c.is_alphanumeric()
                    || matches!(c, ' ' | '-' | '_')
                    || unicode_normalization::char::is_combining_mark(*c)
            };
            let slug = self
                .get_original_heading_text(heading)
                .to_lowercase()
                .chars()
                .filter(is_slug_character)
                .collect::<String>()
                .replace(' ', "-");
            match *repeat_counts.entry(slug.clone()).and_modify(|repeat_count| *repeat_count += 1).or_default() {
                0 => slug,
                repeat_count => format!("{slug}-{repeat_count}"),
            }
        })
    }
}

fn has_common_prefix_or_suffix(a: &str, b: &str) -> bool {
    a.bytes().take(2).eq(b.bytes().take(2)) || a.bytes().rev().take(3).eq(b.bytes().rev().take(3))
}

impl SectionName {
    /// Returns a copy that also matches `aliases`.
    pub fn with_aliases(&self, aliases: &[String]) -> Self {
        let mut name = self.clone();
        name.alias_keys.extend(aliases.iter().map(|alias| NormalizedHeading::compute_match_key(alias)));
        name
    }
}

impl TryFrom<String> for SectionName {
    type Error = String;

    fn try_from(input: String) -> Result<Self, String> {
        let parse_match_key = |name: &str| {
            Some(NormalizedHeading::compute_match_key(name.trim_start_matches(['#', ' ']).trim()))
                .filter(|match_key| !match_key.is_empty())
                .ok_or_else(|| format!("\"{}\" has no word for a heading to match", truncate_for_message(name)))
        };
        let mut names = input.split('|');
        let primary_name = names.next().unwrap_or_default();
        let (match_key, alias_keys) =
            (parse_match_key(primary_name)?, names.map(parse_match_key).collect::<Result<_, _>>()?);
        Ok(Self { display_name: primary_name.trim().to_owned(), match_key, alias_keys })
    }
}

impl fmt::Display for SectionName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.display_name)
    }
}
