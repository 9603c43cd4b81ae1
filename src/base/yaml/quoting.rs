//! Formats values for YAML files. A quoted string is written as JSON, which is valid YAML.

use serde_json::Value as Json;

use crate::base::util::path::is_safe_name;

/// Selects the strings that are quoted.
#[derive(Debug, Clone, Copy)]
pub(crate) enum QuoteStyle {
    /// Every string, so that no reader takes one for a number or a boolean.
    Always,
    /// Every string except a word that starts with a letter, such as `WP01`.
    UnlessWord,
    /// Every string except a plain scalar. For the scalars of a `Node`, which also represent numbers and booleans.
    UnlessPlain,
}

/// Formats `value` on one line. A value that is not a string is written as JSON, whatever `quote_style` is.
pub(crate) fn format_value(value: &Json, quote_style: QuoteStyle) -> String {
    match (value.as_str(), quote_style) {
        (Some(text), QuoteStyle::UnlessWord) if is_word(text) => text.to_owned(),
        (Some(text), QuoteStyle::UnlessPlain) if is_plain_scalar(text) => text.to_owned(),
        _ => value.to_string(),
    }
}

/// Formats the object `fields` with one `key: value` per line, and every string value quoted.
pub(crate) fn format_mapping(fields: &Json) -> String {
    let entries = fields.as_object().into_iter().flatten();
    let lines: Vec<_> =
        entries.map(|(key, value)| format!("{key}: {}", format_value(value, QuoteStyle::Always))).collect();
    lines.join("\n")
}

fn is_word(text: &str) -> bool {
    is_safe_name(text) && text.starts_with(|character: char| character.is_ascii_alphabetic())
}

fn is_plain_scalar(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphanumeric() || c == '.')
        && text.chars().all(|c| c.is_alphanumeric() || " -_./*()".contains(c))
        && !text.ends_with(' ')
        && !text.eq_ignore_ascii_case("null")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn quote_style_selects_the_quoted_strings() {
        for (value, expected) in [
            (json!("WP01"), [r#""WP01""#, "WP01", "WP01"]),
            (json!("01AB"), [r#""01AB""#, r#""01AB""#, "01AB"]),
            (json!("src/*.rs"), [r#""src/*.rs""#, r#""src/*.rs""#, "src/*.rs"]),
            (json!("a: \"b\""), [r#""a: \"b\"""#; 3]),
            (json!(""), [r#""""#; 3]),
            (json!(["a", 3]), [r#"["a",3]"#; 3]),
        ] {
            let quote_styles = [QuoteStyle::Always, QuoteStyle::UnlessWord, QuoteStyle::UnlessPlain];
            assert_eq!(quote_styles.map(|quote_style| format_value(&value, quote_style)), expected);
        }
    }
}
