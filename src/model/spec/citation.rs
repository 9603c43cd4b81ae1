//! Citations: references from a task, or from a whole file, to requirements.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use super::citation_syntax::{CitationSpan, find_id_mentions};
use super::id_list::{self, IdListEntry};
use super::id_prefix::{IdPrefix, get_base_prefix};
use super::tokens::split_tokens;
use super::{CitationSyntax, Requirements, Tasks, TraceConfig, get_keywords};
use crate::base::diagnostic::Finding;
use crate::base::util::regex_pattern::RegexMatch;
use crate::base::util::text::truncate_for_message;
use crate::base::util::unicode;
use crate::model::item::Artifact;
use crate::parse::markdown::{Block, BlockKind};

/// A reference to one requirement id, or to one range of ids.
pub(crate) struct Citation {
    pub artifact: Rc<Artifact>,
    pub span: Range<usize>,
    pub text: String,
    /// The index range of the cited requirements. `None` if a cited id is not defined.
    pub requirement_range: Option<Range<usize>>,
    pub confidence: CitationConfidence,
    /// Whether the citation is in front matter, and so applies to the whole file.
    pub is_file_level: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CitationConfidence {
    /// The text is an id, so it is an error if no requirement matches.
    Certain,
    /// The text is an id, but no id of its kind is defined, so it cannot be checked.
    Uncheckable,
    /// The text is in prose, where a number that matches no requirement may not be an id.
    Ambiguous,
}

pub(super) struct CitationParser<'a> {
    requirements: &'a Requirements,
    trace_config: &'a TraceConfig,
    kinds: Vec<IdPrefix<'a>>,
    /// The kinds of the common ids that the spec defines.
    common_kinds: Vec<IdPrefix<'static>>,
    defining_artifacts: &'a [Rc<Artifact>],
    /// The tokens of `defining_artifacts`, collected on first use.
    spec_tokens: OnceCell<HashSet<&'a str>>,
    citations: Vec<Citation>,
    errors: Vec<Finding>,
}

impl<'a> CitationParser<'a> {
    pub(crate) fn new(
        requirements: &'a Requirements,
        trace_config: &'a TraceConfig,
        defining_artifacts: &'a [Rc<Artifact>],
    ) -> Self {
        let common_id_requirements = requirements.all().iter().filter(|requirement| requirement.has_common_id);
        let defined_prefixes: HashSet<_> = common_id_requirements
            .filter_map(|requirement| requirement.label.split(|c: char| !c.is_alphabetic()).next())
            .collect();
        let mut common_kinds = trace_config.get_common_id_prefixes();
        common_kinds.retain(|kind| defined_prefixes.contains(kind.letters) && !trace_config.cited_as().is_empty());
        Self {
            requirements,
            trace_config,
            kinds: trace_config.list_id_prefixes(),
            common_kinds,
            defining_artifacts,
            spec_tokens: OnceCell::new(),
            citations: Vec::new(),
            errors: Vec::new(),
        }
    }

    pub(crate) fn finish(self) -> (Vec<Citation>, Vec<Finding>) {
        (self.citations, self.errors)
    }

    pub(crate) fn parse_body(&mut self, artifact: &Rc<Artifact>) {
        let document = &artifact.document;
        for block in document.blocks().iter().filter(|block| block.kind != BlockKind::Code) {
            let first_index = self.citations.len();
            for syntax in self.trace_config.cited_as() {
                let citation_spans =
                    syntax.find_citation_spans(document.get_text_with_newlines(block), self.trace_config, &self.kinds);
                self.parse_citation_spans(artifact, block, &citation_spans);
            }
            for regex in self.trace_config.citation_regexes() {
                let to_citation_span = |RegexMatch { range: match_span, groups: [ids] }| {
                    ids.map_or(CitationSpan::Label(match_span), CitationSpan::Ids)
                };
                let citation_spans: Vec<_> =
                    document.get_searchable_lines(block).find_matches(regex, ["ids"]).map(to_citation_span).collect();
                self.parse_citation_spans(artifact, block, &citation_spans);
            }
            if !self.common_kinds.is_empty() {
                self.parse_common_ids(artifact, block, first_index);
            }
        }
    }

    /// Adds the mentions of common ids that are not among the block's citations, which start at `first_index`.
    fn parse_common_ids(&mut self, artifact: &Rc<Artifact>, block: &Block, first_index: usize) {
        let text = artifact.document.get_text_with_newlines(block);
        let known_starts: HashSet<_> =
            self.citations[first_index..].iter().map(|citation| citation.span.start).collect();
        let cites_by_mention = self.trace_config.cited_as().contains(&CitationSyntax::Mention);
        let (mut is_in_brackets, mut previous_end) = (false, 0);
        for CitationSpan::Ids(ids) | CitationSpan::Label(ids) in find_id_mentions(text, &self.common_kinds) {
            let gap = text.get(previous_end..ids.start).unwrap_or_default().trim();
            is_in_brackets = gap.ends_with(['(', '[']) || (is_in_brackets && gap == ",");
            previous_end = ids.end;
            let has_hyphen = text.get(ids.clone()).is_some_and(|id| id.contains('-'));
            let previous_count = self.citations.len();
            self.parse_citation_spans(artifact, block, &[CitationSpan::Ids(ids)]);
            for mut citation in self.citations.split_off(previous_count) {
                // In prose, an undefined id may belong to another spec, and "R2" may be a product name.
                if !(is_in_brackets || (cites_by_mention && has_hyphen)) {
                    citation.confidence = CitationConfidence::Ambiguous;
                }
                self.citations.extend((!known_starts.contains(&citation.span.start)).then_some(citation));
            }
        }
    }

