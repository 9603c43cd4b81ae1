//! Builds outline entries from the requirements of a Markdown spec, with or without ids, including all text that
//! belongs to each.

use std::ops::Range;
use std::rc::Rc;

use super::{EntryState, OutlineEntry, TextFragment};
use crate::base::util::text::{contains_ignoring_case, strip_prefix_ignoring_case};
use crate::model::item::{Artifact, Item};
use crate::model::spec::{Requirement, Requirements, TraceConfig, get_keywords, modality};
use crate::model::templates::Boilerplate;
use crate::parse::markdown::{Block, BlockKind, Document, Heading, HeadingLevel};

const MAX_LABEL_WORD_COUNT: usize = 3;

/// A requirement definition, with the id of its parent requirement.
type RequirementWithParent<'a> = (&'a Requirement, Option<&'a str>);

struct ProseParser<'a> {
    artifact: &'a Rc<Artifact>,
    /// Whether the spec defines any ids. If not, all text under a heading such as "Requirements" counts as
    /// requirements.
    has_ids: bool,
    entries: Vec<OutlineEntry>,
    /// The index and level of the entry that the enclosing heading defines.
    section_entry: Option<(usize, HeadingLevel)>,
    /// The index and nesting depth of the entry that more deeply nested blocks are appended to.
    open_entry: Option<(usize, usize)>,
    is_in_requirements_section: bool,
    /// Whether the nearest heading is itself a requirements heading, unlike "Key Entities" below "Requirements".
    is_directly_in_requirements: bool,
    is_out_of_scope: bool,
    is_in_commentary: bool,
    /// The latest label in this section is one such as "Notes:".
    has_commentary_label: bool,
}

/// Returns the entries of the `artifacts` of `item`, excluding out-of-scope sections and unchanged template text.
pub(crate) fn parse_prose_entries(
    item: &Item<'_>,
    artifacts: &[Rc<Artifact>],
    trace_config: Option<&TraceConfig>,
    boilerplate: &Boilerplate,
) -> Vec<OutlineEntry> {
    let requirements = trace_config.map(|trace_config| Requirements::load(item, artifacts, trace_config));
    let all_requirements = requirements.as_ref().map_or(&[][..], |requirements| requirements.all());
    let mut definitions: Vec<RequirementWithParent<'_>> = Vec::new();
    for first_definition in all_requirements {
        let parent_id = first_definition.parent_index.map(|parent_index| all_requirements[parent_index].label.as_str());
        definitions.extend(
            std::iter::once(first_definition)
                .chain(&first_definition.duplicates)
                .map(|requirement| (requirement, parent_id)),
        );
    }
    definitions.sort_by_key(|(requirement, _)| requirement.span.start);
    let mut entries = Vec::new();
    for artifact in artifacts {
        let artifact_definitions: Vec<_> = definitions
            .iter()
            .copied()
            .filter(|(requirement, _)| Rc::ptr_eq(&requirement.artifact, artifact))
            .collect();
        let parser = ProseParser {
            artifact,
            has_ids: !all_requirements.is_empty(),
            entries: Vec::new(),
            section_entry: None,
            open_entry: None,
            is_in_requirements_section: false,
            is_directly_in_requirements: false,
            is_out_of_scope: false,
            is_in_commentary: false,
            has_commentary_label: false,
        };
        entries.extend(parser.parse(&artifact_definitions, boilerplate));
    }
    entries
}

