//! Escapes untrusted text for Markdown.

use super::sanitize_line;

/// Escapes `text` so that no part is interpreted as markup, a link, a mention or an emoji.
pub(crate) fn escape_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for c in sanitize_line(text).chars() {
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' | '!' => escaped.extend(['\\', c]),
            // GitHub detects mentions after unescaping, so an empty HTML comment splits them.
            '@' => escaped += "@<!---->",
            _ => escaped.push(c),
        }
    }
    escaped.replace("://", ":<!---->//").replace("www.", "www<!---->.")
}
