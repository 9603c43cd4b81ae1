//! Parses board events. Only the fields that the reducer needs are kept, so that a long log uses little memory.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Lane, PackageId};
use crate::base::git::{Branch, ObjectId};

const APPROVAL_WORDS: [&str; 7] = ["approve", "approved", "pass", "passed", "passes", "accept", "accepted"];
/// After an approval word, one of these makes the verdict ambiguous, as in `approved: false`.
const NEGATION_WORDS: [&str; 7] = ["back", "denied", "failed", "false", "pending", "rejected", "revoked"];

#[derive(Debug)]
pub struct BoardEvent {
    pub event_id: Box<str>,
    pub timestamp: Timestamp,
    pub package_id: PackageId,
    pub kind: EventKind,
    /// Whether the event contains the fields that `upgrade` removed from the package's front matter.
    pub has_legacy_fields: bool,
}

#[derive(Debug)]
pub enum EventKind {
    Transition(Transition),
    Annotation(Box<AnnotationDelta>),
}

#[derive(Debug)]
pub struct Transition {
    /// `None` for a package's first event, which is from `genesis`.
    pub from: Option<Lane>,
    pub to: Lane,
    pub actor: Box<str>,
    pub reason: Option<Box<str>>,
    pub has_review_ref: bool,
    pub review: Option<Box<Review>>,
    pub commit_range: Option<Box<CommitRange>>,
    /// Whether Spec Kitty reads the package's assignee from this event.
    pub sets_assignee: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Review {
    pub reference: String,
    pub reviewer: String,
    pub verdict: ReviewVerdict,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", from = "String")]
pub enum ReviewVerdict {
    Approved,
    ChangesRequested,
    /// A word that neither approves nor rejects.
    Other,
}

/// The branch and commits of a package's work, as recorded under `policy_metadata.work`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommitRange {
    /// The commit that the work started from, which contains the work of its dependencies.
    pub base: Option<ObjectId>,
    pub branch: Option<Branch>,
    /// The commit that was submitted for review.
    pub head: Option<ObjectId>,
}

#[derive(Debug, Default)]
pub struct AnnotationDelta {
    /// Each subtask id, with whether the subtask is done.
    pub subtasks: Vec<(String, bool)>,
    pub sets_assignee: bool,
    /// `Some(true)` if the event overrides a rejection, and `Some(false)` if it withdraws the override.
    pub overrides_review: Option<bool>,
}

/// An event of any kind. Other tools use these keys with other types, so every value is untyped until the kind is
/// known.
#[derive(Deserialize)]
pub(super) struct RawEvent {
    pub event_type: Option<Value>,
    #[serde(rename = "type")]
    type_name: Option<Value>,
    event_name: Option<Value>,
    kind: Option<Value>,
    pub event_id: Option<Value>,
    at: Option<Value>,
    wp_id: Option<Value>,
    from_lane: Option<Value>,
    pub to_lane: Option<Value>,
    actor: Option<Value>,
    reason: Option<Value>,
    review_ref: Option<Value>,
    review_result: Option<Value>,
    evidence: Option<Value>,
    policy_metadata: Option<Value>,
    delta: Option<Value>,
}

impl RawEvent {
    /// Returns `None` for an event that has no effect on lanes.
    pub(crate) fn into_board_event(self) -> Result<Option<BoardEvent>, String> {
        let is_retrospective = |name: &Option<Value>| {
            get_non_empty_str(name).is_some_and(|name| name.to_lowercase().contains("retrospective"))
        };
        if self.event_type.is_some() || is_retrospective(&self.type_name) || is_retrospective(&self.event_name) {
            return Ok(None);
        }
        let kind = match get_non_empty_str(&self.kind) {
            Some("annotation") => {
                EventKind::Annotation(Box::new(parse_annotation_delta(self.delta.as_ref().unwrap_or(&Value::Null))))
            }
            _ => EventKind::Transition(self.parse_transition()?),
        };
        let at = get_required_str(&self.at, "at")?;
        let parse_as_utc = || at.parse::<jiff::civil::DateTime>().and_then(|civil| TimeZone::UTC.to_timestamp(civil));
        Ok(Some(BoardEvent {
            event_id: get_required_str(&self.event_id, "event_id")?.into(),
            timestamp: at
                .parse()
                .or_else(|_| parse_as_utc())
                .map_err(|_| format!("\"{at}\" is not an RFC 3339 time"))?,
            package_id: get_required_str(&self.wp_id, "wp_id")?.parse()?,
            has_legacy_fields: [&self.delta, &self.policy_metadata]
                .into_iter()
                .flatten()
                .any(|object| object.get("legacy").is_some()),
            kind,
        }))
    }

