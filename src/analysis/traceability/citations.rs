//! Extracts the citations of one source file, each with the work items that the nearby text names.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::item_aliases::ItemAliases;
use super::item_context::{
    FileItemReferences, ItemQualifier, Proximity, deduplicate_references, find_adjacent_reference,
};
use crate::base::diagnostic::{SourceText, Span};
use crate::base::util::path::RepoPath;
use crate::base::util::path_pattern::PathPattern;
use crate::base::vfs::FileTree;
use crate::model::spec::{
    CitationPrefixes, CitationTarget, RawCitation, RequirementId, normalize_name, split_identifier,
};
use crate::parse::test_discovery::{
    self, Comment, CommentScope, ProgrammingLanguage, SourceFile, decode_source, detect_scannable_language,
};

/// A citation that follows one of these markers on its line refers to a test that is not yet written.
const TODO_MARKERS: [&str; 2] = ["TODO", "FIXME"];

pub struct CitationScanner<'a> {
    pub citation_prefixes: &'a CitationPrefixes,
    pub item_aliases: &'a ItemAliases,
    pub test_file_patterns: &'a [PathPattern],
    /// Whether to also keep the tests of files that have no citation, since a result may belong to them.
    pub keeps_all_tests: bool,
}

pub struct ScannedFile {
    pub file: SourceFile,
    pub citations: Vec<Citation>,
    /// The line number of each of `file.test_nodes`. Empty if the file has no citation.
    pub node_line_numbers: Vec<usize>,
}

pub struct Citation {
    pub target: CitationTarget,
    pub scope: CommentScope,
    /// Whether `scope` contains a test. If false, the citation is in non-test code.
    pub is_from_test: bool,
    pub qualifier: ItemQualifier,
    pub confidence: Confidence,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Confidence {
    Certain,
    /// The text counts as a citation only if a work item is named.
    Tentative,
    /// The text is only a test name, which counts as a citation if a scenario has the same title.
    TitleOnly,
}

impl ScannedFile {
    /// Returns the name of the test or group that `citation` is on, or an empty string if it is on neither.
    pub fn get_test_node_name(&self, citation: &Citation) -> &str {
        match citation.scope {
            CommentScope::TestNode(node_index) => &self.file.test_nodes[node_index].name,
            CommentScope::File | CommentScope::Unscoped => "",
        }
    }
}

impl Citation {
    /// Returns whether this is certainly a citation, and the nearby text names no work item.
    pub fn is_unqualified(&self) -> bool {
        self.qualifier == ItemQualifier::None && self.confidence == Confidence::Certain
    }

    /// Returns whether a test cites an id without naming an item.
    pub fn is_unqualified_id(&self) -> bool {
        self.is_from_test && self.is_unqualified() && matches!(self.target, CitationTarget::Ids(..))
    }

    pub fn source_text(&self) -> &str {
        self.span.excerpt.get(self.span.highlight.clone()).unwrap_or_default()
    }
}

impl CitationScanner<'_> {
    /// Returns `None` if the file has no citation, unless it may contain tests and `keeps_all_tests` is set.
    pub fn scan_file(&self, path: RepoPath, text: &str, language: &'static ProgrammingLanguage) -> Option<ScannedFile> {
        let is_test_file = language.is_test_file(&path, self.test_file_patterns);
        let may_have_tests = is_test_file || (language.has_inline_tests && text.contains("test"));
        let may_cite = self.citation_prefixes.may_contain_citation(text)
            || (may_have_tests && self.citation_prefixes.has_named_requirements);
        let is_kept = may_have_tests && self.keeps_all_tests;
        if !may_cite && !is_kept {
            return None;
        }
        let source = SourceText::new(&path, text);
        let mut file = SourceFile::parse(path, source.text(), language, is_test_file);
        let comments = std::mem::take(&mut file.comments);
        let citations = if may_cite { self.extract_citations(&file, &comments, &source) } else { Vec::new() };
        let located_nodes = file.test_nodes.iter().filter(|_| !citations.is_empty());
        let node_line_numbers = located_nodes.map(|node| source.get_line_number(node.span.start)).collect();
        (is_kept || !citations.is_empty()).then_some(ScannedFile { file, citations, node_line_numbers })
    }

    /// Returns `None` if `tree` has no readable file at `path` that may contain tests, or if [`Self::scan_file`] does.
    pub fn scan_test_file(&self, tree: &FileTree, path: &RepoPath) -> Option<(ScannedFile, SourceText)> {
        let language = detect_scannable_language(path)
            .filter(|language| language.may_contain_tests(path, self.test_file_patterns))?;
        let bytes = tree.read_bytes(path, test_discovery::MAX_SOURCE_FILE_BYTES).ok()?;
        let source = SourceText::new(path, &decode_source(&bytes).ok()?);
        Some((self.scan_file(path.clone(), source.text(), language)?, source))
    }

