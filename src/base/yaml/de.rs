//! Deserializes a typed value from a YAML node, and collects every error in it.
//!
//! serde stops at the first error, so after each error the invalid entry is skipped and deserialization restarts, until
//! the remaining entries are valid.

use std::fmt;

use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Visitor};

use super::{Node, Value, YamlError};
use crate::base::util::text::{format_suggestion, truncate_for_message};

/// Each error costs one more deserialization pass.
const MAX_ERROR_COUNT: usize = 50;

/// Deserializes `node` without its invalid entries, and appends their errors to `errors`. `None` if `T` cannot be built
/// without those entries.
pub(crate) fn deserialize<T: DeserializeOwned>(node: &Node, errors: &mut Vec<YamlError>) -> Option<T> {
    let mut skipped_entries = Vec::new();
    while skipped_entries.len() < MAX_ERROR_COUNT {
        let deserializer = NodeDeserializer { node, skipped_entries: &skipped_entries };
        let error = match T::deserialize(deserializer) {
            Ok(value) => return Some(value),
            Err(error) => deserializer.attach_location(error, node, node),
        };
        let location = error.location?;
        if !error.is_secondary {
            errors.push(YamlError { message: error.message, span: location.span });
        }
        if location.entry == get_node_address(node) {
            break;
        }
        skipped_entries.push(location.entry);
    }
    None
}

type NodeAddress = *const Node;

fn get_node_address(node: &Node) -> NodeAddress {
    node
}

#[derive(Debug, Default)]
struct DeserializeError {
    message: String,
    missing_key: Option<&'static str>,
    location: Option<ErrorLocation>,
    /// Whether the error results from skipping an entry, which has already been reported.
    is_secondary: bool,
}

#[derive(Debug)]
struct ErrorLocation {
    entry: NodeAddress,
    span: std::ops::Range<usize>,
}

impl fmt::Display for DeserializeError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for DeserializeError {}

impl de::Error for DeserializeError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self { message: message.to_string(), ..Self::default() }
    }

    fn unknown_field(key: &str, expected: &'static [&'static str]) -> Self {
        Self::custom(format!(
            "unknown key \"{}\" — {}",
            truncate_for_message(key),
            format_suggestion(key, expected.iter().copied())
        ))
    }

    fn unknown_variant(value: &str, expected: &'static [&'static str]) -> Self {
        Self::custom(format!(
            "unknown value \"{}\" — {}",
            truncate_for_message(value),
            format_suggestion(value, expected.iter().copied())
        ))
    }

    fn missing_field(key: &'static str) -> Self {
        Self { missing_key: Some(key), ..Self::custom(format!("\"{key}\" is missing")) }
    }
}

#[derive(Clone, Copy)]
struct NodeDeserializer<'a> {
    node: &'a Node,
    skipped_entries: &'a [NodeAddress],
}

impl<'a> NodeDeserializer<'a> {
    fn is_included(self, node: &Node) -> bool {
        !self.skipped_entries.contains(&get_node_address(node))
    }

    fn deserialize_child<'de, S: DeserializeSeed<'de>>(
        self,
        seed: S,
        node: &'a Node,
        entry: &Node,
    ) -> Result<S::Value, DeserializeError> {
        seed.deserialize(Self { node, ..self }).map_err(|error| self.attach_location(error, node, entry))
    }

    /// Sets the location of `error` to `node` unless it already has one, so that the innermost node is reported.
    fn attach_location(self, mut error: DeserializeError, node: &Node, entry: &Node) -> DeserializeError {
        if error.location.is_none() {
            error.location = Some(ErrorLocation { entry: get_node_address(entry), span: node.span.clone() });
            error.is_secondary = match error.missing_key {
                Some(key) => node.get(key).is_some(),
                None => node.elements().iter().any(|element| !self.is_included(element)),
            };
        }
        error
    }

    fn create_type_error(self, expected: &str) -> DeserializeError {
        let found = match &self.node.value {
            Value::Null => "nothing".to_owned(),
            Value::Scalar(text) => format!("\"{}\"", truncate_for_message(text)),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "a mapping".to_owned(),
        };
        de::Error::custom(format!("expected {expected}, found {found}"))
    }

    fn require_text(self) -> Result<&'a str, DeserializeError> {
        self.node.text().ok_or_else(|| self.create_type_error("text"))
    }
}

impl<'de> de::Deserializer<'de> for NodeDeserializer<'_> {
    type Error = DeserializeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DeserializeError> {
        visitor.visit_str(self.require_text()?)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DeserializeError> {
        // The Python gate reads YAML 1.1, where `yes` and `on` are true.
        match self.node.text().map(str::to_ascii_lowercase).as_deref() {
            Some("true" | "yes" | "on") => visitor.visit_bool(true),
            Some("false" | "no" | "off") => visitor.visit_bool(false),
            _ => Err(self.create_type_error("true or false")),
        }
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DeserializeError> {
        let number = self.node.text().and_then(|text| text.parse().ok());
        visitor.visit_u64(number.ok_or_else(|| self.create_type_error("a whole number"))?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DeserializeError> {
        // Treat a blank value as an error and not as `None`, so that an omission cannot disable a check.
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, DeserializeError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DeserializeError> {
        visitor.visit_seq(ElementAccess { deserializer: self, remaining: self.node.elements().iter() })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DeserializeError> {
        match self.node.value {
            Value::Map(_) | Value::Null => visitor.visit_map(EntryAccess {
                deserializer: self,
                remaining: self.node.entries().iter(),
                current: None,
            }),
            _ => Err(self.create_type_error("a mapping")),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, DeserializeError> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, DeserializeError> {
        visitor.visit_enum(self.require_text()?.to_lowercase().into_deserializer())
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DeserializeError> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 f32 f64 char str string bytes byte_buf unit unit_struct tuple tuple_struct identifier
    }
}

struct ElementAccess<'a> {
    deserializer: NodeDeserializer<'a>,
    remaining: std::slice::Iter<'a, Node>,
}

impl<'de> SeqAccess<'de> for ElementAccess<'_> {
    type Error = DeserializeError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, DeserializeError> {
        let next = self.remaining.find(|element| self.deserializer.is_included(element));
        next.map(|element| self.deserializer.deserialize_child(seed, element, element)).transpose()
    }
}

struct EntryAccess<'a> {
    deserializer: NodeDeserializer<'a>,
    remaining: std::slice::Iter<'a, (Node, Node)>,
    current: Option<&'a (Node, Node)>,
}

impl<'de> MapAccess<'de> for EntryAccess<'_> {
    type Error = DeserializeError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, DeserializeError> {
        self.current = self.remaining.find(|(_, value)| self.deserializer.is_included(value));
        self.current.map(|(key, value)| self.deserializer.deserialize_child(seed, key, value)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, DeserializeError> {
        let (key, value) = self.current.ok_or_else(|| de::Error::custom("a value has no key"))?;
        self.deserializer.deserialize_child(seed, value, value).map_err(|error| DeserializeError {
            message: format!("{}: {}", key.text().unwrap_or_default(), error.message),
            ..error
        })
    }
}
