//! `lint`: finds errors that break the rendering of a page.

mod diagram;
mod fences;
mod links;

use std::num::NonZeroU64;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Hook, HookDescription, HookInput, MAX_FINDINGS_PER_KIND, check_for_forbidden_text, find_unclosed_comments,
    truncate_findings,
};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::regex_pattern::RegexPattern;
use crate::base::yaml::NonEmpty;
use crate::parse::markdown::{Block, Document};

/// Files must have no conflict marker, no unclosed fence or comment, and no invalid Mermaid diagram.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct LintHook {
    /// Parse each `mermaid` fence.
    #[serde(default = "default_true")]
    diagrams: bool,
    /// The maximum number of characters in a line, outside front matter, code and tables.
    max_line_length: Option<NonZeroU64>,
    /// Regular expressions that rendered text outside code must not match.
    forbid: Option<NonEmpty<RegexPattern>>,
    /// A paragraph, list item or row that matches one of these is exempt from `forbid`.
    allow: Option<NonEmpty<RegexPattern>>,
    /// The help text to show for a match of `forbid`.
    help: Option<String>,
    /// Relative links, and anchors within the file, must resolve.
    #[serde(default)]
    links: bool,
    /// No block may begin with a checkbox that is not a task, such as one in a table.
    #[serde(default)]
    #[serde(rename = "strayBoxes")]
    stray_checkboxes: bool,
}

fn default_true() -> bool {
    true
}

impl Hook for LintHook {
    fn check(&self, input: &HookInput<'_>) -> Vec<Finding> {
        let mut all_findings = Vec::new();
        for artifact in input.artifacts {
            let document = &artifact.document;
            let mut findings = Vec::new();
            let mut add_findings = |new_findings: &mut dyn Iterator<Item = Finding>| {
                findings.extend(truncate_findings(new_findings, document))
            };
            add_findings(&mut find_conflict_markers(document));
            add_findings(&mut fences::find_unclosed_fences(document));
            add_findings(&mut fences::find_stray_fences(document));
            add_findings(&mut find_unclosed_comments(document));
            if self.diagrams {
                add_findings(&mut diagram::find_invalid_diagrams(document).into_iter());
            }
            if let Some(max_length) = self.max_line_length {
                add_findings(&mut find_long_lines(document, max_length.get()));
            }
            for pattern in NonEmpty::slice_or_empty(&self.forbid) {
                add_findings(&mut self.find_forbidden_text(pattern, document));
            }
            if self.stray_checkboxes {
                add_findings(&mut find_stray_checkboxes(document));
            }
            if self.links {
                add_findings(&mut links::find_broken_links(artifact, input.item.tree));
            }
            findings.sort_by_key(Finding::line);
            all_findings.append(&mut findings);
        }
        all_findings
    }

    fn describe(&self) -> HookDescription {
        HookDescription::from_rules([Rule::ConflictMarker, Rule::UnclosedFence, Rule::UnclosedComment])
            .with_rules_if(self.diagrams, [Rule::Diagram])
            .with_rules_if(self.max_line_length.is_some(), [Rule::LineLength])
            .with_rules_if(self.forbid.is_some() || self.stray_checkboxes, [Rule::ForbiddenText])
            .with_rules_if(self.links, [Rule::BrokenLink])
    }
}

fn find_conflict_markers(document: &Document) -> impl Iterator<Item = Finding> {
    document.find_conflict_markers().into_iter().map(|span| {
        let finding = document.source.create_finding_at(
            Rule::ConflictMarker,
            span.clone(),
            "merge conflict marker left in the file",
        );
        finding
            .help("keep the text that you want, and delete the <<<<<<<, ======= and >>>>>>> lines")
            .with_subject(document.source.slice(span))
    })
}

fn find_stray_checkboxes(document: &Document) -> impl Iterator<Item = Finding> {
    document.blocks().iter().filter_map(|block| {
        let text = document.get_block_text(block);
        let unindented = text.strip_prefix(' ').unwrap_or(text);
        let after_checkbox = unindented.strip_prefix("- ").unwrap_or(unindented).strip_prefix("[ ]")?;
        let help = "a checkbox outside a list item is not counted as a task; make it a list item";
        check_for_forbidden_text(document, block, 0..text.len() - after_checkbox.len(), help)
    })
}

fn find_long_lines(document: &Document, max_length: u64) -> impl Iterator<Item = Finding> {
    let is_standalone_url = |line: &str| {
        line.split_whitespace()
            .next_back()
            .is_some_and(|word| word.contains("://") && word.len() + 12 > line.trim().len())
    };
    document.list_wrappable_lines().filter_map(move |(start, line)| {
        let (excess_offset, _) =
            line.trim_end().char_indices().nth(max_length as usize).filter(|_| !is_standalone_url(line))?;
        let message =
            format!("line is {} characters long, over the limit of {max_length}", line.trim_end().chars().count());
        Some(
            document
                .source
                .create_finding_at(Rule::LineLength, start + excess_offset..start + line.len(), message)
                .help("wrap the line")
                .with_subject(line),
        )
    })
}

impl LintHook {
    fn find_forbidden_text<'a>(
        &'a self,
        pattern: &'a RegexPattern,
        document: &'a Document,
    ) -> impl Iterator<Item = Finding> {
        document.blocks().iter().flat_map(move |block| self.find_forbidden_text_in_block(block, pattern, document))
    }

    fn find_forbidden_text_in_block(&self, block: &Block, pattern: &RegexPattern, document: &Document) -> Vec<Finding> {
        let searchable_text = document.get_searchable_text(block);
        if !searchable_text.is_match(pattern)
            || NonEmpty::slice_or_empty(&self.allow).iter().any(|allowed| searchable_text.is_match(allowed))
        {
            return Vec::new();
        }
        let default_help = || format!("resolve or remove the text: the graph forbids text that matches {pattern}");
        let help = self.help.clone().unwrap_or_else(default_help);
        let findings = searchable_text
            .find_matches(pattern, [])
            .filter_map(|pattern_match| check_for_forbidden_text(document, block, pattern_match.range, &help));
        findings.take(MAX_FINDINGS_PER_KIND + 1).collect()
    }
}
