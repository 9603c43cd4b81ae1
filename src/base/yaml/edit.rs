//! Edits a YAML tree. A new node reuses the span of an existing node, so that errors point to text that the user wrote.

use super::{Node, Value};

impl Node {
    /// Returns a scalar node with the value `text` and the span of this node.
    pub fn create_scalar(&self, text: &str) -> Self {
        Self { value: Value::Scalar(text.to_owned()), span: self.span.clone() }
    }

    /// Returns a mapping node with the scalar `entries` and the span of this node.
    pub fn create_mapping(&self, entries: &[(&str, &str)]) -> Self {
        let entries = entries.iter().map(|(key, value)| (self.create_scalar(key), self.create_scalar(value)));
        Self { value: Value::Map(entries.collect()), span: self.span.clone() }
    }

    /// Inserts or replaces the entry for `key`. Does nothing unless this node is a mapping.
    pub fn set(&mut self, key: Self, value: Self) {
        let Value::Map(entries) = &mut self.value else { return };
        match entries.iter_mut().find(|(existing_key, _)| existing_key.text() == key.text()) {
            Some(entry) => *entry = (key, value),
            None => entries.push((key, value)),
        }
    }

    pub fn set_list(&mut self, key: &str, elements: Vec<Self>) {
        let list = Self { value: Value::List(elements), span: self.get_or_self(key).span.clone() };
        self.set(self.create_scalar(key), list);
    }

    pub fn remove(&mut self, key: &str) -> Option<Self> {
        let Value::Map(entries) = &mut self.value else { return None };
        let index = entries.iter().position(|(existing_key, _)| existing_key.text() == Some(key))?;
        Some(entries.remove(index).1)
    }

    /// Returns the elements under `key`. If `key` exists, its value becomes an empty list.
    pub fn take_list(&mut self, key: &str) -> Vec<Self> {
        let Value::Map(entries) = &mut self.value else { return Vec::new() };
        let Some((_, list)) = entries.iter_mut().find(|(existing_key, _)| existing_key.text() == Some(key)) else {
            return Vec::new();
        };
        match std::mem::replace(&mut list.value, Value::List(Vec::new())) {
            Value::List(elements) => elements,
            Value::Null => Vec::new(),
            value => vec![Self { value, span: list.span.clone() }],
        }
    }

    pub fn append_to_list(&mut self, key: &str, new_elements: &[Self]) {
        let mut elements = self.take_list(key);
        elements.extend_from_slice(new_elements);
        self.set_list(key, elements);
    }
}
