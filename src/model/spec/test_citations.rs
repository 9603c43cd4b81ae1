//! Finds requirement citations in a comment, a test title or a test name, before they are resolved to a work item.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::citation_syntax::{CitationSpan, find_id_mentions};
use super::id_prefix::{IdPrefix, MAX_PREFIX_BYTES, MAX_QUALIFIER_COUNT, get_base_prefix};
use super::outline::SpecFormat;
use super::{RequirementId, get_keywords, id_list};
use crate::base::util::text::strip_prefix_ignoring_case;

/// An id list after a label is parsed up to the next label, or for this many bytes if the next label is nearer.
const MAX_ID_LIST_BYTES: usize = 400;

/// The labels and id prefixes that can start a citation in any of a repository's layouts.
#[derive(Default)]
pub struct CitationPrefixes {
    /// The prefix of each id kind, and whether a hyphen must follow it.
    kinds: Vec<(String, bool)>,
    /// The entries of `kinds` that a layout configures itself. The others come from the `common-id` syntax.
    layout_kinds: Vec<(String, bool)>,
    /// Whether any layout has the `common-id` syntax, so that a kind may have a qualifier.
    has_common_ids: bool,
    /// Whether any layout numbers its requirements, so that "Requirement 2.1" is a citation.
    has_numbered_requirements: bool,
    /// Whether any layout identifies its requirements by name, as OpenSpec does.
    pub has_named_requirements: bool,
    /// Matches the substrings of which every citation contains one, so that most files need no parsing. The patterns
    /// are, in order, the labels, the starts of ids, and the kinds that a qualifier may follow.
    prefilter: Option<AhoCorasick>,
    label_count: usize,
    first_qualified_pattern_index: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum CitationTarget {
    /// The first and last id of a range, which are equal for a single id. The kind is as in the source, and empty after
    /// the word "Requirement".
    Ids(RequirementId, RequirementId),
    /// A requirement name, in lowercase and with single spaces between words.
    Requirement(String),
    Scenario(String),
}

pub struct RawCitation {
    pub target: CitationTarget,
    pub span: Range<usize>,
    /// Whether the id is as likely an unrelated name, as "R2" is.
    pub is_ambiguous: bool,
}

impl CitationPrefixes {
    pub fn from_spec_formats<'a>(spec_formats: impl Iterator<Item = &'a SpecFormat>) -> Self {
        let mut citation_prefixes = Self::default();
        for spec_format in spec_formats {
            match spec_format {
                SpecFormat::Prose(None) => {}
                SpecFormat::Prose(Some(trace_config)) => {
                    let prefixes = trace_config.prefixes().iter().filter(|prefix| !prefix.is_empty());
                    let prefixes = prefixes.map(|prefix| (prefix.trim_end_matches(['-', ' ']), false));
                    let kinds =
                        trace_config.list_id_prefixes().into_iter().map(|kind| (kind.letters, kind.requires_hyphen));
                    let common_kinds = trace_config.get_common_id_prefixes();
                    citation_prefixes.has_common_ids |= !common_kinds.is_empty();
                    citation_prefixes
                        .kinds
                        .extend(common_kinds.iter().map(|kind| (kind.letters.to_owned(), kind.requires_hyphen)));
                    citation_prefixes.layout_kinds.extend(
                        kinds.chain(prefixes).map(|(letters, requires_hyphen)| (letters.to_owned(), requires_hyphen)),
                    );
                    citation_prefixes.has_numbered_requirements |= trace_config.is_default_kind_alias("Requirement");
                }
                SpecFormat::Deltas(_) | SpecFormat::MainSpec => citation_prefixes.has_named_requirements = true,
            }
        }
        citation_prefixes.layout_kinds.sort();
        citation_prefixes.layout_kinds.dedup();
        citation_prefixes.kinds.extend_from_slice(&citation_prefixes.layout_kinds);
        citation_prefixes.kinds.sort();
        citation_prefixes.kinds.dedup();
        let label_patterns = citation_prefixes.list_label_patterns();
        citation_prefixes.label_count = label_patterns.len();
        let mut patterns = [label_patterns, citation_prefixes.list_id_start_patterns()].concat();
        citation_prefixes.first_qualified_pattern_index = patterns.len();
        patterns.extend(citation_prefixes.list_qualifiable_spellings());
        citation_prefixes.prefilter = AhoCorasick::builder().kind(Some(AhoCorasickKind::DFA)).build(patterns).ok();
        citation_prefixes
    }

