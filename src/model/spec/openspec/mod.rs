//! Parses OpenSpec's specs and deltas in the same way as OpenSpec.
//!
//! OpenSpec parses lines, not rendered Markdown: a heading in a comment counts, and an indented one does not. It
//! archives only what it parses, so these types follow the same rules.

mod delta;
mod delta_file;
mod lines;
mod requirement;

pub(crate) use delta::{Delta, DeltaOperation, RequirementRename};
pub(crate) use delta_file::DeltaFile;
pub(crate) use lines::{Section, SpecLine, SpecLines};
pub(crate) use requirement::{Requirement, RequirementName, normalize_requirement_name, parse_requirements};

/// The name of the only file that is read in each capability's directory.
pub(crate) const SPEC_FILE: &str = "spec.md";

/// Returns the capability of a delta file: `auth/login` for `specs/auth/login/spec.md`. Returns `None` if `file` is not
/// a delta file.
pub(crate) fn parse_capability(file: &str) -> Option<&str> {
    file.strip_prefix("specs/")?.strip_suffix(SPEC_FILE)?.strip_suffix('/')
}

impl SpecLines<'_> {
    /// Returns the requirements of a main spec, which are those in its first "## Requirements" section.
    pub(crate) fn parse_main_requirements(&self) -> Vec<Requirement<'_>> {
        self.find_requirements_section().map_or_else(Vec::new, |section| parse_requirements(section.body))
    }

    pub(crate) fn find_requirements_section(&self) -> Option<Section<'_>> {
        self.sections().find(|section| section.title.eq_ignore_ascii_case("Requirements"))
    }
}
