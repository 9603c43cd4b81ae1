//! Parses the requirements that a document defines, in a single pass.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use super::common_id::{self, SectionKind};
use super::definition_syntax::{DefinitionMatch, match_id_at};
use super::id_prefix::IdPrefix;
use super::irregular_criteria::find_irregular_criteria;
use super::line_continuation::{get_separator, is_line_continuation};
use super::modality::{has_mandatory_keyword, has_uppercase_mandatory_keyword};
use super::{DefinitionSyntax, Requirement, RequirementId, Requirements, TraceConfig};
use crate::base::util::regex_pattern::RegexMatch;
use crate::model::item::Artifact;
use crate::parse::markdown::{Block, BlockKind, Heading, HeadingLevel};

/// A requirement with the layout of its definition.
struct ParsedRequirement {
    requirement: Requirement,
    layout: DefinitionLayout,
}

/// The formatting of a definition. An id that recurs in a different layout, as in a coverage table, is a citation and
/// not a duplicate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct DefinitionLayout {
    block: BlockKind,
    /// The first punctuation character after the id, such as a colon. `None` if a word follows directly.
    separator: Option<char>,
    /// The start offset of the enclosing table. For a numbered criterion it is the criterion's own offset, because a
    /// second list does not duplicate ids.
    container_offset: Option<usize>,
}

impl DefinitionLayout {
    /// Whether the id starts a sentence, as in "FR-004's cursor…" or "FR-004, FR-005 and…". Such an occurrence is the
    /// definition only if there is no other.
    fn is_sentence_subject(self) -> bool {
        matches!(self.separator, Some('\'' | '’' | ',' | '/'))
    }
}

/// The requirement that the enclosing heading defines. Numbered list items in its section are its criteria.
struct ParentRequirement {
    id: RequirementId,
    label: String,
    level: HeadingLevel,
    /// The number of the most recent criterion, or 0.
    last_criterion_number: u32,
}

struct RequirementParser<'a> {
    trace_config: &'a TraceConfig,
    kinds: Vec<IdPrefix<'a>>,
    common_kinds: Vec<IdPrefix<'static>>,
    /// True if the spec defines no other requirement, so a common id is also accepted outside a requirements section.
    accepts_ambiguous_ids: bool,
    /// The index of the heading that the current block is, or is below.
    heading_index: Option<usize>,
    requirements_by_id: BTreeMap<RequirementId, ParsedRequirement>,
    parent: Option<ParentRequirement>,
    is_in_optional_section: bool,
    /// The start offset of the current table.
    table_offset: Option<usize>,
}

pub(super) fn parse_requirements(artifacts: &[Rc<Artifact>], trace_config: &TraceConfig) -> Requirements {
    let parse_all = |accepts_ambiguous_ids| {
        let mut parser = RequirementParser {
            trace_config,
            kinds: trace_config.list_id_prefixes(),
            common_kinds: trace_config.get_common_id_prefixes(),
            accepts_ambiguous_ids,
            requirements_by_id: BTreeMap::new(),
            parent: None,
            is_in_optional_section: false,
            heading_index: None,
            table_offset: None,
        };
        for artifact in artifacts {
            parser.parse_document(artifact);
        }
        parser.requirements_by_id
    };
    let mut requirements_by_id = parse_all(false);
    if !requirements_by_id.values().any(|parsed| parsed.requirement.requires_test)
        && !trace_config.get_common_id_prefixes().is_empty()
    {
        requirements_by_id = parse_all(true);
    }
    // Discard a single dotted number with no parent, such as "2.5 MB at most", because it does not indicate a numbering
    // scheme.
    let is_orphan = |id: &&RequirementId| {
        id.segments.len() > 1 && id.parent().is_some_and(|parent_id| !requirements_by_id.contains_key(&parent_id))
    };
    let orphans: Vec<_> = requirements_by_id.keys().filter(is_orphan).take(2).cloned().collect();
    if let [orphan] = orphans.as_slice()
        && orphan.kind.is_empty()
        && !requirements_by_id
            .get(orphan)
            .is_some_and(|parsed| has_uppercase_mandatory_keyword(&parsed.requirement.text))
    {
        requirements_by_id.remove(orphan);
    }
    Requirements::new(requirements_by_id.into_values().map(|parsed| parsed.requirement).collect())
}

