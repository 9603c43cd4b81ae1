//! Evaluates spec directories against a declared process. A gate never passes what it did not check.
//!
//! The command line is the stable interface; these modules may change in any release. Each layer imports only the
//! layers that `docs/architecture.md` lists before it.

#![warn(unreachable_pub)]

mod analysis;
mod base;
mod cli;
mod commands;
mod model;
mod parse;
mod workflow;

pub use cli::run_cli;

/// The items that the property tests, fuzz targets, benchmarks and development scripts use.
#[doc(hidden)]
pub mod testing {
    pub use crate::analysis::discovery::ItemSelectionContext;
    pub use crate::analysis::evaluate::{Evaluator, ItemRevision, NodeStatus};
    pub use crate::analysis::gate::CiVariables;
    pub use crate::analysis::traceability::{CitationScanner, ItemAliases};
    pub use crate::base::diagnostic::{Rule, SourceText, Warnings};
    pub use crate::base::util::path::RepoPath;
    pub use crate::base::vfs::FileTree;
    pub use crate::cli::output::{CommandOutput, Report, ReportFormat};
    pub use crate::commands::Invocation;
    pub use crate::commands::decision::{DecisionRequest, record_decision};
    pub use crate::commands::parity::ParityOutput;
    pub use crate::model::approvals::AllowedSigners;
    pub use crate::model::board::{Board, MissionMetadata};
    pub use crate::model::event_log::{DecisionKind, EventLog, Lane, merge_logs};
    pub use crate::model::graph::{BundledGraph, Graph, GraphConfigError, GraphFormat, LAYOUT_BUNDLES, compile};
    pub use crate::model::item::Item;
    pub use crate::model::spec::CitationPrefixes;
    pub use crate::model::spec::diff::ChangeKind;
    pub use crate::model::templates::{Template, format_fingerprint_list};
    pub use crate::parse::markdown::Document;
    pub use crate::parse::test_discovery::{CommentScope, SourceFile, detect_language, load_languages};
    pub use crate::parse::test_results::{ResultIndex, TestResults};
    pub use crate::workflow::board::next::{NextRequest, NextStep, NextStepKind, select_next_action};
    pub use crate::workflow::board::{FinalizeOptions, Mission, MoveRequest, evaluate_with_live_board};
}
