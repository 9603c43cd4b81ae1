//! Attributes each citation to the work item that defines its requirement. An ambiguous citation is not test evidence.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::citations::Citation;
use super::item_context::ItemQualifier;
use super::requirement_index::RequirementIndex;
use super::resolver::{Resolution, ResolverContext};
use super::{ItemCatalog, ItemIndex, ScannedFile};
use crate::base::diagnostic::Result;
use crate::base::util::path::RepoPath;
use crate::model::spec::CitationTarget;
use crate::model::spec::outline::SpecFormat;

/// With more items than this, a file has usually been edited for several items.
const MAX_SMALL_REPOSITORY_ITEM_COUNT: usize = 20;
/// More citations of unknown items than this indicate that many items have been deleted.
const MAX_UNKNOWN_ITEM_CITATION_COUNT: usize = 20;

/// The index of a file among the scanned files, and the index of the citation in that file.
pub(crate) type CitationId = (usize, usize);

/// The requirement rows of an item, and the ambiguous citations of one id that may refer to them.
pub(crate) type AmbiguousCitations = (Range<usize>, Arc<[AmbiguousCitation]>);

/// The citations of a repository, grouped by resolution.
#[derive(Default)]
pub(crate) struct CitationIndex {
    pub attributed: HashMap<ItemIndex, Vec<(Range<usize>, CitationId)>>,
    /// Test citations that name the item and an id that it does not define.
    pub unknown: HashMap<ItemIndex, Vec<CitationId>>,
    /// Test citations that may or may not refer to the given rows of the item.
    pub ambiguous: HashMap<ItemIndex, Vec<AmbiguousCitations>>,
    /// The citations by tests that are ambiguous, or cite an id that is not defined.
    pub unattributed: Vec<CitationId>,
    pub counts: CitationCounts,
}

/// An ambiguous citation by a test.
#[derive(Debug, Serialize)]
pub struct AmbiguousCitation {
    pub path: RepoPath,
    pub line: usize,
    pub text: String,
    /// The citation names an item that is not in the repository.
    #[serde(skip)]
    pub has_unknown_item: bool,
    #[serde(skip)]
    pub target: CitationTarget,
}

/// The number of test citations with each resolution.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct CitationCounts {
    pub attributed: usize,
    pub ambiguous: usize,
    /// Citations of an id that no item defines, or that the named item does not define.
    pub unknown: usize,
}

/// Information from a changeset that helps to attribute a citation.
pub(crate) trait AttributionHints: Sync {
    /// Returns the index of the item to attribute the citation to when no other rule decides, or `None` to leave it
    /// ambiguous.
    fn get_fallback_item(&self, _: &ScannedFile, _: &Citation) -> Option<ItemIndex> {
        None
    }

    /// Returns false if the item did not exist when the citation was written.
    fn may_refer_to_item(&self, _item_index: ItemIndex, _: &ScannedFile, _: &Citation) -> bool {
        true
    }
}

pub(crate) struct NoAttributionHints;

impl AttributionHints for NoAttributionHints {}

impl CitationIndex {
    /// Builds an index that is complete for the item indexes in `requested_items`. Other items are loaded only if they
    /// are candidates for a citation that may refer to a requested item.
    pub(crate) fn resolve_citations(
        catalog: &mut ItemCatalog<'_>,
        files: &[ScannedFile],
        requested_items: &[ItemIndex],
        hints: &dyn AttributionHints,
    ) -> Result<Self> {
        catalog.load_traces(requested_items.iter().copied())?;
        if requested_items.len() < catalog.items.len() {
            catalog.load_traces(find_candidate_items(catalog, files))?;
        }
        let (mut citation_index, requirement_index) = (Self::default(), RequirementIndex::new(catalog, files));
        let context = ResolverContext {
            catalog,
            requirement_index: &requirement_index,
            hints,
            has_many_items: has_many_items(catalog, files),
        };
        let resolutions: Vec<_> =
            files.par_iter().map(|scanned_file| context.resolve_citations(scanned_file)).collect();
        let mut ambiguous_by_target: HashMap<&CitationTarget, Vec<AmbiguousCitation>> = HashMap::new();
        for (file_index, (scanned_file, resolutions)) in files.iter().zip(resolutions).enumerate() {
            for (index_in_file, (citation, resolution)) in scanned_file.citations.iter().zip(resolutions).enumerate() {
                let count = usize::from(citation.is_from_test);
                match resolution {
                    Resolution::Attributed(requirement_refs) => {
                        citation_index.counts.attributed += count;
                        for (item_index, rows) in requirement_refs {
                            citation_index
                                .attributed
                                .entry(item_index)
                                .or_default()
                                .push((rows, (file_index, index_in_file)));
                        }
                    }
                    Resolution::Ambiguous if citation.is_from_test => {
                        citation_index.counts.ambiguous += 1;
                        citation_index.unattributed.push((file_index, index_in_file));
                        ambiguous_by_target
                            .entry(&citation.target)
                            .or_default()
                            .push(AmbiguousCitation::new(scanned_file, citation));
                    }
                    Resolution::Unknown(item_index) => {
                        citation_index.counts.unknown += count;
                        citation_index
                            .unattributed
                            .extend(citation.is_from_test.then_some((file_index, index_in_file)));
                        if let Some(item_index) = item_index.filter(|_| citation.is_from_test) {
                            citation_index.unknown.entry(item_index).or_default().push((file_index, index_in_file));
                        }
                    }
                    Resolution::Ambiguous | Resolution::NotCitation => {}
                }
            }
        }
        for (target, citations) in ambiguous_by_target {
            let citations: Arc<[AmbiguousCitation]> = citations.into();
            for (item_index, rows) in requirement_index.get_definitions(target).iter().flatten() {
                citation_index.ambiguous.entry(*item_index).or_default().push((rows.clone(), Arc::clone(&citations)));
            }
        }
        Ok(citation_index)
    }

