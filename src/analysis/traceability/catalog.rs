//! All work items of a repository, since any of them may define the id that a test cites. Traces are loaded on demand.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::ops::Index;
use std::sync::Arc;

use rayon::prelude::*;

use crate::analysis::discovery::ItemRef;
use crate::analysis::evaluate::{Evaluator, ItemTrace};
use crate::base::diagnostic::Result;
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::model::board::Board;
use crate::model::event_log::EventLog;
use crate::model::graph::Graph;
use crate::model::item::Item;

/// A function that returns the board of an item, given the event log in the item's directory.
type BoardLoader = fn(&Item<'_>, &EventLog) -> Option<Board>;

/// The index of a work item in an [`ItemCatalog`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemIndex(pub(super) usize);

pub(crate) struct ItemCatalog<'a> {
    pub tree: &'a FileTree,
    pub items: Vec<ItemRef>,
    indexes_by_directory: HashMap<RepoPath, ItemIndex>,
    traces: Vec<Option<Arc<ItemTrace>>>,
    load_board: BoardLoader,
    /// Whether each trace also lists the mandatory statements that have no id.
    pub checks_missing_ids: bool,
}

impl<'a> ItemCatalog<'a> {
    /// If `items` contains the same directory twice, the first occurrence is kept.
    pub(crate) fn new(tree: &'a FileTree, items: impl IntoIterator<Item = ItemRef>, load_board: BoardLoader) -> Self {
        let mut catalog = Self {
            tree,
            items: Vec::new(),
            indexes_by_directory: HashMap::new(),
            traces: Vec::new(),
            load_board,
            checks_missing_ids: false,
        };
        for item in items {
            if let Entry::Vacant(entry) = catalog.indexes_by_directory.entry(item.directory.clone()) {
                entry.insert(ItemIndex(catalog.items.len()));
                catalog.items.push(item);
                catalog.traces.push(None);
            }
        }
        catalog
    }

    pub(crate) fn find_index(&self, item_directory: &RepoPath) -> Option<ItemIndex> {
        self.indexes_by_directory.get(item_directory).copied()
    }

    pub(crate) fn iter_indexes(&self) -> impl Iterator<Item = ItemIndex> {
        (0..self.items.len()).map(ItemIndex)
    }

    /// Returns the distinct graphs of the items.
    pub(crate) fn list_graphs(&self) -> Vec<&Graph> {
        let graphs_by_name: HashMap<_, _> =
            self.items.iter().map(|item| (&item.graph.name, item.graph.as_ref())).collect();
        graphs_by_name.into_values().collect()
    }

    /// Returns a predicate for the paths that are in a work item, or match the `companions` of an item's graph.
    pub(super) fn create_spec_file_filter(&self) -> impl Fn(&RepoPath) -> bool {
        let graphs = self.list_graphs();
        let projects: HashSet<_> = self.items.iter().map(|item| &item.project).collect();
        move |path| {
            let is_companion =
                |file| graphs.iter().flat_map(|graph| &graph.companion_globs).any(|glob| glob.matches(file));
            std::iter::successors(path.parent(), RepoPath::parent).any(|directory| {
                self.indexes_by_directory.contains_key(&directory)
                    || ((directory.is_root() || projects.contains(&directory))
                        && path.strip_prefix(&directory).is_some_and(is_companion))
            })
        }
    }

    /// Returns `None` until [`Self::load_traces`] has loaded the trace of `item_index`.
    pub(crate) fn get_trace(&self, item_index: ItemIndex) -> Option<&Arc<ItemTrace>> {
        self.traces.get(item_index.0)?.as_ref()
    }

    /// Loads, in parallel, the traces of those `item_indexes` that are not yet loaded.
    pub(crate) fn load_traces(&mut self, item_indexes: impl IntoIterator<Item = ItemIndex>) -> Result<()> {
        let mut unloaded_indexes: Vec<_> =
            item_indexes.into_iter().filter(|&item_index| self.traces[item_index.0].is_none()).collect();
        unloaded_indexes.sort_unstable();
        unloaded_indexes.dedup();
        let mut evaluators = HashMap::new();
        for ItemRef { graph, project, .. } in unloaded_indexes.iter().map(|&item_index| &self[item_index]) {
            if let Entry::Vacant(entry) = evaluators.entry((&graph.name, project)) {
                entry.insert(Evaluator::load_for_project(graph, self.tree, project)?);
            }
        }
        let build_trace = |&item_index: &ItemIndex| {
            let ItemRef { graph, project, directory: item_directory, graph_error, .. } = &self[item_index];
            let item = Item::new(self.tree, item_directory.clone());
            let evaluator = &evaluators[&(&graph.name, project)];
            let mut trace = evaluator.trace_item(&item, (self.load_board)(&item, &EventLog::read(&item)).as_ref());
            if self.checks_missing_ids {
                trace.missing_ids = evaluator.check_missing_ids(&item, &trace);
            }
            trace.findings.extend(graph_error.as_deref().cloned());
            Arc::new(trace)
        };
        let traces: Vec<_> = unloaded_indexes.par_iter().with_max_len(1).map(build_trace).collect();
        drop(evaluators);
        for (item_index, trace) in unloaded_indexes.into_iter().zip(traces) {
            self.traces[item_index.0] = Some(trace);
        }
        Ok(())
    }
}

impl Index<ItemIndex> for ItemCatalog<'_> {
    type Output = ItemRef;

    fn index(&self, item_index: ItemIndex) -> &ItemRef {
        &self.items[item_index.0]
    }
}
