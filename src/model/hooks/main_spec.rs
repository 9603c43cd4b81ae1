//! `main-spec`: checks that an OpenSpec main spec is valid.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Hook, HookDescription, HookInput, truncate_findings};
use crate::base::diagnostic::{Finding, Rule, SourceText};
use crate::base::util::text::truncate_for_message;
use crate::model::spec::openspec::{DeltaOperation, Requirement, Section, SpecLines, normalize_requirement_name};
use crate::model::spec::outline::SpecFormat;

/// OpenSpec warns about a shorter Purpose section.
const MIN_PURPOSE_LENGTH: usize = 50;
pub(super) const SCENARIO_HELP: &str = "add `#### Scenario: NAME`, with its steps below it";

/// An OpenSpec main spec must have a Purpose, and Requirements that each have text and a scenario.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MainSpecHook {}

impl Hook for MainSpecHook {
    fn check(&self, input: &HookInput<'_>) -> Vec<Finding> {
        input
            .documents()
            .flat_map(|document| {
                truncate_findings(
                    check_main_spec(&document.source, &SpecLines::from_source(&document.source)).into_iter(),
                    document,
                )
            })
            .collect()
    }

    fn describe(&self) -> HookDescription {
        HookDescription {
            spec_format: Some(SpecFormat::MainSpec),
            ..HookDescription::from_rules([Rule::SectionMissing, Rule::SectionEmpty, Rule::SectionShape])
        }
    }
}

pub(super) fn check_main_spec(source: &SourceText, lines: &SpecLines<'_>) -> Vec<Finding> {
    let mut findings: Vec<_> = check_purpose(source, lines).into_iter().collect();
    match find_section(lines, "Requirements") {
        Some(section) => findings.extend(check_requirements_and_scenarios(source, &section)),
        None => findings.push(create_missing_section_finding(source, "Requirements")),
    }
    findings.extend(find_misplaced_headings(source, lines));
    findings.extend(
        lines
            .parse_main_requirements()
            .iter()
            .filter_map(|requirement| check_requirement_statement(source, requirement)),
    );
    findings
}

/// Returns an error if `requirement` has no text, a warning if it lacks SHALL or MUST, and otherwise `None`.
pub(super) fn check_requirement_statement(source: &SourceText, requirement: &Requirement<'_>) -> Option<Finding> {
    let (name, statement) = (&requirement.name, requirement.statement_lines());
    let create_finding = |description: &str| {
        let finding = source.create_finding_at(
            Rule::SectionShape,
            name.span.clone(),
            format!("requirement \"{}\" {description}", truncate_for_message(name.text)),
        );
        finding
            .help("below its heading, say what the system SHALL or MUST do")
            .with_subject(format!("{} {description}", name.text))
    };
    let mut words = statement.iter().flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    if statement.is_empty() {
        return Some(create_finding("has no text"));
    }
    (!words.any(|word| matches!(word, "SHALL" | "MUST")))
        .then(|| create_finding("lacks SHALL or MUST").cap_at_warning())
}

/// Returns the first section titled `name`, at any heading level, if there is one.
fn find_section<'a>(lines: &'a SpecLines<'a>, name: &str) -> Option<Section<'a>> {
    let start = lines
        .all()
        .iter()
        .position(|line| line.heading().is_some_and(|(_, title)| title.eq_ignore_ascii_case(name)))?;
    Section::parse_first(lines.all().get(start..)?)
}

fn create_missing_section_finding(source: &SourceText, name: &str) -> Finding {
    let finding = source.create_finding(Rule::SectionMissing, format!("required section is missing: {name}"));
    finding.help(format!("add the heading `## {name}`, with that exact text")).with_subject(name)
}

fn check_purpose(source: &SourceText, lines: &SpecLines<'_>) -> Option<Finding> {
    let Some(section) = find_section(lines, "Purpose") else {
        return Some(create_missing_section_finding(source, "Purpose"));
    };
    let create_finding = |message: &str| {
        source
            .create_finding_at(Rule::SectionEmpty, section.heading.span(), message)
            .help("say in a sentence or two what the capability is for")
            .with_subject(message)
    };
    let (Some(first_line), Some(last_line)) = (section.body.first(), section.body.last()) else {
        return Some(create_finding("required section is empty: Purpose"));
    };
    let text = source.slice(first_line.span().start..last_line.span().end).trim();
    if matches!(text.split(|c: char| !c.is_alphanumeric()).next(), Some("TBD" | "TODO")) {
        return Some(create_finding("the Purpose is still a placeholder").cap_at_warning());
    }
    (text.encode_utf16().count() < MIN_PURPOSE_LENGTH)
        .then(|| create_finding("the Purpose has under 50 characters").cap_at_warning())
}

/// Checks that requirements exist and that each has a scenario. OpenSpec treats every direct child heading of
/// Requirements as a requirement, regardless of its title.
fn check_requirements_and_scenarios(source: &SourceText, requirements_section: &Section<'_>) -> Vec<Finding> {
    if requirements_section.children().next().is_none() {
        let finding = source.create_finding_at(
            Rule::SectionShape,
            requirements_section.heading.span(),
            "the spec has no requirement",
        );
        return vec![finding.help("add `### Requirement: NAME` below this heading")];
    }
    let without_scenario =
        requirements_section.children().filter(|child| child.children().all(|scenario| scenario.body.is_empty()));
    let create_finding = |child: Section<'_>| {
        let finding = source.create_finding_at(
            Rule::SectionShape,
            child.heading.span(),
            format!("\"{}\" lacks a scenario", truncate_for_message(child.title)),
        );
        finding.help(SCENARIO_HELP).with_subject(child.title)
    };
    without_scenario.map(create_finding).collect()
}

fn find_misplaced_headings(source: &SourceText, lines: &SpecLines<'_>) -> Vec<Finding> {
    let requirements_span = lines
        .find_requirements_section()
        .and_then(|section| Some(section.heading.span().end..section.body.last()?.span().end));
    let (mut findings, mut first_spans) = (Vec::new(), HashMap::new());
    for line in lines.all() {
        let is_delta = |title: &str| DeltaOperation::from_title(&normalize_requirement_name(title)).is_some();
        // For this check OpenSpec requires a space after the `#` characters, although it parses a requirement without
        // one.
        let (description, help) = match line.title_at_level(3).and(line.requirement_name()) {
            None if line.title_at_level(2).is_some_and(is_delta) => {
                ("is a delta section", "in a main spec, every requirement belongs under `## Requirements`")
            }
            None => continue,
            Some(_)
                if !requirements_span
                    .as_ref()
                    .is_some_and(|requirements_span| requirements_span.contains(&line.span().start)) =>
            {
                ("is outside \"## Requirements\"", "move it there; anywhere else, OpenSpec does not read it")
            }
            Some(name) if *first_spans.entry(name).or_insert(line.span()) != line.span() => {
                ("has the name of an earlier requirement", "join the two, or rename one")
            }
            Some(_) => continue,
        };
        let message = format!("\"{}\" {description}", truncate_for_message(line.text.trim_start_matches('#')));
        findings
            .push(source.create_finding_at(Rule::SectionShape, line.span(), &message).help(help).with_subject(message));
    }
    findings
}
