//! Indexes the items that define each cited requirement, and the items that reference a file in their tasks.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use rayon::prelude::*;

use super::{ItemCatalog, ItemIndex, ScannedFile};
use crate::base::util::path::RepoPath;
use crate::model::spec::{CitationTarget, RequirementKey};
use crate::parse::test_discovery::is_path_suffix;

/// The definitions of one requirement, as pairs of an item index and a range of requirement rows. There are several if
/// an OpenSpec change shares the requirement with a main spec.
pub(crate) type RequirementRefs = Vec<(ItemIndex, Range<usize>)>;

/// A file path as written in the tasks of an item, with the paths of the work packages that contain it.
struct TaskFileReference<'a> {
    path: &'a str,
    item_index: ItemIndex,
    package_paths: &'a [RepoPath],
}

/// The requirement definitions and task file references of the loaded items of a catalog.
pub(crate) struct RequirementIndex<'a> {
    catalog: &'a ItemCatalog<'a>,
    definitions: HashMap<CitationTarget, Vec<RequirementRefs>>,
    /// Keyed by file name.
    task_files: HashMap<&'a str, Vec<TaskFileReference<'a>>>,
}

impl<'a> RequirementIndex<'a> {
    /// Builds the index for every citation in `scanned_files`.
    pub(crate) fn new(catalog: &'a ItemCatalog<'a>, scanned_files: &[ScannedFile]) -> Self {
        let (mut loaded_items, mut task_files) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        let mut definitions_by_name: HashMap<CitationTarget, BTreeMap<_, RequirementRefs>> = HashMap::new();
        for (item_index, trace) in
            catalog.iter_indexes().filter_map(|item_index| Some((item_index, catalog.get_trace(item_index)?)))
        {
            loaded_items.push(item_index);
            for (path, package_paths) in &trace.referenced_files {
                task_files.entry(path.rsplit('/').next().unwrap_or_default()).or_default().push(TaskFileReference {
                    path,
                    item_index,
                    package_paths,
                });
            }
            for (row_index, requirement_row) in trace.requirements.iter().enumerate() {
                if let RequirementKey::Name { requirement, scenario, .. } = &requirement_row.key {
                    let target = scenario
                        .clone()
                        .map_or_else(|| CitationTarget::Requirement(requirement.clone()), CitationTarget::Scenario);
                    let identity_key = (&catalog[item_index].project, &requirement_row.key);
                    definitions_by_name
                        .entry(target)
                        .or_default()
                        .entry(identity_key)
                        .or_default()
                        .push((item_index, row_index..row_index + 1));
                }
            }
        }
        let definitions = definitions_by_name
            .into_iter()
            .map(|(target, definitions_by_key)| (target, definitions_by_key.into_values().collect()))
            .collect();
        let mut index = Self { catalog, definitions, task_files };
        let target =
            scanned_files.iter().flat_map(|scanned_file| &scanned_file.citations).map(|citation| &citation.target);
        let id_targets: HashSet<_> = target.filter(|target| matches!(target, CitationTarget::Ids(..))).collect();
        let find_definitions = |target: &CitationTarget| {
            (
                target.clone(),
                loaded_items.iter().filter_map(|&item_index| index.find_in_item(item_index, target)).collect(),
            )
        };
        let id_definitions: Vec<_> = id_targets.into_par_iter().map(find_definitions).collect();
        index.definitions.extend(id_definitions);
        index
    }

    pub(crate) fn get_definitions(&self, target: &CitationTarget) -> &[RequirementRefs] {
        self.definitions.get(target).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn find_in_item(&self, item_index: ItemIndex, target: &CitationTarget) -> Option<RequirementRefs> {
        let CitationTarget::Ids(first, last) = target else { return None };
        Some(vec![(item_index, self.catalog.get_trace(item_index)?.find_cited_rows(first, last)?)])
    }

    /// Maps the index of each item that references `file_path` in its tasks to the work packages that reference it.
    pub(crate) fn find_items_referencing_file(&self, file_path: &RepoPath) -> BTreeMap<ItemIndex, Vec<&'a RepoPath>> {
        let mut packages_by_item: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for reference in self
            .task_files
            .get(file_path.name())
            .into_iter()
            .flatten()
            .filter(|reference| is_path_suffix(reference.path, file_path))
        {
            packages_by_item.entry(reference.item_index).or_default().extend(reference.package_paths);
        }
        packages_by_item
    }
}
