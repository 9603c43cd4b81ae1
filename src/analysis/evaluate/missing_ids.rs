//! The `requirement-id-missing` rule: a mandatory statement that no test can cite, because it has no id.

use std::collections::HashSet;

use super::{Evaluator, ItemTrace};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::text::truncate_for_message;
use crate::model::item::Item;
use crate::model::spec::has_uppercase_mandatory_keyword;
use crate::model::spec::outline::{self, EntryState, OutlineEntry, SpecFormat};

impl Evaluator<'_> {
    /// Returns a finding for each mandatory statement of `item` that has no id, or none while `trace` shows open tasks.
    pub fn check_missing_ids(&self, item: &Item<'_>, trace: &ItemTrace) -> Vec<Finding> {
        // OpenSpec's requirements are cited by name.
        let (SpecFormat::Prose(trace_config), artifact_names) = self.find_requirement_artifacts() else {
            return Vec::new();
        };
        if !trace.are_tasks_done {
            return Vec::new();
        }
        let tested_requirements = || trace.requirements.iter().filter(|requirement| requirement.requires_test);
        let has_tested_ids = tested_requirements().next().is_some();
        // A test cites such a requirement through its numbered criteria, so it does not cover an unnumbered one.
        let ids_with_criteria: HashSet<_> =
            tested_requirements().filter_map(|requirement| requirement.parent.as_ref()).collect();
        let needs_id = |entry: &OutlineEntry| match (&entry.id, &entry.parent_id) {
            // The first line is the requirement's title.
            (Some(id), _) => ids_with_criteria.contains(id) && entry.text.lines().skip(1).any(is_unnumbered_criterion),
            (None, _) if entry.is_commentary || is_list_intro_or_keyword_definition(&entry.text) => false,
            (None, _) if !has_tested_ids => {
                entry.is_mandatory() || (entry.is_requirements_list_item && !entry.is_optional())
            }
            (None, Some(parent)) => entry.is_mandatory() && ids_with_criteria.contains(parent),
            (None, None) => {
                has_uppercase_mandatory_keyword(&entry.text)
                    || (entry.is_requirements_list_item && entry.is_mandatory())
            }
        };
        let help = match trace_config {
            Some(_) => "give it an id in the form that the item's template uses, and cite that id in its test",
            None => "this item's graph reads no ids; use a graph that has a `traces` hook",
        };
        let mut findings = Vec::new();
        for entry in outline::parse_prose_entries(
            item,
            &item.resolve_artifacts(&artifact_names).artifacts,
            trace_config.as_deref(),
            &self.boilerplate,
        ) {
            if entry.state == EntryState::Requirement && needs_id(&entry) {
                let paragraph =
                    entry.text.lines().skip(1).find(|line| entry.id.is_some() && is_unnumbered_criterion(line));
                let statement = paragraph.unwrap_or(&entry.text);
                let message =
                    format!("requirement has no id, so no test can cite it: {}", truncate_for_message(statement));
                let finding = entry.artifact.document.source.create_finding_at(
                    Rule::RequirementIdMissing,
                    entry.span.clone(),
                    message,
                );
                findings.push(finding.help(help).with_subject(statement));
            }
        }
        findings
    }
}

/// Returns whether `text` introduces a list, or defines the keywords instead of using one.
fn is_list_intro_or_keyword_definition(text: &str) -> bool {
    text.ends_with(':') || text.contains("2119")
}

/// A user story, which begins with a label, does not count.
fn is_unnumbered_criterion(paragraph: &str) -> bool {
    let has_label = paragraph.split(' ').take(2).any(|word| word.ends_with(':'));
    has_uppercase_mandatory_keyword(paragraph) && !has_label && !is_list_intro_or_keyword_definition(paragraph)
}
