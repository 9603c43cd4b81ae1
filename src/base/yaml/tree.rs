//! Builds a tree from parser events. Deserializing the tree through serde took twice as long.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde_saphyr::granit_parser::{Event, Marker, Parser, ScalarStyle, ScanError, StrInput};

use super::{Node, Value, YamlError};
use crate::base::util::text::truncate_for_message;

const MAX_DEPTH: usize = 32;
const MAX_ALIASED_VALUES: usize = 100_000;
/// A scalar counts as one additional value per this many bytes.
const BYTES_PER_VALUE: usize = 64;

struct TreeBuilder<'a> {
    text: &'a str,
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Node>,
    /// The number of values copied to and from anchors.
    copied_value_count: usize,
}

pub(crate) fn parse(text: &str) -> Result<Node, YamlError> {
    let mut builder =
        TreeBuilder { text, events: Parser::new_from_str(text), anchors: HashMap::new(), copied_value_count: 0 };
    let mut root = Node { value: Value::Null, span: 0..0 };
    loop {
        match builder.next_event()? {
            (Event::StreamEnd { .. }, _) => return Ok(root),
            (event, span) if event.is_node() => match (builder.parse_node(event, span, 0)?, &root.value) {
                (Node { value: Value::Null, .. }, _) => {}
                (first_document, Value::Null) => root = first_document,
                (second_document, _) => {
                    return Err(second_document.create_error("the input contains more than one document"));
                }
            },
            _ => {}
        }
    }
}

impl<'a> TreeBuilder<'a> {
    fn next_event(&mut self) -> Result<(Event<'a>, Range<usize>), YamlError> {
        let (event, span) = match self.events.next() {
            Some(next) => next.map_err(|error| self.convert_scan_error(&error))?,
            None => {
                return Err(YamlError {
                    message: "unexpected end of YAML input".to_owned(),
                    span: self.text.len()..self.text.len(),
                });
            }
        };
        Ok((event, self.resolve_byte_offset(&span.start)..self.resolve_byte_offset(&span.end)))
    }

    fn parse_node(&mut self, event: Event<'a>, span: Range<usize>, depth: usize) -> Result<Node, YamlError> {
        let anchor = event.anchor_id().filter(|&id| id > 0);
        let value = match event {
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. }
                if matches!(&*value, "" | "~" | "null" | "Null" | "NULL") =>
            {
                Value::Null
            }
            Event::Scalar { value, .. } => Value::Scalar(value.into_owned()),
            Event::Alias { anchor_id, .. } => {
                let original =
                    self.anchors.get(&anchor_id).ok_or_else(|| create_error("an alias refers to itself", &span))?;
                count_copied_values(original, depth, &mut self.copied_value_count, &span)?;
                original.value.clone()
            }
            _ if depth >= MAX_DEPTH => return Err(create_depth_error(&span)),
            Event::SequenceStart { .. } => Value::List(self.parse_children(depth)?),
            _ => build_mapping(self.parse_children(depth)?)?,
        };
        let node = Node { value, span };
        if let Some(id) = anchor {
            count_copied_values(&node, depth, &mut self.copied_value_count, &node.span)?;
            self.anchors.insert(id, node.clone());
        }
        Ok(node)
    }

    fn parse_children(&mut self, depth: usize) -> Result<Vec<Node>, YamlError> {
        let mut children = Vec::new();
        loop {
            match self.next_event()? {
                (Event::SequenceEnd { .. } | Event::MappingEnd { .. }, _) => return Ok(children),
                (event, span) if event.is_node() => children.push(self.parse_node(event, span, depth + 1)?),
                _ => {}
            }
        }
    }

    /// Returns the byte offset of `marker`. The marker of an error might have only a character index.
    fn resolve_byte_offset(&self, marker: &Marker) -> usize {
        let convert_character_index =
            || self.text.char_indices().nth(marker.index()).map_or(self.text.len(), |(offset, _)| offset);
        marker.byte_offset().unwrap_or_else(convert_character_index)
    }

    fn convert_scan_error(&self, error: &ScanError) -> YamlError {
        let start = self.resolve_byte_offset(error.marker()).min(self.text.trim_end().len());
        // The scanner has its own depth limit, which it reports with this message.
        match error.info() {
            cause if cause.contains("recursion limit") => create_depth_error(&(start..start + 1)),
            cause => create_error(&cause, &(start..start + 1)),
        }
    }
}

/// Builds a mapping from `children`, which alternate between keys and values. A `<<` key merges in the entries of other
/// mappings, for keys that this mapping lacks.
fn build_mapping(children: Vec<Node>) -> Result<Value, YamlError> {
    let mut children = children.into_iter();
    let mut entries: Vec<_> = std::iter::from_fn(|| children.next().zip(children.next())).collect();
    let mut seen = HashSet::new();
    if let Some((key, _)) = entries.iter().find(|(key, _)| key.text().is_some_and(|name| !seen.insert(name))) {
        return Err(key.create_error(format!("duplicate key: {}", truncate_for_message(&key.to_inline_string()))));
    }
    if let Some(index) = entries.iter().position(|(key, _)| key.text() == Some("<<")) {
        let (_, merged) = entries.remove(index);
        if !merged.elements().iter().all(|element| matches!(element.value, Value::Map(_))) {
            return Err(merged.create_error("`<<` takes a mapping, or a list of them"));
        }
        let mut keys: HashSet<_> = entries.iter().map(|(key, _)| key.to_inline_string()).collect();
        entries.extend(
            merged
                .elements()
                .iter()
                .flat_map(Node::entries)
                .filter(|(key, _)| keys.insert(key.to_inline_string()))
                .cloned(),
        );
    }
    Ok(Value::Map(entries))
}

/// Adds the size of `node` to `copied_value_count` before `node` is copied. Returns an error if the alias or depth
/// limit is exceeded.
fn count_copied_values(
    node: &Node,
    depth: usize,
    copied_value_count: &mut usize,
    span: &Range<usize>,
) -> Result<(), YamlError> {
    *copied_value_count += 1 + node.text().map_or(0, |text| text.len() / BYTES_PER_VALUE);
    if *copied_value_count > MAX_ALIASED_VALUES {
        return Err(create_error(&format!("aliases expand to more than {MAX_ALIASED_VALUES} values"), span));
    }
    match &node.value {
        Value::Null | Value::Scalar(_) => Ok(()),
        _ if depth >= MAX_DEPTH => Err(create_depth_error(span)),
        Value::List(elements) => {
            elements.iter().try_for_each(|element| count_copied_values(element, depth + 1, copied_value_count, span))
        }
        Value::Map(entries) => entries
            .iter()
            .flat_map(|(key, value)| [key, value])
            .try_for_each(|child| count_copied_values(child, depth + 1, copied_value_count, span)),
    }
}

fn create_depth_error(span: &Range<usize>) -> YamlError {
    create_error(&format!("YAML is nested more than {MAX_DEPTH} levels deep"), span)
}

fn create_error(message: &str, span: &Range<usize>) -> YamlError {
    YamlError { message: message.to_owned(), span: span.clone() }
}
