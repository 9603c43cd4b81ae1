//! The first stage of the gate: selects the base, lists the changed paths and items, and classifies code. The result
//! is an immutable [`GateContext`]. This module reports no finding.

mod affected_requirements;
mod base;
mod changed_items;
mod changed_paths;
mod ci;
mod code_digests;
mod context;
mod graph_selection;
mod item_comparison;
mod item_roots;
mod item_snapshot;
mod layout_context;
mod path_classification;
mod progress_detection;
mod rename_detection;
mod session;
mod symlinks;

pub(crate) use affected_requirements::{AffectedRequirement, AffectedRequirements, TestRequiredReason};
pub(crate) use base::BaseSelector;
pub(crate) use changed_items::{ChangedItem, ItemStatus};
pub(crate) use changed_paths::{Changeset, FileStatus};
pub use ci::CiVariables;
pub(crate) use context::GateContext;
pub(crate) use item_comparison::{EvaluationScope, ItemComparison, ItemPolicy};
pub(crate) use item_roots::ActiveItemRoots;
pub(crate) use item_snapshot::ItemSnapshot;
pub(crate) use layout_context::LayoutContext;
pub(crate) use session::SessionStart;