    pub(crate) fn parse_front_matter_key(&mut self, artifact: &Rc<Artifact>, key: &str) {
        let fields = match artifact.document.parse_front_matter(&[key]) {
            Ok(fields) => fields,
            Err(error) => return self.errors.push(*error),
        };
        let Some(field) = fields.get(key) else { return };
        let list = unicode::normalize_characters(&field.value);
        // This list contains no prose, so an id is a citation even if no id of its kind is defined.
        let resolve_list_prefix = |prefix: &str| {
            let is_kind = !prefix.contains(char::is_lowercase) || self.is_requirement_kind(prefix);
            self.resolve_prefix(prefix).or_else(|| is_kind.then(|| prefix.to_uppercase()))
        };
        for list_entry in id_list::parse_id_list(&list, &resolve_list_prefix) {
            let citation = self.build_citation(artifact, &list, &list_entry, field.span.clone());
            if citation.requirement_range.is_none()
                && self.is_non_requirement_reference(&list_entry.first.kind, &citation.text)
            {
                continue;
            }
            let is_checkable =
                citation.confidence == CitationConfidence::Uncheckable && !self.requirements.all().is_empty();
            let confidence = if is_checkable { CitationConfidence::Certain } else { citation.confidence };
            self.citations.push(Citation { is_file_level: true, confidence, ..citation });
        }
    }

    fn is_requirement_kind(&self, kind: &str) -> bool {
        let mut kinds = self.kinds.iter().copied().chain(self.trace_config.get_common_id_prefixes());
        kinds.any(|known_kind| known_kind.letters.eq_ignore_ascii_case(get_base_prefix(kind)))
            || self.trace_config.is_optional_prefix(kind)
    }

    /// Whether `id` is not of a requirement kind, and is a user story, occurs in the spec as `AC-1` may, or is
    /// free text such as "ADR 2026-03".
    fn is_non_requirement_reference(&self, kind: &str, id: &str) -> bool {
        let collect_tokens = || {
            self.defining_artifacts.iter().flat_map(|artifact| split_tokens(artifact.document.source.text())).collect()
        };
        !self.requirements.has_id_prefix(kind)
            && !self.is_requirement_kind(kind)
            && (!id.starts_with(kind)
                || id.contains(' ')
                || get_keywords().story.iter().any(|word| word == kind)
                || self.spec_tokens.get_or_init(collect_tokens).contains(id))
    }

    fn parse_citation_spans(&mut self, artifact: &Rc<Artifact>, block: &Block, citation_spans: &[CitationSpan]) {
        let document = &artifact.document;
        let text = document.get_text_with_newlines(block);
        for (index, citation_span) in citation_spans.iter().enumerate() {
            let (ids, is_intentional) = match citation_span {
                CitationSpan::Ids(ids) => (ids.clone(), !document.is_code(block, ids.start)),
                CitationSpan::Label(label) => {
                    let next_start = citation_spans
                        .get(index + 1)
                        .map_or(text.len(), |(CitationSpan::Ids(range) | CitationSpan::Label(range))| range.start);
                    // "Port Requirements: 80" is not a label.
                    (
                        label.end..next_start,
                        !document.is_code(block, label.start) && document.is_phrase_start(block, label.start),
                    )
                }
            };
            let list = text.get(ids.clone()).unwrap_or_default();
            for mut list_entry in id_list::parse_id_list(list, &|prefix| self.resolve_prefix(prefix)) {
                let offset = ids.start + list_entry.span.start;
                // Keep the citations of a waived task, because they identify the requirements that the waiver affects.
                let is_in_waived_task = || {
                    Tasks::from_document(document)
                        .find_enclosing(document.get_source_offset(block, offset))
                        .is_some_and(|task| task.own_waiver_reason().is_some())
                };
                if !document.is_struck(block, offset) || is_in_waived_task() {
                    list_entry.is_certain &= is_intentional;
                    let start = document.get_source_offset(block, offset);
                    self.citations.push(self.build_citation(
                        artifact,
                        list,
                        &list_entry,
                        start..start + list_entry.span.len(),
                    ));
                }
            }
        }
    }

    fn build_citation(
        &self,
        artifact: &Rc<Artifact>,
        list: &str,
        list_entry: &IdListEntry,
        span: Range<usize>,
    ) -> Citation {
        let requirement_range =
            match (self.requirements.resolve_id(&list_entry.first), self.requirements.resolve_id(&list_entry.last)) {
                (Some(first), Some(last)) => Some(first.start.min(last.start)..first.end.max(last.end)),
                _ => None,
            };
        let confidence = match (list_entry.is_certain, self.requirements.has_id_prefix(&list_entry.first.kind)) {
            (false, _) => CitationConfidence::Ambiguous,
            (true, true) => CitationConfidence::Certain,
            (true, false) => CitationConfidence::Uncheckable,
        };
        let text = truncate_for_message(list.get(list_entry.span.clone()).unwrap_or_default());
        Citation { artifact: Rc::clone(artifact), span, text, requirement_range, confidence, is_file_level: false }
    }

    /// Returns the id kind for `prefix`, or `None` if the prefix is unknown. The default kind is the empty string.
    fn resolve_prefix(&self, prefix: &str) -> Option<String> {
        let kind = prefix.to_uppercase();
        if self.requirements.has_id_prefix(&kind) {
            return Some(kind);
        }
        self.trace_config.is_default_kind_alias(prefix).then(String::new)
    }
}
