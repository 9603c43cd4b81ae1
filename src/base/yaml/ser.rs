//! Serializes a tree as YAML text that parses back to the same tree.

use super::{Node, QuoteStyle, Value, format_value};

/// A value that fits in this many bytes stays on one line.
const MAX_INLINE_BYTES: usize = 100;

impl Node {
    pub fn to_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        match &self.value {
            Value::Map(entries) if !entries.is_empty() => {
                for (key, value) in entries {
                    match value.format_inline_if_short() {
                        Some(line) => lines.push(format!("{}: {line}", key.format_inline())),
                        None => {
                            lines.push(format!("{}:", key.format_inline()));
                            lines.extend(value.to_lines().iter().map(|line| format!("  {line}")));
                        }
                    }
                }
            }
            Value::List(elements) if !elements.is_empty() => {
                for element in elements {
                    let element_lines =
                        element.format_inline_if_short().map_or_else(|| element.to_lines(), |line| vec![line]);
                    let prefixes = std::iter::once("- ").chain(std::iter::repeat("  "));
                    lines.extend(prefixes.zip(element_lines).map(|(prefix, line)| format!("{prefix}{line}")));
                }
            }
            _ => lines.push(self.format_inline()),
        }
        lines
    }

    fn format_inline_if_short(&self) -> Option<String> {
        Some(self.format_inline()).filter(|line| line.len() <= MAX_INLINE_BYTES || self.text().is_some())
    }

    fn format_inline(&self) -> String {
        let join_parts = |parts: Vec<String>| parts.join(", ");
        match &self.value {
            Value::Null => "null".to_owned(),
            // `#` is escaped because a CI runner would interpret `##[` in its log as a command.
            Value::Scalar(text) => {
                format_value(&text.as_str().into(), QuoteStyle::UnlessPlain).replace("##[", "#\\u0023[")
            }
            Value::List(elements) => format!("[{}]", join_parts(elements.iter().map(Self::format_inline).collect())),
            Value::Map(entries) => {
                let entries =
                    entries.iter().map(|(key, value)| format!("{}: {}", key.format_inline(), value.format_inline()));
                format!("{{{}}}", join_parts(entries.collect()))
            }
        }
    }
}
