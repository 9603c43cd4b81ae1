//! The second stage of the gate: one module per rule family. A rule reads immutable inputs and returns findings. It
//! never sets a node's status or edits another rule's findings.

pub(crate) mod code_approval;
pub(crate) mod deletion;
pub(crate) mod dropped_items;
pub(crate) mod indirect_findings;
pub(crate) mod log_integrity;
pub(crate) mod missing_ids;
pub(crate) mod require_item;
pub(crate) mod spec_regressions;
pub(crate) mod test_coverage;
pub(crate) mod unevaluated;