    /// Returns false only if `text` contains no citation. A test name that equals a scenario name is not detected.
    pub fn may_contain_citation(&self, text: &str) -> bool {
        let is_label_suffix = |after_label: &str| {
            let number = after_label.trim_start_matches([' ', '-', 'R']);
            after_label.starts_with([':', '*']) || number.starts_with(|c: char| c.is_ascii_digit())
        };
        self.prefilter.as_ref().is_none_or(|prefilter| {
            prefilter.find_overlapping_iter(text).any(|pattern_match| {
                let rest = text.get(pattern_match.end()..).unwrap_or_default();
                match pattern_match.pattern().as_usize() {
                    index if index < self.label_count => is_label_suffix(rest),
                    index => index < self.first_qualified_pattern_index || may_start_qualifier(rest),
                }
            })
        })
    }

    /// Returns the citations in `text`, which is a comment or a test title.
    pub fn find_citations(&self, text: &str) -> Vec<RawCitation> {
        if !self.may_contain_citation(text) {
            return Vec::new();
        }
        let kinds: Vec<_> = self
            .kinds
            .iter()
            .map(|(letters, requires_hyphen)| IdPrefix { letters, requires_hyphen: *requires_hyphen })
            .collect();
        let mut citations = self.find_labeled_citations(text);
        for CitationSpan::Ids(id_span) | CitationSpan::Label(id_span) in find_id_mentions(text, &kinds) {
            let raw_id = text.get(id_span.clone()).unwrap_or_default();
            for list_entry in id_list::parse_id_list(raw_id, &|prefix| self.resolve_prefix(prefix)) {
                let is_ambiguous = self.is_ambiguous(&list_entry.first.kind, raw_id);
                citations.push(RawCitation {
                    span: id_span.start + list_entry.span.start..id_span.start + list_entry.span.end,
                    target: CitationTarget::Ids(list_entry.first, list_entry.last),
                    is_ambiguous,
                });
            }
        }
        // Labeled citations are unambiguous and were added first, so the stable sort and the deduplication keep them.
        citations.sort_by_key(|citation| citation.span.start);
        citations.dedup_by_key(|citation| citation.span.start);
        citations
    }

    /// Returns the citations in `identifier`, such as `test_fr_017_expires` or `TestFR017Expires`.
    pub fn find_citations_in_identifier(&self, identifier: &str) -> Vec<RawCitation> {
        let words = split_identifier(identifier);
        let mut citations = Vec::new();
        for (index, number) in words.iter().enumerate() {
            let Some((mut id, "")) = RequirementId::parse_prefix(number) else { continue };
            let Some(kind) = self.find_kind_in_identifier(&words[..index], number) else { continue };
            // Include a second number, as in `ac_2_1`, because the first alone would cite too many requirements.
            if let Some(child_number) =
                words.get(index + 1).and_then(|next| next.parse().ok()).filter(|_| !number.starts_with('0'))
            {
                id = id.to_child(child_number);
            }
            let id = RequirementId { kind, ..id };
            citations.push(RawCitation {
                target: CitationTarget::Ids(id.clone(), id),
                span: 0..identifier.len(),
                is_ambiguous: false,
            });
        }
        citations
    }

    /// Returns the id kind at the end of `words`, which precede `number` in an identifier, or `None` if there is no
    /// unambiguous kind.
    fn find_kind_in_identifier(&self, words: &[&str], number: &str) -> Option<String> {
        let candidates = (0..words.len()).rev().take(MAX_QUALIFIER_COUNT + 1);
        let mut candidates = candidates.take_while(|&start| words[start].starts_with(char::is_alphabetic));
        candidates.find_map(|start| {
            let kind = self.resolve_prefix(&words[start..].join("-")).filter(|_| words[start].len() > 1)?;
            let (is_qualified, is_request) = (start + 1 < words.len(), get_base_prefix(&kind) == "REQ");
            // `test_parse_req_2` and `test_req_returns_404` refer to HTTP requests, and `test_in_fr_locale_2` to
            // French.
            let is_certain = match (is_qualified, is_request) {
                _ if number.starts_with('0') && number.len() > 1 => true,
                (false, false) => true,
                (true, true) => false,
                _ => start <= 1,
            };
            is_certain.then_some(kind)
        })
    }

