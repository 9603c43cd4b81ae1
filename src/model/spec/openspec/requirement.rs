//! A `### Requirement: NAME` with its text and scenarios.

use std::ops::Range;

use super::{Section, SpecLine};
use crate::base::util::text::{collapse_whitespace, strip_prefix_ignoring_case};

/// A requirement's name, with the span of the line that contains it.
#[derive(Debug, Clone)]
pub(crate) struct RequirementName<'a> {
    pub text: &'a str,
    pub span: Range<usize>,
}

pub(crate) struct Requirement<'a> {
    pub name: RequirementName<'a>,
    /// The lines after the heading, up to the next requirement.
    pub body: &'a [SpecLine<'a>],
}

pub(crate) fn parse_requirements<'a>(lines: &'a [SpecLine<'a>]) -> Vec<Requirement<'a>> {
    let to_requirement = |section: Section<'a>| Requirement {
        name: RequirementName { text: section.title, span: section.heading.span() },
        body: section.body,
    };
    Section::split_lines(lines, SpecLine::requirement_name).map(to_requirement).collect()
}

/// Returns a comparison key for `name` that ignores case and spacing.
pub(crate) fn normalize_requirement_name(name: &str) -> String {
    collapse_whitespace(name).to_lowercase()
}

impl<'a> SpecLine<'a> {
    pub(crate) fn requirement_name(&self) -> Option<&'a str> {
        parse_requirement_heading(self.text).filter(|_| !self.is_in_code_fence)
    }
}

/// Returns the name in a heading such as "### Requirement: Renew a loan", or `None` if `text` is not such a heading.
pub(super) fn parse_requirement_heading(text: &str) -> Option<&str> {
    let name = strip_prefix_ignoring_case(text.strip_prefix("###")?.trim_start(), "Requirement:")?;
    (!name.is_empty()).then(|| strip_closing_hashes(name))
}

/// Strips the optional closing `#` sequence from the heading `title`.
fn strip_closing_hashes(title: &str) -> &str {
    let stripped = title.trim_end().trim_end_matches('#');
    if stripped.ends_with([' ', '\t']) { stripped.trim() } else { title.trim() }
}

impl<'a> Requirement<'a> {
    /// Returns the body lines before the first heading. Metadata lines such as `**ID**: 7` are returned only if there
    /// are no other lines.
    pub(crate) fn statement_lines(&self) -> Vec<&'a str> {
        let leading_lines =
            self.body.iter().take_while(|line| line.heading().is_none()).filter(|line| !line.is_in_code_fence);
        let is_metadata = |line: &&str| {
            let label = line.strip_prefix("**").and_then(|rest| rest.split_once("**:"));
            label.is_some_and(|(label, _)| !label.is_empty() && !label.contains('*'))
        };
        let (metadata, prose): (Vec<_>, Vec<_>) = leading_lines.map(|line| line.text.trim()).partition(is_metadata);
        if prose.is_empty() { metadata } else { prose }
    }

    /// Yields each `####` section, with any "Scenario:" prefix removed from its title.
    pub(crate) fn scenarios(&self) -> impl Iterator<Item = Section<'a>> + use<'a> {
        let body = self.body;
        let starts = (0..body.len()).filter(move |&index| body[index].title_at_level(4).is_some());
        starts.filter_map(move |index| Section::parse_first(&body[index..])).map(|section| {
            let title = strip_closing_hashes(section.title);
            Section { title: strip_prefix_ignoring_case(title, "Scenario:").unwrap_or(title).trim(), ..section }
        })
    }

    /// Returns the names of the scenarios that `new_requirement` lacks. A name that occurs twice here must occur twice
    /// there.
    pub(crate) fn find_scenarios_missing_from(&self, new_requirement: &Requirement<'_>) -> Vec<&'a str> {
        let mut remaining_counts = std::collections::HashMap::new();
        for scenario in new_requirement.scenarios() {
            *remaining_counts.entry(scenario.title).or_insert(0) += 1;
        }
        let mut is_missing =
            |name: &str| remaining_counts.get_mut(name).filter(|count| **count > 0).map(|count| *count -= 1).is_none();
        self.scenarios().map(|scenario| scenario.title).filter(|name| is_missing(name)).collect()
    }

    /// The source range from the heading to the end of the last body line.
    pub(crate) fn span(&self) -> Range<usize> {
        self.name.span.start..self.body.last().map_or(self.name.span.end, |last| last.span().end)
    }
}