impl RequirementParser<'_> {
    fn parse_document(&mut self, artifact: &Rc<Artifact>) {
        let document = &artifact.document;
        (self.parent, self.is_in_optional_section, self.heading_index) = (None, false, None);
        let mut headings = document.headings().iter().enumerate().peekable();
        for block in document.blocks().iter().filter(|block| block.kind != BlockKind::Code) {
            self.table_offset = match block.kind {
                BlockKind::TableHeader => Some(block.span().start),
                BlockKind::TableRow => self.table_offset,
                _ => None,
            };
            let heading = headings.next_if(|(_, heading)| heading.span().start <= block.span().start);
            self.heading_index = heading.map(|(index, _)| index).or(self.heading_index);
            let mut parsed = self.parse_block_definitions(artifact, block);
            if let Some((_, heading)) = heading {
                self.enter_section(artifact, heading, parsed.first());
            }
            if parsed.is_empty() {
                parsed = self.parse_criteria(artifact, block);
            }
            for definition in parsed {
                self.add_requirement(definition);
            }
        }
    }

    /// Updates the section state for `heading`. `parsed` is the requirement that the heading itself defines.
    fn enter_section(&mut self, artifact: &Artifact, heading: &Heading, parsed: Option<&ParsedRequirement>) {
        let (document, trace_config) = (&artifact.document, self.trace_config);
        let mut enclosing_headings = std::iter::once(heading).chain(document.list_ancestor_headings(heading));
        self.is_in_optional_section =
            enclosing_headings.any(|heading| trace_config.is_optional_section(document, heading));
        let is_within_parent = |parent: &ParentRequirement| {
            heading.level > parent.level
                || (heading.level == parent.level && trace_config.is_criteria_heading(document, heading))
        };
        self.parent = match parsed.filter(|_| trace_config.criteria) {
            Some(ParsedRequirement { requirement, .. }) => Some(ParentRequirement {
                id: requirement.id.clone(),
                label: requirement.label.clone(),
                level: heading.level,
                last_criterion_number: 0,
            }),
            None => self.parent.take().filter(is_within_parent),
        };
    }

    fn add_requirement(&mut self, ParsedRequirement { mut requirement, layout }: ParsedRequirement) {
        // If a requirement's criteria have ids of a different kind, tasks cite the criteria instead of the requirement.
        if let Some(parent) = self.parent.as_ref().filter(|parent| parent.id.kind != requirement.id.kind)
            && let Some(parsed_parent) = self.requirements_by_id.get_mut(&parent.id)
        {
            (parsed_parent.requirement.is_optional, parsed_parent.requirement.requires_test) = (true, false);
        }
        requirement.is_optional =
            self.is_in_optional_section || self.trace_config.is_optional_prefix(&requirement.id.kind);
        requirement.requires_test =
            !self.is_in_optional_section && self.trace_config.is_tested_prefix(&requirement.id.kind);
        // An id that is followed by a parenthetical, is in parentheses or is in an id list is as likely a citation as a
        // duplicate.
        let may_repeat = !matches!(layout.separator, Some('(' | ')' | ',' | '/'));
        match self.requirements_by_id.entry(requirement.id.clone()) {
            Entry::Vacant(vacant) => {
                vacant.insert(ParsedRequirement { requirement, layout });
            }
            Entry::Occupied(mut existing)
                if existing.get().layout.is_sentence_subject() && !layout.is_sentence_subject() =>
            {
                existing.insert(ParsedRequirement { requirement, layout });
            }
            Entry::Occupied(mut existing) if may_repeat && existing.get().layout == layout => {
                existing.get_mut().requirement.duplicates.push(requirement);
            }
            Entry::Occupied(_) => {}
        }
    }

    /// Returns the criteria in `block`: the block itself if it is a numbered list item, and numbered lines that
    /// Markdown does not parse as list items.
    fn parse_criteria(&mut self, artifact: &Rc<Artifact>, block: &Block) -> Vec<ParsedRequirement> {
        let Some(parent) = &mut self.parent else { return Vec::new() };
        let document = &artifact.document;
        let irregular =
            find_irregular_criteria(document, block, block.list_number().unwrap_or(parent.last_criterion_number));
        let regular = block.list_number().map(|number| (number, None));
        let irregular = irregular.into_iter().map(|criterion| (criterion.number, Some(criterion.marker)));
        let mut markers = regular.into_iter().chain(irregular).peekable();
        let mut criteria = Vec::new();
        while let Some((number, marker)) = markers.next() {
            let end = markers.peek().and_then(|(_, next)| next.as_ref()).map(|next| next.start);
            let (block_text, start) = (document.get_block_text(block), marker.as_ref().map_or(0, |marker| marker.end));
            let text = block_text.get(start..end.unwrap_or(block_text.len())).unwrap_or_default();
            let text = document.restore_original_text(block, start, text).trim().to_owned();
            let label = format!("{}.{number}", parent.label);
            let requirement = build_requirement(parent.id.to_child(number), label, text, artifact, block, marker);
            let container_offset = Some(requirement.span.start);
            criteria.push(ParsedRequirement {
                requirement,
                layout: DefinitionLayout { block: block.kind, separator: None, container_offset },
            });
            parent.last_criterion_number = number;
        }
        criteria
    }

    fn parse_block_definitions(&self, artifact: &Rc<Artifact>, block: &Block) -> Vec<ParsedRequirement> {
        let (document, trace_config) = (&artifact.document, self.trace_config);
        let is_heading = block.kind == BlockKind::Heading;
        let mut definitions = Vec::new();
        for syntax in trace_config.defined_as().iter().filter(|syntax| syntax.is_heading_syntax() == is_heading) {
            definitions.extend(syntax.find_definitions(document.get_text_with_newlines(block), &self.kinds));
        }
        for regex in if is_heading { trace_config.heading_regexes() } else { trace_config.line_regexes() } {
            for RegexMatch { range: span, groups: [number, kind] } in
                document.get_searchable_lines(block).find_matches(regex, ["id", "kind"])
            {
                definitions.extend(number.map(|number| DefinitionMatch { span, number, kind, is_common: false }));
            }
        }
        let common_definitions = self.find_common_ids(artifact, block);
        if !common_definitions.is_empty() {
            let layout_number_offsets: HashSet<_> =
                definitions.iter().map(|definition| definition.number.start).collect();
            definitions.extend(
                common_definitions
                    .into_iter()
                    .filter(|definition| !layout_number_offsets.contains(&definition.number.start)),
            );
            definitions.sort_by_key(|definition| definition.span.start);
        }
        let mut parsed: Vec<ParsedRequirement> = Vec::new();
        for definition in definitions {
            let first_layout = parsed.first().map(|first| first.layout);
            parsed.extend(self.parse_definition(artifact, block, &definition, first_layout));
        }
        parsed
    }

    /// Returns the common-id definitions in `block`, excluding ids that number a risk or refer to another spec.
    fn find_common_ids(&self, artifact: &Artifact, block: &Block) -> Vec<DefinitionMatch> {
        if self.common_kinds.is_empty() {
            return Vec::new();
        }
        let document = &artifact.document;
        let text = document.get_text_with_newlines(block);
        let mut definitions = common_id::find_definitions(text, block.kind, &self.common_kinds, &self.kinds);
        // The layout's own syntaxes match these ids, so the section lookup is skipped for them.
        definitions.retain(|definition| !self.is_layout_id(text, definition, block));
        let heading = self.heading_index.filter(|_| !definitions.is_empty()).map(|index| &document.headings()[index]);
        let section = heading.map_or(SectionKind::Unknown, |heading| SectionKind::from_heading(document, heading));
        definitions.retain(|DefinitionMatch { span, number, kind, .. }| {
            let letters = kind.clone().and_then(|kind| text.get(kind)).unwrap_or_default();
            let has_hyphen = text.get(..number.start).is_some_and(|before| before.ends_with('-'));
            let line = text.get(span.start..).and_then(|rest| rest.lines().next()).unwrap_or_default();
            let is_in_criterion = self.parent.is_some() && block.list_number().is_some() && span.start > 0;
            match section {
                SectionKind::Unrelated => false,
                _ if is_in_criterion => false,
                _ if self.accepts_ambiguous_ids => true,
                // "R2" also numbers risks and review rounds.
                SectionKind::Requirements if letters == "R" => self.is_within_parent_id(text.get(number.clone())),
                SectionKind::Requirements => true,
                SectionKind::Unknown => letters != "R" && has_hyphen && has_mandatory_keyword(line),
            }
        });
        definitions
    }

    /// Whether the layout's `id-line` or `id-heading` syntax also matches `definition`, and the id has a hyphen.
    fn is_layout_id(&self, text: &str, definition: &DefinitionMatch, block: &Block) -> bool {
        let syntax =
            if block.kind == BlockKind::Heading { DefinitionSyntax::IdHeading } else { DefinitionSyntax::IdLine };
        self.trace_config.defined_as().contains(&syntax)
            && match_id_at(text, definition.span.start, &self.kinds).is_some_and(|id_match| {
                id_match.number == definition.number && text.get(id_match.span).is_some_and(|id| id.contains('-'))
            })
    }

    /// Whether `digits` is within the id of the parent requirement, if there is one. Below the heading of requirement
    /// 2, `R2.1` is a criterion, but `R5` refers to another requirement.
    fn is_within_parent_id(&self, digits: Option<&str>) -> bool {
        let id = digits.and_then(RequirementId::parse_prefix);
        self.parent.as_ref().is_none_or(|parent| id.is_some_and(|(id, _)| id.is_within(&parent.id)))
    }

    /// Builds the requirement for a definition. Returns `None` if the id is struck through, or starts a line only
    /// because of line wrapping.
    fn parse_definition(
        &self,
        artifact: &Rc<Artifact>,
        block: &Block,
        DefinitionMatch { span, number, kind, is_common }: &DefinitionMatch,
        first_layout: Option<DefinitionLayout>,
    ) -> Option<ParsedRequirement> {
        let document = &artifact.document;
        let block_text = document.get_text_with_newlines(block);
        let (raw_id, digits, after_id) =
            (block_text.get(span.clone())?, block_text.get(number.clone())?, block_text.get(number.end..)?);
        let layout = DefinitionLayout {
            block: block.kind,
            separator: get_separator(after_id),
            container_offset: self.table_offset,
        };
        let preceding_text =
            block_text.get(..span.start)?.strip_suffix('\n').filter(|_| raw_id.starts_with(char::is_alphanumeric));
        if document.is_struck(block, span.start)
            || preceding_text
                .is_some_and(|preceding| is_line_continuation(preceding, after_id, first_layout == Some(layout)))
        {
            return None;
        }
        let prefix = kind
            .clone()
            .and_then(|kind| block_text.get(kind))
            .filter(|letters| !self.trace_config.is_default_prefix(letters));
        // The `requirement-heading` syntax parses "REQ-001" as requirement 1.
        let is_abbreviated = prefix.is_none() && raw_id.starts_with("REQ-");
        let label = match prefix {
            None if is_abbreviated => raw_id.to_owned(),
            Some(prefix) if raw_id.contains(&format!("{prefix}-")) => format!("{prefix}-{digits}"),
            Some(prefix) => format!("{prefix}{digits}"),
            None => format!("{}{digits}", self.trace_config.default_prefix()),
        };
        // Where headings number the requirements, "R2" is requirement 2.
        let prefix =
            prefix.filter(|letters| !(*is_common && *letters == "R" && self.trace_config.has_numbered_requirements()));
        let id =
            RequirementId { kind: prefix.unwrap_or_default().to_uppercase(), ..RequirementId::parse_prefix(digits)?.0 };
        let text = extract_requirement_text(artifact, block, span.end);
        let requirement = build_requirement(id, label, text, artifact, block, Some(span.clone()));
        Some(ParsedRequirement {
            requirement: Requirement { has_common_id: *is_common || is_abbreviated, ..requirement },
            layout,
        })
    }
}

