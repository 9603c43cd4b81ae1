//! Builds outline entries from OpenSpec requirements, each followed by its scenarios.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use super::{EntryState, OutlineEntry, TextFragment};
use crate::model::item::Artifact;
use crate::model::spec::openspec::{DeltaFile, Requirement, SpecLines, parse_capability};
use crate::parse::markdown::BlockKind;

pub(crate) fn parse_main_spec_entries(artifact: &Rc<Artifact>) -> Vec<OutlineEntry> {
    let lines = SpecLines::from_source(&artifact.document.source);
    lines
        .parse_main_requirements()
        .iter()
        .flat_map(|requirement| build_entries(artifact, &artifact.relative_path, requirement))
        .collect()
}

/// Returns the entries of the requirements that `delta_file` adds or modifies.
pub(crate) fn parse_delta_entries(delta_file: &DeltaFile) -> Vec<OutlineEntry> {
    let artifact = delta_file.artifact();
    let Some(capability) = parse_capability(&artifact.relative_path) else { return Vec::new() };
    let delta = delta_file.delta();
    delta
        .added
        .iter()
        .chain(&delta.modified)
        .flat_map(|requirement| build_entries(artifact, capability, requirement))
        .collect()
}

/// Returns the entries of `main_spec` that `delta` modifies or removes, and that `old_delta` did not.
pub(crate) fn find_replaced_entries(
    delta: &DeltaFile,
    old_delta: Option<&DeltaFile>,
    main_spec: &Rc<Artifact>,
) -> Vec<OutlineEntry> {
    let capability = parse_capability(&delta.artifact().relative_path).unwrap_or_default();
    let names = &collect_replaced_names(delta) - &old_delta.map(collect_replaced_names).unwrap_or_default();
    let lines = SpecLines::from_source(&main_spec.document.source);
    let requirements = lines.parse_main_requirements();
    let replaced = requirements.iter().filter(|requirement| names.contains(requirement.name.text));
    let entries = replaced.flat_map(|requirement| build_entries(main_spec, capability, requirement));
    entries.map(|entry| OutlineEntry { is_replaced_by_delta: true, ..entry }).collect()
}

/// Returns the main spec's names for the requirements that `delta_file` modifies or removes.
fn collect_replaced_names(delta_file: &DeltaFile) -> HashSet<&str> {
    let delta = delta_file.delta();
    let old_names: HashMap<_, _> = delta.renamed.iter().map(|rename| (rename.to.text, rename.from.text)).collect();
    let modified = delta
        .modified
        .iter()
        .map(|requirement| *old_names.get(requirement.name.text).unwrap_or(&requirement.name.text));
    modified.chain(delta.removed.iter().map(|name| name.text)).collect()
}

fn build_entries(artifact: &Rc<Artifact>, capability: &str, requirement: &Requirement<'_>) -> Vec<OutlineEntry> {
    let document = &artifact.document;
    let build_entry = |id: String, name: &str, heading_span: Range<usize>, end: usize| {
        let mut entry = OutlineEntry::new(EntryState::Requirement, String::new(), artifact, heading_span.clone());
        for block in
            document.get_blocks_in_range(heading_span.end..end).iter().filter(|block| block.kind != BlockKind::Heading)
        {
            entry.add_fragment(TextFragment::from_block(document, block));
        }
        OutlineEntry { id: Some(id), name: Some(name.to_owned()), capability: Some(capability.to_owned()), ..entry }
    };
    let name = requirement.name.text;
    let first_scenario_start = requirement.scenarios().next().map(|scenario| scenario.heading.span().start);
    let statement_end = first_scenario_start.unwrap_or(requirement.span().end);
    let mut entries = vec![build_entry(name.to_owned(), name, requirement.name.span.clone(), statement_end)];
    for scenario in requirement.scenarios() {
        let end = scenario.body.last().unwrap_or(&scenario.heading).span().end;
        let scenario_entry =
            build_entry(format!("{name} / {}", scenario.title), scenario.title, scenario.heading.span(), end);
        entries.push(OutlineEntry { parent_id: Some(name.to_owned()), ..scenario_entry });
    }
    entries
}