impl ProseParser<'_> {
    fn parse(mut self, mut definitions: &[RequirementWithParent<'_>], boilerplate: &Boilerplate) -> Vec<OutlineEntry> {
        let document = &self.artifact.document;
        let mut headings = document.headings().iter().peekable();
        for block in document.blocks() {
            let definition_count =
                definitions.partition_point(|(requirement, _)| requirement.block_start <= block.span().start);
            let block_definitions = definitions.split_off(..definition_count).unwrap_or_default();
            if let Some(heading) = headings.next_if(|heading| heading.span().start <= block.span().start) {
                self.enter_section(heading, block, block_definitions);
            } else if self.is_out_of_scope || !has_content(document, block, !block_definitions.is_empty(), boilerplate)
            {
                continue;
            } else if block_definitions.is_empty() {
                self.add_unlabeled_text(block, TextFragment::from_block(document, block));
            } else {
                self.add_definitions(block, block_definitions);
            }
        }
        self.entries
    }

    fn enter_section(&mut self, heading: &Heading, block: &Block, definitions: &[RequirementWithParent<'_>]) {
        let document = &self.artifact.document;
        let enclosing_headings = || std::iter::once(heading).chain(document.list_ancestor_headings(heading));
        self.is_in_requirements_section =
            enclosing_headings().any(|heading| is_requirements_heading(document, heading));
        self.has_commentary_label = false;
        self.is_directly_in_requirements = is_requirements_heading(document, heading);
        // The title of the whole file does not classify a section.
        let sections = enclosing_headings().filter(|heading| heading.level > HeadingLevel::H1);
        let mut innermost_sections = sections.take_while(|heading| !is_requirements_heading(document, heading));
        self.is_in_commentary =
            innermost_sections.any(|heading| is_commentary_title(document.get_heading_text(heading)));
        self.is_out_of_scope = enclosing_headings().any(|heading| {
            get_keywords()
                .out_of_scope
                .iter()
                .any(|name| strip_prefix_ignoring_case(document.get_heading_text(heading), name).is_some())
        });
        let is_criteria_heading =
            heading_contains_any(document, heading, get_keywords().criteria.iter().map(String::as_str));
        self.section_entry = self
            .section_entry
            .filter(|&(_, level)| heading.level > level || (heading.level == level && is_criteria_heading));
        if !definitions.is_empty() && !self.is_out_of_scope {
            self.add_definitions(block, definitions);
            self.section_entry = Some((self.entries.len() - 1, heading.level));
        }
        self.open_entry = None;
    }

    /// Adds an entry for each of `definitions`. Its text extends to the next id or, for an id at the end of a line,
    /// from the previous id.
    fn add_definitions(&mut self, block: &Block, definitions: &[RequirementWithParent<'_>]) {
        let document = &self.artifact.document;
        let block_text = document.get_block_text(block);
        let mut consumed_end = 0;
        for (index, &(requirement, parent_id)) in definitions.iter().enumerate() {
            let id_span = &requirement.id_span_in_block;
            let next_start = definitions
                .get(index + 1)
                .map_or(block_text.len(), |(next_start, _)| next_start.id_span_in_block.start);
            let preceding_fragment = self.extract_fragment(block, consumed_end..id_span.start);
            let is_trailing_id =
                id_span.start > 0 && block_text.get(id_span.clone()).is_some_and(|raw_id| raw_id.starts_with('('));
            let TextFragment { text, link_targets } = if is_trailing_id {
                consumed_end = id_span.end;
                preceding_fragment
            } else {
                self.add_unlabeled_text(block, preceding_fragment);
                consumed_end = next_start;
                self.extract_fragment(block, id_span.end..next_start)
            };
            let parent_id = parent_id
                .map(str::to_owned)
                .or_else(|| self.get_section_entry_id().filter(|_| block.kind != BlockKind::Heading));
            let entry = OutlineEntry::new(EntryState::Requirement, text, self.artifact, requirement.span.clone());
            self.push_entry(
                block,
                OutlineEntry { id: Some(requirement.label.clone()), parent_id, link_targets, ..entry },
            );
        }
        let rest = self.extract_fragment(block, consumed_end..block_text.len());
        if let Some(last) = self.entries.last_mut().filter(|_| !rest.text.is_empty()) {
            last.add_fragment(rest);
        }
    }

    /// Adds `fragment`, which has no id, to an enclosing entry or as a new entry.
    fn add_unlabeled_text(&mut self, block: &Block, fragment: TextFragment) {
        if fragment.text.trim().is_empty() && fragment.link_targets.is_empty() {
            return;
        }
        let depth = compute_indent_rank(&self.artifact.document, block);
        if let Some((outer_index, _)) = self.open_entry.filter(|&(_, outer_depth)| depth > outer_depth) {
            return self.entries[outer_index].add_fragment(fragment);
        }
        self.open_entry = None;
        if depth == 0 && fragment.text.ends_with(':') && fragment.text.split(' ').count() <= MAX_LABEL_WORD_COUNT {
            self.has_commentary_label = is_commentary_title(&fragment.text);
        }
        let is_normative = block.kind != BlockKind::Code && self.is_normative_text(&fragment.text);
        let is_criterion = block.list_number().is_some() || (is_normative && depth > 0);
        let state =
            if is_normative || self.section_entry.is_some() { EntryState::Requirement } else { EntryState::Prose };
        match self.section_entry {
            Some((section_entry_index, _)) if !is_criterion => self.entries[section_entry_index].add_fragment(fragment),
            _ => {
                let mut entry = OutlineEntry::new(state, fragment.text, self.artifact, block.span());
                entry.is_commentary = self.is_in_commentary || self.has_commentary_label;
                entry.is_requirements_list_item = self.is_directly_in_requirements && depth > 0;
                self.push_entry(
                    block,
                    OutlineEntry {
                        parent_id: self.get_section_entry_id(),
                        link_targets: fragment.link_targets,
                        ..entry
                    },
                );
            }
        }
    }

    /// Appends `entry`. Only a list item, or a paragraph that has an id, accepts nested blocks; a list after any other
    /// paragraph is independent.
    fn push_entry(&mut self, block: &Block, entry: OutlineEntry) {
        let depth = compute_indent_rank(&self.artifact.document, block);
        let accepts_nested_blocks =
            entry.is_requirement_or_task() && block.kind == BlockKind::Prose && (depth > 0 || entry.id.is_some());
        self.open_entry = accepts_nested_blocks.then_some((self.entries.len(), depth));
        self.entries.push(entry);
    }

    /// Whether `text` states a requirement. An uppercase MUST is normative anywhere, and a lowercase one only within a
    /// requirements section or a requirement.
    fn is_normative_text(&self, text: &str) -> bool {
        let is_among_requirements = self.is_in_requirements_section || self.section_entry.is_some();
        let is_modal =
            |word: &str| get_keywords().is_mandatory_keyword(word) || get_keywords().is_optional_keyword(word);
        let has_normative_usage = |word: &str| {
            let is_uppercase = word.contains(char::is_uppercase) && !word.contains(char::is_lowercase);
            is_uppercase || (is_among_requirements && get_keywords().is_mandatory_keyword(word))
        };
        let is_mandatory = if is_among_requirements {
            modality::has_mandatory_keyword
        } else {
            modality::has_uppercase_mandatory_keyword
        };
        (self.is_in_requirements_section && !self.has_ids)
            || text.split(|c: char| !c.is_alphabetic()).any(|word| has_normative_usage(word) && is_modal(word))
            || is_mandatory(text)
    }

    fn get_section_entry_id(&self) -> Option<String> {
        self.entries[self.section_entry?.0].id.clone()
    }

    /// Returns `range` of `block` without the separators between the text and its id.
    fn extract_fragment(&self, block: &Block, range: Range<usize>) -> TextFragment {
        let TextFragment { text, link_targets } = TextFragment::new(&self.artifact.document, block, range);
        let text = text.trim_start_matches(|c| " :.-–—|".contains(c)).trim_end_matches([' ', '|']).to_owned();
        TextFragment { text, link_targets }
    }
}

/// A table header or a `<summary>` is content only if it defines an id.
fn has_content(document: &Document, block: &Block, has_definition: bool, boilerplate: &Boilerplate) -> bool {
    if has_definition {
        !boilerplate.contains_block(document, block)
    } else {
        boilerplate.has_authored_content(document, block)
    }
}

/// Whether `heading` introduces requirements or criteria. The H1 title is excluded, because a "Requirements Document"
/// also contains an introduction.
fn is_requirements_heading(document: &Document, heading: &Heading) -> bool {
    let names = get_keywords().requirements.iter().chain(&get_keywords().criteria).map(String::as_str);
    heading.level > HeadingLevel::H1 && heading_contains_any(document, heading, names)
}

fn is_commentary_title(title: &str) -> bool {
    get_keywords()
        .commentary
        .iter()
        .chain(&get_keywords().other_sections)
        .any(|word| contains_ignoring_case(title, word))
}

fn heading_contains_any<'a>(document: &Document, heading: &Heading, mut names: impl Iterator<Item = &'a str>) -> bool {
    names.any(|name| contains_ignoring_case(document.get_heading_text(heading), name))
}

/// Returns 0 for an unindented paragraph. A list item has a greater depth, and blocks indented below it a greater depth
/// than the item.
fn compute_indent_rank(document: &Document, block: &Block) -> usize {
    let line = document.source.slice(document.source.get_line_span(block.span().start));
    let text = line.trim_start_matches([' ', '\t', '>']);
    let marker = text.split([' ', '\t']).next().unwrap_or_default();
    let is_numbered = marker.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u32>().is_ok());
    let is_list_item = is_numbered || matches!(marker, "-" | "*" | "+");
    2 * (line.len() - text.len()) + usize::from(is_list_item)
}
