//! Splits a file into lines, and records whether each is inside a code fence.

use std::ops::Range;

use crate::base::diagnostic::SourceText;

/// The non-blank lines of an OpenSpec file.
pub(crate) struct SpecLines<'a>(Vec<SpecLine<'a>>);

#[derive(Debug, Clone, Copy)]
pub(crate) struct SpecLine<'a> {
    pub text: &'a str,
    start: usize,
    pub is_in_code_fence: bool,
}

/// A heading with the lines below it.
pub(crate) struct Section<'a> {
    pub title: &'a str,
    pub heading: SpecLine<'a>,
    pub body: &'a [SpecLine<'a>],
}

impl<'a> SpecLines<'a> {
    pub(crate) fn from_source(source: &'a SourceText) -> Self {
        let mut lines = Vec::new();
        let mut open_fence: Option<&str> = None;
        for (start, text) in source.lines().filter(|(_, text)| !text.trim().is_empty()) {
            let fence = parse_code_fence(text.trim());
            lines.push(SpecLine { text, start, is_in_code_fence: open_fence.or(fence).is_some() });
            open_fence = match (open_fence, fence) {
                (Some(opening), Some(closing)) if closing == text.trim() && closing.starts_with(opening) => None,
                _ => open_fence.or(fence),
            };
        }
        Self(lines)
    }

    pub(crate) fn all(&self) -> &[SpecLine<'a>] {
        &self.0
    }

    /// Each `##` heading, with the lines up to the next.
    pub(crate) fn sections(&self) -> impl Iterator<Item = Section<'_>> {
        Section::split_lines(&self.0, |line| line.title_at_level(2))
    }
}

/// Returns the run of three or more backticks or tildes at the start of `text`, or `None` if there is none.
fn parse_code_fence(text: &str) -> Option<&str> {
    let fence_char = text.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    text.strip_suffix(text.trim_start_matches(fence_char)).filter(|run| run.len() >= 3)
}

impl<'a> SpecLine<'a> {
    pub(crate) fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// Returns the heading level and title, or `None` if the line is not a heading.
    pub(crate) fn heading(&self) -> Option<(usize, &'a str)> {
        let title = self.text.trim_start_matches('#');
        let level = self.text.len() - title.len();
        let is_heading = (1..=6).contains(&level) && title.starts_with(char::is_whitespace) && !self.is_in_code_fence;
        is_heading.then(|| (level, title.trim()))
    }

    pub(crate) fn title_at_level(&self, level: usize) -> Option<&'a str> {
        self.heading().filter(|(heading_level, _)| *heading_level == level).map(|(_, title)| title)
    }
}

impl<'a> Section<'a> {
    /// Yields a section for each line for which `get_title` returns a title, up to the next such line.
    pub(crate) fn split_lines(
        lines: &'a [SpecLine<'a>],
        get_title: impl Fn(&SpecLine<'a>) -> Option<&'a str> + Copy,
    ) -> impl Iterator<Item = Self> {
        lines.chunk_by(move |_, next| get_title(next).is_none()).filter_map(move |chunk| {
            let (heading, body) = chunk.split_first()?;
            Some(Self { title: get_title(heading)?, heading: *heading, body })
        })
    }

    /// Returns the section at the start of `lines`, up to the next heading of the same or a higher level, or `None` if
    /// the first line is not a heading.
    pub(crate) fn parse_first(lines: &'a [SpecLine<'a>]) -> Option<Self> {
        let (heading, rest) = lines.split_first()?;
        let (level, title) = heading.heading()?;
        let end = rest.iter().position(|line| line.heading().is_some_and(|(other_level, _)| other_level <= level));
        Some(Self { title, heading: *heading, body: rest.get(..end.unwrap_or(rest.len()))? })
    }

    /// Yields the direct subsections, regardless of their heading levels.
    pub(crate) fn children(&self) -> impl Iterator<Item = Self> + use<'a> {
        let mut rest = self.body;
        std::iter::from_fn(move || {
            rest = rest.get(rest.iter().position(|line| line.heading().is_some())?..)?;
            let child = Self::parse_first(rest)?;
            rest = rest.get(child.body.len() + 1..)?;
            Some(child)
        })
    }
}
