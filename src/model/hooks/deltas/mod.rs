//! `deltas`: checks that the deltas of an OpenSpec change are valid, both alone and against the main specs.

mod applicability;
mod skip_specs;
mod syntax;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Hook, HookDescription, HookInput, truncate_findings};
use crate::base::diagnostic::{Finding, ReadError, Rule};
use crate::base::util::path::{ConfigPath, RepoPath};
use crate::base::util::text::{join_with_commas, truncate_for_message};
use crate::model::item::Artifact;
use crate::model::spec::openspec::{Delta, DeltaFile, SPEC_FILE, parse_capability};
use crate::model::spec::outline::SpecFormat;
use crate::parse::markdown;

const MAX_LISTED_OVERLAPS: usize = 3;

/// OpenSpec must be able to validate and archive each delta, and no other open change may replace its requirements.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct DeltasHook {
    /// The directory of the main specs, relative to the project root.
    main_specs: ConfigPath,
}

impl Hook for DeltasHook {
    fn check(&self, input: &HookInput<'_>) -> Vec<Finding> {
        let mut findings: Vec<_> = skip_specs::validate_skip_specs(input.item).into_iter().collect();
        for artifact in input.artifacts {
            let delta_file = DeltaFile::load(input.item, artifact);
            let delta = delta_file.delta();
            let artifact_findings = match parse_capability(&artifact.relative_path) {
                Some(capability) => self.check_delta(input, artifact, delta, capability),
                None => syntax::check_for_misplaced_delta(artifact, delta).into_iter().collect(),
            };
            findings.extend(truncate_findings(artifact_findings.into_iter(), &artifact.document));
        }
        if findings.is_empty()
            && input.artifacts.iter().all(|artifact| parse_capability(&artifact.relative_path).is_none())
        {
            findings.extend(input.artifacts.first().map(|artifact| syntax::create_missing_delta_finding(artifact)));
        }
        findings
    }

    fn describe(&self) -> HookDescription {
        HookDescription {
            spec_format: Some(SpecFormat::Deltas(self.main_specs.0.clone())),
            input_directory: Some(self.main_specs.0.clone()),
            ..HookDescription::from_rules([
                Rule::SectionShape,
                Rule::DeltaConflict,
                Rule::ScenarioDropped,
                Rule::WaiverInvalid,
                Rule::DeltaRefused,
                Rule::DeltaOverlap,
                Rule::DeltaUnapplied,
            ])
        }
    }
}

impl DeltasHook {
    fn check_delta(
        &self,
        input: &HookInput<'_>,
        artifact: &Artifact,
        delta: &Delta<'_>,
        capability: &str,
    ) -> Vec<Finding> {
        let mut findings = syntax::check_delta_syntax(&artifact.document, delta, input.boilerplate);
        let path = input.project.directory.join(self.main_specs.0.as_str()).join(capability).join(SPEC_FILE);
        let main_spec = match input.item.tree.read_source(&path, &RepoPath::root(), markdown::MAX_BYTES) {
            Ok(source) => Some(source),
            Err(ReadError::NotFound) => None,
            Err(error) => {
                let finding =
                    Finding::new(Rule::ArtifactUnreadable, &path, format!("main spec could not be read: {error}"));
                findings.push(
                    finding
                        .with_span(error.span())
                        .help("make it a plain Markdown file in the repository")
                        .unread_paths(vec![path]),
                );
                return findings;
            }
        };
        let source = &artifact.document.source;
        let application = applicability::DeltaApplicabilityChecker {
            delta,
            source,
            main_spec: main_spec.as_ref(),
            main_spec_path: &path,
        };
        if input.project.is_item_archived(input.item) {
            findings.extend(application.find_unapplied_changes());
            return findings;
        }
        findings.extend(application.check_applicable(|| skip_specs::may_retire_capabilities(input.item)));
        for name in delta.replaced_names() {
            let overlapping_changes =
                input.project.find_conflicting_changes(input.item, capability, name.text, MAX_LISTED_OVERLAPS);
            if !overlapping_changes.is_empty() {
                let message = format!(
                    "\"{}\" is also replaced by {}",
                    truncate_for_message(name.text),
                    join_with_commas(overlapping_changes.iter().map(RepoPath::name))
                );
                let finding = source.create_finding_at(Rule::DeltaOverlap, name.span.clone(), message);
                findings.push(
                    finding.help("archive one first, then bring the other up to date with it").with_subject(name.text),
                );
            }
        }
        findings
    }
}
