//! Edits a YAML mapping as text, preserving its comments, key order and quoting.

use serde_json::Value as Json;

use crate::base::yaml::{self, Node, QuoteStyle, Value};

/// A parsed YAML mapping and its source text, which is empty or ends in a line ending.
pub(crate) struct MappingEditor {
    pub text: String,
    pub root: Node,
}

impl MappingEditor {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let line_ending = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        let text = format!("{text}{line_ending}");
        let root = yaml::parse(&text).map_err(|error| format!("the content is not valid YAML: {}", error.message))?;
        let starts_line = |(key, _): &(Node, Node)| find_line_start(&text, key.span.start) == key.span.start;
        if !matches!(root.value, Value::Map(_) | Value::Null) || !root.entries().iter().all(starts_line) {
            return Err("the content is not a mapping with one key per line".to_owned());
        }
        Ok(Self { text, root })
    }

    /// Returns the value of `key`, or `None` if it is absent. Keys match case-insensitively, as in front matter.
    pub(crate) fn get(&self, key: &str) -> Option<&Node> {
        self.root.entries().iter().find(|(name, _)| matches_key(name, key)).map(|(_, value)| value)
    }

    /// Returns true if `key` is present with a value that is neither null nor an empty string.
    pub(crate) fn has_value(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| !matches!(value.value, Value::Null) && value.text() != Some(""))
    }

    /// Removes `key` and its value, and preserves their comments.
    pub(crate) fn without_key(self, key: &str) -> Result<Self, String> {
        let mut remaining_entries = self.root.entries().iter().skip_while(|(name, _)| !matches_key(name, key));
        let Some((name, value)) = remaining_entries.next() else { return Ok(self) };
        let end = remaining_entries.next().map_or(self.text.len(), |(next_key, _)| next_key.span.start);
        let slice =
            |start_offset: usize, end_offset: usize| self.text.get(start_offset..end_offset).unwrap_or_default();
        let trailing_comment = value
            .text()
            .and_then(|_| slice(value.span.end, end).lines().next())
            .map(str::trim)
            .filter(|rest| rest.starts_with('#'));
        let following_comments =
            slice(name.span.start, end).lines().filter(|line| line.is_empty() || line.trim_start().starts_with('#'));
        let comments: String = trailing_comment
            .into_iter()
            .chain(following_comments.map(str::trim_start))
            .map(|line| format!("{line}\n"))
            .collect();
        Self::parse(&[slice(0, name.span.start), &comments, slice(end, self.text.len())].concat())
    }

    /// Appends `key` with `value`, unless the key already has a value.
    pub(crate) fn with_default(self, key: &str, value: &Json) -> Result<Self, String> {
        if self.has_value(key) {
            return Ok(self);
        }
        Self::parse(&format!("{}{}\n", self.without_key(key)?.text, format_entry(key, value)))
    }

    /// Sets `key` in the mapping under `parent`.
    pub(crate) fn with_nested_value(self, parent: &str, key: &str, value: &Json) -> Result<Self, String> {
        let siblings = self.root.get(parent).map_or(&[][..], Node::entries);
        let entry = format_entry(key, value);
        let mut text = self.text.clone();
        match (siblings.iter().find(|(name, _)| name.text() == Some(key)), siblings.first()) {
            (Some((name, old_value)), _)
                if text.get(name.span.start..old_value.span.end.max(name.span.end)).is_some() =>
            {
                let end =
                    if old_value.text().is_some() { old_value.span.end } else { (name.span.end + 1).min(text.len()) };
                text.replace_range(name.span.start..text.floor_char_boundary(end), &entry);
            }
            (_, Some((first_key, _))) => {
                let start = find_line_start(&text, first_key.span.start);
                text.insert_str(start, &format!("{}{entry}\n", " ".repeat(first_key.span.start - start)));
            }
            _ => text = format!("{}{parent}:\n  {entry}\n", self.without_key(parent)?.text),
        }
        Self::parse(&text)
    }
}

fn format_entry(key: &str, value: &Json) -> String {
    format!("{key}: {}", yaml::format_value(value, QuoteStyle::UnlessWord))
}

fn matches_key(name: &Node, key: &str) -> bool {
    name.text().is_some_and(|name| name.eq_ignore_ascii_case(key))
}

fn find_line_start(text: &str, offset: usize) -> usize {
    text.get(..offset)
        .and_then(|preceding_text| preceding_text.rfind('\n'))
        .map_or(0, |newline_offset| newline_offset + 1)
}
