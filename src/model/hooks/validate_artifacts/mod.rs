//! `validate-artifacts`: checks the lock status, front matter, sections and checkboxes.

mod front_matter;
mod sections;
mod tasks;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Hook, HookDescription, HookInput, TaskCounter, find_unclosed_comments, truncate_findings};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::regex_pattern::RegexPattern;
use crate::base::yaml::NonEmpty;
use crate::model::item::ArtifactName;
use crate::model::templates::Boilerplate;
use crate::parse::markdown::{Document, SectionName};

/// The node's artifacts must exist and have the required structure.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ValidateArtifactsHook {
    /// Artifacts to check in addition to those that the node produces.
    validates: Option<NonEmpty<ArtifactName>>,
    /// Front matter must contain `status: approved`.
    #[serde(default)]
    locked: bool,
    /// Keys that front matter must have, each with its value.
    #[serde(default)]
    #[schemars(extend("additionalProperties" = {"type": ["string", "number", "boolean"]}))]
    front_matter: BTreeMap<String, String>,
    /// Headings that must be present, each with content.
    sections: Option<NonEmpty<SectionName>>,
    /// Entries of `sections` that apply to every item, so that "None." and "N/A" do not count as content.
    always_apply: Option<NonEmpty<SectionName>>,
    /// Sections that are filled in later. Each must be present and non-empty; template text is sufficient.
    reserved: Option<NonEmpty<SectionName>>,
    /// Accept translated headings. If the file's language is unknown, a missing section is a warning.
    #[serde(default)]
    translatable: bool,
    /// Each file must have content other than its template text.
    #[serde(default)]
    #[serde(rename = "written")]
    requires_content: bool,
    /// `complete`: tasks must exist and all be checked (on a board, approved). `ticked`: also accepts zero tasks.
    checkmarks: Option<CheckboxPolicy>,
    /// A task marked with `*` or "(optional)" can stay open, including its subtasks.
    #[serde(default)]
    allow_optional: bool,
    /// A regex for the text after the checkbox. A matching task can stay open, including its subtasks.
    optional_tasks: Option<RegexPattern>,
    /// Check `validates` only if this artifact is absent because its node was skipped.
    only_when_skipped: Option<ArtifactName>,
    /// Accepted for compatibility with runners, and ignored.
    #[serde(rename = "absentOutcome")]
    _absent_outcome: Option<String>,
    /// Accepted for compatibility with runners, and ignored.
    #[serde(rename = "gate")]
    _gate: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum CheckboxPolicy {
    Complete,
    Ticked,
}

impl Hook for ValidateArtifactsHook {
    fn check(&self, input: &HookInput<'_>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for document in input.documents() {
            findings.extend(front_matter::check_front_matter(document, self.locked, &self.front_matter));
            findings.extend(truncate_findings(find_unclosed_comments(document), document));
            findings.extend(if self.translatable {
                sections::check_translatable_sections(document, self.required_sections(), input.boilerplate)
            } else {
                sections::check_required_sections(document, self.required_sections(), input.boilerplate)
            });
            findings.extend(sections::check_always_applicable_sections(
                document,
                NonEmpty::slice_or_empty(&self.always_apply),
                input.boilerplate,
            ));
            findings.extend(sections::check_nonempty_sections(
                document,
                NonEmpty::slice_or_empty(&self.reserved),
                input.boilerplate,
            ));
            if self.requires_content {
                findings.extend(check_has_content(document, input.boilerplate));
            }
        }
        if let Some(task_counter) = self.create_task_counter() {
            let is_enabled = |finding: &Finding| {
                finding.rule != Rule::TasksNone || matches!(self.checkmarks, Some(CheckboxPolicy::Complete))
            };
            findings.extend(tasks::check_tasks(input, &task_counter).into_iter().filter(is_enabled));
        }
        findings
    }

    fn describe(&self) -> HookDescription {
        let description = HookDescription {
            validated_artifacts: NonEmpty::slice_or_empty(&self.validates).to_vec(),
            required_skipped_artifact: self.only_when_skipped.clone(),
            required_sections: self.required_sections().to_vec(),
            task_counter: self.create_task_counter(),
            ..HookDescription::from_rules([Rule::FrontMatter, Rule::UnclosedComment])
        };
        description
            .with_rules_if(self.locked, [Rule::NotLocked])
            .with_rules_if(
                self.sections.is_some() || self.reserved.is_some(),
                [Rule::SectionMissing, Rule::SectionEmpty],
            )
            .with_rules_if(self.requires_content, [Rule::ArtifactEmpty])
            .with_rules_if(
                self.checkmarks.is_some(),
                [Rule::TasksOpen, Rule::TasksNone, Rule::TaskWaived, Rule::TaskUnboxed, Rule::IdRepeated],
            )
    }

    fn find_parameter_error(&self) -> Option<&'static str> {
        let is_required = |name: &SectionName| {
            self.required_sections().iter().any(|required_name| required_name.to_string() == name.to_string())
        };
        match self.checkmarks {
            None if self.optional_tasks.is_some() => Some("optionalTasks needs `checkmarks`"),
            None if self.allow_optional => Some("allowOptional needs `checkmarks`"),
            _ if !NonEmpty::slice_or_empty(&self.always_apply).iter().all(is_required) => {
                Some("each of alwaysApply must be in `sections` too")
            }
            _ if self.only_when_skipped.is_some() && self.validates.is_none() => {
                Some("onlyWhenSkipped needs `validates`")
            }
            _ => None,
        }
    }
}

impl ValidateArtifactsHook {
    fn required_sections(&self) -> &[SectionName] {
        NonEmpty::slice_or_empty(&self.sections)
    }

    /// Returns `None` if the hook does not count checkboxes.
    fn create_task_counter(&self) -> Option<TaskCounter> {
        self.checkmarks.is_some().then(|| TaskCounter {
            allows_marked_optional: self.allow_optional,
            optional_pattern: self.optional_tasks.clone(),
        })
    }
}

fn check_has_content(document: &Document, boilerplate: &Boilerplate) -> Option<Finding> {
    if document.blocks().iter().any(|block| boilerplate.has_authored_content(document, block)) {
        return None;
    }
    let finding =
        document.source.create_finding(Rule::ArtifactEmpty, "artifact is empty, or is still only its template");
    Some(finding.help("add content; headings, comments and placeholders are not content"))
}
