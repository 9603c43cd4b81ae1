//! `traces`: compares the requirement ids that one artifact defines with those that another cites.

use std::ops::Range;
use std::rc::Rc;

use super::{Hook, HookDescription, HookInput, truncate_findings};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::text::join_truncated;
use crate::model::item::Artifact;
use crate::model::spec::outline::SpecFormat;
use crate::model::spec::{Citation, CitationConfidence, Requirement, Requirements, Spec, SpecFiles, TraceConfig};

/// The parameters of this hook are the configuration for parsing the spec.
pub(crate) type TracesHook = TraceConfig;

impl Hook for TracesHook {
    fn check(&self, input: &HookInput<'_>) -> Vec<Finding> {
        let (_, findings) = trace_spec(input, self);
        findings
    }

    fn describe(&self) -> HookDescription {
        HookDescription {
            upstream_artifact: Some(self.upstream.clone()),
            spec_format: Some(SpecFormat::Prose(Some(Box::new(self.clone())))),
            ..HookDescription::from_rules([
                Rule::TraceUnknown,
                Rule::TraceUncovered,
                Rule::TraceUndefined,
                Rule::IdRepeated,
            ])
        }
    }

    fn find_parameter_error(&self) -> Option<&'static str> {
        Self::find_validation_error(self)
    }
}

/// Returns the spec that `trace_config` selects from `input`, and its findings.
pub(crate) fn trace_spec(input: &HookInput<'_>, trace_config: &TraceConfig) -> (Rc<Spec>, Vec<Finding>) {
    let upstream = input.item.resolve_artifact(&trace_config.upstream);
    let files = SpecFiles {
        defining_artifacts: &upstream.artifacts,
        citing_artifacts: input.artifacts,
        package_artifacts: &load_package_files(input),
    };
    let spec = Spec::load(input.item, &files, trace_config);
    let mut findings = upstream.errors;
    // If either file is missing, only the missing file is reported.
    if let (Some(defining_artifact), Some(citing_artifact)) = (upstream.artifacts.first(), input.artifacts.first()) {
        findings.extend(check_citations(&spec, defining_artifact, citing_artifact));
    }
    (spec, findings)
}

/// Returns the readable work package files. The board reports the unreadable ones.
fn load_package_files(input: &HookInput<'_>) -> Vec<Rc<Artifact>> {
    let packages = input.board.into_iter().flat_map(|board| &board.packages);
    packages.filter_map(|package| input.item.read_artifact(package.file.path.as_ref()?).ok()).collect()
}

fn check_citations(spec: &Spec, defining_artifact: &Artifact, citing_artifact: &Artifact) -> Vec<Finding> {
    let mut findings = truncate_findings(
        spec.requirements.all().iter().flat_map(create_duplicate_requirement_findings),
        &defining_artifact.document,
    );
    findings.extend(spec.errors.iter().cloned());
    for file_citations in spec.citations.chunk_by(|a, b| Rc::ptr_eq(&a.artifact, &b.artifact)) {
        let unknown_citations = file_citations.iter().filter(|citation| {
            citation.confidence == CitationConfidence::Certain && citation.requirement_range.is_none()
        });
        let unknown_findings = unknown_citations
            .map(|citation| create_unknown_citation_finding(citation, &spec.requirements, defining_artifact));
        findings.extend(truncate_findings(unknown_findings, &file_citations[0].artifact.document));
    }
    if spec.requirements.all().is_empty()
        || spec.citations.iter().any(|citation| citation.confidence == CitationConfidence::Uncheckable)
    {
        findings.push(create_missing_ids_finding(defining_artifact));
    } else {
        findings.extend(find_uncited_requirements(spec, defining_artifact, citing_artifact));
    }
    findings
}

fn create_duplicate_requirement_findings(original: &Requirement) -> impl Iterator<Item = Finding> {
    original.duplicates.iter().map(move |Requirement { artifact, span, .. }| {
        let line_number = original.artifact.document.source.get_line_number(original.span.start);
        let message = format!("requirement {} is defined twice: first at line {line_number}", original.label);
        let help = "give each requirement an id of its own; a task that cites this one is taken to mean the first";
        artifact
            .document
            .source
            .create_finding_at(Rule::IdRepeated, span.clone(), message)
            .help(help)
            .with_subject(&original.label)
    })
}

fn create_unknown_citation_finding(
    citation: &Citation,
    requirements: &Requirements,
    defining_artifact: &Artifact,
) -> Finding {
    let format_id_range = |(parent, indices): (&Requirement, Range<usize>)| match &requirements.all()[indices] {
        [_, first, .., last] => format!("{}–{}", first.label, last.label),
        [_, only] => only.label.clone(),
        _ => parent.label.clone(),
    };
    let known_ids = join_truncated(requirements.iter_top_level().take(200).map(format_id_range), 12);
    let message =
        format!("task cites a requirement that {} does not define: {}", defining_artifact.relative_path, citation.text);
    let finding =
        citation.artifact.document.source.create_finding_at(Rule::TraceUnknown, citation.span.clone(), message);
    finding
        .help(format!("correct the id, or add the requirement; these are defined: {known_ids}"))
        .with_subject(&citation.text)
}

fn create_missing_ids_finding(defining_artifact: &Artifact) -> Finding {
    let message = "no requirement has an id of the kind that tasks cite, so they were not traced";
    let finding = defining_artifact.document.source.create_finding(Rule::TraceUndefined, message);
    finding.help("number the requirements as the template does; `the-loop new` writes it")
}

fn find_uncited_requirements(spec: &Spec, defining_artifact: &Artifact, citing_artifact: &Artifact) -> Vec<Finding> {
    let required: Vec<_> = spec.requirements.iter_top_level().filter(|(parent, _)| !parent.is_optional).collect();
    let mut cited_ranges = spec.collect_cited_ranges();
    if cited_ranges.is_empty() && required.len() > 1 {
        let finding =
            citing_artifact.document.source.create_finding(Rule::TraceUncovered, "no task cites any requirement");
        return vec![finding.help("say in each task which requirements it serves, as the template does")];
    }
    // Both lists are sorted, so one pass over each is sufficient.
    cited_ranges.sort_by_key(|range| range.start);
    let mut cited_ranges = cited_ranges.into_iter().peekable();
    let mut uncited = Vec::new();
    for (requirement, indices) in required {
        while cited_ranges.next_if(|range| range.end <= indices.start).is_some() {}
        if cited_ranges.peek().is_none_or(|range| range.start >= indices.end) {
            uncited.push(requirement);
        }
    }
    let findings = uncited.into_iter().map(|Requirement { label, artifact, span, .. }| {
        let message = format!("no task cites requirement {label}");
        let finding = artifact.document.source.create_finding_at(Rule::TraceUncovered, span.clone(), message);
        finding
            .help(format!("cite it from a task in {}, or add a task for it", citing_artifact.relative_path))
            .with_subject(label)
    });
    truncate_findings(findings, &defining_artifact.document)
}
