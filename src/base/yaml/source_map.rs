//! Maps spans to files, for a tree that is merged from several YAML files.
//!
//! The spans of each file start after the end of the previous file, so a span alone identifies the file of an error.

use std::ops::Range;
use std::sync::Arc;

use super::{Node, Value, YamlError, parse};
use crate::base::diagnostic::{Finding, Rule, SourceText};

#[derive(Debug, Clone)]
pub struct SourceMap {
    first_file: Arc<SourceText>,
    /// Each file after the first, with the offset at which its spans start.
    additional_files: Vec<(usize, Arc<SourceText>)>,
}

impl SourceMap {
    /// Creates a map in which `first_file` keeps the spans that [`parse`] assigns.
    pub fn new(first_file: Arc<SourceText>) -> Self {
        Self { first_file, additional_files: Vec::new() }
    }

    pub fn first_file(&self) -> &Arc<SourceText> {
        &self.first_file
    }

    /// Adds `source` to the map, and returns its parsed tree with the spans shifted.
    pub fn add_file(&mut self, source: Arc<SourceText>) -> Result<Node, YamlError> {
        let (last_start, last_file) = self.find_file(usize::MAX);
        // Add 1 so that an error at the end of a file still maps to that file.
        let start = last_start + last_file.text().len() + 1;
        let parsed = parse(source.text());
        self.additional_files.push((start, source));
        let mut root = parsed.map_err(|error| YamlError { span: shift_span(&error.span, start), ..error })?;
        shift_node_spans(&mut root, start);
        Ok(root)
    }

    pub fn create_finding(&self, rule: Rule, span: Range<usize>, message: impl Into<String>) -> Finding {
        let (start, source) = self.find_file(span.start);
        source.create_finding_at(rule, (span.start - start)..span.end.saturating_sub(start), message)
    }

    /// Converts `errors` to findings, sorted by file and then by offset.
    pub fn convert_errors(&self, mut errors: Vec<YamlError>) -> Vec<Finding> {
        errors.sort_by_key(|error| error.span.start);
        errors.into_iter().map(|error| self.create_finding(Rule::Config, error.span, error.message)).collect()
    }

    fn find_file(&self, offset: usize) -> (usize, &SourceText) {
        let entry = self.additional_files.iter().rfind(|(start, _)| *start <= offset);
        entry.map_or((0, &self.first_file), |(start, source)| (*start, source))
    }
}

fn shift_node_spans(node: &mut Node, offset: usize) {
    node.span = shift_span(&node.span, offset);
    match &mut node.value {
        Value::List(elements) => elements.iter_mut().for_each(|element| shift_node_spans(element, offset)),
        Value::Map(entries) => {
            for (key, value) in entries {
                shift_node_spans(key, offset);
                shift_node_spans(value, offset);
            }
        }
        Value::Null | Value::Scalar(_) => {}
    }
}

fn shift_span(span: &Range<usize>, offset: usize) -> Range<usize> {
    span.start + offset..span.end + offset
}
