//! Checks that a graph, a manifest and a set of templates are consistent.

mod manifest;

pub(crate) use manifest::Manifest;

use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::text::{join_with_commas, truncate_for_message};
use crate::model::graph::{BundledGraph, Graph, Node, VARIANT_BUNDLES};
use crate::model::item::{ArtifactName, ArtifactPattern};
use crate::model::templates::Template;
use crate::parse::markdown::{FrontMatterField, SectionName};

pub(crate) fn check_parity(graph: &Graph, manifest: &Manifest, templates: &[Template]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut templates_with_phase = Vec::new();
    for template in templates {
        match template.get_front_matter_field("phase") {
            Ok(phase) => templates_with_phase.push((template, phase)),
            // Ignore invalid front matter in a template that contains no `phase:` anywhere.
            Err(_) if !template.document.source.text().to_lowercase().contains("phase:") => {
                templates_with_phase.push((template, None))
            }
            Err(error) => findings.push(*error),
        }
    }
    findings.extend(
        templates_with_phase
            .iter()
            .filter_map(|(template, phase)| check_template_accepted(graph, template, phase.as_ref()?)),
    );
    findings.extend(find_undeclared_artifacts(graph, manifest));
    findings.extend(find_unaccepted_entries(graph, manifest));
    for node in &graph.nodes {
        for exit_hook in node.exit_hooks.iter().filter(|exit_hook| !exit_hook.description.required_sections.is_empty())
        {
            for pattern in node.select_hook_artifacts(exit_hook).into_iter().flat_map(ArtifactName::patterns) {
                findings.extend(check_artifact_templates(
                    graph,
                    node,
                    pattern,
                    &exit_hook.description.required_sections,
                    &templates_with_phase,
                ));
            }
        }
    }
    findings
}

/// Whether the first node that produces `file` has no phase, in which case its template needs none.
fn has_no_phase(graph: &Graph, file: &str) -> bool {
    let first_producer = graph.nodes.iter().find(|node| node.produces.iter().any(|name| name.matches_path(file)));
    first_producer.is_some_and(|node| node.phase.is_none())
}

/// Whether nodes validate `file` but none produces it. Such a file is matched by name, regardless of its phase.
fn is_only_validated(graph: &Graph, file: &str) -> bool {
    graph.accepts_file(file) && !graph.nodes.iter().flat_map(|node| &node.produces).any(|name| name.matches_path(file))
}

/// Whether another graph of the same family accepts `file` in `phase`. The graphs of one layout share a manifest and
/// templates, and a lightweight graph lacks most of their phases.
fn is_accepted_by_sibling_graph(graph: &Graph, phase: &str, file: &str) -> bool {
    let own_variant = VARIANT_BUNDLES.iter().find(|variant| variant.name == graph.name);
    let sibling_variants = VARIANT_BUNDLES.iter().filter(|other| {
        own_variant.is_some_and(|own_variant| {
            own_variant.parent_layout == other.parent_layout && own_variant.name != other.name
        })
    });
    let accepts_file = |node: &Node| {
        node.phase.as_deref() == Some(phase) && node.artifact_names().iter().any(|name| name.matches_path(file))
    };
    sibling_variants.flat_map(BundledGraph::compile_graph).any(|other| other.nodes.iter().any(accepts_file))
}

/// Returns `None` if a node of `phase` accepts `file`, and otherwise the help text for the finding.
fn suggest_fix_if_unaccepted(graph: &Graph, phase: &str, file: &str) -> Option<String> {
    let phase_nodes = graph
        .nodes
        .iter()
        .filter(|node| node.phase.as_ref().is_some_and(|node_phase| node_phase.eq_ignore_ascii_case(phase.trim())));
    let names: Vec<_> = phase_nodes.flat_map(Node::artifact_names).collect();
    if names.iter().any(|name| name.matches_path(file))
        || is_only_validated(graph, file)
        || (names.is_empty() && is_accepted_by_sibling_graph(graph, phase, file))
    {
        return None;
    }
    Some(match names.as_slice() {
        [] => {
            format!("no node has that phase and an artifact; correct the phase, or add {file} to a node's `produces`")
        }
        names => format!(
            "that phase accepts {}; add {file} to its `produces` as an alternative, or rename the file",
            join_with_commas(names)
        ),
    })
}