    fn extract_citations(&self, file: &SourceFile, comments: &[Comment], source: &SourceText) -> Vec<Citation> {
        let find_raw_citations = |comment: &Comment| {
            remove_redundant_parent_ids(self.citation_prefixes.find_citations(source.slice(comment.span.clone())))
        };
        let comment_citations: Vec<_> = comments.iter().map(find_raw_citations).collect();
        let name_citations = self.find_citations_in_names(file);
        if name_citations.is_empty() && comment_citations.iter().all(Vec::is_empty) {
            return Vec::new();
        }
        let item_references: Vec<_> = comments
            .iter()
            .map(|comment| self.item_aliases.find_references(source.slice(comment.span.clone()), &file.path))
            .collect();
        let file_references = FileItemReferences::new(file, comments, &item_references, source);
        let mut has_tests_by_scope = HashMap::new();
        let mut create_citation = |target, scope, confidence, span: Range<usize>, qualifier| {
            let is_from_test =
                *has_tests_by_scope.entry(scope).or_insert_with(|| !file.list_tests_in_scope(scope).is_empty());
            Citation { target, scope, is_from_test, qualifier, confidence, span: source.resolve_span(span) }
        };
        let mut citations = Vec::new();
        for ((comment, raw_citations), item_references) in comments.iter().zip(comment_citations).zip(&item_references)
        {
            let (text, start) = (source.slice(comment.span.clone()), comment.span.start);
            let (mut line_span, mut default_qualifier, comment_references) =
                (0..0, ItemQualifier::None, deduplicate_references(item_references));
            let mut scope = comment.scope;
            for RawCitation { target, span, is_ambiguous: is_tentative } in raw_citations {
                if !line_span.contains(&(start + span.start)) {
                    line_span = source.get_line_span(start + span.start);
                    let count_references_before = |offset: usize| {
                        item_references.partition_point(|reference| start + reference.span.start < offset)
                    };
                    let line_references = &item_references
                        [count_references_before(line_span.start)..count_references_before(line_span.end)];
                    default_qualifier = file_references.resolve_qualifier(
                        file,
                        comment.scope,
                        start,
                        &comment_references,
                        line_references,
                    );
                    let line_prefix = source.slice(line_span.start.max(start)..start + span.start);
                    scope = if TODO_MARKERS.iter().any(|marker| line_prefix.contains(marker)) {
                        CommentScope::Unscoped
                    } else {
                        comment.scope
                    };
                }
                let qualifier = find_adjacent_reference(text, &span, item_references).map_or_else(
                    || default_qualifier.clone(),
                    |reference| ItemQualifier::from_references(&[reference], Proximity::Explicit),
                );
                let confidence = if is_tentative { Confidence::Tentative } else { Confidence::Certain };
                citations.push(create_citation(
                    target,
                    scope,
                    confidence,
                    start + span.start..start + span.end,
                    qualifier,
                ));
            }
        }
        for (node_index, target, confidence) in name_citations {
            let span = file.test_nodes[node_index].name_span.clone();
            citations.push(create_citation(
                target,
                CommentScope::TestNode(node_index),
                confidence,
                span.clone(),
                file_references.resolve_qualifier(file, CommentScope::TestNode(node_index), span.start, &[], &[]),
            ));
        }
        citations
    }

    fn find_citations_in_names(&self, file: &SourceFile) -> Vec<(usize, CitationTarget, Confidence)> {
        let mut citations = Vec::new();
        for (node_index, node) in file.test_nodes.iter().enumerate() {
            if !node.has_title && node.name.contains(|c: char| c.is_ascii_digit()) {
                citations.extend(
                    self.citation_prefixes
                        .find_citations_in_identifier(&node.name)
                        .into_iter()
                        .map(|raw_citation| (node_index, raw_citation.target, Confidence::Certain)),
                );
            }
            if node.is_test && self.citation_prefixes.has_named_requirements {
                let title = if node.has_title {
                    normalize_name(&node.name)
                } else {
                    normalize_name(&split_identifier(&node.name).join(" "))
                };
                let title = title.strip_prefix("test ").filter(|_| !node.has_title).unwrap_or(&title);
                citations.push((node_index, CitationTarget::Scenario(title.to_owned()), Confidence::TitleOnly));
            }
        }
        citations
    }
}

/// Removes each parent id that is cited together with one of its children. "#requirement-3 (R3.1)" refers only to R3.1,
/// and a citation of R3 would cover all of its criteria.
fn remove_redundant_parent_ids(mut raw_citations: Vec<RawCitation>) -> Vec<RawCitation> {
    let get_first_id = |raw_citation: &RawCitation| {
        if let CitationTarget::Ids(first, _) = &raw_citation.target { Some(first.clone()) } else { None }
    };
    let child_ids: Vec<RequirementId> =
        raw_citations.iter().filter_map(get_first_id).filter(|id| id.segments.len() > 1).collect();
    let parent_ids: HashSet<_> =
        child_ids.iter().filter_map(|id| Some((id.kind.as_str(), id.segments.first()?.number))).collect();
    let parent_numbers: HashSet<_> = parent_ids.iter().map(|(_, number)| *number).collect();
    raw_citations.retain(|raw_citation| match &raw_citation.target {
        CitationTarget::Ids(first, last) if first == last && first.segments.len() == 1 => {
            let number = first.segments[0].number;
            !(parent_ids.contains(&(first.kind.as_str(), number))
                || (first.kind.is_empty() && parent_numbers.contains(&number)))
        }
        _ => true,
    });
    raw_citations
}
