//! The nine lanes that a work package can be in.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::util::text::{format_suggestion, truncate_for_message};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    #[default]
    Planned,
    Claimed,
    InProgress,
    ForReview,
    InReview,
    Approved,
    Done,
    Blocked,
    Canceled,
}

impl Lane {
    pub const ALL: [Self; 9] = [
        Self::Planned,
        Self::Claimed,
        Self::InProgress,
        Self::ForReview,
        Self::InReview,
        Self::Approved,
        Self::Done,
        Self::Blocked,
        Self::Canceled,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Planned => "planned",
            Self::Claimed => "claimed",
            Self::InProgress => "in_progress",
            Self::ForReview => "for_review",
            Self::InReview => "in_review",
            Self::Approved => "approved",
            Self::Done => "done",
            Self::Blocked => "blocked",
            Self::Canceled => "canceled",
        }
    }

    /// Whether dependent packages may start.
    pub fn is_accepted(self) -> bool {
        matches!(self, Self::Approved | Self::Done)
    }

    /// Whether a package in this lane needs no further work before a merge.
    pub fn is_accepted_or_canceled(self) -> bool {
        self.is_accepted() || self == Self::Canceled
    }

    pub fn is_being_implemented(self) -> bool {
        matches!(self, Self::Claimed | Self::InProgress)
    }

    /// Whether the package was submitted for review, so that a backward transition is a reviewer's action.
    pub fn is_submitted(self) -> bool {
        matches!(self, Self::ForReview | Self::InReview | Self::Approved)
    }

    /// Whether the package occupies its worktree.
    pub fn is_active(self) -> bool {
        self.is_being_implemented() || matches!(self, Self::ForReview | Self::InReview)
    }
}

impl FromStr for Lane {
    type Err = String;

    fn from_str(input: &str) -> Result<Self, String> {
        let find_by_name = |name: &str| Self::ALL.into_iter().find(|lane| lane.name() == name);
        let find_by_alias = || match input.trim().to_lowercase().replace(['-', ' '], "_").as_str() {
            "doing" => Some(Self::InProgress),
            "cancelled" => Some(Self::Canceled),
            name => find_by_name(name),
        };
        find_by_name(input).or_else(find_by_alias).ok_or_else(|| {
            format!(
                "there is no lane \"{}\" — {}",
                truncate_for_message(input),
                format_suggestion(input, Self::ALL.map(Self::name))
            )
        })
    }
}

impl fmt::Display for Lane {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl Serialize for Lane {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Lane {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
