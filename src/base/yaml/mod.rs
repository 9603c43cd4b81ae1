//! A YAML tree that records the source span of each value, parsed with limits on depth and alias expansion.

mod de;
mod edit;
mod non_empty;
mod quoting;
mod ser;
mod source_map;
mod tree;

use std::ops::Range;

pub(crate) use de::deserialize;
pub(crate) use non_empty::NonEmpty;
pub(crate) use quoting::{QuoteStyle, format_mapping, format_value};
pub(crate) use source_map::SourceMap;
pub(crate) use tree::parse;

use crate::base::diagnostic::{Finding, Rule, SourceText};
use crate::base::util::text::join_with_commas;

#[derive(Debug, Clone)]
pub struct Node {
    pub value: Value,
    pub span: Range<usize>,
}

#[derive(Debug, Clone)]
pub enum Value {
    Null,
    /// Also represents numbers and booleans: the deserializer determines the type.
    Scalar(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

/// An error at a span of YAML text.
#[derive(Debug, Clone)]
pub struct YamlError {
    pub message: String,
    pub span: Range<usize>,
}

impl YamlError {
    pub fn into_finding(self, source: &SourceText) -> Finding {
        source.create_finding_at(Rule::Config, self.span, self.message)
    }
}

impl Node {
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|(name, _)| name.text() == Some(key)).map(|(_, value)| value)
    }

    /// Returns the value under `key`, or this node if `key` is absent. Used to choose the span of an error.
    pub fn get_or_self(&self, key: &str) -> &Node {
        self.get(key).unwrap_or(self)
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(text) => Some(text),
            _ => None,
        }
    }

    /// Formats this node on one line, for a message or a comparison.
    pub fn to_inline_string(&self) -> String {
        match &self.value {
            Value::Null => String::new(),
            Value::Scalar(text) => text.clone(),
            Value::List(elements) => format!("[{}]", join_with_commas(elements.iter().map(Self::to_inline_string))),
            Value::Map(entries) => {
                format!(
                    "{{{}}}",
                    join_with_commas(entries.iter().map(|(key, value)| format!(
                        "{}: {}",
                        key.to_inline_string(),
                        value.to_inline_string()
                    )))
                )
            }
        }
    }

    pub fn entries(&self) -> &[(Node, Node)] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// Returns the elements of a list. A single value is treated as a one-element list.
    pub fn elements(&self) -> &[Node] {
        match &self.value {
            Value::Null => &[],
            Value::List(elements) => elements,
            _ => std::slice::from_ref(self),
        }
    }

    /// Returns the elements of the list under `key`, or an empty slice if `key` is absent.
    pub fn get_list(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Self::elements)
    }

    pub fn get_text(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    /// Whether `error` has the span of this node or of one of its descendants.
    pub fn contains_error(&self, error: &YamlError) -> bool {
        self.span == error.span
            || match &self.value {
                Value::List(elements) => elements.iter().any(|element| element.contains_error(error)),
                _ => self.entries().iter().any(|(key, value)| key.contains_error(error) || value.contains_error(error)),
            }
    }

    pub fn create_error(&self, message: impl Into<String>) -> YamlError {
        YamlError { message: message.into(), span: self.span.clone() }
    }
}
