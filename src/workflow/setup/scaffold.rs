//! `new`: creates an item's next missing artifact from its template.

use std::path::Path;

use crate::analysis::evaluate::{ArtifactScaffold, Evaluator, NodeStatus};
use crate::base::diagnostic::{Error, Result};
use crate::base::util::atomic;
use crate::base::util::path::RepoPath;
use crate::base::util::text::{format_suggestion, truncate_for_message};
use crate::model::item::{ArtifactName, ArtifactPattern, Item};
use crate::model::templates::TemplateVariant;
use crate::workflow::board::evaluate_with_live_board;

#[derive(Debug, Clone, Copy)]
pub(crate) enum ArtifactSelector<'a> {
    Next,
    /// The next missing artifact, preferring the file name that has a template with `type: bugfix`.
    NextForBug,
    /// The named file, even if it is optional or not the next missing artifact.
    File(&'a str),
}

/// Creates the artifact that `selector` selects and returns its path, or `None` if no artifact is missing.
pub(crate) fn scaffold_artifact(
    evaluator: &Evaluator<'_>,
    root: &Path,
    item: &Item<'_>,
    selector: ArtifactSelector<'_>,
) -> Result<Option<RepoPath>> {
    if let Some(finding) = item.check_readable().filter(|_| item.tree.get_entry_kind(&item.directory).is_ok()) {
        return Err(Error::new(finding.to_string(), finding.help));
    }
    let variant = if matches!(selector, ArtifactSelector::NextForBug) {
        TemplateVariant::Bugfix
    } else {
        TemplateVariant::Default
    };
    if variant == TemplateVariant::Bugfix && evaluator.templates.iter().all(|template| template.variant() != variant) {
        return Err(Error::new(format!("graph {} has no template for bugs", evaluator.graph.name), "leave out --bug"));
    }
    let scaffold = match selector {
        ArtifactSelector::File(file) => build_named_scaffold(evaluator, item, file)?,
        ArtifactSelector::Next | ArtifactSelector::NextForBug => match find_next_missing_artifact(evaluator, item) {
            Some(name) => evaluator
                .scaffold_artifact(item, name, variant)
                .ok_or_else(|| build_missing_template_error(evaluator, &name.format_alternatives()))?,
            None => return Ok(None),
        },
    };
    let path = item.directory.join(&scaffold.file);
    atomic::create_file(&path.to_absolute(root), scaffold.text.as_bytes()).map_err(|error| {
        Error::new(format!("{path} could not be written: {error}"), "check that the parent directory is writable")
    })?;
    Ok(Some(path))
}

fn find_next_missing_artifact<'graph>(evaluator: &Evaluator<'graph>, item: &Item<'_>) -> Option<&'graph ArtifactName> {
    let verdict = evaluate_with_live_board(evaluator, item);
    let required_nodes = evaluator.graph.nodes.iter().zip(&verdict.nodes).filter(|(node, verdict)| {
        !node.optional
            && verdict.status() != NodeStatus::Skip
            && (node.opt_in.is_none() || item.check_readable().is_none())
    });
    required_nodes
        .flat_map(|(node, _)| node.list_non_substitute_artifact_names())
        .find(|name| item.tree.get_entry_kind(&item.directory).is_err() || !item.resolve_artifact(name).is_present)
}

fn build_named_scaffold(evaluator: &Evaluator<'_>, item: &Item<'_>, file: &str) -> Result<ArtifactScaffold> {
    let names = evaluator.graph.artifact_names();
    let Some(name) = names.iter().find(|name| name.matches_path(file)) else {
        let known_names = names.iter().flat_map(|name| name.patterns()).map(ArtifactPattern::as_str);
        return Err(Error::new(
            format!("graph {} has no artifact {}", evaluator.graph.name, truncate_for_message(file)),
            format_suggestion(file, known_names),
        ));
    };
    if item.tree.get_entry_kind(&item.directory).is_ok() && item.resolve_artifact(name).is_present {
        return Err(Error::new(format!("{} already has {name}", item.id()), "edit that file: `new` never overwrites"));
    }
    match evaluator.templates.iter().find(|template| template.file_name == file) {
        Some(template) => Ok(evaluator.scaffold_from_template(item, template)),
        None => {
            evaluator.scaffold_from_sections(item, file).ok_or_else(|| build_missing_template_error(evaluator, file))
        }
    }
}

fn build_missing_template_error(evaluator: &Evaluator<'_>, file: &str) -> Error {
    Error::new(
        format!("there is no template for {file}"),
        format!("write the file by hand, or put a template of that name in {}", evaluator.graph.templates_directory),
    )
}
