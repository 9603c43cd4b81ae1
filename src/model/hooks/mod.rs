//! The checks that a node's `exit` list can name. The fields of each hook's struct are its parameters.

mod board;
mod boundaries;
mod checks_pass;
mod completed_task_paths;
mod deltas;
mod description;
mod each_section;
mod evidence_paths;
mod lint;
mod main_spec;
mod not_checked;
mod open_questions;
mod task_counter;
mod traces;
mod validate_artifacts;
mod verify_tests;

use std::fmt::Debug;
use std::ops::Range;
use std::rc::Rc;

pub(crate) use description::HookDescription;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
pub(crate) use task_counter::{TaskCounter, TaskCounts};
pub(crate) use traces::trace_spec;

use crate::base::diagnostic::{Finding, ReadError, Rule};
use crate::base::util::path::RepoPath;
use crate::base::util::text::truncate_for_message;
use crate::base::yaml::{self, YamlError};
use crate::model::board::Board;
use crate::model::item::{Artifact, Item};
use crate::model::spec::Project;
use crate::model::templates::Boilerplate;
use crate::parse::markdown::{Block, Document};

/// Every hook, with the names that a graph can use for it.
pub(crate) const HOOK_KINDS: &[HookKind] = &[
    HookKind::new::<validate_artifacts::ValidateArtifactsHook>(&["validate-artifacts"]),
    HookKind::new::<boundaries::BoundariesHook>(&["enforces-boundaries-from"]),
    HookKind::new::<lint::LintHook>(&["lint", "lint-artifacts"]),
    HookKind::new::<open_questions::OpenQuestionsHook>(&["open-questions"]),
    HookKind::new::<traces::TracesHook>(&["traces"]),
    HookKind::new::<each_section::EachSectionHook>(&["each-section"]),
    HookKind::new::<checks_pass::ChecksPassHook>(&["checks-pass"]),
    HookKind::new::<deltas::DeltasHook>(&["deltas"]),
    HookKind::new::<main_spec::MainSpecHook>(&["main-spec"]),
    HookKind::new::<completed_task_paths::CompletedTaskPathsHook>(&["ticked-paths-exist"]),
    HookKind::new::<evidence_paths::EvidencePathsHook>(&["evidence-paths-exist"]),
    HookKind::new::<verify_tests::VerifyTestsHook>(&["verify-tests"]),
    HookKind::new::<board::BoardHook>(&["board"]),
    HookKind::new::<not_checked::NotCheckedHook>(&["not-checked"]),
];

/// Describes what `verify-tests` cannot check without test results.
pub(crate) const TESTS_PASS_DESCRIPTION: &str = "that the tests pass";
const MAX_FINDINGS_PER_KIND: usize = 2000;

/// A check that a node runs on a work item. There is no "skipped" result: a check that cannot run is reported as a
/// finding.
pub trait Hook: Debug + Send + Sync {
    fn check(&self, input: &HookInput<'_>) -> Vec<Finding>;

    /// Returns what this hook reads and reports. The graph compiler calls this once.
    fn describe(&self) -> HookDescription;

    /// Returns an error message if the parameters are valid individually but not in combination.
    fn find_parameter_error(&self) -> Option<&'static str> {
        None
    }
}

/// The work item and context that a hook evaluates.
pub struct HookInput<'a> {
    /// The readable artifacts. The node has already reported the unreadable ones.
    pub artifacts: &'a [Rc<Artifact>],
    pub item: &'a Item<'a>,
    pub boilerplate: &'a Boilerplate,
    pub project: &'a Project,
    /// `None` if the item has no work packages.
    pub board: Option<&'a Board>,
}

impl HookInput<'_> {
    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.artifacts.iter().map(|artifact| &artifact.document)
    }

    /// Returns false only if `path` is known not to exist relative to the item, the repository root, the project, and
    /// each package of the project.
    pub fn may_have_file(&self, path: &str) -> bool {
        let (tree, root, project_directory) = (self.item.tree, RepoPath::root(), &self.project.directory);
        let may_exist_in = |directory: &RepoPath| {
            directory
                .resolve_relative(path)
                .is_none_or(|path| !matches!(tree.resolve_symlinks(&path, &root), Err(ReadError::NotFound)))
        };
        [&self.item.directory, &root, project_directory].into_iter().any(may_exist_in)
            || RepoPath::parse(path).is_some_and(|path| tree.may_exist_in_package(project_directory, &path))
    }
}

