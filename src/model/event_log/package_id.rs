//! A work package's id.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::base::util::path::is_markdown;
use crate::base::util::text::{strip_prefix_ignoring_case, truncate_for_message};
use crate::base::util::{sort, unicode};

const MAX_ID_BYTES: usize = 64;

/// A work package id, such as `WP01`. It is safe in a path, and WP9 sorts before WP10.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct PackageId(Box<str>);

impl PackageId {
    /// Returns the id that starts `text`: `WP01` for `WP01-schema.md` or `wp-01 Schema`. Returns `None` if there is
    /// none.
    pub fn parse_prefix(text: &str) -> Option<Self> {
        Self::split_prefix(text).map(|(id, _)| id)
    }

    /// Returns the id that starts `text` and the text after it, or `None` if there is no id.
    pub fn split_prefix(text: &str) -> Option<(Self, &str)> {
        let after_prefix = strip_prefix_ignoring_case(text, "WP")?;
        let number = after_prefix.strip_prefix(['-', '–', '—', '_', ' ', '.']).unwrap_or(after_prefix);
        let rest = number.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
        let number = number.strip_suffix(rest).filter(|number| number.starts_with(|c: char| c.is_ascii_digit()))?;
        (number.len() + 2 <= MAX_ID_BYTES).then(|| (Self(format!("WP{}", number.to_ascii_uppercase()).into()), rest))
    }

    /// Returns the package that the heading or task `title` refers to: `WP03: Bills`, `[WP03]`, `Work Package WP03` or
    /// `Work Package 3`.
    pub fn from_title(title: &str) -> Option<Self> {
        let title = title.trim_start_matches(|c: char| !c.is_alphabetic());
        let Some(rest) = strip_prefix_ignoring_case(title, "work package ") else { return Self::parse_prefix(title) };
        Self::parse_prefix(rest).or_else(|| {
            let number: u8 = rest.split(|c: char| !c.is_alphanumeric()).next()?.parse().ok()?;
            Self::parse_prefix(&format!("WP{number:02}"))
        })
    }

    /// Returns the package that the file `name` defines, or `None` if it is not a Markdown file named for a package.
    pub fn from_file_name(name: &str) -> Option<Self> {
        // A number for sorting may come first, as in `03-WP03-bills.md`.
        let normalized_name = unicode::normalize_characters(name);
        Self::parse_prefix(normalized_name.trim_start_matches(|c: char| c.is_ascii_digit() || "-_. ".contains(c)))
            .filter(|_| is_markdown(name))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether `other` has the same number, so that user input such as `1` or `wp1` matches `WP01`.
    pub fn has_same_number(&self, other: &Self) -> bool {
        self.number() == other.number()
    }

    /// The id without its `WP` prefix and leading zeros.
    pub fn number(&self) -> &str {
        self.0.trim_start_matches("WP").trim_start_matches('0')
    }
}

impl Ord for PackageId {
    fn cmp(&self, other: &Self) -> Ordering {
        sort::compare_natural(&self.0, &other.0)
    }
}

impl PartialOrd for PackageId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl FromStr for PackageId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let id = text.trim();
        if let Some((package, "")) = Self::split_prefix(id) {
            return Ok(package);
        }
        if id.len() <= MAX_ID_BYTES
            && id.starts_with(|c: char| c.is_ascii_alphanumeric())
            && crate::base::util::path::is_safe_name(id)
        {
            return Ok(Self(id.to_ascii_uppercase().into()));
        }
        Err(format!("\"{}\" is not a work package's id, such as WP01", truncate_for_message(text)))
    }
}

impl TryFrom<String> for PackageId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for PackageId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}