    /// Whether `raw_id` is as likely an unrelated name, like "R2" or "FR1".
    fn is_ambiguous(&self, kind: &str, raw_id: &str) -> bool {
        let has_hyphen = raw_id.contains('-');
        let mut layout_kinds = self.layout_kinds.iter();
        if layout_kinds
            .any(|(letters, requires_hyphen)| letters.eq_ignore_ascii_case(kind) && (has_hyphen || !requires_hyphen))
        {
            return !raw_id.contains(['-', '.']) && kind.len() == 1;
        }
        !has_hyphen || kind.len() == 1
    }

    /// Returns the citations in `text` that follow a label: "Requirements 8.1, 8.2", "Requirement: PATH R3",
    /// "#requirement-3", "Scenario: NAME".
    fn find_labeled_citations(&self, text: &str) -> Vec<RawCitation> {
        let mut citations = Vec::new();
        let matches = self.prefilter.iter().flat_map(|matches| matches.find_overlapping_iter(text));
        let mut starts: Vec<_> = matches
            .filter(|pattern_match| pattern_match.pattern().as_usize() < self.label_count)
            .map(|pattern_match| pattern_match.start())
            .collect();
        starts.dedup();
        starts.retain(|&offset| !text.get(..offset).is_some_and(|before| before.ends_with(char::is_alphanumeric)));
        for (index, &label_start) in starts.iter().enumerate() {
            let end = starts.get(index + 1).map_or(text.len(), |&next| next.max(label_start + MAX_ID_LIST_BYTES));
            let label_text = text.get(label_start..text.floor_char_boundary(end)).unwrap_or_default();
            let label_suffixes =
                get_keywords().requirement_words().filter_map(|word| strip_prefix_ignoring_case(label_text, word));
            let mut lists: Vec<_> = label_suffixes.flat_map(|rest| find_id_lists(label_text, rest)).collect();
            // In "REQ-001", the label is the kind of the id.
            if self.has_common_ids
                && label_text.strip_prefix("REQ-").is_some_and(|number| number.starts_with(char::is_numeric))
            {
                lists = self.has_numbered_requirements.then_some((0, label_text)).into_iter().collect();
            }
            for (offset, list) in lists {
                let start = label_start + offset;
                let list_entries = id_list::parse_id_list(list, &|prefix| self.resolve_prefix(prefix))
                    .into_iter()
                    .take_while(|entry| entry.is_certain);
                let list_entries =
                    list_entries.filter(|entry| self.has_numbered_requirements || !entry.first.kind.is_empty());
                citations.extend(list_entries.map(|entry| RawCitation {
                    span: start + entry.span.start..start + entry.span.end,
                    target: CitationTarget::Ids(entry.first, entry.last),
                    is_ambiguous: false,
                }));
            }
            if self.has_named_requirements {
                citations.extend(parse_labeled_citation(label_text).map(|(target, length)| RawCitation {
                    target,
                    span: label_start..label_start + length,
                    is_ambiguous: false,
                }));
            }
        }
        citations
    }

    fn resolve_prefix(&self, prefix: &str) -> Option<String> {
        let base_kind = if self.has_common_ids { get_base_prefix(prefix) } else { prefix };
        self.kinds.iter().any(|(letters, _)| letters.eq_ignore_ascii_case(base_kind)).then(|| prefix.to_uppercase())
    }

    /// Returns each kind in the three casings of `FR-PRINT-001`, `TestFrPrint001` and `test_fr_print_001`.
    fn list_qualifiable_spellings(&self) -> Vec<String> {
        let kinds = self.kinds.iter().filter(|(letters, _)| self.has_common_ids && letters.len() > 1);
        kinds.flat_map(|(letters, _)| [letters.clone(), to_title_case(letters), letters.to_lowercase()]).collect()
    }

    fn list_label_patterns(&self) -> Vec<String> {
        let words = get_keywords().requirement_words();
        let words = words.flat_map(|word| [word.to_owned(), word.to_lowercase(), word.to_uppercase()]);
        words.chain(self.has_named_requirements.then(|| "Scenario".to_owned())).collect()
    }

