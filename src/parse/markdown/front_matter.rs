//! The YAML block at the top of a file, parsed on demand.

use std::collections::HashMap;
use std::ops::Range;

use super::Document;
use crate::base::diagnostic::{Finding, KIB, Rule};
use crate::base::util::text::truncate_for_message;
use crate::base::yaml::{self, Node, Value};

const MAX_BYTES: u64 = 256 * KIB;
const UNCLOSED_HELP: &str = "add a line of three dashes (---) after its last key";

#[derive(Debug)]
pub(super) enum FrontMatterSpan {
    Absent,
    Unclosed { opening_offset: usize },
    Closed { opening_offset: usize, yaml_range: Range<usize>, body_offset: usize },
}

/// Top-level keys, in lower case, and their values.
#[derive(Debug, Default)]
pub struct FrontMatter(HashMap<String, FrontMatterField>);

#[derive(Debug, Clone)]
pub struct FrontMatterField {
    /// Empty for a key with no value.
    pub value: String,
    /// The elements of a list value. A scalar value is one element, and an absent value is none.
    pub elements: Vec<String>,
    pub span: Range<usize>,
}

impl FrontMatterSpan {
    pub(crate) fn body_start(&self) -> usize {
        match self {
            Self::Closed { body_offset, .. } => *body_offset,
            _ => 0,
        }
    }
}

pub(super) fn locate_front_matter(text: &str) -> FrontMatterSpan {
    locate_front_matter_at(text, text.len() - text.trim_start().len())
}

fn locate_front_matter_at(text: &str, opening_offset: usize) -> FrontMatterSpan {
    let mut lines = text.get(opening_offset..).unwrap_or_default().split_inclusive('\n');
    let Some(first_line) = lines.next().filter(|line| line.trim_end() == "---") else {
        return FrontMatterSpan::Absent;
    };
    let start = opening_offset + first_line.len();
    let mut end = start;
    for line in lines {
        if matches!(line.trim_end(), "---" | "...") {
            return FrontMatterSpan::Closed { opening_offset, yaml_range: start..end, body_offset: end + line.len() };
        }
        end += line.len();
    }
    FrontMatterSpan::Unclosed { opening_offset }
}

impl FrontMatter {
    pub fn get(&self, key: &str) -> Option<&FrontMatterField> {
        self.0.get(&key.to_lowercase())
    }

    /// Returns the trimmed value of `key`, or `None` if it is absent or blank.
    pub fn get_text(&self, key: &str) -> Option<&str> {
        self.get(key).map(|field| field.value.trim()).filter(|value| !value.is_empty())
    }

    pub fn get_list(&self, key: &str) -> &[String] {
        self.get(key).map_or(&[], |field| &field.elements)
    }
}

impl FrontMatterField {
    pub fn matches(&self, expected: &str) -> bool {
        self.value.trim().to_lowercase() == expected.trim().to_lowercase()
    }
}

impl Document {
    /// Parses the front matter, which is empty if the file has none. `expected_keys` distinguishes a misplaced block
    /// from prose between two thematic breaks.
    pub fn parse_front_matter(&self, expected_keys: &[&str]) -> Result<FrontMatter, Box<Finding>> {
        match &self.front_matter_span {
            FrontMatterSpan::Closed { yaml_range, .. } => self.parse_fields(yaml_range.clone()),
            FrontMatterSpan::Unclosed { opening_offset } => Err(self
                .create_finding(*opening_offset..opening_offset + 3, "front matter is never closed", UNCLOSED_HELP)
                .into()),
            FrontMatterSpan::Absent => match self.find_misplaced_front_matter(expected_keys) {
                Some(opening_offset) => Err(self
                    .create_finding(
                        opening_offset..opening_offset + 3,
                        "front matter has text above it, so it is not front matter",
                        "move this block to the very top of the file",
                    )
                    .into()),
                None => Ok(FrontMatter::default()),
            },
        }
    }

    /// Returns the source range of the YAML between the delimiters, or `None` if there is no closed block.
    pub fn front_matter_span(&self) -> Option<Range<usize>> {
        match &self.front_matter_span {
            FrontMatterSpan::Closed { yaml_range, .. } => Some(yaml_range.clone()),
            _ => None,
        }
    }

    fn find_misplaced_front_matter(&self, expected_keys: &[&str]) -> Option<usize> {
        let delimiter_lines =
            self.source.lines().filter(|&(start, line)| line.trim_end() == "---" && !self.is_in_fence(start));
        delimiter_lines.take(3).find_map(|(start, _)| match locate_front_matter_at(self.source.text(), start) {
            FrontMatterSpan::Closed { opening_offset, yaml_range, .. } => self
                .parse_fields(yaml_range)
                .is_ok_and(|fields| expected_keys.iter().any(|key| fields.get(key).is_some()))
                .then_some(opening_offset),
            _ => None,
        })
    }

    fn parse_fields(&self, yaml_range: Range<usize>) -> Result<FrontMatter, Box<Finding>> {
        let text = self.source.slice(yaml_range.clone());
        let to_source_span = |span: &Range<usize>| yaml_range.start + span.start..yaml_range.start + span.end;
        // The whole block is the subject, so that after any edit to it the finding no longer matches the baseline.
        let create_error = |span: &Range<usize>, message: &str, help| {
            Box::new(self.create_finding(to_source_span(span), message, help).with_subject(text))
        };
        if text.len() as u64 > MAX_BYTES {
            return Err(create_error(
                &(0..0),
                &format!("front matter is larger than the limit of {} KiB", MAX_BYTES / KIB),
                "move large values into the document body",
            ));
        }
        let root = yaml::parse(text).map_err(|error| {
            let help = "write one `key: value` a line, each key once; put a value in quotes if it contains \": \" or begins with a symbol";
            // YAML parses headings as comments, so an unclosed block that extends to a later `---` fails only at the
            // prose.
            if text.get(..error.span.start).is_some_and(|before| before.contains("\n\n#")) {
                return create_error(&error.span, "front matter is not valid YAML, and seems never closed before this text", UNCLOSED_HELP);
            }
            create_error(&error.span, &format!("front matter is not valid YAML: {}", truncate_for_message(&error.message)), help)
        })?;
        if !matches!(root.value, Value::Map(_) | Value::Null) {
            return Err(create_error(
                &root.span,
                "front matter is not a mapping of keys to values",
                "write one `key: value` a line, with a space after the colon",
            ));
        }
        let mut fields = HashMap::new();
        for (key, value) in root.entries() {
            let name = crate::base::util::unicode::normalize_characters(&key.to_inline_string()).trim().to_lowercase();
            let field = FrontMatterField {
                value: value.to_inline_string(),
                elements: value.elements().iter().map(Node::to_inline_string).collect(),
                span: to_source_span(&(key.span.start..value.span.end.max(key.span.end))),
            };
            if fields.insert(name, field).is_some() {
                return Err(create_error(
                    &key.span,
                    &format!("front matter repeats the key {}", truncate_for_message(&key.to_inline_string())),
                    "keep one of them",
                ));
            }
        }
        Ok(FrontMatter(fields))
    }

    fn create_finding(&self, span: Range<usize>, message: &str, help: &str) -> Finding {
        self.source.create_finding_at(Rule::FrontMatter, span, message).help(help)
    }
}
