//! The test files that a changeset modifies, as scanned at the base and at the head.

use std::collections::{HashMap, HashSet};

use super::skip_markers::{MarkerStatus, find_marked_tests};
use crate::analysis::gate::changeset::Changeset;
use crate::analysis::traceability::{
    AttributionHints, Citation, CitationScanner, Confidence, ItemIndex, ItemQualifier, ScannedFile, TestRef,
};
use crate::base::diagnostic::SourceText;
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::model::spec::CitationTarget;
use crate::model::spec::diff::compute_fingerprint;

/// Identifies a citation at both the base and the head, even if its test moves: its target, its item qualifier and its
/// test's name.
type CitationKey<'a> = (&'a CitationTarget, &'a ItemQualifier, &'a str);

pub(super) struct ChangedTests {
    pub base_files: Vec<ScannedFile>,
    head_files: Vec<ScannedFile>,
    /// The file and the line of each citing test that is new or edited. One that has only moved is neither.
    edited: HashSet<(RepoPath, usize)>,
    /// The members of `edited` that had no test with the same name and groups in their file or a deleted one.
    added: HashSet<(RepoPath, usize)>,
    /// The citing tests that a skip or focus marker applies to, keyed by their file and line.
    marked: HashMap<(RepoPath, usize), MarkerStatus>,
}

impl ChangedTests {
    pub(crate) fn read(changeset: &Changeset, scanner: &CitationScanner<'_>) -> Self {
        let read_files = |tree: &FileTree| -> Vec<_> {
            changeset.paths.keys().filter_map(|path| scanner.scan_test_file(tree, path)).collect()
        };
        let (base_files, head_files) = (read_files(&changeset.base_tree), read_files(&changeset.head_tree));
        let base_fingerprints: HashSet<_> = base_files.iter().flat_map(fingerprint_units).collect();
        let mut base_names = HashSet::new();
        for (ScannedFile { file, .. }, _) in &base_files {
            // The tests of a deleted file may have moved to any other.
            let path = Some(&file.path).filter(|path| changeset.head_tree.get_entry_kind(path).is_ok());
            base_names.extend((0..file.test_nodes.len()).map(|unit_index| (path, file.get_name_path(unit_index))));
        }
        let (mut edited, mut added) = (HashSet::new(), HashSet::new());
        for changed_file @ (ScannedFile { file, node_line_numbers: lines, .. }, _) in &head_files {
            for (unit_index, (&line, fingerprint)) in lines.iter().zip(fingerprint_units(changed_file)).enumerate() {
                if base_fingerprints.contains(&fingerprint) {
                    continue;
                }
                edited.insert((file.path.clone(), line));
                if [Some(&file.path), None]
                    .iter()
                    .all(|&path| !base_names.contains(&(path, file.get_name_path(unit_index))))
                {
                    added.insert((file.path.clone(), line));
                }
            }
        }
        let marked = find_marked_tests(&base_files, &head_files);
        let drop_sources =
            |files: Vec<(ScannedFile, SourceText)>| files.into_iter().map(|(scanned_file, _)| scanned_file).collect();
        Self { base_files: drop_sources(base_files), head_files: drop_sources(head_files), edited, added, marked }
    }

    pub(crate) fn is_edited(&self, test: &TestRef) -> bool {
        self.edited.contains(&(test.path.clone(), test.line))
    }

    pub(crate) fn is_added(&self, test: &TestRef) -> bool {
        self.added.contains(&(test.path.clone(), test.line))
    }

    pub(crate) fn get_marker_status(&self, test: &TestRef) -> Option<MarkerStatus> {
        self.marked.get(&(test.path.clone(), test.line)).copied()
    }

    pub(crate) fn has_citations(&self) -> bool {
        self.base_files
            .iter()
            .chain(&self.head_files)
            .any(|scanned_file| scanned_file.citations.iter().any(|citation| citation.is_from_test))
    }

