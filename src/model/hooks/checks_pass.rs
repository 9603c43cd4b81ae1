//! `checks-pass`: validates a section in which authors record their own checks, such as Spec Kit's Constitution Check.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Hook, HookDescription, HookInput, truncate_findings};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::text::truncate_for_message;
use crate::model::spec::{TaskState, Tasks};
use crate::parse::markdown::{Block, BlockKind, Document, Heading, SectionName};

/// Matched in uppercase only, because ordinary prose also mentions failures.
const FAILURE_KEYWORDS: [&str; 4] = ["FAIL", "FAILED", "FAILS", "VIOLATION"];

/// If the section exists, it must be filled in, with no check unchecked or marked FAIL. Findings are warnings.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ChecksPassHook {
    /// The heading of the section.
    section: SectionName,
}

impl Hook for ChecksPassHook {
    fn check(&self, input: &HookInput<'_>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for document in input.documents() {
            for (heading, blocks) in document.find_sections(&self.section) {
                let has_content = |block: &Block| {
                    input.boilerplate.has_authored_content(document, block)
                        && !is_template_instruction(document.get_block_text(block))
                };
                if blocks.iter().any(has_content) {
                    findings.extend(truncate_findings(self.find_unmet_checks(document, blocks), document));
                } else {
                    findings.push(self.create_unfilled_section_finding(document, heading));
                }
            }
        }
        findings
    }

    fn describe(&self) -> HookDescription {
        HookDescription::from_rules([Rule::CheckUnmet])
    }
}

impl ChecksPassHook {
    fn find_unmet_checks(&self, document: &Document, blocks: &[Block]) -> impl Iterator<Item = Finding> {
        let tasks = Tasks::from_document(document);
        blocks.iter().filter(|block| !matches!(block.kind, BlockKind::Code | BlockKind::TableHeader)).filter_map(
            move |block| {
                let text = document.get_block_text(block);
                let own_task = tasks
                    .find_enclosing(block.span().end.saturating_sub(1))
                    .filter(|task| task.block().is_some_and(|task_block| task_block.span() == block.span()));
                let state_description = match own_task.map(|task| task.state()) {
                    _ if is_marked_failed(text) => "fails",
                    Some(TaskState::Open) => "is unchecked",
                    _ => return None,
                };
                let message =
                    format!("a check under {} {state_description}: {}", self.section, truncate_for_message(text));
                let finding = document.source.create_finding_at(Rule::CheckUnmet, block.span(), message);
                Some(
                    finding
                        .help("change the plan so that it passes, or say there why the exception is needed")
                        .with_subject(text),
                )
            },
        )
    }

    fn create_unfilled_section_finding(&self, document: &Document, heading: &Heading) -> Finding {
        let finding = document.source.create_finding_at(
            Rule::CheckUnmet,
            heading.span(),
            format!("{} is not filled in", self.section),
        );
        finding.help("list each rule that applies to this work, and state whether it is met")
    }
}

/// Whether `text` is one of the template's two instruction lines. They are matched here because a repository might not
/// commit its templates.
fn is_template_instruction(text: &str) -> bool {
    let text = text.trim();
    text.starts_with("GATE: Must pass") || (text.starts_with('[') && text.ends_with(']'))
}

/// Whether `text` marks a check as failed. False for "PASS/FAIL", "No VIOLATION" and "Tests must FAIL first: PASS".
fn is_marked_failed(text: &str) -> bool {
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_negated = |preceding_words: &[&str]| {
        preceding_words.last().is_some_and(|word| ["no", "not", "must", "to"].contains(&word.to_lowercase().as_str()))
    };
    let has_failure_keyword =
        (0..words.len()).any(|index| FAILURE_KEYWORDS.contains(&words[index]) && !is_negated(&words[..index]));
    (has_failure_keyword || text.contains('❌')) && !words.contains(&"PASS") && !text.contains('✅')
}