fn check_template_accepted(graph: &Graph, template: &Template, phase: &FrontMatterField) -> Option<Finding> {
    let help = suggest_fix_if_unaccepted(graph, &phase.value, &template.file_name)?;
    let message = format!(
        "no node of phase {} accepts the template's name, {}",
        truncate_for_message(&phase.value),
        template.file_name
    );
    Some(template.document.source.create_finding_at(Rule::TemplateNotAccepted, phase.span.clone(), message).help(help))
}

fn find_undeclared_artifacts(graph: &Graph, manifest: &Manifest) -> Vec<Finding> {
    let mut seen_names = std::collections::HashSet::new();
    let mut findings = Vec::new();
    for node in &graph.nodes {
        for name in node.artifact_names().into_iter().flat_map(ArtifactName::patterns) {
            if seen_names.insert(name.as_str()) && !manifest.entries.iter().any(|entry| name.matches_path(&entry.name))
            {
                let message = format!("node {} accepts {}, which the manifest lacks", node.id, name.as_str());
                findings.push(
                    manifest
                        .source
                        .create_finding(Rule::NameNotInManifest, message)
                        .help("add it to workItemArtifacts, or take it out of the graph"),
                );
            }
        }
    }
    findings
}

fn find_unaccepted_entries(graph: &Graph, manifest: &Manifest) -> impl Iterator<Item = Finding> {
    manifest.entries.iter().filter(|entry| !entry.is_directory()).filter_map(|entry| {
        let phase = entry.phase.as_ref()?;
        let help = suggest_fix_if_unaccepted(graph, phase, &entry.name)?;
        let message = format!(
            "no node of phase {} accepts the manifest's {}",
            truncate_for_message(phase),
            truncate_for_message(&entry.name)
        );
        Some(manifest.source.create_finding_at(Rule::ManifestNotAccepted, entry.span.clone(), message).help(help))
    })
}

fn check_artifact_templates(
    graph: &Graph,
    node: &Node,
    pattern: &ArtifactPattern,
    sections: &[SectionName],
    templates: &[(&Template, Option<FrontMatterField>)],
) -> Vec<Finding> {
    let is_for_node = |(template, phase): &&(&Template, Option<FrontMatterField>)| {
        pattern.matches_path(&template.file_name)
            && (phase.is_some()
                || node.phase.is_none()
                || has_no_phase(graph, &template.file_name)
                || is_only_validated(graph, &template.file_name))
    };
    let matching_templates: Vec<_> = templates.iter().filter(is_for_node).map(|(template, _)| template).collect();
    if matching_templates.is_empty() {
        let phase = node.phase.as_ref().map(|phase| format!(", with `phase: {phase}` in its front matter"));
        let help = format!("write a template called {}{}", pattern.as_str(), phase.unwrap_or_default());
        let message = format!("node {} needs sections of {}, which has no template", node.id, pattern.as_str());
        return vec![
            graph.source.source_map.create_finding(Rule::TemplateMissing, node.span.clone(), message).help(help),
        ];
    }
    matching_templates.into_iter().flat_map(|template| check_template_sections(template, node, sections)).collect()
}

/// Returns a finding for each section that `graph` requires and one of `templates` lacks, regardless of phase.
pub(crate) fn find_missing_sections(graph: &Graph, templates: &[Template]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for node in &graph.nodes {
        for exit_hook in &node.exit_hooks {
            let is_checked_by_hook = |template: &&Template| {
                node.select_hook_artifacts(exit_hook).iter().any(|name| name.matches_path(&template.file_name))
            };
            for template in templates.iter().filter(is_checked_by_hook) {
                findings.extend(check_template_sections(template, node, &exit_hook.description.required_sections));
            }
        }
    }
    findings
}

fn check_template_sections(template: &Template, node: &Node, sections: &[SectionName]) -> Vec<Finding> {
    let create_finding = |section: &SectionName| {
        let message =
            format!("node {} needs a section that the template {} lacks: {section}", node.id, template.file_name);
        let finding = template.document.source.create_finding(Rule::SectionNotInTemplate, message);
        finding.help(template.document.format_missing_section_help(section))
    };
    sections.iter().filter(|section| !template.has_section(section)).map(create_finding).collect()
}
