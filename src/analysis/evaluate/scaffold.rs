//! Generates the initial text of a missing artifact.

use super::Evaluator;
use crate::model::graph::Node;
use crate::model::item::{ArtifactName, ArtifactPattern, Item};
use crate::model::templates::{Template, TemplateVariant};
use crate::parse::markdown::SectionName;

pub struct ArtifactScaffold {
    /// The file name, relative to the item's directory.
    pub file: String,
    pub text: String,
}

impl Evaluator<'_> {
    /// Returns the scaffold for the first absent artifact of `node`, or `None` if none is absent or it has no scaffold.
    pub fn scaffold_missing_artifact(&self, item: &Item<'_>, node: &Node) -> Option<ArtifactScaffold> {
        let missing_name = node
            .list_non_substitute_artifact_names()
            .into_iter()
            .find(|name| !item.resolve_artifact(name).is_present)?;
        self.scaffold_artifact(item, missing_name, TemplateVariant::Default)
    }

    /// Returns the scaffold for `name` from its template. A file that the settings or `extends` add may have no
    /// template, and then gets only its section headings. Returns `None` if it has neither.
    pub fn scaffold_artifact(
        &self,
        item: &Item<'_>,
        name: &ArtifactName,
        variant: TemplateVariant,
    ) -> Option<ArtifactScaffold> {
        match (Template::select_for_artifact(&self.templates, name, variant), name.patterns().first()?) {
            (Some(template), _) => Some(self.scaffold_from_template(item, template)),
            (None, ArtifactPattern::File(file)) => self.scaffold_from_sections(item, file),
            (None, ArtifactPattern::Glob(_)) => None,
        }
    }

    /// Returns the text of `template`, followed by a heading for each required section that it lacks.
    pub fn scaffold_from_template(&self, item: &Item<'_>, template: &Template) -> ArtifactScaffold {
        let mut missing_sections = self.list_required_sections(&template.file_name);
        missing_sections.retain(|section| self.graph.source.is_patched && !template.has_section(section));
        ArtifactScaffold {
            file: template.file_name.clone(),
            text: template.render_for_item(item.id()) + &format_headings(&missing_sections),
        }
    }

    pub fn scaffold_from_sections(&self, item: &Item<'_>, file: &str) -> Option<ArtifactScaffold> {
        let sections = self.list_required_sections(file);
        (self.graph.source.is_patched && !sections.is_empty()).then(|| ArtifactScaffold {
            file: file.to_owned(),
            text: format!("# {}\n{}", item.id(), format_headings(&sections)),
        })
    }

    fn list_required_sections(&self, file: &str) -> Vec<&SectionName> {
        let mut sections: Vec<&SectionName> = Vec::new();
        for node in &self.graph.nodes {
            let matching_hooks = node
                .exit_hooks
                .iter()
                .filter(|exit_hook| node.select_hook_artifacts(exit_hook).iter().any(|name| name.matches_path(file)));
            for section in matching_hooks.flat_map(|exit_hook| &exit_hook.description.required_sections) {
                if !sections.iter().any(|listed_section| listed_section.to_string() == section.to_string()) {
                    sections.push(section);
                }
            }
        }
        sections
    }
}

fn format_headings(sections: &[&SectionName]) -> String {
    sections.iter().map(|section| format!("\n## {section}\n\n<!-- This section is required. -->\n")).collect()
}