/// Returns the text of `block` from byte `start`, without the separators after the id. The text is truncated, because
/// every line of one long block may define a requirement.
fn extract_requirement_text(artifact: &Artifact, block: &Block, start: usize) -> String {
    const MAX_TEXT_BYTES: usize = 512;
    let is_separator = |c: char| " :.-–—|".contains(c);
    let block_text = artifact.document.get_block_text(block);
    let rest = block_text.get(start..).unwrap_or_default().trim_start_matches(is_separator);
    let (truncated, _) = rest.split_at(rest.floor_char_boundary(MAX_TEXT_BYTES));
    artifact
        .document
        .restore_original_text(block, block_text.len() - rest.len(), truncated.trim_end_matches(is_separator))
        .into_owned()
}

/// Builds a requirement with default flags. `id_span` is the id's range in the text of `block`, or `None` for a
/// numbered criterion, which has its id in the list marker.
fn build_requirement(
    id: RequirementId,
    label: String,
    text: String,
    artifact: &Rc<Artifact>,
    block: &Block,
    id_span: Option<Range<usize>>,
) -> Requirement {
    let span = id_span.as_ref().map_or(block.span(), |id_span| {
        let start = artifact.document.get_source_offset(block, id_span.start);
        start..start + id_span.len()
    });
    Requirement {
        id,
        label,
        text,
        artifact: Rc::clone(artifact),
        span,
        block_start: block.span().start,
        id_span_in_block: id_span.unwrap_or_default(),
        parent_index: None,
        is_optional: false,
        requires_test: false,
        has_common_id: false,
        duplicates: Vec::new(),
    }
}