type HookLoader = fn(&yaml::Node, &mut Vec<YamlError>) -> Option<Box<dyn Hook>>;

#[derive(Debug)]
pub struct HookKind {
    /// The canonical name, followed by its aliases.
    pub names: &'static [&'static str],
    pub load: HookLoader,
    pub generate_schema: fn(&mut SchemaGenerator) -> Schema,
}

impl HookKind {
    const fn new<H: Hook + DeserializeOwned + JsonSchema + 'static>(names: &'static [&'static str]) -> Self {
        Self {
            names,
            load: |parameters, errors| {
                let hook = yaml::deserialize::<H>(parameters, errors)?;
                if let Some(message) = hook.find_parameter_error().filter(|_| errors.is_empty()) {
                    errors.push(parameters.create_error(message));
                }
                Some(Box::new(hook))
            },
            generate_schema: H::json_schema,
        }
    }

    pub fn from_name(name: &str) -> Option<&'static Self> {
        HOOK_KINDS.iter().find(|kind| kind.names.contains(&name))
    }

    pub fn name(&self) -> &'static str {
        self.names.first().copied().unwrap_or_default()
    }
}

/// Keeps the first `MAX_FINDINGS_PER_KIND` of `findings`, plus one that represents the remainder. The subject of that
/// finding is the full text of `document`, so the baseline does not suppress it after any edit.
fn truncate_findings(mut findings: impl Iterator<Item = Finding>, document: &Document) -> Vec<Finding> {
    let mut retained: Vec<_> = findings.by_ref().take(MAX_FINDINGS_PER_KIND).collect();
    if let Some(mut first_omitted) = findings.next() {
        // Warnings must not displace an error.
        if !first_omitted.is_blocking()
            && let Some(error) = findings.find(Finding::is_blocking)
        {
            first_omitted = error;
        }
        first_omitted.message += "; further findings are not listed";
        retained.push(first_omitted.with_subject(document.source.text()));
    }
    retained
}

/// Returns a `ForbiddenText` finding for `range` of the text of `block`. `None` if `range` is empty, code or struck
/// through.
fn check_for_forbidden_text(document: &Document, block: &Block, range: Range<usize>, help: &str) -> Option<Finding> {
    if range.is_empty() || document.is_code(block, range.start) || document.is_struck(block, range.start) {
        return None;
    }
    let source_text = document.restore_original_text(
        block,
        range.start,
        document.get_block_text(block).get(range.clone()).unwrap_or_default(),
    );
    let start = document.get_source_offset(block, range.start);
    let message = format!("forbidden text: {}", truncate_for_message(&source_text));
    Some(
        document
            .source
            .create_finding_at(Rule::ForbiddenText, start..start + source_text.len(), message)
            .help(help)
            .with_subject(source_text),
    )
}

/// Returns a finding for each unclosed comment. The text that it hides is not checked, so every hook that reads a whole
/// file reports it.
fn find_unclosed_comments(document: &Document) -> impl Iterator<Item = Finding> {
    document.unclosed_comments().iter().map(|comment| {
        let message = "comment is never closed, so the text after it is hidden";
        let finding = document.source.create_finding_at(Rule::UnclosedComment, comment.span.clone(), message);
        finding.help("end the comment with -->").with_subject(document.source.slice(comment.span.clone()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::diagnostic::SourceText;

    #[test]
    fn truncation_keeps_an_error_that_follows_the_warnings() {
        let document = Document::parse(SourceText::from_named_text("spec.md", "Text.")).unwrap();
        let create_error = || document.source.create_finding(Rule::SectionShape, "invalid section");
        let warnings = std::iter::repeat_with(|| create_error().cap_at_warning()).take(MAX_FINDINGS_PER_KIND + 5);
        let retained = truncate_findings(warnings.chain([create_error()]), &document);
        assert_eq!(retained.len(), MAX_FINDINGS_PER_KIND + 1);
        assert!(retained.iter().any(Finding::is_blocking));
    }
}
