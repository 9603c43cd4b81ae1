//! `each-section`: checks that all sections with a matching heading have the required structure.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Hook, HookDescription, HookInput, truncate_findings};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::regex_pattern::RegexPattern;
use crate::base::util::text::truncate_for_message;
use crate::model::item::ArtifactName;
use crate::model::templates::Boilerplate;
use crate::parse::markdown::{Block, BlockKind, Document, Heading};

const EMPTY_SECTION_HELP: &str = "write the section; comments, placeholders and template text are not content";

/// Each matching heading must have the required sub-section, text or parent heading.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct EachSectionHook {
    /// A regex for the headings to check.
    heading: RegexPattern,
    /// Skip headings that are nested under a heading that matches this regex.
    except_under: Option<RegexPattern>,
    /// Each section must have a non-empty sub-section with a heading that matches this regex.
    child: Option<RegexPattern>,
    /// A sub-section with any other heading counts as `child` if its text matches this regex.
    child_text: Option<RegexPattern>,
    /// The section's own text, before any sub-heading, must match this regex.
    text: Option<RegexPattern>,
    /// Each section must be nested under a heading that matches this regex.
    parent: Option<RegexPattern>,
    /// Files that must each have a non-empty matching section. If none of them exists, another artifact must.
    required_in: Option<ArtifactName>,
    /// A description of the expected content, such as "a scenario". Messages use it instead of the regex.
    #[serde(rename = "wants")]
    expected_description: Option<String>,
}

impl Hook for EachSectionHook {
    fn check(&self, input: &HookInput<'_>) -> Vec<Finding> {
        let mut findings = self.check_required_files(input);
        for document in input.documents() {
            let section_findings = self
                .select_headings(document)
                .flat_map(|heading| self.check_section(document, heading, input.boilerplate));
            findings.extend(truncate_findings(section_findings, document));
        }
        findings
    }

    fn describe(&self) -> HookDescription {
        HookDescription::from_rules([Rule::SectionShape])
    }

    fn find_parameter_error(&self) -> Option<&'static str> {
        if self.child_text.is_some() && self.child.is_none() {
            return Some("childText needs `child`");
        }
        let has_no_checks =
            self.child.is_none() && self.text.is_none() && self.parent.is_none() && self.required_in.is_none();
        has_no_checks.then_some("there is nothing to check: give child, text, parent or requiredIn")
    }
}

impl EachSectionHook {
    fn select_headings<'d>(&self, document: &'d Document) -> impl Iterator<Item = &'d Heading> {
        document.headings().iter().filter(move |heading| {
            document.is_heading_match(heading, &self.heading)
                && !self
                    .except_under
                    .as_ref()
                    .is_some_and(|exclusion_pattern| has_matching_ancestor(document, heading, exclusion_pattern))
        })
    }

    fn check_required_files(&self, input: &HookInput<'_>) -> Vec<Finding> {
        let Some(name) = self.required_in.as_ref() else { return Vec::new() };
        let lacks_section = |document: &Document| {
            let is_content = |block: &Block| block.kind == BlockKind::Heading || document.has_content(block);
            !self.select_headings(document).any(|heading| document.get_section_blocks(heading).iter().any(is_content))
        };
        let matching_artifacts = input.artifacts.iter().filter(|artifact| name.matches_path(&artifact.relative_path));
        let mut required_documents: Vec<_> = matching_artifacts.map(|artifact| &artifact.document).collect();
        if required_documents.is_empty() && input.documents().all(lacks_section) {
            required_documents.extend(input.documents().next());
        }
        required_documents
            .into_iter()
            .filter(|document| lacks_section(document))
            .map(|document| self.create_missing_or_empty_section_finding(document))
            .collect()
    }

    fn create_missing_or_empty_section_finding(&self, document: &Document) -> Finding {
        if let Some(heading) = self.select_headings(document).next() {
            let message =
                format!("\"{}\" is empty", truncate_for_message(&document.get_original_heading_text(heading)));
            return document
                .source
                .create_finding_at(Rule::SectionShape, heading.span(), &message)
                .help(EMPTY_SECTION_HELP)
                .with_subject(message);
        }
        let expected = self.describe_expected("a heading", &self.heading);
        let finding = document.source.create_finding(Rule::SectionShape, format!("the file lacks {expected}"));
        finding.help(format!("add {expected}")).with_subject(&expected)
    }

    fn check_section(&self, document: &Document, heading: &Heading, boilerplate: &Boilerplate) -> Vec<Finding> {
        let is_content = |block: &Block| boilerplate.has_authored_content(document, block);
        let create_finding = |reported_heading: &Heading, finding: &str, help: &str| {
            let message = format!(
                "\"{}\" {finding}",
                truncate_for_message(&document.get_original_heading_text(reported_heading))
            );
            let subject = format!("{} {message}", document.get_heading_text(heading));
            document
                .source
                .create_finding_at(Rule::SectionShape, reported_heading.span(), message)
                .help(help)
                .with_subject(subject)
        };
        let mut findings = Vec::new();
        if let Some(child) = self.child.as_ref() {
            let children = document
                .list_subheadings(heading)
                .filter(|subheading| self.is_matching_child(document, subheading, child));
            let (filled, empty): (Vec<_>, Vec<_>) =
                children.partition(|subheading| document.get_section_blocks(subheading).iter().any(is_content));
            if filled.is_empty() && empty.is_empty() {
                let expected = self.describe_expected("a sub-section", child);
                findings.push(create_finding(
                    heading,
                    &format!("lacks {expected}"),
                    &format!("add {expected}, under a deeper heading"),
                ));
            }
            for subheading in empty {
                let finding = create_finding(subheading, "is empty", EMPTY_SECTION_HELP);
                findings.push(if filled.is_empty() { finding } else { finding.cap_at_warning() });
            }
        }
        if let Some(text) = self.text.as_ref() {
            let mut own_blocks =
                document.get_section_blocks(heading).iter().take_while(|block| block.kind != BlockKind::Heading);
            if !own_blocks.any(|block| document.get_searchable_text(block).is_match(text) && is_content(block)) {
                let expected = self.describe_expected("text", text);
                findings.push(create_finding(
                    heading,
                    &format!("lacks {expected}"),
                    &format!("write {expected} directly below the heading"),
                ));
            }
        }
        if let Some(parent) = self.parent.as_ref().filter(|parent| !has_matching_ancestor(document, heading, parent)) {
            let help = "move it there, or deepen the heading that comes between them";
            findings.push(create_finding(
                heading,
                &format!("is not under {}", self.describe_expected("a heading", parent)),
                help,
            ));
        }
        findings
    }

    fn is_matching_child(&self, document: &Document, subheading: &Heading, child_pattern: &RegexPattern) -> bool {
        let matches_child_text = |block: &Block| {
            self.child_text.as_ref().is_some_and(|pattern| document.get_searchable_lines(block).is_match(pattern))
        };
        document.is_heading_match(subheading, child_pattern)
            || document.get_section_blocks(subheading).iter().any(matches_child_text)
    }

    fn describe_expected(&self, kind: &str, pattern: &RegexPattern) -> String {
        self.expected_description.clone().unwrap_or_else(|| format!("{kind} that matches {pattern}"))
    }
}

fn has_matching_ancestor(document: &Document, heading: &Heading, title_pattern: &RegexPattern) -> bool {
    document.list_ancestor_headings(heading).any(|ancestor| document.is_heading_match(ancestor, title_pattern))
}