    fn parse_transition(&self) -> Result<Transition, String> {
        let to = get_required_str(&self.to_lane, "to_lane")?.parse()?;
        let get_metadata = |key: &str| self.policy_metadata.as_ref()?.get(key);
        let assignee = get_metadata("agent").and_then(Value::as_str);
        let actor = self.actor.as_ref().and_then(|actor| {
            actor.as_str().or_else(|| ["tool", "id", "name", "role"].iter().find_map(|key| actor.get(key)?.as_str()))
        });
        let review = self.review_result.as_ref().or_else(|| self.evidence.as_ref()?.get("review"));
        // Another tool may use this key for a value of another type.
        let commit_range =
            get_metadata("work").filter(|commit_range| commit_range.is_object()).map(Deserialize::deserialize);
        Ok(Transition {
            from: get_non_empty_str(&self.from_lane).filter(|lane| *lane != "genesis").map(str::parse).transpose()?,
            to,
            actor: assignee.or(actor).unwrap_or("unknown").into(),
            reason: get_non_empty_str(&self.reason).filter(|_| to == Lane::Blocked).map(Into::into),
            has_review_ref: get_non_empty_str(&self.review_ref).is_some(),
            review: review.and_then(parse_review).map(Box::new),
            commit_range: commit_range
                .transpose()
                .map_err(|error| format!("policy_metadata.work is invalid: {error}"))?,
            sets_assignee: assignee.is_some(),
        })
    }
}

impl Transition {
    /// Whether a reviewer returned the package to `in_progress`.
    pub fn is_rollback(&self) -> bool {
        self.to == Lane::InProgress
            && (self.from == Some(Lane::InReview) || (self.from == Some(Lane::ForReview) && self.has_review_ref))
    }
}

impl From<String> for ReviewVerdict {
    fn from(word: String) -> Self {
        let word = word.trim().to_lowercase().replace(['-', ' '], "_");
        let starts_with_any = |prefixes: &[&str]| prefixes.iter().any(|prefix| word.starts_with(prefix));
        let mut parts = word.split(|c: char| !c.is_alphanumeric());
        let is_approval = parts.next().is_some_and(|first| APPROVAL_WORDS.contains(&first))
            && !parts.any(|object| NEGATION_WORDS.contains(&object));
        if starts_with_any(&["reject", "changes_re", "request_changes", "needs_", "fail"]) {
            Self::ChangesRequested
        } else if is_approval {
            Self::Approved
        } else {
            Self::Other
        }
    }
}

/// `None` if `review` has no verdict. A missing `reviewer` or `reference` must not discard a rejection.
fn parse_review(review: &Value) -> Option<Review> {
    let verdict = match review.get("verdict").unwrap_or(review) {
        Value::String(word) => word.clone().into(),
        Value::Null | Value::Object(_) => return None,
        _ => ReviewVerdict::Other,
    };
    let get_text = |key: &str| review[key].as_str().unwrap_or("unknown").to_owned();
    Some(Review { reference: get_text("reference"), reviewer: get_text("reviewer"), verdict })
}

fn get_non_empty_str(value: &Option<Value>) -> Option<&str> {
    value.as_ref()?.as_str().filter(|text| !text.is_empty())
}

fn get_required_str<'a>(value: &'a Option<Value>, key: &str) -> Result<&'a str, String> {
    get_non_empty_str(value).ok_or_else(|| format!("event has no {key}"))
}

fn parse_annotation_delta(delta: &Value) -> AnnotationDelta {
    let subtasks = delta["subtasks"].as_object().into_iter().flatten();
    AnnotationDelta {
        subtasks: subtasks.map(|(id, state)| (id.clone(), state == "done")).collect(),
        sets_assignee: delta["agent"].is_string(),
        overrides_review: delta
            .get("review")
            .map(|review| review["reason"].as_str().is_some_and(|reason| !reason.is_empty())),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::ReviewVerdict::{Approved, ChangesRequested, Other};
    use super::*;

    #[test]
    fn only_an_unambiguous_approval_is_approved() {
        for (word, expected) in [
            ("Approved", Approved),
            ("approved_after_fix", Approved),
            ("PASS (no findings)", Approved),
            ("changes-requested", ChangesRequested),
            ("acceptance_failed", Other),
            ("passed back", Other),
            ("approved: false", Other),
        ] {
            assert_eq!(ReviewVerdict::from(word.to_owned()), expected, "{word}");
        }
    }

    #[test]
    fn verdict_is_read_from_an_incomplete_review() {
        for (review, expected) in [
            (json!({"verdict": "rejected", "reference": null}), Some(ChangesRequested)),
            (json!("rejected"), Some(ChangesRequested)),
            (json!({"verdict": false}), Some(Other)),
            (json!({"reviewer": "rui"}), None),
        ] {
            assert_eq!(parse_review(&review).map(|review| review.verdict), expected, "{review}");
        }
    }
}
