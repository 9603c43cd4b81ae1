//! Parses a delta: the operations that one file of an OpenSpec change applies to a capability's requirements.

use super::requirement::parse_requirement_heading;
use super::{Requirement, RequirementName, SpecLine, SpecLines, parse_requirements};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum DeltaOperation {
    Added,
    Modified,
    Removed,
    Renamed,
}

#[derive(Default)]
pub(crate) struct Delta<'a> {
    /// The headings of the delta sections.
    pub section_headings: Vec<SpecLine<'a>>,
    pub added: Vec<Requirement<'a>>,
    pub modified: Vec<Requirement<'a>>,
    pub removed: Vec<RequirementName<'a>>,
    pub renamed: Vec<RequirementRename<'a>>,
    /// The FROM lines with no following TO line, and the TO lines with no preceding FROM line.
    pub unpaired_renames: Vec<RequirementName<'a>>,
    /// Requirements outside every delta section, which are ignored.
    pub ignored_requirements: Vec<RequirementName<'a>>,
    /// Other `###` headings among the added and modified requirements.
    pub other_headings: Vec<SpecLine<'a>>,
}

pub(crate) struct RequirementRename<'a> {
    pub from: RequirementName<'a>,
    pub to: RequirementName<'a>,
}

impl DeltaOperation {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Added => "ADDED",
            Self::Modified => "MODIFIED",
            Self::Removed => "REMOVED",
            Self::Renamed => "RENAMED",
        }
    }

    /// Parses a section title such as "ADDED Requirements". Returns `None` for any other title.
    pub(crate) fn from_title(title: &str) -> Option<Self> {
        let (keyword, _) = title.split_once(' ').filter(|(_, noun)| noun.eq_ignore_ascii_case("Requirements"))?;
        [Self::Added, Self::Modified, Self::Removed, Self::Renamed]
            .into_iter()
            .find(|operation| operation.as_str().eq_ignore_ascii_case(keyword))
    }
}

impl<'a> Delta<'a> {
    pub(crate) fn parse(lines: &'a SpecLines<'a>) -> Self {
        let mut delta = Self::default();
        let preamble = lines.all().iter().take_while(|line| line.title_at_level(2).is_none());
        delta.ignored_requirements.extend(preamble.filter_map(|line| build_name(line, line.requirement_name())));
        for section in lines.sections() {
            let unfenced_lines = section.body.iter().filter(|line| !line.is_in_code_fence);
            let Some(operation) = DeltaOperation::from_title(section.title) else {
                delta
                    .ignored_requirements
                    .extend(unfenced_lines.filter_map(|line| build_name(line, line.requirement_name())));
                continue;
            };
            delta.section_headings.push(section.heading);
            match operation {
                DeltaOperation::Added => delta.added.extend(parse_requirements(section.body)),
                DeltaOperation::Modified => delta.modified.extend(parse_requirements(section.body)),
                DeltaOperation::Removed => delta.removed.extend(unfenced_lines.filter_map(parse_removed_name)),
                DeltaOperation::Renamed => delta.pair_renames(unfenced_lines),
            }
            if matches!(operation, DeltaOperation::Added | DeltaOperation::Modified) {
                let is_other_heading =
                    |line: &&SpecLine<'a>| line.title_at_level(3).is_some() && line.requirement_name().is_none();
                delta.other_headings.extend(section.body.iter().filter(is_other_heading));
            }
        }
        delta
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.added.is_empty() && self.modified.is_empty() && self.removed.is_empty() && self.renamed.is_empty()
    }

    /// Yields the names of the main spec requirements that the delta modifies, removes or renames.
    pub(crate) fn replaced_names(&self) -> impl Iterator<Item = &RequirementName<'a>> {
        let modified = self.modified.iter().map(|requirement| &requirement.name);
        modified.chain(&self.removed).chain(self.renamed.iter().map(|rename| &rename.from))
    }

    fn pair_renames(&mut self, lines: impl Iterator<Item = &'a SpecLine<'a>>) {
        let mut from = None;
        for line in lines {
            let text = strip_bullet(line.text).unwrap_or(line.text.trim_start());
            if let Some(name) = build_name(line, text.strip_prefix("FROM:").and_then(parse_quoted_name)) {
                self.unpaired_renames.extend(from.replace(name));
            } else if let Some(to) = build_name(line, text.strip_prefix("TO:").and_then(parse_quoted_name)) {
                match from.take() {
                    Some(from) => self.renamed.push(RequirementRename { from, to }),
                    None => self.unpaired_renames.push(to),
                }
            }
        }
        self.unpaired_renames.extend(from);
    }
}

fn build_name<'a>(line: &SpecLine<'a>, name: Option<&'a str>) -> Option<RequirementName<'a>> {
    Some(RequirementName { text: name?, span: line.span() })
}

/// Returns the name in a requirement heading, or in a bullet that quotes one. Returns `None` for any other `line`.
fn parse_removed_name<'a>(line: &SpecLine<'a>) -> Option<RequirementName<'a>> {
    build_name(line, line.requirement_name().or_else(|| parse_quoted_name(strip_bullet(line.text)?)))
}

fn strip_bullet(text: &str) -> Option<&str> {
    Some(text.trim_start().strip_prefix(['-', '*', '+'])?.trim_start())
}

/// Returns the name in a requirement heading that may be in backticks, or `None` if `text` is not one. Here
/// "Requirement:" is case-sensitive.
fn parse_quoted_name(text: &str) -> Option<&str> {
    let text = text.trim();
    let text = text.strip_prefix('`').unwrap_or(text);
    text.strip_prefix("###")?.trim_start().strip_prefix("Requirement:")?;
    parse_requirement_heading(text.strip_suffix('`').unwrap_or(text))
}