    /// Makes ambiguous each unqualified citation of `item_index` for which `predates_item` returns true.
    pub(crate) fn retract_earlier_citations(
        &mut self,
        item_index: ItemIndex,
        files: &[ScannedFile],
        mut predates_item: impl FnMut(&ScannedFile, &Citation) -> Result<bool>,
    ) -> Result<()> {
        let mut retained = Vec::new();
        for (rows, id @ (file_index, index_in_file)) in self.attributed.remove(&item_index).unwrap_or_default() {
            let (scanned_file, citation) = (&files[file_index], &files[file_index].citations[index_in_file]);
            if citation.is_unqualified_id() && predates_item(scanned_file, citation)? {
                let ambiguous = AmbiguousCitation::new(scanned_file, citation);
                self.ambiguous.entry(item_index).or_default().push((rows, Arc::new([ambiguous])));
                self.unattributed.push(id);
            } else {
                retained.push((rows, id));
            }
        }
        self.attributed.insert(item_index, retained);
        Ok(())
    }
}

fn has_many_items(catalog: &ItemCatalog<'_>, files: &[ScannedFile]) -> bool {
    let id_citations = files
        .iter()
        .flat_map(|scanned_file| &scanned_file.citations)
        .filter(|citation| matches!(citation.target, CitationTarget::Ids(..)));
    catalog.items.len() > MAX_SMALL_REPOSITORY_ITEM_COUNT
        || id_citations.filter(|citation| citation.qualifier == ItemQualifier::Unknown).count()
            > MAX_UNKNOWN_ITEM_CITATION_COUNT
}

/// Returns the indexes of the items that must be loaded to resolve each citation that may refer to a loaded item.
fn find_candidate_items(catalog: &ItemCatalog<'_>, files: &[ScannedFile]) -> Vec<ItemIndex> {
    let (requirement_index, mut candidate_items) = (RequirementIndex::new(catalog, files), Vec::new());
    let mut has_name_citation = false;
    for citation in files.iter().flat_map(|scanned_file| &scanned_file.citations) {
        match (&citation.target, &citation.qualifier) {
            (CitationTarget::Ids(..), ItemQualifier::Known { item_indexes, .. })
                if item_indexes.iter().any(|&item_index| catalog.get_trace(item_index).is_some()) =>
            {
                candidate_items.extend(item_indexes)
            }
            (CitationTarget::Ids(..), _)
                if citation.is_unqualified() && !requirement_index.get_definitions(&citation.target).is_empty() =>
            {
                return catalog.iter_indexes().collect();
            }
            (CitationTarget::Ids(..), _) => {}
            (target, _) => has_name_citation |= !requirement_index.get_definitions(target).is_empty(),
        }
    }
    let has_named_requirements = |&item_index: &ItemIndex| {
        catalog[item_index].graph.spec_formats().any(|format| !matches!(format, SpecFormat::Prose(_)))
    };
    candidate_items
        .extend(catalog.iter_indexes().filter(|item_index| has_name_citation && has_named_requirements(item_index)));
    candidate_items
}

impl AmbiguousCitation {
    fn new(scanned_file: &ScannedFile, citation: &Citation) -> Self {
        Self {
            path: scanned_file.file.path.clone(),
            line: citation.span.start.line,
            text: citation.source_text().to_owned(),
            has_unknown_item: citation.qualifier == ItemQualifier::Unknown,
            target: citation.target.clone(),
        }
    }
}
