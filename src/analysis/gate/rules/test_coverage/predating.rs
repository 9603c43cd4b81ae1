//! Finds the unqualified citations that are older than the item that they were attributed to.
//!
//! A test that cited `FR-001` before an item existed cannot have meant that item's `FR-001`.

use std::collections::{HashMap, HashSet};

use super::changed_tests::AddedCitations;
use crate::analysis::gate::changeset::{Changeset, ItemStatus};
use crate::analysis::gate::result::ItemResult;
use crate::analysis::traceability::{Citation, CitationScanner, ScannedFile};
use crate::base::diagnostic::{Error, Result};
use crate::base::git::Git;
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::model::spec::CitationTarget;

/// The target of an unqualified citation, with the name of its test or group.
type UnqualifiedCitationKey = (CitationTarget, String);

/// The citations that existed before a given work item was added.
pub(super) struct EarlierCitations<'a> {
    changeset: &'a Changeset,
    added_citations: &'a AddedCitations<'a>,
    scanner: CitationScanner<'a>,
    /// The item's requirements file at the base, or `None` if the changeset adds it.
    spec_path: Option<RepoPath>,
    /// Loaded on first use. The inner `None` means that a root commit added `spec_path`.
    earlier_commit: Option<Option<EarlierCommit>>,
}

/// The parent of the commit that added an item's requirements file.
struct EarlierCommit {
    tree: FileTree,
    /// The citations in the test files that have since been deleted or renamed.
    moved_citations: HashSet<UnqualifiedCitationKey>,
    files: HashMap<RepoPath, EarlierFile>,
}

struct EarlierFile {
    citations: HashSet<UnqualifiedCitationKey>,
    /// The citation targets of the file's tests that have since been renamed or deleted.
    renamed_targets: HashSet<CitationTarget>,
}

impl<'a> EarlierCitations<'a> {
    /// `spec_path` is the file that defines the requirements of the item at the head.
    pub(crate) fn new(
        changeset: &'a Changeset,
        added_citations: &'a AddedCitations<'a>,
        scanner: CitationScanner<'a>,
        item_result: &ItemResult,
        spec_path: &RepoPath,
    ) -> Self {
        let base_path = match (&item_result.status, spec_path.strip_prefix(&item_result.verdict.directory)) {
            (ItemStatus::Renamed { from }, Some(file)) => from.join(file),
            _ => spec_path.clone(),
        };
        let spec_path = changeset.base_tree.get_entry_kind(&base_path).is_ok().then_some(base_path);
        Self { changeset, added_citations, scanner, spec_path, earlier_commit: None }
    }

    pub(crate) fn needs_history(&self) -> bool {
        self.spec_path.is_some()
    }

    pub(crate) fn predates_item(&mut self, scanned_file: &ScannedFile, citation: &Citation) -> Result<bool> {
        if self.added_citations.contains(scanned_file, citation) {
            return Ok(false);
        }
        let Some(spec_path) = &self.spec_path else { return Ok(true) };
        if self.earlier_commit.is_none() {
            let commit = EarlierCommit::load(self.changeset, spec_path, &self.scanner);
            self.earlier_commit = Some(commit.map_err(|error| create_history_error(spec_path, &error.message))?);
        }
        let Some(Some(commit)) = &mut self.earlier_commit else { return Ok(false) };
        let file = commit.files.entry(scanned_file.file.path.clone()).or_insert_with_key(|path| {
            let earlier_file = self.scanner.scan_test_file(&commit.tree, path);
            let citations =
                earlier_file.map(|(earlier_file, _)| list_unqualified_citations(&earlier_file)).unwrap_or_default();
            let current_citations = list_unqualified_citations(scanned_file);
            let renamed_targets = citations.difference(&current_citations).map(|(target, _)| target.clone()).collect();
            EarlierFile { citations, renamed_targets }
        });
        if let Some(cause) = commit.tree.git_error() {
            return Err(create_history_error(spec_path, cause));
        }
        let key = create_key(scanned_file, citation);
        Ok(file.citations.contains(&key)
            || file.renamed_targets.contains(&key.0)
            || commit.moved_citations.contains(&key))
    }
}

impl EarlierCommit {
    /// Returns `None` if a root commit added `spec_path`, as the oldest commit of a shallow clone appears to.
    fn load(changeset: &Changeset, spec_path: &RepoPath, scanner: &CitationScanner<'_>) -> Result<Option<Self>> {
        let (git, base) = (Git::new(changeset.root()), &changeset.base.merge_base);
        let Some(commit) = git.find_commit_before_addition(base, spec_path)? else { return Ok(None) };
        let tree =
            FileTree::from_commit(changeset.root(), &commit).map_err(|error| Error::new(error.to_string(), ""))?;
        let mut moved_citations = HashSet::new();
        for path in git.list_deleted_files(&commit, base)? {
            let earlier_file = scanner.scan_test_file(&tree, &path);
            moved_citations
                .extend(earlier_file.iter().flat_map(|(earlier_file, _)| list_unqualified_citations(earlier_file)));
        }
        Ok(Some(Self { tree, moved_citations, files: HashMap::new() }))
    }
}

fn list_unqualified_citations(scanned_file: &ScannedFile) -> HashSet<UnqualifiedCitationKey> {
    let unqualified = scanned_file.citations.iter().filter(|citation| citation.is_unqualified_id());
    unqualified.map(|citation| create_key(scanned_file, citation)).collect()
}

/// Returns the key of `citation`. A citation in a file's header takes the name of the file's first test or group.
fn create_key(scanned_file: &ScannedFile, citation: &Citation) -> UnqualifiedCitationKey {
    let name = match (scanned_file.get_test_node_name(citation), scanned_file.file.test_nodes.first()) {
        ("", Some(first_unit)) => &first_unit.name,
        (name, _) => name,
    };
    (citation.target.clone(), name.to_owned())
}

fn create_history_error(spec_path: &RepoPath, cause: &str) -> Error {
    Error::new(
        format!("the history before {spec_path} was added could not be read: {cause}"),
        "clone without --filter, or name the work item in each citation of it, so that no history is needed",
    )
}
