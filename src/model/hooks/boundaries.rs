//! `enforces-boundaries-from`: checks that an artifact addresses each boundary that an upstream artifact names.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Hook, HookDescription, HookInput};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::yaml::NonEmpty;
use crate::model::item::{Artifact, ArtifactName};
use crate::model::templates::Boilerplate;
use crate::parse::markdown::{Phrase, PhraseMatch, SectionName};

/// Each marker that occurs in the upstream artifact must also occur in this node's artifacts.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct BoundariesHook {
    /// An artifact of an earlier node. If it is missing or ambiguous, the node blocks.
    upstream: ArtifactName,
    /// The phrases to look for, such as "trust boundary".
    markers: NonEmpty<Phrase>,
    /// Sections in which the last word of a marker, such as "boundary", counts as a match.
    last_word_in: Option<NonEmpty<SectionName>>,
    /// Ignore negated upstream occurrences, such as "no new trust boundary".
    #[serde(default)]
    unless_denied: bool,
}

impl Hook for BoundariesHook {
    fn check(&self, input: &HookInput<'_>) -> Vec<Finding> {
        let upstream = input.item.resolve_artifact(&self.upstream);
        let mut findings = upstream.errors;
        let Some(downstream_artifact) = input.artifacts.first() else { return findings };
        for marker in self.markers.iter() {
            let is_raised = |(artifact, phrase_match): &(&Artifact, PhraseMatch<'_>)| {
                !(self.unless_denied && artifact.document.is_phrase_negated(marker, phrase_match))
            };
            if let Some((upstream_artifact, phrase_match)) =
                find_phrase_matches(&upstream.artifacts, marker, input.boilerplate).find(is_raised)
                && !self.is_answered(marker, input)
            {
                findings.push(create_unanswered_boundary_finding(
                    marker,
                    upstream_artifact,
                    &phrase_match,
                    downstream_artifact,
                ));
            }
        }
        findings
    }

    fn describe(&self) -> HookDescription {
        HookDescription {
            upstream_artifact: Some(self.upstream.clone()),
            ..HookDescription::from_rules([Rule::BoundaryUnanswered])
        }
    }
}

impl BoundariesHook {
    fn is_answered(&self, marker: &Phrase, input: &HookInput<'_>) -> bool {
        // A heading or a table header with no content below it does not count.
        let has_content = |(artifact, phrase_match): (&Artifact, PhraseMatch<'_>)| {
            phrase_match
                .content_blocks
                .iter()
                .any(|block| input.boilerplate.has_authored_content(&artifact.document, block))
        };
        let is_in_section = |(artifact, phrase_match): &(&Artifact, PhraseMatch<'_>)| {
            let mut sections = NonEmpty::slice_or_empty(&self.last_word_in)
                .iter()
                .flat_map(|name| artifact.document.find_sections(name));
            sections.any(|(_, blocks)| {
                blocks.binary_search_by_key(&phrase_match.block.span().start, |block| block.span().start).is_ok()
            })
        };
        find_phrase_matches(input.artifacts, marker, input.boilerplate).any(has_content)
            || marker.to_last_word_phrase().is_some_and(|word| {
                find_phrase_matches(input.artifacts, &word, input.boilerplate).filter(is_in_section).any(has_content)
            })
    }
}

fn find_phrase_matches<'a>(
    artifacts: &'a [Rc<Artifact>],
    marker: &'a Phrase,
    boilerplate: &'a Boilerplate,
) -> impl Iterator<Item = (&'a Artifact, PhraseMatch<'a>)> {
    let matches = artifacts.iter().flat_map(|artifact| {
        artifact.document.find_phrase_matches(marker).map(|phrase_match| (&**artifact, phrase_match))
    });
    matches.filter(|(artifact, phrase_match)| !boilerplate.contains_block(&artifact.document, phrase_match.block))
}

fn create_unanswered_boundary_finding(
    marker: &Phrase,
    upstream_artifact: &Artifact,
    phrase_match: &PhraseMatch<'_>,
    downstream_artifact: &Artifact,
) -> Finding {
    let upstream_location = format!(
        "{}:{}",
        upstream_artifact.relative_path,
        upstream_artifact.document.source.get_line_number(phrase_match.source_offset)
    );
    let message = format!("boundary named upstream is unanswered here: {marker} — raised at {upstream_location}");
    let help = format!(
        "say how each {marker} that {} names is dealt with, using those words",
        upstream_artifact.relative_path
    );
    downstream_artifact
        .document
        .source
        .create_finding(Rule::BoundaryUnanswered, message)
        .help(help)
        .with_subject(marker.to_string())
}
