//! Checks of a delta that do not depend on the main spec.

use std::collections::HashMap;

use crate::base::diagnostic::{Finding, Rule, SourceText};
use crate::base::util::text::truncate_for_message;
use crate::model::hooks::main_spec::{SCENARIO_HELP, check_requirement_statement};
use crate::model::item::Artifact;
use crate::model::spec::openspec::{Delta, RequirementName, SPEC_FILE, normalize_requirement_name};
use crate::model::templates::Boilerplate;
use crate::parse::markdown::{Document, HeadingLevel};

const DELTA_SECTIONS_HELP: &str = "put each requirement under `## ADDED Requirements`, or MODIFIED, REMOVED or RENAMED";

pub(crate) fn check_delta_syntax(document: &Document, delta: &Delta<'_>, boilerplate: &Boilerplate) -> Vec<Finding> {
    let source = &document.source;
    let mut findings: Vec<_> = check_has_entries(source, delta).into_iter().collect();
    let has_bodies = !(delta.added.is_empty() && delta.modified.is_empty());
    if has_bodies && !document.blocks().iter().any(|block| boilerplate.has_authored_content(document, block)) {
        findings.push(
            source
                .create_finding(Rule::ArtifactEmpty, "the delta is still only its template")
                .help("write its requirements and scenarios"),
        );
    }
    for requirement in delta.added.iter().chain(&delta.modified) {
        findings.extend(check_requirement_statement(source, requirement));
        if requirement.scenarios().all(|scenario| scenario.body.is_empty()) {
            findings.push(
                create_named_finding(source, Rule::SectionShape, &requirement.name, "lacks a scenario")
                    .help(SCENARIO_HELP),
            );
        }
    }
    for name in &delta.unpaired_renames {
        findings.push(
            create_named_finding(source, Rule::SectionShape, name, "is half of a rename")
                .help("write a FROM: line, and then its TO: line"),
        );
    }
    for name in &delta.ignored_requirements {
        findings.push(
            create_named_finding(source, Rule::SectionShape, name, "is in no delta section, so it is ignored")
                .help(DELTA_SECTIONS_HELP)
                .cap_at_warning(),
        );
    }
    for line in &delta.other_headings {
        let name = RequirementName { text: line.text.trim_start_matches(['#', ' ']), span: line.span() };
        findings.push(
            create_named_finding(source, Rule::SectionShape, &name, "is not read as a requirement")
                .help("write `### Requirement: NAME`, or make it a `####` heading")
                .cap_at_warning(),
        );
    }
    findings.extend(find_name_conflicts(source, delta));
    findings.extend(find_placeholder_scenarios(document, boilerplate));
    findings.sort_by_key(Finding::line);
    findings
}

/// Returns a finding for a file under `specs/` that is not a capability's `spec.md`. `None` if the file has no delta
/// section and is not named `spec.md`.
pub(crate) fn check_for_misplaced_delta(artifact: &Artifact, delta: &Delta<'_>) -> Option<Finding> {
    let message = "this delta is never read: it is not specs/CAPABILITY/spec.md";
    (!delta.section_headings.is_empty() || artifact.path.name() == SPEC_FILE).then(|| {
        artifact
            .document
            .source
            .create_finding(Rule::SectionShape, message)
            .help("move the file there, into a directory that is named after its capability")
    })
}

pub(crate) fn create_missing_delta_finding(first_file: &Artifact) -> Finding {
    let finding = first_file
        .document
        .source
        .create_finding(Rule::SectionShape, "the change lacks a delta section: no file is specs/CAPABILITY/spec.md");
    finding.help("write one; or empty specs/, and set `skip_specs: true` in .openspec.yaml")
}

pub(crate) fn create_named_finding(
    source: &SourceText,
    rule: Rule,
    name: &RequirementName<'_>,
    description: &str,
) -> Finding {
    source
        .create_finding_at(rule, name.span.clone(), format!("\"{}\" {description}", truncate_for_message(name.text)))
        .with_subject(format!("{} {description}", name.text))
}

