//! The exit hooks of the Python the-loop's runner, which a graph that is shared with that runner can name.

/// The hooks that are allowed only on human nodes. The recorded decision replaces them.
pub(crate) const FEEDBACK_HOOKS: &[&str] = &[
    "classify-feedback",
    "record-feedback",
    "lock-artifacts",
    "classify-phase-selection",
    "classify-goal",
    "classify-adhoc-reply",
    "classify-review-brief",
    "quiz-attested",
];

/// A hook that needs the runner, its services or the git history. The compiler replaces it with `not-checked`.
pub(crate) struct UnsupportedHook {
    pub name: &'static str,
    /// The condition that the hook would have checked.
    pub description: &'static str,
    /// A path in the item directory. If that path does not exist, the hook has nothing to check.
    pub if_present: Option<&'static str>,
}

pub(crate) const UNSUPPORTED_HOOKS: &[UnsupportedHook] = &[
    UnsupportedHook { name: "import-handoff", description: "the work that was handed over", if_present: None },
    UnsupportedHook {
        name: "await-inner-loops",
        description: "that each pull request's loop is complete",
        if_present: Some("pr-loops"),
    },
    UnsupportedHook {
        name: "explainer-postdates-spec",
        description: "that the explainer is newer than the spec",
        if_present: None,
    },
];

pub(crate) fn list_hook_names() -> impl Iterator<Item = &'static str> + Clone {
    FEEDBACK_HOOKS.iter().copied().chain(UNSUPPORTED_HOOKS.iter().map(|hook| hook.name))
}
