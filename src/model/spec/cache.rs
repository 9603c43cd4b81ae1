//! Loads requirements and citations through an item's parse cache, so that the hooks, the trace and the diff share one
//! parse.

use std::rc::Rc;

use super::requirement_parser::parse_requirements;
use super::trace_config::TraceConfigId;
use super::{Requirements, Spec, SpecFiles, TraceConfig};
use crate::base::util::path::RepoPath;
use crate::model::item::{Artifact, Item, ParseKey};

#[derive(PartialEq, Eq, Hash)]
struct RequirementsCacheKey {
    trace_config_id: TraceConfigId,
    defining_paths: Vec<RepoPath>,
}

impl ParseKey for RequirementsCacheKey {
    type Value = Rc<Requirements>;
}

#[derive(PartialEq, Eq, Hash)]
struct SpecCacheKey {
    trace_config_id: TraceConfigId,
    defining_paths: Vec<RepoPath>,
    citing_paths: Vec<RepoPath>,
    package_paths: Vec<RepoPath>,
}

impl ParseKey for SpecCacheKey {
    type Value = Rc<Spec>;
}

impl Requirements {
    /// Returns the requirements that `artifacts` define. `artifacts` must belong to `item`.
    pub(crate) fn load(item: &Item<'_>, artifacts: &[Rc<Artifact>], trace_config: &TraceConfig) -> Rc<Self> {
        let key = RequirementsCacheKey { trace_config_id: trace_config.id, defining_paths: list_paths(artifacts) };
        item.get_or_parse(key, sum_source_bytes(artifacts), || Rc::new(parse_requirements(artifacts, trace_config)))
    }
}

impl Spec {
    /// Returns the spec in `files`, which must belong to `item`.
    pub(crate) fn load(item: &Item<'_>, files: &SpecFiles<'_>, trace_config: &TraceConfig) -> Rc<Self> {
        let &SpecFiles { defining_artifacts, citing_artifacts, package_artifacts } = files;
        let key = SpecCacheKey {
            trace_config_id: trace_config.id,
            defining_paths: list_paths(defining_artifacts),
            citing_paths: list_paths(citing_artifacts),
            package_paths: list_paths(package_artifacts),
        };
        let source_bytes =
            [defining_artifacts, citing_artifacts, package_artifacts].into_iter().map(sum_source_bytes).sum();
        item.get_or_parse(key, source_bytes, || {
            let requirements = Requirements::load(item, defining_artifacts, trace_config);
            Rc::new(Self::parse_citations(requirements, files, trace_config))
        })
    }
}

fn list_paths(artifacts: &[Rc<Artifact>]) -> Vec<RepoPath> {
    artifacts.iter().map(|artifact| artifact.path.clone()).collect()
}

fn sum_source_bytes(artifacts: &[Rc<Artifact>]) -> usize {
    artifacts.iter().map(|artifact| artifact.source_bytes()).sum()
}
