//! The stable ids of findings. Each has a section in `docs/rules.md`.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, Serializer};

use crate::base::util::text::{format_suggestion, truncate_for_message};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    // Explains why a node is waiting. A graph cannot select this level, because nothing could then fail.
    #[serde(skip_deserializing)]
    #[schemars(skip)]
    Note,
    Warning,
    #[default]
    Error,
}

macro_rules! rules {
    ($($variant:ident $id:literal $severity:ident $summary:literal)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
        #[serde(try_from = "String")]
        pub enum Rule { $(#[doc = $summary] $variant),* }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$variant),*];

            pub fn id(self) -> &'static str {
                match self { $(Rule::$variant => $id),* }
            }

            /// Returns the default severity of the rule's findings, before any graph or option overrides it.
            pub fn severity(self) -> Severity {
                match self { $(Rule::$variant => Severity::$severity),* }
            }

            pub fn summary(self) -> &'static str {
                match self { $(Rule::$variant => $summary),* }
            }
        }
    };
}

rules! {
    ArtifactMissing "artifact-missing" Error "A file that a node needs does not exist."
    ArtifactAmbiguous "artifact-ambiguous" Error "One artifact is present under several of its accepted names."
    ArtifactUnreadable "artifact-unreadable" Error "An artifact is not a plain text file within the limits."
    ArtifactEmpty "artifact-empty" Error "An artifact contains only headings, placeholders or template text."
    ItemUnreadable "item-unreadable" Error "A work item's directory cannot be listed, or is a symbolic link."
    ProcessUnknown "process-unknown" Error "An item names a loop or a schema that is not known, or cannot be read."
    FrontMatter "front-matter" Error "Front matter is broken, misplaced, or lacks a required value."
    NotLocked "not-locked" Error "Front matter does not say `status: approved`."
    SectionMissing "section-missing" Error "A required heading is absent."
    SectionEmpty "section-empty" Error "A required section contains only placeholders or template text."
    TasksOpen "tasks-open" Error "Some tasks are not checked."
    TasksNone "tasks-none" Error "The task list has no task."
    TaskWaived "task-waived" Warning "A task is struck out with a reason, and will not be done."
    TaskUnboxed "task-unboxed" Warning "A numbered task has no checkbox."
    IdRepeated "id-repeated" Warning "Two tasks, or two requirements, have the same id."
    BoundaryUnanswered "boundary-unanswered" Error "A marker raised upstream does not appear in this node's artifacts."
    SectionShape "section-shape" Error "A section lacks the sub-section, text or position that the graph requires."
    CheckUnmet "check-unmet" Warning "A section of checks has one that failed, is unchecked or was never filled in."
    NotChecked "not-checked" Warning "A node asks for something that only a runner can check."
    DeltaConflict "delta-conflict" Error "A delta names one requirement twice, or in two sections that contradict each other."
    ScenarioDropped "scenario-dropped" Error "A modified requirement lacks a scenario that the main spec has."
    WaiverInvalid "waiver-invalid" Error "A change declares that it needs no specs, and OpenSpec would not accept that."
    DeltaRefused "delta-refused" Warning "OpenSpec's archive would reject a delta."
    DeltaOverlap "delta-overlap" Warning "Two open changes replace the same requirement."
    DeltaUnapplied "delta-unapplied" Warning "An archived delta never reached the main specs."
    TraceUnknown "trace-unknown" Error "A task cites a requirement that is not defined."
    TraceUncovered "trace-uncovered" Warning "No task cites a requirement."
    TraceUndefined "trace-undefined" Warning "No requirement has an id, so citations cannot be checked."
    TickedPathMissing "ticked-path-missing" Warning "A checked task claims to create a file that does not exist."
    RequirementFailing "requirement-failing" Error "A test that cites a requirement failed."
    RequirementUntested "requirement-untested" Error "A finished requirement has no test, or none that passed."
    RequirementIdMissing "requirement-id-missing" Error "A finished mandatory statement has no id, so no test can cite it."
    TestFailed "test-failed" Error "A test result is a failure, and the requirements that it covers are not known."
    TestNotRun "test-not-run" Warning "A test that cites a requirement was skipped, or is absent from the results."
    TestFileUnread "test-file-unread" Warning "A test file was not read, so its tests and citations are not known."
    ResultsUnmatched "results-unmatched" Warning "No result in a results file matches a test in the repository."
    ResultsStale "results-stale" Error "The code or the tests changed after the test results were written."
    TestCitesUnknown "test-cites-unknown" Warning "A test names an item, and an id that the item lacks."
    TestOutdated "test-outdated" Warning "The change rewords a requirement, and none of its tests."
    TestRemoved "test-removed" Warning "The change removes or disables a requirement's last test."
    EvidencePathMissing "evidence-path-missing" Warning "The evidence names a test file that is not there."
    PackageInvalid "package-invalid" Error "A work package's front matter has a value that cannot be used, or its id is taken."
    DependencyUnknown "dependency-unknown" Error "A work package depends on one that does not exist."
    DependencyCycle "dependency-cycle" Error "Work packages have a dependency cycle."
    OwnershipOverlap "ownership-overlap" Error "Two work packages that may run in parallel own the same file."
    ReviewContradicted "review-contradicted" Error "An approved or done work package's last review rejects it."
    Diagram "diagram" Error "Mermaid would reject this diagram."
    ConflictMarker "conflict-marker" Error "A merge conflict was left in the file."
    UnclosedFence "unclosed-fence" Error "A code fence is never closed, or only a later block closes it."
    UnclosedComment "unclosed-comment" Error "A comment is never closed, and hides the text after it."
    LineLength "line-length" Error "A line of prose is longer than the graph allows."
    ForbiddenText "forbidden-text" Error "Prose matches a pattern that the graph forbids."
    BrokenLink "broken-link" Error "A relative link or an anchor has no target."
    ApprovalMissing "approval-missing" Note "A human decision is pending."
    ApprovalStale "approval-stale" Note "An artifact, or the code, changed after a human decision on it."
    SkipStale "skip-stale" Note "An artifact of a skipped agent node changed, so the node is evaluated again."
    DecisionIgnored "decision-ignored" Note "A decision in the log does not count."
    ChangesRequested "changes-requested" Error "A human rejected the current artifacts."
    LogUnreadable "log-unreadable" Error "The event log cannot be read, or has a corrupt row."
    LogTorn "log-torn" Warning "The event log ends in a truncated row."
    LogRewritten "log-rewritten" Error "The change drops or alters a recorded rejection."
    SkipAdded "skip-added" Error "The change adds a skip that no listed key signed."
    RequirementWeakened "requirement-weakened" Error "The change weakens or reverses a mandatory keyword, or deletes a mandatory sentence."
    RequirementRemoved "requirement-removed" Warning "The change removes a requirement or a criterion."
    TaskDropped "task-dropped" Warning "The change removes a task that was open."
    SpecUncompared "spec-uncompared" Error "One side of a changed spec cannot be read, so regressions cannot be detected."
    SpecUnevaluated "spec-unevaluated" Warning "A changed spec file is in a location that is not searched or cannot be read."
    ItemDeleted "item-deleted" Warning "The change deletes a whole work item, or an artifact that it also waives."
    ItemsDropped "items-dropped" Error "The change moves `specDir` away from existing work items."
    ItemRequired "item-required" Error "The change touches a guarded path and works on no item."
    SettingsLoosened "settings-loosened" Note "The change loosens the settings, which counts once it is merged."
    TemplateNotAccepted "template-not-accepted" Error "No node of a template's phase accepts its file name."
    NameNotInManifest "name-not-in-manifest" Error "A node accepts a name that the manifest lacks."
    ManifestNotAccepted "manifest-not-accepted" Error "No node of a manifest entry's phase accepts its name."
    SectionNotInTemplate "section-not-in-template" Error "A node needs a section that its template lacks."
    TemplateMissing "template-missing" Error "A node needs sections of an artifact that has no template."
    Config "config" Error "A graph, manifest, settings or signers file is invalid."
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.id())
    }
}

impl TryFrom<String> for Rule {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        let matching_rule = Self::ALL.iter().find(|rule| rule.id().eq_ignore_ascii_case(&id));
        matching_rule.copied().ok_or_else(|| {
            format!(
                "unknown rule \"{}\" — {}",
                truncate_for_message(&id),
                format_suggestion(&id, Self::ALL.iter().map(|rule| rule.id()))
            )
        })
    }
}

impl JsonSchema for Rule {
    fn schema_name() -> Cow<'static, str> {
        "rule".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "enum": Self::ALL})
    }
}
