//! A human decision on a node, stored as one event in the log. `docs/approvals.md` specifies the format.

use std::collections::BTreeMap;
use std::fmt;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::model::item::Digest;

/// Spec Kitty ignores any event that has an `event_type`.
pub(super) const EVENT_TYPE: &str = "GateDecision";

/// Digests keyed by file path, relative to the item directory.
pub(crate) type ArtifactDigests = BTreeMap<String, Digest>;

/// Digests keyed by file path, relative to the repository root.
pub(crate) type CodeDigests = BTreeMap<String, CodeDigest>;

/// The digests of one code file in a changeset. A side that lacks the file is `None`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CodeDigest {
    pub before: Option<Digest>,
    pub after: Option<Digest>,
    /// The digest of the diff alone, if both sides have the file.
    pub edit: Option<Digest>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Decision {
    #[serde(flatten)]
    pub statement: DecisionPayload,
    /// An armored SSH signature of [`DecisionPayload::signed_bytes`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
}

/// The data that a signature covers. The names and order of these fields are part of the stored format.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DecisionPayload {
    event_type: EventType,
    format: PayloadFormat,
    pub event_id: String,
    #[serde(serialize_with = "serialize_timestamp", deserialize_with = "deserialize_timestamp")]
    pub at: Timestamp,
    pub item: String,
    pub node: String,
    pub outcome: DecisionKind,
    pub actor: String,
    #[serde(default)]
    pub reason: Option<String>,
    pub digests: ArtifactDigests,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    code: Option<CodeDigests>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DecisionKind {
    Approved,
    ChangesRequested,
    Skipped,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum EventType {
    GateDecision,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "u64", into = "u64")]
enum PayloadFormat {
    ArtifactsOnly = 1,
    /// The payload also has a `code` field.
    WithCode = 2,
}

impl DecisionPayload {
    /// Creates a payload with the current time and a new event id.
    pub fn new(
        item: &str,
        node: &str,
        outcome: DecisionKind,
        actor: String,
        reason: Option<String>,
        digests: ArtifactDigests,
    ) -> Self {
        let now = Timestamp::now();
        Self {
            event_type: EventType::GateDecision,
            format: PayloadFormat::ArtifactsOnly,
            event_id: super::generate_event_id(),
            at: Timestamp::from_microsecond(now.as_microsecond()).unwrap_or(now),
            item: item.to_owned(),
            node: node.to_owned(),
            outcome,
            actor,
            reason,
            digests,
            code: None,
        }
    }

    pub fn with_code_digests(self, code: CodeDigests) -> Self {
        Self { format: PayloadFormat::WithCode, code: Some(code), ..self }
    }

    /// Returns the digests of the code that the decision covers, or `None` if it covers only artifacts.
    pub fn code_digests(&self) -> Option<&CodeDigests> {
        static EMPTY_DIGESTS: CodeDigests = CodeDigests::new();
        (self.format == PayloadFormat::WithCode).then(|| self.code.as_ref().unwrap_or(&EMPTY_DIGESTS))
    }

    /// Advances the timestamp past that of `previous` if necessary, as when this machine's clock is behind.
    pub fn ensure_sorts_after(&mut self, previous: &Self) -> Result<(), jiff::Error> {
        self.at = self.at.max(previous.at.checked_add(SignedDuration::from_micros(1))?);
        Ok(())
    }

    /// Returns the key that orders decisions. It is independent of file position, so replaying an old event has no
    /// effect.
    pub fn sort_key(&self) -> (Timestamp, &str) {
        (self.at, &self.event_id)
    }

    pub fn signed_bytes(&self) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(self)
    }
}

impl fmt::Display for DecisionKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Approved => "approval",
            Self::ChangesRequested => "rejection",
            Self::Skipped => "skip",
        })
    }
}

impl TryFrom<u64> for PayloadFormat {
    type Error = String;

    fn try_from(version: u64) -> Result<Self, String> {
        let known_format =
            [Self::ArtifactsOnly, Self::WithCode].into_iter().find(|format| u64::from(*format) == version);
        known_format.ok_or_else(|| format!("decision format {version} needs a newer the-loop"))
    }
}

impl From<PayloadFormat> for u64 {
    fn from(format: PayloadFormat) -> Self {
        format as Self
    }
}

fn serialize_timestamp<S: Serializer>(timestamp: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&super::format_timestamp(*timestamp))
}

/// Parses a timestamp to microsecond precision, as it is signed: extra digits must not reorder signed events.
fn deserialize_timestamp<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
    let timestamp = String::deserialize(deserializer)?.parse::<Timestamp>();
    timestamp
        .and_then(|timestamp| Timestamp::from_microsecond(timestamp.as_microsecond()))
        .map_err(serde::de::Error::custom)
}