fn check_has_entries(source: &SourceText, delta: &Delta<'_>) -> Option<Finding> {
    match delta.section_headings.first() {
        _ if !delta.is_empty() => None,
        Some(heading) => {
            let finding =
                source.create_finding_at(Rule::SectionShape, heading.span(), "the delta sections have no requirement");
            Some(
                finding
                    .help("name each with `### Requirement: NAME`; under RENAMED, after `- FROM:` and `- TO:`")
                    .with_subject("no entry"),
            )
        }
        None => Some(
            source
                .create_finding(Rule::SectionShape, "the file lacks a delta section")
                .help(DELTA_SECTIONS_HELP)
                .with_subject("no section"),
        ),
    }
}

/// The operation in which a delta names a requirement.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum NameRole {
    Added,
    Modified,
    Removed,
    RenamedFrom,
    RenamedTo,
}

impl NameRole {
    fn label(self) -> &'static str {
        match self {
            Self::Added => "ADDED",
            Self::Modified => "MODIFIED",
            Self::Removed => "REMOVED",
            Self::RenamedFrom => "the old name under RENAMED",
            Self::RenamedTo => "the new name under RENAMED",
        }
    }

    /// Returns the roles, up to and including this one, that the same name must not also have.
    fn conflicting_roles(self) -> &'static [Self] {
        match self {
            Self::Added => &[Self::Added],
            Self::Modified => &[Self::Modified, Self::Added],
            Self::Removed => &[Self::Removed, Self::Modified, Self::Added],
            Self::RenamedFrom => &[Self::RenamedFrom, Self::Modified],
            Self::RenamedTo => &[Self::RenamedTo, Self::Added],
        }
    }
}

fn find_name_conflicts(source: &SourceText, delta: &Delta<'_>) -> Vec<Finding> {
    let mut names: Vec<_> = delta.added.iter().map(|requirement| (NameRole::Added, &requirement.name)).collect();
    names.extend(delta.modified.iter().map(|requirement| (NameRole::Modified, &requirement.name)));
    names.extend(delta.removed.iter().map(|name| (NameRole::Removed, name)));
    names.extend(
        delta
            .renamed
            .iter()
            .flat_map(|rename| [(NameRole::RenamedFrom, &rename.from), (NameRole::RenamedTo, &rename.to)]),
    );
    let removed: HashMap<_, _> =
        delta.removed.iter().map(|name| (normalize_requirement_name(name.text), name)).collect();
    let (mut findings, mut seen) = (Vec::new(), HashMap::new());
    for (role, name) in names {
        let exact_conflict = role
            .conflicting_roles()
            .iter()
            .find_map(|other_role| Some((*other_role, *seen.get(&(*other_role, name.text))?)));
        // OpenSpec ignores case and whitespace when it compares a removed name with the old name of a rename.
        let find_normalized_conflict = || {
            Some((
                NameRole::Removed,
                *removed.get(&normalize_requirement_name(name.text)).filter(|_| role == NameRole::RenamedFrom)?,
            ))
        };
        if let Some((other_role, first_occurrence)) = exact_conflict.or_else(find_normalized_conflict) {
            let description = if other_role == role {
                format!("is {} twice", role.label())
            } else {
                format!("is both {} and {}", other_role.label(), role.label())
            };
            let help = format!(
                "keep this or the one at line {}; after a rename, MODIFIED uses the new name",
                source.get_line_number(first_occurrence.span.start)
            );
            findings.push(create_named_finding(source, Rule::DeltaConflict, name, &description).help(help));
        }
        seen.entry((role, name.text)).or_insert(name);
    }
    findings
}

/// Returns a warning for each scenario that contains only comments or template text, which OpenSpec accepts.
fn find_placeholder_scenarios(document: &Document, boilerplate: &Boilerplate) -> impl Iterator<Item = Finding> {
    let scenarios = document.headings().iter().filter(|heading| heading.level == HeadingLevel::H4);
    let placeholder_scenarios = scenarios.filter(|heading| {
        !document.get_section_blocks(heading).iter().any(|block| boilerplate.has_authored_content(document, block))
    });
    placeholder_scenarios.map(|heading| {
        let name = RequirementName { text: document.get_heading_text(heading), span: heading.span() };
        create_named_finding(&document.source, Rule::SectionShape, &name, "has no content")
            .help("write its steps: WHEN, and THEN")
            .cap_at_warning()
    })
}
