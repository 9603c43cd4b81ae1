//! Resolves a citation to an item's requirement, trying the strongest hint first.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::citations::{Citation, Confidence};
use super::item_context::{ItemQualifier, Proximity};
use super::requirement_index::{RequirementIndex, RequirementRefs};
use super::{AttributionHints, ItemCatalog, ItemIndex, ScannedFile};
use crate::base::util::path::RepoPath;
use crate::model::spec::diff::count_shared_subject_stems;
use crate::model::spec::{CitationTarget, RequirementKey, normalize_name};
use crate::parse::test_discovery::CommentScope;

const MIN_SHARED_WORDS: usize = 2;
/// Past this line, over a third of the citations that a remote name decided were wrong, in a sample of real files.
const LAST_LINE_OF_FIRST_WORK: usize = 500;
const MIN_TITLE_WORDS: usize = 3;

pub(super) enum Resolution {
    Attributed(RequirementRefs),
    Ambiguous,
    /// With the item, where it is named in so many words and has ids of that kind.
    Unknown(Option<ItemIndex>),
    /// The text is not a citation.
    NotCitation,
}

/// The repository-level inputs for resolving any citation.
pub(super) struct ResolverContext<'a> {
    pub catalog: &'a ItemCatalog<'a>,
    pub requirement_index: &'a RequirementIndex<'a>,
    pub hints: &'a dyn AttributionHints,
    /// Whether a file is likely to cover several items, so that a weak hint needs confirmation.
    pub has_many_items: bool,
}

/// The file-level inputs for resolving the citations that name no item.
struct FileContext<'a> {
    /// The items with a task that names the file, each with the packages that name it.
    by_tasks: BTreeMap<ItemIndex, Vec<&'a RepoPath>>,
    /// The items in `by_tasks` that define every ambiguous id in the file.
    with_all_ids: Vec<ItemIndex>,
    /// Whether the file cites an id that no item defines, so its other ids may belong to a deleted spec.
    may_cite_deleted_spec: bool,
    /// The requirements that it cites by name, and where.
    named_requirements: HashSet<(&'a str, CommentScope)>,
}

struct CitationResolver<'a> {
    all: &'a ResolverContext<'a>,
    scanned: &'a ScannedFile,
    file: &'a FileContext<'a>,
    citation: &'a Citation,
}

impl ResolverContext<'_> {
    /// One for each of the file's citations.
    pub(crate) fn resolve_citations(&self, scanned: &ScannedFile) -> Vec<Resolution> {
        let file = self.build_file_context(scanned);
        scanned
            .citations
            .iter()
            .map(|citation| CitationResolver { all: self, scanned, file: &file, citation }.resolve_citation())
            .collect()
    }

    fn build_file_context<'a>(&'a self, scanned: &'a ScannedFile) -> FileContext<'a> {
        let (mut bare_ids, mut named_requirements) = (HashSet::new(), HashSet::new());
        for citation in &scanned.citations {
            match &citation.target {
                CitationTarget::Ids(..) if citation.is_unqualified() => bare_ids.extend([&citation.target]),
                CitationTarget::Requirement(name) => named_requirements.extend([(name.as_str(), citation.scope)]),
                CitationTarget::Ids(..) | CitationTarget::Scenario(_) => {}
            }
        }
        let definers_of = |cited: &CitationTarget| self.requirement_index.get_definitions(cited).len();
        let common_ids: Vec<_> = bare_ids.iter().filter(|cited| definers_of(cited) > 1).collect();
        let by_tasks = self.requirement_index.find_items_referencing_file(&scanned.file.path);
        let has_all_ids = |item: &ItemIndex| {
            common_ids.iter().all(|cited| self.requirement_index.find_in_item(*item, cited).is_some())
        };
        FileContext {
            with_all_ids: by_tasks.keys().copied().filter(has_all_ids).collect(),
            by_tasks,
            may_cite_deleted_spec: self.catalog.items.len() > 1 && bare_ids.iter().any(|cited| definers_of(cited) == 0),
            named_requirements,
        }
    }
}

