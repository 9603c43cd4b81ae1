//! Editing a JSON document without changing its numbers, which `serde_json::Value` rounds to 64 bits.

use serde::de::IgnoredAny;
use serde_json::Value;

/// The number literals of a document, as written.
pub(crate) struct NumberLiterals(Vec<String>);

impl NumberLiterals {
    /// Parses `text`, with each number replaced by its index in the returned literals.
    pub(crate) fn parse(text: &str) -> serde_json::Result<(Value, Self)> {
        // Replacing a malformed number would hide the error.
        serde_json::from_str::<IgnoredAny>(text)?;
        let mut literals = Vec::new();
        let indexed = replace_numbers(text, |literal| {
            literals.push(literal.to_owned());
            (literals.len() - 1).to_string()
        });
        Ok((serde_json::from_str(&indexed)?, Self(literals)))
    }

    /// Pretty-prints `document` with the literals restored. The caller must not have added a number to it.
    pub(crate) fn format(&self, document: &Value) -> String {
        replace_numbers(&format!("{document:#}"), |index| {
            let literal = index.parse().ok().and_then(|index: usize| self.0.get(index));
            literal.map_or(index, String::as_str).to_owned()
        })
    }
}

/// `json` is valid JSON.
fn replace_numbers(json: &str, mut replace: impl FnMut(&str) -> String) -> String {
    let (mut output, mut number) = (String::new(), String::new());
    let (mut is_in_string, mut is_escaped) = (false, false);
    for character in json.chars() {
        let continues_number = !number.is_empty() && "+.eE".contains(character);
        if !is_in_string && (character.is_ascii_digit() || character == '-' || continues_number) {
            number.push(character);
            continue;
        }
        if !number.is_empty() {
            output += &replace(&std::mem::take(&mut number));
        }
        is_in_string ^= character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        output.push(character);
    }
    if !number.is_empty() {
        output += &replace(&number);
    }
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_literal_is_preserved() -> serde_json::Result<()> {
        let text =
            r#"[123456789012345678901234567890,-0,1.10,1E+400,2e-7,0.1234567890123456789,true,"7 \" 8 \\",9,{"1":1}]"#;
        let (document, literals) = NumberLiterals::parse(text)?;
        let remove_whitespace = |text: &str| text.split_whitespace().collect::<String>();
        assert_eq!(remove_whitespace(&literals.format(&document)), remove_whitespace(text));
        assert_eq!(document[7], "7 \" 8 \\");
        Ok(())
    }

    #[test]
    fn malformed_number_is_an_error() {
        for text in ["[01]", "[1.]", "[-]", "[1e]", "[1-2]"] {
            assert!(NumberLiterals::parse(text).is_err(), "{text}");
        }
    }
}