    fn list_id_start_patterns(&self) -> Vec<String> {
        let mut prefixes = Vec::new();
        for (letters, _) in &self.kinds {
            prefixes.extend([letters.clone(), format!("{letters}-")]);
            // Add the spellings that occur in test identifiers.
            let (lowercase, title_case) = (letters.to_lowercase(), to_title_case(letters));
            if letters.len() > 1 {
                prefixes.extend([
                    format!("_{lowercase}"),
                    format!("_{lowercase}_"),
                    format!("{letters}_"),
                    format!("{lowercase}_"),
                    title_case,
                ]);
            }
        }
        prefixes.iter().flat_map(|prefix| (0..10).map(move |digit| format!("{prefix}{digit}"))).collect()
    }
}

fn to_title_case(letters: &str) -> String {
    letters.chars().take(1).chain(letters.to_lowercase().chars().skip(1)).collect()
}

/// Whether `text`, which follows a kind, starts a new word of an identifier that has a digit.
fn may_start_qualifier(text: &str) -> bool {
    let identifier = text.bytes().take(MAX_PREFIX_BYTES);
    let mut identifier = identifier.take_while(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte));
    text.starts_with(|c: char| c.is_ascii_uppercase() || "-_".contains(c))
        && identifier.any(|byte| byte.is_ascii_digit())
}

/// Returns the id lists in `after_label`, each with its offset in `text`: one on the label's line, or one in each
/// bullet below the label.
fn find_id_lists<'a>(text: &str, after_label: &'a str) -> Vec<(usize, &'a str)> {
    let Some(mut remaining) = after_label.strip_prefix(":\n") else {
        return find_id_list_start(after_label).map(|list| (text.len() - list.len(), list)).into_iter().collect();
    };
    let mut lists = Vec::new();
    while let Some(bullet) = remaining.trim_start_matches([' ', '\t', '/', '#', '*']).strip_prefix("- ") {
        let (line, rest) = bullet.split_once('\n').unwrap_or((bullet, ""));
        let id = line.split([':', ' ']).next().filter(|word| word.ends_with(|c: char| c.is_ascii_digit()));
        lists.extend(id.map(|id| (text.len() - bullet.len(), id)));
        remaining = rest;
    }
    lists
}

/// Returns `after_label` from its first id, skipping the colon and any spec path. Returns `None` if no id follows.
fn find_id_list_start(after_label: &str) -> Option<&str> {
    if after_label.starts_with(|c: char| c.is_ascii_alphabetic() || c == '.') {
        return None;
    }
    let mut list = after_label.trim_start_matches([':', '*', ' ', '-']);
    if let Some(path) = list
        .split([' ', '#', '\n'])
        .next()
        .filter(|word| word.contains('/') && !word.starts_with(|c: char| c.is_ascii_digit()))
    {
        list = list.get(path.len()..)?.trim_start_matches([' ', '#']);
    }
    let number = list.trim_start_matches(|c: char| c.is_ascii_uppercase());
    number.starts_with(|c: char| c.is_ascii_digit()).then_some(list)
}

/// Parses the name after "Requirement:" or "Scenario:", up to the end of the line, and returns it with the citation's
/// length in bytes. Returns `None` if `text` starts with neither label.
fn parse_labeled_citation(text: &str) -> Option<(CitationTarget, usize)> {
    let line = text.lines().next()?.trim_end_matches(['"', '\'', '*', '/', ')', ' ']);
    let requirement = line.strip_prefix("Requirement:").map(|name| CitationTarget::Requirement(normalize_name(name)));
    Some((
        requirement.or_else(|| Some(CitationTarget::Scenario(normalize_name(line.strip_prefix("Scenario:")?))))?,
        line.len(),
    ))
}

/// Returns a comparison key for a requirement name, scenario name or test title that ignores case and punctuation.
pub(crate) fn normalize_name(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Splits `identifier` into words. `test_fr_017` and `TestFR017` both yield "test", "fr" and "017", apart from letter
/// case.
pub(crate) fn split_identifier(identifier: &str) -> Vec<&str> {
    let chars: Vec<_> = identifier.char_indices().collect();
    let mut starts = vec![0];
    for (index, [(_, previous), (offset, current)]) in chars.array_windows().enumerate() {
        let starts_word = chars.get(index + 2).is_some_and(|(_, next)| next.is_lowercase());
        if previous.is_numeric() != current.is_numeric()
            || (current.is_uppercase() && (previous.is_lowercase() || starts_word))
        {
            starts.push(*offset);
        }
    }
    starts.push(identifier.len());
    let parts = starts.array_windows().filter_map(|&[start, end]| identifier.get(start..end));
    parts.flat_map(|part| part.split('_')).filter(|word| !word.is_empty()).collect()
}
