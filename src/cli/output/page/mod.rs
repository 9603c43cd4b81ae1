//! The parts that all HTML pages share: title, repository origin, filter, stylesheet and script.

use std::path::Path;

use base64ct::{Base64, Encoding};
use minijinja::{Environment, HtmlEscape};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::sanitize_line;
use crate::base::git::{Checkout, Git};

const SCRIPT: &str = include_str!("page.js");

#[derive(Serialize)]
pub(crate) struct PageTemplate {
    title: String,
    /// The repository name and its commit.
    origin: Option<String>,
    summary: Option<String>,
    style: &'static str,
    script: &'static str,
    /// Hash of `script`. The page's Content Security Policy blocks every other script.
    script_hash: String,
}

/// A class in the page's stylesheet, in descending order of severity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum CssClass {
    Block,
    Wait,
    Warn,
    Note,
    Skip,
    Pass,
    Later,
}

impl PageTemplate {
    pub(crate) fn new(title: String, root: Option<&Path>, summary: Option<&str>) -> Self {
        Self {
            title,
            origin: root.map(format_repository_origin),
            summary: summary.map(sanitize_line),
            style: include_str!("page.css"),
            script: SCRIPT,
            script_hash: Base64::encode_string(&Sha256::digest(SCRIPT)),
        }
    }
}

/// Renders `template` with `values`. If `template` extends `frame.html`, `values` must have a [`PageTemplate`] named
/// `frame`.
pub(crate) fn render_template(template: &str, values: impl Serialize) -> Result<String, minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_loader(|_| Ok(Some(include_str!("frame.html").to_owned())));
    // The `.html` extension enables auto-escaping for every value.
    Ok(environment.render_named_str("page.html", template, minijinja::value::Serde(values))? + "\n")
}

/// Returns the directory name of `root` and its commit. The remote URL is not used, because it may contain a password.
fn format_repository_origin(root: &Path) -> String {
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let commit = Checkout::discover(root).and_then(|_| Git::new(root).resolve_head());
    sanitize_line(
        &commit.map_or_else(|| name.to_string(), |commit| format!("{name}, checked out at {}", commit.abbreviated())),
    )
}

/// Escapes `message` as HTML, and wraps each span in backticks in a `<code>` element.
pub(crate) fn render_inline_code(message: &str) -> String {
    let escaped = HtmlEscape(&sanitize_line(message)).to_string();
    // An odd number of backticks is literal text, as in "add ``` after it".
    if !escaped.matches('`').count().is_multiple_of(2) {
        return escaped;
    }
    let segment = |(index, segment): (usize, &str)| {
        if index % 2 == 1 { format!("<code>{segment}</code>") } else { segment.to_owned() }
    };
    escaped.split('`').enumerate().map(segment).collect()
}