impl CitationResolver<'_> {
    fn resolve_citation(&self) -> Resolution {
        match (&self.citation.target, &self.citation.qualifier) {
            (CitationTarget::Ids(..), ItemQualifier::Known { item_indexes: items, proximity: closeness }) => {
                self.resolve_among_named_items(items, *closeness)
            }
            _ if self.citation.confidence == Confidence::Tentative => Resolution::NotCitation,
            (CitationTarget::Ids(..), ItemQualifier::Unknown) => Resolution::Ambiguous,
            _ if self.filter_definitions(|_, _| true).next().is_none() => self.resolve_undefined_id(),
            _ => self
                .find_unique_confirmed_definition()
                .or_else(|| self.find_unique_definition(|item, rows| self.cites_parent_requirement(item, rows.start)))
                .or_else(|| self.find_unique_definition_in(self.get_named_items()))
                .or_else(|| self.find_definition_by_task_paths())
                .or_else(|| {
                    self.find_unique_definition_in(
                        self.all.hints.get_fallback_item(self.scanned, self.citation).as_slice(),
                    )
                })
                .filter(|only| self.citation.confidence != Confidence::TitleOnly || self.is_title_distinctive(only))
                .map_or(Resolution::Ambiguous, |only| Resolution::Attributed(only.clone())),
        }
    }

    /// Resolves an id when its context names `items`.
    fn resolve_among_named_items(&self, items: &[ItemIndex], closeness: Proximity) -> Resolution {
        let cited = &self.citation.target;
        let targets: Vec<_> =
            items.iter().filter_map(|&item| self.all.requirement_index.find_in_item(item, cited)).collect();
        let has_its_kind = |item: ItemIndex| matches!((cited, self.all.catalog.get_trace(item)), (CitationTarget::Ids(id, _), Some(trace)) if trace.has_id_prefix(id));
        match (targets.as_slice(), items) {
            ([only], _)
                if closeness != Proximity::OtherLine
                    || (self.is_confirmed_by_shared_words(only) && !self.may_cover_unnamed_items()) =>
            {
                Resolution::Attributed(only.clone())
            }
            ([_, ..], _) => Resolution::Ambiguous,
            _ if self.citation.confidence == Confidence::Tentative => Resolution::NotCitation,
            (_, &[item]) if closeness == Proximity::Explicit && has_its_kind(item) => Resolution::Unknown(Some(item)),
            _ => Resolution::Unknown(None),
        }
    }

    fn find_unique_confirmed_definition(&self) -> Option<&RequirementRefs> {
        let only = self.find_unique_definition(|_, _| true).filter(|_| !self.file.may_cite_deleted_spec)?;
        (!matches!(self.citation.target, CitationTarget::Ids(..)) || self.is_confirmed_by_shared_words(only))
            .then_some(only)
    }

    /// Uses the only item with a task that names the file. A task may only refactor the file, so more checks apply.
    fn find_definition_by_task_paths(&self) -> Option<&RequirementRefs> {
        let only = self.find_unique_definition_in(&self.file.by_tasks.keys().copied().collect::<Vec<_>>())?;
        let fits = |(item, rows): &(ItemIndex, Range<usize>)| {
            let with_packages = self.all.catalog.get_trace(*item).zip(self.file.by_tasks.get(item));
            self.file.with_all_ids.contains(item)
                && with_packages.is_some_and(|(trace, packages)| trace.may_be_implemented_by(rows.start, packages))
        };
        (only.iter().any(fits) && self.is_confirmed_by_shared_words(only)).then_some(only)
    }

    /// If `has_many_items`, a weak hint counts only if the citation's context shares words with the requirement.
    fn is_confirmed_by_shared_words(&self, target: &RequirementRefs) -> bool {
        let shares_words = |(item, rows): &(ItemIndex, Range<usize>)| {
            let file = &self.scanned.file;
            let test = if let CommentScope::TestNode(unit) = self.citation.scope {
                file.get_name_path(unit).join(" ")
            } else {
                String::new()
            };
            let around = format!("{} {test} {}", self.citation.span.excerpt, file.path.name());
            let trace = self.all.catalog.get_trace(*item);
            trace.is_some_and(|trace| {
                count_shared_subject_stems(&around, &trace.requirements[rows.start].title) >= MIN_SHARED_WORDS
            })
        };
        !self.all.has_many_items || target.iter().any(shares_words)
    }

    /// If `has_many_items`, a long file may contain tests for items that it does not name.
    fn may_cover_unnamed_items(&self) -> bool {
        self.all.has_many_items && self.citation.span.start.line > LAST_LINE_OF_FIRST_WORK
    }

    /// Any test may be called "invalid input". So short a title needs a word of the requirement in its file's path or its groups.
    fn is_title_distinctive(&self, target: &RequirementRefs) -> bool {
        let (CitationTarget::Scenario(title), CommentScope::TestNode(unit)) =
            (&self.citation.target, self.citation.scope)
        else {
            return true;
        };
        let file = &self.scanned.file;
        let groups = file.iter_ancestors(unit).skip(1).map(|group| file.test_nodes[group].name.as_str());
        let around = normalize_name(&groups.chain([file.path.as_str()]).collect::<Vec<_>>().join(" "));
        let is_about = |(item, rows): &(ItemIndex, Range<usize>)| {
            let key = self.all.catalog.get_trace(*item).map(|trace| &trace.requirements[rows.start].key);
            matches!(key, Some(RequirementKey::Name { capability, requirement, .. }) if count_shared_subject_stems(&around, &normalize_name(&format!("{capability} {requirement}"))) > 0)
        };
        title.split(' ').count() >= MIN_TITLE_WORDS || target.iter().any(is_about)
    }

    fn resolve_undefined_id(&self) -> Resolution {
        let has_names =
            |item: ItemIndex| self.all.catalog.get_trace(item).is_some_and(|trace| trace.has_named_requirements());
        let mut definers = self.all.requirement_index.get_definitions(&self.citation.target).iter().flatten();
        let predates_definer =
            definers.any(|(item, _)| !self.all.hints.may_refer_to_item(*item, self.scanned, self.citation));
        match (&self.citation.target, self.get_named_items()) {
            (CitationTarget::Ids(..), _) if predates_definer => Resolution::Ambiguous,
            (CitationTarget::Ids(..), _) => Resolution::Unknown(None),
            (CitationTarget::Requirement(_), &[only]) if has_names(only) => Resolution::Unknown(Some(only)),
            // Many tests say "Scenario:" of their own accord.
            _ => Resolution::NotCitation,
        }
    }

    /// For a scenario: whether the test cites its requirement too, or stands in a group of that name.
    fn cites_parent_requirement(&self, item: ItemIndex, row: usize) -> bool {
        let (CitationTarget::Scenario(_), CommentScope::TestNode(unit)) = (&self.citation.target, self.citation.scope)
        else {
            return false;
        };
        let key = self.all.catalog.get_trace(item).map(|trace| &trace.requirements[row].key);
        let Some(RequirementKey::Name { requirement, .. }) = key else { return false };
        let file = &self.scanned.file;
        let cites_it = |scope: CommentScope| self.file.named_requirements.contains(&(requirement.as_str(), scope));
        cites_it(CommentScope::File)
            || file.iter_ancestors(unit).any(|at| {
                cites_it(CommentScope::TestNode(at)) || normalize_name(&file.test_nodes[at].name) == *requirement
            })
    }

    fn get_named_items(&self) -> &[ItemIndex] {
        if let ItemQualifier::Known { item_indexes: items, .. } = &self.citation.qualifier { items } else { &[] }
    }

    /// The only definer that is one of `items`.
    fn find_unique_definition_in(&self, items: &[ItemIndex]) -> Option<&RequirementRefs> {
        if items.is_empty() { None } else { self.find_unique_definition(|item, _| items.contains(&item)) }
    }

    fn find_unique_definition(&self, fits: impl Fn(ItemIndex, &Range<usize>) -> bool) -> Option<&RequirementRefs> {
        let mut fitting = self.filter_definitions(fits);
        fitting.next().filter(|_| fitting.next().is_none())
    }

    /// Of those in the file's own project, or in one around it.
    fn filter_definitions<Fits>(&self, fits: Fits) -> impl Iterator<Item = &RequirementRefs>
    where
        Fits: Fn(ItemIndex, &Range<usize>) -> bool,
    {
        let ResolverContext { catalog, requirement_index: definers, hints, .. } = self.all;
        let is_near = |item: ItemIndex| {
            self.scanned.file.path.is_within(&catalog[item].project)
                && hints.may_refer_to_item(item, self.scanned, self.citation)
        };
        let all = definers.get_definitions(&self.citation.target).iter();
        all.filter(move |target| target.iter().any(|(item, rows)| fits(*item, rows) && is_near(*item)))
    }
}
