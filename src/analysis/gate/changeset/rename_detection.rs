//! Detects which deleted work item directories were renamed, and to which new directories.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::changed_paths::{Changeset, FileStatus};
use crate::analysis::evaluate::Evaluator;
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::model::item::Item;
use crate::model::layout::{Layout, strip_date_prefix};

/// A deleted item is compared with at most this many new directories. Comparing all pairs would be quadratic.
const MAX_CANDIDATE_COUNT: usize = 8;

/// The hash of each paragraph, list item and table row of a work item.
type BlockHashes = HashSet<u64>;

/// An inverted index of the new directories that are not yet the target of a rename.
struct RenameTargetIndex {
    directories: Vec<(RepoPath, BlockHashes)>,
    /// For each block hash, the indexes in `directories` that contain it.
    indexes_by_hash: HashMap<u64, BTreeSet<usize>>,
}

/// A possible target of a rename. A greater value is a better match.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RenameCandidate {
    /// The Jaccard similarity of the two sets of block hashes, in thousandths.
    similarity: usize,
    /// Reversed, so that the lowest index wins a tie.
    index: Reverse<usize>,
}

/// Maps each renamed member of `deleted_directories` to its new directory: the only one with the same name, ignoring a
/// date prefix, or else the one with the most similar text.
pub(super) fn detect_renames<'a>(
    changeset: &Changeset,
    evaluator: &Evaluator<'_>,
    layout: &Layout,
    deleted_directories: &'a [RepoPath],
) -> HashMap<&'a RepoPath, RepoPath> {
    let mut renames = HashMap::new();
    if deleted_directories.is_empty() {
        return renames;
    }
    let added_directories = list_added_directories(changeset, evaluator, layout);
    let added_by_name = group_by_name(&added_directories);
    for (name, same_name_directories) in group_by_name(deleted_directories) {
        if let ([from], Some([to])) = (same_name_directories.as_slice(), added_by_name.get(name).map(Vec::as_slice)) {
            renames.insert(*from, (*to).clone());
        }
    }
    if renames.len() == deleted_directories.len() {
        return renames;
    }
    let matched_targets: HashSet<_> = renames.values().collect();
    let unmatched_targets = added_directories.iter().filter(|to| !matched_targets.contains(to));
    let mut target_index = RenameTargetIndex::new(
        unmatched_targets.map(|to| (to.clone(), hash_blocks(evaluator, &changeset.head_tree, to))).collect(),
    );
    let unmatched_sources = deleted_directories.iter().filter(|from| !renames.contains_key(from));
    let mut unmatched_sources: Vec<_> =
        unmatched_sources.map(|from| (from, hash_blocks(evaluator, &changeset.base_tree, from))).collect();
    // Match the most similar pairs first, or a deleted item could take the new directory of a near duplicate.
    unmatched_sources.sort_by_cached_key(|(_, old_hashes)| Reverse(target_index.find_best_match(old_hashes)));
    for (from, old_hashes) in unmatched_sources {
        renames.extend(
            target_index
                .find_best_match(&old_hashes)
                .map(|candidate| (from, target_index.remove_candidate(&candidate))),
        );
    }
    renames
}

fn group_by_name<'a>(directories: impl IntoIterator<Item = &'a RepoPath>) -> HashMap<&'a str, Vec<&'a RepoPath>> {
    let mut directories_by_name: HashMap<_, Vec<_>> = HashMap::new();
    for directory in directories {
        directories_by_name.entry(strip_date_prefix(directory.name())).or_default().push(directory);
    }
    directories_by_name
}

/// Returns the directories that `changeset` creates and that contain a new artifact or marker file.
fn list_added_directories(changeset: &Changeset, evaluator: &Evaluator<'_>, layout: &Layout) -> BTreeSet<RepoPath> {
    let (artifact_names, mut directories) = (evaluator.graph.artifact_names(), BTreeSet::new());
    for (path, _) in changeset.paths.iter().filter(|(_, status)| **status == FileStatus::AddedOrModified) {
        let is_item_file = |file: &str| {
            artifact_names.iter().any(|name| name.matches_path(file))
                || layout.marker_names.iter().any(|marker_file| marker_file == file)
        };
        let ancestors = std::iter::successors(path.parent(), RepoPath::parent);
        directories.extend(ancestors.filter(|directory| {
            path.strip_prefix(directory).is_some_and(is_item_file)
                && changeset.base_tree.get_entry_kind(directory).is_err()
        }));
    }
    directories
}

impl RenameTargetIndex {
    fn new(directories: Vec<(RepoPath, BlockHashes)>) -> Self {
        let mut indexes_by_hash: HashMap<_, BTreeSet<_>> = HashMap::new();
        for (index, (_, hashes)) in directories.iter().enumerate() {
            for &hash in hashes {
                indexes_by_hash.entry(hash).or_default().insert(index);
            }
        }
        Self { directories, indexes_by_hash }
    }

    /// Returns the most similar directory that shares at least half of the smaller set of hashes, or `None` if none
    /// does.
    fn find_best_match(&self, old_hashes: &BlockHashes) -> Option<RenameCandidate> {
        let score_candidate = |index: usize| {
            let new_hashes = &self.directories[index].1;
            let shared_count = old_hashes.intersection(new_hashes).count();
            let similarity = shared_count * 1000 / (old_hashes.len() + new_hashes.len() - shared_count);
            (shared_count * 2 >= old_hashes.len().min(new_hashes.len()))
                .then_some(RenameCandidate { similarity, index: Reverse(index) })
        };
        self.find_candidates(old_hashes).filter_map(score_candidate).max()
    }

    /// Returns the indexes of up to `MAX_CANDIDATE_COUNT` directories to compare in full. Each shares a hash with
    /// `old_hashes`.
    fn find_candidates(&self, old_hashes: &BlockHashes) -> impl Iterator<Item = usize> {
        let mut votes: HashMap<usize, usize> = HashMap::new();
        for indexes in old_hashes.iter().filter_map(|hash| self.indexes_by_hash.get(hash)) {
            // A hash that many directories share gives no vote. It still adds a few candidates, in case all are
            // similar.
            let vote = usize::from(indexes.len() <= MAX_CANDIDATE_COUNT);
            for &index in indexes.iter().take(MAX_CANDIDATE_COUNT) {
                *votes.entry(index).or_default() += vote;
            }
        }
        let mut candidates: Vec<_> = votes.into_iter().collect();
        candidates.sort_by_key(|&(index, votes)| (Reverse(votes), index));
        candidates.into_iter().take(MAX_CANDIDATE_COUNT).map(|(index, _)| index)
    }

    fn remove_candidate(&mut self, candidate: &RenameCandidate) -> RepoPath {
        let Reverse(index) = candidate.index;
        let (directory, hashes) = &self.directories[index];
        for hash in hashes {
            self.indexes_by_hash.entry(*hash).or_default().remove(&index);
        }
        directory.clone()
    }
}

/// Hashes the blocks of the item at `directory`, excluding template text, which all items share.
fn hash_blocks(evaluator: &Evaluator<'_>, tree: &FileTree, directory: &RepoPath) -> BlockHashes {
    let mut hashes = HashSet::new();
    for artifact in evaluator.graph.read_artifacts(&Item::new(tree, directory.clone())) {
        let document = &artifact.document;
        let blocks =
            document.blocks().iter().filter(|block| evaluator.boilerplate.has_authored_content(document, block));
        hashes.extend(blocks.map(|block| xxhash_rust::xxh3::xxh3_64(document.get_block_text(block).as_bytes())));
    }
    hashes
}