    /// Whether a test has lost a citation, or cites an id that it did not cite at the base.
    pub(crate) fn has_citation_changes(&self) -> bool {
        let (base_keys, head_keys) = (collect_citation_keys(&self.base_files), collect_citation_keys(&self.head_files));
        let is_new = |scanned_file: &ScannedFile, citation: &Citation| {
            citation.confidence != Confidence::TitleOnly
                && citation.is_from_test
                && !base_keys.contains(&create_citation_key(scanned_file, citation))
        };
        !base_keys.is_subset(&head_keys)
            || self
                .head_files
                .iter()
                .any(|scanned_file| scanned_file.citations.iter().any(|citation| is_new(scanned_file, citation)))
    }
}

fn fingerprint_units((scanned_file, source): &(ScannedFile, SourceText)) -> impl Iterator<Item = u64> {
    scanned_file
        .file
        .test_nodes
        .iter()
        .map(|test_node| compute_fingerprint(source.slice(test_node.preamble_start..test_node.span.end)))
}

/// The citations that a changeset adds. They default to the only item that the changeset makes progress on.
pub(super) struct AddedCitations<'a> {
    changeset: &'a Changeset,
    base_keys: HashSet<CitationKey<'a>>,
    /// The targets that were cited at the base under a test name that no longer exists. A new name with the same target
    /// may be that test, renamed.
    renamed_targets: HashSet<&'a CitationTarget>,
    progressed_item_index: Option<ItemIndex>,
    /// The items that the changeset adds, which no older unqualified citation can refer to.
    added_item_indexes: &'a [ItemIndex],
}

impl<'a> AddedCitations<'a> {
    pub(crate) fn new(
        changeset: &'a Changeset,
        tests: &'a ChangedTests,
        progressed_item_index: Option<ItemIndex>,
        added_item_indexes: &'a [ItemIndex],
    ) -> Self {
        let base_keys = collect_citation_keys(&tests.base_files);
        let renamed_targets =
            base_keys.difference(&collect_citation_keys(&tests.head_files)).map(|(target, ..)| *target).collect();
        Self { changeset, base_keys, renamed_targets, progressed_item_index, added_item_indexes }
    }

    /// Returns whether the changeset adds `citation`.
    pub(crate) fn contains(&self, scanned_file: &ScannedFile, citation: &Citation) -> bool {
        self.changeset.has_changes_under(&scanned_file.file.path)
            && !self.base_keys.contains(&create_citation_key(scanned_file, citation))
            && !self.renamed_targets.contains(&citation.target)
    }
}

impl AttributionHints for AddedCitations<'_> {
    fn get_fallback_item(&self, scanned_file: &ScannedFile, citation: &Citation) -> Option<ItemIndex> {
        self.progressed_item_index.filter(|_| self.contains(scanned_file, citation))
    }

    fn may_refer_to_item(&self, item_index: ItemIndex, scanned_file: &ScannedFile, citation: &Citation) -> bool {
        !self.added_item_indexes.contains(&item_index)
            || !citation.is_unqualified_id()
            || self.contains(scanned_file, citation)
    }
}

/// The indexes of the items that the changeset adds, which the base's tests cannot refer to.
pub(super) struct ExcludedItems(pub HashSet<ItemIndex>);

impl AttributionHints for ExcludedItems {
    fn may_refer_to_item(&self, item_index: ItemIndex, _: &ScannedFile, _: &Citation) -> bool {
        !self.0.contains(&item_index)
    }
}

fn collect_citation_keys(files: &[ScannedFile]) -> HashSet<CitationKey<'_>> {
    files
        .iter()
        .flat_map(|scanned_file| {
            scanned_file
                .citations
                .iter()
                .filter(|citation| citation.is_from_test)
                .map(move |citation| create_citation_key(scanned_file, citation))
        })
        .collect()
}

fn create_citation_key<'a>(scanned_file: &'a ScannedFile, citation: &'a Citation) -> CitationKey<'a> {
    (&citation.target, &citation.qualifier, scanned_file.get_test_node_name(citation))
}
