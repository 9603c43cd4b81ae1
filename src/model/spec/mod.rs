//! The typed model of a spec: requirements, tasks, and the citations that link tasks to requirements.

mod cache;
mod citation;
mod citation_syntax;
mod common_id;
mod coverage;
mod definition_syntax;
pub(crate) mod diff;
mod id;
mod id_list;
mod id_prefix;
mod irregular_criteria;
mod language;
mod line_continuation;
mod missing_checkbox;
mod modality;
pub(crate) mod openspec;
pub(crate) mod outline;
mod package_lookup;
mod project;
mod requirement_parser;
mod requirements;
mod task;
mod task_number;
mod test_citations;
mod tokens;
mod trace_config;

use std::rc::Rc;

pub(crate) use citation::{Citation, CitationConfidence};
pub(crate) use citation_syntax::CitationSyntax;
pub(crate) use common_id::is_requirement_line;
pub(crate) use coverage::{CitingTask, RequirementKey, RequirementRow, TaskCoverage};
pub(crate) use definition_syntax::DefinitionSyntax;
pub(crate) use id::RequirementId;
pub(crate) use language::get_keywords;
pub(crate) use modality::has_uppercase_mandatory_keyword;
pub(crate) use project::Project;
pub(crate) use requirements::{Requirement, Requirements, resolve_id_range};
pub(crate) use task::{Task, TaskState, Tasks};
pub(crate) use task_number::TaskNumber;
pub use test_citations::CitationPrefixes;
pub(crate) use test_citations::{CitationTarget, RawCitation, normalize_name, split_identifier};
pub(crate) use trace_config::TraceConfig;

use crate::base::diagnostic::Finding;
use crate::model::item::Artifact;

/// The front matter key under which a work package lists the requirements that it implements.
const PACKAGE_CITATION_KEY: &str = "requirement_refs";

pub(crate) struct Spec {
    pub requirements: Rc<Requirements>,
    /// The citations, grouped by file and in source order.
    pub citations: Vec<Citation>,
    /// Errors from front matter that could not be parsed for citations.
    pub errors: Vec<Finding>,
}

/// The artifacts that one spec is parsed from.
pub(crate) struct SpecFiles<'a> {
    pub defining_artifacts: &'a [Rc<Artifact>],
    pub citing_artifacts: &'a [Rc<Artifact>],
    /// The work package files, which cite requirements in their front matter.
    pub package_artifacts: &'a [Rc<Artifact>],
}

impl Spec {
    /// Parses `files` without a cache. See also [`Spec::load`].
    #[cfg(test)]
    pub(crate) fn parse(files: &SpecFiles<'_>, trace_config: &TraceConfig) -> Self {
        let requirements = requirement_parser::parse_requirements(files.defining_artifacts, trace_config);
        Self::parse_citations(Rc::new(requirements), files, trace_config)
    }

    fn parse_citations(requirements: Rc<Requirements>, files: &SpecFiles<'_>, trace_config: &TraceConfig) -> Self {
        let mut reader = citation::CitationParser::new(&requirements, trace_config, files.defining_artifacts);
        for artifact in files.citing_artifacts {
            reader.parse_body(artifact);
            if let Some(key) = &trace_config.cites_key {
                reader.parse_front_matter_key(artifact, key);
            }
        }
        if trace_config.cites_key.is_none() {
            for package in files.package_artifacts {
                reader.parse_front_matter_key(package, PACKAGE_CITATION_KEY);
            }
        }
        let (citations, errors) = reader.finish();
        Self { requirements, citations, errors }
    }
}

#[cfg(test)]
mod tests;
